"""An outcome's mean if the treatment were set to a value: a regression on the terms of double selection.

A continuous treatment enters as a cubic spline. Its square goes with whatever its own prediction does, so
a spline in that prediction and their product are always adjusted for (Hirano and Imbens 2004).
"""

from collections.abc import Sequence

import numpy as np
import scipy  # which loads `interpolate` on first use

from snapviz.stats.doubly_robust.augmented import ISOLATED, NUDGE
from snapviz.stats.doubly_robust.learning import Learned, NotEstimableError, learn
from snapviz.stats.doubly_robust.sample import Sample
from snapviz.stats.doubly_robust.terms import ROOM, Factor, Product
from snapviz.stats.features import indicators, standardised
from snapviz.stats.inference import Joint
from snapviz.stats.least_squares import ROUNDING, leverages, solve

PIECES_A_ROOT, MOST_PIECES, ROWS_A_PIECE = 0.8, 16, 25  # a spline's pieces grow as the cube root of the rows
TRIMMED = 0.01  # of the rows at each end are too far out to fit, and would steer the rest
BENDS = 6  # hinges that stand for the spline while terms are chosen, and for the curve in the prediction


class Surface:
    def __init__(self, sample: Sample, learned: Learned | None = None, reach: Sequence[float] = ()) -> None:
        """The spline reaches at least as far as `reach`. Given what was `learned`, nothing is chosen."""
        x, self.sample, quick = sample.treatment, sample, learned is not None
        ends = np.quantile(x[sample.weights > 0], [TRIMMED, 1 - TRIMMED], method="nearest")
        self.low, self.high = min(*ends, *reach), max(*ends, *reach)
        weights = sample.weights * (bool(sample.arms) | ((self.low <= x) & (x <= self.high)))
        self.learned = learned = learned or self._learn(weights)
        self.weights = weights = weights * learned.used / np.mean(weights[learned.used])
        self.rows, roots = int(np.count_nonzero(weights)), np.sqrt(weights)[:, None]
        if not np.ptp(x[weights > 0]):
            raise NotEstimableError("constant", "The treatment never varies in these rows.")

        dictionary = sample.dictionary
        plain = [term for term in learned.terms if term == dictionary.without_treatment(term)]
        self._varying = [term for term in learned.terms if term != dictionary.without_treatment(term)]
        self._base = dictionary.design([(), *plain])
        if learned.components:
            self._base = np.hstack([self._base, dictionary.lines(int(learned.used.sum()))[1]])
        self._modifiers = dictionary.design(list(map(dictionary.without_treatment, self._varying)))
        if not sample.arms:
            self._add_prediction(roots)
            self._knots = (
                self._inner_knots(min(BENDS, self.rows // ROWS_A_PIECE))
                if quick
                else self._chosen_knots(roots)
            )
        own, factors = self._doses(x)
        doses = np.hstack([own, factors * self._modifiers])
        if sample.absorb:
            self._base = np.hstack([self._base, doses - sample.within(doses, weights)])
        self._design = design = np.hstack([self._base, doses])
        self._penalties = np.zeros(design.shape[1])
        self._penalties[len(self._penalties) - self._modifiers.shape[1] :] = NUDGE
        self._coefficients, self._root = solve(design * roots, sample.outcomes * roots, self._penalties)
        self.spare = self.rows - self._root.shape[1]
        if self.spare < 1:
            raise NotEstimableError("rows", "Too few rows are left to tell an effect from noise.")
        hats = leverages(design, self._root) * weights
        widening = learned.widening / np.sqrt((1 - hats).clip(ROUNDING))
        self.residuals = (sample.outcomes - design @ self._coefficients) * widening[:, None]

    def predictions(self, values: Sequence[float] | np.ndarray) -> np.ndarray:
        """Return rows x values x outcomes: what the regression says of each row under each value."""
        own, factors = self._doses(np.asarray(values, float))
        base, doses, varying = np.split(self._coefficients, np.cumsum([self._base.shape[1], own.shape[1]]))
        modified = np.tensordot(self._modifiers, factors.T[:, :, None] * varying[:, None], 1)
        return (self._base @ base)[:, None] + own @ doses + modified

    def levers(self, values: Sequence[float] | np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Return rows x values: the weights on the outcomes that give the predictions, summed by `shares`."""
        own, factors = self._doses(np.asarray(values, float))
        base = np.tile(shares @ self._base, (len(own), 1))
        goals = np.hstack([base, own * shares.sum(), factors * (shares @ self._modifiers)]).T
        # A rare level that only unfitted rows have is harmless, so only a move of the treatment is checked.
        moves = goals - np.outer(self.weights @ self._design / self.weights.sum(), goals[0])
        moves[: self._base.shape[1]] = 0
        reached = self._design.T @ self._levers(moves)
        if np.abs(reached - moves)[self._penalties == 0].max() > ISOLATED * np.abs(moves).max():
            raise NotEstimableError("fixed", "The covariates fix the treatment, so its effect is theirs too.")
        return self._levers(goals)

    def means(self, values: Sequence[float] | np.ndarray) -> Joint:
        """Return the first outcome's mean over all rows, at each value."""
        shares = self.sample.weights / self.sample.weights.sum()
        predictions = self.predictions(values)[:, :, 0]
        levers, means = self.levers(values, shares), shares @ predictions
        influence = levers * self.residuals[:, :1] + shares[:, None] * (predictions - means)
        return Joint.of(means, influence, self.sample.clusters, levers, self.spare)

    def _levers(self, goals: np.ndarray) -> np.ndarray:
        return self._design @ (self._root @ (self._root.T @ goals)) * self.weights[:, None]

    def _learn(self, weights: np.ndarray) -> Learned:
        sample, dictionary = self.sample, self.sample.dictionary
        knots = [] if sample.arms else [*self._inner_knots(BENDS), (self.low + self.high) / 2]
        bends: list[Product] = [(Factor(dictionary.treatment, "rises", float(knot)),) for knot in knots]
        outcomes = sample.within(sample.outcomes)
        return learn(dictionary, outcomes, sample.arms, sample.observed, weights, sample.clusters, bends)[2]

    def _add_prediction(self, roots: np.ndarray) -> None:
        x = standardised(self.sample.treatment[:, None])
        index = self._base @ solve(self._base * roots, x * roots).coefficients
        if index.var() > ROUNDING and self._base.shape[1] + 2 * BENDS < (1 + ROOM) / 2 * self.rows:
            index, pieces = standardised(index), int(np.clip(self.rows // ROWS_A_PIECE, 2, BENDS))
            hinges = np.maximum(index - np.quantile(index, np.arange(1, pieces) / pieces), 0)
            self._base = np.hstack([self._base, hinges, index**2])
            self._modifiers = np.hstack([self._modifiers, index])

    def _inner_knots(self, pieces: int) -> np.ndarray:
        """Knots lie mostly where the rows do, and are drawn a little way into a long tail."""
        x, places = self.sample.treatment[self.sample.weights > 0], np.arange(1, pieces) / max(pieces, 1)
        inner = x[(self.low < x) & (x < self.high)]
        even = self.low + places * (self.high - self.low)
        return np.unique(0.75 * np.quantile(inner, places) + 0.25 * even) if len(inner) else even

    def _spline(self, x: np.ndarray, knots: np.ndarray) -> np.ndarray:
        padded = np.concatenate([[self.low] * 4, knots, [self.high] * 4])
        basis = scipy.interpolate.BSpline.design_matrix(x.clip(self.low, self.high), padded, 3)
        return basis.toarray()[:, 1:]

    def _chosen_knots(self, roots: np.ndarray) -> np.ndarray:
        """Take more pieces than would predict best, so that smoothing leaves little bias beside the noise.

        Akaike's criterion doubles them where the noise is slight.
        """
        x, spare = self.sample.treatment, max(self.rows - self._base.shape[1], 1)
        least = int(np.clip(round(PIECES_A_ROOT * spare ** (1 / 3)), 1, MOST_PIECES))
        most = min(spare / ROWS_A_PIECE, len(np.unique(x)))
        choices = [
            self._inner_knots(least * times)
            for times in (1, 2, 4)
            if least * times <= min(most, 2 * MOST_PIECES)
        ]
        if len(choices) < 2:
            return self._inner_knots(int(np.clip(most, 1, least)))
        others = np.hstack([self._base, standardised(x[:, None]) * self._modifiers]) * roots
        parts = [self.sample.outcomes, *(self._spline(x, knots) for knots in choices)]
        left = self.sample.within(np.hstack(parts), self.weights) * roots
        left -= others @ solve(others, left).coefficients
        outcomes, *splines = np.split(left, np.cumsum([part.shape[1] for part in parts[:-1]]), axis=1)

        def criterion(spline: np.ndarray) -> float:
            coefficients, root = solve(spline, outcomes)
            noise = np.sum((outcomes - spline @ coefficients) ** 2) + ROUNDING * np.sum(outcomes**2) + 1e-300
            return (self.rows - others.shape[1]) * np.log(noise) + 2 * root.shape[1]

        return choices[int(np.argmin(list(map(criterion, splines))))]

    def _doses(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the treatment's own columns at these values, and what the modifiers are multiplied by."""
        sample = self.sample
        if sample.arms:
            own = indicators(x, sample.arms)
            return own, own[:, [int(term[-1].knot) - 1 for term in self._varying]]
        line = (x[:, None] - sample.dictionary.means[-1]) / sample.dictionary.scales[-1]
        return self._spline(x, self._knots), line
