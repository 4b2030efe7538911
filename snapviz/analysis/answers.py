"""The effects of a search. The graph chooses how to estimate, not whether: docs/effects.md has the rules."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

from snapviz.analysis.hidden import Verdicts, by_perfect_tests, with_evidence
from snapviz.analysis.placement import known_timing, place_columns
from snapviz.analysis.rivals import Rivals
from snapviz.analysis.settings import Settings
from snapviz.analysis.source import Source
from snapviz.checks.model import ModelCheck, check_graph
from snapviz.checks.overlap import overlap_behind
from snapviz.data.table import Table
from snapviz.data.unset import sometimes_set
from snapviz.effects.estimate.additions import MOVED, Additions, predictors
from snapviz.effects.estimate.adjustment import adjusted, partial_residuals
from snapviz.effects.estimate.estimator import INSTRUMENT, Estimator
from snapviz.effects.identify.estimands import SAFE_SET, Adjustment, Instrumented, NoEffect
from snapviz.effects.identify.query import Query, sound_part
from snapviz.effects.instruments import instrument_rows
from snapviz.effects.intact import intact
from snapviz.effects.methods import effect_rows, single_rows
from snapviz.effects.rows import EffectRow, Evidence, Ground, If, Reading
from snapviz.errors import SnapvizError
from snapviz.explain.fate import final_graph
from snapviz.explain.headline import FEW_TIMED
from snapviz.graph.mixed import Graph
from snapviz.graph.pag import pag_of
from snapviz.progress import SILENT, Progress
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.fit import Learner
from snapviz.trace.record import Trace
from snapviz.words import number

NARROWER = 0.8  # the optimal set is offered if its interval is at most this share as wide

_checks: WeakKeyDictionary[Trace, ModelCheck] = WeakKeyDictionary()


class Answers:
    def __init__(self, data: Table | Graph | None, trace: Trace, settings: Settings) -> None:
        """A graph as `data` is the oracle's."""
        self._data, self._trace, self._settings = data, trace, settings
        self._table = data if isinstance(data, Table) else None

    @cached_property
    def graph(self) -> Graph:
        """The graph on the variables that are kept."""
        return final_graph(self._trace)

    def rows(self, treatments: Sequence[str], outcome: str, method: str = "auto") -> list[EffectRow]:
        rows = self.estimates(treatments, outcome, method)
        if self._in_known_order(rows[0]):
            rows = self._audited.with_offer(rows)
        return self._judged(rows, treatments, outcome)

    def estimates(self, treatments: Sequence[str], outcome: str, method: str = "auto") -> list[EffectRow]:
        """The rows before any offer of a narrower interval, and their verdict on hidden causes."""
        table, audit, learner = self._table, self._trace.audit, self._settings.learner
        if table is None or audit is None:
            method = "optimal" if method == "auto" else method
            return effect_rows(table, self.graph, treatments, outcome, method, learner)
        return self._audited.rows(tuple(treatments), outcome, method)

    @cached_property
    def pag(self) -> Graph | None:
        if isinstance(self._data, Graph):
            return pag_of(self._data, self._trace.knowledge)
        return self._audited.verdicts.pag if self._trace.audit else None

    def checked(self, progress: Progress = SILENT) -> ModelCheck | None:
        """The model check, which is made once. The oracle has no rows to check against."""
        if self._table is None:
            return None
        return _checked(self._table, self._trace, self.graph, self._settings, progress)

    def _judged(self, rows: list[EffectRow], xs: Sequence[str], y: str) -> list[EffectRow]:
        knowledge = self._trace.knowledge
        if rows[0].instrument:
            return rows
        if rows[0].status == "no_path" and (
            rows[0].method == "knowledge" or all(knowledge.earlier(y, x) for x in xs)
        ):
            return with_evidence(rows, Evidence(Ground.ORDER))
        if set(xs) <= set(knowledge.exogenous):
            return with_evidence(rows, Evidence(Ground.RANDOMISED))
        if len(xs) == 1 and self._trace.audit:
            return self._audited.verdicts.judged(rows)
        if len(xs) == 1 and isinstance(self._data, Graph):
            return with_evidence(rows, by_perfect_tests(rows[0], self._near_pag, knowledge))
        return rows

    @cached_property
    def _near_pag(self) -> Graph:
        """The oracle's PAG on the kept variables, their neighbours, and all that causes those.

        With nothing hidden and nothing known, the PAG has the CPDAG's arrowheads. So every path that could
        settle a mark among the kept variables stays among them.
        """
        graph = self._data
        assert isinstance(graph, Graph)
        near = graph.ancestors(self.graph.nodes)
        if graph.allows_hidden or self._trace.knowledge:
            near = graph.ancestors(near.union(*map(graph.neighbours, near)))
        return pag_of(graph.subgraph(near), self._trace.knowledge)

    def timed_by_graph(self, row: EffectRow) -> frozenset[str] | None:
        """The columns whose timing is all that a row takes from the graph. None if it takes more."""
        if row.method == "knowledge":
            return frozenset()
        if not self._in_known_order(row):
            return None
        audited, ends = self._audited, (row.treatment, row.outcome)
        if sometimes_set(audited.table).difference(ends):  # then the graph also chooses the rows
            return None
        return known_timing(audited.table, audited.timings, *ends)[2]

    def _in_known_order(self, row: EffectRow) -> bool:
        return row.method in (SAFE_SET, INSTRUMENT) and self._audited.earlier(row.treatment, row.outcome)

    def taken_for_effects(self, row: EffectRow) -> list[str]:
        """The columns that only the graph puts just after the outcome, unless timing is in doubt anyway."""
        if row.method != SAFE_SET or row.reading(If.BEFORE, If.AFTER) or not self._trace.audit:
            return []
        audited, graph = self._audited, self._trace.audit.without_beliefs()
        if not audited.earlier(row.treatment, row.outcome):
            return []
        free = known_timing(audited.table, audited.timings, row.treatment, row.outcome)[2]
        return sorted(free & graph.children(row.outcome))

    @cached_property
    def _audited(self) -> "_Audited":
        assert self._table is not None
        return _Audited(self._table, self._trace, self.graph, self._settings)


def _checked(
    table: Table, trace: Trace, graph: Graph, settings: Settings, progress: Progress = SILENT
) -> ModelCheck:
    if trace not in _checks:
        searched = Source(table).searched(settings).table or table
        _checks[trace] = check_graph(searched, table, graph, trace, progress)
    return _checks[trace]


class _Audited:
    def __init__(self, table: Table, trace: Trace, graph: Graph, settings: Settings) -> None:
        assert trace.audit is not None
        self.table, self.trace, self.graph, self.settings = table, trace, graph, settings
        self.searched = Source(table).searched(settings).table or table
        self.rivals = Rivals(self.searched, trace.audit, trace.knowledge)
        self.passes = lambda: _checked(table, trace, graph, settings).passed
        self.verdicts = Verdicts(self.searched, trace, settings.seed, self.passes)
        self.timings = [trace.knowledge, Source(table).usable(settings.timing)]
        # Where all is straight and rows are independent, least squares serves for values that only widen.
        simple = table.design.weights is None and not table.design.groups and self.searched is table
        self.plain = simple and trace.audit.score in ("linear", "categorical", "mixed")
        self.linear = trace.audit.score == "linear"

    def earlier(self, x: str, y: str) -> bool:
        return any(known.earlier(x, y) for known in self.timings)

    def rows(self, xs: tuple[str, ...], y: str, method: str) -> list[EffectRow]:
        table, learner = self.table, self.settings.learner
        if all(any(known.rules_out(x, y) for known in self.timings) for x in xs):
            return single_rows(table, "no_path", Estimator(table).answer(NoEffect(xs, y, "knowledge")))
        if method == "auto" and len(xs) == 1 and self.earlier(xs[0], y):
            return self._in_known_order(xs[0], y)
        rows = self._if_refused(xs[0], y) if method == "auto" and len(xs) == 1 else []
        rows = rows or effect_rows(table, self.graph, xs, y, method, learner)
        # Adjustment is as noisy for a rival's faint path as for a strong one. G-regression is not.
        other = "optimal" if method == "auto" and self.plain else method
        precise = "g-regression" if other == "optimal" and self.linear else other
        rows = self.rivals.covered(
            rows, xs, y, lambda graph: effect_rows(table, graph, xs, y, precise, learner)
        )
        rows = self.rivals.if_beliefs_fail(
            rows, xs, y, lambda graph: effect_rows(table, graph, xs, y, method, learner)
        )
        if rows[0].status == "no_path":
            if len(rows) == 1 and (bounded := self.verdicts.bounded(rows[0])):
                return [bounded]
            with suppress(SnapvizError):
                rows = self._with_edge(rows, xs, y, Learner.FLEXIBLE if other == "auto" else learner)
        return rows

    def _in_known_order(self, x: str, y: str) -> list[EffectRow]:
        """Adjust for every column that is safe, and cover other readings of those that the graph placed."""
        placed = place_columns(self.searched, self.trace, self.timings, x, y)
        optimal = self._optimal(x, y) & placed.safe
        # A cause of x that is confirmed to reach y only through it would only add noise.
        idle = {z for z in placed.safe - optimal if (z, y) in self.trace.knowledge.forbidden}
        safe = placed.safe - idle
        rows = self._adjusting(x, y, safe, SAFE_SET, self.settings.among([x], y))
        free = known_timing(self.table, self.timings, x, y)[2]
        rows = self._if_moved(rows, safe, If.BEFORE, placed.mediating)
        rows = self._if_moved(rows, safe, If.BEFORE, placed.trailing and placed.trailing | placed.mediating)
        rows = self._if_moved(rows, safe, If.AFTER, placed.tied)
        rows = self._regaining(rows, safe, free & (self._parents([x]) & safe) - optimal)
        if free & safe and self._distrusted(rows[0], free):
            rows = self._if_moved(rows, safe, If.AFTER, free & safe)
        return rows

    def _if_moved(
        self, rows: list[EffectRow], safe: frozenset[str], side: If, columns: frozenset[str]
    ) -> list[EffectRow]:
        """Cover the answer with these columns on that side of the treatment, if it is another."""
        x, y, covariates = rows[0].treatment, rows[0].outcome, safe - columns
        others = self._other(rows, safe | columns if side is If.BEFORE else covariates) if columns else []
        if not any(map(_moves, rows, others)):
            return rows
        searched = intact(self.searched, self.graph, [x], y)
        near = Additions(searched, x, y, covariates)
        if not near.has_room(columns):
            near = Additions(searched, x, y, self._parents([x, y]) & covariates)
        names = near.deciding(columns, adding=side is If.BEFORE)
        lesser = tuple(sorted(columns.difference(names)))
        return [_covering(*pair, side, names, lesser) for pair in zip(rows, others, strict=True)]

    def _distrusted(self, row: EffectRow, free: frozenset[str]) -> bool:
        """Is the graph's word too little to put the `free` columns before the treatment?

        Poor overlap is the mark of adjusting for an effect of the treatment. A failed check is so common
        that it counts only where few columns are left to ask about.
        """
        if any(row.treatment in known.exogenous for known in self.timings):
            return False  # they are unrelated to it, so only chance moves the answer
        if (overlap := overlap_behind(row, self.table)) and overlap.poor:
            return True
        return len(free) <= FEW_TIMED and not self.passes()

    def with_offer(self, rows: list[EffectRow]) -> list[EffectRow]:
        """Offer the narrower interval that confirming some columns to reach y only through x would give.

        They are x's causes and whatever stands in for those, since one that stayed would cost as much.
        """
        assert self.trace.audit is not None
        x, y, safe = rows[0].treatment, rows[0].outcome, frozenset(rows[0].adjustment_set or ())
        optimal = self._optimal(x, y) & safe
        causes = (self._parents([x]) & safe) - optimal
        if not causes or rows[0].readings or rows[0].instrument or not self._may_narrow(rows[0], optimal):
            return rows
        searched = intact(self.searched, self.graph, [x], y)
        idle = causes | predictors(searched, [x], optimal, safe - optimal - causes, self.trace.audit.penalty)
        if not (narrow := self._other(rows, safe - idle)):
            return rows
        return [_offering(*pair, tuple(sorted(idle))) for pair in zip(rows, narrow, strict=True)]

    def _optimal(self, x: str, y: str) -> frozenset[str]:
        """The parents of y and of the mediators, of which the safe ones make the optimal set."""
        return self._parents([y, *Query(self.graph, x, y).causal_nodes])

    def _regaining(
        self, rows: list[EffectRow], safe: frozenset[str], only_x: frozenset[str]
    ) -> list[EffectRow]:
        """Ask about columns that the graph alone takes to cause only x, if they cost the people asked about.

        An effect of x that follows it closely can pass for its cause, and then leaves the arms no overlap.
        """
        row = rows[0]
        asked = self.settings.among([row.treatment], row.outcome)
        if row.among == asked or not only_x or row.reading(If.AFTER):
            return rows
        if not (others := self._other(rows, safe - only_x, asked)) or others[0].among != asked:
            return rows
        return [_covering(*pair, If.AFTER, tuple(sorted(only_x))) for pair in zip(rows, others, strict=True)]

    def _may_narrow(self, row: EffectRow, fewer: frozenset[str]) -> bool:
        """Could a part of the row's set be offered? At best, it leaves as much of x as its lines do."""
        x, y = row.treatment, row.outcome
        table = intact(self.table, self.graph, [x], y)
        found = adjusted(table, [x], y, row.adjustment_set or (), Learner.FLEXIBLE, row.among).effects
        assert found is not None
        information = table.rows * (partial_residuals(table, x, y, fewer)[0] ** 2).mean(axis=0)
        return bool((NARROWER**2 * found.spreads * information > 1).any())

    def _if_refused(self, x: str, y: str) -> list[EffectRow]:
        """The optimal set rests on edges being exactly absent. If not, give the rows by every safe column."""
        sound = sound_part(self.graph, (x,), y)
        if sound is None or (query := Query(sound, x, y)).status != "identified":
            return []
        used = query.optimal_set or frozenset()
        placed, additions = (
            place_columns(self.searched, self.trace, self.timings, x, y),
            Additions(intact(self.searched, self.graph, [x], y), x, y, used),
        )
        more = placed.safe - placed.tied - used
        more = more if additions.has_room(more) else more.intersection(self.graph.nodes)
        if additions.has_room(more) and additions.matter(more):
            with suppress(SnapvizError):
                return self._adjusting(x, y, used | more, SAFE_SET)
        return []

    def _with_edge(
        self, rows: list[EffectRow], xs: tuple[str, ...], y: str, learner: Learner
    ) -> list[EffectRow]:
        """A missing edge is weak evidence, so cover what a direct edge would give."""
        dag, table = self.graph.any_dag(), intact(self.table, self.graph, xs, y)
        covariates = (
            (dag.parents(y) | (self._parents(xs) - dag.descendants(y))).difference(xs)
            if y in dag.ancestors(xs)
            else dag.parents(y)
        )
        edged = single_rows(
            table,
            "identified",
            Estimator(table, learner).answer(Adjustment(xs, y, "optimal", covariates)),
        )
        return [row.covering(as_reading(other, If.EDGE)) for row, other in zip(rows, edged, strict=True)]

    def _adjusting(
        self, x: str, y: str, covariates: frozenset[str], method: str, among: Population = "all"
    ) -> list[EffectRow]:
        table = intact(self.table, self.graph, [x], y)
        if names := self.settings.instruments(x, y):
            estimand = Instrumented((x,), y, INSTRUMENT, names, covariates - names)
            return instrument_rows(table, estimand, Learner.FLEXIBLE)
        answer = Estimator(table, Learner.FLEXIBLE, among).answer(Adjustment((x,), y, method, covariates))
        return single_rows(table, "identified", answer)

    def _other(
        self, rows: list[EffectRow], covariates: frozenset[str], among: Population | None = None
    ) -> list[EffectRow]:
        """The same effect by another set, by default for the same people. No rows if it cannot be had."""
        with suppress(SnapvizError):
            others = self._adjusting(
                rows[0].treatment, rows[0].outcome, covariates, "", among or rows[0].among
            )
            if all(row.ci_low is not None for row in rows + others):  # an instrument's may have no limits
                return others
        return []

    def _parents(self, nodes: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*map(self.graph.parents, nodes))


def as_reading(row: EffectRow, supposing: If, columns: tuple[str, ...] = ()) -> Reading:
    assert row.estimate is not None and row.ci_low is not None and row.ci_high is not None
    return Reading(supposing, columns, row.estimate, row.ci_low, row.ci_high, row.among)


def _moves(row: EffectRow, other: EffectRow) -> bool:
    """Does it lie beyond the estimate and all its readings so far?"""
    told = [row.estimate or 0, *(each.estimate for each in row.readings if each.supposing is not If.ADJUSTED)]
    margin = MOVED * (row.se or 0)
    return not min(told) - margin <= (other.estimate or 0) <= max(told) + margin


def _covering(
    row: EffectRow, other: EffectRow, supposing: If, columns: tuple[str, ...], lesser: tuple[str, ...] = ()
) -> EffectRow:
    reading = replace(as_reading(other, supposing, columns), lesser=lesser)
    doubt = f"If {reading.timing(row.treatment)}, it is {number(reading.estimate)}."
    return replace(row.covering(reading), doubt=f"{row.doubt or ''} {doubt}".strip())


def _offering(row: EffectRow, narrow: EffectRow, columns: tuple[str, ...]) -> EffectRow:
    if (narrow.se or 0) > NARROWER * (row.se or 0) or narrow.among != row.among:
        return row
    return replace(row, readings=(*row.readings, as_reading(narrow, If.OPTIMAL, columns)))
