"""Frozen answers from independent software (see reference/README.md), and simulated files (inputs.py)."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.inputs import write_inputs

REFERENCE = Path(__file__).parent / "reference"

# Written on import, since tests are parametrised by these files, and deleted when Python exits.
_scratch = TemporaryDirectory(prefix="snapviz-tests-")
INPUTS = write_inputs(Path(_scratch.name) / "inputs")


def reference_cases(name):
    return json.loads((REFERENCE / f"{name}.json").read_text(encoding="utf-8"))["cases"]
