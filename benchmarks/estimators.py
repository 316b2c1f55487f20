"""The MLP estimators beside scikit-learn's, with equal settings and equal epochs.

    python benchmarks/estimators.py [TABLE...]

Each table is a CSV of numbers with a quantity last; scikit-learn's digits always come first.
"""

import sys
import timeit
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import neural_network
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

import halfmoon as hm


def ratio(pair, work, number=1):
    """How many times faster ours is, by the medians of five warm timings."""
    ours, theirs = (np.median(timeit.repeat(lambda one=one: work(one), number=number, repeat=6)[1:]) for one in pair)
    return f"{theirs / ours:.1f}x"


def compare(title, name, x, y):
    x, new, y, truth = train_test_split(x, y, random_state=0)
    kinds = getattr(hm, name), getattr(neural_network, name)
    epochs = {"max_iter": 50, "n_iter_no_change": 50, "random_state": 0}
    pair, single = (
        [kind(**epochs) for kind in kinds],
        [kind(batch_size=1, **epochs | {"max_iter": 2}) for kind in kinds],
    )
    many = np.resize(new, (100_000, new.shape[1]))
    print(
        f"{title}: fit {ratio(pair, lambda one: one.fit(x, y))},",
        f"at batch_size=1 {ratio(single, lambda one: one.fit(x, y))};",
        f"predict one row {ratio(pair, lambda one: one.predict(new[:1]), 500)},",
        f"100,000 rows {ratio(pair, lambda one: one.predict(many))};",
        end=" scores",
    )
    for kind in kinds:
        scores = [kind(**epochs | {"random_state": seed}).fit(x, y).score(new, truth) for seed in range(5)]
        print(f" {np.mean(scores):.3f} +- {np.std(scores, ddof=1):.3f}", end="")
    print(flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    images, digits = load_digits(return_X_y=True)
    compare("digits", "MLPClassifier", images / 16, digits)
    for path in map(Path, sys.argv[1:]):
        table = scale(pd.read_csv(path).to_numpy(float))
        compare(path.stem, "MLPRegressor", table[:, :-1], table[:, -1])
