"""The speed of the scores, the tests and the SQR plot, each beside its nearest peer.

Times are CPU times on one thread. The wrong models are borderline, so they take every resample.
The losses on coarse data are the price of simulating their null law, where the peers read an
asymptotic table.
"""

import io
import itertools
import math
import warnings
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from rows.sqr import numpy_scores
from scipy import stats
from timing import race

import unistat as us


def row(label: str, ours: Callable[[], object], name: str, peer: Callable[[], object]) -> None:
    best = race({"ours": ours, "peer": peer}, rounds=3, budget=4, least=2)
    times = f"{1e3 * best['ours']:.3g} | {name} | {1e3 * best['peer']:.3g}"
    print(f"| {label} | {times} | {best['peer'] / best['ours']:.2f} |", flush=True)


def batches(rng: np.random.Generator) -> None:
    for trials, n in ((100_000, 17), (100, 1000), (5000, 1000), (50, 100_000)):
        for order, r in (
            ("sorted", us.sqr.surd(n, trials, rng=rng)),
            ("unsorted", rng.random((trials, n))),
        ):
            row(
                f"all scores, {trials:,} × {n:,}, {order}",
                lambda r=r: us.sqr.scores(r),
                "NumPy",
                lambda r=r, order=order: numpy_scores(r, sort=order == "unsorted"),
            )


def tests(rng: np.random.Generator, n: int) -> None:
    x, y = rng.normal(size=(2, n + 8))
    counts, model, poisson = rng.poisson(3, n + 8), stats.norm(), stats.poisson(3)
    sizes = itertools.cycle(range(n, n + 8))  # each call meets a new n
    # A borderline departure is the slowest case: it takes every resample.
    shifted = x - x.mean() + y.mean() + 4 / math.sqrt(n)
    for label, data, given in [
        ("true model", x, model),
        ("wrong model", shifted, model),
        ("rounded, wrong model", shifted.round(2), model),
        ("coarsely rounded, wrong model", (x - x.mean() + 3 / math.sqrt(n)).round(1), model),
        ("discrete", counts, poisson),
    ]:
        row(
            f"goodness_of_fit, {label}, n = {n:,}",
            lambda data=data, given=given: us.sqr.goodness_of_fit(data[: next(sizes)], given),
            "kstest",
            lambda data=data, given=given: stats.kstest(data, given.cdf),
        )
    for label, data, other in [
        ("alike", x, y),
        ("different", shifted, y),
        ("coarsely rounded, different", shifted.round(1), y.round(1)),
    ]:
        row(
            f"two_sample, {label}, n = {n:,}",
            lambda data=data, other=other: us.sqr.two_sample(data[: next(sizes)], other),
            "anderson_ksamp",
            lambda data=data, other=other: stats.anderson_ksamp([data, other]),
        )


def resampled(rng: np.random.Generator) -> None:
    x, y = rng.standard_t(5, 1000), rng.normal(size=1000)
    near = rng.normal(size=1000)
    near += y.mean() - near.mean() + 0.15  # borderline, so that all the splits are drawn
    row(
        "goodness_of_fit, 999 normal refits, n = 1,000",
        lambda: us.sqr.goodness_of_fit(x, stats.norm),
        "SciPy's goodness_of_fit",
        lambda: stats.goodness_of_fit(stats.norm, x, n_mc_samples=999),
    )
    row(
        "two_sample, 1,999 splits, n = 1,000",
        lambda: us.sqr.two_sample(near, y, resamples=1999),
        "anderson_ksamp, permuted",
        lambda: stats.anderson_ksamp([near, y], method=stats.PermutationMethod(1999)),
    )


def plots(rng: np.random.Generator) -> None:
    x = rng.normal(size=10**7)
    check = us.sqr.residuals(x, stats.norm())

    def render(draw: Callable[[plt.Axes], object]) -> None:
        figure, ax = plt.subplots()
        draw(ax)
        figure.savefig(io.BytesIO(), format="png")
        plt.close(figure)

    row(
        "SQR plot of 10⁷ points, to PNG",
        lambda: render(check.plot),
        "plt.plot",
        lambda: render(lambda ax: ax.plot(check.mu, check.sqr)),
    )
    row(
        "residuals of 10⁷ points",
        lambda: us.sqr.residuals(x, stats.norm()),
        "sort and cdf",
        lambda: stats.norm.cdf(np.sort(x)),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # anderson_ksamp warns whenever it caps a p-value
    generator = np.random.default_rng(0)
    print("| task | ours, ms | peer | peer, ms | times as fast |\n" + "| --- " * 5 + "|")
    batches(generator)
    for size in (1000, 10**6):
        tests(generator, size)
    resampled(generator)
    plots(generator)
