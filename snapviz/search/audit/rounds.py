"""The audit's rounds: widen the working set by Markov blankets, search it, and repeat until it settles."""

from collections.abc import Iterable, Sequence

from snapviz.data.notices import Notice, Topic
from snapviz.data.table import Table
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.progress import SILENT, Progress
from snapviz.search.audit.dag_search import STAGE, Allowance, DagSearch, background
from snapviz.search.audit.disputes import disputes
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import markov_blanket
from snapviz.trace.record import AuditRecord, AuditRound, Recall

KICKS_PER_ANCESTOR = 10  # in a row without gain, before the search is taken to have settled
FEW = 25  # fewer ancestors than this get as many kicks, since a poor graph may be why they are few
WALKS_PER_ANCESTOR = 20
# Work is in units of about a nanosecond. A sparse graph settles well within these; a dense one never does.
LEAST_WORK, WORK_PER_NODE = 300_000_000, 4_000_000  # for the restarts of all rounds, and for their descents
BACKGROUND_WORK = 100_000_000  # on columns that are known to come before every target
FULL_SEARCHES = 5  # rounds stop being added at this many times the work for restarts
LEAST_GAIN = 1e-3  # in score, for restarts to go on around new ancestors
EXHAUSTED = Notice(
    Topic.LIMIT,
    (),
    "The columns are so densely related that the audit reached its limit of work. A better graph may exist, "
    "and the intervals may understate the doubt. Hidden common causes make a table look like this. Leave out "
    "columns that cannot matter, or add time tiers.",
)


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
    blankets, earlier = _Blankets(scorer, knowledge, progress), background(table.names, targets, knowledge)
    order, ancestors = sorted(survivors), tuple(sorted(survivors))
    rounds: list[AuditRound] = []
    spent = restarted = 0

    def recalls(nodes: Iterable[str], work: int) -> tuple[Recall, ...]:
        return blankets.new_members(set(nodes) - earlier if work >= BACKGROUND_WORK else nodes, order)

    added = recalls(ancestors, 0)
    while True:
        order = [*(recall.node for recall in reversed(added)), *order]
        most = max(LEAST_WORK, WORK_PER_NODE * len(order)) * scorer.patience
        allowance = Allowance(
            max(most - spent + restarted, 0) // 2, most - restarted, BACKGROUND_WORK - spent
        )
        search = DagSearch(scorer, order, targets, knowledge, seed + len(rounds), progress, allowance)
        graph, ancestors = _conclude(search, targets, knowledge)
        more, restarts, settled = recalls(ancestors, spent + search.work), 0, None
        descent, before = search.work, rounds[-1].graph if rounds else graph
        while not more and settled != ancestors:
            settled, score = ancestors, search.score
            restarts += search.restart(
                ancestors, KICKS_PER_ANCESTOR * max(len(ancestors), min(len(order), FEW))
            )
            search.look_for_rivals(ancestors, WALKS_PER_ANCESTOR * len(ancestors), most // 4)
            # Even without a gain the graph may be another, since restarts accept ties between classes.
            graph, ancestors = _conclude(search, targets, knowledge)
            more = recalls(ancestors, spent + search.work)
            if search.cut_short or search.score <= score + LEAST_GAIN:
                break
        rounds.append(AuditRound(added, graph, ancestors, restarts))
        spent, restarted = spent + search.work, restarted + search.work - descent
        if not more or spent > FULL_SEARCHES * most:
            break
        order, added = search.order, more
    support, rivals = search.support(), search.rivals()
    notices = disputes(scorer, search.dag(), support, knowledge) if knowledge else []
    unsettled = search.cut_short and _mediators(graph, targets) != _mediators(before, targets)
    notices += [EXHAUSTED] if unsettled or more else []
    return AuditRecord(scorer.name, scorer.edge_penalty, tuple(rounds), support, rivals, tuple(notices))


def _mediators(graph: Graph, targets: Sequence[str]) -> list[frozenset[str]]:
    """What the targets' effects on each other rest on: which ancestors of theirs each target may cause."""
    ancestors = graph.possible_ancestors(targets)
    return [graph.possible_descendants(target) & ancestors for target in targets]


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
        self._most = scorer.most_parents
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
        names = self._table.names
        worth = markov_blanket(self._score, self._table.index(node), self._most, len(names))
        gains = {names[member]: gain for member, gain in worth.items()}
        gains = {parent: 0.0 for parent, child in self._required if child == node} | gains
        return [Recall(name, node, gain) for name, gain in gains.items()]
