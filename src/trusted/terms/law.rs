//! The laws that a variable can be drawn from.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Law {
    Gaussian,
    Rademacher,
    /// On [-sqrt 3, sqrt 3].
    Uniform,
    /// Each row is uniform on the sphere whose radius is the root of its length.
    Sphere,
    /// The first unit vector, always.
    Axis,
    /// The unit vector of equal entries, always.
    Flat,
    /// Uniform on the unit sphere.
    Random,
}

impl Law {
    pub const ALL: [Self; 7] =
        [Self::Gaussian, Self::Rademacher, Self::Uniform, Self::Sphere, Self::Axis, Self::Flat, Self::Random];

    pub fn name(self) -> &'static str {
        match self {
            Self::Gaussian => "gaussian",
            Self::Rademacher => "rademacher",
            Self::Uniform => "uniform",
            Self::Sphere => "sphere",
            Self::Axis => "axis",
            Self::Flat => "flat",
            Self::Random => "random",
        }
    }
}
