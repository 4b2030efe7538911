"""Methods side by side, on simulations or on the data of a run."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from threading import Event
from typing import Any

import pandas as pd

from snapviz.analysis.result import Result, check_run
from snapviz.data.table import records
from snapviz.errors import SnapvizError, unknown_name, whole_number
from snapviz.experiments.methods import checked_methods, labelled, timing_notices
from snapviz.experiments.simulation import AXES, MEASURES, Design, Measures, simulate
from snapviz.experiments.trial import side_by_side
from snapviz.export.tables import to_csv
from snapviz.parallel import LOCAL, Attempt, Runner, check_runner
from snapviz.progress import Progress, Report
from snapviz.words import counted, listed, percent

SEEDS, MOST_PROBLEMS = 10, 100_000
PROBLEM = ("seed", *Design.__match_args__)  # the columns of `trials` that say which problem was drawn
OUTCOME = ("failure", *MEASURES, "stopped")
_WHERE = {"nodes": "{} variables", "degree": "degree {}", "rows": "{} rows", "k": "k = {}"}


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """`trials` has a row for each design, seed and method. One that failed has only a `failure`."""

    trials: pd.DataFrame
    asked: int

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each design and method: the means over seeds, and their standard errors as `tests_se`."""
        groups = self.trials.groupby(["point", "place"])
        measures = groups[list(MEASURES)]
        failed = groups["failure"].count()
        counts = {"runs": groups.size() - failed, "failed": failed, "stopped": groups["stopped"].sum()}
        parts = [groups[["method", *AXES]].first(), measures.mean(), measures.sem().add_suffix("_se")]
        return pd.concat([*parts, pd.DataFrame(counts)], axis=1).reset_index(drop=True)

    @property
    def headline(self) -> str:
        """What the last point shows. A method that failed or was cut off there is not ranked."""
        summary = self.summary
        varied = [axis for axis in AXES if summary[axis].nunique(dropna=False) > 1] or ["nodes"]
        last = summary.tail(summary.method.nunique()).set_index("method")
        values = last[varied].iloc[0].astype(float).fillna(math.inf)
        where = listed(_WHERE[axis].format(f"{value:,.10g}") for axis, value in values.items())
        whole = last[(last.failed == 0) & (last.stopped == 0)]
        claims = []
        if {"snap", "pc"} <= set(whole.index):
            snap, pc = whole.loc["snap"], whole.loc["pc"]
            kept = f" and keeps {percent(snap.recall)} of the true ancestors" if snap.recall >= 0 else ""
            claims.append(f"snap runs {snap.tests / pc.tests:.0%} as many tests as pc{kept}")
        if len(whole) > 1:
            best = whole.index[whole.error <= whole.error.min() * 1.001]
            claims.append(f"the effects of {listed(map(labelled, best))} are nearest the truth")
            if close := self._within_noise(best[0], whole.index.drop(best)):
                claims[-1] += f", but not clearly nearer than those of {listed(map(labelled, close), most=4)}"
        too_few = f"too few methods {'finished' if len(last) > 1 else 'were given'} to be ranked"
        start = "So far, at" if len(self.trials) < self.asked else "At"
        text = f"{start} {where}, {'; '.join(claims) or too_few}."
        for why, out in ("cut off by the test budget", last.stopped), ("failed", last.failed):
            text += f" Not ranked ({why}): {listed(last.index[out > 0])}." * bool(out.any())
        return text

    def _within_noise(self, best: str, others: Iterable[str]) -> list[str]:
        """Return those that trail by under two standard errors, on the same problems of the last point."""
        last = self.trials[self.trials.point == self.trials.point.max()]
        errors = last.pivot(index="seed", columns="method", values="error")
        gaps = errors.sub(errors[best], axis=0)
        return [name for name in others if not gaps[name].mean() > 2 * gaps[name].sem()]

    @property
    def averaged(self) -> str:
        """Say over how many problems the means are, which differs where some failed or have yet to run."""
        runs = self.summary.runs
        fewest, most = (int(runs[runs > 0].min()), int(runs.max())) if runs.any() else (0, 0)
        return f"{fewest:,} to " * (fewest < most) + counted(most, "problem")

    @property
    def notices(self) -> list[str]:
        failed = self.trials.dropna(subset="failure")
        notices = [
            f"{method} failed on {counted(count, 'problem')}, left out of its means: {why}"
            for (method, why), count in Counter(zip(failed.method, failed.failure, strict=True)).items()
        ]
        notices += [
            f"{method} stopped at its test budget on {counted(count, 'problem')}; it would need more tests."
            for method, count in Counter(self.trials.method[self.trials.stopped]).items()
        ]
        notices += timing_notices(self.trials.method[self.trials.failure.isna()].unique(), true=True)
        if len(self.trials) < self.asked:
            notices.append(f"Only {len(self.trials):,} of {counted(self.asked, 'trial')} have been run.")
        return notices

    def to_csv(self, earlier: pd.DataFrame | None = None) -> str:
        """Every trial, after any earlier ones. `resume` takes it once pandas has read it."""
        trials = pd.concat([earlier, self.trials.drop(columns=["point", "place"])])
        rows = {(_key(row), row["method"]): row for row in records(trials)}
        return to_csv(pd.DataFrame(rows.values()))

    def to_records(self) -> list[dict[str, Any]]:
        return records(self.summary)

    def __repr__(self) -> str:
        means = self.summary[["method", *AXES, *MEASURES]].to_string(index=False)
        return "\n".join([means, *self.notices])


def compare(
    run: Result | None = None,
    methods: Iterable[str] | None = None,
    *,
    runner: Runner = LOCAL,
    progress: Report | None = None,
    cancel: Event | None = None,
    partial: Callable[[Any], None] | None = None,
    resume: Any = None,
    **simulation: Any,
) -> Any:
    """Compare methods on a run's data, giving a `SideBySide`, or on simulations, giving an `Experiment`.

    A simulation takes `seeds` (how many), `seed` (the first) and the fields of `Design`. Any of `nodes`,
    `degree`, `rows` and `k` may be a list. `partial` is given the result so far, as in `stability`.
    `resume` takes such a result, or an experiment's `trials`, and what it holds is not run again.
    """
    check_runner(runner)
    watch = Progress(progress, cancel)
    if run is None:
        return _experiment(methods, runner, watch, partial, resume, **simulation)
    check_run(run, "compare methods on a table")
    if simulation:
        raise SnapvizError(f"A run has its own data and settings, so leave out {listed(simulation)}.")
    return side_by_side(run, methods, runner, watch, partial, resume)


def _experiment(
    methods: Iterable[str] | None,
    runner: Runner,
    progress: Progress,
    partial: Callable[[Experiment], None] | None,
    resume: Experiment | pd.DataFrame | None,
    seeds: int = SEEDS,
    seed: int = 0,
    **choices: Any,
) -> Experiment:
    designs = _designs(choices)
    names = checked_methods(methods, designs[0].test == "oracle", {design.k for design in designs})
    if whole_number(seeds, "seeds", 1) * len(designs) > MOST_PROBLEMS:
        raise SnapvizError(f"The limit is {MOST_PROBLEMS:,} problems. Ask for fewer seeds or sizes.")
    # Seed by seed, so that a partial result already spans the whole chart.
    first = whole_number(seed, "seed", 0)
    problems = [(design, seed) for seed in range(first, first + seeds) for design in designs]
    labels = [{"seed": seed} | vars(design) for design, seed in problems]
    keys, known = [_key(label) for label in labels], _outcomes(resume)
    left = [i for i, key in enumerate(keys) if any((key, name) not in known for name in names)]

    def summary(attempts: list[Attempt[list[Attempt[Measures]]]]) -> Experiment:
        blank = dict.fromkeys(MEASURES) | {"stopped": False}
        for problem in attempts:
            trials = problem.value or [Attempt(place, failure=problem.failure) for place in range(len(names))]
            for name, trial in zip(names, trials, strict=True):
                known[keys[left[problem.index]], name] = (
                    {"failure": trial.failure} | blank | (trial.value or {})
                )
        rows = [
            {"point": i % len(designs), **labels[i], "place": place, "method": name, **known[key, name]}
            for i, key in enumerate(keys)
            if all((key, name) in known for name in names)
            for place, name in enumerate(names)
        ]
        return Experiment(pd.DataFrame(rows).astype(dict.fromkeys(MEASURES, float)), len(keys) * len(names))

    show = None if partial is None else lambda attempts: partial(summary(attempts))
    return summary(runner.map(simulate, names, [problems[i] for i in left], "Simulating", progress, show))


def _key(row: Mapping[str, Any]) -> tuple:
    return tuple(None if pd.isna(row[name]) else row[name] for name in PROBLEM)


def _outcomes(resume: Experiment | pd.DataFrame | None) -> dict[tuple[tuple, str], dict[str, Any]]:
    """Return what each method gave on each problem that has been run."""
    if resume is None:
        return {}
    trials = resume.trials if isinstance(resume, Experiment) else resume
    if not isinstance(trials, pd.DataFrame) or not {*PROBLEM, "method", *OUTCOME} <= set(trials):
        raise SnapvizError("Only an experiment, or the table of its trials, can be resumed.")
    return {(_key(row), row["method"]): {name: row[name] for name in OUTCOME} for row in records(trials)}


def _designs(choices: dict[str, Any]) -> list[Design]:
    """Return a design for each combination of the values given."""
    for name in choices.keys() - Design.__match_args__:
        raise unknown_name(name, [*Design.__match_args__, "seeds", "seed"], "setting")
    base = Design(**{name: value for name, value in choices.items() if name not in AXES})
    if base.network != "random":
        if fixed := [name for name in ("nodes", "degree") if name in choices]:
            raise SnapvizError(f"The {base.network} network has its own graph, so leave out {listed(fixed)}.")
        dag = base.model(0).dag
        base = replace(base, nodes=len(dag.nodes), degree=round(2 * len(dag.directed) / len(dag.nodes), 2))
    axes = {axis: _several(choices[axis], axis) for axis in AXES if axis in choices}
    return [replace(base, **dict(zip(axes, values, strict=True))) for values in product(*axes.values())]


def _several(value: Any, name: str) -> Sequence[Any]:
    values = (
        list(dict.fromkeys(value)) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    )
    if not values:
        raise SnapvizError(f"No value was given for {name}. Give one or several.")
    return values
