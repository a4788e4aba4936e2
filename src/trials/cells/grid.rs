//! The cells of a claim whose variables are all discrete.

use crate::error::Result;
use crate::trusted::Case;
use crate::trusted::tape::assignments;
use crate::trusted::terms::{Claim, Domain};

/// The most cells in a grid of sets, before any `given` selects among them.
const MAX_CELLS: usize = 10_000;
/// Ranges with no more cells than this are not searched: every cell is tested.
const FEW_CELLS: usize = 128;

/// Whether each parameter ranges over a set, which is written out or is one such as `subsets(d)`.
pub(crate) fn is_grid(claim: &Claim) -> bool {
    all_domains(claim, |domain| matches!(domain, Domain::Set(_) | Domain::Combinations(..)))
}

fn all_domains(claim: &Claim, wanted: fn(&Domain) -> bool) -> bool {
    claim.variables.iter().all(|variable| variable.is_drawn() || wanted(&variable.domain))
}

/// Every cell, with the first variable slowest; `None` if there are too many, so that they must be searched.
pub(crate) fn cells(claim: &Claim) -> Result<Option<Vec<Case>>> {
    if !all_domains(claim, Domain::is_discrete) || claim.has_endless_range() {
        return Ok(None);
    }
    let all = assignments(claim, if is_grid(claim) { MAX_CELLS } else { FEW_CELLS })?;
    if all.is_none() && all_domains(claim, |domain| matches!(domain, Domain::Set(_))) {
        let error = claim.error(None, format!("the grid has more than the limit of {MAX_CELLS} cells"));
        return Err(error.help("use fewer values; a claim can also give a range, which is searched"));
    }
    let case = |assignment| Case::new(assignment, vec![Vec::new(); claim.variables.len()]);
    Ok(all.map(|all| all.into_iter().map(case).collect()))
}
