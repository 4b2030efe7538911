"""Filling gaps with draws from each row's conditional distribution, which keeps the covariances.

Means or predictions would not: the tests would find dependences that are not there. The model is Gaussian,
fitted by stochastic EM. A category takes part as its levels' scores, and each of its gaps then gets the
level of a row for which the model predicts much the same (predictive mean matching; Little 1988).
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from snapviz.data.prepare.indicators import neighbourhoods
from snapviz.data.prepare.scores import Scores
from snapviz.data.table import Levels
from snapviz.stats.least_squares import LeastSquares

# Keeps the covariance invertible when some columns are copies or combinations of others.
RIDGE = 1e-10
MAX_ROUNDS = 30
MAX_JOINT_COLUMNS = 300
LOCAL_ROUNDS = 5
# A long table's model is first fitted to a tenth of its rows, and no fewer than this.
PILOT_ROWS = 10_000
ROWS_AT_ONCE, CELLS_AT_ONCE = 1000, 1_000_000
# So many gaps at a time look for their match among so many rows, drawn afresh.
GAPS_AT_ONCE, DONORS = 256, 512


def fill_gaps(values: np.ndarray, levels: Sequence[Levels]) -> None:
    """Replace each NaN in place. The same values always get the same draws."""
    rng, missing, scoring = np.random.default_rng(0), np.isnan(values), Scores(values, levels)
    joint = scoring.widths.sum() <= min(MAX_JOINT_COLUMNS, len(values) / 4)
    scores, gaps = scoring.matrix("C" if joint else "F"), np.repeat(missing, scoring.widths, axis=1)
    if joint:
        if (sparse := gaps.mean(axis=0) > 0.5).any():
            _fill_locally(scores, gaps & sparse, rng)  # from zeros, EM would take hundreds of rounds
        precision = _fill_jointly(scores, gaps, rng)
    else:
        expected = _fill_locally(scores, gaps, rng)
    for column, (start, end) in enumerate(pairwise([0, *scoring.widths.cumsum()])):
        rows, block = np.flatnonzero(missing[:, column]), slice(start, end)
        if column not in scoring.categories:
            values[rows, column] = scores[rows, start] * scoring.scales[column] + scoring.means[column]
        elif len(rows):
            predicted = scores @ _slopes(precision, block) if joint else expected[:, block]
            codes, features = scoring.categories[column]
            values[rows, column] = drawn = codes[_matches(predicted, missing[:, column], rng)]
            scores[rows, block] = features[drawn]  # so that the next category agrees with this one


def _fill_jointly(scores: np.ndarray, gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw all gaps from one model, and return its precision."""
    count = max(PILOT_ROWS, len(scores) // 10)
    if len(scores) <= 2 * count:
        return _settle(scores, gaps, _model(scores), rng)[1]
    # Rows far out, such as a rare level's, are more often taken and count for less. A model that had met
    # none of them would predict wildly there.
    sizes = np.einsum("ij,ij->i", scores, scores) + scores.shape[1]
    chances = np.minimum(count * sizes / sizes.sum(), 1)
    rows = rng.random(len(scores)) < chances
    pilot, weights = scores[rows], 1 / chances[rows]
    return _settle(scores, gaps, _settle(pilot, gaps[rows], _model(pilot, weights), rng, weights), rng)[1]


def _settle(
    scores: np.ndarray,
    gaps: np.ndarray,
    model: tuple[np.ndarray, np.ndarray],
    rng: np.random.Generator,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw and fit in turn until no column's residual variance still falls; return the last model."""
    slight = min(0.05, 4 / np.sqrt(len(scores)))  # the more rows, the smaller an error that tests would see
    for _ in range(MAX_ROUNDS):
        _draw(scores, gaps, *model, rng)
        before, model = model, _model(scores, weights)
        if (model[1].diagonal() < (1 + slight) * before[1].diagonal()).all():
            break
    return model


def _model(scores: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and the precision."""
    means = np.average(scores, axis=0, weights=weights)
    rooted = scores if weights is None else scores * np.sqrt(weights / weights.mean())[:, None]
    covariance = rooted.T @ rooted / len(scores) - np.outer(means, means) + RIDGE * np.eye(len(means))
    root = np.linalg.inv(np.linalg.cholesky(covariance))
    return means, root.T @ root


def _slopes(precision: np.ndarray, block: slice) -> np.ndarray:
    """Of a block of scores on all the others."""
    slopes = -np.linalg.solve(precision[block, block], precision[block]).T
    slopes[block] = 0
    return slopes


def _draw(
    scores: np.ndarray, gaps: np.ndarray, means: np.ndarray, precision: np.ndarray, rng: np.random.Generator
) -> None:
    """Redraw all the gaps of each row together, given the rest of the row."""
    counts, width = np.count_nonzero(gaps, axis=1), len(means)
    # Rows go together with those that lack about as much, and are padded with gaps that depend on nothing.
    left = np.argsort(counts, kind="stable")[np.sum(counts == 0) :]
    padded = block_diag(precision, np.eye(width))
    while len(left):
        step = 1 + CELLS_AT_ONCE // (counts[left[:ROWS_AT_ONCE][-1]] ** 2)
        rows, left = np.split(left, [min(step, ROWS_AT_ONCE)])
        part, most = scores.take(rows, axis=0), counts[rows[-1]]
        cells = np.flatnonzero(gaps.take(rows, axis=0))
        real = np.arange(most) < counts[rows, None]
        places, (pulls, noise) = np.tile(width + np.arange(most), (len(rows), 1)), np.zeros((2, *real.shape))
        places[real], pulls[real] = cells % width, ((part - means) @ precision).take(cells)
        noise[real] = rng.normal(size=len(cells))
        moves = _moves(padded, places.T.copy(), pulls.T.copy(), noise.T.copy())
        part.reshape(-1, copy=False)[cells] += moves.T[real]
        scores[rows] = part


def _moves(precision: np.ndarray, places: np.ndarray, pulls: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return L⁻ᵀ (noise - L⁻¹ pulls), where L Lᵀ is the precision among one row's `places`.

    All are gaps × rows. Each step of Cholesky's method is taken for every row at once, since LAPACK spends
    far longer on starting so small a problem than on solving it.
    """
    count, starts = len(places), places * len(precision)
    lower = np.empty((count + 1, *places.shape))  # with the pulls as a last row, which becomes L⁻¹ pulls
    for j in range(count):
        column = np.vstack([precision.take(starts[j] + places[j:]), pulls[j]])
        column -= np.einsum("ikr,kr->ir", lower[j:, :j], lower[j, :j])
        lower[j:, j] = column / np.sqrt(column[0])
    moves = noise - lower[count]
    for j in reversed(range(count)):
        moves[j] /= lower[j, j]
        moves[:j] -= lower[j, :j] * moves[j]
    return moves


def _fill_locally(scores: np.ndarray, gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With too many columns for one model, draw each in turn from those that correlate most with it.

    Return what those predict, in every row of the columns that have gaps.
    """
    expected, products = np.zeros(scores.shape, order="F"), scores.T @ scores
    norms = np.sqrt(products.diagonal()).clip(RIDGE)
    near = neighbourhoods(products / norms / norms[:, None], len(scores) - gaps.sum(axis=0).max())
    for _ in range(LOCAL_ROUNDS):
        for column in np.flatnonzero(gaps.any(axis=0)):
            missing, others = gaps[:, column], near[column][near[column] != column]
            own = np.vstack([np.ones(len(scores)), scores.T[others], scores[:, column]])
            unseen = own.compress(missing, axis=1)
            seen = len(scores) - unseen.shape[1]
            products = (own @ own.T - unseen @ unseen.T) / seen
            weights = LeastSquares(products[:-1, :-1]).slopes(products[:-1, -1])
            left = max(products[-1, -1] - weights @ products[:-1, -1], 0)
            spread = np.sqrt(left * seen / max(1, seen - len(weights)))
            expected[:, column] = weights @ own[:-1]
            scores[missing, column] = rng.normal(weights @ unseen[:-1], spread)
    return expected


def _matches(predicted: np.ndarray, missing: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return, for each row that is missing, one that is not and whose prediction is close."""
    seen, gaps, matches = np.flatnonzero(~missing), np.flatnonzero(missing), []
    for start in range(0, len(gaps), GAPS_AT_ONCE):
        donors = rng.choice(seen, min(DONORS, len(seen)), replace=False)
        wanted, offered = (
            # Without the jitter, one donor would win every tie.
            predicted.take(rows, axis=0) + 0.001 * rng.random((len(rows), predicted.shape[1]))
            for rows in (gaps[start : start + GAPS_AT_ONCE], donors)
        )
        # The donor with the largest product of these is the nearest.
        wanted = np.vstack([wanted.T, np.ones(len(wanted))])
        offered = np.vstack([offered.T, -np.einsum("ij,ij->i", offered, offered) / 2])
        matches.append(donors[(wanted.T @ offered).argmax(axis=1)])
    return np.concatenate(matches)
