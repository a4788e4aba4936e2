//! `for`, `draw` and `case`: the variables of a claim.

use super::draft::{Draft, Origin};
use super::parse_relation;
use crate::trusted::error::{Error, Result, Span};
use crate::trusted::limits;
use crate::trusted::syntax::tree::{self, Declared, DomainForm, Expression, Form, Name};
use crate::trusted::terms::{Domain, End, Kind, Law, Structure, Term, TermId, Type, Variable, WrittenCase};

impl Draft<'_> {
    pub fn quantify(
        &mut self,
        declared: &[Declared],
        written: &tree::Domain,
        law: Option<&Expression>,
    ) -> Result<()> {
        let laws = self.allowed_laws(&declared[0].name.text, written).filter(|_| declared.len() == 1);
        let domain = self.elaborator().domain(written, laws.as_deref())?;
        let law = law.map(|law| self.elaborator().expression(law)).transpose()?;
        for declared in declared {
            match self.of_setting(&declared.name.text) {
                Some(index) if declared.indices.is_none() => {
                    self.narrow(index, domain.clone(), declared.name.span.to(written.span))?
                }
                Some(_) | None => self.declare(declared, domain.clone(), law, written.span)?,
            }
        }
        Ok(())
    }

    /// The variable of that name, if the setting brought it in.
    fn of_setting(&self, name: &str) -> Option<usize> {
        self.setting_variables.iter().copied().find(|&index| self.variables[index].name == name)
    }

    /// The laws that `name` may take, if it is to take laws. Only a built-in setting can introduce one that does.
    fn allowed_laws(&self, name: &str, written: &tree::Domain) -> Option<Vec<Law>> {
        if let Some(index) = self.of_setting(name) {
            let Variable { within, domain, .. } = &self.variables[index];
            let law = |term: TermId| if let Term::Law(law) = self.graph[term] { Some(law) } else { None };
            return within.as_ref().unwrap_or(domain).terms().into_iter().map(law).collect();
        }
        let is_set = matches!(written.form, DomainForm::Expression(Expression { form: Form::Set(_), .. }));
        (self.origin == Origin::BuiltInSetting && is_set).then(|| Law::ALL.to_vec())
    }

    fn declare(
        &mut self,
        Declared { name, indices }: &Declared,
        domain: Domain,
        law: Option<TermId>,
        span: Span,
    ) -> Result<()> {
        if self.variables.len() == limits::VARIABLES {
            return Err(Error::new(format!("this is past the limit of {} variables", limits::VARIABLES))
                .at(name.span));
        }
        let mut ty = domain.ty(&self.graph);
        let indices = indices.as_ref().map(|indices| self.indices(indices)).transpose()?;
        if let Some([first, _]) = indices {
            // Scalars that count from 1 are a vector too.
            let is_vector = ty == Type::SCALAR && first == self.graph.number(1);
            ty = Type { kind: if is_vector { Kind::Vector } else { Kind::Family }, ..ty };
        }
        let is_default = self.origin != Origin::Claim;
        let place = self.elaborator().lasting(name.span);
        let term = self.graph.insert(Term::Variable(self.variables.len()), ty, place);
        self.define(name, term)?;
        self.setting_variables.extend(is_default.then_some(self.variables.len()));
        let (name, span) = (name.text.clone(), place.map(|_| span));
        self.variables.push(Variable { name, term, domain, indices, within: None, law, span });
        Ok(())
    }

    fn indices(&mut self, written: &Expression) -> Result<[TermId; 2]> {
        let Form::Range(first, last) = &written.form else {
            return Err(Error::new("a family has a range of indices")
                .at(written.span)
                .help("write `for A[1..m] in DOMAIN`"));
        };
        Ok([self.elaborator().scalar(first)?, self.elaborator().scalar(last)?])
    }

    /// Gives a variable of the setting another domain, of the same type as its first.
    fn narrow(&mut self, index: usize, domain: Domain, span: Span) -> Result<()> {
        let Variable { name, domain: present, within, law, .. } = self.variables[index].clone();
        if let Some(law) = law {
            let error = Error::new(format!("`{name}` is drawn at random in this setting")).at(span);
            return Err(error
                .help(format!("choose its law: `for {} in {{...}}`", self.graph.display(law, &self.names))));
        }
        if self.narrowed.contains(&index) {
            return Err(Error::new(format!("`{name}` already has a range")).at(span));
        }
        let within = within.unwrap_or(present);
        self.check_narrowing(&name, &within, &domain).map_err(|error| error.at(span))?;
        if self.origin == Origin::Claim {
            self.narrowed.push(index);
            self.variables[index].span = Some(span);
            // Whatever its new range, the setting needs it above an only end.
            if let Some(End { term, closed }) = within.only_lower_end() {
                let requirement = format!(
                    "{name} {} {}",
                    if closed { ">=" } else { ">" },
                    self.graph.display(term, &self.names)
                );
                self.hypotheses.push(parse_relation(&mut self.graph, &self.names, "setting", &requirement)?);
            }
        }
        (self.variables[index].domain, self.variables[index].within) = (domain, Some(within));
        Ok(())
    }

    fn check_narrowing(&self, name: &str, within: &Domain, domain: &Domain) -> Result<()> {
        let (wanted, found) = (within.ty(&self.graph), domain.ty(&self.graph));
        let is_alike = (wanted.kind, wanted.complex) == (found.kind, found.complex);
        let problem = match (within, domain) {
            (
                Domain::Array { structure, sizes, .. },
                Domain::Array { structure: part, sizes: new_sizes, .. },
            ) if is_alike
                && wanted == found
                && structure.contains(*part)
                && (part != structure || sizes == new_sizes) =>
            {
                return Ok(());
            }
            (
                Domain::Array {
                    structure: Structure::Vec | Structure::Unit | Structure::Mat | Structure::Sym,
                    ..
                },
                Domain::Set(_),
            ) if is_alike && !wanted.complex => return Ok(()),
            (Domain::Array { structure, .. }, _) => {
                format!("must range over a part of `{}`", structure.usage())
            }
            (Domain::Integers { .. }, _) if !is_alike || !domain.is_discrete() => {
                "is a whole number: write a range such as `2..8` or a set such as `{4, 16}`".to_owned()
            }
            _ if is_alike && (wanted.shape == [None; 2] || wanted == found) => return Ok(()),
            _ if wanted.kind == Kind::Law => "takes a set of laws, in a `for` of its own".to_owned(),
            _ => format!("is {} in the setting", wanted.kind.noun()),
        };
        Err(Error::new(format!("`{name}` {problem}")))
    }

    /// The indices of the variables, each after those that it needs.
    pub fn dependency_order(&self) -> Result<Vec<usize>> {
        let needs: Vec<_> = self.variables.iter().map(|each| self.graph.variables(each.needs())).collect();
        let mut order = Vec::new();
        while let Some(first) = (0..needs.len()).find(|index| !order.contains(index)) {
            let ready = |index: &usize| {
                !order.contains(index) && needs[*index].iter().all(|need| order.contains(need))
            };
            let Some(next) = (first..needs.len()).find(ready) else {
                let Variable { name, span, .. } = &self.variables[first];
                return Err(
                    Error::new(format!("the domain of `{name}` depends on `{name}` itself")).at(*span)
                );
            };
            order.push(next);
        }
        for (variable, needs) in self.variables.iter().zip(&needs) {
            if needs.iter().any(|&need| self.variables[need].is_drawn()) && !variable.is_drawn() {
                return Err(Error::new("a domain cannot depend on the draws").at(variable.span));
            }
        }
        Ok(order)
    }

    /// A `case`, once every variable is known.
    pub fn case(&mut self, written: &[(Name, Expression)], span: Span) -> Result<WrittenCase> {
        if self.variables.iter().any(Variable::is_drawn) {
            return Err(Error::new("a claim with draws takes no `case`")
                .at(span)
                .help("give its parameters sets, as in `for d in {4}`"));
        }
        let mut values = vec![Vec::new(); self.variables.len()];
        let mut is_given = vec![false; values.len()];
        for (name, value) in written {
            let known = || self.variables.iter().map(|variable| variable.name.as_str());
            let Some(index) = known().position(|known| known == name.text) else {
                let error = Error::new(format!("`{}` is no variable of this claim", name.text));
                return Err(error.at(name.span).suggest(&name.text, known()));
            };
            if std::mem::replace(&mut is_given[index], true) {
                return Err(Error::new(format!("this case gives `{}` twice", name.text)).at(name.span));
            }
            let members = match (&value.form, self.variables[index].indices) {
                (_, None) => std::slice::from_ref(value),
                (Form::List(members), Some(_)) => members,
                (_, Some(_)) => {
                    return Err(Error::new(format!(
                        "`{}` is a family: list its members in brackets",
                        name.text
                    ))
                    .at(value.span));
                }
            };
            values[index] =
                members.iter().map(|member| self.case_value(index, member)).collect::<Result<_>>()?;
        }
        match is_given.iter().position(|is_given| !is_given) {
            Some(index) => {
                Err(Error::new(format!("this case gives no value to `{}`", self.variables[index].name))
                    .at(span))
            }
            None => Ok(WrittenCase { values, span }),
        }
    }

    fn case_value(&mut self, index: usize, written: &Expression) -> Result<TermId> {
        let wanted = self.variables[index].domain.ty(&self.graph);
        let mut elaborator = self.elaborator();
        let mut value = elaborator.expression(written)?;
        if wanted.complex {
            let [re, im] = elaborator.pair(value, written.span)?;
            value = elaborator.add(Term::Complex(re, im), written.span)?;
        }
        let (found, name) = (self.graph.ty(value), &self.variables[index].name);
        if (found.kind, found.complex) != (wanted.kind, wanted.complex) {
            let field = if found.kind == wanted.kind { " of real numbers" } else { "" };
            return Err(
                Error::new(format!("`{name}` must be {}{field}", wanted.kind.noun())).at(written.span)
            );
        }
        Ok(value)
    }
}
