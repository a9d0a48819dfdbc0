"""The designs that may be evaluated, seen as a unit cube."""

import copy
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ego_py.arrays import Array, Mask, as_count
from ego_py.messages import require_known
from ego_py.space import repeats
from ego_py.space.checks import Checks
from ego_py.space.constraints import Constraints
from ego_py.space.designs import latin_hypercube
from ego_py.space.earlier import widened
from ego_py.space.features import Features
from ego_py.space.mixtures import exact_sums
from ego_py.space.moves import Moves
from ego_py.space.points import named_points, read_points, read_value
from ego_py.space.polytope import Polytope
from ego_py.space.rounding import Precision, round_to
from ego_py.space.sampling import Sampler
from ego_py.space.scaling import Scaling
from ego_py.space.variables import Choice, Real, Variable, count_levels, describe_variable, read_bounds


class Space:
    """The variables and cheap constraints of a study, with which a method samples and checks points.

    Methods work on rows `u` of the unit cube, with a column for each free variable.

    Rows `x` hold the user's values, with a column for every variable and a Choice as the index of its label.
    Points are what users see: those rows, or mappings when `bounds` is a mapping.

    Parameters
    ----------
    bounds
        A list of `(low, high)`, `Real`, `Integer` or `Levels`, or a mapping from names to those or `Choice`.
        An array has a row for each variable, also when it is 2 by 2.
    cheap_constraints
        One or a list of: text such as `"2*a + b <= 10"`; a `Mixture`; a mapping with `A` and `b`, or `Aeq`
        and `beq`; SciPy's `LinearConstraint`; a function of a point that returns values <= 0, or True,
        where it is allowed; such a function of many points in `Vectorized`.
    """

    def __init__(self, bounds: Any, cheap_constraints: Any = None) -> None:
        self.named = isinstance(bounds, Mapping)
        self.declared = read_bounds(bounds)
        """The variables as `bounds` gives them."""
        self.variables = self.declared
        """The same, but a Choice also has the labels of earlier runs, after its own. Rows index these."""
        self.names = tuple(self.variables)
        """The names of the variables."""
        self.constraints = Constraints(cheap_constraints, self.variables)
        self.has_constraints = bool(self.constraints)
        self._spans = self.declared
        self._held: dict[str, float] = {}
        self._precision = {
            name: Precision(v.digits) for name, v in self.declared.items() if isinstance(v, Real) and v.digits
        }
        self._build()
        self._check_precision()

    def _build(self) -> None:
        """Work out the cube from `_spans`, which covers the earlier runs, `_held` and `_precision`."""
        axes, held = [], {}
        for index, (name, declared) in enumerate(self.declared.items()):
            is_fixed = count_levels(declared) == 1
            axes.append(self._spans[name] if is_fixed else declared)
            if is_fixed or name in self._held:
                held[index] = self._held.get(name, 0 if isinstance(declared, Choice) else declared.low)
        precision = {
            self.names.index(name): self._precision[name] for name in self.names if name in self._precision
        }
        self._scaling = scaling = Scaling(axes, held, precision)
        self.lower, self.upper = scaling.lower, scaling.upper
        self.free = scaling.free
        """(d,) the variable behind each column of the cube."""
        self.dimension = self.free.size
        self.levels = scaling.levels
        """(d,) how many values a column takes; 0 for a continuum."""
        self.held = scaling.held
        """(d,) the columns that are inputs of the model, but have one value in every proposal."""
        self.size = math.prod(scaling.counts) or None
        """How many designs there are, allowed or not; None for a continuum."""
        self.categorical = np.array([isinstance(v, Choice) for v in self.variables.values()])[self.free]
        positive = (scaling.low > 0) & ~scaling.log
        self.positive_ratio = scaling.high / np.where(positive, scaling.low, np.nan)
        """(d,) high / low of a linearly scaled number above zero; otherwise NaN."""
        counts = [len(v.labels) if isinstance(v, Choice) else 1 for v in self.variables.values()]
        self._features = Features(self.categorical, self.levels, np.array(counts)[self.free])
        self.feature_owner = self._features.owner
        """The column of the cube behind each of `features`."""
        self._polytope = Polytope(self.constraints, scaling)
        self._sampler = Sampler(self, scaling, self._polytope)
        self._checks = Checks(self.constraints, scaling, self.points)
        self._moves = Moves(self, scaling, self._checks)

    def describe(self) -> Any:
        """`bounds` as plain data."""
        fields = [describe_variable(variable) for variable in self.declared.values()]
        return dict(zip(self.names, fields, strict=True)) if self.named else fields

    def including(self, points: Iterable[Mapping[str, Any]]) -> "Space":
        """The same designs, in a cube that can also tell apart earlier runs made under other bounds.

        A fixed variable that has other values in `points` becomes a held column. A label that is no longer
        on offer is encoded outside the cube. If neither occurs, this space itself is returned.
        """
        points = list(points)
        spans = {name: widened(name, self.declared[name], v, points) for name, v in self._spans.items()}
        if spans == self._spans:
            return self
        variables = {name: v if isinstance(v, Choice) else self.declared[name] for name, v in spans.items()}
        return self._with(_spans=spans, variables=variables)

    def holding(self, values: Mapping[str, Any]) -> "Space":
        """The same cube, with these variables held. A number may be outside its bounds or between steps."""
        if not isinstance(values, Mapping):
            raise ValueError(f"fixed must be a mapping from names to values, got {values!r:.80}")
        held = {
            name: read_value(value, self._variable(name, "fixed"), f"{name!r} in fixed")
            for name, value in values.items()
        }
        return self._with(_held=self._held | held) if held else self

    def rounded(
        self, digits: Mapping[str, int] | None = None, decimals: Mapping[str, int] | None = None
    ) -> "Space":
        """The same cube, whose proposals have at most these significant digits, or decimals, by name.

        It admits the same designs. Labels and held values are left as they are.
        """
        limits = [
            (name, Precision(digits=as_count(n, "digits", least=1))) for name, n in (digits or {}).items()
        ]
        limits += [(name, Precision(decimals=int(n))) for name, n in (decimals or {}).items()]
        precision = dict(self._precision)
        for name, limit in limits:
            limit &= precision.get(name, Precision())
            if not isinstance(self._variable(name, "the rounding"), Choice) and limit != Precision():
                precision[name] = limit
        if precision == self._precision:
            return self
        space = self._with(_precision=precision)
        space._check_precision()
        return space

    def _with(self, **changes: Any) -> "Space":
        space = copy.copy(self)
        vars(space).update(changes)
        space._build()
        return space

    def _variable(self, name: str, where: str) -> Variable:
        require_known([name], self.names, f"{where} has an unknown variable")
        return self.declared[name]

    def _check_precision(self) -> None:
        for name, precision in self._precision.items():
            alone = Scaling([variable := self.declared[name]], {}, {})
            if alone.free.size:
                values = Scaling([variable], {}, {0: precision}).decode(np.linspace(0, 1, 1009)[:, None])
            else:
                values = round_to(alone.lower[None], precision.digits, precision.decimals)
            if not (fits := alone.contains(values)).all():
                raise ValueError(
                    f"{name!r} cannot be written with {precision}: that gives {values[~fits][0, 0]}, "
                    "which is not one of its values. Allow more digits, or change its bounds or step"
                )

    def rows(self, points: Any, name: str = "x") -> Array:
        """Checked rows x from one point or many. Errors call them `name`."""
        if not self.named and hasattr(points, "columns") and not set(self.names) & set(points.columns):
            points = points.to_numpy()
        return read_points(points, self.variables, name)

    def points(self, x: Array) -> Any:
        """A copy of the rows, or a list of mappings when the variables have names."""
        return named_points(x, self.variables) if self.named else x.copy()

    def plain_points(self, x: Array) -> list[Any]:
        """The same in lists and dicts, fit for JSON."""
        return named_points(x, self.variables) if self.named else list(x.tolist())

    def encode(self, x: Array) -> Array:
        """Rows u. Values outside the bounds land outside the cube."""
        return self._scaling.encode(x)

    def axis(self, column: int) -> dict[str, float]:
        """The numbers by which `encode` maps a variable to this column, for an exported model."""
        return self._scaling.axis(column)

    def decode(self, u: Array) -> Array:
        """Rows x, inside the bounds and on the levels."""
        x = self._scaling.decode(u)
        return exact_sums(x, self.constraints, self._scaling) if self.constraints.beq.size else x

    def relaxed(self, u: Array) -> tuple[Array, Array]:
        """Rows x whose numbers ignore levels and bounds, and the (m, d) derivative of each in its column."""
        x, slopes = self._scaling.relaxed(u)
        labels = self.free[self.categorical]
        x[:, labels] = np.rint(x[:, labels])
        return x, slopes

    def values_at(self, u: Array) -> Array:
        """Rows x of exactly these points, also outside the bounds, between levels or off a held value."""
        x, exact = self._scaling.decode(u), self._scaling.invert(u)
        # Where they agree but for rounding, the tidy value is the one that was meant.
        same = np.abs(self.encode(x) - u) < repeats.SAME_POINT / 100
        x[:, self.free] = np.where(same, x[:, self.free], np.where(self.categorical, np.rint(exact), exact))
        return x

    def in_the_box(self, uniform: Array) -> Array:
        """Rows that are uniform over the bounds and levels, whatever the cheap constraints say."""
        return self._scaling.to_levels(self._scaling.spread(uniform))

    def features(self, u: Array) -> Array:
        """Inputs for a model: a Choice becomes several columns, in which any two labels are about 1 apart."""
        return self._features(u)

    @property
    def equalities(self) -> tuple[Array, Array]:
        """(A, b) with A @ u == b, possibly with no rows."""
        return self._polytope.Aeq, self._polytope.beq

    def snap(self, u: Array) -> Array:
        """Rows clipped to the cube, projected onto the equalities and moved to the levels."""
        if self._polytope.beq.size:
            return self._polytope.snap(u)
        return self._scaling.to_levels(np.minimum(np.maximum(u, 0.0), 1.0))

    def violation(self, u: Array) -> Array:
        """(m, c) values of the cheap inequalities, <= 0 when met. Linear ones are in widths of the cube."""
        if not self.has_constraints:
            return np.empty((len(u), 0))
        return self._checks.violation(self.decode(u))

    def violation_with_gradient(self, u: Array) -> tuple[Array, Array]:
        """At one row: (c,) values of the cheap inequalities, and their (c, d) gradient.

        Between levels `violation` is flat. Here it is the line to the next level, which a search can follow.
        """
        return self._moves.violation_with_gradient(u)

    def allowed(self, u: Array) -> Mask:
        """Which rows meet the cheap constraints, on the values that would be evaluated."""
        if not self.has_constraints:
            return np.ones(len(u), dtype=bool)
        return self._checks.may_propose(self.decode(u))

    def admits(self, x: Array, *, as_run: bool = True) -> Mask:
        """Which designs lie in the space, give or take the rounding of typed numbers.

        Those `as_run` may also miss an equality by the error of weighing out its parts.
        """
        inside = self._scaling.contains(x)
        if self.has_constraints:
            inside[inside] = self._checks.admits(x[inside], as_run=as_run)
        return inside

    def pull_inside(self, u: Array, anchors: Array) -> Array:
        """Snapped rows, each that is not allowed moved toward its allowed anchor until it is.

        `anchors` has one row, or one for each row of u.
        """
        return self._moves.pull_inside(u, anchors)

    def neighbours(self, u: Array) -> Array:
        """Snapped rows, allowed or not, that are one jump from the row u, which no gradient would find.

        One variable has the next level or another label. Under rules that are not linear, variables also go
        to zero or a bound and others take their place, which is how a search moves between allowed subsets.
        """
        return self._moves.neighbours(u)

    def movable(self, u: Array) -> Mask:
        """(d,) the columns that a gradient search from the allowed row u may change.

        Those left out are held, are labels, or break a rule at the slightest move, as one more additive does.
        """
        return self._moves.movable(u)

    def is_new(self, u: Array, taken: Array) -> Mask:
        """Which rows of u are not among those taken."""
        return repeats.is_new(u, taken)

    def is_first(self, u: Array) -> Mask:
        """Which rows repeat no earlier row."""
        return repeats.is_first(u)

    def sample(self, n: int, rng: Any) -> Array:
        """Up to n random rows, snapped and allowed. They may repeat."""
        return self._sampler.sample(n, rng)

    def fill(self, n: int, taken: Array, rng: Any) -> Array:
        """Up to n allowed, new rows, far from each other and from those taken."""
        return self._sampler.fill(n, taken, rng) if n > 0 else np.empty((0, self.dimension))

    def is_used_up(self, taken: Array) -> bool:
        """Whether there are allowed designs, and every one of them is known to be among those taken."""
        return self._sampler.is_used_up(taken)

    def design(self, n: int, rng: Any) -> Array:
        """n allowed, distinct, space-filling rows; fewer if the space has no more."""
        u = np.empty((0, self.dimension))
        if n > 0 and self.dimension and not self._polytope.beq.size:
            u = self.snap(self._scaling.spread(latin_hypercube(n, self.dimension, rng, maximin=True)))
            u = u[self.allowed(u) & self.is_first(u)]
        return np.vstack([u, self.fill(n - len(u), u, rng)])
