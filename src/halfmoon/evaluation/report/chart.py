"""A figure that has yet to be drawn."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

Say = Callable[..., str]  # as `Page.say`


class Chart(NamedTuple):
    name: str  # of its files
    caption: str
    tables: dict[str, pd.DataFrame]  # the numbers that it shows, by what their files add to the name
    draw: Callable[..., object]  # takes the axes of each panel
    inches: tuple[float, float]
    panels: int = 1
    across: int = 1  # panels in a row
    shares_height: bool = False
