"""The Data page, without a browser."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from snapviz.api.opening import DemoChoice
from snapviz.data.demos import DEMOS
from snapviz.data.options import AUTOMATIC
from snapviz.data.prepare import prepare
from snapviz.graph.knowledge import Knowledge
from snapviz.ui.data.charts import MOST_LINES, closest_columns, correlations
from tests.cases import INPUTS

VIEWS = [
    "Overview",
    "Columns",
    "Row filter",
    "Groups and time",
    "Distributions",
    "Correlations",
    "Background knowledge",
]
CLEAN = pd.read_csv(INPUTS / "clean.csv")
SAVED = Path(__file__).parents[1] / "export" / "story.snapviz"


class Page:
    """The page on one tab, which AppTest would otherwise forget at each redraw."""

    def __init__(self, app):
        self.app, self.tab = app.switch_page("pages/Data.py"), VIEWS[0]
        self.workspace = self.redraw().session_state.workspace

    def redraw(self, tab=None):
        self.tab = self.app.session_state["data-view"] = tab or self.tab
        assert not self.app.run().exception
        return self.app

    def widget(self, kind, label):
        return next(each for each in getattr(self.app, kind) if each.label == label)

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        self.redraw()

    def click(self, label):
        self.widget("button", label).click()
        self.redraw()

    def upload(self, name, raw=None, key="upload"):
        raw = (INPUTS / name).read_bytes() if raw is None else raw
        self.app.file_uploader(key).set_value((name, raw, "text/plain"))
        self.redraw()

    def demo(self, name, **choices):
        self.workspace.open(DemoChoice(name, **choices))
        self.redraw()

    @property
    def table(self):
        return self.workspace.dataset.source.table

    @property
    def knowledge(self):
        return self.workspace.settings.knowledge

    def says(self, kind):
        return (
            " ".join(each.value for each in getattr(self.app, kind)).replace("\\", "").replace("\u200b", "")
        )


@pytest.fixture
def data(app):
    return Page(app)


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return file.getvalue()


@pytest.mark.parametrize("name", ["sachs", "nhefs", "alarm"])
def test_every_view_of_a_demo(data, name):
    data.demo(name)
    assert DEMOS[name].credit in data.says("caption")
    assert data.app.metric[0].value == f"{prepare(data.table, DEMOS[name].targets).rows:,}"
    for view in VIEWS:
        assert not data.redraw(view).error


@pytest.mark.parametrize(
    "name", ["markup_in_names.csv", "more_columns_than_rows.csv", "id_and_date_columns.csv", SAVED]
)
def test_every_view_of_a_file(data, name):
    data.upload((INPUTS / name).name, (INPUTS / name).read_bytes())
    assert all(notice in data.says("markdown") for notice in data.table.notices)
    for view in VIEWS:
        assert not data.redraw(view).error


def test_a_category_made_from_dummies_can_be_left_out(data):
    frame = pd.get_dummies(CLEAN.assign(site=["pqr"[row % 3] for row in CLEAN.index]))
    data.upload("dummies.csv", frame.to_csv(index=False).encode())
    for view in VIEWS:
        assert not data.redraw(view).error
    data.redraw("Columns")
    data.set("selectbox", "Column", "site")
    data.set("toggle", "Include", False)
    assert set(data.table.names) == set(CLEAN.columns)
    data.set("toggle", "Include", True)
    assert data.table.is_categorical("site")


def test_the_oracle_has_knowledge_but_no_table(data):
    data.demo("story", oracle=True)
    data.set("multiselect", "Tier 1", ["age"])
    assert data.knowledge == Knowledge(tiers=[["age"]]) and not data.app.tabs


def test_type_inclusion_and_logarithm_of_a_column(data):
    data.demo("nhefs")
    data.redraw("Columns")
    data.set("selectbox", "Column", "education")
    data.set("button_group", "Type", "continuous")
    assert not data.table.is_categorical("education")
    data.set("toggle", "Include", False)
    assert "education" not in data.table.names
    data.set("selectbox", "Column", "sbp")
    data.set("toggle", "Include", True)
    assert "sbp" in data.table.names
    data.set("selectbox", "Column", "age")
    before = data.table
    data.set("toggle", "Take its logarithm", True)
    np.testing.assert_allclose(data.table.to_frame()["age"], np.log(before.to_frame()["age"]))
    data.click("Reset")
    assert data.workspace.dataset.options == DEMOS["nhefs"].options
    data.click("Undo")
    assert data.table.logged == ("age",)


def test_logarithms_are_suggested_for_skewed_columns(data):
    skewed = CLEAN.assign(cost=np.random.default_rng(0).lognormal(size=len(CLEAN)))
    data.upload("skewed.csv", skewed.to_csv(index=False).encode())
    for outcome, units in ("cost", "on 'cost' would be in logarithms"), ("response", "would keep its units"):
        data.workspace.choose("dose", outcome)
        data.redraw()
        assert units in data.says("markdown")
    data.click("Take logarithms")
    assert "An effect keeps its units unless it is of or on it." in data.says("markdown")
    assert data.table.logged == ("cost",) and "long right tail" not in data.says("markdown")


def test_row_filters_and_one_that_leaves_too_few(data):
    data.demo("sachs")
    data.redraw("Row filter")
    data.set("multiselect", "Is any of", ["pma"])
    data.set("selectbox", "Add a filter on", "Erk")
    data.set("number_input", "At least", 20.0)
    data.set("number_input", "At most", 50.0)
    kept = DEMOS["sachs"].frame.query("condition == 'pma' and 20 <= Erk <= 50")
    assert data.table.rows == len(kept)
    data.set("number_input", "At least", 60.0)
    assert "The row filter leaves only 0 rows" in data.says("error")
    assert data.table.rows == len(kept) and data.widget("number_input", "At least").value == 20
    data.click("Remove")
    assert data.table.rows == 913


def test_an_unusable_target_is_named_and_can_be_mended(data):
    data.redraw("Columns")
    data.set("toggle", "Include", False)
    assert "'dose' cannot be a target" in data.says("warning")
    data.set("toggle", "Include", True)
    assert not data.app.warning and data.workspace.settings.targets == ("dose", "response")


def test_a_wrong_header_row_loses_neither_targets_nor_choices(data):
    data.upload("clean.csv")
    data.redraw("Columns")
    data.set("multiselect", "Leave out", ["age"])
    data.redraw("Overview")
    before = data.workspace.dataset.options, data.workspace.settings
    for back in lambda: data.click("Undo"), lambda: data.set("number_input", "Header row", None):
        data.set("number_input", "Header row", 0)
        assert "dose" not in data.table.names
        back()
        assert (data.workspace.dataset.options, data.workspace.settings) == before
    data.set("number_input", "Header row", 9999)
    assert "no rows of data below" in data.says("error")
    data.click("Back to what was open")
    assert (data.workspace.dataset.options, data.workspace.settings) == before and not data.app.error


def test_a_workbook_whose_largest_sheet_is_useless_can_be_opened_at_another(data):
    notes = pd.DataFrame({f"note {i}": ["same"] * 100 for i in range(8)})
    story = data.table
    data.upload("book.xlsx", workbook(Notes=notes, Trial=CLEAN.head(50)))
    assert "No column can be used" in data.says("error") and data.table is story
    data.set("selectbox", "Sheet", "Trial")
    assert data.table.rows == 50 and not data.app.error


def test_choices_follow_their_columns_to_another_sheet_and_back(data):
    data.upload("book.xlsx", workbook(First=CLEAN.head(60), Second=CLEAN.head(50).drop(columns="dose")))
    data.redraw("Columns")
    data.set("multiselect", "Leave out", ["age"])
    data.set("multiselect", "Logarithms of", ["dose"])
    data.redraw("Overview")
    data.set("selectbox", "Sheet", "Second")
    assert data.table.rows == 50 and "age" in data.table.set_aside
    data.set("selectbox", "Sheet", "First")
    assert data.table.logged == ("dose",) and data.workspace.settings.targets == ("dose", "response")


@pytest.mark.parametrize(
    ("kind", "label", "value"), [("selectbox", "Decimal mark", ","), ("toggle", "Include", False)]
)
def test_a_file_that_could_not_be_cleaned_can_be_mended(data, kind, label, value):
    rows = "".join(f"{i % 7 + 1},{100 + 13 * i};{i * i % 11 * 3}\n" for i in range(30))
    data.upload("marks.csv", f"size;count\n{rows}".encode())
    assert "decimal mark" in data.says("caption")
    data.set(kind, label, value)
    assert data.workspace.origin.name == "marks.csv" and data.table.rows == 30


def test_a_question_is_asked_on_every_page_and_settled_by_one_click(data):
    data.upload("zeros.csv", CLEAN.assign(age=CLEAN.age.mask(CLEAN.index % 15 == 0, 0)).to_csv().encode())
    for script in ("app.py", "pages/Effects.py", "pages/Data.py"):
        data.app.switch_page(script)
        data.redraw()
        assert "'age' holds 0" in data.says("markdown") and not data.app.error
    data.click("Missing")
    assert data.workspace.dataset.options.missing == (("age", ("0",)),)
    assert "What are they" not in data.says("markdown")
    data.click("Undo")
    assert data.table.rows == len(CLEAN)


def test_the_encoding_is_shown_and_can_be_set(data):
    data.upload("ru.csv", CLEAN.rename(columns={"age": "возраст"}).to_csv(index=False).encode("cp1251"))
    assert "read as cp1252" in data.says("markdown")
    data.set("selectbox", "Encoding", "cp1251")
    assert "возраст" in data.table.names


def test_groups_weights_and_dates_are_set(data):
    days = pd.date_range("2024", periods=len(CLEAN))
    data.upload("visits.csv", CLEAN.assign(ward=CLEAN.index % 12, day=days).to_csv(index=False).encode())
    data.redraw("Groups and time")
    data.set("multiselect", "Groups (cluster)", ["ward"])
    data.set("selectbox", "Sampling weights", "age")
    assert "'ward' (12 groups)" in data.says("caption") and "ordered by 'day'" in data.says("caption")
    assert data.table.design.weights.tolist() == CLEAN.age.tolist()
    data.redraw("Row filter")
    data.set("selectbox", "Add a filter on", "day")
    data.app.date_input[1].set_value(days[99].date())
    data.redraw()
    assert data.table.rows == 100


def test_a_damaged_file_says_so(data):
    data.upload("broken.xlsx", b"PK\x03\x04 and no more")
    assert "Nothing in this file can be made out" in data.says("info")
    assert data.workspace.dataset.options == AUTOMATIC


def test_knowledge_is_edited_and_a_contradiction_changes_nothing(data):
    data.redraw("Background knowledge")
    data.set("multiselect", "Tier 1", ["age", "dose"])
    data.set("multiselect", "Tier 2", ["dose", "response"])
    data.set("checkbox", "No edges within this tier", True)
    data.set("multiselect", "Nothing causes these", ["age"])
    data.set("selectbox", "Cause", "dose")
    data.set("selectbox", "Effect", "response")
    data.click("Require")
    known = Knowledge([["age"], ["dose", "response"]], [], [("dose", "response")], ["age"], [0])
    assert data.knowledge == known
    data.click("Forbid")
    assert "'dose' → 'response' is required, but the edge 'dose' → 'response' is forbidden" in data.says(
        "error"
    )
    assert data.knowledge == known
    data.click("Add a tier before")
    assert (data.knowledge.tier_of("age"), data.knowledge.no_edges_within) == (1, (1,))
    data.click("Remove this tier")
    data.click("Clear")
    assert not data.knowledge
    data.click("Undo")
    assert data.knowledge == known


def test_beliefs_are_typed_pasted_judged_and_removed(data):
    data.redraw("Background knowledge")
    assert '"dose"' in data.app.code[0].value
    data.set("selectbox", "I believe that", "response")
    data.set("selectbox", "Believed effect", "dose")
    data.click("Believe")
    data.widget("text_area", "The reply").set_value("- **Age** → Dose (100%)\n- luck → dose")
    data.click("Read as beliefs")
    assert data.knowledge == Knowledge(beliefs=[("response", "dose"), ("age", "dose", 0.9)])
    assert "no column 'luck'" in data.says("warning")
    assert "Overruled" in " ".join(each.value for each in data.app.switch_page("app.py").run().markdown)
    data.app.switch_page("pages/Data.py")
    data.redraw()
    assert "Overruled] response causes dose" in data.says("markdown")
    data.click("Remove")
    assert data.knowledge == Knowledge(beliefs=[("age", "dose", 0.9)])
    data.click("Remove all beliefs")
    data.workspace.undo()
    assert len(data.knowledge.beliefs) == 1


def test_knowledge_from_other_pages_and_from_files(data):
    data.workspace.change(knowledge=Knowledge(forbidden=[("response", "dose")], exogenous=["gone"]))
    data.redraw("Background knowledge")
    assert "response → dose" in data.says("text") and "no column 'gone'" in data.says("warning")
    data.click("Forget what is known of them")
    data.click("Remove")
    assert not data.knowledge
    data.upload("k.txt", b"/knowledge\naddtemporal\n1 age\n2 dose\n", "knowledge-file")
    assert data.knowledge == Knowledge(tiers=[["age"], ["dose"]])
    for raw, message in (b"addtemporal\n1 agee\n", "Did you mean 'age'"), (b"\xff\xfe", "line 1"):
        data.upload("bad.txt", raw, "knowledge-file")
        assert message in data.says("error") and data.knowledge.tier_of("dose") == 1


def test_the_heat_map_of_a_wide_table_shows_what_is_closest():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 1000))).add_prefix("v")
    # As codes 0, 1, 2 this category would seem unrelated to y.
    frame["site"] = rng.choice(["a", "b", "c"], 300)
    frame["y"] = 2 * (frame["site"] == "b") + frame["v900"] + rng.normal(size=300)
    table = prepare(frame)
    names = closest_columns(table, ["y"])
    labels, matrix = correlations(table, names)
    assert set(names[:3]) == {"y", "site", "v900"} and len(labels) == MOST_LINES
    expected = pd.get_dummies(frame, prefix_sep=" = ")[labels].corr()
    np.testing.assert_allclose(matrix, expected, atol=1e-12)


def test_the_cleaned_preview_shows_filled_in_cells_as_gaps(app):
    frame = CLEAN.assign(age=CLEAN.age.mask(CLEAN.index % 4 == 0))
    page = Page(app)
    page.upload("gaps.csv", frame.to_csv(index=False).encode())
    preview = page.app.dataframe[0].value
    assert preview.age.isna().sum() == 25 and preview.dose.notna().all()
