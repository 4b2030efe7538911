"""How often `snapviz.ask`'s 95% interval holds the truth, on simulated studies with the faults of real ones.

    uv run python benchmarks/intervals.py [FAMILY ...] [--first SEED] [--count N]

Every other column is known to come before the treatment. docs/figures.md describes the families.
"""

import argparse
import time

import numpy as np
import pandas as pd
from scipy.special import expit

import snapviz


class Draw:
    """Earlier columns that share a few factors, and ways to make a treatment and an outcome from them."""

    def __init__(self, seed: int, rows: int, columns: int, shared: float = 0.45) -> None:
        self.rng, self.rows = np.random.default_rng([seed, 12]), rows
        z = self.rng.normal(size=(rows, columns + 3))
        z = z[:, 3:] + z[:, :3] @ self.rng.normal(0, shared, (3, columns))
        self.z, self.effect = z / z.std(axis=0), self.rng.uniform(0.3, 1)

    def mix(self, count: int, size: float, of: np.ndarray | None = None) -> np.ndarray:
        slopes = size * self.rng.uniform(0.5, 1, count) * self.rng.choice([-1, 1], count)
        return (self.z if of is None else of)[:, :count] @ slopes

    def noise(self) -> np.ndarray:
        return self.rng.normal(size=self.rows)

    def coin(self, log_odds: np.ndarray | float) -> np.ndarray:
        return self.rng.binomial(1, expit(log_odds), self.rows)

    def study(self, x: np.ndarray, y: np.ndarray, truth: float | None = None, **more: np.ndarray) -> tuple:
        frame = pd.DataFrame(self.z).add_prefix("z").assign(**more, x=x, y=y)
        return frame, self.effect if truth is None else truth


def instruments(seed: int, leak: float = 0) -> tuple:
    d = Draw(seed, 1000, 30, shared=0)
    push = d.z[:, -3:].sum(axis=1)
    x = d.z[:, 0] + 1.1 * push + d.noise()
    return d.study(x, d.effect * x + d.mix(4, 1) + leak * push + d.noise())


def faint(seed: int) -> tuple:
    d = Draw(seed, 1000, 15)
    x, effect = d.coin(0), d.rng.uniform(0, 0.25)
    return d.study(x, effect * x + d.mix(5, 0.5) + d.noise(), effect)


def many_weak(seed: int) -> tuple:
    d = Draw(seed, 1000, 40)
    x = d.z @ d.rng.uniform(0, 0.3, 40) + d.noise()
    return d.study(x, d.effect * x + d.z @ (0.5 * np.arange(1, 41) ** -0.6) + d.noise())


def curved(seed: int) -> tuple:
    d = Draw(seed, 3000, 15)
    a, b, c, e, f = d.z[:, :5].T
    bends = np.column_stack([np.abs(a), b > 0.3, np.tanh(c) * np.tanh(e), np.sin(1.5 * f)])
    bends = (bends - bends.mean(axis=0)) / bends.std(axis=0)
    x = d.coin(d.mix(4, 0.6, bends))
    return d.study(x, d.effect * x + d.mix(4, 0.8, bends) + d.noise())


def varied(seed: int) -> tuple:
    d = Draw(seed, 3000, 15)
    x = d.coin(d.z[:, :2] @ [0.7, 0.4] - 1.5)
    return d.study(x, (d.effect + 0.7 * d.z[:, 0]) * x + d.mix(5, 0.6) + d.noise())


def rare(seed: int) -> tuple:
    d = Draw(seed, 5000, 15)
    x, base = d.coin(d.mix(4, 0.6) - 2.3), d.mix(6, 0.6) - 3.2
    return d.study(x, d.coin(base + d.effect * x), np.mean(expit(base + d.effect) - expit(base)))


def gaps(seed: int) -> tuple:
    d = Draw(seed, 2000, 12)
    x = d.coin(d.mix(4, 0.9))
    y = d.effect * x + d.mix(6, 1) + d.noise()
    for column in d.z.T[:3]:
        column[d.coin(x + d.z[:, 3] / 2 - 1.6) == 1] = np.nan
    return d.study(x, y)


def spending(seed: int) -> tuple:
    d = Draw(seed, 4000, 12)
    x, odds, usual = d.coin(d.mix(3, 0.6)), (d.z[:, 0] - 1) / 2, 50 * np.exp(d.mix(4, 0.4))
    y = d.coin(odds) * usual * (1 + d.effect * x) * np.exp(d.noise() - 0.5)
    return d.study(x, y, d.effect * np.mean(expit(odds) * usual))


def batch(seed: int) -> tuple:
    d = Draw(seed, 200, 1000, shared=0)
    group = d.rng.integers(4, size=200)
    d.z += d.rng.normal(size=(4, 1000))[group]
    x, y = (d.rng.normal(size=4)[group] + d.noise() for _ in range(2))
    return d.study(x, y + d.effect * x, batch=np.array(list("pqrs"))[group])


FAMILIES = {"instruments": instruments, "leaky": lambda seed: instruments(seed, leak=0.06)}
FAMILIES |= {
    f.__name__.replace("_", "-"): f for f in (faint, many_weak, curved, varied, rare, gaps, spending, batch)
}


def scored(frame: pd.DataFrame, truth: float) -> tuple[float, ...]:
    began = time.process_time()
    row = snapviz.ask(frame, "x", "y", before=frame.columns.drop(["x", "y"])).rows[0]
    error, width = np.array([row.estimate - truth, row.ci_high - row.ci_low]) / frame.y.std()
    return row.ci_low <= truth <= row.ci_high, error**2, width, time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=", ".join(FAMILIES))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="studies in each family")
    arguments = parser.parse_args()
    print("| Family | Covered | Error | Width | Seconds |\n" + "|---" * 5 + "|")
    for name in arguments.families or FAMILIES:
        seeds = range(arguments.first, arguments.first + arguments.count)
        covered, squared, width, seconds = np.mean([scored(*FAMILIES[name](seed)) for seed in seeds], axis=0)
        print(f"| `{name}` | {covered:.0%} | {squared**0.5:.3f} | {width:.2f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
