"""The sidebar's question and the answer card, without a browser."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.analysis.settings import Question
from snapviz.api.opening import DemoChoice, Upload
from snapviz.data.options import ReadOptions
from snapviz.effects.rows import EffectRow, If, Reading
from snapviz.explain.sentences import amount
from snapviz.export.tables import how_made
from snapviz.ui.asking import came
from snapviz.ui.card.answer import Answer
from snapviz.ui.card.marks import GOOD, marks_of
from snapviz.ui.card.questions import prompts_for
from snapviz.ui.requests import Request
from snapviz.ui.widgets import literal
from snapviz.ui.workspace import Workspace
from tests.ui.studies import mediated, selected
from tests.ui.test_app import current, opened


def as_upload(frame):
    return Upload("study.csv", frame.to_csv(index=False).encode())


def asking(app, frame, cause="x", outcome="y"):
    workspace = opened(app, as_upload(frame))
    choose(app, "Cause", cause)
    choose(app, "Outcome", outcome)
    return workspace


def choose(app, label, name):
    assert not app.selectbox(f"bound-{label}").set_value(name).run().exception


def click(app, label):
    (button,) = (button for button in app.button if button.label == label and button.key != "history-undo")
    assert not button.click().run().exception


def text_of(app):
    return " ".join(element.value for element in app.main.markdown).replace("\\", "")


def test_an_upload_asks_a_question_and_a_teaching_demo_does_not(app):
    first = "bound-The cause came first"
    assert not app.run().toggle(first).value
    workspace = opened(app, as_upload(mediated()))
    choose(app, "Outcome", "y")
    assert workspace.ends == (None, "y") and not workspace.runs and "Choose a cause" in app.info[0].value
    choose(app, "Cause", "x")
    assert app.toggle(first).value
    assert app.subheader[0].value == literal(snapviz.ask(mediated(), "x", "y").headline)
    choose(app, "Data", "story")
    assert not app.toggle(first).value
    choose(app, "Data", "nsw")
    assert not current(app).graph.adjacent("treat", "re78") and current(app).main_row.ci_low > 0
    assert current(app).settings.question.randomised and app.toggle("bound-It was randomised").value


def test_an_entry_empties_the_outcome(app):
    workspace = asking(app, mediated())
    choose(app, "Outcome", "")
    assert workspace.ends == ("x", None) and app.selectbox("bound-Outcome").value is None


def test_marks_stay_with_their_cause(app):
    workspace = asking(app, mediated())
    app.multiselect("bound-before").set_value(["c", "m"]).run()
    app.multiselect("bound-after").set_value(["m"]).run()
    app.toggle("bound-It was randomised").set_value(True).run()
    marked = Question(("c",), ("m",), randomised=True)
    assert current(app).settings.question == marked
    choose(app, "Cause", "c")
    assert current(app).settings.question == Question()
    choose(app, "Cause", "x")
    for known in False, True:
        app.toggle("bound-The cause came first").set_value(known).run()
        assert current(app).settings.question == (marked if known else None)
    choose(app, "Outcome", "c")
    assert current(app).settings.question == Question((), ("m",), randomised=True)
    choose(app, "Cause", "c")
    assert workspace.ends == ("c", "x") and current(app).settings.question == Question()


def test_marks_follow_the_data(app):
    workspace = asking(app, selected())
    workspace.change(question=Question(("c", "d"), among="treated"))
    workspace.open(workspace.origin, ReadOptions(exclude=["d"]))
    assert {"c", "d"}.intersection(current(app.run()).main_row.adjustment_set) == {"c"}
    workspace.open(workspace.origin, ReadOptions(types={"x": "continuous"}))
    assert current(app.run()).settings.question == Question(("c", "d"))
    assert "Effect among" not in [radio.label for radio in app.radio]
    workspace.request = Request(workspace.origin, ReadOptions(), {"targets": ("grade", "y")})
    assert current(app.run()).settings.question == Question()
    workspace.open(as_upload(mediated()))
    assert not app.run().error and workspace.ends == (None, "y")


def test_the_effect_on_the_treated_has_its_evidence_and_needs_the_audit(app):
    asking(app, selected())
    everyone = current(app).main_row
    app.radio("bound-Effect among").set_value("treated").run()
    run = current(app)
    assert run.main_row.among == "treated" and run.main_row.estimate > everyone.estimate
    assert "The average is over the treated" in text_of(app) and len(app.get("plotly_chart")) == 2
    assert how_made(run.main_row) in text_of(app) and run.checked().headline in text_of(app)
    app.toggle("bound-Audit the result").set_value(False).run()
    assert current(app).main_row.among == "all"


def test_the_card_settles_a_timing_then_an_instrument_and_undoes_each(app):
    asking(app, mediated())
    first = current(app)
    values = first.main_row.reading(If.BEFORE).estimate, first.main_row.estimate
    sizes = [amount(first.main_row, first.table, value) for value in values]
    assert "**{}** if it came before, and **{}** if after".format(*sizes) in text_of(app)
    click(app, "After")
    second = current(app)
    assert second.settings.question == Question(after=("m",)) and "w" in second.main_row.adjustment_set
    click(app, "Yes")
    row = current(app).main_row
    assert current(app).settings.knowledge.forbidden == (("w", "y"),)
    assert "w" not in row.adjustment_set and row.se < second.main_row.se
    for earlier in second, first:
        click(app, "Undo")
        assert current(app) is earlier
    assert "undo" not in [button.key for button in app.button]


@pytest.mark.parametrize(
    ("demo", "targets"),
    [("sachs", ("Erk", "Akt")), ("story", ("response", "dose")), ("story", ("fitness", "dose"))],
    ids=["undirected", "reversed", "no path"],
)
def test_one_click_says_that_the_cause_came_first(app, demo, targets):
    opened(app, DemoChoice(demo), targets=targets)
    before = current(app)
    click(app, f"{targets[0]} came first")
    assert (before.main_row.status != "identified") and current(app).main_row.status == "identified"
    click(app, "Undo")
    assert current(app) is before


def test_the_weightiest_timing_comes_first_and_no_column_is_asked_twice():
    run = snapviz.ask(mediated(), "x", "y")
    readings = (
        Reading(If.BEFORE, ("a",), 1.1, 1, 2),
        Reading(If.BEFORE, ("b", "a"), 2, 1, 3),
        Reading(If.AFTER, ("p", "q", "r", "s"), 5, 4, 6),
    )
    row = EffectRow("x", "y", "per unit", "identified", 1.0, ci_low=0.5, ci_high=6, readings=readings)
    questions, stakes = zip(*prompts_for(run, row), strict=True)
    assert [question.names for question in questions] == [tuple("pqrs"), ("a",), ("b",)]
    assert [part.text for part in questions[0].parts] == [f"Did **{name}** come before x?" for name in "pqrs"]
    assert questions[0].replies["All before"](run.settings).changes["question"].before == tuple("pqrs")
    first, _, last = (stake.text.replace("\\", "") for stake in stakes)
    assert first == "About **1.0** if they came before, and **5.0** if after."
    assert last == "About **2.0** if it and a came before, and **1.0** if after."


def test_after_a_reply_the_card_names_the_other_columns_that_moved(app):
    rng, columns = np.random.default_rng(0), {}
    for name, parents in {"v": "", "w": "", "x": "vw", "a": "x", "b": "a", "y": "xb"}.items():
        columns[name] = rng.normal(size=2000) + sum(columns[parent] for parent in parents)
    workspace = asking(app, pd.DataFrame(columns))
    assert current(app).main_row.adjustment_set == ("v", "w")
    workspace.say(lambda settings: came(settings, ("x", "y"), ("a",), "before"))
    assert not app.run().exception and current(app).main_row.adjustment_set == ("a", "b")
    assert "x. The new search also adjusts for b, and no longer adjusts for v and w." in text_of(app)


def test_an_open_timing_gets_no_tick():
    run = snapviz.ask(selected(), "x", "y", ["c", "d"], ["grade"], among="treated")
    answer = Answer.of_run(run, run.main_row)
    assert next(marks_of(answer)).icon == GOOD
    row = replace(run.main_row, readings=(Reading(If.BEFORE, ("grade",), 1, 0, 2),))
    mark = next(marks_of(replace(answer, row=row)))
    assert mark.icon != GOOD and mark.label == "Like was compared with like only in c and d"


def test_a_late_click_marks_the_cause_that_it_was_about():
    workspace = Workspace()
    workspace.change(targets=("supply", "response"), question=Question(("fitness",)))
    before = workspace.settings
    workspace.say(lambda settings: came(settings, ("dose", "response"), ("age",), "before"))
    assert workspace.ends == ("dose", "response") and workspace.settings.question == Question(("age",))
    workspace.undo()
    assert workspace.settings == before


def test_a_mark_against_the_knowledge_is_refused_and_the_card_offers_to_undo_only_the_last_change():
    workspace, pair = Workspace(), ("dose", "response")
    workspace.change(knowledge=snapviz.Knowledge(tiers=[["age"], ["dose"]]))
    workspace.say(lambda settings: came(settings, pair, ("age",), "after"))
    assert "'age'" in workspace.problem and workspace.settings.question is None
    workspace.say(lambda settings: came(settings, pair, ("age",), "before"))
    assert workspace.last_said == "You said that age came before dose, and dose before response."
    workspace.choose("supply", "response")
    assert workspace.last_said is None and workspace.ends == ("supply", "response")
