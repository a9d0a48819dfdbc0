"""How often a Sobol' index's band holds the true one: `python benchmarks/sobol.py [tuning|checking]`.

Each model is fitted to a small and a large Latin hypercube, and to a short study. The true indices are
SciPy's, from the function itself. Indices that both put below 1% are left out, as they are too easy to hold.
"""

import sys

import numpy as np
from scipy import stats
from surrogate_functions import CHECKING, TUNING

import ego_py

# The true indices of these would take minutes.
SLOW = {"absorber", "controller", "reactor", "rod", "chain", "ridges", "wells6", "wells3", "waves"}
SLOW |= {"bumper", "epidemic", "bridge_sag", "ladder_filter", "predators", "fin", "soft_modes", "network"}


def true_indices(function, bounds):
    ranges = [stats.uniform(low, high - low) for low, high in bounds]
    found = stats.sobol_indices(
        func=lambda x: np.array([function(*row) for row in x.T]), n=2**13, dists=ranges
    )
    return np.array([found.first_order, found.total_order]).clip(0, 1)


def models(function, bounds):
    (low, high), d = np.array(bounds, float).T, len(bounds)
    for runs in (4 * (d + 1), 10 * (d + 1)):
        x = low + (high - low) * ego_py.latin_hypercube(runs, d, runs)
        yield ego_py.fit_surrogate(x, [function(*row) for row in x], bounds)
    yield ego_py.minimize(lambda x: function(*x), bounds, max_evals=20 + 2 * d, seed=1, journal=False).model


def main(which="checking"):
    rows = []
    for name, (function, bounds) in {"tuning": TUNING, "checking": CHECKING}[which].items():
        if name in SLOW:
            continue
        truth, row = true_indices(function, bounds), []
        for found in map(ego_py.sobol_indices, models(function, bounds)):
            indices = np.array([found.first_order, found.total_order])
            errors = np.abs(indices - truth) / [found.first_order_sd, found.total_order_sd]
            row.append([np.mean(errors[np.maximum(indices, truth) > 0.01] <= k) for k in (1, 2)])
        rows.append(row)
        print(f"{name:16}", *(f"{two:5.0%}" for _, two in row), flush=True)
    for k, shares in enumerate(np.mean(rows, axis=0).T, 1):
        print(f"within {k} sd: small {shares[0]:.0%}, large {shares[1]:.0%}, study {shares[2]:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
