"""The last regression: its effects averaged over the rows, plus its residuals reweighted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snapviz.stats.doubly_robust.blocks import Block, Categories
from snapviz.stats.doubly_robust.learning import NotEstimableError
from snapviz.stats.doubly_robust.selection import Selector
from snapviz.stats.doubly_robust.terms import Product
from snapviz.stats.least_squares import ROUNDING, solve_sums, summed

# The regression takes so many rows at a time, so that its design is never held whole.
BLOCK_ROWS = 20_000
# A ridge on products with the treatment, worth this share of a row. One seen in a single arm repeats its
# main effect harmlessly, and does not leave the average undefined.
NUDGE = 1e-3
# The treatment is fixed by the covariates if no weighting of the rows isolates it to within this share.
ISOLATED = 1e-3


class Augmented(NamedTuple):
    """A contrast beyond the treatment's doses is the mean under its first level."""

    estimates: np.ndarray  # contrasts x outcomes
    noise: np.ndarray  # rows x contrasts x outcomes: each row's influence through its noise,
    variety: np.ndarray  # and through its own effect
    freedom: np.ndarray  # for each contrast
    spreads: np.ndarray
    exposure: np.ndarray


def in_blocks(chosen: np.ndarray) -> list[np.ndarray | slice]:
    """Return blocks that hold at least the chosen rows."""
    if len(chosen) <= BLOCK_ROWS or chosen.all():  # slices copy nothing
        return [slice(start, start + BLOCK_ROWS) for start in range(0, len(chosen), BLOCK_ROWS)]
    rows = np.flatnonzero(chosen)
    return [rows[start : start + BLOCK_ROWS] for start in range(0, len(rows), BLOCK_ROWS)]


class Regression:
    """The outcomes on an intercept, the treatment's doses and the `terms`."""

    def __init__(
        self, selector: Selector, terms: list[Product], weights: np.ndarray, clusters: np.ndarray | None
    ) -> None:
        self._selector, self._dictionary = selector, selector.dictionary
        self._categories, self._roots = Categories(self._dictionary, terms), np.sqrt(weights)[:, None]
        coded = set(self._categories.terms)
        self._terms = [(), *self._dictionary.doses, *(term for term in terms if term not in coded)]
        self._clusters, self._blocks = clusters, in_blocks(weights > 0)
        self._whole = selector.design(self._terms, slice(None)) if len(weights) <= BLOCK_ROWS else None
        plain = [term == self._dictionary.without_treatment(term) for term in self._terms]
        self._plain = np.array(plain + [True] * (selector.components.shape[1] + len(coded)))
        self._penalties = NUDGE * ~self._plain
        self._penalties[: 1 + len(self._dictionary.doses)] = 0

    def augmented(self, outcomes: np.ndarray, target: np.ndarray, contrasts: np.ndarray) -> Augmented:
        """Average the effects over `target`, and add the residuals weighted by `contrasts`."""
        roots, width, doses = self._roots, outcomes.shape[1], len(self._dictionary.doses)
        means = outcomes.mean(axis=0)
        targets = np.hstack([(outcomes - means) * roots, contrasts / np.where(roots, roots, 1)])
        squares, products = np.zeros((len(self._plain),) * 2), np.zeros((len(self._plain), targets.shape[1]))
        for rows, design in self._weighted():
            squares += design.squares()
            products += design.products(targets[rows])
        coefficients, root = solve_sums(squares, products, self._penalties)
        averages = [self._effect(dose, coefficients[:, :width], target) for dose in self._dictionary.doses]
        if contrasts.shape[1] > doses:
            averages.append(self._untreated(coefficients[:, :width], target))
        goals = np.column_stack([goal for goal, _ in averages])

        # An estimate is the sum of `levers` times the weighted outcomes: what the terms leave of its
        # contrast, plus the least that makes up its goal.
        coefficients[:, width:] -= root @ (root.T @ goals)
        left, reached, hats = self._left(targets, coefficients, root, width)
        residuals, levers = left[:, :width], left[:, width:]
        missed = np.abs(reached - goals)[self._penalties == 0, :doses]
        if missed.max() > ISOLATED * np.abs(goals[:, :doses]).max():
            raise NotEstimableError("fixed", "The covariates fix the treatment, so its effect is theirs too.")
        if (spare := np.count_nonzero(roots) - root.shape[1]) < 1:
            raise NotEstimableError("rows", "Too few rows are left to tell an effect from noise.")

        estimates = levers.T @ targets[:, :width]
        estimates[doses:] += means
        shares = summed(levers**2, self._clusters)
        spreads = shares.sum(axis=0)
        carrying = spreads**2 / (shares**2).sum(axis=0)  # Satterthwaite's count of rows or clusters
        return Augmented(
            estimates,
            noise=(levers / np.sqrt((1 - hats).clip(ROUNDING)))[:, :, None] * residuals[:, None],  # HC2
            variety=target[:, None, None] * np.stack([each - target @ each for _, each in averages], axis=1),
            freedom=np.clip(carrying - 1, 1, spare),
            spreads=spreads,
            exposure=np.sqrt(np.outer(spreads, (residuals**2).sum(axis=0))),
        )

    def _design(self, rows: np.ndarray | slice, roots: np.ndarray) -> Block:
        dense = self._selector.design(self._terms, rows) if self._whole is None else self._whole
        return Block(dense, self._categories, rows, roots)

    def _weighted(self) -> Iterator[tuple[np.ndarray | slice, Block]]:
        return ((rows, self._design(rows, self._roots[rows, 0])) for rows in self._blocks)

    def _effect(self, dose: Product, coefficients: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the goal, which is how much a dose moves each term on average, and each row's effect."""
        dictionary, goal = self._dictionary, np.zeros(len(coefficients))
        own = [i for i, term in enumerate(self._terms) if term[-1:] == dose]
        modifiers = dictionary.design([self._terms[i][:-1] for i in own])
        modifiers /= 1 if dose[0].shape == "equals" else dictionary.scales[-1]
        goal[own] = target @ modifiers
        return goal, modifiers @ coefficients[own]

    def _untreated(self, coefficients: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the goal, which is each term's mean under the first level, and each row's outcome then."""
        goal, outcomes = np.zeros(len(coefficients)), np.zeros((len(target), coefficients.shape[1]))
        for rows in in_blocks(target > 0):
            design = self._design(rows, np.ones_like(target[rows]))
            goal += design.products(target[rows, None])[:, 0] * self._plain
            outcomes[rows] = design.times(coefficients * self._plain[:, None])
        return goal, outcomes

    def _left(
        self, targets: np.ndarray, coefficients: np.ndarray, root: np.ndarray, width: int
    ) -> tuple[np.ndarray, ...]:
        """Return what is left of the targets, the goals that the levers reach, and each row's leverage.

        The levers are the columns after the first `width`. A cluster's rows have one leverage together.
        """
        left, clusters, count = np.zeros_like(targets), self._clusters, targets.shape[1] - width
        levers, reached, hats = left[:, width:], np.zeros((len(root), count)), np.zeros(len(left))
        pooled = np.zeros((count, 0 if clusters is None else clusters.max() + 1, root.shape[1]))
        for rows, design in self._weighted():
            left[rows] = targets[rows] - design.times(coefficients)
            reached += design.products(levers[rows])
            if clusters is None:
                hats[rows] = design.leverages(root)
            else:
                for sums, lever in zip(pooled, levers[rows].T, strict=True):
                    sums += design.sums_by(clusters[rows], lever, len(sums)) @ root
        if clusters is None:
            return left, reached, hats[:, None]
        shares = summed(levers**2, clusters) + np.finfo(float).tiny
        return left, reached, (np.einsum("kij,kij->ik", pooled, pooled) / shares)[clusters]
