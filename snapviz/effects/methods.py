"""The rows of the effects table that a graph gives, by each method."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from snapviz.data.table import Table
from snapviz.effects.estimate.adjustment import adjusted
from snapviz.effects.estimate.estimator import Answer, Estimator
from snapviz.effects.estimate.sample import contrasts
from snapviz.effects.identify.estimands import METHODS, Adjustment, given_parents
from snapviz.effects.identify.query import Query, query_nodes, sound_part
from snapviz.effects.intact import intact, intact_without_graph
from snapviz.effects.rows import Alternative, EffectRow, Evidence, Ground, with_possible
from snapviz.errors import SnapvizError
from snapviz.graph.edges import Edge
from snapviz.graph.mixed import Graph, Nodes
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.fit import Learner
from snapviz.words import listed


def effect_rows(
    table: Table | None,
    graph: Graph,
    treatments: Nodes,
    outcome: str,
    method: str = "optimal",
    learner: Learner = Learner.LINES,
    among: Population = "all",
) -> list[EffectRow]:
    """Return a row for each contrast of each treatment, with no numbers if there is no table.

    "auto" is the optimal set with the flexible learner. Every other method takes `learner`.

    The graph must have nothing hidden, but may be one that no DAG agrees with.
    If its flaw touches the query, the status is "conflict".
    """
    check_method(method)
    xs, y = query_nodes(graph, treatments, outcome)
    table = intact(table, graph, xs, y, method)
    estimator = Estimator(table, Learner.FLEXIBLE if method == "auto" else learner, among)
    method = "optimal" if method == "auto" else method
    sound = sound_part(graph, xs, y)
    if sound is None:
        parents = frozenset().union(*map(graph.parents, xs)) - {*xs, y}
        return single_rows(table, "conflict", estimator.answer(Adjustment(xs, y, "parents", parents)))
    query = Query(sound, xs, y)
    if query.identified:
        return single_rows(table, query.status, estimator.identified(query, method))
    return _open_rows(table, xs, y, query.deciding_edges, *estimator.possible(query, method))


def check_method(method: str, others: Sequence[str] = ()) -> None:
    if method not in (known := (*METHODS, *others)):
        choices = listed(known, quote=True, most=len(known))
        raise SnapvizError(f"There is no method named '{method}'. Choose from {choices}.")


def local_rows(
    table: Table | None, graph: Graph, x: str, y: str, learner: Learner = Learner.LINES
) -> list[EffectRow]:
    """Return the rows by local IDA, from a graph in which only the edges near x are known."""
    table = intact_without_graph(table, x, y)
    estimator = Estimator(table, learner)
    if y in graph.parents(x) or not graph.siblings(x):
        status = "no_path" if y in graph.parents(x) else "identified"
        return single_rows(table, status, estimator.answer(given_parents(x, y, graph.parents(x))))
    edges = tuple((x, sibling) for sibling in sorted(graph.siblings(x)))
    return _open_rows(table, (x,), y, edges, *estimator.local_ida(graph, x, y))


def adjusted_rows(
    table: Table | None,
    query: Query,
    covariates: Nodes,
    learner: Learner = Learner.LINES,
    among: Population = "all",
) -> list[EffectRow]:
    """Return the rows from adjusting for any set. If it is not valid the status is "invalid_set"."""
    given = query.graph.named(covariates)
    if hidden := sorted(set(given).intersection(query.graph.hidden)):
        raise SnapvizError(
            f"'{hidden[0]}' is hidden in the graph, so it cannot be adjusted for. Leave it out."
        )
    verdict, table = query.check(given), intact(table, query.graph, query.treatments, query.outcome, "chosen")
    answer = Estimator(table, learner, among).answer(
        Adjustment(query.treatments, query.outcome, "chosen set", frozenset(given))
    )
    if verdict.valid:
        evidence = Evidence(Ground.GRAPH if query.graph.allows_hidden else Ground.UNEXAMINED)
        return [replace(row, evidence=evidence) for row in single_rows(table, "identified", answer)]
    return [replace(row, doubt=verdict.reason) for row in single_rows(table, "invalid_set", answer)]


@dataclass(frozen=True)
class Comparison:
    """A row, and its estimated variance over that of the optimal set (or else of the first method)."""

    row: EffectRow
    variance_ratio: float | None


def compare_methods(table: Table | None, query: Query, learner: Learner = Learner.LINES) -> list[Comparison]:
    """Estimate an identified effect by each method that applies, for showing side by side."""
    if query.status != "identified":
        return []
    by_method: dict[str, list[EffectRow]] = {}
    for method in ("optimal", "parents", "minimal", "g-regression"):
        with suppress(SnapvizError):
            part = intact(table, query.graph, query.treatments, query.outcome, method)
            rows = single_rows(part, "identified", Estimator(part, learner).identified(query, method))
            by_method.setdefault(rows[0].method, rows)
    baseline = next(iter(by_method.values()), [])
    return [
        Comparison(row, variance_ratio(row, base))
        for rows in by_method.values()
        for row, base in zip(rows, baseline, strict=True)
    ]


def variance_ratio(row: EffectRow, baseline: EffectRow) -> float | None:
    """Return how many times as many rows this estimate needs to be as precise as the baseline.

    Averages over different rows are different effects, and have no ratio.
    """
    if row.se is None or not baseline.se or row.among != baseline.among:
        return None
    return (row.se / baseline.se) ** 2


def blank_rows(table: Table | None, xs: tuple[str, ...], y: str, status: str, method: str) -> list[EffectRow]:
    naive = [e.value for x in xs for e in adjusted(table, [x], y, ()).estimates] if table else []
    tried = table and table.design.experiments
    return [
        EffectRow(
            contrast.treatment,
            y,
            contrast.label,
            status,
            method=method,
            unadjusted=naive[i] if naive else None,
            level=contrast.level,
            outcome_level=contrast.outcome_level,
            held_fixed=tuple(x for x in xs if x != contrast.treatment),
            left_out=tried.left_out if tried else (),
        )
        for i, contrast in enumerate(contrasts(table, xs, y))
    ]


def _open_rows(
    table: Table | None,
    xs: tuple[str, ...],
    y: str,
    edges: tuple[Edge, ...],
    method: str,
    answers: list[Answer],
) -> list[EffectRow]:
    return [
        replace(
            with_possible(row, [answer.estimates[i] for answer in answers if answer.fit]),
            deciding_edges=edges,
            **_made(answers, i),
            alternatives=tuple(_alternative(answer, i) for answer in answers),
        )
        for i, row in enumerate(blank_rows(table, xs, y, "not_identified", method))
    ]


def single_rows(table: Table | None, status: str, answer: Answer) -> list[EffectRow]:
    estimand = answer.estimand
    rows = blank_rows(table, estimand.treatments, estimand.outcome, status, estimand.method)
    for i, estimate in enumerate(answer.estimates):
        rows[i] = with_possible(rows[i], [estimate])
        if status != "conflict":
            rows[i] = replace(rows[i], estimate=estimate.value, se=estimate.se)
    return [
        replace(row, adjustment_set=answer.adjustment_set, **_made([answer], i)) for i, row in enumerate(rows)
    ]


def _alternative(answer: Answer, contrast: int) -> Alternative:
    numbers = answer.estimates[contrast] if answer.estimates else ()
    return Alternative(answer.orientation, answer.estimand.method, answer.adjustment_set, *numbers)


def _made(answers: list[Answer], contrast: int) -> dict[str, Any]:
    """Return the fields that say how the numbers were made, and from how many rows at the least."""
    fits = [answer.fit for answer in answers if answer.fit and answer.fit.rows]
    return {
        "among": next((among for fit in fits if (among := fit.among(contrast)) != "all"), "all"),
        "model": next((answer.model for answer in answers if answer.model), None),
        "terms": tuple(dict.fromkeys(str(term) for fit in fits for term in fit.terms)),
        "rows": min((fit.rows for fit in fits), default=None),
    }


def check_population(table: Table | None, treatments: Sequence[str], default: bool) -> None:
    """Refuse to give the effect on the treated where there are none, or by a classical method."""
    if not default:
        raise SnapvizError(
            "The effect on the treated needs the default method and the audit. Leave out among."
        )
    for x in treatments:
        if table and not table.is_categorical(x):
            raise SnapvizError(
                f"'{x}' is an amount, so nobody is simply treated or not. Leave out among, or set its type "
                "to categorical."
            )
