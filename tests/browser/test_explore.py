"""The Explore page, as a newcomer meets it."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import snapviz
from tests.cases import INPUTS

MARKUP = [
    "![x](https://example.invalid/x.png)",
    "<img src=https://example.invalid/y.png> www.example.invalid a@example.invalid",
    ":smile: :red[r] :material/home: a -> b <= c `d` $e$ &amp; **f**",
]


def node(page, name):
    return page.locator(".player .labels").get_by_role("button", name=name, exact=True)


def headline(page):
    return page.locator(".st-key-card h3")


def choose(page, label, name):
    box = page.get_by_role("combobox", name=label)
    box.click()
    box.fill(name)
    page.get_by_role("option", name=name, exact=True).click()
    expect(box).to_have_value(name)


def ask(page, app_url, path, targets):
    page.goto(app_url)
    expect(headline(page)).to_contain_text("dose")
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_role("combobox", name="Data")).to_have_value(path.name)
    expect(page.get_by_role("switch", name="The cause came first", exact=True, checked=True)).to_have_count(1)
    for label, name in zip(["Cause", "Outcome"], targets, strict=True):
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        choose(page, label, name)
    expect(headline(page)).to_have_text(snapviz.ask(path, *targets).headline)


def test_the_answer_and_the_whole_player_show_without_scrolling(page, app_url):
    page.goto(app_url)
    expect(headline(page)).to_contain_text("raises response by 2")
    for part in headline(page), page.locator(".player"):
        expect(part).to_be_in_viewport(ratio=1)
    page.get_by_text("Beside published SNAP").click()
    expect(page.get_by_text("As published", exact=True)).to_be_in_viewport()
    expect(page.get_by_text("With the audit", exact=True)).to_be_in_viewport()


@pytest.mark.parametrize(
    ("file", "targets"),
    [
        ("clean.csv", ["dose", "response"]),
        ("markup_in_names.csv", ["dose (mg/kg) *daily*", "response ~ a:b | c"]),
    ],
)
def test_upload_step_ask_why_and_read_the_effect(page, app_url, file, targets):
    run = snapviz.ask(INPUTS / file, *targets, k=0)
    ask(page, app_url, INPUTS / file, targets)
    expect(page.get_by_role("button", name="Order 1", exact=True)).to_be_visible()
    page.get_by_role("radio", name="0", exact=True).click()
    expect(page.get_by_role("button", name="Order 1", exact=True)).to_have_count(0)

    page.get_by_role("button", name="Go to the start").click()
    forward, steps = page.get_by_role("button", name="Step forward"), 0
    while forward.is_enabled():
        forward.click()
        steps += 1
    assert steps >= 3

    pruned = min(set(run.trace.pruned) - set(run.kept))
    node(page, pruned).click()
    expect(page.locator(".explanation")).to_contain_text(run.why(pruned).headline)
    expect(headline(page)).to_have_text(run.headline)
    row = page.get_by_test_id("stTable").locator("tbody tr").first
    expect(row).to_contain_text(targets[0])
    expect(row).to_contain_text(f"{run.rows[0].estimate:.2f}")


def test_names_stay_text_in_sentences_notices_and_charts(page, app_url, tmp_path):
    frame = pd.read_csv(INPUTS / "clean.csv")
    frame = frame.rename(columns=dict(zip(["dose", "response", "age"], MARKUP, strict=True)))
    frame.assign(**{"[constant](https://example.invalid)": 1}).to_csv(tmp_path / "odd.csv", index=False)
    ask(page, app_url, tmp_path / "odd.csv", MARKUP[:2])
    expect(headline(page)).to_contain_text(MARKUP[2])
    page.get_by_role("tab", name="Notices").click()
    expect(page.get_by_role("tabpanel", name="Notices")).to_contain_text(
        "[constant](https://example.invalid)"
    )
    page.get_by_role("tab", name="Try a test").click()
    wrapped = r"\s*".join(map(re.escape, MARKUP[1].split()))  # a line's end leaves no space
    expect(page.locator(".ytitle")).to_contain_text(re.compile(wrapped))
    expect(page.locator("a[href*=example], img[src*=example]")).to_have_count(0)


def test_a_link_and_a_saved_run_reopen_the_work(page, app_url, tmp_path):
    page.goto(f"{app_url}/?demo=story&target=age&target=response&step=5")
    expect(page.locator(".player")).to_have_attribute("data-step", "5")
    expect(headline(page)).to_contain_text("unit of age")
    answer = headline(page).inner_text()
    page.get_by_role("button", name="Go to the start").click()
    page.get_by_role("tab", name="Keep and share").click()
    expect(page.get_by_test_id("stCode").first).to_contain_text("step=0")
    with page.expect_download() as download:
        page.get_by_role("button", name="Saved run").last.click()
    download.value.save_as(tmp_path / "mine.snapviz")

    page.goto(app_url)
    expect(headline(page)).to_contain_text("unit of dose")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.snapviz")
    expect(headline(page)).to_have_text(answer)


def test_the_effects_and_the_heat_map_fit_a_phone(page, app_url):
    page.set_viewport_size({"width": 390, "height": 844})
    fits = "(node) => node.getBoundingClientRect().right <= innerWidth"
    page.goto(app_url)
    cells = page.get_by_test_id("stTable").locator("tbody tr").first.locator("td")
    expect(cells.first).to_have_text("dose")
    page.wait_for_function(
        """() => getComputedStyle(document.querySelector("td"), "::before").content === '"Of"'"""
    )
    assert all(cell.evaluate(fits) for cell in cells.all())
    page.get_by_role("link", name="Data").click()
    page.get_by_role("tab", name="Correlations").press("Enter")
    assert page.locator(".heatmaplayer image").evaluate(fits)


def test_the_work_survives_a_page_switch(page, app_url):
    page.goto(f"{app_url}/?demo=story&target=age&target=response&k=1&step=5")
    expect(page.locator(".player")).to_have_attribute("data-step", "5")
    page.get_by_role("link", name="Data").click()
    expect(page).to_have_title("Data · snapviz")
    expect(page.locator(".player")).to_have_count(0)
    expect(page.get_by_role("radio", name="1", exact=True)).to_be_checked()
    page.get_by_role("link", name="Explore").click()
    expect(headline(page)).to_contain_text("unit of age")
    expect(page.locator(".player")).to_have_attribute("data-step", "5")
