"""Step tests and batches, which no column's name gives away."""

import numpy as np
import pandas as pd
import pytest
from generated import QUICK, covered, rmse
from scipy.signal import lfilter

import halfmoon as hm
from halfmoon.fitting import read_dataset


def step_test(rows, seed, spell=15, memory=0.95, jitter=0.0):
    rng = np.random.default_rng(seed)
    valve = rng.uniform(0, 10, rows // spell + 1).round(2).repeat(spell)[:rows]
    heat = lfilter([15 * (1 - memory)], [1, -memory], np.sqrt(valve) - 2)
    return pd.DataFrame({"valve": valve + rng.normal(0, jitter, rows), "y": 50 + heat + rng.normal(0, 0.2, rows)})


def melts(count, seed, each=10, offset=15):
    rng, rows = np.random.default_rng(seed), count * each
    table = pd.DataFrame(
        {"carbon": rng.uniform(0.1, 0.6, count).round(3).repeat(each), "temper": rng.uniform(2, 6, rows)}
    )
    own = rng.normal(0, offset, count).repeat(each)
    return table.assign(y=300 + 200 * table.carbon - 20 * table.temper + own + rng.normal(0, 3, rows))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("settings", [{}, {"spell": 40}, {"spell": 8, "memory": 0.9}, {"jitter": 0.03}])
def test_a_step_test_is_split_in_time(seed, settings):
    table = step_test(300, seed, **settings)
    assert read_dataset(table).clock
    assert read_dataset(table.assign(draught=np.random.default_rng(9).normal(size=300)), "y").clock
    assert not read_dataset(table, split_by="random").clock


@pytest.mark.parametrize("seed", range(3))
def test_replicates_and_sweeps_are_no_step_test(seed):
    replicates = step_test(300, seed, memory=0)
    assert read_dataset(replicates).is_replicated
    for order in ("valve", ["valve", "y"], "y"):
        assert not read_dataset(replicates.sort_values(order, kind="stable")).clock
    to_and_fro = np.tile(np.r_[0:15, 14:-1:-1], 10)
    assert not read_dataset(replicates.assign(speed=to_and_fro, y=replicates.y / 20 + to_and_fro), "y").clock


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("count", "each"), [(15, 10), (40, 4)])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_measurement_shared_by_a_batch_keeps_it_together_and_stays_an_input(seed, count, each, shuffled):
    table = melts(count, seed, each)
    table = table.sample(frac=1, random_state=0) if shuffled else table
    dataset = read_dataset(table)
    assert [field.name for field in dataset.inputs] == ["carbon", "temper"]
    np.testing.assert_array_equal(pd.factorize(dataset.groups)[0], table.carbon.factorize()[0])


@pytest.mark.parametrize("levels", [np.arange(12) / 8, [1, 2, 5, 10, 20, 50, 100, 200, 500], np.geomspace(1, 9, 12)])
def test_chosen_levels_are_no_batches(levels):
    table = melts(len(levels), 0).assign(carbon=np.repeat(np.round(levels, 3), 10))
    assert read_dataset(table).groups.max() + 1 == len(table)


def test_the_score_and_the_intervals_hold_for_new_batches():
    """Twenty batches say little of their own spread, so tables are pooled."""
    results, fresh = [hm.evaluate(melts(20, seed), **QUICK) for seed in range(4)], melts(300, 99)
    assert np.mean([one.scores["test"]["rmse"] / rmse(one.model, fresh) for one in results]) > 0.9
    assert np.mean([covered(hm.fit(melts(20, seed), **QUICK), fresh) for seed in range(16)]) > 0.85
