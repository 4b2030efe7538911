"""Answers that take a while. Each test holds the work at a known point, and looks at the page."""

import re
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

import snapviz
from snapviz.data.demos import DEMOS
from snapviz.jit.compilers import STAGE
from snapviz.player.payload import payload_of
from tests.browser.conftest import PATIENCE_MS, served
from tests.browser.test_explore import choose, headline, node

STORY = DEMOS["story"]
TEXT_BOX = """(node) => {
  const range = new Range();
  range.selectNodeContents(node);
  return range.getBoundingClientRect().toJSON();
}"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("held")
    with served([Path(__file__).with_name("held_app.py"), "--no-browser", "--port"], folder) as address:
        yield address, folder


@pytest.fixture
def url(server):
    return server[0]


@pytest.fixture
def gates(server):
    """The folder whose files hold the work."""
    yield server[1]
    for file in server[1].iterdir():
        file.unlink()


def waiting(page):
    return page.locator(".st-key-unfinished")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_no_answer(page):
    expect(page.get_by_role("combobox", name="Data")).to_have_count(1)
    for part in ".st-key-card", "[data-testid=stTable]", "[role=tab]":
        expect(page.locator(part).filter(visible=True)).to_have_count(0)


def test_the_graph_comes_first_and_plays_on_when_the_answer_arrives(page, url, gates):
    run, player = snapviz.run(STORY.frame, STORY.targets), page.locator(".player")
    (gates / "searching").touch()
    (gates / "estimating").touch()
    page.goto(url)
    expect(waiting(page)).to_contain_text("What does dose do to response?")
    expect(waiting(page)).to_contain_text("Still to come: the graph, the estimate")
    expect(player).to_have_attribute("aria-busy", "true")
    player.evaluate("(root) => (root.dataset.witness = 'the same')")

    (gates / "searching").unlink()
    expect(waiting(page)).to_contain_text(re.compile("final. Still to come: the estimate, .*model check"))
    assert not re.search(r"\d", waiting(page).inner_text())
    expect_no_answer(page)
    expect(player).to_be_in_viewport(ratio=1)
    node(page, "nausea").click()
    expect(page.locator(".explanation")).to_contain_text(run.why("nausea").headline)
    speed = page.get_by_label("Speed")
    speed.evaluate("(box) => box.add(new Option('so slow that no step comes', 1e-4))")
    speed.select_option("0.0001")
    press(page, "Test by test")
    press(page, "Go to the start")
    press(page, "Play")

    (gates / "estimating").unlink()
    expect(headline(page)).to_have_text(run.headline)
    expect(page.get_by_role("button", name="Could something be hidden?")).to_be_enabled()
    expect(waiting(page)).to_have_count(0)
    expect(player).to_have_attribute("data-witness", "the same")
    expect(player).to_have_attribute("data-step", "1")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.locator(".explanation")).to_contain_text(run.why("nausea").headline)


def test_a_phone_shows_what_is_awaited_and_then_the_controls(page, url, gates):
    page.set_viewport_size({"width": 390, "height": 844})
    (gates / "searching").touch()
    page.goto(url)
    for words in "Still to come", "The graph appears here":
        expect(page.get_by_text(words)).to_be_visible()
        box = page.get_by_text(words).evaluate(TEXT_BOX)
        assert box["left"] >= 0 and box["right"] <= 390 and box["bottom"] <= 844
    (gates / "searching").unlink()
    for part in headline(page), page.get_by_role("button", name="Play", exact=True):
        expect(part).to_be_in_viewport(ratio=1)
    expect(page.locator(".caption")).not_to_be_in_viewport(ratio=1)
    press(page, "Step back")
    expect(page.locator(".caption")).to_be_in_viewport(ratio=1)
    node(page, "age").click()
    expect(page.locator(".explanation h3")).to_be_in_viewport()


def test_a_link_to_the_last_chapter_gets_there_after_the_wait(page, url, gates):
    payload = payload_of(snapviz.run(STORY.frame, STORY.targets))
    (gates / "estimating").touch()
    page.goto(f"{url}/?demo=story&step={payload.last_step}")
    expect(page.locator(".player")).to_have_attribute("data-step", str(len(payload.frames) - 1))
    (gates / "estimating").unlink()
    expect(page.locator(".player")).to_have_attribute("data-step", str(payload.last_step))


def test_cancel_keeps_the_graph_and_resuming_does_not_search_again(page, url, gates):
    (gates / "estimating").touch()
    page.goto(url)
    expect(node(page, "dose")).to_be_visible()
    press(page, "Cancel")
    expect(waiting(page)).to_contain_text("The graph is final. Left undone: the estimate")
    expect(node(page, "dose")).to_be_visible()
    (gates / "searching").touch()
    (gates / "estimating").unlink()
    press(page, "Resume")
    expect(headline(page)).to_contain_text("raises response by 2")


def opacity(part):
    """As it is seen, through all that holds it."""
    return part.evaluate("""(node) => {
      let seen = 1;
      for (; node; node = node.parentElement ?? node.getRootNode().host)
        seen *= getComputedStyle(node).opacity;
      return seen;
    }""")


@pytest.mark.parametrize("name", ["Explore", "Effects"])
def test_an_outdated_answer_fades_before_there_is_a_progress_bar(page, url, gates, name):
    page.goto(url)
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("tab", name="This effect" if name == "Effects" else "Notices")).to_be_visible()
    outdated, order = page.locator(".outdated"), page.get_by_role("radio", name="1", exact=True)
    parts = [headline(page), page.get_by_role("button", name="How it was made"), page.locator(".stage")]
    for part in parts:
        expect(part).to_be_visible()
    expect(outdated).to_have_count(0)
    (gates / "quiet").touch()
    (gates / "estimating").touch()
    order.click()
    expect(outdated).to_have_count(1)
    assert [opacity(part) for part in parts] == pytest.approx([0.3] * 3)
    (gates / "estimating").unlink()
    expect(outdated).to_have_count(0)
    assert [opacity(part) for part in parts] == [1] * 3


def test_a_held_search_holds_up_no_other_browser_and_can_be_cancelled(page, url, gates):
    (gates / "searching").write_text("age")
    page.goto(f"{url}/?demo=story&target=age&target=response")
    expect(waiting(page)).to_be_visible()
    other = page.context.new_page()
    other.goto(url)
    expect(headline(other)).to_contain_text("raises response by 2")
    press(page, "Cancel")
    expect(waiting(page)).to_contain_text("Left undone: the graph")
    expect(page.locator(".player")).to_have_count(0)
    expect(page.get_by_role("button", name="Start again")).to_be_visible()
    choose(page, "Cause", "dose")
    expect(headline(page)).to_contain_text("raises response by 2")


def test_the_last_question_leaves_nothing_standing_and_its_tab_comes_back(page, url, gates):
    page.goto(url)
    page.get_by_role("tab", name="Order by order").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    (gates / "searching").touch()
    choose(page, "Cause", "age")
    expect(waiting(page)).to_contain_text("What does age do to response?")
    expect_no_answer(page)
    expect(node(page, "dose")).to_be_hidden()
    (gates / "searching").unlink()
    expect(headline(page)).to_contain_text("unit of age")
    expect(page.get_by_role("tab", name="Order by order")).to_have_attribute("aria-selected", "true")
    expect(page.locator(".js-plotly-plot")).to_have_count(3)


def test_the_player_stays_put_while_the_next_answer_is_made(page, url, gates):
    page.goto(f"{url}/?demo=story&first=yes")
    card = page.locator(".st-key-card")
    for part in card.get_by_role("button", name="Yes"), card.get_by_text("Beside"), node(page, "dose"):
        expect(part).to_be_visible()
    expect(page.get_by_test_id("stTable")).to_be_visible()
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.evaluate("document.fonts.ready.then(() => null)")
    top = page.locator(".player").bounding_box()["y"]
    (gates / "estimating").touch()
    page.get_by_role("radio", name="1", exact=True).click()
    expect(waiting(page)).to_contain_text("The graph is final")
    expect_no_answer(page)
    assert page.locator(".player").bounding_box()["y"] == pytest.approx(top, abs=2)


def test_forward_to_other_data_leaves_nothing_standing(page, url, gates):
    page.goto(url)
    expect(headline(page)).to_contain_text("raises response by 2")
    choose(page, "Data", DEMOS["nsw"].title)
    expect(headline(page)).to_contain_text("treat")
    page.go_back()
    expect(headline(page)).to_contain_text("raises response by 2")
    (gates / "reading").touch()
    (gates / "searching").touch()
    page.go_forward()
    expect(page.locator(".st-key-cancel-open")).to_be_visible()
    expect_no_answer(page)
    (gates / "reading").unlink()
    expect(waiting(page)).to_contain_text("What does treat do")
    expect_no_answer(page)


def test_a_box_that_has_the_focus_does_not_stand_beside_the_one_that_replaces_it(page, url, gates):
    page.goto(url)
    page.get_by_role("link", name="Data").click()
    expect(page.get_by_role("tab", name="Overview")).to_be_visible()
    choose(page, "Data", DEMOS["nsw"].title)
    expect(page.get_by_role("heading", name=DEMOS["nsw"].title)).to_be_visible()
    box = page.get_by_role("combobox", name="Data")
    box.focus()
    (gates / "cleaning").touch()
    page.go_back()
    expect(page.locator(".st-key-cancel-clean")).to_be_visible()
    assert [each.input_value() for each in box.all()] == [STORY.title]


def test_the_effects_page_shows_the_graph_first_too(page, url, gates):
    page.goto(url)
    page.get_by_role("link", name="Effects").click()
    expect(page.get_by_role("tab", name="This effect")).to_be_visible()
    (gates / "estimating").touch()
    choose(page, "Cause", "age")
    expect(waiting(page)).to_contain_text("The graph is final")
    expect(page.locator(".st-key-graph-so-far").get_by_role("button", name="age")).to_be_visible()
    expect_no_answer(page)
    (gates / "estimating").unlink()
    expect(headline(page)).to_contain_text("unit of age")


def test_a_wait_for_compiling_is_told_and_cancel_ends_it(page, url, gates):
    (gates / "compiling").touch()
    page.goto(url)
    expect(waiting(page)).to_contain_text(STAGE)
    press(page, "Cancel")
    expect(waiting(page)).to_contain_text("Cancelled.")
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (gates / "stopped").exists():
        assert time.monotonic() < deadline, "The work went on waiting."
        time.sleep(0.02)
