"""Work done on its own thread, so that it outlives redraws, shows progress and can be cancelled.

A page calls `in_background` on every redraw and gets the result. Streamlit interrupts the waiting
whenever the user does something, and the next redraw finds the same job still running.
"""

import time
from collections.abc import Callable, Hashable
from threading import Event, Thread
from typing import Any, Generic, TypeVar

import streamlit as st

from snapviz.errors import Cancelled
from snapviz.parallel import SHARED
from snapviz.progress import Progress
from snapviz.ui.widgets import literal

T = TypeVar("T")

QUIET_SECONDS = 0.6  # work that ends sooner shows no progress bar
REFRESH_SECONDS = 0.15
PREVIEW_SECONDS = 2.0  # partial results are drawn afresh each time, so more often would flicker


class Job(Generic[T]):
    """One piece of work. It reports through `progress`, and may append what is ready to `partial`."""

    def __init__(self, key: Hashable, work: Callable[["Job[T]"], T]) -> None:
        self.key = key
        self.stage, self.fraction = "Starting", 0.0
        self.partial: list[Any] = []
        self.cancel, self.finished = Event(), Event()
        self.quiet_until = time.monotonic() + QUIET_SECONDS
        self._value: T | None = None
        self._error: Exception | None = None
        Thread(target=self._do, args=(work,), daemon=True).start()

    @property
    def progress(self) -> Progress:
        return Progress(self.report, self.cancel)

    def report(self, stage: str, fraction: float) -> None:
        self.stage, self.fraction = stage, min(max(fraction, 0.0), 1.0)

    def stop(self) -> None:
        """Cancel, unless the click comes so late that the result is already there."""
        if not self.finished.is_set():
            self.cancel.set()

    def is_over(self, seconds: float) -> bool:
        """Wait at most this long. A cancelled job is over for its page, though it may still be compiling."""
        return self.cancel.is_set() or self.finished.wait(seconds)

    def result(self) -> T | None:
        """Return what the work returned, or raise what it raised."""
        if self._error is not None:
            raise self._error.with_traceback(self._origin)
        return self._value

    def _do(self, work: Callable[["Job[T]"], T]) -> None:
        try:
            self._value = work(self)
        except Cancelled:
            self.cancel.set()
        except Exception as error:
            self._error, self._origin = error, error.__traceback__
        finally:
            self.finished.set()


class Jobs:
    """One browser's jobs, at most one under each name. They stop when the browser's session ends."""

    def __init__(self) -> None:
        self._named: dict[str, Job[Any]] = {}

    def __del__(self) -> None:
        # Not weakref.finalize: it would hold the jobs, whose errors' tracebacks lead back to the session.
        for job in self._named.values():
            job.cancel.set()

    def get(self, name: str, key: Hashable, work: Callable[[Job[T]], T]) -> Job[T]:
        """Return the job for this key, starting it in place of any other of that name."""
        job = self._named.get(name)
        if job is None or job.key != key:
            self.drop(name)
            job = self._named[name] = Job(key, work)
        return job

    def drop(self, name: str) -> None:
        if job := self._named.pop(name, None):
            job.cancel.set()


def jobs() -> Jobs:
    if "jobs" not in st.session_state:
        st.session_state.jobs = Jobs()
    return st.session_state.jobs


def in_background(
    name: str,
    key: Hashable,
    work: Callable[[Job[T]], T],
    show_partial: Callable[[list[Any]], None] | None = None,
) -> T | None:
    """Return `work(job)`, done once for each `key`, or None if the user cancelled it.

    `work` must not call Streamlit. What it raises is raised here. `show_partial` draws `job.partial`
    while the work goes on and after a cancel. Do not call this inside `st.fragment`, where a click on
    Cancel would have to wait its turn.
    """
    job = jobs().get(name, key, work)
    status, preview = st.empty(), st.empty()
    shown = 0

    def refresh_preview() -> None:
        nonlocal shown
        if show_partial and len(job.partial) > shown:
            shown = len(job.partial)
            with preview.container():
                show_partial(job.partial[:shown])

    # Quiet only once: were Cancel to vanish after every redraw, a click on it could be lost.
    if not job.is_over(job.quiet_until - time.monotonic()):
        row = status.container(horizontal=True, vertical_alignment="center")
        bar = row.progress(job.fraction, literal(job.stage))
        row.button("Cancel", key=f"cancel-{name}", on_click=job.stop)
        next_preview = 0.0
        while not job.is_over(REFRESH_SECONDS):
            bar.progress(job.fraction, literal(job.stage))
            if time.monotonic() > next_preview and len(job.partial) > shown:
                refresh_preview()
                next_preview = time.monotonic() + PREVIEW_SECONDS
    if job.cancel.is_set():
        row = status.container(horizontal=True, vertical_alignment="center")
        row.markdown(":material/stop_circle: Cancelled.")
        row.button("Start again", key=f"again-{name}", on_click=jobs().drop, args=(name,))
        refresh_preview()
        return None
    status.empty()
    preview.empty()
    return job.result()


def show_as_it_comes(
    name: str, key: Hashable, compute: Callable[..., Any], draw: Callable[[Any, int], None]
) -> None:
    """Call `draw(result, draft)` for each partial result of `compute`, and with draft 0 for the whole.

    All drafts are drawn in one pass of the script, so their elements need the number in their keys.
    """

    def work(job: Job[Any]) -> Any:
        return compute(runner=SHARED, progress=job.report, cancel=job.cancel, partial=job.partial.append)

    # Emptying the result's place first keeps an older result from lingering under the drafts.
    waiting, finished = st.container(), st.empty()
    with waiting:
        result = in_background(name, key, work, lambda drafts: draw(drafts[-1], len(drafts)))
    if result is not None:
        with finished.container():
            draw(result, 0)
