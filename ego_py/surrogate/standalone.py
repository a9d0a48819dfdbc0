"""Predictions from a model that is plain data, with NumPy alone. An exported Python file holds this code.

An output's model is a weighted average of Gaussian processes, its members. Each member predicts a warped
value z at the features x, in which every variable spans 0 to 1.
"""

from typing import Any

import numpy as np

Plain = dict[str, Any]

# Covariances are computed in pieces of about so many entries or rows, to bound memory and stay in cache.
_PIECE, _ROWS = 40_000, 50
# Beyond this, a deviation's square is not a float.
_LARGEST_SD = 1e150


def mean_and_variance(output: Plain, x: Any) -> tuple[Any, Any]:
    return moments(quantiles(output, x, 2.0))


def moments(interval: Any) -> tuple[Any, Any]:
    """The prediction, and the variance of a normal whose ±2 sd are as wide as these `quantiles`."""
    low, mean, high = interval
    return mean, np.minimum(high / 4 - low / 4, _LARGEST_SD) ** 2 + np.where(np.isinf(high), np.inf, 0)


def quantiles(output: Plain, x: Any, deviations: float) -> Any:
    """(3, m) the prediction, between the values so many deviations below and above it. 0 is far quicker."""
    if "constant" in output:
        # One value says nothing about how much the output varies.
        return np.full((3, len(x)), output["constant"]) + np.array([[-np.inf], [0], [np.inf]])
    guides = guide_values(output, x)
    each = [warped(output, member, x, guides, bool(deviations)) for member in output["members"]]
    z, sd = np.swapaxes(each, 0, 1)
    if deviations and "gaps" in output:
        sd = np.hypot(sd, np.outer(output["gaps"]["sd"], remoteness(output, x)))
    if deviations and "aliases" in output:
        sd = np.hypot(sd, np.outer(output["aliases"]["sd"], aliased(output["aliases"], x)))
    return average(output, z, deviations * sd, deviations)


def warped(output: Plain, member: Plain, x: Any, guides: Any, with_sd: bool) -> tuple[Any, Any]:
    """(m,) one member's z, and its deviation."""
    samples, (z, share) = placed_samples(output, member), np.zeros((2, len(x)))
    for rows in pieces(output, x):
        points = place(member, x[rows], guides[rows])
        r = covariance(member, points, samples)
        z[rows] = member["beta"] + r @ member["weights"]
        if with_sd and member["sigma2"]:
            explained, trend_error = whiten(member, samples, r)
            prior = 1 + np.square(points[1]).sum(axis=1)
            share[rows] = np.maximum(prior - np.square(explained).sum(axis=1) + trend_error**2, 0)
    return z, np.sqrt(member["sigma2"] * share + member["misfit"])


def remoteness(output: Plain, x: Any) -> Any:
    """(m,) from 0 near the runs to 1 deep in a gap between them, where anything may lie unseen."""
    nearest = np.zeros(len(x))
    for rows in pieces(output, x):
        nearest[rows] = np.sqrt(squared_distances(x[rows], output["x"]).min(axis=1))
    return np.clip((nearest - output["gaps"]["start"]) / output["gaps"]["fade"], 0, 1)


def aliased(aliases: Plain, x: Any) -> Any:
    """(m,) the size of the effects that are zero at every run, as a share of the output's deviation."""
    return np.minimum(np.linalg.norm(monomials(aliases["terms"], x) @ aliases["coefficients"], axis=1), 2)


def monomials(terms: Any, x: Any) -> Any:
    """(m, terms) a power of one centred feature times another. They count from 1, and 0 stands for none."""
    (first, power, second), x = terms, np.hstack([np.ones((len(x), 1)), x - 0.5])
    return x[:, first] ** power * x[:, second]


def pieces(output: Plain, x: Any) -> list[slice]:
    size = max(200, _PIECE // len(output["x"]))
    return [slice(start, start + size) for start in range(0, len(x), size)]


def average(output: Plain, z: Any, margins: Any, deviations: float) -> Any:
    """`quantiles` from each member's z and half-width. Where the members disagree, the interval grows."""
    members = output["members"]
    middles = [unwarp(member, own, member["reach"]) for member, own in zip(members, z, strict=True)]
    mean = sum(member["weight"] * middle for member, middle in zip(members, middles, strict=True))
    squares = np.zeros((2, z.shape[1]))
    for member, own, margin, middle in zip(members, z, margins, middles, strict=True):
        ends = unwarp(member, own + np.outer([-1, 1], margin), member["reach"] + 0.5)
        squares += member["spread_weight"] * ((ends - middle) ** 2 + (deviations * (middle - mean)) ** 2)
    below, above = np.sqrt(squares)
    with np.errstate(over="ignore"):
        y = output["low"] + output["span"] * np.array([mean - below, mean, mean + above])
    for closed, real in output["cliffs"]:
        y = np.where(y > closed[0], np.interp(y, closed, real), y)
    return y if output["sign"] > 0 else -y[::-1]


def unwarp(member: Plain, z: Any, reach: float) -> Any:
    """Values on a scale on which the samples span 0 to 1.

    A warp's steep side is trusted for `reach` beyond the samples. From there it goes on at its mean slope.
    """
    side, power, gap = member["side"], member["power"], member["gap"]
    if power == 1:
        return z
    edge, knee = (
        np.log1p(depth / gap) if power == 0 else 2 * np.sqrt(1 + depth / gap) - 2 for depth in (1, 1 + reach)
    )
    inside = np.minimum(side * z, knee)
    growth = np.expm1(inside) if power == 0 else np.maximum(1 + inside / 2, 0) ** 2 - 1
    depth = gap * growth + (side * z - inside) / edge
    return depth if side > 0 else 1 - depth


def place(member: Plain, x: Any, guides: Any) -> tuple[Any, Any]:
    """The coordinates in which the member measures distances, and the terms of its trend."""
    growth, bend = np.maximum(member["growth"], 1e-30), member["bend"]
    x = np.log1p(np.maximum(x * growth, -1 + 1e-9)) / np.log1p(growth) - member["centre"]
    squares = x * x - 1 / 12
    trend = member["trend"] * np.hstack([x, squares, 2 * squares.sum(axis=1, keepdims=True)])
    terms = np.hstack([trend, member["guidance"] * guide_terms(x, guides)])
    if member.get("products"):
        terms = np.hstack([terms, member["products"] * pair_products(x)])
    bent = np.where(bend == 0, x, np.expm1(np.clip(bend * x, -30, 30)) / np.where(bend == 0, 1, bend))
    stretch = member["stretch"]
    return (bent @ stretch if stretch.ndim == 2 else bent * stretch), terms


def placed_samples(output: Plain, member: Plain) -> Any:
    if "samples" not in (known := cache(member)):
        known["samples"] = place(member, output["x"], output["guide_values"])
    return known["samples"]


def cache(member: Plain) -> Any:
    """What has been worked out from the member's samples. Its copies share it."""
    return member.setdefault("_cache", {})


def pair_products(x: Any) -> Any:
    first, second = np.triu_indices(x.shape[1], 1)
    return x[:, first] * x[:, second]


def guide_terms(x: Any, guides: Any) -> Any:
    """Each guide's prediction, alone and times each coordinate."""
    factors = np.hstack([np.ones((len(x), 1)), 0.1 * x])
    return (guides[:, :, None] * factors[:, None]).reshape(len(x), guides.shape[1] * factors.shape[1])


def guide_values(output: Plain, x: Any) -> Any:
    """(m, guides) what the models of cheaper simulations predict, scaled."""
    columns = [(quantiles(guide, x, 0)[1] - guide["offset"]) / guide["scale"] for guide in output["guides"]]
    return np.reshape(columns, (len(columns), len(x))).T


def covariance(member: Plain, a: tuple[Any, Any], b: tuple[Any, Any]) -> Any:
    """Between two results of `place`: a product over the groups of features, plus the trend."""
    excess = np.zeros((len(a[0]), len(b[0])))
    for group, share in enumerate(member["shares"]):
        own = member["groups"] == group
        squares = squared_distances(a[0][:, own], b[0][:, own])
        excess += share * correlation(member["smoothness"], squares) * (excess + 1)
    return excess / np.expm1(np.log1p(member["shares"]).sum()) + a[1] @ b[1].T


def squared_distances(a: Any, b: Any) -> Any:
    """Summed feature by feature, since a matrix product would lose the digits of close points."""
    squares, step = np.zeros((2, len(a), len(b)))
    for own, other in zip(a.T, np.ascontiguousarray(b.T), strict=True):
        squares += np.square(np.subtract(own[:, None], other, out=step), out=step)
    return squares


def correlation(smoothness: float, squares: Any) -> Any:
    """Matérn 3/2 or 5/2; a smoothness of 0 stands for the Gaussian."""
    if smoothness == 0:
        return np.exp(-np.minimum(squares, 100))
    t = np.sqrt(2 * smoothness * squares)
    return (1 + t + t * t / 3 if smoothness == 2.5 else 1 + t) * np.exp(-np.minimum(t, 100))


def whiten(member: Plain, samples: tuple[Any, Any], r: Any) -> tuple[Any, Any]:
    """(m, n) the part of each point that the samples explain, and (m,) the error of the constant."""
    if "whitener" not in (known := cache(member)):
        # The factorisation reads only the lower triangle.
        lower = np.diag(member["noise"])
        for start in range(0, len(lower), _ROWS):
            rows, columns = slice(start, start + _ROWS), slice(start + _ROWS)
            a, b = ((samples[0][part], samples[1][part]) for part in (rows, columns))
            lower[rows, columns] += covariance(member, a, b)
        known["whitener"] = triangular_inverse(np.linalg.cholesky(lower).T)
    explained, ones = r @ known["whitener"], known["whitener"].sum(axis=0)
    return explained, (explained @ ones - 1) / np.linalg.norm(ones)


def triangular_inverse(upper: Any) -> Any:
    """By halves, which is several times quicker than NumPy's general inverse."""
    if len(upper) <= 64:
        return np.linalg.inv(upper)
    half = len(upper) // 2
    first, last = triangular_inverse(upper[:half, :half]), triangular_inverse(upper[half:, half:])
    return np.block([[first, -first @ upper[:half, half:] @ last], [np.zeros((len(last), half)), last]])
