"""Format 1, as released. It is frozen: nothing here may change, or depend on a record in use."""

from typing import Any

from numpy import ndarray

from snapviz.export.saved.codec import ByName, Maybe

NAMES, EDGES, NUMBER = [str], [(str, str)], Maybe(float)
GRAPH = {"nodes": NAMES, "directed": EDGES, "undirected": EDGES, "bidirected": EDGES}
KNOWLEDGE = {
    "tiers": [NAMES],
    "forbidden": EDGES,
    "required": EDGES,
    "exogenous": NAMES,
    "no_edges_within": [int],
}
SETTINGS = {
    "targets": NAMES,
    "k": Maybe(int),
    "audit": bool,
    "test": str,
    "alpha": float,
    "knowledge": KNOWLEDGE,
    "seed": int,
    "max_tests": Maybe(int),
}
TABLE = {
    "names": NAMES,
    "values": ndarray,
    "levels": [Maybe(NAMES)],
    "observed": Maybe(ndarray),
    "logged": NAMES,
    "notices": [str],
    "set_aside": ByName(str),
}
TESTS = dict.fromkeys(["pairs", "given", "p", "separates", "reused", "count"], ndarray) | {"thinned": int}
ROUND = {
    "stage": {"snap", "pc", "stopped", "finish"},
    "order": int,
    "nodes": ndarray,
    "rows": (int, int, int),
    "counts": (int, int, int),
    "edge_bits": ndarray,
    "head_bits": ndarray,
    "dropped": ndarray,
}
RECALL = {"node": str, "via": str, "gain": float}
AUDIT = {
    "score": str,
    "penalty": float,
    "rounds": [{"added": [RECALL], "graph": GRAPH, "ancestors": NAMES, "restarts": int}],
    "support": [{"parent": str, "child": str, "gain": float}],
    "rivals": [{"loss": float, "parents": ByName(NAMES)}],
    "notices": [str],
}
TRACE = {
    "names": NAMES,
    "targets": NAMES,
    "k": Maybe(int),
    "alpha": float,
    "test": str,
    "prunes": bool,
    "knowledge": KNOWLEDGE,
    "marginal": ndarray,
    "table": TESTS,
    "rounds": [ROUND],
    "meek": [{"rule": int, "tail": str, "head": str, "witnesses": NAMES}],
    "graph": GRAPH,
    "notices": [str],
    "audit": Maybe(AUDIT),
}
ESTIMATE = {"method": str, "adjustment_set": Maybe(NAMES)} | dict.fromkeys(
    ["estimate", "se", "ci_low", "ci_high"], NUMBER
)
ROW = ESTIMATE | {
    "treatment": str,
    "outcome": str,
    "contrast": str,
    "status": str,
    "possible": [float],
    "unadjusted": NUMBER,
    "doubt": Maybe(str),
    "level": Maybe(str),
    "outcome_level": Maybe(str),
    "held_fixed": NAMES,
    "deciding_edges": EDGES,
    "alternatives": [ESTIMATE | {"orientation": EDGES}],
}
RESULT = {"trace": TRACE, "rows": [ROW], "notices": [str]}
RUN: dict[str, Any] = {
    "settings": SETTINGS,
    "table": Maybe(TABLE),
    "truth": Maybe(GRAPH),
    "result": RESULT,
    "published": Maybe(RESULT),
}
