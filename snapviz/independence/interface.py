"""Choosing the test of "is x independent of y, given these?" by name or by the kinds of column."""

from collections.abc import Callable
from threading import Lock
from weakref import WeakKeyDictionary

from snapviz.data.table import Table
from snapviz.data.unset import undisturbed
from snapviz.errors import SnapvizError, unknown_name
from snapviz.graph.mixed import Graph
from snapviz.independence.base import IndependenceTest
from snapviz.independence.categorical import Categorical
from snapviz.independence.fisher_z import FisherZ
from snapviz.independence.kernel import Kernel
from snapviz.independence.mixed import Mixed
from snapviz.independence.oracle import Oracle

TESTS = {
    "auto": "Chosen by the kinds of column",
    "fisher-z": "Fisher-z: continuous columns, linear relations",
    "g2": "G²: categorical columns",
    "chi2": "χ²: categorical columns",
    "mixed": "Likelihood ratio: both kinds of column",
    "kernel": "Kernel: non-linear relations (slower)",
    "oracle": "Oracle: d-separation in the true graph",
}
SPELLINGS = {"fisherz": "fisher-z", "gsq": "g2", "gsquared": "g2", "chisq": "chi2", "chisquared": "chi2"}

_MAKERS: dict[str, Callable[[Table, int], IndependenceTest]] = {
    "fisher-z": lambda table, seed: FisherZ(table),
    "g2": lambda table, seed: Categorical(table),
    "chi2": lambda table, seed: Categorical(table, pearson=True),
    "mixed": lambda table, seed: Mixed(table),
    "kernel": Kernel,
}
# A test holds its table's arrays but never the table, so an entry goes when its table does.
_made: WeakKeyDictionary[Table, dict[str, tuple[int, IndependenceTest]]] = WeakKeyDictionary()
_looking_up = Lock()


def tests_for(table: Table) -> tuple[str, ...]:
    """Return the tests that fit the table's columns, starting with the one that "auto" picks."""
    if not any(table.levels):
        return ("fisher-z", "mixed", "kernel")
    return ("g2", "chi2", "mixed", "kernel") if all(table.levels) else ("mixed", "kernel")


def make_test(source: Table | Graph, name: str = "auto", seed: int = 0) -> IndependenceTest:
    """Return the named test for a table, or the oracle for a DAG. A table's tests are made only once."""
    spelt = str(name).lower().replace("-", "").replace("_", "")
    if (chosen := SPELLINGS.get(spelt, spelt)) not in TESTS:
        raise unknown_name(name, TESTS, "test")
    if isinstance(source, Graph):
        if chosen not in ("auto", "oracle"):
            raise SnapvizError(
                f"The {chosen} test needs a table, not a graph. Give data, or use test 'auto'."
            )
        return Oracle(source)
    source = undisturbed(source) or source  # tests know nothing of experiments
    if chosen == "auto":
        chosen = tests_for(source)[0]
    elif chosen not in tests_for(source):
        raise _misfit(source, chosen)
    seed = seed if chosen == "kernel" else 0
    with _looking_up:
        made = _made.setdefault(source, {})
    entry = made.get(chosen)
    if entry is None or entry[0] != seed:
        entry = made[chosen] = seed, _MAKERS[chosen](source, seed)
    return entry[1]


def _misfit(table: Table, name: str) -> SnapvizError:
    if name == "oracle":
        return SnapvizError(
            "The oracle needs the true DAG in place of a table. Give a DAG, or use test 'auto'."
        )
    needed, other = ("continuous", "categorical") if name == "fisher-z" else ("categorical", "continuous")
    column = next(
        column for column in table.names if table.is_categorical(column) == (other == "categorical")
    )
    return SnapvizError(
        f"The {name} test needs {needed} columns, but '{column}' is {other}. "
        "Use test 'auto', or change that column's type."
    )
