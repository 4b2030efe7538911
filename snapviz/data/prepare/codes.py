"""Whole numbers that are codes for groups.

Along an amount, the mean of any other column changes smoothly. Along codes for groups it jumps about,
and a slope would leave most of the confounding in place.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from snapviz.data.prepare.columns import SAMPLE_ROWS, scores_of, some_rows
from snapviz.stats.least_squares import LeastSquares, regress

GROUPS = re.compile(
    r"\b(region|site|cent(re|er)|clinic|hospital|country|state|city|district|group|arm|race|ethnicity"
    r"|type|category|batch|condition|status|occupation|industry|sector|department|brand|species|code)\b"
)
_CHANCE = 1e-5
# Beyond this many pairs of columns, only those named like groups are looked at.
_MAX_PAIRS = 50_000
# Up to this many values, codes may line up by chance, so one column that jumps is enough.
_FEW = 8


def find_codes(values: np.ndarray, candidates: Mapping[int, str], others: Sequence[int]) -> Iterator[int]:
    """Yield each candidate that acts as codes. `candidates` gives the words in each one's name."""
    if len(candidates) * len(others) > _MAX_PAIRS:
        likely = [(position, words) for position, words in candidates.items() if GROUPS.search(words)]
        candidates = dict(likely[: _MAX_PAIRS // len(others)])
    if not candidates:
        return
    sample = some_rows(len(values))
    usual = scores_of(values[sample[:, None], others])
    for position, words in candidates.items():
        column, scores, named = values[sample, position], usual, bool(GROUPS.search(words))
        if len(sample) < len(values) and len(np.unique(column)) > SAMPLE_ROWS / 10:
            # Among thousands of groups, a random sample would hold one row of each.
            rows = np.argpartition(values[:, position], SAMPLE_ROWS)[:SAMPLE_ROWS]
            column, scores = values[rows, position], scores_of(values[rows[:, None], others])
        if _jumps(column, scores, others.index(position), named):
            yield position


def thins_out(present: np.ndarray) -> bool:
    """Do the values grow rare towards an end, as counts and measurements do? Codes fill their range.

    >>> thins_out(np.repeat([0, 1, 2, 3], [70, 20, 8, 2])), thins_out(np.arange(100) % 20)
    (True, False)
    """
    if not len(present) or (present.min() > 0 and len(np.unique(present)) <= _FEW):
        return False
    shares = np.histogram(present, 5)[0] / len(present)
    return bool(min(shares[0], shares[-1]) < 0.07)


def _jumps(column: np.ndarray, scores: np.ndarray, own: int, named_like_groups: bool) -> bool:
    order = np.argsort(column, kind="stable")[: np.count_nonzero(~np.isnan(column))]
    levels, starts, counts = np.unique(column[order], return_index=True, return_counts=True)
    if not 3 <= len(levels) <= len(order) / 1.9 or levels[0] < -1:
        return False
    scores = scores[order]
    scores[:, own] = 0
    scores -= scores.mean(axis=0)
    means = np.add.reduceat(scores, starts) / counts[:, None]
    between, spare = counts @ means**2, len(order) - len(levels)
    noise = np.maximum(np.einsum("ij,ij->j", scores, scores) - between, 0) / spare
    like_an_amount = not named_like_groups and thins_out(column[order])
    if len(levels) > _FEW and not named_like_groups:
        # Von Neumann's ratio, less noise: 1 if neighbours are no more alike than any two, else near 0.
        pairs, chance = 1 / (1 / counts[1:] + 1 / counts[:-1]), (len(levels) - 1) * noise
        steps = (pairs @ np.diff(means, axis=0) ** 2 - chance) / (2 * pairs.sum())
        spread = (between - chance) / len(order)
        related = _beyond_chance(between, len(levels) - 1, noise, spare)
        # Codes that were given out in order of size thin out too, but a confounder makes two columns jump.
        glaring = (steps[related & (noise > 1e-6)] > 0.25).sum() > 1 and np.ptp(levels) < 1.5 * len(levels)
        # Schools are numbered by district, so a column or two may change smoothly along codes all the same.
        jumps = related.any() and np.median(steps[related] / spread[related]) > 0.5
        return bool(jumps and (glaring or not like_an_amount))
    if like_an_amount:
        return False
    degree, least = (1, 0.0) if named_like_groups else (1, 0.1) if len(levels) <= 4 else (2, 0.05)
    roots = np.sqrt(counts)[:, None]
    curve = np.linalg.qr(np.vander((levels - levels.mean()) / levels.std(), degree + 1, True) * roots)[0]
    departure = between - ((curve.T @ (means * roots)) ** 2).sum(axis=0)
    # A column that was computed from this one, such as a threshold, shows nothing.
    telling = (departure > least * between) & (noise > 1e-6)
    if not named_like_groups:
        # Counts and doses such as 0, 10, 50 often bend; they seldom turn back.
        steps = np.diff(means[counts >= 5], axis=0)
        telling &= np.abs(steps.sum(axis=0)) < 0.8 * np.abs(steps).sum(axis=0)
    return bool(_beyond_chance(departure * telling, len(levels) - degree - 1, noise, spare).any())


def _beyond_chance(squares: np.ndarray, freedom: int, noise: np.ndarray, spare: int) -> np.ndarray:
    statistic = squares / freedom / np.maximum(noise, 1e-12)
    if not (statistic > 1 + 4 * np.sqrt(2 / freedom)).any():
        return np.zeros(len(squares), bool)
    from scipy.special import fdtrc

    return fdtrc(freedom, spare, statistic) < _CHANCE / len(squares)


def explains(block: np.ndarray, given: np.ndarray, scores: np.ndarray) -> bool:
    """Does the block explain, beyond chance, any of `scores` that the `given` columns leave?"""
    both = np.hstack([given, block])
    freedom, spare = (rank := LeastSquares.on(both).rank) - LeastSquares.on(given).rank, len(both) - rank
    if freedom < 1 or spare < 4 * rank:
        return False
    before, after = ((regress(each, scores)[1] ** 2).sum(axis=0) for each in (given, both))
    return bool(_beyond_chance((before - after) * (after > 1e-6), freedom, after / spare, spare).any())
