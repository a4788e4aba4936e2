//! Subsets, permutations and signs, numbered from 0.

use crate::trusted::limits;
use crate::trusted::terms::Combination;

/// A [`Combination`] at fixed sizes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Combinations {
    pub combination: Combination,
    pub n: usize,
    /// How many members each subset has, if that is fixed.
    pub k: Option<usize>,
}

/// `None` past the limit on integers.
fn bounded(count: u128) -> Option<u128> {
    Some(count).filter(|&count| count <= limits::INTEGER as u128)
}

fn binomial(n: usize, k: usize) -> Option<u128> {
    let Some(rest) = n.checked_sub(k) else { return Some(0) };
    (0..k.min(rest)).try_fold(1, |count, i| bounded(count * (n - i) as u128 / (i + 1) as u128))
}

impl Combinations {
    /// `None` past the limit on integers.
    pub fn count(self) -> Option<u64> {
        let count = match (self.combination, self.k) {
            (Combination::Subsets, Some(k)) => binomial(self.n, k),
            (Combination::Subsets | Combination::Signs, _) => {
                (0..self.n).try_fold(1, |count, _| bounded(2 * count))
            }
            (Combination::Permutations, _) => (1..=self.n).try_fold(1, |count, i| bounded(count * i as u128)),
        };
        count.map(|count| count as u64)
    }

    /// The vector with that number, which is below the count.
    pub fn member(self, mut rank: u64) -> Vec<i64> {
        let n = self.n as i64;
        match (self.combination, self.k) {
            (Combination::Signs, _) => (0..n).map(|i| 1 - 2 * (rank >> i & 1) as i64).collect(),
            (Combination::Subsets, None) => (1..=n).filter(|i| rank >> (i - 1) & 1 == 1).collect(),
            // The rank of c_1 < ... < c_k is the sum of binomial(c_i - 1, i).
            (Combination::Subsets, Some(k)) => {
                let (mut members, mut top) = (vec![0; k], self.n);
                for i in (1..=k).rev() {
                    while binomial(top - 1, i).is_none_or(|below| below > rank.into()) {
                        top -= 1;
                    }
                    rank -= binomial(top - 1, i).unwrap_or(0) as u64;
                    (members[i - 1], top) = (top as i64, top - 1);
                }
                members
            }
            // Each digit of the rank, in the factorial base, picks one of the values that are left.
            (Combination::Permutations, _) => {
                let (mut left, mut weight): (Vec<i64>, u64) = ((1..=n).collect(), self.count().unwrap_or(1));
                let next = |_| {
                    weight /= left.len() as u64;
                    left.remove((rank / weight) as usize % left.len())
                };
                (0..n).map(next).collect()
            }
        }
    }

    /// The number of `vector`, if it is a member.
    pub fn rank(self, vector: &[i64]) -> Option<u64> {
        let count = self.count()?;
        vector.iter().all(|entry| entry.unsigned_abs() <= self.n as u64 && *entry != 0).then_some(())?;
        let bit = |place: usize| 1u64.checked_shl(place.try_into().ok()?);
        let digit = |(i, &entry): (usize, &i64)| match (self.combination, self.k) {
            (Combination::Signs, _) => bit(i).map(|bit| bit * u64::from(entry < 0)),
            (Combination::Subsets, None) => bit(entry.unsigned_abs() as usize - 1),
            (Combination::Subsets, Some(_)) => {
                binomial(entry.unsigned_abs() as usize - 1, i + 1).map(|it| it as u64)
            }
            (Combination::Permutations, _) => {
                let later = &vector[i + 1..];
                let weight = Self { n: later.len(), ..self }.count()?;
                weight.checked_mul(later.iter().filter(|&&other| other < entry).count() as u64)
            }
        };
        let rank = vector.iter().enumerate().try_fold(0u64, |rank, entry| rank.checked_add(digit(entry)?))?;
        (rank < count && self.member(rank) == vector).then_some(rank)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_member_has_its_own_rank() {
        use Combination::{Permutations, Signs, Subsets};
        for (combination, k, count) in [
            (Subsets, None, 32),
            (Subsets, Some(2), 10),
            (Subsets, Some(0), 1),
            (Permutations, None, 120),
            (Signs, None, 32),
        ] {
            let all = Combinations { combination, n: 5, k };
            assert_eq!(all.count(), Some(count));
            (0..count).for_each(|rank| assert_eq!(all.rank(&all.member(rank)), Some(rank)));
            assert_eq!(all.rank(&[2, 1, 1, 4, 5]), None);
        }
        assert_eq!(Combinations { combination: Permutations, n: 3, k: None }.member(3), [2, 3, 1]);
        assert_eq!(Combinations { combination: Permutations, n: 1000, k: None }.count(), None);
    }
}
