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

use super::enclosure::{Enclosure, Rigorous};
use super::exact::{Definiteness, decide_rational, definiteness, exact_entries};
use super::proposal::proposal;
use crate::trusted::tape::{Arithmetic, Fault, Known, Spectral};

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
    /// Whether A is so by construction.
    semidefinite: bool,
}

impl Default for Spectrum {
    fn default() -> Self {
        let [matrix, values, centres, vectors] = Default::default();
        Self {
            matrix,
            values,
            centres,
            vectors,
            skew: Enclosure::Unknown,
            radius: Enclosure::Unknown,
            semidefinite: false,
        }
    }
}

impl Spectrum {
    /// For any symmetric matrix with its entries in `a`.
    pub(super) fn of(math: Rigorous, a: &[Enclosure]) -> Result<Self, Fault> {
        let n = a.len().isqrt();
        let (centres, vectors) = proposal(math, a).ok_or(Fault::Undecided)?;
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
        Ok(Self { matrix: a.to_vec(), values, centres, vectors, skew, radius, semidefinite: false })
    }

    /// Once as many eigenvalues as the rank allows are certainly not 0, the others are.
    pub(super) fn constrain(&mut self, math: Rigorous, Known { semidefinite, rank }: Known) {
        let is_complete = self.values.iter().filter(|value| is_nonzero(math, value)).count() == rank;
        for value in self.values.iter_mut().filter(|value| !is_nonzero(math, value)) {
            if is_complete {
                *value = Enclosure::integer(0);
            } else if semidefinite {
                *value = math.max(value, &Enclosure::integer(0));
            }
        }
        self.semidefinite = semidefinite;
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
            Spectral::Sqrt => return self.power(math, &math.constant(0.5), out),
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

    /// Between any two of 0 and the numbers from `least` to `top`, the slope of x^t is at most
    /// max(1, |t|) max(`least`^(t - 1), `top`^(t - 1)).
    pub(super) fn power(&self, math: Rigorous, t: &Enclosure, out: &mut [Enclosure]) -> Result<(), Fault> {
        let (one, bottom) = (Enclosure::integer(1), &self.values[self.values.len() - 1]);
        match (math.sign(bottom), math.sign(t)) {
            (Some(Ordering::Less), _) | (Some(Ordering::Equal), Some(Ordering::Less | Ordering::Equal)) => {
                return Err(Fault::Undefined);
            }
            (Some(Ordering::Greater), _) | (_, Some(Ordering::Greater)) => {}
            (None, _) | (_, None) => return Err(Fault::Undecided),
        }
        let Some(Support { centres, radius, least }) = self.support(math) else {
            return self.singular_power(math, t, out);
        };
        let top = math.max(&self.eigenvalue(math, 0), &least);
        let [at_least, at_top] = [&least, &top].map(|end| math.power(end, &math.subtract(t, &one)));
        let slope = math.multiply(&math.max(&one, &math.abs(t)), &math.max(&at_least?, &at_top?));
        let powers = centres.iter().map(|centre| math.power(centre, t)).collect::<Result<Vec<_>, _>>()?;
        self.recompose(math, &powers, &math.multiply(&slope, &radius), out)
    }

    /// Where an eigenvalue may be 0, only its construction or exact entries can show that A is semidefinite. Then
    /// it is no farther from the positive part B+ than from B. For t <= 1, |A^t - B+^t| <= |A - B+|^t in the
    /// spectral norm, as x^t is operator monotone. For t >= 1, the slope is at most t `top`^(t - 1).
    fn singular_power(&self, math: Rigorous, t: &Enclosure, out: &mut [Enclosure]) -> Result<(), Fault> {
        if math.sign(t) != Some(Ordering::Greater) {
            return Err(Fault::Undecided);
        }
        if !self.semidefinite
            && definiteness(&exact_entries(&self.matrix).ok_or(Fault::Undecided)?) == Definiteness::Indefinite
        {
            return Err(Fault::Undefined);
        }
        let positive = |value: &Enclosure| math.max(value, &Enclosure::integer(0));
        let radius = math.upper(&self.radius);
        let top = math.add(&positive(&self.centres[0]), &radius);
        let slope = math.multiply(t, &math.power(&top, &math.subtract(t, &Enclosure::integer(1)))?);
        let distance = math.max(&math.power(&radius, t)?, &math.multiply(&slope, &radius));
        let powers = self.centres.iter().map(|centre| math.power(&positive(centre), t));
        self.recompose(math, &powers.collect::<Result<Vec<_>, _>>()?, &distance, out)
    }

    /// Wedin: |pinv(A) - pinv(B)| <= 3 |A - B| / `least`^2.
    pub(super) fn pseudoinverse(&self, math: Rigorous, out: &mut [Enclosure]) -> Result<(), Fault> {
        let Support { centres, radius, least } = self.support(math).ok_or(Fault::Undecided)?;
        let reciprocal = |centre: &Enclosure| {
            if centre.is_zero() { Ok(centre.clone()) } else { math.divide(&Enclosure::integer(1), centre) }
        };
        let reciprocals = centres.iter().map(reciprocal).collect::<Result<Vec<_>, _>>()?;
        let slope = math.divide(&Enclosure::integer(3), &math.multiply(&least, &least))?;
        self.recompose(math, &reciprocals, &math.multiply(&slope, &radius), out)
    }

    /// `None` if an eigenvalue may or may not be 0.
    fn support(&self, math: Rigorous) -> Option<Support> {
        let (mut centres, mut radius, mut sizes) = (self.centres.clone(), self.radius.clone(), Vec::new());
        for (k, centre) in centres.iter_mut().enumerate() {
            if self.values[k].is_zero() {
                radius = math.add(&radius, &math.abs(centre));
                *centre = Enclosure::integer(0);
            } else {
                sizes.push(Some(math.abs(&self.eigenvalue(math, k))).filter(|it| is_nonzero(math, it))?);
            }
        }
        let least = sizes.into_iter().reduce(|a, b| math.min(&a, &b)).unwrap_or(Enclosure::integer(1));
        Some(Support { centres, radius, least })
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

fn is_nonzero(math: Rigorous, a: &Enclosure) -> bool {
    math.sign(a).is_some_and(Ordering::is_ne)
}

/// B without the eigenvalues that are 0 in A, where all the others are certainly not.
struct Support {
    /// The eigenvalues that are left, and zeros in place of the others.
    centres: Vec<Enclosure>,
    /// A bound on its distance from A.
    radius: Enclosure,
    /// The least magnitude of an eigenvalue that is not 0, in either matrix.
    least: Enclosure,
}
