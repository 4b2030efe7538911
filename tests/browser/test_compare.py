"""The Compare page in a browser."""

import pandas as pd
from playwright.sync_api import expect


def open_compare(page, app_url):
    page.goto(app_url)
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_text("The numbers, and the command that gives them")).to_be_visible()


def test_the_default_chart_is_computed_and_the_other_tabs_work(page, app_url):
    open_compare(page, app_url)
    expect(page.get_by_text("keeps 100% of the true ancestors")).to_be_visible()
    chart, legend = page.locator(".js-plotly-plot"), page.locator(".legend > span")
    expect(legend).to_have_text(["● snap", "◆ pc", "▲ mb-by-mb+", "✖ snap(0)+pc"])
    expect(chart).to_have_count(6)
    expect(chart.first.locator(".js-fill")).to_have_count(4)

    page.get_by_role("tab", name="On the data in the sidebar").click()
    expect(page.get_by_role("tab", name="Tests and time")).to_be_visible()
    expect(page.get_by_text("on the effect of dose on response")).to_contain_text("agree")
    expect(chart).to_have_count(4)
    expect(chart.first.locator(".ytick")).to_have_count(5)
    expect(chart.first.locator(".annotation-text")).to_have_text(["unadjusted", "true"])

    page.get_by_role("tab", name="The paper's Table 2").click()
    expect(page.get_by_text("Every gap is within three standard errors")).to_be_visible()

    page.get_by_role("tab", name="On simulations").click()
    expect(legend).to_have_count(4)
    expect(page.locator("[class*=st-key-plan-methods]")).to_contain_text("mb-by-mb", timeout=5000)
    expect(page.get_by_test_id("stException")).to_have_count(0)


def test_a_cancelled_experiment_keeps_its_numbers_and_resumes(page, app_url):
    open_compare(page, app_url)
    page.get_by_role("button", name="More").last.click()
    page.get_by_role("combobox", name="Problems at each point").click()
    page.get_by_role("option", name="100", exact=True).click()
    page.keyboard.press("Escape")
    expect(page.get_by_text("of 300")).to_be_visible()
    expect(page.get_by_text("The numbers, and the command that gives them")).to_have_count(0)
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("of 1,200 trials have been run")).to_be_visible()
    page.get_by_text("The numbers, and the command that gives them").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Every trial (CSV)").click()
    sizes = pd.read_csv(download.value.path()).groupby(["nodes", "method"]).size()
    expect(page.get_by_text("Lines are means over")).to_contain_text(f"over {sizes.min()} ")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text(f"of {300 - sizes.sum() // 4}", exact=False).first).to_be_visible()
    page.get_by_role("button", name="Cancel").click()


def test_a_method_that_cannot_run_leaves_the_others_results(page, app_url):
    open_compare(page, app_url)
    page.locator("[class*=st-key-plan-methods] input").fill("ges")
    page.get_by_role("option", name="ges", exact=True).click()
    page.keyboard.press("Escape")
    expect(page.get_by_text("cannot use the oracle")).to_be_visible()
    expect(page.get_by_text("nearest the truth")).to_contain_text("Not ranked (failed): ges")
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
