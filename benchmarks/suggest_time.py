"""CPU seconds that the `ego-py` command takes from start to end, on tables of several sizes.

python benchmarks/suggest_time.py
"""

import tempfile
from pathlib import Path

import numpy as np
from features import command_seconds

SIZES = ((100, 6), (1000, 10), (5000, 8))
REPEATS = 3


def cpu_seconds(*arguments: str) -> float:
    return float(np.median([command_seconds(*arguments) for _ in range(REPEATS)]))


def write_table(path: Path, rows: int, inputs: int) -> None:
    rng = np.random.default_rng(0)
    x = rng.random((rows, inputs))
    y = np.sin(3 * x).sum(axis=1) + 0.05 * rng.normal(size=rows)
    header = ",".join([*(f"p{i}" for i in range(inputs)), "y"])
    np.savetxt(path, np.column_stack([x, y]), fmt="%.4f", delimiter=",", header=header, comments="")


def main() -> None:
    print(f"--help: {cpu_seconds('--help'):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        for rows, inputs in SIZES:
            write_table(path := Path(folder, "runs.csv"), rows, inputs)
            names = ",".join(f"p{i}" for i in range(inputs))
            seconds = cpu_seconds("suggest", str(path), "--maximize", "y", "-n", "4", "--inputs", names)
            print(f"suggest -n 4, {rows} rows, {inputs} inputs: {seconds:.1f} s", flush=True)
            print(f"report on the same: {cpu_seconds('report', str(path)):.1f} s", flush=True)


if __name__ == "__main__":
    main()
