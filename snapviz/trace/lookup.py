"""Follows the record's pointers: from a pair to its tests, and from an arrowhead to its triple."""

from bisect import bisect_right
from functools import cached_property, lru_cache

import numpy as np

from snapviz.errors import unknown_name
from snapviz.trace.events import Collider, Known, Ruling, Step, Tested, phases_of
from snapviz.trace.record import Trace


class Lookup:
    """Nodes are positions in `trace.names`, and rounds are positions in `trace.rounds`."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.place = {name: i for i, name in enumerate(trace.names)}
        self.phases = phases_of(trace)
        self.phase_at = {(p.round, p.kind): i for i, p in enumerate(self.phases) if p.stage != "audit"}
        self.adjacent = lru_cache(4)(lambda round_: trace.rounds[round_].adjacent())
        self._openings = [p.round for p in self.phases if p.kind == "skeleton" and p.order == 0]
        self._ends = [round_.rows[2] for round_ in trace.rounds]

    @cached_property
    def forbidden(self) -> np.ndarray:
        """[i, j]: knowledge forbids i -> j."""
        if not self.trace.knowledge:
            return np.broadcast_to(False, self.trace.marginal.shape)
        return self.trace.knowledge.forbidden_matrix(self.trace.names)

    @cached_property
    def required(self) -> np.ndarray:
        """[i, j]: knowledge requires an edge between the two, either way."""
        if not self.trace.knowledge:
            return self.forbidden
        required = self.trace.knowledge.required_matrix(self.trace.names)
        return required | required.T

    def position(self, name: str) -> int:
        if name not in self.place:
            raise unknown_name(name, self.trace.names)
        return self.place[name]

    def opening(self, round_: int) -> int:
        """Return the round of order 0 on which this one builds."""
        return max(i for i in self._openings if i <= round_)

    def marginal_test(self, round_: int, x: int, y: int) -> Tested:
        """Return the test of two nodes in a round of order 0, which takes its pairs row by row."""
        x, y = sorted((x, y))
        this = self.trace.rounds[round_]
        i, j = np.searchsorted(this.nodes, (x, y)).tolist()
        event = i * (2 * len(this.nodes) - i - 1) // 2 + j - i - 1
        p = float(self.trace.marginal[x, y])
        separates = p >= self.trace.alpha and not self.required[x, y]
        step = Step(self.phase_at[round_, "skeleton"], event)
        count = min(this.counts[0] + event + 1, this.counts[2])
        names = self.trace.names
        return Tested(step, names[x], names[y], (), p, separates, round_ > 0, count, self._ruling(x, y))

    def test(self, row: int) -> Tested:
        """Return a row of the test table."""
        names, table = self.trace.names, self.trace.table
        round_ = bisect_right(self._ends, row)
        first, middle, _ = self.trace.rounds[round_].rows
        if row < middle:
            step = Step(self.phase_at[round_, "skeleton"], row - first)
        else:
            step = Step(self.phase_at[round_, "orient"], row - middle)
        x, y = table.pairs[row].tolist()
        given = tuple(names[node] for node in table.given[row].tolist() if node >= 0)
        facts = float(table.p[row]), bool(table.separates[row]), bool(table.reused[row])
        return Tested(step, names[x], names[y], given, *facts, int(table.count[row]), self._ruling(x, y))

    def rows_of(self, x: int, y: int) -> np.ndarray:
        """Return the rows of the test table that are about a pair, in order."""
        keys, rows = self._rows_by_pair
        key = min(x, y) * len(self.trace.names) + max(x, y)
        return rows[np.searchsorted(keys, key) : np.searchsorted(keys, key, side="right")]

    def separation(self, round_: int, x: int, y: int) -> Tested | None:
        """Return the test that had deleted the edge between two nodes by the end of a round, if one had."""
        marginal = self.marginal_test(self.opening(round_), x, y)
        if marginal.separates:
            return marginal
        rows = self.rows_of(x, y)
        rows = rows[self.trace.table.separates[rows] & (rows < self._ends[round_])]
        return self.test(int(rows[-1])) if len(rows) else None

    def tests_of(self, x: int, y: int) -> list[Tested]:
        """Return every recorded test of a pair, in the order of the run."""
        tests = [
            self.marginal_test(i, x, y)
            for i in self._openings
            if np.isin((x, y), self.trace.rounds[i].nodes).all()
        ]
        return sorted([*tests, *map(self.test, self.rows_of(x, y).tolist())], key=lambda test: test.step)

    def arrowheads_at(self, round_: int, z: int) -> list[Known | Collider]:
        """Return events that draw each of a round's arrowheads at z once.

        Many triples may support one arrowhead. The one cited is that whose tests are furthest from alpha.
        """
        names, nodes = self.trace.names, self.trace.rounds[round_].nodes
        around = nodes[self.adjacent(round_)[np.searchsorted(nodes, z)]]
        legs = around[~self.forbidden[around, z]]
        drawn = np.array(self.forbidden[z, legs])
        reasons = {names[x]: self.trace.knowledge.reason(names[z], names[x]) for x in legs[drawn]}
        events: list[Known | Collider] = [Known(tail, names[z], str(why)) for tail, why in reasons.items()]
        margins = self._margins(round_, z, legs)
        for i in np.flatnonzero(margins.any(axis=1)).tolist():
            if not drawn[i]:
                j = int(margins[i].argmax())
                new = [int(legs[end]) for end in (i, j) if not drawn[end]]
                drawn[[i, j]] = True
                others = int(np.count_nonzero(margins[i])) - 1
                events.append(self._collider(round_, int(legs[i]), z, int(legs[j]), others, new))
        return events

    def _margins(self, round_: int, z: int, legs: np.ndarray) -> np.ndarray:
        """Return, for each two legs, how clearly they make a collider at z: 0 if they make none."""
        trace, table, block = self.trace, self.trace.table, np.ix_(legs, legs)
        p = trace.marginal[block]
        p = np.where((p >= trace.alpha) & ~self.required[block], p, 0.0)
        np.fill_diagonal(p, 0.0)
        first = trace.rounds[self.opening(round_)].rows[0]
        rows = first + np.flatnonzero(table.separates[first : self._ends[round_]])
        place = np.full(len(trace.names), -1)
        place[legs] = np.arange(len(legs))
        rows = rows[(place[table.pairs[rows]] >= 0).all(axis=1)]
        rows = rows[(table.given[rows] != z).all(axis=1)]
        i, j = place[table.pairs[rows]].T
        p[i, j] = p[j, i] = table.p[rows]
        leg_p = np.nan_to_num(trace.marginal[z, legs], nan=1.0).clip(min=1e-300)
        return np.minimum(p / trace.alpha, trace.alpha / leg_p)

    def _collider(self, round_: int, x: int, z: int, y: int, others: int, new: list[int]) -> Collider:
        names = self.trace.names
        separation = self.separation(round_, x, y)
        assert separation is not None
        legs = self._dependence(round_, x, z, separation), self._dependence(round_, y, z, separation)
        arrowheads = tuple((names[tail], names[z]) for tail in new)
        return Collider(names[x], names[z], names[y], separation, legs, others, arrowheads)

    def _dependence(self, round_: int, x: int, z: int, separation: Tested) -> Tested:
        """Return the test of x and z given the sepset if one was run, or else their test of order 0."""
        if separation.given:
            sepset = np.full(self.trace.table.given.shape[1], -1)
            sepset[: len(separation.given)] = [self.place[name] for name in separation.given]
            rows = self.rows_of(x, z)
            rows = rows[(self.trace.table.given[rows] == sepset).all(axis=1) & (rows < self._ends[round_])]
            rows = rows[self.trace.table.p[rows] < self.trace.alpha]
            if len(rows):
                return self.test(int(rows[0]))
        return self.marginal_test(self.opening(round_), x, z)

    @cached_property
    def _rows_by_pair(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self.trace.table.pairs @ np.array([len(self.trace.names), 1])
        rows = np.argsort(keys, kind="stable")
        return keys[rows], rows

    def _ruling(self, x: int, y: int) -> Ruling | None:
        if self.required[x, y]:
            return "required"
        return "forbidden" if self.forbidden[x, y] and self.forbidden[y, x] else None
