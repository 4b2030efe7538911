"""The dictionary of terms: lines, steps, hinges and levels of the columns, and their products."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

# Terms that are kept without a test use up at most this share of the rows, which doubles the variance.
ROOM = 1 / 2
# With no room for every line, one principal component for so many rows stands in for the weak ones.
ROWS_A_COMPONENT = 15
# Each refinement below uses up at most this share of the rows, which widens an interval by 2%.
SPARE = 1 / 25
# Pieces on each side of a pair that interacts, and in a column that showed no bend. Each splits the last.
TENSOR_PIECES, SPARE_PIECES = (1, 3, 6), (2, 4)

Shape = Literal["line", "above", "below", "rises", "falls", "equals"]
STEPS = {"above": np.greater, "below": np.less_equal, "equals": np.equal}


class Factor(NamedTuple):
    """A function of one column, with its knot in the column's own units.

    `above` (>), `below` (<=) and `equals` are 0 or 1. `rises` is a hinge that is zero up to the knot,
    and `falls` one that is zero beyond it. A line has no knot.
    """

    column: int
    shape: Shape = "line"
    knot: float = 0.0


Product = tuple[Factor, ...]  # a product, in sorted order; the empty one is the intercept


def times(term: Product, *factors: Factor) -> Product:
    return tuple(sorted((*term, *factors)))


class Dictionary:
    """The covariates and, as column number `treatment` after them, the treatment.

    The codes of a category serve as amounts too, since many categories are ordered. That only adds
    candidates: each level has its own term as well. Codes in another order give a slightly different fit.
    """

    def __init__(
        self,
        covariates: np.ndarray,
        levels: Sequence[int],
        treatment: np.ndarray,
        arms: int,
        straight: int = 0,
    ) -> None:
        self.values, self.levels = [*covariates.T, treatment], levels
        self.treatment = len(levels)
        self.means = np.append(covariates.mean(axis=0), treatment.mean())
        self.scales = np.array([column.std() or 1.0 for column in self.values])
        self.varying = np.flatnonzero(np.ptp(covariates, axis=0)).tolist()
        self.free = [column for column in self.varying if column < len(levels) - straight]  # to bend
        doses = [Factor(self.treatment, "equals", float(arm)) for arm in range(1, arms)]
        self.doses: list[Product] = [(dose,) for dose in doses or [Factor(self.treatment)]]

    def on(self, rows: np.ndarray | slice) -> "Dictionary":
        """Return the same terms on some of the rows, which are then picked out only once."""
        part = copy(self)
        part.values = [column[rows] for column in self.values]
        return part

    def design(self, terms: Sequence[Product], roots: np.ndarray | None = None) -> np.ndarray:
        """Return a column for each term, times any `roots` of the rows' weights."""
        design = np.empty((len(self.values[0]), len(terms)), order="F")
        shared = cache(lambda factor: self._fill(np.empty(len(design)), factor))
        for column, term in zip(design.T, terms, strict=True):
            if len(term) > 1:
                np.multiply(shared(term[0]), shared(term[1]), out=column)
            elif term:
                self._fill(column, term[0])
            else:
                column.fill(1)
            for factor in term[2:]:
                column *= shared(factor)
            if roots is not None:
                column *= roots
        return design

    def _fill(self, out: np.ndarray, factor: Factor) -> np.ndarray:
        """Write a factor in place. Lines and hinges are in standard deviations."""
        (column, shape, knot), values = factor, self.values[factor.column]
        if shape in STEPS:
            out[:] = STEPS[shape](values, knot)
            return out
        np.subtract(values, self.means[column] if shape == "line" else knot, out=out)
        out *= (-1 if shape == "falls" else 1) / self.scales[column]
        return out if shape == "line" else out.clip(0.0, np.inf, out=out)  # quicker than `maximum`

    def without_treatment(self, term: Product) -> Product:
        return term[:-1] if term and term[-1].column == self.treatment else term

    def lines(self, rows: int) -> tuple[list[Product], np.ndarray]:
        """Return every line or, if so many rows have no room for them, their first principal components."""
        lines: list[Product] = [(Factor(column),) for column in self.varying]
        if len(lines) + len(self.doses) <= ROOM * rows:
            return lines, np.empty((len(self.values[0]), 0))
        design = self.design(lines)
        sizes, scores = np.linalg.eigh(design @ design.T)
        count = min(rows // ROWS_A_COMPONENT, np.count_nonzero(sizes > 1))
        return [], scores[:, ::-1][:, :count] * np.sqrt(len(design))

    def groups(self, column: int) -> list[Product]:
        return [(Factor(column, "equals", value),) for value in np.unique(self.values[column]).tolist()]

    def completed(
        self, found: Iterable[Product], grouped: Iterable[int], rows: np.ndarray | slice
    ) -> list[Product]:
        """Return the terms to adjust for: those found, and as many of their kin as there is room for.

        Single terms leave part of a smooth curve behind, and that part biases the answer. So a column
        that bends gets a whole spline, of as many pieces as the cube root of the rows, and a pair that
        interacts a small tensor basis. Each kind of term comes for all columns or for none, so that
        their order plays no part.
        """
        found, grouped, count = list(found), set(grouped), len(self.values[-1][rows])
        terms = dict.fromkeys([*found, *(term for column in sorted(grouped) for term in self.groups(column))])
        ordered = {j: np.sort(self.values[j][rows]) for j in self.free if not self.levels[j]}

        def spline(column: int, pieces: int) -> list[Factor]:
            values = ordered.get(column, np.zeros(1))
            knots = set(values[len(values) * np.arange(1, pieces) // max(pieces, 1)].tolist())
            hinges = [Factor(column, "rises", k) for k in sorted(knots) if values[0] < k < values[-1]]
            return [Factor(column), *hinges]

        def admit(more: Iterable[Product], share: float = ROOM) -> None:
            new = dict.fromkeys(term for term in more if term not in terms)
            if len(new) <= share * count and len(terms) + len(new) + len(self.doses) <= ROOM * count:
                terms.update(new)

        parts = [[factor.column for factor in self.without_treatment(term)] for term in found]
        used = sorted({column for part in parts for column in part})
        admit((Factor(column),) for column in used)
        admit((Factor(column),) for column in self.varying)
        for columns in (used, self.varying):
            for size in sorted({self.levels[j] for j in columns} - {0, 1, 2}):
                admit(term for j in columns if self.levels[j] == size for term in self.groups(j))
        plain = [term for term in found if len(term) > 1 or term[0].shape != "line"]
        bent = sorted({f.column for term in plain for f in term} & (ordered.keys() - grouped))
        admit((f,) for j in bent for f in spline(j, round(count ** (1 / 3))))
        pairs = sorted({(min(part), max(part)) for part in parts if len(set(part)) == 2})
        for pieces in TENSOR_PIECES:
            sides = [[[(), *((f,) for f in spline(j, pieces))] for j in pair] for pair in pairs]
            admit(
                (a + b for side in sides for a, b in product(*side) if a + b), SPARE if pieces > 1 else ROOM
            )
        for pieces in SPARE_PIECES:
            admit(((f,) for j in ordered if j not in bent for f in spline(j, pieces)), SPARE)
        return list(terms)
