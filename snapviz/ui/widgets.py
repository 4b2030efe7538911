"""Widgets whose value lives elsewhere, downloads made on demand, and users' text kept as text."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from snapviz.api.run import Run
from snapviz.effects.rows import EffectRow
from snapviz.errors import SnapvizError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji codes and arrows are looked for after backslashes are gone, so they need breaking up.
_FOUND_LATER = re.compile(r":(?=\S)|@(?=\S)|www(?=\.)|[-<>~](?=[-=>])", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


def visit(page: str) -> None:
    """On a page switch the browser forgets its widgets' values, so `bound` must send them again."""
    if st.session_state.get("page") != page:
        st.session_state.page, st.session_state.drawn = page, set()


def bound(
    widget: Callable[..., Any], label: str, value: Any, store: Callable[[Any], None], **options: Any
) -> None:
    """Draw a widget that always shows `value`, and hands what the user chooses to `store`.

    For example: `bound(st.toggle, "Audit", settings.audit, lambda on: workspace.change(audit=on))`.
    """
    key = options.pop("key", f"bound-{label}")
    drawn = st.session_state.get("drawn", set())
    if key not in drawn or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=lambda: store(st.session_state[key]), persist_state="session", **options)
    drawn.add(key)


def choose_effect(label: str, run: Run, start: EffectRow | None = None, width: int = 420) -> int | None:
    """Return a position in `run.rows`, at first `start`'s or the main row's. None if none has numbers."""
    start = start or run.main_row
    if run.table is None or start is None:
        return None
    labels = [f"{row.treatment} on {row.outcome}, {row.contrast}" for row in run.rows]
    return st.selectbox(label, range(len(labels)), run.rows.index(start), labels.__getitem__, width=width)


def download(label: str, make: Callable[[], str | bytes], file_name: str, mime: str, **options: Any) -> None:
    """Draw a button that calls `make` only when clicked, and redraws nothing."""
    st.download_button(label, make, file_name, mime, on_click="ignore", icon=":material/download:", **options)


def literal(text: object) -> str:
    r"""Return Markdown that shows `text` as it is, on one line.

    Wrap every name, level, file name and message in it for `st.markdown`, captions, headings, alerts,
    labels, tabs, metrics, and the options of radios and pills. Select boxes and data frames need nothing.

    >>> print(literal("dose *daily* [a](b)"))
    dose \*daily\* \[a\]\(b\)
    """
    line = " ".join(str(text).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _FOUND_LATER.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", line))


def show_error(error: object) -> None:
    st.error(literal(error), icon=":material/error:")


def show_warnings(notices: Iterable[str]) -> None:
    for notice in notices:
        st.warning(literal(notice), icon=":material/warning:")


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show unusable input as one message, and carry on after the block."""
    try:
        yield
    except SnapvizError as error:
        show_error(error)
