"""Compiling happens in other processes, can be cancelled, and needs no cache."""

import os
import subprocess
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from numba import float32, float64, int32, int64

from snapviz.errors import Cancelled
from snapviz.jit import cache, compilers, kernels
from snapviz.jit.code import Bound
from snapviz.jit.compilers import STAGE
from snapviz.jit.kernels import jitable, kernel, running
from snapviz.progress import Progress

SCRIPT = "import numpy, tests.test_jit as it; print(it.sum_of_squares(numpy.arange(4.0)))"


@jitable
def square(value):
    return value * value


@kernel
def sum_of_squares(values):
    total = 0.0
    for value in values:
        total += square(value)
    return total


@kernel
def not_for_numba(values):
    return len(Path(values))


class Row(NamedTuple):
    values: np.ndarray


class Scaled(NamedTuple):
    factor: float
    row: Row


def entry(row, place):
    if place >= len(row.values):
        raise IndexError("past the end")
    return row.values[place]


def scaled_entry(scaled, place):
    return scaled.factor * scaled.row.values[place:][0]


@kernel
def total_of(function, count):
    total = 0.0
    for place in range(count):
        total += function(place)
    return total


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "snapviz"


def in_a_new_process():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, cwd=Path(__file__).parents[1]
    )
    assert done.stdout == "14.0\n", done.stderr
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, XDG_CACHE_HOME does not move the cache")
def test_compiling_is_announced_and_done_once_unless_the_file_is_damaged(folder):
    assert STAGE in in_a_new_process()
    assert in_a_new_process() == ""
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert STAGE in in_a_new_process()


def test_a_cache_folder_that_cannot_be_made_is_done_without(folder):
    folder.write_text("in the way")
    in_a_new_process()
    assert folder.read_text() == "in the way"


def test_a_full_disk_leaves_nothing_behind(folder, monkeypatch):
    def fill(path, _):
        path.touch()
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(Path, "write_bytes", fill)
    variant = cache.Variant(__name__, "sum_of_squares", (float64[::1],))
    variant.write(b"code")
    assert variant.read() is None and not list(folder.iterdir())


def test_an_edit_does_not_file_code_from_old_helpers_under_the_new_key(tmp_path, monkeypatch):
    (pack := tmp_path / "pack").mkdir()
    for name, text in {"first": "import pack.helper", "second": "import pack.helper", "helper": ""}.items():
        (pack / f"{name}.py").write_text(text)
    monkeypatch.setattr(cache, "dependencies", partial(cache.dependencies, root=tmp_path))
    first, second = (cache.Variant(f"pack.{name}", "kernel", ()) for name in ("first", "second"))
    first.write(b"old")
    (pack / "helper.py").write_text("edited = True")
    second.write(b"old, since the helper was imported for the first")
    for remembered in (cache._source, cache._digest):  # as in a new process
        remembered.cache_clear()
    assert first.read() is None and second.read() is None


def test_a_wait_can_be_cancelled_and_taken_up_again():
    cancel, values, stages = Event(), np.arange(4, dtype=np.int16), []
    progress = Progress(lambda stage, _: (stages.append(stage), cancel.set()), cancel)
    with pytest.raises(Cancelled, match="Compiling"), running("compiled", progress):
        sum_of_squares(values)
    assert stages == [STAGE]
    assert sum_of_squares(values) == 14


def test_small_work_does_not_wait():
    cancel = Event()
    cancel.set()
    with running("small", Progress(cancel=cancel)):
        assert sum_of_squares(np.arange(4, dtype=np.int8)) == 14


def test_slow_small_work_is_compiled_first_with_what_is_to_come_and_quick_work_last(monkeypatch):
    orders, (quick, slow, later) = [], (np.arange(4, dtype=kind) for kind in ("uint8", "uint16", "uint32"))
    monkeypatch.setattr(kernels, "order", lambda it, urgent: orders.append((str(it.types[0].dtype), urgent)))
    monkeypatch.setattr(kernels, "time", SimpleNamespace(thread_time=partial(next, count())))  # 1 s a call
    monkeypatch.setattr(kernels, "PLAIN_SECONDS", 1.5)
    monkeypatch.setattr(kernels, "_plain_seconds", {})
    (cancel := Event()).set()
    with running("small", rehearse=lambda: [sum_of_squares(values) for values in (quick, slow, later)]):
        assert [sum_of_squares(values) for values in (quick, slow, slow)] == [14] * 3
        with pytest.raises(Cancelled, match="Compiling"), running(None, Progress(cancel=cancel)):
            [sum_of_squares(slow), sum_of_squares(slow)]  # the second would wait
    assert list(dict.fromkeys(orders)) == [("uint16", True), ("uint32", True), ("uint8", False)]


def test_a_kernel_is_compiled_once_for_all_bound_functions_and_passes_on_their_errors():
    row = Bound(entry, Row(np.arange(4.0)), "float64(int64)")
    scaled = Bound(scaled_entry, Scaled(2.0, Row(np.arange(4, dtype=np.int32))), "float64(int64)")
    assert [total_of(row, 4), total_of(scaled, 4), total_of(scaled, 3), row(2)] == [6, 12, 6, 2]
    assert len(total_of._code.call.signatures) == 1
    with pytest.raises(IndexError, match="past the end"):
        total_of(row, 5)


def test_a_kernel_runs_as_python_when_it_is_handed_python():
    assert total_of(lambda place: Path("a" * (place + 1)).name.count("a"), 4) == 10


def test_with_numba_switched_off_a_bound_function_runs_as_python(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    row = Bound(lambda row, place: row.values[place], Row(np.arange(4.0)), "float64(int64)")
    assert total_of(row, 4) == 6


def variants(count):
    return [
        cache.Variant(__name__, "sum_of_squares", (kind[::1],)) for kind in (float32, int32, int64)[:count]
    ]


def test_what_is_waited_for_is_compiled_next():
    pool, done = compilers._Pool(1, niceness=0), []
    with pool._changed:  # so that nothing is begun before all is ordered
        ordered = [pool.order(variant) for variant in variants(3)]
        pool.put_first(variants(3)[2])
        for place, each in enumerate(ordered):
            each.add_done_callback(lambda _, place=place: done.append(place))
    ordered[1].result()
    assert done[:2] == [2, 0]


def test_a_compiler_that_dies_fails_one_order_and_is_replaced():
    pool = compilers._Pool(1, niceness=0)
    with pool._changed:
        lost, later = map(pool.order, variants(2))
        pool._processes[0].kill()
    with pytest.raises(RuntimeError, match="has ended"):
        lost.result()
    assert later.result() is None and pool.order(variants(1)[0]).result() is None


def test_a_compiler_that_dies_while_idle_fails_no_order(monkeypatch):
    """Ctrl-C in a notebook or at a prompt reaches the compilers too."""
    pool, idle = compilers._Pool(1, niceness=0), Event()
    wait = pool._changed.wait
    monkeypatch.setattr(pool._changed, "wait", lambda seconds: (idle.set(), wait(300)))
    first, second = variants(2)
    pool.order(first).result()
    assert idle.wait(300)
    with pool._changed:
        (process,) = pool._processes
        process.kill()
        process.wait()
    assert pool.order(second).result() is None


def test_a_compiler_that_cannot_start_fails_its_orders_until_it_can(monkeypatch, tmp_path):
    pool, (variant,) = compilers._Pool(1, niceness=0), variants(1)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "gone"))
        with pytest.raises(RuntimeError, match=r"Could not compile sum_of_squares.*could not start"):
            pool.order(variant).result(0)
    assert pool.order(variant).result(300) is None


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, XDG_CACHE_HOME does not move the cache")
def test_orders_outlive_a_short_command(folder):
    script = "import tests.test_jit as it; [it.compilers.order(each, False) for each in it.variants(3)]"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[1])
    deadline = time.monotonic() + 300
    while not all(variant.read() for variant in variants(3)):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_command_ends_though_its_orders_and_their_replies_overfill_the_pipes():
    script = (
        "from snapviz.jit import cache, compilers\n"
        "for place in range(20):\n"  # each is refused, in a reply as long as the order
        "    compilers.order(cache.Variant(f'missing{place}' + 'x' * 100_000, 'kernel', ()), False)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300, cwd=Path(__file__).parents[1])


def test_what_numba_refuses_is_reported():
    with pytest.raises(RuntimeError, match=r"(?s)Could not compile not_for_numba.*Path"):
        not_for_numba(np.arange(4.0))
