"""Holding out whole clusters. A study's runs crowd together, and one would give its neighbour away."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ego_py.arrays import Array, Indices
from ego_py.gp.process import Process
from ego_py.space import Space

# A cluster's radius, as a share of the distance from a typical fresh point to its nearest sample.
_REACH = 0.6
_PROBES = 200


def find_clusters(space: Space, u: Array) -> Indices:
    """(n,) the cluster of each sample. Fresh points are taken to lie within the range of the samples."""
    probes = space.snap(np.random.default_rng(0).uniform(u.min(axis=0), u.max(axis=0), (_PROBES, u.shape[1])))
    x = space.features(u)
    radius = _REACH * float(np.median(cdist(space.features(probes), x).min(axis=1)))
    # Samples along a line or in a corner are far from most probes, but must still make several clusters.
    least = min(len(np.unique(x, axis=0)), 5 + len(u) // 8)
    while (cluster := _gathered(x, radius)).max() + 1 < least and radius > 1e-9:
        radius /= 1.5
    return cluster


def shares(cluster: Indices) -> Array:
    """(n,) weights that add up to 1, with as much for one cluster as for another."""
    weights = 1 / np.bincount(cluster)[cluster]
    return np.asarray(weights / weights.sum())


def _gathered(x: Array, radius: float) -> Indices:
    """The sample with most neighbours takes them, and so on among the rest."""
    cluster, count, tree = np.full(len(x), -1), 0, KDTree(x)
    neighbours = tree.query_ball_point(x, radius, return_length=True)
    for leader in np.argsort(-neighbours, kind="stable").tolist():
        if cluster[leader] < 0:
            near = np.array(tree.query_ball_point(x[leader], radius) if neighbours[leader] > 1 else [leader])
            cluster[near[cluster[near] < 0]] = count
            count += 1
    return cluster


def hold_out(process: Process, cluster: Indices) -> tuple[Array, Array]:
    """(n,) mean and deviation of each z, noise included, as the other clusters predict it (Dubrule 1983)."""
    mean, sd = process.leave_one_out()
    posterior, sizes = process.posterior, np.bincount(cluster)
    if len(sizes) > 1 and sizes.max() > 1:
        root = posterior.whitener - posterior.trend_q @ (posterior.trend_q.T @ posterior.whitener)
        for each in np.flatnonzero(sizes > 1):
            # A block of the precision is too ill-conditioned to invert, while its square root is not.
            inverse = np.linalg.pinv(root[:, (rows := cluster == each)], 1e-13)
            mean[rows] = process.z[rows] - inverse @ (root @ process.z)
            sd[rows] = np.sqrt(process.sigma2 * np.square(inverse).sum(axis=1))
    return mean, sd
