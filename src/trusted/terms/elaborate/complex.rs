//! Complex arithmetic, as real arithmetic on the two parts.

use super::expression::Elaborator;
use crate::trusted::decimal::{self, Rational};
use crate::trusted::error::{Result, Span};
use crate::trusted::terms::{Operator, Part, Term, TermId};

impl Elaborator<'_> {
    pub fn is_complex(&self, term: TermId) -> bool {
        self.graph.ty(term).complex
    }

    pub fn imaginary(&mut self, value: &Rational, span: Span) -> Result<TermId> {
        if self.lookup("i").is_some() && !value.is_one() {
            let factor = decimal::format(value);
            let help = format!("write `{factor} * i` for the product, or `{factor} * 1i`");
            self.ambiguous(span, "a product, or an imaginary number".into(), help)?;
        }
        let parts = Term::Complex(self.graph.number(0), self.graph.number(value.clone()));
        self.add(parts, span)
    }

    /// The real part, and the imaginary part if there is one.
    pub fn parts(&mut self, z: TermId, span: Span) -> Result<(TermId, Option<TermId>)> {
        if let Term::Complex(re, im) = self.graph[z] {
            return Ok((re, Some(im)));
        }
        if !self.graph.value(z)?.complex {
            return Ok((z, None));
        }
        Ok((
            self.add(Term::Part(Part::Real, z), span)?,
            Some(self.add(Term::Part(Part::Imaginary, z), span)?),
        ))
    }

    /// Both parts, even of a real value.
    pub fn pair(&mut self, z: TermId, span: Span) -> Result<[TermId; 2]> {
        let zero = self.graph.number(0);
        match self.parts(z, span)? {
            (re, Some(im)) => Ok([re, im]),
            (re, None) if matches!(self.graph[re], Term::Number(_)) => Ok([re, zero]),
            (re, None) => Ok([re, self.add(Term::Binary(Operator::Multiply, zero, re), span)?]),
        }
    }

    /// `values`, all complex if one is.
    pub fn in_one_field(&mut self, mut values: Vec<TermId>, span: Span) -> Result<Vec<TermId>> {
        if values.iter().any(|&value| self.is_complex(value)) {
            for value in &mut values {
                if !self.is_complex(*value) {
                    let [re, im] = self.pair(*value, span)?;
                    *value = self.add(Term::Complex(re, im), span)?;
                }
            }
        }
        Ok(values)
    }

    /// `z` where only a real value will do.
    pub fn assume_real(&mut self, z: TermId, span: Span) -> Result<TermId> {
        if self.is_complex(z) { self.add(Term::Part(Part::AssumedReal, z), span) } else { Ok(z) }
    }

    /// An operation that is linear over the reals in all of `operands` together acts on each part alone.
    pub fn linear(
        &mut self,
        operands: &[TermId],
        span: Span,
        operation: impl Fn(&[TermId]) -> Term,
    ) -> Result<TermId> {
        if !operands.iter().any(|&operand| self.is_complex(operand)) {
            return self.add(operation(operands), span);
        }
        let pairs = operands.iter().map(|&operand| self.pair(operand, span)).collect::<Result<Vec<_>>>()?;
        let [re, im] = [0, 1].map(|part| operation(&pairs.iter().map(|pair| pair[part]).collect::<Vec<_>>()));
        let parts = Term::Complex(self.add(re, span)?, self.add(im, span)?);
        self.add(parts, span)
    }

    pub fn negate(&mut self, z: TermId, span: Span) -> Result<TermId> {
        self.linear(&[z], span, |parts| Term::Negate(parts[0]))
    }

    pub fn transpose(&mut self, z: TermId, span: Span) -> Result<TermId> {
        self.linear(&[z], span, |parts| Term::Transpose(parts[0]))
    }

    /// `z'`
    pub fn adjoint(&mut self, z: TermId, span: Span) -> Result<TermId> {
        let transposed = self.transpose(z, span)?;
        if self.is_complex(z) { self.builtin("conj", &[transposed], span) } else { Ok(transposed) }
    }

    pub fn binary(&mut self, operator: Operator, a: TermId, b: TermId, span: Span) -> Result<TermId> {
        let real = |a, b| Term::Binary(operator, a, b);
        match (operator, self.is_complex(a), self.is_complex(b)) {
            (_, false, false) | (Operator::Add | Operator::Subtract, ..) => {
                self.linear(&[a, b], span, |it| real(it[0], it[1]))
            }
            (Operator::Multiply | Operator::Divide, true, false) => {
                self.linear(&[a], span, |it| real(it[0], b))
            }
            (Operator::Multiply, false, true) => self.linear(&[b], span, |it| real(a, it[0])),
            (Operator::Multiply, true, true) => self.builtin("complex_product", &[a, b], span),
            (Operator::Divide | Operator::Power, ..) => {
                // The real parts show whether the kinds fit.
                let (first, second) = (self.parts(a, span)?.0, self.parts(b, span)?.0);
                self.add(real(first, second), span)?;
                self.builtin(
                    if operator == Operator::Divide { "complex_quotient" } else { "complex_power" },
                    &[a, b],
                    span,
                )
            }
        }
    }
}
