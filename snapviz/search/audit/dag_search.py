"""The search for the best-scoring DAG on one working set, by name and in chunks that can be cancelled."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.progress import Progress
from snapviz.search.audit import restarts
from snapviz.search.audit.families import WORK, is_full, make_families, span
from snapviz.search.audit.ordering import FAMILY, ORDER, dequeue, enqueue, make_ordering
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import family_worth, scoring
from snapviz.trace.record import Rival, Support

STAGE = "Audit"
WINDOW = 2 * math.log(10)  # a rival scores within this of the best: odds of 1 to 10
CHUNK_WORK = 10_000_000
UNLIMITED = 2**62


class Allowance(NamedTuple):
    """How much work a search may do, in units of about a nanosecond."""

    descent: int = UNLIMITED
    restarts: int = UNLIMITED
    background: int = UNLIMITED  # after this much in all, the background's order is left as it stands


class DagSearch:
    def __init__(
        self,
        scorer: Scorer,
        order: Sequence[str],
        targets: Sequence[str],
        knowledge: Knowledge,
        seed: int,
        progress: Progress,
        allowance: Allowance | None = None,
    ) -> None:
        """Start from the best parents under `order`, mended to obey the knowledge, and climb."""
        self.names = tuple(sorted(order))
        self._index = {name: i for i, name in enumerate(self.names)}
        self._progress, self._allowance = progress, allowance or Allowance()
        self._background, self._held = background(self.names, targets, knowledge), False
        self._restart_work, self._temperature = 0, scorer.temperature
        self.cut_short = False  # whether work or room ran out before the search had settled
        required = knowledge.required_matrix(self.names).T
        allowed = ~(knowledge.forbidden_matrix(self.names).T | required | np.eye(len(order), dtype=bool))
        prior = knowledge.prior_matrix(self.names).T if knowledge.beliefs else np.zeros((len(order), 0))
        self._memo = make_families(
            allowed,
            required,
            prior * scorer.temperature,  # which then tempers the data alone
            scorer.most_parents,
            scorer.cost,
            scorer.table.rows,
            WINDOW * scorer.temperature,
        )
        columns = np.array([scorer.table.index(name) for name in self.names])
        self._score = scorer.on(columns, self._memo.used[WORK : WORK + 1])
        self._scoring = scoring(self._score)
        tiers = [knowledge.tier_of(name) for name in self.names]
        tier = np.array([-1 if tier is None else tier for tier in tiers])
        self._ordering = make_ordering(self._indices(obeying(order, knowledge)), tier, seed)
        self._best = restarts.make_best(self._ordering, self._indices(targets), scorer.parts.of[columns])
        self._chunk = 1
        self._do(restarts.START, 0)
        self._for_all_nodes(restarts.REFIT)
        while self._for_all_nodes(restarts.DESCEND) and self.work < self._allowance.descent:
            self._for_all_nodes(restarts.REFIT)
        self._best.state[:] = self._ordering.state

    def restart(self, around: Collection[str], patience: int) -> int:
        """Kick nodes near these until `patience` kicks in a row bring nothing; return the number of kicks."""
        begun = self.work
        done, settled = self._repeat(
            restarts.KICK, around, patience, self._allowance.restarts - self._restart_work
        )
        self._restart_work += self.work - begun
        self.cut_short |= not settled
        return done

    def look_for_rivals(self, around: Collection[str], walks: int, most_work: int = UNLIMITED) -> None:
        self._repeat(restarts.WANDER, around, walks, most_work)

    def _for_all_nodes(self, task: int) -> int:
        for node in self._ordering.state[ORDER]:
            enqueue(self._ordering, node)
        improvements, self._chunk, ends = 0, 1, self._ordering.queue_ends
        while ends[0] < ends[1] and (task == restarts.REFIT or self.work < self._allowance.descent):
            improvements += self._do_chunk(task, 1 - (ends[1] - ends[0]) / len(self.names))[1]
            if task != restarts.REFIT:
                self._mind_background()
        self._empty_queue()
        return improvements

    def _repeat(self, task: int, around: Collection[str], patience: int, most_work: int) -> tuple[int, bool]:
        """Return the number of trials, and whether they ended for want of gain."""
        done = fruitless = 0
        self._chunk, begun = 1, self.work
        everyone = self._indices(sorted(around))
        foreground = self._indices(sorted(set(around) - self._background))
        while True:
            self._mind_background()
            self._best = self._best._replace(focus=foreground if self._held else everyone)
            needed = patience * len(self._best.focus) / len(everyone)
            if fruitless >= needed or self.work - begun >= most_work or is_full(self._memo):
                return done, fruitless >= needed
            share = max(fruitless / needed, (self.work - begun) / most_work)
            trials, improvements = self._do_chunk(task, share)
            done, fruitless = done + trials, 0 if improvements else fruitless + trials

    def _mind_background(self) -> None:
        """Once its allowance is spent, mark the background as queued, so that it never is again."""
        if self._background and not self._held and self.work >= self._allowance.background:
            waiting, self._held = self._empty_queue(), True
            self._ordering.queued[self._indices(self._background)] = True
            for node in waiting:
                enqueue(self._ordering, node)

    def _empty_queue(self) -> list[int]:
        return list(iter(lambda: int(dequeue(self._ordering)), -1))

    def _do_chunk(self, task: int, share: float) -> tuple[int, int]:
        """Do as many trials as take a moment; return their number, and that of the improvements."""
        self._progress.update(STAGE, float(share))
        trials, before = self._chunk, self.work
        improvements = self._do(task, trials)
        self._chunk = min(4 * trials, 64) if self.work - before < CHUNK_WORK else max(trials // 2, 1)
        return trials, int(improvements)

    def _do(self, task: int, trials: int) -> int:
        return restarts.search(self._scoring, self._ordering, self._memo, self._best, task, trials)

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
            gains = family_worth(self._score, node, self._indices(parents).tolist())[1]
            edges += [Support(p, self.names[node], g) for p, g in zip(parents, gains, strict=True)]
        return tuple(edges)

    def rivals(self) -> tuple[Rival, ...]:
        best, count = self._best, self._best.found[0]
        parents = {family: self._parents(family) for family in np.unique(best.rivals[:count]).tolist()}
        found = []
        for rival in np.argsort(best.losses[:count].round(6), kind="stable"):
            changed = np.flatnonzero(best.rivals[rival] != best.state[FAMILY]).tolist()
            families = {self.names[node]: parents[best.rivals[rival, node]] for node in changed}
            found.append(Rival(float(best.losses[rival]) / self._temperature, families))
        return tuple(found)


def background(names: Iterable[str], targets: Sequence[str], knowledge: Knowledge) -> frozenset[str]:
    """Return those that are known to come before every target. No edge among them changes an effect."""
    tiers = [knowledge.tier_of(target) for target in targets]
    first = min((tier or 0 for tier in tiers), default=0)
    return frozenset(name for tier in knowledge.tiers[:first] for name in tier).intersection(names)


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
