"""The question that the page is on, and its answer: the card, what it assumes, and what would decide it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import streamlit as st

from snapviz.data.unset import unset
from snapviz.effects.estimate.estimator import Estimator
from snapviz.effects.identify.confounded import query_for
from snapviz.effects.identify.estimands import Adjustment
from snapviz.effects.identify.query import Query, sound_part
from snapviz.effects.methods import single_rows
from snapviz.effects.rows import EffectRow
from snapviz.explain.headline import clearness
from snapviz.explain.sentences import untold_doubt
from snapviz.findings.curve import bend
from snapviz.findings.study import Study
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.fit import Learner
from snapviz.ui.card import show_card
from snapviz.ui.card.answer import Answer
from snapviz.ui.effects.assumptions import context
from snapviz.ui.effects.basis import Basis, Learned
from snapviz.ui.widgets import bound, choose_position, literal

MOST_TREATMENTS = 6

MOST_EDGES = 3  # deciding edges with buttons of their own; more are chosen from a list


@dataclass(frozen=True)
class Effect:
    """A question with its answer. `row` is the one of `rows` in view; `query` is None if edges conflict."""

    basis: Basis
    treatments: tuple[str, ...]
    rows: list[EffectRow]
    row: EffectRow
    query: Query | None

    @cached_property
    def answer(self) -> Answer:
        return self.basis.answer(self.row)

    @property
    def study(self) -> Study | None:
        return self.answer.study

    @property
    def treatment_text(self) -> str:
        return self._as_measured(self.row.treatment)

    @property
    def outcome_text(self) -> str:
        outcome, level = self.row.outcome, self.row.outcome_level
        return self._as_measured(outcome) if level is None else f"P({outcome} = {level})"

    @property
    def axis_text(self) -> str:
        return f"Effect on {self.outcome_text}"

    def matching(self, row: EffectRow) -> bool:
        """Say whether another estimate is of the contrast in view."""
        return (row.treatment, row.contrast) == (self.row.treatment, self.row.contrast)

    def adjusting(self, covariates: Iterable[str], learner: Learner, among: Population = "all") -> EffectRow:
        """Estimate the contrast in view with a set that the graph is not asked to judge."""
        table = self.basis.table and unset(self.basis.table, self.row.left_out)
        estimand = Adjustment(self.treatments, self.row.outcome, "chosen set", frozenset(covariates))
        rows = single_rows(table, "identified", Estimator(table, learner, among).answer(estimand))
        return next(filter(self.matching, rows))

    def _as_measured(self, name: str) -> str:
        table = self.basis.table
        return table.label(name) if table else name


def choose_question(basis: Basis, targets: tuple[str, ...]) -> None:
    """Draw the pickers. They start on the targets, and again whenever those change."""
    choices = basis.choices
    if choices.targets != targets or not {*choices.treatments, choices.outcome} <= set(basis.names):
        treatment, choices.outcome = basis.first_question()
        choices.targets, choices.covariates = targets, []
        choices.treatments = [] if treatment == choices.outcome else [treatment]
    bound(
        st.multiselect,
        "Effect of",
        choices.treatments,
        partial(setattr, choices, "treatments"),
        options=basis.names,
        placeholder="A treatment",
        select_all=False,
        wrap=True,
        max_selections=MOST_TREATMENTS,
        help="Choose several to set them all at once (a joint intervention).",
    )
    bound(st.selectbox, "On", choices.outcome, partial(setattr, choices, "outcome"), options=basis.names)


def answer_question(basis: Basis, pickers: st.delta_generator.DeltaGenerator) -> Effect | None:
    """Return the chosen effect, or say why there is none. A choice of contrast joins the `pickers`."""
    treatments, outcome = tuple(basis.choices.treatments), basis.choices.outcome
    if not treatments or outcome is None:
        st.info("Choose a treatment: the variable that would be set from outside.")
        return None
    if absent := [name for name in dict.fromkeys([*treatments, outcome]) if name not in basis.graph.nodes]:
        basis.show_absent(absent)
        return None
    sound = sound_part(basis.graph, treatments, outcome)
    query = None if sound is None else query_for(sound, treatments, outcome)
    rows = basis.rows(treatments, outcome)
    labels = [f"{row.treatment}, {row.contrast}" if row.held_fixed else row.contrast for row in rows]
    row = max((row for row in rows if row.treatment == rows[0].treatment), key=clearness)
    if len(rows) > 1:
        with pickers:
            row = rows[choose_position("Contrast", labels, rows.index(row))]
    return Effect(basis, treatments, rows, row, query)


def show_answer(effect: Effect) -> None:
    basis, row = effect.basis, effect.row
    show_card(basis.workspace, effect.answer)
    with st.container(gap="xxsmall"):
        if doubt := untold_doubt(row):
            allowed = " The interval allows for it." * (row.ci_low is not None)
            st.markdown(f":orange[:material/help:] {literal(doubt)}{allowed}")
        st.caption(literal(context(basis, row, effect.query, bool(effect.study and bend(effect.study)))))
    if effect.query is None:
        st.info("The tests contradict each other here. Turn on the audit, under More, to settle them.")
    elif row.deciding_edges and effect.query.deciding_edges:
        _show_deciding_edges(basis, effect.query)


def _show_deciding_edges(basis: Basis, query: Query) -> None:
    edges = query.deciding_edges
    kept_in = "the background knowledge" if isinstance(basis, Learned) else "your graph"
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        path = literal(query.graph.path_text(query.offending_path or ()))
        st.markdown(
            f"The path **{path}** may or may not be causal. If you know a direction, add it to {kept_in}."
        )
        with st.container(width="content", gap="xsmall"):
            if len(edges) > MOST_EDGES:
                edges = (st.selectbox("Deciding edge", edges, format_func=" – ".join, width=300),)
            for place, edge in enumerate(edges):
                with st.container(horizontal=True, width="content", gap="xsmall"):
                    for way, (a, b) in enumerate([edge, edge[::-1]]):
                        label = literal(f"{a} → {b}")
                        st.button(label, f"direct-{place}-{way}", on_click=basis.direct, args=((a, b),))
