//! Statements, gathered into claims.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::expression::Scope;
use super::lexer::Token;
use super::parser::{KEYWORDS, Parser, parse_expression, parse_relation};
use super::{Claim, Comparator, Constant, Domain, Family, Graph, Kind, Names, Relation, Setting, Statement};
use super::{Term, TermId, Variable, Verdict};
use crate::error::{Error, Result, Source, Span};
use crate::limits;

/// Reads every claim of a text. A text with no `claim` line is one claim, called `default_name`.
///
/// `replacements` gives constants other values, as expressions; `earlier` are further claims to cite.
pub(crate) fn parse_claims(
    source: &Arc<Source>,
    default_name: &str,
    replacements: &BTreeMap<String, String>,
    earlier: &[Arc<Claim>],
) -> Result<Vec<Arc<Claim>>> {
    let all = || {
        let mut parser = Parser::new(source)?;
        let mut claims = earlier.to_vec();
        while parser.next_statement() {
            let draft = Draft { replacements: Some(replacements), earlier: &claims, ..Draft::default() };
            claims.push(Arc::new(draft.read(&mut parser, source, default_name)?));
        }
        Ok(claims.split_off(earlier.len()))
    };
    all().map_err(|error: Error| error.within(source))
}

/// A claim that is still being read.
#[derive(Default)]
struct Draft<'a> {
    replacements: Option<&'a BTreeMap<String, String>>,
    earlier: &'a [Arc<Claim>],
    setting: Option<Setting>,
    graph: Graph,
    names: Names,
    variables: Vec<Variable>,
    /// How many of the variables came before the setting's, and how many with them.
    setting_variables: std::ops::Range<usize>,
    constants: Vec<Constant>,
    hypotheses: Vec<Relation>,
    cited: Vec<(Arc<Claim>, Span)>,
    steps: Vec<Statement>,
    conclusion: Option<Statement>,
    expected: Option<Verdict>,
}

impl Draft<'_> {
    fn read(mut self, parser: &mut Parser, source: &Arc<Source>, default_name: &str) -> Result<Claim> {
        let (start, line) = (parser.span(), parser.line());
        let heading = if parser.take("claim") { Some(heading(parser)?) } else { None };
        let first_line = parser.since(start);
        let mut span = first_line;
        while parser.next_statement() && !parser.sees("claim") {
            self.statement(parser)?;
            parser.end_statement()?;
            span = parser.since(start);
        }
        if heading.is_none() && parser.sees("claim") {
            let error = Error::new("these statements belong to no claim").at(span);
            return Err(error.help("move them below a `claim NAME` line"));
        }
        let place = if heading.is_some() { first_line } else { span };
        let (name, title) = heading.unwrap_or((default_name.to_owned(), None));
        let Some(conclusion) = self.conclusion.take() else {
            return Err(Error::new(format!("`{name}` has no conclusion"))
                .at(place)
                .help("add `show RELATION`"));
        };
        let order = self.dependency_order()?;
        let cited = self.checked_citations()?;
        let Self { setting, graph, names, variables, constants, hypotheses, steps, expected, .. } = self;
        let source = source.clone();
        Ok(Claim {
            name,
            title,
            source,
            span,
            line,
            setting,
            graph,
            names,
            variables,
            order,
            constants,
            hypotheses,
            cited,
            steps,
            conclusion,
            expected,
        })
    }

    fn scope<'s>(&'s mut self, parser: &'s mut Parser) -> Scope<'s> {
        Scope::new(parser, &mut self.graph, &self.names)
    }

    fn statement(&mut self, parser: &mut Parser) -> Result<()> {
        let line = parser.line();
        let (keyword, span) = parser.name("a statement")?;
        let repeated = |what: &str| Err(Error::new(format!("a claim has only one `{what}`")).at(span));
        match keyword.as_str() {
            "use" if self.setting.is_some() => return repeated("use"),
            "show" if self.conclusion.is_some() => return repeated("show"),
            "expect" if self.expected.is_some() => return repeated("expect"),
            "use" => self.use_setting(parser)?,
            "for" => self.quantify(parser)?,
            "const" => self.constant(parser)?,
            "let" => {
                let (name, span) = parser.name("a name")?;
                parser.expect("=")?;
                let term = self.scope(parser).expression()?;
                self.define(name, span, term)?;
            }
            "given" => self.hypothesis(parser)?,
            "cite" => self.cite(parser)?,
            "step" if self.steps.len() == limits::STEPS => {
                let error = Error::new(format!("this is past the limit of {} steps", limits::STEPS)).at(span);
                return Err(error.help("split the proof into claims, and `cite` them"));
            }
            "step" => {
                let step = self.assertion(parser, line)?;
                self.steps.push(step);
            }
            "show" => self.conclusion = Some(self.assertion(parser, line)?),
            "expect" => self.expected = Some(one_of(parser, "verdict", &Verdict::ALL, Verdict::word)?.0),
            _ => {
                let error = Error::new(format!("expected a statement, found `{keyword}`")).at(span);
                let help = format!("a statement starts with one of: {}", KEYWORDS.join(", "));
                return Err(error.help(help).suggest(&keyword, KEYWORDS));
            }
        }
        Ok(())
    }

    fn define(&mut self, name: String, span: Span, term: TermId) -> Result<()> {
        if matches!(name.as_str(), "pi" | "inf" | "in" | "with") {
            return Err(Error::new(format!("`{name}` is a reserved word")).at(span));
        }
        if self.names.contains_key(&name) {
            let owner = self.setting.filter(|setting| setting.names().contains(&name));
            let by = owner.map_or(String::new(), |setting| format!(" by `use {}`", setting.name()));
            return Err(Error::new(format!("`{name}` is already defined{by}"))
                .at(span)
                .help("choose another name"));
        }
        self.names.insert(name, term);
        Ok(())
    }

    fn use_setting(&mut self, parser: &mut Parser) -> Result<()> {
        let (setting, span) = one_of(parser, "setting", &Setting::ALL, Setting::name)?;
        if let Some(name) = setting.names().into_iter().find(|name| self.names.contains_key(name)) {
            let error =
                Error::new(format!("`use {}` defines `{name}`, which is already defined", setting.name()));
            return Err(error.at(span).help("put `use` first, and the ranges after it"));
        }
        self.setting = Some(setting);
        let first = self.variables.len();
        Parser::read_aside(setting.name(), &setting.text(), |parser| {
            while parser.next_statement() {
                self.statement(parser)?;
            }
            Ok(())
        })?;
        self.setting_variables = first..self.variables.len();
        Ok(())
    }

    fn quantify(&mut self, parser: &mut Parser) -> Result<()> {
        let mut names = vec![parser.name("the name of a variable")?];
        while parser.take(",") {
            names.push(parser.name("the name of a variable")?);
        }
        parser.expect("in").map_err(|error| error.help("write `for x in DOMAIN`, as in `for d in {4}`"))?;
        let start = parser.span();
        let domain = match self.setting.and_then(|setting| setting.laws(&names[0].0)) {
            Some(laws) if names.len() == 1 => self.scope(parser).laws(&laws)?,
            _ => self.scope(parser).domain()?,
        };
        let domain_span = parser.lasting(parser.since(start));
        for (name, span) in names {
            match self.setting_variables.clone().find(|&index| self.variables[index].name == name) {
                Some(index) => self.narrow(index, domain.clone(), parser.since(span))?,
                None if self.variables.len() == limits::VARIABLES => {
                    return Err(Error::new(format!(
                        "this is past the limit of {} variables",
                        limits::VARIABLES
                    ))
                    .at(span));
                }
                None => {
                    let kind = domain.kind(&self.graph);
                    let term =
                        self.graph.insert(Term::Variable(self.variables.len()), kind, parser.lasting(span));
                    let random = self.setting.is_some_and(|setting| setting.draws(&name));
                    self.define(name.clone(), span, term)?;
                    self.variables.push(Variable {
                        name,
                        term,
                        domain: domain.clone(),
                        span: domain_span,
                        random,
                    });
                }
            }
        }
        Ok(())
    }

    /// Gives a variable of the setting another domain, within its own.
    fn narrow(&mut self, index: usize, domain: Domain, span: Span) -> Result<()> {
        let Variable { name, domain: default, span: narrowed, random, .. } = &self.variables[index];
        let refuse = |message: String| Err(Error::new(message).at(span));
        if *random {
            let error = Error::new(format!("`{name}` is drawn at random in `use sample`")).at(span);
            return Err(error.help("choose its law: `for direction in {axis, flat, random}`"));
        }
        if narrowed.is_some() {
            return refuse(format!("`{name}` already has a range"));
        }
        let kind = default.kind(&self.graph);
        let fits = match (default, &domain) {
            (Domain::Array { family, rows, .. }, Domain::Array { family: new, rows: new_rows, .. }) => {
                rows == new_rows && (new == family || (*family == Family::Sym && new.is_symmetric()))
            }
            _ => domain.kind(&self.graph) == kind && (domain.is_discrete() || name == "nu"),
        };
        if !fits {
            return refuse(match default {
                Domain::Array { family, .. } => {
                    format!("`{name}` must range over a part of `{}(d)`", family.name())
                }
                _ if kind == Kind::Law => format!("`{name}` takes a set of laws, in a `for` of its own"),
                _ if name == "nu" => "`nu` is a positive number".to_owned(),
                _ => format!(
                    "`{name}` is a whole number: write a range such as `2..8` or a set such as `{{4, 16}}`"
                ),
            });
        }
        if let Some(requirement) = self.setting.and_then(|setting| setting.requirement(name)) {
            self.hypotheses.push(parse_relation(&mut self.graph, &self.names, "setting", requirement)?);
        }
        self.variables[index].domain = domain;
        self.variables[index].span = Some(span);
        Ok(())
    }

    fn constant(&mut self, parser: &mut Parser) -> Result<()> {
        let (name, span) = parser.name("a name")?;
        parser.expect("=")?;
        let start = parser.span();
        let mut value = self.scope(parser).scalar()?;
        let mut text = parser.text(parser.since(start));
        if let Some(&variable) = self.graph.variables([value]).first() {
            let message =
                format!("a constant cannot depend on the variable `{}`", self.variables[variable].name);
            return Err(Error::new(message).at(parser.since(start)).help("use `let`"));
        }
        let replacement = self.replacements.and_then(|replacements| replacements.get(&name));
        if let Some(replacement) = replacement {
            value = parse_expression(&mut self.graph, &Names::new(), &format!("--set {name}"), replacement)?;
            if self.graph.kind(value) != Kind::Scalar {
                return Err(Error::new(format!("the new value of `{name}` is not a scalar")).at(span));
            }
            text.clone_from(replacement);
        }
        let term = self.graph.add(Term::Constant(self.constants.len()), Some(span))?;
        self.define(name.clone(), span, term)?;
        self.constants.push(Constant { name, term, value, text, replaced: replacement.is_some() });
        Ok(())
    }

    fn hypothesis(&mut self, parser: &mut Parser) -> Result<()> {
        let relation = self.scope(parser).relation()?;
        self.hypotheses.push(relation);
        Ok(())
    }

    fn cite(&mut self, parser: &mut Parser) -> Result<()> {
        let (name, span) = parser.name("the name of a claim")?;
        let Some(claim) = self.earlier.iter().rfind(|claim| claim.name == name) else {
            let error = Error::new(format!("no earlier claim of this file is called `{name}`")).at(span);
            return Err(error.suggest(&name, self.earlier.iter().map(|claim| claim.name())));
        };
        self.cited.push((claim.clone(), span));
        Ok(())
    }

    fn assertion(&mut self, parser: &mut Parser, line: usize) -> Result<Statement> {
        let start = parser.span();
        let relation = self.scope(parser).relation()?;
        if *parser.peek() == Token::End && *parser.look_ahead(1) == Token::Name("with".to_owned()) {
            parser.advance();
        }
        let with = parser.span();
        let mut probability = None;
        if parser.take("with") {
            parser.expect("probability").map_err(|error| error.help("write `with probability EXPR`"))?;
            let term = self.scope(parser).scalar()?;
            let refuse = |message: String| Err(Error::new(message).at(parser.since(with)));
            if self.setting != Some(Setting::Sample) {
                return refuse("nothing here is random: a probability needs `use sample`".to_owned());
            }
            let mut read = self.graph.variables([term]).into_iter();
            if read.any(|index| self.variables[index].random) {
                return refuse("a probability cannot depend on the draws".to_owned());
            }
            probability = Some(term);
        }
        Ok(Statement { relation, probability, text: parser.text(parser.since(start)), line })
    }

    /// Orders the variables so that each domain is known in its turn, and checks what only
    /// the final domains tell.
    fn dependency_order(&self) -> Result<Vec<usize>> {
        let needs: Vec<_> =
            self.variables.iter().map(|each| self.graph.variables(each.domain.terms())).collect();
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
            if needs.iter().any(|&need| self.variables[need].random) && !variable.random {
                return Err(Error::new("a domain cannot depend on the draws").at(variable.span));
            }
        }
        self.check_equalities().map(|()| order)
    }

    fn check_equalities(&self) -> Result<()> {
        let comparisons = self.hypotheses.iter().flat_map(|relation| &relation.comparisons);
        for comparison in comparisons.filter(|comparison| comparison.comparator == Comparator::Equal) {
            let mut read = self.graph.variables([comparison.left, comparison.right]).into_iter();
            if read.any(|index| !self.variables[index].domain.is_discrete()) {
                let error = Error::new("a search cannot meet an equality between reals").at(comparison.span);
                return Err(error.help("solve it for one variable, and define that with `let`"));
            }
        }
        Ok(())
    }

    fn checked_citations(&self) -> Result<Vec<Arc<Claim>>> {
        let mut cited: Vec<Arc<Claim>> = Vec::new();
        for (claim, span) in &self.cited {
            if claim.setting == Some(Setting::Sample) && self.setting != Some(Setting::Sample) {
                let message =
                    format!("`{}` is about random draws, so only `use sample` can cite it", claim.name);
                return Err(Error::new(message).at(*span));
            }
            if !cited.iter().any(|known| Arc::ptr_eq(known, claim)) {
                cited.push(claim.clone());
            }
        }
        Ok(cited)
    }
}

/// The name and the title after `claim`.
fn heading(parser: &mut Parser) -> Result<(String, Option<String>)> {
    let usage =
        |error: Error| error.help("write `claim NAME \"title\"`, with letters, digits and `_` in the name");
    let (name, _) = parser.name("the name of the claim").map_err(usage)?;
    let mut title = None;
    if let Token::Title(text) = parser.peek() {
        title = Some(text.clone());
        parser.advance();
    }
    parser.end_statement().map_err(usage)?;
    Ok((name, title))
}

/// The one of `choices` that the next word names.
fn one_of<T: Copy>(
    parser: &mut Parser,
    what: &str,
    choices: &[T],
    word: fn(T) -> &'static str,
) -> Result<(T, Span)> {
    let (name, span) = parser.name(&format!("a {what}"))?;
    let words: Vec<&str> = choices.iter().map(|&choice| word(choice)).collect();
    match choices.iter().find(|&&choice| word(choice) == name) {
        Some(&choice) => Ok((choice, span)),
        None => Err(Error::new(format!("unknown {what} `{name}`"))
            .at(span)
            .help(format!("write one of: {}", words.join(", ")))
            .suggest(&name, words)),
    }
}
