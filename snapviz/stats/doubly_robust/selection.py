"""Learning a regression or a propensity: every line, plus the terms that forward selection finds.

Terms grow by one factor at a time, as in MARS (Friedman 1991). One enters if its robust z² is over
2 ln (the number of candidates), so that noise seldom buys one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from snapviz.stats.doubly_robust.scan import NOVEL, TIED, Scan
from snapviz.stats.doubly_robust.terms import ROOM, Dictionary, Factor, Product, times
from snapviz.stats.least_squares import Solution, solve, solve_sums

# Each round scans once and may add many terms. Later rounds find little, and each costs as much.
MOST_ROUNDS = 10
# Covariate factors in one term; with the treatment there may be one more.
MOST_FACTORS = 3
# The lines closest to the target may be multiplied by any factor, though they show nothing alone.
MOST_LINE_PARENTS, ROWS_A_LINE_PARENT = 24, 15
# What a column counts for among the candidates: with all its knots, as a line in a product, and as a line
# alone. The last is generous, since to lose a confounder costs more than to keep an idle column.
KNOTTED, STRAIGHT, ALONE = 50, 5, 0.25
# A round ends when so many terms in a row fail the robust test.
PATIENCE = 8
# The least ridge on log odds, a prior standard deviation of 4. It keeps separation finite.
LEAST_PENALTY = 1 / 16
# Newton's method stops when a step moves the log odds by less than this, in weighted mean square.
SETTLED, MOST_STEPS = 1e-3, 25
# A term stays while it keeps this share of the lowest bar, so that it does not go in and out.
KEEP = 0.5


@dataclass(frozen=True)
class Model:
    """A fitted model. `terms` are those of `coefficients`, after which come the principal components."""

    terms: list[Product]
    found: list[Product]
    grouped: list[int]
    solution: Solution
    noise: float  # the sum of squared residuals, weighted

    def share_explained(self, column: int) -> float:
        """Return what a column's terms explain, as a share of what the other columns leave."""
        own = [i for i, term in enumerate(self.terms) if any(f.column == column for f in term)]
        if not own:
            return 0.0
        root, coefficients = self.solution.root[own], self.solution.coefficients[own]
        explained = np.sum((solve(root.T, root[0]).root.T @ coefficients) ** 2)
        return float(explained / (explained + self.noise + np.finfo(float).tiny))


class _Design(NamedTuple):
    """The columns of some terms and then of the components, times the `roots` of the rows' weights."""

    terms: list[Product]
    roots: np.ndarray
    columns: np.ndarray
    squares: np.ndarray  # the columns' sums of products


class _Fit(NamedTuple):
    """A weighted least squares; for a propensity, the last step of Newton's method."""

    design: _Design
    target: np.ndarray  # times the roots, as the residuals are
    residuals: np.ndarray
    penalties: np.ndarray
    solution: Solution

    @classmethod
    def of(cls, design: _Design, target: np.ndarray, penalties: np.ndarray | float = 0.0) -> "_Fit":
        target, penalties = target * design.roots, np.broadcast_to(penalties, len(design.squares))
        solution = solve_sums(design.squares, target @ design.columns, penalties)
        return cls(design, target, target - design.columns @ solution.coefficients, penalties, solution)

    @property
    def fitted(self) -> np.ndarray:
        return (self.target - self.residuals) / self.design.roots


class Selector:
    """Learns any number of targets on the same rows."""

    def __init__(
        self, dictionary: Dictionary, rows: np.ndarray, weights: np.ndarray, clusters: np.ndarray | None
    ) -> None:
        self.rows = rows if len(rows) < len(weights) else slice(None)  # which copies nothing
        self.dictionary, self._part = dictionary, dictionary.on(self.rows)
        self.scan = Scan(self._part)
        self.weights = weights[rows] / weights[rows].mean()
        self.clusters = None if clusters is None else np.unique(clusters[rows], return_inverse=True)[1]
        self.lines, self.components = dictionary.lines(len(rows))

    def design(self, terms: list[Product], rows: np.ndarray | slice | None = None) -> np.ndarray:
        """Return the terms' columns and then the components, by default on the rows that are learned from."""
        part, rows = (self._part, self.rows) if rows is None else (self.dictionary.on(rows), rows)
        design = part.design(terms)
        return np.hstack([design, self.components[rows]]) if self.components.size else design

    def learn(
        self, target: np.ndarray, doses: list[Product], arms: Sequence[Product] = (), logistic: bool = False
    ) -> Model:
        """Model a target, given the treatment's `doses` if it is an outcome. Effects of `arms` may vary."""
        target = target[self.rows] if logistic else target[self.rows] - target[self.rows].mean()
        leads = self._leads(target)
        found: list[Product] = []
        grouped: list[int] = []
        shrinkage: dict[int, float] = {}
        tried: set[Product] = set()
        fit, design = None, None
        for turn in range(MOST_ROUNDS + 1):
            groups = [term for column in grouped for term in self.dictionary.groups(column)]
            fixed = [(), *doses, *self.lines, *groups]
            terms = fixed + found
            if logistic:
                # The lines share a penalty, and so do each column's groups. The rest have the least.
                families = [-2, *[-1] * len(self.lines), *(term[0].column for term in groups)]
                families += [-2] * len(found) + [-1] * self.components.shape[1]
                fit = self._logistic(terms, target, np.array(families), shrinkage, fit)
            else:
                fit = _Fit.of(self._with_terms(design, terms), target)
            design, noise = fit.design, float(fit.residuals @ fit.residuals)
            width = len(design.squares)
            room = ROOM * len(target) - (width if self.components.size else len(groups + found))
            room = min(room, (len(target) - width) / 2)
            if turn == MOST_ROUNDS or room < 1 or not self.scan.columns or noise <= 1e-14 * target @ target:
                break
            pulls = fit.residuals * design.roots
            usual = 1.0 if logistic else noise / (len(target) - fit.solution.root.shape[1])
            spread = (pulls**2 + usual * design.roots**2) / 2
            if new := [j for j in self.scan.groups(pulls, spread, self.clusters, room) if j not in grouped]:
                grouped += new
                found = [
                    term
                    for term in found
                    if (doses and len(term) > 1) or all(f.column not in new for f in term)
                ]
                continue
            # Groups that cross can single out the treated, as school and teacher do, and leave no overlap.
            barred = [] if doses else grouped
            parents = self._parents(found, [*arms, *(line for line in leads if line[0].column not in barred)])
            kinds = Factor(0), Factor(0, "above")
            bars = np.array(
                [[self._bar(times(parent, kind), len(parents)) for parent in parents] for kind in kinds]
            )
            listed = self.scan.shortlist(parents, pulls, spread, bars, barred)
            plain = [term for term in found if term == self.dictionary.without_treatment(term)]
            listed += [times(term, *arm) for term in plain for arm in arms]
            candidates = sorted(set(listed) - set(terms) - tried)
            entering = self._forward(fit, candidates, len(parents), usual, logistic, room)
            if not entering:
                break
            # An effect varies with a term only if the product matters beside the term itself.
            entering += [self.dictionary.without_treatment(term) for term in entering]
            found = list(dict.fromkeys(found + [term for term in entering if term not in fixed]))
            design = self._with_terms(design, fixed + found)
            kept = self._backward(design, fit.target, found, logistic)
            tried |= set(found) - set(kept)
            found = kept
        assert fit is not None
        return Model(terms, found, grouped, fit.solution, noise)

    def _with_terms(self, known: _Design | None, terms: list[Product]) -> _Design:
        """Return the design of these terms. A round changes few, so the rest keep their sums of products."""
        if known is None:
            roots = np.sqrt(self.weights)
            columns = self.design(terms)
            columns *= roots[:, None]
            return _Design(terms, roots, columns, columns.T @ columns)
        if terms == known.terms:
            return known
        places = {term: place for place, term in enumerate(known.terms)}
        old = np.array([*(places.get(t, -1) for t in terms), *range(len(known.terms), len(known.squares))])
        columns, squares, new = (
            known.columns.T[old].T,
            known.squares[np.ix_(old, old)],
            np.flatnonzero(old < 0),
        )
        columns[:, new] = added = self._part.design([terms[i] for i in new], known.roots)
        squares[new] = added.T @ columns
        squares[:, new] = squares[new].T
        return _Design(terms, known.roots, columns, squares)

    def _leads(self, target: np.ndarray) -> list[Product]:
        lines: list[Product] = [(Factor(column),) for column in self.dictionary.free]
        count = min(MOST_LINE_PARENTS, len(target) // ROWS_A_LINE_PARENT)
        if len(lines) <= count:
            return lines
        closeness = np.abs((self.weights * (target - target.mean())) @ self._part.design(lines))
        bar = np.sort(closeness)[-count - 1] / TIED
        return [line for line, close in zip(lines, closeness, strict=True) if close > bar]

    def _parents(self, found: list[Product], always: list[Product]) -> list[Product]:
        """List what may gain a factor: the terms found, with one factor less, or with lines for factors."""
        shorter = [term[:i] + term[i + 1 :] for term in found for i in range(len(term))]
        straight = [
            times((), *(Factor(f.column) for f in self.dictionary.without_treatment(t))) for t in found
        ]
        parents = dict.fromkeys(
            [(), *always, *found, *shorter, *(term for term in straight if len(term) > 1)]
        )
        return [term for term in parents if len(self.dictionary.without_treatment(term)) < MOST_FACTORS]

    def _bar(self, term: Product, parents: int) -> float:
        """Return the z² to beat. Products and knots are more numerous than lines, so they need more."""
        factors = self.dictionary.without_treatment(term)
        knotted = any(factor.shape != "line" for factor in factors)
        each = KNOTTED if knotted else ALONE if len(term) == 1 else STRAIGHT
        return 2 * log(2 + each * len(self.scan.columns) * (parents if len(factors) > 1 else 1))

    def _forward(
        self, fit: _Fit, candidates: list[Product], parents: int, usual: float, logistic: bool, room: float
    ) -> list[Product]:
        """Take candidates one at a time, each given the model and those taken before it.

        A term must beat its bar both with the `usual` variance of a residual and with the robust one.
        """
        if not candidates:
            return []
        design, root, residuals = fit.design, fit.solution.root, fit.residuals
        columns = self._part.design(candidates, design.roots)
        sizes = np.vecdot(columns.T, columns.T) + np.finfo(float).tiny
        # Few candidates are ever tried, so what the model leaves of each is at first only implied:
        # two such parts have the product of their columns, less that of their `loadings`.
        loadings = root.T @ (design.columns.T @ columns)
        slopes = root @ loadings
        loadings = np.vstack([loadings, np.sqrt(fit.penalties)[:, None] * slopes])
        squares = sizes - np.einsum("ij,ij->j", loadings, loadings)
        products = residuals @ columns - (fit.penalties * fit.solution.coefficients) @ slopes
        bars = np.array([self._bar(term, parents) for term in candidates])
        untried, failures = np.ones(len(candidates), bool), 0
        taken: list[Product] = []
        axes: list[np.ndarray] = []  # what each term that was taken added, at unit length
        while failures < PATIENCE and len(taken) + 1 <= room:
            left = squares / sizes
            untried &= left > NOVEL
            # Of terms that add the same, such as a hinge and its mirror, the one least like the model wins.
            gains = products**2 / np.where(untried, squares, np.inf) * (1 + 1e-4 * left) / bars
            best = int((gains >= gains.max() * (1 - 1e-9)).argmax())  # of exact copies, the first
            if gains[best] <= usual:
                break
            column = columns[:, best] - design.columns @ slopes[:, best]
            for axis, loading in zip(axes, loadings[len(loadings) - len(axes) :, best], strict=True):
                column -= loading * axis
            untried &= gains < gains[best] * (1 - 2e-4)
            after = residuals - column * (products[best] / squares[best])
            if products[best] ** 2 <= bars[best] * self._variance(column, after):
                failures += 1
                continue
            length = np.sqrt(squares[best])
            taken.append(candidates[best])
            axes.append(column / length)
            residuals, failures, gain = after, 0, products[best] / length
            if not logistic:
                usual = max(usual - gain**2 / len(column), NOVEL * usual)
            shared = (columns[:, best] @ columns - loadings[:, best] @ loadings) / length
            loadings = np.vstack([loadings, shared])
            products, squares = products - gain * shared, squares - shared**2
        return taken

    def _backward(
        self, design: _Design, target: np.ndarray, found: list[Product], logistic: bool
    ) -> list[Product]:
        """Drop, one at a time, the terms that later ones have made idle. They are the last of the design."""
        penalty = LEAST_PENALTY if logistic else NOVEL
        coefficients, root = solve_sums(design.squares, target @ design.columns, penalty)
        noise = 1 if logistic else np.mean((target - design.columns @ coefficients) ** 2)
        own = slice(len(design.terms) - len(found), len(design.terms))
        coefficients, inverse, kept = coefficients[own], root[own] @ root[own].T, dict(enumerate(found))
        bar = KEEP * self._bar((), 1) * noise
        while kept:
            needed = {
                base for term in kept.values() if (base := self.dictionary.without_treatment(term)) != term
            }
            losses = {i: coefficients[i] ** 2 / (inverse[i, i] or 1) for i in kept if kept[i] not in needed}
            worst = min(losses, key=losses.__getitem__)
            if losses[worst] > bar:
                break
            slopes = inverse[worst] / (inverse[worst, worst] or 1)
            coefficients = coefficients - slopes * coefficients[worst]
            inverse = inverse - np.outer(inverse[worst], slopes)
            del kept[worst]
        return list(kept.values())

    def _variance(self, column: np.ndarray, residuals: np.ndarray) -> float:
        """Return the variance of a term's score, by rows or by clusters, whichever is more.

        Each is judged by the fit without it, as in HC3, so that one outlier cannot buy a term. A term
        may rest on a few clusters that agree by chance, so the pooled covariance within them counts too.
        """

        def held_out(scores: np.ndarray, sizes: np.ndarray) -> float:
            return float(np.sum((scores / (1 - sizes / sizes.sum()).clip(NOVEL)) ** 2))

        by_rows = held_out(column * residuals, column**2)
        if self.clusters is None:
            return by_rows
        items = column * residuals, column**2, column, residuals, np.ones_like(column)
        scores, sizes, totals, shifts, counts = (np.bincount(self.clusters, item) for item in items)
        shared = (shifts @ shifts - residuals @ residuals) / max(counts @ (counts - 1), 1)
        pooled = shared * totals @ totals + (np.mean(residuals**2) - shared) * sizes.sum()
        return max(by_rows, held_out(scores, sizes), pooled)

    def _logistic(
        self,
        terms: list[Product],
        target: np.ndarray,
        families: np.ndarray,
        shrinkage: dict[int, float],
        start: _Fit | None,
    ) -> _Fit:
        """Fit a ridge logistic regression, updating each family's penalty in `shrinkage` (MacKay 1992)."""
        share = np.average(target, weights=self.weights)
        odds = start.fitted if start else np.full(len(target), np.log(share / (1 - share)))
        members = {family: families == family for family in set(families.tolist()) - {-2}}
        plain = self.design(terms)
        columns = np.empty_like(plain)
        for _ in range(MOST_STEPS):
            penalties = np.full(len(families), LEAST_PENALTY)
            for family, own in members.items():
                penalties[own] = shrinkage.get(family, 1.0)
            penalties[0] = 0
            chances = expit(odds)
            spread = np.maximum(chances * (1 - chances), 1e-6)
            roots = np.sqrt(self.weights * spread)
            np.multiply(plain, roots[:, None], out=columns)
            design = _Design(terms, roots, columns, columns.T @ columns)
            fit = _Fit.of(design, odds + (target - chances) / spread, penalties)
            coefficients, root = fit.solution
            used = 1 - penalties * np.einsum("ij,ij->i", root, root)
            for family, own in members.items():
                size = coefficients[own] @ coefficients[own] + SETTLED
                shrinkage[family] = max((used[own].sum() + LEAST_PENALTY) / size, 1.0)
            step = fit.fitted - odds
            moved = np.average(step**2, weights=roots**2)
            odds = odds + step / max(1, np.sqrt(moved))
            if moved < SETTLED:
                break
        return fit
