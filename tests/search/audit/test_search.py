"""The audit's search, against brute force and against known graphs."""

from dataclasses import replace
from itertools import combinations
from threading import Event

import numpy as np
import pytest

import snapviz
from snapviz.data.simulate import linear_model, random_dag, random_model, related_targets
from snapviz.data.table import Table
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.jit.kernels import running
from snapviz.progress import SILENT
from snapviz.search.audit.dag_search import WINDOW, DagSearch
from snapviz.search.audit.rounds import audit
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import local_score


def mild(nodes, seed, rows=1000):
    model = linear_model(random_dag(nodes, 3, seed), seed, low=0.3, high=1)
    return model, model.table(rows, seed), related_targets(model.dag, 4, seed)


def family_score(scorer, node, parents):
    return local_score(scorer.on(), node, np.array(parents, np.int64))


def dag_score(scorer, dag):
    index = scorer.table.index
    return sum(family_score(scorer, index(n), sorted(map(index, dag.parents(n)))) for n in dag.nodes)


def best_possible(scorer, knowledge):
    """The best score of any DAG that obeys the edge constraints, by dynamic programming over subsets."""
    names = scorer.table.names
    subsets = [s for size in range(len(names) + 1) for s in combinations(range(len(names)), size)]
    families = {
        (v, s): family_score(scorer, v, s)
        for v in range(len(names))
        for s in subsets
        if v not in s
        and not any(knowledge.forbids(names[u], names[v]) for u in s)
        and all(u in s for u in range(len(names)) if knowledge.requires(names[u], names[v]))
    }
    best = {(): 0.0}
    for s in subsets[1:]:
        options = [
            best[tuple(u for u in s if u != v)] + value
            for (v, parents), value in families.items()
            if v in s and set(parents) <= set(s)
        ]
        best[s] = max(options, default=-np.inf)
    return best[subsets[-1]]


@pytest.mark.parametrize("seed", range(24))
def test_the_search_finds_the_best_dag_of_all(seed):
    _, table, targets = mild(6, seed, rows=300)
    a, b, c, d, e, f = np.random.default_rng(seed).permutation(table.names).tolist()
    knowledge = [
        Knowledge(),
        Knowledge(forbidden=[(a, b), (b, a), (c, d)], required=[(e, f)]),
        Knowledge(tiers=[[a, b], [c, d], [e, f]], exogenous=[a]),
    ][seed % 3]
    scorer = Scorer(table)
    search = DagSearch(scorer, table.names, targets, knowledge, seed, SILENT)
    search.restart(table.names, 200)
    assert search.score == pytest.approx(best_possible(scorer, knowledge))
    assert search.score == pytest.approx(dag_score(scorer, search.dag()))


@pytest.mark.parametrize("seed", range(6))
def test_rivals_are_dags_of_other_classes_that_lose_what_they_say(seed):
    _, table, targets = mild(15, seed, rows=150)
    record, scorer = audit(table, targets, targets, Knowledge()), Scorer(table)
    best = Graph(record.rounds[-1].graph.nodes, [(edge.parent, edge.child) for edge in record.support])
    assert best.cpdag() == record.rounds[-1].graph
    assert record.rivals
    for rival in record.rivals[:20]:
        parents = {node: best.parents(node) for node in best.nodes} | rival.parents
        dag = Graph(best.nodes, [(p, node) for node in best.nodes for p in parents[node]])
        assert dag.cpdag() != best.cpdag()
        assert dag_score(scorer, best) - dag_score(scorer, dag) == pytest.approx(rival.loss, abs=1e-4)
        assert 0 <= rival.loss < WINDOW


@pytest.mark.parametrize("seed", range(8))
def test_the_recorded_graph_is_that_of_the_best_dag_where_classes_tie(seed):
    """Two copies of a column can stand in for each other, so graphs with different edges score the same."""
    u, w, e, f = np.random.default_rng(seed).random((4, 300)) < [[0.5], [0.5], [0.1], [0.1]]
    table = Table.from_arrays("abxy", np.column_stack([u, u, u ^ e, (u & w) ^ f]), [("no", "yes")] * 4)
    record = audit(table, ["x", "y"], table.names, Knowledge(), seed=seed)
    graph = record.rounds[-1].graph
    assert Graph(graph.nodes, [(edge.parent, edge.child) for edge in record.support]).cpdag() == graph


def test_the_audit_restores_the_ancestors_that_snap_loses():
    needed = audited = published = 0
    for seed in range(5):
        model, table, targets = mild(60, seed)
        run, ancestors = snapviz.run(table, targets), model.dag.ancestors(targets) - set(targets)
        assert replace(run.graph).is_mpdag  # a copy, which has to work it out
        needed += len(ancestors)
        audited += len(ancestors & set(run.kept))
        published += len(ancestors & set(run.published.kept))
    assert audited >= 0.95 * needed
    assert published <= 0.3 * needed


@pytest.mark.parametrize("kind", ["linear", "categorical", "nonlinear", "mixed"])
def test_compiled_and_plain_audits_agree(kind):
    model = random_model(6, 2, 1, "linear" if kind == "mixed" else kind)
    table, targets = model.table(300, 1), related_targets(model.dag, 2, 1)
    if kind == "mixed":
        values = np.column_stack([table.values[:, :3] > 0, table.values[:, 3:]])
        table = Table.from_arrays(table.names, values, [("no", "yes")] * 3 + [None] * 3)
    records = []
    for mode in ("compiled", "plain"):
        with running(mode):
            records.append(audit(table, targets, targets, Knowledge(), nonlinear=kind == "nonlinear"))
    assert records[0].score == kind.replace("nonlinear", "non-linear")
    assert records[0] == records[1]


def test_column_order_changes_nothing():
    model, _, targets = mild(30, 3)
    frame = model.sample(300, 3)
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    assert snapviz.run(frame, targets).to_dict() == snapviz.run(shuffled, targets).to_dict()


def test_cancelling_stops_the_audit():
    _, table, targets = mild(40, 0)
    cancel, stages = Event(), []

    def report(stage, fraction):
        assert 0 <= fraction <= 1
        stages.append(stage)
        if stage == "Audit":
            cancel.set()

    with pytest.raises(snapviz.Cancelled):
        snapviz.run(table, targets, progress=report, cancel=cancel)
    assert stages.count("Audit") == 1


@pytest.mark.parametrize("seed", range(10))
def test_any_knowledge_is_obeyed_and_gives_an_mpdag(seed):
    _, table, targets = mild(20, seed, rows=300)
    names = np.random.default_rng(seed).permutation(table.names).tolist()
    knowledge = Knowledge(
        tiers=[names[:3], names[3:6], names[6:9]],
        forbidden=list(zip(names[9:14], names[14:19], strict=True)),
        required=[(names[19], targets[0])] if targets[0] not in (names[19], names[9]) else [],
        exogenous=[names[9]],
        no_edges_within=[0],
    )
    run = snapviz.run(table, targets, knowledge=knowledge)
    graph = run.graph
    assert replace(graph).is_mpdag
    assert not any(knowledge.forbids(a, b) for a, b in graph.directed)
    assert not any(knowledge.forbids(a, b) or knowledge.forbids(b, a) for a, b in graph.undirected)
    assert set(knowledge.required) <= set(graph.directed)
