//! Means and probabilities, against values that are known.

use serde::Deserialize;
use spikecheck::findings::{Estimate, Unreliable};
use spikecheck::model::{Direction, Noise, Signal};
use spikecheck::trials::{Experiment, simulate};
use statrs::distribution::{ChiSquared, ContinuousCDF};
use statrs::function::gamma::ln_gamma;

use crate::common::seeded;

/// A normal error passes this many standard errors with chance 2e-11.
const MOST_ERRORS: f64 = 6.7;

fn experiment(d: usize, n: u64, nu: f64, of: &[&str], trials: u64) -> Experiment {
    let of = of.iter().map(|&text| text.to_owned()).collect();
    Experiment { d: vec![d], n: vec![n], nu: vec![nu], of, trials, ..Experiment::default() }
}

fn estimate(experiment: &Experiment, seed: u64) -> Estimate {
    simulate(experiment, &seeded(seed)).unwrap().cells.remove(0).of.remove(0)
}

/// False alarms: 1e-9.
#[test]
fn reference_tails_are_estimated_within_five_percent() {
    #[derive(Deserialize)]
    struct Reference {
        tails: Vec<Tail>,
    }
    #[derive(Deserialize)]
    struct Tail {
        d: usize,
        n: u64,
        nu: f64,
        event: String,
        probability: f64,
    }
    let Reference { tails } = serde_json::from_str(include_str!("data/sample-laws.json")).unwrap();
    assert_eq!(tails.len(), 8);
    for Tail { d, n, nu, event, probability } in tails {
        let found = estimate(&experiment(d, n, nu, &[&event], 200_000), 0);
        let error = (found.value.get() - probability).abs();
        assert!(
            error < 0.05 * probability && error < MOST_ERRORS * found.se,
            "{found:?}, not {probability:e}"
        );
    }
}

/// Asserts a weighted estimate that is trusted, and is within 25% and its standard errors of `chance`.
fn assert_reached(d: usize, n: u64, nu: f64, event: &str, chance: f64) {
    let found = estimate(&experiment(d, n, nu, &[event], 200_000), 0);
    let error = (found.value.get() - chance).abs();
    let is_right = error < 0.25 * chance && error < MOST_ERRORS * found.se;
    assert!(is_right && found.weighted.is_some() && found.unreliable.is_none(), "{found:?}, not {chance:e}");
}

/// A spike of this strength stands for none. The chances are from the Pfaffian formula for a white Wishart matrix.
const WHITE: f64 = 1e-12;

/// At `n = d + 1`, the least eigenvalue exceeds `t` with chance `exp(-d n t / 2)`.
#[test]
fn a_tiny_least_eigenvalue_is_reached() {
    assert_reached(10, 11, WHITE, "eig(Sigma_hat, 10) < 2e-12", 1.1e-10);
    assert_reached(10, 10, WHITE, "eig(Sigma_hat, 10) < 1e-11", 3.0843278e-5);
    assert_reached(4, 5, WHITE, "eig(Sigma_hat, 4) < 1e-100", 1e-99);
}

#[test]
fn the_least_eigenvalue_is_reached_when_it_is_large_or_the_samples_are_few() {
    assert_reached(10, 11, WHITE, "eig(Sigma_hat, 10) > 0.5", 1.1399919e-12);
    assert_reached(40, 10, WHITE, "eig(Sigma_hat, 10) < 0.2", 1.3094972e-9);
}

#[test]
fn both_sides_of_a_tail_are_reached() {
    for event in [
        "max(eig(Sigma_hat, 1) - 4, 0.05 - eig(Sigma_hat, 10)) > 0",
        "(eig(Sigma_hat, 1) - 4) * (eig(Sigma_hat, 10) - 0.05) > 0",
    ] {
        assert_reached(10, 40, WHITE, event, 1.9372247e-9);
    }
    let law = ChiSquared::new(100.0).unwrap();
    assert_reached(4, 100, 1.0, "abs(p11 - 0.5) > 1.8", law.cdf(35.0) + law.sf(215.0));
}

#[test]
fn an_event_is_reached_however_it_is_spelled() {
    for event in [
        "theta' * Sigma_hat * theta > 5",
        "dot(P * theta, theta) / 3 > 1",
        "Sigma_hat[1, 1] > 5",
        "trace(outer(theta, theta) * Sigma_hat) > 5",
    ] {
        assert_reached(4, 100, 1.0, event, 7.7669364e-15);
    }
    for event in ["Sigma_hat >= 2 * eye(3)", "P - Sigma >= 0", "norm(inv(Sigma_hat)) < 0.5"] {
        assert_reached(3, 4, WHITE, event, (-12f64).exp());
    }
    // 1 / theta' inv(Sigma_hat) theta is (1 + nu) / n times a chi-square variable with n - d + 1 degrees.
    let chance = ChiSquared::new(18.0).unwrap().sf(80.0);
    assert_reached(3, 20, 1.0, "theta' * inv(Sigma_hat) * theta < 1 / 8", chance);
}

/// Each term has the same mean by its shortcut, by the tape in the model's basis, and from dense moments.
/// False alarms: 1e-8.
#[test]
fn a_term_has_one_law_on_every_route() {
    let terms = [
        "theta_hat' * (2 * P - Sigma + Sigma_hat / 3) * theta_hat + dot(theta, Sigma_hat * theta_hat)",
        "norm((P + outer(theta, theta)) * theta - 2 * theta_hat)",
        "eig(0.7 * Sigma - 2 * Sigma_hat + eye(d), 3) + eig(P + 3 * Sigma, d) + min(eigs(P22 - eye(d - 1)))",
        "trace(inv(Sigma_hat + eye(d))) + norm_nuc(P / 2) + norm_f(P^2 - P) + trace(Sigma - 2 * P)",
        "sv(-Sigma_hat, 2) + det(Sigma_hat / 2) + eig(expm(-Sigma_hat), 1) + norm(P + Sigma / 2)",
        "abs(dot(eigvec(Sigma_hat, 2), theta)) + norm(P22 * p_tilde) + norm(U2' * Sigma_hat * theta_hat)",
        "norm(theta_hat - theta, 2) + theta_hat[1] + norm(outer(theta_hat, theta_hat) - outer(theta, theta))",
        "P[2, 2]^2 + norm(theta_hat, 1) + eigvec(Sigma_hat, 2)[2]",
    ];
    for (term, n) in terms.into_iter().flat_map(|term| [(term, 2), (term, 7)]) {
        let [direct, dense] =
            [&[term][..], &[term, "w_bar[1]"]].map(|of| estimate(&experiment(4, n, 1.5, of, 8000), 0));
        let error = (direct.value.get() - dense.value.get()).abs();
        assert!(error < MOST_ERRORS * direct.se.hypot(dense.se), "{direct:?} and {dense:?} at n = {n}");
    }
}

#[test]
fn an_estimate_that_cannot_be_trusted_says_why() {
    for (of, reason) in [
        ("exp(4.5 * p11)", Unreliable::HeavyTail),
        ("-exp(4.5 * p11)", Unreliable::HeavyTail),
        ("exp(-1000 - p11)", Unreliable::Rounding),
        ("log(p11)", Unreliable::Undefined),
        ("err^2 < 2 - 2 * dot(theta_hat, theta)", Unreliable::Doubtful),
        ("1e-14 * err + eig(P, 4) + 1 - eig(P, 4) * cos(1e-30 * err) > 1", Unreliable::Doubtful),
    ] {
        let found = estimate(&experiment(4, 20, 1.0, &[of], 20_000), 0);
        assert_eq!((found.unreliable, found.below), (Some(reason), None), "{found:?}");
        assert_eq!(serde_json::to_value(&found).unwrap()["unreliable"], reason.to_string());
    }
}

#[cfg(feature = "cli")]
#[test]
fn every_format_gives_the_reason() {
    let (folder, reason) = (crate::program::Folder::new(), Unreliable::HeavyTail.to_string());
    for output in ["--format text", "--format csv", "--format json", "--output table.txt --html -"] {
        let run = folder.run(&format!("simulate --d 4 --n 20 --nu 1 --of 'exp(4.5 * p11)' {output}"));
        assert!(run.stdout.contains(&reason), "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn an_ordinary_estimate_is_not_flagged() {
    let of = ["err", "p11^2", "norm(P)", "exp(p11 / 2)", "log(eig(Sigma_hat, 4))", "rate", "err > 0.4"];
    for (seed, trials) in (0..12).zip([100, 1000, 30_000].into_iter().cycle()) {
        for found in &simulate(&experiment(4, 20, 1.0, &of, trials), &seeded(seed)).unwrap().cells[0].of {
            assert_eq!(found.unreliable, None, "{found:?} from {trials} trials");
        }
    }
}

/// With no spike, the expected number of eigenvalues of `Sigma_hat` above `t`, which far out is the chance of one.
///
/// The density of an eigenvalue `x` of `X'X` holds the mean of `det(x - W)` for a Wishart matrix `W` of one less
/// row and degree. That is a Laguerre polynomial, and the constant is a ratio of Selberg's integrals.
fn outlier_chance(d: u32, n: u32, t: f64) -> f64 {
    const STEP: f64 = 0.01;
    let (excess, [half_d, half_n]) = (f64::from(n - d), [d, n].map(|k| f64::from(k) / 2.0));
    let constant = ln_gamma(0.5) - ln_gamma(half_d) - ln_gamma(half_n) - (half_d + half_n - 0.5) * 2f64.ln();
    let density = |x: f64| {
        let pivots = (0..d - 1).map(f64::from).scan(1.0, |pivot, k| {
            *pivot = x - (2.0 * k + excess + 1.0) - k * (k + excess) / *pivot;
            Some(pivot.ln())
        });
        (constant + (excess - 1.0) / 2.0 * x.ln() - x / 2.0 + pivots.sum::<f64>()).exp()
    };
    (0..10_000).map(|i| STEP * density(t * f64::from(n) + STEP * (f64::from(i) + 0.5))).sum()
}

/// The outlier's eigenvector may have any overlap with `theta`, and a pilot alone finds only half of them.
#[test]
fn an_outlier_of_the_noise_is_estimated_in_all_its_ways() {
    for (d, n, t) in [(10, 1000, 1.8), (60, 300, 3.3)] {
        let event = format!("eig(Sigma_hat, 1) > {t}");
        let found = estimate(&experiment(d as usize, n.into(), 1e-12, &[&event], 150_000), 0);
        let chance = outlier_chance(d, n, t);
        let error = (found.value.get() - chance).abs();
        assert!(found.se < 0.04 * chance && error < MOST_ERRORS * found.se, "{found:?}, not {chance:e}");
    }
}

/// The sum of 30 squared normal errors is outside 3..110 with chance below 1e-9.
#[test]
fn the_standard_error_of_a_far_tail_is_honest() {
    let rare = experiment(3, 2, 1.0, &["2 + p11 > 2 * 80"], 20_000);
    let errors =
        (0..30).map(|seed| estimate(&rare, seed)).map(|it| (it.value.get() - (-80f64).exp()) / it.se);
    let squares: f64 = errors.map(|error| error * error).sum();
    assert!((3.0..110.0).contains(&squares), "{squares}");
}

/// `E |w_bar|^2 = d / n` and `E P = 0` under every law. False alarms: 1e-9.
#[test]
fn every_law_has_the_moments_of_the_model() {
    let of = ["norm(w_bar)^2 - d / n", "P[1, 2]", "trace(P2)", "P3[1, 2]"];
    let experiment = Experiment {
        noise: Noise::ALL.to_vec(),
        signal: Signal::ALL.to_vec(),
        direction: vec![Direction::Random],
        ..experiment(3, 7, 2.0, &of, 10_000)
    };
    let cells = simulate(&experiment, &seeded(0)).unwrap().cells;
    assert_eq!(cells.len(), 12);
    for cell in cells {
        assert_eq!(cell.trials, 10_000);
        for found in &cell.of {
            assert!(found.value.get().abs() < 7.0 * found.se && found.se < 0.02, "{found:?} at {}", cell.at);
        }
    }
}

#[test]
fn a_tail_that_plain_trials_cannot_reach_says_what_they_resolved() {
    let experiment =
        Experiment { noise: vec![Noise::Uniform], ..experiment(2, 100, 9.0, &["err > 1"], 1000) };
    let found = estimate(&experiment, 0);
    assert_eq!(found.value.get(), 0.0);
    approx::assert_relative_eq!(found.below.unwrap(), 1.0 - 1e-9f64.powf(1e-3), max_relative = 1e-6);
}

#[test]
fn what_cannot_be_simulated_is_refused() {
    for (experiment, cause) in [
        (experiment(1, 9, 1.0, &["err"], 9), "d must be"),
        (experiment(2, 0, 1.0, &["err"], 9), "n must be"),
        (experiment(2, 9, f64::NAN, &["err"], 9), "nu must be"),
        (experiment(2, 9, 1.0, &["err"], 0), "trials must"),
        (experiment(2, 9, 1.0, &["P"], 9), "only a scalar"),
        (experiment(2, 9, 1.0, &["eig(P, 3)"], 9), "eig(P, 3)"),
        (experiment(10_000_000, 9, 1.0, &["err"], 9), "limit"),
        (experiment(100_000, 9, 1.0, &["norm_max(P)"], 9), "limit"),
    ] {
        let error = simulate(&experiment, &seeded(0)).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

/// Checks each estimate at d = 4, n = 20 and nu = 1 against its true value. Each is a simulation of its own, so that
/// it gets the cheapest sampler that is thought to serve it.
fn assert_known(known: &[(&str, f64)]) {
    for &(text, truth) in known {
        let found = estimate(&experiment(4, 20, 1.0, &[text], 10_000), 0);
        assert_eq!(found.unreliable, None, "{text}");
        assert!((found.value.get() - truth).abs() <= MOST_ERRORS * found.se, "{found:?} is not {truth}");
    }
}

/// The diagonal entries of `Sigma_hat` are independent, each its mean times a chi-square variable over n.
#[test]
fn logic_has_its_probability() {
    let law = ChiSquared::new(20.0).unwrap();
    let above = law.sf(20.0);
    assert_known(&[
        ("p11 > 0 or P[2, 2] > 0", 1.0 - (1.0 - above).powi(2)),
        ("not (p11 > 0 and P[2, 2] > 0)", 1.0 - above.powi(2)),
        ("all(i in 1..d, P[i, i] > 0)", above.powi(4)),
        ("any(i in 2..d, P[i, i] > 0)", 1.0 - (1.0 - above).powi(3)),
        ("diag(P) .< 0", (1.0 - above).powi(4)),
        ("p11 != 0", 1.0),
        ("weakly_majorizes([p11], [0])", above),
        ("p11 <= 0 or log(p11) < 0", law.cdf(30.0)),
        ("if(p11 > 0, 1, 0)", above),
        ("sign(p11)", 2.0 * above - 1.0),
        ("if(d > 4, eig(Sigma_hat, 5), p11)", 0.0),
        ("sum(i in 1..d if P[i, i] > 0, 1)", 4.0 * above),
        ("p11 > 8 or p11 < -1.9", law.sf(100.0) + law.cdf(1.0)),
    ]);
}

/// `Sigma` is `diag(2, 1, 1, 1)`, and the mean of `P[i, j]^2` is `(Sigma[i, i] Sigma[j, j] + Sigma[i, j]^2) / n`.
#[test]
fn reductions_slices_blocks_and_complex_numbers_have_their_means() {
    assert_known(&[
        ("prod(i in 1..d, Sigma_hat[i, i])", 2.0),
        ("sum(S in subsets(d, 2), det(Sigma_hat[S, S]))", 9.0 * 0.95),
        ("trace(Sigma_hat[2..d, 2..d])", 3.0),
        ("trace([[Sigma_hat, P], [P, Sigma]])", 10.0),
        ("trace(kron(Sigma_hat, Sigma))", 25.0),
        ("sum(P .* P)", 1.6),
        ("schatten(P, 2)^2", 1.6),
        ("trace(cov(draws))", 5.0),
        ("dot(theta, iterate(w = theta, i in 1..2, Sigma_hat * w))", 4.7),
        ("abs(p11 + 1i * P[2, 2])^2", 0.5),
        ("norm_f(Sigma + 1i * P)^2", 8.6),
    ]);
}

/// Each is `P[1, 3]^2`, which would be 0 in the basis of the bidiagonal model.
#[test]
fn no_form_hides_a_coordinate_from_the_shortcuts() {
    let forms = [
        "norm(P[1, 3..3])^2",
        "norm((P * theta)[[3]])^2",
        "trace((P .* P) * outer(theta, eye(d)[:, 3]))",
        "max(i in 3..3, P[1, i]^2)",
        "sum(A in {P}, A[1, 3]^2)",
        "iterate(A = P, i in 1..1, A)[1, 3]^2",
        "if(p11 > 0, P, -P)[1, 3]^2",
        "if(P[1, 3] > 0, P[1, 3], -P[1, 3])^2",
        "[[P, P]][1, 7]^2",
        "im(1i * P)[1, 3]^2",
        "abs.(P * theta)[3]^2",
        "sum([if(i == 3, (P * theta)[i]^2, 0) for i in 1..d])",
    ];
    assert_known(&forms.map(|form| (form, 0.1)));
}

#[test]
fn a_complex_value_has_no_mean_and_a_bad_index_is_named() {
    for (text, message) in [("p11 + 1i", "is complex"), ("if(d > 3, eig(P, 5), 0)", "5 is outside 1..4")] {
        let error = simulate(&experiment(4, 20, 1.0, &[text], 10), &seeded(0)).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn a_relation_is_told_from_a_scalar_by_its_type() {
    let value = |text| estimate(&experiment(4, 20, 1.0, &[text], 200), 0).value.get();
    assert_eq!(value("if(err < 2, 3, 0)"), 3.0);
    assert!((value("sum(i in 1..d if i != 2, Sigma[i, i])") - 4.0).abs() < 1e-12);
    assert_eq!(value("weakly_majorizes(eigs(P) .+ 1, diag(P))"), 1.0);
    let error = simulate(&experiment(4, 20, 1.0, &["1i * err"], 10), &seeded(0)).unwrap_err();
    assert!(error.message().contains("is complex"), "{error}");
}
