"""The examples in the README and docs/ run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import snapviz
from snapviz.cli.main import build_parser
from snapviz.data.demos import DEMOS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.stem)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "demo_data", "demo_data")
    DEMOS["story"].frame.to_csv("trial.csv", index=False)
    snapviz.run("trial.csv", ["dose", "response"]).save("trial.snapviz")


@pages_with("python")
def test_python_examples_run(page, folder):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert len(names) > 1


@pages_with("sh")
def test_commands_are_understood_and_runs_succeed(page, folder, command):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    for arguments in (words[1:] for words in lines if words[:1] == ["snapviz"]):
        assert build_parser().parse_args(arguments).execute
        if arguments[:1] in (["ask"], ["run"]):
            assert command(*arguments)[0] == 0, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
