"""Either kind of model in a file with no pickle. A `Model` is one JSON text, which MATLAB holds too."""

import json
import os
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ego_py.definition.definition import Definition
from ego_py.kriging import KrigingModel, model_from_dict, model_to_dict
from ego_py.messages import listed
from ego_py.methods.history import Observations
from ego_py.space import Choice, Space
from ego_py.surrogate.model import Model
from ego_py.surrogate.samples import RUN_FIELDS, step_of
from ego_py.surrogate.standalone import Plain

_VERSION = 2


def save_model(model: Model | KrigingModel, path: str | os.PathLike[str]) -> None:
    """Keep a model in a file, so that `load_model` can read it later.

    It takes `result.model`, or a model from `fit_surrogate` or `kriging_fit`. The file has the .npz format,
    and is written to exactly this path.
    """
    if isinstance(model, Model):
        fields: dict[str, Any] = {"surrogate": np.frombuffer(model_to_text(model).encode(), np.uint8)}
    else:
        fields = model_to_dict(model)
    with Path(path).open("wb") as file:
        np.savez_compressed(file, **fields)


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save_model` wrote. No code in the file is run."""
    with Path(path).open("rb") as file:
        try:
            fields = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        except (BadZipFile, ValueError, EOFError, zlib.error) as error:
            raise ValueError(f"{path} is damaged or was not written by save_model: {error}") from None
    return (
        model_from_text(fields["surrogate"].tobytes()) if "surrogate" in fields else model_from_dict(fields)
    )


def portable_outputs(model: Model) -> dict[int, Plain]:
    """The fitted outputs by their place, or an error that says what a file cannot hold."""
    if model.own:
        raise ValueError("a file cannot hold the model of your own method. Give its runs to fit_surrogate")
    if model.outputs.formulas and (functions := model.outputs.formulas.functions):
        raise ValueError(
            f"a file cannot hold the function that gives {listed(functions)}. Write the formula as text, or "
            "use load_result(journal).model, which fits that output like any other"
        )
    return {j: model.fitted(j) for j in range(len(model.outputs)) if j not in model.computed}


def model_to_text(model: Model) -> str:
    """The fit itself is stored, so that a later version of ego_py predicts the same."""
    observations = model.history.observations
    return json.dumps(
        {
            "version": _VERSION,
            "definition": Definition(model.space, model.outputs).describe(),
            "earlier": _earlier_values(model.space),
            "noisy": model.step.task.noisy,
            "runs": {name: _encoded(getattr(observations, name)) for name in RUN_FIELDS},
            "fitted": _encoded(portable_outputs(model)),
        }
    )


def model_from_text(text: str | bytes) -> Model:
    try:
        stored = json.loads(text, object_hook=_decoded)
        if stored["version"] != _VERSION:
            raise ValueError(f"it has format version {stored['version']}, but this ego_py reads {_VERSION}")
        definition = Definition.from_description(stored["definition"])
        observations = Observations(definition.outputs, **stored["runs"])
        step = step_of(definition.space.including(stored["earlier"]), observations, stored["noisy"])
        return Model(step, fitted={int(j): fitted for j, fitted in stored["fitted"].items()})
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"the saved model cannot be read: {error}") from None


def _earlier_values(space: Space) -> list[dict[str, Any]]:
    """What makes `Space.including` give this cube again."""
    points: list[dict[str, Any]] = []
    for (name, variable), *ends in zip(space.variables.items(), space.lower, space.upper, strict=True):
        points += [{name: value} for value in (variable.labels if isinstance(variable, Choice) else ends)]
    return points


def _encoded(value: Any) -> Any:
    """It leaves out what has been cached, whose names start with an underscore."""
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in value.items() if not str(key).startswith("_")}
    if isinstance(value, np.ndarray):
        return {"array shape": value.shape, "values": value.ravel().tolist()}
    return [_encoded(item) for item in value] if isinstance(value, list) else value


def _decoded(value: dict[str, Any]) -> Any:
    is_array = value.keys() == {"array shape", "values"}
    return np.reshape(value["values"], value["array shape"]) if is_array else value
