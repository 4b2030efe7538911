"""Untidy tables in which x raises y by 2, and z causes both."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.data.options import ReadOptions
from snapviz.data.prepare import open_doubts, prepare
from snapviz.data.read import read_bytes
from snapviz.errors import SnapvizError

ROWS = 1000
GRAPH = snapviz.Graph("awxyz", [("z", "x"), ("a", "x"), ("z", "y"), ("w", "y"), ("x", "y")])


def simulated(push=None):
    rng = np.random.default_rng(1)
    z, a, w, noise, error = rng.normal(size=(5, ROWS))
    push = z if push is None else push
    x = push + a + noise
    return pd.DataFrame({"z": 50 + 10 * z, "a": a, "w": w, "x": x, "y": 2 * x + 3 * push + w + error}).round(
        3
    )


def read(text):
    return prepare(read_bytes(text.encode(), "table.csv"), ["x", "y"])


def assert_right(data):
    assert snapviz.estimate(data, GRAPH, "x", "y").estimate[0] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("levels", [3, 5, 12, 30])
def test_a_confounder_written_as_codes(levels):
    codes = np.arange(ROWS) % levels
    frame = simulated(2 * np.sin(2.0 * codes)).assign(z=codes + 1)
    assert prepare(frame).is_categorical("z")
    assert_right(frame)
    assert not prepare(frame, options=ReadOptions(types={"z": "continuous"})).is_categorical("z")


@pytest.mark.parametrize("seed", range(5))
def test_amounts_are_left_alone(seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=2000)
    latent = z + rng.normal(size=2000)
    for x in (
        rng.poisson(np.exp(z)),
        np.clip(np.rint(3 + latent), 1, 5),
        np.rint(45 + 6 * latent),
        np.rint(4 + 2 * latent),
        np.array([0, 10, 20, 50])[np.digitize(latent, [-1, 0, 1])],
        np.exp(latent),
    ):
        frame = pd.DataFrame(
            {"z": z, "x": x, "y": 2 * x + z + rng.normal(size=2000), "high": x > np.median(x)}
        )
        table = prepare(frame, ["x", "y"])
        assert not table.notices and not table.is_categorical("x")


@pytest.mark.parametrize("codes", [[998, 999], [-888], [999.9], [-9, -8, -7], [-1], [-99, 9999]])
def test_customary_codes_count_as_missing(codes):
    frame = simulated()
    frame.loc[::50, "z"] = np.resize(codes, 20)
    table = prepare(frame)
    assert table.rows == ROWS - 20 and "a code for a gap" in table.notices[0]
    assert_right(table)
    assert prepare(frame, options=ReadOptions(types={"z": "continuous"})).rows == ROWS


def test_a_nine_beside_ratings_is_missing_if_its_rows_look_like_any():
    frame = simulated()
    frame["z"] = pd.qcut(frame.z, 5, labels=False) + 1
    frame.loc[::20, "z"] = 9
    assert prepare(frame).to_frame().z.max() == 5


@pytest.mark.parametrize(
    "write",
    [
        lambda z: f"{z:.2f}%" if z > 45 else f"{z / 100:.4f}",
        lambda z: f"${z / 1000:.5f}K" if z > 45 else f"${z}",
    ],
)
def test_one_column_in_two_scales(write):
    frame = simulated()
    table = read(frame.assign(z=frame.z.map(write)).to_csv(index=False))
    assert table.to_frame().z.to_numpy() == pytest.approx(frame.z, abs=0.01)


def test_unlabelled_summaries_below_the_sums():
    frame = simulated()
    foot = pd.DataFrame([frame.sum(), frame.mean(), frame.std()])
    assert read(pd.concat([frame, foot]).to_csv(index=False)).rows == ROWS


def test_a_second_table_below_the_first():
    frame = simulated()
    second = frame.head(40).set_axis(list("pqrst"), axis=1)
    table = read(f"{frame.to_csv(index=False)}\nTable 2\n{second.to_csv(index=False)}")
    assert table.rows == ROWS and "another table" in table.notices[0]


def test_a_difference_is_set_aside_rather_than_the_confounder():
    frame = simulated()
    frame["z"] *= 0.3
    assert list(prepare(frame.assign(d=frame.x - frame.z), ["x", "y"]).set_aside) == ["d"]


def test_a_file_s_other_columns_do_not_displace_the_graph_s(tmp_path):
    frame = simulated()
    frame.assign(a_copy=frame.z, z=frame.z.round(1)).to_csv(tmp_path / "table.csv", index=False)
    assert_right(tmp_path / "table.csv")


def test_parquet_keeps_categories_of_numbers():
    frame = simulated().assign(z=pd.Categorical(np.arange(ROWS) % 4))
    assert prepare(read_bytes(frame.to_parquet(), "table.parquet")).is_categorical("z")


@pytest.mark.parametrize("write", [pd.DataFrame.to_html, pd.DataFrame.to_json])
def test_markup_is_named(write):
    with pytest.raises(SnapvizError, match="HTML, XML or JSON"):
        read(write(simulated().head(20)))


def ods(rows):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<office:body><table:table table:name="s">{rows}</table:table></office:body>'
        )
    return file.getvalue()


def test_an_ods_sheet_is_measured_by_its_filled_cells():
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    blank = '<table:table-cell table:number-columns-repeated="1000"/>'
    rows = "".join(
        f"<table:table-row>{cell(i * i + 5)}{cell(i % 3)}{blank}</table:table-row>" for i in range(12)
    )
    rows += f'<table:table-row table:number-rows-repeated="1000000">{blank}</table:table-row>'
    assert read_bytes(ods(rows), "table.ods").frame.shape == (12, 2)
    with pytest.raises(SnapvizError, match="sheets span 1,001,013,013 cells"):
        read_bytes(ods(f"{rows}<table:table-row>{blank}{cell(1)}</table:table-row>"), "table.ods")


def test_subtotals_and_merged_labels():
    frame = simulated()
    frame.insert(0, "site", np.repeat(["East", "North", "South", "West"], ROWS // 4))
    blocks = []
    for site, block in frame.groupby("site"):
        blocks.append(block.assign(site=block.site.mask(block.site.duplicated())))
        blocks.append(pd.DataFrame([{"site": f"{site} Total", **block.iloc[:, 1:].sum()}]))
    parsed = read_bytes(pd.concat(blocks).to_csv(index=False).encode(), "table.csv")
    table = prepare(parsed, options=open_doubts(prepare(parsed))[0].choices[1].change)
    assert table.to_frame().site.tolist() == frame.site.tolist()


IN_PARTS = {
    "currencies": lambda i, z: f"${z}" if i % 5 else f"¥{150 * z:.0f}",
    "units": lambda i, z: f"{z} kg" if i % 2 else f"{2.2 * z:.1f} lb",
    "one slip": lambda i, z: f"{z} kg" if i else f"{2.2 * z:.1f} lb",
    "by size": lambda i, z: f"{z / 50:.4f} kg" if z > 50 else f"{20 * z:.1f} g",
    "credit and debit": lambda i, z: f"{abs(z - 50):.2f} {'CR' if z > 50 else 'DR'}",
    "two numbers": lambda i, z: f"{10 * z:.0f}/{60 + i % 41}",
    "hours and minutes": lambda i, z: "{:.0f}h {:.3f}m".format(*divmod(3 * z, 60)),
}


@pytest.mark.parametrize("kind", IN_PARTS)
def test_cells_that_are_no_one_number_are_adjusted_for_but_are_no_target(kind):
    frame = simulated()
    frame["z"] = [IN_PARTS[kind](i, z) for i, z in enumerate(frame.z)]
    assert_right(frame)
    assert snapviz.ask(frame, "x", "y", ["z", "a", "w"]).rows[0].estimate == pytest.approx(2, abs=0.1)
    with pytest.raises(SnapvizError, match=r"'z' cannot be a target.*one number, in one unit"):
        prepare(frame, ["z", "y"])


@pytest.mark.parametrize(
    "write",
    [
        lambda i, z: f"${z}" if i % 5 else f"{z} USD",
        lambda i, z: f"{z} {['years', 'yrs', 'y'][i % 3]}",
        lambda i, z: f"{z} kg" + "s" * (i % 2),
        lambda i, z: f"{z}" + " H" * (z > 60) + " L" * (z < 40),
        lambda i, z: f"{z}" + " H" * (z > 70),
        lambda i, z: f"{z}" + "*" * (z > 55),
    ],
)
def test_spellings_of_one_measure_and_flags_change_no_number(write):
    frame = simulated()
    table = prepare(frame.assign(z=[write(i, z) for i, z in enumerate(frame.z)]))
    assert table.to_frame().z.tolist() == frame.z.tolist()


def test_a_dash_after_a_currency_sign_is_zero():
    amounts = simulated().y.clip(0).round(2)
    frame = simulated().assign(y=[f" $ {amount:,.2f} " if amount else " $ -   " for amount in amounts])
    assert read(frame.to_csv(index=False)).to_frame().y.tolist() == amounts.tolist()


@pytest.mark.parametrize("share", [0.7, 0.85, 0.98])
@pytest.mark.parametrize("binary", [False, True])
def test_a_confounder_that_is_seldom_measured(share, binary):
    held = 0
    for rng in map(np.random.default_rng, range(10)):
        z, noise, error = rng.normal(size=(3, 3000))
        z = np.sign(z) if binary else z
        frame = pd.DataFrame({"z": z, "x": z + noise, "y": 5 * z + 2 * noise + error})
        row = snapviz.ask(frame.assign(z=frame.z.mask(rng.random(3000) < share)), "x", "y", "z").rows[0]
        held += row.ci_low < 2 < row.ci_high < 2.6
    assert held >= 8


def test_initials_join_their_sex():
    table = prepare(simulated().assign(z=np.resize(["M", "Male", "male", "Male", "F", "Female", "F"], ROWS)))
    assert table.levels[table.index("z")] == ("F", "Male")


def test_a_tick_or_a_blank_makes_two_levels():
    table = prepare(simulated().assign(x=["x", None] * (ROWS // 2)), ["x", "y"])
    assert table.to_frame().x.tolist() == ["x", "(blank)"] * (ROWS // 2)


@pytest.mark.parametrize(("steps", "categorical"), [(4, True), (5, False), (7, False)])
def test_a_table_of_ratings(steps, categorical):
    ratings = simulated().apply(lambda column: pd.qcut(column, steps, labels=False) + 1)
    assert {bool(levels) for levels in prepare(ratings).levels} == {categorical}


@pytest.mark.parametrize("spread", [0.7, 1.5])
def test_a_skewed_confounder_that_acts_through_its_logarithm_or_as_it_is(spread):
    z = np.random.default_rng(2).normal(size=ROWS)
    skewed = np.exp(spread * z)
    for push in z, skewed:
        frame = simulated(push).assign(z=skewed)
        assert_right(frame)
        assert snapviz.run(frame, ["x", "y"]).rows[0].estimate == pytest.approx(2, abs=0.1)


def test_long_columns_of_distinct_text():
    amounts = np.random.default_rng(3).normal(size=5000)
    frame = pd.DataFrame({"who": [f"P{i}" for i in range(5000)], "cost": [f"{a:.6f} kg" for a in amounts]})
    table = prepare(frame)
    assert "identifier" in table.set_aside["who"]
    assert table.values[:, 0] == pytest.approx(amounts, abs=1e-6)
