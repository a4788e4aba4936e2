//! At which values to use a cited claim.

use std::collections::{BTreeMap, BTreeSet};

use super::session::{Session, is_a_size};
use crate::trusted::proof::{AtomId, Bound, Premise, Value};
use crate::trusted::terms::{Claim, Kind, Setting, TermId};

/// The most assignments that are looked at, and the most that are kept, for one cited claim.
const TRIED: usize = 1500;
const KEPT: usize = 12;

impl Session<'_> {
    /// The likely uses of `cited`: at the values of the same names, and at those values of `terms` for which its
    /// conclusion is made of monomials that are also in `said`.
    pub fn uses(&mut self, cited: &Claim, terms: &[TermId], said: &[Bound]) -> Vec<Premise> {
        let cite = |bindings| Premise::Cite(cited.name.clone(), bindings);
        if cited.setting == Some(Setting::Sample) {
            return vec![cite(BTreeMap::new())];
        }
        let claim = self.theory.claim;
        let free: Vec<_> = (0..cited.variables.len()).filter(|&index| !is_a_size(cited, index)).collect();
        let mut reader = self.theory.reader();
        let namesakes: Vec<Option<Value>> =
            free.iter().map(|&index| reader.read(*claim.names.get(&cited.variables[index].name)?)).collect();
        let mut pool = Vec::new();
        for value in claim
            .names
            .values()
            .chain(terms)
            .filter(|&&id| claim.graph.is_closed(id))
            .filter_map(|&id| reader.read(id))
        {
            if !pool.contains(&value) {
                pool.push(value);
            }
        }
        let in_setting = |index: usize| {
            cited
                .setting
                .is_some_and(|it| claim.setting.is_some() && it.defines(&cited.variables[index].name))
        };
        let candidates = |(&index, namesake): (&usize, &Option<Value>)| -> Vec<Value> {
            let kind = cited.graph.kind(cited.variables[index].term);
            let fits = |value: &&Value| match value {
                Value::Scalar(_) => kind == Kind::Scalar,
                Value::Array(array) => kind == if array.is_column() { Kind::Vector } else { Kind::Matrix },
            };
            let others = pool.iter().filter(|&value| Some(value) != namesake.as_ref() && !in_setting(index));
            namesake.iter().chain(others).filter(fits).cloned().collect()
        };
        let candidates: Vec<Vec<Value>> = free.iter().zip(&namesakes).map(candidates).collect();

        let monomials = |bounds: &[Bound]| -> BTreeSet<Vec<AtomId>> {
            let all = bounds.iter().flat_map(|bound| bound.polynomial.terms());
            all.map(|(monomial, _)| monomial.clone()).filter(|monomial| !monomial.is_empty()).collect()
        };
        let familiar = monomials(said);
        let mut ranked = Vec::new();
        for values in assignments(&candidates) {
            let Some(bound) = Self::bind(cited, &values).filter(|_| self.spend(1000)) else { continue };
            let Some(instance) = self.theory.instance(cited, bound.clone()) else { continue };
            let brought = monomials(&instance.gives);
            let (shared, new) =
                (brought.intersection(&familiar).count(), brought.difference(&familiar).count());
            let by_name =
                values.iter().zip(&namesakes).all(|(value, namesake)| Some(value) == namesake.as_ref());
            if by_name || (shared > 0 && instance.requires.iter().all(|bound| bound.truth() != Some(false))) {
                ranked.push(((!by_name, 100 * new / brought.len().max(1), usize::MAX - shared), bound));
            }
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked
            .iter()
            .take(KEPT)
            .filter_map(|(_, bound)| self.write_bindings(cited, bound))
            .map(cite)
            .collect()
    }
}

/// One candidate for each variable, in every way; if those are too many, from the first candidates of each.
fn assignments(candidates: &[Vec<Value>]) -> Vec<Vec<Value>> {
    let count = |most: usize| {
        candidates.iter().fold(1usize, |count, each| count.saturating_mul(each.len().min(most)))
    };
    let most = (1..=TRIED).take_while(|&most| count(most) <= TRIED).last().unwrap_or(1);
    candidates.iter().fold(vec![Vec::new()], |partial, each| {
        let extend = |values: &Vec<Value>| {
            each.iter()
                .take(most)
                .map(|value| [&values[..], std::slice::from_ref(value)].concat())
                .collect::<Vec<_>>()
        };
        partial.iter().flat_map(extend).collect()
    })
}
