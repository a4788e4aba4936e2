//! The settings that `use` brings in, written in the claim language itself.

use crate::model::{Direction, Noise, Signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    /// The spiked covariance under any symmetric perturbation.
    Spiked,
    /// The spiked covariance and its estimate from random draws.
    Sample,
}

const SPIKED: &str = "\
for d in 2..inf                     # the search stops at 12; a proof does not
for nu in (0, inf)                  # the strength of the spike, and the eigengap
for theta in unit(d)                # its direction
for P in sym(d)                     # the perturbation
let Sigma = eye(d) + nu * outer(theta, theta)
let Sigma_hat = Sigma + P
";

const SAMPLE: &str = "\
for d in {4, 16}
for n in {100, 1000}
for nu in {1, 4}
for noise in {gaussian}             # or rademacher, uniform, sphere
for signal in {gaussian}            # or rademacher, uniform
for direction in {axis}             # or flat, random
for theta in unit(d)                # drawn as `direction` says
for noise_draws in mat(n, d)        # each row drawn from `noise`
for signal_draws in vec(n)          # each entry drawn from `signal`
let draws = noise_draws + sqrt(nu) * outer(signal_draws, theta)
let Sigma = eye(d) + nu * outer(theta, theta)
let Sigma_hat = draws' * draws / n
let P = Sigma_hat - Sigma
let rate = sqrt((nu + 1) / nu^2) * sqrt(d / n)
let w_bar = noise_draws' * signal_draws / n
let P1 = nu * (dot(signal_draws, signal_draws) / n - 1) * outer(theta, theta)
let P2 = sqrt(nu) * (outer(w_bar, theta) + outer(theta, w_bar))
let P3 = noise_draws' * noise_draws / n - eye(d)
";

const ESTIMATE: &str = "\
let theta_hat = align(eigvec(Sigma_hat, 1), theta)
let err = norm(theta_hat - theta)
let U2 = complement(theta)
let p11 = dot(theta, P * theta)
let p_tilde = U2' * P * theta
let P22 = U2' * P * U2
";

impl Setting {
    pub const ALL: [Self; 2] = [Self::Spiked, Self::Sample];

    pub fn name(self) -> &'static str {
        match self {
            Self::Spiked => "spiked",
            Self::Sample => "sample",
        }
    }

    /// The statements that `use` stands for.
    pub fn text(self) -> String {
        match self {
            Self::Spiked => [SPIKED, ESTIMATE].concat(),
            Self::Sample => [SAMPLE, ESTIMATE].concat(),
        }
    }

    /// The names that the setting defines.
    pub fn names(self) -> Vec<String> {
        self.text().lines().filter_map(|line| line.split(' ').nth(1)).map(str::to_owned).collect()
    }

    /// Whether `variable` is drawn at random.
    pub(super) fn draws(self, variable: &str) -> bool {
        self == Self::Sample && matches!(variable, "theta" | "noise_draws" | "signal_draws")
    }

    /// The values of `variable`, if it chooses a law.
    pub(super) fn laws(self, variable: &str) -> Option<Vec<&'static str>> {
        match (self, variable) {
            (Self::Sample, "noise") => Some(Noise::ALL.map(Noise::name).to_vec()),
            (Self::Sample, "signal") => Some(Signal::ALL.map(Signal::name).to_vec()),
            (Self::Sample, "direction") => Some(Direction::ALL.map(Direction::name).to_vec()),
            _ => None,
        }
    }

    /// What the setting needs of a parameter, whatever range a claim gives it.
    pub fn requirement(self, variable: &str) -> Option<&'static str> {
        match (self, variable) {
            (_, "d") => Some("d >= 2"),
            (_, "nu") => Some("nu > 0"),
            (Self::Sample, "n") => Some("n >= 1"),
            _ => None,
        }
    }

    /// Points to the setting that has `name`. Single letters are too common to tell.
    pub(super) fn help_for_name(name: &str) -> Option<String> {
        let has_name = |setting: &Self| name.len() > 1 && setting.names().iter().any(|known| known == name);
        let setting = Self::ALL.into_iter().find(has_name)?;
        Some(format!("`use {}` brings in `{name}`", setting.name()))
    }
}
