"""From a source and settings to a result. The app, the command line and Python all come through here."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import permutations

from snapviz.analysis.answers import Answers, as_reading
from snapviz.analysis.rehearsal import toy_like
from snapviz.analysis.result import Result
from snapviz.analysis.settings import SMALL_CELLS, SMALL_COLUMNS, Question, Settings
from snapviz.analysis.source import Source
from snapviz.data.notices import Topic
from snapviz.effects.rows import EffectRow, If
from snapviz.errors import SnapvizError
from snapviz.graph.beliefs import SURE
from snapviz.independence.interface import make_test
from snapviz.jit.kernels import running
from snapviz.progress import SILENT, Progress
from snapviz.search.audit.opening import opening_budget, opening_nodes
from snapviz.search.audit.rounds import audit
from snapviz.search.snap import snap
from snapviz.trace.record import Trace

Searched = Callable[[Result], None]


def analyse(
    source: Source,
    settings: Settings,
    progress: Progress = SILENT,
    searched: Searched | None = None,
    earlier: Result | None = None,
) -> Result:
    """Search and estimate, with a table that is clean for the targets and settings that are checked.

    Between the two, `searched` is given the result so far, whose graph is final but which has no rows.
    """
    with running(None, progress, cache(lambda: _rehearse(source, settings))):
        return _analyse(source, settings, progress, searched, earlier)


def _rehearse(source: Source, settings: Settings) -> None:
    toy, names = toy_like(source.data, 6)
    with suppress(SnapvizError):
        _analyse(Source(toy), Settings(names[:2], test=settings.test, audit=settings.audit), SILENT)


def _analyse(
    source: Source,
    settings: Settings,
    progress: Progress,
    searched: Searched | None = None,
    earlier: Result | None = None,
) -> Result:
    trace = search(source, settings, progress, earlier)
    so_far = Result(replace(settings, audit=trace.audit is not None), source, trace, ())
    if searched:
        searched(so_far)
    answers, pairs, rows = Answers(source.data, trace, settings), list(permutations(settings.targets, 2)), []
    for done, (treatment, outcome) in enumerate(pairs):
        progress.update("Estimating effects", done / len(pairs))
        found = answers.rows([treatment], outcome)
        if not done and found[0].reading(If.EDGE) and _may_precede(trace, outcome, treatment):
            with suppress(SnapvizError):
                found = _also_if_first(found, source, settings, progress)
        rows += found
    result = replace(so_far, rows=tuple(rows))
    vars(result)["_answers"] = answers  # with all that it has worked out
    return result


def _may_precede(trace: Trace, cause: str, effect: str) -> bool:
    graph = trace.audit.without_beliefs(SURE) if trace.audit else trace.graph
    return cause in graph.possible_ancestors(effect)


def _also_if_first(
    rows: list[EffectRow], source: Source, settings: Settings, progress: Progress
) -> list[EffectRow]:
    """The graph points from the second target to the first. Give what `ask` would answer, too.

    The interval covers that, unless witnesses speak against the first target's having an effect.
    """
    x, y = settings.targets[:2]
    asked = replace(settings, targets=(x, y), question=Question())
    answers = Answers(source.table, search(source, asked, progress), asked).estimates([x], y)
    readings = [as_reading(row, If.FIRST) for row in answers]
    if (edge := rows[0].reading(If.EDGE)) and edge.columns:
        return [replace(rows[0], readings=(*rows[0].readings, *readings))]
    return [
        row.stretched(other.ci_low, other.ci_high, other) for row, other in zip(rows, readings, strict=True)
    ]


def search(
    source: Source, settings: Settings, progress: Progress = SILENT, earlier: Result | None = None
) -> Trace:
    """Run SNAP and then the audit, or without an audit, SNAP to its end.

    `earlier` is a search of the same source. k and α reach the audit only through SNAP's survivors.
    """
    settings = replace(settings, audit=settings.audit and source.table is not None)
    if earlier and earlier.settings == settings:
        return earlier.trace
    alike = earlier and replace(earlier.settings, k=settings.k, alpha=settings.alpha) == settings
    source = source.searched(settings)
    table, targets, knowledge = source.table, settings.targets, source.usable(settings.all_knowledge)
    test = make_test(source.data, settings.test, settings.seed)
    cells = table.values.size if table and test.name != "fisher-z" else 0
    small = len(test.names) <= SMALL_COLUMNS and cells <= SMALL_CELLS and test.name != "kernel"
    audited = table if settings.audit else None
    brief = opening_budget(audited, test) if audited and settings.max_tests is None else None
    with running("small" if small else None, progress):
        trace = snap(
            test,
            targets,
            settings.k,
            settings.alpha,
            knowledge,
            finish=audited is None,
            start=opening_nodes(audited, test, targets, knowledge, progress) if audited and brief else None,
            max_tests=brief or settings.max_tests,
            progress=progress,
        )
        if audited is None:
            return trace
        curved = test.name == "kernel"
        if earlier and alike and earlier.trace.survivors == trace.survivors:
            record = earlier.trace.audit
        else:
            record = audit(audited, targets, trace.survivors, knowledge, curved, settings.seed, progress)
    # The audit does what SNAP left undone, so only a budget that the user set is worth a notice.
    notices = tuple(notice for notice in trace.notices if not (brief and notice.kind == Topic.LIMIT))
    return replace(trace, audit=record, notices=notices)
