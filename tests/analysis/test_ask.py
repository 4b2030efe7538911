"""The four rules for an answer, on simulated studies whose effects are known."""

import gc
import json
import weakref
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import snapviz
from snapviz import Knowledge, SnapvizError
from snapviz.data.simulate import random_model, related_targets
from snapviz.effects.rows import If
from snapviz.player.payload import payload_of
from snapviz.words import listed


def normal(seed, count, rows=1500):
    return np.random.default_rng(seed).normal(size=(count, rows))


def holds(row, truth):
    return row.ci_low < truth < row.ci_high


def random_question(seed):
    model = random_model(14, 3, seed)
    x, y = related_targets(model.dag, 2, seed)
    return model.sample(1500, seed), *((y, x) if y in model.dag.ancestors(x) else (x, y))


@pytest.fixture(scope="module")
def mediated():
    """x acts on y directly (1) and through m (1). The instrument w lets the graph direct x's edges."""
    w, c, other, *noise = normal(0, 7)
    x = w + c + noise[0]
    m = x + other + noise[1]
    y = x + m + c + noise[2]
    return pd.DataFrame({"w": w, "c": c, "other": other, "x": x, "m": m, "y": y, "late": y + noise[3]})


@pytest.fixture(scope="module")
def faint():
    """A trial whose effect is 2.5 standard errors: significant, but too weak to earn an edge."""
    a, b, noise = normal(1, 3, 1000)
    x = np.arange(1000) % 2
    noise -= np.where(x, noise[x == 1].mean(), noise[x == 0].mean())
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": 0.16 * x + a + noise})


def test_a_weak_effect_is_estimated_although_the_graph_has_no_edge(faint):
    tiers = {"tiers": [["a", "b"], ["x"], ["y"]]}
    for run in snapviz.ask(faint, "x", "y", ["a", "b"]), snapviz.run(faint, ["x", "y"], knowledge=tiers):
        row, back = run.rows
        assert not run.graph.adjacent("x", "y")
        assert (
            row.status == "identified" and 0 < row.ci_low < 0.16 < row.ci_high and " raises " in run.headline
        )
        assert (back.status, back.ci_low, back.ci_high) == ("no_path", 0, 0)


def test_without_timing_a_missing_edge_keeps_its_zero_but_covers_the_edge(faint):
    run = snapviz.run(faint, ["x", "y"])
    row = run.rows[0]
    assert (row.status, row.estimate, row.ci_low) == ("no_path", 0, 0) and row.ci_high > 0.16
    assert "can miss a weak effect" in run.headline and "may raise" in run.headline
    text = snapviz.stability(run, 10, runner=snapviz.Runner(1)).headline
    assert "cannot show that there is no effect" in text and "holds up" not in text


def test_a_column_that_the_graph_places_is_asked_about_if_it_moves_the_answer(mediated):
    run = snapviz.ask(mediated, "x", "y")
    row = run.rows[0]
    other = row.reading(If.BEFORE)
    assert row.estimate == pytest.approx(2, abs=0.15) and other.estimate == pytest.approx(1, abs=0.15)
    assert other.columns == ("m",) and holds(row, 1.05) and holds(row, 1.95)
    assert "If m came before x" in run.headline and "late" not in row.adjustment_set
    for timing, truth in ({"after": "m"}, 2), ({"before": ["m"]}, 1):
        settled = snapviz.ask(mediated, "x", "y", **timing).rows[0]
        assert holds(settled, truth) and not holds(settled, 3 - truth)


def test_marking_the_columns_that_a_reading_names_gives_that_reading():
    """One strong mediator and five faint ones, which together carry as much."""
    w, first, last, *own = normal(7, 9, 4000)
    x = w + first
    between = {f"m{i}": (2 if i else 1) * noise + x for i, noise in enumerate(own)}
    y = x + between["m0"] + sum(between.values()) / 6 + last
    frame = pd.DataFrame({"w": w, "x": x, "y": y} | between)
    other = snapviz.ask(frame, "x", "y", "w").rows[0].reading(If.BEFORE)
    marked = snapviz.ask(frame, "x", "y", ["w", *other.columns]).rows[0]
    assert other.columns[0] == "m0" and other.estimate == pytest.approx(1, abs=0.1)
    assert marked.estimate == pytest.approx(other.estimate, abs=0.2)


@pytest.mark.parametrize("seed", [38, 55, 100, 101])
def test_a_reading_of_timing_is_the_answer_once_all_that_it_holds_fixed_is_stated(seed):
    """In these worlds a few columns make nine tenths of the move, and the rest several standard errors."""
    frame, x, y = random_question(seed)
    run = snapviz.ask(frame, x, y)
    readings = [other for other in run.rows[0].readings if other.supposing in (If.BEFORE, If.AFTER)]
    assert run.headline.count("with the other columns placed as now") == len(readings) > 0
    for other in readings:
        before = set(run.rows[0].adjustment_set) ^ {*other.columns, *other.lesser}
        stated = snapviz.ask(frame, x, y, sorted(before), sorted(set(frame) - before - {x, y})).rows[0]
        assert stated.estimate == pytest.approx(other.estimate)
        assert f"If {listed(other.columns + other.lesser, most=4)} came" in run.headline


def test_a_column_that_only_the_graph_puts_first_is_asked_about_if_it_spoils_the_overlap():
    """Only those who were offered can join, and it is joining that acts. The graph has it cause the offer."""
    rng = np.random.default_rng(0)
    c, noise, *others = rng.normal(size=(7, 4000))
    x = rng.random(4000) < expit(c / 2)
    joined = x & (rng.random(4000) < 0.7)
    frame = pd.DataFrame({"c": c, "x": x, "joined": joined, "y": joined + c + noise})
    frame = frame.assign(**{f"z{i}": column for i, column in enumerate(others)})
    row = snapviz.ask(
        frame, "x", "y", ["c"], knowledge={"forbidden": [(end, "joined") for end in "xy"]}
    ).rows[0]
    assert "joined" in row.adjustment_set and row.reading(If.AFTER).columns == ("joined",) and holds(row, 0.7)


@pytest.mark.parametrize("seed", [26, 81, 117])
def test_the_narrower_interval_is_what_confirming_its_columns_gives(seed):
    """In these worlds other columns stand in for the treatment's causes, and would keep the interval wide."""
    frame, x, y = random_question(seed)
    offer = snapviz.ask(frame, x, y).rows[0].reading(If.OPTIMAL)
    stated = snapviz.ask(frame, x, y, knowledge={"forbidden": [(z, y) for z in offer.columns]}).rows[0]
    assert stated.unstretched == pytest.approx((offer.ci_low, offer.ci_high))


def test_a_confounder_that_the_graph_puts_after_the_outcome_is_asked_about():
    """Given post, pre and x are nearly unrelated, so the graph often lacks their edge."""
    asked = 0
    for seed in range(20):
        pre, noise, error = normal(seed, 3, 800)
        frame = pd.DataFrame({"pre": pre, "x": pre + noise, "post": 8 * pre + 2 * noise + 3 * error})
        run = snapviz.ask(frame, "x", "post")
        assert "pre" in run.headline
        asked += "If pre came" in run.headline and run.rows[0].ci_low < 2.1
    assert asked >= 15


def test_a_reading_for_other_people_says_so():
    """Given m, nearly all the untreated are unlike any of the treated."""
    w, noise, error, chance = normal(3, 4, 6000)
    x = (w / 3 + chance > 2) * 1.0
    m = np.where(x, noise / 4 + 2, noise)
    run = snapviz.ask(pd.DataFrame({"w": w, "x": x, "m": m, "y": x + m + error}), "x", "y", "w")
    populations = {run.rows[0].among, *(other.among for other in run.rows[0].readings)}
    assert populations == {"all", "treated"} and "the effect among " in run.headline


def test_an_unplaced_column_that_costs_the_overlap_is_asked_about():
    """Whoever quits then smokes less. With the nine alone, Hernán and Robins find 3.5 kg."""
    before = ["age", "sex", "race", "education", "smokeintensity", "smokeyrs", "exercise", "active", "wt71"]
    data = pd.read_csv(Path(snapviz.__file__).parents[1] / "demo_data" / "nhefs.csv")
    data = data[[*before, "smkintensity82_71", "qsmk", "wt82_71"]]
    row = snapviz.ask(data, "qsmk", "wt82_71", before).rows[0]
    told = snapviz.ask(data, "qsmk", "wt82_71", before, after="smkintensity82_71").rows[0]
    other = row.reading(If.AFTER)
    assert row.among == "treated" and other.among == "all" and other.columns == ("smkintensity82_71",)
    assert other.estimate == pytest.approx(told.estimate) == pytest.approx(3.5, abs=0.3)


def test_an_effect_of_a_column_on_itself_is_refused_by_name(mediated):
    with pytest.raises(SnapvizError, match="both a treatment and the outcome"):
        snapviz.ask(mediated, "x", "y").effect("x", "x")


def test_what_comes_after_the_treatment_is_never_adjusted_for(mediated):
    """`other` causes only m, so the graph alone would adjust for it."""
    tiers = [["w", "c"], ["x"], ["y", "m", "other", "late"]]
    asked = snapviz.ask(mediated, "x", "y", after=tiers[2])
    for run in asked, snapviz.run(mediated, ["x", "y"], knowledge={"tiers": tiers}):
        assert run.rows[0].adjustment_set == ("c", "w") and holds(run.rows[0], 2)


def test_nothing_is_asked_of_a_randomised_treatment():
    _, noise, more = normal(2, 3)
    x = np.arange(len(noise)) % 2
    run = snapviz.ask(
        pd.DataFrame({"x": x, "m": x + noise, "y": 2 * x + noise + more}), "x", "y", randomised=True
    )
    assert run.rows[0].adjustment_set == () and not run.rows[0].readings and holds(run.rows[0], 2)


def test_the_narrower_interval_is_offered_and_a_confirmed_instrument_is_dropped():
    w, c, first, second = normal(3, 4)
    x = 3 * w + c + first
    data, before = pd.DataFrame({"w": w, "c": c, "x": x, "y": x + c + second}), ["c", "w"]
    row = snapviz.ask(data, "x", "y", before).rows[0]
    offer = row.reading(If.OPTIMAL)
    assert row.adjustment_set == ("c", "w") and offer.columns == ("w",) and not row.doubt
    confirmed = snapviz.ask(data, "x", "y", before, knowledge={"forbidden": [("w", "y")]}).rows[0]
    assert confirmed.adjustment_set == ("c",) and confirmed.ci_low == pytest.approx(offer.ci_low)
    assert confirmed.se < row.se / 2


def test_the_narrower_interval_is_offered_for_a_cause_of_the_treatment_that_no_line_shows():
    w, c, first, second = normal(3, 4)
    x = 3 * np.abs(w) + 0.3 * w + c + first
    row = snapviz.ask(pd.DataFrame({"w": w, "c": c, "x": x, "y": x + c + second}), "x", "y", ["c", "w"]).rows[
        0
    ]
    offer = row.reading(If.OPTIMAL)
    assert offer.columns == ("w",) and offer.ci_high - offer.ci_low < 0.6 * (row.ci_high - row.ci_low)


def test_weak_confounders_are_used_although_pruned_and_the_player_says_so():
    *weak, first, second = normal(4, 32, 1000)
    total = np.sum(weak, axis=0)
    x = 0.08 * total + first
    data = pd.DataFrame({f"c{i}": c for i, c in enumerate(weak)} | {"x": x, "y": x + 0.08 * total + second})
    run = snapviz.ask(data, "x", "y", before=data.columns[:-2])
    pruned = set(run.rows[0].adjustment_set) - set(run.kept)
    assert holds(run.rows[0], 1) and run.rows[0].unadjusted > run.rows[0].ci_high and len(pruned) > 10
    assert all("known to come before x" in run.why(name).headline for name in pruned)
    payload = payload_of(run)
    assert f"still adjusts for {len(pruned)} of the rest" in payload.frames[-1].text
    assert {run.trace.names[i] for i in json.loads(payload.json)["used"]} == pruned


def test_exploring_keeps_the_optimal_set_unless_the_data_refuse_it():
    w, v, *weak, first, second = normal(5, 34, 1000)
    for size, method in (0, "optimal"), (0.07, "safe set"):
        x = w + size * np.sum(weak, axis=0) + first
        y = x + v + size * np.sum(weak, axis=0) + second
        data = pd.DataFrame({f"c{i}": c for i, c in enumerate(weak)} | {"w": w, "v": v, "x": x, "y": y})
        row = snapviz.run(data, ["x", "y"]).rows[0]
        assert row.method == method and holds(row, 1)


def test_the_headline_answers_the_question_when_the_graph_points_the_other_way(mediated):
    data = mediated[["w", "c", "x", "y"]]
    run, asked = snapviz.run(data, ["y", "x"]), snapviz.ask(data, "y", "x").rows[0]
    assert run.headline.startswith(
        "The graph points the other way, from x to y, but that comes from the data"
    )
    assert run.rows[0].estimate == 0 and run.rows[0].reading(If.FIRST).estimate == asked.estimate
    # w moves x and reaches y only through it, which speaks against the other direction.
    assert run.rows[0].evidence.witnesses == ("w",) and 0 < run.rows[0].ci_high < asked.ci_low


def test_doubt_about_direction_is_not_worded_as_a_null_result(mediated):
    headline = snapviz.run(mediated[["x", "y"]], ["x", "y"]).headline
    assert "cannot tell whether x causes y" in headline and "may raise" in headline
    assert "no clear effect" not in headline


def test_an_ordered_outcome_has_one_headline_for_its_scale():
    noise, x = normal(6, 1)[0], np.arange(1500) % 2
    steps = np.digitize(x + noise, [-0.5, 0.5, 1.5])
    levels = ["poor", "fair", "good", "excellent"]
    run = snapviz.ask(pd.DataFrame({"x": x, "y": np.array(levels)[steps]}), "x", "y")
    assert run.rows[0].estimate == pytest.approx(steps[x == 1].mean() - steps[x == 0].mean())
    assert run.rows[0].estimate == pytest.approx(sum(i * row.estimate for i, row in enumerate(run.rows[1:5])))
    assert "on its scale from poor to excellent" in run.headline


def varied(seed, shift, slope, rows=4000):
    rng = np.random.default_rng(seed)
    c, d = rng.normal(size=(2, rows))
    x = (rng.random(rows) < expit(shift + slope * c)).astype(int)
    return pd.DataFrame({"c": c, "d": d, "x": x, "y": x * (1 + c) + c + d + rng.normal(size=rows)})


def test_the_effect_on_the_treated():
    data = varied(7, -1, 1)
    graph = snapviz.parse_graph("c -> x -> y; c -> y; d -> y")
    for among, truth in ("all", 1), ("treated", 1 + data.c[data.x == 1].mean()):
        run = snapviz.ask(data, "x", "y", ["c", "d"], among=among)
        assert holds(run.rows[0], truth) and run.rows[0].among == among
        assert run.headline.startswith("Among the treated") == (among == "treated")
        assert snapviz.estimate(data, graph, "x", "y", among=among).estimate[0] == pytest.approx(
            run.rows[0].estimate
        )
        overlap = run.overlap()
        balance = overlap.balance.set_index("covariate")
        assert balance.before["c"] > 0.7 and abs(balance.after["c"]) < 0.15 and not overlap.unbalanced
        assert overlap.propensities.treated.sum() == data.x.sum()


def test_an_average_that_cannot_be_estimated_is_not_given_as_if_it_could():
    data = varied(8, -9, 4)
    run = snapviz.ask(data, "x", "y", ["c", "d"])
    assert run.rows[0].among != "all" and run.rows[0].ci_low > 2
    assert run.headline.startswith("Among ") and "overlap too little" in run.headline


def test_each_of_joint_treatments_says_whose_average_it_is():
    data = varied(8, -9, 4).assign(coin=lambda frame: np.arange(len(frame)) % 2)
    graph = snapviz.Graph(["c", "coin", "x", "y"], [("c", "x"), ("c", "y"), ("coin", "y"), ("x", "y")])
    for treatments in ["x", "coin"], ["coin", "x"]:
        among = snapviz.estimate(data, graph, treatments, "y").set_index("treatment").among
        assert among["coin"] == "all" != among["x"]


def test_what_is_known_against_an_answer_is_in_its_headline(mediated):
    assert "not audited" in snapviz.run(mediated, ["x", "y"], audit=False).headline
    run = snapviz.ask(
        mediated, "x", "y", knowledge={"forbidden": [("c", "x"), ("x", "c"), ("c", "w"), ("w", "c")]}
    )
    assert "model check fails" in run.headline and not run.to_dict()["model_check"]["passed"]
    assert "model check" not in snapviz.ask(mediated, "x", "y").headline


def test_a_failed_check_says_how_much_of_the_graph_the_answer_rests_on(mediated):
    wrong = {"forbidden": [("c", "x"), ("x", "c"), ("c", "w"), ("w", "c")]}
    asked = partial(snapviz.ask, mediated, "x", "y", ["c", "w"], knowledge=wrong)
    assert "rests on the graph only for the timing of late and other." in asked(["m"]).headline
    many = mediated.join(
        pd.DataFrame(np.random.default_rng(0).normal(size=(len(mediated), 3))).add_prefix("z")
    )
    assert "contradict the graph." in snapviz.ask(many, "x", "y", ["c", "w"], knowledge=wrong).headline
    assert "but this answer does not rest on the graph." in asked(["late", "m", "other"]).headline
    headline = snapviz.run(mediated, ["x", "y"], knowledge={"forbidden": [("c", "y"), ("y", "c")]}).headline
    assert "the data contradict the graph." in headline


def test_the_few_columns_that_a_failed_graph_puts_first_are_asked_about(mediated):
    asked = partial(snapviz.ask, mediated, "x", "y", ["other", "w"], ["late", "m"])
    run = asked(knowledge={"forbidden": [(name, "m") for name in ("c", "late", "w", "x", "y")]})
    assert not run.checked().passed and run.rows[0].reading(If.AFTER).columns == ("c",)
    assert asked().checked().passed and not asked().rows[0].reading(If.AFTER)


def test_a_trial_is_not_asked_about_a_column_that_moves_its_answer_by_chance():
    c, a, first, last = normal(1, 4)
    x = np.arange(1500) % 2
    c += 0.05 * x  # one standard error
    data = pd.DataFrame({"c": c, "a": a, "b": a + first, "x": x, "y": x + 5 * c + 2 * a + first + last})
    wrong = {"forbidden": [("a", "b"), ("b", "a")]}
    run = snapviz.ask(data, "x", "y", ["a", "b"], randomised=True, knowledge=wrong)
    row = run.rows[0]
    assert not run.checked().passed and abs(row.estimate - row.unadjusted) > row.se and not row.readings


def test_an_answer_rests_on_the_graph_if_only_that_puts_the_treatment_first():
    *weak, w, first, second = normal(4, 33, 1000)
    total = np.sum(weak, axis=0)
    x = 2 * w + 0.08 * total + first
    before = {f"c{i}": c for i, c in enumerate(weak)} | {"w": w}
    data = pd.DataFrame(before | {"x": x, "y": x + 0.08 * total + second})
    known = {"tiers": [list(before), ["x", "y"]], "forbidden": [("w", "y")]}
    run = snapviz.run(data, ["x", "y"], knowledge=known)
    assert len(run.rows[0].adjustment_set) == len(before) and run.rests_on_graph(run.rows[0])


def test_the_classical_methods_are_plain_regressions_and_the_default_names_its_terms():
    first, second, third = normal(9, 3)
    income = np.exp(first)
    x = first + second
    data, graph = (
        pd.DataFrame({"income": income, "x": x, "y": x + 3 * first + third}),
        snapviz.parse_graph("income -> x -> y; income -> y"),
    )
    slope = np.linalg.lstsq(np.column_stack([x, income, np.ones(len(x))]), data.y)[0][0]
    plain, default = (
        snapviz.estimate(data, graph, "x", "y", *method).iloc[0] for method in (["optimal"], [])
    )
    assert (plain.estimate, plain.terms, plain.model) == (pytest.approx(slope), ["income"], "least squares")
    assert holds(default, 1) and not holds(plain, 1) and "a curve in income" in default.terms
    assert default.rows == len(x)


def test_a_question_joins_other_tiers_and_is_saved(mediated, tmp_path):
    knowledge = Knowledge(tiers=[["c"], ["w", "x"], ["late"]])
    run = snapviz.ask(mediated, "x", "y", before="w", after="m", knowledge=knowledge)
    assert holds(run.rows[0], 2) and {"c", "w"} <= set(run.rows[0].adjustment_set) <= {"c", "w", "other"}
    run.save(tmp_path / "asked.snapviz")
    again = snapviz.load(tmp_path / "asked.snapviz")
    assert again.settings == run.settings and again.to_dict() == run.to_dict()


def test_the_order_of_rows_and_columns_and_their_units_change_nothing(mediated):
    row = snapviz.ask(mediated, "x", "y").rows[0]
    other = snapviz.ask(mediated.iloc[::-1, ::-1].assign(c=mediated.c * 1000 + 5), "x", "y").rows[0]
    assert (other.estimate, other.ci_low) == pytest.approx((row.estimate, row.ci_low))
    assert other.adjustment_set == row.adjustment_set


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"before": "m", "after": ["m"]}, "both before and after"),
        ({"before": ["y"]}, "'y' is the outcome"),
        ({"after": ["x"]}, "'x' is the treatment"),
        ({"before": ["othre"]}, "Did you mean 'other'"),
        ({"among": "treated"}, "'x' is an amount"),
        ({"among": "some"}, "among must be"),
        ({"randomised": "yes"}, "randomised must be"),
        ({"alfa": 0.1}, "Did you mean 'alpha'"),
        ({"knowledge": {"tiers": [["y"], ["x"]]}}, "has 'x' before 'y'"),
        ({"before": "m", "knowledge": {"required": [("x", "m")]}}, "has 'm' before 'x'"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(mediated, arguments, message):
    with pytest.raises(SnapvizError, match=message):
        snapviz.ask(mediated, "x", "y", **arguments)


def test_a_dropped_run_frees_its_table_without_the_collector(mediated):
    gc.disable()
    try:
        run = snapviz.ask(mediated, "x", "y")
        run.to_dict()
        table = weakref.ref(run.table)
        del run
        assert table() is None
    finally:
        gc.enable()


def test_the_command_gives_the_same_answer(mediated, tmp_path, command):
    mediated.to_csv(tmp_path / "study.csv", index=False)
    asking = "ask", tmp_path / "study.csv", "--treatment", "x", "--outcome", "y"
    code, out, _ = command(*asking, "--before", "c", "--before", "w", "--after", "m", "--json")
    expected = snapviz.ask(tmp_path / "study.csv", "x", "y", ["c", "w"], ["m"])
    assert code == 0 and json.loads(out) == expected.to_dict()
    assert "--before" in command(*asking)[1] and command(*asking[:4])[0] == 2


def test_descendants_that_the_audit_never_worked_on_are_not_adjusted_for():
    w, unrelated, *noise = normal(10, 7)
    x = w + noise[0]
    y = x + noise[1]
    child = 3 * y + noise[2]
    later = {"child": child, "grandchild": child + 30 * unrelated + noise[3], "unrelated": unrelated}
    run = snapviz.ask(pd.DataFrame({"w": w, "x": x, "y": y, "last": child + noise[4]} | later), "x", "y")
    assert set(run.rows[0].adjustment_set) <= {"w", "unrelated"} and holds(run.rows[0], 1)
