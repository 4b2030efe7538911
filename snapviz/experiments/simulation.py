"""The paper's experiments: run the methods on simulated problems, and measure them against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from numbers import Real
from statistics import fmean

from snapviz.analysis.settings import Settings, checked_settings
from snapviz.data.demos import DEMOS
from snapviz.data.limits import check_rows, check_size
from snapviz.data.simulate import Model, random_model, random_targets, related_targets
from snapviz.errors import SnapvizError, unknown_name, whole_number
from snapviz.experiments.trial import try_method
from snapviz.graph.mixed import Graph
from snapviz.parallel import Attempt, attempt
from snapviz.progress import Progress

TESTS = ("oracle", "fisher-z", "chi2", "g2", "kernel")
CATEGORICAL_TESTS = ("chi2", "g2")
NETWORKS = ("random", "magic-niab")
AXES = {"nodes": "Variables", "degree": "Mean degree", "rows": "Rows", "k": "k"}
MEASURES = {
    "tests": "Distinct tests",
    "seconds": "Seconds",
    "error": "Intervention distance",
    "shd": "Structural Hamming distance",
    "recall": "Ancestors kept",
    "kept": "Variables kept",
}
TARGETS, MOST_DEGREE = 4, 10

Measures = dict[str, float | None]


@dataclass(frozen=True)
class Design:
    """One point of an experiment. The defaults are the paper's; a named network fixes nodes and degree."""

    nodes: int = 100
    degree: float = 3
    rows: int = 1000
    k: int | None = 2  # for snap+audit, and for prefilters written as snap(k)+
    test: str = "oracle"
    alpha: float = 0.05
    related: bool = False  # targets come as pairs of a cause and its descendant, not at random
    network: str = "random"
    max_tests: int | None = None

    def __post_init__(self) -> None:
        if self.test not in TESTS:
            raise unknown_name(self.test, TESTS, "test for simulations")
        if self.network not in NETWORKS:
            raise unknown_name(self.network, NETWORKS, "network")
        if self.network != "random" and self.test in CATEGORICAL_TESTS:
            raise SnapvizError(f"The {self.network} network is continuous. Use oracle, fisher-z or kernel.")
        if not isinstance(self.degree, Real) or not 2 <= self.degree <= MOST_DEGREE:
            raise SnapvizError(
                f"The degree must be from 2, which a connected graph needs, to {MOST_DEGREE}, "
                f"not {self.degree!r}."
            )
        check_size(whole_number(self.rows, "rows", 1), whole_number(self.nodes, "nodes", TARGETS))
        check_rows(self.rows, "The simulation would have")
        object.__setattr__(self, "k", self.settings(["any"], 0).k)

    def settings(self, targets: Sequence[str], seed: int) -> Settings:
        return checked_settings(targets, self.k, True, self.test, self.alpha, None, seed, self.max_tests)

    def model(self, seed: int) -> Model:
        if self.network != "random" and (model := DEMOS[self.network].model):
            return model
        kind = "categorical" if self.test in CATEGORICAL_TESTS else "linear"
        return random_model(self.nodes, self.degree, seed, kind)


def simulate(methods: Sequence[str], task: tuple[Design, int], progress: Progress) -> list[Attempt[Measures]]:
    """Draw one problem and try every method on it. The oracle finds graphs, and the rows give the numbers."""
    design, seed = task
    model = design.model(seed)
    targets = (related_targets if design.related else random_targets)(model.dag, TARGETS, seed)
    table, settings = model.table(design.rows, seed), design.settings(targets, seed)
    source = model.dag if design.test == "oracle" else table
    cpdag, ancestors = model.dag.cpdag(), model.dag.ancestors(targets).difference(targets)
    needed = cpdag.subgraph(cpdag.possible_ancestors(targets))
    effects = {pair: model.effect(*pair) for pair in permutations(targets, 2)}

    def measure(_: None, name: str, progress: Progress) -> Measures:
        """A local method makes no claim about ancestors, so it has no measures of the graph."""
        trial = try_method(name, source, table, settings, progress)
        measures: Measures = {"tests": trial.tests, "seconds": trial.seconds, "stopped": trial.stopped}
        measures["error"] = fmean(
            fmean(abs(value - effects[row.treatment, row.outcome]) for value in row.possible)
            for row in trial.rows
        )
        if not trial.local:
            kept = trial.graph.possible_ancestors(targets)
            recall = len(kept & ancestors) / len(ancestors) if ancestors else None
            measures.update(shd=hamming_distance(trial.graph, needed), recall=recall, kept=len(kept))
        return measures

    return [attempt(measure, None, index, name, progress) for index, name in enumerate(methods)]


def hamming_distance(found: Graph, truth: Graph) -> int:
    """Count the pairs of `truth`'s nodes whose edge is missing, extra or of another kind.

    >>> hamming_distance(Graph("abz", [("b", "a"), ("z", "a")]), Graph("abc", [("a", "b"), ("c", "b")]))
    2
    """
    found = found.subgraph(set(found.nodes) & set(truth.nodes))
    return len(set(map(frozenset, found.differing(truth) + truth.differing(found))))
