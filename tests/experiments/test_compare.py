"""Experiments, Table 2, and the two commands."""

import json
import shlex
from dataclasses import replace
from threading import Event

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.cli.main import main
from snapviz.data.demos import DEMOS
from snapviz.data.simulate import random_model, related_targets
from snapviz.data.table import records
from snapviz.effects.rows import EffectRow
from snapviz.experiments.agreement import agreement
from snapviz.experiments.papers import table_two
from snapviz.parallel import Runner
from snapviz.ui.compare.methods import READY_MADE
from tests.cases import INPUTS


def test_with_the_oracle_pruning_costs_nothing_and_saves_tests():
    summary = snapviz.compare(nodes=40, seeds=5, related=True).summary.set_index("method")
    whole = summary.loc[["snap", "pc", "snap(0)+pc"]]
    assert (whole.shd == 0).all() and (whole.recall == 1).all()
    assert np.ptp(whole.error) < 1e-9 and np.ptp(whole.kept) == 0
    assert whole.tests["snap"] < whole.tests["snap(0)+pc"] < whole.tests["pc"]
    assert summary.loc["mb-by-mb", ["shd", "recall"]].isna().all()


def test_results_print_as_a_line_for_each_method():
    run, methods = snapviz.run(DEMOS["story"].frame, DEMOS["story"].targets), ["snap", "pc"]
    for result in snapviz.compare(None, methods, nodes=8, seeds=2), snapviz.compare(run, methods):
        assert [line.split()[0] for line in repr(result).splitlines()] == ["method", *methods]


def test_the_measures_are_those_of_a_run():
    model = random_model(15, seed=2)
    targets = related_targets(model.dag, 4, 2)
    run = snapviz.run(model.table(300, 2), targets, k=None, audit=False)
    design = {"nodes": 15, "rows": 300, "test": "fisher-z", "related": True}
    [trial] = snapviz.compare(methods="snap", seed=2, seeds=1, **design).trials.itertuples()
    misses = [np.abs(np.subtract(r.possible, model.effect(r.treatment, r.outcome))).mean() for r in run.rows]
    causes = model.dag.ancestors(targets) - set(targets)
    assert trial.error == pytest.approx(np.mean(misses))
    assert (trial.tests, trial.recall) == (run.trace.tests, len(causes & set(run.kept)) / len(causes))


def test_the_number_of_workers_changes_only_the_time():
    one, two = (
        snapviz.compare(nodes=[10, 20], test="fisher-z", seeds=3, runner=Runner(workers)).trials
        for workers in (1, 2)
    )
    assert one.drop(columns="seconds").equals(two.drop(columns="seconds"))


def test_a_method_that_fails_is_counted_and_spares_the_others():
    result = snapviz.compare(methods=["snap", "ges"], nodes=101, test="fisher-z", seeds=2)
    assert result.summary[["runs", "failed"]].to_numpy().tolist() == [[2, 0], [0, 2]]
    assert result.notices[0].startswith("ges failed on 2 problems")


@pytest.mark.parametrize("plan", READY_MADE.values(), ids=READY_MADE)
def test_each_ready_made_experiment_runs_by_the_command_that_the_page_shows(plan, capsys):
    small = plan.changed(seeds=1, nodes=10, values=(10,) if plan.axis == "nodes" else plan.values[:1])
    assert main([*shlex.split(small.command())[1:], "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["method"] for row in rows] == list(plan.methods)
    assert all(row["tests"] > 0 and row["seconds"] >= 0 and row["error"] >= 0 for row in rows)


def test_our_graphs_have_as_many_possible_ancestors_as_the_papers():
    assert (table_two(40).gap.abs() < 3).all()


@pytest.mark.parametrize("command", [["compare"], ["stability", "--resamples", "6"]])
def test_the_commands_print_a_table_or_json(command, capsys):
    arguments = [*command, "--demo", "story"]
    assert main(arguments) == 0
    assert "dose" in capsys.readouterr().out
    assert main([*arguments, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    if command == ["compare"]:
        assert all(sum(row["tests_by_order"].values()) == row["tests"] for row in result)
    else:
        assert (result["resamples"], result["failed"], result["model_check"]["passed"]) == (6, 0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--nodes", "2"], "nodes must be"),
        (["--nodes", "1000000"], "limit"),
        (["--seeds", "0"], "seeds must be"),
        (["--degree", "nan"], "degree must be"),
        (["--workers", "0"], "workers must be"),
        (["--test", "fisher"], "Did you mean"),
        (["--network", "magic-niab", "--nodes", "9"], "its own graph"),
        (["--network", "magic-niab", "--test", "chi2"], "continuous"),
        (["-t", "x"], "needs a table"),
        (["--log", "x"], "needs a table"),
        ([str(INPUTS / "clean.csv"), "--nodes", "9"], "for simulations"),
    ],
)
def test_unusable_requests_get_one_message(arguments, message, capsys):
    assert main(["compare", *arguments]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and printed.out == ""


SMALL = {"methods": ["snap", "pc"], "nodes": [8, 10], "seeds": 3, "runner": Runner(1)}


def untimed(trials):
    return records(trials.drop(columns="seconds"))


def cancelled_after(count, **arguments):
    cancel, drafts = Event(), []
    with pytest.raises(snapviz.Cancelled):
        report = lambda stage, _: cancel.set() if f": {count} of" in stage else None  # noqa: E731
        snapviz.compare(**arguments, progress=report, cancel=cancel, partial=drafts.append)
    return drafts[-1]


def test_a_cancelled_experiment_says_what_it_averages_and_resumes_where_it_stopped():
    part = cancelled_after(3, **SMALL)
    assert part.averaged == "1 to 2 problems" and part.notices == ["Only 6 of 12 trials have been run."]
    assert part.headline.startswith("So far, at ")
    stages = []
    resumed = snapviz.compare(**SMALL, resume=part, progress=lambda stage, _: stages.append(stage))
    assert stages[-1] == "Simulating: 3 of 3" and resumed.averaged == "3 problems"
    assert untimed(resumed.trials) == untimed(snapviz.compare(**SMALL).trials)
    other = snapviz.compare(**SMALL, alpha=0.01, resume=part, progress=lambda stage, _: stages.append(stage))
    assert stages[-1] == "Simulating: 6 of 6" and not other.notices


def test_the_command_resumes_from_its_file_and_loses_no_trial(command, tmp_path):
    path = tmp_path / "trials.csv"
    arguments = "compare", "--methods", "snap", "ges", "--k", "inf", "--resume", path, "--json", "--nodes"
    first = command(*arguments, 8, "--seeds", 2)
    assert first[0] == 0 and "ges failed on 2 problems" in first[2]
    assert command(*arguments, 9, "--seeds", 1)[0] == 0 and len(pd.read_csv(path)) == 6
    assert command(*arguments, 8, "--seeds", 2) == first  # even the seconds, so nothing ran again
    path.write_text("someone,else\n1,2\n")
    assert command(*arguments, 8)[0] == 2 and path.read_text() == "someone,else\n1,2\n"


def test_a_method_that_was_cut_off_is_not_ranked():
    design = {"methods": ["snap", "snap(0)+pc", "pc"], "nodes": 40, "seeds": 1}
    tests = snapviz.compare(**design).summary.set_index("method").tests
    result = snapviz.compare(**design, max_tests=int(tests["pc"] + tests["snap(0)+pc"]) // 2)
    assert result.summary.stopped.tolist() == [0, 0, 1]
    assert result.headline == (
        "At 40 variables, the effects of snap and snap(0)+pc are nearest the truth. "
        "Not ranked (cut off by the test budget): pc."
    )


def test_a_lead_within_noise_is_not_called_a_win():
    result = snapviz.compare(methods=["snap", "marvel", "mb-by-mb"], nodes=8, seeds=3)
    # The second is always a little behind. The third is further behind on average, and ahead once.
    errors = [1, 1.1, 0.5, 2, 2.11, 4, 3, 3.09, 3.2]
    assert replace(result, trials=result.trials.assign(error=errors)).headline.endswith(
        "the effects of snap are nearest the truth, but not clearly nearer than those of mb-by-mb."
    )


def test_on_a_table_it_says_who_agrees_and_one_refusal_spares_the_rest():
    run = snapviz.run(DEMOS["story"].frame, DEMOS["story"].targets, k=None)
    result = snapviz.compare(run, ["snap+audit", "pc", "snap(k)+pc"])
    assert list(result.trials) == ["snap+audit", "pc"] and "finite k" in result.failures["snap(k)+pc"]
    assert "effect of dose on response" in result.headline
    more = snapviz.compare(run, ["snap", "pc"], resume=result)
    assert list(more.trials) == ["snap", "pc"] and more.trials["pc"] is result.trials["pc"]


def test_methods_agree_when_each_lies_in_the_others_interval():
    def row(value, status="identified"):
        return EffectRow("dose", "response", "", status, value, 0.1, (value,), value - 0.2, value + 0.2)

    table = snapviz.run(DEMOS["story"].frame, DEMOS["story"].targets).table
    rows = {"a": row(0, "no_path"), "b": row(2.0), "c": row(2.1), "d": row(2.25)}
    assert agreement(rows, table) == (
        "The methods differ on the effect of dose on response: "
        "b and c agree on 2.0 to 2.1; a finds no causal path; d finds 2.2."
    )
    assert agreement({"a": row(2.0), "b": row(2.01)}, table).startswith("Both methods agree")


def test_agreement_among_some_of_the_methods_says_that_more_are_to_come():
    run = snapviz.run(DEMOS["story"].frame, DEMOS["story"].targets)
    whole = snapviz.compare(run, ["snap", "pc"])
    assert replace(whole, waiting=("ges",)).headline == f"So far, 1 method has yet to run. {whole.headline}"
