"""The Effects page, without a browser."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.analysis.settings import Question
from snapviz.api.opening import DemoChoice, Upload
from snapviz.data.demos import DEMOS
from snapviz.data.options import ReadOptions
from snapviz.effects.rows import standardised
from snapviz.explain.sentences import sentence
from snapviz.export.tables import how_made
from snapviz.projects.project import OwnGraph
from snapviz.ui.effects.pairs import effects_csv
from snapviz.ui.widgets import literal
from snapviz.words import number
from tests.cases import INPUTS
from tests.ui.studies import selected

VIEWS = ["All pairs", "Try your own set", "Model check", "This effect"]


@pytest.fixture
def page(app):
    return app.switch_page("pages/Effects.py").run()


def current(page):
    assert not page.exception and not page.error
    workspace = page.session_state.workspace
    return workspace.runs[workspace.settings]


def opened(page, source, options=None, **settings):
    workspace = page.session_state.workspace
    workspace.open(source, options)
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
    page.session_state.effects.keep(OwnGraph(text, in_use=True))
    assert not page.run().exception


def answer(page):
    return page.subheader[0].value


def said(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def test_it_opens_on_the_answer_with_methods_and_formula(page):
    run = current(page)
    assert answer(page) == literal(run.headline)
    assert said(page.caption).count("no hidden common cause") == 1
    methods = page.table[0].value.set_index("Method")
    parents = run.effect_rows("dose", "response", "parents")[0]
    assert methods["Variance ratio"]["Parent\N{NO-BREAK SPACE}set"] == literal(
        f"{(parents.se / run.main_row.se) ** 2:.2f}"
    )
    assert literal("G-regression") in methods.index
    assert page.code[0].value.startswith("P(response | do(dose)) = Σ")


@pytest.mark.parametrize("name", ["sachs", "nhefs", "nsw", "asia", "alarm", "random"])
def test_every_view_of_a_demo(page, name):
    run = opened(page, DemoChoice(name))
    for title in VIEWS:
        assert answer(view(page, title)) == literal(run.headline)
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
        assert answer(view(page, title)) == literal(run.headline)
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
    assert first.Reading.startswith(literal(sentence(run.main_row, run.table)))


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
    assert answer(page).startswith(literal(sentence(run.effect_rows("dose", pruned)[0], run.table)))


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
    assert "cannot tell whether dose causes response" in answer(page)
    page.button("direct-0-1").click().run()
    assert "no causal path" in answer(page) and not page.session_state.workspace.settings.knowledge
    page.button("undo").click().run()
    assert "cannot tell whether dose causes response" in answer(page)


@pytest.mark.parametrize("among", ["all", "treated"])
def test_a_brought_graph_and_a_chosen_set_give_what_estimate_gives(page, among):
    frame, text = selected(), "c -> x -> y; c -> y; d -> y"
    upload = Upload("study.csv", frame.to_csv(index=False).encode())
    opened(page, upload, targets=("x", "y"), question=Question(among=among))
    bring(page, text)
    graph = snapviz.parse_graph(text)
    default, chosen = (
        snapviz.estimate(frame, graph, "x", "y", covariates=given, among=among).iloc[0]
        for given in (None, ["c"])
    )
    assert view(page, "This effect").table[0].value.Effect[0] == literal(number(default.estimate))
    assert "an effect that varies with c" in said(page.markdown)
    assert try_set(view(page, "Try your own set"), "c").table[0].value.Effect[0] == literal(
        number(chosen.estimate)
    )
    assert "Your set: Doubly robust, on 1,500 rows" in said(page.caption)


def test_a_safe_set_may_hold_pruned_columns(page):
    run = opened(page, DemoChoice("story"), question=Question(before=("distance",)))
    assert "distance" in set(run.main_row.adjustment_set) - set(run.kept)
    assert "Dropped from the graph, but adjusted for too" in said(page.caption)
    assert "linearity" not in said(page.caption) and how_made(run.main_row) in said(page.markdown)
    view(page, "Try your own set").button("preset-The answer's set").click()
    sets = view(page, "Try your own set").table[0].value
    assert sets.Effect[0] == literal(number(run.main_row.estimate)) and "cannot say" in said(page.caption)


def test_an_ordered_outcome_opens_on_its_whole_scale(page):
    upload = Upload("study.csv", selected().drop(columns="y").to_csv(index=False).encode())
    for cause in "x", "d":
        opened(page, upload, ReadOptions(types={"grade": "categorical"}), targets=(cause, "grade"))
        for title in VIEWS:
            assert "on its scale from 1 to 5" in answer(view(page, title)) and not page.error


def test_a_click_about_another_pair_makes_it_the_question(page):
    before = current(page)
    ask(page, ["fitness"], "dose")
    next(button for button in page.button if button.label == "fitness came first").click().run()
    assert current(page).settings.targets == ("fitness", "dose", "response")
    assert current(page).main_row.method == "safe set"
    assert current(page.button("undo").click().run()) is before


def test_a_graph_can_be_uploaded(page):
    bring(page, "")
    page.file_uploader("graph-upload").set_value(("g.csv", b"from,to\ndose,response\n", "text/csv")).run()
    assert "with nothing to adjust for" in answer(page)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age -> dose -> response -> age", "cycle"),
        ("Dosee -> response", "no column named 'Dosee'. Did you mean 'dose'?"),
        ("age -- dose <-> response", "bidirected edge"),
        ("dose ->", "Cannot read line 1"),
    ],
)
def test_an_unusable_graph_gets_its_cause(page, text, message):
    bring(page, text)
    assert message in said(page.error) and not page.subheader


def test_the_sachs_chart_is_computed(page):
    assert "geometric mean of 27 comparisons" in said(view(page, "Why the optimal set?").markdown)
    assert len(page.get("plotly_chart")) == 1


def test_a_graph_in_which_everything_has_a_role_is_cut_down_to_the_question(page, monkeypatch):
    drawn = []
    monkeypatch.setattr("snapviz.ui.effects.figures.show_graph", lambda graph, *_, **__: drawn.append(graph))
    random = np.random.default_rng(0)
    chain = random.normal(size=(3000, 40)).cumsum(axis=1)  # one back-door path through them all
    frame = pd.DataFrame(chain, columns=(names := [f"c{i:02}" for i in range(40)]))
    frame["x"] = chain[:, 0] + random.normal(size=3000)
    frame["y"] = frame["x"] + chain[:, -1] + random.normal(size=3000)
    upload = Upload("chain.csv", frame.to_csv(index=False).encode())
    run = opened(page, upload, targets=("x", "y"), question=Question(before=tuple(names)))
    assert len(run.kept) == 42
    assert set(drawn[-1].nodes) == {"x", "y"} | run.graph.neighbours("x") | run.graph.neighbours("y")


@pytest.mark.parametrize(
    ("options", "among", "why"),
    [
        ({"cluster": "school"}, "all", "ignore the groups of school, which the answer allows for"),
        ({"weights": "share"}, "all", "ignore the sampling weights"),
        ({}, "treated", "and the rest over everyone. Those are different effects"),
    ],
)
def test_variances_that_cannot_be_compared_have_no_ratio(page, options, among, why):
    frame = selected().drop(columns="grade")
    extra = pd.DataFrame({"school": frame.index % 50, "share": 1 + frame.index % 7 / 9})
    raw = frame.join(extra[list(options.values())]).to_csv(index=False).encode()
    question = Question(before=("c", "d"), among=among)
    opened(page, Upload("t.csv", raw), ReadOptions(**options), targets=("x", "y"), question=question)
    assert "Method" in page.table[0].value and "Variance ratio" not in page.table[0].value
    assert why in said(page.caption) and "ratio of 2" not in said(page.caption)
