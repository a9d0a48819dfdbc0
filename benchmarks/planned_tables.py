"""The users' model on fresh points, after factorial and other planned tables.

python benchmarks/planned_tables.py
"""

import numpy as np
from surrogate import FRESH, measure
from surrogate_functions import CHECKING


def grid(levels, d):
    return np.indices([levels] * d).reshape(d, -1).T / (levels - 1)


def one_at_a_time(levels, d):
    return np.vstack([0.5 + np.outer(np.linspace(-0.5, 0.5, levels), axis) for axis in np.eye(d)])


def tables(d):
    yield from (grid(levels, d) for levels in (2, 3, 4, 5) if 8 <= levels**d <= 130)
    yield one_at_a_time(5, d)
    if d <= 5:
        yield np.vstack([grid(2, d), one_at_a_time(3, d)])


def main():
    rows = []
    for function, bounds in CHECKING.values():
        low, high = np.array(bounds, float).T
        fresh = np.random.default_rng(0).uniform(low, high, (FRESH, len(bounds)))
        case = {"bounds": bounds, "fresh": fresh, "truth": np.array([function(*row) for row in fresh])}
        for u in tables(len(bounds)):
            x = low + (high - low) * np.unique(u, axis=0)
            rows.append(measure(case | {"x": x, "y": [function(*row) for row in x], "peers": [1.0]}))
    _, _, held, ratio, _, _, shown, true, _ = np.transpose(rows)
    print(
        f"Of {len(rows)}: 2 sd under 85% in {sum(held < 0.85)} (least {held.min():.0%}), "
        f"rmse over the true error {np.median(ratio):.2f}, "
        f"Q² as shown too high by 0.15 in {sum(shown > true + 0.15)}"
    )


if __name__ == "__main__":
    main()
