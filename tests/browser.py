"""A real server on loopback, and pages in the Chromium found on PATH."""

import shutil
import threading
from contextlib import contextmanager

import pytest

from contrafact.web.server import build_server, listen, url_of

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
TABLET = {"viewport": {"width": 820, "height": 1180}, "has_touch": True}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
_PATIENCE_MS = 60_000

needs_browser = pytest.mark.skipif(
    CHROMIUM is None, reason="no Chromium on PATH; on Debian, apt-get install chromium"
)


@contextmanager
def serving(app, port=0):
    """Serve the application from a thread, and yield its address."""
    server = build_server(app)
    with listen(port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    """A headless browser. Starting one is slow, so share it in a module's fixture."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visiting(browser, url, device=DESKTOP):
    """A page with storage of its own. A script error or a breach of policy fails the test."""
    faults = []

    def watch(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(**device) as context:
        context.set_default_timeout(_PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", watch)
        page.goto(url)
        yield page
    assert not faults
