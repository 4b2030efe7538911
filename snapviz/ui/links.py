"""Addresses that reopen a demo with its settings and step. Uploads are never put in one."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from snapviz.analysis.settings import Question, Settings, checked_population, checked_settings
from snapviz.api.opening import DemoChoice
from snapviz.data.options import ReadOptions
from snapviz.errors import SnapvizError
from snapviz.graph.knowledge import Knowledge
from snapviz.ui.requests import Request
from snapviz.ui.workspace import Workspace

T = TypeVar("T")
Query = dict[str, list[str]]


def current_query() -> Query:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def set_query(query: Query) -> None:
    """Each change is an entry in the browser's history, but one made on Back or Forward replaces its own."""
    if query != current_query():
        st.query_params.from_dict(query)


def address_of(query: str) -> str:
    return f"{st.context.url or ''}?{query}"


def read_parameter(query: Query, name: str, parse: Callable[[str], T]) -> T | None:
    """Return the parameter's last value, or None if the address has none."""
    try:
        return parse(query[name][-1]) if name in query else None
    except (ValueError, TypeError, RecursionError):
        raise unreadable(name) from None


def unreadable(name: str) -> SnapvizError:
    return SnapvizError(f"The link's '{name}' cannot be read. Copy the link again.")


def yes_or_no(text: str) -> bool:
    return bool(["no", "yes"].index(text))


def encoded(**values: Any) -> str:
    """Write the parameters that are not None. A tuple repeats its parameter."""
    return urlencode({name: _written(v) for name, v in values.items() if v is not None}, doseq=True)


# Parameter -> the field that it sets, and how to read it.
_DEMO: dict[str, tuple[str, Callable[[str], Any]]] = {
    "oracle": ("oracle", yes_or_no),
    "rows": ("rows", int),
    "sample": ("seed", int),
    "nodes": ("nodes", int),
}
_SETTINGS: dict[str, Callable[[str], Any]] = {
    "k": lambda text: None if text == "inf" else int(text),
    "alpha": float,
    "test": str,
    "audit": yes_or_no,
    "seed": int,
    "knowledge": lambda text: Knowledge.from_dict(json.loads(text)),
}


def query_for(workspace: Workspace) -> str | None:
    """Return the part of the address after "?", or None if the data is not a demo."""
    choice, options, settings = workspace.origin, workspace.dataset.options, workspace.settings
    if not isinstance(choice, DemoChoice):
        return None
    values = {name: getattr(choice, field) for name, (field, _) in _DEMO.items()}
    values |= {name: getattr(settings, name) for name in _SETTINGS}
    values |= {
        "oracle": choice.oracle or None,
        "hide": choice.hidden,
        "k": "inf" if settings.k is None else settings.k,
        "knowledge": None if settings.knowledge == choice.demo.knowledge else settings.knowledge,
        "read": None if options == choice.demo.options else options,
        "step": workspace.step,
    }
    if question := settings.question:
        values |= {"first": True} | {k: v for k, v in vars(question).items() if v != getattr(Question, k)}
    return encoded(demo=choice.name, target=settings.targets, **values)


def _written(value: Any) -> Any:
    if isinstance(value, Knowledge | ReadOptions):
        return json.dumps(value.to_dict(), separators=(",", ":"))
    return ["no", "yes"][value] if isinstance(value, bool) else value


def request_from(query: Query, link: str) -> Request:
    """Read the parameters of an address that names a demo."""
    read: Callable[..., Any] = partial(read_parameter, query)
    choice = DemoChoice(query["demo"][-1], hidden=tuple(sorted(set(query.get("hide", ())))))
    choice = replace(
        choice, **{field: read(name, how) for name, (field, how) in _DEMO.items() if name in query}
    )
    settings = {name: read(name, parse) for name, parse in _SETTINGS.items() if name in query}
    if "target" in query:
        settings["targets"] = tuple(dict.fromkeys(query["target"]))
    if query.keys() & {"target", "first", *vars(Question())}:  # a demo's question is about its own targets
        settings["question"] = _question_from(query)
    checked_settings(**vars(Settings(replace(choice, hidden=()).demo.targets)) | settings)
    options = read("read", lambda text: ReadOptions.from_dict(json.loads(text)))
    return Request(choice, options, settings, read("step", int), link)


def _question_from(query: Query) -> Question | None:
    """Any mark implies that the cause came first."""
    first = read_parameter(query, "first", yes_or_no)
    if not (query.keys() & vars(Question()) if first is None else first):
        return None
    return Question(
        tuple(query.get("before", ())),
        tuple(query.get("after", ())),
        bool(read_parameter(query, "randomised", yes_or_no)),
        checked_population(read_parameter(query, "among", str) or "all"),
        read_parameter(query, "by", str),
        tuple(query.get("instruments", ())),
    )
