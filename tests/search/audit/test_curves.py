"""The audit notices curves by itself, and takes neither noise nor direction from them."""

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.data.table import Table
from snapviz.jit.kernels import running
from snapviz.search.audit.residuals import all_bends
from snapviz.search.audit.rounds import audit


def u_shaped(others, binary=False, rows=1500, effect=0.3):
    rng = np.random.default_rng(0)
    z, e, f = rng.normal(size=(3, rows))
    x = z**2 + e > 1 if binary else z**2 + e
    return pd.DataFrame(rng.normal(size=(rows, others))).assign(z=z, x=x, y=z**2 + effect * x + f)


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize(("binary", "score"), [(False, "curved"), (True, "mixed and curved")])
def test_a_u_shaped_confounder_is_a_parent_of_both(others, binary, score):
    frame = u_shaped(others, binary).rename(columns=str)
    run = snapviz.run(frame, ["x", "y"], knowledge={"tiers": [list(frame)[:-2], ["x"], ["y"]]})
    assert run.graph.children("z") == {"x", "y"}
    assert (run.trace.audit.score, run.trace.audit.curved) == (score, ("z",))


def test_a_shared_curve_neither_joins_its_effects_nor_directs_an_edge():
    run = snapviz.run(u_shaped(5, effect=0), ["x", "y"])
    assert (run.graph.directed, run.graph.undirected) == ((), (("x", "z"), ("y", "z")))


def test_slight_curvature_in_many_rows_buys_no_edge():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 10_000))
    e, f = rng.normal(size=(2, 10_000)) / 4
    frame = pd.DataFrame({"a": a, "b": b, "x": a + b + a**2 / 4 + e, "y": a + 2 * b + a**2 / 4 + f})
    run = snapviz.run(frame, ["x", "y"])
    assert run.graph.edges == (("a", "x"), ("a", "y"), ("b", "x"), ("b", "y"))
    assert run.trace.audit.curved == ("a",)


@pytest.mark.parametrize("noise", ["exponential", "uniform", "laplace"])
@pytest.mark.parametrize("names", ["abc", "cba"])
def test_straight_lines_with_any_noise_are_not_curves(noise, names):
    values = getattr(np.random.default_rng(0), noise)(size=(3, 5000)).cumsum(axis=0)
    run = snapviz.run(pd.DataFrame(dict(zip(names, values, strict=True))), ["a", "c"])
    assert (run.trace.audit.score, run.graph.directed) == ("linear", ())


def test_the_curved_columns_are_saved(tmp_path):
    snapviz.run(u_shaped(2), ["x", "y"]).save(tmp_path / "run.snapviz")
    assert snapviz.load(tmp_path / "run.snapviz").trace.audit.curved == ("z",)


@pytest.mark.parametrize("binary", [False, True])
def test_compiled_and_plain_audits_agree_on_curves(binary):
    table, records = snapviz.run(u_shaped(1, binary, rows=400), ["x", "y"]).table, []
    for mode in ("compiled", "plain"):
        with running(mode):
            records.append(audit(table, ["x", "y"], ["x", "y"], snapviz.Knowledge()))
    assert records[0].curved
    assert records[0] == records[1]


@pytest.mark.parametrize(("distinct", "terms"), [(2, 0), (3, 1), (500, 5)])
def test_a_columns_bends_are_uncorrelated_and_span_its_square(distinct, terms):
    column = np.random.default_rng(0).integers(distinct, size=500).astype(float)
    bends = all_bends(Table.from_arrays("a", column[:, None]), "a")
    design = np.column_stack([np.ones(500), (column - column.mean()) / column.std(), bends])
    assert design.T @ design / 500 == pytest.approx(np.eye(2 + terms), abs=1e-6)
    assert design @ np.linalg.lstsq(design, column**2)[0] == pytest.approx(column**2, abs=1e-4)
