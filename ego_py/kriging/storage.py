"""A model as plain arrays and strings, for a MATLAB struct or a file with no pickle."""

from collections.abc import Mapping
from typing import Any

from ego_py.arrays import as_number
from ego_py.kriging.fit import rebuild_model
from ego_py.kriging.model import KrigingModel, as_model

_VERSION = 1
_DEFINING = ("x", "y", "lb", "ub", "theta", "nugget", "trend", "correlation", "power", "noisy")
_DERIVED = ("beta", "sigma2", "log_likelihood", "noise")


def model_to_dict(model: KrigingModel) -> dict[str, Any]:
    """Turn a kriging model into plain arrays and text, to store it or pass it to another program.

    It gives the data and parameters that define the model. It adds beta, sigma2, log_likelihood and noise,
    which are only for reading.
    """
    as_model(model)
    return {"version": _VERSION} | {name: getattr(model, name) for name in _DEFINING + _DERIVED}


def model_from_dict(fields: Mapping[str, Any]) -> KrigingModel:
    """Rebuild a kriging model from what `model_to_dict` gave.

    It costs one factorisation, and no search.
    """
    missing = [name for name in ("version", *_DEFINING) if name not in fields]
    if missing:
        raise ValueError(f"not a kriging model: it has no {', '.join(missing)}")
    version = as_number(fields["version"], "version")
    if version != _VERSION:
        raise ValueError(
            f"the model has format version {version:g}, but this ego_py reads version {_VERSION}"
        )
    given = {name: fields[name] for name in _DEFINING}
    given |= {name: str(given[name]) for name in ("trend", "correlation")}
    given["noisy"] = bool(as_number(given["noisy"], "noisy"))
    return rebuild_model(**given)
