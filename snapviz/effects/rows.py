"""The rows of the effects table."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import pandas as pd

from snapviz.data.table import Table
from snapviz.effects.estimate.adjustment import adjusted
from snapviz.effects.estimate.estimator import Answer, Estimator
from snapviz.effects.estimate.sample import contrasts
from snapviz.effects.identify.estimands import METHODS, Adjustment, given_parents
from snapviz.effects.identify.query import Query, query_nodes, sound_part
from snapviz.errors import SnapvizError
from snapviz.graph.edges import Edge
from snapviz.graph.mixed import Graph, Nodes
from snapviz.stats.fit import Estimate, Learner
from snapviz.words import listed

COLUMNS = (
    *("treatment", "outcome", "contrast", "status", "estimate", "se", "possible", "ci_low", "ci_high"),
    *("adjustment_set", "method", "unadjusted", "doubt", "orientations"),
)


@dataclass(frozen=True)
class Alternative:
    """The effect if the undirected edges point as in `orientation`. Without data it has no numbers."""

    orientation: tuple[Edge, ...]
    method: str
    adjustment_set: tuple[str, ...] | None
    estimate: float | None = None
    se: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None

    @property
    def label(self) -> str:
        return ", ".join(f"{a} → {b}" for a, b in self.orientation)


@dataclass(frozen=True)
class EffectRow:
    """One contrast of one treatment. docs/effects.md explains the fields."""

    treatment: str
    outcome: str
    contrast: str
    status: str
    estimate: float | None = None
    se: float | None = None
    possible: tuple[float, ...] = ()
    ci_low: float | None = None
    ci_high: float | None = None
    adjustment_set: tuple[str, ...] | None = None
    method: str = "graph"
    unadjusted: float | None = None
    doubt: str | None = None
    level: str | None = None
    outcome_level: str | None = None
    held_fixed: tuple[str, ...] = ()
    deciding_edges: tuple[Edge, ...] = ()
    alternatives: tuple[Alternative, ...] = ()

    @property
    def orientations(self) -> tuple[str, ...]:
        """For each possible value of an effect that is not identified, the directions that give it."""
        labels: dict[str, list[str]] = {}
        for option in self.alternatives:
            if option.estimate is not None:
                labels.setdefault(_rounded(option.estimate), []).append(option.label)
        return tuple(" or ".join(labels.get(_rounded(value), ())) for value in self.possible if labels)

    def to_dict(self) -> dict[str, Any]:
        return _plain(asdict(self))


def effect_rows(
    table: Table | None,
    graph: Graph,
    treatments: Nodes,
    outcome: str,
    method: str = "optimal",
    learner: Learner = Learner.LINES,
) -> list[EffectRow]:
    """Return a row for each contrast of each treatment, with no numbers if there is no table.

    The graph may be one that no DAG agrees with. If its flaw touches the query, the status is "conflict".
    """
    if method not in METHODS:
        raise SnapvizError(f"There is no method named '{method}'. Choose from {listed(METHODS, quote=True)}.")
    xs, y = query_nodes(graph, treatments, outcome)
    estimator = Estimator(table, learner)
    sound = sound_part(graph, xs, y)
    if sound is None:
        parents = frozenset().union(*map(graph.parents, xs)) - {*xs, y}
        return _single_rows(table, "conflict", estimator.answer(Adjustment(xs, y, "parents", parents)))
    query = Query(sound, xs, y)
    if query.identified:
        return _single_rows(table, query.status, estimator.identified(query, method))
    return _open_rows(table, xs, y, query.deciding_edges, *estimator.possible(query, method))


def local_rows(
    table: Table | None, graph: Graph, x: str, y: str, learner: Learner = Learner.LINES
) -> list[EffectRow]:
    """Return the rows by local IDA, from a graph in which only the edges near x are known."""
    estimator = Estimator(table, learner)
    if y in graph.parents(x) or not graph.siblings(x):
        status = "no_path" if y in graph.parents(x) else "identified"
        return _single_rows(table, status, estimator.answer(given_parents(x, y, graph.parents(x))))
    edges = tuple((x, sibling) for sibling in sorted(graph.siblings(x)))
    return _open_rows(table, (x,), y, edges, *estimator.local_ida(graph, x, y))


def adjusted_rows(
    table: Table | None, query: Query, covariates: Nodes, learner: Learner = Learner.LINES
) -> list[EffectRow]:
    """Return the rows from adjusting for any set. If it is not valid the status is "invalid_set"."""
    given = query.graph.named(covariates)
    verdict = query.check(given)
    answer = Estimator(table, learner).answer(
        Adjustment(query.treatments, query.outcome, "chosen set", frozenset(given))
    )
    if verdict.valid:
        return _single_rows(table, "identified", answer)
    return [replace(row, doubt=verdict.reason) for row in _single_rows(table, "invalid_set", answer)]


def standardised(row: EffectRow, table: Table) -> EffectRow:
    """Return the row with continuous treatments and outcomes measured in standard deviations."""
    x, y = (
        1.0 if table.is_categorical(n) else table.scales[table.index(n)] for n in (row.treatment, row.outcome)
    )
    factor = float(x / y)

    def scaled(item: Any) -> Any:
        numbers = {field.name: getattr(item, field.name) for field in fields(item)}
        return replace(
            item, **{name: value * factor for name, value in numbers.items() if isinstance(value, float)}
        )

    return replace(
        scaled(row),
        contrast=row.contrast if row.level is not None else row.contrast.replace("per unit", "per SD", 1),
        possible=tuple(value * factor for value in row.possible),
        alternatives=tuple(map(scaled, row.alternatives)),
    )


def to_frame(rows: Iterable[EffectRow]) -> pd.DataFrame:
    records = [[_plain(getattr(row, column)) for column in COLUMNS] for row in rows]
    frame = pd.DataFrame(records, columns=list(COLUMNS))
    return frame.astype(dict.fromkeys(["estimate", "se", "ci_low", "ci_high", "unadjusted"], float))


def _blank_rows(
    table: Table | None, xs: tuple[str, ...], y: str, status: str, method: str
) -> list[EffectRow]:
    naive = [e.value for x in xs for e in adjusted(table, [x], y, ()).estimates] if table else []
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
            _covering(row, [answer.estimates[i] for answer in answers if answer.fit]),
            deciding_edges=edges,
            alternatives=tuple(_alternative(answer, i) for answer in answers),
        )
        for i, row in enumerate(_blank_rows(table, xs, y, "not_identified", method))
    ]


def _single_rows(table: Table | None, status: str, answer: Answer) -> list[EffectRow]:
    estimand = answer.estimand
    rows = _blank_rows(table, estimand.treatments, estimand.outcome, status, estimand.method)
    for i, estimate in enumerate(answer.estimates):
        rows[i] = _covering(rows[i], [estimate])
        if status != "conflict":
            rows[i] = replace(rows[i], estimate=estimate.value, se=estimate.se)
    return [replace(row, adjustment_set=answer.adjustment_set) for row in rows]


def _rounded(value: float) -> str:
    """Orientations that give one value may reach it by different arithmetic."""
    return f"{value:.10g}"


def _covering(row: EffectRow, estimates: list[Estimate]) -> EffectRow:
    """Return the row with these as its possible values, and an interval that covers all of theirs."""
    distinct = {_rounded(estimate.value): estimate.value for estimate in estimates}
    return replace(
        row,
        possible=tuple(sorted(distinct.values())),
        ci_low=min((estimate.ci_low for estimate in estimates), default=None),
        ci_high=max((estimate.ci_high for estimate in estimates), default=None),
    )


def _alternative(answer: Answer, contrast: int) -> Alternative:
    numbers = answer.estimates[contrast] if answer.estimates else ()
    return Alternative(answer.orientation, answer.estimand.method, answer.adjustment_set, *numbers)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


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
            rows = effect_rows(table, query.graph, query.treatments, query.outcome, method, learner)
            by_method.setdefault(rows[0].method, rows)
    baseline = next(iter(by_method.values()), [])
    return [
        Comparison(row, variance_ratio(row, base))
        for rows in by_method.values()
        for row, base in zip(rows, baseline, strict=True)
    ]


def variance_ratio(row: EffectRow, baseline: EffectRow) -> float | None:
    """Return how many times as many rows this estimate needs to be as precise as the baseline."""
    return None if row.se is None or not baseline.se else (row.se / baseline.se) ** 2
