"""Serves the page, and a WebSocket for each tab, to this machine's own browser alone."""

import asyncio
import json
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from aiohttp import WSCloseCode, web

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.playground import settings
from halfmoon.playground.tab import Tab, complaint, warm_up
from halfmoon.recipe import Recipe
from halfmoon.training.families import one_blas_thread

USUAL_PORT = 8377  # the same each time, so that links can be passed round

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'", "Cache-Control": "no-cache"}
_GREETING = {
    "settings": {name: asdict(setting) for name, setting in settings.SETTINGS.items()},
    "limits": {"layers": settings.MAX_LAYERS, "bytes": settings.MAX_UPLOAD_BYTES, "seeds": settings.SEEDS},
}


class Playground:
    def __init__(self, port: int) -> None:
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        self._tabs: set[web.WebSocketResponse] = set()
        self._warm: Future[None] = Future()
        self._warm.set_running_or_notify_cancel()  # a tab that closes while it waits must not cancel it
        threading.Thread(target=self._warm_up, daemon=True).start()

        self.application = web.Application(middlewares=[web.middleware(lambda r, handler: self._guard(r, handler))])
        self.application.add_routes([web.get("/socket", self._converse), web.get("/{name:[^/]*}", self._file)])
        self.application.on_shutdown.append(self._close_tabs)

    def _warm_up(self) -> None:
        try:
            warm_up()
        finally:
            self._warm.set_result(None)

    def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> Awaitable[web.StreamResponse]:
        """Another site's page may reach loopback under its own name (DNS rebinding), or open a WebSocket to it."""
        host = request.headers.get("Host", "").lower()
        if host not in self._hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="The playground answers only its own page.")
        return handler(request)

    async def _file(self, request: web.Request) -> web.Response:
        name = request.match_info["name"] or "index.html"
        for path in _STATIC.iterdir():
            if path.name == name:
                return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], headers=_HEADERS)
        raise web.HTTPNotFound

    async def _converse(self, request: web.Request) -> web.WebSocketResponse:
        line = web.WebSocketResponse(max_msg_size=2 * settings.MAX_UPLOAD_BYTES, compress=False)
        await line.prepare(request)
        self._tabs.add(line)
        try:
            with suppress(ConnectionError):  # the tab closed before its answer came
                if len(self._tabs) > settings.MAX_TABS:
                    await line.send_json({"complaint": {"key": "many_tabs", "limit": settings.MAX_TABS}})
                    return line
                await line.send_json(_GREETING)
                await asyncio.wrap_future(self._warm)
                tab = Tab()
                async for message in line:
                    await line.send_str(await asyncio.to_thread(_answer, tab, message.data))
        finally:
            self._tabs.discard(line)
        return line

    async def _close_tabs(self, _: web.Application) -> None:
        await asyncio.gather(*(line.close(code=WSCloseCode.GOING_AWAY) for line in self._tabs))


def _answer(tab: Tab, message: str) -> str:
    try:
        return json.dumps(tab.answer(json.loads(message)), allow_nan=False)
    except (ValueError, TypeError, LookupError, AttributeError) as error:  # a request that the page would not send
        return json.dumps({"complaint": complaint(InputError(str(error)))})


def _listen(port: int | None) -> socket.socket:
    wanted = USUAL_PORT if port is None else checks.whole("--port", port, 0, 65535)
    try:
        return socket.create_server(("127.0.0.1", wanted))
    except OSError:
        if port is None:
            return _listen(0)
        raise InputError(f"port {port} is taken or not allowed; choose another --port") from None


def serve(port: int | None, open_browser: bool) -> None:
    """Until Ctrl-C."""
    with _listen(port) as listener, one_blas_thread([Recipe(optimizer="lm")]):
        port = listener.getsockname()[1]
        address = f"http://127.0.0.1:{port}/"
        print(f"The playground is at {address}  Press Ctrl-C to stop it.", flush=True)
        if open_browser:  # a browser in the terminal would block
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        web.run_app(Playground(port).application, sock=listener, print=None, access_log=None, shutdown_timeout=0.5)
