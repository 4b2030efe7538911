"""From a file or a DataFrame to a Table: read, type the columns, handle gaps, set redundant columns aside."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from snapviz.data.notices import Notice, Topic
from snapviz.data.options import AUTOMATIC, ReadOptions
from snapviz.data.prepare.columns import Columns, type_columns
from snapviz.data.prepare.gaps import Plan, complete_table, plan_gaps
from snapviz.data.prepare.redundant import find_redundant
from snapviz.data.read import read_file
from snapviz.data.read.parsed import Parsed, from_frame
from snapviz.data.table import Table
from snapviz.errors import SnapvizError, unknown_name
from snapviz.words import listed

Data: TypeAlias = pd.DataFrame | str | os.PathLike | Parsed | Table


@dataclass(frozen=True, eq=False)
class Origin:
    """The stages that led to a table, so that other targets repeat only the stages that they change."""

    columns: Columns
    plan: Plan
    complete: Table
    redundant: Mapping[str, Notice]
    targets: frozenset[str]


def origin_of(table: Table) -> Origin | None:
    return table.origin if isinstance(table.origin, Origin) else None


def prepare(
    data: Data, targets: Iterable[str] = (), options: ReadOptions = AUTOMATIC, apart: Collection[str] = ()
) -> Table:
    """Return a clean Table that holds the targets, or raise an error that says why it cannot.

    A Table is already read, so the options do not apply to it. It is returned as it is, unless the
    targets change which rows or columns are used. Dummies named in `apart` are not joined into a category.

    >>> frame = pd.DataFrame({"kg": [61, 72, 58, 90, 77, 65, 83, 70, 68, 95], "ill": ["no", "Yes"] * 5})
    >>> table = prepare(frame.assign(g=frame["kg"] * 1000), targets=["g"])
    >>> table.names, table.levels
    (('g', 'ill'), (None, ('no', 'yes')))
    >>> table.notices
    ("Set aside 'kg': it carries the same information as 'g'.",)
    """
    wanted = frozenset([targets] if isinstance(targets, str) else map(str, targets))
    if not isinstance(data, Table):
        table = _clean(type_columns(as_parsed(data, options), options, apart), wanted, None)
    elif origin := origin_of(data):
        table = _clean(origin.columns, wanted, data)
    else:
        table = data
    for target in sorted(wanted):
        table.index(target)
    return table


def as_parsed(data: object, options: ReadOptions = AUTOMATIC) -> Parsed:
    if isinstance(data, Parsed):
        return data
    if isinstance(data, pd.DataFrame):
        return from_frame(data, options.decimal)
    if isinstance(data, str | os.PathLike):
        return read_file(os.fspath(data), options)
    raise SnapvizError(
        f"The data must be a pandas DataFrame or the path of a file, not {type(data).__name__}."
    )


def _clean(columns: Columns, targets: frozenset[str], earlier: Table | None) -> Table:
    _check_targets(columns, targets)
    plan = plan_gaps(columns, targets)
    before = origin_of(earlier) if earlier else None
    if earlier is None or before is None or before.plan != plan:
        complete = complete_table(columns, plan)
        redundant = find_redundant(complete, targets)
    else:
        unaffected = before.targets <= targets and targets.isdisjoint(before.redundant)
        if unaffected or not before.redundant:
            return earlier
        complete = before.complete
        redundant = find_redundant(complete, targets)
        if redundant == before.redundant:
            return earlier
    set_aside = dict(sorted({**complete.set_aside, **redundant}.items()))
    kept = [i for i, name in enumerate(complete.names) if name not in redundant]
    notices = (*complete.notices, *_set_aside_notices(set_aside))
    return complete.select(kept, notices, set_aside, Origin(columns, plan, complete, redundant, targets))


def _check_targets(columns: Columns, targets: frozenset[str]) -> None:
    for target in sorted(targets):
        if target in columns.shared:
            choices = listed(columns.shared[target], quote=True)
            raise SnapvizError(
                f"Several columns are named '{target}'. Rename them, or choose among {choices}."
            )
        # Without the other levels, what they do to the other target would be hidden confounding.
        if (doubt := columns.doubtful.get(target)) and doubt.kind is Topic.DUMMY:
            (category,) = doubt.columns
            raise SnapvizError(
                f"'{target}' is one level of '{category}'. Choose '{category}' as the target, which gives an "
                f"effect for each level, or set the type of '{target}' to keep the dummies apart."
            )
        if reason := columns.set_aside.get(target):
            advice = {
                Topic.CONSTANT: "Choose another target",
                Topic.LEFT_OUT: "Put it back, or choose another target",
            }
            way = advice.get(reason.kind, "Choose another target, or recode this one")
            raise SnapvizError(f"'{target}' cannot be a target: {reason}. {way}.")
        if target not in columns.names:
            raise unknown_name(target, {*columns.names, *columns.set_aside})


def _set_aside_notices(set_aside: Mapping[str, Notice]) -> list[Notice]:
    """Return a notice for each reason. What the user left out needs none."""
    by_reason: dict[Notice, list[str]] = {}
    for name, reason in set_aside.items():
        if reason.kind is not Topic.LEFT_OUT:
            by_reason.setdefault(reason, []).append(name)
    return [
        Notice(
            reason.kind,
            names,
            f"Set aside {'each of ' * (len(names) > 1)}{listed(names, quote=True, most=50)}: {reason}.",
            reason.quotes_cells,
        )
        for reason, names in by_reason.items()
    ]
