"""From propensities to whose effect can be estimated, and to the weights that balance the arms for them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

# The unmatched are those least likely to be in an arm: as many as together expect this many of its rows,
# or this share of a small arm's. Their outcome under that arm is extrapolated.
FEW_ROWS, FEW_SHARE = 5, 0.05
# An average is out of reach if the unmatched outnumber the rest of its population two to one.
MOST_UNMATCHED = 2 / 3
# A weight is cut at the typical one times this power of its arm's rows: 2.5 times for 100, 6 for 10,000.
# The cut recedes as rows grow, and meanwhile the regression balances what it leaves.
CUT_POWER = 1 / 5

Population = Literal["all", "treated", "untreated", "overlap"]


@dataclass(frozen=True)
class Weighting:
    """Whose effect is reported, and how the arms are made to resemble them."""

    among: Population
    unmatched: float  # the share of them whose like is hardly seen in some arm
    used: np.ndarray  # the rows that have any weight
    members: np.ndarray  # how much each row counts towards the average, before any row weights
    propensities: np.ndarray  # rows x levels
    balancing_weights: np.ndarray  # they include the row weights, and add up to one in each arm


def weigh(propensities: np.ndarray, codes: np.ndarray, weights: np.ndarray, among: Population) -> Weighting:
    """Weight the arms for the population asked about or, if that is out of reach, for one that is not.

    In place of everyone come the treated or the untreated, whichever are better matched. The last resort
    is the overlap population, in which a row counts as far as it could have been in any arm
    (Li, Morgan and Zaslavsky 2018).
    """
    tilts: dict[Population, np.ndarray] = {
        "all": np.ones(len(codes)),
        "treated": propensities[:, 1:].sum(axis=1),
        "untreated": propensities[:, 0],
        "overlap": 1 / (1 / propensities).sum(axis=1),
    }
    members = tilts | {"treated": (codes > 0) * 1.0, "untreated": (codes == 0) * 1.0}
    used = weights > 0
    unmatched = _unmatched(propensities[used])
    shares = {name: np.average(unmatched, weights=(weights * rows)[used]) for name, rows in members.items()}
    others: list[Population] = ["treated", "untreated"] if among == "all" else []
    reached = [n for n in [among, *sorted(others, key=shares.__getitem__)] if shares[n] < MOST_UNMATCHED]
    population: Population = reached[0] if reached else "overlap"

    tilt, target = tilts[population], weights * members[population]
    cuts = (target @ tilt) / (target @ propensities) * np.bincount(codes, used) ** CUT_POWER
    ratios = weights * np.minimum(tilt / propensities[np.arange(len(codes)), codes], cuts[codes])
    balancing = ratios / np.bincount(codes, ratios)[codes]
    return Weighting(
        population, float(shares[population]), used, members[population], propensities, balancing
    )


def _unmatched(propensities: np.ndarray) -> np.ndarray:
    """Mark the rows whose like is hardly ever seen in some arm. Rows of equal propensity go together."""
    marks = np.zeros(len(propensities), bool)
    for chances in propensities.T:
        rising = np.sort(chances)
        few = min(FEW_ROWS, FEW_SHARE * chances.sum())
        marks |= chances < rising[np.searchsorted(rising.cumsum(), few)] * (1 - 1e-9)
    return marks
