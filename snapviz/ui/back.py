"""Knowing that Back or Forward was pressed, until the page has followed it.

Streamlit tells only the one redraw that it causes, and drops that redraw if anything asks for another.
"""

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import get_script_run_ctx

_unfollowed: dict[str, str] = {}  # for each browser's session, the address that it has moved to
_request_rerun = AppSession.request_rerun


def went_back() -> bool:
    """Say whether Back or Forward led to this address. Any other redraw may come with one that is behind."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def arrived() -> None:
    """The page has followed its address, so later redraws need not."""
    if (context := get_script_run_ctx()) and _unfollowed.get(context.session_id) == context.query_string:
        _unfollowed.pop(context.session_id, None)


def _remembering(session: AppSession, state: ClientState | None) -> None:
    if state and (_unfollowed.pop(session.id, None) == state.query_string or state.is_history_navigation):
        _unfollowed[session.id], state.is_history_navigation = state.query_string, True
    _request_rerun(session, state)


AppSession.request_rerun = _remembering  # type: ignore[method-assign, assignment]
