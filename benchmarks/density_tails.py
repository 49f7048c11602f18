"""The default density's far tail beside a generalised Pareto fit, and its intervals' coverage."""

import argparse
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pipe_table import print_captioned
from scipy import stats

import unistat as us
from unistat._core.types import FloatArray

LIGHT = {
    "normal": stats.norm(),
    "exponential": stats.expon(),
    "gamma 3": stats.gamma(3),
    "weibull 2": stats.weibull_min(2),
    "logistic": stats.logistic(),
    "gumbel": stats.gumbel_r(),
    "laplace": stats.laplace(),
    "beta 2 5": stats.beta(2, 5),
    "uniform": stats.uniform(),
    "skew normal": stats.skewnorm(-4),
}
HEAVY = {
    "lognormal": stats.lognorm(1),
    "weibull 0.6": stats.weibull_min(0.6),
    "t5": stats.t(5),
    "t3": stats.t(3),
    "cauchy": stats.cauchy(),
    "pareto 3": stats.pareto(3),
    "pareto 1.5": stats.pareto(1.5),
    "log-logistic": stats.fisk(3),
    "frechet": stats.invweibull(2.5),
    "burr": stats.burr12(2, 2),
}
UNSEEN = {
    "half normal": stats.halfnorm(),
    "inverse gaussian": stats.invgauss(1),
    "moyal": stats.moyal(),
    "triangle": stats.triang(0.3),
    "t2": stats.t(2),
    "inverse gamma": stats.invgamma(3),
    "lomax 5": stats.lomax(5),
    "log-laplace": stats.loglaplace(4),
}
DISCRETE = {
    "poisson 3": stats.poisson(3),
    "poisson 200": stats.poisson(200),
    "geometric": stats.geom(0.1),
    "binary": stats.bernoulli(0.2),
    "zipf": stats.zipf(2.5),
}
KINDS = {"light": LIGHT, "heavy": HEAVY, "held out": UNSEEN, "counts": DISCRETE}
THRESHOLDS = (0.05, 0.1, 0.2)
PLACES = ["1/n", "0.1", "0.25", "0.5", "0.75", "0.9", "1 − 3/n", "1 − 1/n", "1 − 1/(10n)"]
Tail = tuple[Callable[[FloatArray], FloatArray], Callable[[FloatArray], FloatArray]]


def pareto_fits(x: FloatArray, part: float) -> Iterator[tuple[str, Tail]]:
    """The inverse survival and the survival function of two fits to the top of a sorted sample."""
    count = max(int(part * len(x)), 5)
    threshold, excess = x[-count - 1], x[-count:] - x[-count - 1]

    def profile(ratios: FloatArray) -> tuple[FloatArray, FloatArray]:
        shapes = np.log1p(ratios[:, None] * excess).mean(axis=1)
        return shapes, count * (np.log(ratios / shapes) - shapes)

    def tail(ratio: float) -> Tail:
        shape = np.log1p(ratio * excess).mean()
        law, share = stats.genpareto, count / len(x)
        parameters = shape, threshold, shape / ratio
        return lambda p: law.isf(p / share, *parameters), lambda q: share * law.sf(q, *parameters)

    ratios = np.expm1(np.linspace(-8, 14, 300)) / excess[-1]
    shapes, logs = profile(ratios)
    yield (
        f"maximum likelihood, {part:.0%}",
        tail(ratios[np.where(shapes > -1, logs, -np.inf).argmax()]),
    )
    size = 30 + int(count**0.5)
    ratios = (np.sqrt(size / np.arange(0.5, size)) - 1) / (3 * excess[round(count / 4) - 1])
    ratios -= 1 / excess[-1]
    logs = profile(ratios)[1]
    weights = np.exp(logs - logs.max())
    yield f"Zhang–Stephens, {part:.0%}", tail(weights @ ratios / weights.sum())


def exact_ranks(n: int, p: FloatArray) -> np.ndarray:
    """The ranks of the points that miss each quantile at most 2.5% of the time on each side."""
    below = stats.binom.cdf(np.arange(n + 1), n, p[:, None])
    return np.array([(below <= 0.025).sum(axis=1), (below < 0.975).sum(axis=1) + 1])


def trials(
    name: str, law: Any, n: int, count: int, seed: int = 0
) -> Iterator[tuple[str, str, str, float]]:
    """A measure, its estimator or level, its depth, and its value, for each of some samples."""
    p = np.array([1 / n, 0.1, 0.25, 0.5, 0.75, 0.9, 1 - 3 / n, 1 - 1 / n, 1 - 0.1 / n])
    q, ranks, far = law.ppf(p), exact_ranks(n, p), 1 - p[-2:]
    levels, heights = (
        law.cdf(q),
        None if name in DISCRETE else law.pdf(ends := law.ppf([1e-3, 0.999])),
    )
    reached = (ranks[0] >= 1) & (ranks[1] <= n)
    rng = np.random.default_rng([zlib.crc32(name.encode()), n, seed])
    for x in np.sort(law.rvs((count, n), random_state=rng)):
        if x[0] == x[-1]:
            continue
        density = us.density.fit(x)
        (lower, upper), (least, most) = density.quantile_interval(p), density.cdf_interval(q)
        widths = (upper - lower) / (np.diff(x[ranks.clip(1, n) - 1], axis=0)[0] + 1e-300)
        for at, place in enumerate(PLACES):
            yield "quantile_interval", "", place, lower[at] <= q[at] <= upper[at]
            yield "cdf_interval", "", place, least[at] <= levels[at] <= most[at]
            if reached[at] and name not in DISCRETE:
                yield "width", "", place, widths[at]
        if heights is None:
            continue
        lower, upper = density.band(ends)
        yield "band", "", "", np.mean((lower <= heights) & (heights <= upper))
        tails = {"ours": (lambda p, density=density: density.icdf(1 - p), density.sf)}
        tails |= dict(fit for part in THRESHOLDS for fit in pareto_fits(x, part))
        for who, (isf, sf) in tails.items():
            ratios = (isf(far) - q[3]) / (q[-2:] - q[3]), sf(q[-2:]) / far
            errors = np.abs(np.log(np.maximum(ratios, 1e-3)))
            for at, place in enumerate(PLACES[-2:]):
                yield "quantile", who, place, errors[0, at]
                yield "exceedance", who, place, errors[1, at]


def tail_table(rows: pd.DataFrame) -> pd.DataFrame:
    keys = ["kind", "n", "measure"]
    errors = rows.groupby([*keys, "law", "place", "who"]).value.median().unstack()
    ratios = errors.div(errors.pop("ours"), axis=0)
    means, usual = ratios.groupby(keys).agg(stats.gmean), "maximum likelihood, 10%"
    by_law = ratios[usual].groupby([*keys, "law"]).agg(stats.gmean).unstack()
    table = {usual: means[usual], "best of six": means.min(axis=1), "which": means.idxmin(axis=1)}
    return pd.DataFrame(table | {"worst law": by_law.min(axis=1), "name": by_law.idxmin(axis=1)})


def coverage_table(rows: pd.DataFrame) -> pd.DataFrame:
    keys, within = ["measure", "kind", "n"], rows[rows.place != PLACES[-1]]
    by_law = within.groupby([*keys, "law"]).value.mean().unstack()
    table = rows.groupby([*keys, "place"]).value.mean().unstack()[PLACES]
    table = table.assign(mean=by_law.mean(axis=1), **{"worst law": by_law.min(axis=1)})
    return table.map("{:.1%}".format)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=48, help="at each small size")
    count = parser.parse_args().trials
    sizes = {30: count, 100: count, 1000: count * 2 // 3, 10_000: count // 3}
    rows = pd.DataFrame(
        [
            (kind, name, n, *row)
            for kind, laws in KINDS.items()
            for name, law in laws.items()
            for n, count in sizes.items()
            for row in trials(name, law, n, count)
        ],
        columns=["kind", "law", "n", "measure", "who", "place", "value"],
    ).astype({"value": float})
    widths = rows[rows.measure == "width"].groupby(["n", "law", "place"]).value.median()
    band = rows[rows.measure == "band"].groupby(["n", "law"]).value.mean()
    print_captioned(
        f"Samples of each law, by n: {sizes}. There are {len(LIGHT)} light and {len(HEAVY)} heavy "
        f"laws, {len(UNSEEN)} of both kinds on which nothing was tuned, and {len(DISCRETE)} of "
        "counts. A tail's error is the median of |log(estimate / truth)|, for the distance from "
        "the median to a quantile and for the chance of exceeding it, at 1 − 1/n and 1 − 1/(10n). "
        "The peers are generalised Pareto fits to the top 5%, 10% and 20%, by two methods.",
        {
            "A peer's error over ours, as a geometric mean; above 1 we win. The worst law is that "
            "against the first peer": tail_table(rows[rows.who != ""]),
            "Coverage of the 95% intervals at each level. The mean and the worst law leave out the "
            "last level": coverage_table(rows[rows.measure.str.endswith("interval")]),
            "Median width over that of the exact interval from order statistics, if there is one; "
            "over laws and levels": widths.groupby("n").agg(["median", "max"]),
            "Coverage of the 95% band at the 0.1% and 99.9% points; over laws": band.groupby(
                "n"
            ).agg(["mean", "min"]),
        },
    )
