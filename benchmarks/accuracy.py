"""Score the default and the published answers on simulated problems whose true effects are known.

    uv run python benchmarks/accuracy.py [FAMILY ...] [--first SEED] [--count N]

docs/figures.md defines the measures.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

import snapviz
from snapviz.api.run import Run
from snapviz.data.demos import DEMOS
from snapviz.data.simulate import Model, categorical_model, linear_model, random_dag, related_targets

MARGIN = 0.1


def linear(nodes: int, degree: int, low: float = 0.3, high: float = 1) -> Callable[[int], Model]:
    return lambda seed: linear_model(random_dag(nodes, degree, seed), seed, low, high)


FAMILIES = {
    "paper": (linear(100, 3, 0.5, 3), 1000),
    "mild": (linear(100, 3), 1000),
    "dense": (linear(50, 5), 1000),
    "few-rows": (linear(20, 3), 200),
    "magic-niab": (lambda seed: DEMOS["magic-niab"].model, 1000),
    "ecoli70": (lambda seed: DEMOS["ecoli70"].model, 1000),
    "binary": (lambda seed: categorical_model(random_dag(30, 3, seed), seed), 5000),
    "wide": (linear(1000, 3), 1000),
}


def tally(run: Run, model: Model) -> dict[str, float]:
    table, targets = run.table, run.settings.targets
    spread = {name: 1 if table.is_categorical(name) else table.scales[table.index(name)] for name in targets}
    rows = run.effects
    unit = rows.treatment.map(spread) / rows.outcome.map(spread)
    truth = np.array([model.effect(row.treatment, row.outcome) for row in run.rows])
    misses = (abs(rows.possible.map(min) - truth) + abs(rows.possible.map(max) - truth)) / 2
    outside = np.maximum(rows.ci_low - truth, truth - rows.ci_high) * unit
    ancestors = model.dag.ancestors(targets).difference(targets)
    return {
        "error": (misses * unit).mean(),
        "width": ((rows.ci_high - rows.ci_low) * unit)[truth != 0].mean(),
        "wrong": (outside[truth != 0] > MARGIN).sum(),
        "effects": np.count_nonzero(truth),
        "found": len(ancestors.intersection(run.kept)),
        "ancestors": len(ancestors),
    }


def summary(tallies: list[dict[str, float]]) -> str:
    mean = pd.DataFrame(tallies).mean()
    shares = f"{mean.wrong / mean.effects:.1%} | {mean.found / mean.ancestors:.0%}"
    return f"{mean.error:.3f} | {mean.width:.3f} | {shares}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=", ".join(FAMILIES))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=40, help="problems in each family")
    arguments = parser.parse_args()
    print("| Family | Error | Width | Wrong | Recall | Published: error | Width | Wrong | Recall |")
    print("|---" * 9 + "|")
    for name in arguments.families or FAMILIES:
        (make, rows), audited, published = FAMILIES[name], [], []
        for seed in range(arguments.first, arguments.first + arguments.count):
            model = make(seed)
            table, targets = model.table(rows, seed), related_targets(model.dag, 4, seed)
            audited.append(tally(snapviz.run(table, targets), model))
            published.append(tally(snapviz.run(table, targets, k=None, audit=False), model))
        print(f"| {name} | {summary(audited)} | {summary(published)} |", flush=True)


if __name__ == "__main__":
    main()
