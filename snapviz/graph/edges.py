"""The marks that an edge has at its ends, which edges each kind of graph may have, and checking them."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

import numpy as np

from snapviz.errors import SnapvizError, unknown_name

Edge = tuple[str, str]


class Mark(Enum):
    TAIL = auto()
    ARROW = auto()
    CIRCLE = auto()  # a tail in some graphs of the class, and an arrowhead in others
    UNKNOWN = auto()  # nobody has looked, so there may be no edge at all


class Shape(NamedTuple):
    """The marks at a and at b of an edge (a, b), and how it is written from a and from b."""

    marks: tuple[Mark, Mark]
    symbols: tuple[str, str]

    @property
    def symmetric(self) -> bool:
        return self.marks[0] is self.marks[1]


SHAPES = {
    "directed": Shape((Mark.TAIL, Mark.ARROW), ("→", "←")),
    "undirected": Shape((Mark.TAIL, Mark.TAIL), ("–", "–")),
    "bidirected": Shape((Mark.ARROW, Mark.ARROW), ("↔", "↔")),
    "partly_directed": Shape((Mark.CIRCLE, Mark.ARROW), ("o→", "←o")),
    "nondirected": Shape((Mark.CIRCLE, Mark.CIRCLE), ("o–o", "o–o")),
    "unknown": Shape((Mark.UNKNOWN, Mark.UNKNOWN), ("?–?", "?–?")),
}


class Kind(StrEnum):
    PDAG = auto()  # nothing is hidden: a DAG, CPDAG, MPDAG or step of a search. There ↔ is a conflict
    ADMG = auto()  # ↔ is a hidden common cause, which may stand beside →
    MAG = auto()  # ↔ says that neither end causes the other, so a hidden cause joins them
    PAG = auto()  # the marks on which all equivalent MAGs agree, and circles for the rest


ALLOWED = {
    Kind.PDAG: {"directed", "undirected", "bidirected", "unknown"},
    Kind.ADMG: {"directed", "bidirected"},
    Kind.MAG: {"directed", "bidirected"},
    Kind.PAG: {"directed", "bidirected", "partly_directed", "nondirected"},
}


def checked_kind(kind: object) -> Kind:
    if (name := str(kind).lower()) not in ALLOWED:
        raise unknown_name(kind, Kind, "kind of graph")
    return Kind(name)


def checked_shapes(given: Mapping[str, Any], nodes: set[str], kind: Kind) -> dict[str, tuple[Edge, ...]]:
    """Return the sorted edges of each shape, having checked that a graph of this kind may have them."""
    found: dict[str, tuple[Edge, ...]] = dict.fromkeys(SHAPES, ())
    joined: set[Edge] = set()
    for shape, items in given.items():
        if not (edges := checked_edges(items, nodes)):
            continue
        if shape not in ALLOWED[kind]:
            a, b = min(edges)
            raise SnapvizError(
                f"A graph of kind '{kind}' cannot have the edge {a} {SHAPES[shape].symbols[0]} {b}. "
                "Change the edge, or the kind."
            )
        pairs = set(map(unordered, edges))
        if not SHAPES[shape].symmetric and len(pairs) < len(edges):
            a, b = min(edge for edge in edges if edge[::-1] in edges)
            raise SnapvizError(cycle_text([a, b, a]))
        if kind is not Kind.ADMG and (twice := pairs & joined):
            a, b = min(twice)
            raise SnapvizError(f"Two kinds of edge join '{a}' and '{b}'. Keep one of them.")
        joined |= pairs
        found[shape] = tuple(sorted(pairs if SHAPES[shape].symmetric else edges))
    return found


def unordered(edge: Edge) -> Edge:
    return edge if edge[0] < edge[1] else (edge[1], edge[0])


def cycle_text(cycle: Sequence[str]) -> str:
    return f"The graph has a cycle: {' → '.join(cycle)}. Remove or reverse one of these edges."


def checked_list(items: Iterable[Any], what: str) -> Iterable[Any]:
    if not isinstance(items, Iterable):
        raise SnapvizError(f"Give the {what} of a graph as a list, not as {items!r}.")
    return items


def checked_edges(edges: Iterable[Sequence[str]], nodes: set[str] | dict[str, int]) -> set[Edge]:
    found = set()
    for edge in checked_list(edges, "edges"):
        if not isinstance(edge, (tuple, list, np.ndarray)) or len(edge) != 2:
            raise SnapvizError(f"{edge!r} is not an edge. Give a list of pairs, such as [('a', 'b')].")
        a, b = str(edge[0]), str(edge[1])
        if a not in nodes or b not in nodes:
            raise unknown_name(b if a in nodes else a, nodes, "node")
        if a == b:
            raise SnapvizError(f"An edge joins '{a}' to itself, which is a cycle. Remove it.")
        found.add((a, b))
    return found
