"""Ask real studies their questions, with and without the timing of the other columns.

    uv run python benchmarks/studies.py FOLDER

The tables are not shipped, since not all their licences allow it. FOLDER holds NAME.csv.gz for each study,
and cases.json: a list with each one's name, treatment, outcome, before, after, among, reference and source.
"""

import argparse
import json
import time
from pathlib import Path

import snapviz
from snapviz.words import number


def told(run: snapviz.Run) -> str:
    row = run.rows[0]
    return f"{number(row.estimate)} ({number(row.ci_low)} to {number(row.ci_high)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    print("| Study | Reference | With timing | Without | Seconds, with timing |\n" + "|---" * 5 + "|")
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        question = folder / f"{case['name']}.csv.gz", case["treatment"], case["outcome"]
        bare, began = snapviz.ask(*question, among=case["among"]), time.process_time()
        timed = snapviz.ask(*question, case["before"], case["after"], among=case["among"])
        seconds = time.process_time() - began
        print(
            f"| `{case['name']}` | {case['reference']} | {told(timed)} | {told(bare)} | {seconds:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
