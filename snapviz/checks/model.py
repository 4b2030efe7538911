"""Do the data agree with the graph? Test the independences that it implies, and look for curves."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc

from snapviz.data.table import Table
from snapviz.graph.mixed import Graph
from snapviz.independence.base import IndependenceTest
from snapviz.progress import Progress
from snapviz.stats.least_squares import ROUNDING, regress, slopes_among
from snapviz.words import counted, listed, p_text

LEVEL = 0.01  # the chance of a false alarm on a right graph, for each of the two checks
MOST_TESTS, BUDGET = 20_000, 5_000_000  # the budget is in Fisher-z tests

FAR = 0.03  # of the variance that a straight line leaves, which a curve must explain to be worth a warning
MOST_ROWS = 10_000
MOST_NODES = 100  # in a larger graph, pairs without an edge are tried only if one is a target


@dataclass(frozen=True)
class Contradiction:
    """The graph says that x and y are independent given these, and the data say otherwise."""

    x: str
    y: str
    given: tuple[str, ...]
    p: float  # corrected for the number of tests


@dataclass(frozen=True)
class Curve:
    cause: str
    effect: str
    adjacent: bool
    share: float  # of the variance that a straight line leaves, which the curve explains
    p: float  # corrected for the number of pairs


@dataclass(frozen=True, repr=False)
class ModelCheck:
    implied: int  # one independence for each pair of kept variables without an edge
    tested: int
    contradictions: tuple[Contradiction, ...]
    pairs_tried: int  # for curves; none with the kernel test, which allows for them
    curves: tuple[Curve, ...]
    flaw: str | None  # why no DAG agrees with the graph

    @property
    def passed(self) -> bool:
        return not (self.contradictions or self.curves or self.flaw)

    @property
    def headline(self) -> str:
        if self.flaw:
            text = "The graph contradicts itself, so it implies nothing that could be tested."
        elif self.contradictions:
            failed = len(self.contradictions)
            text = (
                f"The data contradict the graph: {failed:,} of {counted(self.tested, 'independence')} "
                f"that it implies {'fails' if failed == 1 else 'fail'}."
            )
        elif self.tested:
            text = (
                "The data do not contradict the graph, in "
                f"{counted(self.tested, 'test')} of the independences that it implies."
            )
        elif self.implied:
            text = "There are too few rows to test the independences that the graph implies."
        else:
            text = "Every pair of kept variables is joined, so the graph implies no independence to test."
        if self.curves:
            curves = f"{counted(len(self.curves), 'relation is', 'relations are')} far from linear."
            return f"{text} {curves}" if self.flaw or self.contradictions else curves
        return f"{text} No relation is far from linear." if self.pairs_tried else text

    @property
    def findings(self) -> list[str]:
        """A sentence for each fault."""
        return [*map(_contradiction_text, self.contradictions), *map(_curve_text, self.curves)]

    @property
    def advice(self) -> list[str]:
        advice = []
        if self.flaw:
            advice.append("Its tests gave arrowheads that no causal order fits. Run with the audit.")
        if self.contradictions:
            advice.append(
                "An edge is missing or points the wrong way, a common cause was not measured, or the "
                "background knowledge is wrong. Effects that pass these variables may be biased."
            )
        if self.curves:
            advice.append("Take logarithms of skewed columns, or choose the kernel test, which fits curves.")
        if 0 < self.tested < self.implied:
            advice.append(f"The other {self.implied - self.tested:,} had too few rows, or were over budget.")
        if self.passed and self.tested:
            advice.append("Passing is no proof: other graphs, and hidden common causes, may fit as well.")
        return advice

    def to_dict(self) -> dict[str, Any]:
        contradictions = [asdict(item) | {"given": list(item.given)} for item in self.contradictions]
        lists = {"contradictions": contradictions, "curves": list(map(asdict, self.curves))}
        return {"passed": self.passed, "headline": self.headline} | asdict(self) | lists

    def __repr__(self) -> str:
        return f"<snapviz model check: {self.headline}>"


def implied_independences(graph: Graph) -> list[tuple[str, str, tuple[str, ...]]]:
    """Given its parents, each node is independent of the others before it. All the graph's DAGs agree."""
    dag = graph.any_dag()
    order = dag.topological_order()
    claims = []
    for place, y in enumerate(order):
        parents = tuple(sorted(dag.parents(y)))
        claims += [(x, y, parents) for x in order[:place] if not dag.adjacent(x, y)]
    return claims


def _contradiction_text(item: Contradiction) -> str:
    held = f" with {listed(item.given)} held fixed" if item.given else ""
    return f"{item.x} and {item.y} should be unrelated{held}, but are related ({p_text(item.p)}, corrected)."


def _curve_text(curve: Curve) -> str:
    start = f"{curve.effect} follows {curve.cause} along a curve"
    missed = "" if curve.adjacent else ", though the graph has no edge between them"
    return f"{start}{missed}. It explains {curve.share:.0%} of the variance that a straight line leaves."


def find_curves(
    table: Table, graph: Graph, targets: Sequence[str], level: float, progress: Progress
) -> tuple[int, list[Curve]]:
    """Return how many pairs were tried, and those that are far from linear, the most curved first."""
    if table.rows > MOST_ROWS:
        table = table.take(np.random.default_rng(0).choice(table.rows, MOST_ROWS, replace=False))
    dag = graph if graph.flaw else graph.any_dag()
    continuous = {name for name in graph.nodes if not table.is_categorical(name)}
    pairs = [
        (x, y)
        for y in sorted(continuous)
        for x in sorted(
            (continuous - dag.descendants(y) - dag.neighbours(y)) | (continuous & _causes(dag, y))
        )
        if len(continuous) <= MOST_NODES or graph.adjacent(x, y) or x in targets or y in targets
    ]
    if not pairs:
        return 0, []
    splines, found = _Splines(table, graph.nodes), dict[frozenset[str], Curve]()
    for done, (x, y) in enumerate(pairs):
        progress.update("Looking for curves", done / len(pairs))
        others = sorted(dag.parents(y) - {x})
        share, p = splines.bend(x, y, others)
        if share >= FAR and y in graph.siblings(x):
            # With skewed noise, a linear relation looks curved when it is read backwards.
            back_share, back_p = splines.bend(y, x, others)
            p = max(p, back_p) if back_share >= FAR else 1.0
        if share >= FAR and p * len(pairs) < level:
            curve, pair = Curve(x, y, graph.adjacent(x, y), share, p * len(pairs)), frozenset((x, y))
            found[pair] = max(found.get(pair, curve), curve, key=lambda curve: curve.share)
    return len(pairs), sorted(found.values(), key=lambda curve: -curve.share)


def _causes(graph: Graph, node: str) -> frozenset[str]:
    return graph.parents(node) | graph.siblings(node)


class _Splines:
    def __init__(self, table: Table, names: Sequence[str]) -> None:
        blocks = [table.features(name, curved=True) for name in names]
        ends = np.cumsum([block.shape[1] for block in blocks]).tolist()
        self._columns = {n: list(range(a, b)) for n, a, b in zip(names, [0, *ends], ends, strict=False)}
        self._table, self._values = table, np.hstack(blocks)
        self._products = self._values.T @ self._values / table.rows

    def bend(self, x: str, y: str, others: Sequence[str]) -> tuple[float, float]:
        """Return the share that x's curved terms explain of y, beyond the others and a line, and its p."""
        line, *curved = self._columns[x]
        base = [line, *(column for name in others for column in self._columns[name])]
        outcome = self._columns[y][0]
        if not curved or self._table.rows < 5 * (len(base) + len(curved)):
            return 0.0, 1.0
        straight, bent = (
            1 - self._products[outcome, given] @ slopes_among(self._products, given, outcome)
            for given in (base, base + curved)
        )
        share = float(1 - bent / straight) if straight > ROUNDING else 0.0
        return share, self._p([x, y, *others], base, [*curved, outcome]) if share >= FAR else 1.0

    def _p(self, names: list[str], base: list[int], rest: list[int]) -> float:
        """A score test on the observed rows, which unequal variances and outliers do not mislead."""
        table, values = self._table, self._values
        if table.observed is not None:
            values = values[table.observed[:, [table.index(name) for name in names]].all(axis=1)]
        known = np.column_stack([np.ones(len(values)), values[:, base]])
        left = regress(known, values[:, rest])[1]
        scores = left[:, :-1] * left[:, -1:]
        statistic = scores.sum(axis=0) @ regress(scores, np.ones(len(scores)))[0]
        return float(chdtrc(scores.shape[1], statistic))


def check_graph(
    table: Table, graph: Graph, test: IndependenceTest, targets: Sequence[str], watch: Progress
) -> ModelCheck:
    """Check a graph against the rows, with Bonferroni's correction for the number of tests."""
    implied = [] if graph.flaw else implied_independences(graph)
    chosen, most = implied, int(min(MOST_TESTS, BUDGET / test.cost))
    if len(implied) > most:
        shuffled = [implied[i] for i in np.random.default_rng(0).permutation(len(implied))]
        chosen = sorted(shuffled, key=lambda claim: set(claim[:2]).isdisjoint(targets))[:most]
    results = []
    for done, claim in enumerate(chosen):
        watch.update("Testing what the graph implies", done / len(chosen))
        if not math.isnan(p := test.p(*claim)):
            results.append((p, claim))
    failed = [
        Contradiction(*claim, p * len(results)) for p, claim in sorted(results) if p * len(results) < LEVEL
    ]
    pairs, curves = 0, list[Curve]()
    if test.name != "kernel":
        pairs, curves = find_curves(table, graph, targets, LEVEL, watch)
    return ModelCheck(len(implied), len(results), tuple(failed), pairs, tuple(curves), graph.flaw)
