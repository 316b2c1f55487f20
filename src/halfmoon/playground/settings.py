"""Every setting of the page, as its URL spells them. The page builds its controls from this table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from halfmoon.activations import ACTIVATIONS
from halfmoon.messages import LANGUAGES
from halfmoon.recipe import DESCENT, EVOLVED
from halfmoon.training.stepped import PAUSABLE

SEEDS, EPOCHS = 16, 20_000
MAX_LAYERS, MAX_NEURONS, MAX_WEIGHTS = 6, 100, 5000
MAX_UPLOAD_BYTES, MAX_ROWS = 10_000_000, 50_000

RIVAL = "b."  # the prefix of the second recipe's settings

Settings = dict[str, str]

LESSONS = {  # each one's link; the page has its words
    "minima": "hidden=4",
    "race": "data=spirals&size=300&hidden=12&race=yes&b.optimizer=lm",
    "homework": "data=homework&hidden=5&activation=sigmoid&learning_rate=0.1&race=yes&b.optimizer=lm",
    "symmetry": "data=xor&hidden=4&init=0&race=yes&b.init=1",
    "rate": "data=sine&hidden=2&activation=sigmoid&learning_rate=0.9",
}


@dataclass(frozen=True)
class Setting:
    """One of `choices`; a number in `span`, which is (low, high, step) or for a log scale (low, high); or any text."""

    group: str
    default: str
    choices: tuple[str, ...] = ()
    span: tuple[float, ...] = ()
    when: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # it is shown only with these other values
    per_layer: bool = False  # a list, with commas

    @property
    def is_whole(self) -> bool:
        return bool(self.span) and isinstance(self.span[0], int)

    @property
    def allowed(self) -> str:
        numbers = f"{self.span[0]:g} … {self.span[1]:g}" if self.span else ""
        return ", ".join(filter(None, [numbers, *self.choices]))

    def allows(self, text: str) -> bool:
        parts = (text.split(",") if text else []) if self.per_layer else [text]
        return len(parts) <= MAX_LAYERS and all(map(self._allows_one, parts))

    def _allows_one(self, text: str) -> bool:
        if text in self.choices or not self.span:
            return text in self.choices or not self.choices
        try:
            value = int(text) if self.is_whole else float(text)
        except ValueError:
            return False
        return self.span[0] <= value <= self.span[1]


_MOONS, _TABLE = {"data": ("moons",)}, {"data": ("table",)}
_RECIPE = {
    "hidden": Setting("recipe", "20", span=(1, MAX_NEURONS, 1), per_layer=True),
    "activation": Setting("recipe", "tanh", tuple(ACTIVATIONS), per_layer=True),
    "output": Setting("recipe", "tanh", ("tanh", "sigmoid", "softmax"), when={"learns": ("classification",)}),
    "init": Setting("recipe", "1", EVOLVED, span=(0.0, 5, 0.05)),
    "optimizer": Setting("recipe", "sgd", PAUSABLE),
    "learning_rate": Setting("recipe", "0.05", span=(1e-5, 1e6), when={"optimizer": DESCENT}),
    "batch_size": Setting(
        "recipe", "1", ("1", "2", "5", "10", "32", "100", "all"), when={"optimizer": ("sgd", "adam")}
    ),
}
SETTINGS = {
    "data": Setting("data", "moons", ("moons", "sine", "homework", "xor", "spirals", "table")),
    "radius": Setting("data", "10", span=(5.0, 20, 0.5), when=_MOONS),
    "width": Setting("data", "6", span=(0.0, 10, 0.5), when=_MOONS),
    "distance": Setting("data", "-4", span=(-15.0, 10, 0.5), when=_MOONS),
    "noise": Setting("data", "0.2", span=(0.0, 1, 0.05), when={"data": ("xor", "spirals")}),
    "size": Setting("data", "1000", span=(20, 5000, 20), when={"data": ("moons", "xor", "spirals")}),
    "first": Setting("columns", "", when=_TABLE),
    "second": Setting("columns", "", when=_TABLE),
    "target": Setting("columns", "", when=_TABLE),
    "task": Setting("columns", "", ("", "classification", "regression"), when=_TABLE),
    **_RECIPE,
    "race": Setting("race", "no", ("no", "yes")),
    **{RIVAL + name: replace(one, group="rival") for name, one in _RECIPE.items()},
    "seed": Setting("view", "0", span=(0, SEEDS - 1, 1)),
    "speed": Setting("view", "1", ("0.25", "1", "4")),
    "lang": Setting("view", "en", LANGUAGES),
    "lesson": Setting("view", "", ("", *LESSONS)),
}


def _defaults(given: Mapping[str, Any], first: Settings) -> Settings:
    """The rival's are the first recipe's values. If nothing at all sets it apart, it takes another optimizer."""
    inherited = {RIVAL + name: first[name] for name in _RECIPE}
    if not inherited.keys() & given.keys():
        inherited[RIVAL + "optimizer"] = "sgd" if first["optimizer"] == "lm" else "lm"
    return inherited


def settle(given: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """Every setting's value, and those that were refused, each with what it allows. The rival's wait for a race."""
    texts = {name: str(text) for name, text in given.items() if name in SETTINGS}
    sound = {name: text for name, text in texts.items() if SETTINGS[name].allows(text)}
    refused = [f"{name} ({SETTINGS[name].allowed})" for name in texts if name not in sound]
    settings = {name: setting.default for name, setting in SETTINGS.items() if setting.group != "rival"} | sound
    if settings["race"] == "yes":
        settings = _defaults(sound, settings) | settings
    return settings, refused + sorted(given.keys() - SETTINGS.keys())


def part(settings: Settings, *groups: str) -> Settings:
    """The settings of these groups, without the rival's prefix."""
    return {name.removeprefix(RIVAL): text for name, text in settings.items() if SETTINGS[name].group in groups}
