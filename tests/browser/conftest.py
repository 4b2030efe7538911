"""A real Chromium, and the app served on a free loopback port."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, Locator, expect, sync_playwright

PATIENCE_MS = 60_000  # the first run on a machine compiles its kernels
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# Playwright takes a button in a box that is sliding open to be at rest, so here nothing slides or fades.
NO_MOTION = """{
  const animate = Element.prototype.animate;
  Element.prototype.animate = function (frames) { return animate.call(this, frames, 0); };
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("* { transition: none !important; animation-duration: 0s !important }");
  document.adoptedStyleSheets.push(sheet);
}"""
# Streamlit marks what a redraw has yet to reach. That may still move, or be replaced under a click.
REDRAWN = ":not([data-stale=true] *)"


@pytest.fixture(scope="session")
def browser():
    """Nothing in its pages is in motion, and a click or an entry waits until its place has been redrawn."""
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Browser, "new_context", still_context)
        for name in "click", "fill":
            patch.setattr(Locator, name, once_redrawn(getattr(Locator, name)))
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def still_context(browser, new_context=Browser.new_context, **options):
    context = new_context(browser, **options)
    context.add_init_script(NO_MOTION)
    return context


def once_redrawn(act):
    def waiting(place, *arguments, **options):
        return act(place.and_(place.page.locator(REDRAWN)), *arguments, **options)

    return waiting


@pytest.fixture
def page(browser):
    """A 1440 x 900 page. Outside requests are blocked, and they and console errors fail the test."""
    faults = []

    def is_outside(url):
        parts = urlsplit(url)
        return parts.scheme not in ("file", "data", "blob", "about") and parts.hostname != "127.0.0.1"

    def block(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.route(is_outside, block)
        context.on("console", lambda line: line.type == "error" and faults.append(f"console: {line.text}"))
        context.on("weberror", lambda event: faults.append(f"uncaught: {event.error}"))
        yield context.new_page()
    assert faults == []


@pytest.fixture(scope="session")
def app_url(browser, tmp_path_factory):
    """Start the app as a user would, from some other folder."""
    with served(["-m", "snapviz", "--no-browser", "--port"], tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture
def known_server(page, app_url):
    """Opened at /Learn, Streamlit would first look for its server under /Learn, and log two 404s."""
    page.add_init_script(f"window.__streamlit = {{BACKEND_BASE_URL: '{app_url}'}}")


@contextmanager
def served(arguments, folder, port=0):
    """Run Python with these arguments and then a port, by default a free one, and yield the address."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, *arguments, str(port)], cwd=folder) as server:
        try:
            wait_until_listening(server, port)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def wait_until_listening(server, port):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail("The app did not start.")
