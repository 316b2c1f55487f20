"""Carries each tab's requests over its WebSocket."""

import asyncio
import json
from dataclasses import asdict
from pathlib import Path

from aiohttp import web

from halfmoon.errors import InputError
from halfmoon.playground import settings
from halfmoon.playground.tab import FIELDS, Tab, warm_up
from halfmoon.recipe import Recipe
from halfmoon.training.families import one_blas_thread
from halfmoon.web.server import Site
from halfmoon.web.wording import complaint

_GREETING = {
    "settings": {name: asdict(one) | {"is_whole": one.is_whole} for name, one in settings.SETTINGS.items()},
    "lessons": settings.LESSONS,
    "fields": FIELDS,
    "limits": {"layers": settings.MAX_LAYERS, "bytes": settings.MAX_UPLOAD_BYTES, "seeds": settings.SEEDS},
}


class Playground(Site):
    title = "The playground"
    usual_port = 8377
    static = Path(__file__).with_name("static")

    def warm_up(self) -> None:
        warm_up()

    async def converse(self, request: web.Request, line: web.WebSocketResponse) -> None:
        await line.send_json(_GREETING)
        await self.warmed_up()
        tab = Tab()
        with one_blas_thread([Recipe(optimizer="lm")]):
            async for message in line:
                await line.send_str(await asyncio.to_thread(_answer, tab, message.data))


def _answer(tab: Tab, message: str) -> str:
    try:
        return json.dumps(tab.answer(json.loads(message)), allow_nan=False)
    except (ValueError, TypeError, LookupError, AttributeError) as error:  # a request that the page would not send
        return json.dumps({"complaint": complaint(InputError(str(error)))})
