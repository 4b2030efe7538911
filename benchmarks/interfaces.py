"""Time Python, the command line and the app as people meet them.

uv run python benchmarks/interfaces.py [--only features|app|changes] [--seed N]
"""

import argparse
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd
import psutil
from chromium import chromium
from features import FEATURES, SIZES, Feature, Study, write_study
from playwright.sync_api import Browser, Locator, Page

from snapviz.data.demos import DEMOS
from snapviz.data.prepare import prepare
from snapviz.data.simulate import random_model
from snapviz.jit.kernels import running

SNAPVIZ = [sys.executable, "-m", "snapviz"]
LONG_SEARCH = "?demo=random&nodes=1000&rows=5000&test=kernel&k=inf"
PATIENCE_SECONDS = 120
PLAYER = ".stApp:has(.st-key-card) .player"  # once the answer is there too, since the graph comes first
IDLE = ".stApp[data-test-script-state=notRunning]"

# Milliseconds from a click to the frame that shows the whole new answer. The page keeps the time, since
# asking it from outside would slow it. The player is drawn last, and sets its step whenever it is.
TO_THE_ANSWER = """async (control, patience) => {
  const frame = () => new Promise(requestAnimationFrame);
  const app = document.querySelector(".stApp");
  const players = () => [...app.querySelectorAll(".st-key-player *")].map((host) => host.shadowRoot);
  let played = false;
  const observer = new MutationObserver(() => (played = !!app.querySelector(".st-key-card")));
  observer.observe(players().find(Boolean), { subtree: true, attributeFilter: ["data-step"] });
  const start = performance.now();
  control.click();
  while (!played || app.dataset.testScriptState !== "notRunning" || app.querySelector(".outdated")) {
    if (performance.now() - start > patience) throw new Error("No answer came.");
    await frame();
  }
  await frame();
  observer.disconnect();
  return performance.now() - start;
}"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def spread(times: list[float]) -> str:
    return f"{median(times):.2f} s (worst {max(times):.2f} s)"


def processor_seconds(work: Callable[[], object], whose: int) -> float:
    before = sum(resource.getrusage(whose)[:2])
    work()
    return sum(resource.getrusage(whose)[:2]) - before


def in_python(feature: Feature, study: Study) -> str:
    work = partial(feature.python, study, None if feature.alone else study.answer())
    return f"{processor_seconds(work, resource.RUSAGE_SELF):.2f}"


def as_command(feature: Feature, study: Study) -> str:
    if feature.command is None:
        return "–"
    command = [*SNAPVIZ, *feature.command(study)]
    work = partial(subprocess.run, command, cwd=study.folder, check=True, stdout=subprocess.DEVNULL)
    return f"{processor_seconds(work, resource.RUSAGE_CHILDREN):.1f}"


def time_features(folder: Path, seed: int) -> None:
    studies = [write_study(Path(tempfile.mkdtemp(dir=folder)), *size, seed) for size in SIZES]
    with running("compiled"):  # so that neither importing nor compiling is timed in Python
        for feature in FEATURES.values():
            in_python(feature, studies[0])
    report("Processor seconds: Python; the command", " | ".join(f"{a:,} × {b}" for a, b in SIZES))
    print("|---" * (1 + len(SIZES)) + "|")
    for name, feature in FEATURES.items():
        report(name, " | ".join(f"{in_python(feature, it)}; {as_command(feature, it)}" for it in studies))
    with chromium() as browser, served() as (url, server):
        _, *columns = (in_the_app(browser, url, server, study) for study in [studies[0], *studies])
    for name in columns[0]:
        report(f"The app's server: {name}", " | ".join(f"{column[name]:.1f}" for column in columns))


def in_the_app(browser: Browser, url: str, server: psutil.Process, study: Study) -> dict[str, float]:
    page, times = opened(browser, url)[0], {}
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    before = sum(server.cpu_times()[:2])
    for name in visit(page, study):
        until(page.locator(IDLE))
        now = sum(server.cpu_times()[:2])
        times[name], before = now - before, now
    page.close()
    return times


def choose(page: Page, label: str, name: str) -> None:
    until(page.locator(IDLE))
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("combobox", name=label).fill(name)
    page.get_by_role("option", name=name, exact=True).click()


def visit(page: Page, study: Study) -> Iterator[str]:
    """Do what a user would, and name each step once it is done."""
    upload, card = page.locator("input[type=file]").set_input_files, page.locator(".st-key-card")
    upload(study.folder / "table.csv")
    until(card.get_by_text("5 of 12 variables"), 0)  # the opening demo's answer has gone
    for label, name in ("Cause", "dose"), ("Outcome", "response"):
        choose(page, label, name)
    until(card.get_by_text("unit of dose"))
    yield "uploading, and asking"
    page.get_by_role("tab", name="Keep and share").click()
    for button in "Report", "Offline page", "Saved run":
        with page.expect_download() as download:
            page.get_by_role("tabpanel").get_by_role("button", name=button).click()
        download.value.path()
        yield f"“{button}”"
    upload(study.folder / "run.snapviz")
    until(page.get_by_text("data = 'run.snapviz'"))
    yield "opening a saved run"
    page.get_by_role("link", name="Effects").click()
    for tab in "This effect", "How much", "For whom", "What if":
        page.get_by_role("tab", name=tab).click()
        until(page.get_by_role("tabpanel", name=tab).locator(".stElementContainer"))
        yield f"“{tab}”"


def time_command_line(folder: Path) -> None:
    small, large = folder / "small.csv", folder / "large.csv"
    DEMOS["story"].frame.to_csv(small, index=False)
    question = ["run", str(small), "-t", "dose", "-t", "response"]
    for what, arguments, settings in [
        ("`snapviz --help`", ["--help"], {}),
        ("`snapviz run`, 1,000 × 12", question, {}),
        ("The same, with nothing compiled yet", question, {"XDG_CACHE_HOME": str(folder / "empty")}),
    ]:
        call = partial(subprocess.run, [*SNAPVIZ, *arguments], env=os.environ | settings, check=True)
        report(what, spread([seconds(partial(call, capture_output=True)) for _ in range(5)]))
    exact = random_model(200).sample(100_000)
    frame = exact.round(3)
    messy = frame.mask(frame.abs() < 0.001).assign(
        id=[f"P{row}" for row in frame.index], site=(frame.iloc[:, 0] > 0).map({True: "north", False: "west"})
    )
    files = {"16 digits": exact, "3 decimals": frame, "3 decimals, an id, a category and gaps": messy}
    for what, table in files.items():
        table.to_csv(large, index=False)
        ours, theirs = (min(seconds(partial(f, large)) for _ in range(3)) for f in (prepare, pd.read_csv))
        report(f"Loading 100,000 × 200, {what}", f"{ours:.2f} s, {ours / theirs:.1f} times `pandas.read_csv`")


@contextmanager
def served(**settings: str) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*SNAPVIZ, "--port", str(port), "--no-browser"]
    projects = tempfile.TemporaryDirectory()  # so that the user's own are left alone
    settings["SNAPVIZ_PROJECTS"] = projects.name
    with projects, subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | settings) as server:
        try:
            server.stdout.readline()
            yield f"http://127.0.0.1:{port}/", psutil.Process(server.pid)
        finally:
            server.terminate()
            server.communicate()  # it says goodbye, and would not stop on a closed pipe


def until(place: Locator, count: int | None = None) -> None:
    """Wait for an element, or for a number of them. Playwright's own waiting looks too seldom."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (place.count() if count is None else place.count() == count):
        if time.monotonic() > deadline:
            raise TimeoutError(str(place))
        time.sleep(0.02)


def after(action: Callable[[], object], place: Locator, count: int | None = None) -> float:
    return seconds(lambda: (action(), until(place, count)))


def opened(browser: Browser, url: str) -> tuple[Page, float]:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    return page, after(partial(page.goto, url, wait_until="commit"), page.locator(f"{PLAYER} .labels button"))


def answered(control: Locator) -> float:
    control.page.wait_for_timeout(1000)
    until(control.page.locator(IDLE))
    return control.evaluate(TO_THE_ANSWER, 1000 * PATIENCE_SECONDS) / 1000


def change_k(page: Page, k: int | str) -> float:
    return answered(page.get_by_role("radio", name=str(k), exact=True))


def change_timing(page: Page, sides: list[str]) -> Iterator[float]:
    """Switch "The cause came first", and put a column on each of these sides of the cause."""
    yield answered(page.get_by_label("The cause came first", exact=True))
    columns = page.locator(f"{PLAYER} .labels button:not(.target)").all()
    for column, side in zip(columns, sides, strict=False):
        page.locator(PLAYER).press("Escape")  # a click on a column that is still selected would close it
        column.dispatch_event("click")
        yield answered(page.locator(f"{PLAYER} .timing").get_by_role("button", name=side))


def time_changes(browser: Browser, url: str, server: psutil.Process) -> None:
    """One person goes through the demos. Timing comes first, so that it finds no estimate remembered."""
    page = opened(browser, url)[0]
    wait_for_kernels(server)
    every: tuple[list[float], list[float]] = [], []
    print("| From the click to the new answer | A change of timing | A change of k |\n|---|---|---|")
    for name, demo in DEMOS.items():
        sides = ["Before"] * 2 + ["After"] * (not demo.knowledge)  # which would refuse a later column
        choose(page, "Data", demo.title)
        until(page.locator(f"{PLAYER} .labels .target").get_by_text(demo.targets[0], exact=True))
        timings = list(change_timing(page, sides))
        orders = [change_k(page, k) for k in (1, 3, 0, "∞")]
        report(f"`{name}`", f"{spread(timings)} | {spread(orders)}")
        every[0].extend(timings)
        every[1].extend(orders)
    report("Every demo", " | ".join(map(spread, every)))
    page.close()


def drop_target(page: Page) -> float:
    targets = page.locator(f"{PLAYER} .labels .target")
    page.get_by_role("combobox", name="More targets").focus()
    return after(partial(page.keyboard.press, "Backspace"), targets, targets.count() - 1)


def wait_for_kernels(server: psutil.Process) -> None:
    """After its first page, the server loads or compiles them in the background."""
    time.sleep(1)
    while any(child.status() != psutil.STATUS_ZOMBIE for child in server.children()):
        time.sleep(0.5)


def time_app(browser: Browser, url: str, server: psutil.Process) -> None:
    page, first = opened(browser, url)
    report("First graph, after a start", f"{first:.1f} s")
    wait_for_kernels(server)
    compare = page.get_by_role("link", name="Compare").click
    report("Compare's default chart", f"{after(compare, page.get_by_text('The numbers, and the')):.1f} s")
    page.close()

    targets = []
    for name, demo in DEMOS.items():
        names = [*demo.targets, min(set(prepare(demo.frame, (), demo.options).names) - set(demo.targets))]
        page, _ = opened(browser, f"{url}?demo={name}" + "".join(f"&target={target}" for target in names))
        page.wait_for_timeout(1000)
        targets.append(drop_target(page))
        page.close()
    report("A change of target, on each demo", spread(targets))

    pages, busy = [opened(browser, url)[0] for _ in range(4)], browser.new_page()
    busy.goto(url + LONG_SEARCH)
    until(busy.get_by_text("Order "))
    report(
        "A change of k beside a long search", spread([change_k(page, k) for k in (1, 3) for page in pages])
    )
    cancel = partial(busy.get_by_role("button", name="Cancel", exact=True).dispatch_event, "click")
    report("Cancel", f"{after(cancel, busy.get_by_text('Cancelled.')):.2f} s")
    for page in [*pages, busy]:
        page.close()

    page, memory = opened(browser, url + "?demo=magic-niab")[0], []
    page.get_by_text("More", exact=True).click()
    for seed in range(1, 101):  # each seed is a new run
        page.get_by_role("spinbutton", name="Seed of the search").fill(str(seed))
        page.keyboard.press("Enter")
        page.wait_for_timeout(500)
        memory.append(server.memory_info().rss / 1e6)
    report("The server's memory after 10 and 100 runs", f"{memory[9]:,.0f} MB and {memory[-1]:,.0f} MB")


def time_starts(folder: Path) -> None:
    print("| What | Time |\n|---|---|")
    with chromium() as browser:
        with served(XDG_CACHE_HOME=str(folder)) as (url, _):
            page, first = opened(browser, url)
            report("First graph, on the first start ever", f"{first:.1f} s")
            page.close()
        with served() as (url, server):
            time_app(browser, url, server)
    time_command_line(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--only", choices=["features", "app", "changes"], help="the changes are a part of the app"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the features' tables")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.only in (None, "features"):
            time_features(Path(folder), given.seed)
            print()
        if given.only != "features":
            with chromium() as browser, served() as (url, server):
                time_changes(browser, url, server)
            print()
        if given.only in (None, "app"):
            time_starts(Path(folder))


if __name__ == "__main__":
    main()
