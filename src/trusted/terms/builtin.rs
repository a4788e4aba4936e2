//! The primitive functions: their names, the types they take and give, and a line of help.
//!
//! A function that can be written in terms of these belongs in the prelude.

use super::{Kind, TermId, Type};
use crate::trusted::error::{Error, Result};

pub(crate) struct Builtin {
    pub function: Function,
    /// The name with its arguments, as the help shows it.
    pub usage: &'static str,
    pub help: &'static str,
    pub signatures: &'static [Signature],
}

/// `M(m, n) V(n) -> V(m)`: a letter that comes twice is one size, and the letter of a scalar is its value.
pub(crate) struct Signature {
    pub parameters: &'static [Pattern],
    result: Pattern,
}

pub(crate) struct Pattern {
    pub kind: Kind,
    pub sizes: &'static [&'static str],
}

macro_rules! pattern {
    (S $($size:ident)*) => { Pattern { kind: Kind::Scalar, sizes: &[$(stringify!($size)),*] } };
    (V $($size:ident)*) => { Pattern { kind: Kind::Vector, sizes: &[$(stringify!($size)),*] } };
    (M $($size:ident)*) => { Pattern { kind: Kind::Matrix, sizes: &[$(stringify!($size)),*] } };
}

macro_rules! builtins {
    ($($function:ident $usage:literal
        [$($($kind:ident $(($($size:ident),+))?)+ -> $result:ident $(($($result_size:ident),+))?),+] $help:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function {
            $($function),+
        }

        /// In the order of [`Function`].
        pub(crate) const BUILTINS: &[Builtin] = &[$(Builtin {
            function: Function::$function,
            usage: $usage,
            help: $help,
            signatures: &[$(Signature {
                parameters: &[$(pattern!($kind $($($size)+)?)),+],
                result: pattern!($result $($($result_size)+)?),
            }),+],
        }),+];
    };
}

builtins! {
    Abs         "abs(t)"         [S -> S]                 "absolute value";
    Sqrt        "sqrt(t)"        [S -> S]                 "square root, for t >= 0";
    Exp         "exp(t)"         [S -> S]                 "exponential";
    Log         "log(t)"         [S -> S]                 "natural logarithm, for t > 0";
    Sin         "sin(t)"         [S -> S]                 "sine, in radians";
    Cos         "cos(t)"         [S -> S]                 "cosine";
    Asin        "asin(t)"        [S -> S]                 "inverse sine, for t in [-1, 1]";
    Acos        "acos(t)"        [S -> S]                 "inverse cosine, for t in [-1, 1]";
    Atan        "atan(t)"        [S -> S]                 "inverse tangent";
    Floor       "floor(t)"       [S -> S]                 "the greatest whole number that is at most t";
    Gamma       "gamma(t)"       [S -> S]                 "gamma function, except at 0, -1, -2, ...";
    Binomial    "binomial(n, k)" [S S -> S]               "n choose k, by the gamma function unless k is whole";
    Erfc        "erfc(t)"        [S -> S]                 "complementary error function, 1 - erf(t)";
    Min         "min(s, t, ...)" [S S -> S, V -> S]       "the least of some scalars, or of a vector's entries";
    Max         "max(s, t, ...)" [S S -> S, V -> S]       "the greatest of some scalars, or of a vector's entries";
    Sort        "sort(x)"        [V(n) -> V(n)]           "its entries, descending";
    Norm        "norm(A)"        [M -> S, V -> S, V S -> S] "spectral norm; of a vector, Euclidean norm, and norm(x, p) its p-norm";
    NormF       "norm_f(A)"      [M -> S, V -> S]         "Frobenius norm";
    NormNuc     "norm_nuc(A)"    [M -> S]                 "nuclear norm: the sum of the singular values";
    NormMax     "norm_max(A)"    [M -> S, V -> S]         "largest absolute entry of a matrix or vector";
    Dot         "dot(x, y)"      [V(n) V(n) -> S]         "inner product";
    Outer       "outer(x, y)"    [V(m) V(n) -> M(m, n)]   "outer product, x * y'";
    Eye         "eye(d)"         [S(n) -> M(n, n)]        "identity matrix";
    Ones        "ones(d)"        [S(n) -> V(n)]           "vector of ones";
    Trace       "trace(A)"       [M(n, n) -> S]           "sum of the diagonal";
    Det         "det(A)"         [M(n, n) -> S]           "determinant";
    Inv         "inv(A)"         [M(n, n) -> M(n, n)]     "inverse";
    Pinv        "pinv(A)"        [M(m, n) -> M(n, m)]     "Moore-Penrose pseudoinverse";
    SpectralRadius "spectral_radius(A)" [M(n, n) -> S]    "largest magnitude of an eigenvalue of any square matrix";
    Diag        "diag(x)"        [V(n) -> M(n, n), M(n, n) -> V(n)] "diagonal matrix of a vector, or diagonal of a square matrix";
    Hadamard    "hadamard(A, B)" [M(m, n) M(m, n) -> M(m, n), V(n) V(n) -> V(n)] "entrywise product";
    Eig         "eig(A, k)"      [M(n, n) S -> S]         "k-th largest eigenvalue of a symmetric matrix";
    Eigs        "eigs(A)"        [M(n, n) -> V(n)]        "its eigenvalues, descending";
    Eigvec      "eigvec(A, k)"   [M(n, n) S -> V(n)]      "its k-th unit eigenvector, whose first entry of largest magnitude is positive";
    Proj        "proj(A, k)"     [M(n, n) S -> M(n, n)]   "projector on its top k eigenvectors";
    Sv          "sv(A, k)"       [M S -> S]               "k-th largest singular value";
    Svs         "svs(A)"         [M -> V]                 "singular values, descending";
    Sqrtm       "sqrtm(A)"       [M(n, n) -> M(n, n)]     "square root of a positive semidefinite matrix";
    Expm        "expm(A)"        [M(n, n) -> M(n, n)]     "exponential of a symmetric matrix";
    Logm        "logm(A)"        [M(n, n) -> M(n, n)]     "logarithm of a positive definite matrix";
    Absm        "absm(A)"        [M(m, n) -> M(n, n)]     "absolute value, sqrtm(A' * A)";
    Angle       "angle(u, v)"    [V(n) V(n) -> S]         "angle between two lines, in [0, pi/2]";
    Align       "align(u, v)"    [V(n) V(n) -> V(n)]      "u if dot(u, v) >= 0, else -u";
    Complement  "complement(u)"  [V(n) -> M(n, k)]        "orthonormal columns that span the complement of u";
    Orthonormal "orthonormal(M)" [M(m, n) -> M(m, n)]     "its columns after Gram-Schmidt";
    Embedding   "embedding(A, B)" [M(m, n) M(m, n) -> M, V(n) V(n) -> M] "[[A, -B], [B, A]], the real matrix that acts as A + 1i * B";
    ComplexDet  "complex_det(A, B)" [M(n, n) M(n, n) -> V] "the real and the imaginary part of det(A + 1i * B)";
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        BUILTINS.iter().map(|builtin| builtin.function).find(|function| function.name() == name)
    }

    pub fn name(self) -> &'static str {
        let usage = BUILTINS[self as usize].usage;
        usage.split_once('(').map_or(usage, |(name, _)| name)
    }

    /// The signature that takes arguments of these kinds. A row counts as a vector.
    pub fn signature(self, kinds: impl Iterator<Item = Kind> + Clone) -> Option<&'static Signature> {
        let columns = kinds.map(|kind| if kind == Kind::Row { Kind::Vector } else { kind });
        let fits = |signature: &&Signature| signature.parameters.iter().map(|it| it.kind).eq(columns.clone());
        BUILTINS[self as usize].signatures.iter().find(fits)
    }

    /// The type of a call on `arguments`, which have these `types`.
    pub(super) fn result(self, types: &[Type], arguments: &[TermId]) -> Result<Type> {
        let signature = self.signature(types.iter().map(|ty| ty.kind));
        let Signature { parameters, result } =
            signature.ok_or_else(|| Error::new(format!("these arguments do not fit `{}`", self.name())))?;
        let size = |letter: &&str| {
            parameters.iter().zip(types).zip(arguments).find_map(|((parameter, ty), &argument)| {
                let axis = parameter.sizes.iter().position(|size| size == letter)?;
                if ty.kind == Kind::Scalar {
                    Some(argument)
                } else {
                    ty.shape[axis ^ usize::from(ty.kind == Kind::Row)]
                }
            })
        };
        Ok(Type { shape: [0, 1].map(|axis| result.sizes.get(axis).and_then(size)), ..Type::of(result.kind) })
    }
}
