"""How good the answers of `optimize` really are, on functions whose truth is known.

    python benchmarks/optima.py [--development] [--seeds N]

Each table is a function's values at random inputs, plus noise of a tenth of their standard deviation. The figures are
shortfalls: the function's true maximum less its true value at an answer, in standard deviations of the table's
target. The optimiser's settings were chosen on the development functions only.
"""

import argparse
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.stats import qmc
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import halfmoon as hm


class Case(NamedTuple):
    function: Callable  # of a matrix with a row for each input, each from 0 to 1
    inputs: int
    rows: int
    is_mixture: bool = False


def bump(x, centre, width):
    return np.exp(-(((x.T - centre) / width) ** 2).sum(axis=-1))


def branin(x):
    a, b = 15 * x[0] - 5, 15 * x[1]
    return -((b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2) - 10 * (1 - 1 / (8 * np.pi)) * np.cos(a)


def friedman(x):
    return 10 * np.sin(np.pi * x[0] * x[1]) - 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def reactor(x):
    """The yield of B in A -> B -> C, by temperature, time and catalyst."""
    first, second, hours = (0.4 + x[2]) * np.exp(2 * x[0]), 0.05 * np.exp(3.4 * x[0]) * (1 + x[2] ** 2), 0.1 + 2 * x[1]
    return first / (second - first) * (np.exp(-first * hours) - np.exp(-second * hours))


def rosenbrock(x):
    z = 3 * x - 1.5
    return -np.log1p((100 * (z[1:] - z[:-1] ** 2) ** 2 + (1 - z[:-1]) ** 2).sum(axis=0))


def styblinski_tang(x):
    z = 8 * x - 4
    return -(z**4 - 16 * z**2 + 5 * z).sum(axis=0)


DEVELOPMENT = {
    "Branin": Case(branin, 2, 40),
    "Friedman": Case(friedman, 8, 150),
    "two peaks": Case(lambda x: bump(x, [0.7, 0.3, 0.6, 0.4], 0.45) + 0.6 * bump(x, 0.15, 0.4), 4, 80),
    "bowl": Case(lambda x: -((x.T - np.linspace(0.2, 0.8, 6)) ** 2).sum(axis=-1), 6, 60),
    "blend": Case(lambda x: x[0] + 6 * x[1] * x[2] + 30 * x[0] * x[1] * x[3] - x[3] ** 2, 4, 60, is_mixture=True),
}
HELD_OUT = {
    "reactor": Case(reactor, 3, 40),
    "Rosenbrock": Case(rosenbrock, 4, 150),
    "Styblinski-Tang": Case(styblinski_tang, 3, 150),
    "one peak": Case(lambda x: bump(x, np.linspace(0.75, 0.3, 8), 0.8), 8, 300),
    "alloy": Case(lambda x: np.sin(5 * x[0]) + 8 * x[1] * x[2] - np.abs(x[3] - 0.2), 5, 100, is_mixture=True),
}


def table_of(case, seed):
    random = np.random.default_rng(seed)
    if case.is_mixture:
        x = random.dirichlet(np.ones(case.inputs), case.rows)
    else:
        x = qmc.LatinHypercube(case.inputs, seed=random).random(case.rows)
    y = case.function(x.T)
    return pd.DataFrame(x).add_prefix("x").assign(y=y + random.normal(0, y.std() / 10, case.rows))


def summit(function, case):
    def allowed(x):
        return x / x.sum(axis=0) if case.is_mixture else x

    bounds = [(1e-9, 1)] * case.inputs
    settings = {"seed": 0, "tol": 1e-6, "popsize": 30, "polish": False, "vectorized": True, "updating": "deferred"}
    found = differential_evolution(lambda x: -function(allowed(x)), bounds, strategy="rand1bin", **settings)
    return allowed(found.x)


def measure(case, seed):
    table = table_of(case, seed)
    x, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    model = hm.fit(table, "y", inputs=list(table)[:-1], seed=seed, progress=False)
    start = time.process_time()
    best = hm.optimize(model, maximize="y").iloc[0]
    seconds = time.process_time() - start
    quadratic = make_pipeline(PolynomialFeatures(2), LinearRegression()).fit(x, y)
    answers = {
        "halfmoon": best[model.inputs].to_numpy(float),
        "quadratic": summit(lambda rows: quadratic.predict(rows.T), case),
        "best row": x[y.argmax()],
    }
    top, truth = case.function(summit(case.function, case)), case.function(answers["halfmoon"])
    shortfalls = {name: (top - case.function(answer)) / y.std() for name, answer in answers.items()}
    misses = {"below interval": truth < best["90% low y"], "above interval": truth > best["90% high y"]}
    return shortfalls | misses | {"CPU seconds": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    cases = DEVELOPMENT if arguments.development else HELD_OUT
    means = {
        name: pd.DataFrame([measure(case, seed) for seed in range(arguments.seeds)]).mean()
        for name, case in cases.items()
    }
    print(pd.DataFrame(means).T.round(2).to_string())
