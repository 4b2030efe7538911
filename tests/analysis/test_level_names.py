"""What a category's levels are called decides their codes, and must decide nothing else."""

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.data.simulate import random_dag

TREES = np.array(["ash", "box", "elm", "fir", "oak"])
SHARES = [0.1, 0.15, 0.2, 0.25, 0.3]


def named(columns, seed):
    """The columns of whole numbers become categories, with names drawn by the seed."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {name: rng.permutation(TREES)[it] if it.dtype.kind == "i" else it for name, it in columns.items()}
    )


def network(seed, rows=2000):
    """Return ten columns of twelve, three of them categories, and two numbers that an edge joins."""
    rng, dag, columns = np.random.default_rng(seed), random_dag(12, 3, seed), {}
    order = dag.topological_order()
    categories = set(rng.choice(order[2:], 3, replace=False))
    for node in order:
        width = 5 if node in categories else 1
        total = (rng.gumbel if width > 1 else rng.normal)(size=(rows, width))
        for parent in sorted(dag.parents(node)):
            cause = columns[parent]
            line = rng.normal(size=5)[cause] if parent in categories else cause / cause.std()
            total += np.outer(line, rng.uniform(0.5, 1, width) * rng.choice([-1, 1], width))
        columns[node] = total.argmax(axis=1) if width > 1 else total[:, 0]
    numbers = set(order[2:]) - categories
    return {name: columns[name] for name in order[2:]}, [e for e in dag.directed if numbers.issuperset(e)][-1]


@pytest.mark.parametrize("seed", range(12))
def test_other_names_give_the_same_verdicts_and_intervals(seed):
    columns, targets = network(seed)
    first, second = (snapviz.run(named(columns, names), targets).rows for names in range(2))
    for one, other in zip(first, second, strict=True):
        assert (one.status, one.evidence) == (other.status, other.evidence)
        assert (one.ci_low, one.ci_high) == pytest.approx((other.ci_low, other.ci_high), abs=1e-6)


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_other_names_give_the_same_estimate_of_an_effect_that_varies_by_level(seed, balanced):
    rng = np.random.default_rng(seed)
    site = rng.permutation(600) % 5 if balanced else rng.choice(5, 600, p=SHARES)
    (age, e, f), (pull, gain) = rng.normal(size=(3, 600)), rng.normal(size=(2, 5))
    x = pull[site] + age + 2 * e > 0
    columns = {"site": site, "age": age, "x": x, "y": x * (1 + gain[site]) + age * pull[site] + f}
    rows = [snapviz.ask(named(columns, names), "x", "y", ["site", "age"]).rows[0] for names in range(3)]
    for row in rows[1:]:
        assert (row.estimate, row.se) == pytest.approx((rows[0].estimate, rows[0].se))
    assert rows[0].estimate == pytest.approx(1 + gain[site].mean(), abs=3 * rows[0].se)


@pytest.mark.parametrize("names", range(4))
def test_a_recorded_category_is_not_taken_for_a_hidden_cause(names):
    rng = np.random.default_rng(0)
    site, (a, b, e, f) = rng.choice(5, 3000, p=SHARES), rng.normal(size=(4, 3000))
    shift = np.array([1.5, -1.5, 1, -1, 0])[site]
    x = shift + a + e
    columns = {"site": site, "a": a, "b": b, "x": x, "y": 0.5 * x - shift + b + f}
    row = snapviz.run(named(columns, names), ["x", "y"]).rows[0]
    assert row.hidden == "ruled_out" and row.ci_high - row.ci_low < 0.1
    assert row.estimate == pytest.approx(0.5, abs=3 * row.se)


@pytest.mark.parametrize("names", range(4))
def test_a_category_that_the_outcome_does_not_follow_gives_a_hidden_cause_away(names):
    rng = np.random.default_rng(0)
    (site, ward), (u, e, f) = rng.choice(5, (2, 3000), p=SHARES), rng.normal(size=(3, 3000))
    shifts = np.array([1.5, -1.5, 1, -1, 0])
    columns = {"site": site, "ward": ward, "x": shifts[site] + u + e, "y": shifts[ward] + u + f}
    for row in snapviz.run(named(columns, names), ["x", "y"]).rows:
        assert row.hidden == "suspected" and row.ci_low <= 0 <= row.ci_high


def uneven_gains():
    """The treated gain 1.56 on average, and the untreated would gain 0.44."""
    age, e, f = np.random.default_rng(0).normal(size=(3, 4000))
    x = age + e > 0
    return pd.DataFrame({"age": age, "x": x, "y": x * (1 + age) + f})


@pytest.mark.parametrize(
    ("names", "truth", "treated"),
    [(("untreated", "treated"), 1.56, "treated"), (("pill", "knife"), -0.44, "pill")],
)
def test_the_headline_says_who_counts_as_treated(names, truth, treated):
    frame = uneven_gains()
    run = snapviz.ask(frame.assign(x=np.where(frame.x, *names[::-1])), "x", "y", ["age"], among="treated")
    assert run.rows[0].estimate == pytest.approx(truth, abs=3 * run.rows[0].se)
    assert run.headline.startswith(f"Among the treated (whose x is {treated}), ")


def test_gaps_are_filled_alike_whichever_of_two_levels_comes_first():
    frame, rng = uneven_gains(), np.random.default_rng(1)
    old, lost = frame.age + rng.normal(size=4000) > 0.5, rng.random((2, 4000)) < 0.05
    frame["age"] = frame.age.mask(lost[0])
    first, second = (
        snapviz.ask(frame.assign(z=pd.Series(np.where(old, *names)).mask(lost[1])), "x", "y", ["age", "z"])
        for names in (["ash", "box"], ["box", "ash"])
    )
    assert first.rows[0].estimate == pytest.approx(second.rows[0].estimate)


def test_a_rare_reference_does_not_pass_for_no_difference():
    rng = np.random.default_rng(0)
    site = rng.permutation(np.repeat([0, 1, 2], [8, 500, 500]))
    noise = pd.Series(rng.normal(size=len(site)))
    y = np.array([0, -0.2, 0.2])[site] + noise - noise.groupby(site).transform("mean")
    rare, common = (snapviz.ask(pd.DataFrame({"x": TREES[s], "y": y}), "x", "y") for s in (site, 2 - site))
    assert "no clear effect" in rare.headline and "only with ash, which has just 8 rows" in rare.headline
    assert "lowers" in common.headline and "only with" not in common.headline
