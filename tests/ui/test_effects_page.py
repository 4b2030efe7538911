"""The Effects page, without a browser."""

import csv
import io

import pytest

import snapviz
from snapviz.api.opening import DemoChoice, Upload
from snapviz.data.demos import DEMOS
from snapviz.effects.rows import standardised
from snapviz.explain.sentences import sentence
from snapviz.ui.effects.pairs import effects_csv
from snapviz.ui.widgets import literal
from snapviz.words import number
from tests.cases import INPUTS

VIEWS = ["All pairs", "Try your own set", "Model check", "This effect"]


@pytest.fixture
def page(app):
    return app.switch_page("pages/Effects.py").run()


def current(page):
    assert not page.exception and not page.error
    workspace = page.session_state.workspace
    return workspace.runs[workspace.settings]


def opened(page, source, **settings):
    workspace = page.session_state.workspace
    workspace.open(source)
    page.run()
    workspace.change(**settings)
    return current(page.run())


def view(page, name):
    page.session_state["effects-view"] = name
    assert not page.run().exception
    return page


def ask(page, treatments, outcome):
    page.multiselect("bound-Effect of").set_value(treatments)
    page.selectbox("bound-On").set_value(outcome).run()
    assert not page.exception


def try_set(page, *names):
    page.multiselect("bound-Adjust for").set_value(list(names))
    return view(page, "Try your own set")


def bring(page, text):
    page.session_state.effects.own = True
    page.run().text_area("graph-text").set_value(text).run()
    assert not page.exception


def answer(page):
    return page.subheader[0].value


def said(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def test_it_opens_on_the_answer_with_methods_and_formula(page):
    run = current(page)
    assert answer(page) == literal(sentence(run.main_row, run.table))
    assert said(page.caption).count("no hidden common cause") == 1
    methods = page.table[0].value.set_index("Method")
    parents = run.effect_rows("dose", "response", "parents")[0]
    assert methods["Variance ratio"]["Parent set"] == literal(f"{(parents.se / run.main_row.se) ** 2:.2f}")
    assert literal("G-regression") in methods.index
    assert page.code[0].value.startswith("P(response | do(dose)) = Σ")


@pytest.mark.parametrize("name", ["sachs", "nhefs", "asia", "alarm", "random"])
def test_every_view_of_a_demo(page, name):
    run = opened(page, DemoChoice(name))
    for title in VIEWS:
        assert answer(view(page, title)) == literal(sentence(run.main_row, run.table))
        assert not page.error


def test_the_oracle_gives_sets_and_no_numbers(page):
    opened(page, DemoChoice("story", oracle=True))
    for title in VIEWS:
        assert "can be found by adjusting for age" in answer(view(page, title))
        assert not page.get("plotly_chart") and not page.error


def test_names_with_markup_stay_text(page):
    path = INPUTS / "markup_in_names.csv"
    targets = ("dose (mg/kg) *daily*", "response ~ a:b | c", "=supply+1", "</script>follow -> up")
    run = opened(page, Upload(path.name, path.read_bytes()), targets=targets)
    for title in VIEWS:
        assert answer(view(page, title)) == literal(sentence(run.main_row, run.table))
    pairs = view(page, "All pairs").table[0].value
    assert set(pairs.Pair) == {literal(f"{row.treatment} on {row.outcome}") for row in run.rows}
    lines = list(csv.DictReader(io.StringIO(effects_csv(run.rows, run.rows, run.table))))
    assert len(lines) == 12
    assert not any(cell.startswith("=") for line in lines for cell in line.values())


def test_the_switch_standardises_the_numbers_and_not_the_reading(page):
    run = current(page)
    view(page, "All pairs").toggle("pairs-standardised").set_value(True)
    first = view(page, "All pairs").table[0].value.iloc[0]
    assert first.Effect == literal(number(standardised(run.main_row, run.table).estimate))
    assert first.Reading.startswith(answer(page))


def test_a_set_is_judged_and_priced(page):
    view(page, "Try your own set")
    assert "dose ← age → response is open" in said(page.warning)
    try_set(page, "age")
    assert "Valid" in said(page.success) and "times the optimal set's" in said(page.markdown)
    page.button("preset-Optimal set").click()
    assert "This is the optimal set" in said(view(page, "Try your own set").markdown)


def test_a_pruned_variable_is_named_and_can_be_brought_back(page):
    pruned = min(set(current(page).trace.names) - set(current(page).kept))
    ask(page, ["dose"], pruned)
    assert f"pruned '{pruned}'" in said(page.info)
    page.button("add-targets").click().run()
    run = current(page)
    assert answer(page) == literal(sentence(run.effect_rows("dose", pruned)[0], run.table))


def test_a_treatment_that_is_the_outcome_is_named(page):
    ask(page, ["dose"], "dose")
    assert "'dose' is both a treatment and the outcome" in said(page.error)


def test_a_joint_intervention(page):
    ask(page, ["dose", "age"], "response")
    rows = current(page).effect_rows(["dose", "age"], "response")
    assert "with age held fixed" in answer(page)
    assert list(page.table[-1].value.Effect) == [literal(number(row.estimate)) for row in rows]


def test_directing_an_edge_changes_the_knowledge_and_can_be_undone(page):
    before = opened(page, DemoChoice("sachs"))
    assert before.main_row.status == "not_identified"
    edge, first = before.main_row.deciding_edges[0], answer(page)
    page.button("direct-0-1").click().run()
    assert current(page).settings.knowledge.required == (edge[::-1],)
    assert answer(page) != first
    page.button("undo").click().run()
    assert current(page) is before and answer(page) == first


def test_effects_on_a_brought_graph(page):
    bring(page, "age -> dose -> response; age -> response")
    graph = snapviz.Graph(
        ["age", "dose", "response"], [("age", "dose"), ("age", "response"), ("dose", "response")]
    )
    expected = snapviz.estimate(DEMOS["story"].frame, graph, "dose", "response").estimate[0]
    assert view(page, "All pairs").table[0].value.Effect[0] == literal(number(expected))

    bring(page, "dose -- response")
    assert "depending on which way" in answer(page)
    page.button("direct-0-1").click().run()
    assert "no causal path" in answer(page) and not page.session_state.workspace.settings.knowledge
    page.button("undo").click().run()
    assert "depending on which way" in answer(page)


def test_a_graph_can_be_uploaded(page):
    bring(page, "")
    page.file_uploader("graph-upload").set_value(("g.csv", b"from,to\ndose,response\n", "text/csv")).run()
    assert "with nothing to adjust for" in answer(page)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age -> dose -> response -> age", "cycle"),
        ("Dosee -> response", "no column named 'Dosee'. Did you mean 'dose'?"),
        ("dose <-> response", "bidirected edge"),
        ("dose ->", "Cannot read line 1"),
    ],
)
def test_an_unusable_graph_gets_its_cause(page, text, message):
    bring(page, text)
    assert message in said(page.error) and not page.subheader


def test_the_sachs_chart_is_computed(page):
    assert "geometric mean of 27 comparisons" in said(view(page, "Why the optimal set?").markdown)
    assert len(page.get("plotly_chart")) == 1
