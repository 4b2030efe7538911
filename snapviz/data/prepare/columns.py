"""The columns of a table while they are being cleaned, with all that has been learnt about them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from snapviz.data.design import Design
from snapviz.data.doubts import Doubt
from snapviz.data.notices import Notice, Topic
from snapviz.data.table import Levels
from snapviz.stats.levels import by_frequency

SAMPLE_ROWS = 5000
LEFT_OUT = Notice(Topic.LEFT_OUT, (), "it was left out by choice")


class Made(NamedTuple):
    """A column that the source does not have."""

    name: str
    values: np.ndarray
    levels: Levels = None


@dataclass(eq=False)
class Columns:
    """Every column of the source, by sorted name. `values` has NaN for gaps, and all NaN if unreadable."""

    names: list[str]
    values: np.ndarray
    levels: list[Levels]
    notices: list[Notice] = field(default_factory=list)
    shared: Mapping[str, Sequence[str]] = field(default_factory=dict)
    logged: tuple[str, ...] = ()
    set_aside: dict[str, Notice] = field(default_factory=dict)
    reserve: dict[str, Notice] = field(default_factory=dict)  # used only as targets
    gaps: dict[str, int] = field(default_factory=dict)
    ordered: set[str] = field(default_factory=set)
    dates: set[str] = field(default_factory=set)  # these hold days
    labels: set[str] = field(default_factory=set)  # these hold a code for each of many groups
    skipped: set[str] = field(default_factory=set)  # in these, a gap is an answer of its own
    gates: dict[str, str] = field(default_factory=dict)  # the column that says who skipped a question
    unanswered: dict[str, tuple[str, ...]] = field(default_factory=dict)  # levels that are gaps in a target
    dashes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # gaps that may be zeros
    made_from: dict[str, str] = field(default_factory=dict)
    exogenous: set[str] = field(default_factory=set)
    design: Design = field(default_factory=Design)
    doubts: list[Doubt] = field(default_factory=list)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[:, self.names.index(name)]

    def levels_of(self, name: str) -> Levels:
        return self.levels[self.names.index(name)]

    @property
    def usable(self) -> list[int]:
        unused = self.set_aside.keys() | self.reserve.keys()
        return [position for position, name in enumerate(self.names) if name not in unused]

    def is_nominal(self, position: int) -> bool:
        return len(self.levels[position] or ()) > 2 and self.names[position] not in self.ordered

    def amounts(self, rows: np.ndarray, positions: Sequence[int]) -> np.ndarray:
        """Return these cells for a rough look at how columns go together, whatever levels are called."""
        block = self.values[rows[:, None], np.array(positions, int)]
        for cells, position in zip(block.T, positions, strict=True):
            if self.is_nominal(position):
                cells[:] = by_frequency(cells)
        return block

    def tell(self, kind: Topic, names: Iterable[str], text: str, without_cells: str = "") -> None:
        self.notices.append(Notice(kind, names, text, without_cells=without_cells))

    def new_name(self, name: str, suffix: str = "'") -> str:
        while name in self.names or name in self.set_aside:
            name += suffix
        return name

    def derive(self, source: str, what: str, values: np.ndarray, levels: Levels = None) -> Made:
        """Name a column that holds a part of what `source` says. `add` puts it in."""
        name = self.new_name(f"{source} ({what})")
        self.made_from[name] = source
        return Made(name, values, levels)

    def add(self, made: Sequence[Made]) -> None:
        """Insert columns, all at once since it copies the table."""
        if not made:
            return
        self.gaps |= {new.name: count for new in made if (count := int(np.isnan(new.values).sum()))}
        every = [*zip(self.names, self.values.T, self.levels, strict=True), *made]
        names, vectors, levels = zip(*sorted(every, key=lambda column: column[0]), strict=True)
        self.names, self.values, self.levels = list(names), np.array(vectors, float).T, list(levels)

    def take(self, rows: np.ndarray) -> None:
        """Keep these rows, which may repeat."""
        self.values, self.design = self.values.T.take(rows, axis=1).T, self.design.take(rows)
        self.gaps = {name: count for name in self.gaps if (count := int(np.isnan(self[name]).sum()))}


def words_of(name: str) -> str:
    """
    >>> words_of("PatientID_2")
    'patient id 2'
    """
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub("([a-z])([A-Z])", r"\1 \2", name))).lower()


def some_rows(count: int) -> np.ndarray:
    """Return all rows, or a fixed sample that is enough to see any pattern worth acting on."""
    if count <= SAMPLE_ROWS:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, SAMPLE_ROWS, replace=False))


def scores_of(block: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Standardise by the rows `among`, with gaps at the mean and tails cut so that no single row decides."""
    seen = np.abs(block) < 1e100
    counts = np.maximum(seen[among].sum(axis=0), 1)
    scores = np.where(seen, block, 0.0)
    scores -= scores[among].sum(axis=0) / counts
    scores *= seen
    basis = scores[among]
    scores /= np.maximum(np.sqrt(np.einsum("ij,ij->j", basis, basis) / len(basis)), 1e-100)
    return scores.clip(-4, 4, out=scores)
