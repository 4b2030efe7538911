"""The parts of a headline: which contrast to tell, and whatever is known against the answer."""

from collections.abc import Collection, Iterable

from snapviz.checks.model import ModelCheck
from snapviz.checks.overlap import Overlap
from snapviz.data.table import Table
from snapviz.effects.estimate.estimator import DOUBLY_ROBUST
from snapviz.effects.rows import EffectRow, If
from snapviz.explain.hidden import suspicion
from snapviz.explain.instruments import instrument_caveats
from snapviz.explain.sentences import WHOSE, sentence
from snapviz.graph.knowledge import Knowledge
from snapviz.words import counted, listed, percent

FEW_TIMED = 4  # to rest on a failed graph for the timing of more columns is no comfort


def row_sentences(row: EffectRow, table: Table | None, asked: str, overlap: Overlap | None) -> list[str]:
    """The row's sentence, and whatever is known against it without a run."""
    against = [*suspicion(row, table), *caveats(row, asked, overlap), *instrument_caveats(row, table)]
    return [sentence(row, table), *_only_reference(row, table), *against]


def _only_reference(row: EffectRow, table: Table | None) -> list[str]:
    """Against a rare first level nothing is clear, however much the others differ among themselves."""
    if table is None or row.ci_low is None or row.ci_high is None or not row.ci_low < 0 < row.ci_high:
        return []
    levels = table.levels[index := table.index(row.treatment)] or ()
    count = int((table.values[:, index] == 0).sum())
    if len(levels) < 3 or count * len(levels) >= table.rows / 2:
        return []
    return [
        f"Each level is compared only with {levels[0]}, which has just {counted(count, 'row')}, "
        "so the others may still differ."
    ]


def caveats(row: EffectRow, asked: str, overlap: Overlap | None) -> list[str]:
    """Say where like was not compared with like. `asked` says whose average effect was asked for."""
    sentences = []
    if row.among != asked and row.model == DOUBLY_ROBUST:
        whom = "everyone" if asked == "all" else WHOSE[asked]
        sentences.append(f"The groups overlap too little to give an average over {whom}.")
    if overlap and (apart := overlap.unbalanced):
        sentences.append(
            f"Overlap is poor: even after weighting, the groups differ in {listed(apart, most=3)}."
        )
    elif overlap and overlap.poor:
        sentences.append(
            f"Overlap is poor: {percent(overlap.unmatched)} of the rows have no match in another group."
        )
    return sentences


def failure(check: ModelCheck, timed: Collection[str] | None) -> str:
    """`timed` are the columns whose timing is all that the answer takes from the graph, if that is all."""
    fault = "some relations are far from linear"
    if check.flaw or check.contradictions:
        fault = "the graph contradicts itself" if check.flaw else "the data contradict the graph"
    if timed is not None and len(timed) <= FEW_TIMED:
        only = f"rests on the graph only for the timing of {listed(sorted(timed))}"
        fault += f", but this answer {only if timed else 'does not rest on the graph'}"
    return f"The model check fails: {fault}."


def clearness(row: EffectRow) -> tuple[bool, float]:
    """Rank one pair's contrasts: a whole scale before single levels, then by distance from zero."""
    told = row.reading(If.FIRST) or (row.reading(If.EDGE) if row.status == "no_path" else None)
    value = abs(told.estimate) if told else max(map(abs, row.possible), default=0.0)
    width = told.ci_high - told.ci_low if told else (row.ci_high or 0) - (row.ci_low or 0)
    return row.outcome_level is None, round(value / width, 6) if width else 0.0


def uses_of(
    rows: Iterable[EffectRow], kept: Collection[str], knowledge: Knowledge, within: bool
) -> dict[str, str]:
    """Return a sentence for each column that is not kept, and is adjusted for all the same.

    `within` says that the search saw rows less their groups or their past.
    """
    missed = "a confounder can be too weak to earn an edge"
    if within:
        missed = "the search saw only what changes between neighbouring rows, so a steady cause earns no edge"
    uses: dict[str, str] = {}
    for row in rows:
        x, y = row.treatment, row.outcome
        for name in set(row.instrument.covariates if row.instrument else row.adjustment_set or ()).difference(
            kept, uses
        ):
            if knowledge.earlier(name, x):
                reason = f"it is known to come before {x}"
            elif knowledge.earlier(x, y):
                reason = f"the data suggest that it does not follow {x}"
            else:
                reason = f"together, the dropped variables that do not follow {x} still bear on {y}"
            uses[name] = (
                f"The estimate of {x} on {y} adjusts for {name} all the same: {reason}, and {missed}."
            )
    return uses
