"""What the page reads effects from: the run's graph, or one that the user brings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import permutations

import streamlit as st

from snapviz.analysis.doubts import check_doubts
from snapviz.analysis.settings import MOST_TARGETS
from snapviz.api.opening import DemoChoice, Upload
from snapviz.api.own_graph import table_for
from snapviz.api.run import Run
from snapviz.data.prepare.made import with_made_columns
from snapviz.data.table import Table
from snapviz.effects.given_graph import graph_rows
from snapviz.effects.rows import EffectRow
from snapviz.errors import SnapvizError, unknown_name
from snapviz.graph.edges import Edge
from snapviz.graph.formats.api import parse_drawing, write_graph
from snapviz.graph.mixed import Graph
from snapviz.projects.project import OwnGraph
from snapviz.stats.fit import Learner
from snapviz.ui.asking import causes, directed
from snapviz.ui.card import show_said
from snapviz.ui.card.answer import Answer
from snapviz.ui.text_box import text_box
from snapviz.ui.uploads import upload_box
from snapviz.ui.widgets import literal
from snapviz.ui.workspace import Workspace
from snapviz.words import listed

EXAMPLE = "age -> dose -> response\nage -> response\nweight -- dose"


@dataclass
class Choices:
    """What the user has chosen on this page for one data set. It outlives page switches."""

    workspace: Workspace
    token: object
    targets: tuple[str, ...] | None = None  # those for which the question was set
    treatments: list[str] = field(default_factory=list)
    outcome: str | None = None
    covariates: list[str] = field(default_factory=list)
    cleaned: tuple[Graph, Table] | None = None  # the table of the user's graph, before any question

    @property
    def own(self) -> bool:
        return self.workspace.project.own.in_use

    @own.setter
    def own(self, in_use: bool) -> None:
        said = "You switched to your own graph." if in_use else "You switched to the learned graph."
        self.keep(replace(self.workspace.project.own, in_use=in_use), said)

    @property
    def own_text(self) -> str:
        return self.workspace.project.own.text

    def keep(self, own: OwnGraph, said: str | None = None) -> None:
        self.workspace.edit(replace(self.workspace.project, own=own), said)


def choices_for(workspace: Workspace) -> Choices:
    choices = st.session_state.get("effects")
    if choices is None or choices.token is not workspace.token:
        choices = st.session_state["effects"] = Choices(workspace, workspace.token)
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

    def direct(self, edge: Edge, hinted: bool = False) -> None:
        self.workspace.say(partial(causes, edge=edge, hinted=hinted))


class Brought:
    """The user's own graph, on the table that `snapviz.estimate` would clean for it. It needs no run."""

    learner = Learner.LINES

    def __init__(self, workspace: Workspace, choices: Choices) -> None:
        self.workspace, self.choices, dataset = workspace, choices, workspace.dataset
        drawing, added = parse_drawing(choices.own_text), workspace.project.own.directed
        if not drawing.graph.allows_hidden and (flaw := drawing.graph.flaw):
            raise SnapvizError(flaw)
        self.graph = self._given = given = drawing.graph.orient(added) if added else drawing.graph
        self._tables: dict[frozenset[str], Table] = {}
        known = {*dataset.source.choices, *(dataset.parsed.frame if dataset.parsed else ())}
        if unknown := set(given.observed) - known:
            error = unknown_name(min(unknown), dataset.source.choices)
            raise SnapvizError(
                f"Your graph does not fit the data. {error} Mark what was not measured as [latent]."
            )
        if data := dataset.source.table:
            if choices.cleaned is None or choices.cleaned[0] != given:
                choices.cleaned = given, table_for(dataset.parsed or data, given, [], dataset.options)
            self.graph = with_made_columns(given, choices.cleaned[1])
        names = dict.fromkeys([*given.observed, *dataset.source.choices, *self.graph.observed])
        self.names = tuple(name for name in names if name not in given.hidden)
        self.targets = [
            name for name in drawing.targets or workspace.settings.targets if name in given.observed
        ]

    @property
    def table(self) -> Table | None:
        return self._table([*self.choices.treatments, self.choices.outcome])

    def _table(self, ends: Sequence[str | None]) -> Table | None:
        """The treatments and the outcome decide which rows are used."""
        if self.choices.cleaned is None:
            return None
        asked, options = (
            [name for name in self.graph.observed if name in ends],
            self.workspace.dataset.options,
        )
        if (key := frozenset(asked)) not in self._tables:
            self._tables[key] = table_for(self.choices.cleaned[1], self._given, asked, options)
        return self._tables[key]

    def first_question(self) -> Sequence[str]:
        edges = self.graph.subgraph(self.graph.observed).edges
        return self.targets[:2] if len(self.targets) > 1 else min(edges, default=self.names[:1] * 2)

    def rows(self, treatments: Sequence[str], outcome: str) -> list[EffectRow]:
        among, ends = self.workspace.settings.among(treatments, outcome), [*treatments, outcome]
        check_doubts(table := self._table(ends), ends)
        graph = with_made_columns(self._given, table) if table else self._given
        return graph_rows(table, graph, treatments, outcome, "auto", self.learner, among)

    def answer(self, row: EffectRow) -> Answer:
        among = self.workspace.settings.among([row.treatment, *row.held_fixed], row.outcome)
        return Answer.of_row(row, self.table, among)

    def all_rows(self) -> Sequence[EffectRow]:
        asked = [*self.targets, *self.choices.treatments, self.choices.outcome]
        names = [name for name in dict.fromkeys(asked) if name and name in self.graph.observed]
        return [row for x, y in permutations(names, 2) for row in self.rows([x], y)]

    def show_absent(self, names: Sequence[str]) -> None:
        st.info(
            f"Your graph does not hold {literal(listed(names, quote=True))}. "
            "Edit the graph, or choose among its variables.",
            icon=":material/info:",
        )

    def direct(self, edge: Edge, hinted: bool = False) -> None:
        own = self.workspace.project.own
        said = f"You added {directed(edge, hinted)} to your graph."
        self.choices.keep(replace(own, directed=(*own.directed, edge)), said)


Basis = Learned | Brought


def show_directed(choices: Choices) -> None:
    """Say which edges of the user's graph were directed here, and offer to undo the last."""
    workspace = choices.workspace

    def take_back() -> None:
        own = replace(workspace.project.own, directed=workspace.project.own.directed[:-1])
        if workspace.history.moved(-1).now.own == own:
            workspace.undo()
        else:  # other changes have followed, and they stay
            choices.keep(own)

    if edges := workspace.project.own.directed:
        text = f"You added {listed(f'{a} → {b}' for a, b in edges)} to your graph."
        show_said(text, take_back)


def show_graph_form(workspace: Workspace, choices: Choices) -> None:
    def store(text: str) -> None:
        choices.keep(OwnGraph(text, in_use=True))

    def start_from(graph: Graph) -> None:
        store(write_graph(graph, "dagitty"))

    def take_upload(file: Upload) -> None:
        store(file.raw.decode("utf-8-sig", errors="replace"))

    run, source = workspace.runs.get(workspace.settings), workspace.origin
    known = "consensus" if isinstance(source, DemoChoice) and not source.demo.simulated else "true"
    starts = {"learned": run and run.graph, known: workspace.dataset.source.truth}
    with st.expander("Your graph", expanded=True, icon=":material/edit:"):
        left, right = st.columns([6, 5], gap="large")
        with left:
            label = "One edge on each line, or DAGitty or Tetrad text"
            text_box(label, lambda: choices.own_text, store, workspace.copy.address, EXAMPLE)
        with right:
            upload_box("Or a file that holds it", "graph-upload", take_upload, max_upload_size=2)
        with right.container(horizontal=True, gap="xsmall"):
            for name, graph in starts.items():
                if graph is not None:
                    label = f"Start from the {name} graph"
                    st.button(label, f"start-{name}", on_click=start_from, args=(graph,))
