"""Runs that follow a table of earlier ones: none is like another, and each could improve on the best."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from ego_py import Optimizer, minimize


def hill(x):
    return 90 * np.exp(-2 * ((x - 0.6) ** 2).sum(axis=-1))


def study_of(rows, d, seed):
    x = np.random.default_rng(seed).random((rows, d))
    return Optimizer([(0, 1)] * d, outputs={"yield": "maximize"}, x0=x, y0=hill(x), seed=seed), hill(x).max()


@pytest.mark.parametrize(("rows", "d"), [(8, 2), (11, 3), (20, 4), (100, 5)])
@pytest.mark.parametrize("sizes", [[4], [1, 1, 2]], ids=["batch", "pending"])
def test_runs_are_apart_and_could_improve(rows, d, sizes):
    study, best = study_of(rows, d, rows)
    batch = np.vstack([study.ask(size) for size in sizes])
    mean, variance = study.result().predict(batch)
    assert pdist(batch, "chebyshev").min() >= 0.05
    assert (mean + 3 * np.sqrt(variance) >= best).all()


def test_a_batch_that_cannot_be_spread_so_far_is_still_filled():
    assert len(np.unique(study_of(8, 1, 0)[0].ask(30))) == 30


def test_batches_after_a_table_still_gain_digits():
    x = np.random.default_rng(0).random((10, 2))
    result = minimize(lambda x: -hill(x), [(0, 1)] * 2, x0=x, y0=-hill(x), batch_size=4, max_evals=36, seed=0)
    assert result.fun < -90 + 1e-5


def test_a_run_that_could_improve_comes_before_one_far_from_the_table():
    rng = np.random.default_rng(3)
    x = rng.random((20, 1))
    y = hill(x) + rng.normal(size=20)
    study = Optimizer([(0, 1)], maximize=True, x0=x, y0=y, seed=3)
    mean, variance = study.predict(study.ask(2))
    assert (mean + 3 * np.sqrt(variance) >= y.max()).all()
