//! An audit of a PCA routine, before and after its fault is mended: `cargo run --example audit`.

use nalgebra::{DMatrix, DVector};
use spikecheck::kernel::top_eigenpair;
use spikecheck::testing::{Audit, Centring, Failure};

/// One pass over the samples. The subtraction cancels when their mean is large.
fn centred_last(samples: &DMatrix<f32>) -> DVector<f32> {
    top_vector(samples.tr_mul(samples) - samples.row_sum_tr() * samples.row_mean())
}

fn centred_first(samples: &DMatrix<f32>) -> DVector<f32> {
    let mean = samples.row_mean();
    let centred = samples.map_with_location(|_, j, x| x - mean[j]);
    top_vector(centred.tr_mul(&centred))
}

fn top_vector(scatter: DMatrix<f32>) -> DVector<f32> {
    top_eigenpair(&scatter.cast()).expect("the matrix is finite").vector.cast()
}

fn main() -> Result<(), Failure> {
    let audit = Audit::<f32>::new();
    let failure = audit.top_component(Centring::Centred, centred_last).expect_err("it loses digits");
    println!("centred_last fails: {failure}");

    audit.top_component(Centring::Centred, centred_first)?;
    println!("centred_first passes");
    Ok(())
}
