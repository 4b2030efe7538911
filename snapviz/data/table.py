"""The cleaned table that tests, searches and estimators work on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from snapviz.data.design import Design
from snapviz.data.notices import Notice, Topic
from snapviz.errors import SnapvizError, unknown_name
from snapviz.stats.features import features, is_skewed
from snapviz.stats.least_squares import scales_and_correlation
from snapviz.stats.levels import Coded

Levels = tuple[str, ...] | None


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Complete numeric columns in sorted order of name. Treat the arrays as read-only.

    `values` is rows x columns, float64, in Fortran order. A categorical column holds codes into
    its `levels`, the reference level first; a continuous column has None there. `observed` is
    False where a gap was filled in, or None if none was. `logged` names the columns that hold
    logarithms. `ordered` names the categorical columns whose levels run from lowest to highest.
    `made_from` gives the source column of each that cleaning added, such as a date's weekday, and
    nothing causes those in `exogenous`. `design` says how the rows belong together.
    `origin` is `prepare`'s own, for cleaning the same data for other targets.
    """

    names: tuple[str, ...]
    values: np.ndarray
    levels: tuple[Levels, ...]
    observed: np.ndarray | None = None
    notices: tuple[Notice, ...] = ()
    set_aside: Mapping[str, Notice] = field(default_factory=dict)
    logged: tuple[str, ...] = ()
    origin: object = None
    ordered: tuple[str, ...] = ()
    made_from: Mapping[str, str] = field(default_factory=dict)
    exogenous: tuple[str, ...] = ()
    design: Design = field(default_factory=Design)

    @classmethod
    def from_arrays(
        cls,
        names: Sequence[str],
        values: ArrayLike,
        levels: Sequence[Sequence[str] | None] | None = None,
        observed: ArrayLike | None = None,
    ) -> Table:
        """Make a table from columns in any order, with no cleaning."""
        array = np.asarray(values, dtype=float)
        levels = [None] * len(names) if levels is None else levels
        if array.ndim != 2 or not array.shape[1] == len(set(names)) == len(names) == len(levels):
            raise SnapvizError("A table needs one distinct name and one entry of levels for each column.")
        if not np.isfinite(array).all():
            raise SnapvizError("These values have gaps or infinities. Pass them as a DataFrame instead.")
        order = sorted(range(len(names)), key=names.__getitem__)
        return cls(
            names=tuple(names[i] for i in order),
            values=np.asfortranarray(array[:, order]),
            levels=tuple(tuple(levels[i] or ()) or None for i in order),
            observed=None if observed is None else np.asarray(observed, dtype=bool)[:, order],
        )

    def __repr__(self) -> str:
        return f"<Table of {self.rows:,} rows and {len(self.names):,} columns>"

    @property
    def rows(self) -> int:
        return self.values.shape[0]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def index(self, name: str) -> int:
        """Return a column's position, or raise an error that says why it is not here."""
        if name in self._positions:
            return self._positions[name]
        if name in self.set_aside:
            raise SnapvizError(f"'{name}' cannot be used: {self.set_aside[name]}.")
        raise unknown_column(name, [*self.names, *self.set_aside], self.notices)

    def is_categorical(self, name: str) -> bool:
        return self.levels[self.index(name)] is not None

    def is_nominal(self, name: str) -> bool:
        """Are its codes in no order that means anything? Two levels have the same line either way."""
        return len(self.levels[self.index(name)] or ()) > 2 and name not in self.ordered

    def label(self, name: str) -> str:
        """Name a column as it is measured here, which may be in logarithms."""
        return f"log {name}" if name in self.logged else name

    def features(self, name: str, curved: bool = False) -> np.ndarray:
        """Return the standardised block that stands for a column in a regression."""
        index = self.index(name)
        return features(self.values[:, index], len(self.levels[index] or ()), curved)

    def coded(self, name: str) -> Coded:
        """Return uncorrelated features for a category's levels, not yet spread over the rows."""
        index = self.index(name)
        return Coded.uncorrelated(self.values[:, index], len(self.levels[index] or ()))

    def is_skewed(self, name: str) -> bool:
        known = vars(self).setdefault("_skewed", {})
        if name not in known:
            known[name] = not self.is_categorical(name) and is_skewed(self.values[:, self.index(name)])
        return known[name]

    @cached_property
    def means(self) -> np.ndarray:
        return self.values.mean(axis=0)

    @property
    def scales(self) -> np.ndarray:
        """Standard deviations, dividing by the number of rows; 1 for a column that never varies."""
        return self._moments[0]

    @property
    def correlation(self) -> np.ndarray:
        """Exactly symmetric, with ones on the diagonal. Categories count as their codes."""
        return self._moments[1]

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        return scales_and_correlation(self.values, self.means)

    def to_frame(self) -> pd.DataFrame:
        """Return a copy in which categories have their names."""
        if not any(self.levels):
            return pd.DataFrame(self.values, columns=list(self.names), copy=True)
        columns = zip(self.names, self.values.T, self.levels, strict=True)
        return pd.DataFrame(
            {
                name: pd.Categorical.from_codes(column.astype(int), levels) if levels else column
                for name, column, levels in columns
            }
        )

    def take(self, row_indices: ArrayLike) -> Table:
        """Return these rows, which may repeat, with the same columns and levels."""
        rows = np.asarray(row_indices)
        observed = None if self.observed is None else self.observed[rows]
        values = self.values.T.take(rows, axis=1).T
        return replace(self, values=values, observed=observed, origin=None, design=self.design.take(rows))

    def select(
        self,
        columns: Sequence[int],
        notices: Sequence[Notice],
        set_aside: Mapping[str, Notice],
        origin: object,
    ) -> Table:
        """Return these columns, given in rising order, without computing their correlations again."""
        whole = len(columns) == len(self.names)
        kept = slice(None) if whole else np.asarray(columns, dtype=int)
        observed = None if self.observed is None else self.observed[:, kept]
        names = tuple(self.names[i] for i in columns)
        table = Table(
            names=names,
            values=np.asfortranarray(self.values[:, kept]),
            levels=tuple(self.levels[i] for i in columns),
            observed=None if observed is None or observed.all() else observed,
            notices=tuple(notices),
            set_aside=dict(set_aside),
            logged=self.logged,
            origin=origin,
            ordered=tuple(name for name in self.ordered if name in names),
            made_from={name: source for name, source in self.made_from.items() if name in names},
            exogenous=tuple(name for name in self.exogenous if name in names),
            design=self.design,
        )
        correlation = self.correlation if whole else self.correlation[np.ix_(columns, columns)]
        vars(table).update(means=self.means[kept], _moments=(self.scales[kept], correlation))
        return table


def unknown_column(name: str, known: Iterable[str], notices: Iterable[Notice]) -> SnapvizError:
    """A wrong encoding garbles the names, so the error says which one was used."""
    encodings = [notice for notice in notices if notice.kind is Topic.ENCODING]
    return SnapvizError(" ".join([str(unknown_name(name, known)), *encodings]))


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows, with None for what is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
