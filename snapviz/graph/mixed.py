"""The one graph type: a mark at each end of each edge, and a stated kind."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import heappop, heappush
from itertools import pairwise
from typing import Any

import numpy as np

from snapviz.errors import SnapvizError, unknown_name
from snapviz.graph import reach
from snapviz.graph.edges import (
    SHAPES,
    Edge,
    Kind,
    Mark,
    checked_edges,
    checked_kind,
    checked_list,
    checked_shapes,
    cycle_text,
    unordered,
)
from snapviz.graph.fci import suppositions
from snapviz.graph.meek import MeekStep, Orienter, extension
from snapviz.words import listed

Nodes = str | Iterable[str]


@dataclass(frozen=True, init=False, repr=False)
class Graph:
    """An immutable graph on named nodes. Its edges are listed by their `SHAPES`, which give their marks.

    Its `kind` says which shapes it may have and what ↔ means. Only an ADMG joins a pair twice.
    In a DAG or an ADMG, some nodes may be `hidden`: they act, but nobody has measured them.

    >>> graph = Graph("abc", directed=[("a", "b"), ("b", "c")])
    >>> graph.cpdag().undirected
    (('a', 'b'), ('b', 'c'))
    >>> graph.cpdag().orient([("a", "b")]) == graph
    True
    """

    nodes: tuple[str, ...]
    directed: tuple[Edge, ...]
    undirected: tuple[Edge, ...]
    bidirected: tuple[Edge, ...]
    partly_directed: tuple[Edge, ...]
    nondirected: tuple[Edge, ...]
    unknown: tuple[Edge, ...]
    kind: Kind
    hidden: tuple[str, ...]

    def __init__(
        self,
        nodes: Iterable[str],
        directed: Iterable[Sequence[str]] = (),
        undirected: Iterable[Sequence[str]] = (),
        bidirected: Iterable[Sequence[str]] = (),
        partly_directed: Iterable[Sequence[str]] = (),
        nondirected: Iterable[Sequence[str]] = (),
        unknown: Iterable[Sequence[str]] = (),
        kind: str = Kind.PDAG,
        hidden: Nodes = (),
    ) -> None:
        names, stated = {str(node) for node in checked_list(nodes, "nodes")}, checked_kind(kind)
        given = directed, undirected, bidirected, partly_directed, nondirected, unknown
        shapes = checked_shapes(dict(zip(SHAPES, given, strict=True)), names, stated)
        vars(self).update(shapes, nodes=tuple(sorted(names)), kind=stated)
        vars(self)["hidden"] = tuple(sorted(self.named(hidden)))
        if self.hidden and (stated in (Kind.MAG, Kind.PAG) or self.undirected or self.unknown):
            raise SnapvizError(
                f"'{self.hidden[0]}' is hidden, which only a node of a DAG or an ADMG can be. "
                "Direct every edge, or leave that node out."
            )
        if stated is not Kind.PDAG:
            self._check_ancestry()

    def _check_ancestry(self) -> None:
        """A search may err and leave a PDAG with a cycle. The other kinds have none by definition."""
        self.topological_order()
        for a, b in self.bidirected if self.kind is not Kind.ADMG else ():
            if path := self.path(reach.DESCENDANTS, a, b) or self.path(reach.DESCENDANTS, b, a):
                raise SnapvizError(
                    f"In a {self.kind.upper()}, {a} ↔ {b} says that neither causes the other, but there is "
                    f"the path {self.path_text(path)}. Remove one of them, or make the graph an ADMG."
                )

    def __reduce__(self) -> tuple[type, tuple]:
        return Graph, (self.nodes, *self.shapes.values(), self.kind, self.hidden)

    def __repr__(self) -> str:
        return f"Graph({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items() if value)})"

    def to_dict(self) -> dict[str, Any]:
        """The first three shapes are always there. The other parts are there if needed."""
        shapes = [shape for i, shape in enumerate(SHAPES) if i < 3 or self.shapes[shape]]
        edges = {shape: list(map(list, self.shapes[shape])) for shape in shapes}
        rest = {"kind": self.kind is not Kind.PDAG and str(self.kind), "hidden": list(self.hidden)}
        return {"nodes": list(self.nodes)} | edges | {key: value for key, value in rest.items() if value}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Graph:
        if not isinstance(record, Mapping) or "nodes" not in record:
            raise SnapvizError("A graph needs a list of 'nodes', and edges as 'directed' or 'undirected'.")
        return cls(**{field: record[field] for field in cls.__match_args__ if field in record})

    # Hidden nodes

    @cached_property
    def observed(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.nodes).difference(self.hidden)))

    @property
    def allows_hidden(self) -> bool:
        """Say whether the graph shows hidden causes, as nodes or edges, or is of a kind that admits them."""
        return bool(self.hidden) or self.kind is not Kind.PDAG

    def hiding(self, nodes: Nodes) -> Graph:
        """Return the graph in which just these nodes are hidden."""
        return replace(self, hidden=self.named(nodes))

    # Edges

    @property
    def shapes(self) -> dict[str, tuple[Edge, ...]]:
        return {shape: getattr(self, shape) for shape in SHAPES}

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The edges of every shape."""
        return sum(self.shapes.values(), ())

    @property
    def conflicts(self) -> tuple[Edge, ...]:
        """Where tests put an arrowhead at both ends, although nothing is hidden."""
        return self.bidirected if self.kind is Kind.PDAG else ()

    @property
    def confounded(self) -> tuple[Edge, ...]:
        """The pairs that a hidden common cause surely joins."""
        return () if self.kind is Kind.PDAG else self.bidirected

    def marks(self, a: str, b: str) -> list[tuple[Mark, Mark]]:
        """Return the marks at a and at b of each edge between them."""
        return [reach.WAYS[way].marks for way in self._ways[a].get(b, ())]

    def differing(self, other: Graph) -> list[Edge]:
        """Return the edges that the other graph lacks, or has in another shape."""
        return sorted(
            e for shape, edges in self.shapes.items() for e in set(edges) - set(other.shapes[shape])
        )

    # Neighbours

    def parents(self, node: str) -> frozenset[str]:
        return self._parents[node]

    def children(self, node: str) -> frozenset[str]:
        return self._children[node]

    def siblings(self, node: str) -> frozenset[str]:
        """Return the nodes joined to this one by an undirected edge."""
        return self._siblings[node]

    def spouses(self, node: str) -> frozenset[str]:
        """Return the nodes joined to this one by a bidirected edge."""
        return self._spouses[node]

    def neighbours(self, node: str) -> frozenset[str]:
        return self._neighbours[node]

    def adjacent(self, a: str, b: str) -> bool:
        return b in self._ways[a]

    def has_arrowhead(self, at: str, other: str) -> bool:
        return any(mark is Mark.ARROW for mark, _ in self.marks(at, other))

    def path_text(self, path: Sequence[str]) -> str:
        """Write a path with its edges, as in "a ← b → c"."""
        return path[0] + "".join(f" {reach.WAYS[self._ways[a][b][0]].symbol} {b}" for a, b in pairwise(path))

    def named(self, nodes: Nodes) -> tuple[str, ...]:
        """Return one name or several as a tuple without repeats, having checked that they are nodes."""
        several = isinstance(nodes, Iterable) and not isinstance(nodes, str)
        found = tuple(dict.fromkeys(map(str, nodes))) if several else (str(nodes),)
        if unknown := [name for name in found if name not in self._index]:
            raise unknown_name(min(unknown), self.nodes, "node")
        return found

    # Related graphs

    def subgraph(self, nodes: Nodes) -> Graph:
        kept = set(self.named(nodes))
        return self if len(kept) == len(self.nodes) else self.where(kept.issuperset, kept)

    def where(self, keep: Callable[[Edge], bool], nodes: Iterable[str] | None = None) -> Graph:
        """Return the graph with only some of its edges."""
        shapes: Any = {shape: filter(keep, edges) for shape, edges in self.shapes.items()}
        kept = set(self.nodes if nodes is None else nodes)
        return Graph(kept, **shapes, kind=self.kind, hidden=kept.intersection(self.hidden))

    def with_directed(self, edges: Iterable[Edge]) -> Graph:
        """Direct these undirected edges and nothing else. `orient` also draws the consequences."""
        arrows = list(edges)
        if not arrows:
            return self
        left = set(self.undirected).difference(map(unordered, arrows))
        return replace(self, directed=(*self.directed, *arrows), undirected=tuple(left))

    def any_dag(self) -> Graph:
        """Return a DAG that this graph stands for, always the same one, or say why there is none."""
        if self.flaw is not None:
            raise SnapvizError(self.flaw)
        return self._dag

    def any_mag(self) -> Graph:
        """Return a MAG of a PAG, always the same one. Any other graph is returned as it is."""
        return self._mag if self.kind is Kind.PAG else self

    def cpdag(self) -> Graph:
        """Keep the directions on which all DAGs with the same independences agree, were no node hidden."""
        return self.any_dag()._cpdag

    def meek(self) -> tuple[Graph, list[MeekStep]]:
        """Direct every edge whose other direction would make a cycle or a new collider.

        A conflict or an unknown edge counts as an adjacency and forces nothing. On a graph that no DAG
        agrees with, the first rule to reach an edge decides it; edges are taken in the order of their names.
        """
        steps = Orienter(self).settle(self.undirected)
        return self.with_directed((step.tail, step.head) for step in steps), steps

    def orient(self, edges: Iterable[Sequence[str]]) -> Graph:
        """Direct these edges and all that follow by Meek's rules: the MPDAG. Raise if no DAG agrees."""
        if self.flaw is not None:
            raise SnapvizError(self.flaw)
        work = Orienter(self)
        work.settle(self.undirected)
        for tail, head in sorted(checked_edges(edges, self._index)):
            if head in work.siblings.get(tail, ()):
                work.settle(work.direct(tail, head))
            elif not self.adjacent(tail, head):
                raise SnapvizError(f"Cannot direct {tail} → {head}: no edge joins them. Leave it out.")
            elif head in self.parents(tail):
                raise SnapvizError(
                    f"Cannot direct {tail} → {head}: the graph has {head} → {tail}. Leave it out."
                )
            elif head in work.parents.get(tail, ()):
                raise SnapvizError(
                    f"Cannot direct {tail} → {head}: with the other directions, that makes a cycle or a "
                    "collider that the graph does not have. Leave out or reverse one of them."
                )
        return self.with_directed(work.directed)._known_as_mpdag()

    def _known_as_mpdag(self) -> Graph:
        """Meek (1995) proved what `is_mpdag` would work out again for each graph that his rules complete."""
        vars(self).update(flaw=None, is_mpdag=True)
        return self

    # The kind of graph

    @property
    def is_dag(self) -> bool:
        return not self.undirected and self.flaw is None

    @cached_property
    def is_mpdag(self) -> bool:
        """Say whether some DAG agrees and Meek's rules add nothing. DAGs and CPDAGs are MPDAGs too."""
        return self.flaw is None and not Orienter(self).settle(self.undirected)

    @cached_property
    def flaw(self) -> str | None:
        """Say why no DAG agrees with this graph, if none does."""
        if cycle := self.find_cycle():
            return cycle_text(cycle)
        if self.kind is not Kind.PDAG:
            return f"The graph is of kind '{self.kind}', which allows hidden causes. Give a DAG or a CPDAG."
        for shape in ("bidirected", "unknown"):
            if edges := self.shapes[shape]:
                return (
                    f"The graph has the {shape} edge {self.path_text(edges[0])}, so no DAG agrees "
                    "with it. Direct that edge or remove it."
                )
        if self.undirected and (stuck := self._extension[1]):
            return (
                f"No DAG agrees with the graph: the undirected edges among {listed(stuck, quote=True)} "
                "cannot be directed without a cycle or a new collider. Direct some of them yourself."
            )
        return None

    def find_cycle(self) -> list[str] | None:
        """Return the nodes of a directed cycle, with the first repeated at the end, if there is one."""
        left = set(self.nodes).difference(self._order)
        if not left:
            return None
        walk = [min(left)]
        while (parent := min(self.parents(walk[-1]) & left)) not in walk:
            walk.append(parent)
        return [*walk[walk.index(parent) :], parent][::-1]

    def topological_order(self) -> tuple[str, ...]:
        """Order the nodes so that parents come before children, and otherwise by name."""
        if cycle := self.find_cycle():
            raise SnapvizError(cycle_text(cycle))
        return self._order

    # Reachability. A node is its own ancestor and descendant. No path passes through `avoiding`.

    def ancestors(self, nodes: Nodes, avoiding: Nodes = ()) -> frozenset[str]:
        return self.reachable(reach.ANCESTORS, nodes, avoiding)

    def descendants(self, nodes: Nodes, avoiding: Nodes = ()) -> frozenset[str]:
        return self.reachable(reach.DESCENDANTS, nodes, avoiding)

    def possible_ancestors(self, nodes: Nodes, avoiding: Nodes = ()) -> frozenset[str]:
        """Return these nodes and every node that might cause one.

        In an MPDAG these are the ancestors in at least one of its DAGs. In any other graph a node counts
        if it has a path on which no arrowhead points back at it, so a bidirected edge blocks both ways.
        """
        exact = self.undirected and self.is_mpdag
        return self.reachable(
            reach.POSSIBLE_ANCESTORS if exact else reach.UNOPPOSED_ANCESTORS, nodes, avoiding
        )

    def possible_descendants(self, nodes: Nodes, avoiding: Nodes = ()) -> frozenset[str]:
        """Return these nodes and every node that one of them might cause; see `possible_ancestors`."""
        exact = self.undirected and self.is_mpdag
        rule = reach.POSSIBLE_DESCENDANTS if exact else reach.UNOPPOSED_DESCENDANTS
        return self.reachable(rule, nodes, avoiding)

    def open_path(self, x: Nodes, y: Nodes, given: Nodes = ()) -> list[str] | None:
        """Return a path from x to y that `given` leaves open, or None if they are d- or m-separated."""
        xs, ys, given = self.named(x), self.named(y), self.named(given)
        if shared := set(given).intersection(xs + ys):
            raise SnapvizError(f"'{min(shared)}' is an end of the path, so it cannot also be given.")
        graph = self._mag if self.kind is Kind.PAG else self if self.flaw else self._dag
        return graph.path(reach.OPEN, xs, ys, avoiding=xs, given=given)

    def reachable(
        self, rule: reach.Rule, nodes: Nodes, avoiding: Nodes = (), given: Nodes = ()
    ) -> frozenset[str]:
        visited, _ = self._walk(rule, nodes, avoiding, given)
        return frozenset(self.nodes[i] for i in visited.tolist())

    def path(
        self, rule: reach.Rule, sources: Nodes, goals: Nodes, avoiding: Nodes = (), given: Nodes = ()
    ) -> list[str] | None:
        """Return a path that obeys `rule` from one of the sources to the nearest of the goals."""
        wanted = {self._index[goal] for goal in self.named(goals)}
        visited, before = self._walk(rule, sources, avoiding, given)
        for visit, node in enumerate(visited.tolist()):
            if node in wanted:
                return [self.nodes[i] for i in reach.path_to(visit, visited, before)]
        return None

    def arcs(self) -> reach.Arcs:
        """Return the edges as int64 arrays for kernels. Nodes are numbered as in `nodes`."""
        return reach.Arcs(*(np.array(column, np.int64) for column in self._arcs))

    def _walk(
        self, rule: reach.Rule, sources: Nodes, avoiding: Nodes, given: Nodes
    ) -> tuple[np.ndarray, np.ndarray]:
        roles = [reach.FREE] * len(self.nodes)
        for role, nodes in ((reach.GIVEN, given), (reach.CLOSED, avoiding)):
            for node in self.named(nodes):
                roles[self._index[node]] = role
        starts = sorted(self._index[node] for node in self.named(sources))
        return reach.reach(self._arcs, rule, starts, roles, reach.NO_GOAL)

    # Worked out on first use

    @cached_property
    def _index(self) -> dict[str, int]:
        return {node: i for i, node in enumerate(self.nodes)}

    @cached_property
    def _ways(self) -> dict[str, dict[str, tuple[int, ...]]]:
        """For each node and each of its neighbours, how the edges between them look from the node."""
        ways = _ByNode({node: {} for node in self.nodes})
        for shape, edges in self.shapes.items():
            there, back = reach.WAYS_OF_SHAPE[shape]
            for a, b in edges:
                ways[a][b] = (*ways[a].get(b, ()), there)
                ways[b][a] = (*ways[b].get(a, ()), back)
        return ways

    @cached_property
    def _arcs(self) -> reach.Arcs:
        arcs = reach.Arcs([0], [], [])
        for row in self._ways.values():
            for other, ways in row.items():
                for way in ways:
                    arcs.head.append(self._index[other])
                    arcs.kind.append(way)
            arcs.start.append(len(arcs.head))
        return arcs

    @cached_property
    def _parents(self) -> dict[str, frozenset[str]]:
        return self._grouped((b, a) for a, b in self.directed)

    @cached_property
    def _children(self) -> dict[str, frozenset[str]]:
        return self._grouped(self.directed)

    @cached_property
    def _siblings(self) -> dict[str, frozenset[str]]:
        return self._grouped([*self.undirected, *((b, a) for a, b in self.undirected)])

    @cached_property
    def _spouses(self) -> dict[str, frozenset[str]]:
        return self._grouped([*self.bidirected, *((b, a) for a, b in self.bidirected)])

    @cached_property
    def _neighbours(self) -> dict[str, frozenset[str]]:
        return _ByNode({node: frozenset(row) for node, row in self._ways.items()})

    def _grouped(self, pairs: Iterable[Edge]) -> dict[str, frozenset[str]]:
        groups: dict[str, list[str]] = {}
        for a, b in pairs:
            groups.setdefault(a, []).append(b)
        return _ByNode(dict.fromkeys(self.nodes, frozenset()) | {a: frozenset(b) for a, b in groups.items()})

    @cached_property
    def _order(self) -> tuple[str, ...]:
        """The nodes in topological order, without those on or after a cycle."""
        waiting = {node: len(parents) for node, parents in self._parents.items()}
        ready = [node for node in self.nodes if not waiting[node]]
        order = []
        while ready:
            order.append(heappop(ready))
            for child in self._children[order[-1]]:
                waiting[child] -= 1
                if not waiting[child]:
                    heappush(ready, child)
        return tuple(order)

    @cached_property
    def _extension(self) -> tuple[list[Edge], list[str]]:
        return extension(self)

    @cached_property
    def _dag(self) -> Graph:
        return self.with_directed(self._extension[0]) if self.undirected else self

    @cached_property
    def _cpdag(self) -> Graph:
        """Of a DAG."""
        parents, near = self._parents, self._neighbours
        colliding = {(a, z) for a, z in self.directed if len(parents[z] - near[a]) > 1}
        pattern = Graph(self.nodes, colliding, set(self.directed) - colliding)
        vars(pattern)["_neighbours"] = near
        return pattern.meek()[0]._known_as_mpdag()

    @cached_property
    def _mag(self) -> Graph:
        """Knowledge can leave circles that cannot be settled all at once. They are then settled in turn."""
        try:
            return self._settled_at_once()
        except SnapvizError:
            pag: Graph | None = self
            while pag and (pag.nondirected or pag.partly_directed):
                pag = pag._with_a_circle_settled()
            if pag is None:
                raise
            return replace(pag, kind=Kind.MAG)

    def _with_a_circle_settled(self) -> Graph | None:
        for shapes in suppositions(self, self.shapes):
            with suppress(SnapvizError):  # of a cycle
                return Graph(self.nodes, **shapes, kind=Kind.PAG)
        return None

    def _settled_at_once(self) -> Graph:
        """o→ becomes →, and o–o is directed with no cycle and no new collider (Zhang 2008)."""
        directed = self.directed + self.partly_directed
        chosen, stuck = extension(Graph(self.nodes, directed, self.nondirected, self.bidirected))
        if stuck:
            raise SnapvizError(
                f"The circles among {listed(stuck, quote=True)} cannot be settled without a cycle or a new "
                "collider. Settle some of them yourself."
            )
        return Graph(self.nodes, [*directed, *chosen], bidirected=self.bidirected, kind=Kind.MAG)


def require_graph(graph: object, what: str = "The graph") -> None:
    if not isinstance(graph, Graph):
        raise SnapvizError(
            f"{what} must be a snapviz.Graph, not a {type(graph).__name__}. "
            "Use a run's `graph`, read one from text with `parse_graph`, or make one with "
            "Graph(nodes, directed, undirected) or Graph.from_dict."
        )


class _ByNode(dict[str, Any]):
    def __missing__(self, node: str) -> Any:
        raise unknown_name(node, self, "node")
