"""The answers that a table's report opens with, in plain words."""

from dataclasses import dataclass

import numpy as np

from ego_py.kriging import CrossValidation
from ego_py.messages import counted, listed
from ego_py.tables import verdicts
from ego_py.tables.advice import Advice
from ego_py.tables.cells import as_text
from ego_py.tables.formats import shown, with_unit
from ego_py.tables.prospects import Prospect

_PREDICTS_WELL = 0.8
_WORTHWHILE = 0.01
"""An expected gain below this share of the results' range is not worth a run."""
_PRACTICALLY_NOTHING, _ABOUT_AS_LARGE = 0.05, 0.8
"""An input's effect as a share of the largest."""


@dataclass(frozen=True)
class Findings:
    advice: Advice
    checks: dict[str, CrossValidation]
    prospects: list[Prospect]

    @property
    def goals(self) -> list[str]:
        outputs = self.advice.result.outputs
        return [outputs.names[index] for index in outputs.objectives]

    def knows_little(self, name: str) -> bool:
        return name not in self.checks or not self.checks[name].q2 >= verdicts.KNOWS_LITTLE

    def rough(self, name: str, size: float) -> str:
        """A difference in an output, to two digits."""
        column = (table := self.advice.table)[name]
        if size < 1e-9 * np.nanmax(np.abs(table.rough_numbers(column))):
            return "next to nothing"
        number = as_text(float(f"{size:.2g}")).replace(".", table.written_mark)
        if column.unit == "%":
            return f"{number} percentage points"
        return f"{with_unit(column, number)} {column.heading_unit.strip('()[]')}".strip()

    def value(self, name: str, value: float, sd: float) -> str:
        """A prediction, to the place of its deviation's second digit or as the column has it."""
        places = 1 - int(np.floor(np.log10(sd))) if 0 < sd < np.inf else 15
        table = self.advice.table
        return shown(table[name], round(float(value), places) + 0.0, table.written_mark, exact=False)

    def interval(self, name: str, mean: float, sd: float) -> str:
        low, high = self.advice.setup.range_of(name)
        ends = (self.value(name, np.clip(mean + side * sd, low, high), sd) for side in (-2, 2))
        return " to ".join(dict.fromkeys(ends))

    def how_sure(self) -> list[str]:
        result, goal = self.advice.result, self.goals[0]
        sentences = []
        if result.feasible and len(self.goals) == 1 and result.noise:
            sentences.append(
                f"Runs at the same settings differ by about {self.rough(goal, result.noise)}, so one run "
                f"can be lucky. Allowing for that, these settings should give {goal} of about "
                f"{self.value(goal, result.estimate, result.estimate_sd)} on average, and very likely "
                f"{self.interval(goal, result.estimate, result.estimate_sd)}."
            )
        elif result.feasible:
            sentences.append(
                "These values were measured, not predicted. The table does not show that results vary at the "
                "same settings. If they can, repeat the best run before you rely on it."
            )
        for name, check in self.checks.items():
            quality = (
                "well" if check.q2 >= _PREDICTS_WELL else "poorly" if self.knows_little(name) else "roughly"
            )
            sizes = check.rmse_range if check.caveat else [check.rmse]
            miss = " to ".join(dict.fromkeys(self.rough(name, size) for size in sizes))
            if check.unexplored > 0 and not self.knows_little(name):
                quality += " near the runs"
            sentences.append(
                f"The settings predict {name} {quality}: judging by runs that were hidden and predicted from "
                f"the others, the prediction of a new run is typically off by {miss}. {check.caveat}".strip()
            )
        return sentences or ["There are too few results to tell."]

    def what_matters(self, name: str, effects: dict[str, float]) -> str:
        """`effects` are in falling order."""
        if self.knows_little(name) or not any(effects.values()):
            return f"The runs do not show yet what {name} depends on."
        (first, size), *others = effects.items()
        small = [other for other, effect in others if effect < _PRACTICALLY_NOTHING * size]
        sentence = f"{first} has the largest effect on {name}." if others else f"{name} depends on {first}."
        if rivals := [other for other, effect in others if effect > _ABOUT_AS_LARGE * size]:
            sentence = f"{listed([first, *rivals[:-1]])} and {rivals[-1]} have the largest effects on {name}."
        return f"{sentence} Little or no effect was found for {listed(small)}." if small else sentence

    def worth_more_runs(self) -> list[str]:
        advice, goal = self.advice, self.goals[0]
        if not advice.points:
            return ["Not within the present ranges: every allowed combination of settings has been run."]
        if not advice.has_model:
            return ["Yes. There are too few results to draw conclusions."]
        if not advice.result.feasible:
            return ["Yes. No run has met all the limits yet, and the next runs look for one that does."]
        if any(map(self.knows_little, self.goals)):
            return [
                "Yes, if the result matters: the runs so far do not show where the best settings are. "
                "Check first that nothing else changed between runs, since that can hide the effects."
            ]
        is_single = len(self.goals) == 1
        promising = max(self.prospects, key=lambda prospect: prospect.gain if is_single else prospect.chance)
        chance, gain = promising.chance, promising.gain

        values = advice.measured[:, advice.result.outputs.objectives[0]]
        if not is_single:
            is_worth, aim = chance >= 0.2, "of giving a new trade-off that no run so far beats"
        else:
            is_worth = bool(gain >= _WORTHWHILE * (np.nanmax(values) - np.nanmin(values)))
            aim = "of beating the best so far" + (" under today's conditions" if advice.today else "")
            aim += f", and if it does, by about {self.rough(goal, gain / chance)}" if gain > 0 else ""
        verdict = "Yes." if is_worth else "Probably not within the present ranges: little is left to gain."
        sentences = [f"{verdict} The most promising next run has a chance of {_odds(chance)} {aim}."]
        if edges := verdicts.at_edges(advice):
            sentences.append(f"Better results may lie beyond the range that was tried for {listed(edges)}.")
        if advice.runs.pending and not advice.setup.pick:
            sentences.append(f"Still under way: {counted(len(advice.runs.pending), 'run')}.")
        return sentences


def _odds(chance: float) -> str:
    if chance < 0.05:
        return "under 5%"
    return "over 90%" if chance > 0.9 else f"about {5 * round(20 * chance)}%"
