"""Loops that are written once and run either compiled by numba or as plain Python.

Python calls a `@kernel`; a kernel calls `@jitable` and `@by_type` functions, never another kernel.
Both ways of running give the same result, so small work need not wait for a first compilation.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import update_wrapper, wraps
from pathlib import Path
from threading import Lock
from typing import Any, Generic, Literal, ParamSpec, TypeVar

import numba
from numba.extending import overload, register_jitable

from snapviz.jit.cache import cache_folder
from snapviz.progress import SILENT, Progress

P = ParamSpec("P")
R = TypeVar("R")
Mode = Literal["compiled", "plain", "small"]

PLAIN_SECONDS = 3.0  # of "small" work in one kernel, after which compiling pays

_mode: ContextVar[Mode | None] = ContextVar("mode", default=None)
_progress: ContextVar[Progress] = ContextVar("progress", default=SILENT)
_configuring = Lock()


@contextmanager
def running(mode: Mode | None, progress: Progress = SILENT) -> Iterator[None]:
    """Choose how kernels run, unless a caller further out already has. Compiled is the default.

    "small" uses compiled code only where it is already on disk. `progress` hears of compilations.
    """
    tokens = _mode.set(_mode.get() or mode), _progress.set(progress)
    try:
        yield
    finally:
        _mode.reset(tokens[0])
        _progress.reset(tokens[1])


def jitable(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a plain function that kernels may call."""
    return register_jitable(error_model="numpy")(function)


def tight(function: Callable[P, R]) -> Callable[P, R]:
    """Like `jitable`, for a function that neither makes nor returns an array.

    It then counts no references, which otherwise takes most of the time when it is handed many arrays.
    """
    return register_jitable(error_model="numpy", _nrt=False)(function)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """Like `tight`, for a function so small that the call would cost more than its body."""
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)


class Kernel(Generic[P, R]):
    """An entry point into compiled code. It releases the GIL, so that it never holds up other users."""

    def __init__(self, function: Callable[P, R]) -> None:
        update_wrapper(self, function)
        self._plain = function
        self._plain_seconds = 0.0
        self._compiled: Callable[P, R] | None = None
        self._ready: set[str] = set()

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        mode = _mode.get()
        variant = "-".join(type(arg).__name__ for arg in args if isinstance(arg, tuple))
        patient = mode == "small" and self._plain_seconds < PLAIN_SECONDS
        if mode == "plain" or (patient and not self._on_disk(variant)):
            start = time.perf_counter()
            result = self._plain(*args, **kwargs)
            self._plain_seconds += time.perf_counter() - start
            return result
        if not self._on_disk(variant):
            _progress.get().update("Compiling the search, which is done only once", 0.0)
        result = self._dispatcher()(*args, **kwargs)
        if variant not in self._ready:
            self._ready.add(variant)
            with suppress(OSError):
                self._marker(variant).touch()
        return result

    def _on_disk(self, variant: str) -> bool:
        return variant in self._ready or self._marker(variant).exists()

    def _marker(self, variant: str) -> Path:
        return cache_folder(self._plain.__module__) / f"{self._plain.__name__}-{variant}.ready"

    def _dispatcher(self) -> Callable[P, R]:
        with _configuring:
            if self._compiled is None:
                config: Any = numba.config
                usual, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder(self._plain.__module__))
                self._compiled = numba.njit(nogil=True, cache=True, error_model="numpy")(self._plain)
                config.CACHE_DIR = usual
            return self._compiled


kernel = Kernel


def by_type(variants: dict[type, Callable[..., Any]]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Give a function one body for each NamedTuple class of its first argument.

    The decorated function supplies only the signature, which each variant repeats name for name.
    """

    def decorate(signature: Callable[P, R]) -> Callable[P, R]:
        @wraps(signature)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            return variants[type(args[0])](*args, **kwargs)

        @overload(call, strict=False, jit_options={"error_model": "numpy"})
        def choose(*args: Any) -> Callable[..., Any]:
            return variants[args[0].instance_class]

        return call

    return decorate


def in_python(function: Callable[..., float]) -> Callable[..., float]:
    """Let kernels call a function that numba cannot compile. It holds the GIL, and returns a float."""

    @jitable
    def call(*args: Any) -> float:
        with numba.objmode(value="float64"):
            value = function(*args)
        return value  # noqa: RET504 (numba cannot return from within the block)

    return call
