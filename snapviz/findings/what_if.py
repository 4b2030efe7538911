"""Set some variables, and predict the mean of each other one on the graph.

Several are set by regressions in turn, from the last back to the first (Bang and Robins 2005), since one
may cause a confounder of the next.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from snapviz.data.dependence import cluster_of
from snapviz.data.table import Table
from snapviz.data.unset import sometimes_set, undisturbed
from snapviz.effects.estimate.flexible import sample_of
from snapviz.effects.estimate.sample import outcome_block, watched_levels
from snapviz.effects.identify import sequential
from snapviz.effects.identify.estimands import orientations, too_many
from snapviz.effects.identify.query import Query, sound_part
from snapviz.errors import SnapvizError
from snapviz.explain.sentences import WHOSE
from snapviz.findings.column import FEW_ROWS, Column
from snapviz.findings.contrast import arm_means, as_chance
from snapviz.findings.curve import bend, surface_for
from snapviz.findings.finding import NOTHING, Finding, capital, ends, written
from snapviz.findings.study import Study, thinned
from snapviz.graph.mixed import Graph
from snapviz.progress import SILENT, Progress
from snapviz.stats.doubly_robust.learning import NotEstimableError
from snapviz.stats.doubly_robust.surface import Surface
from snapviz.stats.fit import Estimate
from snapviz.stats.inference import Joint
from snapviz.words import counted, listed, number

MOST_SET = 6
PREDICTED, NO_PATH, OPEN, UNKNOWN = "predicted", "no_path", "not_identified", "unknown"
Means = list[Estimate]  # for each of an outcome's contrasts


def what_if(
    table: Table,
    graph: Graph,
    given: Mapping[str, object],
    study: Study | None,
    progress: Progress = SILENT,
    misfit: bool = False,
) -> Finding:
    """`study` is that of the question that was asked, whose answer this must agree with.

    `misfit` says that the graph fails the model check.
    """
    if not 1 <= len(given) <= MOST_SET:
        raise SnapvizError(f"Set from 1 to {MOST_SET} variables, each to a value, as in {{'dose': 2}}.")
    if others_set := sometimes_set(table).difference(given):
        if (part := undisturbed(table, others_set)) is None:
            raise SnapvizError("Predictions need rows in which nothing else was set, and there are too few.")
        table = part
    if study and study.table is not table:
        study = replace(study, table=table, known={})
    columns = {name: Column(table, name) for name in given}
    for name in sorted(set(given).difference(graph.nodes)):
        raise SnapvizError(
            f"'{name}' is not on the graph, so what follows from it is not known. Add it to the targets."
        )
    values = {name: columns[name].stored(given[name]) for name in sorted(given)}
    scenario, lines, shown = _Scenario(table, graph, values, study), [], []
    others = [name for name in graph.nodes if name not in values and name in table.names]
    for done, name in enumerate(others):
        progress.update(f"Predicting {name}", done / len(others))
        status, note, ways = scenario.predicted(name)
        for place, level in enumerate(watched_levels(table, name)):
            now = scenario.observed(name)[place].value
            options = [as_chance(way[place]) if level is not None else way[place] for way in ways]
            possible = sorted({option.value for option in options if not np.isnan(option.value)})
            low, high = min(o.ci_low for o in options), max(o.ci_high for o in options)
            mean = Estimate(possible[0] if len(possible) == 1 else np.nan, np.nan, low, high)
            lines.append(
                {"variable": name, "level": level, "observed": now, **ends(mean)}
                | {"status": status, "possible": possible, "note": note}
            )
            unit = (1, "") if level is None else (100, "%")
            label = f"{name} is {level}" if level is not None else table.label(name)
            texts = list(dict.fromkeys(written(option, *unit) for option in sorted(options)))
            told = " or ".join(texts) if len(texts) <= 2 else f"from {texts[0]} to {texts[-1]}"
            shown.append((label, number(now * unit[0]) + unit[1], told, note))
    order = sorted(range(len(lines)), key=lambda i: (lines[i]["status"] == NO_PATH, i))
    names = ["variable", "level", "observed", "estimate", "ci_low", "ci_high", "status", "possible", "note"]
    frame = pd.DataFrame([lines[i] for i in order], columns=names)
    setting = listed(f"{name} at {columns[name].text(value)}" for name, value in values.items())
    moved = frame.variable[frame.status != NO_PATH].nunique()
    summary = f"If {WHOSE.get(scenario.among, 'everyone')} had {setting}, "
    summary += f"{moved:,} of {counted(len(others), 'other variable')} on the graph could change."
    for line, (label, present, told, _) in zip(lines, shown, strict=True):
        if study and (line["variable"], line["level"]) == (study.row.outcome, study.row.outcome_level):
            what = f"the mean of {label}" if line["level"] is None else f"the chance that {label}"
            summary += f" {capital(what)} would be {told}, against {present} now." * bool(
                told and line["status"] != NO_PATH
            )
    guessed = set(frame.variable[frame.status.isin([PREDICTED, OPEN])]).difference(scenario.answered)
    if guessed:
        summary += (
            f" What is said of {listed(sorted(guessed), most=3)} rests on the learned graph, whose arrows "
            f"may point the wrong way{', and which fails the model check' * misfit}."
        )
    notes = [*_warnings(columns, values), "Each interval holds by itself, and assumes no hidden cause."]
    if len(values) > 1 and moved:
        notes.append(f"The variables are set in turn, each adjusted for its own past: {sequential.NAME}.")
    notes += scenario.study.notes if scenario.study and not scenario.study.refusal else []
    facts = {
        "set": {name: columns[name].plain(value) for name, value in values.items()},
        "among": scenario.among,
    }
    headings = ["Variable", "Now", "Then (95% interval)", "Note"]
    return Finding(
        frame, pd.DataFrame([shown[i] for i in order], columns=headings), summary, tuple(notes), facts
    )


def _warnings(columns: Mapping[str, Column], values: Mapping[str, float]) -> Iterator[str]:
    alone = [text for name, value in values.items() for text in columns[name].sparse(value)]
    yield from alone
    near = [
        np.abs(columns[name].values - value) <= 3 * columns[name].reach() for name, value in values.items()
    ]
    if not alone and np.all(near, axis=0).sum() < FEW_ROWS:
        yield "Hardly any rows have these values together, so the model does the guessing."


class _Scenario:
    def __init__(self, table: Table, graph: Graph, values: dict[str, float], study: Study | None) -> None:
        self.table, self.graph, self.values, self.rows = table, graph, values, thinned(table)
        self.study = study if study and study.row.treatment in values else None
        self.among, self.members = "all", np.ones(table.rows)
        self.answered: list[str] = []  # the outcome, if its prediction is the answer's own
        if (study := self.study) and not study.refusal:
            x, y = study.row.treatment, study.row.outcome
            self.answered = [y] * (len(values) == 1)
            # The answer stands though the graph has no edge for it.
            if y not in graph.possible_descendants([x]) and x not in graph.possible_descendants([y]):
                edges = graph.shapes | {"directed": (*graph.directed, (x, y))}
                self.graph = Graph(graph.nodes, **edges, kind=graph.kind)  # type: ignore[arg-type]
            if len(values) == 1 and (weighting := study.effects.weighting):
                self.among, self.members = weighting.among, weighting.members

    def observed(self, name: str) -> Means:
        design, outcomes = self.table.design, outcome_block(self.table, name)
        shares = self.members * (1 if design.weights is None else design.weights)
        shares, cluster = (shares / shares.sum())[:, None], cluster_of(design)
        means, clusters = (shares * outcomes).sum(axis=0), cluster.codes if cluster else None
        return Joint.of(means, shares * (outcomes - means), clusters, shares + 0 * means).estimates()

    def predicted(self, name: str) -> tuple[str, str, list[Means]]:
        """Return the status, a note, and the means for each way in which open edges may point."""
        study, causes, now = self.study, tuple(self.values), self.observed(name)
        nothing = [[NOTHING] * len(now)]
        try:
            if study and name == study.row.outcome:
                if study.row.status == "identified" and study.refusal:
                    return (
                        UNKNOWN,
                        f"the effect of {study.row.treatment} was not found by adjustment",
                        nothing,
                    )
                if self.answered:
                    return PREDICTED, "", [self._answered(study, len(now))]
                if study.row.status == "no_path" and bend(study):
                    return UNKNOWN, "the effect may be curved, and the graph has missed it", nothing
            if (sound := sound_part(self.graph, causes, name)) is None:
                return UNKNOWN, "the graph's edges conflict", nothing
            if not (query := Query(sound, causes, name)).possibly_causal:
                return NO_PATH, "no causal path in the graph", [now]
            if too_many(query, False):
                return UNKNOWN, "too many directions are open", nothing
            ways = [self._in(each.graph.any_dag(), name) or now for _, each in orientations(query, False)]
        except NotEstimableError as error:
            return UNKNOWN, str(error).lower().rstrip("."), nothing
        if query.identified:
            return PREDICTED, "", ways
        edges = listed((f"{a} – {b}" for a, b in query.deciding_edges), most=3)
        return OPEN, f"depends on the direction of {edges}", ways

    def _answered(self, study: Study, width: int) -> Means:
        (value,) = self.values.values()
        if study.cause.levels:
            arms = (arm_means(study, column) for column in range(width))
            return [joint.combined(weights[[int(value)]]).estimates()[0] for joint, weights in arms]
        if width == 1:
            return surface_for(study, np.array([value])).means([value]).estimates()
        return self._in_turn(study.row.outcome, [(study.row.treatment, study.covariates | study.wider())])

    def _in(self, dag: Graph, name: str) -> Means | None:
        """Adjust each step for the outcome's ancestors that follow neither it nor a later step."""
        ancestors = dag.ancestors(name) - {name}
        causes = [x for x in dag.topological_order() if x in self.values and x in ancestors]
        steps, inherited = [], frozenset[str]()
        for place, x in enumerate(causes):
            if self.study and x == self.study.row.treatment and not self.study.refusal:
                inherited = self.study.covariates.difference(self.graph.possible_descendants(causes[place:]))
            steps.append((x, (ancestors - dag.descendants(causes[place:])) | inherited))
        return self._in_turn(name, steps) if steps else None

    def _in_turn(self, name: str, steps: list[tuple[str, frozenset[str]]]) -> Means:
        surfaces, outcomes = list[Surface](), None
        for x, covariates in reversed(steps):
            sample = sample_of(self.table, x, name, sorted(covariates), self.rows)[0]
            sample = sample if outcomes is None else replace(sample, outcomes=outcomes)
            surfaces.append(Surface(sample, reach=[self.values[x]]))
            outcomes = surfaces[-1].predictions([self.values[x]])[:, 0]
        assert outcomes is not None
        weights = self.table.design.weights
        levers = self.members * (1 if weights is None else weights)
        levers = levers[slice(None) if self.rows is None else self.rows]
        levers /= levers.sum()
        means = levers @ outcomes
        influence = levers[:, None] * (outcomes - means)
        for (x, _), surface in zip(steps, reversed(surfaces), strict=True):
            levers = surface.levers([self.values[x]], levers)[:, 0]
            influence += levers[:, None] * surface.residuals
        return Joint.of(
            means, influence, sample.clusters, levers[:, None] + 0 * means, surface.spare
        ).estimates()
