"""Asking of an uploaded table. Each step waits for the words that only its own result has."""

import re

from playwright.sync_api import expect

import snapviz
from tests.browser.test_explore import ask, choose, headline, node
from tests.ui.studies import mediated, selected


def test_upload_ask_mark_from_the_card_and_the_graph_and_undo(page, app_url, tmp_path):
    path = tmp_path / "study.csv"
    mediated().to_csv(path, index=False)
    card, side = page.locator(".st-key-card"), page.locator(".player .timing")

    def shows(said, **marks):
        if said:
            expect(card).to_contain_text(said)
        expect(headline(page)).to_have_text(snapviz.ask(path, "x", "y", **marks).headline)
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")

    ask(page, app_url, path, ["x", "y"])
    expect(page.get_by_label("The cause came first", exact=True)).to_be_checked()
    shows("Did m come before x?")
    expect(page.locator(".player")).to_be_in_viewport(ratio=1)

    card.get_by_role("button", name="After", exact=True).click()
    shows("You said that m came after x.", after=["m"])

    node(page, "c").click()
    side.get_by_role("button", name="After").click()
    shows("You said that c came after x.", after=["c", "m"])
    expect(side.get_by_role("button", name="After")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("button", name=re.compile("2 after"))).to_be_visible()
    expect(page.locator(".player")).to_be_in_viewport(ratio=1)

    card.get_by_role("button", name="Undo").click()
    shows("You said that m came after x.", after=["m"])
    expect(side.get_by_role("button", name="After")).to_have_attribute("aria-pressed", "false")
    card.get_by_role("button", name="Undo").click()
    shows("Did m come before x?")
    expect(card.get_by_role("button", name="Undo")).to_have_count(0)

    node(page, "x").click()
    expect(page.locator(".explanation h3")).to_have_text("x is a target")
    expect(side).to_be_hidden()


def test_a_mark_opens_the_propensities_and_the_balance(page, app_url, tmp_path):
    selected().drop(columns="grade").to_csv(tmp_path / "study.csv", index=False)
    ask(page, app_url, tmp_path / "study.csv", ["x", "y"])
    page.get_by_role("button", name="Like was compared with like").click()
    evidence = page.get_by_test_id("stPopoverBody")
    expect(evidence.locator(".xtitle")).to_contain_text(["propensity", "balance"])


def test_escape_closes_the_list_and_keeps_the_cause(page, app_url):
    page.goto(app_url)
    expect(headline(page)).to_contain_text("dose")
    cause = page.get_by_role("combobox", name="Cause")
    cause.click()
    for _ in range(2):
        cause.press("Escape")
    choose(page, "Outcome", "followup")
    expect(headline(page)).to_contain_text("followup")
    expect(cause).to_have_value("dose")
