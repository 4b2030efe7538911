"""What the card is made from."""

from dataclasses import dataclass

from snapviz.api.run import Run
from snapviz.checks.overlap import Overlap, overlap_behind
from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow
from snapviz.explain.headline import headline_of
from snapviz.explain.sentences import sentence
from snapviz.ui.asking import population


@dataclass(frozen=True)
class Answer:
    headline: str
    row: EffectRow | None  # a single target has no effect to tell
    table: Table | None
    overlap: Overlap | None
    asked: str  # whose average effect was asked for
    run: Run | None = None  # there is none behind the user's own graph

    @classmethod
    def of_run(cls, run: Run, row: EffectRow | None) -> "Answer":
        asked = (
            population(run.settings, (row.treatment, row.outcome)) if row and not row.held_fixed else "all"
        )
        overlap = run.overlap(row)
        headline = headline_of(row, run.table, run.trace, run.checked(), overlap, asked)
        return cls(run.headline if row == run.main_row else headline, row, run.table, overlap, asked, run)

    @classmethod
    def of_row(cls, row: EffectRow, table: Table | None, asked: str) -> "Answer":
        return cls(sentence(row, table), row, table, overlap_behind(row, table) if table else None, asked)
