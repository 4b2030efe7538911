"""Groups, dates, counts, skipped questions and limits of detection all stay in the table."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import snapviz
from snapviz.analysis.source import Source
from snapviz.data.options import ReadOptions
from snapviz.data.prepare import prepare
from snapviz.data.read import read_bytes
from snapviz.errors import SnapvizError
from snapviz.graph.knowledge import Knowledge
from snapviz.stats.least_squares import regress
from tests.data.test_known_effects import ROWS, assert_right, simulated

DAYS = pd.date_range("2021-01-04", periods=ROWS)


def read(frame, targets=("x", "y"), **choices):
    return prepare(frame, targets, ReadOptions(**choices))


def series(memory, seed=0, rows=400):
    values = lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=(rows, 4)), axis=0)
    return pd.DataFrame(values, columns=list("abxy"))


@pytest.mark.parametrize(
    ("name", "write", "count"),
    [
        ("z", "F{}".format, 51),
        ("z", "F{}".format, 500),
        ("patient_id", int, 20),
        ("firm", int, 250),
        ("z", int, 100),
    ],
)
def test_a_label_that_repeats_makes_groups(name, write, count):
    rng = np.random.default_rng(0)
    codes = rng.permutation(ROWS) % count
    frame = (
        simulated(2 * rng.normal(size=count)[codes])
        .drop(columns="z")
        .assign(**{name: list(map(write, codes))})
    )
    table = read(frame)
    (group,) = table.design.groups
    assert (group.name, group.count, table.names) == (name, count, tuple("awxy"))
    within = group.within(table.values)
    assert regress(within[:, :3], within[:, 3])[0][2] == pytest.approx(2, abs=0.1)


def test_codes_make_groups_although_one_column_drifts_along_them():
    rng = np.random.default_rng(0)
    codes = np.arange(4000) % 80
    frame = pd.DataFrame(rng.normal(size=(4000, 2)) + rng.normal(size=(80, 2))[codes] / 2, columns=["x", "y"])
    frame = frame.assign(z=codes, north=codes / 10 + rng.normal(size=4000))
    assert [group.name for group in read(frame).design.groups] == ["z"]
    smooth = frame.assign(x=rng.normal(size=4000) + np.sin(codes / 9), y=rng.normal(size=4000) + codes / 40)
    assert not read(smooth).design.groups


def test_thousands_of_small_groups_under_any_name():
    rng = np.random.default_rng(0)
    codes = rng.permutation(60_000) % 20_000
    frame = pd.DataFrame(
        rng.normal(size=(60_000, 2)) + rng.normal(size=(20_000, 1))[codes], columns=["x", "y"]
    )
    assert read(frame.assign(g=codes)).design.groups[0].count == 20_000


def test_a_category_that_was_treated_as_a_whole_becomes_the_cluster():
    codes = np.arange(ROWS) % 20
    frame = simulated().assign(x=codes % 2, town=[f"t{code}" for code in codes], height=np.sin(codes * codes))
    table = prepare(prepare(frame), ["x", "y"])
    assert [group.name for group in table.design.groups] == ["town"] and "height" in table.names
    assert not prepare(table, ["a", "y"]).design.groups


def test_the_design_follows_its_rows_and_is_saved(tmp_path):
    frame = simulated().assign(site=np.arange(ROWS) % 50, day=DAYS, size=1 + np.arange(ROWS) % 3)
    frame.loc[0, "y"] = frame.loc[1, "size"] = np.nan
    options = ReadOptions(cluster="site", weights="size")
    snapviz.run(frame, ["x", "y"], options=options).save(tmp_path / "run.snapviz")
    table = snapviz.load(tmp_path / "run.snapviz").table
    assert (table.names, table.exogenous) == (("a", "day", *"wxyz"), ("day",))
    design = pickle.loads(pickle.dumps(table.take([7, 0, 50]))).design
    assert design.weights.tolist() == [1, 3, 2] and design.time.steps.tolist() == [9, 2, 52]
    assert design.groups[0].codes.tolist() == [1, 0, 0]


def test_counts_become_rows():
    cases = (simulated()[["z", "a", "x", "y"]] > [50, 0, 0, 0]).astype(int)
    table = read(cases.value_counts().reset_index(), counts="count")
    assert sorted(table.values.tolist()) == sorted(read(cases).values.tolist())


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"counts": "z"}, "fractions"),
        ({"counts": "many"}, "more than 2,000,000 cases"),
        ({"weights": "a"}, "from zero up"),
        ({"cluster": "many"}, "values that repeat"),
        ({"time": "who"}, "cannot be the time"),
        ({"cluster": "z", "weights": "z"}, "only one of"),
        ({"weights": "Z"}, "Did you mean 'z'"),
        ({"encoding": "klingon"}, "no encoding named"),
        ({"separator": "::"}, "one character"),
    ],
)
def test_roles_that_do_not_fit(choices, message):
    frame = simulated().assign(many=10**6 + np.arange(ROWS) ** 2, who=[f"P{i}" for i in range(ROWS)])
    with pytest.raises(SnapvizError, match=message):
        read(frame, **choices)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%b %d, %Y", "%d-%b-%y", "%Y%m%d"]
)
def test_a_date_is_counted_in_days(form):
    cells = DAYS.strftime(form)
    table = read(simulated().assign(date=cells.astype(int) if form == "%Y%m%d" else cells))
    assert table.to_frame().date.tolist() == list(range(ROWS)) and not table.made_from
    assert (table.design.time.name, table.design.time.dependent) == ("date", False)


@pytest.mark.parametrize(
    ("push", "made"),
    [
        (np.arange(ROWS) / 200, []),
        (3.0 * (DAYS.day_of_week > 4), ["weekday"]),
        (2 * np.sin(2 * np.pi * DAYS.day_of_year / 365), ["yearly cosine", "yearly sine"]),
        (4.0 * (DAYS.month == 12), ["month", "yearly cosine", "yearly sine"]),
    ],
)
def test_a_date_confounds_by_trend_or_season(push, made):
    frame = simulated(np.array(push)).assign(z=DAYS)
    table = read(frame)
    assert table.made_from == {f"z ({what})": "z" for what in made}
    known = Source(table).usable(Knowledge([["z"], ["x"]]))
    assert set(known.tiers[0]) == set(table.exogenous) == {"z", *table.made_from}
    assert all(known.forbids("a", name) and not known.forbids("z", name) for name in table.exogenous)
    assert_right(frame)
    assert "z" not in read(frame, ["x", "z"]).exogenous


def test_a_spreadsheet_s_count_of_days_is_a_date():
    assert "since 2024-01-31" in read(simulated().assign(date=45322 + np.arange(ROWS))).notices[0]


def test_only_the_earliest_date_is_caused_by_nothing():
    frame = simulated().assign(left=DAYS + pd.to_timedelta(np.arange(ROWS) * 7 % 11, "D"), seen=DAYS)
    assert read(frame).exogenous == ("seen",)


@pytest.mark.parametrize("memory", [1, 0.9, 0.5])
def test_rows_that_follow_each_other_are_noticed(memory):
    time = read(series(memory)).design.time
    assert time.dependent and time.name is None and time.previous()[:3].tolist() == [-1, 0, 1]
    time = read(series(memory).assign(week=range(400)).sample(frac=1, random_state=0)).design.time
    assert time.dependent and time.name == "week"


@pytest.mark.parametrize("units", [8, 80])
def test_a_panel_is_followed_unit_by_unit(units):
    parts = [series(0.8, unit, 20).assign(land=f"L{unit}", year=range(2000, 2020)) for unit in range(units)]
    time = read(pd.concat(parts).sample(frac=1, random_state=0)).design.time
    assert (time.name, time.series.name, time.dependent) == ("year", "land", True)


@pytest.mark.parametrize("form", ["%Y%m", "%Y%m%d", "%Y.%m", "%b-%y", "%m/%Y", "%YM%m"])
def test_months_in_any_form_are_the_same_days(form):
    months = pd.date_range("1962-01-01", periods=ROWS // 2, freq="MS").repeat(2)
    text = simulated().assign(month=months.strftime(form)).to_csv(index=False)
    table = prepare(read_bytes(text.encode(), "t.csv"))
    assert table.to_frame().month.tolist() == (months - months[0]).days.tolist()


@pytest.mark.parametrize("first", ["1925", "1945", "1966", "1995", "2005"])
def test_years_of_two_digits_keep_their_order(first):
    days = pd.date_range(first, periods=ROWS, freq="20D")
    table = read(simulated().assign(born=days.strftime("%d/%m/%y")))
    assert table.to_frame().born.tolist() == (days - days[0]).days.tolist()


def test_people_in_order_of_place_are_no_time_series_but_prices_that_stick_are():
    rng, people = np.random.default_rng(0), series(0, rows=900)
    places = np.repeat(rng.integers(0, 40, 300), 3)
    prices = pd.DataFrame(rng.normal(size=(40, 2))[places], columns=["price", "tax"])
    assert read(people.join(prices)).design.time is None
    sticky = series(0.9, 1, 300).loc[np.arange(900) // 3, ["a", "b"]].reset_index(drop=True)
    assert read(people.assign(**sticky)).design.time.dependent


def test_pay_day_is_a_season():
    frame = simulated(4.0 * (DAYS.day <= 3)).assign(z=DAYS)
    assert snapviz.ask(frame, "x", "y", ["z", "a", "w"]).rows[0].estimate == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("key", ["y", "x", "z", "high"])
def test_a_sorted_file_is_no_time_series(key):
    frame = simulated().eval("high = x > 0")
    assert read(frame.sort_values(key, kind="stable")).design.time is None


@pytest.mark.parametrize(
    "keys", [["z0", "z2", "y"], ["group", "z0", "y"], ["z2", "z0", "x"], ["x", "z2", "y"]]
)
def test_nor_is_one_that_is_sorted_by_several_columns(keys):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(600, 5)), columns=["z0", "z1", "z2", "x", "y"])
    frame = frame.eval("z1 = z1 + z0\nx = x + z0 + z1\ny = y + x / 2 + z0 + z2").round()
    frame["group"] = rng.choice(["low", "medium", "high"], 600)
    assert read(frame.sort_values(keys, ascending=[True, False, True])).design.time is None


@pytest.mark.parametrize(("share", "gate"), [(0.3, True), (0.7, True), (0.35, False), (0.7, False)])
def test_a_blank_that_means_none(share, gate):
    rng = np.random.default_rng(0)
    amount = (rng.random(ROWS) > share) * rng.uniform(1, 30, ROWS).round(1)
    frame = simulated(amount / 5).assign(z=np.where(amount > 0, amount, np.nan))
    table = read(frame.assign(smoker=amount > 0) if gate else frame)
    assert (table.rows, table.observed, bool(table.made_from)) == (ROWS, None, not gate)
    assert_right(frame)
    assert read(frame, ["z", "y"]).rows == np.count_nonzero(amount)


def test_a_confounder_that_is_mostly_missing_at_random_is_filled():
    frame = simulated()
    frame.loc[np.random.default_rng(0).random(ROWS) < 0.6, "z"] = np.nan
    assert read(frame).observed[:, -1].tolist() == frame.z.notna().tolist()


@pytest.mark.parametrize("below", ["<52", "< 52", "ND", "<LOD"])
def test_values_below_a_limit(below):
    frame = simulated()
    frame["z"] = frame.z.astype(object).mask(frame.z < 52, below)
    table = read(frame)
    assert (table.rows, table.made_from) == (ROWS, {"z (below limit)": "z"})
    assert table.to_frame().z.min() == pytest.approx(26, abs=0.1)
    assert not read(frame, ["z", "y"]).made_from


@pytest.mark.parametrize("neither", ["don't know", "n/a"])
def test_no_answer_is_a_level_except_in_a_target(neither):
    frame = simulated().assign(z=np.resize(["Yes", "No", neither, "No"], ROWS))
    assert read(frame).levels[-1] == ("no", "yes", neither)
    table = read(frame, ["z", "y"])
    assert (table.levels[-1], table.rows) == (("no", "yes"), 750)


def test_the_filter_sees_cleaned_cells():
    frame = simulated().assign(
        sex=np.resize(["F", "Female", "M", "male"], ROWS), day=DAYS.strftime("%d/%m/%Y")
    )
    frame.loc[::10, "z"] = -99
    assert read(frame, where={"z": "<=40"}).rows == frame.z.between(0, 40).sum()
    frame = frame.drop(columns="z")
    assert read(frame, where={"sex": "F"}).rows == ROWS / 2
    counts = [read(frame, where={"day": days}).rows for days in ("2021-02..2021-03", "<2021-02-01", "2022")]
    assert counts == [59, 28, 365]
