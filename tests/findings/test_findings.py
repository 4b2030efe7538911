"""Findings against hand calculations, known truths, and the answer that they are built on."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import snapviz
from snapviz import ReadOptions, SnapvizError
from snapviz.findings.curve import curve, stretches
from snapviz.stats.inference import Joint

ROWS = 1200


def dosed(shape, rows=ROWS, seed=0):
    z, w, push, noise = np.random.default_rng(seed).normal(size=(4, rows))
    x = 0.6 * z + push
    return pd.DataFrame({"z": z, "w": w, "x": x, "y": shape(x) + z + noise})


def trial(seed=0, rows=ROWS):
    """The effect is 1 under the age of 50 and 3 from then on. `later` follows the treatment."""
    rng = np.random.default_rng(seed)
    age, x = rng.integers(20, 80, rows), rng.integers(0, 2, rows)
    data = pd.DataFrame({"age": age, "sex": rng.choice(["f", "m"], rows), "x": x})
    data["y"] = (1 + 2 * (age >= 50)) * x + age / 20 + rng.normal(size=rows)
    return data.assign(later=2 * x + data.y + rng.normal(size=rows))


def ask(data, **settings):
    earlier = [name for name in data if name not in ("x", "y", "later")]
    return snapviz.ask(data, "x", "y", earlier, **settings)


def holds(frame, truth):
    return ((frame.ci_low <= truth) & (truth <= frame.ci_high)).all()


@pytest.mark.parametrize(
    ("shape", "kind", "words"),
    [
        (lambda x: x**2, "u", "is U-shaped"),
        (lambda x: -np.abs(x), "peak", "upside-down U"),
        (lambda x: 2 * np.sin(2 * x), "wave", "goes up and down"),
        (lambda x: 2 * np.maximum(x - 0.5, 0), "steepens", "comes mostly above x = "),
        (lambda x: -2 * np.exp(-x), "levels off", "comes mostly below x = "),
        (lambda x: 2 * np.tanh(3 * x), "step", "comes mostly between"),
    ],
)
def test_the_band_holds_the_curve_and_the_headline_tells_its_shape(shape, kind, words):
    run = ask(dosed(shape))
    curve = run.curve()
    assert holds(curve, shape(curve.value))
    assert curve.attrs["shape"] == kind
    assert words in run.headline and "no clear effect" not in run.headline
    assert run.to_dict()["curve"]["shape"] == kind


@pytest.mark.parametrize("size", [0.15, 1])
def test_a_u_is_told_when_exploring_too(size):
    assert "is U-shaped" in snapviz.run(dosed(lambda x: size * x**2, 3000), ["x", "y"]).headline


@pytest.mark.parametrize("fault", ["curved confounder", "varying slope", "outliers"])
def test_what_only_looks_like_a_curve_is_not_called_one(fault):
    data = dosed(lambda x: 0 * x, 3000)
    if fault == "outliers":
        data.loc[:3, ["x", "y"]] = [[30, 90], [-30, 90], [25, 60], [-20, 50]]
    data["y"] += {"curved confounder": data.z**2 - data.z, "varying slope": data.x * data.z}.get(fault, 0)
    for run in ask(data), snapviz.run(data, ["x", "y"]):
        assert run.to_dict()["curve"] is None


def test_a_bend_is_said_to_belong_to_the_first_of_two_figures():
    w, first, own, last = np.random.default_rng(0).normal(size=(4, 3000))
    x = w + first
    m = x + own
    data = pd.DataFrame({"w": w, "x": x, "m": m, "y": 2 * np.maximum(x, 0) + m + last})
    assert "The first figure is an average" in snapviz.ask(data, "x", "y", "w").headline
    assert "That is an average" in snapviz.ask(data, "x", "y", "w", "m").headline


def test_a_slight_bend_is_told_by_its_halves():
    curve = ask(dosed(lambda x: 4 * x + x**2 / 4, rows=3000)).curve()
    told = re.search(r"from (.*) to (.*), y changes by (\S*) .* to (.*) by (\S*) ", curve.attrs["summary"])
    low, middle, first, high, second = map(float, told.groups())
    ends = np.array([low, middle, high])
    assert curve.attrs["shape"] == "straight" and abs(middle - ends[::2].mean()) < 0.1
    assert [first, second] == pytest.approx(np.diff(4 * ends + ends**2 / 4), abs=0.5)


def test_a_curve_is_drawn_only_where_there_are_rows():
    data = dosed(lambda x: x)
    data["x"] += np.where(data.w > 0, 12, 0)
    curve = ask(data).curve()
    assert not curve.value.between(4, 8).any() and len(stretches(curve)) == 2
    assert data.x.quantile(0.02) < curve.value.min() < curve.value.max() < data.x.quantile(0.98)


def test_with_a_few_doses_and_nothing_else_the_curve_is_their_means():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.choice([0, 5, 10, 20, 40], 500)})
    data["y"] = np.sqrt(data.x) + rng.normal(size=500)
    run = ask(data, options=ReadOptions(types={"x": "continuous"}))
    assert run.curve().estimate.to_numpy() == pytest.approx(data.groupby("x").y.mean().to_numpy())
    with pytest.raises(SnapvizError, match=r"No row has 'x' at 7\. Choose from 0, 5, 10, 20 and 40"):
        run.contrast(0, 7)


def test_the_band_is_as_wide_as_simulated_noise_needs():
    rng = np.random.default_rng(0)
    basis = np.vander(np.linspace(-1, 1, 41), 5)
    joint = Joint(np.zeros(41), basis @ basis.T, np.full(41, np.inf))
    inside = np.abs(rng.normal(size=(20_000, 5)) @ basis.T) <= [point.ci_high for point in joint.band()]
    assert 0.945 < inside.all(axis=1).mean() < 0.96


def test_groups_are_compared_as_welch_would():
    samples = [np.random.default_rng(i).normal(i / 3, 1 + i, 15 + 9 * i) for i in range(3)]
    means, errors, sizes = (np.array(list(map(each, samples))) for each in (np.mean, stats.sem, len))
    p = Joint(means, np.diag(errors**2), sizes - 1).p_equal
    assert p == pytest.approx(stats.f_oneway(*samples, equal_var=False).pvalue)


def test_each_group_has_the_answer_that_its_rows_alone_would_give():
    data = trial()
    run = ask(data, by="age", after="later")
    groups = run.groups
    assert list(groups)[:5] == ["group", "estimate", "ci_low", "ci_high", "rows"]
    assert list(groups.group) == ["under 35", "35 to 49", "50 to 64", "65 or more"]
    assert holds(groups, [1, 1, 3, 3]) and groups.rows.sum() == ROWS and groups.attrs["p"] < 1e-6
    alone = ask(data[data.age < 35], after="later").main_row
    assert groups.estimate[0] == pytest.approx(alone.estimate) and 1 < groups.se[0] / alone.se < 1.05
    assert run.by("sex").attrs["p"] > 0.05
    assert list(run.modifiers().column) == ["age"]
    assert ask(data).groups is None


def test_a_curve_that_all_share_is_not_offered_as_a_difference():
    run = ask(dosed(lambda x: x**2))
    assert run.modifiers().empty and "The effect is curved" in run.by("z").attrs["summary"]


def test_the_order_of_rows_changes_no_offer():
    data = trial()
    assert ask(data[::-1]).modifiers().p[0] == pytest.approx(ask(data).modifiers().p[0])


def test_groups_that_are_tiny_or_have_one_arm_say_so():
    data = trial().assign(site="big")
    data.loc[data.index[data.x == 1][:40], "site"] = "treated"
    data.loc[data.index[-8:], "site"] = "tiny"
    run = ask(data, by="site")
    assert list(run.groups.note) == ["", "too few rows", "no rows where x is 0"]
    assert list(run.groups.estimate.isna()) == [False, True, True]
    assert json.loads(json.dumps(run.to_dict(), allow_nan=False))["groups"]["p"] is None


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"by": "later", "after": "later"}, "comes after 'x'.*measured before"),
        ({"by": "later"}, "the graph puts after 'x'.*mark it as 'before'"),
        ({"by": "y"}, "is the outcome"),
        ({"by": "agee"}, "Did you mean 'age'"),
    ],
)
def test_a_column_that_cannot_form_groups_is_refused(settings, words):
    with pytest.raises(SnapvizError, match=words):
        ask(trial(), **settings)


def test_weights_say_whose_curve_and_groups_they_are():
    data = trial(rows=3000).drop(columns="later")
    data["weight"] = np.where(data.age >= 50, 4.0, 1.0)
    options = ReadOptions(weights="weight")
    assert holds(snapviz.ask(data, "x", "y", ["age", "sex"], options=options).by("sex"), 2.6)
    data = dosed(lambda x: x)
    data["weight"] = np.where(data.z > 0, 4.0, 1.0)
    curve = snapviz.ask(data, "x", "y", ["z", "w"], options=options).curve()
    assert holds(curve, curve.value + 0.6 * np.sqrt(2 / np.pi)) and not holds(curve, curve.value)


def counts(*cells):
    return pd.DataFrame(np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], cells, axis=0), columns=["x", "y"])


def test_risks_and_their_ratio_are_those_of_a_hand_calculation():
    """The counts of Elmunzer et al. (2012): pancreatitis in 52 of 307 on placebo, and 27 of 295."""
    run = ask(counts(255, 52, 268, 27))
    found, row = run.contrast().set_index("measure"), run.main_row
    without, given = 52 / 307, 27 / 295
    assert list(found.estimate) == pytest.approx(
        [without, given, given - without, given / without, 1 / (without - given)]
    )
    katz = given / without * np.exp(np.array([-1.96, 1.96]) * np.sqrt(1 / 52 + 1 / 27 - 1 / 307 - 1 / 295))
    assert list(found.loc["risk ratio"])[1:] == pytest.approx(katz, rel=0.005)
    assert list(found.loc["difference"]) == pytest.approx([row.estimate, row.ci_low, row.ci_high])
    assert list(found.loc["number needed to treat"])[1:] == pytest.approx([-1 / row.ci_low, -1 / row.ci_high])


def test_a_tables_numbers_have_the_same_places():
    shown = ask(counts(255, 52, 268, 27)).findings()["scale"].shown.iloc[:3, 1]
    assert [text.split()[0] for text in shown] == ["16.9%", "9.2%", "-7.8"]


def test_groups_that_do_not_differ_say_what_could_be_missed():
    data = trial().query("age < 50").reset_index(drop=True)
    data.loc[:9, "sex"] = "other"
    found = ask(data).by("sex")
    gap = stats.norm.ppf([0.975, 0.8]).sum() * np.hypot(*found.se[:2])
    assert f"a difference of {gap:.2f} could well be missed" in found.attrs["summary"]
    assert "leaves out 1 of the 3 groups" in found.attrs["summary"]


def test_an_unclear_effect_and_an_arm_with_no_event():
    unclear = ask(counts(80, 20, 82, 18))
    assert unclear.contrast().ci_high.iloc[-1] == np.inf
    assert unclear.to_dict()["scale"]["table"][-1]["ci_high"] is None
    none = ask(counts(80, 20, 100, 0)).contrast()
    assert none.ci_high[1] == pytest.approx(stats.binomtest(0, 100).proportion_ci().high)
    assert np.isnan(none.estimate[3])


def test_means_among_the_treated_and_within_groups():
    rng = np.random.default_rng(0)
    firm = np.repeat(np.arange(60), 30)
    shared, z = rng.normal(size=60)[firm], rng.normal(size=len(firm))
    x = 1 * (shared + z + 2 * rng.normal(size=len(firm)) > 0)
    data = pd.DataFrame(
        {"firm": firm, "z": z, "x": x, "y": 10 + 2 * shared + z + x + rng.normal(size=len(x))}
    )
    run = snapviz.ask(data, "x", "y", "z", among="treated", options=ReadOptions(cluster="firm"))
    own = data.y[x == 1].mean()
    assert list(run.contrast().estimate[:2]) == pytest.approx([own - run.main_row.estimate, own], abs=0.02)
    assert run.what_if(x=0).set_index("variable").estimate["y"] == pytest.approx(run.contrast().estimate[0])


def test_any_level_can_be_the_reference():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.choice(["a", "b", "c"], 600)})
    data["y"] = data.x.map({"a": 0, "b": 1, "c": 3}) + rng.normal(size=600)
    run, means = ask(data), data.groupby("x").y.mean()
    assert list(run.contrast("c", "B").estimate) == pytest.approx([means.c, means.b, means.b - means.c])
    assert run.contrast("c").attrs["value"] == "a"
    with pytest.raises(SnapvizError, match="no level 'd'"):
        run.contrast("d")
    with pytest.raises(SnapvizError, match="has levels, so it has no curve"):
        run.curve()


def test_logarithms_are_told_in_per_cent_and_undone():
    data = dosed(lambda x: 0.5 * x)
    run = ask(data.assign(x=100 * np.exp(data.x), y=np.exp(data.y)), options=ReadOptions(log=["x", "y"]))
    scale = run.findings()["scale"]
    assert scale.frame.estimate[0] == pytest.approx(100 * (1.1**run.main_row.estimate - 1))
    assert scale.summary.startswith("10% more x raises y by")
    assert holds(run.contrast(50, 200).tail(1), 100)
    assert holds(run.curve(), 0.5 * np.log(run.curve().value / 100))


@pytest.fixture(scope="module")
def chain():
    z, *noise = np.random.default_rng(0).normal(size=(5, 3000))
    a = z + noise[0]
    m = a + noise[1]
    b = 0.7 * m + noise[2]
    data = pd.DataFrame({"z": z, "a": a, "m": m, "b": b, "y": z + 0.5 * a + m + b + noise[3]})
    return snapviz.run(data, ["a", "y"], knowledge={"tiers": [[name] for name in data]})


def test_what_if_follows_the_paths_that_are_left(chain):
    alone, both = (chain.what_if(values).set_index("variable") for values in ({"a": 1}, {"a": 1, "b": 0}))
    assert holds(alone.loc[["z", "m", "b", "y"]], [0, 1, 0.7, 2.2])
    assert holds(both.loc[["m", "y"]], [1, 1.5]) and (both.ci_high - both.ci_low).max() < 0.6
    assert alone.status.to_dict() == {"z": "no_path", **dict.fromkeys("mby", "predicted")}


def test_what_if_names_the_predictions_that_rest_on_the_graph(chain):
    assert "of b and m rests on the learned graph" in chain.what_if(a=1).attrs["summary"]
    assert "of m and y rests on the learned graph" in chain.what_if(a=1, b=0).attrs["summary"]
    assert "rests on" not in ask(dosed(lambda x: x)).what_if(x=1).attrs["summary"]
    wrong = ask(dosed(lambda x: x), knowledge={"forbidden": [("z", "y")]})
    assert "fails the model check" in wrong.what_if(z=1).attrs["summary"]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"a": 99}, "'a' runs from"),
        ({"a": "much"}, "holds numbers"),
        ({}, "Set from 1"),
        ({"q": 1}, "no column"),
    ],
)
def test_what_if_refuses_what_the_data_cannot_tell(chain, values, words):
    with pytest.raises(SnapvizError, match=words):
        chain.what_if(values)


def test_an_open_direction_gives_both_predictions_and_no_other_finding():
    data = dosed(lambda x: x)[["x", "y"]]
    run = snapviz.run(data, ["x", "y"])
    (line,) = run.what_if(x=1).itertuples()
    assert line.status == "not_identified" and np.isnan(line.estimate)
    assert line.possible == pytest.approx([data.y.mean(), 1 + 0.6 / 1.36], abs=0.2)
    assert line.ci_low < line.possible[0] < line.possible[1] < line.ci_high
    for finding in run.curve, run.contrast, run.modifiers:
        with pytest.raises(SnapvizError, match="direction of an edge is open"):
            finding()


def test_an_instrument_gives_no_finding_that_needs_adjustment():
    data = dosed(lambda x: x)
    run = snapviz.ask(data.assign(y=data.y - data.z), "x", "y", instruments="z")
    with pytest.raises(SnapvizError, match="An instrument gives"):
        run.curve()
    assert np.isnan(run.what_if(x=1).set_index("variable").estimate["y"])


def test_a_saved_run_gives_the_same(tmp_path):
    run = ask(dosed(lambda x: x**2), by="w")
    run.save(tmp_path / "run.snapviz")
    assert snapviz.load(tmp_path / "run.snapviz").findings_dict() == run.findings_dict()


def test_the_command_line(tmp_path, command):
    dosed(lambda x: x**2).to_csv(file := tmp_path / "doses.csv", index=False)
    flags = ["ask", str(file), "--treatment", "x", "--outcome", "y", "--before", "z", "--before", "w"]
    flags += ["--by", "w", "--modifiers", "--contrast", "-1", "1", "--set", "x=1"]
    found, text = json.loads(command(*flags, "--json")[1]), command(*flags)[1]
    assert found["contrast"]["reference"] == -1 and found["what_if"]["set"] == {"x": 1}
    for name in "curve", "contrast", "groups", "modifiers", "what_if":
        assert found[name]["summary"] in text


def test_a_heading_keeps_the_name_of_the_outcome_as_written():
    shown = curve(ask(dosed(np.square)).study()).shown
    assert list(shown) == ["x", "y (95% band)"]
