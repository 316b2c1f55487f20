"""Opening a model file of any kind and any released format."""

from typing import Any

from halfmoon import checks
from halfmoon.files import PathLike
from halfmoon.model import archive, storage
from halfmoon.model.migration import from_format_1


def _restore(document: archive.Document) -> Any:
    if checks.whole("format", document["format"], 1) == 1:
        document = from_format_1(document)
    if checks.choice("kind", document["kind"], ("table", "series")) == "series":
        from halfmoon.series.storage import restore

        return restore(document)
    return storage.model_from(document)


def load(path: PathLike) -> Any:
    """Open a `Model` or a `SeriesModel` that `save` or a command wrote. No code in the file is ever run."""
    return archive.read(path, _restore)
