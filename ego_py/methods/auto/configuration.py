"""The constants that shape the default method's search. They are no options: only benchmarks vary them."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ego_py.gp.family import Family
from ego_py.gp.kernels import QuadraticTrend
from ego_py.methods.auto.acquisitions import Acquisition, ExpectedImprovement


@dataclass(frozen=True)
class Tactic:
    """How one kind of step weighs what the models do not know."""

    sd_factor: float
    """On the predicted deviations."""
    sd_factor_if_pending: float
    """Beside pending points, a step with a very small factor would all but repeat one of them."""
    follows_constraints: bool
    """Whether predicted constraints are limits to move along. A probability alone seldom lands on one."""
    success_power: float
    """Of the probability that the evaluation succeeds. At 1, exploiting keeps trying just past a cliff."""
    widening_share: float = 0.0
    """Of the steps that try to extend a front rather than fill it in."""
    gap: float = 0.0
    """In the cube, from every other run. Without it, runs crowd at the best point or where runs fail."""
    prefers_unrun: bool = False
    """Whether it takes a design that has not been run, once half the runs are repeats."""


@dataclass(frozen=True)
class Configuration:
    family: Family = field(default_factory=Family)
    constrained_trend: QuadraticTrend = field(default_factory=lambda: QuadraticTrend(slope_weight=4))
    """A model that expects straight slopes steps further, and so reaches the active constraints sooner."""
    acquisition: Callable[[float], Acquisition] = ExpectedImprovement
    """For one objective, from the value to beat."""
    exploit: Tactic = Tactic(0.4, 0.8, follows_constraints=True, success_power=3)
    explore: Tactic = Tactic(
        1.4, 1.4, follows_constraints=False, success_power=1, gap=0.04, prefers_unrun=True
    )
    explore_front: Tactic = Tactic(0.8, 0.8, follows_constraints=False, success_power=1, widening_share=0.5)
    """Spreading along a front explores by itself, so its factor is smaller."""

    start_width: float = 0.7
    """The share of each range that the starting design spans. A point at a wall informs on one side only."""
    patience: int = 2
    """Exploiting steps without progress before one that explores."""
    elsewhere: float = 0.1
    """Gains are measured against the best point's lead over all that are this far from it in the cube."""
    progress: float = 1e-4
    """The share of that lead that counts as progress."""
    converged: float = 1e-6
    """The share of that lead below which an expected gain is not worth an evaluation."""
    recheck: int = 4
    """A converged point is looked at again after this many more samples, in case its model was wrong."""

    most_samples: int = 400
    """In one fit, which costs the cube of this."""
    most_rounds: int = 12
    """Of model selection in one step."""
    most_candidates: int = 60
    """Tried in one step for all outputs together, counted as models of `most_samples` samples."""
    neighbours_per_variable: int = 7
    more_neighbours: int = 5
    trust_width: float = 0.5
    """Half the width of the trust region, as a share of the furthest neighbour's distance."""
    candidates: int = 200
    leaders: int = 5
    """How many of the best points an exploring step scatters candidates around."""
    least_success: float = 0.05
    """The probability of success below which a point is not worth an evaluation."""

    noisy_margin: float = 1.0
    """Under noise, a design counts as feasible only if it is predicted to be by this many deviations."""
    noise_check_from: int = 12
    """With fewer samples, a nugget says too little to suspect noise."""
    suspect_share: float = 1e-4
    """A nugget below this share of the variance is taken for the model's own imperfection."""
    noisy_share: float = 0.1
    """Above this share, the best point's neighbours differ mostly by chance, and no local model is used."""
