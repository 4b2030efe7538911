"""The `snapviz` command, except that work is held at a point for as long as a file of that name exists.

Work that is merely long may end before a test on a busy machine comes to look at it.
"""

import time
from concurrent.futures import Future
from pathlib import Path
from unittest.mock import patch

from snapviz.analysis import pipeline
from snapviz.analysis.answers import Answers
from snapviz.cli.main import main
from snapviz.jit import kernels
from snapviz.ui import data, jobs, requests


def hold(owner, name, point, wait=lambda: time.sleep(0.02)):
    function = getattr(owner, name)

    def held(*arguments, **keywords):
        # A file with words in it holds only the calls that mention them.
        while (words := read(point)) is not None and words in repr(arguments[1:2]):
            wait()
        return function(*arguments, **keywords)

    setattr(owner, name, held)


def read(point):
    try:
        return Path(point).read_text()
    except FileNotFoundError:
        return None


def compile_for_ever():
    """Wait as a kernel does whose code never comes, and leave a file once that is cancelled."""
    try:
        with patch.multiple(kernels, order=lambda *_, **__: Future(), share_done=lambda: 0.25):
            kernels.kernel(never_compiled)(0)
    finally:
        Path("stopped").touch()


def stay_quiet(job, ends_quietly=jobs.Job.ends_quietly):
    """While there is a file "quiet", the time before a progress bar does not run out."""
    while read("quiet") is not None and not job.is_over(0.02):
        pass
    return ends_quietly(job)


def never_compiled(number):
    pass


if __name__ == "__main__":
    hold(requests, "open_data", "reading")
    hold(data, "prepare", "cleaning")
    hold(pipeline, "snap", "searching")
    hold(Answers, "rows", "estimating")
    hold(Answers, "checked", "compiling", compile_for_ever)
    jobs.Job.ends_quietly = stay_quiet
    raise SystemExit(main())
