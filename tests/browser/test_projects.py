"""Work is kept, follows the address, and stays in its browser."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import snapviz
from snapviz.api.opening import DemoChoice
from snapviz.cli.privacy import app_folder
from snapviz.data.prepare import prepare
from snapviz.projects.folder import new_address
from snapviz.ui.address import COOKIE
from snapviz.words import number
from tests.browser.conftest import PATIENCE_MS, served
from tests.browser.test_data import go, pick, tab, upload
from tests.browser.test_explore import choose, headline
from tests.cases import INPUTS

CLEAN, ENDS = INPUTS / "clean.csv", ("dose", "response")
pytestmark = pytest.mark.usefixtures("known_server")


def settled(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def shows(page, data, k=None):
    expect(page.get_by_role("combobox", name="Data")).to_have_value(data)
    if k is not None:
        expect(page.get_by_role("radio", name=str(k), exact=True)).to_be_checked()
    settled(page)


def history(page, name):
    return page.locator(".st-key-navigation").get_by_role("button", name=name)


def set_k(page, k):
    page.get_by_role("radio", name=str(k), exact=True).click()


def address(page):
    expect(page).to_have_url(re.compile("project=[0-9a-f]{32}$"))
    return parse_qs(urlsplit(page.url).query)["project"][0]


def start(page, url, path=CLEAN):
    """Upload a table, and make one change."""
    page.goto(url)
    shows(page, "Dose and response")
    upload(page, path)
    shows(page, path.name)
    set_k(page, 1)
    expect(history(page, "Undo")).to_be_enabled()
    shows(page, path.name, k=1)
    return address(page)


def require(page, cause, effect):
    go(page, "Data")
    panel = tab(page, "Background knowledge")
    pick(page, "Cause", cause)
    pick(page, "Effect", effect)
    panel.get_by_role("button", name="Require").click()
    expect(panel.get_by_test_id("stText")).to_have_text(f"{cause} → {effect}")
    return panel.get_by_test_id("stText")


def bring(page, text):
    go(page, "Effects")
    page.get_by_role("radio", name="Your own").click()
    box = page.get_by_role("textbox", name="One edge on each line")
    box.fill(text)
    box.press("Control+Enter")
    return box


def test_reload_back_forward_and_the_bare_address_return_to_the_work(page, app_url):
    mine = start(page, app_url)
    go(page, "Data")
    expect(page).to_have_url(f"{app_url}/Data?project={mine}")
    page.reload()
    shows(page, "clean.csv", k=1)
    expect(history(page, "Undo")).to_be_enabled()
    choose(page, "Data", "Job training trial (NSW)")
    expect(page).not_to_have_url(re.compile(mine))
    shows(page, "Job training trial (NSW)", k=2)
    page.go_back()
    shows(page, "clean.csv", k=1)
    page.go_forward()
    shows(page, "Job training trial (NSW)", k=2)
    choose(page, "Data", "clean.csv")
    shows(page, "clean.csv", k=1)
    page.goto(app_url)
    expect(headline(page)).to_have_text(snapviz.ask(CLEAN, *ENDS, k=1).headline)
    assert address(page) == mine


def test_two_tabs_lose_nothing_and_another_browser_sees_nothing(page, browser, app_url):
    start(page, app_url)
    second = page.context.new_page()
    second.goto(page.url)
    shows(second, "clean.csv", k=1)
    choose(second, "Cause", "age")
    expect(headline(second)).to_contain_text("age")
    set_k(page, 0)
    expect(page.get_by_text("Another tab changed the question")).to_be_visible()
    expect(headline(page)).to_have_text(snapviz.ask(CLEAN, "age", "response", k=0).headline)
    second.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    shows(second, "clean.csv", k=0)

    with browser.new_context() as context:
        other = context.new_page()
        other.goto(app_url)
        shows(other, "Dose and response")
        history(other, "Projects").click()
        expect(other.get_by_text("listed here once you work on it")).to_be_visible()
        assert "clean.csv" not in other.content()


def test_one_history_goes_across_pages_a_step_at_a_time(page, app_url):
    start(page, app_url)
    known = require(page, "age", "dose")
    box = bring(page, "dose -- response")
    page.get_by_role("button", name="dose → response").click()
    directed = page.locator(".st-key-said")
    expect(directed).to_contain_text("to your graph")
    go(page, "Data")
    tab(page, "Row filter")
    pick(page, "Add a filter on", "age")
    rows = page.get_by_role("spinbutton").first
    rows.fill("30")
    rows.press("Enter")
    expect(page.get_by_role("button", name="Reset")).to_be_enabled()
    history(page, "Undo").click()
    expect(page.get_by_role("button", name="Reset")).to_be_disabled()
    tab(page, "Background knowledge")
    expect(known).to_have_text("age → dose")
    go(page, "Effects")
    expect(box).to_have_value("dose -- response")
    expect(directed).to_be_visible()
    history(page, "Undo").click()
    expect(directed).to_have_count(0)
    history(page, "Undo").click()
    expect(box).to_have_value("")
    page.reload()
    history(page, "Redo").click()
    expect(box).to_have_value("dose -- response")


def test_a_corrected_file_keeps_the_knowledge_and_the_box_names_it(page, app_url, tmp_path):
    pd.read_csv(CLEAN).iloc[5:].to_csv(tmp_path / "trial.csv", index=False)
    start(page, app_url)
    known = require(page, "age", "dose")
    upload(page, tmp_path / "trial.csv")
    expect(page.get_by_text("same columns as clean.csv")).to_contain_text("the background knowledge")
    shows(page, "trial.csv", k=2)
    expect(known).to_have_text("age → dose")
    history(page, "Undo").click()
    expect(known).to_have_count(0)
    shows(page, "trial.csv")
    choose(page, "Data", "clean.csv")
    expect(known).to_have_text("age → dose")


def test_forgetting_deletes_the_copy_and_the_address(page, app_url, projects_folder):
    kept = projects_folder / "projects" / start(page, app_url)
    url = page.url
    assert (kept / "source").read_bytes() == CLEAN.read_bytes()
    assert {path.stat().st_mode & 0o777 for path in kept.iterdir()} == {0o600}
    history(page, "Projects").click()
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text(str(kept.parent))
    page.get_by_role("button", name="Forget this table").click()
    page.get_by_role("button", name="Forget it").click()
    shows(page, "Dose and response")
    assert not kept.exists() and "clean.csv" not in page.content()
    page.goto(url)
    expect(page.get_by_role("alert")).to_contain_text("No project has this address")


def test_a_folder_that_cannot_be_written_is_said_and_the_app_goes_on(page, app_url, projects_folder):
    obstacle = projects_folder / "projects" / new_address()
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.write_text("a file, where this browser's folder should be")
    page.context.add_cookies([{"name": COOKIE, "value": obstacle.name, "url": app_url}])
    page.goto(app_url)
    shows(page, "Dose and response")
    upload(page, CLEAN)
    expect(page.get_by_role("alert")).to_contain_text("not being saved")
    expect(headline(page)).to_have_text(snapviz.ask(CLEAN, *ENDS).headline)
    obstacle.unlink()
    set_k(page, 1)
    assert (obstacle.parent / address(page) / "source").exists()
    expect(page.get_by_text("not being saved")).to_have_count(0)


def test_a_table_starts_from_the_defaults_after_an_unaudited_demo(page, app_url):
    page.goto(f"{app_url}/?demo=story&audit=no&alpha=0.2&k=0")
    shows(page, "Dose and response", k=0)
    upload(page, CLEAN)
    expect(headline(page)).to_have_text(snapviz.ask(CLEAN, *ENDS).headline)
    page.go_back()
    shows(page, "Dose and response", k=0)


def test_your_own_graph_loses_no_rows_to_a_column_outside_it(page, app_url, tmp_path):
    frame, text = pd.read_csv(CLEAN), "age -> dose -> response; age -> response"
    frame["note"] = np.random.default_rng(0).normal(size=len(frame))
    frame.loc[frame.response.nlargest(len(frame) // 40).index, "note"] = None
    frame.to_csv(path := tmp_path / "gaps.csv", index=False)
    row = snapviz.estimate(path, snapviz.parse_graph(text), *ENDS).iloc[0]
    start(page, app_url, path)
    bring(page, text)
    expect(headline(page)).to_contain_text("adjusting for age.")
    expect(page.get_by_role("row", name="The answer")).to_contain_text(number(row.estimate))
    assert row.rows == len(frame) > prepare(path, ENDS).rows


def test_a_saved_run_is_read_again(page, app_url, tmp_path):
    snapviz.ask(CLEAN, *ENDS).save(path := tmp_path / "run.snapviz")
    start(page, app_url, path)
    go(page, "Data")
    tab(page, "Row filter")
    pick(page, "Add a filter on", "age")
    page.get_by_role("spinbutton").first.fill("50")
    page.get_by_role("spinbutton").first.press("Enter")
    expect(page.get_by_role("button", name="Reset")).to_be_enabled()
    go(page, "Explore")
    again = snapviz.ask(CLEAN, *ENDS, k=1, options=snapviz.ReadOptions(where={"age": ">=50"}))
    expect(headline(page)).to_have_text(again.headline)


def test_one_click_hides_a_variable_and_another_shows_it(page, app_url):
    seen, hidden = (snapviz.run(DemoChoice("story", hidden=names), ENDS).headline for names in ((), ("age",)))
    page.goto(app_url)
    expect(headline(page)).to_have_text(seen)
    for expected in hidden, seen:
        page.get_by_role("button", name="1,000 rows").click()
        page.get_by_test_id("stPopoverBody").get_by_text("age", exact=True).click()
        expect(headline(page)).to_have_text(expected)
        page.reload()
        expect(headline(page)).to_have_text(expected)


def test_a_lost_session_and_a_restart_return_to_the_work(browser, tmp_path):
    """This server drops a session as soon as its connection goes, where the app's waits two minutes."""
    command = ["-m", "streamlit", "run", app_folder() / "app.py", "--server.headless=true"]
    command += ["--server.disconnectedSessionTTL=0", "--server.port"]

    def carries_on(page, k):
        expect(page.locator(f"[class*='{session}']")).to_have_count(0)
        shows(page, "clean.csv")
        set_k(page, k)
        expect(headline(page)).to_have_text(snapviz.ask(CLEAN, *ENDS, k=k).headline)
        expect(page.get_by_role("button", name=f"Order {k}", exact=True)).to_be_visible()
        expect(page.get_by_role("button", name=f"Order {k + 1}", exact=True)).to_have_count(0)

    def widget_key(page):
        """No two sessions draw a widget under one key."""
        return re.search("bound-Data--[0-9a-f]+", page.content())[0]

    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(
            "WebSocket = class extends WebSocket { constructor(...a) { super(...a); window.socket = this; } }"
        )
        page = context.new_page()
        with served(command, tmp_path) as url:
            mine = start(page, url)
            session = widget_key(page)
            page.evaluate("socket.close()")
            carries_on(page, 0)
            session = widget_key(page)
        with served(command, tmp_path, urlsplit(url).port):
            carries_on(page, 1)
            assert address(page) == mine


@pytest.mark.parametrize(("width", "lines"), [(1100, 1), (990, 1), (900, 1), (800, 2)])
def test_the_top_bar_keeps_to_one_line_or_parts_in_two(page, app_url, width, lines):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(app_url)
    expect(page.get_by_role("button", name="Projects")).to_be_visible()
    page.wait_for_function(
        """lines => {
          const boxes = [...document.querySelectorAll(".st-key-navigation :is(a, button)")]
            .map((each) => each.getBoundingClientRect()).filter((box) => box.height);
          const middles = boxes.map((box) => box.y + box.height / 2).sort((a, b) => a - b);
          return boxes.length >= 8 && middles.filter((y, i) => !i || y - middles[i - 1] > 8).length == lines;
        }""",
        arg=lines,
    )
