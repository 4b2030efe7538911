"""Format 2, which is the one written, and the way to it from format 1."""

from typing import Any

from numpy import ndarray

from snapviz.export.saved import format1
from snapviz.export.saved.codec import ByName, Maybe

NOTICE = {"kind": str, "columns": format1.NAMES, "text": str, "quotes_cells": bool, "without_cells": str}
TABLE = format1.TABLE | {"notices": [NOTICE], "set_aside": ByName(NOTICE), "ordered": format1.NAMES}
GROUPING = {"name": str, "codes": ndarray}
TIMELINE = {"name": Maybe(str), "steps": ndarray, "series": Maybe(GROUPING), "dependent": bool}
DESIGN = {"weights": Maybe(ndarray), "groups": [GROUPING], "time": Maybe(TIMELINE)}
DESIGN |= {"experiments": Maybe(GROUPING | {"sets": [format1.NAMES]})}
TABLE |= {"made_from": ByName(str), "exogenous": format1.NAMES, "design": DESIGN}
AUDIT = format1.AUDIT | {"notices": [NOTICE], "curved": format1.NAMES, "believed": format1.AUDIT["support"]}
KNOWLEDGE = format1.KNOWLEDGE | {"beliefs": [(str, str, float, bool)]}
AUDIT |= {"experiments": [format1.NAMES]}
POPULATION = {"all", "treated", "untreated", "overlap"}
READING = {"supposing": str, "columns": format1.NAMES, "lesser": format1.NAMES, "among": POPULATION}
READING |= dict.fromkeys(["estimate", "ci_low", "ci_high"], float)
EVIDENCE = {"ground": str, "witnesses": format1.NAMES, "shared": [format1.NAMES], "through": Maybe(str)}
INSTRUMENT = {
    "names": format1.NAMES,
    "covariates": format1.NAMES,
    "first_stage_f": Maybe(float),
    "agreement_p": Maybe(float),
    "interval": {"bounded", "unbounded", "empty"},
}
ROW = format1.ROW | {
    "evidence": EVIDENCE,
    "instrument": Maybe(INSTRUMENT),
    "among": POPULATION,
    "model": Maybe(str),
    "terms": format1.NAMES,
    "rows": Maybe(int),
    "readings": [READING],
    "own_interval": [float],
    "left_out": format1.NAMES,
}
QUESTION = {
    "before": format1.NAMES,
    "after": format1.NAMES,
    "randomised": bool,
    "among": POPULATION,
    "by": Maybe(str),
    "instruments": format1.NAMES,
}
OPTIONS: dict[str, Any] = {"header_row": Maybe(int), "types": [(str, str)]}
OPTIONS |= dict.fromkeys(["sheet", "decimal", "encoding", "separator", "dates", "copies"], Maybe(str))
OPTIONS |= dict.fromkeys(["weights", "counts", "time", "conditions"], Maybe(str))
OPTIONS |= dict.fromkeys(["exclude", "include", "log", "fill", "cluster"], format1.NAMES)
OPTIONS |= {key: [(str, format1.NAMES)] for key in ("where", "missing", "zero", "sets")}
DEMO: dict[str, Any] = {"name": str, "oracle": bool} | dict.fromkeys(["rows", "seed", "nodes"], Maybe(int))
DEMO |= {"hidden": format1.NAMES}
ORIGINAL = {"content": ndarray, "columns": format1.NAMES, "rows": int, "only_cells": bool}
SOURCE = {"options": Maybe(OPTIONS), "file": Maybe(str), "demo": Maybe(DEMO), "original": Maybe(ORIGINAL)}
TRUTH = format1.GRAPH | {"kind": str, "hidden": format1.NAMES}
SETTINGS = format1.SETTINGS | {"question": Maybe(QUESTION), "knowledge": KNOWLEDGE}
TRACE = format1.TRACE | {"notices": [NOTICE], "audit": Maybe(AUDIT), "knowledge": KNOWLEDGE}
RESULT = {"trace": TRACE, "rows": [ROW]}
RUN = format1.RUN | {
    "settings": SETTINGS,
    "table": Maybe(TABLE),
    "truth": Maybe(TRUTH),
    "source": SOURCE,
    "result": RESULT,
    "published": Maybe(RESULT),
}

# Format 1 kept only sentences, so these, as it wrote them, are all that tells why a column was set aside.
_LEFT_OUT, _DUMMY = "it was left out by choice", "it is a dummy, read as one level of '"


def from_format1(run: dict[str, Any]) -> dict[str, Any]:
    run["settings"]["question"], run["source"] = None, dict.fromkeys(SOURCE)
    if table := run["table"]:
        table["notices"] = [_notice(text, quotes_cells=True) for text in table["notices"]]
        table["set_aside"] = {name: _reason(text) for name, text in table["set_aside"].items()}
        table |= {"ordered": (), "made_from": {}, "exogenous": ()}
        table["design"] = {"weights": None, "groups": (), "time": None, "experiments": None}
    for result in filter(None, (run["result"], run["published"])):
        for row in result["rows"]:
            row.update(among="all", model=None, terms=(), rows=None, readings=(), own_interval=())
            row.update(
                evidence={"ground": "unexamined", "witnesses": (), "shared": (), "through": None},
                instrument=None,
                left_out=(),
            )
        for part in filter(None, (result["trace"], result["trace"]["audit"])):
            part["notices"] = list(map(_notice, part["notices"]))
        if audit := result["trace"]["audit"]:
            audit["curved"] = audit["experiments"] = audit["believed"] = ()
    return run


def _notice(text: str, **facts: Any) -> dict[str, Any]:
    return {"kind": "unrecorded", "columns": (), "text": text, "quotes_cells": False} | facts


def _reason(text: str) -> dict[str, Any]:
    if text.startswith(_DUMMY):
        return _notice(text, kind="dummy", columns=(text[len(_DUMMY) : -1],))
    return _notice(text, kind="left_out") if text == _LEFT_OUT else _notice(text)
