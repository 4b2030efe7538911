"""The estimator against hand calculations, the jackknife, known truths and its own invariances."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import ttest_ind

from snapviz.stats.doubly_robust import augmented, blocks, doubly_robust, learning
from snapviz.stats.doubly_robust.learning import NotEstimableError
from snapviz.stats.doubly_robust.terms import Dictionary
from snapviz.stats.least_squares import solve


def curved(seed=0, rows=1500, arms=2):
    """A U, a step, a product and a category confound an effect of 1 that varies."""
    rng = np.random.default_rng(seed)
    z = np.column_stack([rng.normal(size=(rows, 4)), rng.integers(0, 4, rows), rng.integers(0, 2, rows)])
    shape = np.abs(z[:, 0]) + (z[:, 1] > 0.3) + 0.5 * z[:, 2] * z[:, 3] + (z[:, 4] == 2) - 1.4
    x = (
        (rng.random(rows) < expit(shape)) * rng.integers(1, arms, rows)
        if arms
        else shape + rng.normal(size=rows)
    )
    gain = 1 + z[:, 2] if arms else 1
    return gain * x + 2 * shape + z[:, 5] * z[:, 0] + rng.normal(size=rows), x, z, [0, 0, 0, 0, 4, 2]


def holds(effects, truth):
    return np.all(np.abs(effects.estimates[:, 0] - truth) < 3 * effects.errors[:, 0])


def test_least_squares_ignores_copies_and_empty_columns():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 3)), rng.normal(size=30)
    wide = np.column_stack([x, x[:, 0] - x[:, 1], np.zeros(30)])
    coefficients, root = solve(wide, y)
    assert root.shape[1] == 3
    assert wide @ coefficients == pytest.approx(x @ np.linalg.lstsq(x, y)[0])


def test_with_no_covariates_it_is_welchs_difference():
    y, x, z, _ = curved(rows=60)
    effects, welch = doubly_robust(y, x, 2, z[:, :0], []), ttest_ind(y[x == 1], y[x == 0], equal_var=False)
    assert effects.estimates.item() == pytest.approx(y[x == 1].mean() - y[x == 0].mean())
    assert (effects.estimates / effects.errors).item() == pytest.approx(welch.statistic)
    assert effects.spreads.item() == pytest.approx((1 / np.bincount(x)).sum())


def test_with_no_covariates_it_is_the_slope_with_hc2():
    y, x, z, _ = curved(rows=60, arms=0)
    effects, line = doubly_robust(y, x, 0, z[:, :0], []), np.polyfit(x, y, 1)
    levers = (x - x.mean()) / (60 * x.var())
    influence = levers * (y - np.polyval(line, x)) / np.sqrt(1 - 1 / 60 - levers * (x - x.mean()))
    assert effects.estimates.item() == pytest.approx(line[0])
    assert effects.influence.ravel() == pytest.approx(influence)


@pytest.mark.parametrize("among", ["all", "treated"])
def test_it_is_aipw_on_the_terms_and_weights_it_reports(among):
    y, x, z, levels = curved()
    effects = doubly_robust(y, x, 2, z, levels, among=among)

    def design(values):
        dictionary = Dictionary(z, levels, values, 2)
        return dictionary.design([(), *dictionary.doses, *effects.terms])

    beta = np.linalg.lstsq(design(x), y, rcond=1e-8)[0]
    gains = (design(x * 0 + 1) - design(x * 0)) @ beta
    correction = (effects.weighting.balancing_weights * (2 * x - 1)) @ (y - design(x) @ beta)
    by_hand = gains[(x == 1) | (among == "all")].mean() + correction
    assert effects.estimates.item() == pytest.approx(by_hand, rel=1e-4)


def test_on_a_saturated_table_it_is_standardisation():
    rng = np.random.default_rng(0)
    z = rng.integers(0, 3, 900)
    x = rng.random(900) < np.array([0.2, 0.7, 0.5])[z]
    y = np.array([1, 6, -4])[z] * x + z**2 + rng.normal(size=900)
    gains = np.array([y[(z == k) & x].mean() - y[(z == k) & ~x].mean() for k in range(3)])
    assert doubly_robust(y, x, 2, z, [3]).estimates.item() == pytest.approx(gains[z].mean(), abs=1e-3)


@pytest.mark.parametrize(("arms", "truth"), [(0, 1), (2, 1), (3, [1, 2])])
def test_it_follows_curves_steps_and_products(arms, truth):
    y, x, z, levels = curved(arms=arms)
    effects = doubly_robust(y, x, arms, z, levels)
    assert holds(effects, truth)
    assert any({factor.column for factor in term} == {2, 3} for term in effects.outcome_terms)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("arms", [0, 2, 3])
def test_units_and_order_do_not_matter(arms, seed):
    y, x, z, levels = curved(seed, arms=arms)
    rng = np.random.default_rng(1)
    rows, columns = rng.permutation(len(y)), rng.permutation(6)
    moved = (z * [1e6, 1e-4, 3, 7, 1, 1] + [1e7, 2, -40, 0, 0, 0])[rows][:, columns]
    first = doubly_robust(y, x, arms, z, levels)
    second = doubly_robust(100 * y[rows] + 1e5, x[rows], arms, moved, [levels[j] for j in columns])
    assert second.estimates / 100 == pytest.approx(first.estimates, rel=1e-6)
    assert second.influence / 100 == pytest.approx(first.influence[rows], abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_rounding_does_not_choose_between_terms_that_are_the_same(seed):
    """A level at the end of a column of few values is also a step, and a hinge."""
    rng = np.random.default_rng(seed)
    z, x = rng.integers(1, 5, (800, 3)) / 10, rng.integers(0, 2, 800)
    y = (z[:, 0] == 0.1) * (1 + 2 * x) + (z[:, 1] == 0.4) * (1 + 9 * z[:, 2]) + rng.normal(size=800) / 3
    orders = (rng.permutation(800) for _ in range(5))
    assert len({tuple(doubly_robust(y[rows], x[rows], 2, z[rows], [0] * 3).terms) for rows in orders}) == 1


@pytest.mark.parametrize("size", [1, 4])
def test_influence_agrees_with_the_jackknife(size):
    rng = np.random.default_rng(3)
    clusters, z = np.arange(120) // size, rng.normal(size=(120, 1))
    x = rng.random(120) < expit(z[:, 0] / 2)
    y, weights = x + z[:, 0] + rng.normal(size=120)[clusters], rng.uniform(1, 2, 120)

    def fit(weights):
        return doubly_robust(y, x, 2, z, [0], weights=weights, clusters=clusters)

    whole = fit(weights)
    drops = [(whole.estimates - fit(weights * (clusters != c)).estimates).item() for c in range(120 // size)]
    assert np.corrcoef(drops, np.bincount(clusters, whole.influence.ravel()))[0, 1] > 0.95
    assert whole.errors.item() == pytest.approx(np.linalg.norm(drops), rel=0.12)


def test_survey_weights_give_the_effect_in_the_population():
    y, x, z, levels = curved()
    weights = np.where(z[:, 2] > 0, 4.0, 1.0)
    assert holds(doubly_robust(y, x, 2, z, levels, weights=weights), 1 + np.average(z[:, 2], weights=weights))


def test_copied_rows_buy_no_terms_when_they_are_clusters():
    rng = np.random.default_rng(0)
    clusters = np.arange(1500) // 15
    values = rng.normal(size=(100, 6))[clusters]
    effects = doubly_robust(values[:, 0], values[:, 1], 0, values[:, 2:], [0] * 4, clusters=clusters)
    assert len(effects.outcome_terms + effects.treatment_terms) <= 1
    assert not effects.grouped


def test_effects_on_the_levels_of_an_outcome_add_up_to_zero():
    y, x, z, levels = curved()
    indicators = np.digitize(y, [-1, 1])[:, None] == np.arange(3)
    assert doubly_robust(indicators, x, 2, z, levels).estimates.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("flipped", "among"), [(False, "treated"), (True, "untreated")])
def test_an_average_out_of_reach_gives_way_to_one_within_it(flipped, among):
    rng = np.random.default_rng(0)
    z = rng.normal(size=3000)
    x = ((z > 1.2) & (rng.random(3000) < 0.3)) ^ flipped
    effects = doubly_robust(x + z + rng.normal(size=3000), x, 2, z, [0])
    assert effects.weighting.among == among
    assert holds(effects, 1)


def test_arms_that_barely_meet_give_the_effect_where_they_do():
    rng = np.random.default_rng(0)
    z = rng.normal(size=2000)
    x = rng.random(2000) < expit(15 * z)
    assert doubly_robust(x + z + rng.normal(size=2000), x, 2, z, [0]).weighting.among == "overlap"


def test_numbers_that_name_groups_are_taken_as_groups():
    rng = np.random.default_rng(0)
    codes, shifts = rng.integers(0, 60, 1500), rng.normal(size=60)
    x = shifts[codes] + rng.normal(size=1500)
    effects = doubly_robust(x + shifts[codes] + rng.normal(size=1500), x, 0, codes, [0])
    assert effects.grouped == [0]
    assert holds(effects, 1)


def test_rows_are_left_out_only_for_gaps_that_matter():
    y, x, z, levels = curved()
    z, observed = np.column_stack([z, np.random.default_rng(1).normal(size=1500)]), np.ones((1500, 7), bool)
    observed[:200, 0] = observed[200:900, 6] = False
    assert np.array_equal(doubly_robust(y, x, 2, z, [*levels, 0], observed).used, observed[:, 0])


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(120, 300))
    x = z[:, 7] + rng.normal(size=120)
    effects = doubly_robust(x + 2 * z[:, 7] + rng.normal(size=120), x, 0, z, [0] * 300)
    assert effects.components
    assert holds(effects, 1)


def test_a_long_table_is_learned_on_a_sample_and_fitted_in_blocks(monkeypatch):
    y, x, z, levels = curved(rows=3000)
    monkeypatch.setattr(learning, "MOST_LEARNING_ROWS", 1000)
    whole = doubly_robust(y, x, 2, z, levels)
    monkeypatch.setattr(augmented, "BLOCK_ROWS", 700)
    parts = doubly_robust(y[::-1], x[::-1], 2, z[::-1], levels)
    assert parts.influence[::-1] == pytest.approx(whole.influence, abs=1e-8)
    assert whole.weighting.propensities[:, 1].mean() == pytest.approx(x.mean(), abs=0.02)
    assert holds(whole, 1)


@pytest.mark.parametrize("size", [1, 3])
def test_blocks_leave_out_rows_of_no_weight_and_nothing_changes(monkeypatch, size):
    y, x, z, levels = curved(rows=900)
    given = {
        "among": "treated",
        "weights": np.arange(900) % 4,
        "clusters": None if size == 1 else np.arange(900) // size,
    }
    whole = doubly_robust(y, x, 2, z, levels, **given)
    monkeypatch.setattr(augmented, "BLOCK_ROWS", 250)
    parts = doubly_robust(y, x, 2, z, levels, **given)
    assert parts.influence == pytest.approx(whole.influence, abs=1e-8)
    assert parts.baseline.influence == pytest.approx(whole.baseline.influence, abs=1e-8)


def test_constant_and_copied_columns_do_no_harm():
    y, x, z, levels = curved()
    assert holds(doubly_robust(y, x, 2, np.column_stack([z, 2 * z[:, 0], z[:, 0] * 0]), [*levels, 0, 0]), 1)
    assert doubly_robust(y * 0, x, 2, z, levels).estimates.item() == 0


def test_what_cannot_be_estimated_is_refused_with_its_reason():
    y, x, z, levels = curved(rows=200)
    cases = {"fixed": (z[:, 5], 2), "constant": (x * 0, 0), "rows": (np.arange(200) == 0, 2)}
    for reason, (treatment, arms) in cases.items():
        with pytest.raises(NotEstimableError) as caught:
            doubly_robust(y, treatment, arms, z, levels)
        assert caught.value.reason == reason


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("arms", [0, 3])
def test_wide_categories_give_the_same_as_codes_as_when_spread(monkeypatch, arms, clustered):
    y, x, z, levels = curved(arms=arms)
    rng = np.random.default_rng(1)
    wide = rng.integers(0, [15, 20], (len(y), 2))
    wide[0, 1] = 20  # a level with one row, which its own term fits exactly
    arguments = y + np.sin(wide).sum(axis=1), x, arms, np.hstack([z, wide]), [*levels, 15, 21]
    design = {
        "weights": rng.integers(0, 4, len(y)),
        "clusters": np.arange(len(y)) // 5 if clustered else None,
    }
    monkeypatch.setattr(augmented, "BLOCK_ROWS", 700)
    coded = doubly_robust(*arguments, **design)
    monkeypatch.setattr(blocks, "FEW_LEVELS", 100)
    spread = doubly_robust(*arguments, **design)
    assert {term[0].column for term in coded.terms if term[0].shape == "equals"} >= {6, 7}
    assert coded.estimates == pytest.approx(spread.estimates)
    assert coded.influence == pytest.approx(spread.influence, abs=1e-8)
    assert not arms or coded.baseline.influence == pytest.approx(spread.baseline.influence, abs=1e-8)
