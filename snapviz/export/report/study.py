"""The report's account of what was asked, and of the data as they were read."""

from collections.abc import Collection, Iterator

import numpy as np

from snapviz.analysis.result import Result
from snapviz.data.notices import Topic
from snapviz.data.table import Table
from snapviz.data.unset import sometimes_set, unset
from snapviz.effects.rows import EffectRow
from snapviz.explain.sentences import WHOSE
from snapviz.export.markup import Html, bullets, facts, paragraph, table
from snapviz.export.private import FEWEST_ROWS, public_notices
from snapviz.export.script import cells_named
from snapviz.words import counted, listed, number

MOST_NAMES = 100
ON_ROWS = (Topic.LAYOUT, Topic.FILTER, Topic.ROWS, Topic.GAPS, Topic.EXPERIMENTS, Topic.UNRECORDED)
OPTIONS = {
    "types": "Type set by hand",
    "exclude": "Left out",
    "include": "The only columns used",
    "log": "Logarithms taken",
    "where": "Rows filtered on",
    "missing": "Values read as gaps in",
    "zero": "Values read as zero in",
    "fill": "Labels filled down in",
    "cluster": "Clustered by",
    "dates": "Order of dates",
    "copies": "Copied rows",
    "conditions": "Column of conditions",
    "sets": "Set from outside, by condition",
}


def names(columns: Collection[str]) -> str:
    return listed(columns, most=MOST_NAMES) if columns else ""


def question(run: Result, data: Table, row: EffectRow) -> Html:
    asked, known = run.settings.question, run.settings.knowledge
    x, y = row.treatment, row.outcome
    levels, logged = data.levels[data.index(x)], " of its logarithm" * (x in data.logged)
    change = f"from {levels[0]} to {row.level}" if levels else f"by one unit{logged}"
    measure = f"The mean of {data.label(y)}, in its own units"
    if row.outcome_level is not None:
        measure = f"The chance that {y} is {row.outcome_level}; differences are in percentage points"
    elif data.is_categorical(y):
        measure = f"The mean of {y} on its scale, where numbers count as themselves and words as a step each"
    edges = {"Required edges": known.required, "Forbidden edges": known.forbidden}
    return facts(
        [
            ("Cause", f"{x}, changed {change}"),
            ("Outcome", measure),
            ("Whose effect", _whose(run, row)),
            ("Design", _design(run, row)),
            ("Stated to be earlier", asked and names(asked.before)),
            ("Stated to be later", asked and names(asked.after)),
            ("Instruments", asked and names(asked.instruments)),
            ("Stated order", "; then ".join(names(tier) for tier in known.tiers if tier)),
            ("Stated to have no cause", names(known.exogenous)),
            *((title, names([f"{a} → {b}" for a, b in own])) for title, own in edges.items()),
        ]
    )


def _whose(run: Result, row: EffectRow) -> str:
    if row.instrument:
        return (
            f"Those whose {row.treatment} responds to {listed(row.instrument.names)} (local average effect)"
        )
    assert run.table is not None
    weighted = run.table.design.weights is not None and run.trace.audit is not None
    everyone = "the population that the weights stand for" if weighted else "all the rows that were analysed"
    term = {"all": "ATE", "treated": "ATT", "untreated": "ATU", "overlap": "ATO"}[row.among]
    text = f"The average over {WHOSE.get(row.among, everyone)} ({term})"
    if (asked := run.settings.among([row.treatment], row.outcome)) != row.among:
        text += f". That over {WHOSE.get(asked, 'everyone')} was asked for, and cannot be given"
    return text


def _design(run: Result, row: EffectRow) -> str:
    x, known = row.treatment, run.trace.knowledge
    if x in known.exogenous:
        return f"{x} is stated to be randomised, or otherwise to have no cause"
    if run.table and x in sometimes_set(run.table):
        return f"Partly experimental: {x} is stated to have been set from outside in some rows"
    if known.earlier(x, row.outcome):
        return f"Treated as observational. {x} is stated to come before {row.outcome}"
    return f"Exploratory: {x} is not stated to come before {row.outcome}"


def rows(data: Table, row: EffectRow) -> Iterator[Html]:
    steps = public_notices(notice for notice in data.notices if notice.kind in ON_ROWS)
    steps.append(
        f"{counted(data.rows, 'row')} were analysed." if steps else f"All {data.rows:,} rows were analysed."
    )
    if row.left_out:
        steps.append(
            f"Rows in which an experiment set {' or '.join(row.left_out)} are left out of the estimate."
        )
    if row.rows and row.rows != data.rows:
        steps.append(f"The estimate rests on {row.rows:,} of them.")
    yield bullets(steps)
    data = unset(data, row.left_out)
    x, y = (data.index(name) for name in (row.treatment, row.outcome))
    outcome, scale = data.values[:, y], data.levels[y]
    if scale and row.outcome_level is not None:
        outcome = outcome == scale.index(row.outcome_level)
    heading = f"{row.outcome} is {row.outcome_level}" if scale else f"{row.outcome}: mean (SD)"
    if data.levels[x] and not (scale and row.outcome_level is None):
        arms = {level: outcome[data.values[:, x] == code] for code, level in enumerate(data.levels[x] or ())}
        lines = [(level, f"{len(own):,}", _described(own)) for level, own in arms.items()]
        yield table([row.treatment, "Rows", f"{heading}, as observed"], lines, "narrow")
    elif not data.levels[x]:
        spread = f"{row.treatment} has a mean (SD) of {_described(data.values[:, x])}"
        yield paragraph(spread + f", and {row.outcome} of {_described(outcome)}" * (not scale) + ".")


def _described(values: np.ndarray) -> str:
    if len(values) < FEWEST_ROWS:
        return "withheld"
    if values.dtype == bool:
        return f"{values.sum():,} ({values.mean():.1%})"
    return f"{number(values.mean())} ({number(values.std(ddof=1))})"


def reading(run: Result, data: Table, cells: bool) -> Iterator[Html]:
    options, chosen = run.source.options, []
    withheld = [] if cells else cells_named(options)
    for option, value in (options.to_dict() if options else {}).items():
        if option == "sets" and not cells:  # its keys are cells
            value = [f"a condition ({_values(own)})" for own in value.values() if own]
        elif isinstance(value, dict):
            value = [
                f"{name} ({'values withheld' if (option, name) in withheld else _values(own)})"
                for name, own in value.items()
            ]
        text = names(value) if isinstance(value, list) else repr(value)
        chosen.append((OPTIONS.get(option, option.replace("_", " ").capitalize()), text))
    if not chosen:
        chosen = [("Chosen by hand", "Nothing" if options else "Not recorded")]
    kinds = dict(zip(data.names, data.levels, strict=True))
    categories = [
        f"{name} ({len(own)}{' ordered' * (name in data.ordered)} levels)"
        for name, own in kinds.items()
        if own and len(own) > 2
    ]
    yield facts(
        [
            *chosen,
            ("Read as amounts", names([name for name, own in kinds.items() if not own])),
            ("Read as two levels", names([name for name, own in kinds.items() if own and len(own) == 2])),
            ("Read as categories", names(categories)),
        ]
    )
    found = public_notices(notice for notice in data.notices if notice.kind not in ON_ROWS)
    yield bullets(found) or paragraph("No column needed cleaning.")


def _values(given: str | list[str]) -> str:
    return given if isinstance(given, str) else ", ".join(value or "blank" for value in given)
