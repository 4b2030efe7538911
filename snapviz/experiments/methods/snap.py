"""SNAP(∞) as published, SNAP(k) with the audit, and PC-stable, which is SNAP with pruning off."""

from dataclasses import replace

from snapviz.analysis.pipeline import search
from snapviz.analysis.source import Source
from snapviz.experiments.methods.base import Found, Method, Problem


def _audited(problem: Problem) -> Found:
    settings = replace(problem.settings, audit=True)
    return Found.from_trace(search(Source(problem.source), settings, problem.progress))


def _pc(problem: Problem) -> Found:
    # SNAP with a finite k goes on with PC by itself, and repeats none of the prefilter's tests.
    k = problem.prefilter_order
    return Found.from_trace(problem.snap(k, prune=k is not None))


SNAP = Method(
    "snap",
    "SNAP(∞) as published: prunes after every order of tests, and never takes a variable back.",
    lambda problem: Found.from_trace(problem.snap(None)),
    baseline=False,
    uses_knowledge=True,
)
AUDITED = Method(
    "snap+audit",
    "SNAP(k), then a score-based audit that can take pruned variables back. Its scores are not tests, so "
    "judge its cost by time. The oracle needs no audit, and PC finishes the search instead.",
    _audited,
    baseline=False,
    uses_knowledge=True,
)
PC = Method("pc", "PC-stable: learns the whole graph by tests.", _pc, uses_knowledge=True)
