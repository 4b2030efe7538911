"""Which columns came before a treatment and which after: by what is known, or else by the audit's graph."""

from collections.abc import Sequence
from typing import NamedTuple

from snapviz.data.table import Table
from snapviz.graph.knowledge import Knowledge
from snapviz.search.audit.followers import followers
from snapviz.trace.record import Trace


class Placement(NamedTuple):
    """A column that is in none of these is never adjusted for."""

    safe: frozenset[str]  # known to be earlier, or no descendant in the graph
    tied: frozenset[str]  # those of `safe` that the graph could as well have after the treatment
    mediating: frozenset[str]  # after the treatment, but not after the outcome, by the graph alone
    trailing: frozenset[str]  # after the outcome, by the graph alone


def place_columns(table: Table, trace: Trace, timings: Sequence[Knowledge], x: str, y: str) -> Placement:
    assert trace.audit is not None
    graph, others = trace.audit.rounds[-1].graph, frozenset(table.names) - {x, y}
    before = {z for z in others if any(known.earlier(z, x) for known in timings)}
    after = {
        z for z in others if any(_later_tier(known, z, x) or _later_tier(known, z, y) for known in timings)
    }
    free = others - before - after
    if not free:
        return Placement(frozenset(before), *[frozenset[str]()] * 3)

    def beyond(nodes: frozenset[str]) -> frozenset[str]:
        # The blankets of the targets lie in the working set, so nothing outside it follows them directly.
        return free & (nodes | followers(table, trace, nodes - before - {x, y}))

    later = beyond(graph.descendants([x, y, *after.intersection(graph.nodes)]))
    trailing = beyond(graph.descendants(y))
    tied = beyond(graph.possible_descendants([x, y])) - later
    if any(x in known.exogenous for known in timings):  # then whatever is related to it follows it
        return Placement(frozenset(before | (free - later - tied)), *[frozenset[str]()] * 3)
    return Placement(frozenset(before | (free - later)), tied, later - trailing, trailing)


def _later_tier(known: Knowledge, late: str, early: str) -> bool:
    first, second = known.tier_of(early), known.tier_of(late)
    return first is not None and second is not None and first < second
