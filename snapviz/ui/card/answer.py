"""What the card is made from."""

from dataclasses import dataclass, replace

from snapviz.api.run import Run
from snapviz.checks.overlap import Overlap, overlap_behind
from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow
from snapviz.explain.headline import caveats, failure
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
        single = row is not None and not row.held_fixed
        asked = population(run.settings, (row.treatment, row.outcome)) if row and single else "all"
        if row is None or row == run.main_row:
            return cls(run.headline, row, run.table, run.overlap(), asked, run)
        answer, check = cls.of_row(row, run.table, asked), run.checked()
        against = ["This is not audited."] * bool(run.table and not run.trace.audit)
        against += [failure(check, matters=True)] if check and not check.passed else []
        return replace(answer, headline=" ".join([answer.headline, *against]), run=run)

    @classmethod
    def of_row(cls, row: EffectRow, table: Table | None, asked: str) -> "Answer":
        overlap = overlap_behind(row, table) if table else None
        return cls(
            " ".join([sentence(row, table), *caveats(row, asked, overlap)]), row, table, overlap, asked
        )
