import asyncio
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest

from halfmoon.cli import main
from halfmoon.web.server import MAX_TABS


def with_client(work):
    async def run():
        async with aiohttp.ClientSession() as client:
            return await work(client)

    return asyncio.run(run())


def test_it_listens_on_loopback_alone(server):
    listening = [one.laddr for one in psutil.net_connections() if (one.pid, one.status) == (server[1].pid, "LISTEN")]
    assert listening == [("127.0.0.1", urlsplit(server[0]).port)]


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("", {}, 200),
        ("main.js", {"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}, 200),
        ("", {"Host": "example.org:{port}"}, 403),
        ("socket", {"Origin": "http://example.org"}, 403),
        ("socket", {"Origin": "http://127.0.0.1:1"}, 403),
        ("socket", {"Origin": "null"}, 403),
        ("..%2Fserver.py", {}, 404),
    ],
)
def test_whom_it_answers(server, path, headers, status):
    headers = {name: value.format(port=urlsplit(server[0]).port) for name, value in headers.items()}
    assert with_client(lambda client: client.get(server[0] + path, headers=headers)).status == status


def test_the_limit_on_tabs(server):
    async def greetings(client):
        async with AsyncExitStack() as tabs:
            lines = [
                await tabs.enter_async_context(client.ws_connect(server[0] + "socket")) for _ in range(MAX_TABS + 1)
            ]
            return [await line.receive_json() for line in lines]

    answers = with_client(greetings)
    assert "settings" in answers[0]
    assert f"open in {MAX_TABS} tabs" in answers[-1]["complaint"]["text"]["en"]


def test_nonsense_gets_a_complaint(server):
    async def answers(client):
        async with client.ws_connect(server[0] + "socket") as line:
            for text in ("?", "[]", '{"do": "show", "settings": {}}', '{"do": "play", "settings": {}}'):
                await line.send_str(text)
            return [await line.receive_json() for _ in range(5)]

    assert [next(iter(one.keys() & {"complaint", "frame"})) for one in with_client(answers)[1:]] == [
        *("complaint", "complaint", "frame", "complaint")
    ]


def test_a_port_that_is_taken(server, capsys):
    assert main(["play", "--no-browser", "--port", str(urlsplit(server[0]).port)]) == 1
    assert "choose another --port" in capsys.readouterr().err
