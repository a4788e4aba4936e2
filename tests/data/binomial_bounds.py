"""Prints binomial-bounds.json: rows of hits, trials, alpha and the two Clopper-Pearson bounds.

The tails come from the continued fraction of the incomplete beta function in 60-digit arithmetic,
which shares nothing with the sum that the crate uses.
"""

import json

from mpmath import exp, log, loggamma, mp, mpf  # type: ignore[import-untyped]

mp.dps = 60


def beta_cdf(a: int, b: int, x: mpf) -> mpf:
    """I_x(a, b) by Lentz's method, for x below the mean."""
    c, d = mpf(1), 1 / (1 - (a + b) * x / (a + 1))
    value, m = d, 0
    while m == 0 or abs(c * d - 1) > mpf(10) ** -30:
        m += 1
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            c, d = 1 + term / c, 1 / (1 + term * d)
            value *= c * d
    log_beta = loggamma(a) + loggamma(b) - loggamma(a + b)
    return value * exp(a * log(x) + b * log(1 - x) - log_beta) / a


def lower(hits: int, trials: int, alpha: float) -> mpf:
    """Bisects log p."""
    if hits == 0:
        return mpf(0)
    low, high = mpf(-200), log(mpf(hits) / (trials + 1))
    for _ in range(130):
        middle = (low + high) / 2
        if beta_cdf(hits, trials - hits + 1, exp(middle)) < alpha:
            low = middle
        else:
            high = middle
    return exp(low)


def main() -> None:
    rows = [
        [k, n, alpha, float(lower(k, n, alpha)), float(1 - lower(n - k, n, alpha))]
        for n in (10, 10**5, 10**9, 10**12)
        for k in sorted({0, 1, 7, n // 10**4, n // 13, n - 1, n})
        for alpha in (0.01, 1e-13)
    ]
    print("[\n" + ",\n".join(json.dumps(row) for row in rows) + "\n]")


if __name__ == "__main__":
    main()
