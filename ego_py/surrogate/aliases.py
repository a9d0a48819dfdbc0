"""Effects that a planned table cannot show, since they are zero at every one of its runs.

Two levels hide a curvature, three a cubic, and changing one factor at a time every interaction. Such runs can
predict each other perfectly, so that neither the likelihood nor hidden runs warn of the error between them.
"""

import numpy as np
from scipy.linalg import block_diag, null_space

from ego_py.arrays import Array, Indices
from ego_py.gp.process import Process
from ego_py.space import Space
from ego_py.surrogate.clusters import hold_out
from ego_py.surrogate.gaps import LEAST_SHARE
from ego_py.surrogate.standalone import Plain, aliased, monomials

# What all the curvatures, or all the interactions, may add, as a share of the output's deviation.
_SECOND_ORDER = 0.5
# Hiding a level doubles a gap, so the error between the levels is only this share of the error that it adds.
_OF_A_HIDDEN_LEVEL = 0.5
# Where the effects may exceed this share of the deviation, the space counts as unexplored.
_LARGE = 0.3
_MOST_LEVELS, _MOST_PAIRED = 8, 16
_ROUNDING = 1e-6


def find_aliases(space: Space, x: Array, process: Process, fresh: Array) -> Plain | None:
    """Polynomials that are zero at the runs' features x, but not at the `fresh` ones. None if there are none.

    Each is as large as its effect may be, as a share of the output's deviation.
    """
    owner = space.feature_owner
    ordered, x = np.flatnonzero(~(space.categorical | space.held)[owner]), np.unique(x, axis=0)
    untried = [column for column in ordered.tolist() if not np.isin(fresh[:, column], x[:, column]).all()]
    parts = [_between_levels(x, column, process) for column in untried]
    if len(ordered):
        parts.append(_confounded(x, ordered, _is_planned(x[:, space.levels[owner] == 0])))
    if not (found := [part for part in parts if part and aliased(part, fresh).max() > _ROUNDING]):
        return None
    aliases = {
        "terms": np.hstack([part["terms"] for part in found]),
        "coefficients": block_diag(*(part["coefficients"] for part in found)),
    }
    share = float(np.mean(aliased(aliases, fresh) > _LARGE))
    return aliases | {"unexplored": share if share >= LEAST_SHARE else 0.0}


def _is_planned(x: Array) -> bool:
    """Whether nearly every run shares a value with another. A study starts with runs that share none."""
    is_apart = np.full(len(x), bool(x.size))
    for column in x.T:
        _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        is_apart &= counts[level] == 1
    return bool(is_apart.sum() <= 1)


def _confounded(x: Array, columns: Indices, is_planned: bool) -> Plain | None:
    """The part of a quadratic that the runs leave open by their layout, and not by their number."""
    d, own = len(columns), (columns + 1).tolist()
    # Each size is that of the effect, divided by the term's own root mean square.
    linear = [(0, 1, 0, 10.0)] + [(i, 1, 0, (12 / d) ** 0.5) for i in own]
    squares = [(i, 2, 0, _SECOND_ORDER * (30 / d) ** 0.5) for i in own]
    pairs = [(i, j) for i in own for j in own if i < j] if d <= _MOST_PAIRED else []
    products = [(i, 1, j, _SECOND_ORDER * 12 / len(pairs) ** 0.5) for i, j in pairs]
    for rows in [linear + squares + products, linear + squares, linear][0 if is_planned else 2 :]:
        terms, sizes = np.array(rows).T[:3].astype(int), np.array(rows)[:, 3]
        at_runs = sizes * monomials(terms, x)
        # The triangle has the same null space, and is small however many runs there are.
        unseen = null_space(np.linalg.qr(at_runs, mode="r"), _ROUNDING)
        if unseen.size and len(rows) - unseen.shape[1] < len(x):
            return {"terms": terms, "coefficients": sizes[:, None] * unseen}
    return None


def _between_levels(x: Array, column: int, process: Process) -> Plain | None:
    """The polynomial with a root at each level. Hiding whole levels shows how large it may be."""
    levels = np.unique(x[:, column])
    if not 3 <= len(levels) <= min(_MOST_LEVELS, len(x) / 2):
        return None
    inputs = process.transform
    level = np.unique(inputs.space.features(inputs.u)[:, column], return_inverse=True)[1]
    if not (inner := (level > 0) & (level < level.max())).any():
        return None
    whole, single = (process.z - own[0] for own in (hold_out(process, level), process.leave_one_out()))
    excess = max(np.mean(whole[inner] ** 2 - single[inner] ** 2), 0) / process.z.var()
    shape = np.polynomial.Polynomial.fromroots(levels - 0.5)
    size = np.sqrt(np.mean(shape(np.linspace(levels[0], levels[-1], 50) - 0.5) ** 2))
    terms = np.array([(column + 1, power, 0) for power in range(len(levels) + 1)]).T
    return {"terms": terms, "coefficients": _OF_A_HIDDEN_LEVEL * excess**0.5 / size * shape.coef[:, None]}
