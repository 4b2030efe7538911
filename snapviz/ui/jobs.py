"""Work done on its own thread, so that it outlives redraws, shows progress and can be cancelled.

A page calls `in_background` on every redraw and gets the result, or None until there is one. Streamlit takes
away what an earlier redraw left only when a redraw ends. So the page does not wait for long work: it ends
with a progress bar, which redraws the page when there is more to show.
"""

import time
from collections.abc import Callable, Hashable, Iterable
from itertools import chain, repeat
from threading import Event, Thread
from typing import Any, Generic, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from snapviz.errors import Cancelled
from snapviz.jit.kernels import running
from snapviz.progress import Progress
from snapviz.ui.widgets import literal

T = TypeVar("T")

QUIET_SECONDS = 0.5  # work that ends sooner shows no progress bar
REFRESH_SECONDS = 0.2
PREVIEW_SECONDS = 2.0  # between partial results, since drawing them slows the work


class Job(Generic[T]):
    """One piece of work. It reports through `progress`, and may append what is ready to `partial`."""

    def __init__(
        self, name: str, key: Hashable, work: Callable[["Job[T]"], T], ready: Iterable[Any] = ()
    ) -> None:
        self.name, self.key = name, key
        self.stage, self.fraction = "Starting", 0.0
        self.partial: list[Any] = list(ready)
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

    def is_over(self, seconds: float = 0) -> bool:
        """Wait at most this long. A cancelled job is over for its page, though it may not have noticed."""
        return self.cancel.is_set() or self.finished.wait(seconds)

    def ends_quietly(self) -> bool:
        """Wait out what is left of the time without a progress bar, and say whether `result` is ready."""
        # Quiet only once: were Cancel to vanish after every redraw, a click on it could be lost.
        return self.is_over(self.quiet_until - time.monotonic()) and not self.cancel.is_set()

    def result(self) -> T | None:
        """Return what the work returned, or raise what it raised."""
        if self._error is not None:
            raise self._error.with_traceback(self._origin)
        return self._value

    def _do(self, work: Callable[["Job[T]"], T]) -> None:
        try:
            with running(None, self.progress):  # so that any wait for compiling is told, and can be cancelled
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
        self.on_replace: Callable[[], object] = lambda: None  # the result on the screen is then outdated

    def __del__(self) -> None:
        # Not weakref.finalize: it would hold the jobs, whose errors' tracebacks lead back to the session.
        for job in self._named.values():
            job.cancel.set()

    def get(self, name: str, key: Hashable, work: Callable[[Job[T]], T]) -> Job[T]:
        """Return the job for this key, starting it in place of any other of that name."""
        job = self._named.get(name)
        if job is None or job.key != key:
            if job:
                self.on_replace()
            self.drop(name)
            job = self._named[name] = Job(name, key, work)
        return job

    def resume(self, job: Job[T], work: Callable[[Job[T]], T]) -> None:
        """Follow a cancelled job with one whose `partial` starts with what was ready."""
        if self._named.get(job.name) is job:
            self._named[job.name] = Job(job.name, job.key, work, job.partial)

    def is_cancelled(self, name: str) -> bool:
        return name in self._named and self._named[name].cancel.is_set()

    def drop(self, name: str) -> None:
        if job := self._named.pop(name, None):
            job.cancel.set()

    def drop_all_but(self, names: Iterable[str]) -> None:
        for name in self._named.keys() - names:
            self.drop(name)


def jobs() -> Jobs:
    if "jobs" not in st.session_state:
        st.session_state.jobs = Jobs()
    return st.session_state.jobs


def in_background(
    name: str,
    key: Hashable,
    work: Callable[[Job[T]], T],
    show_partial: Callable[[list[Any]], None] | None = None,
    resumes: bool = False,
) -> T | None:
    """Return `work(job)`, done once for each `key`, or None while it goes on or if the user cancelled it.

    `work` must not call Streamlit. What it raises is raised here. `show_partial` draws `job.partial`
    while the work goes on and after a cancel. Work that `resumes` goes on from `job.partial`.
    """
    job, place = jobs().get(name, key, work), st.container()
    if job.ends_quietly():
        return job.result()
    with place:
        show_status(job, work if resumes else None)
        if show_partial and job.partial:
            show_provisional()
            show_partial(job.partial.copy())
    return None


def waiting_for(name: str, key: Hashable, work: Callable[[Job[T]], T]) -> T | None:
    """Like `in_background`, but None only if it was cancelled. The rest of the page stays as it was, dimmed.

    This is for reading and cleaning, where the controls that the user is working with must not go away.
    """
    job, place = jobs().get(name, key, work), st.empty()
    if not job.ends_quietly():
        with place:
            bar = _row_with_cancel(job).empty()
        while not job.is_over(REFRESH_SECONDS):
            bar.progress(job.fraction, literal(job.stage))
    if job.cancel.is_set():
        with place:
            show_status(job)
        return None
    place.empty()
    return job.result()


def show_status(job: Job[T], rest: Callable[[Job[T]], T] | None = None) -> None:
    """Draw the progress and Cancel or, after a cancel, an offer to start again or to do the `rest`."""
    if job.cancel.is_set():
        row = st.container(horizontal=True, vertical_alignment="center")
        row.markdown(":material/stop_circle: Cancelled.", width="content")
        if rest and job.partial:
            row.button("Resume", key=f"again-{job.name}", on_click=jobs().resume, args=(job, rest))
        else:
            row.button("Start again", key=f"again-{job.name}", on_click=jobs().drop, args=(job.name,))
        return
    shown = len(job.partial)
    next_preview = time.monotonic() + PREVIEW_SECONDS * bool(shown)
    # Once the page is drawn, each look waits until the next, so that the end is seen the moment it comes.
    waits = chain([0.0], repeat(REFRESH_SECONDS))

    def watch() -> None:
        st.progress(job.fraction, literal(job.stage))
        if job.is_over(next(waits)) or (len(job.partial) > shown and time.monotonic() > next_preview):
            st.rerun()

    with _row_with_cancel(job):
        st.fragment(watch, run_every=REFRESH_SECONDS)()


def show_provisional() -> None:
    """Go above every partial result, also after a cancel."""
    st.markdown(":orange-badge[Provisional] What follows is from only part of the work, and may change.")


def _row_with_cancel(job: Job[Any]) -> DeltaGenerator:
    """Return the place for the progress bar."""
    row = st.container(horizontal=True, vertical_alignment="center")
    bar = row.container()
    row.button("Cancel", key=f"cancel-{job.name}", on_click=job.stop)
    return bar
