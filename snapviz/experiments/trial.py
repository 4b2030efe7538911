"""Methods tried on one problem: what each cost and what it found, alone and side by side."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import pandas as pd

from snapviz.analysis.answers import Answers
from snapviz.analysis.rehearsal import toy_like
from snapviz.analysis.result import Result
from snapviz.analysis.settings import Settings
from snapviz.analysis.source import Source
from snapviz.data.table import Table
from snapviz.data.unset import sometimes_set, undisturbed
from snapviz.effects.estimate.estimator import Estimator
from snapviz.effects.identify.estimands import Adjustment, NoEffect
from snapviz.effects.intact import intact_without_graph
from snapviz.effects.methods import blank_rows, effect_rows, local_rows, single_rows
from snapviz.effects.rows import EffectRow, to_frame
from snapviz.errors import SnapvizError
from snapviz.experiments.agreement import agreement
from snapviz.experiments.methods import checked_methods, method_named, runnable, timing_needed, timing_notices
from snapviz.experiments.methods.base import Found, Problem
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.jit.kernels import running
from snapviz.parallel import Attempt, Runner
from snapviz.progress import Progress
from snapviz.search.baselines.claims import Adjust
from snapviz.stats.fit import Learner
from snapviz.words import counted, listed

_rehearsed: set[tuple[str, str, frozenset[bool]]] = set()


@dataclass(frozen=True)
class Trial:
    graph: Graph
    local: bool
    tests_by_order: dict[int, int]
    seconds: float  # of processor time for the search, from the bare table
    rows: tuple[EffectRow, ...]
    stopped: bool  # at the test budget

    @property
    def tests(self) -> int:
        return sum(self.tests_by_order.values())


def try_method(
    name: str,
    source: Table | Graph,
    table: Table | None,
    settings: Settings,
    progress: Progress,
    truth: Graph | None = None,
) -> Trial:
    """Search `source`, a table or the oracle's DAG, and estimate the effects from `table` if there is one.

    A method that needs timing gets it from `truth` or the oracle, and otherwise from the settings.
    """
    method, order = runnable(name, isinstance(source, Graph), settings.k)
    _rehearse(name, source, settings)
    truth = source if isinstance(source, Graph) else truth
    timing = true_timing(truth, settings.targets) if truth and method.timing else None
    # A copy has no correlations or tests left over from the method before.
    problem = Problem(
        replace(source) if isinstance(source, Table) else source, settings, order, progress, timing
    )
    began = time.thread_time()
    found = method.find(problem)
    seconds = time.thread_time() - began
    rows = _effects(found, method.local, table, settings)
    trace = found.trace or problem.prefilter
    stopped = trace is not None and trace.stopped
    return Trial(found.graph, method.local, found.tests_by_order, seconds, rows, stopped)


def true_timing(dag: Graph, targets: Sequence[str]) -> Knowledge:
    """Return as tiers all that no target causes, and then the targets one by one, in a causal order."""
    background = set(dag.observed) - dag.descendants(targets)
    return Knowledge([background, *([node] for node in dag.topological_order() if node in targets)])


def _rehearse(name: str, source: Table | Graph, settings: Settings) -> None:
    """Run once on a toy problem of the same kind, so that loading and compiling are never timed."""
    kinds = frozenset(map(bool, source.levels)) if isinstance(source, Table) else frozenset()
    if (name, settings.test, kinds) in _rehearsed:
        return
    data, names = toy_like(source, 8)
    method, order = method_named(name, settings.k)
    # If all are targets, nothing is pruned and every kernel is reached.
    toy = Settings(names[: 2 if method.timing else None], settings.k, test=settings.test)
    timing = Knowledge([names[2:], *names[:2]])
    with running("compiled"), suppress(SnapvizError):
        method.find(Problem(data, toy, order, Progress(), timing))
    _rehearsed.add((name, settings.test, kinds))


def _effects(found: Found, local: bool, table: Table | None, settings: Settings) -> tuple[EffectRow, ...]:
    pairs = list(permutations(settings.targets, 2))
    if found.trace is not None:
        answers = Answers(table, found.trace, settings)
        return tuple(row for x, y in pairs for row in answers.rows([x], y))
    if found.claims is not None:
        return tuple(
            row for x, y in pairs for row in _claimed(table, found.claims[x, y], x, y, settings.learner)
        )
    estimate = local_rows if local else effect_rows
    return tuple(
        row for x, y in pairs for row in estimate(table, found.graph, x, y, learner=settings.learner)
    )


def _claimed(
    table: Table | None, claim: Adjust | Graph | None, x: str, y: str, learner: Learner
) -> list[EffectRow]:
    if isinstance(claim, Graph):
        return local_rows(table, claim, x, y, learner)
    table = intact_without_graph(table, x, y)
    answer = Estimator(table, learner).answer
    if claim is None:
        return single_rows(table, "no_path", answer(NoEffect((x,), y)))
    if claim.covariates is None:
        rows = blank_rows(table, (x,), y, "not_identified", claim.method)
    else:
        rows = single_rows(table, "identified", answer(Adjustment((x,), y, claim.method, claim.covariates)))
    if claim.doubt is None:
        return rows
    return [replace(row, status="not_identified", estimate=None, se=None, doubt=claim.doubt) for row in rows]


@dataclass(frozen=True, eq=False, repr=False)
class SideBySide:
    """Each method's trial on one table, or why it has none."""

    run: Result
    trials: dict[str, Trial]
    failures: dict[str, str]
    waiting: tuple[str, ...] = ()  # the methods that have yet to run

    @property
    def headline(self) -> str:
        """Which methods agree on the first target's effect on the second."""
        row = self.run.main_row
        return "" if row is None else self.agreement(self.run.rows.index(row))

    def agreement(self, index: int) -> str:
        """Which methods agree on this one of `run.rows`. One that was cut short has no say."""
        rows = {name: trial.rows[index] for name, trial in self.trials.items() if not trial.stopped}
        so_far = f"So far, {counted(len(self.waiting), 'method has', 'methods have')} yet to run. "
        return so_far * bool(self.waiting) + agreement(rows, self.run.table)

    def kept(self, method: str) -> tuple[str, ...] | None:
        """The targets and their possible ancestors, which a local method does not know."""
        trial = self.trials[method]
        return (
            None if trial.local else tuple(sorted(trial.graph.possible_ancestors(self.run.settings.targets)))
        )

    @property
    def summary(self) -> pd.DataFrame:
        rows = [
            (name, trial.tests, trial.seconds, None if (kept := self.kept(name)) is None else len(kept))
            for name, trial in self.trials.items()
        ]
        return pd.DataFrame(rows, columns=["method", "tests", "seconds", "kept"]).astype({"kept": "Int64"})

    @property
    def effects(self) -> pd.DataFrame:
        frame = to_frame(row for trial in self.trials.values() for row in trial.rows)
        frame = frame.rename(columns={"method": "estimator"})
        frame.insert(0, "method", [name for name, trial in self.trials.items() for _ in trial.rows])
        return frame

    @property
    def notices(self) -> list[str]:
        notices = [f"{name} failed: {why}" for name, why in self.failures.items()]
        if stopped := [name for name, trial in self.trials.items() if trial.stopped]:
            notices.append(f"The test budget cut short {listed(stopped)}.")
        deaf = [
            name
            for name in self.trials
            if not (method_named(name, 0)[0].uses_knowledge or timing_needed(name))
        ]
        if deaf and self.run.settings.all_knowledge:
            notices.append(f"The background knowledge is not used by {listed(deaf)}, except to prefilter.")
        notices += timing_notices(self.trials, true=self.run.table is None) + self._advantages
        if self.waiting:
            notices.append(f"Not run yet: {listed(self.waiting)}.")
        return notices

    @property
    def _advantages(self) -> list[str]:
        """Say what the audit alone can use, lest the others' agreement be taken for a vote against it."""
        table, notices = self.run.table, []
        if table is None or self.trials.keys() <= {"snap+audit"}:
            return []
        if sometimes_set(table):
            rows = "all rows pooled, as too few had nothing set"
            if plain := undisturbed(table):
                rows = f"the {plain.rows:,} of {table.rows:,} rows in which nothing was set"
            notices.append(f"Only snap+audit learns from the experiments. Other methods search {rows}.")
        return notices + ["Only snap+audit weighs the beliefs."] * bool(self.run.trace.knowledge.beliefs)

    def to_records(self) -> list[dict[str, Any]]:
        """`error`, the distance from the true effects, is known only in simulations."""
        rows = [
            {
                "method": name,
                "tests": trial.tests,
                "seconds": trial.seconds,
                "error": None,
                "stopped": trial.stopped,
                "tests_by_order": trial.tests_by_order,
                "kept": self.kept(name),
                "effects": [row.to_dict() for row in trial.rows],
            }
            for name, trial in self.trials.items()
        ]
        blank = dict.fromkeys(("tests", "seconds", "error"))
        return rows + [{"method": name, **blank, "failure": why} for name, why in self.failures.items()]

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(index=False), *self.notices])


def side_by_side(
    run: Result,
    methods: Iterable[str] | None,
    runner: Runner,
    progress: Progress,
    partial: Callable[[SideBySide], None] | None,
    resume: SideBySide | None = None,
) -> SideBySide:
    names = checked_methods(methods, run.table is None, [run.settings.k])
    if resume is not None and not (isinstance(resume, SideBySide) and resume.run is run):
        raise SnapvizError("To resume a comparison on a table, pass what it gave for the same run.")
    earlier: dict[str, Any] = resume.trials | resume.failures if resume else {}
    left = [name for name in names if name not in earlier]

    def summary(attempts: list[Attempt[Trial]]) -> SideBySide:
        ended: dict[str, Any] = earlier | {left[item.index]: item.value or item.failure for item in attempts}
        trials = {name: ended[name] for name in names if isinstance(ended.get(name), Trial)}
        failures = {name: ended[name] for name in names if isinstance(ended.get(name), str)}
        return SideBySide(run, trials, failures, tuple(name for name in names if name not in ended))

    source = Source(replace(run.table, origin=None)) if run.table else run.source
    shared = source, replace(run.settings, test=run.trace.test)
    show = None if partial is None else lambda attempts: partial(summary(attempts))
    return summary(runner.map(_try, shared, left, "Trying methods", progress, show))


def _try(shared: tuple[Source, Settings], name: str, progress: Progress) -> Trial:
    source, settings = shared
    return try_method(name, source.data, source.table, settings, progress)
