"""How a model is handed over."""

from dataclasses import dataclass

from halfmoon.options import Options, whole

FORMAT_NAMES = ("excel", "equation", "python", "c", "matlab", "onnx")


@dataclass(frozen=True, kw_only=True)
class Exporting(Options):
    """For a workbook."""

    rows: int | None = whole(
        "how many rows it can predict; by default up to 1,000, as its size allows", low=1, high=10**5
    )
