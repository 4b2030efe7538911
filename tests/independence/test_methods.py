"""Each test against a second route to its answer, and against simulation."""

import math
from fractions import Fraction
from itertools import combinations

import networkx
import numpy as np
import pytest

from benchmarks.calibration import SCENARIOS, p_values, table_of
from snapviz.data.simulate import random_dag
from snapviz.graph.formats.api import to_networkx
from snapviz.independence.categorical import count_table, pack
from snapviz.independence.interface import make_test


def exact_partial_correlation(columns):
    vectors = [
        np.array([Fraction(value) for value in column]) for column in [*columns, np.ones(len(columns[0]))]
    ]
    while len(vectors) > 2:
        last = vectors.pop()
        vectors = [vector - last * (vector @ last / (last @ last)) for vector in vectors]
    x, y = vectors
    return math.copysign(math.sqrt((x @ y) ** 2 / (x @ x) / (y @ y)), x @ y)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_fisher_z_is_accurate_when_correlations_are_within_1e_7_of_one(order):
    rng = np.random.default_rng(order)
    columns = list(rng.normal(size=60) + 3e-4 * rng.normal(size=(2 + order, 60)))
    table = table_of(columns)
    assert table.correlation.min() > 1 - 2e-7
    found = make_test(table).outcome("x", "y", table.names[2:]).partial_correlation
    assert found == pytest.approx(exact_partial_correlation(columns), abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_the_oracle_agrees_with_networkx(seed):
    dag, rng = random_dag(12, degree=2.5, seed=seed), np.random.default_rng(seed)
    test, network = make_test(dag), to_networkx(dag)
    for x, y in combinations(dag.nodes, 2):
        given = {node for node in dag.nodes if node not in (x, y) and rng.random() < 0.25}
        outcome = test.outcome(x, y, given)
        assert outcome.p == networkx.is_d_separator(network, x, y, given) == (outcome.path is None)


@pytest.mark.parametrize("levels", [(2, 3), (3, 2, 4, 2), (7, 5, 3, 4)])
@pytest.mark.parametrize("rows", [63, 64, 1001])
def test_counting_by_bits_and_by_rows(levels, rows):
    rng = np.random.default_rng(0)
    columns = [rng.permutation(rows) % count for count in levels]
    expected = np.zeros((*levels[2:], *levels[:2]), dtype=int)
    np.add.at(expected, (*columns[2:], *columns[:2]), 1)
    counts = count_table(pack(table_of(columns)), 0, 1, np.arange(2, len(levels)))
    np.testing.assert_array_equal(counts, expected.reshape(-1, *levels[:2]))


def test_the_mixed_statistic_is_a_sum_of_likelihood_ratios():
    rng = np.random.default_rng(0)
    x, group, z = rng.integers(3, size=900), rng.integers(2, size=900), rng.normal(size=900)
    y = 0.2 * x + group * z + rng.normal(size=900)
    expected = 0
    for rows in (group == 0, group == 1):
        design = np.column_stack([np.ones(900), z, x == 1, x == 2])[rows]
        without, with_x = (np.linalg.lstsq(part, y[rows])[1][0] for part in (design[:, :2], design))
        expected += (rows.sum() - 4) * math.log(without / with_x)
    outcome = make_test(table_of([x, y, group, z])).outcome("x", "y", ["z0", "z1"])
    assert (outcome.statistic, outcome.df) == (pytest.approx(expected), 4)


@pytest.mark.parametrize("name", ["mixed", "kernel"])
def test_dependence_that_changes_sign_or_bends_is_seen(name):
    rng = np.random.default_rng(0)
    x, group, noise = rng.normal(size=600), rng.integers(2, size=600), rng.normal(size=600)
    y = noise + (x * (2 * group - 1) if name == "mixed" else np.abs(x))
    assert make_test(table_of([x, y, group]), name).p("x", "y", ["z0"]) < 1e-6


@pytest.mark.parametrize(
    ("scenario", "name"),
    [
        ("linear, given 3", "fisher-z"),
        ("2 levels, given 2", "g2"),
        ("2 levels, given 2", "chi2"),
        ("numbers, given 2×2 interacting", "mixed"),
        ("numbers, given 8×8 interacting", "mixed"),
        ("numbers, slopes by category", "mixed"),
        ("category and number, given both", "mixed"),
        ("2 levels, given 1 number", "mixed"),
        ("curved, given 2", "kernel"),
        ("category and number, given both", "kernel"),
    ],
)
def test_false_positives_are_near_five_percent_and_real_effects_are_found(scenario, name):
    draw = SCENARIOS[scenario][0]
    null = p_values(draw, name, rows=400, repeats=200)
    assert 0.01 <= np.mean(null < 0.05) <= 0.10  # about three standard errors
    assert 0.42 < null.mean() < 0.58
    assert np.mean(p_values(draw, name, rows=400, repeats=20, effect=0.5) < 0.05) >= 0.9
