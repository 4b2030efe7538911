"""Two-stage least squares and the front door, against frozen answers, brute force and known effects."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from snapviz.data.design import Design, Grouping, Timeline
from snapviz.effects.estimate.estimator import Estimator
from snapviz.effects.identify.estimands import FrontDoor, Instrumented
from snapviz.effects.instruments import check_instruments, instrument_rows
from snapviz.effects.rows import If
from snapviz.errors import SnapvizError
from snapviz.explain.instruments import instrument_caveats, instrument_details
from snapviz.graph.knowledge import Knowledge
from snapviz.stats.fit import Learner
from tests.cases import REFERENCE, reference_cases
from tests.effects.models import table_of


def by_instruments(table, names="z", covariates="", learner=Learner.LINES, x="x", y="y"):
    estimand = Instrumented((x,), y, "instrument", frozenset(names), frozenset(covariates))
    return instrument_rows(table, estimand, learner)


def by_front_door(table, mediators="m", covariates=""):
    estimand = FrontDoor(("x",), "y", "front door", frozenset(mediators), frozenset(covariates))
    return Estimator(table).answer(estimand).estimates


def covers(row, truth):
    return row.ci_low is None or row.ci_low <= truth <= row.ci_high


def confounded(seed, strength, rows=400, leak=0.0):
    """x adds 1 to y. They share a hidden cause, and the noise grows with the instrument z."""
    z, v, w, hidden, a, b = np.random.default_rng(seed).normal(size=(6, rows))
    hidden *= np.sqrt(0.5 + 0.5 * z**2)
    x = strength * (z + v) + w + hidden + 0.3 * a
    return table_of(z=z + w / 2, v=v, w=w, x=x, y=x + w + 2 * hidden + 0.3 * b + leak * v)


@pytest.mark.parametrize("case", reference_cases("instruments"), ids=lambda case: case["id"])
def test_estimates_and_errors_are_those_of_linearmodels(case):
    table = table_of(**pd.read_csv(REFERENCE / case["data"]))
    order = np.arange(table.rows)
    # As a column's own name, a grouping clusters the errors and is not absorbed.
    groups = (Grouping.of(case["outcome"], order % 40),) * case["clustered"]
    table = replace(table, design=Design(1.0 + order % 3 if case["weighted"] else None, groups))
    rows = by_instruments(
        table, case["instruments"], case["covariates"], x=case["treatment"], y=case["outcome"]
    )
    assert [row.estimate for row in rows] == pytest.approx(case["estimates"], rel=1e-6)
    assert [row.se for row in rows] == pytest.approx(case["errors"], rel=1e-6)


@pytest.mark.parametrize("names", ["z", "zv"])
@pytest.mark.parametrize("seed", range(4))
def test_the_interval_holds_the_effects_that_a_direct_test_does_not_refuse(names, seed):
    table = confounded(seed, 0.35)
    (row,), frame = by_instruments(table, names, "w"), table.to_frame()
    base = np.column_stack([np.ones(table.rows), frame.w])
    left = frame - base @ np.linalg.lstsq(base, frame)[0]
    z, grid = left[list(names)].to_numpy(), np.linspace(-3, 3, 3001)

    def statistic(effect):
        scores = z * (left.y.to_numpy() - effect * left.x.to_numpy())[:, None]
        spread = scores.T @ scores * table.rows / (table.rows - 2 - len(names))
        return scores.sum(axis=0) @ np.linalg.solve(spread, scores.sum(axis=0))

    values = np.array(list(map(statistic, grid)))
    kept = grid[values <= chi2.ppf(0.95, len(names))].tolist()
    if names == "zv":
        kept += [row.estimate + side * 1.966 * row.se for side in (-1, 1)]
        assert row.instrument.agreement_p == pytest.approx(chi2.sf(values.min(), 1), abs=2e-3)
    assert (row.ci_low, row.ci_high) == pytest.approx((min(kept), max(kept)), abs=3e-3)


def test_a_weak_instrument_keeps_its_coverage_where_the_usual_interval_loses_it():
    rows = [by_instruments(confounded(seed, 0.03), "zv", "w")[0] for seed in range(200)]
    assert np.mean([covers(row, 1) for row in rows]) >= 0.92
    assert np.mean([abs(row.estimate - 1) < 1.96 * row.se for row in rows]) < 0.7


def test_a_useless_instrument_gives_no_limits_and_strict_json():
    table = confounded(0, 0)
    (row,) = by_instruments(table, "z", "w")
    assert (row.ci_low, row.ci_high, row.instrument.interval) == (None, None, "unbounded")
    assert json.loads(json.dumps(row.to_dict(), allow_nan=False))["instrument"]["first_stage_f"] < 4
    assert "has no limits" in next(instrument_details(row))


def test_an_instrument_that_leaks_is_caught_by_the_other():
    table = confounded(0, 1, leak=1.5)
    (row,) = by_instruments(table, "zv", "w")
    assert row.instrument.interval == "empty"
    assert row.instrument.agreement_p < 1e-4
    assert row.ci_high - row.ci_low == pytest.approx(2 * 1.966 * row.se, rel=1e-3)
    assert "The instruments disagree, so one may be invalid." in instrument_caveats(row, table)


def test_an_offer_measures_the_effect_on_those_who_take_it_up():
    rng = np.random.default_rng(0)
    offered, kind = rng.random(20_000) < 0.5, rng.integers(3, size=20_000)  # never, if offered, always
    took = (kind == 2) | (kind == 1) & offered
    y = 2 * kind + took * np.array([0, 1, 5])[kind] + rng.normal(size=20_000)
    (row,) = by_instruments(table_of(z=offered, x=took, y=y))
    assert row.estimate == pytest.approx(np.cov(offered, y)[0, 1] / np.cov(offered, took)[0, 1])
    assert row.ci_low < 1 < row.ci_high < 2 < row.reading(If.ADJUSTED).ci_low


def test_each_level_of_a_treatment_is_covered():
    hits = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        z, hidden = rng.integers(3, size=900), rng.normal(size=900)
        x = np.where(rng.random(900) < 0.6, z, np.digitize(hidden, [-0.5, 0.5]))
        rows = by_instruments(table_of(z=z.astype(str), x=x.astype(str), y=np.array([0, 2, -1])[x] + hidden))
        hits += [covers(row, truth) for row, truth in zip(rows, [2, -1], strict=True)]
        assert [(row.ci_high - row.ci_low) / row.se for row in rows] == pytest.approx([3.92] * 2, rel=0.06)
    assert np.mean(hits) >= 0.85


def test_groups_are_absorbed_only_if_the_instrument_varies_in_them():
    rng = np.random.default_rng(1)
    firm, (z, hidden) = np.arange(4000) // 20, rng.normal(size=(2, 4000))
    culture, law = rng.normal(size=(2, 200))[:, firm]
    x = z + law + culture + hidden
    table = table_of(z=z + culture, v=law, x=x, y=x + 2 * culture + hidden)
    assert not covers(by_instruments(table)[0], 1)
    table = replace(table, design=Design(groups=(Grouping.of("firm", firm),)))
    for name in "zv":
        (row,) = by_instruments(table, name)
        assert row.ci_low < 1 < row.ci_high
        assert ("a level for each value of firm" in row.terms) == (name == "z")


def test_a_series_is_taken_given_its_past():
    z, x, y = np.random.default_rng(0).normal(size=(3, 3000))
    for t in range(1, 3000):
        z[t] += 0.8 * z[t - 1]
        x[t] += z[t] + y[t]
        y[t] += x[t] + 0.7 * y[t - 1]
    table = table_of(z=z, x=x, y=y)
    assert by_instruments(table)[0].ci_low > 1.5
    (row,) = by_instruments(
        replace(table, design=Design(time=Timeline("t", np.arange(3000), dependent=True)))
    )
    assert row.ci_low < 1 < row.ci_high < 1.1


def test_a_curved_cause_of_the_instrument_is_allowed_for():
    w, z, hidden = np.random.default_rng(0).normal(size=(3, 3000))
    x = z + w**2 + hidden
    table = table_of(w=w, z=z + w**2, x=x, y=x + w**2 + hidden)
    assert [covers(by_instruments(table, "z", "w", each)[0], 1) for each in Learner] == [False, True, True]


def test_of_more_covariates_than_rows_those_that_matter_are_kept():
    idle = {f"c{i}": column for i, column in enumerate(np.random.default_rng(9).normal(size=(250, 200)))}
    table = table_of(**confounded(0, 1, rows=200).to_frame(), **idle)
    (row,) = by_instruments(table, "z", ["w", "v", *idle], Learner.FLEXIBLE)
    assert "w" in row.terms
    assert 0 < row.ci_low < 1 < row.ci_high < 2


def test_rows_with_a_filled_in_instrument_are_left_out():
    table = confounded(0, 1)
    observed = np.ones(table.values.shape, bool)
    observed[:100, table.index("z")] = False
    (row,), (rest,) = map(by_instruments, [replace(table, observed=observed), table.take(range(100, 400))])
    assert (row.rows, row.estimate, row.ci_low) == pytest.approx((300, rest.estimate, rest.ci_low))


def test_exact_relations_give_finite_numbers():
    z = np.random.default_rng(0).normal(size=100)
    (row,) = by_instruments(table_of(z=z, x=2 * z, y=6 * z))
    assert (row.ci_low, row.estimate, row.ci_high) == pytest.approx((3, 3, 3), abs=1e-4)
    json.dumps(row.to_dict(), allow_nan=False)


def test_what_the_rows_cannot_bear_is_named():
    z, x, y = np.random.default_rng(0).normal(size=(3, 100))
    with pytest.raises(SnapvizError, match="Nothing varies in 'z', given 'w'"):
        by_instruments(table_of(z=z, w=2 * z, x=x, y=y), "z", "w")
    with pytest.raises(SnapvizError, match="'x' has 3 levels, which takes 2 instruments"):
        by_instruments(table_of(z=z, x=np.digitize(x, [-1, 1]).astype(str), y=y))
    with pytest.raises(SnapvizError, match="needs 'x' and 'm' each to vary on its own"):
        by_front_door(table_of(x=x, m=3 * x, y=y))


@pytest.mark.parametrize(
    ("name", "known", "message"),
    [
        ("x", {}, "'x' is the treatment"),
        ("y", {}, "'y' is the outcome"),
        ("z", {"tiers": [["x"], ["z"]]}, "'z' is known to come after 'x'"),
        ("z", {"required": [("x", "w"), ("w", "z")]}, "'z' is known to come after 'x'"),
        ("z", {"required": [("z", "y")]}, "known to cause 'y' directly"),
        ("z", {"exogenous": ["x"]}, "Nothing causes 'x'"),
    ],
)
def test_columns_that_cannot_be_instruments(name, known, message):
    with pytest.raises(SnapvizError, match=message):
        check_instruments([name], "x", "y", [Knowledge(**known)])


def test_on_categories_the_front_door_is_pearls_formula():
    rng = np.random.default_rng(0)
    c, hidden = rng.integers(2, size=(2, 6000))
    x = rng.binomial(2, 0.2 + 0.4 * hidden + 0.2 * c)
    m, n = rng.random((2, 6000)) < [0.2 + 0.3 * x * c, 0.7 - 0.2 * x]
    y = rng.random(6000) < 0.1 + 0.5 * m * n * hidden + 0.3 * m * c
    frame = pd.DataFrame({"c": c, "x": x, "m": 2 * m + n, "y": y})
    chances = np.zeros(3)
    for _, part in frame.groupby("c"):
        means = part.pivot_table("y", "m", "x") @ part.x.value_counts(normalize=True)
        chances += pd.crosstab(part.x, part.m, normalize="index") @ means * len(part) / 6000
    found = by_front_door(table_of(c=c > 0, x=x.astype(str), m=m, n=n, y=y), "mn", "c")
    assert [each.value for each in found] == pytest.approx(list(chances[1:] - chances[0]), abs=1e-6)


@pytest.mark.parametrize("binary", [False, True])
def test_the_front_doors_errors_are_its_spread(binary):
    found = []
    for seed in range(150):
        c, hidden, a, b, d = np.random.default_rng(seed).normal(size=(5, 600))
        x = hidden + c + a > 0 if binary else hidden + c + a
        m = 0.8 * x + c + b
        y = m * (0.5 + 0.3 * binary * np.sign(hidden)) + hidden + c + d
        found += by_front_door(table_of(c=c, x=x, m=m, y=y), "m", "c")
    values, errors, lows, highs = np.transpose(found)
    assert values.mean() == pytest.approx(0.4, abs=0.02)
    assert errors.mean() == pytest.approx(values.std(), rel=0.15)
    assert np.mean((lows < 0.4) & (highs > 0.4)) >= 0.9
