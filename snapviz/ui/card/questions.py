"""The guesses that move an answer, put to the user as questions that one click settles."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import streamlit as st

from snapviz.analysis.settings import Settings
from snapviz.api.run import Run
from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow, If, Reading
from snapviz.explain.sentences import amount
from snapviz.ui.asking import SIDES, Statement, came, came_first, only_through, question_of
from snapviz.ui.card.answer import Answer
from snapviz.ui.widgets import literal
from snapviz.ui.workspace import Workspace
from snapviz.words import listed

MOST_QUESTIONS = 3

Replies = dict[str, Callable[[Settings], Statement]]  # by the label of their button


class Prompt(NamedTuple):
    """Markdown, and the replies to it. One that only says what is at stake is no question."""

    text: str
    replies: Replies
    is_question: bool = True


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


def _show_prompt(workspace: Workspace, prompt: Prompt) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        st.markdown(":blue[:material/help:] " * prompt.is_question + prompt.text, width="content")
        if not prompt.replies:
            return
        buttons = st.container(horizontal=True, gap="xsmall", width="content")  # so that they wrap as one
        for label, reply in prompt.replies.items():
            # A key that followed the place would hand a late click to the question that came next.
            buttons.button(label, f"reply-{prompt.text}-{label}", on_click=workspace.say, args=(reply,))


def _order_is_open(run: Run, row: EffectRow) -> bool:
    pair = row.treatment, row.outcome
    if question_of(run.settings, pair):
        return False
    return bool(row.reading(If.FIRST, If.EDGE)) or pair in row.deciding_edges


def _timings(row: EffectRow, table: Table) -> Iterator[list[Prompt]]:
    """For each other reading, a line that asks about its foremost columns and one with both numbers."""
    pair, room = (row.treatment, row.outcome), MOST_QUESTIONS
    readings = [other for other in row.readings if other.supposing in (If.BEFORE, If.AFTER) and other.columns]
    readings.sort(key=lambda other: -abs(other.estimate - (row.estimate or 0)))

    def replies(names: tuple[str, ...], labels: tuple[str, str] = ("Before", "After")) -> Replies:
        sides = zip(labels, SIDES, strict=True)
        return {label: partial(came, pair=pair, names=names, side=side) for label, side in sides}

    for place, other in enumerate(readings, 1):
        asked = other.columns[: room - (len(readings) - place)]
        room -= len(asked)
        line = [Prompt(f"Did {_bold(z)} come before {literal(pair[0])}?", replies((z,))) for z in asked]
        if len(other.columns) == 1:
            yield [*line, Prompt(f"The answer is {_both(row, table, other, 'it')}.", {}, is_question=False)]
        else:
            names = literal(listed(other.columns, most=5))
            every = replies(other.columns, ("All of these came before", "All came after"))
            yield line
            yield [Prompt(f"The answer is {_both(row, table, other, names)}.", every, is_question=False)]


def _both(row: EffectRow, table: Table, other: Reading, subject: str) -> str:
    sizes = [_bold(amount(row, table, value)) for value in (other.estimate, row.estimate or 0)]
    before, after = sizes if other.supposing is If.BEFORE else sizes[::-1]
    return f"{before} if {subject} came before, and {after} if after"


def _bold(text: str) -> str:
    return f"**{literal(text)}**"
