"""Fit the parameters of all six decoys, which the paper does not give, to its Table 2.

    python benchmarks/sqr_decoy_fit.py [DECOY ...]

Each decoy's nine AUCs are fitted by least squares, with the paper's own corrections. The results
are the "table 2" presets, which notebooks/04_decoys judges on other random numbers. It takes
about four CPU minutes, and 1.2 GB.
"""

import sys
from functools import cache, partial

import numpy as np
from scipy.optimize import approx_fprime, least_squares

import unistat as us

HEAD = """Least squares on each decoy's nine AUCs, with 3,000, 1,500 and 700 trials at 5,000,
20,000 and 100,000 points. The errors are on those same trials.

| decoy | parameters | largest AUC error |
| --- | --- | --- |"""
TRIALS = {5_000: 3000, 20_000: 1500, 100_000: 700}
# Each parameter's starting value, and the step of its finite differences.
STARTS: dict[str, dict[str, tuple[float, float]]] = {
    "dimple": {"amplitude": (0.005, 0.0002), "sigma": (0.007, 0.0004)},
    "pulse": {"amplitude": (0.0035, 0.0002), "sigma": (0.015, 0.001)},
    "wavelet": {"amplitude": (0.0045, 0.0002), "sigma": (0.03, 0.002), "m": (56, 4)},
    "sine": {"amplitude": (0.0016, 0.00005), "m": (80, 4)},
    "beta": {"alpha": (0.97, 0.002), "beta": (0.985, 0.002)},
    "reduced": {"p": (0.7, 0.01)},
}
scores = partial(us.sqr.scores, names=["VAR", "S4", "CS"], corrections="published")


def main(names: list[str]) -> None:
    samples = {n: us.sqr.surd(n, trials, rng=[2019, n]) for n, trials in TRIALS.items()}
    genuine = {n: scores(r) for n, r in samples.items()}

    @cache
    def misses(name: str, values: tuple[float, ...]) -> np.ndarray:
        decoy, aucs = us.sqr.decoy(name, **dict(zip(STARTS[name], values, strict=True))), []
        for n, r in samples.items():
            scored = [scores(decoy(rows)) for rows in np.array_split(r, r.size // 100_000)]
            for score, plain in genuine[n].items():
                disturbed = np.concatenate([part[score] for part in scored])
                aucs.append(us.sqr.roc(abs(plain), abs(disturbed)).auc)
        return np.array(aucs) - us.sqr.published_aucs()[name].to_numpy()

    def values_at(steps: np.ndarray, name: str) -> tuple[float, ...]:
        start, step = np.transpose(list(STARTS[name].values()))
        values = zip(STARTS[name], (start + step * steps).tolist(), strict=True)
        return tuple(round(v) if key == "m" else float(f"{v:.4g}") for key, v in values)

    def residuals(steps: np.ndarray, name: str) -> np.ndarray:
        try:
            return misses(name, values_at(steps, name)).copy()
        except ValueError:  # a negative density
            return np.ones(9)

    def slopes(steps: np.ndarray, name: str) -> np.ndarray:
        return approx_fprime(steps, residuals, 1.0, name)

    print(HEAD)
    for name in names:
        origin = np.zeros(len(STARTS[name]))
        fit = least_squares(residuals, origin, slopes, ftol=0.01, max_nfev=7, args=(name,))
        best = dict(zip(STARTS[name], values_at(fit.x, name), strict=True))
        print(f"| {name} | {best} | {np.abs(fit.fun).max():.3f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(STARTS))
