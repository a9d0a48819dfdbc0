"""Evaluations with gradients, beside SLSQP, L-BFGS-B and the default method without them.

python benchmarks/evaluations/gradients.py check --cache peers.jsonl     # or tuning; names may follow
python benchmarks/evaluations/gradients.py faults                        # with wrong gradients
python benchmarks/evaluations/gradients.py time

Every tool starts at the centre, so each seed moves the bounds. docs/savings.md gives the method.
"""

import argparse
import io
import json
import os
import time
from contextlib import redirect_stderr
from dataclasses import replace
from functools import partial
from pathlib import Path

# Before any library that reads them is loaded.
os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))

import measure
import numpy as np
import smooth
from scipy.optimize import minimize

import ego_py

# Above this, the search without gradients is never the best peer, and takes minutes.
MOST_BLIND_VARIABLES = 5
FAULTS = {
    "wrong sign": lambda jac, _: -jac,
    "wrong scale": lambda jac, _: 3 * jac,
    "one column's sign": lambda jac, x: jac * np.where(np.arange(len(x)) == 1, -1, 1),
    "poor adjoint": lambda jac, x: jac + 0.3 * np.roll(jac, 1, axis=1) + 0.01 * np.sin(3 * x),
    "unrelated": lambda jac, x: np.ones_like(jac) * np.cos(5 * x),
    "a column missing": lambda jac, x: jac * np.where(np.arange(len(x)) == 1, np.nan, 1),
}


def differences(case, x):
    steps = np.diag(1e-6 * np.ptp(case.bounds, axis=1))
    return np.column_stack([np.subtract(case.fun(x + h), case.fun(x - h)) / (2 * h.sum()) for h in steps])


def with_gradients(fun, case, seed, spoil=lambda jac, _: jac):
    options = {"n_con": case.n_con, "max_evals": case.budget, "seed": seed, "journal": False}
    ego_py.minimize(lambda x: (fun(x), spoil(differences(case, x), x)), case.bounds, jac=True, **options)


def blind(fun, case, seed):
    ego_py.minimize(fun, case.bounds, n_con=case.n_con, max_evals=case.budget, seed=seed, journal=False)


def restarted(method):
    """SciPy's solver from the centre and then from random points, with the variables and outputs scaled."""

    def contender(fun, case, seed):
        rng, (low, high), known = np.random.default_rng(seed), np.transpose(case.bounds), {}

        def at(u):
            if u.tobytes() not in known:
                x = low + u.clip(0, 1) * (high - low)
                known[u.tobytes()] = fun(x), differences(case, x) * (high - low)
            return known[u.tobytes()]

        def descend(start):
            size = np.linalg.norm(at(start)[1], axis=1) + 1e-12
            limits = {"fun": lambda u: -(at(u)[0] / size)[1:], "jac": lambda u: -(at(u)[1].T / size).T[1:]}
            minimize(
                lambda u: (at(u)[0][0] / size[0], at(u)[1][0] / size[0]),
                start,
                jac=True,
                method=method,
                bounds=[(0, 1)] * len(start),
                constraints={"type": "ineq", **limits} if case.n_con else (),
                tol=1e-10,
            )

        descend(np.full(len(low), 0.5))
        while True:
            descend(rng.random(len(low)))

    return contender


def instance(case, seed):
    """The upper bounds move out by up to 30% of each range."""
    low, high = np.transpose(case.bounds)
    high = high + 0.3 * np.random.default_rng(seed).random(len(low)) * (high - low)
    return replace(case, bounds=list(zip(low, high, strict=True)), best=0.0)


def peer_runs(case, seed):
    """With the optimum as `best`: the lowest value that is reached, by SLSQP on many times the budget."""
    peers = {"SLSQP": restarted("SLSQP")} | ({} if case.n_con else {"L-BFGS-B": restarted("L-BFGS-B")})
    peers |= {"blind": blind} if len(case.bounds) <= MOST_BLIND_VARIABLES else {}
    values = []

    def watched(solver):
        return lambda fun, *rest: solver(lambda x: values.append(fun(x)) or values[-1], *rest)

    measure.run(
        watched(peers["SLSQP"]),
        replace(case, budget=case.budget * (30 if len(case.bounds) < 10 else 6)),
        seed,
    )
    if case.n_con:
        # SLSQP can stall far from the optimum, or never meet the limits.
        measure.run(watched(with_gradients), case, seed)
    best = min(y[0] for y in values if (y[1:] <= 1e-7).all())
    return {"best": best} | {
        name: measure.run(peer, replace(case, best=best), seed) for name, peer in peers.items()
    }


def compare(cases, seeds, cache=None, contender=with_gradients):
    """Prints each problem's saving against its best peer: the geometric mean over the seeds."""
    lines = cache.read_text().splitlines() if cache and cache.exists() else []
    known, savings = {(name, seed): runs for name, seed, runs in map(json.loads, lines)}, {}
    for name, family in cases.items():
        against, times, crashes = {}, [], set()
        for seed in seeds:
            case = instance(family, seed)
            if (name, seed) not in known:
                known[name, seed] = peer_runs(case, seed)
                if cache:
                    with cache.open("a") as file:
                        print(json.dumps([name, seed, known[name, seed]]), file=file)
            peers = dict(known[name, seed])
            case = replace(case, best=peers.pop("best"))
            ours = measure.run(contender, case, seed)
            times.append(ours["ms"])
            crashes |= {ours["crash"]} - {None}
            for peer, run in peers.items():
                saving = measure.saving(measure.curve(ours, case), measure.curve(run, case))
                against.setdefault(peer, []).append(saving)
        savings[name] = min(np.exp(np.log(each).mean()) for each in against.values())
        print(f"{name:14}{savings[name]:5.2f} {np.mean(times):5.0f} ms", *crashes, flush=True)
    logs = np.log(list(savings.values()))
    print(f"saving {np.exp(logs.mean()):.2f}, lowest {np.exp(logs.min()):.2f}")


def compare_faults(names, seeds):
    """Prints the saving against the search without gradients, and how often a fault was reported."""
    for name in names or ["wells5", "wood4", "gramacy2"]:
        cases = {seed: instance(smooth.TUNING[name], seed) for seed in seeds}
        peers = {seed: peer_runs(case, seed) for seed, case in cases.items()}
        for fault, spoil in FAULTS.items():
            savings, said = [], io.StringIO()
            for seed, case in cases.items():
                case = replace(case, best=peers[seed]["best"])
                with redirect_stderr(said):
                    ours = measure.run(partial(with_gradients, spoil=spoil), case, seed)
                savings.append(
                    measure.saving(*(measure.curve(r, case) for r in (ours, peers[seed]["blind"])))
                )
            reports = said.getvalue().count("'f' disagrees")
            print(f"{name:10}{fault:18}{np.exp(np.log(savings).mean()):5.2f}, reported {reports}", flush=True)


def time_steps():
    """CPU per step of a whole study, on outputs whose gradients cost next to nothing."""
    for d, limits in [(20, 0), (200, 0), (20, 10), (200, 1), (200, 20), (200, 100)]:
        rng = np.random.default_rng(0)
        rows, tilt = rng.random((limits, d)) ** 8, np.geomspace(1, 30, d)

        def fun(x, rows=rows, tilt=tilt):
            pull = np.diff(x, prepend=0) ** 3
            value = tilt @ (x - 0.3) ** 2 + pull @ np.diff(x, prepend=0)
            slopes = 2 * tilt * (x - 0.3) - 4 * np.diff(pull, append=0)
            shares = rows / rows.sum(axis=1, keepdims=True)
            return np.append(value, shares @ (1 / x + 1 / x**2) - 2), np.vstack(
                [slopes, -shares * (x**-2 + 2 / x**3)]
            )

        start = time.process_time()
        ego_py.minimize(fun, [(0.1, 5)] * d, n_con=limits, jac=True, max_evals=30, seed=1, journal=False)
        print(
            f"{d} variables, {limits} limits: {(time.process_time() - start) / 30:.3f} s a step", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["tuning", "check", "faults", "time"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="keeps the peers' runs for the next time")
    args = parser.parse_args()
    if args.job == "time":
        time_steps()
    elif args.job == "faults":
        compare_faults(args.names, range(args.seeds))
    else:
        suite = smooth.TUNING if args.job == "tuning" else smooth.CHECK
        compare({name: suite[name] for name in args.names or suite}, range(args.seeds), args.cache)
