"""An effects row in words, and in the data's units."""

import math
from collections.abc import Sequence

from snapviz.data.dependence import absorbable
from snapviz.data.read.spellings import NO
from snapviz.data.table import Table
from snapviz.effects.estimate.estimator import DO_CALCULUS, DOUBLY_ROBUST, EXTREMES_ONLY, FRONT_DOOR
from snapviz.effects.identify import sequential
from snapviz.effects.rows import Alternative, EffectRow, Ground, If, Reading
from snapviz.words import listed, number

MOST_VALUES = 3  # more possible values than this are given as a range
ESTIMATORS = {"g-regression": "G-regression", "g-formula": "the g-formula", "rrc": "RRC", "mcd": "MCD"}


WHOSE = {
    "treated": "the treated",
    "untreated": "the untreated",
    "overlap": "those who could have had either treatment",
}


def sentence(row: EffectRow, table: Table | None) -> str:
    """Say what the row means. Without a table (the oracle) there are no numbers to give.

    >>> row = EffectRow("dose", "response", "per unit", "identified", adjustment_set=("age",))
    >>> sentence(row, None)
    'The effect of dose on response can be found by adjusting for age.'
    """
    if row.instrument and row.instrument.interval == "unbounded":
        return (
            f"The data set no limits on the effect of {row.treatment} on {row.outcome}, since "
            f"{row.treatment} does not clearly move with {listed(row.instrument.names, most=3)}."
        )
    if table is None or row.ci_low is None or row.ci_high is None:
        return _from_graph(row) + "."
    text = _Sentence(row, table).text()
    if (other := row.reading(If.BELIEF)) and not row.reading(If.FIRST):
        size = amount(row, table, other.estimate, other.ci_low, other.ci_high)
        then = f"the effect{whose(row, other)} is {size}" if other.estimate else "there is no effect"
        turned = " causes ".join(other.columns)
        text += f". That rests on beliefs: the data fit as well if {turned}, and then {then}"
    return f"{text[0].upper()}{text[1:]}."


def untold_doubt(row: EffectRow) -> str:
    """Return the row's doubt, unless it is about timing or beliefs, which its sentence tells."""
    return "" if row.reading(If.BEFORE, If.AFTER, If.BELIEF) else row.doubt or ""


def amount(row: EffectRow, table: Table, value: float, *interval: float) -> str:
    """Write a value of this effect, with its unit and any interval, rounded as in the row's sentence."""
    return _Sentence(row, table).amount(value, *interval)


def whose(row: EffectRow, other: Reading) -> str:
    """Name a reading's population, after a space, unless it is the row's."""
    return "" if other.among == row.among else f" among {WHOSE.get(other.among, 'everyone')}"


def _among(row: EffectRow, levels: Sequence[str]) -> str:
    """Say who counts as treated, unless no and yes make that plain: it is only the order of the levels."""
    if row.among not in WHOSE:
        return ""
    if row.among == "overlap" or (len(levels) == 2 and levels[0].lower() in NO):
        return f"among {WHOSE[row.among]}, "
    own = levels[:1] if row.among == "untreated" else levels[1:]
    return f"among {WHOSE[row.among]} (whose {row.treatment} is {' or '.join(own)}), "


def _from_graph(row: EffectRow) -> str:
    effect = f"The effect of {row.treatment} on {row.outcome}{_held(row)}"
    if row.status == "no_path":
        return f"{row.treatment} has no effect on {row.outcome}{_held(row)}: no causal path leads there"
    if row.method == DO_CALCULUS:
        return f"{effect} has a formula in this graph, but not one that snapviz can estimate"
    if row.status == "not_identified" and not row.deciding_edges:
        return f"{effect} is not identified: this graph cannot tell it apart from a hidden cause"
    if row.status == "not_identified":
        return f"{effect} is not identified: it depends on {_directions(row)}"
    if row.status == "conflict":
        return f"{effect} cannot be read from the graph, whose edges conflict"
    if row.status == "invalid_set":
        return f"{effect} cannot be found by adjusting for {listed(row.adjustment_set or ())}"
    if row.adjustment_set is None:
        return f"{effect} can be found {_how(row)}"
    return f"{effect} can be found {'by ' if row.adjustment_set else ''}{_how(row)}"


class _Sentence:
    def __init__(self, row: EffectRow, table: Table) -> None:
        self.row, self.low, self.high = row, row.ci_low or 0, row.ci_high or 0
        self.own = row.unstretched
        self.only_believed = row.reading(If.BELIEF) and not row.reading(If.RIVAL)  # its doubt is told apart
        levels, scale = (table.levels[table.index(name)] for name in (row.treatment, row.outcome))
        x, y = table.label(row.treatment), table.label(row.outcome)
        step = (
            f"changing {row.treatment} from {levels[0]} to {row.level}" if levels else f"one more unit of {x}"
        )
        self.change = _among(row, levels or ()) + step + _held(row)
        self.target, self.scale, self.unit = y, 1, ""
        self.how = _how(row)
        if groups := absorbable(table, [row.treatment]) if row.model == DOUBLY_ROBUST else []:
            within = f"comparing rows of the same {listed(group.name for group in groups)}"
            self.how = f"{within} and {self.how}" if row.adjustment_set else within
        if row.outcome_level is not None:
            self.target = f"the chance that {row.outcome} is {row.outcome_level}"
            self.scale, self.unit = 100, " percentage points"
        elif scale:
            self.unit = f" on its scale from {scale[0]} to {scale[-1]}"

    def text(self) -> str:
        row = self.row
        if row.status == "no_path":
            return self._no_path()
        if row.status == "identified":
            return self._identified()
        values = [self._number(value) for value in row.possible]
        size = " or ".join(dict.fromkeys(values))
        if len(values) > MOST_VALUES or row.method == EXTREMES_ONLY:
            size = f"anything from {values[0]} to {values[-1]}"
        change = f"{self.target} by {size}{self.unit} ({self._span(self.low, self.high)})"
        if row.status == "not_identified":
            caveat = ", and a graph that fits nearly as well gives another answer" if row.doubt else ""
            caveat *= not self.only_believed
            return (
                self._undirected()
                or f"{self.change} may change {change}, depending on {_directions(row)}{caveat}"
            )
        problem = (
            "that set is not valid" if row.status == "invalid_set" else "the graph's edges conflict here"
        )
        return f"{self.change} seems to change {change}, {self.how}, but {problem}, so this may be wrong"

    def _identified(self) -> str:
        """The estimate keeps its own interval, so that no other doubt can read as a null result."""
        row, value, (low, high) = self.row, self.row.estimate or 0.0, self.own
        if timings := [other for other in row.readings if other.supposing in (If.BEFORE, If.AFTER)]:
            text = f"{self._effect(value, low, high, sure=False)}, {self.how}"
            for other in timings:
                size = self.amount(other.estimate, other.ci_low, other.ci_high)
                text += f". If {other.timing(row.treatment)}, the effect{whose(row, other)} is {size}"
            return text
        rival = row.reading(If.RIVAL)
        if row.hidden == "suspected" or self.only_believed:
            return f"{self._effect(value, low, high, sure=False)}, {self.how}"
        if row.doubt or (self.low <= 0 <= self.high and not low <= 0 <= high):
            answer = f"gives {self._number(rival.estimate)}" if rival else "is less sure"
            effect = self._effect(value, low, high, sure=False)
            return f"{effect}, {self.how}, but a graph that fits nearly as well {answer}"
        return f"{self._effect(value, self.low, self.high)}, {self.how}"

    def _no_path(self) -> str:
        row, (x, y) = self.row, (self.row.treatment, self.row.outcome)
        if first := row.reading(If.FIRST):
            origin = "beliefs" if row.reading(If.BELIEF) else "the data"
            return (
                f"the graph points the other way, from {y} to {x}, but that comes from {origin} alone. "
                f"If {x} came first, "
                f"{self._effect(first.estimate, first.ci_low, first.ci_high, sure=False)}{whose(row, first)}"
            )
        if self.only_believed:
            return f"the best graph has no causal path from {x} to {y}"
        if (edge := row.reading(If.EDGE)) and row.evidence.ground is Ground.EXPERIMENT:
            effect = self._effect(edge.estimate, edge.ci_low, edge.ci_high, sure=False)
            return (
                f"the best graph has no causal path from {x} to {y}, and experiments on {x} agree: {effect}"
            )
        if edge:
            return (
                f"the best graph has no causal path from {x} to {y}, but it can miss a weak effect: "
                f"{self._effect(edge.estimate, edge.ci_low, edge.ci_high, sure=False)}{whose(row, edge)}"
            )
        if self.low < self.high:
            return (
                f"the best graph has no causal path from {x} to {y}, but one that fits nearly as well does: "
                f"{self.change} may change {self.target} by {self._span(self.low, self.high)}{self.unit}"
            )
        if row.method == "knowledge":
            return f"there is no effect of {x} on {y}, which is known to come first"
        return f"the graph has no causal path from {x} to {y}, which suggests no effect"

    def _undirected(self) -> str | None:
        """Where the open question is which of the two causes the other, say just that."""
        row, (x, y) = self.row, (self.row.treatment, self.row.outcome)
        causal = [option for option in row.alternatives if option.method != "graph"]
        if (x, y) not in row.deciding_edges or not causal:
            return None
        low, high = min(o.ci_low or 0 for o in causal), max(o.ci_high or 0 for o in causal)
        values = sorted({option.estimate or 0.0 for option in causal})
        effect = self._effect(values[0], low, high, sure=False)
        if self._number(values[0]) != self._number(values[-1]):
            size = self._span(values[0], values[-1])
            effect = f"{self.change} may change {self.target} by {size}{self.unit} ({self._span(low, high)})"
        return (
            f"the data cannot tell whether {x} causes {y} or the other way round. If {x} came first, {effect}"
        )

    def _effect(self, value: float, low: float, high: float, sure: bool = True) -> str:
        if low <= 0 <= high and not sure:
            return f"{self.change} may change {self.target} by {self.amount(value, low, high)}"
        if low <= 0 <= high:
            return (
                f"{self.change} has no clear effect on {self.target}: "
                f"the estimate is {self.amount(value, low, high)}"
            )
        verb = "raise" if value > 0 else "lower"
        size = self.amount(abs(value), *sorted([abs(low), abs(high)]))
        return f"{self.change} {verb + 's' if sure else 'may ' + verb} {self.target} by {size}"

    def amount(self, value: float, *interval: float) -> str:
        return f"{self._number(value)}{self.unit}" + (f" ({self._span(*interval)})" if interval else "")

    def _span(self, low: float, high: float) -> str:
        return f"{self._number(low)} to {self._number(high)}"

    def _number(self, value: float) -> str:
        """Give at least two digits of the larger end, and enough of them to tell the ends apart."""
        parts: list[Reading | Alternative] = [*self.row.readings, *self.row.alternatives]
        widths = [self.own[1] - self.own[0], *((part.ci_high or 0) - (part.ci_low or 0) for part in parts)]
        width = min(filter(None, widths), default=self.high - self.low) * self.scale
        value, largest = value * self.scale, max(abs(self.low), abs(self.high)) * self.scale
        if value == 0 or not 1e-3 <= largest < 1e9 or width < 1e-6 * largest:
            return number(value)
        places = max(0, 1 - math.floor(math.log10(largest)), -math.floor(math.log10(width / 1.5)))
        return f"{value:,.{places}f}" if round(value, places) else number(value, 1)


def _held(row: EffectRow) -> str:
    return f", with {listed(row.held_fixed)} held fixed," if row.held_fixed else ""


def _how(row: EffectRow) -> str:
    if used := row.instrument:
        role = "an instrument" if len(used.names) == 1 else "instruments"
        given = f" and adjusting for {listed(used.covariates, most=3)}" * bool(used.covariates)
        return f"using {listed(used.names, most=3)} as {role}{given}"
    if row.method == FRONT_DOOR:
        return "by following it through its mediators (the front door)"
    if row.adjustment_set is None:
        in_turn = bool(row.held_fixed) and row.method in ("g-regression", "g-formula")
        return f"by {ESTIMATORS.get(row.method, row.method)}" + f", under {sequential.NAME}" * in_turn
    if not row.adjustment_set:
        return "with nothing to adjust for" if row.status == "identified" else "adjusting for nothing"
    return f"adjusting for {listed(row.adjustment_set, most=5)}"


def _directions(row: EffectRow) -> str:
    edges = [f"{a} – {b}" for a, b in row.deciding_edges]
    return f"which way {listed(edges, most=3)} {'points' if len(edges) == 1 else 'point'}"
