import os
import subprocess
import sys

import pytest

NAME = "OPENBLAS_THREAD_TIMEOUT"


@pytest.mark.parametrize(("given", "used"), [({}, "18"), ({NAME: "25"}, "25")])
def test_idle_threads_are_told_to_sleep_before_numpy_loads_unless_the_user_chose(given, used):
    script = f"import os, sys, snapviz; print(os.environ['{NAME}'], 'numpy' in sys.modules)"
    others = {name: value for name, value in os.environ.items() if name != NAME}
    printed = subprocess.check_output([sys.executable, "-c", script], env=others | given, text=True)
    assert printed.split() == [used, "False"]
