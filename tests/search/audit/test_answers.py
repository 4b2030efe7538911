"""Default answers on small simulated tables whose truth is known."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import snapviz
from snapviz import Graph, Knowledge
from snapviz.analysis.rivals import _difference


def noise(seed, rows, columns):
    return np.random.default_rng(seed).normal(size=(columns, rows))


def test_seven_confounders_of_fifty_levels_are_all_found():
    rng = np.random.default_rng(0)
    codes = {f"c{i}": rng.integers(50, size=8000) for i in range(7)}
    shared = sum(rng.normal(size=50)[each] for each in codes.values())
    frame = pd.DataFrame(codes).map("level {}".format)
    frame = frame.assign(x=shared + rng.normal(size=8000), y=shared + rng.normal(size=8000))
    graph = snapviz.run(frame, ["x", "y"]).graph
    assert set(graph.directed) == {(name, end) for name in codes for end in "xy"} and not graph.undirected


@pytest.mark.parametrize("categorical_outcome", [False, True])
def test_a_cause_that_acts_only_through_an_interaction_is_found(categorical_outcome):
    a, b, e, other = noise(0, 3000, 4)
    a, b = a > 0, b > 0
    y = a + np.where(a == b, 1.0, -1.0) + e
    frame = pd.DataFrame({"a": a, "b": b, "other": other > 0, "y": y > 0.5 if categorical_outcome else y})
    run = snapviz.run(frame, ["a", "y"])
    assert run.graph.directed == (("a", "y"), ("b", "y"))


def test_the_kernel_test_finds_a_confounder_that_correlation_misses():
    z, w, v, e, f = noise(1, 2000, 5)
    x = z**2 + w + 0.5 * e
    frame = pd.DataFrame({"z": z, "w": w, "v": v, "x": x, "y": x + 2 * z**2 + v + f})
    row = snapviz.run(frame, ["x", "y"], test="kernel").rows[0]
    assert "z" in row.adjustment_set
    assert row.estimate == pytest.approx(1, abs=0.1)


def weak_collider(chi_square, rows=1000):
    """x → y ← w, with w's edge just so strong. Only that edge says which way x – y points."""
    x, w, e = (np.linalg.qr(noise(2, rows, 3).T - noise(2, rows, 3).mean(axis=1))[0] * np.sqrt(rows)).T
    return pd.DataFrame({"x": x, "w": w, "y": x + w * np.sqrt(np.exp(chi_square / rows) - 1) + e})


def test_no_path_is_never_certain_and_a_close_graph_that_has_one_is_named():
    firm = snapviz.run(weak_collider(100), ["y", "x"]).rows[0]
    assert (firm.status, firm.ci_low, firm.doubt) == ("no_path", 0, None) and firm.ci_high > 0.45

    shaky = snapviz.run(weak_collider(11), ["y", "x"]).rows[0]
    assert (shaky.status, shaky.estimate, shaky.possible) == ("no_path", 0, (0,))
    assert shaky.ci_low == 0
    assert shaky.ci_high > 0.49  # the slope of x on y
    assert "nearly as well" in shaky.doubt


def test_a_later_query_carries_the_same_doubt():
    run = snapviz.run(weak_collider(11), ["y", "x"])
    pd.testing.assert_frame_equal(run.effect("y", "x"), run.effects[:1])


@pytest.fixture(scope="module")
def chain():
    a, b, c, d = noise(3, 2000, 4)
    return pd.DataFrame({"a": a, "b": a + b, "c": a + b + c, "d": d})


def test_forbidding_an_absent_edge_invents_no_collider(chain):
    knowledge = Knowledge(forbidden=[("a", "c"), ("c", "a")])
    run = snapviz.run(chain, ["a", "c"], knowledge=knowledge)
    assert (run.graph.directed, run.graph.undirected) == ((), (("a", "b"), ("b", "c")))
    assert not run.notices


def test_knowledge_identifies_an_effect_through_meeks_rules(chain):
    assert snapviz.run(chain, ["b", "c"]).rows[0].status == "not_identified"
    row = snapviz.run(chain, ["b", "c"], knowledge=Knowledge(exogenous=["a"])).rows[0]
    assert (row.status, row.estimate) == ("identified", pytest.approx(1, abs=0.05))


@pytest.mark.parametrize(
    ("knowledge", "words"),
    [
        (Knowledge(forbidden=[("a", "b"), ("b", "a")]), "an edge between '[ab]' and '[ab]'"),
        (Knowledge(required=[("d", "c")]), "no clear sign of 'd' → 'c'"),
    ],
)
def test_disputed_knowledge_gets_a_notice(chain, knowledge, words):
    notices = pd.Series(snapviz.run(chain, ["a", "c"], knowledge=knowledge).notices)
    assert notices.str.contains(words).sum() == 1


@pytest.mark.parametrize("copied", [0, 0.1])
def test_a_required_edge_of_many_parameters_shows_if_a_chi_square_test_says_so(copied):
    rng = np.random.default_rng(0)
    a, b = rng.choice(list("pqrstuvw"), (2, 1000))
    frame = pd.DataFrame({"a": a, "b": np.where(rng.random(1000) < copied, a, b)})
    p = chi2_contingency(pd.crosstab(frame.a, frame.b)).pvalue
    assert p < 1e-9 if copied else p > 0.1
    notices = snapviz.run(frame, ["a", "b"], knowledge=Knowledge(required=[("a", "b")])).notices
    assert any("no clear sign" in notice for notice in notices) == (not copied)


def test_a_tier_against_a_clear_collider_gets_a_notice():
    u, w, x, e = noise(4, 2000, 4)
    frame = pd.DataFrame({"u": u, "w": w, "x": x, "y": u + w + x + e})
    (notice,) = snapviz.run(frame, ["x", "y"], knowledge=Knowledge(tiers=[["y"], ["x"]])).notices
    assert "'x' → 'y'" in notice


def test_a_pruned_or_unknown_variable_is_named(chain):
    run = snapviz.run(chain, ["a", "c"])
    with pytest.raises(snapviz.SnapvizError, match="'d' was pruned"):
        run.effect("d", "c")
    with pytest.raises(snapviz.SnapvizError, match="no column named 'cc'"):
        run.effect("a", "cc")


def test_a_target_given_twice_is_named(chain):
    with pytest.raises(snapviz.SnapvizError, match="'a' is given as a target more than once"):
        snapviz.run(chain, ["a", "c", "a"])


def test_an_effect_has_one_outcome(chain):
    run = snapviz.run(chain, ["a", "c"])
    assert run.effect_rows(["a"], ["c"]) == run.effect_rows("a", "c")
    with pytest.raises(snapviz.SnapvizError, match="one outcome, but 2 names"):
        run.effect("a", ["b", "c"])


@pytest.mark.parametrize(("x", "y"), ["ab", "ba"])
def test_a_rival_that_directs_an_edge_says_so_whatever_the_names(x, y):
    best, rival = Graph("ab", undirected=[(x, y)]), Graph("ab", directed=[(x, y)])
    assert _difference(best, rival, [x, y]) == f", with {x} → {y},"


def test_one_run_does_not_wait_for_anothers_published_result(chain, monkeypatch):
    runs, both_searching = [snapviz.run(chain, ["a", "c"]) for _ in range(2)], Barrier(2, timeout=10)
    monkeypatch.setattr("snapviz.api.run.analyse", lambda *_: SimpleNamespace(place=both_searching.wait()))
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda run: run.published.place, runs)) == [0, 1]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("k", -1),
        ("k", 1.5),
        ("k", "two"),
        ("alpha", 0),
        ("alpha", float("nan")),
        ("alpha", "5%"),
        ("seed", -1),
    ],
)
def test_a_bad_setting_is_named(chain, setting, value):
    with pytest.raises(snapviz.SnapvizError, match=f"^{setting} must be"):
        snapviz.run(chain, ["a", "c"], **{setting: value})


def test_with_few_rows_a_missing_edge_is_not_a_certain_zero():
    x, e, *others = noise(5, 15, 8)
    e = (e - np.polyval(np.polyfit(x, e, 1), x)) * 2  # so the slope is exactly 0.4, but far from clear
    frame = pd.DataFrame({"x": x, "y": 0.4 * x + e} | {f"z{i}": z for i, z in enumerate(others)})
    row = snapviz.run(frame, ["x", "y"]).rows[0]
    assert row.status == "no_path"
    assert row.ci_low <= 0 and row.ci_high > 1
    assert row.readings[-1].estimate == pytest.approx(0.4)


@pytest.mark.parametrize("rows", [20, 50])
def test_splines_do_not_fit_noise_on_few_rows(rows):
    runs = [
        snapviz.run(pd.DataFrame(noise(seed, rows, 12).T), ["0", "1"], test="kernel") for seed in range(4)
    ]
    assert sum(len(run.trace.audit.support) for run in runs) <= 2
