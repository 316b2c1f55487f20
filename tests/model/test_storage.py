"""Model files. Those named for a version were written by its first release, with that one's own predictions."""

import json
import tracemalloc
import zipfile
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated import QUICK, covered, wavy

import halfmoon as hm

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "version_1.json").read_text(encoding="utf-8"))


def write(path, text):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", text)
    return path


@pytest.mark.parametrize("name", RELEASED["predictions"])
def test_format_1_gives_the_numbers_that_it_gave(name, tmp_path):
    model, expected = hm.load(HERE / f"version_1_{name}.halfmoon"), pd.DataFrame(RELEASED["predictions"][name])
    model.save(tmp_path / "again")
    for one in (model, hm.load(tmp_path / "again")):
        pd.testing.assert_frame_equal(one.predict_frame(RELEASED["rows"]), expected, check_dtype=False, rtol=1e-12)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    table, path = wavy(300).assign(kind=["p", "q", None] * 100), tmp_path_factory.mktemp("model") / "m"
    table["y"] += table.c**2 * np.random.default_rng(1).normal(size=300)
    model = hm.fit(table, "y", **QUICK)
    model.save(path)
    return model, table, path


def test_a_saved_model_gives_the_same_bits(saved):
    model, table, path = saved
    assert model.intervals[0].noise
    pd.testing.assert_frame_equal(hm.load(path).predict_frame(table), model.predict_frame(table), check_exact=True)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("head/spreads/0", float("nan")),
        ("head/spreads/0", -1),
        ("head/centres", [1, 2]),
        ("inputs/0/fill", "x"),
        ("inputs/3/shares", [1]),
        ("inputs", []),
        ("ensemble/encodings/0/0/spreads/0", 0),
        ("ensemble/encodings/0/0/columns/0", 99),
        ("ensemble/encodings/0/0/transform", "eval"),
        ("ensemble/members/0/weights/0", [[1, 2]]),
        ("ensemble/members/0/activations/0", "__import__('os')"),
        ("ensemble/members/0/encoding", 50),
        ("ensemble/members", []),
        ("intervals/0/quantiles", [1]),
        ("domain/whitening", [[1]]),
        ("domain/radius", 0),
        ("format", "2"),
    ],
)
def test_an_edited_model_gets_one_clear_line(saved, tmp_path, place, value):
    document = json.loads(zipfile.ZipFile(saved[2]).read("model.json"))
    *parents, last = (int(key) if key.isdecimal() else key for key in place.split("/"))
    reduce(lambda part, key: part[key], parents, document)[last] = value
    with pytest.raises(hm.InputError, match=r"^m is not a halfmoon model, or is damaged[^\n]*$"):
        hm.load(write(tmp_path / "m", json.dumps(document)))


@pytest.mark.parametrize("text", ["0," * 30_000_000, "[]," * 5_000_000], ids=["numbers", "lists"])
def test_a_small_file_cannot_take_much_memory(text, tmp_path):
    write(tmp_path / "m", f'{{"format": 2, "x": [{text}0]}}')
    tracemalloc.start()
    with pytest.raises(hm.InputError, match=r"would unpack to|more lists than numbers"):
        hm.load(tmp_path / "m")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_a_networks_own_file_is_told_from_a_models(saved, tmp_path):
    saved[0].networks[0].save(tmp_path / "network.json")
    with pytest.raises(hm.InputError, match=r"Network\.load"):
        hm.load(tmp_path / "network.json")


def test_a_model_shows_itself_in_a_notebook(saved):
    page = saved[0]._repr_html_()
    assert "<td" in page
    assert "data:image/svg+xml" in page


def test_a_model_can_be_kept_without_any_row(tmp_path):
    table = wavy(200)
    hm.fit(table, "y", keep_rows=False, **QUICK).save(tmp_path / "m")
    text, model = zipfile.ZipFile(tmp_path / "m").read("model.json").decode(), hm.load(tmp_path / "m")
    assert sum(repr(value) in text for value in table.y) <= 3  # the lowest, the highest and perhaps the median
    assert covered(model, wavy(2000, 1)).mean() == pytest.approx(0.9, abs=0.06)


def test_format_2_as_first_released_gives_the_numbers_that_it_gave():
    released = json.loads((HERE / "version_2.json").read_text(encoding="utf-8"))
    found = hm.load(HERE / "version_2.halfmoon").predict_frame(released["rows"])
    pd.testing.assert_frame_equal(found, pd.DataFrame(released["predictions"]), check_dtype=False, rtol=1e-9)
