"""The search on samples, against pcalg and against the algorithm written out with sets."""

from dataclasses import fields, is_dataclass
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

from snapviz.data.simulate import random_model
from snapviz.data.table import Table
from snapviz.independence.interface import make_test
from snapviz.jit.kernels import running
from snapviz.search import tester
from snapviz.search.snap import snap
from tests.cases import REFERENCE, reference_cases
from tests.searches import problem, true_knowledge


def table_of(frame):
    return Table.from_arrays(list(frame.columns), frame.to_numpy(float), [None] * frame.shape[1])


def assert_same(a, b):
    if isinstance(a, np.ndarray):
        np.testing.assert_allclose(a, b, rtol=1e-6, atol=1e-300)
    elif is_dataclass(a):
        for field in fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    elif isinstance(a, tuple):
        for left, right in zip(a, b, strict=True):
            assert_same(left, right)
    else:
        assert a == b


class Textbook:
    """Algorithms 1 and 4, with no regard for speed."""

    def __init__(self, test, alpha):
        self.test, self.alpha, self.asked, self.sepsets = test, alpha, set(), {}
        self.around = {x: set(test.names) - {x} for x in test.names}
        self.rfci_deletions = 0

    def independent(self, x, y, given):
        self.asked.add((frozenset((x, y)), frozenset(given)))
        return self.test.p(x, y, given) >= self.alpha

    def delete(self, x, y, given):
        self.around[x].remove(y)
        self.around[y].remove(x)
        self.sepsets[min(x, y), max(x, y)] = given

    def skeleton(self, order):
        frozen = {x: set(others) for x, others in self.around.items()}
        for x, y in combinations(frozen, 2):
            sets = [s for a, b in ((x, y), (y, x)) for s in combinations(sorted(frozen[a] - {b}), order)]
            for given in sets if y in frozen[x] else []:
                if self.independent(x, y, given):
                    self.delete(x, y, given)
                    break

    def colliders(self, rfci):
        accepted, queue = [], [pair for pair in self.sepsets if set(pair) <= self.around.keys()]
        for x, y in queue:
            given = self.sepsets[x, y]
            for z in sorted(self.around[x] & self.around[y] - set(given)):
                accepted.append((x, z, y))
                for v in (x, y) if rfci else ():
                    if self.independent(v, z, given):
                        self.delete(v, z, self.shrunk(v, z, given))
                        self.rfci_deletions += 1
                        queue.append((min(v, z), max(v, z)))
        return {(v, z) for x, z, y in accepted if {x, y} <= self.around[z] for v in (x, y)}

    def shrunk(self, v, z, given):
        smaller = (given[:i] + given[i + 1 :] for i in range(len(given)))
        found = next((s for s in smaller if self.independent(v, z, s)), None)
        return given if found is None else self.shrunk(v, z, found)

    def snap(self, targets):
        pruned, heads, order = {}, set(), 0
        while max(map(len, self.around.values())) > order:
            self.skeleton(order)
            heads, kept = self.colliders(rfci=order >= 2), list(targets)
            for v in kept:
                kept += [u for u in self.around[v] if (v, u) not in heads and u not in kept]
            pruned |= dict.fromkeys(self.around.keys() - set(kept), order)
            self.around = {x: others & set(kept) for x, others in self.around.items() if x in kept}
            heads = {edge for edge in heads if set(edge) <= set(kept)}
            order += 1
        return pruned, heads


def test_snap_matches_the_algorithm_written_out():
    rfci_deletions = 0
    for seed in range(120):
        case = problem(seed, rows=[100, 2000][seed % 2], nodes=8 + seed % 5, degree=4)
        targets = case.dag.topological_order()[-4:]
        textbook, trace = Textbook(case.test, 0.05), snap(case.test, targets, None, 0.05, finish=False)
        pruned, heads = textbook.snap(targets)
        graph = trace.graph
        assert (trace.pruned, trace.tests) == (pruned, len(textbook.asked)), seed
        assert {x: graph.neighbours(x) for x in graph.nodes} == textbook.around
        assert {(a, b) for a, b in permutations(graph.nodes, 2) if graph.has_arrowhead(b, a)} == heads
        rfci_deletions += textbook.rfci_deletions
    assert rfci_deletions >= 5


@pytest.mark.parametrize("case", reference_cases("pc"), ids=lambda case: case["id"])
def test_pc_finds_the_skeleton_of_pcalg(case):
    test = make_test(table_of(pd.read_csv(REFERENCE / case["data"])))
    graph = snap(test, (), case["max_order"], case["alpha"], prune=False).graph
    edges = graph.directed + graph.undirected + graph.bidirected
    assert set(map(frozenset, edges)) == set(map(frozenset, case["skeleton"]["undirected"]))


def test_a_finite_k_is_pc_on_the_survivors_and_repeats_no_test():
    for seed in range(30):
        case = problem(seed, rows=500, nodes=10)
        trace = case.search(1)
        assert trace.graph == case.search(prune=False, start=trace.survivors).graph
        questions = np.hstack((trace.table.pairs, trace.table.given))
        assert trace.tests == 45 + len(np.unique(questions, axis=0)) == 45 + np.sum(~trace.table.reused)


@pytest.mark.parametrize("rows", [None, 500])
def test_compiled_and_plain_searches_give_the_same_record(rows):
    for seed in range(12):
        case = problem(seed, rows, nodes=10, degree=4)
        options = {
            "k": [None, 2][seed % 2],
            "knowledge": true_knowledge(case.dag, seed) if seed > 8 else None,
        }
        with running("plain"):
            plain = problem(seed, rows, nodes=10, degree=4).search(**options)
        assert_same(plain, case.search(**options))


def test_the_size_of_the_chunks_changes_nothing(monkeypatch):
    cases = [(problem(seed, nodes=12, degree=4), [None, 300, 900][seed % 3]) for seed in range(12)]
    usual = [case.search(max_tests=budget) for case, budget in cases]
    monkeypatch.setattr(tester, "FIRST_CHUNK", 1)
    monkeypatch.setattr(tester, "LARGEST_CHUNK", 3)
    for (case, budget), trace in zip(cases, usual, strict=True):
        assert_same(trace, case.search(max_tests=budget))


def test_shuffling_the_columns_changes_nothing():
    for seed in range(10):
        frame = random_model(15, 3, seed).sample(300, seed)
        targets = list(frame.columns[:4])
        shuffled = frame.sample(frac=1, axis=1, random_state=seed)
        assert_same(*(snap(make_test(table_of(f)), targets, None, 0.05) for f in (frame, shuffled)))
