"""Ask what X does to Y in a table whose causal graph is unknown."""

import os
from importlib import import_module
from typing import Any

# NumPy and SciPy each bring an OpenBLAS, whose idle threads spin for 2^28 cycles. Used by turns, each then
# takes the cores from the other. This reaches whichever has not been loaded yet.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")

# Imported on first use, so that `snapviz --help` does not wait for pandas and numba.
_HOMES = {
    "Ambiguous": "data.doubts",
    "Belief": "graph.beliefs",
    "Cancelled": "errors",
    "Graph": "graph.mixed",
    "Knowledge": "graph.knowledge",
    "ReadOptions": "data.options",
    "Run": "api.run",
    "Runner": "parallel",
    "SnapvizError": "errors",
    "ask": "api.run",
    "belief_prompt": "graph.formats.replies",
    "check_model": "analysis.result",
    "compare": "experiments.comparison",
    "estimate": "api.own_graph",
    "identify": "api.own_graph",
    "load": "api.run",
    "parse_graph": "graph.formats.api",
    "read_beliefs": "graph.formats.replies",
    "run": "api.run",
    "stability": "analysis.stability",
    "to_networkx": "graph.formats.api",
    "write_graph": "graph.formats.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'snapviz' has no attribute {name!r}")
    return getattr(import_module(f"snapviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
