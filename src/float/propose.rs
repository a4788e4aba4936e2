//! The approximate decompositions that interval arithmetic starts from.

use dashu_base::Abs;
use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig};

use super::{Approximate, jacobi};
use crate::kernel::SymmetricEigen;
use crate::trusted::interval::{Dyadic, F64_BITS, Propose, Rigorous, magnitude};

type Long = FBig<HalfEven>;

impl Approximate for Long {
    fn abs(self) -> Self {
        Abs::abs(self)
    }

    fn sqrt(self) -> Self {
        Self::sqrt(&self)
    }
}

impl Propose for Rigorous {
    fn decomposition(&self, a: Vec<Dyadic>) -> Option<[Vec<Dyadic>; 2]> {
        let long = |x: Dyadic| Long::from_repr(x, Context::new(0)).with_precision(self.bits).value();
        let (n, entries) = (a.len().isqrt(), a.into_iter().map(long).collect::<Vec<_>>());
        let (values, vectors) = if self.bits <= F64_BITS {
            let sizes =
                entries.iter().map(FBig::repr).filter(|entry| !entry.significand().is_zero()).map(magnitude);
            let shift = sizes.max().unwrap_or(0);
            let scaled: Vec<f64> =
                entries.into_iter().map(|entry| (entry >> shift).to_f64().value()).collect();
            let mut solver = SymmetricEigen::default();
            solver.decompose(&scaled, n).ok()?;
            let widen = |numbers: &[f64], shift: isize| -> Option<Vec<_>> {
                numbers.iter().map(|&number| Some(long(number.try_into().ok()?) << shift)).collect()
            };
            (widen(solver.values(), shift)?, widen(solver.vectors(), 0)?)
        } else {
            let one = long(Dyadic::one());
            jacobi(entries, [long(Dyadic::zero()), one.clone()], one >> self.bits as isize)
        };
        Some([values, vectors].map(|numbers| numbers.into_iter().map(FBig::into_repr).collect()))
    }
}
