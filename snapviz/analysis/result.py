"""A finished analysis: the record, the graph and the effects, and the questions that can be asked of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import Any

import pandas as pd

from snapviz.analysis.rivals import Answers
from snapviz.analysis.settings import Settings
from snapviz.analysis.source import Source
from snapviz.checks.model import ModelCheck, check_graph
from snapviz.data.notices import Notice
from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow, to_frame
from snapviz.errors import SnapvizError, as_names
from snapviz.explain.sentences import reading
from snapviz.explain.why import Explanation, why
from snapviz.graph.mixed import Graph, Nodes
from snapviz.independence.base import IndependenceTest
from snapviz.independence.interface import make_test
from snapviz.progress import Progress, Report
from snapviz.trace.record import Trace
from snapviz.words import counted


@dataclass(frozen=True, eq=False, repr=False)
class Result:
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
        return tuple(notice for part in parts if part for notice in part.notices)

    @property
    def graph(self) -> Graph:
        """The graph on the variables that are kept."""
        return self._answers.graph

    @property
    def kept(self) -> tuple[str, ...]:
        """The targets and their possible ancestors."""
        return self.graph.nodes

    @property
    def effects(self) -> pd.DataFrame:
        """A row for each ordered pair of targets."""
        return to_frame(self.rows)

    def effect(self, treatments: Nodes, outcome: Nodes, method: str = "optimal") -> pd.DataFrame:
        """The effect of one or several kept variables on another, with no new search."""
        return to_frame(self.effect_rows(treatments, outcome, method))

    def effect_rows(self, treatments: Nodes, outcome: Nodes, method: str = "optimal") -> list[EffectRow]:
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
        return self._answers.rows(self.graph.named(names), outcomes[0], method)

    def why(self, node: str) -> Explanation:
        """The evidence for a variable's fate. `str()` of it is a short paragraph."""
        self.source.check(str(node))
        return why(self.trace, str(node))

    @property
    def test(self) -> IndependenceTest:
        return make_test(self.source.data, self.settings.test, self.settings.seed)

    @property
    def main_row(self) -> EffectRow | None:
        """The row to tell first: the first that has a causal path, or else the first of all."""
        return min(self.rows, key=lambda row: row.status == "no_path", default=None)

    @property
    def headline(self) -> str:
        """The answer in two sentences."""
        kept, row = len(self.kept), self.main_row
        verb = "matters" if kept == 1 else "matter"
        size = f"{kept:,} of {counted(len(self.trace.names), 'variable')} {verb}."
        return size if row is None else f"{reading(row, self.table)} {size}"

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON."""
        return {
            "kept": list(self.kept),
            "pruned": dict(self.trace.pruned),
            "graph": self.graph.to_dict(),
            "tests": self.trace.tests,
            "effects": [row.to_dict() for row in self.rows],
            "notices": list(map(str, self.notices)),
        }

    def __repr__(self) -> str:
        return f"<snapviz run: {self.headline}>"

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self.table, self.trace, self.settings.learner)


def check_run(run: object, purpose: str) -> None:
    if not isinstance(run, Result):
        raise SnapvizError(f"To {purpose}, pass the result of snapviz.run(table, targets).")


def check_model(run: Result, *, progress: Report | None = None, cancel: Event | None = None) -> ModelCheck:
    """Check a run's graph against its rows."""
    check_run(run, "check a model")
    if run.table is None:
        raise SnapvizError("The oracle uses no rows, so there is nothing to check against. Run on a table.")
    return check_graph(run.table, run.graph, run.trace, Progress(progress, cancel))
