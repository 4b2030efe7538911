"""Choosing the score and its penalties for a table, and making it for any subset of the columns."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from snapviz.data.table import Levels, Table
from snapviz.independence.categorical import Categories, pack
from snapviz.search.audit.blocks import MOST_FEATURES, Blocks, blocks_of
from snapviz.search.audit.categorical import MOST_CELLS, CategoricalScore
from snapviz.search.audit.linear import LinearScore
from snapviz.search.audit.mixed import CACHE_SIZE, PILOT_ROWS, MixedScore
from snapviz.search.audit.nonlinear import NonlinearScore
from snapviz.search.audit.parts import Parts, covariances
from snapviz.search.audit.scores import Score
from snapviz.search.audit.strata import MOST_STRATA, make_rows
from snapviz.stats.features import standardised
from snapviz.stats.levels import Coded, mean_products

MOST_PARENTS = 40
ROWS_PER_PARENT = 5
# Where there are curves, the score's model is only near the truth, and its misfit grows with the rows as
# evidence does. So rivals are weighed as if the rows could never count for more than this many.
TRUSTED_ROWS = 2000
MOST_TEMPERATURE = 6.0  # beyond this, a table has more rivals than the search can meet


class Scorer:
    def __init__(self, table: Table, nonlinear: bool = False, required_edges: int = 0) -> None:
        self.table = table
        self.bends: dict[str, np.ndarray] = {}  # for each curved column, the features that join its line
        kind = "mixed" if any(table.levels) else "linear"
        self.name = self._kind = "categorical" if all(table.levels) else "non-linear" if nonlinear else kind
        self._required_edges = required_edges
        self.most_parents = max(1, min(MOST_PARENTS, table.rows // ROWS_PER_PARENT))
        self._room = max(self.most_parents, min(required_edges, len(table.names))) + 3
        # A chance edge gains a χ² with one degree of freedom, and the best of p such gains about 2 ln p.
        # The rest allows for the ancestors, each of which has that chance, growing in number with p.
        log_rows, log_columns = math.log(table.rows), math.log(len(table.names))
        self.edge_penalty = max(1.5 * log_rows, 2.6 * log_columns)
        self.parameter_penalty = max(0.5 * log_rows, 2.5)

    def with_bends(self, bends: Mapping[str, np.ndarray]) -> "Scorer":
        """Return a scorer that follows these curves. A column's features must be uncorrelated."""
        scorer = Scorer(self.table, self._kind == "non-linear", self._required_edges)
        vars(scorer).update(
            {
                key: vars(self)[key]
                for key in vars(self).keys() & {"_plain", "_coded", "_packed", "_cells", "parts"}
            }
        )
        if bends:
            scorer.bends, scorer.name = (
                dict(bends),
                "curved" if self._kind == "linear" else "mixed and curved",
            )
        return scorer

    @property
    def temperature(self) -> float:
        """What a rival's loss is divided by, as in a power posterior."""
        return min(1 + self.table.rows / TRUSTED_ROWS, MOST_TEMPERATURE) if self.bends else 1.0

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
        if self.name != "linear":
            return NonlinearScore(self._blocks(chosen), self._grams, self.parts.rows, self.parts.of[chosen])
        whole = self._correlations
        return LinearScore(
            correlation=np.ascontiguousarray(whole if columns is None else whole[:, chosen[:, None], chosen]),
            rows=self.parts.rows,
            part=self.parts.of[chosen],
            edge_penalty=self.edge_penalty,
            family=np.empty(self._room, np.int64),
            work=np.empty((self._room, max(self._room, len(chosen)))),
        )

    def _categorical(self, columns: np.ndarray) -> CategoricalScore:
        packed = self._packed
        used = np.zeros((len(self.parts.used), packed.bits.shape[1]), np.uint64)
        flags = np.packbits(self.parts.used, axis=1)
        used.view(np.uint8)[:, : flags.shape[1]] = flags
        return CategoricalScore(
            levels=packed.levels[columns],
            first=packed.first[columns],
            bits=packed.bits,
            used=used,
            part=self.parts.of[columns],
            n_log_n=self._n_log_n,
            edge_penalty=self.edge_penalty,
            parameter_penalty=self.parameter_penalty,
            cells=self._cells,
            counts=np.empty((2, MOST_CELLS), np.int64),
        )

    def _blocks(self, columns: np.ndarray) -> Blocks:
        width = self._widths[columns]
        categorical = np.array([self.table.levels[i] is not None for i in columns])
        blocks = blocks_of(self._first[columns], width, self.edge_penalty, self.parameter_penalty, self._room)
        responses = np.where(categorical | (self._kind != "non-linear"), width, 1)
        return blocks._replace(responses=responses, categorical=categorical)

    @cached_property
    def _mixed(self) -> MixedScore:
        """The score on all columns. Its cache goes by column, so that every subset shares it."""
        columns, rng = np.arange(len(self.table.names)), np.random.default_rng(0)
        levels = self._packed.levels
        whole = pilot = make_rows(self._packed.codes, levels, self._standard, self.parts.used, self._grams)
        if self.table.rows > PILOT_ROWS:
            rows = np.sort(rng.choice(self.table.rows, PILOT_ROWS, replace=False))
            features, used = standardised(self._features(rows)), whole.used.take(rows, axis=1)
            grams = covariances(features.T @ features / PILOT_ROWS, features.__getitem__, used)
            standard = np.ascontiguousarray(features.T[: len(whole.standard)])
            pilot = make_rows(whole.codes.take(rows, axis=1), levels, standard, used, grams)
        return MixedScore(
            blocks=self._blocks(columns),
            categories=self._categorical(columns),
            whole=whole,
            pilot=pilot,
            source=columns,
            keys=rng.integers(1, 2**62, len(columns)),
            part_keys=np.append(0, rng.integers(1, 2**62, len(whole.used) - 1)),
            cached_key=np.zeros(CACHE_SIZE, np.int64),
            cached_value=np.empty(CACHE_SIZE),
            work=np.zeros(1, np.int64),
            active=np.zeros(1, np.int64),
            members=np.empty((4, self._room), np.int64),
            sums=np.empty((MOST_FEATURES + 1, MOST_STRATA + 1)),
            within=np.empty((MOST_FEATURES, MOST_FEATURES)),
        )

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.table)

    @cached_property
    def _correlations(self) -> np.ndarray:
        return self.parts.correlations()

    @cached_property
    def _grams(self) -> np.ndarray:
        return covariances(self._gram, self._features, self.parts.used)

    @cached_property
    def _packed(self) -> Categories:
        return pack(self.table)

    @cached_property
    def _cells(self) -> np.ndarray:
        """Scratch that all subsets share, since it takes 256 bytes for each row."""
        return np.empty((MOST_CELLS, self._packed.bits.shape[1]), np.uint64)

    @cached_property
    def _n_log_n(self) -> np.ndarray:
        counts = np.arange(self.table.rows + 1)
        return counts * np.log(np.maximum(counts, 1))

    def _features(self, rows: np.ndarray) -> np.ndarray:
        """Return rows × all features. Those of one column are uncorrelated, and the categories' come last."""
        return np.hstack([self._standard.T[rows], *(each.spread(rows) for each in self._coded)])

    @cached_property
    def _plain(self) -> dict[str, np.ndarray]:
        """Each continuous column's block, before any bends."""
        table, curved = self.table, self._kind == "non-linear"
        return {name: table.features(name, curved) for name in table.names if not table.is_categorical(name)}

    @cached_property
    def _coded(self) -> list[Coded]:
        return [self.table.coded(name) for name in self.table.names if self.table.is_categorical(name)]

    @cached_property
    def _widths(self) -> np.ndarray:
        def plain(name: str, levels: Levels) -> int:
            return len(levels) - 1 if levels else self._plain[name].shape[1] if curved else 1

        curved, bends = self._kind == "non-linear", {name: each.shape[1] for name, each in self.bends.items()}
        named = zip(self.table.names, self.table.levels, strict=True)
        return np.array([plain(name, levels) + bends.get(name, 0) for name, levels in named])

    @cached_property
    def _first(self) -> np.ndarray:
        """Where each column's features start."""
        order = np.argsort([levels is not None for levels in self.table.levels], kind="stable")
        return (np.cumsum(self._widths[order]) - self._widths[order])[np.argsort(order)]

    @cached_property
    def _standard(self) -> np.ndarray:
        """The continuous columns' features × rows."""
        blocks = (block for name, own in self._plain.items() for block in (own, self.bends.get(name)))
        return np.ascontiguousarray(np.concatenate([block.T for block in blocks if block is not None]))

    @cached_property
    def _gram(self) -> np.ndarray:
        table = self.table
        if self._kind != "linear":
            among, across = mean_products(self._coded, self._standard.T)
            return np.block([[self._standard @ self._standard.T / table.rows, across.T], [across, among]])
        bends = np.hstack([self.bends[name] for name in sorted(self.bends)])
        cross = (table.values.T @ bends - np.outer(table.means, bends.sum(axis=0))) / table.scales[:, None]
        gram = np.block(
            [[table.correlation, cross / table.rows], [cross.T / table.rows, bends.T @ bends / table.rows]]
        )
        columns = np.arange(len(table.names))
        order = np.argsort(np.concatenate([columns, np.repeat(columns, self._widths - 1)]), kind="stable")
        return gram[np.ix_(order, order)]
