"""What findings are made from: one row of the effects table, its covariates, and what came when."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from snapviz.data.table import Table
from snapviz.data.unset import unset
from snapviz.effects.estimate.adjustment import adjusted
from snapviz.effects.estimate.estimator import DOUBLY_ROBUST
from snapviz.effects.estimate.flexible import sample_of
from snapviz.effects.estimate.sample import outcome_column
from snapviz.effects.rows import EffectRow
from snapviz.errors import SnapvizError
from snapviz.findings.column import Column
from snapviz.findings.finding import written
from snapviz.stats.doubly_robust import Effects
from snapviz.stats.doubly_robust.learning import NotEstimableError
from snapviz.stats.doubly_robust.sample import Sample
from snapviz.stats.fit import Estimate, Learner

MOST_ROWS = 50_000  # a regression with a spline is held whole, so a longer table is sampled

_shared: WeakKeyDictionary[Table, dict[tuple, dict]] = WeakKeyDictionary()


class Timing(NamedTuple):
    """A column that is in none of these follows the treatment, by the graph."""

    earlier: frozenset[str] = frozenset()
    undecided: frozenset[str] = frozenset()
    known_later: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Study:
    """If the row is not one adjustment, `covariates` would be valid `supposing` what that clause says."""

    table: Table
    row: EffectRow
    covariates: frozenset[str]
    timing: Callable[[], Timing] = Timing
    wider: Callable[[], frozenset[str]] = frozenset  # more columns that a curve may safely adjust for
    supposing: str = ""
    suspects: frozenset[str] = frozenset()  # a supposed curve must also show with these adjusted for
    known: dict = field(default_factory=dict)  # findings that have been made

    @classmethod
    def of(cls, table: Table, row: EffectRow) -> "Study":
        given = frozenset((*(row.adjustment_set or ()), *row.held_fixed))
        return cls(unset(table, row.left_out), row, given.intersection(table.names))

    @property
    def shared(self) -> dict:
        """Findings that hold for any search that asks the same of the table. None may refer to the table."""
        row = self.row
        asked = row.treatment, row.outcome, row.outcome_level, row.among, bool(self.supposing)
        return _shared.setdefault(self.table, {}).setdefault((asked, self.covariates, self.suspects), {})

    @property
    def refusal(self) -> str | None:
        """Why nothing can be built on this row, if that is so."""
        row = self.row
        effect = f"the effect of '{row.treatment}' on '{row.outcome}'"
        settle = "If you know which came first, say so, as 'ask' does."
        if row.method == "knowledge":
            return f"'{row.outcome}' is known to come before '{row.treatment}', so there is no effect."
        if row.status == "no_path":
            return (
                f"The graph has no causal path for {effect}, so it does not say what to adjust for. {settle}"
            )
        if row.status == "not_identified" and row.deciding_edges:
            return f"The direction of an edge is open, and {effect} depends on it. {settle}"
        if row.instrument:
            return (
                f"An instrument gives {effect} only for those whom it moves. Curves, groups and risks would "
                "need adjustment alone to remove the confounding."
            )
        if row.status != "identified" or row.adjustment_set is None:
            return f"Curves, groups and risks need a valid adjustment, and {effect} was not found by one."
        if row.model != DOUBLY_ROBUST:
            return "Curves, groups and risks build on the default estimator. Turn the audit on to have them."
        return None

    def check(self) -> None:
        if self.refusal:
            raise SnapvizError(self.refusal)

    @cached_property
    def cause(self) -> Column:
        return Column(self.table, self.row.treatment)

    @cached_property
    def outcome(self) -> Column:
        return Column(self.table, self.row.outcome)

    @property
    def effects(self) -> Effects:
        """What the default estimator found on the way to the row."""
        row = self.row
        fit = adjusted(self.table, [row.treatment], row.outcome, self.covariates, Learner.FLEXIBLE, row.among)
        assert fit.effects is not None
        return fit.effects

    @property
    def column(self) -> int:
        return outcome_column(self.table, self.row.outcome, self.row.outcome_level)

    def sample(
        self, rows: np.ndarray | None = None, more: Iterable[str] = (), column: int | None = None
    ) -> Sample:
        covariates = sorted(self.covariates.union(more))
        sample = sample_of(self.table, self.row.treatment, self.row.outcome, covariates, rows)[0]
        return replace(sample, outcomes=sample.outcomes[:, [self.column if column is None else column]])

    @property
    def is_chance(self) -> bool:
        return self.row.outcome_level is not None

    @property
    def target(self) -> str:
        """The outcome, as a sentence names it."""
        name = self.row.outcome
        if self.is_chance:
            return f"the chance that {name} is {self.row.outcome_level}"
        return self.table.label(name)

    def change(self, estimate: Estimate, beside: Iterable[Estimate] = ()) -> str:
        return written(estimate, *(100, " percentage points") if self.is_chance else (1, ""), beside)

    def level(self, estimate: Estimate, beside: Iterable[Estimate] = ()) -> str:
        return written(estimate, *(100, "%") if self.is_chance else (1, ""), beside)

    @property
    def notes(self) -> list[str]:
        """What every finding shares with the answer."""
        if self.supposing:
            return [f"This holds only if {self.supposing}."]
        if self.row.hidden == "suspected":
            return ["This supposes that there is no hidden common cause, though one is suspected."]
        if self.row.is_stretched:
            return ["These intervals hold for one graph and timing only. The answer has other readings."]
        return []


def thinned(table: Table, most: int = MOST_ROWS) -> np.ndarray | None:
    """Return so many rows at random, or None if there are no more."""
    if table.rows <= most:
        return None
    return np.sort(np.random.default_rng(0).choice(table.rows, most, replace=False))


@contextmanager
def estimating(what: str) -> Iterator[None]:
    try:
        yield
    except NotEstimableError as error:
        raise SnapvizError(f"Cannot estimate {what}. {error}") from None
