"""What every test promises the search."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations, product
from threading import Event

import numpy as np
import pytest

from snapviz.data.simulate import random_dag
from snapviz.data.table import Table
from snapviz.errors import Cancelled, SnapvizError
from snapviz.graph.mixed import Graph
from snapviz.independence.interface import make_test
from snapviz.jit.kernels import kernel, running
from snapviz.progress import Progress

NUMBERS, CATEGORIES, BOTH = [0] * 7, [2, 3, 2, 5, 4, 7, 2], [0, 3, 0, 2, 0, 6, 2]
KINDS = {"fisher-z": NUMBERS, "g2": CATEGORIES, "chi2": CATEGORIES, "mixed": BOTH, "kernel": BOTH}
EVERY_TEST = pytest.mark.parametrize("name", [*KINDS, "oracle"])


def chain(levels, rows=500):
    """Each column follows the one before; those with levels are cut at random."""
    rng, columns, last = np.random.default_rng(0), [], 0
    for count in levels:
        last = 0.5 * last + rng.normal(size=rows)
        columns.append(np.digitize(last, np.sort(rng.normal(size=count - 1))) if count else 1e6 + last)
    return Table.from_arrays("abcdefg", np.column_stack(columns), [list("1234567")[:n] for n in levels])


def example(name):
    return make_test(random_dag(7, degree=2) if name == "oracle" else chain(KINDS[name]), name)


@kernel
def compiled_p(p_value, x, y, given):
    return p_value(x, y, given)


@EVERY_TEST
def test_compiled_plain_swapped_and_threaded_agree_exactly(name):
    p_value, rng = example(name).for_search(), np.random.default_rng(1)
    picks = [rng.permutation(7)[: 2 + i % 5] for i in range(30)]
    queries = [(int(pick[0]), int(pick[1]), np.sort(pick[2:])) for pick in picks]
    plain = [p_value(*query) for query in queries]
    with ThreadPoolExecutor(3) as pool:
        compiled = list(pool.map(lambda query: compiled_p(p_value, *query), queries))
    assert np.isfinite(plain).sum() > 10
    np.testing.assert_array_equal(compiled, plain)
    np.testing.assert_array_equal([compiled_p(p_value, y, x, given) for x, y, given in queries], plain)


@EVERY_TEST
def test_the_marginal_matrix_holds_each_single_test(name):
    test = example(name)
    matrix = test.marginal()
    assert matrix is test.marginal()
    np.testing.assert_array_equal(matrix, matrix.T)
    for (i, x), (j, y) in combinations(enumerate(test.names), 2):
        assert matrix[i, j] == pytest.approx(test.p(x, y), rel=1e-6, abs=0)
        assert test.outcome(x, y).p == test.p(x, y)
    with running("plain"):
        np.testing.assert_array_equal(example(name).marginal(), matrix)


@pytest.mark.parametrize("name", KINDS)
def test_too_few_rows_never_suggest_independence(name):
    test = make_test(chain(KINDS[name], rows=3), name)
    assert np.isnan(test.marginal()[np.triu_indices(7, 1)]).all()
    assert all(np.isnan(test.p(x, y, "g")) for x, y in combinations("abcdef", 2))


@pytest.mark.parametrize("name", KINDS)
def test_a_column_that_the_given_ones_fix_cannot_be_tested(name):
    table = chain(KINDS[name])
    for column, copied in enumerate("ab"):
        values = np.column_stack([table.values, table.values[:, column]])
        wider = Table.from_arrays([*table.names, "copy"], values, [*table.levels, table.levels[column]])
        test = make_test(wider, name)
        assert np.isnan(test.p(copied, "g", ["copy"]))
        assert test.p(copied, "copy") < 1e-12
        assert np.isfinite(test.p("c", "g", [copied, "copy"]))


@pytest.mark.parametrize("constant", [1.0, 0.1, 0.7, 1e20 / 3])
def test_a_constant_column_does_not_depend_on_a_category(constant):
    """Some rows of a table may hold one value only, and its mean is seldom exact."""
    values = np.column_stack([np.arange(300) % 3, np.full(300, constant)])
    test = make_test(Table.from_arrays("ab", values, [list("123"), None]))
    assert np.isnan(test.marginal()[0, 1]) and np.isnan(test.p("a", "b"))


@pytest.mark.parametrize("name", ["fisher-z", "mixed", "kernel"])
@pytest.mark.parametrize("unit", [1e-25, 1e25])
def test_units_do_not_matter(name, unit):
    table = chain(KINDS[name])
    units = [1 if levels else unit for levels in table.levels]
    scaled = Table.from_arrays(table.names, table.values * units, table.levels)
    expected = make_test(table, name).p("a", "e", ["b", "c"])
    assert make_test(scaled, name).p("a", "e", ["b", "c"]) == pytest.approx(expected, rel=1e-3)


def test_auto_picks_by_the_kinds_of_column():
    assert [make_test(chain(kinds)).name for kinds in (NUMBERS, CATEGORIES, BOTH)] == [
        "fisher-z",
        "g2",
        "mixed",
    ]
    assert make_test(random_dag(5)).name == "oracle"


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        (chain(BOTH), "fisher_z", "'b' is categorical"),
        (chain(BOTH), "g2", "'a' is continuous"),
        (chain(BOTH), "oracle", "needs the true DAG"),
        (chain(BOTH), "kernal", "Did you mean 'kernel'"),
        (random_dag(5), "mixed", "needs a table"),
        (Graph("ab", undirected=[("a", "b")]), "auto", "a – b is undirected"),
        (Graph("abc", zip("abc", "bca", strict=True)), "auto", "needs a DAG.*cycle"),
    ],
)
def test_a_test_that_does_not_fit_is_an_error(source, name, message):
    with pytest.raises(SnapvizError, match=message):
        make_test(source, name)


@pytest.mark.parametrize("query", [("a", "a"), ("a", "b", ["a"]), ("a", "b", ["nowhere"])])
def test_a_question_that_makes_no_sense_is_an_error(query):
    with pytest.raises(SnapvizError, match=r"'a'|'nowhere'"):
        example("fisher-z").p(*query)


@pytest.mark.parametrize("name", KINDS)
def test_a_test_is_made_once_and_goes_with_its_table(name):
    table = chain(KINDS[name])
    made = weakref.ref(make_test(table, name))
    assert make_test(table, name) is made()
    del table
    gc.collect()
    assert made() is None


def test_only_the_kernel_test_depends_on_the_seed():
    table = chain(BOTH)
    assert make_test(table, "mixed", 1) is make_test(table, "mixed", 2)
    p = [make_test(table, "kernel", seed).p("a", "c", ["b"]) for seed in (1, 2, 1)]
    assert p[0] == p[2] != p[1]


def test_order_0_can_be_cancelled_and_tried_again():
    test, stop = example("mixed"), Event()
    stop.set()
    with pytest.raises(Cancelled):
        test.marginal(Progress(cancel=stop))
    assert test.marginal().shape == (7, 7)


def test_an_outcome_labels_its_strata():
    table = chain(CATEGORIES)
    outcome, frame = make_test(table).outcome("b", "a", ["d", "c"]), table.to_frame()
    sizes = frame.value_counts(["c", "d", "b", "a"])
    for (s, stratum), i, j in product(enumerate(outcome.strata), range(3), range(2)):
        assert outcome.counts[s, i, j] == sizes.get((*stratum, str(i + 1), str(j + 1)), 0)
    assert outcome.counts.sum() == table.rows


@pytest.mark.parametrize("room", [0, 20_000, 10**9])
def test_what_the_kernel_test_remembers_changes_no_answer(room, monkeypatch):
    monkeypatch.setattr("snapviz.independence.kernel.KEPT_BYTES", room)
    test = example("kernel")
    queries = [(x, y, np.array([z])) for x, y, z in permutations(range(4), 3)]
    p_value = test.for_search()
    assert [p_value(*query) for query in queries] == [test.for_search()(*query) for query in queries]
