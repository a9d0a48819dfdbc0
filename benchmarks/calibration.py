"""How many evaluations a calibration needs, beside DFO-LS and SciPy. docs/savings.md gives the method.

python benchmarks/calibration.py check --seeds 10       # or tuning, or the names of models, such as ngspice
python benchmarks/calibration.py tuning --set caution=0.3
python benchmarks/calibration.py --cpu                  # the time of a step, up to 10,000 residuals
"""

import argparse
import ast
import os
import time
import warnings
from dataclasses import replace

os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))

import numpy as np
import scipy.optimize
from calibration_models import CHECK, SOLVERS, TUNING

import ego_py
from ego_py.methods.auto.calibration import Calibration

SOLVED = 1.01
"""Times the least sum of squares."""


class Finished(BaseException):
    pass


class Case:
    """A model with true parameters and measurements drawn from the seed. It counts its evaluations."""

    def __init__(self, model, seed):
        rng, (self.low, self.high) = (
            np.random.default_rng([seed, len(model.bounds)]),
            np.transpose(model.bounds),
        )
        self.model, self.seed, self.budget = model, seed, 30 + 8 * len(self.low)
        truth = rng.uniform(*model.truth, len(self.low))
        clean = model.curve(self.x(truth))
        errors = model.noise * rng.normal(size=clean.size) + model.misfit * np.sin(
            np.linspace(0, 15, clean.size)
        )
        self.measured = clean + clean.std() * errors
        best = scipy.optimize.least_squares(
            lambda u: model.curve(self.x(u)) - self.measured, truth, bounds=(0, 1)
        )
        # With as many parameters as values the least sum is 0, and the noise sets the scale.
        self.goal = 2 * best.cost + (SOLVED - 1) * max(
            2 * best.cost, clean.size * (model.noise * clean.std()) ** 2
        )

    def x(self, u):
        return self.low + np.clip(u, 0, 1) * (self.high - self.low)

    def residuals(self, x):
        residuals = self.model.curve(np.asarray(x)) - self.measured
        self.count += 1
        if residuals @ residuals <= self.goal or self.count == self.budget:
            raise Finished
        return residuals

    def evaluations(self, tool):
        """Until it is solved; the whole budget if it never is."""
        self.count = 0
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                tool(self)
            except Finished:
                return self.count
        return self.budget


def restarted(solve):
    """From the centre, and then from random points."""

    def tool(case):
        rng, start = np.random.default_rng(case.seed), np.full(len(case.low), 0.5)
        while True:
            solve(lambda u: case.residuals(case.x(u)), start)
            start = rng.random(len(start))

    return tool


@restarted
def dfols(fun, start):
    import dfols

    dfols.solve(fun, start, bounds=(0 * start, 0 * start + 1), rhobeg=0.1, rhoend=1e-4, do_logging=False)


@restarted
def trf(fun, start):
    scipy.optimize.least_squares(fun, start, bounds=(0, 1), ftol=1e-5)


def ours(changes):
    class Varied(Calibration):
        _tuning = replace(Calibration._tuning, **changes)

    return lambda case: ego_py.least_squares(
        case.residuals,
        case.model.bounds,
        max_evals=case.budget,
        seed=case.seed,
        journal=False,
        method=Varied(),
    )


def compare(models, seeds, changes):
    print(f"{'':16}", *(f"{title:>7}" for title in ("ego_py", "DFO-LS", "trf", "saving", "on trf", "ms")))
    savings = []
    for name, model in models.items():
        cases = [Case(model, seed) for seed in range(seeds)]
        began = time.process_time()
        counts = [[case.evaluations(ours(changes)) for case in cases]]
        step = 1e3 * (time.process_time() - began) / sum(counts[0])
        counts += [[case.evaluations(peer) for case in cases] for peer in (dfols, trf)]
        own, *peers = np.exp(np.log(counts).mean(axis=1))
        savings.append([min(peers) / own, peers[1] / own])
        print(f"{name:16}", *(f"{value:7.2f}" for value in (own, *peers, *savings[-1], step)))
    better, scipys = np.exp(np.log(savings).mean(axis=0))
    print(f"saving on the better peer {better:.2f} (lowest {np.min(savings):.2f}), on trf {scipys:.2f}")


def time_steps():
    for d, size, runs in ((4, 100, 40), (4, 10_000, 40), (12, 10_000, 60), (30, 10_000, 80)):
        mixing = np.random.default_rng(0).normal(size=(size, d)) / np.sqrt(d)
        began = time.process_time()
        ego_py.least_squares(
            lambda x, mixing=mixing: np.tanh(mixing @ (x - 0.3)) + 0.01 * mixing[::-1, 0],
            [(-1, 1)] * d,
            max_evals=runs,
            seed=1,
            journal=False,
        )
        print(f"{d} parameters, {size} residuals: {(time.process_time() - began) / runs:.3f} s a step")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=["check"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="vary a constant")
    parser.add_argument("--cpu", action="store_true")
    arguments = parser.parse_args()
    if arguments.cpu:
        return time_steps()
    sets = {"tuning": TUNING, "check": CHECK} | {
        name: {name: m} for name, m in (TUNING | CHECK | SOLVERS).items()
    }
    models = {name: model for chosen in arguments.models for name, model in sets[chosen].items()}
    changes = {name: ast.literal_eval(value) for name, value in (pair.split("=") for pair in arguments.set)}
    return compare(models, arguments.seeds, changes)


if __name__ == "__main__":
    main()
