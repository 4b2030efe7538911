from functools import cache

import pandas as pd
import pytest

from snapviz.api.own_graph import estimate, identify
from snapviz.data.table import Table
from snapviz.effects.estimate.adjustment import adjusted
from snapviz.effects.methods import effect_rows
from snapviz.graph.mixed import Graph
from tests.cases import REFERENCE, reference_cases


def close(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-8)


def as_set(names):
    return None if names is None else set(names)


@cache
def effect_cases(identified):
    found = []
    for case in reference_cases("effects"):
        frame = pd.read_csv(REFERENCE / case["data"])
        table, graph = Table.from_arrays(list(frame), frame), Graph.from_dict(case["graph"])
        found += [(table, graph, query) for query in case["queries"] if query["identified"] == identified]
    return found


def test_identification_and_adjustment():
    for case in reference_cases("adjustment"):
        graph = Graph.from_dict(case["graph"])
        for expected in case["queries"]:
            query = identify(graph, expected["treatments"], expected["outcome"])
            assert query.possibly_causal == expected["possibly_causal"]
            assert query.identified == expected["amenable"]
            assert query.forbidden == as_set(expected["forbidden"])
            assert query.valid_set_exists == expected["valid_set_exists"]
            assert query.optimal_set == as_set(expected["optimal_set"])
            for candidate in expected["candidates"]:
                assert query.is_valid(candidate["set"]) == candidate["valid"]


def test_g_regression():
    for table, graph, case in effect_cases(identified=True):
        frame = estimate(table, graph, case["treatments"], case["outcome"], "g-regression")
        expected = case["g_regression"]
        assert list(frame.estimate) == close(expected["estimate"])
        assert list(frame.se) == pytest.approx(expected["se_asymptotic_approx"], rel=0.1, abs=1e-6)


def test_optimal_adjustment_or_else_g_regression():
    for table, graph, case in effect_cases(identified=True):
        frame = estimate(table, graph, case["treatments"], case["outcome"], "optimal")
        expected = case["optimal_adjustment"]
        assert list(frame.estimate) == close((expected or case["g_regression"])["estimate"])
        assert as_set(frame.adjustment_set[0]) == (expected and set(expected["set"]))
        if expected:
            assert list(frame.se) == close(expected["se"])


def test_parent_adjustment_is_used_only_where_it_is_valid():
    for table, graph, case in effect_cases(identified=True):
        ends, expected = (case["treatments"], case["outcome"]), case["parent_adjustment"]
        query = identify(graph, *ends)
        assert query.parent_set == (expected and set(expected["set"]))
        if expected:
            assert query.is_valid(query.parent_set) == expected["valid"]
            estimates = adjusted(table, *ends, query.parent_set).estimates
            assert [e.value for e in estimates] == close(expected["estimate"])
            assert [e.se for e in estimates] == close(expected["se"])
            used = estimate(table, graph, *ends, "parents").method[0] == "parents"
            assert used == (expected["valid"] and query.possibly_causal)


@pytest.mark.parametrize(
    ("method", "field"),
    [
        ("optimal", "ida_optimal"),
        ("parents", "ida_local"),
        ("g-regression", "g_regression"),
        ("rrc", "rrc"),
        ("mcd", "mcd"),
    ],
)
def test_possible_effects_and_the_orientations_that_give_them(method, field):
    cases = [case for case in effect_cases(identified=False) if field in case[2]["possible_effects"][0]]
    assert cases
    for table, graph, case in cases:
        treatments = case["treatments"]
        for i, row in enumerate(effect_rows(table, graph, treatments, case["outcome"], method)):
            assert row.status == "not_identified" and row.estimate is None
            assert row.ci_low <= min(row.possible) and max(row.possible) <= row.ci_high
            for expected in case["possible_effects"]:
                value = pd.Series(expected[field])[i]
                parents = dict(zip(treatments, expected["parents"], strict=True))
                (match,) = [
                    alternative
                    for alternative in row.alternatives
                    if all(
                        a in parents[b] if b in parents else b not in parents[a]
                        for a, b in alternative.orientation
                    )
                ]
                assert match.estimate == close(value)
                assert close(value) in row.possible
            assert len(row.alternatives) <= len(case["possible_effects"])
