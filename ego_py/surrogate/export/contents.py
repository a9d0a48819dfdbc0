"""What an exported file holds, whatever its language."""

import ast
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ego_py
from ego_py.gp.correlations import Radial
from ego_py.gp.propagation import central_quantiles, normal_scenarios
from ego_py.kriging import KrigingModel
from ego_py.space import Choice, Space
from ego_py.space.expressions import parse
from ego_py.surrogate.model import Model
from ego_py.surrogate.standalone import Plain

_OF_DISTANCE = {
    "matern32": "(1 + sqrt(3 * s)) * exp(-min(sqrt(3 * s), 100))",
    "matern52": "(1 + sqrt(5 * s) + 5 * s / 3) * exp(-min(sqrt(5 * s), 100))",
}
_OF_EACH_GAP = {
    "linear": "max(1 - gap, 0)",
    "spherical": "max(1 - gap, 0)^2 * (1 + gap / 2)",
    "cubic": "max(1 - gap, 0)^2 * (1 + 2 * gap)",
    "spline": "1.25 * max(1 - gap, 0)^3 - 31.25 * max(0.2 - gap, 0)^3",
}


class Language(NamedTuple):
    """Format strings for arithmetic."""

    operators: dict[type, str]
    functions: dict[str, str]
    other_function: str

    def written(self, text: str, names: dict[str, Any]) -> str:
        """The expression in this language. `names` has the code for each name, or a function for it."""

        def code(node: ast.expr) -> str:
            match node:
                case ast.Name(id=name):
                    value = names.get(name, repr(np.pi))
                    return str(value() if callable(value) else value)
                case ast.UnaryOp(op, operand):
                    return f"(-{code(operand)})" if isinstance(op, ast.USub) else code(operand)
                case ast.BinOp(left, op, right):
                    return self.operators[type(op)].format(code(left), code(right))
                case ast.Call(ast.Name(id=name), arguments):
                    parts = [code(argument) for argument in arguments]
                    if name == "round":
                        parts.append("0.0")  # The decimals, if the call gives none.
                    form = self.functions.get(name, self.other_function.replace("NAME", name))
                    return reduce(form.format, parts) if name in ("min", "max") else form.format(*parts)
            return repr(float(ast.literal_eval(node)))

        return code(parse(text, tuple(names)))

    def formulas(self, model: Model, variable: str, output: str, first: int) -> list[str]:
        """The code of each computed output. The formats give the column of a number, counted from `first`."""
        space = model.space
        names: dict[str, Any] = {
            name: variable.format(i + first) if i in space.free else f"({float(space.lower[i])!r})"
            for i, name in enumerate(space.names)
        }
        for j, each in enumerate(model.outputs):
            names[each.name] = output.format(j + first)
            if j in model.computed:
                names[each.name] = lambda text=each.formula: self.written(text, names)
        return [names[model.outputs.names[j]]() for j in model.computed]

    def correlation(self, model: KrigingModel) -> dict[str, str]:
        """The statements that fold each variable's `gap` in, and that then give the correlations `r`."""
        name, power = model.correlation, model.power
        fold, finish = ("s", f"s + gap^{power!r}"), ("r", _OF_DISTANCE.get(name, "exp(-min(s, 100))"))
        if name in _OF_EACH_GAP:
            fold, finish = ("r", f"r * ({_OF_EACH_GAP[name]})"), ("r", "r")
        names = {each: each for each in ("r", "s", "gap")}
        return {
            key: f"{target} = {self.written(text, names)}"
            for key, (target, text) in (("fold", fold), ("finish", finish))
        }


def template(name: str) -> str:
    return (Path(__file__).parent / "templates" / f"{name}.txt").read_text(encoding="utf-8")


def heading(model: Model | KrigingModel, first: int) -> list[str]:
    """Lines for a comment. Users' text is escaped by `repr`, so that it cannot end a line."""
    lines = [f"Written by ego_py {ego_py.__version__}. Outside the runs' ranges a prediction is a guess.", ""]
    if isinstance(model, KrigingModel):
        ranges = enumerate(zip(model.x.min(axis=0), model.x.max(axis=0), strict=True), first)
        lines += [
            f"Kriging of {len(model.y)} runs, with the {model.correlation} correlation.",
            "Columns of X:",
        ]
        return lines + [f"  {i}  runs from {low:.6g} to {high:.6g}" for i, (low, high) in ranges]
    rows = model.space.values_at(model.history.observations.u)
    lines.append(f"Columns of X, from {len(rows)} runs:")
    for i, ((name, variable), column) in enumerate(zip(model.space.variables.items(), rows.T, strict=True)):
        if isinstance(variable, Choice):
            lines.append(f"  {i + first}  {name!r}, a label:")
            lines += [f"       {k} for {label!r}" for k, label in enumerate(variable.labels, first)]
        else:
            span = f"runs from {column.min():.6g} to {column.max():.6g}"
            lines.append(f"  {i + first}  {name!r}{_unit(variable.unit)}: {span}")
    lines.append("Columns of the mean and the variance:")
    for j, output in enumerate(model.outputs):
        check = model.cross_validate().of_output(j)
        error = "{:.2g} to {:.2g}".format(*check.rmse_range) if check.caveat else f"{check.rmse:.2g}"
        lines.append(f"  {j + first}  {output.name!r}{_unit(output.unit)}: expected error {error}")
        lines += [f"       {check.caveat}"] if check.caveat else []
    return lines


def _unit(unit: str) -> str:
    return f" in {unit!r}" if unit else ""


def encodings(space: Space) -> list[Plain]:
    """How each variable becomes features. One that is fixed has none."""
    variables: list[Plain] = [
        {"name": name} | ({"labels": list(v.labels)} if isinstance(v, Choice) else {})
        for name, v in space.variables.items()
    ]
    for column, index in enumerate(space.free.tolist()):
        if labels := variables[index].get("labels"):
            x = np.tile(space.lower, (len(labels), 1))
            x[:, index] = np.arange(len(labels))
            variables[index]["codes"] = space.features(space.encode(x))[:, space.feature_owner == column]
        else:
            variables[index] |= space.axis(column)
    return variables


def scenarios(model: Model) -> Plain:
    """Deviations of each output in each scenario, and the weights on sorted results that give a formula's."""
    normal = normal_scenarios(len(model.formula_inputs))
    table = np.zeros((len(normal), len(model.outputs)))
    table[:, model.formula_inputs] = normal
    # A quantile is a weighted sum of sorted values. Sorted steps, one for each rank, reveal the weights.
    low, _, high = central_quantiles(np.tri(len(normal)))
    weights = -np.diff((high - low) / 2, append=0)
    ranks = np.flatnonzero(weights) if weights.any() else np.array([0])
    return {"scenarios": table, "ranks": ranks, "rank_weights": weights[ranks]}


def kriging_parameters(model: KrigingModel) -> Plain:
    posterior, d = model.posterior, len(model.lb)
    is_radial = isinstance(posterior.correlation, Radial)
    return {
        "low": model.lb,
        "width": model.width,
        "offset": model.y_offset,
        "scale": model.y_scale,
        "stretch": posterior.theta ** (1 / model.power if is_radial else 1),
        "sigma2": posterior.sigma2,
        # Each term of the trend is the product of two among 1, u_1, u_2 and so on.
        "terms": np.array(np.triu_indices(d + 1))[:, : len(posterior.beta)],
        "beta": posterior.beta,
        "g_inverse": posterior.trend_g_inverse,
        "samples": posterior.u,
        "weights": posterior.weights,
        "q": posterior.trend_q,
        "factor": np.tril(posterior.factor),
    }


def for_predicting(plain: Plain) -> Plain:
    """Without what is cached, or serves only to describe the fit."""
    unused = {"held_out", "optimism", "scatter", "unexplored", "_cache"}
    if "weights" not in plain:
        # A member's noise is part of its covariance, while an output's only describes the fit.
        unused.add("noise")
    return {key: value for key, value in plain.items() if key not in unused}


def number(value: Any) -> str:
    """With all its digits."""
    return repr(value.item() if isinstance(value, np.generic) else value)
