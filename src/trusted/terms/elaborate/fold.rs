//! What binds a counter: reductions, comprehensions, `iterate`, and operations on each entry.

use super::expression::Elaborator;
use crate::trusted::error::{Error, Result, Span};
use crate::trusted::limits;
use crate::trusted::syntax::tree::{self, Expression, Form, Name};
use crate::trusted::terms::{Binder, Comparator, Fold, Kind, Over, Reduction, Term, TermId, Type};

impl Elaborator<'_> {
    /// Runs `inner`, and then forgets the counters that it bound. It is given their first level.
    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self, u32) -> Result<T>) -> Result<T> {
        let (locals, level) = (self.scope.locals.len(), self.scope.level);
        let result = inner(self, level);
        self.scope.locals.truncate(locals);
        self.scope.level = level;
        result
    }

    fn counter(&mut self, ty: Type, span: Span) -> Result<TermId> {
        if self.scope.level as usize == limits::NESTING {
            return Err(Error::new(format!(
                "this is past the limit of {} counters within one another",
                limits::NESTING
            )));
        }
        self.scope.level += 1;
        self.add(Term::Counter(self.scope.level - 1, ty), span)
    }

    /// What a counter runs over in `i in range`.
    fn range(&mut self, range: &Expression) -> Result<Binder> {
        let (over, terms) = if let Some((combination, sizes)) = self.combinations(range)? {
            (Over::Combinations(combination), sizes)
        } else if let Form::Set(members) = &range.form {
            (
                Over::Members,
                self.members(members, range.span)?.into_iter().map(|member| member.term).collect(),
            )
        } else {
            (Over::Entries, vec![self.expression(range)?])
        };
        Ok(Binder { over, terms, filter: None })
    }

    fn bind(&mut self, written: &tree::Binder, binder: Binder) -> Result<Binder> {
        let ty = self.graph.counter(&binder).map_err(|error| error.at(self.place(written.range.span)))?;
        let counter = self.counter(ty, written.name.span)?;
        self.scope.locals.push((written.name.text.clone(), counter));
        Ok(Binder {
            filter: written.filter.as_ref().map(|filter| self.expression(filter)).transpose()?,
            ..binder
        })
    }

    pub fn fold(
        &mut self,
        reduction: Reduction,
        written: &[tree::Binder],
        body: &Expression,
        span: Span,
    ) -> Result<TermId> {
        let (level, binders, body, kind) = self.scoped(|it, level| {
            let binders = written
                .iter()
                .map(|written| it.range(&written.range).and_then(|range| it.bind(written, range)));
            let binders = binders.collect::<Result<Vec<_>>>()?;
            let body = it.expression(body)?;
            let kind = it.is_complex(body).then(|| it.graph.kind(body));
            let body = match reduction {
                Reduction::Max | Reduction::Min => it.assume_real(body, span)?,
                Reduction::Product if kind.is_some() => it.builtin("embed", &[body], span)?,
                Reduction::Sum | Reduction::Product | Reduction::All | Reduction::Any | Reduction::List => {
                    body
                }
            };
            Ok((level, binders, body, kind))
        })?;
        let fold = self.linear(&[body], span, |it| {
            Term::Fold(Fold { reduction, level, binders: binders.clone(), body: it[0] })
        })?;
        self.graph.label(fold, written.iter().map(|binder| binder.name.text.clone()));
        match (reduction, kind) {
            (Reduction::Product, Some(Kind::Scalar)) => self.builtin("unembed_scalar", &[fold], span),
            (Reduction::Product, Some(_)) => self.builtin("unembed", &[fold], span),
            _ => Ok(fold),
        }
    }

    /// `element in set` is `any(x in set, element == x)`.
    pub fn membership(&mut self, element: &Expression, set: &Expression, span: Span) -> Result<TermId> {
        let (element, binder) = (self.expression(element)?, self.range(set)?);
        self.scoped(|it, level| {
            let member = it.graph.counter(&binder).and_then(|ty| it.counter(ty, span))?;
            let body = it.compare(Comparator::Equal, element, member, span)?;
            it.add(Term::Fold(Fold { reduction: Reduction::Any, level, binders: vec![binder], body }), span)
        })
    }

    pub fn iterate(
        &mut self,
        state: &Name,
        start: &Expression,
        counter: &tree::Binder,
        body: &Expression,
        span: Span,
    ) -> Result<TermId> {
        let (mut start, range) = (self.expression(start)?, self.range(&counter.range)?);
        loop {
            let (level, binder, body) = self.scoped(|it, level| {
                // An update may change the size.
                let previous = it.counter(Type { shape: [None; 2], ..it.graph.value(start)? }, state.span)?;
                it.scope.locals.push((state.text.clone(), previous));
                Ok((level, it.bind(counter, range.clone())?, it.expression(body)?))
            })?;
            let pair = self.in_one_field(vec![start, body], span)?;
            if pair[0] == start {
                return self.add(Term::Iterate { level, start, binder, body: pair[1] }, span);
            }
            // The update is complex, so the state is too, and the update must be read again.
            start = pair[0];
        }
    }

    /// `operation` of the entries of `arguments` at each position. A scalar stands for every entry.
    pub fn entrywise(
        &mut self,
        arguments: &[TermId],
        span: Span,
        operation: impl FnOnce(&mut Self, &[TermId]) -> Result<TermId>,
    ) -> Result<TermId> {
        let mut arrays = Vec::new();
        let (level, body) = self.scoped(|it, level| {
            let mut entries = arguments.to_vec();
            for entry in &mut entries {
                if it.graph.kind(*entry) != Kind::Scalar {
                    let (re, im) = it.parts(*entry, span)?;
                    arrays.extend([re].into_iter().chain(im));
                    *entry = it.counter(Type::SCALAR, span)?;
                    if im.is_some() {
                        let parts = Term::Complex(*entry, it.counter(Type::SCALAR, span)?);
                        *entry = it.add(parts, span)?;
                    }
                }
            }
            Ok((level, operation(it, &entries)?))
        })?;
        if arrays.is_empty() {
            return Ok(body);
        }
        self.linear(&[body], span, |it| Term::Entrywise { level, arguments: arrays.clone(), body: it[0] })
    }
}
