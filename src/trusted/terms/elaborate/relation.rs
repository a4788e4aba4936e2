//! Comparisons and logic.

use super::expression::Elaborator;
use crate::trusted::error::{Result, Span};
use crate::trusted::syntax::tree::{Expression, Form, Link, Relator};
use crate::trusted::terms::{Comparator, Comparison, Connective, Kind, Relation, Term, TermId};

/// One link of a chain.
struct Stated {
    term: TermId,
    sides: [Span; 2],
}

impl Elaborator<'_> {
    /// What follows `given`, `step` or `show`: each part of its outermost conjunction.
    pub fn relation(&mut self, expression: &Expression) -> Result<Relation> {
        let mut comparisons = Vec::new();
        self.conjuncts(expression, &mut comparisons)?;
        Ok(Relation { comparisons, text: self.text(expression.span) })
    }

    fn conjuncts(&mut self, expression: &Expression, found: &mut Vec<Comparison>) -> Result<()> {
        if let Form::Logic(Connective::And, operands) = &expression.form {
            return operands.iter().try_for_each(|operand| self.conjuncts(operand, found));
        }
        if let Form::Chain(first, links) = &expression.form {
            for Stated { term, sides } in self.links(first, links)? {
                found.push(self.comparison(
                    term,
                    sides[0].to(sides[1]),
                    sides.map(|side| self.text(side)).into(),
                ));
            }
            return Ok(());
        }
        let term = self.expression(expression)?;
        self.graph.truth(term).map_err(|error| error.at(self.place(expression.span)))?;
        found.push(self.comparison(term, expression.span, None));
        Ok(())
    }

    fn comparison(&mut self, term: TermId, span: Span, sides: Option<[String; 2]>) -> Comparison {
        let texts = sides.or_else(|| self.graph.labels(term).first_chunk().cloned());
        let (left, comparator, right, texts) = match (&self.graph[term], texts) {
            (&Term::Compare(comparator, left, right), Some(texts))
                if !self.is_complex(left) && !self.is_complex(right) =>
            {
                (left, comparator, right, texts)
            }
            _ => (term, Comparator::Greater, self.graph.number(0), [self.text(span), "0".to_owned()]),
        };
        Comparison { left, comparator, right, texts, span: self.lasting(span) }
    }

    pub fn chain(&mut self, first: &Expression, links: &[Link<Relator>], span: Span) -> Result<TermId> {
        let terms: Vec<TermId> = self.links(first, links)?.iter().map(|link| link.term).collect();
        self.connect(Connective::And, &terms, span)
    }

    fn links(&mut self, first: &Expression, links: &[Link<Relator>]) -> Result<Vec<Stated>> {
        let (mut left, mut left_span) = (self.expression(first)?, first.span);
        let mut stated = Vec::new();
        for Link { operator, dot, operand } in links {
            let (right, sides) = (self.expression(operand)?, [left_span, operand.span]);
            let span = left_span.to(operand.span);
            let relate = |it: &mut Self, pair: &[TermId]| {
                let comparator =
                    if let Relator::Is(comparator) = *operator { comparator } else { Comparator::Equal };
                let term = it.compare(comparator, pair[0], pair[1], span)?;
                let texts = sides.map(|side| it.text(side));
                it.graph.label(term, texts);
                if *operator == Relator::Unequal { it.not(term, span) } else { Ok(term) }
            };
            let agree = *operator == Relator::Is(Comparator::Equal);
            let term = self
                .dotted(*dot, [left, right], span, agree, relate)
                .map_err(|error| error.at(self.place(span)))?;
            stated.push(Stated { term, sides });
            (left, left_span) = (right, operand.span);
        }
        Ok(stated)
    }

    /// An order compares scalars that should be real, and Hermitian matrices by their real embeddings.
    pub fn compare(
        &mut self,
        comparator: Comparator,
        left: TermId,
        right: TermId,
        span: Span,
    ) -> Result<TermId> {
        let mut sides = [left, right];
        if sides.iter().any(|&side| self.is_complex(side)) {
            let partner = if self.is_complex(left) { left } else { right };
            for side in &mut sides {
                *side = match self.graph.kind(*side) {
                    _ if self.graph.is_zero(*side) => *side,
                    _ if comparator == Comparator::Equal => self.in_one_field(vec![*side, partner], span)?[0],
                    Kind::Matrix => self.builtin("embed", &[*side], span)?,
                    Kind::Scalar | Kind::Vector | Kind::Row | Kind::Truth | Kind::Law | Kind::Family => {
                        self.assume_real(*side, span)?
                    }
                };
            }
        }
        self.add(Term::Compare(comparator, sides[0], sides[1]), span)
    }

    /// Between scalars, an order has an opposite one, which the prover can use.
    pub fn not(&mut self, term: TermId, span: Span) -> Result<TermId> {
        if let Term::Compare(comparator, left, right) = self.graph[term]
            && [left, right].iter().all(|&side| self.graph.kind(side) == Kind::Scalar)
            && let Some(opposite) = comparator.opposite()
        {
            let (negation, labels) =
                (self.add(Term::Compare(opposite, left, right), span)?, self.graph.labels(term).to_vec());
            self.graph.label(negation, labels);
            return Ok(negation);
        }
        self.add(Term::Not(term), span)
    }

    pub fn connect(&mut self, connective: Connective, terms: &[TermId], span: Span) -> Result<TermId> {
        terms[1..]
            .iter()
            .try_fold(terms[0], |left, &right| self.add(Term::Logic(connective, left, right), span))
    }
}
