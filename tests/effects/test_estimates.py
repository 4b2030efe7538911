from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from snapviz.api.own_graph import estimate, identify
from snapviz.data.table import Table
from snapviz.effects.estimate.adjustment import adjusted, partial_residuals
from snapviz.effects.methods import compare_methods, effect_rows
from snapviz.errors import SnapvizError
from snapviz.graph.mixed import Graph
from snapviz.stats.fit import Learner
from tests.effects.models import random_weights, sample, true_effects
from tests.graph.enumeration import parse

CONFOUNDED = parse("z->x z->y x->y")
# The second treatment follows from the first and is confounded by a mediator, so no set is valid.
SEQUENCE = parse("a->m m->b a->b m->y b->y a->y")
NO_YES = ("no", "yes")


def make_table(levels=None, **columns):
    return Table.from_arrays(
        list(columns), np.column_stack(list(columns.values())), [(levels or {}).get(c) for c in columns]
    )


def covers(row, truth):
    return row.ci_low <= truth <= row.ci_high


def test_intervals_cover_and_g_regression_beats_optimal_beats_parents():
    dag = parse("i->x z->x z->y x->m m->y p->y p->m")
    weights, rng = random_weights(dag, 0), np.random.default_rng(0)
    (truth,) = true_effects(dag, weights, ["x"], "y")
    tables = [sample(dag, weights, 200, rng) for _ in range(1000)]
    variances = []
    for method in ("g-regression", "optimal", "parents"):
        rows = [effect_rows(table, dag, "x", "y", method)[0] for table in tables]
        assert 0.93 <= np.mean([covers(row, truth) for row in rows]) <= 0.97
        variances.append(np.var([row.estimate for row in rows]))
    assert variances == sorted(variances)


def test_joint_methods_agree_where_the_graph_is_complete():
    table = sample(SEQUENCE, random_weights(SEQUENCE, 0), 500, np.random.default_rng(0), exact=True)
    expected = estimate(table, SEQUENCE, ["a", "b"], "y")
    assert list(expected.method) == ["g-regression"] * 2 and expected.adjustment_set[0] is None
    for method in ("rrc", "mcd"):
        assert list(estimate(table, SEQUENCE, ["a", "b"], "y", method).se) == pytest.approx(
            list(expected.se), rel=0.01
        )


def binary_table(rng, rows):
    """The treatment and its effect both depend on whether u equals v, which no additive model sees."""
    u, v = rng.random((2, rows)) < 0.5
    x = rng.random(rows) < np.where(u == v, 0.85, 0.4)
    y = rng.random(rows) < np.where(u == v, 0.3 + 0.6 * x, 0.1)
    return make_table(dict.fromkeys("uvxy", NO_YES), u=u, v=v, x=x, y=y)


def test_well_filled_strata_give_standardisation_with_intervals_that_cover():
    rng, graph = np.random.default_rng(0), parse("u->x v->x u->y v->y x->y")
    table = binary_table(rng, 2000)
    frame = pd.DataFrame(table.values, columns=table.names)
    means = frame.pivot_table("y", ["u", "v"], "x")
    expected = ((means[1] - means[0]) * frame.value_counts(["u", "v"], normalize=True)).sum()
    (row,) = effect_rows(table, graph, "x", "y")
    assert (row.contrast, row.estimate) == ("yes vs no", pytest.approx(expected))
    tables = [binary_table(rng, 800) for _ in range(1000)]
    for method in ("optimal", "g-formula"):
        rows = [effect_rows(table, graph, "x", "y", method)[0] for table in tables]
        assert 0.93 <= np.mean([covers(row, 0.3) for row in rows]) <= 0.97


def test_sparse_strata_fall_back_on_additive_terms():
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(150):
        zs = {f"z{i}": rng.integers(3, size=200) for i in range(8)}
        x = sum(zs.values()) + rng.normal(size=200) > 8
        y = 2 * x + sum(zs.values()) + rng.normal(size=200)
        rows += adjusted(
            make_table(dict.fromkeys(zs, "abc") | {"x": NO_YES}, x=x, y=y, **zs), ["x"], "y", zs
        ).estimates
    assert np.mean([row.value for row in rows]) == pytest.approx(2, abs=0.05)
    assert np.mean([row.se for row in rows]) == pytest.approx(np.std([row.value for row in rows]), rel=0.15)


def test_every_level_of_treatment_and_outcome_gets_a_row():
    rng = np.random.default_rng(0)
    z = rng.normal(size=20_000)
    x = np.digitize(z + rng.normal(size=z.size), [-0.5, 0.5])
    y = np.array([0, 1, 3])[x] + z + rng.normal(size=z.size)
    table = make_table({"x": "abc"}, x=x, y=y, z=z)
    rows = effect_rows(table, CONFOUNDED, "x", "y")
    assert [row.contrast for row in rows] == ["b vs a", "c vs a"]
    assert [row.estimate for row in rows] == pytest.approx([1, 3], abs=0.06)
    assert rows[0].unadjusted == pytest.approx(y[x == 1].mean() - y[x == 0].mean())
    for row, same in zip(rows, effect_rows(table, CONFOUNDED, "x", "y", "g-regression"), strict=True):
        assert (same.estimate, same.se) == (pytest.approx(row.estimate), pytest.approx(row.se, rel=0.01))

    rows = effect_rows(make_table({"x": "abc"}, x=x, y=y, z=z), CONFOUNDED, "z", "x")
    assert [row.contrast for row in rows] == [f"per unit, on P(x = {level})" for level in "abc"]
    assert rows[0].estimate < -0.2 and sum(row.estimate for row in rows) == pytest.approx(0, abs=1e-12)


def test_the_plug_in_g_formula_is_the_sum_that_it_says():
    rng = np.random.default_rng(0)
    a = rng.random(5000) < 0.5
    m = rng.random(5000) < 0.2 + 0.5 * a
    b = rng.random(5000) < 0.2 + 0.5 * m
    y = rng.random(5000) < 0.1 + 0.4 * m * b + 0.3 * a

    def chance(i, j):
        return sum(np.mean(m[a == i] == k) * y[(a == i) & (b == j) & (m == k)].mean() for k in (0, 1))

    rows = effect_rows(
        make_table(dict.fromkeys("amby", NO_YES), a=a, m=m, b=b, y=y), SEQUENCE, ["a", "b"], "y"
    )
    assert rows[0].method == "g-formula"
    assert rows[0].estimate == pytest.approx(
        sum(np.mean(b == j) * (chance(1, j) - chance(0, j)) for j in (0, 1))
    )
    assert rows[1].estimate == pytest.approx(
        sum(np.mean(a == i) * (chance(i, 1) - chance(i, 0)) for i in (0, 1))
    )


def test_splines_remove_curved_confounding():
    rng = np.random.default_rng(0)
    z = rng.uniform(-2, 2, 3000)
    x = z**2 + rng.normal(size=z.size)
    table = make_table(x=x, y=x + 2 * z**2 + rng.normal(size=z.size), z=z)
    assert effect_rows(table, CONFOUNDED, "x", "y")[0].estimate > 2
    (row,) = effect_rows(table, CONFOUNDED, "x", "y", learner=Learner.SPLINES)
    assert row.estimate == pytest.approx(1, abs=0.05)
    x_left, y_left = partial_residuals(table, "x", "y", ["z"], Learner.SPLINES)
    assert np.polyfit(x_left[:, 0], y_left[:, 0], 1)[0] == pytest.approx(row.estimate)


@pytest.mark.parametrize(("complete", "used"), [(100, 100), (10, 400)])
def test_filled_cells_are_left_out_unless_too_few_rows_remain(complete, used):
    table = sample(CONFOUNDED, random_weights(CONFOUNDED, 0), 400, np.random.default_rng(0))
    observed = np.ones((400, 3), bool)
    observed[complete:, table.index("z")] = False
    (row,) = effect_rows(
        Table.from_arrays(table.names, table.values, observed=observed), CONFOUNDED, "x", "y"
    )
    assert row.estimate == pytest.approx(
        effect_rows(table.take(range(used)), CONFOUNDED, "x", "y")[0].estimate
    )
    assert row.unadjusted == effect_rows(table, CONFOUNDED, "x", "y")[0].unadjusted


def test_units_change_only_the_units():
    table = sample(CONFOUNDED, random_weights(CONFOUNDED, 0), 200, np.random.default_rng(0))
    rescaled = Table.from_arrays(table.names, table.values * [1e-8, 1e6, 1e12])
    for method in ("optimal", "g-regression"):
        before, after = (estimate(data, CONFOUNDED, "x", "y", method) for data in (table, rescaled))
        assert (after.estimate[0], after.se[0]) == pytest.approx(
            (before.estimate[0] * 1e14, before.se[0] * 1e14)
        )


@pytest.mark.parametrize("levels", [None, {"y": NO_YES}])
def test_regressions_that_cannot_be_fitted_are_explained(levels):
    u, v, w = np.random.default_rng(0).normal(size=(3, 50))
    table = make_table(levels, u=u, v=v, x=u - 2 * v, y=w > 0, k=np.ones(50))
    with pytest.raises(SnapvizError, match=r"'u'.*'v'.*cannot be told apart"):
        adjusted(table, ["x"], "y", ["u", "v"])
    with pytest.raises(SnapvizError, match="needs more than 3 rows"):
        adjusted(table.take(range(3)), ["x"], "y", ["u"])
    with pytest.raises(SnapvizError, match=r"'k' .* in these rows"):
        adjusted(table, ["k"], "y", [])


def test_a_smaller_set_stands_in_for_an_optimal_one_that_was_not_measured():
    table = sample(CONFOUNDED, random_weights(CONFOUNDED, 0), 200, np.random.default_rng(0))
    frame = estimate(table.to_frame(), parse("z->x z->y x->y unseen->y"), "x", "y")
    assert (frame.method[0], frame.adjustment_set[0]) == ("minimal", ["z"])
    with pytest.raises(SnapvizError, match="no column named 'unseen'"):
        estimate(table.to_frame(), parse("unseen->x x->y unseen->y"), "x", "y")


def test_methods_side_by_side_and_sets_of_ones_own():
    dag = parse("i->x z->x z->y x->m m->y p->y")
    table = sample(dag, random_weights(dag, 0), 500, np.random.default_rng(0))
    ratios = {c.row.method: c.variance_ratio for c in compare_methods(table, identify(dag, "x", "y"))}
    assert ratios["g-regression"] < ratios["optimal"] == 1 < ratios["minimal"] < ratios["parents"]
    assert estimate(table, dag, "x", "y", covariates=["z"]).status[0] == "identified"
    wrong = estimate(table, dag, "x", "y", covariates=["z", "m"])
    assert wrong.status[0] == "invalid_set" and "m lies on a causal path" in wrong.doubt[0]


def test_thirty_undirected_neighbours():
    names = [f"v{i:02}" for i in range(31)]
    rng = np.random.default_rng(0)
    table = Table.from_arrays(
        names, rng.normal(size=(500, 31)) @ (np.eye(31) + 0.2 * rng.normal(size=(31, 31)))
    )
    star = Graph(names, undirected=product(names[:1], names[1:]))
    assert len(effect_rows(table, star, "v00", "v01", "parents")[0].alternatives) == 31
    clique = Graph(names, undirected=combinations(names, 2))
    (row,) = effect_rows(table, clique, "v00", "v01")
    assert row.method == "local IDA, extremes only" and 0 in row.possible
    for _ in range(300):
        parents = [name for name in names[2:] if rng.random() < 0.5]
        assert (
            row.possible[0] <= adjusted(table, ["v00"], "v01", parents).estimates[0].value <= row.possible[-1]
        )
    with pytest.raises(SnapvizError, match="more than 256 ways"):
        effect_rows(table, clique, ["v00", "v02"], "v01")
