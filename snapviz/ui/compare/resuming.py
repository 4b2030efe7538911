"""A comparison that is drawn as it comes, stays whole when it is cancelled, and can go on from there."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from snapviz.parallel import SHARED
from snapviz.ui.jobs import Job, jobs, show_provisional, show_status

LAST_WORD_SECONDS = 2.0  # a cancelled comparison hands over what it has as soon as its workers notice


def show_resumably(
    name: str, key: Hashable, compute: Callable[..., Any], draw: Callable[[Any, bool], None]
) -> None:
    """Call `draw(result, draft)`. A result is a draft while more is being computed."""

    def work(job: Job[Any]) -> Any:
        watch = {"progress": job.report, "cancel": job.cancel, "partial": job.partial.append}
        return compute(runner=SHARED, resume=job.partial[-1] if job.partial else None, **watch)

    job, status = jobs().get(name, key, work), st.container()
    if job.ends_quietly():
        draw(job.result(), False)
        return
    if cancelled := job.cancel.is_set():
        job.finished.wait(LAST_WORD_SECONDS)
    with status:
        show_status(job, work)
        if job.partial:
            show_provisional()
    if job.partial:
        draw(job.partial[-1], not cancelled)
