"""Record the player on the opening demo, as docs/player.gif. Run `python benchmarks/capture.py`."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
from chromium import chromium
from PIL import Image
from playwright.sync_api import Page

import snapviz
from snapviz.data.demos import DEMOS
from snapviz.player.payload import payload_of
from snapviz.trace.events import Step

GIF = Path(__file__).parents[1] / "docs" / "player.gif"
WIDTH, HEIGHT = 1140, 700
TEST_MS, PHASE_MS, READING_MS = 700, 1500, 3500
TESTS_SHOWN = 5
COLOURS = 96


def perform(page: Page, first_prune: str) -> Iterator[int]:
    """Work the player, and at each picture yield how long it should stay."""
    player = page.locator(".player")
    last = player.get_attribute("data-step")
    player.press("Home")
    yield PHASE_MS
    while player.get_attribute("data-step") != last:
        player.press("PageDown")
        yield PHASE_MS
        if player.get_attribute("data-step") == first_prune:
            yield from single_tests(page)
    page.locator(".labels").get_by_role("button", name="age", exact=True).click()
    yield READING_MS
    page.locator(".evidence button", has_text="close call").click()
    yield READING_MS


def single_tests(page: Page) -> Iterator[int]:
    page.keyboard.press("g")
    page.keyboard.press("ArrowRight")
    for _ in range(TESTS_SHOWN):
        page.keyboard.press("ArrowRight")
        yield TEST_MS
    page.keyboard.press("g")


def photograph(page: Page) -> Image.Image:
    """The headline and the player, without the effects below them."""
    page.mouse.move(0, 0)
    page.locator(".player").blur()
    bottom = page.locator(".player").evaluate("player => player.getBoundingClientRect().bottom")
    picture = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 14})
    page.locator(".player").focus()
    return Image.open(BytesIO(picture)).convert("RGB")


def in_one_palette(pictures: list[Image.Image]) -> list[Image.Image]:
    """With the same colours throughout, a GIF stores only what changes."""
    strip = Image.fromarray(np.vstack([np.asarray(picture) for picture in pictures]))
    strip = strip.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
    width, height = pictures[0].size
    return [strip.crop((0, top, width, top + height)) for top in range(0, strip.height, height)]


def main() -> None:
    demo = DEMOS["story"]
    run = snapviz.run(demo.frame, demo.targets, options=demo.options, truth=demo.truth)
    first_prune = payload_of(run).step_of(Step(3))  # after the start, and order 0's skeleton and colliders
    with chromium() as browser:
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, reduced_motion="reduce")
        page.set_content(run.to_html())
        shots = [(photograph(page), duration) for duration in perform(page, str(first_prune))]
    first, *rest = in_one_palette([picture for picture, _ in shots])
    first.save(GIF, save_all=True, append_images=rest, duration=[duration for _, duration in shots], loop=0)
    print(f"{GIF}: {len(shots)} pictures, {GIF.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
