"""A model as one MATLAB function, fit for code generation: numbers only, in sizes that X fixes."""

import ast
import re
import textwrap
from collections.abc import Iterator
from string import Template
from typing import Any

import numpy as np

from ego_py.kriging import KrigingModel
from ego_py.surrogate.export import contents
from ego_py.surrogate.model import Model
from ego_py.surrogate.standalone import Plain
from ego_py.surrogate.storage import portable_outputs

_OPERATORS: dict[type, str] = {
    ast.Add: "({} + {})",
    ast.Sub: "({} - {})",
    ast.Mult: "({} .* {})",
    ast.Div: "({} ./ {})",
}
_PLAIN = contents.Language(
    _OPERATORS | {ast.Pow: "({} .^ {})"}, {"min": "min({}, {})", "max": "max({}, {})"}, "NAME({})"
)
# As NumPy computes: where MATLAB would give a complex number or skip a NaN, these give NaN.
_REAL = contents.Language(
    _OPERATORS | {ast.Pow: "raised({}, {})"},
    {name: f"{name}(within({{}}, 0, Inf))" for name in ("sqrt", "log", "log2", "log10")}
    | {name: f"{name}(within({{}}, -1, 1))" for name in ("asin", "acos")}
    | {"min": "smaller({}, {})", "max": "(-smaller(-{}, -{}))"}
    | {"atan2": "atan2({}, {})", "round": "rounded({}, {})"},
    "NAME({})",
)
_WARP = ("weight", "spread_weight", "side", "power", "gap", "reach")
_KEYWORDS = (
    "break|case|catch|classdef|continue|else|elseif|end|for|function|global|if|otherwise|parfor|persistent|"
    "return|spmd|switch|try|while|do|until"
)


def source(model: Model | KrigingModel, name: str) -> str:
    d = len(model.lb) if isinstance(model, KrigingModel) else len(model.space.names)
    lines = [
        f"assert(size(X, 2) == {d} || (size(X, 1) == {d} && size(X, 2) == 1), 'X must have {d} column(s).');",
        f"x = reshape(double(X).', {d}, numel(X) / {d}).';",
    ]
    if isinstance(model, KrigingModel):
        lines.append(Template(contents.template("kriging.m")).substitute(_PLAIN.correlation(model)))
        lines += _struct("parameters", contents.kriging_parameters(model))
    else:
        lines += _averaged(model)
    code = "\n".join(lines)
    _check_name(name, code)
    help_lines = [
        "MU = NAME(X) or [MU, VARIANCE] = NAME(X), with a row for each design.".replace("NAME", name.upper())
    ]
    help_text = "".join(f"%   {line}".rstrip() + "\n" for line in help_lines + contents.heading(model, 1))
    signature = f"function [mu, variance] = {name}(X) %#codegen"
    return f"{signature}\n%{name.upper()} A surrogate model.\n{help_text}\n{code}"


def _check_name(name: str, code: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name) or re.fullmatch(_KEYWORDS, name):
        raise ValueError(f"{name!r} cannot name a MATLAB function: use a letter, then letters, digits or _")
    variables = re.findall(r"\w+", " ".join(re.findall(r"(?m)^(?:function \S+ = \w+\((?:.*)\)|.*? =)", code)))
    defined = re.findall(r"(?m)^function .* = (\w+)\(", code)
    if name in defined or (name not in variables and re.search(rf"(?<![\w.]){name}\(", code)):
        raise ValueError(f"{name!r} is a function that the exported model calls: choose another file name")


def _averaged(model: Model) -> Iterator[str]:
    outputs = portable_outputs(model)
    yield f"features = zeros(size(x, 1), {len(model.space.feature_owner)});"
    last = 0
    for i, variable in enumerate(contents.encodings(model.space), 1):
        value = f"x(:, {i})"
        if "codes" in variable:
            count, width = variable["codes"].shape
            yield f"assert(all(ismember({value}, 1:{count})), 'Column {i} must hold the numbers of labels.');"
            yield f"codes_{i} = {_matrix(variable['codes'])};"
            yield f"features(:, {last + 1}:{(last := last + width)}) = codes_{i}({value}, :);"
        elif "start" in variable:
            if "log_offset" in variable:
                value = f"log(max({value} + {variable['log_offset']!r}, {variable['log_floor']!r}))"
            last += 1
            yield f"features(:, {last}) = ({value} - {variable['start']!r}) / {variable['width']!r};"
    yield "% The mean alone is far quicker.\ndeviations = 2 * (nargout > 1);"
    yield f"mu = zeros(size(x, 1), {len(model.outputs)});\nvariance = zeros(size(mu));"
    for j in outputs:
        yield f"[mu(:, {j + 1}), variance(:, {j + 1})] = moments(output_{j + 1}(features, deviations));"
    yield from _formulas(model) if model.computed else ["end\n"]
    yield contents.template("model.m")
    functions = [line for j, output in outputs.items() for line in _output(f"output_{j + 1}", output)]
    for helper in ("remoteness", "aliased", "reopen"):
        if any(f"{helper}(" in line for line in functions):
            yield contents.template(f"{helper}.m")
    yield from functions


def _formulas(model: Model) -> Iterator[str]:
    tables, computed = contents.scenarios(model), _matrix(np.array([model.computed]) + 1)
    yield "% A formula has the uncertainty of its inputs, which fixed scenarios carry through it."
    yield f"scenarios = {_matrix(tables['scenarios'])};"
    yield f"results = zeros(size(scenarios, 1), size(x, 1) * {len(model.computed)});"
    yield "for s = 1:size(scenarios, 1)\n    shifts = scenarios(s, :) .* sqrt(variance);"
    yield "    shifts((scenarios(s, :) + zeros(size(mu))) == 0) = 0;"
    yield "    results(s, :) = reshape(formulas(x, mu + shifts), 1, size(results, 2));\nend"
    yield f"mu(:, {computed}) = reshape(results(1, :), size(x, 1), {len(model.computed)});"
    yield "results = sort(results, 1);"
    yield f"sd = {_matrix(tables['rank_weights'][None])} * results({_matrix(tables['ranks'][None] + 1)}, :);"
    yield f"variance(:, {computed}) = reshape(sd .^ 2, size(x, 1), {len(model.computed)});\nend\n"
    yield f"function values = formulas(x, y)\nvalues = zeros(size(x, 1), {len(model.computed)});"
    for k, code in enumerate(_REAL.formulas(model, "x(:, {})", "y(:, {})", 1), 1):
        yield f"values(:, {k}) = {code};"
    yield "values(~isfinite(values)) = NaN;\nend\n"
    yield contents.template("formulas.m")


def _output(name: str, output: Plain) -> Iterator[str]:
    """A function for the prediction between its lower and upper values, and then those that it calls."""
    yield f"function q = {name}(features, deviations)"
    if "constant" in output:
        yield f"q = repmat({_matrix(output['constant'])} + [-Inf, 0, Inf], size(features, 1), 1);\nend\n"
        return
    members, guides = output["members"], output["guides"]
    yield f"samples = {_matrix(output['x'])};\nsample_guides = {_matrix(output['guide_values'])};"
    yield f"guides = zeros(size(features, 1), {len(guides)});"
    for k, guide in enumerate(guides, 1):
        yield f"cheap = {name}_guide_{k}(features, 0);"
        yield f"guides(:, {k}) = (cheap(:, 2) - {guide['offset']!r}) / {guide['scale']!r};"
    yield f"z = zeros(size(features, 1), {len(members)});\nsd = zeros(size(z));"
    for k in range(1, len(members) + 1):
        arguments = "samples, sample_guides, features, guides, deviations"
        yield f"[z(:, {k}), sd(:, {k})] = process({name}_process_{k}(), {arguments});"
    if gaps := output.get("gaps"):
        remote = f"remoteness(features, samples, {gaps['start']!r}, {gaps['fade']!r})"
        yield f"if deviations > 0\n    sd = hypot(sd, {remote} * {_matrix(gaps['sd'][None])});\nend"
    if aliases := output.get("aliases"):
        yield f"terms = {_matrix(aliases['terms'])};\ncoefficients = {_matrix(aliases['coefficients'])};"
        yield f"sd = hypot(sd, aliased(features, terms, coefficients) * {_matrix(aliases['sd'][None])});"
    yield f"warps = {_matrix(np.array([[member[key] for key in _WARP] for member in members]))};"
    yield f"q = {output['low']!r} + {output['span']!r} * average(warps, z, sd, deviations);"
    yield from (f"q = reopen(q, {_matrix(knots)});" for knots in output["cliffs"])
    if output["sign"] < 0:
        yield "q = -fliplr(q);"
    yield "end\n"
    for k, member in enumerate(members, 1):
        fields = {key: value for key, value in contents.for_predicting(member).items() if key not in _WARP}
        products = member.get("products", 0.0)
        first, second = np.triu_indices(output["x"].shape[1] if products else 0, 1)
        fields |= {"products": products, "first": first + 1, "second": second + 1}
        yield from _struct(f"{name}_process_{k}", fields)
    for k, guide in enumerate(guides, 1):
        yield from _output(f"{name}_guide_{k}", guide)


def _struct(name: str, fields: Plain) -> list[str]:
    return [
        f"function p = {name}()",
        *(f"p.{key} = {_matrix(value)};" for key, value in fields.items()),
        "end\n",
    ]


def _matrix(value: Any) -> str:
    """A flat array is a column."""
    if np.ndim(value) == 0:
        return contents.number(value)
    if not value.size:
        return f"zeros{(*value.shape, 1)[:2]}"
    rows = [", ".join(map(repr, row)) for row in np.atleast_2d(value).tolist()]
    text = "\n    ".join(" ...\n    ".join(textwrap.wrap(row, 95, break_on_hyphens=False)) for row in rows)
    return f"[{text}].'" if value.ndim == 1 else f"[{text}]"
