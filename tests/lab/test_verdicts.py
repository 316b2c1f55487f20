import numpy as np
import pytest

from halfmoon.lab import verdicts
from halfmoon.lab.verdicts import FAILS, HOLDS, INCONCLUSIVE, Check

NOISE = np.tile([-1.0, 1.0], 18) * np.linspace(0.5, 1.5, 36)


def events(count, of=36):
    return np.arange(of) < count


@pytest.mark.parametrize(
    ("measure", "threshold", "clearly_above", "near", "clearly_below"),
    [
        (lambda k: verdicts.share(events(k)), 0.75, 36, 28, 10),
        (lambda k: verdicts.share_gap(events(k), events(0)), 0.1, 20, 4, 0),
        (lambda m: verdicts.mean(m + 0.02 * NOISE), 0.95, 0.98, 0.951, 0.9),
        (lambda m: verdicts.mean_gap(m + 0.02 * NOISE, np.full(36, 0.9)), 0.01, 0.95, 0.911, 0.9),
        (lambda m: verdicts.mean_spread(np.zeros(36), np.ones(36), m + 0.5 * NOISE), 1.5, 3, 1.5, 0.5),
        (lambda m: verdicts.median_ratio(m + 10 * NOISE, np.full(36, 100)), 2, 300, 201, 100),
        (lambda m: verdicts.median_spread(np.full(36, 100), m + 10 * NOISE), 1.2, 300, 120, 100),
    ],
)
def test_each_rule_gives_each_verdict(measure, threshold, clearly_above, near, clearly_below):
    intervals = [measure(value) for value in (clearly_above, near, clearly_below)]
    assert [Check("", "", one, threshold).verdict for one in intervals] == [HOLDS, INCONCLUSIVE, FAILS]
    assert [Check("", "", one, threshold, at_least=False).verdict for one in intervals] == [FAILS, INCONCLUSIVE, HOLDS]


def test_a_claim_is_as_weak_as_its_weakest_check():
    holds, unsure, fails = (Check("", "", verdicts.share(events(k)), 0.5) for k in (36, 18, 0))
    claims = [holds, holds], [holds, unsure], [holds, unsure, fails]
    assert [verdicts.verdict(claim) for claim in claims] == [HOLDS, INCONCLUSIVE, FAILS]


def test_newcombes_published_example():
    assert verdicts.share_gap(events(56, 70), events(48, 80)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
