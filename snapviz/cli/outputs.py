"""What `snapviz run` prints and writes."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from snapviz.cli import hints
from snapviz.cli.findings import print_findings
from snapviz.cli.terminal import pasted, print_frame, print_json, print_notices, say
from snapviz.errors import SnapvizError, as_path
from snapviz.words import counted, listed, number

if TYPE_CHECKING:
    from snapviz.api.run import Run
    from snapviz.effects.rows import EffectRow
    from snapviz.findings.finding import Finding

FILES = {
    "report": "a report to print, as one offline page without data rows",
    "html": "the player and the effects as one offline page, without data rows",
    "save": "the whole run, to reopen later; the file contains the table",
    "dagitty": "the graph as DAGitty text",
    "tetrad": "the graph as Tetrad text",
    "dot": "the graph for Graphviz",
    "graphml": "the graph as GraphML",
    "svg": "the graph as a picture",
    "effects-csv": "the effects",
    "fates-csv": "what became of each variable",
    "tests-csv": "the recorded tests",
}


def add_arguments(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("the results").add_argument
    flag("--json", action="store_true", help="print only JSON")
    for name, meaning in FILES.items():
        flag(f"--{name}", dest=name, type=as_path, metavar="OUT", help=f"write {meaning}")
    flag(
        "--with-source",
        action="store_const",
        const=True,
        help="with --save: include the source file, even the rows and columns that are not used",
    )


def _wanted(arguments: Namespace) -> dict[str, Path]:
    return {name: path for name in FILES if (path := getattr(arguments, name)) is not None}


def check_paths(arguments: Namespace, reading: Iterable[str | None]) -> None:
    """Refuse, before any work, an output that has no place or would destroy another file of the run."""
    if arguments.with_source and arguments.save is None:
        raise SnapvizError("--with-source says what a saved run holds. Add --save FILE, or leave it out.")
    taken = {as_path(path): "an input" for path in reading if path}
    for name, path in _wanted(arguments).items():
        if os.path.isdir(path):  # noqa: PTH112, as Path.is_dir raises on a name that is too long
            raise SnapvizError(f"--{name} needs the name of a file, and '{path}' is a folder.")
        if not os.path.isdir(path.parent):  # noqa: PTH112
            raise SnapvizError(f"Cannot write '{path}': there is no folder '{path.parent}'. Create it first.")
        for other, role in taken.items():
            if _same_file(path, other):
                raise SnapvizError(
                    f"--{name} would overwrite '{path}', which is {role}. Choose another name."
                )
        taken[path] = f"the file for --{name}"


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def write_files(arguments: Namespace, run: Run) -> None:
    from snapviz.export.files import write_text

    for name, path in _wanted(arguments).items():
        if name == "save":
            run.save(path, source=arguments.with_source)
        else:
            write_text(path, _text(name, run))


def _text(name: str, run: Run) -> str:
    from snapviz.export.svg import graph_formats
    from snapviz.export.tables import TABLES, to_csv

    if name == "report":
        return run.report()
    if name == "html":
        return run.to_html()
    if name.endswith("-csv"):
        return to_csv(TABLES[name.removesuffix("-csv")](run))
    return graph_formats(run)[name].write(run.graph)


def _advice(row: EffectRow) -> Iterator[str]:
    """Say what would settle each open reading."""
    from snapviz.checks.readings import open_timings
    from snapviz.effects.rows import If

    if unplaced := open_timings(row):
        yield (
            f"To settle it, tell 'snapviz ask' when {listed(unplaced, quote=True)} came. For example, add "
            f"{pasted('before', unplaced[0])} or {pasted('after', unplaced[0])}"
        )
    for other in row.readings:
        names = listed(other.columns, quote=True)
        if other.supposing is If.FIRST:
            yield f"If you know that {row.treatment} came first, use 'snapviz ask'."
        elif other.supposing is If.OPTIMAL:
            edges = "its edge" if len(other.columns) == 1 else "their edges"
            yield (
                f"If {names} can reach {row.outcome} only through {row.treatment}, the interval narrows: "
                f"{number(other.ci_low)} to {number(other.ci_high)}. "
                f"To say so, forbid {edges} to {row.outcome} with --knowledge."
            )


def as_json(arguments: Namespace, run: Run, found: Mapping[str, Finding]) -> dict[str, object]:
    more: dict[str, object] = {name: finding.to_dict() for name, finding in found.items()}
    if arguments.hints:
        more["hints"] = [hint.to_dict() for hint in hints.every_hint(run)]
    return run.to_dict() | more


def print_run(arguments: Namespace, run: Run, found: Mapping[str, Finding]) -> None:
    if arguments.json:
        print_json(as_json(arguments, run, found))
        return
    from snapviz.checks.readings import interval_note
    from snapviz.explain.hidden import evidence_sentence
    from snapviz.explain.instruments import instrument_details
    from snapviz.explain.sensitivity import sensitivity_sentence
    from snapviz.explain.sentences import untold_doubt
    from snapviz.export.saved.archive import holdings
    from snapviz.export.tables import doubts, how_made, readable_effects

    say(run.headline, style="bold")
    if row := run.main_row:
        strength = (
            sensitivity_sentence(row, run.table, run.sensitivity()) if row.hidden != "ruled_out" else ""
        )
        hidden = [*instrument_details(row)] or [f"{evidence_sentence(row)} {strength}".strip()]
        for line in filter(None, [how_made(row), *hidden, *_advice(row)]):
            say(line)
        asked = [other for other in run.rows if other.method != "knowledge" or not run.settings.question]
        say()
        print_frame(readable_effects(asked or run.rows))
        if note := interval_note(asked or run.rows):
            say(note)
    for line in hints.lines(arguments, run):
        say()
        say(line)
    print_findings(found)
    say()
    say(f"Kept in the graph: {listed(run.kept, most=40)}.")
    source = "The oracle" if run.table is None else counted(run.table.rows, "row")
    tests = counted(run.trace.tests, f"{run.trace.test} test")
    say(f"{source}, {counted(len(run.trace.names), 'variable')}, {tests}.")
    untold = [other for other in run.rows if other is not row or untold_doubt(other)]
    print_notices([*doubts(untold), *run.notices])
    for name, path in _wanted(arguments).items():
        say(f"Wrote {path}. {holdings(run.source, arguments.with_source) if name == 'save' else ''}".strip())
