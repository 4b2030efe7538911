"""Choosing the score and its penalties for a table, and making it for any subset of the columns."""

import math
from functools import cached_property

import numpy as np

from snapviz.data.table import Table
from snapviz.independence.categorical import Categories, pack
from snapviz.search.audit.blocks import MOST_FEATURES, Blocks, NonlinearScore
from snapviz.search.audit.categorical import MOST_CELLS, CategoricalScore
from snapviz.search.audit.linear import LinearScore
from snapviz.search.audit.mixed import CACHE_SIZE, MOST_STRATA, PILOT_ROWS, MixedScore, Rows
from snapviz.search.audit.scores import Score
from snapviz.stats.features import standardised

MOST_PARENTS = 40
ROWS_PER_PARENT = 5


class Scorer:
    def __init__(self, table: Table, nonlinear: bool = False, required_edges: int = 0) -> None:
        self.table = table
        linear = "mixed" if any(table.levels) else "linear"
        self.name = "categorical" if all(table.levels) else "non-linear" if nonlinear else linear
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
        return {"linear": 1, "categorical": 10 + rows // 400, "mixed": 60 + rows // 100}.get(self.name, 200)

    def on(self, columns: np.ndarray | None = None) -> Score:
        """Return the score with node i standing for columns[i], or for column i of the whole table."""
        chosen = np.arange(len(self.table.names)) if columns is None else columns
        if self.name == "linear":
            whole = self.table.correlation
            return LinearScore(
                correlation=np.ascontiguousarray(whole if columns is None else whole[np.ix_(chosen, chosen)]),
                rows=self.table.rows,
                edge_penalty=self.edge_penalty,
                family=np.empty(self._room, np.int64),
                work=np.empty((self._room, max(self._room, len(chosen)))),
            )
        if self.name == "categorical":
            return self._categorical(chosen)
        if self.name == "non-linear":
            return NonlinearScore(self._blocks(chosen), self._gram, self.table.rows)
        return self._mixed._replace(
            blocks=self._blocks(chosen),
            categories=self._categorical(chosen),
            source=chosen,
            keys=self._mixed.keys[chosen],
        )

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
        width = self._features[1]
        room = MOST_FEATURES + max(self._room, width.max())
        return Blocks(
            first=(np.cumsum(width) - width)[columns],
            width=width[columns],
            categorical=np.array([self.table.levels[column] is not None for column in columns]),
            edge_penalty=self.edge_penalty,
            parameter_penalty=self.parameter_penalty,
            more_parents=np.empty(self._room, np.int64),
            features=np.empty(room, np.int64),
            work=np.empty((room, room)),
        )

    @cached_property
    def _mixed(self) -> MixedScore:
        """The score on all columns. Its cache goes by column, so that every subset shares it."""
        columns, rng = np.arange(len(self.table.names)), np.random.default_rng(0)
        whole = pilot = Rows(self._packed.codes, self._features[0], self._gram)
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
            members=np.empty((3, self._room), np.int64),
            stratum=np.empty(self.table.rows, np.uint16),
            sums=np.empty((self._room, MOST_STRATA)),
            within=np.empty((self._room, self._room)),
        )

    @cached_property
    def _packed(self) -> Categories:
        return pack(self.table)

    @cached_property
    def _n_log_n(self) -> np.ndarray:
        counts = np.arange(self.table.rows + 1)
        return counts * np.log(np.maximum(counts, 1))

    @cached_property
    def _features(self) -> tuple[np.ndarray, np.ndarray]:
        """All features × rows, and how many each column has."""
        blocks = [self.table.features(name, self.name == "non-linear").T for name in self.table.names]
        return np.ascontiguousarray(np.concatenate(blocks)), np.array([len(block) for block in blocks])

    @cached_property
    def _gram(self) -> np.ndarray:
        standard = self._features[0]
        return standard @ standard.T / self.table.rows
