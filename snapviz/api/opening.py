"""The one opener of demos, files, saved runs and DAGs, for Python, the command line and the app."""

import io
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from snapviz.analysis.settings import Question
from snapviz.analysis.source import Source
from snapviz.data.demos import DEMOS, Demo, random_demo
from snapviz.data.options import AUTOMATIC, ReadOptions
from snapviz.data.prepare import Data, as_parsed, prepare
from snapviz.data.read import read_bytes
from snapviz.data.read.parsed import Parsed
from snapviz.data.table import Table
from snapviz.errors import SnapvizError, unknown_name
from snapviz.export.saved import archive
from snapviz.export.saved.records import Saved
from snapviz.graph.formats.api import MOST_CHARACTERS, parse_drawing
from snapviz.graph.formats.text import Drawing
from snapviz.graph.mixed import Graph
from snapviz.progress import SILENT, Progress

RANDOM = "random"
ROWS, NODES, SEEDS = range(20, 100_001), range(4, 5001), range(2**31)
MOST_SIMULATED_CELLS = 20_000_000


@dataclass(frozen=True)
class DemoChoice:
    """A demo. The other fields matter for simulated ones, where None means the demo's own value."""

    name: str
    oracle: bool = False
    rows: int | None = None
    seed: int | None = None
    nodes: int | None = None  # of the random graph

    @cached_property
    def demo(self) -> Demo:
        if self.name not in DEMOS:
            raise unknown_name(self.name, DEMOS, "demo")
        for what, value, allowed in (
            ("number of rows", self.rows, ROWS),
            ("number of variables", self.nodes, NODES),
            ("seed", self.seed, SEEDS),
        ):
            if value is not None and value not in allowed:
                raise SnapvizError(f"A demo's {what} must be from {allowed[0]:,} to {allowed[-1]:,}.")
        return random_demo(**self.graph_arguments) if self.graph_arguments else DEMOS[self.name]

    @property
    def graph_arguments(self) -> dict:
        """What `random_demo` needs, if this is a random graph other than the usual one."""
        chosen = {"nodes": self.nodes, "seed": self.seed} if self.name == RANDOM else {}
        return {name: value for name, value in chosen.items() if value is not None}

    @property
    def sample_arguments(self) -> tuple[int, int]:
        return self.rows or self.demo.rows, self.demo.seed if self.seed is None else self.seed

    @property
    def title(self) -> str:
        return self.demo.title

    @cached_property
    def frame(self) -> pd.DataFrame:
        model = self.demo.model
        if model is None:
            return self.demo.frame
        rows, seed = self.sample_arguments
        if rows * len(model.dag.nodes) > MOST_SIMULATED_CELLS:
            raise SnapvizError(f"A demo may have {MOST_SIMULATED_CELLS:,} cells at most. Choose fewer rows.")
        return model.sample(rows, seed)


@dataclass(eq=False)
class Upload:
    """A table or a saved run from the user's computer."""

    name: str
    raw: bytes = field(repr=False)
    _last: tuple[ReadOptions, Parsed] | None = field(default=None, repr=False)

    @property
    def title(self) -> str:
        return self.name

    @property
    def is_saved_run(self) -> bool:
        return archive.is_saved_run(self.name, self.raw)

    def parsed(self, options: ReadOptions) -> Parsed:
        """Parse the file, again only if an option for parsing has changed."""
        if self._last is None or self._last[0] != options.for_parsing:
            self._last = options.for_parsing, read_bytes(self.raw, self.name, options.for_parsing)
        return self._last[1]


class GraphFile(NamedTuple):
    """A file that holds a DAG, for the oracle."""

    path: str


Choice = DemoChoice | Upload | GraphFile | Source | Graph | Data


@dataclass(frozen=True, eq=False)
class Dataset:
    """What was opened, with the settings to start from, which a demo or a saved run brings along."""

    source: Source
    options: ReadOptions = AUTOMATIC
    settings: dict[str, Any] = field(default_factory=dict)
    parsed: Parsed | None = None  # a user's table, before cleaning
    saved: Saved | None = None


def open_data(
    choice: Choice,
    options: ReadOptions | None = None,
    targets: Iterable[str] = (),
    progress: Progress = SILENT,
) -> Dataset:
    """Read, and clean for these targets. Without `options`, a demo is read in its own way."""
    dataset = _open(choice, options, targets, progress)
    return replace(dataset, source=dataset.source.for_targets(targets)) if targets else dataset


def _open(choice: Choice, options: ReadOptions | None, targets: Iterable[str], progress: Progress) -> Dataset:
    match choice:
        case Source():
            return Dataset(choice)
        case Table():
            return Dataset(Source(choice))
        case Graph():
            return Dataset(Source(choice, truth=choice))
        case GraphFile(path):
            graph, marked = _read_graph(path)
            return Dataset(Source(graph, truth=graph), settings={"targets": marked} if marked else {})
        case DemoChoice():
            demo, options = choice.demo, options or choice.demo.options
            if choice.oracle and demo.truth is None:
                raise SnapvizError(f"The true graph of '{choice.name}' is not known, so it has no oracle.")
            data = demo.truth if choice.oracle and demo.truth else prepare(choice.frame, targets, options)
            question = None if demo.question is None else Question(**demo.question)
            settings = {"targets": demo.targets, "knowledge": demo.knowledge, "question": question}
            return Dataset(Source(data, demo.truth), options, settings)
    if found := _saved_run(choice):
        return Dataset(found.result.source, settings=vars(found.result.settings), saved=found)
    options = options or AUTOMATIC
    progress.update("Reading the data", 0.1)
    parsed = choice.parsed(options) if isinstance(choice, Upload) else as_parsed(choice, options)
    progress.update("Cleaning the table", 0.6)
    return Dataset(Source(prepare(parsed, targets, options)), options, parsed=parsed)


def _saved_run(choice: Choice) -> Saved | None:
    if isinstance(choice, Upload):
        return archive.read(io.BytesIO(choice.raw), choice.name) if choice.is_saved_run else None
    if isinstance(choice, str | os.PathLike) and archive.is_saved_run(os.fspath(choice), _head(Path(choice))):
        return archive.read_file(choice)
    return None


def _head(path: Path) -> bytes:
    """Return the start of a file, but not of a pipe, which can be read only once. Readers report faults."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(archive.HEAD_BYTES)
    return b""


def _read_graph(path: str) -> Drawing:
    try:
        with Path(path).open(encoding="utf-8") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise SnapvizError(
            f"Cannot read '{path}': {cause}. Give a DAGitty or Tetrad file, or an edge list."
        ) from None
    return parse_drawing(text)
