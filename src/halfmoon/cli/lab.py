import sys
from argparse import Namespace

from halfmoon.lab import run_lab


def run(options: Namespace) -> None:
    sys.setswitchinterval(0.0005)  # a thread that comes out of a kernel would wait ten times as long for its turn
    experiments = run_lab(options.out, options.lang, options.only, dict(options.set))["experiments"]
    if moons := experiments.get("moons"):
        errors = f"{moons['test_errors']} test errors of {moons['test_points']} ({moons['test_error_rate']:.2%})"
        print(f"Half moons: {moons['epochs']} epochs in {1000 * moons['seconds']:.1f} ms, {errors}")
    if verdicts := [claim["verdict"] for result in experiments.values() for claim in result.get("claims", [])]:
        print("Claims:", "; ".join(f"{word} {verdicts.count(word)}" for word in dict.fromkeys(verdicts)))
    print(f"Report: {options.out / 'index.html'}")
