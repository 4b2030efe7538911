"""The Data page in a real browser."""

import pandas as pd
from playwright.sync_api import expect

from snapviz.graph.knowledge import Knowledge
from tests.browser.test_explore import MARKUP, headline
from tests.cases import INPUTS


def go(page, title):
    page.locator(".st-key-navigation").get_by_role("link", name=title).click()


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


def pick(page, label, name):
    box = page.get_by_role("main").get_by_role("combobox", name=label, exact=True)
    box.click()
    box.fill(name)
    page.get_by_role("option", name=name, exact=True).click()


def upload(page, path):
    page.get_by_test_id("stSidebar").locator("input[type=file]").set_input_files(path)


def open_file(page, app_url, path):
    page.goto(app_url)
    go(page, "Data")
    expect(page.get_by_role("heading", name="Dose and response")).to_be_visible()
    upload(page, path)
    expect(page.get_by_role("heading", name=path.name)).to_be_visible()


def test_names_stay_text_in_every_view(page, app_url, tmp_path):
    frame = pd.read_csv(INPUTS / "markup_in_names.csv")
    names = frame.columns.tolist()
    frame[MARKUP[0]] = 1
    frame[MARKUP[1]] = [MARKUP[2], "<a href='https://example.invalid'>x</a>"] * (len(frame) // 2)
    frame.to_csv(tmp_path / "odd.csv", index=False)
    made = page.locator("a[href*=example], img[src*=example], a[href=b], .katex")

    open_file(page, app_url, tmp_path / "odd.csv")
    expect(page.get_by_role("tabpanel", name="Overview")).to_contain_text("![x](https:")
    expect(made).to_have_count(0)
    for view in "Columns", "Distributions", "Correlations":
        panel = tab(page, view)
        for name in names:
            expect(panel).to_contain_text(name)
        expect(made).to_have_count(0)

    panel = tab(page, "Row filter")
    pick(page, "Add a filter on", names[3])
    expect(panel.locator("strong").last).to_have_text(names[3])

    panel = tab(page, "Background knowledge")
    pick(page, "Cause", names[0])
    pick(page, "Effect", names[3])
    panel.get_by_role("button", name="Require").click()
    expect(panel.get_by_test_id("stText")).to_have_text(f"{names[0]} → {names[3]}")
    panel.get_by_role("button", name="Forbid").click()
    expect(panel.get_by_role("alert")).to_contain_text(f"'{names[0]}' → '{names[3]}' is required, but")
    expect(made).to_have_count(0)
    with page.expect_download() as download:
        panel.get_by_role("button", name="Download").click()
    assert Knowledge.from_tetrad(download.value.path().read_text()) == Knowledge(
        required=[(names[0], names[3])]
    )


def test_work_survives_page_switches_and_stays_in_its_browser(page, browser, app_url):
    open_file(page, app_url, INPUTS / "clean.csv")
    # The list is a canvas. Below its header and the two targets comes age.
    tab(page, "Columns").locator(".dvn-scroller").click(position={"x": 60, "y": 3.5 * 35})
    expect(page.get_by_role("combobox", name="Column")).to_have_value("age")
    page.get_by_text("Include", exact=True).click()
    expect(page.get_by_text("Not used: it was left out by choice.")).to_be_visible()
    go(page, "Explore")
    answer = headline(page).inner_text()
    page.get_by_role("button", name="Go to the start").click()
    expect(page.locator(".player")).to_have_attribute("data-step", "0")
    page.get_by_role("button", name="Step forward").click()
    expect(page.locator(".player")).not_to_have_attribute("data-step", "0")
    step = page.locator(".player").get_attribute("data-step")

    with browser.new_context() as context:
        other = context.new_page()
        other.goto(f"{app_url}/Data")
        expect(other.get_by_role("heading", name="Dose and response")).to_be_visible()
        expect(other.get_by_role("button", name="Undo")).to_be_disabled()
        other.get_by_role("combobox", name="Data").click()
        expect(other.get_by_role("option").first).to_have_text("Dose and response")
        assert "clean.csv" not in other.content()
        other.keyboard.press("Escape")
        upload(other, INPUTS / "title_rows.csv")
        expect(other.get_by_role("heading", name="title_rows.csv")).to_be_visible()

    go(page, "Data")
    expect(page.get_by_role("heading", name="clean.csv")).to_be_visible()
    expect(page.get_by_role("button", name="Undo")).to_be_enabled()
    go(page, "Explore")
    expect(headline(page)).to_have_text(answer)
    expect(page.locator(".player")).to_have_attribute("data-step", step)


def test_a_file_refused_on_another_page_is_mended_here(page, app_url, tmp_path):
    rows = "".join(f"{i % 7 + 1},{100 + 13 * i};{i * i % 11 * 3}\n" for i in range(30))
    (tmp_path / "marks.csv").write_text(f"size;count\n{rows}")
    page.goto(app_url)
    expect(headline(page)).to_contain_text("dose")
    upload(page, tmp_path / "marks.csv")
    expect(page.locator(".st-key-question")).to_contain_text("decimal mark")
    go(page, "Data")
    expect(page.get_by_role("heading", name="How should marks.csv be read?")).to_be_visible()
    pick(page, "Decimal mark", "Comma: 1.234,5")
    expect(page.get_by_role("heading", name="marks.csv", exact=True)).to_be_visible()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("30")


def test_a_question_is_settled_where_it_is_asked(page, app_url, tmp_path):
    frame = pd.read_csv(INPUTS / "clean.csv")
    frame.loc[::15, "age"] = 0
    frame.rename(columns={"age": MARKUP[0]}).to_csv(tmp_path / "zeros.csv", index=False)
    page.goto(app_url)
    expect(headline(page)).to_contain_text("dose")
    upload(page, tmp_path / "zeros.csv")
    question = page.locator(".st-key-question")
    expect(question).to_contain_text("holds 0 in")
    expect(question.locator("a, img")).to_have_count(0)
    question.get_by_role("button", name="Missing").click()
    expect(question).to_have_count(0)
    expect(headline(page)).to_contain_text("response")
