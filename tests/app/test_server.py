import asyncio
import json
import signal
import sys

import aiohttp
import browsing
import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
def test_a_session_is_its_own_tabs_alone_and_ctrl_c_ends_its_fit():
    async def work(address, process):
        async with aiohttp.ClientSession() as client:

            async def ask(token, command, headers=None, **values):
                async with client.post(
                    f"{address}tab/{token}/do/{command}", data=json.dumps(values), headers=headers
                ) as reply:
                    return await reply.json() if reply.ok else reply.status

            async with client.ws_connect(f"{address}socket?token=mine") as line:
                token = (await line.receive_json())["token"]
                assert await ask("mine", "state") == 404
                assert await ask(token, "state", {"Origin": "http://example.org"}) == 403
                assert "complaint" in await ask(token, "close")
                await ask(token, "open_example", name="pumps", language="en")
                await ask(token, "options", values={"effort": "thorough", "repeats": "100"})
                await ask(token, "fit")
            async with client.ws_connect(f"{address}socket?token={token}") as line:
                assert (await line.receive_json())["token"] == token
                while not (await ask(token, "runs"))["runs"][0]["fraction"]:
                    await asyncio.sleep(0.1)
                process.send_signal(signal.SIGINT)

    with browsing.serving("app") as (address, process):
        asyncio.run(work(address, process))
        assert process.wait(120) == 0
