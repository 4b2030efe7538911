"""An upload is taken once, or said to be lost, whatever a quick click does to its redraw."""

from pathlib import Path

import pytest
import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.testing.v1 import AppTest

from snapviz import ui
from snapviz.ui.uploads import LOST

FILE = "a.csv", b"x,y", "text/csv"


def script():
    import streamlit as st

    from snapviz.ui.uploads import upload_box

    taken = st.session_state.setdefault("taken", [])
    if st.session_state.pop("cut short", False):
        st.stop()
    upload_box("File", "file", lambda file: taken.append(file.name))


@pytest.fixture
def box():
    return AppTest.from_function(script, default_timeout=60).run()


def outcome(box):
    assert not box.exception and box.file_uploader[0].value is None
    return box.session_state.taken, [each.value for each in box.warning]


def test_a_file_that_the_browser_names_again_after_it_was_taken_is_no_fault(box):
    box.file_uploader[0].set_value(FILE)
    box.session_state["cut short"] = True
    sent = box._tree.get_widget_states()
    box._run(sent)
    assert box.session_state.taken == ["a.csv"]
    assert outcome(box._run(sent)) == (["a.csv"], [])


def test_a_file_whose_callback_was_cut_short_is_still_taken(box, monkeypatch):
    draw = st.file_uploader
    monkeypatch.setattr(st, "file_uploader", lambda label, key, on_change: draw(label, key=key))
    box.run().file_uploader[0].set_value(FILE).run()
    assert outcome(box) == (["a.csv"], [])


def test_a_file_that_is_gone_is_asked_for_again(box, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(MemoryUploadedFileManager, "get_files", lambda *_, **__: [])
        box.file_uploader[0].set_value(FILE).run()
    assert outcome(box) == ([], [LOST])
    box.file_uploader[0].set_value(FILE).run()
    assert outcome(box) == (["a.csv"], [])


def test_every_upload_goes_through_that_box():
    files = Path(ui.__file__).parent.rglob("*.py")
    assert [path.name for path in files if "file_uploader(" in path.read_text("utf-8")] == ["uploads.py"]
