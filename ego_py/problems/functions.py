"""Published test functions. Each has a MATLAB twin of the same name in ``matlab_ref/test_functions``.

All take one point (d,) or rows (m, d). One output gives a number or (m,); several give (outputs,) or
(m, outputs), the objectives first and then the constraints g <= 0.
"""

from typing import Any

import numpy as np

from ego_py.arrays import Array, as_floats


def _points(x: Any, least: int, *, exact: bool = True) -> Array:
    points = as_floats(x, "x")
    if points.ndim not in (1, 2) or points.shape[-1] < least or (exact and points.shape[-1] > least):
        columns = least if exact else f"d >= {least}"
        raise ValueError(f"x must have shape ({columns},) or (m, {columns}), got {points.shape}")
    return points


def branin(x: Any) -> Array:
    """Branin's test function, in two variables.

    It is defined on [-5, 10] × [0, 15], with three minima of 5 / 4π = 0.397887, one at (π, 2.275).
    """
    x1, x2 = _points(x, 2).T
    quadratic = x2 - 5.1 / (4 * np.pi**2) * x1**2 + 5 / np.pi * x1 - 6
    return quadratic**2 + (10 - 10 / (8 * np.pi)) * np.cos(x1) + 10


def six_hump_camel(x: Any) -> Array:
    """The six-hump camel test function, in two variables.

    It is defined on [-3, 3] × [-2, 2], with minima of -1.031628 at ±(0.0898, -0.7127).
    """
    x1, x2 = _points(x, 2).T
    return 4 * x1**2 - 2.1 * x1**4 + x1**6 / 3 + x1 * x2 - 4 * x2**2 + 4 * x2**4


_WELL_DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
_STEEPNESS_3 = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
_CENTRES_3 = np.array(
    [[0.3689, 0.1170, 0.2673], [0.4699, 0.4387, 0.7470], [0.1091, 0.8732, 0.5547], [0.0381, 0.5743, 0.8828]]
)
_STEEPNESS_6 = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_CENTRES_6 = np.array(
    [
        [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
        [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
    ]
)


def _four_wells(x: Any, steepness: Array, centres: Array) -> Array:
    offsets = _points(x, centres.shape[1])[..., None, :] - centres
    return -np.exp(-np.sum(steepness * offsets**2, axis=-1)) @ _WELL_DEPTHS


def hartmann3(x: Any) -> Array:
    """Hartmann's test function in three variables.

    It is defined on [0, 1]³, with a minimum of -3.862780 at (0.1146, 0.5556, 0.8525).
    """
    return _four_wells(x, _STEEPNESS_3, _CENTRES_3)


def hartmann6(x: Any) -> Array:
    """Hartmann's test function in six variables.

    It is defined on [0, 1]⁶, with a minimum of -3.322368 at (0.2017, 0.1500, 0.4769, 0.2753, 0.3117, 0.6573).
    """
    return _four_wells(x, _STEEPNESS_6, _CENTRES_6)


def rosenbrock(x: Any) -> Array:
    """Rosenbrock's test function, a curved valley.

    It is defined in two or more variables, with a minimum of 0 where all are 1.
    """
    points = _points(x, 2, exact=False)
    this, following = points[..., :-1], points[..., 1:]
    return np.sum(100 * (following - this**2) ** 2 + (1 - this) ** 2, axis=-1)


def g11(x: Any, tolerance: float = 1e-3) -> Array:
    """A test problem with an equality constraint.

    The objective, then the equality x2 = x1² as two inequalities. The minimum is 0.75 - tolerance.
    """
    x1, x2 = _points(x, 2).T
    gap = x2 - x1**2
    return np.stack([x1**2 + (x2 - 1) ** 2, gap - tolerance, -gap - tolerance], axis=-1)


_LOAD = 6000.0  # lb
_OVERHANG = 14.0  # in
_YOUNG_MODULUS = 30e6  # psi
_SHEAR_MODULUS = 12e6  # psi


def _weld_shear_stress(weld: Array, length: Array, height: Array) -> Array:
    throat_area = np.sqrt(2) * weld * length
    half_span_squared = ((weld + height) / 2) ** 2
    radius = np.sqrt(length**2 / 4 + half_span_squared)
    polar_moment = 2 * throat_area * (length**2 / 12 + half_span_squared)
    primary = _LOAD / throat_area
    secondary = _LOAD * (_OVERHANG + length / 2) * radius / polar_moment
    return np.sqrt(primary**2 + primary * secondary * length / radius + secondary**2)


def _buckling_load(height: Array, width: Array) -> Array:
    correction = 1 - height / (2 * _OVERHANG) * np.sqrt(_YOUNG_MODULUS / (4 * _SHEAR_MODULUS))
    return 4.013 * _YOUNG_MODULUS * height * width**3 / 6 / _OVERHANG**2 * correction


def welded_beam(x: Any) -> Array:
    """The cost of a welded cantilever, then six constraints (Coello 2000), scaled as in the original.

    The variables are the weld's thickness and length and the bar's height and width, in inches. The
    minimum is 1.724852, at (0.20573, 3.47049, 9.03662, 0.20573).
    """
    weld, length, height, width = _points(x, 4).T
    bar_cost = 0.04811 * height * width * (_OVERHANG + length)
    bending_stress = 6 * _LOAD * _OVERHANG / (width * height**2)
    deflection = 4 * _LOAD * _OVERHANG**3 / (_YOUNG_MODULUS * width * height**3)
    outputs = [
        1.10471 * weld**2 * length + bar_cost,
        _weld_shear_stress(weld, length, height) / 13600 - 1,
        bending_stress / 30000 - 1,
        (weld - width) / 10,
        0.10471 * weld**2 + bar_cost - 5,
        deflection / 0.25 - 1,
        1 - _buckling_load(height, width) / _LOAD,
    ]
    return np.stack(outputs, axis=-1)


def two_bowls(x: Any) -> Array:
    """A test problem with two objectives.

    The squared distances to (0, 0) and to (1, -1). The segment between them is the Pareto set.
    """
    offsets = _points(x, 2)[..., None, :] - np.array([[0.0, 0.0], [1.0, -1.0]])
    return np.sum(offsets**2, axis=-1)


def zdt1(x: Any) -> Array:
    """A test problem with two objectives (Zitzler, Deb and Thiele 2000).

    It is defined on [0, 1]ᵈ, and its front is f2 = 1 - √f1.
    """
    points = _points(x, 2, exact=False)
    first, distance = points[..., 0], 1 + 9 * points[..., 1:].mean(axis=-1)
    return np.stack([first, distance - np.sqrt(first * distance)], axis=-1)


def dtlz2(x: Any, n_obj: int = 2) -> Array:
    """A test problem with any number of objectives (Deb, Thiele, Laumanns and Zitzler 2002).

    It is defined on [0, 1]ᵈ, and its front lies on the unit sphere.
    """
    points = _points(x, n_obj, exact=False)
    radius = 1 + np.sum((points[..., n_obj - 1 :] - 0.5) ** 2, axis=-1)
    last_first = []
    for angle in (np.pi / 2 * points[..., : n_obj - 1]).T:
        last_first.append(radius * np.sin(angle))
        radius = radius * np.cos(angle)
    return np.stack([radius, *reversed(last_first)], axis=-1)
