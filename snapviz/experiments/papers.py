"""Published figures beside ours: Table 2 of the SNAP paper, and the optimal set's gain on Sachs's data."""

from itertools import permutations

import numpy as np
import pandas as pd

from snapviz.data.demos import DEMOS
from snapviz.data.options import ReadOptions
from snapviz.data.prepare import prepare
from snapviz.data.simulate import random_dag, random_targets
from snapviz.effects.identify.query import Query
from snapviz.effects.methods import adjusted_rows, variance_ratio
from snapviz.errors import SnapvizError, whole_number
from snapviz.experiments.simulation import TARGETS
from snapviz.parallel import LOCAL, Runner, failures_of
from snapviz.progress import SILENT, Progress
from snapviz.words import listed

# Nodes: the mean and standard deviation over the paper's graphs.
PAPER = {
    50: (19.64, 7.16),
    100: (23.95, 10.85),
    150: (26.88, 13.60),
    200: (29.49, 18.66),
    250: (28.18, 15.50),
    300: (33.78, 17.97),
}
PAPER_GRAPHS = 100
WHY_LOWER = (
    "The authors' code draws each variable's degree again if it is 0, which lifts their mean degree from 3 "
    "to about 3.14. Ours is exactly 3, which gives one to three fewer possible ancestors than 3.14 does."
)


def table_two(
    graphs: int = PAPER_GRAPHS, degree: float = 3, runner: Runner = LOCAL, progress: Progress = SILENT
) -> pd.DataFrame:
    """`gap` is ours less the paper's, in standard errors of that difference."""
    tasks = [(nodes, seed) for nodes in PAPER for seed in range(whole_number(graphs, "seeds", 2))]
    attempts = runner.map(_possible_ancestors, degree, tasks, "Drawing graphs", progress)
    for why, count in failures_of(attempts).items():
        raise SnapvizError(f"{count:,} of the graphs failed: {why}")
    counts = np.array([item.value for item in attempts]).reshape(len(PAPER), graphs)
    frame = pd.DataFrame(
        [(nodes, *row) for nodes, row in PAPER.items()], columns=["nodes", "paper", "paper_sd"]
    )
    frame["ours"], frame["ours_sd"] = counts.mean(axis=1), counts.std(axis=1, ddof=1)
    frame["gap"] = (frame.ours - frame.paper) / np.sqrt(
        frame.paper_sd**2 / PAPER_GRAPHS + frame.ours_sd**2 / graphs
    )
    frame["bound"] = TARGETS * (frame.nodes + 1) / (TARGETS + 1)
    return frame


def verdict(frame: pd.DataFrame) -> str:
    far = frame.nodes[frame.gap.abs() > 3].tolist()
    if not far:
        return f"Every gap is within three standard errors; the largest is {frame.gap.abs().max():.1f}."
    return f"The gap is over three standard errors at {listed(far)} variables."


def _possible_ancestors(degree: float, task: tuple[int, int], progress: Progress) -> int:
    nodes, seed = task
    dag = random_dag(nodes, degree, seed)
    return len(dag.cpdag().possible_ancestors(random_targets(dag, TARGETS, seed)))


def variance_ratios() -> pd.DataFrame:
    """Return the optimal set's estimated variance over the parent set's, on Sachs et al.'s data.

    There is a row for each condition and each pair that the consensus graph joins by a causal path,
    unless the two sets are the same.
    """
    demo = DEMOS["sachs"]
    assert demo.truth is not None
    queries = [Query(demo.truth, x, y) for x, y in permutations(demo.truth.nodes, 2)]
    queries = [query for query in queries if query.possibly_causal and query.optimal_set != query.parent_set]
    records = []
    for condition in demo.frame["condition"].unique():
        table = prepare(demo.frame, (), ReadOptions(log=demo.options.log, where={"condition": condition}))
        for query in queries:
            (best,) = adjusted_rows(table, query, query.optimal_set or ())
            (usual,) = adjusted_rows(table, query, query.parent_set or ())
            records.append((condition, best.treatment, best.outcome, variance_ratio(best, usual)))
    return pd.DataFrame(records, columns=["condition", "treatment", "outcome", "variance_ratio"])
