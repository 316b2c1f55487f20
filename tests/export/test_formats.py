"""Each export is run for real, and must give what `predict` gives."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from exported import RUNNERS
from generated import QUICK, wavy

import halfmoon as hm
from halfmoon.activations import ACTIVATIONS
from halfmoon.cli import main
from halfmoon.export import FORMATS, export
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.heads import Classes, Quantities
from halfmoon.model.schema import BLANK, Category, Quantity, Schema
from halfmoon.model.transforms import Encoding, Ramps, Transform, number_columns, smooth_encoding
from halfmoon.options.exporting import FORMAT_NAMES

LABELS = ['it\'s "so"', "合格 */ %} ??/ $x$ | *", "=a\\b"]
STAMP, CATEGORY, TAIL, DAY = "*/ stamp exit(1)", "%} error('no') <b>", 'tail """\\', "=day"
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        STAMP: 1.7e9 + RNG.uniform(0, 9, 90),
        CATEGORY: RNG.choice(LABELS, 90),
        TAIL: [40, *RNG.normal(size=89)],
        DAY: pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 900, 90), unit="D"),
    }
)
Y = (FRAME[STAMP] - 1.7e9 + 3 * (FRAME[CATEGORY] == LABELS[1]) + np.tanh(FRAME[TAIL])).to_numpy()
NEW = FRAME[:16].astype({CATEGORY: object})
NEW.iloc[1, 0], NEW.iloc[2, 1], NEW.iloc[3, 1], NEW.iloc[4, 2], NEW.iloc[5, 2] = np.nan, None, "unseen", -500, -999
NEW.iloc[6, 3] = pd.NaT


@dataclass(frozen=True, eq=False)
class Wave(Transform):
    """No export has heard of it."""

    periods: np.ndarray

    def apply(self, inputs):
        x = inputs.filled[:, self.columns] / self.periods
        return np.where(x > 0, np.sin(x), np.log1p(np.abs(x)))


def by_hand(head, activations, networks=1):
    """With a sentinel, marks for blanks, ramps and a new transform, whichever of them a search would choose."""
    values = np.column_stack([FRAME[STAMP], np.arange(90) % 3, FRAME[TAIL], 19723 + np.arange(90)])
    values[7, 0], values[8, 1], values[9, 2] = np.nan, np.nan, np.nan
    columns = (
        Quantity.learn(STAMP, 0, values[:, 0]),
        Category(CATEGORY, 1, tuple(LABELS), (0.5, 0.3, 0.2), BLANK),
        Quantity.learn(TAIL, 2, values[:, 2], sentinels=(-999.0,)),
        Quantity.learn(DAY, 3, values[:, 3], kind="date"),
    )
    schema, rng = Schema(columns, (4,), True, 5), np.random.default_rng(1)
    wave = Wave(np.array([2, 3]), np.array([0.7, 30]))
    inputs = schema.inputs(values)
    ramps = Ramps.learn(inputs, number_columns(columns), 3)
    encoding = Encoding([*smooth_encoding(columns, inputs).transforms, ramps, wave])
    sizes = [len(encoding), *[4] * (len(activations) - 1), head.width]
    shapes = list(zip(sizes[1:], sizes, strict=False))
    members = [
        hm.Network([rng.normal(0, 0.5, one) for one in shapes], [rng.normal(0, 0.3, n) for n in sizes[1:]], activations)
        for _ in range(networks)
    ]
    return hm.Model(schema, Ensemble.of(encoding, members), head)


def log_scale():
    targets = np.column_stack([np.exp(Y) * (Y > 1), -1000 * Y])
    columns = list(map(Quantity.learn, ["$y$", "z"], [4, 5], targets.T))
    head = Quantities.learn(columns, targets, is_log=np.array([True, False]))
    return by_hand(head, [*(name for name in ACTIVATIONS if name != "exp"), "wave: sin(n); cos(n)", "exp"])


def balanced(shares, output):
    head = Classes.learn(Category("class", 4, tuple(LABELS[: len(shares)]), shares), balanced=True)
    model = by_hand(replace(head, sharpness=0.8), ["tanh", output])
    assert (model.predict(NEW) != model.classes[model.predict_proba(NEW).argmax(axis=1)]).any()
    return model


MODELS = {
    "ensemble": lambda: hm.fit(FRAME, Y, hidden=[4], inputs=list(FRAME), split_by="random", wild="keep", **QUICK),
    "log scale and every activation": log_scale,
    "two balanced classes": lambda: balanced((0.3, 0.7), "sigmoid"),
    "three balanced classes": lambda: balanced((0.2, 0.5, 0.3), "softmax"),
}


@pytest.fixture(scope="module", params=MODELS)
def saved(request, tmp_path_factory):
    model, path = MODELS[request.param](), tmp_path_factory.mktemp("export") / "model.halfmoon"
    model.save(path)
    return model, path


@pytest.mark.parametrize("to", FORMAT_NAMES)
def test_an_export_equals_predict(saved, tmp_path, to, capsys):
    (model, source), path = saved, tmp_path / f"net{FORMATS[to].suffix}"
    status = main(["export", str(source), "--to", to, "--out", str(path), *["--rows", "16"] * (to == "excel")])
    if to == "equation" and len(model.networks) > 1:
        assert (status, path.exists()) == (1, False)
        assert "--single" in capsys.readouterr().err
        return
    table = NEW.drop(index=3) if to == "equation" else NEW  # which has no rule for an unseen label
    results, labels = RUNNERS[to](path, model, table)
    expected, tolerance = model.results(model.read(table)), 5e-5 if to == "equation" else 1e-9
    if to == "excel":
        tolerance = 1e-5  # a cell keeps 15 digits, and a stamp's first 9 never change
    np.testing.assert_allclose(np.reshape(results, expected.shape), expected, rtol=tolerance, atol=tolerance / 100)
    assert model.task == "regression" or labels == model.predict(table).tolist()
    assert to in ("onnx", "excel", "equation") or path.read_bytes().isascii()


@pytest.mark.parametrize("options", [{"single": True}, {"preset": "fitnet"}], ids=str)
def test_a_fitted_network_s_printed_digits_give_four_figures(options, tmp_path):
    """Its results cross zero, where four figures need the most digits."""
    table = wavy(120).assign(y=lambda rows: rows.y - 50)
    model = hm.fit(table, **options, **QUICK)
    export(model, "equation", tmp_path / "net.md")
    results, _ = RUNNERS["equation"](tmp_path / "net.md", model, table)
    np.testing.assert_allclose(np.ravel(results), model.predict(table), rtol=5e-5, atol=2e-7)
    assert "data:image/png" in (tmp_path / "net.md").read_text(encoding="utf-8")


def test_the_command_offers_every_format():
    assert tuple(FORMATS) == FORMAT_NAMES


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--to", "matlab", "--out", "my net.m"], "gives the function its name"),
        (["--to", "excel", "--out", "net.xls"], ".xlsx"),
        (["--to", "excel", "--out", "net.xlsx", "--rows", "100000"], "pass --rows"),
        (["--to", "c", "--out", "net.c", "--rows", "5"], "only for --to excel"),
        (["--to", "c", "--out", "model.halfmoon"], "also an input"),
    ],
)
def test_refusals(flags, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    log_scale().save("model.halfmoon")
    assert main(["export", "model.halfmoon", *flags]) == 1
    assert words in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["model.halfmoon"]
