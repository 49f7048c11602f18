"""The level, power and time of `us.lp.independence` with confounders, beside its peers."""

import argparse
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from pipe_table import markdown
from scipy import stats

import unistat as us

RNG = np.random.default_rng(20264)
Effect = Callable[[np.ndarray, np.ndarray], np.ndarray]

# A column, from its confounders (a row for each) and its own normal noise. Both columns of a pair
# follow the same formula, which is the hardest case: the errors of the two fits then agree.
EFFECTS: dict[str, Effect] = {
    "no effect": lambda z, e: e,
    "lines": lambda z, e: z.sum(axis=0) + e,
    "lines, little noise": lambda z, e: z.sum(axis=0) + e / 5,
    "curves": lambda z, e: np.sin(2 * z[0]) + z[-1] ** 2 + np.abs(z[1:-1]).sum(axis=0) + e / 2,
    "a step": lambda z, e: 2 * (z[0] > 0.3) + np.tanh(z[-1]) + e,
    "interactions": lambda z, e: z[0] * z[-1] + np.sin(z[len(z) // 2]) * z[0] + e,
    "a wave in the sum": lambda z, e: np.cos(z.sum(axis=0) / len(z) ** 0.5 * 2) + e / 2,
    "changing spread": lambda z, e: z[-1] + e * np.exp(z[0] / 2),
    "all three": lambda z, e: np.sin(z).sum(axis=0) + z[0] * z[-1] + e * (0.5 + np.abs(z[0])),
    "changing skew": lambda z, e: z[-1] + np.tanh(z[0]) * (e**2 - 1) + e / 2,
    "lognormal": lambda z, e: np.exp(z[0] + z[-1] ** 2 / 3 + e),
    "binary": lambda z, e: z[0] * z[-1] + z.mean(axis=0) + e > 0.5,
    "rare events": lambda z, e: z[0] + e > 2.9,
    "counts": lambda z, e: RNG.poisson(np.exp(np.sin(z[0]) + z[-1] / 2)),
    "four labels": lambda z, e: np.digitize(z[0] + z[-1] ** 2 / 2 + e, [-1, 0, 1]).astype(str),
}
# What x's own noise u adds to y's, e.
PATTERNS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "line": lambda u, e, z: e + u / 6,
    "parabola": lambda u, e, z: e + u**2 / 6,
    "V": lambda u, e, z: e + np.abs(u) / 2.5,
    "threshold": lambda u, e, z: e + 0.5 * (u > 0.8),
    "sine": lambda u, e, z: e + np.sin(3 * u) / 2,
    "funnel": lambda u, e, z: e * np.exp(u / 6),
    "shared spread": lambda u, e, z: e * (0.7 + np.abs(u) / 2.5),
    "a slope that turns with z": lambda u, e, z: e + u * z[0] / 2,
}


def levels(columns: int, repeats: int) -> pd.DataFrame:
    """The share of pairs that is rejected, among columns that share only their confounders."""
    table = {}
    for count in (1, 2, 5):
        shares = np.zeros(len(EFFECTS))
        for _ in range(repeats):
            z = RNG.normal(size=(count, 1000))
            for place, effect in enumerate(EFFECTS.values()):
                frame = {k: effect(z, RNG.normal(size=1000)) for k in range(columns)}
                pairs = us.lp.screen(frame, given=z.T, progress=False)
                shares[place] += np.mean(pairs["pvalue"] <= 0.05) / repeats
        table[f"{count} confounder(s)"] = [f"{share:.1%}" for share in shares]
    return pd.DataFrame(table, index=list(EFFECTS))


def partial_spearman(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> float:
    inverse = np.linalg.inv(np.corrcoef(stats.rankdata(np.vstack([x, y, z]), axis=1)))
    r, free = inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1]), len(x) - 2 - len(z)
    return float(2 * stats.t.sf(abs(r) * np.sqrt(free / (1 - r**2)), free))


def kci(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> float:
    from causallearn.utils.cit import CIT

    return float(CIT(np.vstack([x, y, z]).T, "kci")(0, 1, list(range(2, len(z) + 2))))


TESTS = {
    "ours": lambda x, y, z: us.lp.independence(x, y, given=z.T).pvalue,
    "partial Spearman": partial_spearman,
    "KCI": kci,
}


def power(trials: int, n: int) -> pd.DataFrame:
    """Under straight effects of two confounders, where all three tests keep their level."""
    table = pd.DataFrame(0.0, list(PATTERNS), list(TESTS))
    for name, pattern in PATTERNS.items():
        for _ in range(trials):
            u, e, *rest = RNG.normal(size=(4, n))
            z = np.array(rest)
            x, y = z.sum(axis=0) / 2 + u, z[0] / 2 + pattern(u, e, z)
            table.loc[name] += [(test(x, y, z) <= 0.05) / trials for test in TESTS.values()]
    table.loc["**mean**"] = table.mean()
    return table


def times() -> pd.DataFrame:
    table = pd.DataFrame(index=["ours", "KCI"])
    for n, count in ((2000, 1), (2000, 5), (20_000, 1), (20_000, 5), (100_000, 5)):
        x, y, *z = RNG.normal(size=(count + 2, n))
        for name in table.index[: 2 if n == 2000 else 1]:
            start = time.process_time()
            TESTS[name](x, y, np.array(z))
            table.loc[name, f"n = {n:,}, {count} given"] = f"{time.process_time() - start:.2f}"
    return table.fillna("")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--columns", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--trials", type=int, default=40)
    options = parser.parse_args()
    parts = {
        "Rejected when only the confounders link x and y, n = 1,000": levels(
            options.columns, options.repeats
        ),
        "Power with two confounders, n = 400": power(options.trials, 400),
        "CPU seconds on one thread": times(),
    }
    head = (
        f"Tests are at the 5% level. "
        f"A share rejected is over all pairs of {options.columns} columns with one formula in the "
        f"confounders. A power is over {options.trials} samples. KCI is causal-learn's."
    )
    sections = [f"## {k}\n\n{markdown(v.reset_index(names='case'))}" for k, v in parts.items()]
    print(head, *sections, sep="\n\n")
