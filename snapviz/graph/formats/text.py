"""What the text formats share: a builder whose errors name their line, and ways of spelling awkward names."""

import re
from typing import NamedTuple

from snapviz.errors import SnapvizError
from snapviz.graph.mixed import Graph

SHOWN = 60  # characters of a faulty line
CONTROL = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"  # what no text format can be trusted with

MOST_EDGES = 200_000
UNMEASURED = "snapviz assumes that every variable is measured"
UNSELECTED = "snapviz assumes that no variable decides which rows are in the table"


class Drawing(NamedTuple):
    """A graph, with the exposures and then the outcomes if its text marks both."""

    graph: Graph
    targets: tuple[str, ...] = ()


def line_error(number: int, line: str, problem: str) -> SnapvizError:
    shown = "".join(c if c.isprintable() else " " for c in line.strip()[: SHOWN + 1])
    if len(shown) > SHOWN:
        shown = shown[:SHOWN] + "…"
    return SnapvizError(f"Cannot read line {number} ('{shown}'): {problem}.")


def lines_of(text: str) -> list[tuple[int, str]]:
    """Return the lines that are not blank, stripped, each with its number."""
    numbered = enumerate(text.removeprefix("\ufeff").split("\n"), start=1)
    return [(number, line.strip()) for number, line in numbered if line.strip()]


def percent_encode(name: str, unsafe: str = CONTROL) -> str:
    """Write what matches `unsafe` as in a URL. Different names stay different.

    >>> percent_encode("dose (mg)", " "), percent_encode("fat%", " "), percent_encode("a%20b", " ")
    ('dose%20(mg)', 'fat%', 'a%2520b')
    """
    return re.sub(
        f"{unsafe}|%(?=[0-9A-F]{{2}})",
        lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogatepass")),
        name,
    )


def percent_decode(word: str) -> str:
    def decode(found: re.Match[str]) -> str:
        try:
            return bytes.fromhex(found[0].replace("%", "")).decode(errors="surrogatepass")
        except UnicodeDecodeError:
            return found[0]

    return re.sub("(?:%[0-9A-F]{2})+", decode, word)


def tetrad_word(name: str) -> str:
    """Spell a name without what Tetrad takes for a separator, wildcard, quote, comment, mark or keyword."""
    unsafe = rf"""{CONTROL}|[\s,;*"]|^[/#(\[]|^(?i:(?=(?:addtemporal|forbiddirect|requiredirect)\Z))."""
    return percent_encode(name, unsafe) or '""'


def tetrad_name(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] == '"' else percent_decode(word)


class Builder:
    def __init__(self, text: str) -> None:
        self.line = 1  # the one being read
        self._text = text
        self._nodes: set[str] = set()
        self._edges: dict[frozenset[str], tuple[tuple[str, str, str], int]] = {}
        self._drawn = 0

    def error(self, problem: str) -> SnapvizError:
        return line_error(self.line, self._text.split("\n")[self.line - 1], problem)

    def add_node(self, name: str) -> None:
        self._nodes.add(name)

    def add_edge(self, a: str, arrow: str, b: str) -> None:
        """Add an edge whose arrow is ->, <-, -- or <->. Saying the same thing twice is harmless."""
        if a == b:
            raise self.error(f"an edge joins '{a}' to itself. Remove it")
        self._drawn += 1
        if self._drawn > MOST_EDGES:
            raise self.error(f"a graph may have at most {MOST_EDGES:,} edges. Cut it down")
        if arrow == "<-" or (arrow != "->" and a > b):
            a, b = b, a
        edge = a, "->" if arrow == "<-" else arrow, b
        earlier, line = self._edges.setdefault(frozenset((a, b)), (edge, self.line))
        if earlier != edge:
            raise self.error(f"line {line} joins '{a}' and '{b}' in another way. Keep one of the two edges")
        self._nodes.update((a, b))

    def graph(self) -> Graph:
        edges = [edge for edge, _ in self._edges.values()]
        arrows, lines, conflicts = (
            [(a, b) for a, arrow, b in edges if arrow == kind] for kind in ("->", "--", "<->")
        )
        return Graph(self._nodes, arrows, lines, conflicts)
