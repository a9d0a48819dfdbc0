"""Problems drawn afresh from the tuning families, to confirm a gain on ones that did not choose it."""

from dataclasses import replace
from functools import cache

import functions as fn
import numpy as np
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


def _listed(kind):
    return [case for case in _tuning().values() if case.kind == kind]


def constrained(number):
    """There are few of these, so only the seed is new."""
    return _listed("constrained")[number % len(_listed("constrained"))]


def multi(number):
    return _listed("multi")[number % len(_listed("multi"))]


KINDS = {
    draw.__name__: draw for draw in (single, basins, rippled, batch, wide, rough, noisy, constrained, multi)
}
