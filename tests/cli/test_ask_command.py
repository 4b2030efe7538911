"""`snapviz ask` on data that bring a question, and what it prints about open timings."""

import json
import shlex

import pytest

import snapviz
from snapviz.analysis.settings import Question
from tests.ui.studies import mediated, selected


@pytest.fixture
def settings(command, tmp_path):
    def call(*arguments):
        code, _, err = command("ask", *arguments, "--save", tmp_path / "out.snapviz")
        assert (code, err) == (0, "")
        return snapviz.load(tmp_path / "out.snapviz").settings

    return call


def test_a_saved_question_is_reopened_and_flags_override_it(command, settings, tmp_path, monkeypatch):
    path, run = (
        tmp_path / "in.snapviz",
        snapviz.ask(selected(), "x", "y", ["c", "d"], ["grade"], True, "treated"),
    )
    run.save(path)
    moved = settings(path, "--after", "d", "--no-randomised", "--among", "all")
    assert moved.question == Question(("c",), ("d", "grade"))
    assert settings(path, "--outcome", "d").question == Question(("c",), ("grade",), True, "treated")
    other = settings(path, "--treatment", "c")
    assert (other.targets, other.question) == (("c", "y"), Question())
    monkeypatch.delattr("snapviz.api.run.analyse")
    for flags in [], ["--treatment", "x", "--outcome", "y"]:
        assert json.loads(command("ask", path, *flags, "--json")[1]) == run.to_dict()


def test_a_demo_brings_its_question(settings):
    own = settings("--demo", "nsw")
    assert own.question.randomised and len(own.question.before) == 8
    assert settings("--demo", "nsw", "--treatment", "treat", "--outcome", "re78") == own
    assert settings("--demo", "story").question == Question()


def test_the_hint_can_be_pasted_and_a_wider_interval_is_explained(command, tmp_path):
    mediated().rename(columns={"m": "it's $m"}).to_csv(tmp_path / "study.csv", index=False)
    asking = "ask", tmp_path / "study.csv", "--treatment", "x", "--outcome", "y"
    out = command(*asking)[1]
    assert "The table's interval covers" in out and " ".join(out.split()).count("$m came before x") == 1
    (hint,) = (line for line in out.splitlines() if line.startswith("To settle it"))
    code, out, _ = command(*asking, *shlex.split(hint.rpartition(" or ")[2]))
    assert code == 0 and "To settle it" not in out and "The table's interval" not in out
