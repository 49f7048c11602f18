"""L1 error and time of us.paving.fit beside SciPy's KDE and a Gaussian mixture chosen by BIC.

    python benchmarks/paving_accuracy.py [SIZE ...]

The first five targets are the slides'. The others played no part in the estimator's design.
"""

import sys
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import unistat as us
from unistat.datasets.targets import Gaussian, Levy, Rosenbrock, l1_error

COMPONENTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
CHECKS = 4000
LogPdf = Callable[[np.ndarray], np.ndarray]


class Truth(NamedTuple):
    sample: Callable[[int, np.random.Generator], np.ndarray]
    logpdf: LogPdf


def chain(*steps: Callable[[np.ndarray], Any]) -> Truth:
    """Each step gives one column's SciPy distribution from the column before."""

    def sample(n: int, rng: np.random.Generator) -> np.ndarray:
        columns = [np.zeros(n)]
        for step in steps:
            columns.append(step(columns[-1]).rvs(n, random_state=rng))
        return np.column_stack(columns[1:])

    def logpdf(x: np.ndarray) -> np.ndarray:
        return sum(step(x[:, j - 1]).logpdf(x[:, j]) for j, step in enumerate(steps))

    return Truth(sample, logpdf)


def mixture(*parts: Any) -> Truth:
    def sample(n: int, rng: np.random.Generator) -> np.ndarray:
        drawn = np.stack([part.rvs(n, random_state=rng) for part in parts])
        return drawn[rng.integers(len(parts), size=n), np.arange(n)]

    return Truth(sample, lambda x: np.log(np.mean([part.pdf(x) for part in parts], axis=0)))


def ring(n: int, rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi, n)
    return rng.gamma(60, 1, (n, 1)) * np.column_stack([np.cos(angle), np.sin(angle)])


def ring_logpdf(x: np.ndarray) -> np.ndarray:
    radius = np.hypot(*x.T)
    return stats.gamma.logpdf(radius, 60) - np.log(2 * np.pi * radius)


SLIDES = {
    "Gaussian 2": Gaussian(2),
    "Gaussian 5": Gaussian(5),
    "Rosenbrock 2": Rosenbrock(2),
    "Rosenbrock 5": Rosenbrock(5),
    "Levy": Levy(),
}
OTHERS = {
    "triangle 2": chain(lambda _: stats.beta(2, 1), lambda x: stats.uniform(0, x)),
    "simplex 3": Truth(
        lambda n, rng: rng.dirichlet([1, 2, 0.8, 3], n)[:, :3],
        lambda x: stats.dirichlet.logpdf(x.T, [1, 2, 0.8, 3]),
    ),
    "Pareto × beta 2": chain(lambda _: stats.pareto(1.5), lambda _: stats.beta(0.6, 2)),
    "gamma chain 4": chain(lambda _: stats.gamma(2), *[lambda x: stats.gamma(2 + x)] * 3),
    "Cauchy 2": mixture(stats.multivariate_t([0, 0], [[1, 0.5], [0.5, 2]], df=1)),
    "t chain 5": chain(lambda _: stats.t(4), *[lambda x: stats.t(4, 0.7 * x)] * 4),
    "skewed wave 2": chain(lambda _: stats.uniform(0, 9), lambda x: stats.gumbel_r(np.sin(x), 0.2)),
    "ring 2": Truth(ring, ring_logpdf),
    "three normals 4": mixture(
        *(stats.multivariate_normal(3 * np.eye(4)[i], np.eye(4) / (i + 1) + 0.3) for i in range(3))
    ),
}


def kde(points: np.ndarray) -> LogPdf:
    estimate = stats.gaussian_kde(points.T)
    return lambda x: np.log(estimate(x.T) + 1e-300)


def by_bic(points: np.ndarray) -> LogPdf:
    sizes = [size for size in COMPONENTS if 20 * size <= len(points)]
    models = (GaussianMixture(size, random_state=0).fit(points) for size in sizes)
    return min(models, key=lambda model: model.bic(points)).score_samples


def measure(truth: Any, n: int) -> np.ndarray:
    """Each method's error, then ours and the mixture search's CPU seconds."""
    rng = np.random.default_rng(n)
    points, check = truth.sample(n, rng), truth.sample(CHECKS, rng)
    errors, seconds = [], []
    for method in (lambda x: us.paving.fit(x, rng).logpdf, by_bic, kde):
        start = time.process_time()
        logpdf = method(points)
        seconds.append(time.process_time() - start)
        errors.append(l1_error(logpdf, truth, check))
    return np.array(errors + seconds[:2])


def show(name: str, values: np.ndarray) -> None:
    ours, bic, kernel, our_time, bic_time = values
    print(
        f"| {name} | {ours:.3f} | {bic:.3f} | {kernel:.3f} | {ours / bic:.2f} "
        f"| {ours / kernel:.2f} | {our_time:.2f} | {bic_time / our_time:.1f}× |",
        flush=True,
    )


def main() -> None:
    warnings.filterwarnings("ignore", module="sklearn")
    us.paving.fit(Levy().sample(500, 0), 0).pdf(np.zeros((99, 2)))  # compiles
    for n in map(int, sys.argv[1:] or (1000, 10_000)):
        print(f"\nL1 error at n = {n:,}\n")
        print("| target | fit | mixture | KDE | fit / mixture | fit / KDE | fit's s | faster by |")
        print("|" + " --- |" * 8)
        for group, truths in (("the slides' five", SLIDES), ("the others", OTHERS)):
            results = []
            for name, truth in truths.items():
                results.append(measure(truth, n))
                show(name, results[-1])
            show(f"**geometric mean, {group}**", np.exp(np.log(results).mean(axis=0)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
