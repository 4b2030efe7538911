"""`snapviz.run`, and the Run that it returns."""

import io
import os
from collections.abc import Iterable
from dataclasses import replace
from threading import Event
from typing import TYPE_CHECKING, Any

from snapviz.analysis.doubts import check_doubts
from snapviz.analysis.pipeline import Searched, analyse
from snapviz.analysis.result import Result
from snapviz.analysis.settings import Question, Settings, checked_settings
from snapviz.api.opening import Choice, open_data
from snapviz.checks.hints import Hint
from snapviz.data.options import ReadOptions
from snapviz.effects.methods import check_population
from snapviz.errors import SnapvizError, as_names, unknown_name
from snapviz.export.files import writing
from snapviz.export.html import notebook_html, to_html
from snapviz.export.report import to_report
from snapviz.export.saved import archive
from snapviz.export.saved.records import Saved
from snapviz.graph.mixed import Graph, Nodes, require_graph
from snapviz.progress import SILENT, Progress, Report
from snapviz.stats.doubly_robust.weighting import Population

if TYPE_CHECKING:
    from pyvis.network import Network


class Run(Result):
    """A result that can be set beside SNAP as published, saved and shown."""

    _published: "Run | None" = None

    @classmethod
    def of(cls, result: Result, published: Result | None = None) -> "Run":
        run = cls.__new__(cls)
        vars(run).update(vars(result), _published=published and cls.of(published))
        return run

    def __reduce__(self) -> tuple:
        """Leave behind what has been worked out so far, which cannot be pickled and is made again."""
        return Run.of, (Result(self.settings, self.source, self.trace, self.rows), self._published)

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

    def accept(self, hint: Hint, *, progress: Report | None = None, cancel: Event | None = None) -> "Run":
        """Return a new run, in whose background knowledge the hint's edge is required."""
        if not isinstance(hint, Hint):
            raise SnapvizError("To accept a hint, pass one of run.hints(), or run.hint(a, b).")
        if not hint:
            raise SnapvizError(f"{hint} If you know the direction, require it as background knowledge.")
        knowledge = self.settings.knowledge.adding("required", [hint.edge])
        return run_with(
            self.source, replace(self.settings, knowledge=knowledge), None, None, progress, cancel
        )

    def save(self, path: str | os.PathLike[str], *, source: bool | None = None) -> None:
        """Write the whole run, including the table, to one file that `snapviz.load` opens.

        The source file goes along if it tells no more than the table, unless `source` says otherwise.
        If writing fails, a file already at `path` is left as it was.
        """
        with writing(path) as file:
            archive.write(self._saved(), file, source)

    def to_bytes(self, *, source: bool | None = None) -> bytes:
        """What `save` writes."""
        file = io.BytesIO()
        archive.write(self._saved(), file, source)
        return file.getvalue()

    def to_html(self) -> str:
        """One offline page with the player, the explanations and the effects, but no rows of data."""
        return to_html(self)

    def to_pyvis(self) -> "Network":
        """The whole graph as a pyvis network, whose pages work offline."""
        from snapviz.export.network import to_pyvis  # pyvis imports IPython, which is slow

        return to_pyvis(self)

    def report(self, cells: bool = False) -> str:
        """One offline page to print. With `cells`, it gives the values that the reading options name."""
        return to_report(self, cells)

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
    return run_with(data, settings, options, truth, progress, cancel)


def ask(
    data: Choice,
    treatment: str,
    outcome: str,
    before: Nodes = (),
    after: Nodes = (),
    randomised: bool = False,
    among: Population = "all",
    by: str | None = None,
    instruments: Nodes = (),
    *,
    options: ReadOptions | None = None,
    truth: Graph | None = None,
    progress: Report | None = None,
    cancel: Event | None = None,
    **settings: Any,
) -> Run:
    """Say what the treatment does to the outcome, given that it came first.

    `before` and `after` name columns that came before and after the treatment; the graph places the rest.
    `randomised` says that nothing causes the treatment. `among="treated"` gives the effect on the treated.
    `by` names an earlier column, whose groups each get an effect in `groups`.
    `instruments` name columns that move the treatment, and reach the outcome only through it.
    The other arguments are those of `run`.
    """
    for role, name in {"treatment": treatment, "outcome": outcome}.items():
        if len(as_names(name)) != 1:
            raise SnapvizError(f"A question has one {role}. Give one column's name, not {name!r}.")
    known = vars(Settings(())).keys() - {"targets", "question"}
    for name in settings.keys() - known:
        raise unknown_name(name, known, "setting")
    earlier, later, used = (tuple(as_names(names)) for names in (before, after, instruments))
    question = Question(earlier, later, randomised, among, by, used)
    asked = Settings((*as_names(treatment), *as_names(outcome)), question=question, **settings)
    return run_with(data, asked, options, truth, progress, cancel)


def run_with(
    data: Choice,
    settings: Settings,
    options: ReadOptions | None = None,
    truth: Graph | None = None,
    progress: Report | None = None,
    cancel: Event | None = None,
    searched: Searched | None = None,
    earlier: Result | None = None,
) -> Run:
    """What `run` and `ask` come down to, for callers that hold Settings.

    `earlier` is a search of the same data. What the settings leave as it was is not done again.
    """
    if earlier and earlier.settings.targets == settings.targets:
        data = earlier.source  # which is clean for these targets, and whose estimates are remembered
    settings, watch = checked_settings(**vars(settings)), Progress(progress, cancel)
    if truth is not None:
        require_graph(truth, "truth")
    source = open_data(data, options, settings.targets, watch).source
    if question := settings.question:
        for name in set(question.before + question.after + question.instruments).difference(source.choices):
            raise unknown_name(name, source.choices)
        for name in question.instruments:
            if source.table is None or not settings.audit:
                raise SnapvizError("An instrument needs a table and the audit. Leave out instruments.")
            source.table.index(name)  # says why, if it was set aside
        if question.by is not None:
            source.check(question.by)
        if question.among != "all":
            check_population(source.table, settings.targets[:1], default=settings.audit)
    check_doubts(source.table, settings.targets, watch)
    source = replace(source, truth=truth) if truth and source.table else source
    result = analyse(source, settings, watch, searched, earlier)
    result.checked(watch)
    if question and question.by is not None:
        result.by(question.by)  # so that a later column is refused at once
    return Run.of(result)


def load(path: str | os.PathLike[str]) -> Run:
    """Reopen a saved run without searching again."""
    return Run.of(*archive.read_file(path))
