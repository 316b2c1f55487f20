"""The lab report's four studies: the settings that each compares, and the checks that decide its claims."""

import numpy as np

from halfmoon.curves import draw_band
from halfmoon.lab import verdicts
from halfmoon.lab.bench import Bench, Results
from halfmoon.lab.drawing import draw_map
from halfmoon.lab.trials import CONVERGED, GOAL, SeedResults, StudyData, Variation, perceptron_trial, trial
from halfmoon.lab.verdicts import Check
from halfmoon.report.page import GREY

RANGES = (1, 0.8, 0.5, 0.3, 0.2, 0.1)
NEURONS = (1, 2, 3, 5, 10, 20, 50, 100)
RATES = (0.001, 0.01, 0.03, 0.05, 0.1, 0.3, 0.5, 1)
TANH_RATES = (0.001, 0.003, 0.01, 0.03)
GENTLE_RATE = 0.003  # at which tanh converges

Trials = dict[str, SeedResults]


class Study:
    """Collects groups of trials, each with its figures, and the claims that rest on them."""

    def __init__(self, bench: Bench, *varied: str) -> None:
        self._bench, self._varied, self.problem = bench, varied, StudyData(bench)
        self.results: Results = {"seeds": len(bench.seeds), "rate_factor": self.problem.rate_factor}
        self.results |= {"groups": {}, "claims": []}

    def run(self, settings: dict[str, Variation]) -> Trials:
        return {label: trial(self._bench, self.problem, setting, self._varied) for label, setting in settings.items()}

    def show(self, name: str, trials: Trials) -> Trials:
        self.results["groups"][name] = {label: one.results() for label, one in trials.items()}
        page, columns = self._bench.page, 4 if len(trials) % 4 == 0 else 3
        lines = -(-len(trials) // columns)
        with page.figure(f"{name}_boundaries", height=lines * (0.25 + 4.6 / columns)) as figure:
            for place, (label, one) in enumerate(trials.items(), 1):
                axes = figure.add_subplot(lines, columns, place, title=label)
                draw_map(axes, one.votes, self.problem.x, self.problem.t, (0, 1))
                axes.set_axis_off()
        with page.figure(f"{name}_curves", height=2.9) as figure:
            axes = figure.add_subplot(
                xscale="log", yscale="log", xlabel=page.say("figure.step"), ylabel=page.say("figure.mse")
            )
            for label, one in trials.items():
                draw_band(axes, one.curve_steps, one.curve, label=label)
            axes.axhline(CONVERGED, color=GREY, linestyle=":", linewidth=1)
            axes.set_ylim(GOAL / 1.5, 1)
            axes.minorticks_off()
            figure.legend(loc="outside right center")
        return trials

    def claim(self, name: str, form: str, *checks: Check) -> None:
        self.results["claims"].append(verdicts.claim(name, [*checks]) | {"form": form})


def _more_accurate(trials: Trials, label: str, other: str, margin: float = 0.01) -> Check:
    gap = verdicts.mean_gap(trials[label].accuracy, trials[other].accuracy)
    return Check("accuracy_gap", f"({label}) − ({other})", gap, margin)


def _slower(trials: Trials, label: str, other: str, factor: float) -> Check:
    ratio = verdicts.median_ratio(trials[label].steps, trials[other].steps)
    return Check("steps_ratio", f"({label}) / ({other})", ratio, factor)


def _stuck(trials: Trials, label: str, threshold: float, at_least: bool = True) -> Check:
    return Check("stuck", label, verdicts.share(~trials[label].converged), threshold, at_least)


def starting_weights(bench: Bench) -> Results:
    study = Study(bench, "init")
    trials = study.show("starts", study.run({f"±{size}": Variation(neurons=50, init=size) for size in RANGES}))
    well = (Check("accuracy", label, verdicts.mean(one.accuracy), 0.95) for label, one in trials.items())
    study.claim("all_classify", "corrected", *well)
    speed = verdicts.median_spread(*(one.steps for one in trials.values()))
    study.claim("range_changes_speed", "corrected", Check("steps_spread", "", speed, 1.2))
    result = verdicts.mean_spread(*(one.accuracy for one in trials.values()))
    study.claim("range_keeps_result", "corrected", Check("accuracy_spread", "", result, 0.01, at_least=False))
    return study.results


def structure(bench: Bench) -> Results:
    study, line = Study(bench, "hidden"), bench.page.say("figure.perceptron")
    networks = study.run({f"3-{n}-1": Variation(neurons=n, rate=0.1) for n in NEURONS})
    trials = study.show("structure", {line: perceptron_trial(bench, study.problem)} | networks)
    study.claim("perceptron_is_bad", "corrected", _more_accurate(trials, "3-10-1", line, 0.05))
    study.claim("more_is_better", "corrected", _more_accurate(trials, "3-10-1", "3-2-1"))
    gap = verdicts.share_gap(~trials["3-100-1"].converged, ~trials["3-10-1"].converged)
    study.claim("too_many_stick", "corrected", Check("stuck_gap", "(3-100-1) − (3-10-1)", gap, 0.1))

    for form in ("corrected", "as_coded"):
        pairs = {
            f"{inputs}-50-1, α = {rate}": Variation(50, rate, "tanh", inputs=inputs, as_coded=form == "as_coded")
            for rate in (0.1, GENTLE_RATE)
            for inputs in (3, 2)
        }
        trials, labels = study.show(f"constant_{form}", study.run(pairs)), list(pairs)
        study.claim("constant_helps", form, _more_accurate(trials, labels[0], labels[1]))
        study.claim("constant_helps_gently", form, _slower(trials, labels[3], labels[2], 1.2))
    return study.results


def learning_rate(bench: Bench) -> Results:
    study = Study(bench, "learning_rate")
    trials = study.show("rates", study.run({f"α = {rate}": Variation(rate=rate) for rate in RATES}))
    study.claim("high_rates_fail", "corrected", *(_stuck(trials, f"α = {rate}", 0.75) for rate in (0.5, 1)))
    good = (_stuck(trials, f"α = {rate}", 0.25, at_least=False) for rate in (0.03, 0.05, 0.1))
    study.claim("middle_rates_work", "corrected", *good)
    study.claim("small_rates_are_slow", "corrected", _slower(trials, "α = 0.001", "α = 0.05", 2))
    study.claim("small_rates_stick", "corrected", _stuck(trials, "α = 0.001", 0.1))
    return study.results


def activation(bench: Bench) -> Results:
    study, coded = Study(bench, "activation", "output", "learning_rate"), bench.page.say("figure.as_coded")
    names = ("sigmoid", "tanh")
    settings = {name: Variation(activation=name) for name in names}
    settings |= {f"{name}, {coded}": Variation(activation=name, as_coded=True) for name in names}
    trials = study.show("activations", study.run(settings))
    study.claim("sigmoid_wins", "corrected", _more_accurate(trials, *names))
    study.claim("sigmoid_wins", "as_coded", _more_accurate(trials, f"sigmoid, {coded}", f"tanh, {coded}"))

    scans = {"sigmoid": (0.01, 0.03, 0.05, 0.1), "tanh": TANH_RATES}
    scanned = [study.run({f"{n}, α = {rate}": Variation(rate=rate, activation=n) for rate in scans[n]}) for n in names]
    trials = study.show("best_rates", scanned[0] | scanned[1])
    sigmoid, tanh = (min(scan, key=lambda label: float(np.median(trials[label].steps))) for scan in scanned)
    study.claim("sigmoid_wins_at_best", "corrected", _more_accurate(trials, sigmoid, tanh))
    study.claim("sigmoid_is_faster_at_best", "corrected", _slower(trials, tanh, sigmoid, 1.2))
    return study.results
