"""Would the answer survive another sample? Repeat the whole run on random halves of the rows.

Halves, not draws with replacement: a bootstrap sample adds its own noise to the sample's, which doubles
the χ² of a chance correlation and so invents edges. A half is an honest sample, so its tests keep their
level, and its estimates scatter around the full sample's by just the full sample's standard error.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event
from typing import Any

import numpy as np
import pandas as pd

from snapviz.analysis.pipeline import analyse
from snapviz.analysis.result import Result, check_run
from snapviz.analysis.settings import Settings
from snapviz.analysis.source import Source
from snapviz.data.dependence import cluster_of
from snapviz.data.limits import MIN_GROUPS, MIN_ROWS
from snapviz.data.notices import Notice, Topic
from snapviz.data.table import Table, records
from snapviz.effects.rows import EffectRow
from snapviz.errors import SnapvizError, whole_number
from snapviz.graph.mixed import Graph
from snapviz.parallel import LOCAL, Attempt, Runner, check_runner, failures_of
from snapviz.progress import Progress, Report
from snapviz.words import counted, number, percent

RESAMPLES, MOST_RESAMPLES = 200, 10_000
STATUSES = ("identified", "no_path", "not_identified", "conflict")
WAYS = ("forward", "backward", "undirected", "bidirected")
BLOCKS = 12  # of time: 924 different halves, in few enough pieces to keep their dependence
FIRM, SHAKY = 0.8, 0.5  # shares of the resamples that agree with the run


@dataclass(frozen=True)
class Resample:
    """The little that is kept of the run on one half."""

    graph: Graph
    rows: tuple[EffectRow, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """Shares are of the resamples that succeeded. `failures` counts the others by their reason."""

    run: Result
    asked: int
    resamples: tuple[Resample, ...]
    failures: dict[str, int]

    @property
    def failed(self) -> int:
        return sum(self.failures.values())

    @property
    def _tried(self) -> int:
        return len(self.resamples) + self.failed

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """How often each variable is kept. One that never is has no row."""
        kept = Counter(node for resample in self.resamples for node in resample.graph.nodes)
        names = sorted({*kept, *self.run.kept}, key=lambda name: (-kept[name], name))
        rows = [(name, self._share(kept[name]), name in self.run.kept) for name in names]
        return pd.DataFrame(rows, columns=["node", "kept", "in_run"])

    @cached_property
    def edges(self) -> pd.DataFrame:
        """How often a and b are joined, and how. Forward is a → b, the run's direction or the commoner."""
        seen = Counter(item for resample in self.resamples for item in _ways(resample.graph).items())
        in_run, rows = _ways(self.run.graph), []
        for a, b in {*in_run, *(pair for pair, _ in seen)}:
            forward, backward, *others = (seen[(a, b), way] for way in WAYS)
            way = in_run.get((a, b))
            if way == "backward" or (way != "forward" and backward > forward):
                a, b, forward, backward = b, a, backward, forward
            counts = [forward + backward + sum(others), forward, backward, *others]
            rows.append((a, b, *map(self._share, counts), "forward" if way == "backward" else way))
        frame = pd.DataFrame(rows, columns=["a", "b", "present", *WAYS, "in_run"])
        return frame.sort_values(["present", "a", "b"], ascending=[False, True, True], ignore_index=True)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """How often each effect has each status, and the middle and the central 95% of its estimates."""
        rows = []
        for index, row in enumerate(self.run.rows):
            statuses = Counter(resample.rows[index].status for resample in self.resamples)
            values, weights = self.estimates(index)
            spread = np.full(3, np.nan)
            if len(values):
                spread = np.quantile(values, [0.025, 0.5, 0.975], weights=weights, method="inverted_cdf")
            shares = [self._share(statuses[status]) for status in STATUSES]
            rows.append(
                (
                    row.treatment,
                    row.outcome,
                    row.contrast,
                    row.status,
                    row.estimate,
                    *shares,
                    self.same_sign(index),
                    *spread,
                )
            )
        columns = [
            "treatment",
            "outcome",
            "contrast",
            "status",
            "estimate",
            *STATUSES,
            "same_sign",
            "low",
            "median",
            "high",
        ]
        return pd.DataFrame(rows, columns=columns).astype({"estimate": float})

    def estimates(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the values of `run.rows[index]` and their weights. A resample's possible values share 1."""
        found = [resample.rows[index].possible for resample in self.resamples]
        weights = [1 / len(values) for values in found for _ in values]
        return np.array([value for values in found for value in values]), np.array(weights)

    def same_sign(self, index: int) -> float:
        """Of the resamples that identify this effect, the share in which it has the run's sign."""
        others = [
            resample.rows[index].estimate
            for resample in self.resamples
            if resample.rows[index].status == "identified"
        ]
        sign = np.sign(self.run.rows[index].estimate or 0)
        return float(np.mean(np.sign(np.array(others, float)) == sign)) if others and sign else np.nan

    def reading(self, index: int) -> str:
        """Say in words how well `run.rows[index]` holds up. Only an effect that was found can."""
        return self._so_far + self._reading(index)

    @property
    def _so_far(self) -> str:
        text = f"So far, this rests on {self._tried:,} of {counted(self.asked, 'resample')}. "
        return text * (self._tried < self.asked)

    def _reading(self, index: int) -> str:
        """There is no verdict until every resample has been run."""
        row, spread = self.run.rows[index], self.effects.iloc[index]
        effect, share = f"{row.treatment} on {row.outcome}", spread[row.status]
        halves = (
            f"{percent(share)} of {counted(len(self.resamples), 'random half', 'random halves')} of the rows"
        )
        if row.method == "knowledge":
            return f"The effect of {effect} is zero by what is known, so there is nothing to resample."
        if row.status == "no_path":
            return (
                f"Resampling cannot show that there is no effect of {effect}: {halves} find no causal path "
                "either, but half the rows miss a weak effect even more often. Go by the interval."
            )
        if row.status != "identified":
            return (
                f"The effect of {effect} is not identified, and resampling cannot settle it: {halves} "
                "leave it open in the same way."
            )
        unfinished = f"There is no verdict yet for {effect}: {halves} identify it" * bool(self._so_far)
        if not share:
            return f"{unfinished or f'The answer for {effect} is fragile: {halves} identify it'}."
        sign, word = self.same_sign(index), "positive" if (row.estimate or 0) > 0 else "negative"
        worst = min(share, sign)
        verdict = "holds up" if worst >= FIRM else "is less sure" if worst >= SHAKY else "is fragile"
        if (row.ci_low or 0) <= 0 <= (row.ci_high or 0):
            verdict = "has no clear sign"
        text = unfinished or f"The answer for {effect} {verdict}: {halves} identify it"
        text += f", and in {percent(sign)} of those it is {word}." if sign >= 0 else "."
        if spread.low < spread.high:
            text += f" 95% of the estimates lie between {number(spread.low)} and {number(spread.high)}."
        return text

    @property
    def headline(self) -> str:
        main = self.run.main_row
        if not self.resamples:
            return "No resample has succeeded, so nothing can be said of stability."
        if main is None:
            firm = int(((self.nodes.kept >= FIRM) & self.nodes.in_run).sum())
            text = f"{firm:,} of {len(self.run.kept):,} variables are kept in at least {FIRM:.0%} of halves."
            return self._so_far + text
        return self.reading(self.run.rows.index(main))

    @property
    def notices(self) -> list[Notice]:
        notices = [
            Notice(Topic.FAILURE, (), f"{counted(count, 'resample')} failed: {why}")
            for why, count in self.failures.items()
        ]
        if self._tried < self.asked:
            text = f"Only {self._tried:,} of {counted(self.asked, 'resample')} have been run."
            notices.append(Notice(Topic.UNFINISHED, (), text))
        return notices

    def to_dict(self) -> dict[str, Any]:
        return {
            "asked": self.asked,
            "resamples": len(self.resamples),
            "failed": self.failed,
            "failures": self.failures,
            "nodes": records(self.nodes),
            "edges": records(self.edges),
            "effects": records(self.effects),
        }

    def __repr__(self) -> str:
        return f"<snapviz stability: {' '.join([self.headline, *self.notices])}>"

    def _share(self, count: int) -> float:
        return count / len(self.resamples) if self.resamples else np.nan


def stability(
    run: Result,
    resamples: int = RESAMPLES,
    *,
    runner: Runner = LOCAL,
    progress: Report | None = None,
    cancel: Event | None = None,
    partial: Callable[[Stability], None] | None = None,
) -> Stability:
    """Repeat a run on random halves of its rows. The run's seed fixes the halves.

    `partial` is given the result so far every few seconds, and before `Cancelled` is raised.
    """
    check_run(run, "judge stability")
    check_runner(runner)
    if run.table is None:
        raise SnapvizError("The oracle uses no rows, so there is nothing to resample. Run on a table.")
    if run.table.rows < 2 * MIN_ROWS:
        raise SnapvizError(
            f"Halves of {run.table.rows} rows are too small to search. Stability needs {2 * MIN_ROWS} rows."
        )
    if whole_number(resamples, "resamples", 1) > MOST_RESAMPLES:
        raise SnapvizError(f"The limit is {MOST_RESAMPLES:,} resamples. Ask for fewer.")

    def summary(attempts: list[Attempt[Resample]]) -> Stability:
        found = tuple(item.value for item in attempts if item.value is not None)
        return Stability(run, int(resamples), found, failures_of(attempts))

    shared = replace(run.table, origin=None), run.settings
    show = None if partial is None else lambda attempts: partial(summary(attempts))
    return summary(
        runner.map(_resample, shared, range(resamples), "Resampling", Progress(progress, cancel), show)
    )


def half(table: Table, seed: int, index: int) -> np.ndarray:
    """Return the rows of one resample. Resamples 2i and 2i + 1 share none, so every row counts equally.

    Rows that belong together stay together: a whole group, or a block of time.
    """
    cluster, time = cluster_of(table.design), table.design.time
    units = np.arange(table.rows)
    if cluster and cluster.count >= MIN_GROUPS:
        units = cluster.codes
    elif time and time.dependent:
        steps = np.unique(time.steps, return_inverse=True)[1]
        units = steps * min(BLOCKS, steps.max() + 1) // (steps.max() + 1)
    shuffled = np.random.default_rng([seed, index // 2]).permutation(units.max() + 1)
    return np.flatnonzero(np.isin(units, shuffled[index % 2 :: 2]))


def _resample(shared: tuple[Table, Settings], index: int, progress: Progress) -> Resample:
    whole, settings = shared
    run = analyse(Source(whole.take(half(whole, settings.seed, index))), settings, progress)
    return Resample(run.graph, run.rows)


def _ways(graph: Graph) -> dict[tuple[str, str], str]:
    """Name the kind of each edge, as seen from the end whose name comes first."""
    ways = {(min(a, b), max(a, b)): "forward" if a < b else "backward" for a, b in graph.directed}
    return (
        ways | dict.fromkeys(graph.undirected, "undirected") | dict.fromkeys(graph.bidirected, "bidirected")
    )
