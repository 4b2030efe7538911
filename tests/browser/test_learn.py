"""Lessons and drawings as a student does them, in the app and on an offline page."""

import re

import pytest
from playwright.sync_api import expect

from snapviz.lessons.course import LESSONS
from snapviz.lessons.view import to_html
from tests.browser.conftest import PATIENCE_MS, served

pytestmark = pytest.mark.usefixtures("known_server")


def button(page, name):
    return page.get_by_role("button", name=re.compile(f"(^| ){re.escape(name)}($| )"))


def follow_link(page):
    button(page, "Share").click()
    address = page.get_by_test_id("stPopoverBody").locator("code")
    expect(address).to_contain_text("step=0")
    page.goto(address.inner_text())


def open_offline(page, folder):
    """Save what is open, go to that file, and return a list of the requests that it makes."""
    button(page, "Share").click()
    with page.expect_download() as saved:
        button(page, "Save as an offline page").click()
    saved.value.save_as(path := folder / saved.value.suggested_filename)
    page.goto("about:blank")
    requests = []
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or requests.append(request.url))
    page.goto(path.as_uri())
    return requests


def turn_to(page, title):
    page.locator(".st-key-forward button").click()
    expect(page.get_by_role("heading", name=title)).to_be_visible()


def node(page, name):
    return page.locator(".still .labels").get_by_role("button", name=re.compile(f"^{name}"))


def expect_marked(page, role, names):
    marked = page.locator(f".player .node.{role}")
    expect(marked).to_have_count(len(names))
    assert set(marked.all_inner_texts()) == set(names)


def test_a_lesson_holds_the_player_until_the_student_has_predicted(page, app_url):
    page.goto(f"{app_url}/Learn")
    button(page, "4. Only ancestors matter").click()
    caption = page.locator(".player .caption")
    expect(caption).to_contain_text("what cannot cause dose or response?")
    page.locator(".player").press("End")
    page.locator(".player").press("ArrowRight")
    expect(caption).to_contain_text("what cannot cause")
    expect(button(page, "Known graph")).to_be_hidden()
    expect(page.locator(".question")).to_be_in_viewport(ratio=1)

    page.locator(".question").get_by_label("age").check()
    button(page, "Check").click()
    expect(page.get_by_text("Not quite. The answer is “checkups and distance”.")).to_be_visible()
    expect(page.get_by_text("age stays: nothing points back")).to_be_visible()
    expect(caption).to_contain_text("checkups and distance cannot cause a target")

    turn_to(page, "The same answer for less")
    turn_to(page, "The last prune")
    page.locator(".question").get_by_label("mud").check()
    button(page, "Check").click()
    expect(page.get_by_text("Right: “mud”.")).to_be_visible()
    expect(page.get_by_text(f"1 of {len(LESSONS)} lessons done")).to_be_visible()

    page.locator(".player").press("Home")
    follow_link(page)
    expect(page.get_by_text("Right: “mud”.")).to_be_visible()
    expect(page.locator(".player")).to_have_attribute("data-step", "0")


def test_a_laptop_shows_the_whole_player_and_next_forgets_a_rewind(page, app_url):
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(f"{app_url}/Learn?lesson=adjust&screen=2")
    player = page.locator(".player")
    expect_marked(page, "tested", ["age", "gym"])
    for width, height in (1366, 768), (1366, 650), (1024, 768):
        page.set_viewport_size({"width": width, "height": height})
        expect(player.locator(".controls")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Play the search so far").click()
    expect(player.get_by_role("button", name="Pause")).to_be_visible()

    button(page, "9. The best set to adjust for").click()
    button(page, "rainfall and soil").click()
    expect_marked(page, "given", ["rainfall", "soil"])
    end = player.get_attribute("data-step")
    player.press("Home")
    expect(player).to_have_attribute("data-step", "0")
    turn_to(page, "Explain the outcome")  # the same run, with the same last step
    expect(player).to_have_attribute("data-step", end)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_every_screen_works_offline_and_its_picture_agrees(page, lesson, tmp_path):
    def look(screen, spot):
        if spot.tested:
            expect_marked(page, "tested", spot.tested)
        if spot.lit:
            expect_marked(page, "lit", spot.lit)
        expect(page.locator(".player .caption")).to_contain_text(spot.caption.split(" (")[0])
        if "causes" in page.locator(".player .legend li").all_inner_texts():
            step = screen.last_step(answered=not page.locator(".question :is(.choice, input)").count())
            phase = screen.scene.payload.frames[min(step, screen.scene.end - 1)].step.phase
            drawn = screen.scene.replay.state(phase).graph()
            assert set(drawn.directed) <= set(screen.scene.example.dag.directed) or screen.scene.example.rows

    (path := tmp_path / "lesson.html").write_text(to_html(lesson), encoding="utf-8")
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(path.as_uri())
    for screen in lesson.screens:
        expect(page.get_by_role("heading", name=screen.title, level=3)).to_be_visible()
        expect(page.locator(".player .controls")).to_be_in_viewport(ratio=1)
        if question := screen.question:
            look(screen, question.waiting)
            expect(page.locator(".rest > *")).to_have_count(1)
            for place in question.right:
                page.locator(".question :is(.choice, input)").nth(place).click()
            if question.several:
                button(page, "Check").click()
            expect(page.get_by_role("status")).to_contain_text("Right:")
        look(screen, question.shown if question else screen.spot)
        expect(page.locator(".lesson")).not_to_contain_text("**")
        if screen is not lesson.screens[-1]:
            button(page, "Next").click()


def test_a_saved_lesson_asks_for_nothing_and_keeps_its_answers(page, app_url, tmp_path):
    page.goto(f"{app_url}/Learn?lesson=shapes&answer=1")
    requests = open_offline(page, tmp_path)
    button(page, "They are independent: the edge goes").click()
    expect(page.get_by_role("status")).to_contain_text("Not quite.")
    expect(page.locator(".question")).to_contain_text("is open")
    button(page, "Next").click()
    expect(page).to_have_url(re.compile("#2$"))
    page.reload()
    expect(page.locator(".turning")).to_contain_text("2 of 4 · 1 of 4 answered")
    page.go_back()
    button(page, "Ask me again").click()
    expect(page.locator(".turning")).to_contain_text("1 of 4 · 0 of 4 answered")
    assert requests == []


def test_a_saved_drawing_has_questions_and_its_names_stay_text(page, app_url, tmp_path):
    name = "</script><img src=x>**b**"
    page.goto(f'{app_url}/Learn?graph=a->b->"{name}"<-d;c->b&target=a&target=b')
    requests = open_offline(page, tmp_path)
    while not page.get_by_role("heading", name="Pruning").count():
        place = page.locator(".turning span").inner_text()
        button(page, "Next").click()
        expect(page.locator(".turning span")).not_to_have_text(place)
    for pruned in name, "d":
        page.locator(".question").get_by_label(pruned, exact=True).check()
    button(page, "Check").click()
    expect(page.get_by_role("status")).to_have_text(f"Right: “{name} and d”.")
    expect(page.locator("img")).to_have_count(0)
    assert requests == []


def test_drawing_a_graph(page, app_url):
    def click(*names):
        for name in names:
            node(page, name).click()

    page.goto(f"{app_url}/Learn")
    button(page, "Draw your own graph").click()
    text, headline = page.locator("textarea:visible"), page.locator(".st-key-headline")
    expect(headline).to_contain_text("adjusting for age")
    expect(page.locator(".player .controls")).to_be_in_viewport(ratio=1)
    text.fill("dose -> response -> dose")
    text.blur()
    expect(page.get_by_role("alert")).to_contain_text("dose → response → dose")
    expect(page.locator(".still .legend")).to_contain_text("the cycle")
    expect(page.locator(".still")).not_to_contain_text("neither")
    text.fill('"<b>*age*</b>" -> dose <- clinic\ndose -> response')
    text.blur()
    expect(headline).to_contain_text("4 of 4 variables")

    click("<b>", "response")
    expect(text).to_have_value(re.compile(r'"<b>\*age\*</b>" -> response'))
    expect(headline).to_contain_text(re.compile(r"adjusting for <b>\*age\*</b>"))

    click("response", "clinic")
    expect(page.get_by_role("alert")).to_contain_text("clinic → dose → response → clinic")
    expect(page.locator(".still .legend")).to_contain_text("the cycle")
    expect(page.locator(".player")).to_have_count(0)
    click("response", "clinic")

    page.locator("[class*=st-key-drawing-source]").get_by_text("Sample").click()
    expect(headline).to_contain_text("one more unit of dose", ignore_case=True)
    answer = headline.inner_text()
    page.locator(".player").press("Home")
    follow_link(page)
    expect(headline).to_have_text(answer)
    expect(page.get_by_label("Rows", exact=True)).to_have_value("1000")
    expect(page.locator(".player")).to_have_attribute("data-step", "0")


def test_a_click_on_the_picture_keeps_what_was_typed(page, app_url):
    page.goto(f"{app_url}/Learn?graph=a->b&target=a&target=b")
    text = page.locator("textarea:visible")
    expect(node(page, "a")).to_be_visible()
    text.fill(typed := "# mine\nc -> a -> b")
    page.locator(".still .stage").click(position={"x": 20, "y": 20})
    expect(page.locator(".still .node")).to_have_text(["c", "a", "b"])
    expect(text).to_have_value(typed)

    text.fill(typed := typed + "\nb -> d")
    button(page, "Add a variable").click()
    expect(text).to_have_value(typed + "\nA")

    text.fill(typed := typed + "\nd ->")
    button(page, "Add a variable").click()
    expect(page.get_by_text("Mend the text first")).to_be_visible()
    expect(text).to_have_value(typed)


def test_typing_outlasts_the_answer_to_a_click_a_reload_and_back(page, app_url):
    page.goto(f"{app_url}/Learn?graph=a->b;c&target=a&target=b")
    text, headline = page.locator("textarea:visible"), page.locator(".st-key-headline")
    expect(headline).to_contain_text("2 of 3 variables")
    node(page, "c").click()
    page.evaluate(  # in one go, so that the typing surely starts before the answer
        """([node, box]) => {
          node.click();
          box.focus();
          document.execCommand("selectAll");
          document.execCommand("insertText", false, "a -> b\\nc\\nd -");
        }""",
        [node(page, "b").element_handle(), text.element_handle()],
    )
    expect(headline).to_contain_text("3 of 3 variables")
    page.keyboard.type("> a")
    page.keyboard.press("Control+Enter")
    expect(text).to_have_value(typed := "a -> b\nc\nd -> a\nc -> b")

    text.fill(typed := typed + "\ne -> a")
    page.reload()
    expect(headline).to_contain_text("5 of 5 variables")
    text.fill(typed := typed + "\n# and away")
    button(page, "1. Why adjust at all?").evaluate("b => { document.activeElement.blur(); b.click(); }")
    expect(page).to_have_url(re.compile("lesson=adjust"))
    button(page, "Draw your own graph").click()
    expect(text).to_have_value(typed)
    text.fill(typed := typed + "\nf -> a")
    page.go_back()
    expect(text).to_have_count(0)
    page.go_forward()
    expect(headline).to_contain_text("6 of 6 variables")
    expect(text).to_have_value(typed)


def test_back_and_forward_are_not_lost_to_a_redraw_that_follows_at_once(page, app_url):
    page.goto(f"{app_url}/Learn?graph=a->b&target=a&target=b")
    text = page.locator("textarea:visible")
    expect(text).to_have_value("a -> b")
    button(page, "1. Why adjust at all?").click()
    expect(page).to_have_url(re.compile("lesson=adjust"))
    button(page, "Draw your own graph").click()
    expect(page).to_have_url(re.compile("drawing="))
    page.evaluate("addEventListener('popstate', () => document.dispatchEvent(new Event('visibilitychange')))")
    for move, boxes in [(page.go_back, 0), (page.go_forward, 1)] * 2:
        expect(text).to_have_count(1 - boxes)
        move()
        expect(text).to_have_count(boxes)


def test_edits_that_were_undone_do_not_come_back_after_a_restart(browser, tmp_path):
    command = ["-m", "snapviz", "--no-browser", "--port"]
    page = browser.new_context().new_page()  # a lost connection is logged as an error
    page.set_default_timeout(PATIENCE_MS)
    text, headline = page.locator("textarea:visible"), page.locator(".st-key-headline")
    with served(command, tmp_path) as url:
        page.goto(f"{url}/Learn?graph=a->b;c&target=a&target=b")
        expect(text).to_have_value(start := "a -> b\nc")
        text.fill(start + "\nd")
        text.blur()
        expect(headline).to_contain_text("2 of 4 variables")
        for name in "cb":
            node(page, name).click()
        for count in "3 of 4", "2 of 4":
            expect(headline).to_contain_text(count)
            button(page, "Undo").click()
        expect(text).to_have_value(start)
        session = re.search("drawing-k--[0-9a-f]+", page.content())[0]
    with served(command, tmp_path, int(url.rpartition(":")[2])):
        expect(page.locator(f"[class*='{session}']")).to_have_count(0)
        button(page, "Redo").click()
        expect(headline).to_contain_text("2 of 4 variables")
        button(page, "Undo").click()
        expect(text).to_have_value(start)
        page.close()


def test_a_rename_keeps_the_answer_and_an_example_leaves_the_drawing(page, app_url):
    page.goto(f"{app_url}/Learn?graph=a->b<-c;b->d&target=b&target=d&rows=500")
    headline, text = page.locator(".st-key-headline"), page.locator("textarea:visible")
    page.get_by_text("The simulated model").click()
    model = page.get_by_test_id("stExpander").get_by_text(re.compile("^d = "))
    formula = model.inner_text()
    node(page, "b").click()
    page.get_by_label("Name").fill("zed")
    page.keyboard.press("Enter")
    expect(headline).to_contain_text("unit of zed")
    expect(model).to_have_text(formula.replace("× b", "× zed"))
    drawn = text.input_value()

    button(page, "1. Why adjust at all?").click()
    button(page, "Change this example").click()
    expect(headline).to_contain_text("cholesterol")
    page.get_by_role("combobox", name="Drawing").click()
    page.get_by_role("option", name="From a link").click()
    expect(text).to_have_value(drawn)


def test_hiding_a_variable_takes_one_click(page, app_url):
    page.goto(f"{app_url}/Learn?graph=z->x<-u->y<-w&target=x&target=y&weights=1_1_1_1")
    headline = page.locator(".st-key-headline")
    hide = page.locator("[class*=st-key-drawing-hidden]").get_by_text("u", exact=True)
    expect(headline).to_contain_text("x has no effect on y")
    hide.click()
    expect(page.locator(".still .node.hidden")).to_have_text("u")
    expect(page.locator("textarea:visible")).to_have_value(re.compile(r"u \[latent\]"))
    expect(headline).to_contain_text("hidden cause of x and y")
    expect(page.locator(".player .caption")).to_contain_text("suspected")
    page.locator("[class*=st-key-drawing-source]").get_by_text("Sample").click()
    expect(headline).to_contain_text(re.compile("unit of.*hidden cause"))
    hide.click()
    expect(page.locator(".still .node.hidden")).to_have_count(0)
    expect(headline).not_to_contain_text("hidden cause")


def test_back_a_reload_undo_and_a_new_server_return_to_the_work(page, app_url, tmp_path):
    def at(title):
        expect(page.get_by_role("heading", name=title)).to_be_visible()

    page.goto(f"{app_url}/Learn")
    turn_to(page, "Rule edges out")
    expect(page).to_have_url(re.compile("screen=2"))
    button(page, "They are related: the edge stays").click()
    expect(button(page, "Undo")).to_be_enabled()
    turn_to(page, "Compare like with like")
    expect(page).to_have_url(re.compile("screen=3"))
    page.go_back()
    at("Rule edges out")
    page.go_forward()
    at("Compare like with like")

    button(page, "Draw your own graph").click()
    text, headline = page.locator("textarea:visible"), page.locator(".st-key-headline")
    text.fill(typed := "# mine\ndose -> response <- luck")
    text.blur()
    expect(headline).to_contain_text("3 of 3 variables")
    page.reload()
    expect(text).to_have_value(typed)

    page.get_by_role("link", name="Explore").click()
    expect(page.get_by_role("combobox", name="Data")).to_be_visible()
    button(page, "Undo").click()
    expect(button(page, "Redo")).to_be_enabled()
    page.get_by_role("link", name="Learn").click()
    expect(text).to_have_value(re.compile("^age -> dose"))
    button(page, "Redo").click()
    expect(text).to_have_value(typed)
    expect(page).to_have_url(re.compile("drawing="))

    with served(["-m", "snapviz", "--no-browser", "--port"], tmp_path) as fresh:
        other = page.context.new_page()
        other.add_init_script(f"window.__streamlit = {{BACKEND_BASE_URL: '{fresh}'}}")
        other.goto(page.url.replace(app_url, fresh))
        expect(other.locator("textarea:visible")).to_have_value(typed)
        button(other, "1. Why adjust at all?").click()
        button(other, "Previous").click()
        expect(other.get_by_text("Not quite.")).to_be_visible()
        other.close()


def test_learning_leaves_the_users_own_run_alone(page, app_url):
    page.goto(f"{app_url}/?demo=story&oracle=yes&k=1&step=0")
    headline = page.locator(".st-key-headline h3")
    answer = headline.inner_text()
    page.get_by_role("link", name="Learn").click()
    button(page, "Change this example").click()
    expect(headline).to_contain_text("cholesterol")
    page.get_by_role("link", name="Explore").click()
    expect(headline).to_have_text(answer)
    expect(page.locator(".player")).to_have_attribute("data-step", "0")
