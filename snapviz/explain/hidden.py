"""The evidence for or against a hidden common cause, in a sentence."""

from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow, Ground, If
from snapviz.explain.sentences import amount
from snapviz.words import listed

# x and y are the row's treatment and outcome, w its witnesses.
_SENTENCES = {
    Ground.WITNESS: "A hidden cause is ruled out: {w} move{s} {x}, and reach{es} {end} only through it.",
    Ground.RANDOMISED: "A hidden cause is ruled out by design: {x} is stated to be randomised, or otherwise "
    "to have no cause.",
    Ground.ORDER: "No hidden cause could change this: {y} is known to come first.",
    Ground.NO_PATH: "No hidden cause could change this: whatever is hidden, the tests suggest no path from "
    "{x} to {y}.",
    Ground.GRAPH: "The estimate allows for the hidden causes that the graph shows. It rests on there being "
    "no others.",
    Ground.INSTRUMENT: "Hidden causes of {x} and {y} do no harm, if {w} reach{es} {y} only through {x} and "
    "share{s} no hidden cause with it. The data cannot confirm that.",
    Ground.EXPERIMENT: "A hidden cause is ruled out: the rows in which an experiment set {x} give the same "
    "answer.",
    Ground.EXPERIMENT_DIFFERS: "A hidden cause is suspected: where an experiment set {x}, {y} follows it "
    "otherwise than elsewhere. An experiment that moved more than {x} would look the same.",
    Ground.NO_WITNESS: "A hidden cause is possible. To rule one out takes something that is known to move "
    "{x}, and that reaches {y} only through it.",
    Ground.WEAK_WITNESS: "A hidden cause is possible. To rule one out takes something that moves {x} "
    "strongly, and {y} only through it: {w} fall{s} short.",
    Ground.MISFIT: "A hidden cause is possible: the graph would rule one out, but it fails the model check.",
    Ground.UNEXAMINED: "A hidden cause is possible: this answer assumes none, without having looked.",
    Ground.BETTER_FIT: "A hidden cause is suspected: the data fit better if something unmeasured moves "
    "{shared}.",
    Ground.FACTORS: "A hidden cause is suspected: {shared} move together, as if they measured the same "
    "unseen things.",
    Ground.OPEN_PATH: "A hidden cause moves {shared}, and no adjustment can allow for it.",
}
_WITH_WITNESS = {
    Ground.NO_PATH: "No hidden cause could change this: the way that {x} and {y} move with {w} leaves "
    "no room for a path from {x} to {y}.",
    Ground.BETTER_FIT: "A hidden cause of {shared} is suspected: {w} move{s} one of them, and the other "
    "does not follow.",
}


def evidence_sentence(row: EffectRow) -> str:
    """Give the verdict, and the reason for it.

    >>> from snapviz.effects.rows import Evidence
    >>> evidence = Evidence(Ground.WITNESS, ("supply",))
    >>> evidence_sentence(EffectRow("dose", "response", "per unit", "identified", evidence=evidence))
    'A hidden cause is ruled out: supply moves dose, and reaches response only through it.'
    """
    ground, witnesses = row.evidence.ground, row.evidence.witnesses
    one = len(witnesses) == 1
    return (_WITH_WITNESS.get(ground, _SENTENCES[ground]) if witnesses else _SENTENCES[ground]).format(
        x=row.treatment,
        y=row.outcome,
        end=f"{step}, the way to {row.outcome}," if (step := row.evidence.through) else row.outcome,
        w=listed(witnesses, most=3),
        s="s" * one,
        es="es" * one,
        shared=listed(next(iter(row.evidence.shared), (row.treatment, row.outcome)), most=4),
    )


def suspicion(row: EffectRow, table: Table | None) -> list[str]:
    """What a headline says where hidden causes change the answer. A user's graph has its own sentence."""
    if row.status == "not_identified" and row.evidence.ground in (Ground.WITNESS, Ground.NO_PATH):
        does = "does" if row.evidence.ground is Ground.WITNESS else "does not"
        claim = f"{row.treatment} {does} affect {row.outcome}"
        return [f"Once hidden causes are allowed for, the tests suggest that {claim}."]
    if row.evidence.ground not in (Ground.BETTER_FIT, Ground.FACTORS, Ground.EXPERIMENT_DIFFERS):
        return []
    text = f"A hidden cause of {listed(row.evidence.shared[0], most=3)} is suspected"
    if table is None or not (other := row.reading(If.HIDDEN)):
        return [f"{text}."]
    if other.ci_low == other.ci_high:
        return [f"{text}, and with it there may be no effect."]
    size = amount(row, table, other.estimate, other.ci_low, other.ci_high)
    by = "by the experiments alone" if row.evidence.ground is Ground.EXPERIMENT_DIFFERS else "with it"
    # The sentence before may tell of a curve, in other units.
    x = row.treatment
    per = "" if table.is_categorical(x) else " per unit" + f" of {table.label(x)}" * (x in table.logged)
    return [f"{text}, and {by} the effect{per} is {size}."]
