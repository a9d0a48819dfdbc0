"""The ported functions, with the arguments and the shapes of their twins in matlab_ref."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

import ego_py
from ego_py.arrays import as_count
from ego_py.kriging import CrossValidation, KrigingModel, model_from_dict, model_to_dict
from ego_py.matlab import wire
from ego_py.matlab.models import model_struct, predict, read_model
from ego_py.matlab.options import given_options
from ego_py.matlab.results import sobol_struct
from ego_py.surrogate import Model
from ego_py.surrogate.sobol import SobolIndices

# A flat result is a column, with an entry for each point, except in these: there it runs over variables.
_GIVE_ROWS = ("optimize_acquisition", "multistart_search", "kriging_sensitivity")
# A search scores one model, or one for each constraint, hundreds of times.
_MODELS_KEPT = 16


def call_function(name: str, inputs: list[Any], rand: Callable[[int, int], Any]) -> list[Any]:
    """The outputs of `ego_py.<name>` for positional inputs followed by name-value pairs."""
    function = predict if name == "predict" else getattr(ego_py, name)
    arguments = _bind(function, [_with_models(value) for value in inputs])
    if "rng" in inspect.signature(function).parameters and name != "kriging_sample":
        # As in the twins, MATLAB's own stream is the default, so that rng(seed) has its usual effect.
        arguments.setdefault("rng", SimpleNamespace(random=lambda size: np.ravel(rand(size, 1))))
    if "batch" in arguments:
        arguments["batch"] = _with_last_dimension(arguments["batch"], arguments["model"])
    if name == "from_dace" and "output" in arguments:
        arguments["output"] = as_count(arguments["output"], "output", least=1) - 1
    result = function(**arguments)
    outputs = result if isinstance(result, tuple) else [result]
    return [_to_matlab(value, as_row=name in _GIVE_ROWS) for value in outputs]


def _bind(function: Callable[..., Any], inputs: list[Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    positional = [p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    required = [p.name for p in positional if p.default is p.empty]
    if len(inputs) < len(required):
        raise ValueError(f"{function.__name__} needs {', '.join(required)}, but got {len(inputs)} inputs")
    count = len(required)
    while count < min(len(inputs), len(positional)) and not isinstance(inputs[count], str):
        count += 1
    pairs = inputs[count:]
    if len(pairs) % 2 or not all(isinstance(name, str) for name in pairs[::2]):
        raise ValueError(f"after {', '.join(required)}, {function.__name__} takes name-value pairs only")
    optional = dict(
        zip((p.name for p in positional[len(required) : count]), inputs[len(required) :], strict=False)
    )
    optional |= dict(zip(pairs[::2], pairs[1::2], strict=True))
    known = [p.name for p in parameters if p.name not in required]
    passes_on = any(p.kind is p.VAR_KEYWORD for p in parameters)
    # To MATLAB a lone number is a matrix too: one point with one objective, say.
    matrices = [np.atleast_2d(value) if isinstance(value, float) else value for value in inputs]
    return dict(zip(required, matrices, strict=False)) | given_options(optional, None if passes_on else known)


def _with_last_dimension(batch: Any, model: Any) -> Any:
    """MATLAB drops a last dimension of 1, so m batches of q points in one variable come as a matrix."""
    one_variable = isinstance(model, KrigingModel) and len(model.lb) == 1
    is_matrix = isinstance(batch, np.ndarray) and batch.ndim == 2 and min(batch.shape) > 1
    return batch[:, :, None] if one_variable and is_matrix else batch


def _with_models(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_models(item) for item in value]
    if isinstance(value, dict) and {"surrogate", "variables"} <= value.keys():
        return read_model(value["surrogate"])
    if isinstance(value, dict) and "log_likelihood" in value:
        return _model(wire.encode(value).tobytes())
    return value


@lru_cache(maxsize=_MODELS_KEPT)
def _model(encoded: bytes) -> KrigingModel:
    return model_from_dict(wire.decode(np.frombuffer(encoded)))


def _to_matlab(value: Any, *, as_row: bool) -> Any:
    if isinstance(value, KrigingModel):
        return _model_struct(value)
    if isinstance(value, Model):
        return model_struct(value)
    if isinstance(value, SobolIndices):
        return sobol_struct(value)
    if isinstance(value, CrossValidation):
        fields = {name: getattr(value, name) for name in ("mean", "errors", "sd", "residuals")}
        if not value.expected:
            return fields | {"q2": np.atleast_2d(value.q2)}
        fields |= {name: np.atleast_2d(getattr(value, name)) for name in ("q2", "rmse", "unexplored")}
        fields |= {name: np.reshape(getattr(value, name), (2, -1)) for name in ("q2_range", "rmse_range")}
        return fields | {"message": str(value)}
    return np.atleast_2d(value) if as_row else value


def _model_struct(model: KrigingModel) -> dict[str, Any]:
    fields, posterior = model_to_dict(model), model.posterior
    fields |= {name: fields[name][None] for name in ("lb", "ub", "theta")}
    # With the factors, matlab_ref's functions take the struct too. ported.m keeps them from coming back.
    factors = {
        "u": posterior.u,
        "L": np.tril(posterior.factor),
        "Q": posterior.trend_q,
        "G": np.linalg.inv(posterior.trend_g_inverse),
        "weights": model.y_scale * posterior.weights,
    }
    return fields | factors
