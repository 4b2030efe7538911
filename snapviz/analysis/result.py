"""A finished analysis: the record, the graph and the effects, and the questions that can be asked of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import Any

import pandas as pd

from snapviz.analysis.answers import Answers
from snapviz.analysis.findings import Findings
from snapviz.analysis.settings import Settings
from snapviz.analysis.source import Source
from snapviz.checks.hints import Hint, hint_for
from snapviz.checks.model import ModelCheck
from snapviz.checks.overlap import Overlap, overlap_behind
from snapviz.checks.sensitivity import Sensitivity, sensitivity_of
from snapviz.data.notices import Notice
from snapviz.data.table import Table
from snapviz.effects.identify.estimands import SAFE_SET
from snapviz.effects.identify.query import query_nodes
from snapviz.effects.rows import EffectRow, to_frame
from snapviz.errors import SnapvizError, as_names
from snapviz.explain.beliefs import belief_notices, believed_directions, judged_beliefs
from snapviz.explain.headline import clearness, failure, row_sentences, uses_of
from snapviz.explain.hidden import evidence_sentence
from snapviz.explain.sensitivity import sensitivity_sentence
from snapviz.explain.why import Explanation, why
from snapviz.graph.beliefs import Belief
from snapviz.graph.edges import Edge
from snapviz.graph.mixed import Graph, Nodes
from snapviz.independence.base import IndependenceTest
from snapviz.independence.interface import make_test
from snapviz.progress import SILENT, Progress, Report
from snapviz.trace.record import Trace
from snapviz.words import counted, listed


@dataclass(frozen=True, eq=False, repr=False)
class Result(Findings):
    settings: Settings
    source: Source
    trace: Trace
    rows: tuple[EffectRow, ...]

    @property
    def table(self) -> Table | None:
        """None with the oracle."""
        return self.source.table

    @property
    def truth(self) -> Graph | None:
        """The true DAG, where it is known."""
        return self.source.truth

    @property
    def notices(self) -> tuple[Notice, ...]:
        parts = self.table, self.trace, self.trace.audit
        beliefs = belief_notices(self.trace, self.settings.knowledge.beliefs, self.table)
        return *(notice for part in parts if part for notice in part.notices), *beliefs

    @property
    def beliefs(self) -> pd.DataFrame:
        """A row for each belief, with its `verdict` and the `reason` for that."""
        return pd.DataFrame(
            [each.to_dict() for each in judged_beliefs(self.trace)],
            columns=[*Belief._fields, "verdict", "reason"],
        )

    @property
    def believed(self) -> list[Edge]:
        """The directions that rest on beliefs alone."""
        return believed_directions(self.trace)

    @property
    def graph(self) -> Graph:
        """The graph on the variables that are kept."""
        return self._answers.graph

    @property
    def pag(self) -> Graph | None:
        """What can be said if causes may be hidden. It keeps pruned neighbours. None for unaudited data."""
        return self._answers.pag

    @property
    def kept(self) -> tuple[str, ...]:
        """The targets and their possible ancestors."""
        return self.graph.nodes

    @property
    def effects(self) -> pd.DataFrame:
        """A row for each ordered pair of targets."""
        return to_frame(self.rows)

    def effect(self, treatments: Nodes, outcome: Nodes, method: str = "auto") -> pd.DataFrame:
        """The effect of one or several kept variables on another, with no new search."""
        return to_frame(self.effect_rows(treatments, outcome, method))

    def effect_rows(self, treatments: Nodes, outcome: Nodes, method: str = "auto") -> list[EffectRow]:
        names, outcomes = as_names(treatments), as_names(outcome)
        if len(outcomes) != 1:
            raise SnapvizError(
                f"An effect has one outcome, but {counted(len(outcomes), 'name')} were given. "
                "Ask for each outcome in turn."
            )
        for name in names + outcomes:
            self.source.check(name)
            if name not in self.kept:
                raise SnapvizError(
                    f"'{name}' was pruned, as it seems to cause none of the targets, so its part of the "
                    "graph was not learned. Add it to the targets and run again."
                )
        known = [row for row in self.rows if [row.treatment, row.outcome] == names + outcomes]
        if known and method == "auto":
            return known
        return self._answers.rows(*query_nodes(self.graph, names, outcomes[0]), method)

    def why(self, node: str) -> Explanation:
        """The evidence for a variable's fate. `str()` of it is a short paragraph."""
        self.source.check(str(node))
        return why(self.trace, str(node), self.uses)

    def hint(self, a: str, b: str) -> Hint:
        """Which way the shape of the noise suggests that an undirected edge points. False if neither."""
        if self.table is None:
            raise SnapvizError("The oracle has no rows, so it has no noise to give a hint. Run on a table.")
        for name in (a, b):
            self.source.check(name)
        return hint_for(self.table, self.graph, a, b)

    def hints(self) -> list[Hint]:
        """The hints that there are, for all the undirected edges."""
        return [hint for edge in self.graph.undirected if (hint := self.hint(*edge))]

    @property
    def test(self) -> IndependenceTest:
        return make_test(self.source.searched(self.settings).data, self.settings.test, self.settings.seed)

    @property
    def main_row(self) -> EffectRow | None:
        """The first target's effect on the second. Of its contrasts, the clearest is the one to tell."""
        rows = [row for row in self.rows if (row.treatment, row.outcome) == self.settings.targets[:2]]
        return max(rows, key=clearness, default=None)

    @property
    def headline(self) -> str:
        """The answer to the question that was asked, and whatever is known against it."""
        return self.headline_for(self.main_row)

    def headline_for(self, row: EffectRow | None) -> str:
        check, sentences = self.checked(), []
        if row:
            among = self.settings.among([row.treatment, *row.held_fixed], row.outcome)
            sentences = row_sentences(row, self.table, among, self.overlap(row))
            sentences[0] = self.with_shape(row, sentences[0])
            if later := self._answers.taken_for_effects(row):
                sentences.append(f"The data put {listed(later, most=3)} after {row.outcome}.")
        if self.table and not self.trace.audit:
            sentences.append("This is not audited, so a confounder may have been missed.")
        if check and not check.passed:
            sentences.append(failure(check, self._answers.timed_by_graph(row) if row else None))
        if row is None or (row == self.main_row and row.method != SAFE_SET and not row.instrument):
            kept, total = len(self.kept), counted(len(self.trace.names), "variable")
            sentences.append(f"{kept:,} of {total} {'matters' if kept == 1 else 'matter'}.")
        return " ".join(sentences)

    def rests_on_graph(self, row: EffectRow) -> bool:
        """Whether a wrong graph would make this row wrong. It would not if all timing is known."""
        return self._answers.timed_by_graph(row) != frozenset()

    def checked(self, progress: Progress = SILENT) -> ModelCheck | None:
        """The model check, which is made once. The oracle has no rows to check against."""
        return self._answers.checked(progress)

    def overlap(self, row: EffectRow | None = None) -> Overlap | None:
        """Propensities and balance behind a row, by default the first. None unless its arms were weighted."""
        return overlap_behind(row, self.table) if (row := row or self.main_row) and self.table else None

    def sensitivity(self, row: EffectRow | None = None) -> Sensitivity | None:
        """How strong a hidden cause must be to erase a row's effect, by default the first's."""
        return sensitivity_of(row, self.table) if (row := row or self.main_row) else None

    @cached_property
    def uses(self) -> dict[str, str]:
        """Why an estimate adjusts for each column that the search dropped."""
        within = self.source.searched(self.settings).table is not self.table
        return uses_of(self.rows, self.kept, self.trace.knowledge, within)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON."""
        judged = [each.to_dict() for each in judged_beliefs(self.trace)]
        return {
            "kept": list(self.kept),
            "pruned": dict(self.trace.pruned),
            "graph": self.graph.to_dict(),
            "tests": self.trace.tests,
            "effects": list(map(self._row_dict, self.rows)),
            "headline": self.headline,
            "model_check": check.to_dict() if (check := self.checked()) else None,
            "notices": list(map(str, self.notices)),
            **self.findings_dict(),
            **({"beliefs": judged, "believed": list(map(list, self.believed))} if judged else {}),
        }

    def _row_dict(self, row: EffectRow) -> dict[str, Any]:
        plain, found = row.to_dict(), self.sensitivity(row)
        plain["evidence"]["sentence"] = evidence_sentence(row)
        told = found and {"sentence": sensitivity_sentence(row, self.table, found)} | found.to_dict()
        return plain | {"sensitivity": told}

    def __repr__(self) -> str:
        return f"<snapviz run: {self.headline}>"

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self.source.data, self.trace, self.settings)


def check_run(run: object, purpose: str) -> None:
    if not isinstance(run, Result):
        raise SnapvizError(f"To {purpose}, pass the result of snapviz.run(table, targets).")


def check_model(run: Result, *, progress: Report | None = None, cancel: Event | None = None) -> ModelCheck:
    """Check a run's graph against its rows."""
    check_run(run, "check a model")
    if (check := run.checked(Progress(progress, cancel))) is None:
        raise SnapvizError("The oracle uses no rows, so there is nothing to check against. Run on a table.")
    return check
