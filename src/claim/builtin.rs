//! The built-in functions: their names, the kinds they take, and a line of help.

use super::Kind::{self, Matrix as M, Scalar as S, Vector as V};
use crate::error::{Error, Result};

pub(crate) struct Builtin {
    pub function: Function,
    /// The name with its arguments, as the help shows it.
    pub usage: &'static str,
    pub help: &'static str,
    signatures: &'static [(&'static [Kind], Kind)],
}

macro_rules! builtins {
    ($($function:ident $usage:literal [$($($argument:ident)+ -> $result:ident),+] $help:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function {
            $($function),+
        }

        /// In the order of [`Function`].
        pub(crate) const BUILTINS: &[Builtin] = &[$(Builtin {
            function: Function::$function,
            usage: $usage,
            help: $help,
            signatures: &[$((&[$($argument),+], $result)),+],
        }),+];
    };
}

builtins! {
    Abs        "abs(t)"         [S -> S]                     "absolute value";
    Sqrt       "sqrt(t)"        [S -> S]                     "square root, for t >= 0";
    Exp        "exp(t)"         [S -> S]                     "exponential";
    Log        "log(t)"         [S -> S]                     "natural logarithm, for t > 0";
    Sin        "sin(t)"         [S -> S]                     "sine, in radians";
    Cos        "cos(t)"         [S -> S]                     "cosine";
    Tan        "tan(t)"         [S -> S]                     "tangent";
    Asin       "asin(t)"        [S -> S]                     "inverse sine, for t in [-1, 1]";
    Acos       "acos(t)"        [S -> S]                     "inverse cosine, for t in [-1, 1]";
    Atan       "atan(t)"        [S -> S]                     "inverse tangent";
    Min        "min(s, t, ...)" [S S -> S, V -> S]           "the least of some scalars, or of a vector's entries";
    Max        "max(s, t, ...)" [S S -> S, V -> S]           "the greatest of some scalars, or of a vector's entries";
    Norm       "norm(A)"        [M -> S, V -> S, V S -> S]   "spectral norm; of a vector, Euclidean norm, and norm(x, p) its p-norm";
    NormF      "norm_f(A)"      [M -> S, V -> S]             "Frobenius norm";
    NormNuc    "norm_nuc(A)"    [M -> S]                     "nuclear norm: the sum of the singular values";
    NormMax    "norm_max(A)"    [M -> S, V -> S]             "largest absolute entry of a matrix or vector";
    Dot        "dot(x, y)"      [V V -> S]                   "inner product";
    Outer      "outer(x, y)"    [V V -> M]                   "outer product, x * y'";
    Eye        "eye(d)"         [S -> M]                     "identity matrix";
    Ones       "ones(d)"        [S -> V]                     "vector of ones";
    Trace      "trace(A)"       [M -> S]                     "sum of the diagonal";
    Det        "det(A)"         [M -> S]                     "determinant";
    Inv        "inv(A)"         [M -> M]                     "inverse";
    Diag       "diag(x)"        [V -> M, M -> V]             "diagonal matrix of a vector, or diagonal of a square matrix";
    Hadamard   "hadamard(A, B)" [M M -> M, V V -> V]         "entrywise product";
    Eig        "eig(A, k)"      [M S -> S]                   "k-th largest eigenvalue of a symmetric matrix";
    Eigs       "eigs(A)"        [M -> V]                     "its eigenvalues, descending";
    Eigvec     "eigvec(A, k)"   [M S -> V]                   "its k-th unit eigenvector, whose first entry of largest magnitude is positive";
    Proj       "proj(A, k)"     [M S -> M]                   "projector on its top k eigenvectors";
    Sv         "sv(A, k)"       [M S -> S]                   "k-th largest singular value";
    Svs        "svs(A)"         [M -> V]                     "singular values, descending";
    Sqrtm      "sqrtm(A)"       [M -> M]                     "square root of a positive semidefinite matrix";
    Expm       "expm(A)"        [M -> M]                     "exponential of a symmetric matrix";
    Logm       "logm(A)"        [M -> M]                     "logarithm of a positive definite matrix";
    Absm       "absm(A)"        [M -> M]                     "absolute value of a symmetric matrix";
    Angle      "angle(u, v)"    [V V -> S]                   "angle between two lines, in [0, pi/2]";
    Align      "align(u, v)"    [V V -> V]                   "u if dot(u, v) >= 0, else -u";
    Complement "complement(u)"  [V -> M]                     "orthonormal columns that span the complement of u";
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        BUILTINS.iter().map(|builtin| builtin.function).find(|function| function.name() == name)
    }

    pub fn name(self) -> &'static str {
        let usage = BUILTINS[self as usize].usage;
        usage.split_once('(').map_or(usage, |(name, _)| name)
    }

    /// The kind of a call on `arguments`. A row counts as a vector.
    pub(super) fn result(self, arguments: &[Kind]) -> Result<Kind> {
        let Builtin { usage, help, signatures, .. } = BUILTINS[self as usize];
        let columns: Vec<Kind> =
            arguments.iter().map(|&kind| if kind == Kind::Row { V } else { kind }).collect();
        if let Some(&(_, result)) = signatures.iter().find(|(expected, _)| *expected == columns) {
            return Ok(result);
        }
        let list = |kinds: &[Kind]| kinds.iter().map(|kind| kind.noun()).collect::<Vec<_>>().join(" and ");
        let accepted: Vec<String> = signatures.iter().map(|(expected, _)| list(expected)).collect();
        let found = if arguments.is_empty() { "nothing".to_owned() } else { list(arguments) };
        let message = format!("`{}` takes {}, but is given {found}", self.name(), accepted.join(", or "));
        Err(Error::new(message).help(match (self, arguments) {
            (Self::Abs | Self::Sqrt | Self::Exp | Self::Log, [M]) => format!("write `{}m(A)`", self.name()),
            (Self::Norm, [M, _]) => "write `norm(A)`, `norm_f(A)`, `norm_nuc(A)` or `norm_max(A)`".to_owned(),
            (Self::Norm, [S]) => "write `abs(t)`".to_owned(),
            _ => format!("`{usage}`: {help}"),
        }))
    }
}
