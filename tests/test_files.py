"""An output replaces only halfmoon's own, and a failure loses nothing."""

import errno
import json
import os
import stat
import sys

import pytest

from halfmoon.errors import Doubt, InputError
from halfmoon.files import LEDGER, OutputFile, OutputFolder, replacing, write

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes, and links need a privilege")


def run(folder, files, **options):
    with OutputFolder(folder, list(files)[:1], **options) as output:
        for name, text in files.items():
            write(output.draft / name, text)


def held(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER]
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


def test_a_second_run_drops_the_stale_files_and_none_of_the_users(tmp_path):
    run(tmp_path, {"report": "1", "figures/a": "1", "figures/b": "1", "edited": "1", "input": "1"})
    run(tmp_path, {"ranking": "another command's"})
    for name in ("notes", "edited", "figures/mine"):
        write(tmp_path / name, "mine")
    run(tmp_path, {"report": "2", "figures/a": "2"}, inputs=[tmp_path / "input"])
    mine = dict.fromkeys(["notes", "edited", "figures/mine"], "mine")
    assert held(tmp_path) == {"report": "2", "figures/a": "2", "ranking": "another command's", "input": "1"} | mine


def test_a_new_report_or_single_file_leaves_the_rest_of_a_run(tmp_path):
    run(tmp_path, {"report": "1", "model": "1", "figures/a": "1"})
    for version in "23":
        run(tmp_path, {"report": version}, stale="figures/*")
    assert held(tmp_path) == {"report": "3", "model": "1"}
    run(tmp_path, {"model": "4", "report": "4"})
    assert held(tmp_path) == {"report": "4", "model": "4"}


def test_an_edited_output_is_the_users_until_forced(tmp_path):
    def predict(text, **options):
        with OutputFile(tmp_path / "p.csv", **options) as output:
            write(output.draft_path, text)

    predict("1")
    predict("2")
    assert [path.name for path in tmp_path.iterdir()] == ["p.csv"]
    write(tmp_path / "p.csv", "2, and a remark")
    with pytest.raises(Doubt, match="force=True"):
        predict("3")
    assert held(tmp_path) == {"p.csv": "2, and a remark"}
    predict("3", force=True)
    assert held(tmp_path) == {"p.csv": "3"}
    with pytest.raises(InputError, match="also an input"):
        predict("4", force=True, inputs=[tmp_path / "p.csv"])


def test_homework_is_kept_even_when_forced(tmp_path):
    for version in "12":
        run(tmp_path, {"page": version, "script": version}, keep=["script"])
    assert held(tmp_path)["script"] == "2"
    write(tmp_path / "script", "mine")
    run(tmp_path, {"page": "3", "script": "3"}, keep=["script"], force=True)
    assert held(tmp_path) == {"page": "3", "script": "mine"}


def test_a_file_that_appears_during_the_work_costs_nothing(tmp_path):
    with pytest.warns(UserWarning, match=r"see .*p \(2\).csv"), OutputFolder(tmp_path, ["p.csv"]) as output:
        write(tmp_path / "p.csv", "mine")
        write(output.draft / "p.csv", "new")
    assert held(tmp_path) == {"p.csv": "mine", "p (2).csv": "new"}


def test_a_failure_keeps_what_was_published_and_names_the_real_file(tmp_path):
    def fail(publish):
        with OutputFolder(tmp_path, ["model", "report"]) as output:
            write(output.draft / "model", "2")
            if publish:
                output.publish()
            with replacing(output.draft / "report"):
                raise OSError(errno.ENOSPC, "No space left on device")

    run(tmp_path, {"model": "1", "report": "1"})
    for publish, left in ((False, {"model": "1", "report": "1"}), (True, {"model": "2"})):
        with pytest.raises(OSError, match="No space") as caught:
            fail(publish)
        assert (caught.value.filename, held(tmp_path)) == (str(tmp_path / "report"), left)
    run(tmp_path, {"model": "3"})


def test_a_folder_from_before_the_ledger(tmp_path):
    ages = {"model.halfmoon": 0, "report.html": -2, "figures/importance.svg": -3, "predictions.csv": 60}
    for name, age in ages.items():
        write(tmp_path / name, "old")
        os.utime(tmp_path / name, (1e9 + age, 1e9 + age))
    run(tmp_path, {"model.halfmoon": "new", "report.html": "new"})
    assert held(tmp_path) == {"model.halfmoon": "new", "report.html": "new", "predictions.csv": "old"}


def test_a_ledger_reaches_nothing_outside_its_folder(tmp_path):
    run(tmp_path / "out", {"report": "same"})
    write(tmp_path / "mine", "same")
    (entries,) = json.loads((tmp_path / "out" / LEDGER).read_bytes())
    write(tmp_path / "out" / LEDGER, json.dumps([entries | {"../mine": entries["report"]}]))
    run(tmp_path / "out", {"report": "2"})
    assert held(tmp_path) == {"mine": "same", "out/report": "2"}


def test_what_cannot_be_written_is_refused_before_the_work(tmp_path):
    run(tmp_path, {"report": "1"})
    (tmp_path / "report").chmod(stat.S_IREAD)
    with pytest.raises(InputError, match="read-only"):
        OutputFolder(tmp_path, ["report"], force=True)
    with pytest.raises(InputError, match="is a file"):
        OutputFolder(tmp_path / "report", ["model"])
    with pytest.raises(InputError, match="is a folder"):
        OutputFile(tmp_path, force=True)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks an open file")
def test_an_open_file_is_refused_before_the_work(tmp_path):
    run(tmp_path, {"report": "1"})
    with (tmp_path / "report").open("rb"), pytest.raises(PermissionError):
        OutputFolder(tmp_path, ["report"])


@posix
def test_modes_and_links_are_kept(tmp_path):
    write(tmp_path / "real", "1")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    run(tmp_path, {"link": "2"}, force=True)
    assert (tmp_path / "link").is_symlink()
    assert (held(tmp_path)["real"], stat.S_IMODE((tmp_path / "real").stat().st_mode)) == ("2", 0o600)
