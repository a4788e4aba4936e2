//! Each built-in function in terms of the tape's primitives.

use super::{Elementary, Lowering, Op, Pattern, Shape, Slot, Spectral, Tape, Zip};
use crate::claim::{Function, Kind, TermId};
use crate::error::{Result, Span};

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        function: Function,
        arguments: &[TermId],
        span: Option<Span>,
    ) -> Result<Slot> {
        use Function as F;
        let is_vector = self.claim.graph.kind(arguments[0]) != Kind::Matrix;
        let a = self.argument(arguments[0])?;
        let b = arguments.get(1).map(|&id| self.argument(id)).transpose()?;
        let shape = self.tape.shape(a);
        match (function, b) {
            (F::Dot | F::Hadamard | F::Angle | F::Align, Some(b)) => self.same_shape(a, b, span)?,
            (F::Trace | F::Det | F::Inv | F::Diag, _) if !is_vector => {
                self.require_square(a, span).map(drop)?
            }
            (F::Eig | F::Eigs | F::Eigvec | F::Proj, _) => self.require_symmetric(a, span)?,
            _ => {}
        }
        let tape = &mut self.tape;
        Ok(match (function, b) {
            (F::Abs, _) => tape.map(Elementary::Abs, a),
            (F::Sqrt, _) => tape.map(Elementary::Sqrt, a),
            (F::Exp, _) => tape.map(Elementary::Exp, a),
            (F::Log, _) => tape.map(Elementary::Log, a),
            (F::Sin, _) => tape.map(Elementary::Sin, a),
            (F::Cos, _) => tape.map(Elementary::Cos, a),
            (F::Atan, _) => tape.map(Elementary::Atan, a),
            (F::Tan, _) => tape.tangent(a),
            (F::Asin, _) => tape.arcsine(a),
            (F::Acos, _) => tape.arccosine(a),
            (F::Max, Some(b)) => tape.zip(Zip::Max, a, b),
            (F::Max, None) => tape.reduce(Op::Max, a),
            (F::Min, b) => tape.minimum(a, b),
            (F::Norm, Some(p)) => tape.p_norm(a, p),
            (F::Norm, None) if !is_vector => tape.spectral_norm(a),
            (F::Norm | F::NormF, _) => tape.reduce(Op::Length, a),
            (F::NormNuc, _) => tape.nuclear_norm(a),
            (F::NormMax, _) => tape.reduce_magnitudes(Op::Max, a),
            (F::Dot, Some(b)) => tape.inner(a, b),
            (F::Outer, Some(b)) => tape.outer(a, b),
            (F::Hadamard, Some(b)) => tape.multiply(a, b),
            (F::Eye, _) => self.size(arguments[0], span).map(|size| self.tape.identity(size))?,
            (F::Ones, _) => {
                self.size(arguments[0], span).map(|size| self.tape.filled(1, Shape::new(size, 1)))?
            }
            (F::Diag, _) if is_vector => tape.diagonal_matrix(a),
            (F::Diag, _) => tape.diagonal(a),
            (F::Trace, _) => {
                let diagonal = tape.diagonal(a);
                tape.reduce(Op::Sum, diagonal)
            }
            (F::Det, _) => tape.reduce(Op::Determinant, a),
            (F::Inv, _) => tape.push(Op::Inverse(a), shape),
            (F::Eigs, _) => tape.spectrum(a),
            (F::Svs, _) => tape.singular_values(a),
            (F::Eig | F::Sv, _) => {
                let values = if function == F::Eig { tape.spectrum(a) } else { tape.singular_values(a) };
                let k = self.position(arguments[1], self.tape.shape(values).rows, span)?;
                self.tape.entry(values, k, 0)
            }
            (F::Eigvec, _) => {
                let line = self.eigenline(arguments, span)?;
                let orientation = self.tape.reduce(Op::Orientation, line);
                self.tape.multiply(orientation, line)
            }
            (F::Proj, _) => {
                let count = self.position(arguments[1], shape.rows, span)? + 1;
                let spectrum = self.tape.spectrum(a);
                if count == shape.rows {
                    self.tape.identity_like(a)
                } else {
                    self.tape.push(Op::Projector(spectrum, count), shape)
                }
            }
            (F::Sqrtm, _) => self.spectral(Spectral::Sqrt, a, span)?,
            (F::Expm, _) => self.spectral(Spectral::Exp, a, span)?,
            (F::Logm, _) => self.spectral(Spectral::Log, a, span)?,
            (F::Absm, _) => self.spectral(Spectral::Abs, a, span)?,
            (F::Angle, _) => {
                let (u, v) = (self.line(arguments[0])?, self.line(arguments[1])?);
                self.tape.angle(u, v)
            }
            (F::Align, Some(b)) => self.line(arguments[0]).map(|line| self.tape.align(line, a, b))?,
            (F::Complement, _) if shape.rows >= 2 => tape.complement(a),
            (F::Complement, _) => {
                return Err(self.error(span, "`complement` needs a vector of 2 entries or more"));
            }
            (F::Dot | F::Outer | F::Hadamard | F::Align, None) => unreachable!("the graph checks every call"),
        })
    }

    pub(super) fn spectral(&mut self, function: Spectral, a: Slot, span: Option<Span>) -> Result<Slot> {
        self.require_symmetric(a, span)?;
        let spectrum = self.tape.spectrum(a);
        Ok(self.tape.push(Op::Function(function, spectrum), self.tape.shape(a)))
    }

    /// `eigvec(A, k)` with either sign.
    fn eigenline(&mut self, arguments: &[TermId], span: Option<Span>) -> Result<Slot> {
        let matrix = self.term(arguments[0])?;
        let spectrum = self.tape.spectrum(matrix);
        let shape = self.tape.shape(spectrum);
        let k = self.position(arguments[1], shape.rows, span)?;
        Ok(self.tape.push(Op::Eigenvector(spectrum, k), shape))
    }

    /// A vector or its negative. Leaving out the sign convention of `eigvec` keeps a case decidable
    /// where that convention is not, as at (1, -1).
    fn line(&mut self, id: TermId) -> Result<Slot> {
        let vector = self.argument(id)?;
        Ok(match *self.tape.op(vector) {
            Op::Zip(Zip::Multiply, sign, line) => match self.tape.op(sign) {
                Op::Orientation(_) => line,
                // The sign of `align(u, v)` is all that reads v.
                Op::Sign(_) => self.tape.provided(line, sign),
                _ => vector,
            },
            _ => vector,
        })
    }
}

impl Tape {
    fn diagonal(&mut self, a: Slot) -> Slot {
        self.pick(Pattern::FromDiagonal, a, Shape::new(self.shape(a).rows, 1))
    }

    fn reduce_magnitudes(&mut self, op: fn(Slot) -> Op, a: Slot) -> Slot {
        let magnitudes = self.map(Elementary::Abs, a);
        self.reduce(op, magnitudes)
    }

    /// Of two scalars, or of the entries of `a`.
    fn minimum(&mut self, a: Slot, b: Option<Slot>) -> Slot {
        let a = self.map(Elementary::Negate, a);
        let greatest = match b.map(|b| self.map(Elementary::Negate, b)) {
            Some(b) => self.zip(Zip::Max, a, b),
            None => self.reduce(Op::Max, a),
        };
        self.map(Elementary::Negate, greatest)
    }

    fn tangent(&mut self, t: Slot) -> Slot {
        let (sine, cosine) = (self.map(Elementary::Sin, t), self.map(Elementary::Cos, t));
        self.divide(sine, cosine)
    }

    /// The angle in (-pi, pi) with this sine and cosine: 2 atan(s / (1 + c)).
    fn angle_from(&mut self, sine: Slot, cosine: Slot) -> Slot {
        let one = self.number(1);
        let denominator = self.add(one, cosine);
        let tangent = self.divide(sine, denominator);
        let half = self.map(Elementary::Atan, tangent);
        self.add(half, half)
    }

    /// sqrt((1 - t) / 2) and sqrt((1 + t) / 2): the sine and cosine of half of acos(t).
    fn half_angle(&mut self, t: Slot) -> [Slot; 2] {
        let (one, two) = (self.number(1), self.number(2));
        [Zip::Subtract, Zip::Add].map(|zip| {
            let twice = self.zip(zip, one, t);
            let square = self.divide(twice, two);
            self.map(Elementary::Sqrt, square)
        })
    }

    fn arcsine(&mut self, t: Slot) -> Slot {
        let [sine, cosine] = self.half_angle(t);
        let half = self.multiply(sine, cosine);
        let complement = self.add(half, half);
        self.angle_from(t, complement)
    }

    fn arccosine(&mut self, t: Slot) -> Slot {
        let [sine, cosine] = self.half_angle(t);
        let half = self.angle_from(sine, cosine);
        self.add(half, half)
    }

    /// For unit u and v, tan(angle / 2) is the lesser of |u - v| and |u + v| over the greater.
    /// Unlike acos |u'v|, this keeps its accuracy at small angles.
    fn angle(&mut self, u: Slot, v: Slot) -> Slot {
        let (u, v) = (self.normalized(u), self.normalized(v));
        let [a, b] = [Zip::Subtract, Zip::Add].map(|zip| {
            let chord = self.zip(zip, u, v);
            self.reduce(Op::Length, chord)
        });
        let (lesser, greater) = (self.minimum(a, Some(b)), self.zip(Zip::Max, a, b));
        let tangent = self.divide(lesser, greater);
        let half = self.map(Elementary::Atan, tangent);
        self.add(half, half)
    }

    /// `align(u, v)`, where `line` is u or -u. At a right angle, the sign is that of u.
    fn align(&mut self, line: Slot, u: Slot, v: Slot) -> Slot {
        let overlaps = vec![self.inner(line, v), self.inner(line, u)];
        let overlaps = self.push(Op::Join(overlaps), Shape::new(2, 1));
        let sign = self.reduce(Op::Sign, overlaps);
        self.multiply(sign, line)
    }

    /// Columns 2..d of I - w w' / |w_1|, for w = u / |u| + sign(u_1) e_1, since w'w = 2 |w_1|.
    fn complement(&mut self, u: Slot) -> Slot {
        let d = self.shape(u).rows;
        let (unit, first) = (self.normalized(u), self.entry(u, 0, 0));
        let sign = self.reduce(Op::Sign, first);
        let zeros = self.filled(0, Shape::new(d - 1, 1));
        let signed_axis = self.push(Op::Join(vec![sign, zeros]), Shape::new(d, 1));
        let w = self.add(unit, signed_axis);
        let w_1 = self.entry(w, 0, 0);
        let half_square = self.map(Elementary::Abs, w_1);
        let scaled = self.divide(w, half_square);
        let (identity, update) = (self.identity(d), self.outer(scaled, w));
        let reflection = self.subtract(identity, update);
        self.pick(Pattern::Block(0, 1), reflection, Shape::new(d, d - 1))
    }

    fn p_norm(&mut self, x: Slot, p: Slot) -> Slot {
        let one = self.number(1);
        let magnitudes = self.map(Elementary::Abs, x);
        let powers = self.zip(Zip::Power, magnitudes, p);
        let (sum, root) = (self.reduce(Op::Sum, powers), self.divide(one, p));
        self.zip(Zip::Power, sum, root)
    }

    fn spectral_norm(&mut self, a: Slot) -> Slot {
        let Shape { rows, columns } = self.shape(a);
        let gram = match self.is_symmetric(a) {
            true => None,
            false if rows < columns => Some(self.outer(a, a)),
            false => Some(self.inner(a, a)),
        };
        let spectrum = self.spectrum(gram.unwrap_or(a));
        let largest = self.reduce_magnitudes(Op::Max, spectrum);
        if gram.is_some() { self.map(Elementary::Sqrt, largest) } else { largest }
    }

    fn nuclear_norm(&mut self, a: Slot) -> Slot {
        let values = if self.is_symmetric(a) { self.spectrum(a) } else { self.singular_values(a) };
        self.reduce_magnitudes(Op::Sum, values)
    }

    /// From the dilation, since A'A would lose half the digits of the small ones.
    fn singular_values(&mut self, a: Slot) -> Slot {
        let Shape { rows, columns } = self.shape(a);
        let dilation = self.pick(Pattern::Dilation, a, Shape::new(rows + columns, rows + columns));
        let spectrum = self.spectrum(dilation);
        let top = self.pick(Pattern::Block(0, 0), spectrum, Shape::new(rows.min(columns), 1));
        self.map(Elementary::Abs, top)
    }
}
