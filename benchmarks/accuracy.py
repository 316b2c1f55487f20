"""The error, time and interval coverage of `halfmoon.fit` with its defaults on your tables, beside its peers' defaults.

    python benchmarks/accuracy.py TABLE... [--classes NAME...] [--peers catboost realmlp] [--splits FOLDER]

Each table is a CSV with its target last, which is a quantity unless --classes names the table. A fifth of the rows is
tested: each fifth in turn up to 2,000 rows, two up to 6,000, and one beyond. With --splits, FOLDER/<table>/ holds the
row numbers of other splits, in index_train_K.txt and index_test_K.txt.
"""

import argparse
import logging
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

import halfmoon as hm


def splits(rows, folder):
    if folder:
        for train in sorted(folder.glob("index_train_*.txt")):
            yield np.loadtxt(train, int), np.loadtxt(train.with_name(train.name.replace("train", "test")), int)
        return
    fifths = np.random.default_rng(0).permutation(rows) % 5
    for k in range(1 + (rows < 6000) + 3 * (rows < 2000)):
        yield np.random.default_rng(k).permutation(np.flatnonzero(fifths != k)), np.flatnonzero(fifths == k)


# A learner gives quantities, or probabilities with a column for each label. `y` is numbers, or labels as text.


def ours(x, y, new, is_classes, effort, bounds):
    model = hm.fit(x, y, task="classification" if is_classes else "regression", effort=effort, progress=False)
    if is_classes:
        return pd.DataFrame(model.predict_proba(new), columns=list(map(str, model.classes)))
    bounds.append(model.predict_interval(new))
    return model.predict(new)


def with_blanks_as_labels(*frames):
    names = list(frames[0].select_dtypes(exclude="number"))
    return names, *(
        frame.assign(**{name: frame[name].fillna("blank").astype(object) for name in names}) for frame in frames
    )


def catboost(x, y, new, is_classes):
    import catboost

    names, x, new = with_blanks_as_labels(x, new)
    kind = catboost.CatBoostClassifier if is_classes else catboost.CatBoostRegressor
    model = kind(cat_features=names, random_seed=0, verbose=False, allow_writing_files=False).fit(x, y)
    return pd.DataFrame(model.predict_proba(new), columns=model.classes_) if is_classes else model.predict(new)


def realmlp(x, y, new, is_classes):
    """It takes no blank numbers, and for classes is set for the log loss."""
    import pytabkit

    medians = x.median(numeric_only=True).fillna(0)
    names, x, new = with_blanks_as_labels(x.fillna(medians), new.fillna(medians))
    if not is_classes:
        return pytabkit.RealMLP_TD_Regressor(random_state=0).fit(x, y.to_numpy(), cat_col_names=names).predict(new)
    model = pytabkit.RealMLP_TD_Classifier(random_state=0, val_metric_name="cross_entropy", use_ls=False)
    codes, labels = y.factorize()
    return pd.DataFrame(model.fit(x, codes, cat_col_names=names).predict_proba(new), columns=labels)


PEERS = {"catboost": catboost, "realmlp": realmlp}


def error(guess, truth):
    """The RMSE; or the log loss plus 0.01, so that a nearly perfect table does not decide a ratio."""
    if not isinstance(guess, pd.DataFrame):
        return np.sqrt(np.mean((np.ravel(guess) - truth.to_numpy()) ** 2))
    chances = (guess.to_numpy() * (guess.columns.to_numpy() == truth.to_numpy()[:, None])).sum(axis=1)
    return 0.01 - np.log(np.maximum(chances, 1e-4)).mean()


def measure(learn, x, y, parts, is_classes):
    began = time.perf_counter()
    errors = [
        error(learn(x.iloc[train], y.iloc[train], x.iloc[test], is_classes), y.iloc[test]) for train, test in parts
    ]
    return np.mean(errors), time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--classes", nargs="+", default=[], metavar="NAME")
    parser.add_argument("--peers", nargs="+", default=[], choices=PEERS)
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--splits", type=Path)
    options, results = parser.parse_args(), []
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for path in options.tables:
        table, is_classes, bounds = pd.read_csv(path), path.stem in options.classes, []
        x, y = table.iloc[:, :-1], table.iloc[:, -1].astype(str if is_classes else float)
        parts = list(splits(len(table), options.splits and options.splits / path.stem))
        learners = {"ours": partial(ours, effort=options.effort, bounds=bounds)}
        learners |= {peer: PEERS[peer] for peer in options.peers}
        results.append({name: measure(learn, x, y, parts, is_classes) for name, learn in learners.items()})
        cells = [f"{name} {mean:.4g} in {seconds:.1f} s" for name, (mean, seconds) in results[-1].items()]
        if bounds:
            (low, high), truth = np.hstack(bounds), np.concatenate([y.iloc[test] for _, test in parts])
            cells.append(f"90% intervals cover {np.mean((low <= truth) & (truth <= high)):.1%}")
        print(f"{path.stem}: {'; '.join(cells)}", flush=True)
    for peer in options.peers:
        ratio = geometric_mean(one["ours"][0] / one[peer][0] for one in results)
        speed = sum(one[peer][1] for one in results) / sum(one["ours"][1] for one in results)
        print(f"{ratio:.3f} of {peer}'s error, at {speed:.1f} times its speed")


if __name__ == "__main__":
    main()
