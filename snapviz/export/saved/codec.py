"""Values to strict JSON and back, by a schema that is plain data. Arrays are kept to one side.

In a schema, a dict is a record, `[x]` any number of x, a tuple a row of just those, and a set a choice of
texts. Decoding builds only what the schema names, so a file can never choose what is run.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

NON_FINITE = ("nan", "inf", "-inf")


@dataclass(frozen=True)
class Maybe:
    schema: Any


@dataclass(frozen=True)
class ByName:
    schema: Any


def encode(schema: Any, value: Any, store: Callable[[np.ndarray], str]) -> Any:
    """A record is read from a dict's keys or an object's attributes. `store` keeps an array, and names it."""
    match schema:
        case Maybe(inner):
            return None if value is None else encode(inner, value, store)
        case ByName(inner):
            return {name: encode(inner, item, store) for name, item in value.items()}
        case dict():
            read = value.__getitem__ if isinstance(value, dict) else value.__getattribute__
            return {key: encode(inner, read(key), store) for key, inner in schema.items()}
        case list() | tuple():
            return [encode(inner, item, store) for inner, item in _paired(schema, value)]
        case set():
            return decode(schema, str(value), np.array)
    if schema is np.ndarray:
        return store(value)
    return str(value) if schema is float and not math.isfinite(value) else schema(value)


def decode(schema: Any, plain: Any, fetch: Callable[[str], np.ndarray]) -> Any:
    """Return dicts, tuples, arrays and scalars, or raise ValueError if `plain` has another shape."""
    match schema:
        case Maybe(inner):
            return None if plain is None else decode(inner, plain, fetch)
        case ByName(inner):
            return {name: decode(inner, item, fetch) for name, item in _checked(plain, dict).items()}
        case dict():
            return {key: decode(inner, _checked(plain, dict)[key], fetch) for key, inner in schema.items()}
        case list() | tuple():
            return tuple(decode(inner, item, fetch) for inner, item in _paired(schema, _checked(plain, list)))
        case set():
            if plain not in schema:
                raise ValueError(f"{plain!r} is none of {sorted(schema)}")
            return plain
    if schema is np.ndarray:
        return fetch(_checked(plain, str))
    if schema is float and (plain in NON_FINITE or type(plain) is int):
        return float(plain)
    return _checked(plain, schema)


def _paired(schema: list | tuple, items: Any) -> zip:
    return zip(schema * len(items) if isinstance(schema, list) else schema, items, strict=True)


def _checked(plain: Any, kind: type) -> Any:
    if type(plain) is not kind:
        raise ValueError(f"found a {type(plain).__name__} in place of a {kind.__name__}")
    return plain
