"""The playground or the app in a process of its own, and a real browser to look at it."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager


def _found(*names):
    return next(filter(None, map(shutil.which, names)), None)


CHROMIUM = _found("chromium", "chromium-browser", "google-chrome")
FIREFOX = _found("firefox-esr", "firefox")
LAPTOP = {"width": 1366, "height": 768}
_QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@contextmanager
def serving(name, **environment):
    """Runs `halfmoon play` or `halfmoon app`. Yields its address and its process."""
    command = [sys.executable, "-m", "halfmoon", name, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.terminate()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET.split())


@contextmanager
def strict_context(browser, address):
    """No tab of it may raise an error, or ask any other address for anything."""
    context, faults = browser.new_context(viewport=LAPTOP), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: message.type != "error" or faults.append(message.text))
    ours = (address, f"blob:{address}", "data:")
    context.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
    yield context
    context.close()
    assert faults == []


def wait_until_ready(page):
    page.wait_for_selector("#reset[aria-disabled=false]", timeout=240_000)  # the first start compiles


def unnamed_controls(page):
    unnamed = "all => all.filter(one => !(one.labels.length || one.ariaLabel || one.matches('button:not(:empty)')))"
    return page.locator("input:visible, select:visible, button:visible").evaluate_all(unnamed)
