"""Serves a site's files, and a WebSocket for each tab, to this machine's own browser alone."""

import asyncio
import socket
import threading
import webbrowser
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from aiohttp import WSCloseCode, web

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.messages import Option
from halfmoon.web.wording import complaint

MAX_TABS = 8

_LONGEST_MESSAGE = 20_000_000  # bytes, which hold the playground's largest file in base64
_SHARED = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'", "Cache-Control": "no-cache"}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Site(ABC):
    title: ClassVar[str]
    usual_port: ClassVar[int]  # the same each time, so that links can be passed round
    static: ClassVar[Path]

    def __init__(self, port: int) -> None:
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        self._files = {path.name: path for folder in (_SHARED, self.static) for path in folder.iterdir()}
        self._tabs: set[web.WebSocketResponse] = set()
        self._warm: Future[None] = Future()
        self._warm.set_running_or_notify_cancel()  # a tab that closes while it waits must not cancel it
        threading.Thread(target=self._warm_up, daemon=True).start()

        guard = web.middleware(lambda request, handler: self._guard(request, handler))
        self.application = web.Application(middlewares=[guard], client_max_size=_LONGEST_MESSAGE)
        self.application.add_routes([web.get("/socket", self._connect), web.get("/{name:[^/]*}", self._file)])
        self.application.on_shutdown.append(self._close_tabs)

    @abstractmethod
    def warm_up(self) -> None:
        """Load and compile what the first request would wait for. It runs on a thread of its own."""

    @abstractmethod
    async def converse(self, request: web.Request, line: web.WebSocketResponse) -> None:
        """Serve one tab until it closes, beginning with a greeting."""

    async def warmed_up(self) -> None:
        await asyncio.wrap_future(self._warm)

    def _warm_up(self) -> None:
        try:
            self.warm_up()
        finally:
            self._warm.set_result(None)

    def _guard(self, request: web.Request, handler: Handler) -> Awaitable[web.StreamResponse]:
        """Another site's page may reach loopback under its own name (DNS rebinding), or open a WebSocket to it."""
        host = request.headers.get("Host", "").lower()
        if host not in self._hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="halfmoon answers only its own page.")
        return handler(request)

    async def _file(self, request: web.Request) -> web.Response:
        path = self._files.get(request.match_info["name"] or "index.html")
        if not path:
            raise web.HTTPNotFound
        return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], headers=_HEADERS)

    async def _connect(self, request: web.Request) -> web.WebSocketResponse:
        line = web.WebSocketResponse(max_msg_size=_LONGEST_MESSAGE, compress=False)
        await line.prepare(request)
        self._tabs.add(line)
        try:
            with suppress(ConnectionError):  # the tab closed before its answer came
                if len(self._tabs) > MAX_TABS:
                    problem = "halfmoon is open in {limit} tabs, which is the limit. Close one, and reload this page"
                    await line.send_json({"complaint": complaint(InputError(problem, limit=MAX_TABS))})
                else:
                    await self.converse(request, line)
        finally:
            self._tabs.discard(line)
        return line

    async def _close_tabs(self, _: web.Application) -> None:
        await asyncio.gather(*(line.close(code=WSCloseCode.GOING_AWAY) for line in self._tabs))


def _listen(port: int | None, usual: int) -> socket.socket:
    wanted = usual if port is None else checks.whole("port", port, 0, 65535)
    try:
        return socket.create_server(("127.0.0.1", wanted))
    except OSError:
        if port is None:
            return _listen(0, usual)
        problem = "port {port} is taken or not allowed; choose another {option}"
        raise InputError(problem, port=port, option=Option("port")) from None


def serve(site: type[Site], port: int | None, open_browser: bool) -> None:
    """Until Ctrl-C."""
    with _listen(port, site.usual_port) as listener:
        port = listener.getsockname()[1]
        address = f"http://127.0.0.1:{port}/"
        print(f"{site.title} is at {address}  Press Ctrl-C to stop it.", flush=True)
        if open_browser:  # a browser in the terminal would block
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        web.run_app(site(port).application, sock=listener, print=None, access_log=None, shutdown_timeout=0.5)
