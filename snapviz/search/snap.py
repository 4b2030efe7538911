"""SNAP(k), SNAP(∞) and PC (Schubert, Claassen and Magliacane 2025). docs/snap.md lists the departures."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from snapviz.data.notices import Notice, Topic
from snapviz.errors import SnapvizError, unknown_name
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.meek import MeekStep
from snapviz.graph.mixed import Graph
from snapviz.independence.base import IndependenceTest
from snapviz.progress import SILENT, Progress
from snapviz.search.orient import arrowheads, check_colliders, reaching
from snapviz.search.skeleton import Skeleton
from snapviz.search.tester import ROWS, OverBudget, Tester, rows_to_keep, to_table
from snapviz.trace.events import State
from snapviz.trace.record import Round, Stage, Trace
from snapviz.words import counted, listed

MOST_EDGES = 1_000_000  # in the result


def snap(
    test: IndependenceTest,
    targets: Iterable[str],
    k: int | None,
    alpha: float,
    knowledge: Knowledge | None = None,
    prune: bool = True,
    finish: bool = True,
    start: Iterable[str] | None = None,
    max_tests: int | None = None,
    progress: Progress = SILENT,
) -> Trace:
    """Search for the part of the graph that matters to the targets, and return the record.

    `k=None` is SNAP(∞); a finite `k` is SNAP(k), then PC on the survivors. `prune=False` is PC alone, up to
    order `k`. `finish=False` stops after order k's prune. `start` names the nodes to begin from, besides the
    targets. `max_tests` limits the tests above order 0; the default is a few seconds' work for this test.
    """
    targets = tuple(targets)
    search = _Search(test, targets, knowledge or Knowledge(), Tester(test, alpha, max_tests, progress))
    search.run(
        "snap" if prune else "pc", search.positions(test.names if start is None else [*start, *targets]), k
    )
    if finish and prune and k is not None and not search.stopped:
        search.run("pc", search.skeleton.nodes, None)
    if finish:
        search.finish(last_prune=prune and k is None and not search.stopped)
    kept = rows_to_keep(search.tester.log)
    return Trace(
        names=tuple(test.names),
        targets=targets,
        k=k,
        alpha=float(alpha),
        test=test.name,
        prunes=prune,
        knowledge=search.knowledge,
        marginal=search.marginal,
        table=to_table(search.tester.log, kept, search.marginal_tests),
        rounds=tuple(replace(r, rows=tuple(np.searchsorted(kept, r.rows).tolist())) for r in search.rounds),
        meek=search.meek,
        graph=search.graph or search.to_graph(search.shown(), search.heads),
        notices=tuple(search.notices),
    )


class _Search:
    skeleton: Skeleton
    heads: np.ndarray  # over the skeleton's nodes

    def __init__(
        self, test: IndependenceTest, targets: tuple[str, ...], knowledge: Knowledge, tester: Tester
    ) -> None:
        self.names, self.knowledge, self.tester = test.names, knowledge, tester
        self.targets = self.positions(targets)
        self.marginal = test.marginal(tester.progress)
        self.marginal_tests = 0
        self.rounds: list[Round] = []
        self.notices: list[Notice] = []
        self.meek: tuple[MeekStep, ...] = ()
        self.graph: Graph | None = None
        self.stopped = False

    def positions(self, names: Iterable[str]) -> np.ndarray:
        place, wanted = {name: i for i, name in enumerate(self.names)}, set(names)
        if unknown := wanted - place.keys():
            raise unknown_name(min(unknown), self.names)
        return np.array(sorted(place[name] for name in wanted), np.int64)

    def run(self, stage: Stage, nodes: np.ndarray, k: int | None) -> None:
        """Work through the orders up to k, starting from the complete graph on `nodes`."""
        start = self._now()
        self.marginal_tests = self.marginal_tests or len(nodes) * (len(nodes) - 1) // 2
        self.skeleton = Skeleton(nodes, self._named(nodes), self.marginal, self.knowledge, self.tester)
        self._close(stage, 0, start, self._now())
        for order in count(1) if k is None else range(1, k + 1):
            if not self.skeleton.has_sets_of(order):
                return
            start, before = self._now(), self.skeleton.adjacent
            try:
                self.skeleton.thin(order, f"Order {order}: testing edges")
                middle = self._now()
                if stage == "snap" and order >= 2:
                    check_colliders(self.skeleton, order, f"Order {order}: checking colliders")
            except OverBudget:
                self.skeleton.adjacent = before
                self._give_up(order, start)
                return
            self._close(stage, order, start, middle)

    def finish(self, last_prune: bool) -> None:
        """Draw the colliders afresh and apply Meek's rules, for which a hidden edge still shields."""
        self.heads = arrowheads(self.skeleton, "Drawing colliders")
        hidden = self.skeleton.hidden()
        graph, steps = self.to_graph(self.skeleton.adjacent, self.heads | hidden).meek()
        self.meek = tuple(steps)
        heads, place = self.heads.copy(), {name: i for i, name in enumerate(graph.nodes)}
        for step in steps:
            heads[place[step.tail], place[step.head]] = True
        stay = self._reaching(heads) if last_prune else np.ones(len(heads), bool)
        order = max(round_.order for round_ in self.rounds if round_.stage != "stopped")
        self._record("finish", order, self._now(), self._now(), self.skeleton.nodes[~stay])
        if disputed := [
            f"'{graph.nodes[i]}' – '{graph.nodes[j]}'" for i, j in np.argwhere(np.triu(hidden)).tolist()
        ]:
            text = (
                f"The background knowledge forbids {listed(disputed, most=4)}, but no test could explain the "
                "dependence away. The graph obeys the knowledge; check that it is right."
            )
            self.notices.append(Notice(Topic.DISPUTE, (), text))
            graph = self.to_graph(self.shown(), heads)
        self.graph = graph.subgraph(self._named(self.skeleton.nodes[stay]))

    def shown(self) -> np.ndarray:
        return self.skeleton.adjacent & ~self.skeleton.hidden() if self.knowledge else self.skeleton.adjacent

    def to_graph(self, adjacent: np.ndarray, heads: np.ndarray) -> Graph:
        state = State(tuple(self._named(self.skeleton.nodes)), adjacent, heads, 0)
        if state.edge_count > MOST_EDGES:
            raise SnapvizError(
                f"The search is left with {state.edge_count:,} edges, and the limit is {MOST_EDGES:,}: "
                "nearly all columns are related. Use fewer columns, a smaller alpha or a larger k."
            )
        return state.graph()

    def _close(self, stage: Stage, order: int, start: tuple[int, int], middle: tuple[int, int]) -> None:
        """End an order whose tests are done. SNAP orients and prunes; PC leaves that to the end."""
        if stage == "pc":
            self.heads = np.zeros(self.skeleton.adjacent.shape, bool)
            self._record(stage, order, start, middle, self.skeleton.nodes[:0])
            return
        self.heads = arrowheads(self.skeleton, f"Order {order}: drawing colliders")
        stay = self._reaching(self.heads)
        self._record(stage, order, start, middle, self.skeleton.nodes[~stay])
        self.skeleton.keep(stay)
        self.heads = self.heads[stay][:, stay]

    def _give_up(self, order: int, start: tuple[int, int]) -> None:
        """Forget the unfinished order's results, so that the outcome does not depend on how far it came."""
        self.stopped = True
        self.tester.log.counters[ROWS] = start[0]
        self._record("stopped", order, start, self._now(), self.skeleton.nodes[:0])
        text = (
            f"The search stopped at its budget of {counted(self.tester.limit, 'test')} during order {order}, "
            f"and keeps what it had found by the end of order {order - 1}. Some edges and variables may be "
            "left that a longer search would drop. Raise max_tests to go on."
        )
        self.notices.append(Notice(Topic.LIMIT, (), text))

    def _record(
        self, stage: Stage, order: int, start: tuple[int, int], middle: tuple[int, int], dropped: np.ndarray
    ) -> None:
        rows, counts = zip(start, middle, self._now(), strict=True)
        bits = np.packbits(self.shown(), axis=1), np.packbits(self.heads, axis=1)
        self.rounds.append(Round(stage, order, self.skeleton.nodes, rows, counts, *bits, dropped))

    def _reaching(self, heads: np.ndarray) -> np.ndarray:
        return reaching(self.skeleton.positions(self.targets), self.shown(), heads)

    def _now(self) -> tuple[int, int]:
        """Return the length of the log and the number of distinct tests."""
        return self.tester.rows, self.marginal_tests + self.tester.distinct

    def _named(self, nodes: np.ndarray) -> list[str]:
        return [self.names[node] for node in nodes.tolist()]
