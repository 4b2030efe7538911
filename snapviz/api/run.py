"""`snapviz.run`, and the Run that it returns."""

import io
import os
from collections.abc import Iterable
from dataclasses import replace
from threading import Event
from typing import Any

from snapviz.analysis.doubts import check_doubts
from snapviz.analysis.pipeline import analyse
from snapviz.analysis.result import Result
from snapviz.analysis.settings import checked_settings
from snapviz.api.opening import Choice, open_data
from snapviz.data.options import ReadOptions
from snapviz.export.files import writing
from snapviz.export.html import notebook_html, to_html
from snapviz.export.saved import archive
from snapviz.export.saved.records import Saved
from snapviz.graph.mixed import Graph
from snapviz.progress import SILENT, Progress, Report


class Run(Result):
    """A result that can be set beside SNAP as published, saved and shown."""

    _published: "Run | None" = None

    @classmethod
    def of(cls, result: Result, published: Result | None = None) -> "Run":
        run = cls.__new__(cls)
        vars(run).update(vars(result), _published=published and cls.of(published))
        return run

    @property  # on Python 3.11, a cached_property would hold one lock for all runs during the search
    def published(self) -> "Run":
        """The same run without the audit: SNAP as published. It is made on first use."""
        return self.find_published()

    def find_published(self, progress: Progress = SILENT) -> "Run":
        """Return `published`, with progress and cancelling if it has yet to be made."""
        if self.settings.audit and self._published is None:
            result = analyse(self.source, replace(self.settings, audit=False), progress)
            vars(self)["_published"] = Run.of(result)
        return self._published or self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole run, including the table, to one file that `snapviz.load` opens.

        If writing fails, a file already at `path` is left as it was.
        """
        with writing(path) as file:
            archive.write(self._saved(), file)

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        file = io.BytesIO()
        archive.write(self._saved(), file)
        return file.getvalue()

    def to_html(self) -> str:
        """One offline page with the player, the explanations and the effects, but no rows of data."""
        return to_html(self)

    def _repr_html_(self) -> str:
        return notebook_html(self)

    def _saved(self) -> Saved:
        return Saved(self, self.published if self.settings.audit else None)


def run(
    data: Choice,
    targets: Iterable[str],
    k: int | None = 2,
    audit: bool = True,
    test: str = "auto",
    alpha: float = 0.05,
    knowledge: Any = None,
    seed: int = 0,
    *,
    options: ReadOptions | None = None,
    truth: Graph | None = None,
    max_tests: int | None = None,
    progress: Report | None = None,
    cancel: Event | None = None,
) -> Run:
    """Find the part of the causal graph that matters to the targets, and their effects on each other.

    `data` is a DataFrame, a path, or a DAG, which stands for perfect tests (the oracle) and needs no audit.
    `audit=False` is the paper: SNAP(∞) if `k` is None, and otherwise SNAP(k), then PC on the survivors.
    `progress(stage, fraction)` is called during long work, and setting `cancel` raises `Cancelled`.
    docs/python.md describes every argument.
    """
    settings = checked_settings(targets, k, audit, test, alpha, knowledge, seed, max_tests)
    watch = Progress(progress, cancel)
    source = open_data(data, options, settings.targets, watch).source
    check_doubts(source.table, settings.targets, watch)
    return Run.of(
        analyse(replace(source, truth=truth) if truth and source.table else source, settings, watch)
    )


def load(path: str | os.PathLike[str]) -> Run:
    """Reopen a saved run without searching again."""
    return Run.of(*archive.read_file(path))
