"""The users' model on fresh points, after a Latin hypercube and after a study, beside two peers.

    python benchmarks/surrogate.py CACHE_FOLDER [tuning|checking] [SEED ...]

Needs egobox and scikit-learn. The designs and the peers' errors are kept in the folder.
"""

import sys
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
from surrogate_functions import CHECKING, TUNING

import ego_py

FRESH = 1000


def peers(u, y, fresh):
    import egobox
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern

    kernel = ConstantKernel(1, (1e-3, 1e5)) * Matern(np.ones(u.shape[1]), (1e-2, 1e3), nu=2.5)
    learner = GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True, n_restarts_optimizer=1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield learner.set_params(random_state=0).fit(u, y).predict(fresh)
    # egobox refuses designs that all but coincide.
    apart = np.unique(u.round(6), axis=0, return_index=True)[1]
    yield egobox.Gpx.builder(seed=0).fit(u[apart], y[apart]).predict(fresh).ravel()


def case(folder, name, design, seed):
    path = Path(folder) / f"{name}-{design}-{seed}.npz"
    if not path.exists():
        function, bounds = (TUNING | CHECKING)[name]
        (low, high), d = np.array(bounds, float).T, len(bounds)
        n = min((10, 6, 16)[(seed - 1) % 3] * (d + 1), 150)
        x = low + (high - low) * ego_py.latin_hypercube(n, d, seed)
        if design == "study":
            x = ego_py.minimize(
                lambda x: function(*x), bounds, max_evals=n, seed=seed, journal=False
            ).history.x
        u = np.random.default_rng(seed + 100).random((FRESH, d))
        fresh = low + (high - low) * u
        y, truth = (np.array([function(*row) for row in rows]) for rows in (x, fresh))
        errors = [rms(mean - truth) for mean in peers((x - low) / (high - low), y, u)]
        np.savez(path, bounds=bounds, x=x, y=y, fresh=fresh, truth=truth, peers=errors)
    return dict(np.load(path))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def measure(data):
    start = time.process_time()
    model = ego_py.fit_surrogate(data["x"], data["y"], data["bounds"])
    check = ego_py.cross_validate(model)
    seconds = time.process_time() - start
    mean, variance = np.squeeze(model.predict_outputs(model.to_cube(data["fresh"])))
    errors = np.abs(mean - data["truth"])
    held = [np.mean(errors <= k * np.sqrt(variance)) for k in (1, 2)]
    error, (least, most) = rms(errors), check.rmse_range
    shown = check.q2_range[0] if check.caveat else check.q2
    q2 = np.maximum([check.q2, shown, 1 - error**2 / data["truth"].var()], 0)
    return [np.nanmin(data["peers"]) / error, *held, check.rmse / error, least <= error <= most, *q2, seconds]


def main(folder, which="checking", *seeds):
    """The Q² shown is what a report prints: the lower end, if that is a range."""
    Path(folder).mkdir(exist_ok=True)
    titles = ("peer/ours", "1 sd", "2 sd", "said/true", "in range", "Q² said", "Q² shown", "Q² true", "CPU s")
    for design in ("hypercube", "study"):
        print(f"{design:18}", *(f"{title:>9}" for title in titles))
        rows = []
        for name, seed in product({"tuning": TUNING, "checking": CHECKING}[which], seeds or "1"):
            rows.append(measure(case(folder, name, design, int(seed))))
            print(f"{name:15} {seed:>2}", *(f"{value:9.2f}" for value in rows[-1]), flush=True)
        for summary in (np.min, np.median, np.max):
            print(f"{summary.__name__.upper():18}", *(f"{value:9.3f}" for value in summary(rows, axis=0)))
        ratio, _, held, _, in_range, said, shown, true, _ = np.transpose(rows)
        print(
            f"Of {len(rows)}: peer/ours under 0.9 in {sum(ratio < 0.9)}, "
            f"2 sd under 85% in {sum(held < 0.85)}, "
            f"error in its range in {sum(in_range):.0f}, Q² too high by 0.15 in {sum(said > true + 0.15)} "
            f"and as shown in {sum(shown > true + 0.15)}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
