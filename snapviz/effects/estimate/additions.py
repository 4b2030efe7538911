"""What adding columns to an adjustment would do, if all is linear. It reads only correlations."""

from collections.abc import Iterable

import numpy as np
from scipy.special import fdtrc

from snapviz.data.prepare.indicators import moments_of, terms_of
from snapviz.data.table import Table
from snapviz.stats.least_squares import ROUNDING, LeastSquares

# A smaller set is refused at this level, or if the two estimates differ by this many standard errors.
LEVEL, MOST_ERRORS = 0.01, 2.6
ROWS_A_TERM = 3  # with fewer, a regression says too little to refuse anything
# At most so many columns stand for all, if they leave at most this share of the move undone,
# and no more of it than these standard errors: an answer that moves less is the same answer.
MOST_DECIDING, NEARLY, MOVED = 10, 0.1, 0.5


class Additions:
    """The regression of an outcome on a treatment and a `base` set, and on that set with more."""

    def __init__(self, table: Table, treatment: str, outcome: str, base: Iterable[str]) -> None:
        self._table, self._correlation = table, moments_of(table)[0]
        self._x, self._y, self._base = self._terms([treatment]), self._terms([outcome]), self._terms(base)

    def has_room(self, more: Iterable[str]) -> bool:
        return ROWS_A_TERM * (len(self._x + self._base + self._terms(more)) + 1) <= self._table.rows

    def matter(self, more: Iterable[str]) -> bool:
        """Say whether these columns help to predict the outcome, or move the estimate (Hausman 1978)."""
        if not (terms := self._terms(more)):
            return False
        (narrow, spread, left, spare), (wide, wider, less, fewer) = self._fit([]), self._fit(terms)
        if spare == fewer:
            return False
        gain = (left - less).clip(0) / (spare - fewer) / (less / fewer)
        noise = np.outer((wider - spread).clip(ROUNDING), less / fewer)
        moved = ((wide - narrow) ** 2 > MOST_ERRORS**2 * noise).any()
        return bool(moved or fdtrc(spare - fewer, fewer, gain).min() < LEVEL / len(gain))

    def deciding(self, candidates: Iterable[str], adding: bool) -> tuple[str, ...]:
        """Return the few that, when added or left out, move the estimate nearly as far as all do."""

        def slopes(names: list[str]) -> np.ndarray:
            return self._fit(self._terms(names))[0]

        without, names = slopes([]), sorted(candidates)
        names.sort(key=lambda name: -np.abs(slopes([name]) - without).max().round(9))
        whole = slopes(names)
        _, spreads, noise, spare = self._fit(self._terms(names if adding else []))
        errors = np.sqrt(np.outer(spreads, noise) / max(spare, 1))
        allowed = np.minimum(NEARLY * np.abs(whole - without).max(), MOVED * errors)
        for count in range(1, min(len(names), MOST_DECIDING + 1)):
            left = slopes(names[:count]) - whole if adding else slopes(names[count:]) - without
            if (np.abs(left) <= allowed).all():
                return tuple(names[:count])
        return tuple(names)

    def _terms(self, names: Iterable[str]) -> list[int]:
        return terms_of(self._table, names)

    def _fit(self, more: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
        """Return the treatment's slopes and their spreads, the variance left, and its degrees of freedom."""
        given, count = self._x + self._base + more, len(self._x)
        solver, cross = (
            LeastSquares(self._correlation[np.ix_(given, given)]),
            self._correlation[np.ix_(given, self._y)],
        )
        slopes = solver.slopes(cross)
        left = (1 - (slopes * cross).sum(axis=0)).clip(ROUNDING)
        return (
            slopes[:count],
            (solver.whitener[:count] ** 2).sum(axis=1),
            left,
            self._table.rows - solver.rank - 1,
        )


def predictors(
    table: Table, responses: Iterable[str], base: Iterable[str], candidates: frozenset[str], bar: float
) -> frozenset[str]:
    """Return the candidates that predict some response with a z² over `bar`, given `base`.

    Each is tried alone and then, where the rows allow, beside the others that are left.
    """
    correlation, spans = moments_of(table)
    ys, given, left = terms_of(table, responses), terms_of(table, base), set(candidates)
    alone = True
    while ys and left and (alone or ROWS_A_TERM * len(given + terms_of(table, left)) <= table.rows):
        more = terms_of(table, left)
        held = given if alone else given + more
        solver = LeastSquares(correlation[np.ix_(held, held)])
        fitted = solver.whitener.T @ correlation[np.ix_(held, ys)]
        if alone:
            own = solver.whitener.T @ correlation[np.ix_(held, more)]
            cross, spread = correlation[np.ix_(more, ys)] - own.T @ fitted, 1 - (own**2).sum(axis=0)
        else:
            own = solver.whitener[len(given) :]
            cross, spread = own @ fitted, (own**2).sum(axis=1)
        noise = (1 - (fitted**2).sum(axis=0)).clip(ROUNDING) / max(table.rows - solver.rank - 1, 1)
        strong = set(
            np.array(more)[(cross**2 / np.outer(spread.clip(ROUNDING), noise)).max(axis=1) > bar].tolist()
        )
        if not strong and not alone:
            break
        left, alone = {name for name in left if strong.isdisjoint(spans[name])}, False
    return candidates - left


def related(table: Table, name: str, base: Iterable[str], candidates: frozenset[str]) -> frozenset[str]:
    """Return the candidates that predict this column at the usual level, given `base`."""
    return predictors(table, [name], base, candidates, MOST_ERRORS**2)
