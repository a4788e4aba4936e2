//! Complex matrices in any arithmetic, as a real and an imaginary part.

use super::{Arithmetic, Fault, Shape};

/// [re -im; im re], for square parts.
pub(crate) fn embedding<A: Arithmetic>(math: &A, re: &[A::Number], im: &[A::Number]) -> Vec<A::Number> {
    let n = re.len().isqrt();
    let entry = |[i, j]: [usize; 2]| match (i / n, j / n, i % n + j % n * n) {
        (0, 1, index) => math.negate(&im[index]),
        (1, 0, index) => im[index].clone(),
        (.., index) => re[index].clone(),
    };
    Shape::new(2 * n, 2 * n).positions().map(entry).collect()
}

/// By elimination with partial pivoting. Where no pivot is certainly not 0, Hadamard's inequality bounds the
/// determinant of what is left by the lengths of its columns, of which the first is tiny or 0.
pub(super) fn complex_determinant<A: Arithmetic>(
    math: &A,
    re: &[A::Number],
    im: &[A::Number],
) -> Result<[A::Number; 2], Fault> {
    let (n, zero) = (re.len().isqrt(), math.constant(0.0));
    let mut a: Vec<[A::Number; 2]> = re.iter().zip(im).map(|(re, im)| [re.clone(), im.clone()]).collect();
    let mut determinant = [math.constant(1.0), zero.clone()];
    for k in 0..n {
        let size = |i: &usize| math.size(&a[i + k * n][0]).max(math.size(&a[i + k * n][1]));
        let best = (k..n).rev().max_by(|i, j| size(i).total_cmp(&size(j))).unwrap_or(k);
        if best != k {
            (k..n).for_each(|j| a.swap(k + j * n, best + j * n));
            determinant = determinant.map(|part| math.negate(&part));
        }
        let Ok(reciprocal) = reciprocal(math, &a[k + k * n]) else {
            let mut lengths = (k..n).map(|j| math.length(a[k + j * n..(j + 1) * n].as_flattened()));
            let bound = lengths
                .try_fold(math.length(&determinant)?, |bound, length| Ok(math.multiply(&bound, &length?)))?;
            return Ok([math.widened(&zero, &bound), math.widened(&zero, &bound)]);
        };
        determinant = multiply(math, &determinant, &a[k + k * n]);
        for j in k + 1..n {
            let factor = multiply(math, &a[k + j * n], &reciprocal);
            for i in k + 1..n {
                let ([re, im], [less_re, less_im]) = (&a[i + j * n], multiply(math, &factor, &a[i + k * n]));
                a[i + j * n] = [math.subtract(re, &less_re), math.subtract(im, &less_im)];
            }
        }
    }
    Ok(determinant)
}

fn multiply<A: Arithmetic>(math: &A, [a, b]: &[A::Number; 2], [c, d]: &[A::Number; 2]) -> [A::Number; 2] {
    [
        math.subtract(&math.multiply(a, c), &math.multiply(b, d)),
        math.add(&math.multiply(a, d), &math.multiply(b, c)),
    ]
}

/// By Smith's method, which squares nothing: 1 / (a + i b) = (1 - i r) / (a + b r) for r = b / a.
fn reciprocal<A: Arithmetic>(math: &A, [re, im]: &[A::Number; 2]) -> Result<[A::Number; 2], Fault> {
    let is_nearer_real = math.size(re) >= math.size(im);
    let (larger, smaller) = if is_nearer_real { (re, im) } else { (im, re) };
    let ratio = math.divide(smaller, larger)?;
    let large = math.divide(&math.constant(1.0), &math.add(larger, &math.multiply(smaller, &ratio)))?;
    let small = math.multiply(&ratio, &large);
    Ok(if is_nearer_real { [large, math.negate(&small)] } else { [small, math.negate(&large)] })
}
