"""The choices that every page shares: data, the question, k and the rest."""

from dataclasses import replace
from typing import Any

import streamlit as st

from snapviz.api.opening import NODES, RANDOM, ROWS, SEEDS, DemoChoice
from snapviz.data.demos import DEMOS
from snapviz.independence.interface import TESTS, tests_for
from snapviz.ui.projects import titles
from snapviz.ui.targets import show_targets
from snapviz.ui.uploads import upload_box
from snapviz.ui.widgets import LARGEST_WIDGET_NUMBER, bound, choose_order, literal
from snapviz.ui.workspace import Workspace
from snapviz.words import counted

MOST_PILLS = 16  # variables that each get a button; more are chosen from a list


def show_sidebar(workspace: Workspace) -> None:
    with st.sidebar:
        _show_data(workspace)
        show_targets(workspace)
        _show_order(workspace)
        with st.expander("More", icon=":material/tune:"):
            _show_more(workspace)


def _show_data(workspace: Workspace) -> None:
    source, files = (
        workspace.origin,
        [e for e in workspace.shelf.recent(workspace.copy) if e.columns is not None],
    )
    named = titles(files) | {name: demo.title for name, demo in DEMOS.items()}
    bound(
        st.selectbox,
        "Data",
        source.name if isinstance(source, DemoChoice) else workspace.copy.address,
        lambda name: workspace.open(DemoChoice(name)) if name in DEMOS else workspace.go_to(name),
        options=list(named),
        format_func=named.get,
    )
    with st.container(gap="xsmall"):
        if isinstance(source, DemoChoice):
            st.caption(literal(source.demo.description), help=literal(source.demo.credit))
        if isinstance(source, DemoChoice) and source.demo.simulated:
            with st.popover(_size(workspace), icon=":material/casino:", width="stretch", key="sample"):
                _show_simulation(workspace, source)
        else:
            st.caption(_size(workspace))
    kept = "A copy is kept on the computer that runs snapviz until you forget it, under Projects."
    upload_box(
        "Or your own table, or a saved run",
        "upload",
        workspace.open,
        help="CSV or other delimited text, Excel, Parquet, Stata, SPSS, SAS, R, or a .snapviz file. "
        + (
            kept
            if workspace.shelf.folder.root
            else "It stays in the memory of the computer that runs snapviz."
        ),
    )


def _size(workspace: Workspace) -> str:
    source = workspace.dataset.source
    size = counted(source.table.rows, "row") if source.table else "Oracle"
    if source.truth and source.truth.hidden:
        return f"{size}, {len(source.names):,} seen, {len(source.truth.hidden):,} hidden"
    return f"{size}, {counted(len(source.names), 'variable')}"


def _show_simulation(workspace: Workspace, choice: DemoChoice) -> None:
    def reopen(**changes: Any) -> None:
        new = replace(choice, **changes)
        if new.graph_arguments == choice.graph_arguments:
            workspace.open(new, workspace.dataset.options)
        else:
            workspace.open(replace(new, hidden=()))

    def number(label: str, field: str, value: int, allowed: range, **options: Any) -> None:
        limits = {"min_value": allowed[0], "max_value": allowed[-1]}
        bound(st.number_input, label, value, lambda new: reopen(**{field: new}), **limits, **options)

    bound(
        st.radio,
        "Answer the tests from",
        choice.oracle,
        lambda oracle: reopen(oracle=oracle),
        options=[False, True],
        format_func=lambda oracle: "The true graph (oracle)" if oracle else "A simulated sample",
        captions=["Tests can err, as on real data.", "No test errs, and effects have no numbers."],
    )
    rows, seed = choice.sample_arguments
    number("Rows", "rows", rows, ROWS, step=500, disabled=choice.oracle)
    if choice.name == RANDOM and choice.demo.truth:
        number("Variables", "nodes", len(choice.demo.truth.nodes), NODES, step=10)
    number("Seed of the simulation", "seed", seed, SEEDS)
    assert choice.demo.truth is not None
    names = [name for name in choice.demo.truth.nodes if name not in workspace.settings.targets]
    pills = {"selection_mode": "multi", "format_func": literal}
    few = len(names) <= MOST_PILLS
    bound(
        st.pills if few else st.multiselect,
        "Hide variables",
        list(choice.hidden),
        workspace.hide,
        key=f"hide-{few}",
        options=list(dict.fromkeys([*names, *choice.hidden])),
        width=340,
        help="A hidden variable still acts on the others, but nobody has measured it.",
        **pills if few else {"select_all": False, "placeholder": "None"},
    )


def _show_order(workspace: Workspace) -> None:
    choose_order(
        "Highest order, k",
        workspace.settings.k,
        lambda k: workspace.change(k=k),
        width="stretch",
        help="While pruning, SNAP holds at most k variables fixed in a test. "
        "A higher k prunes more and costs more tests.",
    )


def _show_more(workspace: Workspace) -> None:
    settings, table = workspace.settings, workspace.dataset.source.table
    if table is None:
        st.caption("The oracle never errs, so it has no α, no choice of test and no audit.")
        return
    bound(
        st.toggle,
        "Audit the result",
        settings.audit,
        lambda audit: workspace.change(audit=audit),
        help="On samples, SNAP as published prunes many true causes. The audit brings them back.",
    )
    bound(
        st.select_slider,
        "Significance level, α",
        settings.alpha,
        lambda alpha: workspace.change(alpha=alpha),
        options=sorted({0.0001, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, settings.alpha}),
        help="An edge goes when a test's p-value is at least α. A smaller α removes more edges.",
    )
    bound(
        st.selectbox,
        "Test of independence",
        settings.test,
        lambda test: workspace.change(test=test),
        options=list(dict.fromkeys(["auto", *tests_for(table), settings.test])),
        format_func=lambda name: "Automatic" if name == "auto" else TESTS.get(name, name),
    )
    bound(
        st.number_input,
        "Seed of the search",
        min(settings.seed, LARGEST_WIDGET_NUMBER),
        lambda seed: workspace.change(seed=seed),
        min_value=0,
        help="For the audit's restarts and the kernel test.",
    )
