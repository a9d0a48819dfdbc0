"""A batch chosen one point at a time, pretending to know each result (Ginsbourger et al. 2010)."""

from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ego_py.arrays import Array, as_count, as_number
from ego_py.criteria.multipoint import MOST_BATCH, is_sampled
from ego_py.criteria.pointwise import expected_improvement
from ego_py.kriging import KrigingModel, add_points, kriging_predict
from ego_py.kriging.model import as_model
from ego_py.search import optimize_acquisition
from ego_py.space.streams import as_stream

# The penalty's radius, as a share of the unit cube's diagonal.
_RADIUS = 0.1


def parallel_ei(
    model: KrigingModel,
    f_min: float,
    q: int,
    *,
    xi: float = 0.0,
    rng: Any = None,
    penalty: bool = True,
    refit: bool = True,
    lie: str = "mean",
    pop_size: int = 100,
    generations: int = 200,
) -> Array:
    """Choose a batch of points to evaluate at the same time.

    Returns (q, d) distinct new points by Kriging Believer: maximise EI, add the point as if run, repeat.

    MATLAB twin: ``matlab_ref/core/parallel_ei.m``.

    Parameters
    ----------
    f_min, xi : numbers
        As in `expected_improvement`; they stay fixed through the batch.
    rng, pop_size, generations
        For `optimize_acquisition`; the q searches draw from one stream.
    penalty : bool
        Whether EI is multiplied by `spacing_penalty`.
    refit : bool
        Whether theta is fitted again after each point. Without this and the penalty it is the original's
        ``EGO_KB``.
    lie : "mean" or "f_min"
        The value pretended. With "f_min", and no refit or penalty, it is the original's ``EGO_CL``.
    """
    q, f_min = as_count(q, "q", least=1, most=MOST_BATCH), as_number(f_min, "f_min")
    if lie not in ("mean", "f_min"):
        raise ValueError(f'lie must be "mean" or "f_min", got {lie!r}')
    search = partial(optimize_acquisition, pop_size=pop_size, generations=generations, rng=as_stream(rng))
    batch = np.empty((0, len(as_model(model).lb)))
    while True:
        score = partial(_score, model=model, f_min=f_min, xi=xi, repelling=batch if penalty else batch[:0])
        point = search(score, model.lb, model.ub)[0]
        batch = np.vstack([batch, point])
        if len(batch) == q:
            return batch
        # The model keeps every pretended value. The write-up keeps one, and fails at the second point.
        pretended = kriging_predict(model, point)[0] if lie == "mean" else f_min
        model = add_points(model, point, pretended, refit=refit)


def spacing_penalty(u: Array, chosen: Array) -> Array:
    """Work out the factor with which `parallel_ei` keeps a batch's points apart.

    Returns (m,) Π_j (1 - exp(-‖u - chosen_j‖² / 2ρ²)) in the unit cube, with ρ a tenth of its diagonal.
    """
    return (-np.expm1(-cdist(u, chosen, "sqeuclidean") / (2 * _RADIUS**2 * u.shape[1]))).prod(axis=1)


def _score(x: Array, model: KrigingModel, f_min: float, xi: float, repelling: Array) -> Array:
    u = model.to_cube(x)
    value = expected_improvement(x, model, f_min, xi) * spacing_penalty(u, model.to_cube(repelling))
    # The nugget leaves a little EI at a sample, which on a bound could be chosen again.
    return np.where(is_sampled(u, model.posterior), -np.inf, value)
