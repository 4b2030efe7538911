"""What the estimators share: the contrasts, the rows to use, and why a regression cannot be run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snapviz.data.table import Table
from snapviz.errors import SnapvizError
from snapviz.stats.features import indicators
from snapviz.stats.least_squares import LeastSquares
from snapviz.words import counted, listed

# Filled-in cells are left out as long as this many rows remain, in all and for each column.
FEWEST_ROWS, FEWEST_ROWS_A_COLUMN = 30, 5


class Contrast(NamedTuple):
    """A change in one treatment: one unit, or from its reference level to `level`.

    With an `outcome_level`, the effect is on the probability of that level.
    """

    treatment: str
    label: str = "per unit"
    level: str | None = None
    outcome_level: str | None = None


def contrasts(table: Table | None, treatments: Sequence[str], outcome: str) -> list[Contrast]:
    """List what is to be estimated. Every estimator answers in this order."""
    if table is None:
        return [Contrast(x) for x in treatments]
    found = []
    watched = _watched_levels(table, outcome)
    for x in treatments:
        levels = table.levels[table.index(x)]
        for level in levels[1:] if levels else [None]:
            label = f"{level} vs {levels[0]}" if levels else "per unit"
            for seen in watched:
                note = f", on P({outcome} = {seen})" if len(watched) > 1 else ""
                found.append(Contrast(x, label + note, level, seen))
    return found


def _watched_levels(table: Table, outcome: str) -> Sequence[str | None]:
    levels = table.levels[table.index(outcome)]
    if levels is None:
        return [None]
    return levels[1:] if len(levels) == 2 else levels


def block(table: Table, name: str) -> np.ndarray:
    """Return a column in its own units, or a 0/1 column for each level but the reference."""
    index = table.index(name)
    column, levels = table.values[:, index], table.levels[index]
    return indicators(column, len(levels)) if levels else column[:, None]


def outcome_block(table: Table, outcome: str) -> np.ndarray:
    """Like `block`, but an outcome with more than two levels has a column for every one."""
    columns = block(table, outcome)
    return columns if columns.shape[1] == 1 else np.column_stack([1 - columns.sum(axis=1), columns])


def observed_part(table: Table, names: Sequence[str]) -> Table:
    """Return a table with these columns and only the rows in which all were observed, if enough were."""
    columns = sorted(map(table.index, names))
    if table.observed is None:
        return table
    rows = np.flatnonzero(table.observed[:, columns].all(axis=1))
    if not max(FEWEST_ROWS, FEWEST_ROWS_A_COLUMN * len(columns)) <= len(rows) < table.rows:
        return table
    values = np.asfortranarray(table.values[rows[:, None], columns])
    levels = tuple(table.levels[i] for i in columns)
    if any(
        kinds and len(np.unique(column)) < len(kinds) for column, kinds in zip(values.T, levels, strict=True)
    ):
        return table
    return Table(tuple(table.names[i] for i in columns), values, levels)


def correlations(table: Table, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the correlation matrix and the standard deviations of continuous columns, in this order."""
    columns = np.array([table.index(name) for name in names])
    return table.correlation[columns[:, None], columns], table.scales[columns]


def spare_rows(rows: int, parameters: int, names: Sequence[str]) -> int:
    """Return a regression's residual degrees of freedom, or raise if it has none."""
    if rows <= parameters:
        raise SnapvizError(
            f"A regression on {listed(names, quote=True)} needs more than {counted(parameters, 'row')}, "
            f"and there are {rows:,}. Add rows, or adjust for fewer columns."
        )
    return rows - parameters


def solver_for(correlation: np.ndarray, names: Sequence[str]) -> LeastSquares:
    """Prepare a regression on all these columns, or name those that carry the same information."""
    solver = LeastSquares(correlation)
    if culprits := sorted({names[i] for i in solver.collinear}):
        raise SnapvizError(
            f"Cannot regress on {listed(culprits, quote=True)} together: one of them is fixed by the rest, "
            "so their effects cannot be told apart. Drop one and run again."
        )
    return solver
