"""The same jobs in numpy and scipy, as an expert would write them.

Each function returns the ways to do one job, by name. BLAS and LAPACK are called directly, with
buffers that are reused, the fastest bit generator, and theta on the first axis.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_blas_funcs, get_lapack_funcs
from scipy.sparse.linalg import LinearOperator, eigsh

Array = NDArray[np.floating[Any]]
Methods = dict[str, Callable[[], object]]

NU = 2.0
RNG = np.random.Generator(np.random.SFC64(0))


def blas(name: str, like: Array) -> Any:
    return get_blas_funcs(name, [like])


def lapack(name: str, like: Array) -> Any:
    return get_lapack_funcs(name, [like])


def draw_noise(noise: str, x: Array) -> Array:
    n, d = x.shape
    if noise == "rademacher":
        bits = np.unpackbits(RNG.integers(0, 256, -(-n * d // 8), np.uint8), count=n * d)
        x[:] = (2 * bits.view(np.int8) - 1).reshape(n, d)
    elif noise == "uniform":
        RNG.random(out=x)
        x -= 0.5
        x *= 12**0.5
    else:
        RNG.standard_normal(out=x)
        if noise == "sphere":
            x *= np.sqrt(d / np.einsum("ij,ij->i", x, x))[:, None]
    return x


def draw(noise: str, x: Array) -> Array:
    """Fills the rows of x with samples of the model."""
    draw_noise(noise, x)[:, 0] += NU**0.5 * RNG.standard_normal(len(x))
    return x


def sample_covariance(n: int, d: int) -> Array:
    x = draw("gaussian", np.empty((n, d)))
    return np.asfortranarray(x.T @ x / n)


def arpack(product: Callable[[Array], Array], like: Array, **options: Any) -> Any:
    """One eigenvalue, to full precision."""
    d = like.shape[1]
    return eigsh(LinearOperator((d, d), product, dtype=like.dtype), k=1, tol=0, **options)


def arpack_methods(a: Array, **options: Any) -> Methods:
    product = partial(blas("symv", a), 1.0, a)
    bases = [size for size in (12, 20, 40) if size < len(a)]
    return {f"ARPACK, {size} vectors": partial(arpack, product, a, ncv=size, **options) for size in bases}


def covariance(n: int, d: int) -> Methods:
    x = draw("gaussian", np.empty((n, d)))
    syrk = blas("syrk", x)
    return {
        "dsyrk": partial(syrk, 1 / n, x.T),
        "dsyrk, transposed": partial(syrk, 1 / n, np.asfortranarray(x), trans=1),
    }


def top_eigenpair(n: int, d: int) -> Methods:
    a = sample_covariance(n, d)
    return {"dsyevr": partial(lapack("syevr", a), a, range="I", il=d, iu=d), **arpack_methods(a, which="LA")}


def spectral_norm(n: int, d: int, *, of_p: bool) -> Methods:
    a = sample_covariance(n, d)
    if of_p:
        a -= np.eye(d)
        a[0, 0] -= NU
    methods = arpack_methods(a, which="LM", return_eigenvectors=False)
    methods["dsyevd"] = partial(lapack("syevd", a), a, compute_v=0)
    if not of_p:
        methods["dsyevr"] = partial(lapack("syevr", a), a, compute_v=0, range="I", il=d, iu=d)
    return methods


def decomposition(n: int, d: int) -> Methods:
    a = sample_covariance(n, d)
    return {"dsyevd": partial(lapack("syevd", a), a)}


def error(top: Array) -> float:
    return float(abs(2 - 2 * abs(top.item(0))) ** 0.5)


def dense_trial(n: int, d: int, *, noise: str) -> Methods:
    """Draw, estimate and error. Signs are exact in single precision, so that law uses it throughout."""
    x: Array = np.empty((n, d), np.float32 if noise == "rademacher" else np.float64)
    syrk, symv, syevr = blas("syrk", x), blas("symv", x), lapack("syevr", x)

    def direct() -> float:
        return error(syevr(syrk(1 / n, draw(noise, x).T), range="I", il=d, iu=d, overwrite_a=1)[1])

    def dual() -> float:
        top = syevr(syrk(1 / n, draw(noise, x).T, trans=1), range="I", il=n, iu=n, overwrite_a=1)[1].T @ x
        return error(top / np.linalg.norm(top))

    def formed() -> float:
        return error(arpack(partial(symv, 1.0, syrk(1 / n, draw(noise, x).T)), x, which="LA")[1])

    def matrix_free() -> float:
        draw(noise, x)
        return error(arpack(lambda v: (x @ v) @ x, x, which="LA")[1])

    methods: Methods = {"syevr": direct} if n >= d else {"syevr of XX'": dual}
    if d > 20:
        methods["matrix-free ARPACK"] = matrix_free
    if n >= d > 20:
        methods["ARPACK"] = formed
    return methods


def quantity_trial(n: int, d: int, *, noise: str, of: str) -> Methods:
    """Draw, and one norm of P or of a term of it."""
    x: Array = np.empty((n, d))
    syrk, symv, syevd = blas("syrk", x), blas("symv", x), lapack("syevd", x)
    fill, variances = partial(draw_noise if of == "norm(P3)" else draw, noise, x), np.ones(d)
    variances[0] += 0 if of == "norm(P3)" else NU

    def perturbation() -> Array:
        p: Array = syrk(1 / n, fill().T)
        p.ravel("K")[:: d + 1] -= variances
        return p

    def cross() -> float:
        w_bar = RNG.standard_normal(n) @ draw_noise(noise, x) / n
        return float(NU**0.5 * (abs(w_bar[0]) + np.linalg.norm(w_bar)))

    def matrix_free() -> object:
        fill()
        return arpack(lambda v: (x @ v / n) @ x - variances * v, x, return_eigenvectors=False)

    if of == "norm(P2)":
        return {"dgemv": cross}
    if of == "norm_max(P)":
        return {"dsyrk": lambda: abs(perturbation()).max()}
    return {
        "dsyevd": lambda: abs(syevd(perturbation(), compute_v=0, overwrite_a=1)[0]).max(),
        "ARPACK": lambda: arpack(partial(symv, 1.0, perturbation()), x, return_eigenvectors=False),
        "matrix-free ARPACK": matrix_free,
    }


def bidiagonal_trial(n: int, d: int) -> Methods:
    """A Gaussian trial through the tridiagonal matrix B B', as spikecheck runs it."""
    order = min(d, n + 1)
    shapes = np.concatenate([n - np.arange(order), d - 1 - np.arange(order - 1)]) / 2
    stebz, stein, stemr = (lapack(name, shapes) for name in ("stebz", "stein", "stemr"))

    def tridiagonal() -> tuple[Array, Array]:
        squares = RNG.standard_gamma(shapes)
        squares[0] *= 1 + NU
        diagonal, below = squares[:order], squares[order:]
        off = np.sqrt(diagonal[:-1] * below)
        diagonal[1:] += below
        return diagonal, off

    def bisection() -> float:
        diagonal, off = tridiagonal()
        _, values, blocks, splits, _ = stebz(diagonal, off, 2, 0, 0, order, order, 0, "B")
        return error(stein(diagonal, off, values[:1], blocks, splits)[0])

    def representations() -> float:
        diagonal, off = tridiagonal()
        return error(stemr(diagonal, np.append(off, 0), 2, 0, 0, order, order)[2])

    # The wrapper of stemr returns a square matrix.
    return {"dstebz, dstein": bisection} | ({"dstemr": representations} if order <= 1000 else {})
