"""Read a graph from text in any known format, and write one in the format asked for."""

import re
from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from snapviz.errors import SnapvizError, unknown_name
from snapviz.graph.edges import SHAPES, Kind
from snapviz.graph.formats.dagitty import OPENING as DAGITTY_OPENING
from snapviz.graph.formats.dagitty import SYNTAX, read_dagitty, write_dagitty
from snapviz.graph.formats.edge_list import CIRCLE, QUOTED, read_edge_list, runs_edges_together, statements
from snapviz.graph.formats.tetrad import OPENING as TETRAD_OPENING
from snapviz.graph.formats.tetrad import read_tetrad, write_tetrad
from snapviz.graph.formats.text import Drawing, percent_encode
from snapviz.graph.mixed import Graph

if TYPE_CHECKING:
    import networkx


MOST_CHARACTERS = 2_000_000


def write_dot(graph: Graph) -> str:
    word = {name: _quoted(name) for name in graph.nodes}
    kinds = {
        "": graph.directed,
        " [dir=none]": graph.undirected,
        " [dir=both, style=dashed]": graph.bidirected,
    }
    lines = [
        *(f"{node} [label={node.replace('&', '&amp;')}]" for node in word.values()),  # labels read entities
        *(f"{word[a]} -> {word[b]}{style}" for style, edges in kinds.items() for a, b in edges),
    ]
    return "\n".join(["digraph {", *(f"  {line};" for line in lines), "}\n"])


def _quoted(name: str) -> str:
    return '"' + percent_encode(name).replace("\\", "\\\\").replace('"', '\\"') + '"'


def to_networkx(graph: Graph) -> "networkx.DiGraph":
    """Return a DiGraph whose arcs have a `kind`. An undirected or bidirected edge is an arc each way."""
    import networkx

    network = networkx.MultiDiGraph() if graph.kind is Kind.ADMG else networkx.DiGraph()
    network.add_nodes_from(graph.nodes)
    for shape, edges in graph.shapes.items():
        arcs = (arc for a, b in edges for arc in [(a, b), (b, a)][: 1 + SHAPES[shape].symmetric])
        network.add_edges_from(arcs, kind=shape)
    return network


def write_graphml(graph: Graph) -> str:
    import networkx

    file = BytesIO()
    networkx.write_graphml_xml(networkx.relabel_nodes(to_networkx(graph), percent_encode), file)
    return file.getvalue().decode()


class Format(NamedTuple):
    title: str
    suffix: str
    mime: str
    write: Callable[[Graph], str]


FORMATS = {
    "dagitty": Format("DAGitty", ".dagitty", "text/plain", write_dagitty),
    "tetrad": Format("Tetrad", ".txt", "text/plain", write_tetrad),
    "dot": Format("DOT (Graphviz)", ".dot", "text/vnd.graphviz", write_dot),
    "graphml": Format("GraphML", ".graphml", "application/xml", write_graphml),
}


def write_graph(graph: Graph, format: str) -> str:
    """Write the graph as "dagitty", "tetrad", "dot" or "graphml"."""
    if (key := str(format).lower()) not in FORMATS:
        raise unknown_name(format, FORMATS, "graph format")
    if graph.kind is not Kind.PDAG or graph.unknown:
        raise SnapvizError(
            "Hidden causes and unknown edges cannot be written as text. Use `graph.to_dict()`."
        )
    return FORMATS[key].write(graph)


def parse_graph(text: str) -> Graph:
    """Read DAGitty text, Tetrad text or an edge list. The graph may still have a cycle: see `Graph.flaw`.

    >>> parse_graph("dose -> response <- age") == parse_graph("dag { {dose age} -> response }")
    True
    """
    return parse_drawing(text).graph


def parse_drawing(text: str) -> Drawing:
    """Like `parse_graph`, with the targets that the text marks.

    >>> parse_drawing("y [outcome] x [exposure] x -> y").targets
    ('x', 'y')
    """
    if len(text) > MOST_CHARACTERS:
        raise SnapvizError(f"A graph's text may have at most {MOST_CHARACTERS:,} characters. Cut it down.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)  # a fence of Markdown
    if '"' not in text:
        text = re.sub("[“”]", '"', text)
    if DAGITTY_OPENING.match(text):
        return read_dagitty(text)
    if TETRAD_OPENING.match(text):
        return Drawing(read_tetrad(text))
    lines = dict(statements(text))
    unquoted = "\n".join(re.sub(QUOTED, "", line) for line in lines.values())
    if not CIRCLE.search(unquoted) and (SYNTAX.search(unquoted) or runs_edges_together(text)):
        drawing = read_dagitty("\n".join(lines.get(number, "") for number in range(1, max(lines) + 1)))
    else:
        drawing = Drawing(read_edge_list(text))
    if not drawing.graph.nodes:
        raise SnapvizError("There is no graph here. Write one edge on each line, as in 'dose -> response'.")
    return drawing
