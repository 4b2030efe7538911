"""What speaks for and against an answer. Each mark says it in words, and opens its evidence."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import streamlit as st

from snapviz.checks.model import ModelCheck
from snapviz.checks.overlap import Overlap
from snapviz.checks.readings import open_timings
from snapviz.checks.sensitivity import sensitivity_of
from snapviz.data.table import Table
from snapviz.effects.estimate.estimator import DOUBLY_ROBUST
from snapviz.effects.identify.estimands import SAFE_SET
from snapviz.effects.rows import EffectRow, Ground, If, Instrument
from snapviz.explain.beliefs import belief_summary, judged_beliefs, overruling_doubt
from snapviz.explain.instruments import disagree, is_weak
from snapviz.explain.sensitivity import as_strong_as
from snapviz.explain.sentences import WHOSE
from snapviz.export.tables import how_made
from snapviz.ui.card.answer import Answer
from snapviz.ui.card.beliefs import show_verdicts
from snapviz.ui.card.hidden import show_hidden, show_instrument
from snapviz.ui.card.overlap import show_overlap
from snapviz.ui.findings.views import finding_marks
from snapviz.ui.widgets import literal, show_bullets
from snapviz.words import counted, listed

GOOD, WARNING, PLAIN = ":green[:material/check:]", ":orange[:material/warning:]", ":gray[:material/info:]"
FINDING = ":gray[:material/insights:]"
MOST_FINDINGS = 5
NOTES = ":gray[:material/notes:]"
EVIDENCE_WIDTH = 620
GROUNDS = {
    Ground.INSTRUMENT: (PLAIN, "It assumes a valid instrument"),
    Ground.GRAPH: (GOOD, "The graph's hidden causes are allowed for"),
    Ground.OPEN_PATH: (WARNING, "A hidden cause is in the way"),
}
SETS = {
    SAFE_SET: "It adjusts for every column that is known, or seems, not to follow the cause (the safe "
    "set), since a confounder can be too weak to earn an edge.",
    "optimal": "It adjusts for the columns that, if the graph is right, remove confounding with the least "
    "noise (the optimal set).",
}


class Mark(NamedTuple):
    icon: str
    label: str
    show_evidence: Callable[[], None]


def marks_of(answer: Answer) -> Iterator[Mark]:
    row, overlap = answer.row, answer.overlap
    if answer.study:
        yield from (Mark(FINDING, *found) for found in finding_marks(answer.study))
    if row and overlap and not overlap.balance.empty:
        yield Mark(*_likeness(overlap, row, answer.asked), partial(show_overlap, overlap, row, answer.asked))
    if row and row.instrument:
        yield Mark(*_strength(row.instrument), partial(show_instrument, row))
    if row:
        yield Mark(*_hiding(row, answer.table), partial(show_hidden, row, answer.table))
    if answer.run and (judged := judged_beliefs(answer.run.trace)):
        warning, label = belief_summary(judged, row)
        show = partial(
            show_verdicts, judged, answer.run.believed, overruling_doubt(judged, answer.run.checked())
        )
        yield Mark(WARNING if warning else PLAIN, label, show)
    if check := answer.run and answer.run.checked():
        yield Mark(*_fit(check), partial(show_check, check))
    if row and how_made(row):
        yield Mark(PLAIN, "How it was made", partial(_show_making, row))
    if notices := answer.run and answer.run.notices:
        yield Mark(NOTES, counted(len(notices), "notice"), partial(show_bullets, notices))


def show_marks(answer: Answer) -> None:
    for mark in marks_of(answer):
        with st.popover(f"{mark.icon} {mark.label}", type="tertiary"), st.container(width=EVIDENCE_WIDTH):
            mark.show_evidence()


def show_check(check: ModelCheck) -> None:
    st.markdown(f"{_fit(check)[0]} **{literal(check.headline)}**")
    show_bullets(check.findings, MOST_FINDINGS)
    if check.advice:
        st.caption(literal(" ".join(check.advice)))


def _likeness(overlap: Overlap, row: EffectRow, asked: str) -> tuple[str, str]:
    if overlap.unbalanced:
        return WARNING, "The groups are not alike"
    if overlap.poor or overlap.among != asked:
        return WARNING, "Many rows have no match in the other group"
    if open_timings(row):
        only = " only" * bool(open_timings(row, (If.BEFORE,)))
        compared = literal(listed(row.adjustment_set or row.held_fixed, most=3))
        return PLAIN, f"Like was compared with like{only} in {compared}"
    return GOOD, "Like was compared with like"


def _strength(used: Instrument) -> tuple[str, str]:
    subject = "The instrument is" if len(used.names) == 1 else "The instruments are"
    if disagree(used):
        return WARNING, "The instruments disagree"
    if used.first_stage_f is None:
        return PLAIN, "Whose effect it is"
    if is_weak(used):
        return WARNING, f"{subject} weak"
    return GOOD, f"{subject} strong enough" + ", and agree" * (
        used.agreement_p is not None and len(used.names) > 1
    )


def _hiding(row: EffectRow, table: Table | None) -> tuple[str, str]:
    if row.evidence.ground in GROUNDS:
        return GROUNDS[row.evidence.ground]
    if row.hidden == "ruled_out":
        return GOOD, "A hidden cause is ruled out"
    if row.hidden == "suspected":
        return WARNING, "A hidden cause is suspected"
    found = sensitivity_of(row, table) if row.status == "identified" else None
    if not (found and found.clear and found.benchmarks) or found.needs_all:
        return PLAIN, "A hidden cause is possible"
    icon = WARNING if found.multiple(found.benchmarks[0]) < 1 else PLAIN
    return icon, f"A hidden cause {literal(as_strong_as(found))} could erase it"


def _fit(check: ModelCheck) -> tuple[str, str]:
    if not check.passed:
        return WARNING, "The model check fails"
    return (GOOD, "The model check passes") if check.tested else (PLAIN, "The model check had little to test")


def _show_making(row: EffectRow) -> None:
    st.markdown(literal(how_made(row)))
    notes = [SETS.get(row.method, "")]
    if row.model == DOUBLY_ROBUST:
        notes.append(
            "Doubly robust means that both the cause and the outcome are modelled, with curves and products "
            "where the data show them, so that one model makes up for the other's errors."
        )
    if row.among in WHOSE:
        notes.append(f"The average is over {WHOSE[row.among]}.")
    if text := " ".join(notes).strip():
        st.caption(text)
