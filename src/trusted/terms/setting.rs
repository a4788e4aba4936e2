//! The settings that every claim may `use`. Each is a text in the claim language.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    /// The spiked covariance under any symmetric perturbation.
    Spiked,
    /// The spiked covariance and its estimate from random draws.
    Sample,
}

impl Setting {
    pub const ALL: [Self; 2] = [Self::Spiked, Self::Sample];

    pub fn name(self) -> &'static str {
        match self {
            Self::Spiked => "spiked",
            Self::Sample => "sample",
        }
    }

    /// The statements that `use` stands for.
    pub fn text(self) -> &'static str {
        match self {
            Self::Spiked => {
                concat!(include_str!("settings/spiked.claims"), include_str!("settings/estimate.claims"))
            }
            Self::Sample => {
                concat!(include_str!("settings/sample.claims"), include_str!("settings/estimate.claims"))
            }
        }
    }

    /// Whether the setting defines `name`.
    pub fn defines(self, name: &str) -> bool {
        self.text().lines().any(|line| line.split(' ').nth(1) == Some(name))
    }
}
