"""The audit's rounds: widen the working set by Markov blankets, search it, and repeat until it settles."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from snapviz.data.notices import Notice, Topic
from snapviz.data.table import Table
from snapviz.graph.beliefs import leads
from snapviz.graph.interventions import Sets, essential_graph
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.progress import SILENT, Progress
from snapviz.search.audit.curves import FAR, find_bends, fitted_bends
from snapviz.search.audit.dag_search import STAGE, Allowance, DagSearch, background
from snapviz.search.audit.disputes import disputes
from snapviz.search.audit.residuals import Residuals, nearest_first
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import markov_blanket
from snapviz.search.audit.unaided import unaided_rivals
from snapviz.trace.record import AuditRecord, AuditRound, Recall, Support

KICKS_PER_ANCESTOR = 10  # in a row without gain, before the search is taken to have settled
FEW = 25  # fewer ancestors than this get as many kicks, since a poor graph may be why they are few
WALKS_PER_ANCESTOR = 20
# Work is in units of about a nanosecond. A sparse graph settles well within these; a dense one never does.
LEAST_WORK, WORK_PER_NODE = 300_000_000, 4_000_000  # for the restarts of all rounds, and for their descents
BACKGROUND_WORK = 100_000_000  # on columns that are known to come before every target
FULL_SEARCHES = 5  # rounds stop being added at this many times the work for restarts
MOST_RESCORINGS = 2  # the first rests on a linear graph, which may blame the wrong end of a curve
CURVE_WORK = 30_000_000  # cells that one search for curves may go through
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
    return _Audit(table, targets, survivors, knowledge, nonlinear, progress.repeating(STAGE)).run(seed)


class _Audit:
    def __init__(
        self,
        table: Table,
        targets: Sequence[str],
        survivors: Sequence[str],
        knowledge: Knowledge,
        nonlinear: bool,
        progress: Progress,
    ) -> None:
        self._table, self._targets, self._knowledge, self._progress = table, targets, knowledge, progress
        self._scorer = Scorer(table, nonlinear, len(knowledge.required))
        self._blankets = _Blankets(self._scorer, knowledge, progress)
        self._background = background(table.names, targets, knowledge)
        tried = table.design.experiments
        self._sets = tuple(sorted(set(tried.sets) - {()})) if tried else ()
        self._order = sorted(survivors)
        self._rounds: list[AuditRound] = []
        self._spent = self._restarted = 0  # work in all finished rounds, and the part that was not descent
        self._rescorings = 0 if nonlinear or all(table.levels) else MOST_RESCORINGS  # how many are left
        self._screened: set[str] = set()

    def run(self, seed: int) -> AuditRecord:
        more: tuple[Recall, ...] | None = self._recalls(self._order, 0)
        while more is not None:
            self._order = [*(recall.node for recall in reversed(more)), *self._order]
            most = max(LEAST_WORK, WORK_PER_NODE * len(self._order)) * self._scorer.patience
            search, scorer, before, more = self._round(more, most, seed + len(self._rounds))
            if self._spent > FULL_SEARCHES * most:
                break
        graph, support = self._rounds[-1].graph, search.support()
        notices = disputes(scorer, search.dag(), support, self._knowledge) if self._knowledge else []
        if more or (
            search.cut_short and _mediators(graph, self._targets) != _mediators(before, self._targets)
        ):
            notices.append(EXHAUSTED)
        around = self._rounds[-1].ancestors
        effort = WALKS_PER_ANCESTOR * len(around), most // 4, seed, self._progress
        unaided = unaided_rivals(search, scorer, self._targets, around, self._knowledge, *effort)
        believed = self._believe() if self._knowledge.beliefs else ()
        rounds, curved = tuple(self._rounds), tuple(sorted(scorer.bends))
        return AuditRecord(
            scorer.name,
            scorer.edge_penalty,
            rounds,
            support,
            search.rivals() + unaided,
            tuple(notices),
            curved,
            believed,
            self._sets,
        )

    def _believe(self) -> tuple[Support, ...]:
        """Let beliefs direct what is left open. That comes last, so that no wrong one hides an ancestor."""
        last = self._rounds[-1]
        found = leads(last.graph.subgraph(last.ancestors), self._knowledge.beliefs)
        graph = last.graph.orient(found)
        ancestors = tuple(sorted(graph.possible_ancestors(self._targets)))
        self._rounds[-1] = replace(last, graph=graph, ancestors=ancestors)
        added = sorted(set(graph.directed) - set(last.graph.directed))
        return tuple(Support(*edge, found.get(edge, min(found.values()))) for edge in added)

    def _round(
        self, added: tuple[Recall, ...], most: int, seed: int
    ) -> tuple[DagSearch, Scorer, Graph, tuple[Recall, ...] | None]:
        """Search the working set. Return the search, its scorer, the graph before, and `_next`'s answer."""
        descended = self._spent - self._restarted
        allowance = Allowance(
            max((most - descended) // 2, most // 8), most - self._restarted, BACKGROUND_WORK - self._spent
        )
        scorer, restarts, settled = self._scorer, 0, None
        search = DagSearch(
            scorer, self._order, self._targets, self._knowledge, seed, self._progress, allowance
        )
        graph, ancestors = self._conclude(search)
        descent, before = search.work, self._rounds[-1].graph if self._rounds else graph
        more = self._next(graph, ancestors, search.work)
        while more is None and settled != ancestors:
            settled, score = ancestors, search.score
            restarts += search.restart(
                ancestors, KICKS_PER_ANCESTOR * max(len(ancestors), min(len(self._order), FEW))
            )
            search.look_for_rivals(ancestors, WALKS_PER_ANCESTOR * len(ancestors), most // 4)
            # Even without a gain the graph may be another, since restarts accept ties between classes.
            graph, ancestors = self._conclude(search)
            more = self._next(graph, ancestors, search.work)
            if search.cut_short or search.score <= score + LEAST_GAIN:
                break
        self._rounds.append(AuditRound(added, graph, ancestors, restarts))
        self._order = search.order
        self._spent += search.work
        self._restarted += search.work - descent
        return search, scorer, before, more

    def _conclude(self, search: DagSearch) -> tuple[Graph, tuple[str, ...]]:
        graph = equivalence_class(search.dag(), self._knowledge, self._sets)
        return graph, tuple(sorted(graph.possible_ancestors(self._targets)))

    def _next(self, graph: Graph, ancestors: Sequence[str], work: int) -> tuple[Recall, ...] | None:
        """Return who joins in another round, or None if there is no call for one. A new score is a call."""
        if more := self._recalls(ancestors, work):
            return more
        return self._recalls(ancestors, work) if self._rescore(graph, ancestors, work) else None

    def _recalls(self, nodes: Iterable[str], work: int) -> tuple[Recall, ...]:
        passed_over = self._background if self._spent + work >= BACKGROUND_WORK else frozenset()
        return self._blankets.new_members(set(nodes) - passed_over, self._order)

    def _rescore(self, graph: Graph, ancestors: Sequence[str], work: int) -> bool:
        """Look afresh for the columns that act along curves, and say whether that changes the score."""
        table, wanted = self._table, set(ancestors) - self._background
        if wanted <= self._screened or not self._rescorings:
            return False
        residuals = Residuals(table, graph.subgraph(ancestors), {})
        nodes = [node for node in nearest_first(residuals.graph, self._targets) if node in wanted]
        # Two columns that each owe a share s to a missed curve are left with a correlation of s, and so a
        # χ² of n s². Under 2 that buys no edge.
        least_share = min(FAR, math.sqrt(2 / residuals.rows))
        found = find_bends(residuals, nodes, least_share, CURVE_WORK, self._progress)[1]
        self._screened |= wanted
        if {bend.cause for bend in found} == self._scorer.bends.keys():
            return False
        self._scorer = self._scorer.with_bends(
            fitted_bends(residuals, found, self._targets, self._scorer.edge_penalty)
        )
        self._blankets.rescore(self._scorer, {name for bend in found for name in (bend.cause, bend.effect)})
        dense = self._spent + work > LEAST_WORK / 2  # so too rough to be worth a second look
        self._rescorings, self._screened = 0 if dense else self._rescorings - 1, set()
        return True


def _mediators(graph: Graph, targets: Sequence[str]) -> list[frozenset[str]]:
    """What the targets' effects on each other rest on: which ancestors of theirs each target may cause."""
    ancestors = graph.possible_ancestors(targets)
    return [graph.possible_descendants(target) & ancestors for target in targets]


def equivalence_class(dag: Graph, knowledge: Knowledge, sets: Sets = ()) -> Graph:
    """Return the DAG's CPDAG with the directions that experiments and the knowledge add."""
    cpdag = essential_graph(dag, sets)
    return cpdag.orient(knowledge.orientations(cpdag)) if knowledge else cpdag


class _Blankets:
    """Looks at each node's Markov blanket once."""

    def __init__(self, scorer: Scorer, knowledge: Knowledge, progress: Progress) -> None:
        self._table, self._score, self._progress = scorer.table, scorer.on(), progress
        self._named = [*knowledge.required, *(belief[:2] for belief in knowledge.beliefs if belief.causes)]
        self._most = scorer.most_parents
        self._seen: set[str] = set()

    def rescore(self, scorer: Scorer, changed: set[str]) -> None:
        """Go on with another score, and look again at the nodes for which it differs most."""
        self._score = scorer.on()
        self._seen -= changed

    def new_members(self, nodes: Iterable[str], working: Iterable[str]) -> tuple[Recall, ...]:
        """Return those in the nodes' blankets that are not yet at work, each with its best reason."""
        at_work, fresh = set(working), sorted(set(nodes) - self._seen)
        if len(at_work) == len(self._table.names):
            return ()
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
        gains = {parent: 0.0 for parent, child in self._named if child == node} | gains
        return [Recall(name, node, gain) for name, gain in gains.items()]
