"""Compiled code as Python calls it. This process only ever loads it."""

import pickle
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from snapviz.jit.cache import Variant
from snapviz.jit.compilers import compiled
from snapviz.jit.pointers import ROOM, Pointer, pointing


class NotCompiled(Exception):
    pass


class Code:
    """Of a kernel, or with a signature, of a function for `Bound`. `call` may raise `NotCompiled`."""

    def __init__(self, function: Callable[..., Any], signature: str = "") -> None:
        self._function, self._signature = function, signature

    def variant(self, *args: Any) -> Variant:
        return self._variant(tuple(map(numba.typeof, args)))

    def _variant(self, types: tuple[Any, ...]) -> Variant:
        return Variant(self._function.__module__, self._function.__name__, types, self._signature)

    @cached_property
    def call(self) -> Any:
        dispatcher: Any = numba.njit(
            pointing(self._function, self._signature) if self._signature else self._function
        )
        dispatcher._cache = self  # which it asks first, so that it never compiles
        return dispatcher

    def load_overload(self, types: tuple[Any, ...], context: Any) -> Any:
        if (code := compiled(self._variant(types))) is None:
            raise NotCompiled
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(code))


class Bound:
    """A function with a NamedTuple as its first argument, for a kernel to call with the other arguments.

    The two are compiled apart and side by side, and the kernel only once for all functions of a signature.
    """

    address: int | None = None  # once it is loaded

    def __init__(self, function: Callable[..., Any], first: Any, signature: str) -> None:
        """`signature` is in numba's words, and leaves out the first argument."""
        self._function, self._first, self._room = function, first, np.empty(ROOM, np.uint8)
        self._code, self._numba_type_ = _code_and_type(function, signature)

    def __call__(self, *args: Any) -> Any:
        return self._function(self._first, *args)

    def variant(self) -> Variant:
        return self._code.variant(self._first, self._room)

    def load(self) -> None:
        if self.address is None:
            self._code.call(self._first, self._room)
            self.address = self._room.ctypes.data


@cache
def _code_and_type(function: Callable[..., Any], signature: str) -> tuple[Code, Pointer]:
    return Code(function, signature), Pointer(signature)
