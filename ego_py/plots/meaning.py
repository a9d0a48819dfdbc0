"""What a study means, in sentences and one table for the report."""

from typing import Any

import numpy as np

from ego_py.study import Result
from ego_py.surrogate import sobol_indices

_MOST_RESTRAINTS, _MOST_VARIABLES = 5, 12


def outlook(result: Result) -> list[str]:
    """Whether more runs are worth it, and what holds the best design back."""
    # The surrogate sees a calibration's misfit as one number, and knows less than the fit's own section.
    if result.fit is not None or np.isnan(result.expected_gain):
        return []
    objective = result.outputs[result.outputs.objectives[0]]
    gain = f"{result.expected_gain:.2g} {objective.unit}".strip()
    sentences = [f"The most promising next run is expected to improve {objective.name} by {gain}."]
    restraints = list(map(str, result.restraints[:_MOST_RESTRAINTS]))
    return sentences + (restraints or ["The model shows no bound or limit that holds the best design back."])


def shares_of_variance(result: Result, outputs: list[int]) -> dict[int, list[list[Any]]]:
    """For each of these outputs, a row for each variable that matters most: alone, and with interactions."""
    if not outputs or (~result.space.held).sum() < 2:
        return {}
    found = sobol_indices(result.model)
    parts = (found.first_order, found.first_order_sd, found.total_order, found.total_order_sd)
    first, first_sd, total, total_sd = map(np.atleast_2d, parts)
    varied = result.space.free[~result.space.held]
    return {
        j: [
            [found.variables[i], _percent(first[j, i], first_sd[j, i]), _percent(total[j, i], total_sd[j, i])]
            for i in varied[np.argsort(-total[j, varied], kind="stable")][:_MOST_VARIABLES]
        ]
        for j in outputs
    }


def _percent(share: float, sd: float) -> str:
    return f"{share:.0%} ± {max(sd, 0.01):.0%}"
