import sys
from argparse import ArgumentParser, Namespace

from halfmoon.cli import values
from halfmoon.cli.flags import add_force, add_output


def add_flags(parser: ArgumentParser) -> None:
    add_output(parser, "lab")
    add_force(parser)
    parser.add_argument(
        "--only", action="append", default=[], metavar="EXPERIMENT", help="a number, or a name such as moons"
    )
    parser.add_argument(
        "--set", action="append", default=[], type=values.assignment, metavar="FIELD=VALUE",
        help="a Recipe field; or seed, seeds, points, radius, width, distance, sampling or frequency",
    )  # fmt: skip


def run(options: Namespace) -> None:
    from halfmoon.lab import run_lab

    sys.setswitchinterval(0.0005)  # a thread that comes out of a kernel would wait ten times as long for its turn
    experiments = run_lab(options.out, options.lang, options.only, dict(options.set), options.force)["experiments"]
    if moons := experiments.get("moons"):
        errors = f"{moons['test_errors']} test errors of {moons['test_points']} ({moons['test_error_rate']:.2%})"
        print(f"Half moons: {moons['epochs']} epochs in {1000 * moons['seconds']:.1f} ms, {errors}")
    if digits := experiments.get("digits"):
        print(f"Digits: {digits['test_accuracy']:.1%} of {digits['images']['test']} test images right")
    if verdicts := [claim["verdict"] for result in experiments.values() for claim in result.get("claims", [])]:
        print("Claims:", "; ".join(f"{word} {verdicts.count(word)}" for word in dict.fromkeys(verdicts)))
    print(f"Report: {options.out / 'index.html'}")
