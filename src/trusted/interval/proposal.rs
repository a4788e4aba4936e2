//! Where approximate eigenvalues and eigenvectors come from. Nothing rests on them: any numbers give an enclosure.

use super::enclosure::{Dyadic, Enclosure, Rigorous};
use super::exact::exact_entries;

/// Up to this precision, a proposal need only be as good as `f64`, and is cheap.
pub(crate) const F64_BITS: usize = 64;

/// What the trusted part asks of an eigensolver. `src/float` implements it for [`Rigorous`].
pub(crate) trait Propose {
    /// About the eigenvalues of the symmetric `a`, descending, and its eigenvectors as columns.
    fn decomposition(&self, a: Vec<Dyadic>) -> Option<[Vec<Dyadic>; 2]>;
}

/// Single numbers: `n` eigenvalues, and `n` eigenvectors.
type Proposal = (Vec<Enclosure>, Vec<Enclosure>);

pub(super) fn proposal(math: Rigorous, a: &[Enclosure]) -> Option<Proposal> {
    exact_diagonal(a).or_else(|| {
        let entries = a.iter().map(|entry| Some(math.bounds(entry)?.0)).collect::<Option<_>>()?;
        let [values, vectors]: [Vec<_>; 2] =
            math.decomposition(entries)?.map(|numbers| numbers.into_iter().map(Enclosure::point).collect());
        (values.len().pow(2) == a.len() && vectors.len() == a.len()).then_some((values, vectors))
    })
}

fn exact_diagonal(a: &[Enclosure]) -> Option<Proposal> {
    let (entries, n) = (exact_entries(a)?, a.len().isqrt());
    entries.iter().enumerate().all(|(index, entry)| index % (n + 1) == 0 || entry.is_zero()).then_some(())?;
    let mut order: Vec<usize> = (0..n).collect();
    order.sort_by_key(|&k| -&entries[k + k * n]);
    let vectors = order.iter().flat_map(|&k| (0..n).map(move |i| Enclosure::integer((i == k).into())));
    Some((order.iter().map(|&k| a[k + k * n].clone()).collect(), vectors.collect()))
}
