"""The verdict on hidden common causes, for each answer. docs/hidden-causes.md has the rules."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, partial

from snapviz.analysis.settings import SMALL_COLUMNS
from snapviz.checks.experiment import Trial, trial_of
from snapviz.checks.witness import ROOM, Bound, Pair, Witnesses, Z
from snapviz.data.table import Table
from snapviz.data.unset import undisturbed
from snapviz.effects.identify.confounded import ConfoundedQuery
from snapviz.effects.rows import EffectRow, Evidence, Ground, If, Reading
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.graph.pag import pag_of
from snapviz.jit.kernels import running
from snapviz.search.hidden.admgs import Admgs, Fitted
from snapviz.search.hidden.factors import shared_factors
from snapviz.trace.record import Trace

Causes = tuple[tuple[str, ...], ...]  # for each hidden cause, the columns that it moves


class Verdicts:
    """Of an audited run. `table` is the one that was searched. No witness counts unless its graph `fits`.

    Experiments on the treatment speak first. All else is judged on the rows in which nothing was set.
    """

    def __init__(self, table: Table, trace: Trace, seed: int, fits: Callable[[], bool]) -> None:
        assert trace.audit is not None
        natural = undisturbed(table)
        self._whole, self._table, self._observational = table, natural or table, natural is not None
        self._trace, self._seed, self._fits = trace, seed, fits
        self._dag = Graph(
            trace.audit.rounds[-1].graph.nodes, [(e.parent, e.child) for e in trace.audit.support]
        )
        self._curved = trace.audit.curved
        self._small = len(self._dag.nodes) <= SMALL_COLUMNS
        self._factors = cache(partial(shared_factors, self._table, self._dag))

    @cached_property
    def pag(self) -> Graph:
        """On all that the audit worked on, since a pruned neighbour can be a witness."""
        return pag_of(self._admgs.found[0].graph if self._observational else self._dag, self._trace.knowledge)

    def bounded(self, row: EffectRow) -> EffectRow | None:
        """Where the two are related but no path can lead this way, cover what witnesses leave room for."""
        x, y = row.treatment, row.outcome
        trial = self._trial(row) if self._straight(x, y) else None
        if trial and (shown := trial.bound) and _is_narrow(shown) and not trial.differs:
            value, low, high = (float(end * trial.unit) for end in shown[1:4])
            edge = Reading(If.EDGE, (x,), value, min(low, 0.0), max(high, 0.0), row.among)
            return row.covering(edge)
        if not self._observational or not self._straight(x, y) or y in self.pag.possible_descendants(x):
            return None
        bound = self._witnesses.backward(x, y)
        if not (bound and bound.denies and self._fits()):
            return None
        edge = self._reading(
            row, If.EDGE, bound.witnesses, bound.value, min(bound.low, 0), max(bound.high, 0)
        )
        return row.covering(edge)

    def judged(self, rows: list[EffectRow]) -> list[EffectRow]:
        """Give the contrasts of one treatment their evidence, and cover what it shows."""
        x, y = rows[0].treatment, rows[0].outcome
        if shown := self._by_experiment(rows):
            return shown
        if not self._observational:
            return rows
        if suspected := self._by_factors(rows, x, y) or self._by_fit(rows, x, y):
            return suspected
        evidence = self._assurance(rows[0], x, y) if self._straight(x, y) else Evidence(Ground.NO_WITNESS)
        if evidence.ground.verdict == "ruled_out" and not self._fits():
            evidence = Evidence(Ground.MISFIT)
        return with_evidence(rows, evidence)

    def _trial(self, row: EffectRow) -> Trial | None:
        return trial_of(self._whole, row, self._straight(row.treatment, row.outcome))

    def _by_experiment(self, rows: list[EffectRow]) -> list[EffectRow]:
        """If the rows in which the treatment was set give another answer, cover theirs."""
        row = rows[0]
        if (trial := self._trial(row)) is None:
            return []
        bound, ends = trial.bound, (row.treatment, row.outcome)
        if trial.differs:
            if bound:
                value, low, high = (float(end * trial.unit) for end in bound[1:4])
                rows = [row.covering(Reading(If.HIDDEN, ends, value, low, high, row.among))]
            return with_evidence(rows, Evidence(Ground.EXPERIMENT_DIFFERS, shared=(ends,)))
        value = (row.estimate or 0) / trial.unit
        agrees = bound and (_is_narrow(bound) if row.status == "no_path" else bound.confirms(value))
        return with_evidence(rows, Evidence(Ground.EXPERIMENT)) if agrees and self._straight(*ends) else []

    def _by_factors(self, rows: list[EffectRow], x: str, y: str) -> list[EffectRow]:
        with running("small" if self._small else None):
            if not (found := self._factors(*sorted([x, y]))):
                return []
        slope, error = found.slopes[x] if self._numbers(x, y) else (0, 0)
        ends = slope - Z * error, slope + Z * error
        if not all(self._trace.knowledge.earlier(item, x) for item in found.items):
            # Then these may be just two more items, which often share something that the others lack.
            ends = min(0, ends[0]), max(0, ends[1])
        others = [self._reading(row, If.HIDDEN, (x, y), slope, *ends) for row in rows]
        rows = [row.covering(it) for row, it in zip(rows, others, strict=True)]
        return with_evidence(rows, Evidence(Ground.FACTORS, shared=((x, y, *found.items),)))

    def _by_fit(self, rows: list[EffectRow], x: str, y: str) -> list[EffectRow]:
        """If the best graph has a hidden cause nearby, cover it and the graphs that fit as well."""
        if self._dag.neighbours(x).union(self._dag.neighbours(y), [x, y]).intersection(self._curved):
            return []  # what a straight line leaves of a curve would pass for a hidden cause
        best, *rivals = self._admgs.found
        if not causes_near(best.graph, x, y, self._dag):
            return []
        wider = best.with_wider_cause(x, y) or best.with_wider_cause(y, x)
        if {(x, y), (y, x)} & set(self._trace.knowledge.required) or y in self._trace.knowledge.exogenous:
            wider = None
        blamed = [fitted for fitted in (best, wider) if fitted and y in fitted.graph.spouses(x)]
        for fitted in filter(None, (best, wider, *rivals)):
            if causes := causes_near(fitted.graph, x, y, self._dag):
                rows = [self._covering(row, fitted, causes[0]) for row in rows]
                blamed += [fitted] * any(row.reading(If.HIDDEN) for row in rows)
        if not blamed:
            return []
        graph = blamed[0].graph
        causes = causes_near(graph, x, y, self._dag)
        witnesses = _unfollowed(graph, causes[0], self._trace.knowledge)
        return with_evidence(rows, Evidence(Ground.BETTER_FIT, witnesses, causes))

    def _covering(self, row: EffectRow, fitted: Fitted, cause: tuple[str, ...]) -> EffectRow:
        """Cover the graph's answer, if that is another one."""
        x, y, value, margin = row.treatment, row.outcome, 0.0, 0.0
        if row.status == "identified" and row.adjustment_set is not None:
            used = set(row.adjustment_set).intersection(fitted.graph.nodes)
            if ConfoundedQuery(fitted.graph, x, y).is_valid(used):
                return row
        if y in fitted.graph.descendants(x):
            if not self._numbers(x, y):
                return row
            value, margin = fitted.effect(x, y), Pair(self._table, x, y, fitted.graph.parents(x)).margin()
            if row.status == "identified":  # whose estimate need not be linear, so only the change counts
                value += (row.estimate or 0) / self._unit(x, y) - self._admgs.start.effect(x, y)
        other = self._reading(row, If.HIDDEN, cause, value, value - margin, value + margin)
        low, high = row.unstretched
        if low <= other.estimate <= high or any(other.ci_low <= it <= other.ci_high for it in row.possible):
            return row
        return row.stretched(other.ci_low, other.ci_high, None if row.reading(If.HIDDEN) else other)

    def _assurance(self, row: EffectRow, x: str, y: str) -> Evidence:
        """An answer is not vouched for while its timing is open, or a rival graph puts its sign in doubt."""
        denied = row.reading(If.RIVAL) and (row.ci_low or 0) <= 0 <= (row.ci_high or 0)
        if row.reading(If.BEFORE, If.AFTER) or denied or not row.possible:
            return Evidence(Ground.NO_WITNESS)
        if y not in self.pag.possible_descendants(x):
            return self._no_path(row, x, y) or Evidence(Ground.NO_WITNESS)
        witnesses, values = self._witnesses, [value / self._unit(x, y) for value in row.possible]
        bound, step = witnesses.forward(x, y), None
        # A witness that also confounds the outcome can still vouch for the only edge that leads there.
        if not bound and row.status == "identified" and (step := witnesses.first_step(x, y)):
            bound = witnesses.forward(x, step) if self._straight(step) else None
            values = [bound.adjusted] if bound else []
        if bound is None:
            return Evidence(Ground.NO_WITNESS)
        ground = Ground.WITNESS if any(map(bound.confirms, values)) else Ground.WEAK_WITNESS
        return Evidence(ground, bound.witnesses, through=step)

    def _no_path(self, row: EffectRow, x: str, y: str) -> Evidence | None:
        if edge := row.reading(If.EDGE):
            room = ROOM * self._unit(x, y)
            return (
                Evidence(Ground.NO_PATH, edge.columns)
                if -room < edge.ci_low <= 0 <= edge.ci_high < room
                else None
            )
        bound = self._witnesses.backward(x, y) if 0 in row.possible else None
        return Evidence(Ground.NO_PATH, bound.witnesses) if bound and bound.denies else None

    @cached_property
    def _admgs(self) -> Admgs:
        with running("small" if self._small else None):
            return Admgs(self._table, self._dag, self._trace.targets, self._trace.knowledge, self._seed)

    @cached_property
    def _witnesses(self) -> Witnesses:
        return Witnesses(self._table, self._admgs.found[0].graph, self.pag, self._trace.knowledge)

    def _numbers(self, *names: str) -> bool:
        return all(len(self._table.levels[self._table.index(name)] or ()) <= 2 for name in names)

    def _straight(self, *names: str) -> bool:
        """Whether a linear bound can speak for these."""
        return self._numbers(*names) and set(names).isdisjoint(self._curved)

    def _unit(self, x: str, y: str) -> float:
        return float(self._table.scales[self._table.index(y)] / self._table.scales[self._table.index(x)])

    def _reading(self, row: EffectRow, supposing: If, columns: tuple[str, ...], *values: float) -> Reading:
        estimate, low, high = (float(value * self._unit(row.treatment, row.outcome)) for value in values)
        return Reading(supposing, columns, estimate, low, high, row.among)


def _is_narrow(bound: Bound) -> bool:
    return bound.low > -ROOM and bound.high < ROOM


def by_perfect_tests(row: EffectRow, pag: Graph, knowledge: Knowledge) -> Evidence:
    """The oracle's PAG is exact, so it is set against what the search, which allows nothing hidden, says."""
    x, y = row.treatment, row.outcome
    query, causes = ConfoundedQuery(pag, x, y, knowledge), causes_near(pag, x, y)
    options = [each.adjustment_set for each in row.alternatives or [row] if row.status != "conflict"]
    if not query.possibly_causal:
        agrees = None in options and y not in pag.spouses(x)
        return (
            Evidence(Ground.BETTER_FIT, shared=causes) if causes and not agrees else Evidence(Ground.NO_PATH)
        )
    if not query.amenable:
        return Evidence(Ground.NO_WITNESS)
    if any(each is not None and query.is_valid(each) for each in options):
        (_, step), witnesses = min(query.first_edges.items())
        return Evidence(Ground.WITNESS, tuple(sorted(witnesses)), through=None if step == y else step)
    return Evidence(Ground.BETTER_FIT, shared=causes) if causes else Evidence(Ground.NO_WITNESS)


def causes_near(graph: Graph, x: str, y: str, *others: Graph) -> Causes:
    """The hidden causes that touch a path between the two, in this graph or the others. The nearest first."""
    between = frozenset().union(*(g.descendants([x, y]) & g.ancestors([x, y]) for g in (graph, *others)))
    pairs = [pair for pair in graph.bidirected if not between.isdisjoint(pair)]
    pairs.sort(key=lambda pair: (-len({x, y}.intersection(pair)), -len(between.intersection(pair))))
    causes: list[tuple[str, ...]] = []
    for pair in pairs:
        if not any(set(pair) <= set(cause) for cause in causes):
            cause = sorted(pair, key=lambda name: (name != x, name != y))
            for other in sorted(graph.spouses(pair[0])):
                cause += [other] * graph.spouses(other).issuperset(cause)
            causes.append(tuple(cause))
    return tuple(causes)


def with_evidence(rows: list[EffectRow], evidence: Evidence) -> list[EffectRow]:
    return [replace(row, evidence=evidence) for row in rows]


def _unfollowed(graph: Graph, cause: tuple[str, ...], knowledge: Knowledge) -> tuple[str, ...]:
    """The causes of one of two columns that do not reach the other, as they would along an edge."""
    edges = (
        [(a, b) for a, b in (cause, cause[::-1]) if not knowledge.earlier(b, a)] if len(cause) == 2 else []
    )
    return tuple(sorted(name for a, b in edges for name in graph.parents(a) - graph.ancestors(b)))
