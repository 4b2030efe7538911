"""Loops that are written once and run either compiled by numba or as plain Python.

Python calls a `@kernel`; a kernel calls `@jitable` and `@by_type` functions, never another kernel.
Both ways of running give the same result, so small work need not wait for a first compilation.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import update_wrapper, wraps
from typing import Any, Generic, Literal, NamedTuple, ParamSpec, TypeVar

from numba import config
from numba.extending import overload, register_jitable

from snapviz.jit.cache import Variant
from snapviz.jit.code import Bound, Code, NotCompiled
from snapviz.jit.compilers import STAGE, compiled, order, put_first, share_done
from snapviz.jit.intrinsics import HELPER
from snapviz.progress import SILENT, Progress

P = ParamSpec("P")
R = TypeVar("R")
Mode = Literal["compiled", "plain", "small"]
Needs = tuple[Variant, ...]  # the code for one call: a kernel, and any function that it is handed

PLAIN_SECONDS = 0.4  # of "small" work in a kernel, after which compiling is worth its cost
MOST_PLAIN_SECONDS = 2.5  # in all kernels, after which the core is better left to the compilers
_plain_seconds: dict[Needs, float] = {}  # in this process, and of the processor, which others may share


class _Running(NamedTuple):
    mode: Mode | None = None
    progress: Progress = SILENT
    rehearse: Callable[[], object] | None = None
    rehearsed: dict[Needs, float] | None = None  # during a rehearsal, the time that each takes as Python


_running: ContextVar[_Running] = ContextVar("running", default=_Running())  # noqa: B039 (it is immutable)


@contextmanager
def running(
    mode: Mode | None, progress: Progress | None = None, rehearse: Callable[[], object] | None = None
) -> Iterator[None]:
    """Choose how kernels run, unless a caller further out already has. Compiled is the default.

    "small" runs as plain Python until compiled code is there, and waits only if that proves slow. `progress`
    hears of a wait, and can cancel it. Once a kernel is needed compiled, `rehearse` calls those that are
    still to come on a toy problem, so that all are compiled side by side. Those that were quick as Python are
    left until the end.
    """
    outer = _running.get()
    inner = outer.mode or mode, progress or outer.progress, rehearse or outer.rehearse
    token = _running.set(_Running(*inner, outer.rehearsed))
    try:
        yield
    finally:
        _running.reset(token)
        if outer == _Running():
            _settle_up()


def jitable(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a plain function that kernels may call."""
    return register_jitable(**HELPER)(function)


def tight(function: Callable[P, R]) -> Callable[P, R]:
    """Like `jitable`, for a function that neither makes nor returns an array.

    It then counts no references, which otherwise takes most of the time when it is handed many arrays.
    """
    return register_jitable(**HELPER, _nrt=False)(function)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """Like `tight`, for a function so small that the call would cost more than its body."""
    return register_jitable(**HELPER, _nrt=False, forceinline=True)(function)


class Kernel(Generic[P, R]):
    """An entry point into compiled code. It releases the GIL, so that it never holds up other users.

    Its first argument may be a function. Unless that is `Bound`, the kernel runs as plain Python.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        update_wrapper(self, function)
        self.plain, self._code = function, Code(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        first, (mode, _, _, rehearsed) = args[0], _running.get()
        bound = first if isinstance(first, Bound) else None
        if mode == "plain" or config.DISABLE_JIT or (callable(first) and not bound):  # type: ignore[attr-defined]
            return self.plain(*args, **kwargs)
        with suppress(NotCompiled):
            if bound:
                bound.load()
            return self._code.call(*args, **kwargs)
        needs = (bound.variant(), self._code.variant(*args)) if bound else (self._code.variant(*args),)
        if rehearsed is not None:
            return _timed(lambda: self.plain(*args, **kwargs), needs, rehearsed)
        was_slow = _plain_seconds.get(needs, 0.0) > PLAIN_SECONDS
        if mode != "small" or (was_slow and sum(_plain_seconds.copy().values()) > MOST_PLAIN_SECONDS):
            _wait_for(needs)
            return self(*args, **kwargs)
        result = _timed(lambda: self.plain(*args, **kwargs), needs, _plain_seconds)
        if not was_slow and _plain_seconds.get(needs, 0.0) > PLAIN_SECONDS:
            _hurry(needs)
        return result


def _timed(work: Callable[[], R], needs: Needs, seconds: dict[Needs, float]) -> R:
    start, result = time.thread_time(), work()
    seconds[needs] = seconds.get(needs, 0.0) + time.thread_time() - start
    return result


def _missing(needs: Needs) -> list[Variant]:
    return [variant for variant in needs if compiled(variant) is None]


def _wait_for(needs: Needs) -> None:
    progress = _running.get().progress
    progress.update(STAGE, share_done())
    ordered = _hurry(needs)
    for variant in needs:
        put_first(variant)
    while wait(ordered, 0.1).not_done:
        progress.update(STAGE, share_done())
    for each in ordered:
        each.result()


def _hurry(needs: Needs) -> list[Future[None]]:
    """Order these, and those that are still to come, the slowest as Python first."""
    seconds: dict[Needs, float] = {}
    if rehearse := _running.get().rehearse:
        token = _running.set(_Running("small", rehearsed=seconds))
        try:
            rehearse()
        finally:
            _running.reset(token)
    for others in sorted(seconds, key=seconds.__getitem__, reverse=True):
        if others == needs or others not in _plain_seconds:
            for variant in _missing(others):
                order(variant, urgent=True)
    return [order(variant, urgent=True) for variant in _missing(needs)]


def _settle_up() -> None:
    """Unless all plain work together has been quick, have the rest of it compiled, and count afresh."""
    if sum((spent := _plain_seconds.copy()).values()) > PLAIN_SECONDS:
        _plain_seconds.clear()
        for needs in spent:
            for variant in _missing(needs) if spent[needs] <= PLAIN_SECONDS else ():
                order(variant, urgent=False)


kernel = Kernel


def by_type(variants: dict[type, Callable[..., Any]]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Give a function one body for each NamedTuple class of its first argument.

    The decorated function supplies only the signature, which each variant repeats name for name. Like a
    `tight` function, none makes an array.
    """

    def decorate(signature: Callable[P, R]) -> Callable[P, R]:
        @wraps(signature)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            return variants[type(args[0])](*args, **kwargs)

        @overload(call, strict=False, jit_options=HELPER | {"_nrt": False})
        def choose(*args: Any) -> Callable[..., Any]:
            return variants[args[0].instance_class]

        return call

    return decorate
