"""Gives each tab a session, and carries its requests. The WebSocket only tells which sessions are still open."""

import asyncio
import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aiohttp import web

from halfmoon.app.session import MAX_UPLOAD_BYTES, Reply, Session, warm_up
from halfmoon.app.source import JOBS
from halfmoon.errors import InputError
from halfmoon.monitor import Cancelled, Monitor
from halfmoon.options.optimizing import Optimizing
from halfmoon.web import forms
from halfmoon.web.server import Site
from halfmoon.web.uploads import File, check_size
from halfmoon.web.wording import complaint

MAX_CLOSED = 3  # sessions that are kept for a tab that may come back

_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
_PRIVATE = {"Cache-Control": "no-store"}  # so that the browser keeps no copy on disk
_FORMS = {name: {"fields": forms.fields(*job.kinds), "parts": job.form()} for name, job in JOBS.items()}
_OPTIMISER = forms.fields(Optimizing)


class App(Site):
    title = "halfmoon"
    usual_port = 8378
    static = Path(__file__).with_name("static")

    def __init__(self, port: int) -> None:
        self._warming = Monitor()
        super().__init__(port)
        self.application.on_shutdown.insert(0, self._stop_work)
        self._open: dict[str, Session] = {}
        self._closed: dict[str, Session] = {}  # the oldest first
        self.application.add_routes(
            [
                web.post("/tab/{token}/do/{command}", self._do),
                web.post("/tab/{token}/upload/{command}", self._upload),
                web.get("/tab/{token}/report/{run:\\d+}/{language}", self._report),
            ]
        )

    def warm_up(self) -> None:
        with suppress(Cancelled):
            warm_up(self._warming)

    async def _stop_work(self, _: web.Application) -> None:
        """Or the program would not end until its fits did."""
        self._warming.cancel()
        for session in [*self._open.values(), *self._closed.values()]:
            session.close()

    async def converse(self, request: web.Request, line: web.WebSocketResponse) -> None:
        """A tab that reloads gets its session back. A copy of an open tab has the same token, but starts afresh."""
        token = request.query.get("token", "")
        if token in self._open:
            await asyncio.sleep(0.5)  # after a reload, the old page's goodbye may still be on its way
        if token not in self._closed:
            token = secrets.token_urlsafe()
        self._open[token] = self._closed.pop(token) if token in self._closed else Session()
        try:
            await line.send_json({"token": token, "limit": MAX_UPLOAD_BYTES, "forms": _FORMS, "optimiser": _OPTIMISER})
            async for _ in line:
                pass
        finally:
            if (session := self._open.pop(token)).has_work:
                self._closed[token] = session
            if len(self._closed) > MAX_CLOSED:
                self._closed.pop(next(iter(self._closed))).close()

    def _session(self, request: web.Request) -> Session:
        if not (session := self._open.get(request.match_info["token"])):
            raise web.HTTPNotFound
        return session

    async def _do(self, request: web.Request) -> web.Response:
        session, body = self._session(request), await request.read()
        return await _respond(lambda: session.answer(request.match_info["command"], json.loads(body)))

    async def _upload(self, request: web.Request) -> web.Response:
        session, content = self._session(request), bytearray()
        async for chunk in request.content.iter_any():
            content += chunk
            if len(content) > MAX_UPLOAD_BYTES:
                break

        def answer() -> Reply | File:
            asked = json.loads(request.query["request"])
            check_size(max(asked.pop("size"), len(content)), MAX_UPLOAD_BYTES)
            file = File(asked.pop("name"), bytes(content))
            return session.answer(request.match_info["command"], asked | {"file": file})

        return await _respond(answer)

    async def _report(self, request: web.Request) -> web.Response:
        session, run, language = self._session(request), int(request.match_info["run"]), request.match_info["language"]
        try:
            report = await asyncio.to_thread(session.download, run, "report", language)
        except InputError:
            raise web.HTTPNotFound from None
        headers = _PRIVATE | {"Content-Security-Policy": _REPORT_POLICY}
        return web.Response(body=report.content, content_type="text/html", charset="utf-8", headers=headers)


async def _respond(answer: Callable[[], Reply | File]) -> web.Response:
    """The work is done on another thread, so that other requests are answered meanwhile."""
    reply: Any
    try:
        reply = await asyncio.to_thread(answer)
    except InputError as error:
        reply = {"complaint": complaint(error)}
    if isinstance(reply, File):
        attachment = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(reply.name, safe='')}"}
        return web.Response(body=reply.content, headers=_PRIVATE | attachment)
    return web.Response(text=json.dumps(reply, allow_nan=False), content_type="application/json", headers=_PRIVATE)
