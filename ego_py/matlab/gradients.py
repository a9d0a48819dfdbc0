"""Gradients as MATLAB's solvers take them: a column for each output, where Python has a row."""

from typing import Any

import numpy as np

from ego_py.arrays import Array, as_floats
from ego_py.definition.outputs import Outputs
from ego_py.matlab.wire import is_empty


def read_blocks(blocks: dict[str, tuple[Any, int | None]], outputs: Outputs) -> Any:
    """The gradients of one point, as `tell` takes them.

    `blocks` has the matrices of fun and nonlcon by name, each with the number of its outputs. Where that is
    None, the matrix covers the outputs that `jac` lists.
    """
    d = len(outputs.variables)
    rows: list[Any] = []
    for name, (block, count) in blocks.items():
        if count is None:
            return _rows(block, len(outputs.jac), d, name)
        given = [None] * count if is_empty(block) else _rows(block, count, d, name)
        rows += [given] if isinstance(given, dict) else list(given)
    return {name: row for name, row in zip(outputs.returned, rows, strict=False) if name in outputs.jac}


def told_gradients(jac: Any, count: int, outputs: Outputs) -> Any:
    """What `tell` takes for `count` points, from a matrix for each: in a cell array, or along the pages.

    For one output, a matrix may also have a row for each point, as the points themselves have.
    """
    shape = len(outputs.jac), len(outputs.variables)
    if not outputs.jac or isinstance(jac, dict):
        return jac
    if isinstance(jac, np.ndarray) and jac.ndim == 3:
        jac = list(np.moveaxis(jac, 2, 0))
    elif not isinstance(jac, list):
        jac = list(np.reshape(jac, (count, -1))) if count > 1 and np.shape(jac)[:1] == (count,) else [jac]
    if len(jac) != count:
        raise ValueError(f"jac must have a matrix for each of the {count} points, in a cell array")
    told = [_rows(block, *shape, "jac") for block in jac]
    return told if count > 1 else told[0]


def _rows(block: Any, count: int, d: int, name: str) -> Any:
    """(count, d). A struct is by name, and needs no turning."""
    if isinstance(block, dict):
        return block
    if is_empty(block):
        return {}
    matrix: Array = np.atleast_2d(as_floats(block, name, finite=False))
    is_vector = min(count, d) == 1 and matrix.size == count * d == max(matrix.shape)
    if matrix.shape != (d, count) and not is_vector:
        raise ValueError(
            f"{name} must have size [{d}, {count}], a row for each variable and a column for each output, "
            f"but has size {list(matrix.shape)}"
        )
    return matrix.reshape(d, count).T
