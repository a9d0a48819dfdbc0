"""Whether a change to the default method saves evaluations, by paired runs on the same instances and seeds.

python benchmarks/evaluations/paired.py single rough --change patience=3 explore.sd_factor=1.0
python benchmarks/evaluations/paired.py single --change patience=3 --first 1000   # confirm on others
python benchmarks/evaluations/paired.py single --screen patience=3 trust_width=1.0 start_width=1.0

A screen measures each change as precisely as a run of its own would, in the time of one. Each instance
is run with a random half of the changes, and again with the other half.

For a change to the code, keep the runs from before it with --log, and name the new ones with --label.
"""

import argparse
import ast
from dataclasses import replace
from functools import partial
from pathlib import Path

import measure
import numpy as np
import run
from contenders import run_ego_py
from instances import KINDS

from ego_py.methods.auto.configuration import Configuration
from ego_py.methods.auto.method import BlackBox

_LEVELS = 20
# A run that never reaches a level is charged this many budgets for it.
_UNREACHED = 1.5


def changed(settings, path, value):
    name, _, rest = path.partition(".")
    return replace(settings, **{name: changed(getattr(settings, name), rest, value) if rest else value})


def contender(changes):
    configuration = Configuration()
    for path, value in (change.split("=") for change in changes):
        configuration = changed(configuration, path, ast.literal_eval(value))
    return partial(run_ego_py, method=type("Variant", (BlackBox,), {"_configuration": configuration})())


def log_saving(ours, theirs):
    """The mean of ln(their evaluations over ours) to many levels, which varies less than that to one level.

    The levels run from where both stand after a quarter of the budget to the better final regret.
    """
    # Under noise a run can fall back, so a level counts once it is kept.
    curves = np.maximum.accumulate(np.array([ours, theirs])[:, ::-1], axis=1)[:, ::-1]
    early = curves[:, len(ours) // 4 :]
    if not (reached := early[early < 1e200]).size:
        return 0.0
    levels = np.geomspace(reached.max(), reached.min(), _LEVELS) * (1 + 1e-9)
    missing = (curves[:, None] > levels[:, None]).sum(axis=2)
    needed = np.where(missing == len(ours), _UNREACHED * len(ours), missing + 1)
    return float(np.log(needed[1] / needed[0]).mean())


def compare(cases, first, pairs, tools, log):
    """For each case, ln of the saving, accuracy and CPU ratio of its pair's first tool over the second."""
    jobs = [(name, tool, seed) for seed, name in enumerate(cases, first) for tool in pairs[name]]
    runs, rows = run.collect(cases, tools, jobs, log), []
    for name, case in cases.items():
        ours, theirs = (runs[name][tool][0] for tool in pairs[name])
        curves = measure.curve(ours, case), measure.curve(theirs, case)
        rows.append([log_saving(*curves), *np.log([measure.accuracy(*curves), ours["ms"] / theirs["ms"]])])
    return rows


def screen(cases, first, changes):
    """Each case's pair of tools, those tools by label, and +1 or -1 for the one that has each change."""
    pairs, tools, signs = {}, {}, []
    for seed, name in enumerate(cases, first):
        signs.append(np.random.default_rng([seed, 2]).choice([-1, 1], len(changes)))
        halves = [[c for c, sign in zip(changes, signs[-1], strict=True) if sign == side] for side in (1, -1)]
        pairs[name] = [" ".join(half) or "unchanged" for half in halves]
        tools.update(zip(pairs[name], map(contender, halves), strict=True))
    return pairs, tools, signs


def print_effects(labels, what, rows, signs):
    """By least squares, which for one change is the mean."""
    rows, signs = np.array(rows), np.array(signs, dtype=float)
    effects = np.linalg.lstsq(signs, rows, rcond=None)[0]
    variance = ((rows - signs @ effects) ** 2).sum(axis=0) / (len(rows) - len(labels))
    errors = np.sqrt(np.outer(np.linalg.inv(signs.T @ signs).diagonal(), variance))
    for label, (saving, accuracy, cpu), error in zip(labels, np.exp(effects), errors, strict=True):
        print(
            f"{label}, {len(rows)} {what}: saving {saving:.3f} ± {error[0]:.3f}, "
            f"accuracy {accuracy:.2f} ± {error[1]:.2f}, CPU {cpu:.2f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="+", choices=KINDS)
    changes = parser.add_mutually_exclusive_group()
    changes.add_argument("--change", nargs="*", default=[], help="fields of the Configuration")
    changes.add_argument("--screen", nargs="+", help="the same, with a result for each")
    parser.add_argument("--first", type=int, default=0, help="the number of the first instance")
    parser.add_argument("--count", type=int, default=120, help="instances of each kind")
    parser.add_argument("--log", type=Path, help="keep the runs here, and skip those already in it")
    parser.add_argument("--label", help="of the changed runs in the log")
    parser.add_argument("--against", default="unchanged", help="the label of the runs to compare with")
    args = parser.parse_args()
    labels, all_rows, all_signs = args.screen or [args.label or " ".join(args.change)], [], []
    if args.count <= 2 * len(labels):
        parser.error("--count must be over twice the number of results")
    for kind in args.kinds:
        cases = {f"{kind}{i}": KINDS[kind](i) for i in range(args.first, args.first + args.count)}
        if args.screen:
            pairs, tools, signs = screen(cases, args.first, args.screen)
        else:
            pairs, signs = dict.fromkeys(cases, (labels[0], args.against)), [[1]] * len(cases)
            tools = {args.against: contender([]), labels[0]: contender(args.change)}
        rows = compare(cases, args.first, pairs, tools, args.log)
        print_effects(labels, kind, rows, signs)
        all_rows, all_signs = all_rows + rows, all_signs + signs
    if len(args.kinds) > 1:
        print_effects(labels, "in all", all_rows, all_signs)


if __name__ == "__main__":
    main()
