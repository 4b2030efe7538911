"""Finding the relations that are far from linear, between any column and the nodes of a graph."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from snapviz.data.table import Table
from snapviz.progress import Progress
from snapviz.search.audit.residuals import Relation, Residuals, all_bends, bends_of
from snapviz.stats.features import standardised
from snapviz.stats.least_squares import ROUNDING, regress

STAGE = "Looking for curves"
LEVEL = 0.01  # the chance of finding a curve where all is linear
FAR = 0.03  # of the variance that a line leaves: a curve that explains this much is far from linear
LENIENCY = 10  # the screen's level is this many times higher, since its shapes are rougher than the test's
POWERS = 3  # the screen tries a column's square, cube and fourth power
CLIP = 2.5  # in standard deviations, so that a few rows cannot carry a power
CELLS_AT_ONCE = 2**15
MOST_MISSES = 2  # for one node. Its fainter suspects are then taken to resemble what was already found
LASTING = 0.03  # of a curve, which must outlast a line read backwards; error in the slope leaves less
MOST_BENDS = 3  # for one column. Each raises the price of all its edges


class Bend(NamedTuple):
    """`effect` follows `cause` along a curve."""

    cause: str
    effect: str
    relation: Relation  # of the cause's spline with the effect; its p is corrected for the number of pairs


def find_bends(
    residuals: Residuals, nodes: Sequence[str], least_share: float, most_work: int, progress: Progress
) -> tuple[int, list[Bend]]:
    """Return how many pairs were tried, and the curves that explain `least_share` of what a line leaves.

    Where work runs out, the first nodes come first.
    """
    table = residuals.table
    causes = [name for name, levels in zip(table.names, table.levels, strict=True) if not levels]
    pairs = len(causes) * len(nodes) - len(set(causes).intersection(nodes))
    if pairs == 0:
        return 0, []
    found: list[Bend] = []
    limit, level = residuals.work + most_work, LEVEL / pairs
    screened = (
        (own, *hit)
        for own, group in residuals.grouped(nodes, strict=True)
        for hit in screen(own, causes, group, LENIENCY * level, least_share, progress)
    )
    for own, effect, suspects in screened:
        explaining: list[np.ndarray] = []  # so that a column which only resembles a cause is passed over
        parents, misses = residuals.dag.parents(effect), 0
        for cause in sorted(suspects, key=lambda cause: cause not in parents):
            if residuals.work >= limit or misses == MOST_MISSES:
                break
            progress.update(STAGE, 1 - (limit - residuals.work) / most_work)
            bend = _confirmed(own, cause, effect, explaining, level, least_share)
            misses += bend is None and cause not in parents
            if bend and not any({cause, effect} == {other.cause, other.effect} for other in found):
                found.append(bend._replace(relation=bend.relation._replace(p=bend.relation.p * pairs)))
                explaining += [] if cause in parents else [own.line(cause), own.spline(cause)]
    return pairs, found


def screen(
    residuals: Residuals,
    causes: Sequence[str],
    nodes: Sequence[str],
    level: float,
    least_share: float,
    progress: Progress,
) -> Iterator[tuple[str, list[str]]]:
    """Yield each node whose residuals follow some columns' powers, with those columns, the closest first."""
    table, left = residuals.table, residuals.standard(nodes).astype(np.float32)
    widths = np.array([len(residuals.places[node]) for node in nodes])
    columns, step = np.array([table.index(name) for name in causes]), max(8, CELLS_AT_ONCE // residuals.rows)
    shares = np.empty((len(causes), left.shape[1]))
    for start in range(0, len(causes), step):
        progress.update(STAGE, start / len(causes))
        powers = _powers(table, columns[start : start + step], residuals.chosen)
        cross = (powers.reshape(-1, len(left)) @ left).reshape(POWERS, -1, left.shape[1])
        shares[start : start + step] = (cross**2).sum(axis=0) / len(left)
    shares = np.add.reduceat(shares, np.cumsum(widths) - widths, axis=1).round(5)
    hits = (shares * len(left) > chdtri(POWERS * widths, level)) & (shares > least_share / 2)
    for place, node in enumerate(nodes):
        if suspects := [i for i in np.flatnonzero(hits[:, place]).tolist() if causes[i] != node]:
            yield node, [causes[suspects[i]] for i in np.argsort(-shares[suspects, place], kind="stable")]


def _powers(table: Table, columns: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    """Return powers × columns × rows, of length 1 and orthogonal to each other and to the column's line."""
    values = table.values.T[columns if isinstance(rows, slice) else columns[:, None], rows]
    terms = np.empty((POWERS + 1, *values.shape), np.float32)
    terms[0] = (values - table.means[columns, None]) / table.scales[columns, None]
    power = clipped = terms[0].clip(-CLIP, CLIP)
    for i, term in enumerate(terms):
        if i:
            term[:] = power = power * clipped
        term -= term.mean(axis=1, keepdims=True)
        for earlier in terms[:i]:
            term -= earlier * np.einsum("ij,ij->i", term, earlier)[:, None]
        square = np.einsum("ij,ij->i", term, term)
        # A column of few values has few powers, and single precision leaves a trace of the others.
        term *= ((square > 1e-6 * term.shape[1]) / np.sqrt(np.maximum(square, ROUNDING)))[:, None]
    return terms[1:]


def _confirmed(
    residuals: Residuals,
    cause: str,
    effect: str,
    explaining: list[np.ndarray],
    level: float,
    least_share: float,
) -> Bend | None:
    """Test a pair. With skewed noise a straight line looks curved when read backwards, which must not count.

    So a curve counts if it follows a directed edge, if it says more than the line and no line fits the
    other way, or if neighbours are curved both ways.
    """
    graph, adjacent = residuals.graph, cause in residuals.graph.neighbours(effect)
    given = residuals.dag.parents(effect) - {cause}
    if not adjacent:  # a neighbour may be what bends a distant column, as does a category that shifts both
        given |= graph.siblings(effect) | set(filter(residuals.table.is_categorical, graph.children(effect)))
    observed = (cause, effect, *given)

    def curve(x: str, y: str) -> Relation:
        known = residuals.block(x) if adjacent else residuals.line(x)
        return residuals.relation(
            residuals.spline(x), residuals.line(y), given, [known, *explaining], observed
        )

    forward = curve(cause, effect)
    if not forward.p < level or forward.share < least_share:
        return None
    # A category's chances bend whenever they change much, which the mixed score allows for already.
    if cause in graph.parents(effect) and not residuals.table.is_categorical(effect):
        return Bend(cause, effect, forward)
    straight = residuals.relation(residuals.block(effect), residuals.line(cause), given, explaining, observed)
    if forward.share * residuals.line(effect).shape[1] > straight.share:
        lasting = _in_noise(residuals, cause, effect, given, observed)
        if lasting.p < level and lasting.share > LASTING * forward.share:
            return Bend(cause, effect, forward)
    if cause not in graph.siblings(effect):
        return None
    backward = curve(effect, cause)
    if not (backward.p < level and backward.share >= least_share):
        return None
    return Bend(effect, cause, backward) if backward.share > forward.share else Bend(cause, effect, forward)


def _in_noise(
    residuals: Residuals, cause: str, effect: str, given: frozenset[str], observed: Sequence[str]
) -> Relation:
    """Test whether bends of `cause` still explain `effect`, once a line in `effect` is taken out of it.

    If `cause` is that line plus independent noise, they do not.
    """
    known = np.hstack([np.ones((residuals.rows, 1)), *map(residuals.block, [effect, *sorted(given)])])
    noise = standardised(regress(known, residuals.line(cause))[1])
    return residuals.relation(bends_of(noise[:, 0]), residuals.line(effect), given, [noise], observed)


def fitted_bends(
    residuals: Residuals, found: Iterable[Bend], targets: Sequence[str], least_gain: float
) -> dict[str, np.ndarray]:
    """Return for each cause the fewest features that follow its curves: those that gain `least_gain`.

    Its curves with the targets count even if they were not found, as one target may hide the other's.
    """
    curves: dict[str, list[np.ndarray]] = {}
    for bend in found:
        curves.setdefault(bend.cause, []).append(bend.relation.slopes)
    bends = {}
    for name, slopes in curves.items():
        slopes += [residuals.spline(name).T @ residuals.line(target) / residuals.rows for target in targets]
        shapes, sizes, _ = np.linalg.svd(np.hstack(slopes), full_matrices=False)
        chance = (math.sqrt(sum(block.shape[1] for block in slopes)) + 1) ** 2
        count = 1 + np.count_nonzero(residuals.rows * sizes[1:MOST_BENDS] ** 2 > max(least_gain, chance))
        bends[name] = all_bends(residuals.table, name) @ shapes[:, :count]
    return bends
