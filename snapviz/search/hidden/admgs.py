"""The best linear graphs with hidden causes (ADMGs without bows), found by starting from the audit's DAG."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from snapviz.data.table import Table
from snapviz.graph.edges import Kind
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.jit.draws import generator
from snapviz.search.audit.blocks import Blocks, blocks_of
from snapviz.search.audit.dag_search import WINDOW, background, obeying
from snapviz.search.audit.features import Features
from snapviz.search.audit.linear import on_all_rows
from snapviz.search.audit.nonlinear import NonlinearScore
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import Score, scoring
from snapviz.search.hidden.surprises import Model, search
from snapviz.stats.least_squares import LeastSquares

PRICE = WINDOW  # of a hidden cause, on top of an edge's penalty: it must win by odds of 10 to 1
TRIALS_PER_NODE = 15
WORK_PER_TARGET = 12_000_000
MOST_GRAPHS = 12


class Fitted:
    """One graph of the search, with its effects in standard deviations."""

    def __init__(self, names: Sequence[str], features: Features, terms: dict[int, list[int]]) -> None:
        """`terms` has the nodes in causal order. `surprises` says how terms are numbered."""
        self._names, self._features, self._terms = names, features, terms

    @cached_property
    def graph(self) -> Graph:
        names, count = self._names, len(self._names)
        edges = [(term, node) for node, terms in self._terms.items() for term in terms]
        return Graph(
            names,
            directed=[(names[term], names[node]) for term, node in edges if term < count],
            bidirected=[(names[term - count], names[node]) for term, node in edges if term >= count],
            kind=Kind.ADMG,
        )

    def effect(self, treatment: str, outcome: str) -> float:
        """Each of the two must be one number."""
        (x,), (y,) = (self._features.spans[self._names.index(name)] for name in (treatment, outcome))
        return float(self._effects[x, y])

    def with_wider_cause(self, a: str, b: str) -> "Fitted | None":
        """Put a hidden cause in place of a → b, if that fits as well and needs no cause that b lacks."""
        count, graph = len(self._names), self.graph
        tail, head = self._names.index(a), self._names.index(b)
        if tail not in self._terms[head] or graph.spouses(b).isdisjoint(graph.neighbours(a)):
            return None
        if not graph.parents(a) | graph.spouses(a) <= graph.parents(b) | graph.spouses(b):
            return None
        swapped = [term + count * (term == tail) for term in self._terms[head]]
        return Fitted(self._names, self._features, self._terms | {head: swapped})

    @cached_property
    def _effects(self) -> np.ndarray:
        count = len(correlation := self._features.correlation)
        spans = [np.array(span) + shift for shift in (0, count) for span in self._features.spans]
        made_of, effects = np.vstack([np.eye(count)] * 2), np.eye(count)
        for node, terms in self._terms.items():
            if terms:
                own, given = spans[node], np.concatenate([spans[term] for term in terms])
                parts, direct = made_of[given], given < count
                cross = parts @ correlation
                slopes = LeastSquares(cross @ parts.T).slopes(cross[:, own])
                made_of[count + own] -= slopes.T @ parts
                effects[:, own] += effects[:, given[direct]] @ slopes[direct]
        return effects


class Admgs:
    """`start` is the DAG itself. `found` has the best graph first, and then those that fit nearly as well."""

    def __init__(self, table: Table, dag: Graph, targets: Sequence[str], knowledge: Knowledge, seed: int):
        self._names, place = dag.nodes, {name: i for i, name in enumerate(dag.nodes)}
        self._features = Features(table, dag.nodes)
        order = obeying(dag.topological_order(), Knowledge(knowledge.tiers, required=dag.directed))
        terms = {place[name]: sorted(place[parent] for parent in dag.parents(name)) for name in order}
        self.start = Fitted(dag.nodes, self._features, terms)
        self.found = [self.start]
        if focus := [place[name] for name in _in_doubt(dag, targets, knowledge)]:
            scorer, count = Scorer(table), len(dag.nodes)
            room = max(min(scorer.most_parents, count - 1), *map(len, terms.values()))
            score, blocks, correlation = _score(self._features, scorer, room)
            model = _model(dag.nodes, terms, room, focus, blocks, correlation, knowledge, seed)
            model.work[0] = WORK_PER_TARGET * len(targets)
            search(model, scoring(score), TRIALS_PER_NODE * len(set(focus)), scorer.edge_penalty)
            losses = (model.met_value.max() - model.met_value).round(6)
            ranked = np.argsort(losses, kind="stable")
            self.found = [self._fitted(model.met[i]) for i in ranked if losses[i] <= WINDOW]

    def _fitted(self, state: np.ndarray) -> Fitted:
        rank, size, terms = _views(state, len(self._names))
        chosen = {node: terms[node, : size[node]].tolist() for node in np.argsort(rank).tolist()}
        return Fitted(self._names, self._features, chosen)


def _in_doubt(dag: Graph, targets: Sequence[str], knowledge: Knowledge) -> list[str]:
    """Return the nodes at or beside the paths between targets, the former twice, if they lie in a triangle.

    A DAG can stand in for a hidden cause that leaves a trace only by closing a triangle.
    """
    between = dag.descendants(targets) & dag.ancestors(targets)
    near = between.union(*map(dag.neighbours, between)) - background(dag.nodes, targets, knowledge)
    return [
        node
        for node in [*sorted(between), *sorted(near)]
        if any(dag.neighbours(node) & dag.neighbours(other) for other in dag.neighbours(node))
    ]


def _score(features: Features, scorer: Scorer, room: int) -> tuple[Score, Blocks, np.ndarray]:
    """The score on all terms, their blocks, and the score's correlations, which lack the surprises' yet."""
    width, rows = np.tile(features.width, 2), scorer.table.rows
    blocks = blocks_of(width.cumsum() - width, width, scorer.edge_penalty, scorer.parameter_penalty, room + 1)
    correlation = np.ascontiguousarray(np.pad(features.correlation, (0, len(features.correlation))))
    if (width == 1).all():  # the same score, but quicker
        return on_all_rows(correlation, rows, scorer.edge_penalty, room), blocks, correlation
    score = NonlinearScore(blocks, correlation[None], np.array([rows]), np.zeros(len(width), np.int64))
    return score, blocks, correlation


def _model(
    names: Sequence[str],
    start: dict[int, list[int]],
    room: int,
    focus: list[int],
    blocks: Blocks,
    correlation: np.ndarray,
    knowledge: Knowledge,
    seed: int,
) -> Model:
    count = len(names)
    state = np.zeros(count * (2 + room), np.int64)
    rank, size, terms = _views(state, count)
    for place, (node, parents) in enumerate(start.items()):
        rank[node], size[node], terms[node, : len(parents)] = place, len(parents), parents
    edges = np.where(knowledge.forbidden_matrix(names).T, math.inf, 0.0)
    edges[knowledge.required_matrix(names).T] = -math.inf
    uncaused = np.isin(names, knowledge.exogenous)
    tiers = map(knowledge.tier_of, names)
    return Model(
        price=np.hstack([edges, np.where(uncaused | uncaused[:, None], math.inf, PRICE)]),
        tier=np.array([-1 if tier is None else tier for tier in tiers]),
        focus=np.array(focus),
        state=state,
        rank=rank,
        size=size,
        terms=terms,
        value=np.zeros(count),
        kept=state.copy(),
        blocks=blocks,
        correlation=correlation,
        met=np.zeros((MOST_GRAPHS, len(state)), np.int64),
        met_value=np.full(MOST_GRAPHS, -math.inf),
        order=np.zeros(count, np.int64),
        todo=np.zeros(count, np.int64),
        touched=np.zeros(count, np.int64),
        trial=np.zeros(room, np.int64),
        gains=np.zeros(2 * count),
        random=generator(seed),
        work=np.zeros(1, np.int64),
    )


def _views(state: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return state[:count], state[count : 2 * count], state[2 * count :].reshape(count, -1)
