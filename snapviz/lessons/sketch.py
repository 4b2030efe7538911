"""A student's own graph, as text and as a picture. Whichever is edited, the other follows."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from snapviz.errors import SnapvizError
from snapviz.graph.edges import Edge
from snapviz.graph.formats.api import MOST_CHARACTERS, parse_graph
from snapviz.graph.formats.edge_list import ARROWS, TOKEN
from snapviz.graph.mixed import Graph
from snapviz.lessons.lesson import Example

MOST_NODES = 40
STARTER = Example(
    parse_graph("clinic -> dose <- age -> response; dose -> response -> checkups <- distance"),
    ("dose", "response"),
    audit=True,
)


def to_text(graph: Graph) -> str:
    """Write a graph as it would be typed.

    >>> print(to_text(Graph(["age", "dose (mg)", "sex"], [("age", "dose (mg)")])))
    age -> "dose (mg)"
    sex
    """

    def spelt(name: str) -> str:
        return name if re.fullmatch(r"\w+", name) else '"' + name.replace('"', '""') + '"'

    arrows = [*graph.directed, *graph.bidirected, *((b, a) for a, b in graph.bidirected)]
    lines = [f"{spelt(a)} -> {spelt(b)}" for a, b in arrows]
    return "\n".join(lines + [spelt(node) for node in graph.nodes if not graph.neighbours(node)])


def read_graph(text: str) -> Graph:
    """Read a graph that can be shown, though it may have a cycle.

    A graph has one edge for a pair, so a cycle of two is held as an edge with two heads.
    """
    try:
        graph = parse_graph(text) if text.strip() else Graph([])
    except SnapvizError:
        with suppress(SnapvizError):
            if len(text) <= MOST_CHARACTERS and (graph := _arrow_by_arrow(text)).bidirected:
                return _small(graph)
        raise
    if loose := graph.undirected + graph.bidirected:
        raise SnapvizError(
            f"Every edge of a true graph has one direction, but {graph.path_text(loose[0])} does not. "
            "Write it with ->."
        )
    return _small(graph)


def _arrow_by_arrow(text: str) -> Graph:
    nodes: set[str] = set()
    arrows: set[Edge] = set()
    for line in text.splitlines():
        words = [word.strip() for word in TOKEN.findall(line) if word.strip()]
        for place, word in enumerate(words):
            if word in ARROWS:
                arrows.update(parse_graph(" ".join(words[place - 1 : place + 2])).directed)
            elif word not in (";", ",") and not ARROWS.keys() & words[max(place - 1, 0) : place + 2]:
                nodes.update(parse_graph(word).nodes)
    both = {(a, b) for a, b in arrows if (b, a) in arrows}
    return Graph(nodes.union(*arrows), arrows - both, bidirected=both)


def _small(graph: Graph) -> Graph:
    if len(graph.nodes) > MOST_NODES:
        raise SnapvizError(
            f"The graph has {len(graph.nodes):,} variables, and a drawing may have {MOST_NODES}. Remove some."
        )
    return graph


@dataclass
class Sketch:
    """`graph` may have a cycle, so that it can be shown and mended. `problem` then says why nothing runs."""

    example: Example
    text: str
    unread: str | None = None  # why the last edit could not be taken
    linked_step: int | None = None

    @classmethod
    def of(cls, example: Example, step: int | None = None) -> "Sketch":
        return cls(example, to_text(example.dag), linked_step=step)

    @property
    def graph(self) -> Graph:
        return self.example.dag

    @property
    def cycle(self) -> list[Edge]:
        return list(self.graph.bidirected or pairwise(self.graph.find_cycle() or ()))

    @property
    def problem(self) -> str | None:
        if self.graph.bidirected and not self.unread:
            a, b = self.graph.bidirected[0]
            return f"The graph has a cycle: {a} → {b} → {a}. Remove one of these edges."
        return self.unread or self.graph.flaw

    def type(self, text: str) -> None:
        self.text = text
        try:
            self._take(read_graph(text))
        except SnapvizError as error:
            self.unread = str(error)

    def draw(self, graph: Graph) -> None:
        try:
            self._take(_small(graph))
            self.text = to_text(graph)
        except SnapvizError as error:
            self.unread = str(error)

    def change(self, **settings: Any) -> None:
        """Change any of targets, k, rows, seed and audit."""
        self.example, self.linked_step = replace(self.example, **settings), None

    def _take(self, graph: Graph) -> None:
        self.unread = None
        if graph != self.graph:
            targets = tuple(name for name in self.example.targets if name in graph.nodes)
            weights = self.example.weights if graph.directed == self.graph.directed else ()
            self.change(dag=graph, targets=targets, weights=weights)
