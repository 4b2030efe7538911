"""Time snapviz beside its peers, on the same simulated problems, and print ratios and peak memory.

    uv run --group bench python benchmarks/peers.py [WORD ...] [--first SEED]

Words choose rows by their titles. Each program runs in a fresh process, after a warm-up on a small problem.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import snapviz
from snapviz.data.simulate import categorical_model, linear_model, random_dag, related_targets
from snapviz.graph.mixed import Graph
from snapviz.jit.kernels import running


@dataclass(frozen=True)
class Work:
    kind: str  # linear, categorical, mixed or oracle
    columns: int
    rows: int = 1000
    seeds: int = 3


@dataclass(frozen=True)
class Problem:
    kind: str
    dag: Graph
    frame: pd.DataFrame
    targets: tuple[str, ...]


def draw(work: Work, seed: int) -> Problem:
    """Degree 3, weights of ±0.3 to 1, and four targets in cause-and-effect pairs."""
    dag = random_dag(work.columns, 3, seed)
    model = categorical_model(dag, seed) if work.kind == "categorical" else linear_model(dag, seed, 0.3, 1)
    values = model.table(work.rows, seed).values
    if work.kind == "mixed":  # cutting a column in two hides part of a cause, which makes the graph denser
        values[:, ::2] = values[:, ::2] > 0
    frame = pd.DataFrame(values.astype(int) if work.kind == "categorical" else values, columns=dag.nodes)
    return Problem(work.kind, dag, frame, related_targets(dag, 4, seed))


def default(problem: Problem) -> Any:
    return snapviz.run(problem.frame, problem.targets)


def published(problem: Problem) -> Any:
    source = problem.dag if problem.kind == "oracle" else problem.frame
    return snapviz.run(source, problem.targets, k=None, audit=False)


def corrcoef(problem: Problem) -> Any:
    return np.corrcoef(problem.frame.to_numpy(), rowvar=False)


def causal_learn_pc(problem: Problem) -> Any:
    import networkx as nx
    from causallearn.search.ConstraintBased.PC import pc

    values = problem.frame.to_numpy()
    if problem.kind != "oracle":
        return pc(values, 0.05, "chisq" if problem.kind == "categorical" else "fisherz", show_progress=False)
    truth = nx.DiGraph(list(problem.dag.directed))
    numbered = nx.relabel_nodes(truth, {name: i for i, name in enumerate(problem.dag.nodes)})
    return pc(values, 0.05, "d_separation", true_dag=numbered, show_progress=False)


def pgmpy_pc(problem: Problem) -> Any:
    from pgmpy.estimators import PC

    search = PC(problem.frame)
    return search.estimate("stable", "chi_square", significance_level=0.05, show_progress=False)


def flop(problem: Problem, restarts: int = 0) -> Any:
    import flopsearch

    return flopsearch.flop(problem.frame.to_numpy(), 2.0, restarts=restarts)


def flop_20_restarts(problem: Problem) -> Any:
    return flop(problem, 20)


Program = Callable[[Problem], Any]
CATEGORICAL = Work("categorical", 100, 10_000, seeds=2)
ROWS: list[tuple[str, Work, Program, list[Program]]] = [
    ("published, 100 columns", Work("linear", 100), published, [causal_learn_pc]),
    ("published, 200 columns", Work("linear", 200), published, [corrcoef]),
    ("published, 1,000 columns", Work("linear", 1000), published, [corrcoef]),
    ("published, 5,000 columns", Work("linear", 5000), published, [corrcoef]),
    ("default, 100 columns", Work("linear", 100, seeds=10), default, [flop_20_restarts]),
    ("default, 1,000 columns", Work("linear", 1000), default, [flop]),
    ("default, 5,000 columns", Work("linear", 5000), default, [corrcoef]),
    ("default, 1,000,000 × 50", Work("linear", 50, 1_000_000), default, [corrcoef]),
    ("published, categorical, 10,000 × 100", CATEGORICAL, published, [causal_learn_pc, pgmpy_pc]),
    ("default, categorical, 10,000 × 100", CATEGORICAL, default, [causal_learn_pc, pgmpy_pc]),
    ("default, mixed, 10,000 × 100", Work("mixed", 100, 10_000), default, [corrcoef]),
    ("oracle, 200 nodes", Work("oracle", 200, seeds=1), published, [causal_learn_pc]),
]


def time_here(program: Program, work: Work, first: int) -> tuple[float, float]:
    """Return the mean seconds for a problem, and this process's peak memory in MB."""
    warnings.simplefilter("ignore")
    with running("compiled"):
        for seed in range(3):
            program(draw(replace(work, columns=20, rows=1000), seed))
    seconds = 0.0
    for seed in range(first, first + work.seeds):
        problem, tries = draw(work, seed), []
        while len(tries) < 5 and sum(tries) < 0.5:  # the best of a few, where one try is very short
            start = time.perf_counter()
            program(problem)
            tries.append(time.perf_counter() - start)
        seconds += min(tries) / work.seeds
        del problem
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    arguments = parser.parse_args()
    measured: dict[tuple[Program, Work], tuple[float, float]] = {}

    def measure(program: Program, work: Work) -> tuple[float, float]:
        if (program, work) not in measured:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                measured[program, work] = pool.submit(time_here, program, work, arguments.first).result()
        return measured[program, work]

    print("| Work | snapviz | Peer | Its time | snapviz is |\n|---|---|---|---|---|")
    for title, work, ours, peers in ROWS:
        for peer in peers if all(word in title for word in arguments.words) else []:
            (seconds, memory), (theirs, their_memory) = measure(ours, work), measure(peer, work)
            faster = theirs / seconds
            ratio = f"{faster:,.1f} times faster" if faster >= 1 else f"{1 / faster:,.1f} times as long"
            cells = (
                f"{seconds:.3g} s, {memory:,.0f} MB",
                peer.__name__,
                f"{theirs:.3g} s, {their_memory:,.0f} MB",
            )
            print("|", " | ".join([title, *cells, ratio]), "|", flush=True)


if __name__ == "__main__":
    main()
