"""Functions for benchmarks/surrogate.py: one set that constants were chosen on, and one to check them."""

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from scipy.linalg import eigvalsh, expm


def branin(a, b):
    return (b - 5.1 * a**2 / (4 * pi**2) + 5 * a / pi - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10


def goldstein_price(a, b):
    left = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    return left * (30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2))


def wells(*x):
    rng = np.random.default_rng(len(x))
    widths, centres = rng.uniform(0.1, 45 / len(x), (4, len(x))), rng.uniform(0.1, 0.9, (4, len(x)))
    return -np.dot([1, 1.2, 3, 3.2], exp(-(widths * (x - centres) ** 2).sum(1)))


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    ratio = log(r / rw)
    return 2 * pi * tu * (hu - hl) / (ratio * (1 + 2 * length * tu / (ratio * rw**2 * kw) + tu / tl))


def wing(s, fuel, aspect, sweep, q, taper, thickness, load, gross, paint):
    c = cos(np.radians(sweep))
    shape = (aspect / c**2) ** 0.6 * q**0.006 * taper**0.04 * (100 * thickness / c) ** -0.3
    return 0.036 * s**0.758 * fuel**0.0035 * shape * (load * gross) ** 0.49 + s * paint


def piston(mass, s, v0, k, p0, ta, t0):
    a = p0 * s + 19.62 * mass - k * v0 / s
    v = s / (2 * k) * (sqrt(a**2 + 4 * k * p0 * v0 * ta / t0) - a)
    return 2 * pi * sqrt(mass / (k + s**2 * p0 * v0 * ta / (t0 * v**2)))


def circuit(b1, b2, f, c1, c2, gain):
    g = gain * (c2 + 9)
    return ((12 * b2 / (b1 + b2) + 0.74) * g + 11.35 * f + 0.74 * f * g / c1) / (g + f)


def robot_arm(*x):
    return abs(np.dot(x[4:], exp(1j * np.cumsum(x[:4]))))


def g_function(*x):
    a = np.arange(len(x)) ** 2 / 2
    return np.prod((np.abs(4 * np.array(x) - 2) + a) / (1 + a))


def rosenbrock(*x):
    x = np.array(x)
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def ackley(*x):
    x = np.array(x) - 0.7
    return 20 + np.e - 20 * exp(-0.2 * sqrt(np.mean(x**2))) - exp(np.mean(cos(2 * pi * x)))


def ridges(*x):
    a, b = np.random.default_rng(1).normal(size=(2, len(x))) @ (np.array(x) - 0.5) / sqrt(len(x))
    return sin(4 * a) + 3 * b**2 + 0.3 * np.sum(np.square(x))


def chain_frequency(*x):
    """The lowest natural frequency of a chain of springs and masses."""
    k, m = np.array(x[::2]), np.array(x[1::2])
    stiffness = np.diag(k + np.append(k[1:], 0)) - np.diag(k[1:], 1) - np.diag(k[1:], -1)
    return -sqrt(eigvalsh(stiffness, np.diag(m))[0])


def absorber(mass, stiffness, damping):
    """The highest resonance of a machine with a tuned damper."""
    w = np.linspace(0.5, 1.5, 400)
    link = stiffness + 1j * w * damping
    return np.abs(1 / (1 + 0.04j * w - w**2 + link - link**2 / (link - mass * w**2))).max()


def controller(kp, ki, kd, lag):
    """The summed error of a step response."""
    system = np.array([[0, 1, 0, 0], [-1, -1.5, 1, 0], [-kp, -kd, -1, ki], [-1, 0, 0, 0]], float)
    system[2] /= lag
    step, state, total = expm(0.1 * system), np.array([-1, 0, -1, -1 / ki]), 0.0
    for _ in range(100):
        state = step @ state
        total += abs(state[0])
    return total


def rod(*conductivity):
    """The hottest point of a heated rod with cooled ends, plus the cost of its material."""
    k = np.repeat(conductivity, 4)
    matrix = np.diag(k[:-1] + k[1:]) - np.diag(k[1:-1], 1) - np.diag(k[1:-1], -1)
    return np.linalg.solve(matrix, np.full(len(k) - 1, 40 / len(k) ** 2)).max() + 0.3 * k.mean()


def stepped_beam(*x):
    """The largest stress among the segments of a cantilever."""
    width, height = np.array(x[::2]), np.array(x[1::2])
    return np.max(np.arange(len(width), 0, -1) / (width * height**2))


def reactor(temperature, time, feed):
    first, second = exp(9 - 3000 / temperature), exp(14 - 5200 / temperature)
    return -(expm(time * np.array([[-first * feed, 0], [first * feed, -second]])) @ [1, 0])[1]


def bridge_sag(*areas):
    """The sag of a truss of two bays, by the stiffness method, plus its mass."""
    nodes = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [2, 0], [2, 1]])
    bars = [(0, 2), (1, 3), (2, 4), (3, 5), (2, 3), (4, 5), (0, 3), (1, 2), (2, 5), (3, 4)]
    stiffness = np.zeros((12, 12))
    for area, (i, j) in zip(areas, bars, strict=True):
        along, row = nodes[j] - nodes[i], np.zeros((6, 2))
        row[i], row[j] = -along, along
        stiffness += area * np.outer(row, row) / np.linalg.norm(along) ** 3
    return -np.linalg.solve(stiffness[4:, 4:], -np.eye(8)[5])[5] + 0.3 * sum(areas)


def bumper(stiffness, damping, gap, speed):
    """The peak force on a mass that may reach a hard stop."""
    place, peak = 0.0, 0.0
    for _ in range(300):
        force = stiffness * place + damping * speed + 40 * max(place - gap, 0)
        speed -= 0.01 * force
        place, peak = place + 0.01 * speed, max(peak, force)
    return peak


def epidemic(contact, recovery, start, cut):
    """The peak of the infected, when contacts are cut from some day on."""
    healthy, ill, peak = 0.99, 0.01, 0.0
    for day in np.arange(0, 100, 0.5):
        new = 0.5 * contact * (1 - cut * np.clip(day - start, 0, 1)) * healthy * ill
        healthy, ill = healthy - new, ill + new - 0.5 * recovery * ill
        peak = max(peak, ill)
    return peak + 0.2 * cut**2


def ladder_filter(*parts):
    """How far a ladder of coils and capacitors is from a low-pass filter."""
    w = np.linspace(0.1, 2, 30)
    voltage, current = np.ones((2, 30), complex)
    for k, part in enumerate(parts):
        if k % 2:
            voltage = voltage + 1j * w * part * current
        else:
            current = current + 1j * w * part * voltage
    return sqrt(np.mean((2 / np.abs(voltage + current) - (w < 1)) ** 2))


def column(diameter, wall, length):
    """Mass, and the nearer of yielding and buckling."""
    area = pi * diameter * wall
    return max(0.5 / area, 0.4 * length**2 / (diameter**3 * wall)) + area * length


def tariff(*x):
    """A smooth cost, and a fee above a total load."""
    x = np.array(x)
    return np.sum((x - 0.35) ** 2 * np.linspace(1, 2, len(x))) + 0.5 * (x[:3].sum() > 1.8)


def franke(a, b):
    a, b = 9 * a, 9 * b
    hills = 0.75 * exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4) + 0.75 * exp(-((a + 1) ** 2) / 49 - (b + 1) / 10)
    return hills + 0.5 * exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4) - 0.2 * exp(-((a - 4) ** 2) - (b - 7) ** 2)


def zakharov(*x):
    total = 0.5 * np.arange(1, len(x) + 1) @ x
    return np.sum(np.square(x)) + total**2 + total**4


def waves(*x):
    x, weights = np.array(x), np.random.default_rng(2).normal(size=(3, len(x))) / np.arange(1, len(x) + 1)
    return weights[0] @ x + weights[1] @ sin(2 * x) + (weights[2] @ cos(2 * x)) * x[1]


def predators(growth, death, harvest):
    """How far the prey of Lotka and Volterra strays from a wanted level."""
    prey, hunters, total = 1.5, 0.7, 0.0
    for _ in range(200):
        prey *= exp(0.04 * (growth - hunters - harvest * prey))
        hunters *= exp(0.04 * (prey - death))
        total += (prey - 1) ** 2
    return total / 200


def fin(*thickness):
    """The temperature at the heated base of a fin, by finite differences, plus its material."""
    k = 20 * np.repeat(thickness, 3)
    matrix = np.diag(np.append(k, 0) + np.append(0, k) + 0.15) - np.diag(k, 1) - np.diag(k, -1)
    return np.linalg.solve(matrix, np.eye(13)[0])[0] + 0.05 * sum(thickness)


def water_net(*diameters):
    """The pressure that a laminar flow needs through a looped network, plus the cost of its pipes."""
    ends = np.array([(0, 1), (0, 2), (1, 2), (1, 3), (2, 4), (3, 4)])
    incidence = (np.eye(5)[ends[:, 0]] - np.eye(5)[ends[:, 1]])[:, :4]
    conductance = incidence.T * np.power(diameters, 4) @ incidence
    return np.linalg.solve(conductance, np.eye(4)[0])[0] + 0.3 * np.sum(np.square(diameters))


def soft_modes(*springs):
    """The ratio of the highest to the lowest frequency of a ring of springs with one support."""
    stretch = np.eye(len(springs)) - np.roll(np.eye(len(springs)), 1, axis=1)
    rates = eigvalsh(stretch.T * springs @ stretch + np.diag(2 * np.eye(len(springs))[0]))
    return sqrt(rates[-1] / rates[0])


def network(*x):
    return np.tanh(np.random.default_rng(4).normal(size=(4, 14)) / np.arange(1, 15) @ x).sum()


def _unit(d):
    return [(0, 1)] * d


# fmt: off
TUNING = {
    "branin": (branin, [(-5, 10), (0, 15)]),
    "currin": (lambda a, b: (1 - exp(-0.5 / (b + 1e-9))) * np.polyval([2300, 1900, 2092, 60], a)
               / np.polyval([100, 500, 4, 20], a), _unit(2)),
    "step": (lambda a, b: (a - 0.3) ** 2 + sin(3 * b) + (a + 0.5 * b > 0.8), _unit(2)),
    "ishigami": (lambda a, b, c: sin(a) * (1 + 0.1 * c**4) + 7 * sin(b) ** 2, [(-pi, pi)] * 3),
    "absorber": (absorber, [(0.05, 0.2), (0.04, 0.2), (0.005, 0.08)]),
    "cone": (lambda *x: np.abs(np.array(x) - 0.37) @ [1, 2, 3, 4] + x[0] * x[1], _unit(4)),
    "ackley": (ackley, [(-5, 5)] * 4),
    "rosenbrock": (rosenbrock, [(-2, 2)] * 5),
    "wells6": (wells, _unit(6)),
    "stepped_beam": (stepped_beam, [(1, 3), (2, 5)] * 3),
    "piston": (piston, [(30, 60), (0.005, 0.02), (0.002, 0.01), (1e3, 5e3), (9e4, 11e4), (290, 296),
                        (340, 360)]),
    "borehole": (borehole, [(0.05, 0.15), (100, 5e4), (63070, 115600), (990, 1110), (63.1, 116), (700, 820),
                            (1120, 1680), (9855, 12045)]),
    "robot_arm": (robot_arm, [(0, 2 * pi)] * 4 + _unit(4)),
    "rod": (rod, [(0.5, 5)] * 12),
    "goldstein_price": (goldstein_price, [(-2, 2)] * 2),
    "camel": (lambda a, b: (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2,
              [(-2, 2), (-1, 1)]),
    "wells3": (wells, _unit(3)),
    "reactor": (reactor, [(300, 420), (0.2, 4), (0.5, 2)]),
    "crease": (lambda a, b, c: max(a + b**2, 1.2 - a * c, 0.5 + sin(3 * b) * c), _unit(3)),
    "controller": (controller, [(0.5, 4), (0.2, 1.5), (0.2, 3), (0.05, 0.4)]),
    "stairs": (lambda a, b, c, d: np.floor(3 * a) / 2 + (b - 0.4) ** 2 + c * d, _unit(4)),
    "friedman": (lambda a, b, c, d, e: 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e, _unit(5)),
    "circuit": (circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]),
    "g_function": (g_function, _unit(6)),
    "chain": (chain_frequency, [(1, 10), (1, 4)] * 4),
    "wing": (wing, [(150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1), (0.08, 0.18), (2.5, 6),
                    (1700, 2500), (0.025, 0.08)]),
    "styblinski": (lambda *x: np.polyval([1, 0, -16, 5, 0], x).sum(), [(-5, 5)] * 10),
    "ridges": (ridges, _unit(15)),
    "franke": (franke, _unit(2)),
    "himmelblau": (lambda a, b: (a**2 + b - 11) ** 2 + (a + b**2 - 7) ** 2, [(-5, 5)] * 2),
    "crater": (lambda a, b: (a - 0.7) ** 2 + 0.5 * cos(4 * b) + 0.6 * (a**2 + b**2 < 0.3), _unit(2)),
    "column": (column, [(0.6, 2), (0.05, 0.3), (1, 2)]),
    "fold": (lambda a, b, c: abs(b - a**2) + 0.5 * abs(c - 0.6) + sin(2 * a * c), _unit(3)),
    "bumper": (bumper, [(1, 8), (0.2, 2), (0.3, 0.9), (1, 2)]),
    "epidemic": (epidemic, [(0.25, 0.6), (0.08, 0.2), (5, 30), (0.1, 0.8)]),
    "zakharov": (zakharov, [(-1, 2)] * 4),
    "ladder_filter": (ladder_filter, [(0.5, 2.5)] * 5),
    "tariff": (tariff, _unit(6)),
    "least": (lambda *x: min(np.prod(x[:3]), x[3] + x[4] ** 2, 2 * x[5]) + (x[6] - 1) ** 2, [(0.5, 1.5)] * 7),
    "trid": (lambda *x: np.sum((np.array(x) - 1) ** 2) - np.dot(x[1:], x[:-1]), [(-20, 20)] * 8),
    "bridge_sag": (bridge_sag, [(0.5, 4)] * 10),
    "waves": (waves, [(-1, 1)] * 15),
}
CHECKING = {
    "peaks": (lambda a, b: 3 * (1 - a) ** 2 * exp(-a * a - (b + 1) ** 2)
              - 10 * (a / 5 - a**3 - b**5) * exp(-a * a - b * b), [(-2.5, 2.5)] * 2),
    "mccormick": (lambda a, b: sin(a + b) + (a - b) ** 2 - 1.5 * a + 2.5 * b, [(-1.5, 4), (-3, 4)]),
    "ledge": (lambda a, b, c: exp(a - b) + (c - 0.6) ** 2 + 0.8 * (b + c**2 > 1.25), _unit(3)),
    "vessel": (lambda r, wall, length: wall * r * (r + length) + 3 * max(0, r / (12 * wall) - 1)
               + 2 / (r * r * length), [(0.6, 1.5), (0.04, 0.15), (1, 3)]),
    "predators": (predators, [(0.6, 1.4), (0.5, 1.5), (0.1, 0.6)]),
    "impedance": (lambda r, w, coil, c: np.hypot(r, w * coil - 1 / (w * c)), [(0.2, 2)] + [(0.6, 2)] * 3),
    "fin": (fin, [(0.2, 1)] * 4),
    "gears": (lambda a, b, c, d, e: np.ceil(2.5 * b) * 0.3 + (a - c) ** 2 + sqrt(0.2 + d) / (1 + e),
              _unit(5)),
    "water_net": (water_net, [(0.5, 1.5)] * 6),
    "worst_case": (lambda *x: np.max(np.random.default_rng(3).normal(size=(5, 6)) @ x), [(-1, 1)] * 6),
    "soft_modes": (soft_modes, [(0.5, 3)] * 8),
    "corner_peak": (lambda *x: -((1 + np.dot(x, np.linspace(0.05, 0.5, 9))) ** -3), _unit(9)),
    "powell": (lambda *x: sum((a + 3 * b) ** 2 + 2 * (c - d) ** 2 + (b - c) ** 4 + (a - d) ** 4
                              for a, b, c, d in np.reshape(x, (-1, 4))), [(-1, 1.5)] * 12),
    "network": (network, [(-1, 1)] * 14),
}
# fmt: on
