"""CPU time of each feature through each interface: `python benchmarks/features.py [--only TEXT] [RUNS ...]`.

The study has 6 variables, a goal and a limit. A command, and Octave with its worker, are timed as whole
processes, so their figures include starting up.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import psutil
from scipy.io import savemat

import ego_py
from ego_py import plots

BOUNDS = dict.fromkeys("abcdef", (1, 3))
OUTPUTS = {"cost": "minimize", "load": {"at_most": 0.2}}
TIMES = np.linspace(0, 2, 200)
FURTHER_RUNS = 10
SOLVER = """import json, math
a, b, c, d, e, f = json.load(open("inputs.json")).values()
print(a + b + c + d + e + f + math.sin(3 * a * b), 1 / (c * d * e * f) + 0.1)
"""
STUDY_FILE = f"""max_evals = {FURTHER_RUNS}
seed = 1
earlier_runs = "runs.csv"
variables = {{ {", ".join(f"{name} = [1, 3]" for name in BOUNDS)} }}
outputs = {{ cost = "minimize", load = {{ at_most = 0.2 }} }}
command = {{ run = [{json.dumps(sys.executable)}, "-S", "solver.py"], files = ["solver.py"] }}
"""
IN_OCTAVE = """
load runs.mat; lb = ones(1, 6); ub = 3 * lb; designs = repmat(X, 1e4 / rows(X), 1);
limited = struct('at_most', 0.2);
outputs = struct('cost', 'minimize', 'load', limited);
study = @(varargin) egopy.Optimizer(lb, ub, 'seed', 1, 'outputs', varargin{:});
told = @(outputs, varargin) study(outputs, 'x0', X, 'y0', Y, varargin{:});
fun = @(x) [sum(x) + sin(3 * x(1) * x(2)), 1 / prod(x(3:6)) + 0.1];
"""


class Feature(NamedTuple):
    name: str
    python: Callable[[], object]
    octave: str = ""
    command: str = ""


def simulate(x):
    return np.column_stack([x.sum(axis=1) + np.sin(3 * x[:, 0] * x[:, 1]), 1 / x[:, 2:].prod(axis=1) + 0.1])


def gradients(x):
    return np.stack([(simulate(x + 1e-6 * e) - simulate(x - 1e-6 * e)) / 2e-6 for e in np.eye(6)], axis=2)


def curves(x):
    drift = x[:, 4:] @ [TIMES, TIMES**2]
    return x[:, :1] * np.exp(-x[:, 1:2] * TIMES) * np.cos(x[:, 2:3] * TIMES + x[:, 3:4]) + drift


def write_inputs(x, y):
    np.savetxt("runs.csv", np.hstack([x, y]), delimiter=",", header="a,b,c,d,e,f,cost,load", comments="")
    np.savetxt("designs.csv", np.resize(x, (10_000, 6)), delimiter=",", header="a,b,c,d,e,f", comments="")
    coarse, target = 1.1 * simulate(x[:, ::-1]), curves(np.full((1, 6), 1.7))
    savemat("runs.mat", {"X": x, "Y": y, "G": gradients(x).T, "C": curves(x), "Z": coarse, "target": target})
    Path("solver.py").write_text(SOLVER)
    Path("solver.toml").write_text(STUDY_FILE)
    return coarse, target[0]


def features(x, y):
    """What a feature's Python needs is made before it is given, and is not timed."""
    coarse, target = write_inputs(x, y)

    def study(journal, outputs=OUTPUTS, y=y, jac=None, **more):
        """Two alike: one in memory, and one as a journal for the command line."""
        for path in (f"{journal}.journal", False):
            with ego_py.Optimizer(
                BOUNDS, outputs=outputs, jac=jac is not None, seed=1, journal=path, **more
            ) as optimizer:
                optimizer.tell(x, y, jac=jac, fidelity="fine" if "fidelities" in more else None)
        return optimizer

    def ask(name, octave, **arguments):
        journal = "".join(filter(str.isalpha, name))
        return Feature(
            name, study(journal, **arguments).ask, f"{octave}; opt.ask()", f"ask {journal}.journal"
        )

    yield ask("ask", "opt = told(outputs)")
    yield ask(
        "ask, with a formula",
        "outputs.price = struct('formula', 'cost * x1', 'at_most', 20); opt = told(outputs)",
        outputs=OUTPUTS | {"price": {"formula": "cost * a", "at_most": 20}},
    )
    yield ask(
        "ask, with gradients", "opt = study(outputs, 'jac', true); opt.tell(X, Y, 'jac', G)", jac=gradients(x)
    )
    yield ask(
        "ask, with a coarse model",
        "coarse = struct('cost', 0.1, 'x0', fliplr(X), 'y0', Z);"
        "opt = told(outputs, 'fidelities', struct('coarse', coarse, 'fine', 1))",
        fidelities={"coarse": {"cost": 0.1, "x0": x[:, ::-1], "y0": coarse}, "fine": 1},
    )
    yield ask(
        "ask, for a curve of 200 points",
        "opt = study(struct('curve', struct('goal', 'match', 'target', target)), 'x0', X, 'y0', C)",
        outputs={"curve": {"goal": "match", "target": target}},
        y=[{"curve": row} for row in curves(x)],
    )
    yield ask(
        "ask, with tolerances",
        "opt = told(outputs, 'scatter', struct('x3', 0.05), 'required_share', 0.99)",
        scatter={"c": 0.05},
        required_share=0.99,
    )
    goals = {"cost": "minimize", "load": "minimize"}
    yield ask("ask, with two goals", "outputs.load = 'minimize'; opt = told(outputs)", outputs=goals)
    learned = dict.fromkeys(OUTPUTS, "learn")
    yield ask("ask, to learn", "opt = told(struct('cost', 'learn', 'load', 'learn'))", outputs=learned)
    further = {"outputs": OUTPUTS, "x0": x, "y0": y, "max_evals": FURTHER_RUNS, "seed": 1, "journal": False}
    yield Feature(
        f"{FURTHER_RUNS} more runs of a study",
        lambda: ego_py.minimize(lambda p: simulate(np.array([list(p.values())]))[0], BOUNDS, **further),
        f"egopy.minimize(fun, told(outputs), 'max_evals', {FURTHER_RUNS})",
        "run solver.toml",
    )
    yield Feature(
        "suggest, from a table",
        lambda: ego_py.suggest(
            "runs.csv", inputs=BOUNDS.keys(), minimize="cost", limits="load<=0.2", quiet=True
        ),
        command="suggest runs.csv --inputs a,b,c,d,e,f --minimize cost --limit load<=0.2",
    )

    def result():
        return ego_py.load_result("ask.journal")

    yield Feature("the best run so far", lambda: result().x, "told(outputs).result()", "status ask.journal")
    yield Feature(
        "export the runs",
        lambda: ego_py.export_history(result(), "python.xlsx"),
        command="export ask.journal command.xlsx",
    )
    fit = "model = egopy.fit_surrogate(X, Y, lb, ub); "
    yield Feature(
        "fit a surrogate, and predict 10,000 designs",
        lambda: ego_py.fit_surrogate(x, y, BOUNDS).predict(np.resize(x, (10_000, 6))),
        f"{fit}[mu, variance] = egopy.predict(model, designs)",
        "predict ask.journal designs.csv",
    )
    yield Feature(
        "fit a surrogate, and export it",
        lambda: ego_py.export_model(ego_py.fit_surrogate(x, y, BOUNDS), "from_python.m"),
        f"{fit}egopy.export_model(model, 'from_octave.m')",
    )
    yield Feature(
        "fit a surrogate, and find its Sobol' indices",
        lambda: ego_py.sobol_indices(ego_py.fit_surrogate(x, y, BOUNDS)),
        f"{fit}egopy.sobol_indices(model)",
    )
    yield Feature(
        "`kriging_fit`, and predict 10,000 designs",
        lambda: ego_py.kriging_predict(
            ego_py.kriging_fit(x, y[:, 0], [1] * 6, [3] * 6), np.resize(x, (10_000, 6))
        ),
        "[mu, variance] = egopy.kriging_predict(egopy.kriging_fit(X, Y(:, 1), lb, ub), designs)",
    )
    yield Feature(
        "report",
        lambda: plots.write_report(result(), "python.html"),
        "told(outputs).report('octave.html')",
        "report ask.journal",
    )


def process_seconds(command):
    """Octave does not wait for its worker, so that is found by its environment while Octave waits."""
    before, env = os.times(), os.environ | {"EGO_PY_PYTHON": sys.executable, "BENCHMARK": str(Path.cwd())}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=env, **pipes) as process:
        workers = 0.0
        if b"ready\n" in iter(process.stdout.readline, b""):
            for each in psutil.process_iter(["environ", "cpu_times"]):
                is_ours = (each.info["environ"] or {}).get("BENCHMARK") == env["BENCHMARK"]
                if is_ours and each.pid != process.pid:
                    workers += sum(each.info["cpu_times"][:2])
        errors = process.communicate(b"\n")[1]
    assert process.returncode == 0, errors.decode()
    return sum(os.times()[2:4]) - sum(before[2:4]) + workers


def command_seconds(*arguments):
    """Windows does not report the time of child processes."""
    return process_seconds([sys.executable, "-m", "ego_py", *arguments])


def octave_seconds(code):
    octave = ["octave-cli", "--quiet", "--norc", f"--path={Path(ego_py.matlab.__file__).parent}", "--eval"]
    return process_seconds([*octave, f"{IN_OCTAVE}{code}; disp('ready'); fflush(stdout); fgetl(stdin);"])


def measure(runs, only):
    x = 1 + 2 * ego_py.latin_hypercube(runs, 6, 1)
    for name, python, octave, command in features(x, simulate(x)):
        if only in name:
            start = time.process_time()
            python()
            times = [time.process_time() - start, octave and octave_seconds(octave)]
            times.append(command and command_seconds(*command.split()))
            print(runs, name, *(seconds and f"{seconds:.2f}" for seconds in times), file=sys.stderr)
            yield name, times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="*", default=[50, 500], help="each must divide 10,000")
    parser.add_argument("--only", default="", help="only the features whose name has this text")
    options, tables = parser.parse_args(), []
    for runs in options.runs:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            tables.append(dict(measure(runs, options.only)))
    headings = [f"{runs} runs: Python | Octave | command" for runs in options.runs]
    print(f"| | {' | '.join(headings)} |\n|---|" + "--:|" * 3 * len(tables))
    for name in tables[0]:
        cells = ["" if seconds == "" else f"{seconds:.2f}" for table in tables for seconds in table[name]]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
