"""Prints primitive-values.json: rows of an expression, its value to 60 digits, and a multiplicity.

An eigenvalue of multiplicity m in one Jordan block, or a root of order m at 0, keeps one m-th of the digits.
The values are mpmath's, in 300-digit arithmetic.
"""

import json
from collections.abc import Iterator

from mpmath import binomial, det, eig, eighe, erf, erfc, gamma, matrix, mp, mpf, ncdf, nstr  # type: ignore[import-untyped]

mp.dps = 300

Row = tuple[str, mpf, int]
Entries = list[list[complex]]

GENERAL: Entries = [[1, 2, 0, 5], [3, -4, 1, 1], [0, 2, 2, -7], [1, 1, 9, 4]]
COMPLEX: Entries = [[1 + 2j, 2, -1j], [3, -4 + 1j, 1], [5j, 2 - 2j, 2]]
HERMITIAN: Entries = [[2, 1j, 1], [-1j, 3, 2 - 1j], [1, 2 + 1j, -4]]
CYCLIC: Entries = [[0, 1, 0], [0, 0, 1], [2, 0, 0]]
# The companion matrix of (x^2 - x - 1)^2.
DEFECTIVE: Entries = [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [-1, -2, 1, 2]]
SINGULAR: Entries = [[2, 1, 3], [1, 5, 6], [3, 6, 9]]


def text(entries: Entries) -> str:
    def number(z: complex) -> str:
        return f"{z.real:g} + {z.imag:g} * 1i" if z.imag else f"{z.real:g}"

    return "[" + ", ".join("[" + ", ".join(map(number, row)) + "]" for row in entries) + "]"


def power(entries: Entries, t: mpf) -> matrix:
    values, vectors = eighe(matrix(entries))
    powers = [value**t if abs(value) > mpf(10) ** -200 else 0 for value in values]
    return vectors * mp.diag(powers) * vectors.H


def scalars() -> Iterator[Row]:
    for x in ["1e-20", "0.5", "1.25", "7.3", "40.5", "150.1", "-0.5", "-3.7", "-40.25"]:
        yield f"gamma({x})", gamma(mpf(x)), 1
    for x in ["1e-9", "0.5", "1.8", "1.9", "2.5", "2.6", "7.9", "8.1", "20", "-1", "-3"]:
        yield f"erfc({x})", erfc(mpf(x)), 1
    yield "erf(0.3)", erf(mpf("0.3")), 1
    yield "normal_cdf(-30)", ncdf(-30), 1
    yield "binomial(7.5, 2.25)", binomial(mpf("7.5"), mpf("2.25")), 1


def matrices() -> Iterator[Row]:
    small: list[Entries] = [[[1, -2], [2, 1]], [[0, 2], [1, 0]]]
    for entries in [GENERAL, COMPLEX, HERMITIAN, CYCLIC, *small, DEFECTIVE]:
        radius = max(abs(value) for value in eig(matrix(entries), right=False))
        yield f"spectral_radius({text(entries)})", radius, 2 if entries is DEFECTIVE else 1
    yield f"re(det({text(COMPLEX)}))", det(matrix(COMPLEX)).real, 1
    yield f"im(det({text(COMPLEX)}))", det(matrix(COMPLEX)).imag, 1
    wide = matrix(COMPLEX[:2])
    yield f"im(pinv({text(COMPLEX[:2])})[3, 1])", (wide.H * (wide * wide.H) ** -1)[2, 0].imag, 1
    yield f"pinv({text(SINGULAR)})[1, 2]", power(SINGULAR, mpf(-1))[0, 1], 1
    yield f"({text(SINGULAR)}^0.5)[1, 2]", power(SINGULAR, mpf("0.5"))[0, 1], 2
    yield f"({text(SINGULAR)}^1.7)[1, 2]", power(SINGULAR, mpf("1.7"))[0, 1], 1
    yield "([[5, 2], [2, 3]]^-0.3)[1, 2]", power([[5, 2], [2, 3]], mpf("-0.3"))[0, 1], 1


def main() -> None:
    rows = [[expression, nstr(value, 60), order] for expression, value, order in [*scalars(), *matrices()]]
    print("[\n" + ",\n".join(json.dumps(row) for row in rows) + "\n]")


if __name__ == "__main__":
    main()
