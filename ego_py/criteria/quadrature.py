"""Expected improvement of the best of q jointly normal outputs, by a fixed quadrature. Nothing is checked.

With I_k = max(0, f_min - Y_k), and the outputs in order of falling EI (a stable sort),

    E[max_k I_k] = Σ_k EI_k · share_k,    share_k = E[max(0, I_k - max_{j<k} I_j)] / E[I_k].

The first share is 1. For each other, both expectations are sums over the same nodes, all placed where
Y_k < f_min. So the result lies between the largest EI and their sum, and keeps its relative accuracy
however unlikely an improvement is.

Node i = 1..N draws Y = mean + L z, where L is the Cholesky factor and z_j = Φ⁻¹(frac(i·sqrt(prime_j))). Y_k
is then moved to the quantile ((i - ½)/N)² of its part below f_min, with the weight i - ½, and the other
outputs follow by their regression on Y_k.
"""

from functools import cache

import numpy as np
from scipy.special import ndtri

from ego_py.arrays import Array
from ego_py.criteria.formulas import ei, probability_of_improvement
from ego_py.space.designs import kronecker_sequence

NODES = 512
_TINY = 1e-300


def joint_ei(mean: Array, covariance: Array, f_min: float) -> Array:
    """Score the joint prediction of a batch by the expected improvement of its best point.

    Returns the (m,) E[max(0, f_min - min Y)] for (m, q) means and (m, q, q) covariances, to about 0.2%.
    """
    m, q = mean.shape
    gains = ei(mean, np.sqrt(covariance.diagonal(axis1=1, axis2=2)), f_min)
    batch, order = np.arange(m)[:, None], np.argsort(-gains, axis=1, kind="stable")
    margin = f_min - mean[batch, order]
    covariance = covariance[batch[:, :, None], order[:, :, None], order[:, None]]
    draws = _semidefinite_factor(covariance) @ _normal_nodes(q)
    shares = [np.ones(m), *(_share(k, margin, covariance, draws) for k in range(1, q))]
    return (gains[batch, order] * np.column_stack(shares)).sum(axis=1)


def _share(k: int, margin: Array, covariance: Array, draws: Array) -> Array:
    """(m,) the part of output k's expected improvement that the outputs before it do not give."""
    # Squaring puts more nodes far below f_min, where few outcomes carry much of the improvement.
    weights = (np.arange(NODES) + 0.5) / NODES
    variance = covariance[:, k, k, None]
    sd = np.sqrt(variance)
    chance = probability_of_improvement(-margin[:, k, None], sd, 0.0)
    moved = sd * ndtri(np.maximum(chance * weights**2, _TINY))
    own = np.maximum(margin[:, k, None] - moved, 0)
    slopes = covariance[:, :k, k] / np.where(variance > 0, variance, np.inf)
    others = slopes[:, :, None] * (draws[:, k] - moved)[:, None]
    others -= draws[:, :k]
    others += margin[:, :k, None]
    extra = np.maximum(own - others.max(axis=1, initial=0), 0)
    return (extra @ weights) / np.maximum(own @ weights, _TINY)


def _semidefinite_factor(covariance: Array) -> Array:
    """(m, q, q) Cholesky factors. Close points leave pivots at rounding level, where LAPACK would give up."""
    factor = np.zeros_like(covariance)
    left = covariance.diagonal(axis1=1, axis2=2).copy()
    for k in range(covariance.shape[1]):
        column = covariance[:, k:, k] - np.einsum("mij,mj->mi", factor[:, k:, :k], factor[:, k, :k])
        room = np.sqrt(np.maximum(left[:, k:], 0))
        # No output can be given more variance than it has left.
        factor[:, k:, k] = np.clip(column / np.where(room[:, :1] > 0, room[:, :1], np.inf), -room, room)
        left[:, k:] -= factor[:, k:, k] ** 2
    return factor


@cache
def _normal_nodes(q: int) -> Array:
    """(q, NODES) standard normal values from Richtmyer's sequence."""
    return ndtri(np.ascontiguousarray(kronecker_sequence(NODES, q).T))
