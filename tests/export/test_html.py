"""What the offline page may tell. tests/browser/test_offline.py opens it."""

import numpy as np
import pandas as pd

import snapviz


def test_no_notice_gives_a_cell_away():
    values = np.random.default_rng(0).normal(size=(200, 3))
    frame = pd.DataFrame(values, columns=["x", "y", "w"]).astype({"w": object})
    frame.loc[3, "w"], frame.loc[5, "y"] = "rang Mr Secret", -7777777
    run = snapviz.run(frame, ["x", "y"])
    page = run.to_html()
    for cell in ("Secret", "-7777777"):
        assert cell in " ".join(run.notices) and cell not in page
    assert "Used 198 of 200 rows" in page
    assert "2 more notices about cleaning are left out" in page
