"""Whether a doubt about reading a table matters: work out the answer both ways, and ask if they differ."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations

import numpy as np

from snapviz.data.doubts import Ambiguous, Doubt
from snapviz.data.options import ReadOptions
from snapviz.data.prepare import open_doubts, origin_of, reread
from snapviz.data.table import Table
from snapviz.effects.estimate.sample import block
from snapviz.errors import SnapvizError
from snapviz.progress import SILENT, Progress
from snapviz.stats.least_squares import regress

# Estimates differ if they are this many standard errors apart, beyond what using other rows explains.
APART = 0.5
# So do intervals, if one is this much wider. Losing a third of the rows does less.
WIDER = 1.3
MOST_COLUMNS = 60
MOST_ROWS = 50_000

Slopes = tuple[np.ndarray, np.ndarray]  # estimates and their standard errors


def check_doubts(table: Table | None, targets: Sequence[str], progress: Progress = SILENT) -> None:
    """Raise `Ambiguous` for the first open doubt on which an effect among the targets depends."""
    recipe = origin.recipe if table and (origin := origin_of(table)) else None
    if table is None or recipe is None or len(targets) < 2 or tuple(targets) in recipe.harmless:
        return
    doubts = sorted(open_doubts(table, targets), key=lambda doubt: doubt.column not in targets)
    ignored = _least_related(table, targets, doubts)
    pairs = list(combinations(targets, 2))
    taken = [_slopes(table, x, y, ignored) for x, y in pairs]

    def moved(change: ReadOptions) -> tuple[str, str] | None:
        progress.update("Trying other readings of the table", 0.8)
        other = reread(table, change, targets)
        answers = zip(pairs, taken, strict=True)
        return next((pair for pair, own in answers if _differ(own, _slopes(other, *pair, ignored))), None)

    # Each trial cleans the table again, so doubts about other columns are first tried all together.
    minor = [doubt for doubt in doubts if doubt.column not in (None, *targets) and doubt.as_target is None]
    with suppress(SnapvizError):
        if len(minor) > 3 and not moved(
            reduce(ReadOptions.merged, (each.choices[1].change for each in minor))
        ):
            doubts = [doubt for doubt in doubts if doubt not in minor]
    for doubt in doubts:
        for choice in doubt.choices[1:]:
            try:
                pair = moved(choice.change)
            except SnapvizError:
                continue  # a reading under which the question cannot be asked is not the one meant
            if pair:
                raise Ambiguous(
                    doubt, f"The effect of '{pair[0]}' on '{pair[1]}' depends on how the table is read."
                )
    recipe.harmless.add(tuple(targets))


def _least_related(table: Table, targets: Sequence[str], doubts: Sequence[Doubt]) -> set[str]:
    """Return the columns that a wide table's regression must do without."""
    closeness = np.abs(table.correlation[[table.index(name) for name in targets]]).max(axis=0)
    ranked = [table.names[i] for i in np.argsort(-closeness)]
    return set(ranked[min(MOST_COLUMNS, table.rows // 4) :]) - {doubt.column for doubt in doubts}


def _slopes(table: Table, x: str, y: str, ignored: set[str]) -> Slopes:
    """Regress y on x and the other columns. Gaps get an indicator, since draws would add noise."""
    total = table.rows
    if total > MOST_ROWS:
        table = table.take(np.random.default_rng(0).choice(total, MOST_ROWS, replace=False))
    parts = [np.ones((table.rows, 1))]
    for position, name in enumerate(table.names):
        if name not in (x, y) and name not in ignored:
            parts.append(table.features(name))
            if table.observed is not None and not (seen := table.observed[:, [position]]).all():
                parts[-1:] = parts[-1] * seen, seen
    weights = table.design.weights
    roots = 1.0 if weights is None else np.sqrt(weights / weights.mean())[:, None]
    given, causes = np.hstack(parts) * roots, block(table, x) * roots
    left = regress(given, np.hstack([causes, block(table, y) * roots]))[1]
    causes, outcomes = np.hsplit(left, [causes.shape[1]])
    pulls = np.linalg.pinv(causes)
    slopes = pulls @ outcomes
    return slopes, np.sqrt(pulls**2 @ (outcomes - causes @ slopes) ** 2 * table.rows / total)


def _differ(first: Slopes, second: Slopes) -> bool:
    """As in Hausman's test, chance alone parts two estimates by the root of their variances' difference."""
    if first[0].shape != second[0].shape:
        return True
    narrow, wide = np.minimum(first[1], second[1]), np.maximum(first[1], second[1])
    allowed = APART * narrow + 2 * np.sqrt(wide**2 - narrow**2)
    return bool(((np.abs(first[0] - second[0]) > allowed) | (wide > WIDER * narrow)).any())
