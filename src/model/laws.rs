//! The laws of the noise `W`, the signal `eps` and the direction `theta`.
//!
//! Noise and signal are centred, isotropic and subgaussian with parameter 1:
//! `E exp(t <u, W>) <= exp(t^2 / 2)` for every unit vector `u`.

use std::fmt;
use std::str::FromStr;

use nalgebra::DVector;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::Error;

/// Declares an enum of laws with the names that claims use for them. The first is the default.
macro_rules! laws {
    ($(#[$doc:meta])* $law:ident $kind:literal { $($(#[$about:meta])* $variant:ident $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $law {
            $($(#[$about])* $variant,)+
        }

        impl $law {
            /// Every choice, with the default first. A later release may add to it.
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$variant),+];

            /// Its name in the claim language.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl Default for $law {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl fmt::Display for $law {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $law {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                let unknown =
                    || Error::UnknownLaw { kind: $kind, name: name.into(), choices: [$($name),+].join(", ") };
                Self::ALL.into_iter().find(|law| law.name() == name).ok_or_else(unknown)
            }
        }
    };
}

laws! {
    /// The law of the noise vector `W`.
    Noise "noise" {
        /// Independent standard normal entries.
        Gaussian "gaussian",
        /// Independent signs.
        Rademacher "rademacher",
        /// Independent entries, uniform on `[-sqrt 3, sqrt 3]`.
        Uniform "uniform",
        /// Uniform on the sphere of radius `sqrt d`.
        Sphere "sphere",
    }
}

laws! {
    /// The law of the scalar signal `eps`.
    Signal "signal" {
        /// Standard normal.
        Gaussian "gaussian",
        /// A sign.
        Rademacher "rademacher",
        /// Uniform on `[-sqrt 3, sqrt 3]`.
        Uniform "uniform",
    }
}

laws! {
    /// The choice of the unit vector `theta`.
    Direction "direction" {
        /// The first axis.
        Axis "axis",
        /// Equal entries.
        Flat "flat",
        /// Uniform on the sphere.
        Random "random",
    }
}

impl Noise {
    /// One noise vector in dimension `d`.
    pub fn draw<R: Rng + ?Sized>(self, d: usize, rng: &mut R) -> DVector<f64> {
        let entry = match self {
            Self::Gaussian => Signal::Gaussian,
            Self::Rademacher => Signal::Rademacher,
            Self::Uniform => Signal::Uniform,
            Self::Sphere => return Direction::Random.draw(d, rng) * (d as f64).sqrt(),
        };
        DVector::from_fn(d, |_, _| entry.draw(rng))
    }
}

impl Signal {
    /// One value of the signal.
    pub fn draw<R: Rng + ?Sized>(self, rng: &mut R) -> f64 {
        match self {
            Self::Gaussian => rng.sample(StandardNormal),
            Self::Rademacher => f64::from(rng.random::<bool>()) * 2.0 - 1.0,
            Self::Uniform => rng.random_range(-1.0..1.0) * 3f64.sqrt(),
        }
    }
}

impl Direction {
    /// A unit vector in dimension `d`. Only [`Direction::Random`] uses `rng`.
    pub fn draw<R: Rng + ?Sized>(self, d: usize, rng: &mut R) -> DVector<f64> {
        match self {
            Self::Axis => DVector::from_fn(d, |i, _| f64::from(i == 0)),
            Self::Flat => DVector::repeat(d, 1.0).normalize(),
            Self::Random => Noise::Gaussian.draw(d, rng).normalize(),
        }
    }
}
