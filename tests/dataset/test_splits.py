import numpy as np
import pandas as pd
import pytest
from generated import QUICK, wavy
from hypothesis import given
from hypothesis import strategies as st

import halfmoon as hm
from halfmoon.fitting import read_dataset


def splits_of(frame, seed=0, **options):
    splitter = read_dataset(frame, **options).splitter(seed)
    return splitter.hold_out(0.2), splitter.folds(5)


@given(st.integers(30, 300), st.integers(0, 1000))
def test_identical_inputs_never_cross_a_split(rows, seed):
    rng = np.random.default_rng(seed)
    pool = pd.DataFrame({"a": [0.0, np.nan, *rng.normal(size=rows // 2)], "b": rng.choice(list("pqrs"), rows // 2 + 2)})
    frame = pool.iloc[np.arange(rows) % len(pool)].reset_index(drop=True)
    frame.loc[len(pool), "a"] = -0.0
    frame = frame.assign(id=range(rows), y=rng.choice(["up", "down"], rows))
    held, folds = splits_of(frame, seed, y="y")
    keys = ((frame.a + 0.0).fillna(9).astype(str) + frame.b).to_numpy()
    for train, test in [held, *folds]:
        assert sorted([*train, *test]) == list(range(rows))
        assert not set(keys[train]) & set(keys[test])
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(rows))


@given(st.integers(0, 1000))
def test_classes_keep_their_shares_and_every_class_trains(seed):
    labels = np.repeat(["common", "rare", "pair", "lone"], [200, 20, 2, 1])
    (train, test), folds = splits_of(pd.DataFrame({"x": np.arange(223.0), "y": labels}), seed)
    assert set(labels[train]) == set(labels)
    for rows in [test, *(rows for _, rows in folds)]:
        assert [(labels[rows] == label).sum() for label in ("common", "rare")] == [40, 4]


@pytest.mark.parametrize("ignore", [None, "date"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda d: d,
        lambda d: d[np.r_[0:100:2, 1:100:2]],
        lambda d: d.to_period("D"),
        lambda d: d.strftime("%d-%b"),
        lambda d: d.strftime("%A, %B %d, %Y"),
        lambda d: d[::-1],
        lambda d: d.strftime("%d/%m/%Y"),
        lambda d: d.strftime("%Y%m%d").astype(int),
    ],
)
def test_the_future_never_trains(spell, ignore):
    days = pd.date_range("2024-01-01", periods=50).repeat(2)
    dates = spell(days)
    times = (dates if isinstance(dates, pd.DatetimeIndex) else days).to_numpy()
    held, folds = splits_of(
        pd.DataFrame({"date": dates, "x": np.sin(range(100)), "y": np.cos(range(100))}), ignore=ignore
    )
    assert len(held[1]) == 20
    for train, test in [held, *folds]:
        assert times[train].max() < times[test].min()


def test_folds_in_time_share_no_cluster_of_errors():
    splitter = read_dataset(wavy(200).assign(day=pd.date_range("2024", periods=200)), "y").splitter()
    clusters = np.concatenate([splitter.clusters(test) for _, test in splitter.folds(5)])
    assert np.unique(clusters, return_counts=True)[1].tolist() == [2] * 50


def test_one_test_row_has_no_confidence_interval_and_proves_no_skill():
    (verdict,) = hm.evaluate(wavy(12), "y", test=wavy(1, 3), hidden=[2], **QUICK).verdicts.values()
    assert (verdict.ranges, verdict.has_skill) == ({}, False)


@pytest.mark.parametrize("theirs", range(3))
@pytest.mark.parametrize("ours", range(3))
def test_a_split_never_undoes_the_users_own_shuffle(theirs, ours):
    places = np.random.default_rng(theirs).permutation(600)
    (_, test), folds = splits_of(wavy(600).iloc[places], ours)
    for held_out in [test, *(fold.held_out for fold in folds)]:
        assert len(np.unique(places[held_out] // 60)) == 10
