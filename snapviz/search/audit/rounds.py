"""The audit's rounds: widen the working set by Markov blankets, search it, and repeat until it settles."""

from collections.abc import Iterable, Sequence

import numpy as np

from snapviz.data.notices import Notice, Topic
from snapviz.data.table import Table
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.progress import SILENT, Progress
from snapviz.search.audit.dag_search import STAGE, DagSearch, most_work
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import markov_blanket
from snapviz.trace.record import AuditRecord, AuditRound, Recall
from snapviz.words import listed

KICKS_PER_ANCESTOR = 10  # in a row without gain, before the search is taken to have settled
FEW = 25  # fewer ancestors than this get as many kicks, since a poor graph may be why they are few
WALKS_PER_ANCESTOR = 20
FULL_SEARCHES = 5  # all rounds together may do this many times the most work of one
LEAST_GAIN = 1e-3  # in score, for restarts to go on around new ancestors
EXHAUSTED = Notice(
    Topic.LIMIT,
    (),
    "The columns are so densely related that the audit reached its limit of work. A better graph may exist, "
    "and the intervals may understate the doubt. Hidden common causes make a table look like this. Leave out "
    "columns that cannot matter, or add time tiers.",
)

STRONG = 14.0  # a difference in score of odds of 1,000 to 1
NO_SIGN = 3.84  # a smaller χ² has p > 0.05
KICKS_PER_NODE = 3
MOST_CHECKED = 5


def audit(
    table: Table,
    targets: Sequence[str],
    survivors: Sequence[str],
    knowledge: Knowledge,
    nonlinear: bool = False,
    seed: int = 0,
    progress: Progress = SILENT,
) -> AuditRecord:
    """Find the targets' possible ancestors and the graph on them, starting from SNAP's survivors."""
    scorer = Scorer(table, nonlinear, len(knowledge.required))
    blankets = _Blankets(scorer, knowledge, progress)
    order, ancestors = sorted(survivors), tuple(sorted(survivors))
    rounds: list[AuditRound] = []
    added = blankets.new_members(ancestors, order)
    exhausted = False  # once restarts have run out of work, later rounds make do without them
    work_left = FULL_SEARCHES * most_work(scorer)
    while True:
        order = [*(recall.node for recall in reversed(added)), *order]
        search = DagSearch(scorer, order, targets, knowledge, seed + len(rounds), progress)
        graph, ancestors = _conclude(search, targets, knowledge)
        more, restarts, settled = blankets.new_members(ancestors, order), 0, None
        while not more and settled != ancestors:
            settled, score = ancestors, search.score
            if not exhausted:
                restarts += search.restart(
                    ancestors, KICKS_PER_ANCESTOR * max(len(ancestors), min(len(order), FEW))
                )
            search.look_for_rivals(ancestors, WALKS_PER_ANCESTOR * len(ancestors))
            # Even without a gain the graph may be another, since restarts accept ties between classes.
            graph, ancestors = _conclude(search, targets, knowledge)
            more = blankets.new_members(ancestors, order)
            exhausted = exhausted or search.exhausted
            if exhausted or search.score <= score + LEAST_GAIN:
                break
        rounds.append(AuditRound(added, graph, ancestors, restarts))
        work_left -= search.work
        if not more or work_left < 0:
            break
        order, added = search.order, more
    notices = disputes(scorer, search, knowledge, seed, progress) if knowledge else []
    notices += [EXHAUSTED] if exhausted or more else []
    support, rivals = search.support(), search.rivals()
    return AuditRecord(scorer.name, scorer.edge_penalty, tuple(rounds), support, rivals, tuple(notices))


def equivalence_class(dag: Graph, knowledge: Knowledge) -> Graph:
    """Return the DAG's CPDAG with the directions that the knowledge adds."""
    cpdag = dag.cpdag()
    return cpdag.orient(knowledge.orientations(cpdag)) if knowledge else cpdag


def _conclude(
    search: DagSearch, targets: Sequence[str], knowledge: Knowledge
) -> tuple[Graph, tuple[str, ...]]:
    graph = equivalence_class(search.dag(), knowledge)
    return graph, tuple(sorted(graph.possible_ancestors(targets)))


class _Blankets:
    """Looks at each node's Markov blanket once."""

    def __init__(self, scorer: Scorer, knowledge: Knowledge, progress: Progress) -> None:
        self._table, self._score, self._progress = scorer.table, scorer.on(), progress
        self._required = knowledge.required
        self._members = np.empty(min(scorer.most_parents, len(self._table.names) - 1), np.int64)
        self._gains = np.empty(len(self._table.names))
        self._seen: set[str] = set()

    def new_members(self, nodes: Iterable[str], working: Iterable[str]) -> tuple[Recall, ...]:
        """Return those in the nodes' blankets that are not yet at work, each with its best reason."""
        at_work, fresh = set(working), sorted(set(nodes) - self._seen)
        self._seen.update(fresh)
        found: dict[str, Recall] = {}
        for done, node in enumerate(fresh):
            self._progress.update(STAGE, done / len(fresh))
            for recall in self._blanket(node):
                if recall.node not in at_work and recall.gain > found.setdefault(recall.node, recall).gain:
                    found[recall.node] = recall
        return tuple(sorted(found.values(), key=lambda recall: (-round(recall.gain, 4), recall.node)))

    def _blanket(self, node: str) -> list[Recall]:
        size = markov_blanket(self._score, self._table.index(node), self._members, self._gains)
        gains = {self._table.names[self._members[i]]: float(self._gains[i]) for i in range(size)}
        gains = {parent: 0.0 for parent, child in self._required if child == node} | gains
        return [Recall(name, node, gain) for name, gain in gains.items()]


def disputes(
    scorer: Scorer, search: DagSearch, knowledge: Knowledge, seed: int, progress: Progress
) -> list[Notice]:
    """Return a notice for the forbidden edges that the data call for, and one for required ones they lack."""

    def searched(order: Sequence[str], forbidden: list[tuple[str, str]], around: Sequence[str]) -> DagSearch:
        again = DagSearch(scorer, order, [], Knowledge(forbidden=forbidden), seed, progress)
        again.restart(around, KICKS_PER_NODE * len(order))
        return again

    free = searched(search.order, [], search.names)
    strong = sorted((edge for edge in free.support() if edge.gain > STRONG), key=lambda edge: -edge.gain)
    suspects = [(edge.parent, edge.child) for edge in strong if knowledge.forbids(edge.parent, edge.child)]
    graph, wanted = free.dag().cpdag(), []
    suspects = [(a, b) for a, b in suspects if knowledge.forbids(b, a) or a in graph.parents(b)]
    # An edge is to blame only if forbidding it alone costs much.
    for a, b in suspects[:MOST_CHECKED] if free.score - search.score > STRONG else []:
        both = knowledge.forbids(b, a)
        if free.score - searched(free.order, [(a, b), (b, a)] if both else [(a, b)], (a, b)).score > STRONG:
            wanted.append(f"an edge between '{a}' and '{b}'" if both else f"'{a}' → '{b}'")
    idle = [
        f"'{edge.parent}' → '{edge.child}'"
        for edge in search.support()
        if knowledge.requires(edge.parent, edge.child)
        and edge.gain + scorer.edge_penalty < NO_SIGN
        and not graph.adjacent(edge.parent, edge.child)
    ]
    notices = []
    if wanted:
        notices.append(
            f"The data dispute the background knowledge: they are fitted far better with {listed(wanted)}, "
            "which it forbids. The result obeys the knowledge. Check that it is right; a hidden common "
            "cause, or a relation that is far from linear, can look the same."
        )
    if idle:
        notices.append(
            f"The data show no clear sign of {listed(idle, most=3)}, which the background knowledge "
            "requires. The result obeys the knowledge."
        )
    return [Notice(Topic.DISPUTE, (), text) for text in notices]
