"""The verdict on hidden common causes, on simulated tables whose hidden causes are known."""

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.analysis.hidden import by_perfect_tests
from snapviz.checks.witness import Pair
from snapviz.data.simulate import random_dag, random_model, related_targets
from snapviz.effects.rows import Ground, If
from snapviz.explain.hidden import evidence_sentence
from snapviz.graph.mixed import Graph
from snapviz.search.hidden.factors import shared_factors


def sample(seed=0, rows=3000, **parents):
    """Each column is a sum of earlier ones and noise. Those whose names start with u are left out."""
    rng, columns = np.random.default_rng(seed), {}
    for name, weights in parents.items():
        columns[name] = rng.normal(size=rows) + sum(w * columns[other] for other, w in weights.items())
    return pd.DataFrame({name: column for name, column in columns.items() if name[0] != "u"})


def witnessed(strength=0.8, **more):
    return sample(w={}, c={}, x={"w": strength, "c": 0.7}, y={"x": 0.6, "c": 0.9}, **more)


def confounded(seed=0):
    return sample(seed, u={}, a={}, b={}, x={"u": 0.9, "a": 0.8}, y={"u": 0.8, "b": 0.6})


def survey(seed, effect=0.0):
    rng = np.random.default_rng(seed)
    items = rng.normal(size=(1500, 3))[:, np.arange(18) % 3] * rng.uniform(0.8, 1.4, 18)
    items += rng.normal(size=items.shape)
    items[:, 3] += effect * items[:, 0]
    return pd.DataFrame(items).add_prefix("q")


def test_a_strong_witness_rules_a_hidden_cause_out_and_bounds_the_reverse_effect():
    run = snapviz.run(witnessed(), ["x", "y"])
    forward, back = run.rows
    assert list(run.effects.hidden) == ["ruled_out"] * 2
    assert (
        evidence_sentence(forward) == "A hidden cause is ruled out: w moves x, and reaches y only through it."
    )
    assert run.to_dict()["effects"][0]["evidence"]["sentence"] == evidence_sentence(forward)
    assert -0.15 < back.ci_low < 0 < back.ci_high < 0.15
    assert run.pag.path_text("wxy") == "w o→ x → y"


def test_a_weak_witness_does_not():
    row = snapviz.ask(witnessed(0.11), "x", "y", before=["w", "c"]).main_row
    assert (row.hidden, row.evidence.ground, row.evidence.witnesses) == (
        "possible",
        Ground.WEAK_WITNESS,
        ("w",),
    )


def test_a_witness_that_confounds_the_outcome_vouches_for_the_first_step():
    data = sample(w={}, c={}, x={"w": 0.9, "c": 0.9}, m={"x": 0.8}, y={"m": 0.7, "w": 0.5, "c": -0.9})
    row = snapviz.run(data, ["x", "y"]).main_row
    assert row.hidden == "ruled_out" and "reach m, the way to y, only through it" in evidence_sentence(row)


def test_a_cause_of_the_treatment_is_no_witness_if_it_could_be_an_effect():
    """w ← x ↔ y has the independences of w → x → y."""
    data = sample(u={}, x={"u": 0.9}, w={"x": 0.8}, y={"u": 0.8})
    assert snapviz.ask(data, "x", "y").main_row.hidden == "possible"


def test_an_effect_beside_a_hidden_cause_is_never_vouched_for():
    data = sample(u={}, w={}, c={}, x={"w": 0.8, "c": 0.6, "u": 0.9}, y={"x": 0.5, "u": 0.9})
    assert snapviz.ask(data, "x", "y", before=["w", "c"]).main_row.hidden != "ruled_out"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("asking", [False, True])
def test_a_hidden_cause_is_suspected_and_the_interval_covers_no_effect(seed, asking):
    data = confounded(seed)
    run = snapviz.ask(data, "x", "y") if asking else snapviz.run(data, ["x", "y"])
    assert run.main_row.hidden == "suspected" and run.main_row.evidence.shared == (("x", "y"),)
    assert all(row.ci_low <= 0 <= row.ci_high for row in run.rows)
    assert "A hidden cause of x and y is suspected" in run.headline
    assert run.pag.bidirected == (("x", "y"),)


def test_the_reading_is_in_the_units_of_the_data():
    data = sample(u={}, a={}, x={"u": 1, "a": 1}, m={"x": 0.5}, y={"m": 0.6, "u": 1}) * [1, 0.1, 1, 50]
    row = snapviz.ask(data, "x", "y", before=["a"], after=["m"]).main_row
    assert row.own_interval[0] > 300 and row.reading(If.HIDDEN).estimate == pytest.approx(150, rel=0.15)


def test_a_cause_of_the_later_column_is_no_evidence_of_a_hidden_cause():
    data = sample(a={}, b={}, u={}, x={"a": 1, "u": 1}, y={"b": 1, "u": 1})
    assert snapviz.ask(data, "x", "y", before=["a", "b"]).main_row.evidence.witnesses == ("a",)


def test_confounders_with_equal_weights_raise_no_suspicion():
    ones = dict.fromkeys("abc", 1)
    data = sample(a={}, b={}, c={}, x=ones, y=ones | {"x": 0.5})
    assert snapviz.ask(data, "x", "y", before=list("abc")).main_row.hidden == "possible"


def test_randomisation_and_order_rule_it_out():
    asked = snapviz.ask(confounded(), "a", "x", randomised=True).rows
    assert [row.evidence.ground for row in asked] == [Ground.RANDOMISED, Ground.ORDER]
    for audit in (True, False):
        run = snapviz.run(confounded(), ["a", "x"], audit=audit, knowledge={"exogenous": ["a"]})
        assert list(run.effects.hidden) == ["ruled_out"] * 2


def test_without_the_audit_nothing_is_vouched_for():
    run = snapviz.run(witnessed(), ["x", "y"], audit=False)
    assert list(run.effects.hidden) == ["possible"] * 2 and run.pag is None


@pytest.mark.parametrize(("seed", "effect"), [(0, 0), (1, 0), (2, 0.3), (3, 0.3)])
def test_items_that_share_factors_are_noticed(seed, effect):
    row = snapviz.ask(survey(seed, effect), "q0", "q3").main_row
    assert row.evidence.ground is Ground.FACTORS and {"q6", "q9"} < set(row.evidence.shared[0])
    assert row.reading(If.HIDDEN).estimate == pytest.approx(effect, abs=0.12)
    assert row.ci_low <= 0 <= effect <= row.ci_high


def test_the_slope_given_factors_is_the_same_whichever_name_sorts_first():
    data = survey(2, 0.3)
    rows = [
        snapviz.ask(data.rename(columns={"q0": name}), name, "q3").main_row.reading(If.HIDDEN)
        for name in ("a", "z")
    ]
    assert (rows[0].estimate, rows[0].ci_high) == pytest.approx((rows[1].estimate, rows[1].ci_high))


def test_factors_are_noticed_where_some_items_also_share_their_wording():
    data = survey(0)
    wording = np.random.default_rng(1).normal(size=(len(data), 2)) * 0.6
    data[["q0", "q1"]] += wording[:, :1]
    data[["q3", "q5"]] += wording[:, 1:]
    assert snapviz.ask(data, "q0", "q3").main_row.evidence.ground is Ground.FACTORS


def test_a_sparse_graph_with_strong_edges_is_seldom_taken_for_factors():
    models = [random_model(10, 3, seed) for seed in range(60)]
    found = [
        shared_factors(model.table(500, seed), model.dag, *related_targets(model.dag, 2, seed))
        for seed, model in enumerate(models)
    ]
    assert sum(map(bool, found)) <= 3


def test_earlier_columns_that_only_measure_a_confounder_leave_an_effect_that_can_be_found():
    proxies = {name: {"u": 1} for name in "abcde"}
    data = sample(u={}, **proxies, x={"u": 1.2}, y={"x": 0.5, "u": 1.2})
    row = snapviz.ask(data, "x", "y", before=list(proxies)).main_row
    assert row.hidden == "suspected" and 0.35 < row.ci_low < 0.5 < row.own_interval[0]


def test_a_measured_common_cause_or_group_is_no_factor():
    hub = sample(z={}, **{name: {"z": 1} for name in "abcdef"}, x={"z": 1}, y={"z": 1, "x": 0.4})
    groups = np.random.default_rng(0).integers(0, 5, len(hub))
    shifted = hub.drop(columns="z").sub(hub.z, axis=0).add(np.array([0, 2, -1, 3, 1])[groups], axis=0)
    for data in (hub, shifted.assign(site=np.array(list("ABCDE"))[groups])):
        assert snapviz.ask(data, "x", "y").main_row.hidden != "suspected"


def test_the_bound_is_two_stage_least_squares():
    run = snapviz.run(data := witnessed(), ["x", "y"])
    z = (data - data.mean()) / data.std(ddof=0)
    used, instruments = z[["x", "c"]].to_numpy(), z[["w", "c"]].to_numpy()
    inverse = np.linalg.inv(instruments.T @ used)
    slopes = inverse @ instruments.T @ z.y
    error = np.sqrt((z.y - used @ slopes).var() * (inverse @ instruments.T @ instruments @ inverse.T)[0, 0])
    bound = Pair(run.table, "x", "y", ["c"]).bound(["w"])
    assert (bound.value, bound.high - bound.value) == pytest.approx((slopes[0], 1.96 * error), rel=1e-3)


@pytest.mark.parametrize(
    ("edges", "verdicts"),
    [
        ("wx cx cy xy", ["ruled_out", "ruled_out"]),
        ("cx cy xy", ["possible", "possible"]),
        ("ax by ux uy", ["suspected", "suspected"]),
        ("vw uw ux cx cy xy", ["ruled_out", "ruled_out"]),  # SNAP prunes w, which is the witness
    ],
)
def test_the_oracle_gives_the_verdict_of_its_pag(edges, verdicts):
    nodes = set(edges.replace(" ", ""))
    run = snapviz.run(Graph(nodes, map(tuple, edges.split()), hidden=nodes & {"u"}), ["x", "y"])
    assert list(run.effects.hidden) == verdicts and "u" not in run.pag.nodes


@pytest.mark.parametrize("k", [0, None])
def test_with_nothing_hidden_the_verdicts_are_those_of_the_whole_pag(k):
    grounds = set()
    for seed in range(40):
        dag = random_dag(12, 2 + seed % 4, seed)
        run = snapviz.run(dag, related_targets(dag, 3, seed), k=k)
        assert [row.evidence for row in run.rows] == [
            by_perfect_tests(row, run.pag, snapviz.Knowledge()) for row in run.rows
        ]
        grounds |= {row.evidence.ground for row in run.rows}
    assert grounds == {Ground.WITNESS, Ground.NO_WITNESS, Ground.NO_PATH}


def test_a_saved_run_keeps_its_verdicts(tmp_path):
    run = snapviz.run(confounded(), ["x", "y"])
    run.save(tmp_path / "a.snapviz")
    again = snapviz.load(tmp_path / "a.snapviz")
    assert again.rows == run.rows and again.pag == run.pag
