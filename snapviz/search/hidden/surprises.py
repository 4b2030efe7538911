"""A linear model with hidden causes, in which each node's score is still that of one regression.

A node's *surprise* is what its regression leaves. Two nodes share a hidden cause exactly if their errors are
correlated, so the later one regresses on the earlier one's surprise, as in a moving average (Hannan and
Rissanen 1982). With n nodes, terms 0 to n - 1 are the columns, and n to 2n - 1 their surprises. A category
is a block of features, and so is its surprise.

A node may not take both a column and its surprise: such a bow fits just as well as confounders whose
weights happen to be in proportion, so data cannot speak for it.
"""

import math
from typing import NamedTuple

import numpy as np

from snapviz.jit.draws import draw
from snapviz.jit.intrinsics import by_reference
from snapviz.jit.kernels import inlined, kernel, tight
from snapviz.search.audit.blocks import Blocks, list_features, partial_out, partial_out_all
from snapviz.search.audit.scores import ADDITIONS, LOCAL, WORTH, Scoring

REFIT, CHOOSE = 1, 2
TIE = 1e-6
TRIALS_AT_ONCE = 16


class Model(NamedTuple):
    price: np.ndarray  # [node, term], on top of an edge's penalty: inf if forbidden, -inf if required
    tier: np.ndarray  # time tier of each node, or -1
    focus: np.ndarray  # the nodes whose edges are turned round
    state: np.ndarray  # the next three are views of it, so that it is copied in one go
    rank: np.ndarray  # each node's place in the causal order
    size: np.ndarray
    terms: np.ndarray  # [node, : size[node]]
    value: np.ndarray  # each node's score
    kept: np.ndarray  # the state before a trial
    blocks: Blocks  # of the terms
    correlation: np.ndarray  # among their features: a view of the score's own
    # The states met, and their scores:
    met: np.ndarray
    met_value: np.ndarray
    # Scratch:
    order: np.ndarray
    todo: np.ndarray  # REFIT or CHOOSE
    touched: np.ndarray  # refitted in this trial, or with CHOOSE, robbed of a term and yet to be
    trial: np.ndarray
    gains: np.ndarray
    random: np.ndarray
    work: np.ndarray  # how much is left, in units of under a nanosecond


@inlined
def _uses(model: Model, node: int, other: int) -> bool:
    for term in model.terms[node, : model.size[node]]:  # noqa: SIM110 (numba has no generator expressions)
        if term % len(model.order) == other:
            return True
    return False


@inlined
def _charge(model: Model, terms: np.ndarray) -> None:
    """For partialling these terms out of all others."""
    model.work[0] -= len(model.correlation) * (list_features(model.blocks, terms, 0) + 2) ** 2


@tight
def _value(model: Model, score: Scoring, node: int, terms: np.ndarray) -> float:
    value = score(LOCAL, node, terms, 0.0, model.gains)
    for term in terms:
        value -= max(model.price[node, term], 0.0)
    return value


@tight
def _grow_shrink(model: Model, score: Scoring, node: int, size: int) -> int:
    """Climb from the first `size` terms of `model.trial`, and return how many there then are."""
    nodes, trial, gains, price = len(model.order), model.trial, model.gains, model.price[node]
    while size < len(trial):
        score(ADDITIONS, node, trial[:size], 0.0, gains)
        _charge(model, trial[:size])
        for term in trial[:size]:
            gains[term % nodes] = gains[term % nodes + nodes] = -math.inf
        best, most = -1, TIE
        for term in range(2 * nodes):
            earlier = model.rank[term % nodes] < model.rank[node]
            if earlier and gains[term] > 0 and gains[term] - price[term] > most:
                best, most = term, gains[term] - price[term]
        if best < 0:
            break
        trial[size] = best
        size += 1
    while size:
        score(WORTH, node, trial[:size], 0.0, gains)
        worst, least = -1, 0.0
        for i in range(size):
            if gains[i] - price[trial[i]] < least:
                worst, least = i, gains[i] - price[trial[i]]
        if worst < 0:
            break
        size -= 1
        trial[worst] = trial[size]
    return size


@tight
def _choose(model: Model, score: Scoring, node: int) -> bool:
    """Climb from the node's terms, and from those with one column and its surprise swapped."""
    nodes, row, trial = len(model.order), model.terms[node], model.trial
    best, changed, swap = _value(model, score, node, model.terms[node, : model.size[node]]), False, -1
    while swap < model.size[node]:
        for i in range(model.size[node]):
            trial[i] = (row[i] + nodes * (i == swap)) % (2 * nodes)
        if swap < 0 or (model.work[0] > 0 and _worth_swapping(model, node, row[swap])):
            size = _grow_shrink(model, score, node, model.size[node])
            value = _value(model, score, node, trial[:size])
            if value > best + TIE:
                best, changed, model.size[node] = value, True, size
                for i in range(size):
                    row[i] = trial[i]
        swap += 1
    return changed


@inlined
def _worth_swapping(model: Model, node: int, term: int) -> bool:
    """A surprise beats its column only by sparing a term that both nodes have."""
    nodes = len(model.order)
    if math.isinf(model.price[node, term]) or math.isinf(model.price[node, (term + nodes) % (2 * nodes)]):
        return False
    for other in model.terms[term % nodes, : model.size[term % nodes]]:
        if _uses(model, node, other % nodes):
            return True
    return term >= nodes


@tight
def _refit(model: Model, score: Scoring, node: int) -> None:
    """Bring the node's score up to date, and the correlations of its surprise with every term."""
    terms, blocks, correlation = model.terms[node, : model.size[node]], model.blocks, model.correlation
    model.value[node] = _value(model, score, node, terms)
    _charge(model, terms)
    done, own = partial_out_all(blocks, correlation, terms), blocks.first[len(model.order) + node]
    for i in range(blocks.width[node]):
        row, after = blocks.factor[done], partial_out(blocks, correlation, blocks.first[node] + i, done)
        for f in range(len(row)):
            inside = own <= f < own + blocks.width[node]
            entry = row[f] if after > done and not inside else 0.0
            correlation[own + i, f] = correlation[f, own + i] = entry
        correlation[own + i, own + i], done = 1.0, after


@tight
def _settle(model: Model, score: Scoring) -> float:
    """Do what `todo` asks, in causal order and with all that follows from it. Return the whole score."""
    nodes = len(model.order)
    for node in range(nodes):
        model.order[model.rank[node]] = node
    for node in model.order:
        for term in model.terms[node, : model.size[node]]:
            if model.todo[term % nodes] == CHOOSE:
                model.todo[node] = CHOOSE
            elif model.todo[term % nodes] and term >= nodes:
                model.todo[node] = max(model.todo[node], REFIT)
        if model.todo[node]:
            # From here on, CHOOSE marks the nodes whose terms have changed.
            chosen = model.todo[node] == CHOOSE and _choose(model, score, node)
            model.todo[node] = CHOOSE if chosen or model.touched[node] == CHOOSE else REFIT
            model.touched[node] = REFIT
            _refit(model, score, node)
    total = 0.0
    for node in range(nodes):
        model.todo[node] = 0
        total += model.value[node]
    return total


@tight
def _turn(model: Model, early: int, late: int) -> bool:
    """Move `late`, and what it needs, to just before `early` (a tuck: Lam, Andrews and Ramsey 2022).

    `early`, and each that loses it as a term, is marked to choose again. Return False if the knowledge
    forbids the move.
    """
    nodes, moving = len(model.order), model.todo
    first, last, movers = model.rank[early], model.rank[late], 0
    moving[late] = REFIT
    for place in range(last, first, -1):
        node = model.order[place]
        if moving[node]:
            movers += 1
            for term in model.terms[node, : model.size[node]]:
                if model.rank[term % nodes] > first:
                    moving[term % nodes] = REFIT
    ahead, behind, lowest, allowed = first, first + movers, math.inf, True
    for node in model.order[first : last + 1]:
        if not moving[node]:
            model.rank[node], behind = behind, behind + 1
            lowest = min(lowest, model.tier[node]) if model.tier[node] >= 0 else lowest
            continue
        model.rank[node], ahead, moving[node] = ahead, ahead + 1, 0
        allowed &= model.tier[node] <= lowest and model.price[node, early] != -math.inf
        for i in range(model.size[node]):
            if model.terms[node, i] % nodes == early:
                model.size[node] -= 1
                model.terms[node, i] = model.terms[node, model.size[node]]
                model.todo[node] = model.touched[node] = CHOOSE
                break
    model.todo[early] = model.touched[early] = CHOOSE
    return allowed


@tight
def _restore(model: Model, score: Scoring, state: np.ndarray) -> float:
    """Go back to a state, which differs only in the nodes that are marked as touched."""
    _copy(state, model.state)
    for node in range(len(model.order)):
        model.todo[node], model.touched[node] = min(model.touched[node], REFIT), 0
    return _settle(model, score)


@tight
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@tight
def _note(model: Model, total: float) -> int:
    """Keep the state in place of the worst one met, unless it is a repeat. Return the place of the best."""
    best = worst = 0
    fresh = True
    for i in range(len(model.met_value)):
        best = i if model.met_value[i] > model.met_value[best] else best
        worst = i if model.met_value[i] < model.met_value[worst] else worst
        fresh &= not total - TIE <= model.met_value[i] <= total + TIE
    if not fresh or total < model.met_value[worst]:
        return best
    _copy(model.state, model.met[worst])
    model.met_value[worst] = total
    return worst if total > model.met_value[best] else best


@tight
def _try_turn(model: Model, score: Scoring) -> float:
    """Turn one edge of a node in focus. Return the new score, or -inf."""
    nodes, node, other, seen = len(model.order), model.focus[draw(model.random, len(model.focus))], -1, 0
    for candidate in range(nodes):
        model.touched[candidate] = 0
        if _uses(model, node, candidate) or _uses(model, candidate, node):
            seen += 1
            other = candidate if draw(model.random, seen) == 0 else other
    if other < 0:
        return -math.inf
    early, late = (node, other) if model.rank[node] < model.rank[other] else (other, node)
    return _settle(model, score) if _turn(model, early, late) else -math.inf


def search(model: Model, score: Scoring, trials: int, slack: float) -> None:
    """Walk from the model's state, taking steps that lose up to `slack`, and note the best states."""
    model.todo[:] = REFIT
    _walk(score, model, 0, slack)
    model.todo[model.focus] = CHOOSE
    _note(model, _walk(score, model, 0, slack))
    for done in range(0, trials, TRIALS_AT_ONCE):
        _walk(score, model, min(TRIALS_AT_ONCE, trials - done), slack)


@kernel
def _walk(score: Scoring, model: Model, trials: int, slack: float) -> float:
    """Do what `todo` asks, and then the trials. Return the score that they end with."""
    shared = by_reference(model)
    total = _settle(shared, score)
    for _ in range(trials):
        if model.work[0] <= 0:
            break
        _copy(model.state, model.kept)
        tried = _try_turn(shared, score)
        best = _note(shared, tried)
        if tried >= total - slack * draw(model.random, 1000) / 1000:
            total = tried
        else:
            total = _restore(shared, score, model.kept)
        if total < model.met_value[best] - 2 * slack:
            model.touched[:] = REFIT
            total = _restore(shared, score, model.met[best])
    return total
