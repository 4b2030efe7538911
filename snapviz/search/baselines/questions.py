"""The tests that every baseline asks: each is run once, counted, and held to the budget."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, count, islice
from typing import Any

import numpy as np

from snapviz.graph.knowledge import Knowledge
from snapviz.independence.base import IndependenceTest, PValue
from snapviz.jit.kernels import kernel
from snapviz.search.skeleton import Skeleton
from snapviz.search.tester import DISTINCT, LIMIT, REUSED, ROWS, Log, OverBudget, Tester, ask, with_room
from snapviz.trace.record import Trace

Sepsets = dict[frozenset[str], Collection[str]]

WIDE = 24  # a single test given more stays out of the log, whose rows are all as wide as its widest
SETS_AT_ONCE = 256


class Questions:
    """Tests among the survivors of a prefilter, or else all nodes. Past the limit they raise `OverBudget`.

    A test that has too little to go on finds neither an independence nor a relation.
    """

    def __init__(self, test: IndependenceTest, tester: Tester, prefilter: Trace | None = None) -> None:
        self.test, self.tester, self._prefilter = test, tester, prefilter
        self.nodes = tuple(sorted(prefilter.survivors if prefilter else test.names))
        self.place = {name: i for i, name in enumerate(test.names)}
        self.marginal = test.marginal(tester.progress)
        self._marginal_asked = np.zeros(self.marginal.shape, bool)
        self._wide: dict[tuple[int, ...], float] = {}
        self._unlogged: Counter[int] = Counter()
        if prefilter:
            known = np.hstack([prefilter.table.pairs, prefilter.table.given]).astype(np.int32)
            tester.log.counters[ROWS] = len(known)
            marks = np.full(len(known), REUSED, np.uint8)
            log = tester.log._replace(questions=known, p=prefilter.table.p, marks=marks)
            tester.log = with_room(log, 1, known.shape[1] - 2)

    def by_order(self) -> dict[int, int]:
        """Count the distinct tests, with those of the prefilter, which has asked all of order 0."""
        log, rows = self.tester.log, self.tester.rows
        orders = np.count_nonzero(log.questions[:rows, 2:] >= 0, axis=1)[log.marks[:rows] & REUSED == 0]
        marginal = {0: int(np.count_nonzero(np.triu(self._marginal_asked | self._marginal_asked.T, 1)))}
        before = Counter(self._prefilter.tests_by_order if self._prefilter else marginal)
        return dict(sorted((before + self._unlogged + Counter(orders.tolist())).items()))

    def charge(self, order: int, tests: int = 1) -> None:
        """Count work that the log does not hold."""
        self._report()
        if self.tester.distinct + tests > self.tester.limit:
            raise OverBudget
        self.tester.log.counters[DISTINCT] += tests
        self._unlogged[order] += tests

    def p(self, x: str, y: str, given: Iterable[str] = ()) -> float:
        a, b, held = self.place[x], self.place[y], self._places(given)
        if not held:
            self._report()
            self._marginal_asked[a, b] = True
            return self.marginal[a, b]
        row, p = np.array([[a, b, *held]], np.int64), np.empty(1)
        if len(held) <= WIDE:
            self._first(row, True, p)
            return p[0]
        if (key := (min(a, b), max(a, b), hash(tuple(held)))) not in self._wide:
            self.charge(len(held))
            alone = Log(
                row.astype(np.int32), p, np.zeros(1, np.uint8), np.zeros(2, np.int32), np.array([0, 0, 1])
            )
            _ask_until(self.tester.p_value, alone, self.tester.alpha, 1, row, True, p, 0)
            self._wide[key] = p[0]
        return self._wide[key]

    def independent(self, x: str, y: str, given: Iterable[str] = ()) -> bool:
        return self.p(x, y, given) >= self.tester.alpha

    def first_related(
        self, x: str, others: Sequence[str], given: Iterable[str], level: float | None = None
    ) -> str | None:
        """Return the first of `others` that depends on x given these, at this level or else at alpha."""
        here, places, held = self.place[x], [self.place[y] for y in others], self._places(given)
        if not held:
            self._marginal_asked[here, places] = True
            related = self.marginal[here, places] < (level or self.tester.alpha)
            return others[int(related.argmax())] if related.any() else None
        rows = np.empty((len(others), len(held) + 2), np.int64)
        rows[:], rows[:, 1] = [here, here, *held], places
        found = self._first(rows, True, np.empty(len(rows)), level)
        return None if found is None else others[found]

    def separators(
        self, x: str, y: str, pool: Iterable[str], always: Sequence[str] = (), size: int | None = None
    ) -> Iterator[tuple[str, ...]]:
        """Yield each set that separates x from y, made of `always` and of `size` others from the pool.

        Without a size, the smallest come first. Sets of one size follow the order of the pool.
        """
        choices = [self.place[node] for node in pool if node not in (x, y, *always)]
        start = [self.place[node] for node in (x, y, *always)]
        for chosen in range(len(choices) + 1) if size is None else [size]:
            if not chosen:
                yield from [tuple(always)] * bool(self.independent(x, y, always))
                continue
            sets = combinations(choices, chosen)
            while batch := list(islice(sets, SETS_AT_ONCE)):
                rows = np.empty((len(batch), len(start) + chosen), np.int64)
                rows[:, : len(start)], rows[:, len(start) :] = start, batch
                rows[:, 2:].sort(axis=1)
                while (found := self._first(rows, False, np.empty(len(rows)))) is not None:
                    yield self._named(rows[found, 2:].tolist())
                    rows = rows[found + 1 :]

    def separator(
        self, x: str, y: str, pool: Iterable[str], always: Sequence[str] = (), size: int | None = None
    ) -> tuple[str, ...] | None:
        return next(self.separators(x, y, pool, always, size), None)

    def skeleton(self, nodes: Iterable[str]) -> Skeleton:
        """Run PC-stable's edge tests among some nodes."""
        places = self._places(nodes)
        self._marginal_asked[np.ix_(places, places)] = True
        names = list(self._named(places))
        skeleton = Skeleton(np.array(places, np.int64), names, self.marginal, Knowledge(), self.tester)
        for order in count(1):
            if not skeleton.has_sets_of(order):
                break
            skeleton.thin(order, f"Order {order}: testing edges")
        return skeleton

    def sepsets(self, skeleton: Skeleton) -> Sepsets:
        """Return the sets that have deleted a skeleton's edges, leaving out the empty ones."""
        rows = self.tester.log.questions[skeleton.sepsets()[1]].tolist()
        return {frozenset(self._named(row[:2])): self._named(row[2:]) for row in rows}

    def _first(
        self, rows: np.ndarray, related: bool, p: np.ndarray, level: float | None = None
    ) -> int | None:
        def loop(p_value: PValue, log: Log, alpha: float, *rest: Any) -> tuple[int, int]:
            return _ask_until(p_value, log, level or alpha, *rest)

        position = 0
        while 0 <= position < len(rows):
            self._report()
            position = self.tester.run_chunk(loop, rows.shape[1] - 2, rows, related, p, position)
        return ~position if position < 0 else None

    def _report(self) -> None:
        self.tester.progress.update("Testing", self.tester.distinct / self.tester.limit)

    def _places(self, nodes: Iterable[str]) -> list[int]:
        return sorted(map(self.place.__getitem__, nodes))

    def _named(self, places: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.test.names[place] for place in places if place >= 0)


@kernel
def _ask_until(
    p_value: PValue,
    log: Log,
    alpha: float,
    quota: int,
    rows: np.ndarray,
    related: bool,
    p: np.ndarray,
    position: int,
) -> tuple[int, int]:
    """Ask each row's pair given the rest of it, until one is related, or else until one is independent.

    Return how far it has come, or ~i, which is negative, if row i is the one.
    """
    while position < len(rows) and quota > 0 and log.counters[DISTINCT] < log.counters[LIMIT]:
        quota -= 1
        p[position] = log.p[ask(p_value, log, rows[position, 0], rows[position, 1], rows[position, 2:])]
        if p[position] < alpha if related else p[position] >= alpha:
            return ~position, quota
        position += 1
    return position, quota
