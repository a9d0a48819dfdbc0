import numpy as np
import pytest

import ego_py
from ego_py import Choice, Integer, Levels, Real

ODD = "it's 5%\n%{\nerror('run')\r\"\"\"; raise SystemExit #\\"
BOUNDS = {
    "length": (1, 3),
    "rate": Real(1e-3, 1, log=True, unit=ODD),
    "ribs": Integer(0, 9),
    "size": Levels([2, 3, 8]),
    "fixed": (4, 4),
    ODD: Choice(["steel", ODD, "größe"]),
}


def designs(n, seed):
    space = ego_py.Space(BOUNDS)
    return space.points(space.decode(space.design(n, np.random.default_rng(seed))))


def mass_and_stress(p):
    mass = p["length"] ** 2 * (1 + p["ribs"] / 9) * {"steel": 3, ODD: 1, "größe": 2}[p[ODD]]
    return [mass, np.log(p["rate"]) + abs(p["length"] - 2) + p["size"] / 4]


@pytest.fixture(scope="session")
def mixed():
    """A model with every kind of variable and output, fresh designs, and the true mass and stress there."""
    x = designs(50, 0)
    y = [[*mass_and_stress(p), 7.0] for p in x]
    y[3][0], y[8][1] = None, np.nan
    outputs = {"mass": "maximize", "stress": {"at_most": 1}, "same": "record"}
    outputs["cost"] = {"formula": "max(mass, 3, ribs)^1.5 / fixed - round(length, 1) + sqrt(stress + 3)"}
    outputs["twice"] = {"formula": "-2 * cost + (length - 2)^3 + pi"}
    fresh = designs(40, 1)
    return (
        ego_py.fit_surrogate(x, y, BOUNDS, outputs=outputs),
        fresh,
        np.array([*map(mass_and_stress, fresh)]),
    )


@pytest.fixture(scope="session")
def guided():
    """Six true runs of a wavy function, and forty of a cheap version of it."""

    def wave(x):
        return np.sin(9 * x[:, 0]) * np.cos(4 * x[:, 1])

    cheap, true, fresh = (ego_py.latin_hypercube(n, 2, n) for n in (40, 6, 30))
    levels = {"coarse": (cheap, 0.5 * wave(cheap) + 3), "fine": 1}
    study = ego_py.Optimizer([(0, 1)] * 2, x0=true, y0=wave(true), fidelities=levels, journal=False)
    return study.result().model, fresh, wave(fresh)


@pytest.fixture(scope="session")
def gapped():
    """Runs that gather at the bottom of a bowl, and miss a step in the far corner."""
    rng = np.random.default_rng(0)
    x = np.r_[0.6 * ego_py.latin_hypercube(12, 2, 0), np.eye(2), rng.normal(0.25, 0.03, (18, 2))]
    fresh = rng.random((400, 2))
    y, truth = (np.square(u - 0.25).sum(axis=1) + 0.3 * (u.sum(axis=1) > 1.3) for u in (x, fresh))
    return ego_py.fit_surrogate(x, y, [(0, 1)] * 2), fresh, truth


@pytest.fixture(scope="session")
def stepped():
    """A noisy power law with a huge step."""
    rng = np.random.default_rng(0)
    x, fresh = rng.uniform(1, 5, (2, 40, 2))
    y = x[:, 0] ** 3 / x[:, 1] + 1e7 * (x[:, 1] > 4.3)
    return ego_py.fit_surrogate(x, y, [(1, 5)] * 2, sd=0.01), fresh, None
