"""An effects row as one sentence in the data's units."""

import math

from snapviz.data.table import Table
from snapviz.effects.estimate.estimator import EXTREMES_ONLY
from snapviz.effects.rows import EffectRow
from snapviz.words import listed, number

MOST_VALUES = 3  # more possible values than this are given as a range
ESTIMATORS = {"g-regression": "G-regression", "g-formula": "the g-formula", "rrc": "RRC", "mcd": "MCD"}


def reading(row: EffectRow, table: Table | None) -> str:
    """Say what the row means. Without a table (the oracle) there are no numbers to give.

    >>> row = EffectRow("dose", "response", "per unit", "identified", adjustment_set=("age",))
    >>> reading(row, None)
    'The effect of dose on response can be found by adjusting for age.'
    """
    if table is None or row.ci_low is None or row.ci_high is None:
        return _from_graph(row) + "."
    return _Reading(row, table, row.ci_low, row.ci_high).sentence() + "."


def _from_graph(row: EffectRow) -> str:
    effect = f"The effect of {row.treatment} on {row.outcome}{_held(row)}"
    if row.status == "no_path":
        return f"{row.treatment} has no effect on {row.outcome}{_held(row)}: no causal path leads there"
    if row.status == "not_identified":
        return f"{effect} is not identified: it depends on {_directions(row)}"
    if row.status == "conflict":
        return f"{effect} cannot be read from the graph, whose edges conflict"
    if row.status == "invalid_set":
        return f"{effect} cannot be found by adjusting for {listed(row.adjustment_set or ())}"
    if row.adjustment_set is None:
        return f"{effect} can be found {_how(row)}"
    return f"{effect} can be found {'by ' if row.adjustment_set else ''}{_how(row)}"


class _Reading:
    def __init__(self, row: EffectRow, table: Table, low: float, high: float) -> None:
        self.row, self.low, self.high = row, low, high
        levels = table.levels[table.index(row.treatment)]
        x, y = (f"log {name}" if name in table.logged else name for name in (row.treatment, row.outcome))
        step = f"Changing {row.treatment} from {levels[0]} to {row.level}" if levels else None
        self.change = (step or f"One more unit of {x}") + _held(row)
        chance = row.outcome_level is not None
        self.target = f"the chance that {row.outcome} is {row.outcome_level}" if chance else y
        self.scale, self.unit = (100, " percentage points") if chance else (1, "")
        self.interval = f"{self._number(low)} to {self._number(high)}"

    def sentence(self) -> str:
        row = self.row
        if row.status == "no_path":
            return self._no_path()
        if row.status == "identified":
            caveat = ", though a graph that fits nearly as well gives another answer" if row.doubt else ""
            return f"{self._single()}, {_how(row)}{caveat}"
        values = [self._number(value) for value in row.possible]
        amount = " or ".join(dict.fromkeys(values))
        if len(values) > MOST_VALUES or row.method == EXTREMES_ONLY:
            amount = f"anything from {values[0]} to {values[-1]}"
        change = f"{self.target} by {amount}{self.unit} ({self.interval})"
        if row.status == "not_identified":
            caveat = ", and a graph that fits nearly as well gives another answer" if row.doubt else ""
            return f"{self.change} may change {change}, depending on {_directions(row)}{caveat}"
        problem = (
            "that set is not valid" if row.status == "invalid_set" else "the graph's edges conflict here"
        )
        return f"{self.change} seems to change {change}, {_how(row)}, but {problem}, so this may be wrong"

    def _no_path(self) -> str:
        row = self.row
        path = f"no causal path from {row.treatment} to {row.outcome}"
        if not row.doubt and self.low == self.high:
            return f"The graph has {path}, which suggests no effect"
        change = self.change[0].lower() + self.change[1:]
        return (
            f"The best graph has {path}, but one that fits nearly as well does: "
            f"{change} may change {self.target} by {self.interval}{self.unit}"
        )

    def _single(self) -> str:
        value = self.row.estimate or 0.0
        if self.low <= 0 <= self.high:
            return (
                f"{self.change} has no clear effect on {self.target}: "
                f"the estimate is {self._number(value)}{self.unit} ({self.interval})"
            )
        verb = "raise" if value > 0 else "lower"
        verb = f"may {verb}" if self.row.doubt else f"{verb}s"
        near, far = (self._number(end) for end in sorted([abs(self.low), abs(self.high)]))
        return (
            f"{self.change} {verb} {self.target} by {self._number(abs(value))}{self.unit} ({near} to {far})"
        )

    def _number(self, value: float) -> str:
        """Give at least two digits of the larger end, and enough of them to tell the ends apart."""
        value, width = value * self.scale, (self.high - self.low) * self.scale
        largest = max(abs(self.low), abs(self.high)) * self.scale
        if value == 0 or not 1e-3 <= largest < 1e9 or width < 1e-6 * largest:
            return number(value)
        places = max(0, 1 - math.floor(math.log10(largest)), -math.floor(math.log10(width / 1.5)))
        return f"{value:,.{places}f}" if round(value, places) else number(value, 1)


def _held(row: EffectRow) -> str:
    return f", with {listed(row.held_fixed)} held fixed," if row.held_fixed else ""


def _how(row: EffectRow) -> str:
    if row.adjustment_set is None:
        return f"by {ESTIMATORS.get(row.method, row.method)}"
    if not row.adjustment_set:
        return "with nothing to adjust for" if row.status == "identified" else "adjusting for nothing"
    return f"adjusting for {listed(row.adjustment_set, most=5)}"


def _directions(row: EffectRow) -> str:
    edges = [f"{a} – {b}" for a, b in row.deciding_edges]
    return f"which way {listed(edges, most=3)} {'points' if len(edges) == 1 else 'point'}"
