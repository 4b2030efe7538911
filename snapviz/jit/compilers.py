"""Have kernels compiled by other processes, which use every core and leave this one free to answer Cancel.

A process outlives a short command, and finishes its orders for the cache.
"""

import logging
import os
import pickle
import subprocess
import sys
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from queue import Empty, SimpleQueue
from threading import Lock, Thread

from snapviz.jit.cache import Variant

STAGE = "Compiling for a new kind of work (up to 30 s)"
IDLE_SECONDS = 15
LANES = min(os.cpu_count() or 1, 4)  # processes for urgent orders, numbered from 1; the others go to lane 0

_lock = Lock()
_finished: dict[Variant, bytes] = {}
# Keys hold this process's id, since a forked child has none of the threads that would serve it.
_orders: dict[tuple[int, Variant, bool], Future[None]] = {}
_compilers: dict[tuple[int, int], "_Compiler"] = {}


def compiled(variant: Variant) -> bytes | None:
    return _finished.get(variant) or variant.read()


def order(variant: Variant, urgent: bool) -> Future[None]:
    """What nobody waits for is compiled at low priority."""
    key, lanes = (os.getpid(), variant, urgent), range(1, LANES + 1) if urgent else [0]
    with _lock:
        ordered = _orders.get((os.getpid(), variant, True)) or _orders.get(key)
        if ordered is None or (urgent and ordered.done() and ordered.exception()):
            _announce()
            lane = min(((os.getpid(), number) for number in lanes), key=_load)
            if lane not in _compilers:
                _compilers[lane] = _Compiler(lane)
            ordered = _orders[key] = _compilers[lane].send(variant)
        return ordered


def _load(lane: tuple[int, int]) -> int:
    return sum(not ordered.done() for ordered in _compilers[lane].orders) if lane in _compilers else 0


def share_done() -> float:
    with _lock:
        return sum(ordered.done() for ordered in _orders.values()) / max(len(_orders), 1)


@cache
def _announce() -> None:
    logging.getLogger("snapviz").warning("%s. The code is kept for next time.", STAGE)


class _Compiler:
    def __init__(self, lane: tuple[int, int]) -> None:
        self._lane = lane
        self.orders: list[Future[None]] = []
        self._waiting: SimpleQueue[tuple[Variant, Future[None]]] = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "snapviz.jit.compiler", "0" if lane[1] else "10"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.fspath, sys.path))},
        )
        Thread(target=self._collect, daemon=True).start()

    def send(self, variant: Variant) -> Future[None]:
        ordered: Future[None] = Future()
        self.orders.append(ordered)
        self._waiting.put((variant, ordered))
        assert self._process.stdin
        with suppress(OSError):  # it has died, which `_collect` reports
            self._process.stdin.write(pickle.dumps(variant))
        return ordered

    def _collect(self) -> None:
        assert self._process.stdout
        with self._process, open(self._process.stdout.fileno(), "rb", closefd=False) as replies:
            while job := self._next():
                variant, ordered = job
                try:
                    reply = pickle.load(replies)
                except (EOFError, pickle.UnpicklingError):
                    reply = "The process that was compiling it has ended."
                    self._retire()
                if isinstance(reply, bytes):
                    _finished[variant] = reply
                    ordered.set_result(None)
                else:
                    ordered.set_exception(RuntimeError(f"Could not compile {variant.name}. {reply}"))

    def _next(self) -> tuple[Variant, Future[None]] | None:
        with suppress(Empty):
            return self._waiting.get(timeout=IDLE_SECONDS)
        self._retire()
        return None if self._waiting.empty() else self._waiting.get()

    def _retire(self) -> None:
        with _lock:
            if _compilers.get(self._lane) is self:
                del _compilers[self._lane]
