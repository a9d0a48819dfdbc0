"""Published test functions that neither COCO nor pymoo has. Each returns objectives, then constraints."""

import numpy as np
from numpy import cos, exp, pi, sin, sqrt


def levy(x):
    w = 1 + (x - 1) / 4
    inner = (w[:-1] - 1) ** 2 * (1 + 10 * sin(pi * w[:-1] + 1) ** 2)
    return sin(pi * w[0]) ** 2 + inner.sum() + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def styblinski_tang(x):
    return np.sum(x**4 - 16 * x**2 + 5 * x) / 2


def michalewicz(x):
    return -np.sum(sin(x) * sin(np.arange(1, len(x) + 1) * x**2 / pi) ** 20)


def griewank(x):
    return 1 + x @ x / 4000 - np.prod(cos(x / sqrt(np.arange(1, len(x) + 1))))


def ackley(x):
    return 20 * (1 - exp(-0.2 * sqrt(x @ x / len(x)))) + np.e - exp(cos(2 * pi * x).mean())


def beale(x):
    return sum((c - x[0] + x[0] * x[1] ** k) ** 2 for k, c in enumerate((1.5, 2.25, 2.625), 1))


def dixon_price(x):
    return (x[0] - 1) ** 2 + np.arange(2, len(x) + 1) @ (2 * x[1:] ** 2 - x[:-1]) ** 2


def shekel(x):
    centres = np.array([[4, 4, 4, 4], [1, 1, 1, 1], [8, 8, 8, 8], [6, 6, 6, 6], [3, 7, 3, 7]])
    return -np.sum(1 / (((x - centres) ** 2).sum(axis=1) + np.array([0.1, 0.2, 0.2, 0.4, 0.4])))


def zakharov(x):
    slope = np.arange(1, len(x) + 1) @ x / 2
    return x @ x + slope**2 + slope**4


def bird(x):
    a, b = x
    return sin(a) * exp((1 - cos(b)) ** 2) + cos(b) * exp((1 - sin(a)) ** 2) + (a - b) ** 2


def hosaki(x):
    return np.polyval([1 / 4, -7 / 3, 7, -8, 1], x[0]) * x[1] ** 2 * exp(-x[1])


def alpine(x):
    return -np.prod(sqrt(x) * sin(x))


def power_sum(x):
    return sum((np.sum(x**k) - total) ** 2 for k, total in enumerate((8, 18, 44, 114), 1))


def mccormick(x):
    return sin(x.sum()) + (x[0] - x[1]) ** 2 - 1.5 * x[0] + 2.5 * x[1] + 1


def kursawe(x):
    return [-10 * exp(-0.2 * np.hypot(x[:-1], x[1:])).sum(), np.sum(np.abs(x) ** 0.8 + 5 * sin(x**3))]


def wells(dimension, seed):
    """A few smooth wells of different depth and shape, like Hartmann's. The deepest is about -1."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(0.1, 0.9, (5, dimension))
    widths = 10 ** rng.uniform(0.2, 1.5, (5, dimension)) * 4 / dimension
    depths = np.array([1, 0.85, 0.7, 0.55, 0.4])
    return lambda x: -(np.sum((depths * exp(-(widths * (x - centres) ** 2).sum(axis=1))) ** 4) ** 0.25)


def landscape(dimension, seed):
    """A random smooth response. Some variables matter little, and its optimum may lie on a bound."""
    rng = np.random.default_rng(seed)
    rates = 10 ** (rng.uniform(0.2, 0.9) + rng.normal(0, 0.3, dimension)) / dimension**0.25
    frequencies, phases = rates * rng.normal(size=(40, dimension)), rng.uniform(0, 2 * pi, 40)
    centre, bowl, skew = rng.random(dimension), rng.uniform(0, 12) / dimension, rng.uniform(0.01, 0.8)
    return lambda x: (
        exp(skew * (cos(frequencies @ x + phases).sum() / 4 + bowl * np.sum((x - centre) ** 2))) / skew
    )


def sizing(dimension, n_con, seed):
    """A weight that grows with each size, and limits that are sums of power laws, as stresses are.

    Also returns its bounds. Most of the limits and bounds that hold it back meet in a vertex.
    """
    rng = np.random.default_rng(seed)
    low = 10 ** rng.uniform(-1, 1, dimension)
    high = low * (1 + 10 ** rng.uniform(-0.6, 1) * rng.uniform(0.5, 2, dimension))
    feasible = low + (high - low) * rng.uniform(0.3, 0.9, dimension)

    def sum_of_laws(count, powers):
        exponents = rng.choice(powers, (count, dimension)) * (
            rng.random((count, dimension)) < 1.5 / dimension
        )
        exponents[np.arange(count), rng.permutation(dimension)[:count]] = powers[0]
        shares = rng.dirichlet(np.full(count, 2))
        return lambda x: shares @ np.prod((x / feasible) ** exponents, axis=1)

    weight = sum_of_laws(dimension, [1, 1, 2])
    limits = [(sum_of_laws(rng.integers(1, 3), [-1, -2, -3, 1]), rng.uniform(1, 1.6)) for _ in range(n_con)]
    return lambda x: [weight(x), *(law(x) / most - 1 for law, most in limits)], list(
        zip(low, high, strict=True)
    )


def quadrics(dimension, n_con, seed):
    """A slope and limits that curve either way, around a feasible point."""
    rng = np.random.default_rng(seed)
    feasible, slopes = rng.uniform(0.2, 0.8, dimension), rng.normal(size=(n_con + 1, dimension))
    curvatures = rng.normal(size=(n_con + 1, dimension, dimension)) * rng.uniform(0, 2, (n_con + 1, 1, 1))
    offsets = np.append(5.0, -rng.uniform(0.02, 0.3, n_con))
    return lambda x: offsets + (slopes + curvatures @ (x - feasible) / sqrt(dimension)) @ (x - feasible)


def tails(dimension, seed):
    """A straight front. Past its ends, one objective gains next to nothing while the other soars."""
    rng = np.random.default_rng(seed)
    centre, steepness = rng.uniform(0.2, 0.8, dimension - 1), 10 ** rng.uniform(1, 2.3)
    slopes = 1e-3 * rng.random((2, dimension))
    return lambda x: np.array([x[0], 1 - x[0]]) * (1 + steepness * np.sum((x[1:] - centre) ** 2)) + slopes @ x


def decay_fit(x):
    """Calibration: the squared misfit of a damped oscillation."""
    t = np.linspace(0, 4, 30)
    return np.sum(
        (x[0] * exp(-x[1] * t) * cos(x[2] * t + x[3]) - 2.2 * exp(-0.6 * t) * cos(2.9 * t + 0.4)) ** 2
    )


def three_bar_truss(x):
    a, b = x
    stiffness = sqrt(2) * a**2 + 2 * a * b
    stresses = [(sqrt(2) * a + b) / stiffness, b / stiffness, 1 / (a + sqrt(2) * b)]
    return [100 * (2 * sqrt(2) * a + b), *(2 * s - 2 for s in stresses)]


def cantilever(x):
    return [0.0624 * x.sum(), np.sum(np.array([61, 37, 19, 7, 1]) / x**3) - 1]


def tubular_column(x):
    d, t = x
    buckling = 8 * 2500 * 250**2 / (pi**3 * 0.85e6 * d * t * (d**2 + t**2))
    return [9.8 * d * t + 2 * d, 2500 / (pi * d * t * 500) - 1, buckling - 1]


def i_beam(x):
    h, b, web, flange = x
    inner = h - 2 * flange
    inertia = web * inner**3 / 12 + b * flange**3 / 6 + 2 * b * flange * ((h - flange) / 2) ** 2
    stress = 18e4 * h / (web * inner**3 + 2 * b * flange * (4 * flange**2 + 3 * h * inner))
    stress += 15e3 * b / (inner * web**3 + 2 * flange * b**3)
    return [5000 / inertia, 2 * b * flange + web * inner - 300, stress - 6]


def gas_compressor(x):
    a, b, c, d = x
    cost = 8.61e5 * sqrt(a) * b * c ** (-2 / 3) / sqrt(d) + 3.69e4 * c + 7.72e8 * b**0.219 / a - 765.43e6 / a
    return [cost, (d + 1) / b**2 - 1]


def speed_reducer(x):
    b, m, z, l1, l2, d1, d2 = x
    weight = 0.7854 * b * m**2 * (3.3333 * z**2 + 14.9334 * z - 43.0934) - 1.508 * b * (d1**2 + d2**2)
    weight += 7.4777 * (d1**3 + d2**3) + 0.7854 * (l1 * d1**2 + l2 * d2**2)
    ratios = [
        27 / (b * m**2 * z),
        397.5 / (b * m**2 * z**2),
        1.93 * l1**3 / (m * z * d1**4),
        1.93 * l2**3 / (m * z * d2**4),
        sqrt((745 * l1 / (m * z)) ** 2 + 16.9e6) / (110 * d1**3),
        sqrt((745 * l2 / (m * z)) ** 2 + 157.5e6) / (85 * d2**3),
        m * z / 40,
        5 * m / b,
        b / (12 * m),
        (1.5 * d1 + 1.9) / l1,
        (1.1 * d2 + 1.9) / l2,
    ]
    return [weight, *(ratio - 1 for ratio in ratios)]


def gramacy(x):
    a, b = x
    return [a + b, 1.5 - a - 2 * b - 0.5 * sin(2 * pi * (a**2 - 2 * b)), a**2 + b**2 - 1.5]


def gardner(x):
    return [sin(x[0]) + x[1], sin(x[0]) * sin(x[1]) + 0.95]


def fonseca(x):
    return [1 - exp(-np.sum((x - sign / sqrt(len(x))) ** 2)) for sign in (1, -1)]


def branin_currin(x):
    a, b = 15 * x[0] - 5, 15 * x[1]
    branin = (b - 5.1 / (4 * pi**2) * a**2 + 5 / pi * a - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10
    ratio = np.polyval([2300, 1900, 2092, 60], x[0]) / np.polyval([100, 500, 4, 20], x[0])
    return [branin, (1 - exp(-1 / (2 * max(x[1], 1e-9)))) * ratio]


def four_bar_truss(x):
    volume = 200 * (2 * x[0] + sqrt(2) * x[1] + sqrt(x[2]) + x[3])
    return [volume, 0.01 * (2 / x[0] + 2 * sqrt(2) / x[1] - 2 * sqrt(2) / x[2] + 2 / x[3])]


def bowls(n_obj, dimension, seed):
    """One stretched bowl for each objective, so that the front is convex."""
    rng = np.random.default_rng(seed)
    centres, widths = rng.uniform(-3, 3, (n_obj, dimension)), 10 ** rng.uniform(-0.5, 0.5, (n_obj, dimension))
    return lambda x: (widths * (x - centres) ** 2).sum(axis=1)
