"""From a file or a DataFrame to a Table: read, type the columns, handle gaps, set redundant columns aside."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import pandas as pd

from snapviz.data.design import Grouping
from snapviz.data.doubts import Doubt
from snapviz.data.limits import MIN_GROUPS
from snapviz.data.notices import Notice, Topic
from snapviz.data.options import AUTOMATIC, ReadOptions
from snapviz.data.prepare.columns import Columns
from snapviz.data.prepare.gaps import Plan, complete_table, plan_gaps
from snapviz.data.prepare.redundant import find_redundant
from snapviz.data.prepare.stages import type_columns
from snapviz.data.prepare.structure import group_reason
from snapviz.data.read import read_file
from snapviz.data.read.parsed import Parsed, from_frame
from snapviz.data.table import Table, unknown_column
from snapviz.errors import SnapvizError
from snapviz.words import listed

Data: TypeAlias = pd.DataFrame | str | os.PathLike | Parsed | Table


@dataclass(frozen=True, eq=False)
class Recipe:
    """What a table with doubts was made from, kept so that it can be read the other way."""

    parsed: Parsed
    options: ReadOptions
    apart: Collection[str]
    harmless: set[tuple[str, ...]] = field(default_factory=set)  # targets for which no doubt matters


@dataclass(frozen=True, eq=False)
class Origin:
    """The stages that led to a table, so that other targets repeat only the stages that they change."""

    columns: Columns
    plan: Plan
    complete: Table
    redundant: Mapping[str, Notice]
    targets: frozenset[str]
    recipe: Recipe | None


def origin_of(table: Table) -> Origin | None:
    return table.origin if isinstance(table.origin, Origin) else None


def open_doubts(table: Table, targets: Collection[str] = ()) -> list[Doubt]:
    """Return the questions to which the table holds the likelier answer."""
    origin = origin_of(table)
    return _doubts(origin.columns, targets) if origin else []


def _doubts(columns: Columns, targets: Collection[str]) -> list[Doubt]:
    return [each for each in columns.doubts if each.as_target in (None, each.column in targets)]


def reread(table: Table, change: ReadOptions, targets: Iterable[str] = ()) -> Table:
    """Return a table that has doubts as it would be after this change, which is one of their choices."""
    origin = origin_of(table)
    if origin is None or (recipe := origin.recipe) is None:
        raise SnapvizError("This table has no open doubts. To read it another way, prepare its source again.")
    return prepare(recipe.parsed, targets, recipe.options.merged(change), recipe.apart)


def prepare(
    data: Data, targets: Iterable[str] = (), options: ReadOptions = AUTOMATIC, apart: Collection[str] = ()
) -> Table:
    """Return a clean Table that holds the targets, or raise an error that says why it cannot.

    A Table is already read, so the options do not apply to it. It is returned as it is, unless the
    targets change which rows or columns are used. Dummies named in `apart` are not joined into a category.
    Where cells can be read in two ways it takes the likelier: see `open_doubts` and `reread`.

    >>> frame = pd.DataFrame({"kg": [61, 72, 58, 90, 77, 65, 83, 70, 68, 95], "ill": ["no", "Yes"] * 5})
    >>> table = prepare(frame.assign(g=frame["kg"] * 1000), targets=["g"])
    >>> table.names, table.levels
    (('g', 'ill'), (None, ('no', 'yes')))
    >>> table.notices
    ("Set aside 'kg': it carries the same information as 'g'.",)
    """
    wanted = frozenset([targets] if isinstance(targets, str) else map(str, targets))
    if not isinstance(data, Table):
        parsed = as_parsed(data, options)
        columns = type_columns(parsed, options, apart)
        table = _clean(columns, wanted, None, Recipe(parsed, options, apart) if columns.doubts else None)
    elif origin := origin_of(data):
        table = _clean(origin.columns, wanted, data, origin.recipe)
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


def _clean(columns: Columns, targets: frozenset[str], earlier: Table | None, recipe: Recipe | None) -> Table:
    _check_targets(columns, targets)
    plan = plan_gaps(columns, targets)
    before = origin_of(earlier) if earlier else None
    if earlier is None or before is None or before.plan != plan:
        complete = complete_table(columns, plan)
        redundant = find_redundant(complete, targets)
    else:
        complete, redundant = before.complete, dict(before.redundant)
        if redundant and not (before.targets <= targets and targets.isdisjoint(redundant)):
            redundant = find_redundant(complete, targets)
        same_doubts = _doubts(columns, targets) == _doubts(columns, before.targets)
        if (
            redundant == before.redundant
            and same_doubts
            and not _assigned_by(complete, redundant, targets ^ before.targets)
        ):
            return earlier
    origin = Origin(columns, plan, complete, redundant, targets, recipe)
    if assigned := _assigned_by(complete, redundant, targets):
        complete = _as_groups(complete, assigned)
        redundant = find_redundant(complete, targets)
    reasons = {name: why for name, why in redundant.items() if name not in complete.made_from}
    set_aside = dict(sorted({**complete.set_aside, **reasons}.items()))
    kept = [i for i, name in enumerate(complete.names) if name not in redundant]
    doubts = map(_doubt_notice, _doubts(columns, targets))
    return complete.select(
        kept, (*complete.notices, *doubts, *_set_aside_notices(set_aside)), set_aside, origin
    )


def _doubt_notice(doubt: Doubt) -> Notice:
    taken, columns = f"Taken as: {doubt.choices[0].label.lower()}.", [*filter(None, [doubt.column])]
    what = f"Some cells of '{doubt.column}'" if columns else "The rows"
    told = f"{what} can be read in more than one way. {taken}"
    others = ". ".join(choice.instruction for choice in doubt.choices[1:])
    reply = f"If that is wrong, say so on the app's Data page, or with an option. {others}."
    return Notice(Topic.DOUBT, columns, f"{doubt.text} {taken} {reply}", without_cells=told)


def _assigned_by(table: Table, redundant: Mapping[str, Notice], targets: frozenset[str]) -> list[str]:
    """Return the categories within which a target never varies, as when whole schools are treated."""
    return [
        name
        for name, why in redundant.items()
        if len(table.levels[table.index(name)] or ()) >= MIN_GROUPS and targets.intersection(why.columns)
        if all(len(table.levels[table.index(each)] or ()) < MIN_GROUPS for each in why.columns)
    ]


def _as_groups(table: Table, names: list[str]) -> Table:
    groups = [Grouping.of(name, table.values[:, table.index(name)]) for name in names]
    set_aside = {**table.set_aside, **{group.name: group_reason(group.count) for group in groups}}
    kept = [i for i, name in enumerate(table.names) if name not in names]
    design = replace(table.design, groups=(*table.design.groups, *groups))
    return replace(table, design=design).select(kept, table.notices, set_aside, None)


def _check_targets(columns: Columns, targets: frozenset[str]) -> None:
    for target in sorted(targets):
        if target in columns.shared:
            choices = listed(columns.shared[target], quote=True)
            raise SnapvizError(
                f"Several columns are named '{target}'. Rename them, or choose among {choices}."
            )
        # Without the other levels, what they do to the other target would be hidden confounding.
        if (why := columns.reserve.get(target)) and why.kind is Topic.DUMMY:
            (category,) = why.columns
            raise SnapvizError(
                f"'{target}' is one level of '{category}'. Choose '{category}' as the target, which gives an "
                f"effect for each level, or set the type of '{target}' to keep the dummies apart."
            )
        if reason := columns.set_aside.get(target):
            advice = {
                Topic.CONSTANT: "Choose another target",
                Topic.LEFT_OUT: "Put it back, or choose another target",
                Topic.PARTS: "Write each cell as one number, in one unit",
            }
            way = advice.get(reason.kind, "Choose another target, or recode this one")
            raise SnapvizError(f"'{target}' cannot be a target: {reason}. {way}.")
        if target not in columns.names:
            raise unknown_column(target, {*columns.names, *columns.set_aside}, columns.notices)


def _set_aside_notices(set_aside: Mapping[str, Notice]) -> list[Notice]:
    """Return a notice for each reason. What the user left out needs none."""
    by_reason: dict[Notice, list[str]] = {}
    for name, reason in set_aside.items():
        if reason.kind is not Topic.LEFT_OUT:
            by_reason.setdefault(reason, []).append(name)
    notices = []
    for reason, names in by_reason.items():
        start = "The graph has no node for" if reason.kind in (Topic.GROUPS, Topic.PARTS) else "Set aside"
        start += f" {'each of ' * (len(names) > 1)}{listed(names, quote=True, most=50)}"
        told = reason.without_cells and f"{start}: {reason.without_cells}."
        notices.append(Notice(reason.kind, names, f"{start}: {reason}.", reason.quotes_cells, told))
    return notices
