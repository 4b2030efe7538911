"""Tetrad's graph text, which causal-learn also prints, and its knowledge file."""

import re
from collections.abc import Iterable
from typing import Any

from snapviz.errors import SnapvizError
from snapviz.graph.formats.text import (
    MOST_EDGES,
    UNMEASURED,
    UNSELECTED,
    Builder,
    line_error,
    lines_of,
    tetrad_name,
    tetrad_word,
)
from snapviz.graph.mixed import Graph

# The list of nodes may be left off, and so may its heading.
OPENING = re.compile(r"\s*(Graph (Nodes|Edges):|[0-9]+\.\s+\S+\s+[-<o]-[->o]\s)", re.I)
ARROWS = {"-->": "->", "<--": "<-", "---": "--", "<->": "<->"}

SECTIONS = {"addtemporal": "tiers", "forbiddirect": "forbidden", "requiredirect": "required"}
EXOGENOUS = "// nothing causes:"  # a comment to Tetrad, which has no word for it


def write_tetrad(graph: Graph) -> str:
    word = {name: tetrad_word(name) for name in graph.nodes}
    kinds = {"-->": graph.directed, "---": graph.undirected, "<->": graph.bidirected}
    edges = [f"{word[a]} {arrow} {word[b]}" for arrow, pairs in kinds.items() for a, b in pairs]
    numbered = [f"{number}. {edge}" for number, edge in enumerate(edges, start=1)]
    return "\n".join(["Graph Nodes:", ";".join(word.values()), "", "Graph Edges:", *numbered, ""])


def read_tetrad(text: str) -> Graph:
    builder, nodes = Builder(text), set()
    listed = bool(re.match(r"\s*Graph Nodes:", text, re.I))
    in_edges = not listed
    for number, line in lines_of(text):
        builder.line = number
        if heading := re.match(r"Graph (Nodes|Edges):", line, re.I):
            in_edges, line = heading[1].lower() == "edges", line[heading.end() :].strip()
        if not line:
            continue
        if not in_edges:
            for word in filter(None, (word.strip() for word in re.split("[;,]", line))):
                if word[0] + word[-1] == "()":
                    raise builder.error(f"brackets mark a variable as latent, but {UNMEASURED}. Remove them")
                if word[0] + word[-1] == "[]":
                    raise builder.error(f"square brackets mark selection, but {UNSELECTED}. Remove them")
                if len(word.split()) > 1:
                    raise builder.error("expected names with ';' between them, or 'Graph Edges:'")
                nodes.add(tetrad_name(word))
                builder.add_node(tetrad_name(word))
        elif re.match(r"(Graph|Graph Node) Attributes:|[A-Za-z ]{1,30} triples\b.*:$", line):
            break
        else:
            builder.add_edge(*_edge(line, nodes if listed else None, builder))
    return builder.graph()


def _edge(line: str, nodes: set[str] | None, builder: Builder) -> tuple[str, str, str]:
    """Read `1. a --> b`, passing over any remarks after it."""
    found = re.match(r"(?:[0-9]+\.\s+)?(\S+)\s+([-<o]-[->o])\s+(\S+)", line)
    if found is None:
        raise builder.error("expected an edge, as in '1. a --> b' or '2. b --- c'")
    if found[2] not in ARROWS:
        raise builder.error(f"'{found[2]}' allows a hidden cause, but {UNMEASURED}. Use '-->' or '---'")
    if nodes is None and not re.fullmatch(r"(\s+(dd|pd|nl|pl|\[.*))*", line[found.end() :]):
        raise builder.error("expected nothing after the edge. Write a space in a name as %20")
    a, b = tetrad_name(found[1]), tetrad_name(found[3])
    for name in (a, b):
        if nodes is not None and name not in nodes:
            raise builder.error(f"'{name}' is not under 'Graph Nodes:'. Add it there, or check its spelling")
    return a, ARROWS[found[2]], b


def write_knowledge(parts: dict[str, list[Any]], names: Iterable[str]) -> str:
    def words(group: Iterable[str]) -> str:
        return " ".join(tetrad_word(name) for name in group)

    lines = ["/knowledge"]
    if parts["exogenous"]:
        lines.append(f"{EXOGENOUS} {words(parts['exogenous'])}")
    lines.append("addtemporal")
    for position, tier in enumerate(parts["tiers"]):
        star = "*" if position in parts["no_edges_within"] else ""
        lines.append(f"{position + 1}{star} {words(tier)}".rstrip())
    into_exogenous = [[a, b] for b in parts["exogenous"] for a in sorted(names) if a != b]
    lines += ["", "forbiddirect", *dict.fromkeys(map(words, parts["forbidden"] + into_exogenous))]
    lines += ["", "requiredirect", *map(words, parts["required"])]
    return "\n".join(lines) + "\n"


def read_knowledge(text: str) -> dict[str, Any]:
    tiers: dict[int, list[str]] = {}
    marks: dict[int, str] = {}
    edges: dict[str, list[list[str]]] = {"forbidden": [], "required": []}
    exogenous: list[str] = []
    section, commas = None, False
    lines = lines_of(text)
    if not lines:
        raise SnapvizError("The knowledge file is empty. A Tetrad knowledge file starts with '/knowledge'.")
    for number, line in lines:
        if line.startswith(EXOGENOUS):
            exogenous += _names(line.removeprefix(EXOGENOUS))
        elif line.startswith(("//", "#")):
            continue
        elif heading := re.fullmatch(r"/knowledge(\s+comma)?", line, re.I):
            commas = bool(heading[1])
        elif line.lower() in SECTIONS:
            section = SECTIONS[line.lower()]
        elif section is None:
            raise line_error(number, line, "expected 'addtemporal', 'forbiddirect' or 'requiredirect' first")
        elif section == "tiers":
            found = re.fullmatch(r"([0-9]{1,6})([*-]{0,2})([\s,].*)?", line)
            if found is None:
                raise line_error(
                    number, line, "a tier is its number and then names, as in '1 age sex' or '2* dose'"
                )
            tiers.setdefault(int(found[1]), []).extend(_names(found[3] or "", commas))
            marks[int(found[1])] = marks.get(int(found[1]), "") + found[2]
        else:
            edge = _names(line, commas)
            if len(edge) != 2 or edge[0] == edge[1]:
                raise line_error(number, line, "an edge is two different names, as in 'cause effect'")
            edges[section].append(edge)
    order = sorted(tiers)
    for position, label in enumerate(order):
        if "-" in marks[label]:  # this tier causes only the next
            later = [name for other in order[position + 2 :] for name in tiers[other]]
            if len(edges["forbidden"]) + len(tiers[label]) * len(later) > MOST_EDGES:
                raise SnapvizError(f"The '-' on tier {label} forbids over {MOST_EDGES:,} edges. Remove it.")
            edges["forbidden"] += [[a, b] for a in tiers[label] for b in later if a != b]
    return {
        "tiers": [tiers[label] for label in order],
        "forbidden": [edge for edge in edges["forbidden"] if edge[1] not in exogenous],
        "required": edges["required"],
        "exogenous": exogenous,
        "no_edges_within": [position for position, label in enumerate(order) if "*" in marks[label]],
    }


def _names(text: str, only_commas: bool = False) -> list[str]:
    """Split at commas and spaces, but not within double quotes."""
    words = re.findall(r'"[^"]*"|[^\s,][^,]*' if only_commas else r'"[^"]*"|[^\s,]+', text)
    return [tetrad_name(word.rstrip()) for word in words]
