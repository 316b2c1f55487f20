"""fit, predict and sweep, as a user runs them."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import halfmoon as hm
from halfmoon.cli import main
from halfmoon.evaluation import Evaluation

NAMES = ["<script>alert(1)</script>", "=1+1", "$x_1$", "\x1b[31m[red]温度"]


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("tables") / "data.csv"
    frame = pd.DataFrame(rng.normal(size=(200, 4)).round(3), columns=NAMES)
    frame.insert(0, "ID", [f"{k:05}" for k in range(200)])
    frame["grade"], frame["y"] = (
        rng.choice(["@SUM(A1)", "-", "$\\bad$"], 200),
        (frame[NAMES[0]] * frame[NAMES[2]]).round(3),
    )
    frame.loc[197:, "y"] = np.nan
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def fitted(table):
    assert run("fit", table, "--out", table.parent / "out", "--effort", "quick") == 0
    return table.parent / "out"


def test_json_is_all_that_is_printed_and_text_stays_text(table, tmp_path, capsys):
    assert run("fit", table, "--out", tmp_path, "--json", "--preset", "fitnet", "--lang", "zh") == 0
    out, err = capsys.readouterr()
    summary = json.loads(out)
    assert (summary["task"], summary["rows"], summary["targets"]) == ("regression", 197, ["y"])
    assert summary["inputs"] == [*NAMES, "grade"]
    assert summary["test"].keys() >= {"rmse", "mae", "r2"}
    assert "ID（编号）" in err
    assert "<script>alert(1)</script>, =1+1, $x_1$, \\x1b[31m[red]温度" in err
    assert "验证集" in (tmp_path / "figures" / "scatter_1.svg").read_text(encoding="utf-8")


def test_rows_without_a_target_are_predicted(fitted):
    waiting = pd.read_csv(fitted / "predictions.csv", dtype={"ID": str})
    assert waiting["ID"].tolist() == ["00197", "00198", "00199"]
    assert waiting["predicted y"].notna().all()


def test_classes(table, tmp_path, capsys):
    assert (
        run("fit", table, "--out", tmp_path, "--target", "grade", "--ignore", "y", "--hidden", "2", "--effort", "quick")
        == 0
    )
    assert "accuracy" in capsys.readouterr().out
    assert ">$\\bad$<" in (tmp_path / "figures" / "confusion.svg").read_text(encoding="utf-8")
    assert run("predict", tmp_path, table) == 0
    assert set(pd.read_csv(io.StringIO(capsys.readouterr().out))["predicted grade"]) <= {"'@SUM(A1)", "-", "$\\bad$"}


def test_sweep(table, tmp_path, capsys):
    assert (
        run(
            "sweep",
            table,
            "--out",
            tmp_path,
            "--vary",
            "hidden=1,8x8",
            "--vary",
            "optimizer=adam,lm",
            "--seeds",
            4,
            "--epochs",
            30,
        )
        == 0
    )
    every, ranking = pd.read_csv(tmp_path / "sweep.csv"), pd.read_csv(tmp_path / "ranking.csv")
    assert (len(every), ranking["hidden"][0]) == (16, "8x8")
    assert ranking["median"].is_monotonic_increasing
    assert ranking["best"].min() == every["rmse"].min()
    assert "8x8" in capsys.readouterr().out
    assert "hidden=8x8, optimizer=lm" in (tmp_path / "sweep.svg").read_text(encoding="utf-8")


def test_faults_get_one_line_and_lose_nothing(table, fitted, tmp_path, capsys):
    (tmp_path / "cut").write_bytes((fitted / "model.halfmoon").read_bytes()[:500])
    before = table.read_bytes()
    for arguments, message in [
        (["fit", tmp_path / "absent.csv"], "No such file"),
        (["fit", table, "--target", "z"], "no column 'z'"),
        (["fit", table, "--encoding", "klingon"], "--encoding"),
        (["fit", table, "--out", tmp_path, "--split", "2"], "split must be"),
        (["fit", fitted / "predictions.csv", "--out", fitted], "also an input"),
        (["predict", fitted, table, "--out", table], "also an input"),
        (["predict", fitted, table, "--out", tmp_path / "p.doc"], ".csv or .xlsx"),
        (["predict", tmp_path / "cut", table], "cut short"),
        (["sweep", table, "--out", tmp_path, "--vary", "speed=1,2"], "'speed' is not a setting"),
    ]:
        assert run(*arguments) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line
    assert table.read_bytes() == before


def test_a_file_that_excel_has_locked_is_explained(table, fitted, tmp_path, capsys, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", locked)
    assert run("predict", fitted, table, "--out", tmp_path / "p.xlsx") == 1
    assert "p.xlsx: permission denied. If it is open in Excel" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_failed_run_leaves_the_earlier_model_and_a_failed_report_the_new_one(table, tmp_path, monkeypatch):
    def fail(*_, **options):
        raise MemoryError

    arguments, model = ("fit", table, "--out", tmp_path, "--preset", "fitnet"), tmp_path / "model.halfmoon"
    assert run(*arguments) == 0
    before = model.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr("halfmoon.fitting.search", fail)
        assert run(*arguments, "--seed", 1) == 1
    assert model.read_bytes() == before
    monkeypatch.setattr(Evaluation, "write_report", fail)
    assert run(*arguments, "--hidden", 3) == 1
    assert hm.load(model).networks[0].sizes[1] == 3
    assert not (tmp_path / "report.html").exists()


def test_a_gbk_console_and_a_locale_that_is_not_utf_8(table, tmp_path, python):
    arguments = "-X", "warn_default_encoding", "-m", "halfmoon", "fit", table, "--out", tmp_path, "--preset", "fitnet"
    done = python(*arguments, PYTHONIOENCODING="gbk", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert done.returncode == 0, done.stderr
    assert "温度" in done.stdout.decode()
    assert not [line for line in done.stderr.splitlines() if b"EncodingWarning" in line and b"/halfmoon/" in line]
