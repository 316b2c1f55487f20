"""The error, time and interval coverage of `halfmoon.fit` with its defaults, on your tables.

    python benchmarks/accuracy.py TABLE... [--task TASK] [--splits FOLDER]

Each table is a CSV with its target last, and is split 80/20 three times. With --splits, FOLDER/<table>/ holds the row
numbers of other splits, in index_train_K.txt and index_test_K.txt.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import halfmoon as hm


def splits(rows, folder):
    if folder:
        for train in sorted(folder.glob("index_train_*.txt")):
            yield np.loadtxt(train, int), np.loadtxt(train.with_name(train.name.replace("train", "test")), int)
    else:
        for seed in range(3):
            order = np.random.default_rng(seed).permutation(rows)
            yield order[rows // 5 :], order[: rows // 5]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--task", default="regression")
    parser.add_argument("--splits", type=Path)
    options, pooled = parser.parse_args(), []
    for path in options.tables:
        table, errors, covered, began = pd.read_csv(path), [], [], time.perf_counter()
        for train, test in splits(len(table), options.splits and options.splits / path.stem):
            model = hm.fit(table.iloc[train], task=options.task, progress=False)
            new, truth = table.iloc[test], table.iloc[test, -1].to_numpy()
            if options.task == "regression":
                low, high = model.predict_interval(new)
                covered += list((low <= truth) & (truth <= high))
                errors.append(np.sqrt(np.mean((model.predict(new) - truth) ** 2)))
            else:
                errors.append(np.mean(model.predict(new) != truth))
        pooled += covered
        coverage = f", 90% intervals cover {np.mean(covered):.1%}" if covered else ""
        print(
            f"{path.stem}: error {np.mean(errors):.4g} in {(time.perf_counter() - began) / len(errors):.1f} s{coverage}"
        )
    if pooled:
        print(f"pooled coverage: {np.mean(pooled):.1%}")


if __name__ == "__main__":
    main()
