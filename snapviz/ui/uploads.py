"""A box that hands over each uploaded file once, however soon the next click comes."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import DeletedFile

from snapviz.api.opening import Upload

LOST = "The file did not arrive. Choose it again."


@dataclass
class _Box:
    ending: str = field(default_factory=lambda: secrets.token_hex(4))  # of its key; a new one empties it
    seen: set[str] = field(default_factory=set)  # files, by their ids
    lost: bool = False


def upload_box(label: str, name: str, take: Callable[[Upload], None], **options: Any) -> None:
    """The box is then emptied, or it would go on naming and holding a file that is no longer in use.

    A browser that has yet to hear of that names the file again with its next click, when it is deleted.
    """
    box: _Box = st.session_state.setdefault(f"{name} box", _Box())
    key = f"{name}--{box.ending}"

    def receive() -> bool:
        file = st.session_state.get(key)
        if file is None or file.file_id in box.seen:
            return False
        box.seen.add(file.file_id)
        box.ending, box.lost = secrets.token_hex(4), isinstance(file, DeletedFile)
        if not box.lost:
            take(Upload(file.name, file.getvalue()))
            if context := get_script_run_ctx():
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
        return True

    def on_change() -> None:
        receive()

    st.file_uploader(label, key=key, on_change=on_change, **options)
    if receive():  # a click cut the callback short, and Streamlit does not call it twice
        st.rerun()
    if box.lost:
        st.warning(LOST, icon=":material/warning:")
