"""The dose-response curve of a continuous cause, and whether it is clearly not straight."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from snapviz.effects.rows import If
from snapviz.errors import SnapvizError
from snapviz.findings.column import FEW_ROWS, Column
from snapviz.findings.finding import Finding, capital, clipped, ends
from snapviz.findings.shape import Shape, shape_of
from snapviz.findings.study import Study, estimating, thinned
from snapviz.stats.doubly_robust.learning import MOST_LEARNING_ROWS
from snapviz.stats.doubly_robust.surface import Surface
from snapviz.stats.inference import Joint
from snapviz.words import listed, p_text

POINTS, OUTSIDE = 41, 0.025  # the share of rows at each end that the curve does not reach
# A curve is clearly not straight at this level, if it also strays from its line by this share of its spread.
# The slightest bend passes any test on enough rows.
LEVEL, STRAYS = 0.001, 0.2
SUSPECT = 0.02  # a first look, with the answer's own terms, passes on only those below this level
FEWEST_ROWS = 40
SHOWN_POINTS = 9


@dataclass(frozen=True, eq=False)
class Curve:
    points: np.ndarray
    means: Joint
    rows: np.ndarray  # near each point
    covariates: frozenset[str]

    def straightness(self) -> tuple[float, float]:
        """Return the p-value against a straight line, and how far the curve strays from it.

        A square, a cube and a fourth power find wide bends, and the furthest point finds narrow ones.
        """
        if len(self.points) < 3:
            return 1.0, 0.0
        roots, values = np.sqrt(self.rows)[:, None], self.means.values
        places = (self.points - self.points.mean()) / self.points.std()
        powers = np.linalg.qr(np.vander(places, min(5, len(places)), increasing=True) * roots)[0]
        gaps = self.means.combined(np.eye(len(places)) - (powers[:, :2] / roots) @ (powers[:, :2] * roots).T)
        if gaps.values.std() <= 1e-9 * np.abs(values).max():
            return 1.0, 0.0
        wide = self.means.combined((powers[:, 2:] * roots).T).p_values
        p = min(2 * wide[0], 6 * wide.min(), 6 * gaps.p_anywhere, 1)
        return float(p), float(gaps.values.std() / values.std())

    @property
    def bent(self) -> bool:
        p, strays = self.straightness()
        return p < LEVEL and strays > STRAYS


def points_of(cause: Column) -> np.ndarray:
    """Return values that rows have, evenly spread where there are enough of them."""
    points = cause.steps
    if points is None:
        outside = min(max(OUTSIDE, FEW_ROWS / len(cause.sorted)), 0.25)
        low, high = cause.quantiles(outside, 1 - outside)
        even = np.linspace(low, high, POINTS)
        distinct = np.unique(cause.sorted)
        points = np.unique(distinct[np.searchsorted((distinct[1:] + distinct[:-1]) / 2, even)])
    return points[cause.rows_near(points) >= min(FEW_ROWS, len(cause.sorted) // FEWEST_ROWS)]


def surface_for(study: Study, values: np.ndarray) -> Surface:
    """Return a regression that reaches these values: the curve's own, if that does."""
    if "surface" not in study.known:
        sample = study.sample(thinned(study.table), study.wider())
        study.known["surface"] = Surface(sample, reach=points_of(study.cause).tolist())
    own: Surface = study.known["surface"]
    return (
        own if own.low <= values.min() and values.max() <= own.high else Surface(own.sample, reach=[*values])
    )


def fitted(study: Study) -> Curve:
    cause = study.cause
    if cause.levels:
        raise SnapvizError(f"'{cause.name}' has levels, so it has no curve. Compare two of them instead.")
    key = "curve", study.wider()
    if key not in study.shared:
        if len(points := points_of(cause)) < 2 or len(cause.sorted) < FEWEST_ROWS:
            raise SnapvizError(
                f"Too few rows are spread over the values of '{cause.name}'. A curve needs {FEWEST_ROWS}."
            )
        with estimating(f"the curve of '{cause.name}'"):
            means = surface_for(study, points).means(points)
        study.shared[key] = Curve(points, means, cause.rows_near(points), study.covariates | study.wider())
    return study.shared[key]


def bend(study: Study) -> Shape | None:
    """Return the curve's shape if it is clearly not straight. Mostly this costs one regression."""
    if "bend" not in study.known:
        shape = None
        with suppress(SnapvizError):
            if not study.cause.levels and (study.supposing or not study.refusal) and _suspect(study):
                curve = fitted(study)
                shape = shape_of(study, curve.points, curve.means) if curve.bent else None
        study.known["bend"] = shape
    return study.known["bend"]


def _suspect(study: Study) -> bool:
    if "suspect" not in study.shared:
        study.shared["suspect"] = _first_look(study)
    return study.shared["suspect"]


def _first_look(study: Study) -> bool:
    if len(points := points_of(study.cause)) < 3 or study.table.rows < FEWEST_ROWS:
        return False
    rows, learned = thinned(study.table, MOST_LEARNING_ROWS // 2), None if study.supposing else study.effects
    if learned and rows is not None:
        learned = replace(learned, used=learned.used[rows], widening=learned.widening[rows])
    points = points[:: -max(1, len(points) // 13)][::-1]
    with estimating("a curve"):
        means = Surface(
            study.sample(rows, () if learned else study.suspects), learned, points.tolist()
        ).means(points)
    p, strays = Curve(points, means, study.cause.rows_near(points), study.covariates).straightness()
    return p < SUSPECT and strays > STRAYS / 2


def shape_sentence(study: Study, sentence: str) -> str:
    """Return the row's sentence with the shape told after it or, if a slope would mislead, in its place."""
    if not (shape := bend(study)):
        return sentence
    row, x, y = study.row, study.row.treatment, study.row.outcome
    low, high = row.unstretched
    supposed = f"if {study.supposing}, " * bool(study.supposing)
    if not shape.turns and (row.alternatives or row.reading(If.FIRST) or not low <= 0 <= high):
        which = "The first figure" if row.reading(If.BEFORE, If.AFTER, If.BELIEF, If.RIVAL) else "That"
        return f"{sentence} {which} is an average: {supposed}the effect {shape.name}."
    how = f", adjusting for {listed(sorted(given), most=5)}" if (given := fitted(study).covariates) else ""
    text = capital(f"{supposed}the effect of {x} on {study.target} {shape.name}: {shape.course}{how}.")
    if row.status == "no_path":
        return f"The best graph has no causal path from {x} to {y}, but it can miss a curved effect. {text}"
    if supposed:
        return f"The data cannot tell which way some edges point. {text}"
    if other := row.reading(If.BEFORE, If.AFTER):
        return f"{text} If {listed(other.columns, most=3)} came {other.supposing} {x}, the curve may differ."
    return text + " Other graphs may give another curve." * bool(row.own_interval)


def curve(study: Study) -> Finding:
    """The outcome's mean if everyone had each value of the cause, with a band that holds for all at once."""
    if not bend(study):
        study.check()
    found, cause = fitted(study), study.cause
    shape = shape_of(study, found.points, found.means) if found.bent else None
    band, (p, _) = found.means.band(), found.straightness()
    if study.is_chance:
        band = list(map(clipped, band))
    frame = pd.DataFrame(map(ends, band)).assign(rows=found.rows)
    frame.insert(0, "value", cause.natural(found.points))
    some = np.unique(np.linspace(0, len(band) - 1, SHOWN_POINTS).round().astype(int))
    shown = [(cause.text(found.points[i]), study.level(band[i], band)) for i in some]
    summary = f"The curve does not clearly depart from a straight line ({p_text(p)})."
    if shape:
        summary = f"The effect {shape.name}: {shape.course}. Against a straight line, {p_text(p)}."
    elif p < LEVEL:
        summary = f"The curve bends ({p_text(p)}), though a line follows most of it: {_halves(study, found)}."
    elif p < 0.05:
        summary = f"There are signs of a bend ({p_text(p)}), too faint to tell its shape."
    notes = [
        f"Each point is the mean if everyone had that {cause.name}, and is given only where there are rows. "
        "The 95% band is simultaneous: it holds for the whole curve at once.",
        *study.notes,
    ]
    facts = {"shape": shape.kind if shape else "straight", "p": p, "band": "simultaneous"}
    facts |= {"treatment": cause.name, "outcome": study.target, "adjustment_set": sorted(found.covariates)}
    outcome = capital(study.target) if study.is_chance else study.target  # a column's name stays as written
    headings = [cause.name, f"{outcome} (95% band)"]
    return Finding(frame, pd.DataFrame(shown, columns=headings), summary, tuple(notes), facts)


def _halves(study: Study, found: Curve) -> str:
    """Tell the change over each half of the range. A curve near its line can still be far steeper in one."""
    points = found.points
    places = [0, 1 + int(np.abs(points[1:-1] - points[[0, -1]].mean()).argmin()), -1]
    changes = found.means.combined(np.diff(np.eye(len(points))[places], axis=0)).estimates()
    first, second = (study.change(change, changes) for change in changes)
    low, middle, high = (study.cause.text(points[place]) for place in places)
    return (
        f"as {study.cause.name} goes from {low} to {middle}, {study.target} changes by {first}, "
        f"and from there to {high} by {second}"
    )


def stretches(frame: pd.DataFrame, logged: bool = False) -> list[pd.DataFrame]:
    """Split a curve's table where it skips values that have no data, so that no line is drawn across."""
    places = np.log(frame.value + (frame.value.min() == 0)) if logged else frame.value
    steps = places.diff()
    return [part for _, part in frame.groupby((steps > 4 * steps.median()).cumsum())]
