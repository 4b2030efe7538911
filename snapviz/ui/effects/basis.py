"""What the page reads effects from: the run's graph, or one that the user brings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import permutations

import streamlit as st

from snapviz.analysis.settings import MOST_TARGETS
from snapviz.api.opening import DemoChoice
from snapviz.api.run import Run
from snapviz.data.prepare import prepare
from snapviz.data.prepare.made import with_made_columns
from snapviz.effects.methods import effect_rows
from snapviz.effects.rows import EffectRow
from snapviz.errors import SnapvizError, unknown_name
from snapviz.graph.edges import Edge
from snapviz.graph.formats.api import parse_drawing, write_graph
from snapviz.graph.mixed import Graph
from snapviz.stats.fit import Learner
from snapviz.ui.asking import causes
from snapviz.ui.card import show_said
from snapviz.ui.card.answer import Answer
from snapviz.ui.widgets import bound, literal
from snapviz.ui.workspace import Workspace
from snapviz.words import listed

EXAMPLE = "age -> dose -> response\nage -> response\nweight -- dose"


@dataclass
class Choices:
    """What the user has chosen on this page for one data set. It outlives page switches."""

    token: object
    targets: tuple[str, ...] | None = None  # those for which the question was set
    treatments: list[str] = field(default_factory=list)
    outcome: str | None = None
    covariates: list[str] = field(default_factory=list)
    own: bool = False
    own_text: str = ""
    own_directed: list[Edge] = field(default_factory=list)


def choices_for(workspace: Workspace) -> Choices:
    choices = st.session_state.get("effects")
    if choices is None or choices.token is not workspace.token:
        choices = st.session_state["effects"] = Choices(workspace.token)
    return choices


class Learned:
    """The run's graph. Directing an edge changes the background knowledge, and so the run."""

    def __init__(self, workspace: Workspace, choices: Choices, run: Run) -> None:
        self.workspace, self.choices, self.run = workspace, choices, run
        self.table, self.graph, self.learner = run.table, run.graph, run.settings.learner
        self.names = tuple(dict.fromkeys([*run.kept, *run.trace.names]))

    def first_question(self) -> Sequence[str]:
        if row := self.run.main_row:
            return row.treatment, row.outcome
        target = self.run.settings.targets[0]
        return min(self.graph.parents(target) or self.graph.neighbours(target), default=target), target

    def rows(self, treatments: Sequence[str], outcome: str) -> list[EffectRow]:
        return self.run.effect_rows(treatments, outcome)

    def answer(self, row: EffectRow) -> Answer:
        return Answer.of_run(self.run, row)

    def all_rows(self) -> Sequence[EffectRow]:
        return self.run.rows

    def show_absent(self, names: Sequence[str]) -> None:
        """Say why the graph lacks these variables, and offer the way to bring them in."""
        targets = (*self.workspace.settings.targets, *names)

        def add() -> None:
            self.choices.targets = targets
            self.workspace.change(targets=targets)

        st.info(
            f"The search pruned {literal(listed(names, quote=True))}, so that part of the graph was "
            "not learned. It keeps only the targets and what may cause them.",
            icon=":material/content_cut:",
        )
        st.button("Add to the targets", on_click=add, disabled=len(targets) > MOST_TARGETS, key="add-targets")

    def direct(self, edge: Edge) -> None:
        self.workspace.say(partial(causes, edge=edge))


class Brought:
    """The user's own graph, checked against the open data. It needs no run."""

    learner = Learner.LINES

    def __init__(self, workspace: Workspace, choices: Choices) -> None:
        self.workspace, self.choices, self.table = workspace, choices, workspace.dataset.source.table
        drawing = parse_drawing(choices.own_text)
        self.graph = drawing.graph.orient(choices.own_directed)
        self.names = tuple(dict.fromkeys([*self.graph.nodes, *workspace.dataset.source.choices]))
        self.targets = [
            name for name in drawing.targets or workspace.settings.targets if name in self.graph.nodes
        ]
        if unknown := set(self.graph.nodes).difference(workspace.dataset.source.choices):
            error = unknown_name(min(unknown), workspace.dataset.source.choices)
            raise SnapvizError(f"Your graph does not fit the data. {error}")
        if self.table is not None:
            self.table = prepare(self.table, [n for n in self.graph.nodes if n in self.table.set_aside])
            self.graph = with_made_columns(self.graph, self.table)
            self.names = tuple(dict.fromkeys([*self.names, *self.graph.nodes]))

    def first_question(self) -> Sequence[str]:
        edges = self.graph.directed + self.graph.undirected
        return self.targets[:2] if len(self.targets) > 1 else min(edges, default=self.graph.nodes[:1] * 2)

    def rows(self, treatments: Sequence[str], outcome: str) -> list[EffectRow]:
        among = self.workspace.settings.among(treatments, outcome)
        return effect_rows(self.table, self.graph, treatments, outcome, "auto", among=among)

    def answer(self, row: EffectRow) -> Answer:
        among = self.workspace.settings.among([row.treatment, *row.held_fixed], row.outcome)
        return Answer.of_row(row, self.table, among)

    def all_rows(self) -> Sequence[EffectRow]:
        asked = [*self.targets, *self.choices.treatments, self.choices.outcome]
        names = [name for name in dict.fromkeys(asked) if name and name in self.graph.nodes]
        return [row for x, y in permutations(names, 2) for row in self.rows([x], y)]

    def show_absent(self, names: Sequence[str]) -> None:
        st.info(
            f"Your graph does not hold {literal(listed(names, quote=True))}. "
            "Edit the graph, or choose among its variables.",
            icon=":material/info:",
        )

    def direct(self, edge: Edge) -> None:
        self.choices.own_directed.append(edge)


Basis = Learned | Brought


def show_directed(choices: Choices) -> None:
    """Say which edges of the user's graph were directed here, and offer to undo the last."""
    if edges := choices.own_directed:
        text = f"You added {listed(f'{a} → {b}' for a, b in edges)} to your graph."
        show_said(text, lambda: setattr(choices, "own_directed", edges[:-1]))


def show_graph_form(workspace: Workspace, choices: Choices) -> None:
    def store(text: str) -> None:
        choices.own_text, choices.own_directed = text, []

    def start_from(graph: Graph) -> None:
        store(write_graph(graph, "dagitty"))

    def take_upload() -> None:
        if file := st.session_state["graph-upload"]:
            store(file.getvalue().decode("utf-8-sig", errors="replace"))

    run, source = workspace.runs.get(workspace.settings), workspace.origin
    known = "consensus" if isinstance(source, DemoChoice) and not source.demo.simulated else "true"
    starts = {"learned": run and run.graph, known: workspace.dataset.source.truth}
    with st.expander("Your graph", expanded=True, icon=":material/edit:"):
        left, right = st.columns([6, 5], gap="large")
        with left:
            label = "One edge on each line, or DAGitty or Tetrad text"
            bound(
                st.text_area,
                label,
                choices.own_text,
                store,
                key="graph-text",
                placeholder=EXAMPLE,
                height=140,
            )
        right.file_uploader(
            "Or a file that holds it", key="graph-upload", on_change=take_upload, max_upload_size=2
        )
        with right.container(horizontal=True, gap="xsmall"):
            for name, graph in starts.items():
                if graph is not None:
                    label = f"Start from the {name} graph"
                    st.button(label, f"start-{name}", on_click=start_from, args=(graph,))
