"""The report's account of what speaks for and against the answer. Each part has a verdict for the summary."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from snapviz.analysis.result import Result
from snapviz.analysis.specifications import SUPPOSING, Specification
from snapviz.checks.overlap import BALANCED, Overlap
from snapviz.checks.sensitivity import Sensitivity
from snapviz.data.notices import Topic
from snapviz.data.table import Table
from snapviz.effects.estimate.adjustment import partial_residuals
from snapviz.effects.rows import EffectRow, If
from snapviz.explain.beliefs import belief_summary, judged_beliefs, overruling_doubt
from snapviz.explain.headline import caveats
from snapviz.explain.hidden import evidence_sentence
from snapviz.explain.instruments import disagree, instrument_evidence, is_weak
from snapviz.explain.sensitivity import could_be_wrong, sensitivity_details, sensitivity_sentence
from snapviz.explain.sentences import WHOSE
from snapviz.export.contours import CAPTION, contour_svg
from snapviz.export.markup import Html, bullets, figure, paragraph, table
from snapviz.export.private import FEWEST_ROWS, public_notices
from snapviz.export.report import figures
from snapviz.export.report.figures import Line
from snapviz.export.report.units import Units
from snapviz.export.svg import to_svg
from snapviz.words import counted, listed, number, percent

GOOD, WARNING, PLAIN = "✓", "△", "·"
MOST_NODES, MOST_EDGES, MOST_COVARIATES, MOST_LINES, MOST_FAULTS = 20, 40, 15, 12, 5
LITTLE_LEFT = 0.1  # of a continuous cause's variance
STRICT = 0.1  # the difference between groups that many journals ask about
MOST_ARMS = 3  # whose means fit beside the plot


class Part(NamedTuple):
    mark: str
    verdict: str
    body: Sequence[Html] = ()


def graph(run: Result, row: EffectRow) -> Html:
    whole, targets = run.graph, run.settings.targets
    shown, cut = whole, ""
    if len(whole.nodes) > MOST_NODES or len(whole.edges) > MOST_EDGES:
        ends = {row.treatment, row.outcome}
        touching = [name for edge in whole.edges if ends.intersection(edge) for name in edge]
        ranked = sorted(
            sorted({*touching, *ends}), key=lambda name: (name not in ends, -touching.count(name))
        )
        shown = whole.subgraph(ranked[:MOST_NODES]).where(lambda edge: not ends.isdisjoint(edge))
        cut = "To stay legible, this shows only the edges at the cause and the outcome"
        cut += f", and leaves out {len(ranked) - MOST_NODES:,} more" * (len(ranked) > MOST_NODES)
        cut += ". So it hides the paths by which other columns confound them."
    dropped = sorted(set(row.adjustment_set or ()).difference(run.kept))
    faint = row.status == "identified" and row.outcome not in whole.possible_descendants(row.treatment)
    weak = [
        f"it has no path from {row.treatment} to {row.outcome}, and the effect is estimated anyway"
    ] * faint
    weak += [f"the estimate also adjusts for {listed(dropped, most=5)}, which it drops"] * bool(dropped)
    if row.instrument and (unseen := sorted(set(row.instrument.names).difference(run.kept))):
        weak.append(f"it drops {listed(unseen)}, which the estimate uses as an instrument")
    check = run.checked()
    return figure(
        Html(to_svg(shown, targets, row.evidence.shared)),
        f"The tests suggest that {len(run.kept):,} of {counted(len(run.trace.names), 'variable')} are "
        "targets (dark) or may cause them. An arrow is the direction that fits best, which on real tables "
        "is often the wrong one, and a line has no known direction.",
        "This graph fails the model check." * bool(check and not check.passed),
        cut,
        f"The graph misses weak effects: {'; '.join(weak)}." * bool(weak),
        "The timing was stated, so the answer does not rest on this graph." * (not run.rests_on_graph(row)),
    )


def overlap(run: Result, data: Table, row: EffectRow) -> Part:
    x, found = row.treatment, run.overlap(row)
    if used := row.instrument:
        verdict = "Weak" if is_weak(used) else "Not weak, by the usual rule"
        verdict += "." if used.first_stage_f is None else f" (first-stage F = {number(used.first_stage_f)})."
        verdict += " They disagree." * disagree(used)
        return Part(
            WARNING if is_weak(used) or disagree(used) else GOOD, verdict, [bullets(instrument_evidence(row))]
        )
    if found is None or found.balance.empty:
        given = [name for name in row.adjustment_set or () if name in data.names]
        if row.level is not None or not given or row.status != "identified":
            return Part(PLAIN, "No groups were weighted, so there is no overlap or balance to check.")
        left = float(
            partial_residuals(data, x, row.outcome, given)[0].var() / data.scales[data.index(x)] ** 2
        )
        verdict = f"The columns that are adjusted for leave {percent(left)} of the variance of {x}."
        note = f"{x} is an amount, so there are no groups to balance. The effect is measured on that share."
        return Part(WARNING if left < LITTLE_LEFT else GOOD, verdict, [paragraph(note)])
    against = caveats(row, run.settings.among([x], row.outcome), found)
    balance = found.balance
    shown = balance.loc[balance[["before", "after"]].abs().max(axis=1).nlargest(MOST_COVARIATES).index]
    gaps = (
        f"The largest difference between the groups is {balance.before.abs().max():.2f} standard deviations "
        f"before weighting, and {balance.after.abs().max():.2f} after."
    )
    worth = listed(f"{rows:,.0f} rows where {x} is {level}" for level, rows in found.effective_rows.items())
    body = [
        figure(
            figures.propensities(found),
            f"The untreated are those whose {x} is {next(iter(found.effective_rows))}.",
            f"Of those averaged over, {percent(found.unmatched)} have hardly any match in another group, so "
            "that their effect is extrapolated." * (x not in run.trace.knowledge.exogenous),
            f"The weighted groups are worth {worth} (effective sample size).",
        ),
        figure(
            figures.balance(shown, _described(data, x, found, shown.covariate)),
            "The groups as observed, and their difference in standard deviations before and after weighting.",
            f"The band is ±{BALANCED}. After weighting, {(balance.after.abs() > STRICT).sum():,} of "
            f"{len(balance):,} exceed the stricter {STRICT}.",
            f"These are the {len(shown)} largest, before or after." * (len(shown) < len(balance)),
        ),
    ]
    return Part(WARNING if against else GOOD, " ".join([*(against or ["The groups overlap."]), gaps]), body)


def _described(data: Table, x: str, found: Overlap, labels: pd.Series) -> pd.DataFrame:
    """Each covariate's mean in each group, or the share of its level."""
    kinds, lines = dict(zip(data.names, data.levels, strict=True)), []
    arms = [arm for arm, rows in found.effective_rows.items() if rows >= FEWEST_ROWS]
    arms *= len(found.effective_rows) <= MOST_ARMS
    for label in labels:
        own, means = kinds.get(label, ()), found.means.loc[label, arms]
        cells = map(number if label in kinds and not own else "{:.1%}".format, means)
        lines.append([f"{label} = {own[1]}" if own else data.label(label), *cells])
    return pd.DataFrame(lines, columns=["Column", *(f"{x} = {arm}" for arm in arms)])


def alternatives(row: EffectRow, others: list[Specification]) -> Part:
    units, (low, high) = Units(row), row.own_interval or (row.ci_low, row.ci_high)
    own = [Specification("The answer", row.estimate, low, high, row.among)] * (row.status == "identified")
    fitted = [each for each in others if each.reasonable and each.estimate is not None]
    if not fitted:
        return Part(PLAIN, "There is no other specification to try.")
    rivals = [each for each in fitted if _is_rival(row, each)] or fitted
    values = [each.estimate or 0.0 for each in rivals]
    verdict = (
        f"{counted(len(rivals), 'other route to this effect gives', 'other routes to this effect give')} "
        f"{units.span(min(values), max(values))}{units.name}"
    )
    agreed = len({_side(each) for each in [*own, *rivals]}) == 1
    inside = low is not None and high is not None and low <= min(values) <= max(values) <= high
    if not agreed:
        verdict += ". Whether there is a clear effect, or its sign, depends on the choice"
    elif own and low is not None:
        verdict += ", within the answer's interval" if inside else ", which goes beyond the answer's interval"
        verdict += ". All find a clear effect of the same sign" * (not inside and _side(own[0]) != 0)
    lines = [
        _line(row, each, "main" if each in own else "" if each in rivals else "aside")
        for each in [*own, *others[:MOST_LINES]]
    ]
    headings = ["Specification", f"Effect{' (points)' * bool(units.name)}"]
    picture = figures.forest(headings, lines, row.estimate if own else None, units.scale)
    caption = [
        "Each line changes one choice.",
        "Other timings and graphs are listed only where they matter." * bool(row.readings),
        "Each uses the instrument, unless it says otherwise." * bool(row.instrument),
        "Only the blue dots are counted above. A hollow one averages over other people, leaves confounding "
        "in, or repeats the answer." * any(line.kind == "aside" for line in lines),
        f"{len(others) - MOST_LINES:,} more are not drawn." * (len(others) > MOST_LINES),
    ]
    mark = WARNING if not agreed or (own and not inside) else GOOD if own else PLAIN
    return Part(mark, f"{verdict}.", [figure(picture, *caption)])


def _is_rival(row: EffectRow, each: Specification) -> bool:
    """Agreement says nothing if it is the same sum again, or the effect on other people."""
    again = math.isclose(each.estimate or 0, row.estimate or 0) and row.status == "identified"
    return each.among == row.among and each.label != SUPPOSING[If.ADJUSTED] and not again


def _side(each: Specification) -> int:
    return ((each.ci_low or 0) > 0) - ((each.ci_high or 0) < 0)


def _line(row: EffectRow, each: Specification, kind: str) -> Line:
    label, text = each.label, "cannot be fitted"
    if each.estimate is not None:
        text = Units(row).told(each.estimate, each.ci_low, each.ci_high, bare=True)
        label += f", among {WHOSE.get(each.among, 'everyone')}" * (each.among != row.among)
    return Line([label, text], each.estimate, each.ci_low, each.ci_high, kind)


def hidden(data: Table, row: EffectRow, found: Sensitivity | None) -> Part:
    mark, verdict = GOOD if row.hidden == "ruled_out" else WARNING, evidence_sentence(row)
    if could_be_wrong(row) and (text := sensitivity_sentence(row, data, found)):
        verdict += f" {text}"
    if found is None:
        return Part(mark, verdict)
    plot = figure(Html(contour_svg(row, found)), CAPTION)
    return Part(mark, verdict, [bullets(sensitivity_details(row, found)), plot])


def beliefs(run: Result, row: EffectRow) -> Part:
    judged, edges = judged_beliefs(run.trace), [f"{a} → {b}" for a, b in run.believed]
    warning, verdict = belief_summary(judged, row)
    lines = [(str(each.belief), each.verdict.capitalize(), each.reason) for each in judged]
    body = [
        paragraph(f"Directions that rest on beliefs alone: {listed(edges, most=len(edges)) or 'none'}."),
        table(["Belief (confidence)", "Verdict", "Why"], lines),
    ]
    return Part(
        WARNING if warning else PLAIN, f"{verdict}. {overruling_doubt(judged, run.checked())}".strip(), body
    )


def checks(run: Result, row: EffectRow) -> Part:
    check = run.checked()
    assert check is not None
    notices = [notice for part in (run.trace, run.trace.audit) if part for notice in part.notices]
    disputed = any(notice.kind is Topic.DISPUTE for notice in notices)
    more = f"There are {len(check.findings) - MOST_FAULTS:,} more." * (len(check.findings) > MOST_FAULTS)
    aside = not check.passed and not run.rests_on_graph(row)
    verdict = f"The learned graph {'passes' if check.passed else 'fails'} the model check"
    verdict += ", which had little to test." if check.passed and not check.tested else "."
    verdict += " The data also cast doubt on the timing or the edges that were stated." * disputed
    body = [
        paragraph(check.headline, "This tests the graph, not the estimator's own models."),
        bullets(check.findings[:MOST_FAULTS]),
        paragraph(more, *check.advice * (not aside)),
        bullets(public_notices(notices)),
    ]
    return Part(WARNING if disputed or not check.passed else GOOD if check.tested else PLAIN, verdict, body)
