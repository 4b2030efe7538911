"""Methods side by side, on simulations or on the data of a run."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from threading import Event
from typing import Any

import pandas as pd

from snapviz.analysis.result import Result, check_run
from snapviz.data.table import records
from snapviz.errors import SnapvizError, unknown_name, whole_number
from snapviz.experiments.methods import checked_methods
from snapviz.experiments.simulation import AXES, MEASURES, Design, Measures, simulate
from snapviz.experiments.trial import side_by_side
from snapviz.parallel import LOCAL, Attempt, Runner, check_runner
from snapviz.progress import Progress, Report
from snapviz.words import counted, listed

SEEDS, MOST_PROBLEMS = 10, 100_000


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
        counts = {"runs": groups.size() - groups["failure"].count(), "failed": groups["failure"].count()}
        parts = [groups[["method", *AXES]].first(), measures.mean(), measures.sem().add_suffix("_se")]
        return pd.concat([*parts, pd.DataFrame(counts)], axis=1).reset_index(drop=True)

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
        if len(self.trials) < self.asked:
            notices.append(f"Only {len(self.trials):,} of {counted(self.asked, 'trial')} have been run.")
        return notices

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
    **simulation: Any,
) -> Any:
    """Compare methods on a run's data, giving a `SideBySide`, or on simulations, giving an `Experiment`.

    A simulation takes `seeds` (how many), `seed` (the first) and the fields of `Design`. Any of `nodes`,
    `degree`, `rows` and `k` may be a list. `partial` is given the result so far, as in `stability`.
    """
    check_runner(runner)
    watch = Progress(progress, cancel)
    if run is None:
        return _experiment(methods, runner, watch, partial, **simulation)
    check_run(run, "compare methods on a table")
    if simulation:
        raise SnapvizError(f"A run has its own data and settings, so leave out {listed(simulation)}.")
    return side_by_side(run, methods, runner, watch, partial)


def _experiment(
    methods: Iterable[str] | None,
    runner: Runner,
    progress: Progress,
    partial: Callable[[Experiment], None] | None,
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
    tasks = [(design, seed) for seed in range(first, first + seeds) for design in designs]

    def summary(problems: list[Attempt[list[Attempt[Measures]]]]) -> Experiment:
        rows = []
        for problem in problems:
            design, seed = tasks[problem.index]
            shared = {"point": problem.index % len(designs), "seed": seed}
            shared |= {axis: getattr(design, axis) for axis in AXES}
            trials = problem.value or [Attempt(place, failure=problem.failure) for place in range(len(names))]
            for trial in trials:
                own = {"place": trial.index, "method": names[trial.index], "failure": trial.failure}
                rows.append(shared | own | dict.fromkeys(MEASURES) | {"stopped": False} | (trial.value or {}))
        return Experiment(pd.DataFrame(rows).astype(dict.fromkeys(MEASURES, float)), len(tasks) * len(names))

    show = None if partial is None else lambda problems: partial(summary(problems))
    return summary(runner.map(simulate, names, tasks, "Simulating", progress, show))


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
