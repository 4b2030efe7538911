"""The search over graphs with hidden causes, against regressions on rows and against known models."""

from itertools import combinations

import numpy as np
import pytest

from snapviz.data.table import Table
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.jit.kernels import running
from snapviz.search.audit.rounds import audit
from snapviz.search.hidden import admgs
from snapviz.search.hidden.admgs import Admgs

NAMES = list("abcdefgh")


def model(seed, rows=3000):
    """Return a table with two hidden causes, the audit's DAG, and the effects in standard deviations."""
    rng = np.random.default_rng(seed)
    edges = np.triu(rng.random((10, 10)) < 0.3, 1)
    edges[:2] = False
    for cause in range(2):
        edges[cause, rng.choice(range(2, 10), 2, replace=False)] = True
    total = np.linalg.inv(np.eye(10) - edges * rng.uniform(0.5, 1, (10, 10)) * rng.choice([-1, 1], (10, 10)))
    table = Table.from_arrays(NAMES, (rng.normal(size=(rows, 10)) @ total)[:, 2:])
    return table, total[2:, 2:] * table.scales[:, None] / table.scales


def searched(table, knowledge=None):
    knowledge = knowledge or Knowledge()
    record = audit(table, NAMES, NAMES, knowledge)
    dag = Graph(NAMES, [(edge.parent, edge.child) for edge in record.support])
    return Admgs(table, dag, NAMES, knowledge, 0)


@pytest.mark.parametrize("seed", range(6))
def test_the_scores_that_are_kept_up_to_date_are_those_of_regressions_on_rows(seed, monkeypatch):
    table, seen, search = model(seed)[0], [], admgs.search
    monkeypatch.setattr(admgs, "search", lambda *state: seen.append(state) or search(*state))
    monkeypatch.setattr(admgs, "_in_doubt", lambda *_: NAMES)
    searched(table)
    ((state, *_),), penalty = seen, admgs.Scorer(table).edge_penalty
    columns = (table.values - table.means) / table.scales
    for met, value in zip(state.met, state.met_value, strict=True):
        (rank, size, terms), features, total = admgs._views(met, 8), np.hstack([columns, columns]), 0
        for node in np.argsort(rank):
            own = terms[node, : size[node]]
            assert (rank[own % 8] < rank[node]).all() and len(set(own % 8)) == len(own)
            features[:, 8 + node] -= features[:, own] @ np.linalg.lstsq(features[:, own], columns[:, node])[0]
            total -= table.rows * np.log(features[:, 8 + node].var()) + admgs.PRICE * (own >= 8).sum()
            total -= penalty * sum(table.rows / (table.rows - i - 2) for i in range(len(own)))
        assert total == pytest.approx(value, abs=1e-4)


def with_categories(table):
    """Cut b and e into four levels each, whose codes are in no order."""
    values, levels = table.values.copy(), [None] * 8
    for column in (1, 4):
        quarters = np.digitize(values[:, column], np.quantile(values[:, column], [0.1, 0.4, 0.8]))
        values[:, column], levels[column] = np.array([2, 0, 3, 1])[quarters], "pqrs"
    return Table.from_arrays(NAMES, values, levels)


@pytest.mark.parametrize("seed", range(6))
def test_with_categories_the_surprises_and_effects_are_those_of_regressions_on_rows(seed, monkeypatch):
    table, seen, search = with_categories(model(seed)[0]), [], admgs.search
    monkeypatch.setattr(admgs, "search", lambda *state: seen.append(state) or search(*state))
    monkeypatch.setattr(admgs, "_in_doubt", lambda *_: NAMES)
    found, ((state, *_),) = searched(table), seen
    rank, size, terms = admgs._views(state.state, 8)
    blocks = [table.features(name) for name in NAMES] * 2
    moved = [np.zeros(block.shape[1]) for block in blocks]  # by a rise in c
    for node in np.argsort(rank):
        own = terms[node, : size[node]]
        given = np.hstack([np.empty((table.rows, 0)), *(blocks[term] for term in own)])
        slopes = np.linalg.lstsq(given, blocks[node])[0]
        blocks[8 + node] = blocks[node] - given @ slopes
        moved[node] = np.hstack([[], *(moved[term] for term in own)]) @ slopes + (node == 2)
    # Canonical correlations are the same whichever features span a block.
    bases = [np.linalg.qr(block)[0] for block in blocks]
    spans = [slice(first, first + width) for first, width in zip(*state.blocks[:2], strict=True)]
    for a, b in combinations(range(16), 2):
        kept = np.linalg.svdvals(state.correlation[spans[a], spans[b]])
        assert kept == pytest.approx(np.linalg.svdvals(bases[a].T @ bases[b]), abs=1e-6)
    for name in "adfgh":
        assert found._fitted(state.state).effect("c", name) == pytest.approx(moved[NAMES.index(name)][0])


@pytest.mark.parametrize(("seed", "kinds"), [(3, lambda table: table), (1, with_categories)])
def test_compiled_and_plain_searches_meet_the_same_graphs(seed, kinds):
    table, found = kinds(model(seed, rows=1500)[0]), []
    for mode in ("compiled", "plain"):
        with running(mode):
            found.append([fitted.graph for fitted in searched(table).found])
    assert found[0] == found[1] and found[0][0].bidirected


def test_hidden_causes_bring_the_effects_nearer_the_truth():
    errors = np.zeros(2)
    for seed in range(20):
        table, truth = model(seed)
        search = searched(table)
        for i, fitted in enumerate([search.start, search.found[0]]):
            errors[i] += sum(abs(fitted.effect(NAMES[a], NAMES[b])) for a, b in np.argwhere(truth == 0))
    assert errors[1] < 0.9 * errors[0]  # most hidden causes of so small a graph leave no trace


@pytest.mark.parametrize("seed", range(8))
def test_every_graph_obeys_the_knowledge(seed):
    order = np.random.default_rng(seed).permutation(NAMES).tolist()
    knowledge = Knowledge(
        tiers=[order[:2], order[2:3], order[7:]],
        required=[(order[4], order[5])],
        forbidden=[(order[1], order[2])],
        exogenous=[order[0]],
    )
    for graph in (fitted.graph for fitted in searched(model(seed)[0], knowledge).found):
        assert not any(knowledge.forbids(*edge) for edge in graph.directed)
        assert not any(knowledge.earlier(b, a) for a in NAMES for b in graph.descendants(a) - {a})
        assert (order[4], order[5]) in graph.directed and not graph.spouses(order[0])
