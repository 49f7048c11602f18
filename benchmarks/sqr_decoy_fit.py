"""Fit the decoys' parameters, which the paper does not give, to its Table 2.

    python benchmarks/sqr_decoy_fit.py [DECOY ...]

The results are the "table 2" presets, which notebooks/04_decoys judges on other random numbers.
Takes about a minute for each decoy, and 1 GB.
"""

import sys

import numpy as np
from scipy.optimize import minimize

import unistat as us

TRIALS = {5_000: 1500, 20_000: 1000, 100_000: 400}
SCORES = ["VAR", "S4", "CS"]
STARTS: dict[str, dict[str, float]] = {
    "dimple": {"amplitude": 0.005, "sigma": 0.006},
    "pulse": {"amplitude": 0.0035, "sigma": 0.016},
    "wavelet": {"amplitude": 0.0045, "sigma": 0.03, "m": 60},
    "sine": {"amplitude": 0.0016, "m": 85},
}


def main(names: list[str]) -> None:
    samples = {n: us.sqr.surd(n, trials, rng=[2019, n]) for n, trials in TRIALS.items()}
    genuine = {n: us.sqr.scores(r, SCORES) for n, r in samples.items()}

    def misses(name: str, parameters: dict[str, float]) -> np.ndarray:
        decoy, aucs = us.sqr.decoy(name, **parameters), []
        for n, r in samples.items():
            scored = [us.sqr.scores(decoy(rows), SCORES) for rows in np.split(r, len(r) // 2)]
            for score in SCORES:
                values = np.concatenate([part[score] for part in scored])
                aucs.append(us.sqr.roc(abs(genuine[n][score]), abs(values)).auc)
        return np.array(aucs) - us.sqr.published_aucs()[name].to_numpy()

    def at(name: str, point: np.ndarray) -> dict[str, float]:
        values = dict(zip(STARTS[name], np.exp(point).tolist(), strict=True))
        return {key: round(v) if key == "m" else float(f"{v:.3g}") for key, v in values.items()}

    def cost(point: np.ndarray, name: str) -> float:
        try:
            return float(np.sum(misses(name, at(name, point)) ** 4))
        except ValueError:  # a negative density
            return 1.0

    print("| decoy | parameters | largest AUC error |\n| --- | --- | --- |")
    for name in names:
        start = np.log(list(STARTS[name].values()))
        simplex = start + np.vstack([np.zeros(len(start)), 0.2 * np.eye(len(start))])
        options = {"initial_simplex": simplex, "maxfev": 22 * len(start)}
        best = at(name, minimize(cost, start, (name,), method="Nelder-Mead", options=options).x)
        print(f"| {name} | {best} | {np.abs(misses(name, best)).max():.3f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(STARTS))
