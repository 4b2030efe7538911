"""The editor of background knowledge. It keeps nothing itself, so it shows what any page has added."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from snapviz.api.opening import Upload
from snapviz.errors import SnapvizError
from snapviz.explain.beliefs import judged_beliefs
from snapviz.graph.beliefs import USUAL, Belief
from snapviz.graph.edges import Edge
from snapviz.graph.formats.replies import TRUST, Reply, belief_prompt, read_beliefs
from snapviz.graph.knowledge import Knowledge
from snapviz.ui.card.beliefs import told
from snapviz.ui.editor import Editor
from snapviz.ui.uploads import upload_box
from snapviz.ui.widgets import bound, choose_page, download, literal, show_error
from snapviz.words import counted, listed

EDGES_ON_A_PAGE = 8
PROBLEM, READ = "knowledge-problem", "reply-read"
LINKS = "causes", "does not cause"


def show_knowledge(editor: Editor) -> None:
    knowledge, known = editor.workspace.settings.knowledge, editor.workspace.dataset.source.choices
    names, truth = list(dict.fromkeys([*known, *knowledge.names])), editor.workspace.dataset.source.truth
    known += truth.hidden if truth else ()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("What you know before looking at the data.", width="content")
        st.space("stretch")
        with st.popover("Load", icon=":material/upload:", key="knowledge-load"):
            upload_box(
                "A Tetrad knowledge file, to replace what is here",
                "knowledge-file",
                lambda file: _load(editor, file),
                max_upload_size=10,
            )
        download(
            "Download",
            lambda: knowledge.to_tetrad(known),
            "knowledge.txt",
            "text/plain",
            disabled=not knowledge,
            help="As a Tetrad knowledge file, which the command line and Python also read.",
        )
        st.button(
            "Clear",
            icon=":material/delete:",
            on_click=editor.know,
            args=(Knowledge(),),
            disabled=not knowledge,
        )
    with st.container(key="slot-knowledge"):
        if problem := st.session_state.pop(PROBLEM, None):
            show_error(f"{problem} The knowledge is as it was.")
        if strangers := sorted(set(knowledge.names) - set(known)):
            st.warning(
                literal(f"The table has no column {listed(strangers, quote=True)}, so no search can run.")
            )
            st.button(
                "Forget what is known of them", on_click=editor.know, args=(knowledge.restricted(known),)
            )
    left, right = st.columns(2, gap="medium")
    with left, st.container(border=True):
        _show_tiers(editor, knowledge, names)
    with right:
        with st.container(border=True):
            _show_edges(editor, knowledge, names)
        with st.container(border=True):
            st.markdown("**Variables with no cause** (exogenous)")
            bound(
                st.multiselect,
                "Nothing causes these",
                list(knowledge.exogenous),
                lambda chosen: _change(editor, exogenous=chosen),
                key="exogenous",
                options=names,
                select_all=False,
                placeholder="Such as age, or a randomised treatment",
            )
    with st.container(border=True, key="beliefs"):
        _show_beliefs(editor, knowledge, names)


def _attempt(editor: Editor, make: Callable[[], Knowledge]) -> None:
    try:
        editor.know(make())
    except SnapvizError as error:
        st.session_state[PROBLEM] = str(error)


def _change(editor: Editor, **parts: Any) -> None:
    _attempt(editor, lambda: Knowledge.from_dict(editor.workspace.settings.knowledge.to_dict() | parts))


def _load(editor: Editor, file: Upload) -> None:
    def read() -> Knowledge:
        knowledge = Knowledge.from_tetrad(file.raw.decode("utf-8-sig", errors="replace"))
        knowledge.check(editor.workspace.dataset.source.choices)
        return knowledge

    _attempt(editor, read)


def _show_tiers(editor: Editor, knowledge: Knowledge, names: list[str]) -> None:
    tiers = [(tier, position in knowledge.no_edges_within) for position, tier in enumerate(knowledge.tiers)]

    def splice(start: int, stop: int, *new: tuple[Sequence[str], bool]) -> None:
        """Put `new` in place of some tiers. A name that was in another tier moves."""
        moved = {name for tier, _ in new for name in tier}
        rest = [([name for name in tier if name not in moved], closed) for tier, closed in tiers]
        changed = [*rest[:start], *new, *rest[stop:]]
        while changed and not changed[-1][0]:
            changed.pop()
        within = [position for position, (_, closed) in enumerate(changed) if closed]
        _change(editor, tiers=[tier for tier, _ in changed], no_edges_within=within)

    def show_tier(at: int, tier: Sequence[str], closed: bool) -> None:
        with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
            bound(
                st.multiselect,
                f"Tier {at + 1}",
                list(tier),
                lambda chosen: splice(at, at + 1, (chosen, closed)),
                options=names,
                placeholder="What comes next" if at else "What comes first",
                wrap=True,
            )
            with st.popover("Edit", key=f"tier-menu-{at}", disabled=at == len(tiers), type="tertiary"):
                bound(
                    st.checkbox,
                    "No edges within this tier",
                    closed,
                    lambda now: splice(at, at + 1, (tier, now)),
                    key=f"tier-closed-{at}",
                )
                st.button("Add a tier before", f"tier-add-{at}", on_click=splice, args=(at, at, ((), False)))
                st.button("Remove this tier", f"tier-remove-{at}", on_click=splice, args=(at, at + 1))
        if closed:
            st.caption("No edges within this tier.")

    with st.container(gap="xxsmall"):
        st.markdown("**What came first** (time tiers)")
        st.caption("Nothing causes a variable in an earlier tier. A variable in no tier is free.")
    for position, (tier, closed) in enumerate([*tiers, ((), False)]):
        show_tier(position, tier, closed)


def _show_edges(editor: Editor, knowledge: Knowledge, names: list[str]) -> None:
    def add(part: str) -> None:
        edge = st.session_state["edge-cause"], st.session_state["edge-effect"]
        _change(editor, **{part: [*getattr(knowledge, part), edge]})

    def remove(part: str, edge: Edge) -> None:
        _change(editor, **{part: [other for other in getattr(knowledge, part) if other != edge]})

    with st.container(gap="xxsmall"):
        st.markdown("**Direct causes** (required and forbidden edges)")
        st.caption("Forbidding one direction leaves the other open.")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        choose = partial(st.selectbox, options=names, index=None, placeholder="Choose")
        cause, effect = choose("Cause", key="edge-cause"), choose("Effect", key="edge-effect")
        unready = cause is None or effect is None or cause == effect
        st.button("Require", on_click=add, args=("required",), disabled=unready)
        st.button("Forbid", on_click=add, args=("forbidden",), disabled=unready)
    edges = [(part, edge) for part in ("required", "forbidden") for edge in getattr(knowledge, part)]
    for place, (part, edge) in enumerate(edges[choose_page(len(edges), EDGES_ON_A_PAGE, "edges")]):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            st.badge(part.capitalize(), color="green" if part == "required" else "orange", width=90)
            st.text(" → ".join(edge), width="stretch")
            st.button("Remove", f"edge-remove-{place}", on_click=remove, args=(part, edge), type="tertiary")


def _show_beliefs(editor: Editor, knowledge: Knowledge, names: list[str]) -> None:
    def add() -> None:
        a, link, b, sure = (st.session_state[f"belief-{key}"] for key in ("cause", "link", "effect", "sure"))
        _attempt(
            editor,
            lambda: editor.workspace.settings.knowledge.adding(
                "beliefs", [(a, b, sure / 100, link == LINKS[0])]
            ),
        )

    def remove(*gone: Belief) -> None:
        _change(editor, beliefs=set(editor.workspace.settings.knowledge.beliefs).difference(gone))

    with st.container(gap="xxsmall"):
        st.markdown("**What you believe, but may be wrong about** (a prior)")
        st.caption("A belief settles what the data leave open, and clear data overrule it.")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        choose = partial(st.selectbox, options=names, index=None, placeholder="Choose", width=200)
        cause = choose("I believe that", key="belief-cause")
        st.selectbox("Link", LINKS, key="belief-link", label_visibility="collapsed", width=160)
        effect = choose("Believed effect", key="belief-effect", label_visibility="collapsed")
        st.number_input("Confidence (%)", 51, 99, round(100 * USUAL), 5, key="belief-sure", width=150)
        st.button("Believe", on_click=add, disabled=cause is None or effect is None or cause == effect)
    with st.expander("Ask a language model", key="belief-asking"):
        _show_asking(editor)
    if not knowledge.beliefs:
        return
    run = editor.workspace.runs.get(editor.workspace.settings)
    judged = {each.belief: each for each in judged_beliefs(run.trace)} if run else {}
    beliefs = [
        belief for belief in dict.fromkeys([*judged, *knowledge.beliefs]) if belief in knowledge.beliefs
    ]
    for place, belief in enumerate(beliefs[choose_page(len(beliefs), EDGES_ON_A_PAGE, "beliefs")]):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            st.markdown(told(judged[belief]) if belief in judged else literal(belief), width="stretch")
            st.button("Remove", f"belief-remove-{place}", on_click=remove, args=(belief,), type="tertiary")
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.caption("" if run else "Open Explore to see what the data make of them.", width="stretch")
        st.button("Remove all beliefs", on_click=remove, args=beliefs, type="tertiary")


def _show_asking(editor: Editor) -> None:
    source = editor.workspace.dataset.source
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**1. Copy this into a language model**")
        st.code(
            belief_prompt(source.names, editor.workspace.settings.targets), None, wrap_lines=True, height=260
        )
        st.caption("It holds the columns' names and no cells. snapviz itself sends nothing.")

    def take() -> None:
        try:
            reply = read_beliefs(st.session_state["reply"], source.choices, st.session_state["trust"] / 100)
        except SnapvizError as error:
            reply = Reply((), (str(error),))
        editor.know(editor.workspace.settings.knowledge.adding("beliefs", reply.beliefs))
        st.session_state[READ] = reply

    with right:
        st.markdown("**2. Paste its reply**")
        with st.form("reply-form", border=False):
            st.text_area("The reply", key="reply", height=190, label_visibility="collapsed")
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.number_input("Trust it at most (%)", 51, 99, round(100 * TRUST), 5, key="trust", width=170)
                st.form_submit_button("Read as beliefs", on_click=take)
    if reply := st.session_state.pop(READ, None):
        if reply.beliefs:
            st.success(f"Read {counted(len(reply.beliefs), 'belief')}. Models err, so look them over.")
        else:
            st.warning("No belief was found. Lines such as “a causes b (80%)” can be read.")
        if reply.unread:
            with st.container(height=200 if len(reply.unread) > 5 else "content", border=False):
                st.warning("\n- ".join(["Not read:", *map(literal, reply.unread)]))
