//! Enclosures of eigenvalues, eigenvectors, projectors and matrix functions.
//!
//! Any approximate decomposition A ~ Q L Q' will do. Let `skew` bound |Q'Q - I|. The orthogonal factor U of
//! Q's polar decomposition has |Q - U| <= `skew`, as |s - 1| <= |s^2 - 1| for each singular value s. So
//! B = U L U' has exactly the eigenvalues L, and
//!
//! |A - B| = |AU - UL| <= |AQ - QL| + (|A| + |L|) `skew` = `radius`.
//!
//! What is true of B then carries over to A by perturbation theorems. Every norm here is Frobenius's, which
//! bounds the spectral norm and each entry.

use std::cmp::Ordering;

use dashu_base::Abs;
use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig};

use super::enclosure::{Dyadic, Enclosure, Rigorous, magnitude};
use super::exact::{Definiteness, decide_rational, definiteness};
use crate::float::{Approximate, jacobi};
use crate::kernel::SymmetricEigen;
use crate::trusted::decimal::Rational;
use crate::trusted::tape::{Arithmetic, Elementary, Fault, Spectral};

pub(crate) struct Spectrum {
    matrix: Vec<Enclosure>,
    /// The eigenvalues of A, descending. A rational one may be exact.
    pub(super) values: Vec<Enclosure>,
    /// L: single numbers, descending.
    centres: Vec<Enclosure>,
    /// Q: single numbers.
    vectors: Vec<Enclosure>,
    skew: Enclosure,
    radius: Enclosure,
}

impl Default for Spectrum {
    fn default() -> Self {
        let [matrix, values, centres, vectors] = Default::default();
        Self { matrix, values, centres, vectors, skew: Enclosure::Unknown, radius: Enclosure::Unknown }
    }
}

impl Spectrum {
    /// For any symmetric matrix with its entries in `a`.
    pub(super) fn of(math: Rigorous, a: &[Enclosure]) -> Result<Self, Fault> {
        let n = a.len().isqrt();
        let (centres, vectors) =
            exact_diagonal(a).or_else(|| approximate(math, a)).ok_or(Fault::Undecided)?;
        let descends =
            |pair: &[Enclosure]| math.sign(&math.subtract(&pair[0], &pair[1])).is_some_and(Ordering::is_ge);
        if !centres.windows(2).all(descends) {
            return Err(Fault::Undecided);
        }

        let mut residual = a.to_vec();
        math.product(a, &vectors, n, &mut residual);
        for (index, entry) in residual.iter_mut().enumerate() {
            *entry = math.subtract(entry, &math.multiply(&vectors[index], &centres[index / n]));
        }
        let transposed: Vec<_> = (0..n * n).map(|index| vectors[index / n + index % n * n].clone()).collect();
        let mut gram = a.to_vec();
        math.product(&transposed, &vectors, n, &mut gram);
        gram.iter_mut()
            .step_by(n + 1)
            .for_each(|entry| *entry = math.subtract(entry, &Enclosure::integer(1)));

        let skew = math.length(&gram)?;
        let norms = math.add(&math.length(a)?, &math.length(&centres)?);
        let radius = math.add(&math.length(&residual)?, &math.multiply(&norms, &skew));
        // Weyl: the k-th eigenvalues of A and B differ by at most |A - B|.
        let mut values: Vec<_> = centres.iter().map(|centre| math.widened(centre, &radius)).collect();
        decide_rational(math, a, &mut values);
        Ok(Self { matrix: a.to_vec(), values, centres, vectors, skew, radius })
    }

    /// Encloses the k-th eigenvalues of both A and B.
    fn eigenvalue(&self, math: Rigorous, k: usize) -> Enclosure {
        math.widened(&self.centres[k], &self.radius)
    }

    /// Davis-Kahan: the sines of the angles between the spans of the top `count` eigenvectors of A and of B
    /// are at most `radius` / (gap - `radius`), for B's gap there. A gap above 2 `radius` rules out a tie in A.
    fn sine(&self, math: Rigorous, count: usize) -> Result<Enclosure, Fault> {
        if count == 0 || count == self.centres.len() {
            return Ok(Enclosure::integer(0));
        }
        let gap = math.subtract(&self.centres[count - 1], &self.centres[count]);
        let separation = math.subtract(&gap, &self.radius);
        let true_gap = math.subtract(&self.values[count - 1], &self.values[count]);
        match math.sign(&math.subtract(&separation, &self.radius)) {
            Some(Ordering::Greater) => math.divide(&self.radius, &separation),
            _ if math.sign(&true_gap) == Some(Ordering::Equal) => Err(Fault::Undefined),
            _ => Err(Fault::Undecided),
        }
    }

    /// The same bound holds for one eigenvector, with the lesser of its two gaps, and with the right sign
    /// the distance is at most sqrt 2 times the sine.
    pub(super) fn eigenvector(&self, math: Rigorous, k: usize, out: &mut [Enclosure]) -> Result<(), Fault> {
        let sine = math.max(&self.sine(math, k)?, &self.sine(math, k + 1)?);
        let radius = math.add(&math.add(&sine, &sine), &self.skew);
        let column = &self.vectors[k * out.len()..];
        out.iter_mut().zip(column).for_each(|(out, entry)| *out = math.widened(entry, &radius));
        Ok(())
    }

    /// Two projectors of one rank differ, in the spectral norm, by the largest sine.
    pub(super) fn projector(&self, math: Rigorous, count: usize, out: &mut [Enclosure]) -> Result<(), Fault> {
        self.recompose(math, &vec![Enclosure::integer(1); count], &self.sine(math, count)?, out)
    }

    /// In the Frobenius norm, |f(A) - f(B)| <= K |A - B| if f is K-Lipschitz between their eigenvalues.
    pub(super) fn function(
        &self,
        math: Rigorous,
        function: Spectral,
        out: &mut [Enclosure],
    ) -> Result<(), Fault> {
        let (top, bottom) = (self.eigenvalue(math, 0), self.eigenvalue(math, self.centres.len() - 1));
        let image = |centre: &Enclosure| math.apply(function.on_eigenvalues(), centre);
        let distance = match function {
            Spectral::Sqrt if math.sign(&bottom) != Some(Ordering::Greater) => {
                return self.singular_root(math, out);
            }
            Spectral::Sqrt => math.divide(&self.radius, &image(&bottom)?)?,
            Spectral::Abs => self.radius.clone(),
            Spectral::Exp => math.multiply(&self.radius, &image(&top)?),
            Spectral::Log => {
                image(&self.values[self.values.len() - 1]).and(image(&bottom))?;
                math.divide(&self.radius, &bottom)?
            }
        };
        let images = self.centres.iter().map(image).collect::<Result<Vec<_>, _>>()?;
        self.recompose(math, &images, &distance, out)
    }

    /// Near singularity only exact entries can show that A is semidefinite. Then it is no farther from the
    /// positive part B+ than from B, and |sqrt A - sqrt B+| <= sqrt |A - B+| in the spectral norm.
    fn singular_root(&self, math: Rigorous, out: &mut [Enclosure]) -> Result<(), Fault> {
        if math.sign(&self.eigenvalue(math, self.centres.len() - 1)) == Some(Ordering::Less) {
            return Err(Fault::Undefined);
        }
        if definiteness(&exact_entries(&self.matrix).ok_or(Fault::Undecided)?) == Definiteness::Indefinite {
            return Err(Fault::Undefined);
        }
        let root = |value: &Enclosure| math.apply(Elementary::Sqrt, &math.max(value, &Enclosure::integer(0)));
        let roots = self.centres.iter().map(root).collect::<Result<Vec<_>, _>>()?;
        self.recompose(math, &roots, &root(&self.radius)?, out)
    }

    /// Encloses every matrix within `distance` of U W U', from |Q W Q' - U W U'| <= |W| `skew` (2 + `skew`).
    /// The diagonal W starts with `weights`, and is zero after them.
    fn recompose(
        &self,
        math: Rigorous,
        weights: &[Enclosure],
        distance: &Enclosure,
        out: &mut [Enclosure],
    ) -> Result<(), Fault> {
        let (n, rank) = (self.centres.len(), weights.len());
        let weighted = |index: usize| {
            math.multiply(&weights[index % rank], &self.vectors[index / rank + index % rank * n])
        };
        math.product(&self.vectors[..n * rank], &(0..n * rank).map(weighted).collect::<Vec<_>>(), n, out);
        let spread = math.multiply(&self.skew, &math.add(&Enclosure::integer(2), &self.skew));
        let radius = math.add(distance, &math.multiply(&math.length(weights)?, &spread));
        out.iter_mut().for_each(|entry| *entry = math.widened(entry, &radius));
        Ok(())
    }
}

// Nothing below is trusted: it only proposes L and Q.

type Proposal = (Vec<Enclosure>, Vec<Enclosure>);
type Approximation = FBig<HalfEven>;

/// Up to this precision, f64 proposes.
pub(crate) const F64_BITS: usize = 64;

fn exact_entries(a: &[Enclosure]) -> Option<Vec<Rational>> {
    a.iter().map(|entry| entry.exact().cloned()).collect()
}

fn exact_diagonal(a: &[Enclosure]) -> Option<Proposal> {
    let (entries, n) = (exact_entries(a)?, a.len().isqrt());
    entries.iter().enumerate().all(|(index, entry)| index % (n + 1) == 0 || entry.is_zero()).then_some(())?;
    let mut order: Vec<usize> = (0..n).collect();
    order.sort_by_key(|&k| -&entries[k + k * n]);
    let vectors = order.iter().flat_map(|&k| (0..n).map(move |i| Enclosure::integer((i == k).into())));
    Some((order.iter().map(|&k| a[k + k * n].clone()).collect(), vectors.collect()))
}

fn approximate(math: Rigorous, a: &[Enclosure]) -> Option<Proposal> {
    let float = |x: Dyadic| Approximation::from_repr(x, Context::new(0)).with_precision(math.bits).value();
    let entries =
        a.iter().map(|entry| math.bounds(entry).map(|(low, _)| float(low))).collect::<Option<Vec<_>>>()?;
    let (values, vectors) = if math.bits <= F64_BITS {
        let sizes =
            entries.iter().map(FBig::repr).filter(|entry| !entry.significand().is_zero()).map(magnitude);
        let shift = sizes.max().unwrap_or(0);
        let scaled: Vec<f64> = entries.into_iter().map(|entry| (entry >> shift).to_f64().value()).collect();
        let mut solver = SymmetricEigen::default();
        solver.decompose(&scaled, a.len().isqrt()).ok()?;
        let widen = |numbers: &[f64], shift: isize| -> Option<Vec<_>> {
            numbers.iter().map(|&number| Some(float(number.try_into().ok()?) << shift)).collect()
        };
        (widen(solver.values(), shift)?, widen(solver.vectors(), 0)?)
    } else {
        let one = float(Dyadic::one());
        jacobi(entries, [float(Dyadic::zero()), one.clone()], one >> math.bits as isize)
    };
    let point = |number: Approximation| match number.into_repr() {
        zero if zero.significand().is_zero() => Enclosure::integer(0),
        number => Enclosure::Between(number.clone(), number),
    };
    Some((values.into_iter().map(point).collect(), vectors.into_iter().map(point).collect()))
}

impl Approximate for Approximation {
    fn abs(self) -> Self {
        Abs::abs(self)
    }

    fn sqrt(self) -> Self {
        Self::sqrt(&self)
    }
}
