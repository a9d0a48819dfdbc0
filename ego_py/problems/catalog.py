"""Problems by name."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ego_py.arrays import Array, as_count, as_number
from ego_py.messages import nearest_hint
from ego_py.methods.options import read_short_form
from ego_py.problems import functions
from ego_py.problems.adapters import coco_problem, pymoo_problem
from ego_py.problems.problem import Problem

_FRONT_POINTS = 1000
_SPHERE_POINTS = 5000


def _fixed(fun: Callable[[Any], Array], bounds: Any, max_evals: int, **known: Any) -> Callable[[], Problem]:
    return lambda: Problem(fun.__name__, fun, bounds, max_evals, **known)


def _rosenbrock(dimension: int = 10) -> Problem:
    bounds = [(-2.048, 2.048)] * as_count(dimension, "dimension", least=2)
    return Problem("rosenbrock", functions.rosenbrock, bounds, 100, optimum=0.0)


def _g11(tolerance: float = 1e-3) -> Problem:
    if not 0 < as_number(tolerance, "tolerance") <= 0.5:
        raise ValueError(f"tolerance must be above 0 and at most 0.5, got {tolerance}")
    fun = partial(functions.g11, tolerance=tolerance)
    return Problem("g11", fun, [(0, 1)] * 2, 45, n_con=2, optimum=0.75 - tolerance)


def _two_bowls() -> Problem:
    front = functions.two_bowls(np.linspace([0, 0], [1, -1], _FRONT_POINTS))
    return Problem("two_bowls", functions.two_bowls, [(-2, 2)] * 2, 45, 2, front=front, ref=np.full(2, 2.2))


def _zdt1(dimension: int = 6) -> Problem:
    bounds = [(0, 1)] * as_count(dimension, "dimension", least=2)
    first = np.linspace(0, 1, _FRONT_POINTS)
    front = np.column_stack([first, 1 - np.sqrt(first)])
    return Problem("zdt1", functions.zdt1, bounds, 100, 2, front=front, ref=np.full(2, 1.1))


def _dtlz2(dimension: int = 6, n_obj: int = 2) -> Problem:
    from ego_py.pareto import uniform_weights

    n_obj = as_count(n_obj, "n_obj", least=2)
    bounds = [(0, 1)] * as_count(dimension, "dimension", least=n_obj)
    directions = uniform_weights(_FRONT_POINTS if n_obj == 2 else _SPHERE_POINTS, n_obj)
    front = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    fun = partial(functions.dtlz2, n_obj=n_obj)
    return Problem("dtlz2", fun, bounds, 100, n_obj, front=front, ref=np.full(n_obj, 2.5))


_BEAM_BOUNDS = [(0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)]
_BUILT_IN: dict[str, Callable[..., Problem]] = {
    "branin": _fixed(functions.branin, [(-5, 10), (0, 15)], 40, optimum=5 / (4 * np.pi)),
    "six_hump_camel": _fixed(functions.six_hump_camel, [(-3, 3), (-2, 2)], 50, optimum=-1.031628453489877),
    "hartmann3": _fixed(functions.hartmann3, [(0, 1)] * 3, 50, optimum=-3.862779787332663),
    "hartmann6": _fixed(functions.hartmann6, [(0, 1)] * 6, 100, optimum=-3.322368011415515),
    "rosenbrock": _rosenbrock,
    "g11": _g11,
    "welded_beam": _fixed(functions.welded_beam, _BEAM_BOUNDS, 80, n_con=6, optimum=1.724852308597),
    "two_bowls": _two_bowls,
    "zdt1": _zdt1,
    "dtlz2": _dtlz2,
}
_SUITES: dict[str, Callable[..., Problem]] = {"coco": coco_problem, "pymoo": pymoo_problem}


def problem_names() -> list[str]:
    """The names of the built-in test problems."""
    return list(_BUILT_IN)


def get_problem(name: str, **settings: Any) -> Problem:
    """Get a test problem by its name, for `compare`.

    It can be a built-in one such as "branin", one of COCO's ("coco/8") or one of pymoo's ("pymoo/bnh").

    Settings are `max_evals`, `batch_size` and the problem's own, such as `dimension`. They may also follow
    the name: "zdt1:dimension=10,max_evals=200". The problem is named in that form.
    """
    base, written = read_short_form(name)
    settings = {**written, **settings}
    full_name = ":".join(filter(None, [base, ",".join(f"{key}={value}" for key, value in settings.items())]))
    general = {key: settings.pop(key) for key in ("max_evals", "batch_size") if key in settings}
    make = _maker(base)
    signature = inspect.signature(make)
    try:
        signature.bind(**settings)
    except TypeError:
        known = ", ".join([*signature.parameters, "max_evals", "batch_size"])
        raise ValueError(f"problem {base!r} takes the settings {known}; got {', '.join(settings)}") from None
    return dataclasses.replace(make(**settings), name=full_name, **general)


def _maker(name: str) -> Callable[..., Problem]:
    suite, _, member = name.partition("/")
    if suite in _SUITES and member:
        return partial(_SUITES[suite], member)
    if name not in _BUILT_IN:
        known = [*_BUILT_IN, "coco/NUMBER", "pymoo/NAME"]
        raise ValueError(f"there is no problem {name!r}; {nearest_hint(name, known)}")
    return _BUILT_IN[name]
