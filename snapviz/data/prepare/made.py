"""Columns that cleaning made, such as a date's weekday, stand wherever their source column does."""

from collections.abc import Iterable
from itertools import product

from snapviz.data.table import Table
from snapviz.graph.edges import Edge
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph


def with_parts(names: Iterable[str], table: Table) -> list[str]:
    sources = list(names)
    return [*sources, *(made for made, source in table.made_from.items() if source in sources)]


def _between_parts(edges: Iterable[Edge], table: Table) -> list[Edge]:
    return [
        edge
        for a, b in edges
        for edge in product(with_parts([a], table), with_parts([b], table))
        if edge[0] != edge[1]
    ]


def for_made_columns(knowledge: Knowledge, table: Table) -> Knowledge:
    """Also add that nothing causes the calendar, unless an edge into it is required."""
    if not table.made_from and not table.exogenous:
        return knowledge
    caused = with_parts((head for _, head in knowledge.required), table)
    placed = {name for tier in knowledge.tiers for name in tier}
    return Knowledge(
        [[*tier, *(set(with_parts(tier, table)) - placed)] for tier in knowledge.tiers],
        set(_between_parts(knowledge.forbidden, table)).difference(knowledge.required),
        knowledge.required,
        {*with_parts(knowledge.exogenous, table), *table.exogenous}.difference(caused),
        knowledge.no_edges_within,
    )


def with_made_columns(graph: Graph, table: Table) -> Graph:
    """Give each made column the arrows of its source, unless that has an edge which is not an arrow."""
    unsure = {name for edge in graph.undirected + graph.bidirected for name in edge}
    made = {
        name for name, source in table.made_from.items() if source in graph.nodes and source not in unsure
    }
    if not (made := made.difference(graph.nodes)):
        return graph
    nodes = {*graph.nodes, *made}
    added = [
        edge
        for edge in _between_parts(graph.directed, table)
        if nodes.issuperset(edge) and made.intersection(edge)
    ]
    added += [(name, table.made_from[name]) for name in made]
    return Graph(nodes, [*graph.directed, *added], graph.undirected, graph.bidirected)
