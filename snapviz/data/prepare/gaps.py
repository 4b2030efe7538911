"""Which rows and columns to use when values are missing, and filling the gaps that remain.

Gaps get draws from each row's conditional distribution, which keeps the covariances. Means or predictions
would not: the tests would find dependences that are not there. The model is Gaussian, by stochastic EM.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from snapviz.data.limits import MIN_ROWS, check_rows
from snapviz.data.notices import Notice, Topic
from snapviz.data.prepare.cells import BLANK
from snapviz.data.prepare.columns import Columns
from snapviz.data.prepare.indicators import expand, neighbourhoods
from snapviz.data.prepare.skipped import LEAST_TO_FILL
from snapviz.data.table import Levels, Table
from snapviz.errors import SnapvizError
from snapviz.stats.least_squares import regress
from snapviz.words import counted, listed

# Incomplete rows are dropped if they are at most this share; beyond it their gaps are filled.
FEW_ROWS = 0.1

# Keeps the covariance invertible when some columns are copies or combinations of others.
RIDGE = 1e-10
MAX_ROUNDS = 30
MAX_JOINT_COLUMNS = 300


@dataclass(frozen=True)
class Plan:
    """The columns to use and the rows to drop, with the reasons. Equal plans give equal tables."""

    columns: tuple[int, ...]
    dropped_rows: bytes
    set_aside: tuple[tuple[str, Notice], ...]
    notices: tuple[Notice, ...]
    skipped: tuple[str, ...]  # whose gaps are answers
    groups: tuple[str, ...]
    exogenous: frozenset[str]


def plan_gaps(source: Columns, targets: Collection[str]) -> Plan:
    """Drop rows that lack a target, then nearly empty columns, then incomplete rows if they are few."""
    set_aside = {name: why for name, why in source.reserve.items() if name not in targets} | source.set_aside
    for name, gate in source.gates.items():
        if gate in targets and name not in targets:
            set_aside[name] = Notice(Topic.GAPS, [gate], f"it is given for only some levels of '{gate}'")
    # What was made from a target would explain it away.
    unused = {name for name, part in source.made_from.items() if part in targets or part in set_aside}
    unused = unused.difference(targets).union(set_aside)
    columns = {name: i for i, name in enumerate(source.names) if name not in unused}
    skipped = sorted(source.skipped.intersection(columns).difference(targets))
    gaps = {name: np.isnan(source.values[:, columns[name]]) for name in source.gaps if name in columns}
    gaps = {name: missing for name, missing in gaps.items() if name not in skipped}
    for name in source.unanswered.keys() & set(targets):
        codes = [(source.levels_of(name) or ()).index(level) for level in source.unanswered[name]]
        gaps[name] = np.isnan(source[name]) | np.isin(source[name], codes)
    total = len(source.values)
    dropped = np.zeros(total, bool)
    causes = sorted(gaps.keys() & set(targets))
    for name in causes:
        dropped |= gaps[name]
    rows = total - int(dropped.sum())
    check_rows(rows, f"Gaps in {listed(causes, quote=True)} leave")

    incomplete = dropped.copy()
    others = []
    for name, missing in sorted(gaps.items()):
        count = int((missing & ~dropped).sum())
        if count > rows / 2 and rows - count < max(MIN_ROWS, LEAST_TO_FILL * rows):
            set_aside[name] = Notice(Topic.GAPS, (), f"it is mostly empty ({count:,} of {rows:,} rows)")
            del columns[name]
        elif count:
            incomplete |= missing
            others.append(name)
    complete = total - int(incomplete.sum())
    fill = complete < max(MIN_ROWS, (1 - FEW_ROWS) * rows)
    if not fill:
        dropped, rows, causes = incomplete, complete, sorted(name for name in gaps if name in columns)

    notices = []
    if rows < total:
        names = listed(causes, quote=True, most=20)
        lost = "one has" if total - rows == 1 else f"{total - rows:,} have"
        text = f"Used {rows:,} of {total:,} rows. The other {lost} gaps in {names}."
        notices.append(Notice(Topic.GAPS, causes, text))
    if fill:
        cells = sum(int((gaps[name] & ~dropped).sum()) for name in others)
        text = (
            f"Only {complete:,} of {rows:,} rows are complete, so all {rows:,} are used, and for the search "
            f"{counted(cells, 'gap')} in {listed(others, quote=True, most=20)} got values drawn to fit "
            "the rest of their rows. This assumes that gaps do not depend on the values that are missing."
        )
        notices.append(Notice(Topic.GAPS, others, text))
    if skipped:
        text = (
            f"The gaps in {listed(skipped, quote=True, most=20)} count as an answer of their own, as to a "
            "question that did not apply. Among numbers they hold the mean, and another column marks them."
        )
        notices.append(Notice(Topic.GAPS, skipped, text))
    return Plan(
        tuple(columns.values()),
        np.flatnonzero(dropped).tobytes(),
        tuple(sorted(set_aside.items())),
        tuple(notices),
        tuple(skipped),
        tuple(group.name for group in source.design.groups if group.name not in targets),
        frozenset(source.exogenous.difference(targets)),
    )


def complete_table(source: Columns, plan: Plan) -> Table:
    """Carry out a plan. The source's values are shared, not copied, if it changes nothing."""
    values, columns, set_aside = source.values, list(plan.columns), dict(plan.set_aside)
    levels = list(source.levels)
    gappy = any(source.names[i] in source.gaps for i in columns)
    rows = np.delete(np.arange(len(values)), np.frombuffer(plan.dropped_rows, dtype=np.intp))
    # Counts of zero and missing weights have cost rows too.
    fewer = bool(plan.dropped_rows) or any(why.kind is Topic.ROWS for why in set_aside.values())
    for i in plan.columns if fewer else ():
        if _is_constant(values[rows[:100], i]) and _is_constant(values[rows, i]):
            columns.remove(i)
            if source.names[i] not in source.made_from:
                set_aside[source.names[i]] = Notice(
                    Topic.CONSTANT, (), "it never varies in the rows that are used"
                )
    if not columns:
        reasons = listed([f"'{name}' ({why})" for name, why in set_aside.items()], most=3)
        raise SnapvizError(f"No column can be used: {reasons}. Check the header row and the column types.")
    if gappy or fewer or len(columns) < len(source.names):
        values = np.empty((len(rows), len(columns)), order="F")
        for column, i in zip(values.T, columns, strict=True):
            source.values[:, i].take(rows, out=column, mode="clip")  # this mode needs no buffer
    ordered = set(source.ordered)
    for column, i in zip(values.T, columns, strict=True) if gappy or fewer else ():
        names = levels[i]
        if source.names[i] in plan.skipped:
            ordered.discard(source.names[i])
            column[np.isnan(column)] = len(names) if names else np.nanmean(column)
            names = levels[i] = names and (*names, BLANK)
        if names and fewer:
            present = ~np.isnan(column)
            codes = column[present].astype(int)
            used = np.bincount(codes, minlength=len(names)) > 0
            column[present], levels[i] = used.cumsum()[codes] - 1, tuple(compress(names, used))
    kept_levels = tuple(levels[i] for i in columns)
    observed = None
    if gappy and np.isnan(values).any():
        observed = ~np.isnan(values)
        fill_gaps(values, kept_levels)
    kept = tuple(source.names[i] for i in columns)
    design = replace(
        source.design, groups=tuple(each for each in source.design.groups if each.name in plan.groups)
    )
    return Table(
        kept,
        values,
        kept_levels,
        observed,
        (*source.notices, *plan.notices),
        set_aside,
        source.logged,
        ordered=tuple(sorted(ordered.intersection(kept))),
        made_from=source.made_from,
        exogenous=tuple(sorted(plan.exogenous.intersection(kept))),
        design=design.take(rows) if plan.dropped_rows else design,
    )


def _is_constant(column: np.ndarray) -> bool:
    present = column[~np.isnan(column)]
    return bool((present == present[:1]).all())


def fill_gaps(values: np.ndarray, levels: Sequence[Levels]) -> None:
    """Replace each NaN in place. The same values always get the same draws."""
    rng = np.random.default_rng(0)
    scores, owners = expand(values, levels)
    scores = values.copy(order="F") if scores is values else scores
    gaps = np.isnan(scores)
    means, scales = _standardise(scores, gaps)
    joint = len(owners) <= min(MAX_JOINT_COLUMNS, len(values) / 4)
    expected = (_fill_jointly if joint else _fill_locally)(scores, gaps, rng)

    categorical = np.array([levels[owner] is not None for owner in owners])
    for column in np.unique(owners[categorical & gaps.any(axis=0)]):
        block, rows = np.flatnonzero(owners == column), np.flatnonzero(np.isnan(values[:, column]))
        cells = np.ix_(rows, block)
        codes = _draw_levels(expected[cells] * scales[block] + means[block], len(levels[column] or ()), rng)
        values[rows, column] = codes
        drawn = codes[:, None] == np.arange(1, len(block) + 1) if len(block) > 1 else codes[:, None]
        scores[cells] = (drawn - means[block]) / scales[block]
    if joint and gaps[:, categorical].any():
        # Numbers that are missing beside a category must agree with the level that it got.
        _draw(scores, gaps & ~categorical, _precision(scores, scores.T @ scores), rng)
    for feature in np.flatnonzero(~categorical & gaps.any(axis=0)):
        missing = gaps[:, feature]
        values[missing, owners[feature]] = scores[missing, feature] * scales[feature] + means[feature]


def _standardise(matrix: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn each column into scores in place, with zero for its gaps; return the means and scales."""
    means, scales = np.empty((2, matrix.shape[1]))
    for j, (column, missing) in enumerate(zip(matrix.T, gaps.T, strict=True)):
        rows = np.flatnonzero(missing)
        column[rows] = 0
        means[j] = column.sum() / (len(column) - len(rows))
        column -= means[j]
        column[rows] = 0
        scales[j] = np.sqrt(column @ column / (len(column) - len(rows)))
        column /= scales[j]
    return means, scales


def _fill_jointly(scores: np.ndarray, gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Fit and draw in turn until no column's residual variance still falls; return the expected values."""
    gappy = np.flatnonzero(gaps.any(axis=0))
    products = scores.T @ scores
    precision = _precision(scores, products)
    for _ in range(MAX_ROUNDS):
        expected = _draw(scores, gaps, precision, rng)
        if len(gappy) > len(products) / 4:
            products = scores.T @ scores
        else:
            changed = scores[:, gappy].T @ scores
            products[gappy], products[:, gappy] = changed, changed.T
        before, precision = precision, _precision(scores, products)
        if (precision.diagonal() < 1.05 * before.diagonal()).all():
            break
    return expected


def _precision(scores: np.ndarray, products: np.ndarray) -> np.ndarray:
    means = scores.mean(axis=0)
    covariance = products / len(scores) - np.outer(means, means)
    root = np.linalg.inv(np.linalg.cholesky(covariance + RIDGE * np.eye(len(means))))
    return root.T @ root


def _draw(
    scores: np.ndarray, gaps: np.ndarray, precision: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Redraw all the gaps of each row together, given the rest of the row; return the expected values."""
    expected = np.zeros(scores.shape, order="F")
    gappy = np.flatnonzero(gaps.any(axis=0))
    gaps = np.ascontiguousarray(gaps[:, gappy])
    pulls = scores @ precision[:, gappy]
    pulls -= scores.mean(axis=0) @ precision[:, gappy]
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count * len(gappy) // 2_000_000):
            places = np.nonzero(gaps[rows])[1].reshape(len(rows), count)
            missing = gappy[places]
            block = precision[missing[:, :, None], missing[:, None, :]]
            pull = pulls[rows[:, None], places, None]
            noise = np.linalg.cholesky(block) @ rng.normal(size=pull.shape)
            shifts = np.linalg.solve(block, np.concatenate([pull, noise], axis=2))
            cells = (rows[:, None], missing)
            expected[cells] = scores[cells] - shifts[:, :, 0]
            scores[cells] = expected[cells] + shifts[:, :, 1]
    return expected


def _fill_locally(scores: np.ndarray, gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With too many columns for one model, draw each in turn from those that correlate most with it."""
    expected = np.zeros(scores.shape)
    unit = scores / np.linalg.norm(scores, axis=0)
    near = neighbourhoods(unit.T @ unit, len(scores))
    for _ in range(5):
        for column in np.flatnonzero(gaps.any(axis=0)):
            missing, others = gaps[:, column], near[column][near[column] != column]
            predictors = np.column_stack([np.ones(len(scores)), scores[:, others]])
            weights, left = regress(predictors[~missing], scores[~missing, column])
            spread = np.linalg.norm(left) / np.sqrt(max(1, len(left) - len(weights)))
            expected[missing, column] = predictors[missing] @ weights
            scores[missing, column] = expected[missing, column] + rng.normal(0, spread, missing.sum())
    return expected


def _draw_levels(expected: np.ndarray, level_count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw levels, taking the expected indicators as chances; an expected code is rounded at random."""
    if expected.shape[1] == 1:
        return np.clip(np.floor(expected[:, 0] + rng.random(len(expected))), 0, level_count - 1)
    chances = np.clip(np.column_stack([1 - expected.sum(axis=1), expected]), 0, None).cumsum(axis=1)
    return (rng.random((len(expected), 1)) * chances[:, -1:] > chances).sum(axis=1)
