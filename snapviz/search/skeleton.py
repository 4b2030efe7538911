"""The undirected graph that the search works on, and the step that deletes its edges (Algorithm 1)."""

import numpy as np

from snapviz.graph.knowledge import Knowledge
from snapviz.independence.base import PValue
from snapviz.jit.kernels import jitable, kernel
from snapviz.search.tester import DISTINCT, LIMIT, Log, Tester, ask, separate, separating_rows


def block(matrix: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return the rows and columns of some nodes; for all of them, the matrix itself."""
    return matrix if len(nodes) == len(matrix) else matrix[nodes][:, nodes]


class Skeleton:
    """The skeleton after order 0. Its matrices run over `nodes`, the survivors, and shrink with them.

    An edge that knowledge forbids both ways stays here until a test deletes it, though it is never shown.
    So a missing edge always has a real sepset, and forbidding an edge cannot invent a collider.
    """

    def __init__(
        self, nodes: np.ndarray, names: list[str], marginal: np.ndarray, knowledge: Knowledge, tester: Tester
    ) -> None:
        self.nodes = nodes
        self.tester = tester
        self.first_row = tester.rows
        self.forbidden = knowledge.forbidden_matrix(names)  # [i, j]: i -> j is forbidden
        self.required = knowledge.required_matrix(names)  # symmetric
        if knowledge.required:
            self.required = self.required | self.required.T
        self.adjacent = ~(block(marginal, nodes) >= tester.alpha) | self.required
        np.fill_diagonal(self.adjacent, False)

    def hidden(self) -> np.ndarray:
        """Return the edges that no test has deleted, but which knowledge forbids both ways."""
        one_way = self.adjacent & self.forbidden
        return one_way & one_way.T if one_way.any() else one_way

    def has_sets_of(self, order: int) -> bool:
        return bool(np.count_nonzero(self.adjacent, axis=1).max() > order)

    def sepsets(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the survivors separated above order 0, as pairs of positions, and their rows in the log."""
        rows = separating_rows(self.tester.log, self.first_row)
        pairs = self.positions(self.tester.log.questions[rows, :2])
        alive = (pairs >= 0).all(axis=1)
        return pairs[alive], rows[alive]

    def positions(self, nodes: np.ndarray) -> np.ndarray:
        """Return where in `self.nodes` each node is, or -1 if it is not."""
        found = np.searchsorted(self.nodes, nodes).clip(max=len(self.nodes) - 1)
        return np.where(self.nodes[found] == nodes, found, -1)

    def keep(self, stay: np.ndarray) -> None:
        kept = np.flatnonzero(stay)
        self.nodes = self.nodes[kept]
        self.adjacent = block(self.adjacent, kept)
        self.forbidden, self.required = block(self.forbidden, kept), block(self.required, kept)

    def thin(self, order: int, stage: str) -> None:
        """Delete each edge whose ends some `order` other neighbours of either end separate.

        The neighbours are frozen first, as in PC-stable, so no deletion changes which sets are tried.
        """
        offsets = np.concatenate(([0], np.cumsum(np.count_nonzero(self.adjacent, axis=1))))
        columns = np.arange(len(self.nodes), dtype=np.int32)
        neighbours = np.broadcast_to(columns, self.adjacent.shape)[self.adjacent]
        graph = self.nodes, offsets, neighbours, np.ascontiguousarray(self.required)
        picks, position = np.arange(order), 0
        while position < 2 * len(neighbours):
            self.tester.progress.update(stage, position / (2 * len(neighbours)))
            position = self.tester.run_chunk(_try_sets, order, *graph, picks, position)
        i, j = self.sepsets()[0].T
        self.adjacent = self.adjacent.copy()
        self.adjacent[i, j] = self.adjacent[j, i] = False


@kernel
def _try_sets(
    p_value: PValue,
    log: Log,
    alpha: float,
    quota: int,
    nodes: np.ndarray,
    offsets: np.ndarray,
    neighbours: np.ndarray,
    required: np.ndarray,
    picks: np.ndarray,
    position: int,
) -> tuple[int, int]:
    """Carry on from `position` and `picks`, the set to try next among one end's other neighbours.

    Position 2e is the edge at `neighbours[e]` seen from its lower end, and 2e + 1 from its higher end.
    """
    given = np.empty(len(picks), np.int64)
    x = 0
    while position < 2 * len(neighbours):
        while offsets[x + 1] <= position // 2:
            x += 1
        y = int(neighbours[position // 2])
        end, other = (y, x) if position % 2 else (x, y)
        first, choices = offsets[end], offsets[end + 1] - offsets[end] - 1
        if y < x or required[x, y] or choices < len(picks):
            position += 1
            continue
        if quota <= 0 or log.counters[DISTINCT] >= log.counters[LIMIT]:
            break
        for i in range(len(picks)):
            place = first + picks[i]
            given[i] = nodes[neighbours[place if neighbours[place] < other else place + 1]]
        row = ask(p_value, log, nodes[x], nodes[y], given)
        quota -= 1
        if log.p[row] >= alpha:
            separate(log, row)
            position += 2 - position % 2
        elif _advance(picks, choices):
            continue
        else:
            position += 1
        for i in range(len(picks)):
            picks[i] = i
    return position, quota


@jitable
def _advance(picks: np.ndarray, choices: int) -> bool:
    """Step to the next combination, in the order of `itertools.combinations`, if there is one."""
    i = len(picks) - 1
    while i >= 0 and picks[i] == choices - len(picks) + i:
        i -= 1
    if i < 0:
        return False
    picks[i] += 1
    for j in range(i + 1, len(picks)):
        picks[j] = picks[j - 1] + 1
    return True
