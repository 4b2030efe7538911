"""Small simulated studies that make the card ask, or that have treated rows."""

import numpy as np
import pandas as pd

ROWS = 1500


def mediated():
    """x acts on y directly and through m. Its cause w reaches y only through it."""
    w, c, other, *noise = np.random.default_rng(0).normal(size=(6, ROWS))
    x = 2 * w + c + noise[0]
    m = x + other + noise[1]
    return pd.DataFrame({"w": w, "c": c, "other": other, "x": x, "m": m, "y": x + m + c + noise[2]})


def selected():
    """Those who gain most from x are the likeliest to have it. `grade` is y on a scale of five."""
    c, d, *noise = np.random.default_rng(1).normal(size=(4, ROWS))
    x = (0.6 * c + noise[0] > 0).astype(int)
    y = x * (2 + c) + c + d + noise[1]
    return pd.DataFrame({"c": c, "d": d, "x": x, "y": y, "grade": pd.qcut(y + noise[0], 5, labels=False) + 1})
