//! Linear systems in exact arithmetic, which may have more unknowns than equations, or repeat an equation.

use crate::decimal::{self, Rational};

/// Amounts of the `columns`, as few of them as may be, whose sum is minus `residual` if any is.
pub(super) fn cancelling<'c>(
    columns: impl ExactSizeIterator<Item = &'c [Rational]>,
    residual: &[Rational],
) -> Vec<Rational> {
    let mut amounts = vec![Rational::ZERO; columns.len()];
    let (rows, pivots) = eliminate(columns, residual);
    for (row, column) in pivots {
        amounts[column] = -&rows[row][amounts.len()] / &rows[row][column];
    }
    amounts
}

/// Gauss-Jordan elimination of the `columns` with `last` beside them. Returns the rows, and each pivot's row and column.
pub(super) fn eliminate<'c>(
    columns: impl Iterator<Item = &'c [Rational]>,
    last: &[Rational],
) -> (Vec<Vec<Rational>>, Vec<(usize, usize)>) {
    let columns: Vec<&[Rational]> = columns.collect();
    let row = |i: usize| columns.iter().map(|column| &column[i]).chain([&last[i]]).cloned().collect();
    let (mut rows, mut pivots): (Vec<Vec<Rational>>, _) = ((0..last.len()).map(row).collect(), Vec::new());
    for i in 0..rows.len() {
        // Of entries within a power of ten, the first.
        let candidates = (0..columns.len()).rev().filter(|&j| !rows[i][j].is_zero());
        let Some(j) = candidates.max_by_key(|&j| decimal::order(&rows[i][j])) else { continue };
        let pivot = rows[i].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|(other, row)| *other != i && !row[j].is_zero()) {
            let factor = &row[j] / &pivot[j];
            row.iter_mut().zip(&pivot).for_each(|(entry, above)| *entry -= above * &factor);
        }
        pivots.push((i, j));
    }
    (rows, pivots)
}
