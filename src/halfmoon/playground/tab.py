"""One browser tab's networks. They train only while a request is being answered, so a closed tab costs nothing.

A request is {"settings": the URL's, "do": a command}. The commands:

show     a frame; new settings start the networks afresh, as does reset
play     the same, after what "seconds" of watching are worth
pause    the same, heading for the end of the epoch
step     the same, after one update
upload   the same, after reading the file "name", whose "content" is in base64, with its "options"
python   the script of the chosen seed of "side"; and model, its model file
"""

import base64
from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.options.fitting import Roles
from halfmoon.options.reading import Reading
from halfmoon.playground.frames import Painter
from halfmoon.playground.problems import Problem, Upload, generate
from halfmoon.playground.race import Race
from halfmoon.playground.script import script
from halfmoon.playground.settings import Settings, part, settle
from halfmoon.web.forms import fields, keywords
from halfmoon.web.uploads import File
from halfmoon.web.wording import complaint

_COMMANDS = ("show", "reset", "play", "pause", "step", "upload", "python", "model")
_LONGEST_FRAME_SECONDS = 0.1  # so that a tab that was hidden does not leap ahead

# A table's options. The page has controls of its own for the columns and the task.
FIELDS = {name: field for name, field in fields(Reading, Roles).items() if name not in ("inputs", "target", "task")}

Reply = dict[str, Any]


class Tab:
    def __init__(self) -> None:
        self._upload: Upload | None = None
        self._unread = InputError("open a table. A link holds the settings, but never the file")  # why there is none
        self._shown: tuple[Race, Painter] | None = None
        self._shown_for: list[Settings] = []

    @np.errstate(all="ignore")  # a network that diverges is still drawn
    def answer(self, request: dict[str, Any]) -> Reply:
        command = checks.choice("do", request.get("do"), _COMMANDS)
        settings, refused = settle(request["settings"])
        reply: Reply = {}
        if refused:
            problem = InputError("not offered here, and left at its default: {names}", names=", ".join(refused))
            reply["complaint"] = complaint(problem)
        if command == "upload":
            self._open(request)
            settings["data"] = "table"
        if self._upload and settings["data"] == "table":
            settings |= self._upload.columns(part(settings, "columns"))
        reply["corrections"] = {name: text for name, text in settings.items() if request["settings"].get(name) != text}

        groups = ["recipe", "rival"] if settings["race"] == "yes" else ["recipe"]
        wanted = [part(settings, "data", "columns"), *(part(settings, group) for group in groups)]
        if wanted != self._shown_for or command == "reset" or not self._shown:
            reply = self._begin(*wanted) | reply
            command = "show" if command == "play" else command  # the start is seen first, and at once
        return reply | self._obey(command, request, settings, *self._shown) if self._shown else reply

    def _open(self, request: dict[str, Any]) -> None:
        """The earlier table goes whether or not this one can be read, so that only the file named can be training."""
        self._upload, self._shown_for = None, []
        try:
            given = {name: value for name, value in request.get("options", {}).items() if name in FIELDS}
            file = File(request["name"], base64.b64decode(request["content"]))
            self._upload = Upload(file, keywords(given, Reading, Roles))
        except InputError as error:
            self._unread = error

    def _problem(self, data: Settings) -> Problem:
        if data["data"] != "table":
            return generate(data)
        if not self._upload:
            raise self._unread
        return self._upload.problem(data)

    def _begin(self, data: Settings, *recipes: Settings) -> Reply:
        self._shown, self._shown_for, upload = None, [data, *recipes], self._upload
        reply: Reply = {
            "table": upload and {"columns": upload.names, "inputs": upload.inputs, "targets": upload.targets}
        }
        try:
            problem = self._problem(data)
            self._shown = Race(problem, list(recipes)), Painter(problem)
        except InputError as error:
            return reply | {"scene": None, "complaint": complaint(error)}
        return reply | {"scene": self._shown[1].scene()}

    def _obey(self, command: str, request: dict[str, Any], settings: Settings, race: Race, painter: Painter) -> Reply:
        seed = int(settings["seed"])
        if command in ("python", "model"):
            side = race.sides[checks.whole("side", request.get("side"), 0, len(race.sides) - 1)]
            if command == "python":
                return {"python": script(race.problem, side, seed)}
            saved = File.written_by(side.data.model(side.networks[seed].network).save, "model.halfmoon")
            return {"model": base64.b64encode(saved.content).decode()}
        if command == "play":
            seconds = checks.number("seconds", request.get("seconds"), at_least=0)
            race.play(min(seconds, _LONGEST_FRAME_SECONDS) * float(settings["speed"]))
        elif command == "pause":
            race.pause()
        elif command == "step":
            race.step()
        race.catch_up()
        sides = [painter.frame(place, side, seed) for place, side in enumerate(race.sides)]
        return {"frame": {"sides": sides, "seed": seed, "running": race.running, "behind": race.behind}}


def warm_up() -> None:
    """Load or compile every kernel that a setting can call for, so that no control has to wait for one."""
    for recipe in ({}, {"batch_size": "all"}, {"optimizer": "lm"}, {"init": "ga"}):
        Tab().answer({"do": "step", "settings": recipe})
