"""The search for the best-scoring DAG on one working set, by name and in chunks that can be cancelled."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.progress import Progress
from snapviz.search.audit import restarts
from snapviz.search.audit.families import WORK, is_full, make_families, span
from snapviz.search.audit.ordering import FAMILY, ORDER, enqueue, make_ordering
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import parent_gains
from snapviz.trace.record import Rival, Support

STAGE = "Audit"
WINDOW = 2 * math.log(10)  # a rival scores within this of the best: odds of 1 to 10
MOST_WORK = 2_000_000_000  # a few seconds
CHUNK_WORK = 20_000_000


def most_work(scorer: Scorer) -> int:
    """The limit for one descent or one run of restarts. Where long tables make scoring slow, it grows."""
    return MOST_WORK * max(1, scorer.cost // 200)


class DagSearch:
    def __init__(
        self,
        scorer: Scorer,
        order: Sequence[str],
        targets: Sequence[str],
        knowledge: Knowledge,
        seed: int,
        progress: Progress,
    ) -> None:
        """Start from the best parents under `order`, mended to obey the knowledge, and climb."""
        self.names = tuple(sorted(order))
        self._index = {name: i for i, name in enumerate(self.names)}
        self._progress, self._cut_short = progress, False
        self._most_work = most_work(scorer)
        self._score = scorer.on(np.array([scorer.table.index(name) for name in self.names]))
        required = knowledge.required_matrix(self.names).T
        allowed = ~(knowledge.forbidden_matrix(self.names).T | required | np.eye(len(order), dtype=bool))
        self._memo = make_families(
            allowed, required, scorer.most_parents, scorer.cost, scorer.table.rows, WINDOW
        )
        tiers = [knowledge.tier_of(name) for name in self.names]
        tier = np.array([-1 if tier is None else tier for tier in tiers])
        self._ordering = make_ordering(self._indices(obeying(order, knowledge)), tier, seed)
        self._best = restarts.make_best(self._ordering, self._indices(targets))
        self._chunk = 1
        self._do(restarts.START, 0)
        self._for_all_nodes(restarts.REFIT)
        while self._for_all_nodes(restarts.DESCEND) and self.work < self._most_work:
            self._for_all_nodes(restarts.REFIT)
        self._best.state[:] = self._ordering.state

    def restart(self, around: Collection[str], patience: int) -> int:
        """Kick nodes near these until `patience` kicks in a row bring nothing; return the number of kicks."""
        return self._repeat(restarts.KICK, around, patience)

    def look_for_rivals(self, around: Collection[str], walks: int) -> None:
        self._repeat(restarts.WANDER, around, walks)

    @property
    def exhausted(self) -> bool:
        """Whether the search has run out of work or of room before it settled."""
        return self._cut_short or bool(is_full(self._memo))

    def _for_all_nodes(self, task: int) -> int:
        for node in self._ordering.state[ORDER]:
            enqueue(self._ordering, node)
        improvements, self._chunk, ends = 0, 1, self._ordering.queue_ends
        while ends[0] < ends[1] and (task == restarts.REFIT or self.work < self._most_work):
            improvements += self._do_chunk(task, 1 - (ends[1] - ends[0]) / len(self.names))[1]
        return improvements

    def _repeat(self, task: int, around: Collection[str], patience: int) -> int:
        self._best = self._best._replace(focus=self._indices(sorted(around)))
        done = fruitless = 0
        self._chunk, begun = 1, self.work
        while fruitless < patience and self.work - begun < self._most_work and not is_full(self._memo):
            share = max(fruitless / patience, (self.work - begun) / self._most_work)
            trials, improvements = self._do_chunk(task, share)
            done, fruitless = done + trials, 0 if improvements else fruitless + trials
        self._cut_short |= task == restarts.KICK and fruitless < patience
        return done

    def _do_chunk(self, task: int, share: float) -> tuple[int, int]:
        """Do as many trials as take a moment; return their number, and that of the improvements."""
        self._progress.update(STAGE, float(share))
        trials, before = self._chunk, self.work
        improvements = self._do(task, trials)
        self._chunk = min(4 * trials, 64) if self.work - before < CHUNK_WORK else max(trials // 2, 1)
        return trials, int(improvements)

    def _do(self, task: int, trials: int) -> int:
        return restarts.search(self._ordering, self._memo, self._score, self._best, task, trials)

    def _indices(self, names: Iterable[str]) -> np.ndarray:
        return np.array([self._index[name] for name in names], np.int64)

    def _parents(self, family: int) -> tuple[str, ...]:
        return tuple(self.names[i] for i in sorted(self._memo.parents[span(self._memo, family)].tolist()))

    @property
    def work(self) -> int:
        return int(self._memo.used[WORK])

    @property
    def score(self) -> float:
        return float(self._memo.value[self._best.state[FAMILY]].sum())

    @property
    def order(self) -> list[str]:
        return [self.names[i] for i in self._best.state[ORDER]]

    def dag(self) -> Graph:
        families = zip(self.names, self._best.state[FAMILY], strict=True)
        return Graph(self.names, [(parent, name) for name, f in families for parent in self._parents(f)])

    def support(self) -> tuple[Support, ...]:
        edges = []
        for node, family in enumerate(self._best.state[FAMILY]):
            parents = self._parents(family)
            gains = np.empty(len(parents))
            parent_gains(self._score, node, self._indices(parents), gains)
            edges += [Support(p, self.names[node], g) for p, g in zip(parents, gains.tolist(), strict=True)]
        return tuple(edges)

    def rivals(self) -> tuple[Rival, ...]:
        best, count = self._best, self._best.found[0]
        parents = {family: self._parents(family) for family in np.unique(best.rivals[:count]).tolist()}
        found = []
        for rival in np.argsort(best.losses[:count].round(6), kind="stable"):
            changed = np.flatnonzero(best.rivals[rival] != best.state[FAMILY]).tolist()
            families = {self.names[node]: parents[best.rivals[rival, node]] for node in changed}
            found.append(Rival(float(best.losses[rival]), families))
        return tuple(found)


def obeying(order: Sequence[str], knowledge: Knowledge) -> list[str]:
    """Keep to `order`, but hold each node back until its required parents and all earlier tiers have come."""
    if not knowledge:
        return list(order)
    known = knowledge.restricted(order)
    # A topological order goes by name, so nodes are named by place. "-" ends a tier, and sorts first.
    place = {name: f"{i:09}" for i, name in enumerate(order)}
    ends = [f"-{i}" for i in range(len(known.tiers) + 1)]
    edges = [(place[a], place[b]) for a, b in known.required]
    for before, after, tier in zip(ends, ends[1:], known.tiers, strict=False):
        edges += [(before, after), *((before, place[n]) for n in tier), *((place[n], after) for n in tier)]
    placed = Graph([*place.values(), *ends], edges).topological_order()
    return [order[int(node)] for node in placed if node not in ends]
