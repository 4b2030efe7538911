import os
import re
import socket
import subprocess
import sys

import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from snapviz.cli import app, terminal
from snapviz.jit.compilers import STAGE


def test_help_loads_no_heavy_library():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "snapviz", "run", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert process.returncode == 0 and "--no-audit" in process.stdout
    assert "argparse" in imported and not imported & {"numpy", "pandas", "numba", "streamlit", "rich"}


def test_ctrl_c_leaves_no_traceback(command, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr("snapviz.api.run.run_with", interrupt)
    assert command("run", "--demo", "story") == (130, "", "snapviz: stopped.\n")


def test_a_port_in_use_gets_one_message(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = command("--port", taken.getsockname()[1], "--no-browser")
    assert code == 2 and "in use" in err


@pytest.mark.parametrize(("cores", "allowed", "used"), [(1, 1, 1), (2, 2, 1), (4, 4, 3), (8, 2, 2)])
def test_the_app_leaves_a_core_to_the_browser_and_never_adds_threads(monkeypatch, cores, allowed, used):
    monkeypatch.setattr("joblib.cpu_count", lambda: cores)
    with threadpool_limits(allowed, "blas"):
        app.leave_a_core_free()
        assert all(each["num_threads"] == used for each in threadpool_info() if each["user_api"] == "blas")


def test_only_long_work_gets_a_progress_bar(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for quiet_seconds, shown in (3600, False), (-1, True):
        monkeypatch.setattr(terminal, "QUIET_SECONDS", quiet_seconds)
        with terminal.progress_bar() as report:
            report("Order 2", 0.5)
        out, err = capsys.readouterr()
        assert (out, "Order 2" in err, bool(err)) == ("", shown, shown)


@pytest.mark.parametrize("width", range(40, 125, 3))
def test_no_terminal_breaks_or_cuts_a_word_of_a_table(width, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    row = {"Of": "rhc", "On": "death_d30", "Contrast": "1 vs 0", "Status": "identified, in doubt"}
    row |= {"95% interval": "0.00534 to 0.0740", "For": "age, carcinoma, card and 39 more"}
    terminal.print_frame(pd.DataFrame([row | {"Unadjusted": "-0.00001234"}]))
    words = set(re.sub("\x1b.*?m", "", capsys.readouterr().out).split())
    assert words >= {*" ".join([*row, *row.values()]).split(), "Unadjusted", "-0.00001234"}


def test_a_console_that_has_only_ascii_gets_the_answer():
    command = [sys.executable, "-m", "snapviz", "run", "--demo", "sachs"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert done.returncode == 0 and all(STAGE in line for line in done.stderr.decode().splitlines())
    assert b"log Erk" in done.stdout
