import numpy as np
import pytest

from snapviz.stats.least_squares import LeastSquares, leverages, regress, slopes_among, solve


@pytest.mark.parametrize("strip", [1, 2, 5, 32])
@pytest.mark.parametrize("order", "CF")
def test_leverages_are_the_hat_matrixs_diagonal_also_beside_copies(order, strip, monkeypatch):
    monkeypatch.setattr("snapviz.stats.least_squares.STRIP", strip)
    monkeypatch.setattr("snapviz.stats.least_squares.CHUNK_ROWS", 7)
    x = np.random.default_rng(0).normal(size=(30, 5)) @ np.triu(np.ones((5, 5)))
    design = np.array(np.column_stack([np.zeros(30), x[:, 0] - x[:, 1], x]), order=order)
    found = leverages(design, solve(design, x).root)
    assert found == pytest.approx((x @ np.linalg.pinv(x)).diagonal())
    assert (design[:, 2:] == x).all()


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_lapack_also_beside_copies_and_near_copies(seed):
    rng = np.random.default_rng(seed)
    a, b, c, noise = rng.normal(size=(4, 200))
    predictors, y = np.column_stack([a, b, a + b, c, c + 1e-4 * noise, 0 * a]), rng.normal(size=(200, 2))
    slopes, residuals = regress(predictors, y)
    expected = np.linalg.lstsq(predictors, y, rcond=1e-9)[0]
    assert residuals == pytest.approx(y - predictors @ expected, abs=1e-9)
    assert slopes[3:] == pytest.approx(expected[3:], rel=1e-6)  # those of the copies are arbitrary
    assert LeastSquares.on(predictors[:, :4]).collinear.tolist() == [0, 1, 2]


def test_slopes_from_covariances_are_those_from_rows():
    rows = np.random.default_rng(0).normal(size=(50, 4)).cumsum(axis=1)
    rows -= rows.mean(axis=0)
    assert slopes_among(np.cov(rows.T), [2, 0], 3) == pytest.approx(regress(rows[:, [2, 0]], rows[:, 3])[0])
