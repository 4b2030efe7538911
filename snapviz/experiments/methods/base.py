"""What a method is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from snapviz.analysis.settings import Settings
from snapviz.analysis.source import Source
from snapviz.data.table import Table
from snapviz.explain.fate import final_graph
from snapviz.graph.mixed import Graph
from snapviz.independence.base import IndependenceTest
from snapviz.independence.interface import make_test
from snapviz.progress import Progress
from snapviz.search.snap import snap
from snapviz.trace.record import Trace


@dataclass(frozen=True)
class Problem:
    source: Table | Graph  # a DAG stands for the oracle
    settings: Settings
    prefilter_order: int | None  # the k of a SNAP(k) prefilter
    progress: Progress

    @property
    def test(self) -> IndependenceTest:
        return make_test(self.source, self.settings.test, self.settings.seed)

    @cached_property
    def prefilter(self) -> Trace | None:
        return None if self.prefilter_order is None else self.snap(self.prefilter_order, finish=False)

    @property
    def nodes(self) -> tuple[str, ...]:
        """The variables to search: all of them, or the prefilter's survivors."""
        if self.prefilter is not None:
            return self.prefilter.survivors
        return Source(self.source).names

    @property
    def prefilter_tests(self) -> dict[int, int]:
        return {} if self.prefilter is None else self.prefilter.tests_by_order

    def snap(self, k: int | None, prune: bool = True, finish: bool = True) -> Trace:
        test, settings = self.test, self.settings
        return snap(
            test,
            settings.targets,
            k,
            settings.alpha,
            Source(self.source).usable(settings.all_knowledge),
            prune=prune,
            finish=finish,
            max_tests=settings.max_tests,
            progress=self.progress,
        )


@dataclass(frozen=True)
class Found:
    graph: Graph
    tests_by_order: dict[int, int]  # distinct tests, including the prefilter's
    trace: Trace | None = None

    @classmethod
    def from_trace(cls, trace: Trace) -> "Found":
        return cls(final_graph(trace), trace.tests_by_order, trace)


@dataclass(frozen=True)
class Method:
    name: str
    description: str
    find: Callable[[Problem], Found]
    baseline: bool = True  # it can follow a SNAP(k) prefilter
    local: bool = False  # it finds only the edges at the targets, so effects adjust for parents
    needs_data: bool = False  # it cannot use the oracle
    uses_knowledge: bool = False
    load: Callable[[], object] = lambda: None  # raises SnapvizError if a library is missing
