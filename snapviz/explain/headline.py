"""The answer to the question that was asked, with whatever is known against it."""

from collections.abc import Collection, Iterable

from snapviz.checks.model import ModelCheck
from snapviz.checks.overlap import Overlap
from snapviz.data.table import Table
from snapviz.effects.estimate.estimator import DOUBLY_ROBUST
from snapviz.effects.rows import EffectRow, If
from snapviz.explain.fate import final_graph
from snapviz.explain.sentences import WHOSE, sentence
from snapviz.graph.knowledge import Knowledge
from snapviz.trace.record import Trace
from snapviz.words import counted, listed


def headline_of(
    row: EffectRow | None,
    table: Table | None,
    trace: Trace,
    check: ModelCheck | None,
    overlap: Overlap | None,
    asked: str,
) -> str:
    """`asked` says whose average effect was asked for."""
    sentences = [] if row is None else [sentence(row, table)]
    if row and row.among != asked and row.model == DOUBLY_ROBUST:
        whom = "everyone" if asked == "all" else WHOSE[asked]
        sentences.append(f"The groups overlap too little to give an average over {whom}.")
    if overlap and (apart := overlap.unbalanced):
        sentences.append(
            f"Overlap is poor: even after weighting, the groups differ in {listed(apart, most=3)}."
        )
    if table and not trace.audit:
        sentences.append("This is not audited, so a confounder may have been missed.")
    if check and not check.passed:
        sentences.append(_failure(check))
    if row is None or row.method != "safe set":
        kept = len(final_graph(trace).nodes)
        sentences.append(
            f"{kept:,} of {counted(len(trace.names), 'variable')} {'matters' if kept == 1 else 'matter'}."
        )
    return " ".join(sentences)


def clearness(row: EffectRow) -> tuple[bool, float]:
    """Rank one pair's contrasts: a whole scale before single levels, then by distance from zero."""
    told = row.reading(If.FIRST) or (row.reading(If.EDGE) if row.status == "no_path" else None)
    value = abs(told.estimate) if told else max(map(abs, row.possible), default=0.0)
    width = told.ci_high - told.ci_low if told else (row.ci_high or 0) - (row.ci_low or 0)
    return row.outcome_level is None, round(value / width, 6) if width else 0.0


def uses_of(rows: Iterable[EffectRow], kept: Collection[str], knowledge: Knowledge) -> dict[str, str]:
    """Return a sentence for each column that is not kept, and is adjusted for all the same."""
    uses: dict[str, str] = {}
    for row in rows:
        x, y = row.treatment, row.outcome
        for name in set(row.adjustment_set or ()).difference(kept, uses):
            if knowledge.earlier(name, x):
                reason = f"it is known to come before {x}"
            elif knowledge.earlier(x, y):
                reason = f"the data suggest that it does not follow {x}"
            else:
                reason = f"together, the dropped variables that do not follow {x} still bear on {y}"
            uses[name] = (
                f"The estimate of {x} on {y} adjusts for {name} all the same: {reason}, and a confounder can "
                "be too weak to earn an edge."
            )
    return uses


def _failure(check: ModelCheck) -> str:
    if check.flaw:
        return "The model check fails: the graph contradicts itself."
    if check.contradictions:
        return "The model check fails: the data contradict the graph."
    return "The model check fails: some relations are far from linear."
