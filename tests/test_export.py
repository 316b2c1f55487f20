"""Each export is run for real, and must give what `predict` gives."""

import json
import runpy
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import halfmoon as hm
from halfmoon.activations import ACTIVATIONS
from halfmoon.cli import main

LABELS = ['it\'s "so"', "合格\n*/ %} ??/", "a\\b"]
NUMBERS, CATEGORY = ["*/ stamp\nexit(1)", 'tail """\\'], "%}\nerror('no')"
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {NUMBERS[0]: 1.7e9 + RNG.uniform(0, 9, 90), CATEGORY: RNG.choice(LABELS, 90), NUMBERS[1]: RNG.normal(size=90)}
)
FRAME.iloc[0, 2] = 40
Y = (FRAME[NUMBERS[0]] - 1.7e9 + 3 * (FRAME[CATEGORY] == LABELS[1]) + np.tanh(FRAME[NUMBERS[1]])).to_numpy()
NEW = FRAME[:8].astype({CATEGORY: object})
NEW.iloc[1, 0], NEW.iloc[2, 1], NEW.iloc[3, 1], NEW.iloc[4, 2] = np.nan, None, "unseen", -500

TARGETS = {
    "committee": (Y, {}),
    "every activation": (
        np.column_stack([Y, -1000 * Y]),
        {"hidden": [3] * len(ACTIVATIONS), "activation": list(ACTIVATIONS)},
    ),
    "two classes": (np.array(LABELS)[1 * (Y > 5)], {"hidden": [4]}),
    "three classes": (np.array(LABELS)[np.digitize(Y, [4, 7])], {"hidden": [4]}),
}


def codes(cell):
    return list((cell or "").encode())


def run_python(path, classes):
    module = runpy.run_path(str(path))
    assert module["INPUTS"] == list(FRAME)
    np.testing.assert_array_equal(module["predict"](NEW), module["predict"](NEW.to_numpy().tolist()))
    return module["predict_proba" if classes else "predict"](NEW), module["predict"](NEW).tolist()


def run_onnx(path, classes):
    session = pytest.importorskip("onnxruntime", reason="it has no build for this Python").InferenceSession(path)
    assert json.loads(session.get_modelmeta().custom_metadata_map["numbers"]) == NUMBERS
    results = session.run(None, {"numbers": NEW[NUMBERS].to_numpy(), "labels": NEW[[CATEGORY]].fillna("").to_numpy()})
    return results[-1], results[0].tolist()


def printed(command, folder):
    """Each line is a row's outputs, a bar, and the bytes of its label."""
    lines = [line.split("|") for line in subprocess.check_output(command, cwd=folder, encoding="utf-8").splitlines()]
    return [list(map(float, a.split())) for a, _ in lines], [bytes(map(int, b.split())).decode() for _, b in lines]


def run_c(path, classes):
    calls = ""
    for stamp, label, tail in NEW.to_numpy():
        text = "NULL" if label is None else '"' + "".join(f"\\{byte:03o}" for byte in codes(label)) + '"'
        call = f"net_predict((double[]){{{stamp!r}, {tail!r}}}, (const char *[]){{{text}}}, out)".replace("nan", "NAN")
        calls += f"show({call});" if classes else f'{call}; show("");'
    show = 'for (int j = 0; j < 3 && !isnan(out[j]); j++) printf("%.17g ", out[j]); printf("|");'
    show += 'for (; *s; s++) printf("%d ", (unsigned char)*s); puts("");'
    program = '#include <stdio.h>\n#include "net.c"\ndouble out[] = {NAN, NAN, NAN};\n'
    (path.parent / "main.c").write_text(
        f"{program}void show(const char *s) {{{show}}}\nint main(void) {{{calls}}}\n", "utf-8"
    )
    subprocess.check_call(
        ["gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "run", "-lm"], cwd=path.parent
    )
    return printed([path.parent / "run"], path.parent)


def run_matlab(path, classes):
    rows = "; ".join(f"{a!r}, char({codes(label)}), {b!r}" for a, label, b in NEW.to_numpy())
    script = f"[s, y] = net({{{rows}}});" if classes else f"y = net({{{rows}}}); s = cell(8, 1);"
    script += "for r = 1:8; printf('%.17g ', y(r, :)); printf('|'); printf('%d ', uint8(s{r})); printf('\\n'); end"
    return printed(["octave", "--no-gui", "--quiet", "--norc", "--eval", script], path.parent)


@pytest.fixture(scope="module", params=TARGETS)
def saved(request, tmp_path_factory):
    (y, settings), path = TARGETS[request.param], tmp_path_factory.mktemp("export") / "model.halfmoon"
    hm.fit(FRAME, y, effort="quick", **settings).save(path)
    return path


@pytest.mark.parametrize(
    ("to", "file", "run", "program"),
    [
        ("python", "net.py", run_python, None),
        ("onnx", "net.onnx", run_onnx, None),
        ("c", "net.c", run_c, "gcc"),
        ("matlab", "net.m", run_matlab, "octave"),
    ],
)
def test_an_export_equals_predict(saved, tmp_path, to, file, run, program):
    if program and not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    model = hm.load(saved)
    assert main(["export", str(saved), "--to", to, "--out", str(tmp_path / file)]) == 0
    classes = model.task == "classification"
    outputs, labels = run(tmp_path / file, classes)
    expected = model.predict_proba(NEW) if classes else model.predict(NEW)
    np.testing.assert_allclose(np.reshape(outputs, expected.shape), expected, rtol=1e-9, atol=1e-9)
    assert not classes or labels == model.predict(NEW).tolist()
    assert to == "onnx" or (tmp_path / file).read_bytes().isascii()


def test_refusals(saved, tmp_path, capsys):
    assert main(["export", str(saved), "--to", "c", "--out", str(saved)]) == 1
    assert main(["export", str(saved), "--to", "matlab", "--out", str(tmp_path / "my net.m")]) == 1
    first, second = capsys.readouterr().err.splitlines()
    assert "also an input" in first
    assert "gives the function its name" in second
