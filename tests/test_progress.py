from itertools import groupby, pairwise
from threading import Event

import pytest

import snapviz
from snapviz.data.demos import DEMOS
from snapviz.errors import Cancelled
from snapviz.progress import Progress


@pytest.mark.parametrize("name", ["story", "nhefs", "asia"])
def test_a_run_never_goes_back_within_a_stage(name):
    demo, reports = DEMOS[name], []
    snapviz.run(demo.frame, demo.targets, options=demo.options, progress=lambda *told: reports.append(told))
    assert sum(stage == "Audit" for stage, _ in reports) > 5
    for _, stage in groupby(reports, key=lambda told: told[0]):
        fractions = [fraction for _, fraction in stage]
        assert fractions == sorted(fractions)


def test_a_repeating_stage_keeps_rising_across_interruptions_and_is_never_full():
    reports, cancel = [], Event()
    progress = Progress(lambda *told: reports.append(told), cancel).repeating("Audit")
    for _ in range(100):
        for told in ("Audit", 0.0), ("Audit", 0.8), ("Curves", 0.5):
            progress.update(*told)
    shown = [fraction for stage, fraction in reports if stage == "Audit"]
    assert all(earlier < later < 1 for earlier, later in pairwise(shown))
    assert {fraction for stage, fraction in reports if stage == "Curves"} == {0.5}
    cancel.set()
    with pytest.raises(Cancelled):
        progress.update("Audit", 0.0)
