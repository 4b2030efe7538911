"""The player and the still graph as Streamlit components. Stepping happens in the browser alone."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from weakref import ref

import streamlit as st

from snapviz.analysis.result import Result
from snapviz.analysis.settings import Question, Settings
from snapviz.graph.mixed import Graph
from snapviz.player.layout import Pair
from snapviz.player.payload import Payload, payload_of, script, styles
from snapviz.player.picture import Json, picture
from snapviz.trace.record import Trace
from snapviz.ui.asking import Statement, came
from snapviz.ui.widgets import new_edits


@dataclass(frozen=True)
class PlayerState:
    step: int | None = None  # None is the result
    selection: tuple[str, ...] = ()  # nothing, a node or a pair


@dataclass
class _Memory:
    """What outlives the component, whose own state Streamlit drops on a page switch."""

    payload: str = ""
    trace: "ref[Trace] | None" = None
    search: str = ""  # stands for the trace in the browser
    asked: int | None = None
    state: PlayerState = field(default_factory=PlayerState)
    cue: Json = field(default_factory=lambda: {"number": 0, "step": None})

    def move_to(self, step: int | None) -> None:
        self.state = PlayerState(step, self.state.selection)
        self.cue = {"number": self.cue["number"] + 1, "step": step, "selection": self.state.selection}

    def follow(self, trace: Trace, payload: Payload, step: int | None, view: Json | None) -> None:
        """Take in the browser's `view`, and cue it if the search or the `step` that is asked for is new."""
        echo = step == self.state.step and step != self.cue["step"]
        if view and (view["search"], view["cue"]) == (self.search, self.cue["number"]):
            self.state = PlayerState(view["step"], tuple(view["selection"]))
        step = None if step is None else min(step, payload.last_step)  # a last chapter may yet be added
        if payload.id != self.payload and ref(trace) != self.trace:
            self.search = secrets.token_hex(4)
            self.state = PlayerState(None, self.state.selection if payload.has(self.state.selection) else ())
            self.move_to(None if echo else step)
        elif not echo and step not in (None, self.asked, self.state.step):
            self.move_to(step)
        self.payload, self.trace, self.asked = payload.id, ref(trace), step


def show_player(
    run: Result | None,
    key: str,
    step: int | None = None,
    height: int = 660,
    say: Callable[[Callable[[Settings], Statement]], None] | None = None,
    hide: Callable[[str], None] | None = None,
) -> PlayerState:
    """Show a run, and return the step and selection once stepping has rested.

    The player keeps its own place, also over a page switch, and opens each new search on its result.
    When a search gets its effects, it plays on. With no run, it is an empty frame that waits for one.
    It goes to `step` when that changes; handing back the step that it returned does nothing.
    Steps index `payload_of(run).frames`.
    With `say`, it is a page's main player: it ends with the first screen, and can mark a column's timing.
    With `hide` too, it offers to hide any variable but a target.
    """
    memory: _Memory = st.session_state.setdefault(f"{key} memory", _Memory())
    view = st.session_state.get(key, {}).get("view")
    data: Json = {"height": height, "fit": say is not None}
    if run is not None:
        payload = payload_of(run)
        memory.follow(run.trace, payload, step, view)
        more = payload.more_about(memory.state.selection)
        data |= {"id": payload.id, "search": memory.search, "payload": payload.json}
        data |= {"more": more, "timing": say and _timing(run.settings), "canHide": hide is not None}
        if view and view["search"] == memory.search and view["wants"]:
            data["whole"] = payload.whole
    if key not in st.session_state:
        memory.move_to(memory.state.step)
    _mount(
        key,
        data | {"cue": memory.cue},
        "view",
        on_mark_change=lambda: say(_marking(st.session_state[key]["mark"])) if say else None,
        on_hide_change=lambda: hide(st.session_state[key]["hide"]) if hide else None,
    )
    return memory.state


def _timing(settings: Settings) -> Json | None:
    question = settings.question or Question()
    timing = {"pair": settings.targets[:2], "before": question.before, "after": question.after}
    return timing if len(settings.targets) > 1 else None


def _marking(mark: Json) -> Callable[[Settings], Statement]:
    return partial(came, pair=tuple(mark["pair"]), names=(mark["name"],), side=mark["side"])


def show_graph(
    graph: Graph,
    key: str,
    targets: Iterable[str] = (),
    node_marks: Mapping[str, Iterable[str]] | None = None,
    edge_marks: Mapping[str, Iterable[Pair]] | None = None,
    weights: Mapping[Pair, float] | None = None,
    editable: bool = False,
    height: int = 460,
) -> list[tuple[Graph, Graph]]:
    """Draw one graph. Marks map a legend entry to its members, and take their looks in order.

    Nodes: amber ring, blue box (the player's "held fixed"), red dots, green double ring, violet leaf.
    Edges: thick amber, red dashes, blue dots, green dash-dot. Weights, from 0 to 1, show as percentages.
    If it is `editable`, this returns the picture before and after each new click. Make those edits and rerun;
    to refuse one, rerun with the old graph.
    """
    if edits := new_edits(key):
        return [(Graph.from_dict(edit["before"]), Graph.from_dict(edit["after"])) for edit in edits]
    shown = picture(graph, targets, node_marks or {}, edge_marks or {}, weights or {}, cycles=editable)
    seen = st.session_state.get(f"{key} edit", 0)
    data = {"picture": shown, "seenEdit": seen, "editable": editable, "height": height}
    _mount(key, data, "edits")
    return []


def _mount(key: str, data: Json, state: str, **triggers: Callable[[], None]) -> None:
    component = st.components.v2.component("snapviz_player", js=script(), css=styles())
    callbacks: Json = {f"on_{state}_change": lambda: None} | triggers
    # Without a keyed container, an element that appears above the component would reset it.
    with st.container(key=f"{key}-frame"):
        component(key=key, data=data, default={state: None}, **callbacks)
