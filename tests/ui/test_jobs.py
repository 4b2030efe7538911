import gc
import time
import weakref
from contextlib import suppress
from threading import Event

import pytest
from streamlit.testing.v1 import AppTest

from snapviz.errors import SnapvizError
from snapviz.ui.jobs import Jobs

PATIENCE = 30


@pytest.fixture(autouse=True)
def patient_pages(monkeypatch):
    monkeypatch.setattr("snapviz.ui.jobs.QUIET_SECONDS", PATIENCE)


def endless(job):
    while True:
        job.progress.update("Working", 0.5)
        job.cancel.wait(0.01)


def test_the_same_key_finds_the_same_job_and_a_new_key_cancels_it():
    jobs = Jobs()
    first = jobs.get("run", 1, endless)
    assert jobs.get("run", 1, endless) is first
    second = jobs.get("run", 2, lambda job: "done")
    assert first.finished.wait(PATIENCE) and first.cancel.is_set()
    assert second.finished.wait(PATIENCE) and second.result() == "done"


def test_long_jobs_hold_up_nobody_and_end_with_their_browser():
    browsers = [Jobs() for _ in range(40)]
    long = [jobs.get("run", 1, endless) for jobs in browsers[1:]]
    assert browsers[0].get("run", 1, lambda job: None).finished.wait(PATIENCE)
    assert not any(job.finished.is_set() for job in long)
    browsers.clear()
    gc.collect()
    assert all(job.finished.wait(PATIENCE) for job in long)


def test_an_error_reaches_the_page():
    def refuse(job):
        raise SnapvizError("No good.")

    jobs = Jobs()
    job = jobs.get("run", 1, refuse)
    assert job.finished.wait(PATIENCE)
    with pytest.raises(SnapvizError, match="No good"):
        job.result()


def test_a_cancelled_job_keeps_its_partial_results_and_can_start_again():
    def script():
        import streamlit as st

        from snapviz.ui.jobs import in_background

        st.text(in_background("count", 1, st.session_state.work, lambda parts: st.text(parts)))

    first_time = Event()

    def work(job):
        job.partial.append("one")
        if not first_time.is_set():
            first_time.set()
            job.cancel.set()
        job.progress.update("Counting", 0.5)
        return "all"

    app = AppTest.from_function(script, default_timeout=PATIENCE)
    app.session_state.work = work
    assert [text.value for text in app.run().text] == ["['one']", "None"]
    assert "Provisional" in app.markdown[-1].value
    assert [text.value for text in app.button("again-count").click().run().text] == ["all"]
    assert not app.markdown


def test_a_cancel_that_comes_after_the_end_keeps_the_result():
    def script():
        import streamlit as st

        from snapviz.ui.jobs import in_background

        st.text(in_background("count", 1, lambda job: "all"))

    app = AppTest.from_function(script, default_timeout=PATIENCE).run()
    app.session_state.jobs.get("count", 1, endless).stop()
    assert [text.value for text in app.run().text] == ["all"] and not app.button


def test_a_page_ends_while_its_work_goes_on_and_cancel_does_not_wait_for_work_that_cannot_stop(monkeypatch):
    def script():
        import streamlit as st

        from snapviz.ui.jobs import in_background

        st.text(in_background("run", 1, lambda job, end=st.session_state.end: end.wait()))

    monkeypatch.setattr("snapviz.ui.jobs.QUIET_SECONDS", 0)
    app = AppTest.from_function(script, default_timeout=PATIENCE)
    app.session_state.end = end = Event()
    try:
        assert [button.label for button in app.run().button] == ["Cancel"] and app.text[0].value == "None"
        monkeypatch.setattr("snapviz.ui.jobs.QUIET_SECONDS", 2 * PATIENCE)  # which only a new job may wait
        assert [button.label for button in app.run().button] == ["Cancel"]
        assert [button.label for button in app.button[0].click().run().button] == ["Start again"]
    finally:
        end.set()


def test_a_browser_that_left_with_an_error_showing_is_forgotten():
    def refuse(job):
        raise SnapvizError("No good.")

    def page(jobs):
        job = jobs.get("run", 1, refuse)
        assert job.finished.wait(PATIENCE)
        with suppress(SnapvizError):
            job.result()  # its traceback now holds this frame, and so the browser's jobs
        return weakref.ref(job)

    job = page(Jobs())
    for _ in range(100):  # the job's thread may not quite have ended
        gc.collect()
        if job() is None:
            break
        time.sleep(0.01)
    assert job() is None


def test_work_that_resumes_starts_with_what_was_ready():
    def script():
        import streamlit as st

        from snapviz.ui.jobs import in_background

        def work(job):
            job.partial.append(len(job.partial))
            if len(job.partial) == 1:
                job.cancel.set()
            return job.partial

        st.text(in_background("count", 1, work, resumes=True))

    app = AppTest.from_function(script, default_timeout=PATIENCE).run()
    assert [button.label for button in app.button] == ["Resume"]
    assert [text.value for text in app.button[0].click().run().text] == ["[0, 1]"]


def test_the_page_hears_when_a_job_takes_the_place_of_another():
    jobs, heard = Jobs(), []
    jobs.on_replace = lambda: heard.append(key)
    for key in 1, 1, 2, 2:
        jobs.get("run", key, lambda job: None)
    assert heard == [2]


def test_a_cancelled_comparison_is_marked_as_provisional():
    def script():
        import streamlit as st

        from snapviz.errors import Cancelled
        from snapviz.ui.compare.resuming import show_resumably

        def compute(partial, **_):
            partial("some")
            raise Cancelled

        show_resumably("compare", 1, compute, lambda result, draft: st.text(result))

    app = AppTest.from_function(script, default_timeout=PATIENCE).run()
    assert app.text[0].value == "some" and "Provisional" in app.markdown[-1].value
