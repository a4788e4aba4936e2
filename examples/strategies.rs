//! A false conjecture, refuted and shrunk by proptest: `cargo run --example strategies`.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestError, TestRunner};
use spikecheck::testing::strategies::perturbed_model;

fn main() {
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() };
    // For every spiked model of 2 to 10 dimensions, and every P with |P| < nu / 4:
    let result = TestRunner::new(config).run(&perturbed_model(2..=10, 0.25), |(model, p)| {
        let err = model.estimate(&(model.covariance() + &p))?.err;
        let conjectured = model.blocks(&p)?.p_tilde.norm() / model.nu();
        prop_assert!(err <= conjectured + 1e-6, "err = {err:.4} is above {conjectured:.4}");
        Ok(())
    });
    let Err(TestError::Fail(reason, (model, p))) = result else { panic!("the conjecture survived") };
    println!("{reason}\nnu = {}, theta = {:?}, P ={p:.4}", model.nu(), model.theta().as_slice());
}
