//! The built-in functions in normal form, with the conditions under which each is defined.

use dashu_base::{Abs, SquareRoot};

use super::algebra::is_one;
use super::{Algebra, Array, Atom, Polynomial, Reader, Sign, Traits, Value};
use crate::trusted::decimal::Rational;
use crate::trusted::terms::{Function as F, Kind};

impl Algebra {
    /// 1 / (c x y) is (1 / c) (1 / x) (1 / y).
    pub fn reciprocal(&mut self, x: &Polynomial) -> Option<Polynomial> {
        let (lead, factors) = factors(x)?;
        factors.into_iter().try_fold(Polynomial::number(Rational::ONE / lead), |product, factor| {
            let inverse = self.scalar(Atom::Reciprocal(factor))?;
            self.multiply(&product, &inverse)
        })
    }

    /// A function of one scalar, where it is defined.
    pub fn elementary(&mut self, function: F, x: &Polynomial) -> Option<Polynomial> {
        let mut call = |x: Polynomial| self.scalar(Atom::Call(function, vec![Value::Scalar(x)]));
        match (function, x.as_number()) {
            (F::Abs | F::Sin | F::Asin | F::Atan, _) if x.is_zero() => Some(Polynomial::default()),
            (F::Exp | F::Cos, _) if x.is_zero() => Some(Polynomial::number(1)),
            (F::Log, _) if is_one(x) => Some(Polynomial::default()),
            (F::Sqrt, Some(square)) if square >= Rational::ZERO => {
                let root =
                    Rational::from_parts(square.numerator().sqrt().into(), square.denominator().sqrt());
                if root.sqr() == square { Some(Polynomial::number(root)) } else { call(x.clone()) }
            }
            // |c x y| is |c| |x| |y|.
            (F::Abs, _) => {
                let (lead, factors) = factors(x)?;
                let magnitudes: Vec<_> = factors.into_iter().map(call).collect::<Option<_>>()?;
                magnitudes.iter().try_fold(Polynomial::number(lead.abs()), |a, b| self.multiply(&a, b))
            }
            _ => call(x.clone()),
        }
    }

    /// A norm, or with `index` a singular value: f(c X) = |c| f(X) for a number c, and f(X') = f(X).
    pub fn magnitude(&mut self, function: F, x: &Array, index: Option<&Polynomial>) -> Option<Polynomial> {
        let both = [x.monic(), self.transpose(x).monic()].into_iter().flatten();
        let Some((lead, x)) = both.min_by_key(|(_, x)| (!x.is_column(), x.clone())) else {
            return Some(Polynomial::default());
        };
        let function = if function == F::NormF && x.is_column() { F::Norm } else { function };
        let is_unit = x.is_column() && x.as_atom().is_some_and(|atom| self.traits(atom).orthonormal);
        if function == F::Norm && is_unit {
            return Some(Polynomial::number(lead.abs()));
        }
        let arguments = [Value::Array(x)].into_iter().chain(index.cloned().map(Value::Scalar)).collect();
        Some(self.scalar(Atom::Call(function, arguments))?.scaled(&lead.abs()))
    }

    /// eig(t I + c A, k) is t + c eig(A, k) for a number c > 0, and t + c eig(A, n + 1 - k) for c < 0.
    pub fn eigenvalue(&mut self, a: &Array, k: &Polynomial) -> Option<Polynomial> {
        let mut a = self.symmetric_part(a)?;
        let shift = a.terms.remove(&Vec::new()).unwrap_or_default();
        let Some((lead, a)) = a.monic() else { return Some(shift) };
        let k = if lead > Rational::ZERO { k.clone() } else { &a.shape[0] - k + &Polynomial::number(1) };
        Some(self.scalar(Atom::Call(F::Eig, vec![Value::Array(a), Value::Scalar(k)]))?.scaled(&lead) + &shift)
    }

    pub fn least_eigenvalue(&mut self, a: &Array) -> Option<Polynomial> {
        self.eigenvalue(a, a.square_size()?)
    }
}

/// A number and polynomials whose product is `x`: its unknowns, if it has one term. `None` for zero.
fn factors(x: &Polynomial) -> Option<(Rational, Vec<Polynomial>)> {
    let (unknowns, lead) = x.leading()?;
    let factors = match x.terms().len() {
        1 => unknowns.iter().map(|&atom| Polynomial::unknown(atom)).collect(),
        _ => vec![x.scaled(&(Rational::ONE / lead))],
    };
    Some((lead.clone(), factors))
}

impl Reader<'_> {
    /// `kind` is that of the result. A row among the arguments has been made a column.
    pub(super) fn call(&mut self, function: F, arguments: &[Value], kind: Kind) -> Option<Value> {
        match arguments {
            [Value::Scalar(size)] if kind != Kind::Scalar => {
                self.index(size, size)?;
                let ones = Atom::Call(F::Ones, arguments.to_vec());
                let traits =
                    Traits { shape: Some([size.clone(), Polynomial::number(1)]), ..Traits::default() };
                Some(if function == F::Eye {
                    Value::Array(Array::identity(size))
                } else {
                    self.algebra.value(ones, traits)
                })
            }
            [Value::Scalar(x)] => self.of_scalar(function, x).map(Value::Scalar),
            // max(x, y) and min(x, y) are (x + y ± |x - y|) / 2.
            [Value::Scalar(x), Value::Scalar(y)] => {
                let gap = self.algebra.elementary(F::Abs, &(x - y))?;
                let twice = if function == F::Max { gap } else { -&gap } + x + y;
                Some(Value::Scalar(twice.scaled(&(Rational::ONE / Rational::from(2)))))
            }
            [Value::Array(a), rest @ ..] if kind == Kind::Scalar => {
                self.measure(function, a, rest.first()).map(Value::Scalar)
            }
            [Value::Array(a), rest @ ..] => self.transform(function, a, rest.first(), kind),
            _ => None,
        }
    }

    pub(super) fn of_scalar(&mut self, function: F, x: &Polynomial) -> Option<Polynomial> {
        let one = Polynomial::number(1);
        match function {
            F::Sqrt => self.require(x.clone(), Sign::NonNegative),
            F::Log => self.require(x.clone(), Sign::Positive),
            F::Asin | F::Acos => {
                [&one - x, one + x].into_iter().for_each(|gap| self.require(gap, Sign::NonNegative))
            }
            _ => {}
        }
        self.algebra.elementary(function, x)
    }

    pub(super) fn reciprocal(&mut self, x: &Polynomial) -> Option<Polynomial> {
        self.require_nonzero(x)?;
        self.algebra.reciprocal(x)
    }

    /// A function from arrays to a scalar.
    fn measure(&mut self, function: F, a: &Array, second: Option<&Value>) -> Option<Polynomial> {
        let mut arguments: Vec<Value> =
            [Value::Array(a.clone())].into_iter().chain(second.cloned()).collect();
        match (function, second) {
            (F::Norm | F::NormF | F::NormNuc | F::NormMax, None) => {
                return self.algebra.magnitude(function, a, None);
            }
            (F::Norm, Some(Value::Scalar(p))) if *p == Polynomial::number(2) => {
                return self.measure(function, a, None);
            }
            (F::Norm, Some(Value::Scalar(p))) => self.require(p.clone(), Sign::Positive),
            (F::Sv, Some(Value::Scalar(k))) => {
                a.shape.iter().try_for_each(|size| self.index(k, size))?;
                return self.algebra.magnitude(function, a, Some(k));
            }
            (F::Eig, Some(Value::Scalar(k))) => {
                self.index(k, a.square_size()?)?;
                return self.algebra.eigenvalue(a, k);
            }
            (F::Dot, Some(Value::Array(b))) => return self.algebra.inner(a, b),
            (F::Trace, None) => return self.algebra.trace(a),
            (F::Det, None) => a.square_size().map(drop)?,
            // The angle is between lines, so neither the order nor `align` changes it.
            (F::Angle, Some(Value::Array(b))) if a.shape == b.shape => {
                for argument in &mut arguments {
                    self.require_length(argument.array()?)?;
                    if let Some(Atom::Call(F::Align, pair)) =
                        argument.array()?.as_atom().map(|id| &self.algebra[id])
                    {
                        *argument = pair[0].clone();
                    }
                }
                arguments.sort();
            }
            (F::Min | F::Max, None) => {}
            _ => return None,
        }
        self.algebra.scalar(Atom::Call(function, arguments))
    }

    /// A function from arrays to an array.
    pub(super) fn transform(
        &mut self,
        function: F,
        a: &Array,
        second: Option<&Value>,
        kind: Kind,
    ) -> Option<Value> {
        // The absolute value takes any matrix, and is a spectral function only of a symmetric one.
        (function != F::Absm || self.algebra.is_symmetric(a)).then_some(())?;
        let is_spectral =
            matches!(function, F::Eigs | F::Eigvec | F::Proj | F::Sqrtm | F::Expm | F::Logm | F::Absm);
        let a = &if is_spectral { self.algebra.symmetric_part(a)? } else { a.clone() };
        let (rows, one) = (&a.shape[0], Polynomial::number(1));
        let mut traits = Traits { symmetric: is_spectral && kind == Kind::Matrix, ..Traits::default() };
        let mut columns = if kind == Kind::Vector { &one } else { &a.shape[1] }.clone();
        match (function, second) {
            (F::Outer, Some(Value::Array(b))) => {
                return self.algebra.product(a, &self.algebra.transpose(b)).map(Value::Array);
            }
            // At a tie, these stand for any choice of eigenvectors.
            (F::Eigvec | F::Proj, Some(Value::Scalar(k))) => {
                self.index(k, rows)?;
                traits.orthonormal = function == F::Eigvec;
            }
            (F::Sqrtm | F::Logm, None) => self.require_definite(a, Sign::of_order(function == F::Logm))?,
            (F::Eigs | F::Expm | F::Absm, None) => {}
            (F::Inv, None) => {
                let determinant = self.measure(F::Det, a, None)?;
                self.require_nonzero(&determinant)?;
                traits.symmetric = self.algebra.is_symmetric(a);
            }
            (F::Diag, None) if kind == Kind::Matrix => (columns, traits.symmetric) = (rows.clone(), true),
            (F::Diag | F::Svs, None) => a.square_size().map(drop)?,
            (F::Hadamard, Some(Value::Array(b))) if a.shape == b.shape => {
                traits.symmetric = self.algebra.is_symmetric(a) && self.algebra.is_symmetric(b);
            }
            (F::Align, Some(Value::Array(b))) if a.shape == b.shape => {
                traits.orthonormal = a.as_atom().is_some_and(|atom| self.algebra.traits(atom).orthonormal);
            }
            (F::Complement, None) => {
                (columns, traits.orthonormal) = (rows - &one, true);
                self.index(&one, &columns)?;
                self.require_length(a)?;
            }
            _ => return None,
        }
        traits.shape = Some([rows.clone(), columns]);
        let arguments = [Value::Array(a.clone())].into_iter().chain(second.cloned()).collect();
        Some(self.algebra.value(Atom::Call(function, arguments), traits))
    }

    /// Requires `k` to be one of `1..count`.
    pub(super) fn index(&mut self, k: &Polynomial, count: &Polynomial) -> Option<()> {
        self.require(k - &Polynomial::number(1), Sign::NonNegative);
        self.require(count - k, Sign::NonNegative);
        self.algebra.is_integer(k).then_some(())
    }

    pub(super) fn require_definite(&mut self, a: &Array, sign: Sign) -> Option<()> {
        self.algebra.least_eigenvalue(a).map(|least| self.require(least, sign))
    }

    fn require_nonzero(&mut self, x: &Polynomial) -> Option<()> {
        self.algebra.multiply(x, x).map(|square| self.require(square, Sign::Positive))
    }

    fn require_length(&mut self, x: &Array) -> Option<()> {
        self.algebra.magnitude(F::Norm, x, None).map(|length| self.require(length, Sign::Positive))
    }
}
