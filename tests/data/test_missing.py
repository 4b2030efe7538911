"""Which rows are used, and what filled gaps do to the covariances."""

import numpy as np
import pandas as pd
import pytest

from snapviz.data.prepare import draws, prepare
from snapviz.data.simulate import linear_model, random_dag, random_model
from snapviz.errors import SnapvizError


def with_gaps(frame, share):
    return frame.mask(np.random.default_rng(0).random(frame.shape) < share)


def test_a_mostly_empty_column_costs_no_rows_unless_it_is_a_target():
    frame = random_model(5).sample(200)
    frame.loc[50:, "v1"] = np.nan
    table = prepare(frame, ["v2"])
    assert (table.rows, list(table.set_aside)) == (200, [])
    assert (prepare(table, ["v1"]).values == frame[:50].to_numpy()).all()


def test_a_target_is_never_filled_in():
    frame = with_gaps(random_model(12).sample(400), 0.1)
    table = prepare(prepare(frame), ["v01"])
    kept = frame.dropna(subset="v01")
    assert (table.observed == kept.notna().to_numpy()).all()
    assert (table.values[table.observed] == kept.to_numpy()[table.observed]).all()
    assert (table.values == prepare(frame.iloc[:, ::-1], ["v01"]).values).all()
    assert f"Used {len(kept)} of 400 rows" in table.notices[0]


def test_too_few_rows_with_the_target():
    frame = random_model(5).sample(200)
    frame.loc[4:, "v1"] = np.nan
    with pytest.raises(SnapvizError, match="Gaps in 'v1' leave only 4 rows"):
        prepare(frame, ["v1"])


def test_filling_keeps_even_tiny_residual_variances():
    frame = random_model(40, degree=4).sample(3000)
    filled = prepare(with_gaps(frame, 0.1))
    true, kept = (np.linalg.inv(matrix) for matrix in (frame.corr().to_numpy(), filled.correlation))
    assert true.diagonal().max() > 5000
    assert np.allclose(kept.diagonal() / true.diagonal(), 1, atol=0.15)


def test_filling_keeps_correlations_with_more_columns_than_rows():
    frame = linear_model(random_dag(320), low=0.3, high=1).sample(300)
    true, filled = frame.corr().to_numpy(), prepare(with_gaps(frame, 0.1)).correlation
    strong = np.abs(true) > 0.5
    assert np.mean(filled[strong] / true[strong]) == pytest.approx(1, abs=0.015)


def test_filled_categories_keep_their_shares_and_their_means():
    rng = np.random.default_rng(1)
    site = pd.Series(rng.choice(["a", "b", "c"], 4000, p=[0.5, 0.3, 0.2]))
    frame = pd.DataFrame({"site": site, "y": site.map({"a": 0, "b": 2, "c": 1}) + rng.normal(size=4000)})
    filled = prepare(with_gaps(frame, 0.2)).to_frame()
    assert np.allclose(filled["site"].value_counts(normalize=True, sort=False), [0.5, 0.3, 0.2], atol=0.03)
    assert np.allclose(filled.groupby("site")["y"].mean(), [0, 2, 1], atol=0.12)


def test_a_long_table_is_filled_tamely_at_a_level_that_few_rows_have(monkeypatch):
    monkeypatch.setattr("snapviz.data.prepare.draws.PILOT_ROWS", 100)
    rng = np.random.default_rng(1)
    codes = np.r_[rng.integers(0, 8, 8000), 8, 9, 10]
    frame = pd.DataFrame(rng.normal(size=(8003, 2)) + codes[:, None] % 2, columns=["x", "y"])
    frame["site"] = pd.Series(codes).map("s{:02}".format)
    gappy = with_gaps(frame, 0.2)
    gappy.loc[8000:, ["site", "y"]] = frame.loc[8000:, ["site"]].assign(y=np.nan)
    filled = prepare(gappy).to_frame()
    assert np.allclose(filled.groupby("site")["y"].mean()[:8], np.arange(8) % 2, atol=0.15)
    assert np.allclose(filled[["x", "y"]].cov(), frame[["x", "y"]].cov(), atol=0.05)
    assert filled["y"].abs().max() < 8


def test_many_wide_categories_keep_what_they_say_of_amounts():
    rng = np.random.default_rng(2)
    amounts = pd.DataFrame(rng.normal(size=(6000, 12))).add_prefix("x")
    bands = (amounts + 0.3 * rng.normal(size=amounts.shape)).apply(pd.qcut, q=30, labels=False)
    words = rng.permutation([a + b for a in "abcdef" for b in "vwxyz"])
    frame = amounts.join(bands.map(words.__getitem__).add_prefix("band of "))
    filled = prepare(with_gaps(frame, 0.2)).to_frame()
    for name in amounts:
        true, kept = (each.groupby(f"band of {name}")[name].var().mean() for each in (frame, filled))
        assert kept == pytest.approx(true, rel=0.15)


def test_filled_categories_agree_with_each_other_as_often_as_the_observed():
    rng = np.random.default_rng(3)
    first = rng.integers(0, 6, 5000)
    second = np.where(rng.random(5000) < 0.9, first, rng.integers(0, 6, 5000))
    frame = pd.DataFrame({"a": first, "b": second}).map("level {}".format)
    table = prepare(with_gaps(frame, 0.3))
    drawn = table.values[~table.observed.all(axis=1)]
    assert np.mean(drawn[:, 0] == drawn[:, 1]) == pytest.approx(np.mean(first == second), abs=0.04)


def test_dropping_rows_drops_the_levels_and_columns_that_they_alone_had():
    frame = random_model(3).sample(100).assign(site=["a", *"bc" * 49, "b"], flag=[1] + [0] * 99)
    frame.loc[0, "v1"] = np.nan
    table = prepare(frame)
    assert (table.levels[0], set(table.values[:, 0]), list(table.set_aside)) == (("b", "c"), {0, 1}, ["flag"])


def test_a_rows_draws_have_the_conditional_mean_and_covariance():
    """Rows with different gaps are drawn together. The textbook's formula goes by the covariance."""
    rng = np.random.default_rng(0)
    root = rng.normal(size=(5, 5)) + 2 * np.eye(5)
    covariance, means, row = root @ root.T / 5, rng.normal(size=5), rng.normal(size=5)
    patterns = np.array([[0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [1, 0, 1, 1, 0], [1, 1, 1, 1, 1]], bool)
    scores = np.tile(row, (4 * 20_250, 1))
    draws._draw(scores, np.tile(patterns, (20_250, 1)), means, np.linalg.inv(covariance), rng)
    for place, gaps in enumerate(patterns):
        own, across = scores[place::4], covariance[np.ix_(~gaps, gaps)]
        slopes = np.linalg.solve(covariance[np.ix_(~gaps, ~gaps)], across)
        errors = own[:, gaps] - means[gaps] - (row - means)[~gaps] @ slopes
        assert (own[:, ~gaps] == row[~gaps]).all()
        assert errors.mean(axis=0) == pytest.approx(0, abs=0.05)
        left = covariance[np.ix_(gaps, gaps)] - across.T @ slopes
        assert errors.T @ errors / len(errors) == pytest.approx(left, abs=0.1)
