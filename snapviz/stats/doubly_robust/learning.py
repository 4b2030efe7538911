"""Choosing the rows to use and the terms to adjust for, from a model of the treatment and of each outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from snapviz.stats.doubly_robust.selection import Model, Selector
from snapviz.stats.doubly_robust.terms import Dictionary, Product

# Terms and propensities are learned on so many rows. What they miss there biases only as its square.
MOST_LEARNING_ROWS = 20_000
# A row is left out if its filled-in cells stand for more than this share of what could be explained,
MOST_HIDDEN = 0.1
# but the least affected stay: this share of the rows (or all that the sparsest column has), and this many
# for each line.
FEWEST_KEPT, ROWS_A_LINE = 0.2, 5
# A term that was searched for uses up this many more degrees of freedom, as in MARS (Friedman 1991).
SEARCH_COST = 3


class NotEstimableError(ValueError):
    """The rows cannot show the effect. `reason` is "constant", "fixed" or "rows"."""

    def __init__(self, reason: Literal["constant", "fixed", "rows"], text: str) -> None:
        super().__init__(text)
        self.reason = reason


@dataclass(frozen=True)
class Learned:
    """The rows and terms that the data chose. In a term, the column after the covariates is the treatment."""

    used: np.ndarray  # False for a row of no weight, or one left out for its gaps
    widening: np.ndarray  # of each row's noise, for its gaps and for the search
    terms: list[Product]  # all that were adjusted for
    outcome_terms: list[Product]  # those that predict an outcome; with the treatment, its effect
    treatment_terms: list[Product]
    grouped: list[int]  # columns that were found to act as groups
    components: int  # principal components that stood in for the lines, if those were too many


def learn(
    dictionary: Dictionary,
    outcomes: np.ndarray,
    arms: int,
    observed: np.ndarray | None,
    weights: np.ndarray,
    clusters: np.ndarray | None,
    bends: Sequence[Product] = (),
) -> tuple[Selector, list[Model], Learned]:
    """Choose the rows and the terms, and return them after the selector and the treatment's models.

    With `bends` in a continuous treatment, its slope may also vary with the covariates.
    """
    treatment = dictionary.values[-1]
    codes = treatment.astype(int) if arms else np.zeros(len(treatment), int)

    def models(used: np.ndarray) -> tuple[Selector, list[Model], list[Model]]:
        if refusal := _refusal(treatment, arms, used, clusters):
            raise refusal
        selector = Selector(dictionary, _sample(dictionary, outcomes, codes, used), weights, clusters)
        targets = [(codes == arm) * 1.0 for arm in range(int(arms == 2), arms)] or [treatment]
        causes = [selector.learn(target, [], logistic=arms > 0) for target in targets]
        doses, varying = [*dictionary.doses, *bends], dictionary.doses if arms or bends else []
        # Given the treatment a confounder is fainter, which matters where lines have to be chosen.
        givens = [(doses, varying), ([], [])] if selector.components.size else [(doses, varying)]
        return selector, causes, [selector.learn(y, *given) for y in outcomes.T for given in givens]

    used, hidden = weights > 0, np.zeros(len(treatment))
    selector, causes, responses = models(used)
    if observed is not None:
        hidden = _hidden(observed, causes, responses)
        fewest = observed[used].sum(axis=0).min(initial=int(FEWEST_KEPT * used.sum()))
        fewest = max(fewest, ROWS_A_LINE * (len(selector.lines or dictionary.levels) + ROWS_A_LINE))
        kept = used & (hidden <= max(MOST_HIDDEN, np.sort(hidden[used])[: int(fewest)][-1]))
        if (kept != used).any() and not _refusal(treatment, arms, kept, clusters):
            used = kept
            selector, causes, responses = models(used)

    outcome_terms = [term for model in responses for term in model.found]
    treatment_terms = [term for model in causes for term in model.found]
    grouped = sorted({column for model in causes + responses for column in model.grouped})
    searched = 1 + SEARCH_COST * len({*outcome_terms, *treatment_terms}) / used.sum()
    found = Learned(
        used=used,
        # A draw hides its row's share of the information, and adds as much noise again (Rubin 1987).
        widening=np.sqrt((1 + 2 * hidden) * searched),
        terms=dictionary.completed(outcome_terms + treatment_terms, grouped, selector.rows),
        outcome_terms=sorted(set(outcome_terms)),
        treatment_terms=sorted(set(treatment_terms)),
        grouped=grouped,
        components=selector.components.shape[1],
    )
    return selector, causes, found


def _refusal(
    treatment: np.ndarray, arms: int, used: np.ndarray, clusters: np.ndarray | None
) -> NotEstimableError | None:
    sizes = np.bincount(treatment[used].astype(int), minlength=arms) if arms else used.sum(keepdims=True) - 1
    if sizes.min() < 2 or (clusters is not None and not np.ptp(clusters[used])):
        return NotEstimableError("rows", "Too few rows or clusters are left to tell an effect from noise.")
    if not np.ptp(treatment[used]):
        return NotEstimableError("constant", "The treatment never varies in these rows.")
    return None


def _sample(dictionary: Dictionary, outcomes: np.ndarray, codes: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Choose the rows to learn on, whatever their order. A rare arm keeps all of its own."""
    rows = np.flatnonzero(used)
    if len(rows) <= MOST_LEARNING_ROWS:
        return rows
    # The key is a row's distance from the centre, so evenly spaced rows are a stratified sample.
    key, squares = np.zeros(len(used)), np.empty(len(used))
    for column in (*dictionary.values, *outcomes.T):
        np.square(np.subtract(column, column.mean(), out=squares), out=squares)
        key += np.divide(squares, squares.mean() or 1, out=squares)
    rows = rows[np.argsort(key[rows])]
    sorted_codes = codes[rows]
    arms = [rows[sorted_codes == arm] for arm in range(codes.max() + 1)]
    most = MOST_LEARNING_ROWS // len(arms)
    spaced = [arm[np.linspace(0, len(arm) - 1, min(len(arm), most)).astype(int)] for arm in arms]
    return np.sort(np.concatenate(spaced))


def _hidden(observed: np.ndarray, causes: list[Model], responses: list[Model]) -> np.ndarray:
    """Return, for each row, about what share of its information on the effect rests on filled-in cells."""
    seen = np.ones(len(observed))
    for column in np.flatnonzero(~observed.all(axis=0)).tolist():
        for models in (causes, responses):
            seen *= 1 - ~observed[:, column] * max(model.share_explained(column) for model in models)
    return 1 - seen
