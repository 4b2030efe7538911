"""Runs tests in chunks, between which it reports progress and minds the budget.

Every test above order 0 goes in a log of arrays with a hash index, so that none is run twice.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snapviz.independence.base import IndependenceTest, PValue
from snapviz.jit.kernels import jitable, kernel
from snapviz.progress import Progress
from snapviz.trace.record import TestTable

SEPARATES, REUSED, CONFIRMS = 1, 2, 4  # a row's marks; CONFIRMS means that the RFCI rule relied on it
ROWS, DISTINCT, LIMIT = 0, 1, 2  # places in `Log.counters`
MOST_KEPT = 50_000  # a longer log is thinned for the record

BUDGET = 4_000_000  # Fisher-z tests above order 0: a few seconds' work
LEAST_BUDGET = 10_000  # however slow the test, enough for an ordinary search
FIRST_CHUNK, LARGEST_CHUNK = 2_000, 64_000  # Fisher-z tests
CHUNK_SECONDS = 0.05


class Log(NamedTuple):
    questions: np.ndarray  # x, y > x, then the conditioning set in ascending order, padded with -1
    p: np.ndarray
    marks: np.ndarray
    slots: np.ndarray  # open addressing: a row plus one, or 0 if free
    counters: np.ndarray


def with_room(log: Log, more: int, order: int) -> Log:
    """Return a log with the same rows and space for `more` of them, up to the given order."""
    rows, width = int(log.counters[ROWS]), log.questions.shape[1]
    if rows + more <= len(log.p) and order + 2 <= width:
        return log
    capacity = len(log.p) if rows + more <= len(log.p) else 1 << (rows + more).bit_length()
    grown = _allocate(capacity, max(order + order % 2, width - 2), log.counters)
    grown.questions[:rows, :width] = log.questions[:rows]
    grown.questions[:rows, width:] = -1
    grown.p[:rows], grown.marks[:rows] = log.p[:rows], log.marks[:rows]
    if capacity == len(log.p):
        return grown._replace(slots=log.slots)
    if rows:
        _index(grown)
    return grown


def _allocate(capacity: int, order: int, counters: np.ndarray) -> Log:
    questions = np.empty((capacity, order + 2), np.int32)
    return Log(
        questions,
        np.empty(capacity),
        np.zeros(capacity, np.uint8),
        np.zeros(2 * capacity, np.int32),
        counters,
    )


@kernel
def _index(log: Log) -> None:
    for row in range(log.counters[ROWS]):
        slot = _slot(log.questions, log.slots, row)
        if log.slots[slot] == 0:
            log.slots[slot] = row + 1


@jitable
def _slot(questions: np.ndarray, slots: np.ndarray, row: int) -> int:
    """Return the slot that holds this row's question, or else the free one where it belongs."""
    width, code = questions.shape[1], 0
    for column in range(width):
        if questions[row, column] >= 0:
            code = (code * 1_000_003 + int(questions[row, column]) + 1) & 0x7FFF_FFFF
    slot = code * 2_654_435_761 >> 9
    while True:
        slot &= len(slots) - 1
        other, column = slots[slot] - 1, 0
        if other < 0:
            return slot
        while column < width and questions[other, column] == questions[row, column]:
            column += 1
        if column == width:
            return slot
        slot += 1


@jitable
def ask(p_value: PValue, log: Log, x: int, y: int, given: np.ndarray) -> int:
    """Return the row that answers a question, running the test only if it is new."""
    questions, row = log.questions, log.counters[ROWS]
    questions[row, 0], questions[row, 1] = min(x, y), max(x, y)
    for i in range(questions.shape[1] - 2):
        questions[row, i + 2] = given[i] if i < len(given) else -1
    slot = _slot(questions, log.slots, row)
    if log.slots[slot] == 0:
        log.slots[slot] = row + 1
        log.p[row] = p_value(x, y, given)
        log.counters[ROWS] += 1
        log.counters[DISTINCT] += 1
    return log.slots[slot] - 1


@jitable
def separate(log: Log, row: int) -> None:
    """Make a row delete its edge. An older row is repeated at the end, to keep the log in time order."""
    last = log.counters[ROWS] - 1
    if row < last or log.marks[row] & SEPARATES:
        last += 1
        for column in range(log.questions.shape[1]):
            log.questions[last, column] = log.questions[row, column]
        log.p[last], log.marks[last] = log.p[row], REUSED
        log.counters[ROWS] += 1
    log.marks[last] |= SEPARATES


def separating_rows(log: Log, first: int) -> np.ndarray:
    return first + np.flatnonzero(log.marks[first : log.counters[ROWS]] & SEPARATES)


def rows_to_keep(log: Log) -> np.ndarray:
    """Keep all of a short log; of a long one, what decided something and each edge's closest calls."""
    rows = int(log.counters[ROWS])
    if rows <= MOST_KEPT:
        return np.arange(rows)
    x, y, p = log.questions[:rows, 0], log.questions[:rows, 1], log.p[:rows]
    starts = np.flatnonzero(np.concatenate(([True], (x[1:] != x[:-1]) | (y[1:] != y[:-1]))))
    highest = np.flatnonzero(p == np.repeat(np.fmax.reduceat(p, starts), np.diff(starts, append=rows)))
    first_highest = highest[np.diff(np.searchsorted(starts, highest, side="right"), prepend=0) > 0]
    return np.union1d(first_highest, np.flatnonzero(log.marks[:rows]))


def to_table(log: Log, kept: np.ndarray, marginal_tests: int) -> TestTable:
    questions, marks = log.questions[kept], log.marks[kept]
    reused = marks & REUSED > 0
    order = np.count_nonzero((questions[:, 2:] >= 0).any(axis=0))
    return TestTable(
        pairs=questions[:, :2].copy(),
        given=questions[:, 2 : 2 + order].copy(),
        p=log.p[kept],
        separates=marks & SEPARATES > 0,
        reused=reused,
        count=marginal_tests + kept + 1 - np.cumsum(reused),
        thinned=int(log.counters[ROWS]) - len(kept),
    )


class OverBudget(Exception):
    """The order in hand cannot be completed within the test budget."""


class Tester:
    """Chunks are sized by the clock, but no result depends on where they end: the budget counts tests."""

    __test__ = False  # for pytest

    def __init__(
        self, test: IndependenceTest, alpha: float, max_tests: int | None, progress: Progress
    ) -> None:
        self.p_value, self.alpha, self.progress = test.for_search(), float(alpha), progress
        self.limit = max(LEAST_BUDGET, int(round(BUDGET / test.cost, -4))) if max_tests is None else max_tests
        self.log = _allocate(0, 0, np.array([0, 0, min(self.limit, 2**62)], np.int64))
        self._chunk = max(1, int(FIRST_CHUNK / test.cost))

    @property
    def rows(self) -> int:
        return int(self.log.counters[ROWS])

    @property
    def distinct(self) -> int:
        return int(self.log.counters[DISTINCT])

    def run_chunk(self, loop: Callable[..., tuple[int, int]], order: int, *args: np.ndarray | int) -> int:
        """Call `loop(p_value, log, alpha, quota, *args)` and return how far it has come.

        The loop asks about `quota` questions at most, and returns its position and the quota left.
        """
        if self.distinct >= self.log.counters[LIMIT]:
            raise OverBudget
        self.log = with_room(self.log, 2 * self._chunk + 2 * (order + 2) ** 2, order)
        start = time.perf_counter()
        position, left = loop(self.p_value, self.log, self.alpha, self._chunk, *args)
        seconds = time.perf_counter() - start
        if seconds > 2 * CHUNK_SECONDS:
            self._chunk = max(1, self._chunk // 2)
        elif seconds < CHUNK_SECONDS / 2 and left <= 0:
            self._chunk = min(2 * self._chunk, LARGEST_CHUNK)
        return int(position)
