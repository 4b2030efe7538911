"""Whole numbers that are codes for groups.

Along an amount, the mean of any other column changes smoothly. Along codes for groups it jumps about,
and a slope would leave most of the confounding in place.
"""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from snapviz.data.prepare.columns import SAMPLE_ROWS, Columns, scores_of, some_rows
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
# Scores count if they explain this many times what the best of random ones would. Weaker ones fit noise.
_CLEAR = 1.5
# A value counts as at least so many rows, and a level as this share of them, so that one row cannot decide.
_FEWEST_ROWS, _LEAST_SHARE = 5, 1 / 50
_ROUNDS = 5


def find_codes(columns: Columns, candidates: Mapping[int, str]) -> Iterator[int]:
    """Yield each candidate that acts as codes. `candidates` gives the words in each one's name."""
    values, others = columns.values, columns.usable
    if len(candidates) * len(others) > _MAX_PAIRS:
        likely = [(position, words) for position, words in candidates.items() if GROUPS.search(words)]
        candidates = dict(likely[: _MAX_PAIRS // len(others)])
    if not candidates:
        return
    nominal = [at for at, position in enumerate(others) if columns.is_nominal(position)]

    def look_at(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        block = values[rows[:, None], others]
        return rows, scores_of(block), [_ranks(block[:, at]) for at in nominal]

    usual = look_at(sample := some_rows(len(values)))
    for position, words in candidates.items():
        rows, scores, categories = usual
        if len(sample) < len(values) and len(np.unique(values[sample, position])) > SAMPLE_ROWS / 10:
            # Among thousands of groups, a random sample would hold one row of each.
            lowest = np.argpartition(values[:, position], SAMPLE_ROWS)[:SAMPLE_ROWS]
            rows, scores, categories = look_at(lowest)
        column = values[rows, position]
        if categories:
            ranks = _ranks(column)
            scores[:, nominal] = np.transpose([_scored_by(ranks, category) for category in categories])
        if _jumps(column, scores, others.index(position), nominal, bool(GROUPS.search(words))):
            yield position


def _ranks(column: np.ndarray) -> np.ndarray:
    return np.unique(column, return_inverse=True)[1]


def _scored_by(column: np.ndarray, category: np.ndarray) -> np.ndarray:
    """Give a category's levels scores that differ between a column's values, or zeros if none clearly do.

    Its own codes follow the alphabet, and would make any amount that it goes with seem to jump. These come
    from reciprocal averaging, which starts from a line and so prefers it among scores that do as well.
    Both are given as ranks.
    """
    rows, levels = np.bincount(column), np.bincount(category)
    counts = np.bincount(column * len(levels) + category, minlength=len(rows) * len(levels))
    excess = counts.reshape(len(rows), -1) - np.outer(rows, levels) / len(column)
    rows, levels = rows.clip(_FEWEST_ROWS), levels.clip(_LEAST_SHARE * len(column))
    means = np.arange(len(rows), dtype=float)
    for _ in range(_ROUNDS):
        scores = means @ excess / levels
        means = excess @ scores / rows
    explained = len(column) * (scores @ (means @ excess))
    by_chance = (np.sqrt(len(rows)) + np.sqrt(len(levels))) ** 2 * (scores**2 @ levels)
    if explained <= _CLEAR * by_chance:
        return np.zeros(len(column))
    return scores_of(scores[category, None])[:, 0]


def thins_out(present: np.ndarray) -> bool:
    """Do the values grow rare towards an end, as counts and measurements do? Codes fill their range.

    >>> thins_out(np.repeat([0, 1, 2, 3], [70, 20, 8, 2])), thins_out(np.arange(100) % 20)
    (True, False)
    """
    if not len(present) or (present.min() > 0 and len(np.unique(present)) <= _FEW):
        return False
    shares = np.histogram(present, 5)[0] / len(present)
    return bool(min(shares[0], shares[-1]) < 0.07)


def _jumps(
    column: np.ndarray, scores: np.ndarray, own: int, fitted: list[int], named_like_groups: bool
) -> bool:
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
        # Scores that were fitted to this column do not count: hospitals differ in who gives a rating of 10.
        large = np.delete(related & (noise > 1e-6) & (steps > 0.25), fitted)
        glaring = large.sum() > 1 and np.ptp(levels) < 1.5 * len(levels)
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
