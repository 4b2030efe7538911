"""Numbers that measure nothing: codes for groups, codes for "missing" such as -99, and slips.

Along an amount, the mean of any other column changes smoothly. Along codes for groups it jumps about,
and a slope would leave most of the confounding in place.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

GROUPS = re.compile(
    r"\b(region|site|cent(re|er)|clinic|hospital|country|state|city|district|group|arm|race|ethnicity"
    r"|type|category|batch|condition|status|occupation|industry|sector|department|brand|species|code)\b"
)
_SAMPLE_ROWS = 5000
_LEVEL_ROWS = 5
_CHANCE = 1e-5
# Beyond this many pairs of columns, only those named like groups are looked at.
_MAX_PAIRS = 50_000

_NINES = [10**digits - 1 for digits in range(2, 10)]
_LONG = {
    *(nines - less for nines in _NINES for less in range(4)),
    *(nines // 9 * digit for nines in _NINES for digit in (7, 8)),
    *(float(f"{nines}.{decimals}") for nines in _NINES[:4] for decimals in (9, 99)),
}
_LONG_CODES = frozenset(sign * code for code in _LONG for sign in (-1, 1))
_CODES = _LONG_CODES | {7, 8, 9, *range(-9, 0)}
# A value that is no known code must be this many times the width of the rest away from them.
WILD = 10
# At most this many different values are taken off each end.
_MOST = 6


def find_codes(
    values: np.ndarray, candidates: Mapping[int, str], others: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """Yield each candidate that acts as codes, with the column that shows it best.

    `candidates` gives the words in the name of each column of whole numbers.
    """
    if len(candidates) * len(others) > _MAX_PAIRS:
        named = [(position, words) for position, words in candidates.items() if GROUPS.search(words)]
        candidates = dict(named[: _MAX_PAIRS // len(others)])
    if not candidates:
        return
    rows = np.random.default_rng(0).permutation(len(values))[:_SAMPLE_ROWS]
    sample = values[np.sort(rows)]
    scores = _scores(sample[:, others])
    for position, words in candidates.items():
        evidence = _jumps(sample[:, position], scores, bool(GROUPS.search(words)))
        if evidence.any():
            yield position, others[int(evidence.argmax())]


def _scores(block: np.ndarray) -> np.ndarray:
    """Standardise, with gaps at the mean and long tails cut so that no single row decides."""
    gaps = np.isnan(block)
    means = np.nansum(block, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    centred = np.where(gaps, 0, block - means)
    return np.clip(centred / np.maximum(centred.std(axis=0), 1e-300), -4, 4)


def _jumps(column: np.ndarray, scores: np.ndarray, named_like_groups: bool) -> np.ndarray:
    """Return for each of `scores` the F statistic of its departure from a smooth curve, or 0 if slight."""
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    filled = counts >= _LEVEL_ROWS
    if filled.sum() < 3 or counts[filled].sum() < 0.8 * counts.sum() or levels[0] < -1:
        return np.zeros(1)
    levels, counts = levels[filled], counts[filled]
    # The more values there are, the more an amount's curve may bend, and the less of it codes can fit.
    degree, least = (1, 0.1) if len(levels) <= 4 else (2, 0.05) if len(levels) <= 8 else (3, 0.3)
    if named_like_groups:
        degree, least = 1, 0.0
    members = column == levels[:, None]
    roots = np.sqrt(counts)[:, None]
    means = members @ scores / roots
    curve = np.linalg.qr(np.vander((levels - levels.mean()) / levels.std(), degree + 1, True) * roots)[0]
    fitted, explained = (curve.T @ means) ** 2, (means**2).sum(axis=0)
    between, departure = explained - fitted[0], explained - fitted.sum(axis=0)
    within = np.einsum("i,ij,ij->j", members.any(axis=0), scores, scores) - explained
    freedom, spare = len(levels) - degree - 1, counts.sum() - len(levels)
    statistic = departure / freedom / np.maximum(within / spare, 1e-12)
    # A column that was computed from this one, such as a threshold, shows nothing.
    telling = (departure > least * between) & (within > 1e-6 * counts.sum()) & (statistic > 1)
    if not named_like_groups and (len(levels) > 4 or np.ptp(np.diff(levels))):
        # Counts and doses such as 0, 10, 50 often bend; they seldom turn back.
        steps = np.diff(means / roots, axis=0)
        telling &= np.abs(steps.sum(axis=0)) < 0.8 * np.abs(steps).sum(axis=0)
    if telling.any():
        from scipy.special import fdtrc

        telling &= fdtrc(freedom, spare, statistic) < _CHANCE / scores.shape[1]
    return statistic * telling


def may_have_outlying(sample: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """Say which columns need a closer look, from their ends and a few rows sorted with any gaps last."""
    seen, columns = (~np.isnan(sample)).sum(axis=0), np.arange(sample.shape[1])
    middle = sample[seen - 1 - seen // 8, columns] - sample[seen // 8, columns]
    return np.isin(lows, list(_CODES)) | np.isin(highs, list(_CODES)) | ~(highs - lows <= WILD * middle)


def outlying_values(present: np.ndarray, wild: bool) -> list[float]:
    """Return the codes that lie apart at either end of a column, and if `wild` any value very far out.

    >>> outlying_values(np.array([*range(18, 90), 998, 999, -8, -8, -9]), wild=True)
    [-9.0, -8.0, 998.0, 999.0]
    """
    values, counts = np.unique(present.clip(-1e300, 1e300), return_counts=True)
    below = _apart(values, counts, wild)
    above = _apart(values[below:][::-1], counts[below:][::-1], wild)
    if above and not below:
        below = _apart(values[:-above], counts[:-above], wild)
    return [*values[:below].tolist(), *values[len(values) - above :].tolist()]


def _apart(values: np.ndarray, counts: np.ndarray, wild: bool) -> int:
    """Return how many of the first values, which may rise or fall, do not belong with the others."""
    end = len(values)
    while end > 3 and values[end - 1] in _LONG_CODES:
        end -= 1
    for count in range(min(_MOST, end - 2), 0, -1):
        outer, rest, cells = set(values[:count].tolist()), values[count:end], counts[:count].sum()
        gap, width = abs(rest[0] - values[count - 1]), abs(rest[-1] - rest[0])
        negative = max(outer) < 0 <= rest.min()
        isolated = len(rest) >= 4 and gap > 2.5 * np.abs(np.diff(rest[:4])).max()
        heaped = cells >= 5 and gap > width / 4 and "9" in str(values[0])
        if outer <= _LONG_CODES and (gap > 2 * width or negative):
            return count
        telling = heaped or (negative and cells >= 3)
        if outer <= _CODES and isolated and telling and cells < counts.sum() / 2:
            return count
        if wild and len(rest) >= 20 and gap > WILD * width and cells <= counts.sum() / 20:
            return count
    return 0
