import pickle
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from snapviz.errors import SnapvizError
from snapviz.graph.meek import MeekStep
from snapviz.graph.mixed import Graph
from snapviz.graph.reach import d_separated
from snapviz.jit.kernels import kernel
from tests.cases import reference_cases
from tests.graph.enumeration import all_dags, as_networkx, is_open, parse, random_dag, random_mpdag


def test_reference_cpdags_and_possible_ancestors():
    for case in reference_cases("cpdag"):
        cpdag = Graph.from_dict(case["dag"]).cpdag()
        assert cpdag == Graph.from_dict(case["cpdag"]), case["id"]
        assert cpdag.any_dag().cpdag() == cpdag
        for query in case["queries"]:
            assert cpdag.possible_ancestors(query["targets"]) == set(query["possible_ancestors"])


def test_reference_mpdags():
    messages = {
        "reverses_edge": "the graph has",
        "not_adjacent": "no edge joins",
        "no_dag": "other directions",
    }
    for case in reference_cases("knowledge"):
        cpdag = Graph.from_dict(case["cpdag"])
        if case["mpdag"] == "inconsistent":
            with pytest.raises(SnapvizError, match=messages[case["reason"]]):
                cpdag.orient(case["required"])
            continue
        mpdag = cpdag.orient(case["required"])
        assert mpdag == Graph.from_dict(case["mpdag"]), case["id"]
        for node in mpdag.nodes:
            assert mpdag.possible_ancestors(node) == set(case["possible_ancestors"][node])
            assert mpdag.possible_descendants(node) == set(case["possible_descendants"][node])


def test_what_meeks_rules_complete_is_an_mpdag_also_when_that_is_worked_out_afresh():
    for seed in range(80):
        for graph in (random_dag(seed).cpdag(), random_mpdag(seed)):
            assert graph.is_mpdag and replace(graph).is_mpdag
            assert all(graph.neighbours(node) == replace(graph).neighbours(node) for node in graph.nodes)


def test_an_mpdag_holds_exactly_what_its_dags_agree_on():
    for seed in range(80):
        graph = random_mpdag(seed)
        dags = all_dags(graph)
        assert graph.any_dag() in dags
        assert set(graph.directed) == set.intersection(*(set(dag.directed) for dag in dags))
        for node in graph.nodes:
            ancestors = {node}.union(*(nx.ancestors(as_networkx(dag), node) for dag in dags))
            assert graph.possible_ancestors(node) == ancestors


def test_a_graph_has_a_flaw_exactly_when_no_dag_agrees():
    rng = np.random.default_rng(0)
    flawed = 0
    for seed in range(150):
        dag = random_dag(seed, size=5)
        loose = [edge for edge in dag.directed if rng.random() < 0.5]
        graph = Graph(
            dag.nodes, [edge[:: rng.choice([1, -1])] for edge in dag.directed if edge not in loose], loose
        )
        assert (graph.flaw is None) == bool(all_dags(graph))
        flawed += graph.flaw is not None
    assert 10 < flawed < 140


@kernel
def separated_in_kernel(arcs, x, y, given):
    return d_separated(arcs, x, y, given)


def test_d_separation_agrees_with_networkx_and_its_paths_are_open():
    rng = np.random.default_rng(0)
    for seed in range(40):
        dag = random_dag(seed, size=8, density=0.3)
        peer, cpdag = as_networkx(dag), dag.cpdag()
        for i, j in combinations(range(8), 2):
            others = np.array([k for k in range(8) if k not in (i, j) and rng.random() < 0.3], np.int64)
            x, y, given = dag.nodes[i], dag.nodes[j], {dag.nodes[k] for k in others}
            separated = nx.is_d_separator(peer, x, y, given)
            assert separated_in_kernel(dag.arcs(), i, j, others) == separated
            assert (cpdag.open_path(x, y, given) is None) == separated
            path = dag.open_path(x, y, given)
            assert path is None if separated else is_open(dag, path, given) and (path[0], path[-1]) == (x, y)


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("w->a a--b", MeekStep(1, "a", "b", ("w",))),
        ("a->w w->b a--b", MeekStep(2, "a", "b", ("w",))),
        ("a--v a--w v->b w->b a--b", MeekStep(3, "a", "b", ("v", "w"))),
        ("a--v a--w v->w w->b a--b", MeekStep(4, "a", "b", ("v", "w"))),
    ],
)
def test_each_meek_rule_names_its_witnesses(text, step):
    graph, steps = parse(text).meek()
    assert steps == [step]
    assert "b" in graph.children("a")


def test_bidirected_edges_block_both_ways_and_force_nothing():
    graph = parse("a->t t<->b b--c")
    assert graph.possible_ancestors("t") == {"a", "t"}
    assert graph.possible_descendants("b") == {"b", "c"}
    assert graph.has_arrowhead(at="t", other="b") and not graph.has_arrowhead(at="a", other="t")
    assert graph.meek() == (graph, [])


def test_before_meeks_rules_any_path_without_an_opposing_arrowhead_counts():
    graph = parse("a->c b->c c--d")
    assert "d" in graph.possible_ancestors("c")
    assert "d" not in graph.meek()[0].possible_ancestors("c")


def test_graphs_are_equal_by_content_and_survive_copying():
    graph = Graph(["c", "b", "a"], [["a", "b"]], [("c", "b")])
    assert {graph} == {
        parse("b--c a->b"),
        pickle.loads(pickle.dumps(graph)),
        Graph.from_dict(graph.to_dict()),
    }
    assert graph.subgraph(["a", "b"]) == parse("a->b")
    assert graph.path_text(["c", "b", "a"]) == "c – b ← a"
    with pytest.raises(AttributeError):
        graph.nodes = ()


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Graph(["dose"], [("dose", "dosee")]), "Did you mean 'dose'"),
        (lambda: Graph(["a", "b"], ("a", "b")), "not an edge"),
        (lambda: Graph(None), "as a list"),
        (lambda: Graph.from_dict({}), "needs a list of 'nodes'"),
        (lambda: parse("a->a"), "to itself"),
        (lambda: parse("a->b b->a"), "a → b → a"),
        (lambda: parse("a->b a--b"), "Two kinds"),
        (lambda: parse("z->a a->b b->c c->a c->d").cpdag(), "a → b → c → a"),
        (lambda: parse("a--b b--c c--d d--a").any_dag(), "No DAG agrees"),
        (lambda: parse("a<->b").orient([]), "a ↔ b"),
        (lambda: parse("a->b").parents("c"), "no node named 'c'"),
        (lambda: parse("a->b").possible_ancestors(["c"]), "no node named 'c'"),
    ],
)
def test_unusable_graphs_are_explained(action, message):
    with pytest.raises(SnapvizError, match=message):
        action()
