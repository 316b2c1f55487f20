import base64
import json
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import halfmoon as hm
from halfmoon.playground.settings import LESSONS, SETTINGS, settle
from halfmoon.playground.tab import FIELDS, Tab

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"a": RNG.lognormal(0, 2, 150), 'it\'s "b"': RNG.normal(500, 3, 150), "other": RNG.normal(size=150)}
)
TABLE["amount"] = np.log(TABLE.a) + TABLE.iloc[:, 1]
TABLE["grade"] = pd.qcut(TABLE.amount, 3, labels=False)


def upload(tab, table=TABLE, **chosen):
    content = base64.b64encode(table.to_csv(index=False).encode()).decode()
    return tab.answer({"do": "upload", "name": "my table.csv", "content": content, "settings": chosen})


def train(tab, chosen, frames=12):
    for _ in range(frames):
        tab.answer({"do": "play", "seconds": 0.1, "settings": chosen | {"speed": "4"}})
    while (frame := tab.answer({"do": "pause", "settings": chosen})["frame"])["behind"]:
        pass
    return frame


@pytest.mark.parametrize(
    "chosen",
    [
        {"seed": "3"},
        {"data": "xor", "output": "sigmoid", "optimizer": "adam", "batch_size": "32", "init": "pso", "size": "200"},
        {"data": "spirals", "output": "softmax", "optimizer": "rprop", "hidden": "4,3", "activation": "relu,tanh"},
        {"data": "homework", "optimizer": "lm", "hidden": "5", "init": "ga"},
        {"data": "table", "first": "a", "second": "other", "target": "grade", "output": "softmax", "hidden": ""},
        {"data": "table", "first": "a", "second": 'it\'s "b"', "target": "grade"},
        {"data": "table", "first": "a", "second": "", "target": "amount", "optimizer": "bayes", "hidden": "3"},
    ],
)
@pytest.mark.parametrize(("frames", "steps"), [(12, 0), (0, 1), (3, 2)])
def test_the_script_repeats_the_run_and_the_model_is_that_network(chosen, frames, steps, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("my table.csv", index=False)
    tab, names = Tab(), {}
    upload(tab)
    frame = train(tab, chosen, frames)
    for _ in range(steps):
        frame = tab.answer({"do": "step", "settings": chosen})["frame"]
    side = frame["sides"][0]
    exec(tab.answer({"do": "python", "side": 0, "settings": chosen})["python"], names)
    printed = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert printed == pytest.approx([*side["seeds"][frame["seed"]]["losses"], side["score"]], rel=1e-9)

    saved = tmp_path / "model.halfmoon"
    saved.write_bytes(base64.b64decode(tab.answer({"do": "model", "side": 0, "settings": chosen})["model"]))
    model = hm.load(saved)
    np.testing.assert_array_equal(model.networks[0].weights[0], names["network"].weights[0])
    if "data" in names:
        np.testing.assert_array_equal(model.predict(TABLE), names["model"].predict("my table.csv"))


def test_an_upload_starts_with_sensible_columns():
    reply = upload(Tab(), TABLE.reset_index(names="ID").assign(remark=[f"sample {k}" for k in range(150)]))
    assert {name: reply["corrections"][name] for name in ("data", "first", "target")} == {
        "data": "table",
        "first": "a",
        "target": "grade",
    }
    assert reply["scene"]["classes"] == ["0", "1", "2"]


def test_a_target_is_kept_when_the_old_one_cannot_take_its_place_as_an_input():
    table = TABLE.assign(grade=TABLE.grade.map("xyz".__getitem__))
    reply = upload(Tab(), table, first="grade", second="other", target="a")
    assert (reply["scene"]["target"]["name"], reply["corrections"]["first"]) == ("a", 'it\'s "b"')


@pytest.mark.parametrize(
    ("table", "chosen", "words"),
    [
        (TABLE, {"hidden": "100,100"}, "Use fewer neurons"),
        (pd.concat([TABLE] * 300), {"hidden": "30,30", "optimizer": "lm"}, "too slow"),
        (pd.concat([TABLE] * 300), {"hidden": "30,30", "init": "ga"}, "evolving"),
        (pd.concat([TABLE] * 400), {}, "60,000 rows"),
        (TABLE[["a"]], {}, "needs a column"),
        (TABLE[["a", "grade"]], {}, "second input"),
        (TABLE, {"first": "a", "second": "a", "target": "grade"}, "different column"),
        (TABLE.head(2), {}, "rows"),
    ],
)
def test_refusals(table, chosen, words):
    tab = Tab()
    assert words in upload(tab, table, **chosen)["complaint"]["text"]["en"]
    assert tab.answer({"do": "step", "settings": {}})["frame"]["running"]


def test_a_run_that_diverges_ends_there(capsys):
    chosen, tab = dict(parse_qsl(LESSONS["rate"])) | {"learning_rate": "2"}, Tab()
    side = train(tab, chosen)["sides"][0]
    assert side["score"] is None
    assert all(one["state"] == "diverged" and one["losses"][0] > 1e10 for one in side["seeds"])
    exec(tab.answer({"do": "python", "side": 0, "settings": chosen})["python"], {})
    assert capsys.readouterr().out.startswith("diverged")


@pytest.mark.parametrize(
    ("link", "rival"),
    [
        ("hidden=8,4&optimizer=adam&race=yes&b.optimizer=lm", ("8,4", "lm")),
        ("hidden=8,4&optimizer=adam&race=yes&b.hidden=3", ("3", "adam")),
        ("hidden=8,4&optimizer=lm&race=yes", ("8,4", "sgd")),
    ],
)
def test_the_rival_inherits_what_a_link_does_not_set(link, rival):
    settled, refused = settle(dict(parse_qsl(link)))
    assert ((settled["b.hidden"], settled["b.optimizer"]), refused) == (rival, [])


def test_a_class_that_comes_late_is_drawn_and_counts_as_wrong():
    kind = np.where(np.arange(200) < 165, np.array(["low", "high"])[np.arange(200) % 2], "late")
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200), "b": RNG.normal(size=200), "kind": kind})
    table.insert(1, "a", np.arange(200) % 2 + RNG.normal(0, 0.05, 200))
    table.loc[3, "b"] = np.nan
    tab, chosen = Tab(), {"data": "table", "first": "a", "second": "b", "target": "kind"}
    scene = upload(tab, table, **chosen)["scene"]
    assert scene["classes"] == ["high", "late", "low"]
    assert train(tab, chosen)["sides"][0]["score"] == 5 / 40
    notices = " ".join(notice["en"] for notice in scene["notices"])
    assert scene["options"] == ["split_by"]
    assert all(words in notices for words in ("latest 40 rows", "median: b (1)", "class late"))


def test_every_option_that_a_message_names_has_a_control(tmp_path):
    """Its samples are in columns; and once that is settled, its only fault comes last."""
    days = pd.date_range("2024-01-01", periods=60)
    late = pd.DataFrame(
        {"day": days, "a": RNG.normal(size=60), "b": RNG.normal(size=60), "y": ["ok"] * 55 + ["fault"] * 5}
    )
    savemat(tmp_path / "wide.mat", {"data": RNG.normal(size=(3, 80))})
    for name, content in (
        ("wide.mat", (tmp_path / "wide.mat").read_bytes()),
        ("late.csv", late.to_csv(index=False).encode()),
    ):
        request = {"do": "upload", "name": name, "content": base64.b64encode(content).decode(), "settings": {}}
        reply = Tab().answer(request)
        if asked := reply.get("complaint"):
            first = asked["answers"][0]
            assert {one["name"] for one in asked["answers"]} | set(asked["options"]) <= FIELDS.keys()
            assert "--" not in asked["text"]["en"] != asked["text"]["zh"]
            reply = Tab().answer(request | {"options": {first["name"]: first["value"]}})
        assert reply["scene"]["rows"][1] in (12, 16)


def test_nothing_trains_after_a_file_that_fails():
    tab = Tab()
    upload(tab)
    refusal = upload(tab, TABLE[["a"]])["complaint"]
    reply = tab.answer({"do": "play", "seconds": 1, "settings": {"data": "table"}})
    assert (reply["complaint"], "frame" in reply) == (refusal, False)


def _values(setting):
    if not setting.span:
        return st.sampled_from(setting.choices or ["", "a", "amount", "grade"])
    return st.sampled_from([*map(str, setting.span[:2]), setting.default, "nan", "-1e400"])


@settings(max_examples=40)
@given(st.fixed_dictionaries({}, optional={name: _values(setting) for name, setting in SETTINGS.items()}))
def test_any_link_gives_a_frame_or_a_complaint(chosen):
    tab = Tab()
    upload(tab)
    replies = [tab.answer({"do": command, "seconds": 1, "settings": chosen}) for command in ("reset", "play", "step")]
    json.dumps(replies, allow_nan=False)
    assert "frame" in replies[-1] or "complaint" in replies[0]
