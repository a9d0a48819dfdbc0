"""How often the default method picks the best of 12 noisy designs, beside equal repeats of every design.

python benchmarks/repeats.py [PROBLEMS]
"""

import sys

import numpy as np

import ego_py

NOISE, BUDGET, DESIGNS = 0.7, 60, 12


def problem(number):
    """Labels with unrelated values, or a grid of 4 by 3 with a bowl or with unrelated values."""
    rng = np.random.default_rng(number)
    truth = rng.normal(0, 0.8, DESIGNS)
    if number % 3 == 0:
        return {"a": ego_py.Choice(list(range(DESIGNS)))}, truth
    if number % 3 == 1:
        grid = np.transpose(np.divmod(np.arange(DESIGNS), 3))
        truth = 0.4 * ((grid - rng.uniform(0, [3, 2])) ** 2).sum(axis=1)
    return {"a": ego_py.Integer(0, 3), "b": ego_py.Integer(0, 2)}, truth


def trial(number):
    """Whether the study picks the best, the chance that equal repeats do, and its noise over the truth."""
    (bounds, truth), rng = problem(number), np.random.default_rng([number, 1])

    def index(x):
        return 3 * x["a"] + x["b"] if "b" in x else x["a"]

    result = ego_py.minimize(
        lambda x: truth[index(x)] + NOISE * rng.normal(), bounds, noisy=True, max_evals=BUDGET, seed=number
    )
    means = truth + rng.normal(0, NOISE / np.sqrt(BUDGET / DESIGNS), (10_000, DESIGNS))
    by_equal_repeats = np.mean(means.argmin(axis=1) == truth.argmin())
    return index(result.x) == truth.argmin(), by_equal_repeats, np.ravel(result.noise)[0] / NOISE


if __name__ == "__main__":
    picked, equal, noise = np.transpose([trial(i) for i in range(int(sys.argv[1]) if sys.argv[1:] else 150)])
    print(f"picked the best in {picked.mean():.0%} of {len(picked)}; equal repeats {equal.mean():.0%}")
    print(f"noise within 20% in {np.mean(np.abs(noise - 1) < 0.2):.0%}, median ratio {np.median(noise):.2f}")
