"""Have kernels compiled by other processes, which use every core and leave this one free to answer Cancel.

They outlive a short command, and finish its orders for the cache.
"""

import atexit
import logging
import os
import pickle
import subprocess
import sys
from collections import OrderedDict
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from threading import Condition, Thread

from snapviz.jit.cache import Variant

STAGE = "Compiling for a new kind of work (up to 30 s)"
IDLE_SECONDS = 15
MOST_PROCESSES = 4  # a run seldom needs more large kernels than this

Process = subprocess.Popen[bytes]

_finished: dict[Variant, bytes] = {}


def compiled(variant: Variant) -> bytes | None:
    return _finished.get(variant) or variant.read()


def order(variant: Variant, urgent: bool) -> Future[None]:
    """What nobody waits for is compiled at low priority."""
    quick, slow = _pools(os.getpid())
    return quick.order(variant) if urgent or variant in quick.orders else slow.order(variant)


def put_first(variant: Variant) -> None:
    _pools(os.getpid())[0].put_first(variant)


def share_done() -> float:
    orders = _pools(os.getpid())[0].orders.copy()
    return sum(ordered.done() for ordered in orders.values()) / max(len(orders), 1)


@cache
def _pools(process: int) -> tuple["_Pool", "_Pool"]:
    """A forked child needs its own, since it has none of the threads."""
    return _Pool(min(os.cpu_count() or 1, MOST_PROCESSES), niceness=0), _Pool(1, niceness=10)


@cache
def _announce() -> None:
    logging.getLogger("snapviz").warning("%s. The code is kept for next time.", STAGE)


class _Pool:
    """Each process takes the next order when it is free."""

    def __init__(self, size: int, niceness: int) -> None:
        self.orders: dict[Variant, Future[None]] = {}
        self._waiting: OrderedDict[Variant, Future[None]] = OrderedDict()
        self._size, self._niceness, self._changed = size, niceness, Condition()
        self._processes: list[Process] = []
        atexit.register(self._hand_over, os.getpid())

    def order(self, variant: Variant) -> Future[None]:
        with self._changed:
            ordered = self.orders.get(variant)
            if ordered is None or (ordered.done() and ordered.exception()):
                _announce()
                ordered = self.orders[variant] = self._waiting[variant] = Future()
                self._staff()
                self._changed.notify_all()  # since the first to wake may find its process dead
            return ordered

    def put_first(self, variant: Variant) -> None:
        with self._changed, suppress(KeyError):
            self._waiting.move_to_end(variant, last=False)

    def _staff(self) -> None:
        if len(self._processes) < min(self._size, sum(not each.done() for each in self.orders.values())):
            try:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "snapviz.jit.compiler", str(self._niceness)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    bufsize=0,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.fspath, sys.path))},
                )
            except OSError as error:
                while self._waiting and not self._processes:  # or they would wait for ever
                    variant, ordered = self._waiting.popitem()
                    ordered.set_exception(_failure(variant, f"A process could not start: {error}"))
                return
            self._processes.append(process)
            Thread(target=self._serve, args=[process], daemon=True).start()

    def _serve(self, process: Process) -> None:
        assert process.stdout
        with process, open(process.stdout.fileno(), "rb", closefd=False) as replies:
            while job := self._next(process):
                variant, ordered = job
                try:
                    reply = pickle.load(replies)
                except (EOFError, pickle.UnpicklingError):
                    ordered.set_exception(_failure(variant, "The process that was compiling it has ended."))
                    return self._retire(process)
                if isinstance(reply, bytes):
                    _finished[variant] = reply
                    ordered.set_result(None)
                else:
                    ordered.set_exception(_failure(variant, reply))
        return None

    def _next(self, process: Process) -> tuple[Variant, Future[None]] | None:
        with self._changed:
            # Ctrl-C at a prompt ends idle processes too. One that dies at once must still fail an order.
            if not self._waiting and (
                not self._changed.wait_for(lambda: self._waiting, IDLE_SECONDS) or process.poll() is not None
            ):
                self._retire(process)
                return None
            variant, ordered = self._waiting.popitem(last=False)
            _send([variant], process)
            return variant, ordered

    def _retire(self, process: Process) -> None:
        with self._changed:
            self._processes.remove(process)
            self._staff()

    def _hand_over(self, owner: int) -> None:
        """Send each its share in one piece: a process stops reading once unread replies fill its pipe."""
        if owner == os.getpid():
            with self._changed:
                for place, process in enumerate(self._processes):
                    _send([*self._waiting][place :: len(self._processes)], process)
                self._waiting.clear()


def _send(variants: list[Variant], process: Process) -> None:
    assert process.stdin
    with suppress(OSError):  # it has died, which its reply shows
        process.stdin.write(pickle.dumps(variants))


def _failure(variant: Variant, reason: str) -> RuntimeError:
    return RuntimeError(f"Could not compile {variant.name}. {reason}")
