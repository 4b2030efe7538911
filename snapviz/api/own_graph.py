"""Effects on a graph that the user brings."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from snapviz.analysis.settings import checked_population
from snapviz.data.prepare import Data, as_parsed, prepare
from snapviz.data.prepare.dummies import stem_members
from snapviz.data.table import Table
from snapviz.effects.identify.query import Query
from snapviz.effects.methods import adjusted_rows, check_population, effect_rows
from snapviz.effects.rows import to_frame
from snapviz.errors import SnapvizError
from snapviz.graph.mixed import Graph, Nodes
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.fit import Learner


def identify(graph: Graph, treatments: Nodes, outcome: str) -> Query:
    """Ask a DAG, CPDAG or MPDAG whether it fixes the total effect, and what to adjust for."""
    if not isinstance(graph, Graph):
        raise SnapvizError(
            f"The graph must be a snapviz.Graph, not a {type(graph).__name__}. "
            "Use a run's `graph`, read one from text with `parse_graph`, or make one with "
            "Graph(nodes, directed, undirected) or Graph.from_dict."
        )
    return Query(graph, treatments, outcome)


def estimate(
    data: pd.DataFrame | str | Path | Table | Graph,
    graph: Graph,
    treatments: Nodes,
    outcome: str,
    method: str = "auto",
    *,
    covariates: Nodes | None = None,
    nonlinear: bool = False,
    among: Population = "all",
) -> pd.DataFrame:
    """Estimate the total effect of the treatments on the outcome: a row for each treatment and contrast.

    The default is doubly robust, and adjusts for the optimal set. The classical methods are "optimal",
    "g-regression", "parents", "minimal", "g-formula", "rrc" and "mcd"; with `nonlinear`, their continuous
    covariates enter as splines. With `covariates`, that set is adjusted for instead, and the status says
    whether it is valid. `among="treated"` gives the effect on the treated.
    """
    query = identify(graph, treatments, outcome)
    ends = [*query.treatments, query.outcome]
    table = None if isinstance(data, Graph) else prepare(_within(data, graph, ends), ends, apart=graph.nodes)
    learner = Learner.SPLINES if nonlinear else Learner.LINES
    if checked_population(among) != "all":
        check_population(table, query.treatments, default=method == "auto")
    if covariates is not None:
        learner = Learner.FLEXIBLE if method == "auto" else learner
        return to_frame(adjusted_rows(table, query, covariates, learner, among))
    return to_frame(effect_rows(table, query.graph, query.treatments, query.outcome, method, learner, among))


def _within(data: Data, graph: Graph, ends: list[str]) -> Data:
    """Columns outside the graph must not cost rows, or have one inside it set aside as their copy."""
    if isinstance(data, Table):
        return data
    parsed = as_parsed(data)
    dummies = {node: stem_members(node, parsed.frame) for node in graph.nodes if node not in parsed.frame}
    if any(dummies.get(end) == [] for end in ends):
        return parsed
    used = set(graph.nodes).union(*dummies.values())
    return replace(parsed, frame=parsed.frame.loc[:, parsed.frame.columns.isin(used)])
