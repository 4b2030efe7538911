"""The guesses that move an answer, put to the user as questions that one click settles."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st

from snapviz.analysis.settings import Settings
from snapviz.api.run import Run
from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow, If, Reading
from snapviz.explain.sentences import amount, whose
from snapviz.ui.asking import SIDES, Statement, came, came_first, only_through, question_of
from snapviz.ui.card.answer import Answer
from snapviz.ui.widgets import literal
from snapviz.ui.workspace import Workspace
from snapviz.words import listed

MOST_NAMED, MOST_PARTS = 5, 12
AGAIN = "A reply repeats the search, which can move other columns."

Replies = dict[str, Callable[[Settings], Statement]]  # by the label of their button


class Prompt(NamedTuple):
    """Markdown, and the replies to it. One that only says what is at stake is no question."""

    text: str
    replies: Replies
    is_question: bool = True
    names: tuple[str, ...] = ()  # the columns whose timing it asks
    parts: tuple["Prompt", ...] = ()  # the same question of each of them


def prompts_for(run: Run, row: EffectRow) -> list[list[Prompt]]:
    """Return lines of prompts, those that move the answer most first."""
    if row.held_fixed:
        return []
    pair = x, y = row.treatment, row.outcome
    if _order_is_open(run, row):
        reply: Replies = {literal(f"{x} came first"): partial(came_first, pair=pair)}
        return [[Prompt(f"Do you know that {_bold(x)} came before {_bold(y)}?", reply)]]
    if (table := run.table) is None:
        return []
    if narrow := row.reading(If.OPTIMAL):
        size = amount(row, table, narrow.estimate, narrow.ci_low, narrow.ci_high)
        text = (
            f"Can {_bold(listed(narrow.columns, most=3))} reach {literal(y)} only through {literal(x)}? "
            f"Then the interval narrows, and the answer is {_bold(size)}."
        )
        return [[Prompt(text, {"Yes": partial(only_through, pair=pair, names=narrow.columns)})]]
    return list(_timings(row, table))


def show_questions(workspace: Workspace, answer: Answer) -> None:
    if not (lines := prompts_for(answer.run, answer.row) if answer.run and answer.row else []):
        return
    with st.container(key="questions", gap="xsmall"):
        for line in lines:
            with st.container(horizontal=True, vertical_alignment="center"):
                for prompt in line:
                    _show_prompt(workspace, prompt)
        if lines[0][0].names:
            st.caption(AGAIN)


def also_moved(before: Run | None, after: Run) -> str:
    """Name the columns that a reply did not mention, yet the new search took in or left out."""
    old, new, said = before and before.main_row, after.main_row, after.settings.question
    if not (before and old and new and said and (earlier := before.settings.question)):
        return ""
    if replace(after.settings, question=earlier) != before.settings:
        return ""
    stated = {*said.before, *said.after, *said.instruments}
    was, now = (set(row.adjustment_set or ()) - stated for row in (old, new))
    changes = {"also adjusts for": now - was, "no longer adjusts for": was - now}
    told = [f"{how} {listed(sorted(names), most=3)}" for how, names in changes.items() if names]
    return f"The new search {', and '.join(told)}." if told else ""


def _show_prompt(workspace: Workspace, prompt: Prompt) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        st.markdown(":blue[:material/help:] " * prompt.is_question + prompt.text, width="content")
        if not prompt.replies:
            return
        buttons = st.container(horizontal=True, gap="xsmall", width="content")  # so that they wrap as one
        for label, reply in prompt.replies.items():
            # A key that followed the place would hand a late click to the question that came next.
            key = f"reply-{prompt.text}-{prompt.names}-{label}"
            buttons.button(label, key, on_click=workspace.say, args=(reply,))
        if prompt.parts:
            with buttons.popover("One by one", type="tertiary", key=f"parts-{prompt.names}"):
                for part in prompt.parts:
                    _show_prompt(workspace, part)


def _order_is_open(run: Run, row: EffectRow) -> bool:
    pair = row.treatment, row.outcome
    if question_of(run.settings, pair):
        return False
    return bool(row.reading(If.FIRST, If.EDGE)) or pair in row.deciding_edges


def _timings(row: EffectRow, table: Table) -> Iterator[list[Prompt]]:
    """For each other reading, a line that asks about the columns that are new to it, with both numbers."""
    pair = row.treatment, row.outcome

    def prompt(names: tuple[str, ...]) -> Prompt:
        labels = ("Before", "After") if len(names) == 1 else ("All before", "All after")
        sides = zip(labels, SIDES, strict=True)
        return Prompt(
            f"Did {_bold(listed(names, most=MOST_NAMED))} come before {literal(pair[0])}?",
            {label: partial(came, pair=pair, names=names, side=side) for label, side in sides},
            names=names,
            parts=tuple(prompt((name,)) for name in names[:MOST_PARTS]) if len(names) > 1 else (),
        )

    asked: set[str] = set()
    for other in _in_turn(row):
        if names := tuple(name for name in other.columns if name not in asked):
            subject = "it" if len(names) == 1 else "they"
            if names != other.columns:
                subject += (
                    f" and {literal(listed([name for name in other.columns if name in asked], most=3))}"
                )
            yield [prompt(names), Prompt(_both(row, table, other, subject), {}, is_question=False)]
            asked.update(names)


def _in_turn(row: EffectRow) -> list[Reading]:
    """The side that moves the answer most comes first, and within a side the fewest columns."""
    sides = [[other for other in row.readings if other.supposing is side] for side in (If.BEFORE, If.AFTER)]
    sides.sort(
        key=lambda side: -max((abs(other.estimate - (row.estimate or 0)) for other in side), default=0)
    )
    return [other for side in sides for other in sorted(side, key=lambda other: len(other.columns))]


def _both(row: EffectRow, table: Table, other: Reading, subject: str) -> str:
    sizes = [_bold(amount(row, table, value)) for value in (other.estimate, row.estimate or 0)]
    sizes[0] += whose(row, other)
    before, after = sizes if other.supposing is If.BEFORE else sizes[::-1]
    return f"About {before} if {subject} came before, and {after} if after."


def _bold(text: str) -> str:
    return f"**{literal(text)}**"
