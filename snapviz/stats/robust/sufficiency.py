"""Testing whether a smaller set of covariates says as much about the outcome as the full one."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import chdtrc

from snapviz.stats.robust.least_squares import COLLINEAR, least_squares, sums_by
from snapviz.stats.robust.terms import Dictionary, Term


def left_out_p_value(
    dictionary: Dictionary,
    terms: Sequence[Term],
    kept: Collection[int],
    outcomes: np.ndarray,
    weights: np.ndarray,
    clusters: np.ndarray | None = None,
) -> float:
    """Test that the terms with a column outside `kept` are jointly idle, given the rest and the treatment.

    It is the robust score test (Wooldridge 1991), with Bonferroni's correction over the outcomes. Passing
    does not show that the smaller set is safe: a leak too faint to see can still bias it. The design is
    held whole, so give the rows of a long table that are not needed the weight zero.
    """
    rows, inside = np.flatnonzero(weights), {*kept, dictionary.treatment}
    staying = [term for term in terms if all(factor.column in inside for factor in term)]
    roots, outcomes = np.sqrt(weights[rows])[:, None], outcomes.reshape(len(weights), -1)[rows]
    design = dictionary.design([(), *dictionary.doses, *staying], rows) * roots
    leaving = dictionary.design(sorted(set(terms) - set(staying)), rows)
    targets = np.hstack([outcomes - outcomes.mean(axis=0), leaving]) * roots
    left = targets - design @ least_squares([(design, targets)]).coefficients
    left *= (left**2).sum(axis=0) > COLLINEAR * (targets**2).sum(axis=0)
    residuals, extras = np.hsplit(left, [outcomes.shape[1]])
    if not extras.any():
        return 1.0
    p_values = []
    for residual in residuals.T:
        scores = extras * residual[:, None]
        if clusters is not None:
            labels = np.unique(clusters[rows], return_inverse=True)[1]
            scores = sums_by(labels, scores, labels.max() + 1)
        coefficients, root = least_squares([(scores, np.ones(len(scores)))])
        p_values.append(chdtrc(max(root.shape[1], 1), max(scores.sum(axis=0) @ coefficients, 0)))
    return float(min(1, min(p_values) * len(p_values)))
