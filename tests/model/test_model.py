import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import halfmoon as hm

VERSION_1 = Path(__file__).with_name("version_1.halfmoon")
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {"stamp": 1.7e9 + RNG.uniform(0, 10, 120), "steel": RNG.choice(["soft", "hard"], 120), "load": RNG.normal(size=120)}
)
Y = (FRAME.stamp - 1.7e9) + 5 * (FRAME.steel == "hard")


@pytest.fixture(scope="module")
def model():
    return hm.fit(FRAME, Y.rename("life"), effort="quick")


def test_a_large_offset_loses_no_precision(model):
    np.testing.assert_allclose(model.predict(FRAME), Y, atol=0.05)


def test_columns_are_matched_by_name_or_else_by_place(model):
    expected = model.predict(FRAME)
    other = FRAME.iloc[:, ::-1].assign(extra="x", steel=FRAME.steel.str.upper() + " ").rename(columns={"load": " LOAD"})
    np.testing.assert_array_equal(model.predict(other), expected)
    np.testing.assert_array_equal(model.predict(FRAME.to_numpy()), expected)
    for row in (FRAME.iloc[3], FRAME.iloc[3].to_dict(), FRAME.iloc[3].tolist(), FRAME[3:4]):
        assert model.predict(row).tolist() == [expected[3]]
    with pytest.raises(hm.InputError, match="lacks the model's columns 'load'"):
        model.predict(FRAME.drop(columns="load"))
    with pytest.raises(hm.InputError, match="expected the model's 3 inputs"):
        model.predict(np.ones((4, 7)))


def test_doubtful_rows_are_pointed_out(model):
    new = pd.DataFrame(
        {"stamp": 1.7e9 + np.array([5, 50, 5]), "steel": ["soft", None, "brass"], "load": [0, 9, np.nan]}
    )
    assert model.predict_frame(new)["caution"].tolist() == [
        "",
        "outside the training range: stamp, load; filled in: steel",
        "filled in: load; unseen category: steel",
    ]
    assert model.predict(new)[2] == pytest.approx(5 + 5 * (FRAME.steel == "hard").mean(), abs=0.1)


def test_a_new_process_predicts_one_row_as_it_is_in_a_batch(model, tmp_path, python):
    model.save(tmp_path / "模型.halfmoon")
    code = f"import sys, halfmoon as hm; print(hm.load(sys.argv[1]).predict({FRAME.iloc[7].to_dict()}).item())"
    assert float(python("-c", code, tmp_path / "模型.halfmoon").stdout) == model.predict(FRAME)[7]


def test_a_failed_save_leaves_the_earlier_file(model, tmp_path, monkeypatch):
    def disk_full(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(b"earlier")
    monkeypatch.setattr(zipfile.ZipFile, "writestr", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.save(tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_version_1_opens_and_means_what_the_format_page_says():
    document = json.loads(zipfile.ZipFile(VERSION_1).read("model.json"))
    new = {"day": "2024-02-10", "size": 40.0, "colour": "red", "gap": None}
    x = []
    for column in document["encoder"]["inputs"]:
        value = new[column["name"]]
        if column["kind"] == "category":
            x += [(label == value) - share for label, share in zip(column["labels"], column["shares"], strict=True)]
        else:
            value = (
                column["fill"]
                if value is None
                else np.datetime64(value).astype(int)
                if column["kind"] == "date"
                else value
            )
            z = (value - column["centre"]) / column["spread"]
            x.append(1.5 * np.arcsinh(z / 1.5) if column["bent"] else z)
    outputs = [
        np.array(w2) @ np.tanh(np.array(w1) @ x + b1) + b2
        for (w1, w2), (b1, b2) in ((n["weights"], n["biases"]) for n in document["networks"])
    ]
    (target,), model = document["encoder"]["targets"], hm.load(VERSION_1)
    assert model.predict(new) == pytest.approx(np.mean(outputs) * target["spread"] + target["centre"], rel=1e-12)
    low, high = model.predict_interval(new, 0.9)
    assert ((high - low) / 2).tolist() == pytest.approx(document["errors"][90], rel=1e-12)
    assert model.search == document["search"]


def test_damage_of_any_kind_gets_one_clear_error(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "m"
    flipped = [whole[:k] + bytes([whole[k] ^ 0x55]) + whole[k + 1 :] for k in range(60, len(whole) - 100, 397)]
    for content in [b"", b"a,b\n1,2\n", whole[:100], whole[:-30], *flipped]:
        path.write_bytes(content)
        with pytest.raises(hm.InputError, match="damaged or cut short"):
            hm.load(path)


@pytest.mark.parametrize(("change", "message"), [({"format": 3}, "upgrade halfmoon"), ({"networks": []}, "damaged")])
def test_a_newer_or_unsound_file_is_refused(tmp_path, change, message):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("model.json", json.dumps(json.loads(zipfile.ZipFile(VERSION_1).read("model.json")) | change))
    with pytest.raises(hm.InputError, match=message):
        hm.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("450,400\n3,2\n", [[2, 3]]),
        ("case,400,450\nMin,1,1\nMean,5,5\nMax,9,9\n", [[1, 1], [5, 5], [9, 9]]),
        ("400,450\n1,1\n2,2\n3,3\n4,4\n10,10\n", [[k, k] for k in (1, 2, 3, 4, 10)]),
        ("2,\n3,4\n5,6\n", [[2, np.nan], [3, 4], [5, 6]]),
    ],
)
def test_every_row_of_a_file_is_predicted(tmp_path, content, rows):
    x = pd.DataFrame(RNG.uniform(0, 10, (30, 2)), columns=[400, 450])
    model = hm.fit(x, x[400] - 2 * x[450], preset="fitnet")
    (tmp_path / "new.csv").write_text(content, encoding="utf-8")
    np.testing.assert_array_equal(model.predict(tmp_path / "new.csv"), model.predict(np.array(rows)))


def test_numbered_columns_are_never_mistaken_for_positions():
    frame = pd.DataFrame(RNG.uniform(0, 10, (30, 3)))
    model = hm.fit(frame[[1, 2]], frame[0], preset="fitnet")
    np.testing.assert_array_equal(model.predict(frame), model.predict(frame.to_numpy()[:, 1:]))
    assert hm.fit(frame, 0, preset="fitnet").targets == ["0"]
    with pytest.raises(hm.InputError, match="expected the model's 2 inputs"):
        model.predict(frame.to_numpy()[:3, 1:].T)


def test_a_few_plain_rows_get_the_bits_of_a_whole_table():
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, [0.1, 2, 1], (9000, 3)), columns=["a", "tail", "y"])
    model, x = hm.fit(frame[:60], hidden=[3], effort="quick"), frame[["a", "tail"]].copy()
    x.iloc[1, 0] = np.nan
    whole = model.predict(x)
    for given in (x[:3], x[:3].to_numpy(), x[:3][["tail", "a"]]):
        np.testing.assert_array_equal(model.predict(given), whole[:3])
    for given in (x.iloc[0].to_dict(), x.iloc[0].tolist(), x.to_numpy()[0]):
        np.testing.assert_array_equal(model.predict(given), whole[:1])
    with pytest.raises(hm.InputError, match="too large"):
        model.predict(np.array([[1, np.inf]]))
