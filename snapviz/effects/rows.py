"""The rows of the effects table."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from enum import StrEnum, auto
from typing import Any

import pandas as pd

from snapviz.data.table import Table
from snapviz.graph.edges import Edge
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.fit import Estimate
from snapviz.words import listed

COLUMNS = (
    *("treatment", "outcome", "contrast", "status", "estimate", "se", "possible", "ci_low", "ci_high"),
    *("adjustment_set", "method", "unadjusted", "doubt", "orientations"),
    *("among", "model", "terms", "rows", "hidden"),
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


class If(StrEnum):
    """What another reading supposes. Saved runs hold these values."""

    BEFORE = auto()  # its columns came before the treatment
    AFTER = auto()  # they came after it
    FIRST = auto()  # the treatment came before the outcome, which the graph has the other way round
    EDGE = auto()  # the graph has missed a direct edge
    RIVAL = auto()  # a graph that fits nearly as well is the true one
    BELIEF = auto()  # its first column causes its second, against the beliefs
    HIDDEN = auto()  # its columns share a hidden cause
    ADJUSTED = auto()  # nothing is hidden, so that adjusting would do in place of an instrument
    OPTIMAL = auto()  # its columns reach the outcome only through the treatment


@dataclass(frozen=True)
class Reading:
    """The effect if something else is supposed. docs/effects.md says which ones a row's interval covers."""

    supposing: If
    columns: tuple[str, ...]
    estimate: float
    ci_low: float
    ci_high: float
    among: Population = "all"  # another set of columns may leave other rows without a match
    lesser: tuple[str, ...] = ()  # moved together with its columns, but matter too little to ask about

    def timing(self, treatment: str) -> str:
        """What a reading of timing supposes. To state it repeats the search, which can move other columns."""
        names = listed(self.columns + self.lesser, most=4)
        return f"{names} came {self.supposing} {treatment}, with the other columns placed as now"


class Ground(StrEnum):
    """Why a hidden common cause is ruled out, possible or suspected. Saved runs hold these values."""

    WITNESS = auto()  # something moves the treatment, and reaches the outcome only through it
    RANDOMISED = auto()  # nothing causes the treatment
    ORDER = auto()  # the outcome is known to come first
    NO_PATH = auto()  # whatever is hidden, no path can lead from the treatment to the outcome
    GRAPH = auto()  # the user's graph shows what is hidden, and the estimate allows for it
    INSTRUMENT = auto()  # the estimate uses only what an instrument moves, on the user's word
    EXPERIMENT = auto()  # the rows in which the treatment was set from outside give the same answer
    NO_WITNESS = auto()
    WEAK_WITNESS = auto()  # there is one, but it leaves room for a large bias
    MISFIT = auto()  # the graph would rule one out, but it fails the model check
    UNEXAMINED = auto()  # there was no audit, or the graph was not learned
    BETTER_FIT = auto()  # a graph with a hidden cause fits better, and changes the answer
    FACTORS = auto()  # many columns share a few unmeasured factors
    EXPERIMENT_DIFFERS = auto()  # the rows in which the treatment was set give another answer
    OPEN_PATH = auto()  # the graph has a hidden cause that nothing measured can allow for

    @property
    def verdict(self) -> str:
        if self in (Ground.BETTER_FIT, Ground.FACTORS, Ground.EXPERIMENT_DIFFERS, Ground.OPEN_PATH):
            return "suspected"
        sure = (
            Ground.WITNESS,
            Ground.RANDOMISED,
            Ground.ORDER,
            Ground.NO_PATH,
            Ground.GRAPH,
            Ground.EXPERIMENT,
        )
        return "ruled_out" if self in sure else "possible"


@dataclass(frozen=True)
class Evidence:
    """What speaks for or against a hidden common cause."""

    ground: Ground = Ground.UNEXAMINED
    witnesses: tuple[str, ...] = ()  # or the instruments
    shared: tuple[tuple[str, ...], ...] = ()  # for each suspected cause, the columns that it moves
    through: str | None = None  # if the witnesses vouch for the first step of the effect, where that ends


@dataclass(frozen=True)
class Instrument:
    """What an estimate by instruments used, and how well they serve."""

    names: tuple[str, ...]
    covariates: tuple[str, ...]
    first_stage_f: float | None = None  # there is none without data
    agreement_p: float | None = None  # Hansen's test, if there are more than the treatment needs
    # The Anderson-Rubin set. If "unbounded", the row has no interval; if "empty", it has the usual one.
    interval: str = "bounded"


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
    among: Population = "all"
    model: str | None = None
    terms: tuple[str, ...] = ()
    rows: int | None = None
    readings: tuple[Reading, ...] = ()
    own_interval: tuple[float, ...] = ()  # before it was stretched over the readings, if it was
    evidence: Evidence = Evidence()
    instrument: Instrument | None = None
    left_out: tuple[str, ...] = ()  # rows in which an experiment set one of these were not used

    @property
    def hidden(self) -> str:
        """Whether a hidden common cause is "ruled_out", "possible" or "suspected"."""
        return self.evidence.ground.verdict

    @property
    def unstretched(self) -> tuple[float, float]:
        """The interval without the readings. It is 0 to 0 if the row has none."""
        low, high = self.own_interval or (self.ci_low or 0.0, self.ci_high or 0.0)
        return low, high

    @property
    def is_stretched(self) -> bool:
        return self.own_interval not in ((), (self.ci_low, self.ci_high))

    def reading(self, *supposing: If) -> Reading | None:
        return next((reading for reading in self.readings if reading.supposing in supposing), None)

    def stretched(self, low: float, high: float, reading: Reading | None = None) -> "EffectRow":
        """Return the row with an interval that also covers this one."""
        assert self.ci_low is not None and self.ci_high is not None
        return replace(
            self,
            ci_low=min(self.ci_low, low),
            ci_high=max(self.ci_high, high),
            own_interval=self.own_interval or (self.ci_low, self.ci_high),
            readings=self.readings + ((reading,) if reading else ()),
        )

    def covering(self, reading: Reading) -> "EffectRow":
        """Return the row with this reading, and an interval that covers the reading's."""
        return self.stretched(reading.ci_low, reading.ci_high, reading)

    @property
    def orientations(self) -> tuple[str, ...]:
        """For each possible value of an effect that is not identified, the directions that give it."""
        labels: dict[str, list[str]] = {}
        for option in self.alternatives:
            if option.estimate is not None:
                labels.setdefault(_rounded(option.estimate), []).append(option.label)
        return tuple(" or ".join(labels.get(_rounded(value), ())) for value in self.possible if labels)

    def to_dict(self) -> dict[str, Any]:
        return _plain(asdict(self)) | {"hidden": self.hidden}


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
        readings=tuple(map(scaled, row.readings)),
        own_interval=tuple(end * factor for end in row.own_interval),
    )


def to_frame(rows: Iterable[EffectRow]) -> pd.DataFrame:
    records = [[_plain(getattr(row, column)) for column in COLUMNS] for row in rows]
    frame = pd.DataFrame(records, columns=list(COLUMNS))
    return frame.astype(
        dict.fromkeys(["estimate", "se", "ci_low", "ci_high", "unadjusted"], float)
        | {"rows": "Int64", "model": "string"}
    )


def _rounded(value: float) -> str:
    """Orientations that give one value may reach it by different arithmetic."""
    return f"{value:.10g}"


def with_possible(row: EffectRow, estimates: list[Estimate]) -> EffectRow:
    """Return the row with these as its possible values, and an interval that covers all of theirs."""
    distinct = {_rounded(estimate.value): estimate.value for estimate in estimates}
    return replace(
        row,
        possible=tuple(sorted(distinct.values())),
        ci_low=min((estimate.ci_low for estimate in estimates), default=None),
        ci_high=max((estimate.ci_high for estimate in estimates), default=None),
    )


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.value if isinstance(value, StrEnum) else value
