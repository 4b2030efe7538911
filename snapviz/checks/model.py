"""Do the data agree with the graph? Test the independences that it implies, and look for curves."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from snapviz.data.report import suggested_logs
from snapviz.data.table import Table
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.progress import Progress
from snapviz.search.audit.curves import FAR, LEVEL, find_bends
from snapviz.search.audit.dag_search import background
from snapviz.search.audit.residuals import Residuals, all_bends, nearest_first
from snapviz.stats.features import features
from snapviz.trace.record import Trace
from snapviz.words import counted, listed, p_text

STAGE = "Testing what the graph implies"
MOST_NODES = 150  # whose claims are tested, the nearest to the targets first
MOST_WORK = 5_000_000  # cells that each of the two checks may go through in its tests on rows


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
    implied: int  # one independence for each pair of kept variables that the graph keeps apart
    tested: int
    contradictions: tuple[Contradiction, ...]
    pairs_tried: int  # for curves; none with the kernel test, which allows for them
    curves: tuple[Curve, ...]
    flaw: str | None  # why no DAG agrees with the graph
    skewed: tuple[str, ...] = ()  # the columns in curves whose logarithms are on offer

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
            text = "The graph on the kept variables leaves no independence to test."
        if self.curves:
            curves = f"{counted(len(self.curves), 'relation is', 'relations are')} far from linear."
            return f"{text} {curves}" if self.flaw or self.contradictions else curves
        return f"{text} No relation that it takes for straight looks curved." if self.pairs_tried else text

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
        if self.skewed:
            advice.append(
                f"Take logarithms of {listed(self.skewed, quote=True, most=4)} on the app's Data page or "
                "with the log option, or choose the kernel test, which fits curves."
            )
        elif self.curves:
            advice.append("Choose the kernel test, which fits curves.")
        if 0 < self.tested < self.implied:
            advice.append(
                f"{counted(self.implied - self.tested, 'more independence was', 'more independences were')} "
                "not tested, being irrelevant to the effects or short of rows or budget."
            )
        if self.passed and self.tested:
            advice.append("Passing is no proof: other graphs, and hidden common causes, may fit as well.")
        return advice

    def to_dict(self) -> dict[str, Any]:
        contradictions = [asdict(item) | {"given": list(item.given)} for item in self.contradictions]
        lists = {"contradictions": contradictions, "curves": list(map(asdict, self.curves))}
        facts = {name: value for name, value in asdict(self).items() if name != "skewed"}  # that is advice
        return {"passed": self.passed, "headline": self.headline} | facts | lists

    def __repr__(self) -> str:
        return f"<snapviz model check: {self.headline}>"


def implied_independences(graph: Graph) -> dict[str, list[str]]:
    """Given its parents in `graph.any_dag()`, each node is independent of these, in all the graph's DAGs."""
    dag = graph.any_dag()
    order = dag.topological_order()
    parents = map(dag.parents, order)
    return {
        y: [x for x in order[:place] if x not in given]
        for place, (y, given) in enumerate(zip(order, parents, strict=True))
    }


def _contradiction_text(item: Contradiction) -> str:
    held = f" with {listed(item.given)} held fixed" if item.given else ""
    return f"{item.x} and {item.y} should be unrelated{held}, but are related ({p_text(item.p)}, corrected)."


def _curve_text(curve: Curve) -> str:
    start = f"{curve.effect} follows {curve.cause} along a curve"
    missed = "" if curve.adjacent else ", though the graph has no edge between them"
    return f"{start}{missed}. It explains {curve.share:.0%} of the variance that a straight line leaves."


def check_graph(table: Table, given: Table, graph: Graph, trace: Trace, progress: Progress) -> ModelCheck:
    """Check the graph on a search's kept variables against the rows, allowing for the curves that it did.

    `table` is what the search saw: the `given` one, less any groups and past.
    """
    curved, kernel = set(trace.audit.curved if trace.audit else ()), trace.test == "kernel"
    bending = [name for name in graph.nodes if name in curved or (kernel and not table.is_categorical(name))]
    residuals = Residuals(table, graph, {name: all_bends(table, name) for name in bending})
    nodes, earlier = (
        nearest_first(graph, trace.targets),
        background(graph.nodes, trace.targets, trace.knowledge),
    )
    implied = {} if graph.flaw else implied_independences(graph)
    if pair := estimated_anyway(graph, trace):
        implied = {y: [x for x in others if {x, y} != set(pair)] for y, others in implied.items()}
    claims = {y: _that_matter(y, implied[y], earlier, trace.knowledge) for y in nodes[:MOST_NODES] if implied}
    tested, contradictions = _test(residuals, claims, progress)
    responses = [] if kernel else [node for node in nodes if node not in earlier][:MOST_NODES]
    shifts = _shifts(residuals, [node for node in nodes[:MOST_NODES] if implied and node not in earlier])
    tested, contradictions = tested + len(shifts), contradictions + [it for it in shifts if it.p < LEVEL]
    pairs, bends = find_bends(residuals, responses, FAR, MOST_WORK, progress)
    curves = [
        Curve(cause, effect, cause in graph.neighbours(effect), relation.share, relation.p)
        for cause, effect, relation in sorted(bends, key=lambda bend: -bend.relation.share)
        if not given.is_categorical(cause)  # a yes/no column less its group's mean only looks like an amount
    ]
    bent = {name for curve in curves for name in (curve.cause, curve.effect)}
    skewed = tuple(name for name in suggested_logs(given) if name in bent) if bent else ()
    count = sum(map(len, implied.values())) + len(shifts)
    return ModelCheck(count, tested, tuple(contradictions), pairs, tuple(curves), graph.flaw, skewed)


def _shifts(residuals: Residuals, nodes: list[str]) -> list[Contradiction]:
    """Test that each node follows its parents alike in all the conditions that do not set it."""
    if (tried := residuals.table.design.experiments) is None:
        return []
    found, limit = [], residuals.work + MOST_WORK
    for own, group in residuals.grouped([node for node in nodes if node not in tried.always]):
        present, codes = np.unique(tried.codes[own.chosen], return_inverse=True)
        for y in group if len(present) > 1 else ():
            if residuals.work < limit:
                given = tuple(sorted(residuals.dag.parents(y)))
                p = own.relation(features(codes, len(present)), own.line(y), given, observed=[y]).p
                found += [Contradiction(tried.name, y, given, p)] * (not np.isnan(p))
    return [replace(each, p=each.p * len(found)) for each in found]


def estimated_anyway(graph: Graph, trace: Trace) -> tuple[str, str] | None:
    """Return the cause and the outcome, if the cause is known to come first and the graph has no path.

    Their effect is then estimated, and not taken for zero. To find them related is the answer, and no fault.
    """
    if not trace.audit or len(trace.targets) < 2:
        return None
    x, y = trace.targets[:2]
    one_way = trace.knowledge.forbids(y, x) and not trace.knowledge.forbids(x, y)
    return (x, y) if one_way and not graph.adjacent(x, y) and x not in graph.possible_ancestors([y]) else None


def _that_matter(y: str, others: list[str], earlier: frozenset[str], knowledge: Knowledge) -> list[str]:
    """No effect rests on an edge between two columns that come before every target, unless it is banned."""
    if y not in earlier:
        return others
    return [x for x in others if x not in earlier or (knowledge.forbids(x, y) and knowledge.forbids(y, x))]


def _test(
    residuals: Residuals, claims: dict[str, list[str]], progress: Progress
) -> tuple[int, list[Contradiction]]:
    """Return the number of claims tested and those that fail, with Bonferroni's correction.

    A claim fails only if the test on rows confirms the rough one. Rows in which y was set say nothing of it.
    """
    place, rough = {name: i for i, name in enumerate(residuals.graph.nodes)}, dict[str, np.ndarray]()
    tried = residuals.table.design.experiments
    always = tried.always if tried else frozenset()  # how these go together is the experimenter's choice
    for own, nodes in residuals.grouped([y for y in claims if claims[y] and y not in always]):
        for y in nodes:
            progress.update(STAGE, len(rough) / len(claims))
            rough[y] = own.rough_p(y)[[place[x] for x in claims[y]]]
    count = tested = sum(int(np.isfinite(p).sum()) for p in rough.values())
    failed = []
    for y, p in rough.items():
        given = tuple(sorted(residuals.dag.parents(y)))
        for i in np.argsort(p, kind="stable")[: np.count_nonzero(p * count < LEVEL)]:
            x, sure = claims[y][i], np.nan
            if residuals.work < MOST_WORK:
                own = residuals.without([y])
                sure = own.relation(own.line(x), own.line(y), given).p
            tested -= bool(np.isnan(sure))
            if sure * count < LEVEL:
                failed.append(Contradiction(x, y, given, max(sure, float(p[i])) * count))
    return tested, sorted(failed, key=lambda item: item.p)
