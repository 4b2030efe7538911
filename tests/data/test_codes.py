"""Whether whole numbers are codes, when all that they go with is a category of words."""

import numpy as np
import pandas as pd
import pytest

from snapviz.data.prepare import prepare

TREES = np.array(["ash", "box", "elm", "fir", "oak"])
ROWS = 3000


def read_as_codes(numbers, category):
    """Return the verdicts under several namings of the levels, the alphabet's among them."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"v": numbers, "x": rng.normal(size=len(numbers))})
    namings = [TREES, *(rng.permutation(TREES) for _ in range(5))]
    return {prepare(frame.assign(c=names[category])).is_categorical("v") for names in namings}


@pytest.mark.parametrize("values", [3, 4, 6, 10])
def test_an_amount_stays_one_beside_a_category_that_rises_with_it(values):
    rng = np.random.default_rng(values)
    numbers = rng.integers(1, values + 1, ROWS)
    hidden = numbers + numbers.std() * rng.normal(size=ROWS) / 2
    assert read_as_codes(numbers, np.digitize(hidden, np.quantile(hidden, [0.1, 0.3, 0.7, 0.9]))) == {False}


def test_an_amount_stays_one_beside_its_own_bands():
    numbers = np.random.default_rng(0).integers(10, size=ROWS)
    assert read_as_codes(numbers + 1, numbers // 2) == {False}


@pytest.mark.parametrize("values", [6, 10, 20])
def test_codes_are_found_by_a_category_that_jumps_along_them(values):
    rng = np.random.default_rng(values)
    numbers, tastes = rng.integers(values, size=ROWS), rng.normal(size=(values, 5))
    category = (tastes[numbers] + rng.gumbel(size=(ROWS, 5))).argmax(axis=1)
    assert read_as_codes(numbers + 1, category) == {True}


def test_a_rare_level_that_meets_a_rare_value_shows_nothing():
    rng = np.random.default_rng(0)
    numbers, category = rng.choice([1, 2, 4, 5], ROWS), rng.integers(4, size=ROWS)
    numbers[:5], category[4:6] = 3, 4
    assert read_as_codes(numbers, category) == {False}


def test_a_rating_stays_an_amount_though_some_hospitals_give_more_tens():
    rng = np.random.default_rng(0)
    hospital, strays = rng.integers(5, size=(2, ROWS))
    rating = 9 + (rng.random(ROWS) < np.where(hospital == 2, 0.9, 0.1))
    rating[:300] = rng.integers(1, 9, 300)
    region = np.where(rng.random(ROWS) < 0.8, hospital, strays)
    frame = pd.DataFrame({"v": rating, "c": TREES[hospital], "d": TREES[region]})
    assert not prepare(frame).is_categorical("v")
