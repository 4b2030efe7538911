"""What the card is made from."""

from dataclasses import dataclass

from snapviz.api.run import Run
from snapviz.checks.overlap import Overlap, overlap_behind
from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow
from snapviz.explain.headline import caveats
from snapviz.explain.sentences import sentence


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
        asked = run.settings.among([row.treatment, *row.held_fixed], row.outcome) if row else "all"
        return cls(run.headline_for(row), row, run.table, run.overlap(row), asked, run)

    @classmethod
    def of_row(cls, row: EffectRow, table: Table | None, asked: str) -> "Answer":
        overlap = overlap_behind(row, table) if table else None
        return cls(
            " ".join([sentence(row, table), *caveats(row, asked, overlap)]), row, table, overlap, asked
        )
