"""The copula's tail dependence, held-out likelihood and speed, beside pyvinecopulib's TLL.

python benchmarks/copula_tails.py [--repeats 10]
"""

import argparse
import time

import numpy as np
import pyvinecopulib as pv
from pipe_table import markdown
from scipy import stats

import unistat as us

FAMILIES = {
    "t (0.7, 4 df)": ("student", [0.7, 4]),
    "t (0.3, 8 df)": ("student", [0.3, 8]),
    "Clayton 2": ("clayton", [2]),
    "Clayton 0.7": ("clayton", [0.7]),
    "Gumbel 2": ("gumbel", [2]),
    "Gaussian 0.7": ("gaussian", [0.7]),
    "Gaussian 0.9": ("gaussian", [0.9]),
    "Frank 5 (no start of its own)": ("frank", [5]),
    "Joe 2 (no start of its own)": ("joe", [2]),
    "BB1 (0.5, 1.5) (no start of its own)": ("bb1", [0.5, 1.5]),
}
TLL = pv.FitControlsBicop(family_set=[pv.BicopFamily.tll])


def law(name: str) -> pv.Bicop:
    family, parameters = FAMILIES[name]
    parameters = np.array(parameters, float)[:, None]
    return pv.Bicop(family=getattr(pv.BicopFamily, family), parameters=parameters)


def draw(name: str, n: int, seed: int) -> np.ndarray:
    if name in FAMILIES:
        points = law(name).sample(n, seeds=[seed, n])
    else:
        rng = np.random.default_rng([seed, n])
        z, t = 0.1 * rng.normal(size=(n, 2)), rng.uniform(-1, 1, n)
        curve = {"circle": (np.cos(np.pi * t), np.sin(np.pi * t)), "parabola": (t, t**2)}[name]
        points = np.transpose(curve) + z * [name == "circle", 1]
    return stats.rankdata(points, axis=0) / (n + 1)


def corner(density: us.lp.Copula, q: float, upper: bool) -> float:
    """P(V < q given U < q), or the same in the upper corner."""
    down, across = (
        -np.diff((1 - edges).clip(max=q)) if upper else np.diff(edges.clip(max=q))
        for edges in density.edges
    )
    return down @ density.heights @ across / q


def tails(name: str, repeats: int) -> list[dict]:
    fits = [us.lp.copula(*draw(name, 5000, seed).T) for seed in range(repeats)]
    rows = []
    for upper in (False, True):
        row = {"copula": name, "corner": "upper" if upper else "lower"}
        for q in (0.05, 0.01, 0.001):
            at = 1 - q if upper else q
            truth = (law(name).cdf(np.array([[at, at]]))[0] + upper * (2 * q - 1)) / q
            ratios = np.array([corner(fit, q, upper) for fit in fits]) / truth
            row[f"truth at {q}"] = f"{truth:.3f}"
            row[f"ours over it at {q}"] = (
                f"{ratios.mean():.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
            )
        rows.append(row)
    return rows


def likelihoods(name: str, n: int, repeats: int) -> dict:
    fitters = {
        "ours": lambda u: us.lp.copula(*u.T),
        "TLL": lambda u: pv.Bicop.from_data(u, controls=TLL),
    }
    new, samples = draw(name, 20_000, 999), [draw(name, n, seed) for seed in range(repeats)]
    row, seconds = {"copula": name, "n": n}, {}
    for key, fitter in fitters.items():
        start = time.process_time()
        fits = [fitter(u) for u in samples]
        seconds[key] = time.process_time() - start
        row[key] = f"{np.mean([np.log(fit.pdf(new)).mean() for fit in fits]):.3f}"
    return row | {"times faster": f"{seconds['TLL'] / seconds['ours']:.1f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()
    us.lp.copula(*draw("Gumbel 2", 500, 0).T)  # loads the compiled code
    corners = [row for name in FAMILIES for row in tails(name, options.repeats)]
    names = [*FAMILIES, "circle", "parabola"]
    scores = [likelihoods(name, n, options.repeats) for n in (500, 5000) for name in names]
    print(
        "P(V < q given U < q), and its mirror image, in fits to 5,000 rows: the mean ratio to the "
        f"truth, and its range over the samples.\n\n{markdown(corners)}\n\n"
        "The mean log-likelihood of 20,000 new points, and the CPU time to fit, beside "
        f"pyvinecopulib's TLL.\n\n{markdown(scores)}\n"
    )


if __name__ == "__main__":
    main()
