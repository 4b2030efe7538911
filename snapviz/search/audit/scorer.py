"""Choosing the score and its penalties for a table, and making it for any subset of the columns."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from snapviz.data.table import Table
from snapviz.independence.categorical import Categories, pack
from snapviz.search.audit.blocks import MOST_FEATURES, Blocks
from snapviz.search.audit.categorical import MOST_CELLS, CategoricalScore
from snapviz.search.audit.linear import LinearScore
from snapviz.search.audit.mixed import CACHE_SIZE, MOST_STRATA, PILOT_ROWS, MixedScore, Rows
from snapviz.search.audit.regression import RegressionScore
from snapviz.search.audit.scores import Score
from snapviz.stats.features import standardised
from snapviz.stats.least_squares import LeastSquares

MOST_PARENTS = 40
ROWS_PER_PARENT = 5


class Scorer:
    """`bends` gives, for each column that is taken as curved, the features that join its line."""

    def __init__(
        self,
        table: Table,
        nonlinear: bool = False,
        required_edges: int = 0,
        bends: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.table, self.bends = table, dict(bends or {})
        kind = "mixed" if any(table.levels) else "linear"
        self._kind = "categorical" if all(table.levels) else "non-linear" if nonlinear else kind
        self.name = {"linear": "curved", "mixed": "mixed and curved"}[kind] if bends else self._kind
        self.most_parents = max(1, min(MOST_PARENTS, table.rows // ROWS_PER_PARENT))
        self._room = max(self.most_parents, min(required_edges, len(table.names))) + 3
        # A chance edge gains a χ² with one degree of freedom, and the best of p such gains about 2 ln p.
        # The rest allows for the ancestors, each of which has that chance, growing in number with p.
        log_rows, log_columns = math.log(table.rows), math.log(len(table.names))
        self.edge_penalty = max(1.5 * log_rows, 2.6 * log_columns)
        self.parameter_penalty = max(0.5 * log_rows, 2.5)

    @property
    def cost(self) -> int:
        """Roughly how many times longer than the linear score this one takes over one candidate parent."""
        rows = self.table.rows
        if self.name in ("linear", "categorical"):
            return 1 if self.name == "linear" else 10 + rows // 400
        return round((12 if self._kind == "mixed" else 6) * self._widths.mean())

    @property
    def patience(self) -> int:
        """The factor by which limits of work grow, where long tables make scoring slow."""
        return max(1, self.table.rows // 10_000) if any(self.table.levels) else 1

    def on(self, columns: np.ndarray | None = None, work: np.ndarray | None = None) -> Score:
        """Return the score with node i standing for columns[i], or for column i of the whole table.

        The one entry of `work` grows with whatever `cost` cannot foresee.
        """
        chosen = np.arange(len(self.table.names)) if columns is None else columns
        if self._kind == "categorical":
            return self._categorical(chosen)
        if self._kind == "mixed":
            return self._mixed._replace(
                blocks=self._blocks(chosen),
                categories=self._categorical(chosen),
                source=chosen,
                keys=self._mixed.keys[chosen],
                work=np.zeros(1, np.int64) if work is None else work,
            )
        straight, whole = self.name == "linear", self._gram
        lines = LinearScore(
            correlation=whole[np.ix_(chosen, chosen)] if straight and columns is not None else whole,
            rows=self.table.rows,
            edge_penalty=self.edge_penalty,
            family=np.empty(self._room, np.int64),
            work=np.empty((self._room, max(self._room, len(chosen)))),
        )
        return RegressionScore(straight, lines, self._blocks(chosen[:1] if straight else chosen), whole)

    def _categorical(self, columns: np.ndarray) -> CategoricalScore:
        packed = self._packed
        return CategoricalScore(
            levels=packed.levels[columns],
            first=packed.first[columns],
            bits=packed.bits,
            n_log_n=self._n_log_n,
            edge_penalty=self.edge_penalty,
            parameter_penalty=self.parameter_penalty,
            cells=np.empty((MOST_CELLS, packed.bits.shape[1]), np.uint64),
            counts=np.empty((2, MOST_CELLS), np.int64),
        )

    def _blocks(self, columns: np.ndarray) -> Blocks:
        widths, categorical = self._widths, np.array([self.table.levels[i] is not None for i in columns])
        room, width = MOST_FEATURES + max(MOST_FEATURES, widths.max()), widths[columns]
        first, place = (np.cumsum(widths) - widths)[columns], np.cumsum(width) - width
        return Blocks(
            first=first,
            width=width,
            responses=np.where(categorical | (self._kind != "non-linear"), width, 1),
            categorical=categorical,
            listed=np.repeat(first - place, width) + np.arange(width.sum()),
            place=place,
            edge_penalty=self.edge_penalty,
            parameter_penalty=self.parameter_penalty,
            more_parents=np.empty(self._room, np.int64),
            features=np.empty(room, np.int64),
            work=np.empty((room, room)),
            factor=np.empty((room + 2, width.sum())),
        )

    @cached_property
    def _mixed(self) -> MixedScore:
        """The score on all columns. Its cache goes by column, so that every subset shares it."""
        columns, rng = np.arange(len(self.table.names)), np.random.default_rng(0)
        whole = pilot = Rows(self._packed.codes, self._standard, self._gram)
        if self.table.rows > PILOT_ROWS:
            rows = np.sort(rng.choice(self.table.rows, PILOT_ROWS, replace=False))
            standard = np.ascontiguousarray(standardised(whole.standard[:, rows].T).T)
            pilot = Rows(whole.codes.take(rows, axis=1), standard, standard @ standard.T / PILOT_ROWS)
        return MixedScore(
            blocks=self._blocks(columns),
            categories=self._categorical(columns),
            whole=whole,
            pilot=pilot,
            source=columns,
            keys=rng.integers(1, 2**62, len(columns)),
            cached_key=np.zeros(CACHE_SIZE, np.int64),
            cached_value=np.empty(CACHE_SIZE),
            work=np.zeros(1, np.int64),
            members=np.empty((3, self._room), np.int64),
            stratum=np.empty(self.table.rows, np.uint16),
            sums=np.empty((MOST_FEATURES + 1, MOST_STRATA)),
            within=np.empty((MOST_FEATURES, MOST_FEATURES)),
        )

    @cached_property
    def _packed(self) -> Categories:
        return pack(self.table)

    @cached_property
    def _n_log_n(self) -> np.ndarray:
        counts = np.arange(self.table.rows + 1)
        return counts * np.log(np.maximum(counts, 1))

    @cached_property
    def _features(self) -> list[np.ndarray]:
        """Each column's block, as rows × features that are uncorrelated."""
        blocks = []
        for name, levels in zip(self.table.names, self.table.levels, strict=True):
            block = self.table.features(name, self._kind == "non-linear")
            block = np.hstack([block, self.bends[name]]) if name in self.bends else block
            blocks.append(_whitened(block) if levels else block)
        return blocks

    @cached_property
    def _widths(self) -> np.ndarray:
        if self._kind != "linear":
            return np.array([block.shape[1] for block in self._features])
        return np.array([1 + (self.bends[n].shape[1] if n in self.bends else 0) for n in self.table.names])

    @cached_property
    def _standard(self) -> np.ndarray:
        """All features × rows."""
        return np.ascontiguousarray(np.concatenate([block.T for block in self._features]))

    @cached_property
    def _gram(self) -> np.ndarray:
        table = self.table
        if self._kind != "linear":
            return self._standard @ self._standard.T / table.rows
        if not self.bends:
            return np.ascontiguousarray(table.correlation)
        bends = np.hstack([self.bends[name] for name in sorted(self.bends)])
        cross = (table.values.T @ bends - np.outer(table.means, bends.sum(axis=0))) / table.scales[:, None]
        gram = np.block(
            [[table.correlation, cross / table.rows], [cross.T / table.rows, bends.T @ bends / table.rows]]
        )
        columns = np.arange(len(table.names))
        order = np.argsort(np.concatenate([columns, np.repeat(columns, self._widths - 1)]), kind="stable")
        return gram[np.ix_(order, order)]


def _whitened(block: np.ndarray) -> np.ndarray:
    """Return uncorrelated features that span the same, and zeros for those that add nothing."""
    if block.shape[1] == 1:
        return block
    whitener = LeastSquares.on(block).whitener
    return block @ np.pad(whitener, ((0, 0), (0, block.shape[1] - whitener.shape[1])))
