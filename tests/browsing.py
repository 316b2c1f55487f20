"""The playground or the app in a process of its own, and a real browser to look at it."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import aiohttp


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


class Firefox:
    """One tab of the system's Firefox, driven by WebDriver BiDi. Playwright can only drive a build of its own."""

    def __init__(self, line):
        self._line, self._count, self.faults = line, 0, []

    async def send(self, method, **params):
        self._count += 1
        await self._line.send_json({"id": self._count, "method": method, "params": params})
        while (reply := await self._line.receive_json()).get("id") != self._count:
            if reply.get("params", {}).get("level") == "error":
                self.faults.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    async def visit(self, address):
        await self.send("session.new", capabilities={})
        await self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = (await self.send("browsingContext.create", type="tab"))["context"]
        await self.send("browsingContext.setViewport", context=self.tab, viewport=LAPTOP)
        await self.send("browsingContext.navigate", context=self.tab, url=address, wait="complete")

    async def until(self, expression):
        """The JavaScript's value, once it has one."""
        async with asyncio.timeout(240):
            while True:
                reply = await self.send(
                    "script.evaluate", expression=expression, target={"context": self.tab}, awaitPromise=True
                )
                if value := reply.get("result", {}).get("value"):
                    return value
                await asyncio.sleep(0.1)

    async def text(self, selector):
        return await self.until(f"document.querySelector({selector!r}).innerText")

    async def click(self, selector, across=0.5):
        """With the mouse, this share of the way across it."""
        box = json.loads(
            await self.until(f"JSON.stringify(document.querySelector({selector!r}).getBoundingClientRect())")
        )
        x, y = round(box["x"] + across * box["width"]), round(box["y"] + box["height"] / 2)
        moves = [
            {"type": "pointerMove", "x": x, "y": y},
            *({"type": one, "button": 0} for one in ("pointerDown", "pointerUp")),
        ]
        await self.send(
            "input.performActions", context=self.tab, actions=[{"type": "pointer", "id": "mouse", "actions": moves}]
        )


def in_firefox(address, profile, work):
    """Runs `await work(firefox)` on that page, which may raise no error."""

    async def drive(port):
        async with aiohttp.ClientSession() as client, client.ws_connect(f"{port}/session", max_msg_size=0) as line:
            await (firefox := Firefox(line)).visit(address)
            await work(firefox)
            assert firefox.faults == []

    command = [FIREFOX, "--headless", "--no-remote", "--profile", str(profile), "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            asyncio.run(drive(next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))))
        finally:
            process.terminate()
