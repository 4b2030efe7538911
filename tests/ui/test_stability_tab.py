"""Stability on the Effects page."""

from dataclasses import replace

from snapviz.api.opening import DemoChoice
from snapviz.errors import Cancelled
from snapviz.ui.effects import checks


def test_it_starts_on_the_question_of_the_page_and_ends_with_its_data(app, monkeypatch):
    stability = checks.stability
    monkeypatch.setattr(checks, "stability", lambda run, **hooks: stability(run, 2, **hooks))
    page = app.switch_page("pages/Effects.py").run()
    page.multiselect("bound-Effect of").set_value(["response"])
    page.selectbox("bound-On").set_value("dose")
    page.session_state["effects-view"] = "Stability"
    assert any("no effect of response on dose" in text.value for text in page.run().markdown)

    job = page.session_state.jobs._named["stability"]
    page.session_state["effects-view"] = "This effect"
    page.session_state.workspace.open(DemoChoice("story", oracle=True))
    assert not page.run().exception and job.cancel.is_set()


def test_the_share_of_signs_is_told_apart_from_the_share_identified(app, monkeypatch):
    stability = checks.stability
    monkeypatch.setattr(checks, "stability", lambda run, **hooks: stability(run, 2, **hooks))
    page = app.switch_page("pages/Effects.py")
    page.session_state["effects-view"] = "Stability"
    assert any("identify it, 100% give it the same sign" in text.value for text in page.run().caption)


def test_part_of_the_resamples_gives_no_verdict(app, monkeypatch):
    def cancelled(run, partial, stability=checks.stability, **_):
        partial(replace(stability(run, 2), asked=200))
        raise Cancelled

    monkeypatch.setattr(checks, "stability", cancelled)
    page = app.switch_page("pages/Effects.py")
    page.session_state["effects-view"] = "Stability"
    lines = [text.value.replace("\\", "") for text in page.run().markdown]
    assert any(
        line.startswith("So far, this rests on 2 of 200 resamples. There is no verdict") for line in lines
    )
    assert "Provisional" in " ".join(lines) and "holds up" not in " ".join(lines)
