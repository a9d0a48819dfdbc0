"""Problems drawn afresh from the tuning families, to confirm a gain on ones that did not choose it."""

from dataclasses import replace
from functools import cache, partial

import functions as fn
import numpy as np
import optima
import suites
from scipy.optimize import minimize
from suites import Case

# COCO's functions with one basin.
_UNIMODAL = (1, 2, 6, 8, 9, 10, 13, 14)
# Those with ripples or steps on a funnel.
_RIPPLED = (3, 4, 7, 15, 17, 18, 19, 20)


def _dimension(number):
    return int(np.random.default_rng(number).choice([2, 2, 3, 3, 4, 4, 5, 6, 8]))


def coco(number):
    d = _dimension(number)
    return suites.coco(number % 24 + 1, d, 100 + number, 20 + 12 * d)


def wells(number):
    d = _dimension(number)
    return Case(fn.wells(d, 100 + number), [(0, 1)] * d, 20 + 12 * d, best=-1.001)


def landscape(number):
    d = _dimension(number)
    fun, bounds = fn.landscape(d, number), [(0, 1)] * d
    starts = sorted(np.random.default_rng(number).random((300 * d, d)), key=fun)[:20]
    return Case(fun, bounds, 20 + 12 * d, best=min(minimize(fun, x, bounds=bounds).fun for x in starts))


def published(number):
    """In a box that is moved at random, and still holds the optimum."""
    names = ("levy4", "ackley3", "styblinski4", "beale", "decay_fit")
    case = _tuning()[names[number % len(names)]]
    low, high = np.array(case.bounds).T
    shift = (high - low) * np.random.default_rng(number).uniform(-0.15, 0.15, len(low))
    return replace(case, bounds=list(zip(low + shift, high + shift, strict=True)))


def single(number):
    """Half are COCO's functions."""
    if number % 2:
        return coco(number // 2)
    return (wells, landscape, published, landscape)[number // 2 % 4](number // 2)


def basins(number):
    """A few basins, of which the first that is found is often not the best."""
    if number % 5 == 4:
        return coco(24 * number + 20 + number % 2)
    return (wells, landscape)[number % 2](number)


def rippled(number):
    return coco(24 * number + _RIPPLED[number % len(_RIPPLED)] - 1)


def batch(number):
    case, size = single(number), 3 + number % 4
    return replace(case, batch=size, budget=case.budget // size * size)


def mixed(number):
    """With whole numbers, labels or both. The best value is a lower bound."""
    case = suites.coco(_UNIMODAL[number % 8], 3 + number // 8 % 3, 100 + number, 60)
    return replace(suites.mixed(case, *[((0,), (1,)), ((0, 1), ()), ((), (0,))][number % 3]), best=0.0)


def wide(number):
    """In every third case only a few of the variables matter."""
    d = 20 + 4 * (number % 4)
    if number % 3:
        return suites.coco((1, 2, 6, 8, 10, 13, 14, 15, 17, 21, 7)[number % 11], d, 100 + number, 5 * d)
    case = landscape(number)
    return replace(case, fun=lambda x: case.fun(x[: len(case.bounds)]), bounds=[(0, 1)] * d, budget=5 * d)


def _with_error(number):
    """A case, and the size of an error that hides its optimum but not its shape."""
    rng = np.random.default_rng([number, 1])
    case = (
        rng.choice([wells, landscape])(number)
        if number % 2
        else coco(24 * number + int(rng.choice(_UNIMODAL)) - 1)
    )
    values = [case.fun(x) for x in rng.uniform(*np.transpose(case.bounds), (100, len(case.bounds)))]
    return case, (np.quantile(values, 0.25) - case.best) * 10 ** rng.uniform(-2, -0.7)


def rough(number):
    case, size = _with_error(number)
    kinds = suites.remeshed(case, 2 * size), suites.rounded(case, size), suites.stepped(case, 30)
    return kinds[number % 3]


def noisy(number):
    return suites.noisy(*_with_error(number))


@cache
def _tuning():
    return suites.load("tuning")


def _listed(kind, number):
    listed = [case for case in _tuning().values() if case.kind == kind]
    return listed[number % len(listed)]


def _with_optimum(fun, bounds, budget):
    """The best of local searches from the samples that are nearest to feasible, and then lowest."""
    starts = np.random.default_rng(0).uniform(*np.transpose(bounds), (200 * len(bounds), len(bounds)))
    y = np.array([fun(x) for x in starts])
    limits, ends = {"type": "ineq", "fun": lambda x: -np.array(fun(x))[1:]}, []
    for x in starts[np.lexsort([y[:, 0], y[:, 1:].max(axis=1).clip(0)])[:24:2]]:
        ends.append(fun(minimize(lambda x: fun(x)[0], x, bounds=bounds, constraints=limits, tol=1e-10).x))
    best = min(end[0] for end in ends if max(end[1:]) < 1e-7)
    return Case(fun, bounds, budget, n_con=y.shape[1] - 1, best=float(best))


def vertex(number):
    """About as many limits as variables."""
    d = _dimension(number)
    n_con = d + number % 3 - 1
    fun, bounds = fn.sizing(d, n_con, number) if number % 2 else (fn.quadrics(d, n_con, number), [(0, 1)] * d)
    return _with_optimum(fun, bounds, 15 + 6 * d)


def islands(number):
    """A limit that leaves 2 to 40% of the space, often in several pieces."""
    rng, d = np.random.default_rng([number, 2]), min(_dimension(number), 5)
    objective, limit = fn.landscape(d, number), fn.landscape(d, number + 1_000_000)
    most = np.quantile([limit(x) for x in rng.random((500, d))], 0.02 * 20 ** rng.random())
    return _with_optimum(lambda x: [objective(x), limit(x) - most], [(0, 1)] * d, 20 + 10 * d)


def constrained(number):
    """Every third is of the tuning set, so only its seed is new."""
    return (vertex, islands, partial(_listed, "constrained"))[number % 3](number // 3)


def ends(number):
    """Fronts whose ends lie in narrow wells, in corners or where few samples fall, or have steep tails."""
    rng, d = np.random.default_rng([number, 3]), min(_dimension(number), 6)
    budget, bounds = 30 + 8 * d, [(0, 1)] * d
    if number % 5 == 4:
        case = Case(fn.tails(d, number), bounds, budget, n_obj=2)
    elif number % 5 == 0:
        pair = [rng.choice([fn.wells, fn.landscape])(d, 2 * number + i) for i in range(2)]
        case = Case(lambda x: [f(x) for f in pair], bounds, budget, n_obj=2)
    elif number % 5 == 1:
        case = Case(*fn.sizing(d, 2, number), budget, n_obj=2, n_con=1)
    elif number % 5 == 2:
        case = suites.coco_pair(*rng.choice(_UNIMODAL, 2).tolist(), d, budget)
    else:
        plain = suites.from_pymoo(str(rng.choice(["zdt2", "zdt3", "zdt6"])), budget, n_var=d)
        powers = 2 ** rng.uniform(-1.5, 1.5, d)
        case = replace(plain, fun=lambda x: plain.fun(x**powers))
    return replace(case, **optima.front(case))


def multi(number):
    """Of the tuning set, so only the seed is new."""
    return _listed("multi", number)


KINDS = {
    draw.__name__: draw
    for draw in (
        single,
        basins,
        rippled,
        batch,
        mixed,
        wide,
        rough,
        noisy,
        vertex,
        islands,
        constrained,
        ends,
        multi,
    )
}
