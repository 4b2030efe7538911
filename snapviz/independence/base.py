"""What every test of conditional independence offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from snapviz.errors import SnapvizError, unknown_name
from snapviz.jit.code import Bound
from snapviz.progress import SILENT, Progress

MARGINAL_STAGE = "Order 0"
# Of x, y and the given columns, and exactly symmetric in x and y. It is NaN if there is too little to test.
PValue = Callable[[int, int, np.ndarray], float]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One test in full, for showing. Each kind of test fills in the evidence that it has."""

    p: float  # NaN when there is too little to test
    statistic: float | None = None
    symbol: str = ""  # of the statistic, such as "z" or "G²"
    df: int | None = None
    residuals: tuple[np.ndarray, np.ndarray] | None = None  # x and y, less what the given columns explain
    partial_correlation: float | None = None
    counts: np.ndarray | None = None  # strata × levels of x × levels of y
    strata: tuple[tuple[str, ...], ...] = ()  # the levels of the given columns in each stratum
    path: list[str] | None = None  # the oracle's open path from x to y


class IndependenceTest(ABC):
    """A test bound to its data. Threads may share it."""

    name: str
    names: tuple[str, ...]
    state: Any  # the NamedTuple that holds what `p_value` needs
    p_value: Callable[..., float]  # a `PValue`, with the state as its first argument
    cost: float  # of one test within a search, roughly, in Fisher-z tests (of about a microsecond)

    _marginal: np.ndarray | None = None

    def marginal(self, progress: Progress = SILENT) -> np.ndarray:
        """Return the p-value of every pair given nothing, with 0 on the diagonal. Do not change it."""
        if self._marginal is None:
            progress.update(MARGINAL_STAGE, 0.0)
            matrix = self._all_pairs(progress)
            np.fill_diagonal(matrix, 0.0)
            self._marginal = matrix
        return self._marginal

    def for_search(self) -> PValue:
        """Return the test as kernels call it. What it remembers lasts as long as it does."""
        return Bound(self.p_value, self.state, "float64(int64, int64, int64[::1])")

    def p(self, x: str, y: str, given: Iterable[str] = ()) -> float:
        """Return the p-value for "x is independent of y given these", or NaN if it cannot be tested."""
        return float(self.for_search()(*self._indices(x, y, given)))

    def outcome(self, x: str, y: str, given: Iterable[str] = ()) -> Outcome:
        """Return the p-value with its statistic and evidence. Strata go by the given columns, sorted."""
        return self._outcome(*self._indices(x, y, given))

    def _indices(self, x: str, y: str, given: Iterable[str]) -> tuple[int, int, np.ndarray]:
        others = sorted({given} if isinstance(given, str) else set(given))
        for name in (x, y, *others):
            if name not in self.names:
                raise unknown_name(name, self.names)
        if x == y:
            raise SnapvizError(f"Cannot test '{x}' against itself. Choose two different variables.")
        for name in (x, y):
            if name in others:
                raise SnapvizError(
                    f"'{name}' cannot be both tested and held fixed. Take it out of the given set."
                )
        index = self.names.index
        return index(x), index(y), np.array([index(name) for name in others], dtype=np.int64)

    @abstractmethod
    def _all_pairs(self, progress: Progress) -> np.ndarray: ...

    @abstractmethod
    def _outcome(self, x: int, y: int, given: np.ndarray) -> Outcome: ...
