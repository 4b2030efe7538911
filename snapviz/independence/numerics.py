"""What SciPy and LAPACK would do, for use inside kernels: the tail of χ², and Gram-Schmidt.

Vectors are the rows of a matrix, of which the stretch `start:stop` is used.
"""

import math

import numpy as np

from snapviz.jit.kernels import jitable
from snapviz.stats.least_squares import ROUNDING

PRECISION = 1e-15


@jitable
def chi_square_p(statistic: float, df: float) -> float:
    """Return the chance of a value above `statistic`: the regularised upper incomplete gamma function.

    >>> round(chi_square_p(3.841459, 1), 6), round(chi_square_p(18.307038, 10), 6)
    (0.05, 0.05)
    """
    if statistic <= 0:
        return 1.0
    a, x = df / 2, statistic / 2
    if df == 1:
        return math.erfc(math.sqrt(x))
    scale = math.exp(a * math.log(x) - x - _log_gamma(a))
    if x < a + 1:  # the lower tail's power series converges quickly here
        term = total = 1 / a
        while term > PRECISION * total:
            a += 1
            term *= x / a
            total += term
        return 1.0 - scale * total
    # Elsewhere the upper tail's continued fraction does, by Lentz's method.
    b = x + 1 - a
    c, d = math.inf, 1 / b
    fraction, i = d, 0
    while abs(c * d - 1) > PRECISION and i < 10_000:
        i += 1
        b += 2
        c, d = b + i * (a - i) / c, 1 / (b + i * (a - i) * d)
        fraction *= c * d
    return scale * fraction


@jitable
def _log_gamma(a: float) -> float:
    """Stirling's series. Python's own `lgamma` and the compiled one differ in their last digits."""
    shifted = 1.0
    while a < 15:
        shifted *= a
        a += 1
    s = 1 / (a * a)
    series = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s / 1680))) / a
    return (a - 0.5) * math.log(a) - a + 0.5 * math.log(2 * math.pi) + series - math.log(shifted)


@jitable
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """Four running sums keep the processor busy, and add up in the same order compiled or plain."""
    s0 = s1 = s2 = s3 = 0.0
    for block in range(len(a) // 4):
        i = 4 * block
        s0 += a[i] * b[i]
        s1 += a[i + 1] * b[i + 1]
        s2 += a[i + 2] * b[i + 2]
        s3 += a[i + 3] * b[i + 3]
    for i in range(len(a) // 4 * 4, len(a)):
        s0 += a[i] * b[i]
    return s0 + s1 + s2 + s3


@jitable
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@jitable
def centre(vector: np.ndarray) -> None:
    total = 0.0
    for i in range(len(vector)):
        total += vector[i]
    mean = total / len(vector)
    for i in range(len(vector)):
        vector[i] -= mean


@jitable
def take_out(matrix: np.ndarray, count: int, start: int, stop: int) -> int:
    """Make the first `count` vectors orthonormal, take them out of the others, and return their rank.

    A vector that adds nothing to those before it becomes zero.
    """
    rank = 0
    for i in range(count):
        vector = matrix[i, start:stop]
        square = dot(vector, vector)
        scale = 1 / math.sqrt(square) if square > ROUNDING * len(vector) else 0.0
        for row in range(len(vector)):
            vector[row] *= scale
        if scale > 0:
            rank += 1
            for j in range(i + 1, len(matrix)):
                later = matrix[j, start:stop]
                add_scaled(later, -dot(vector, later), vector)
    return rank
