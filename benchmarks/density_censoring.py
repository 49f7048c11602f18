"""Censored fits beside Kaplan and Meier's or Turnbull's estimate, and their intervals' coverage."""

import argparse
import time
import zlib
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from density_shapes import HELD_OUT, normals
from pipe_table import print_captioned
from scipy import stats

import unistat as us
from unistat._core.types import FloatArray
from unistat.datasets.distributions import Truth, truth

LAWS = {
    "exponential": truth(stats.expon()),
    "weibull 2": truth(stats.weibull_min(2)),
    "weibull 0.7": truth(stats.weibull_min(0.7)),
    "lognormal": truth(stats.lognorm(1)),
    "log-logistic": truth(stats.fisk(2)),
    "normal": truth(stats.norm(10, 2)),
    "bathtub": truth((0.25, stats.expon(0, 0.4)), (0.75, stats.weibull_min(5, 0, 6))),
    "two humps": normals((0.5, 5, 0.7), (0.5, 9, 1.2)),
}
UNSEEN = {name: HELD_OUT[name] for name in ("moyal", "pareto", "trimodal", "two decays", "stairs")}
UNSEEN["gompertz"] = truth(stats.gompertz(0.05))
SCHEMES = ("dropout", "end of study", "detection limits", "visits")
LEVELS = np.linspace(0.01, 0.99, 50)
JUDGED = [4, 12, 24, 37, 45]  # the levels at which the quantiles' intervals are judged


def censor(
    x: FloatArray, quantiles: FloatArray, scheme: str, share: float, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """The two bounds of each row, of which about a `share` are censored."""

    def at(p: FloatArray) -> FloatArray:
        return np.interp(p, np.linspace(0, 1, len(quantiles)), quantiles)

    u = rng.random(len(x))
    if scheme == "visits":  # a row is seen at evenly spaced times, which have their own phase
        gap = (at(np.array(0.75)) - at(np.array(0.25))) * rng.uniform(0.3, 1.5, len(x))
        phase = gap * rng.random(len(x))
        low = phase + gap * np.floor((x - phase) / gap)
        low, high = np.maximum(low, 0 if quantiles[0] >= 0 else -np.inf), low + gap
        return np.where(u < share, low, x), np.where(u < share, high, x)
    if scheme == "detection limits":
        limit = at(share * rng.choice([0.5, 1, 1.5], len(x)))
        return np.where(x < limit, -np.inf, x), np.maximum(x, limit)
    # Dropouts have a hazard in proportion to that of the event. Studies end within a short time.
    end = at(1 - u ** (1 / share - 1) if scheme == "dropout" else 1 - share * (0.7 + 0.6 * u))
    return np.minimum(x, end), np.where(x > end, np.inf, x)


def as_data(low: FloatArray, high: FloatArray) -> stats.CensoredData:
    return stats.CensoredData.interval_censored(low, high)


def classical_cdf(low: FloatArray, high: FloatArray, at: FloatArray) -> FloatArray:
    """Kaplan and Meier's estimate, from either side, or else Turnbull's."""
    exact = low == high
    if np.isinf(high[~exact]).all():
        return stats.ecdf(as_data(low, high)).cdf.evaluate(at)
    if np.isinf(low[~exact]).all():
        return stats.ecdf(as_data(-high, -low)).sf.evaluate(-at)
    ends = np.unique([low, high])
    start, stop = ends.searchsorted(low) + ~exact, ends.searchsorted(high) + 1
    mass, size = np.full(len(ends), 1 / len(ends)), len(ends) + 1
    for _ in range(200):
        below = np.append(0, mass.cumsum())
        pull = 1 / (len(low) * (below[stop] - below[start]))
        mass *= (np.bincount(start, pull, size) - np.bincount(stop, pull, size)).cumsum()[:-1]
    return np.append(0, mass.cumsum())[ends.searchsorted(at, "right")]


def timed(job: Callable[[], us.density.AveragedDensity]) -> tuple[us.Density, float]:
    start = time.process_time()
    return job(), time.process_time() - start


def trials(
    laws: dict[str, Truth], sizes: dict[int, int], seed: int = 0
) -> Iterator[dict[str, object]]:
    for name, law in laws.items():
        quantiles = law.strata.points
        at = np.interp(LEVELS, law.cdf(quantiles), quantiles)
        heights = law.pdf(at)
        for n, count in sizes.items():
            rng = np.random.default_rng([zlib.crc32(name.encode()), n, seed])
            for trial in range(count):
                x, share = law.sample(n, rng), (0.2, 0.4, 0.6)[trial % 3]
                plain = timed(lambda x=x: us.density.fit(x))[1]
                for scheme in SCHEMES:
                    low, high = censor(x, quantiles, scheme, share, rng)
                    data = as_data(low, high)
                    density, seconds = timed(lambda data=data: us.density.fit(data))
                    row = {"law": name, "n": n, "scheme": scheme, "time": seconds / plain}
                    yield row | judge(density, low, high, at, heights)


def judge(
    density: us.Density, low: FloatArray, high: FloatArray, at: FloatArray, heights: FloatArray
) -> dict[str, float]:
    bounds = np.append(low[np.isfinite(low)], high[np.isfinite(high)])
    seen = (at >= bounds.min()) & (at <= bounds.max())  # the peers say nothing elsewhere

    def covered(limits: tuple[FloatArray, FloatArray], true: FloatArray) -> np.ndarray:
        return (limits[0] <= true) & (true <= limits[1])

    cdf = covered(density.cdf_interval(at), LEVELS)
    return {
        "ours": np.mean((density.cdf(at) - LEVELS)[seen] ** 2),
        "peer": np.mean((classical_cdf(low, high, at) - LEVELS)[seen] ** 2),
        "band": covered(density.band(at), heights)[seen].mean(),
        "cdf": cdf[seen].mean(),
        "quantile": covered(density.quantile_interval(LEVELS[JUDGED]), at[JUDGED]).mean(),
        "hidden": cdf[~seen].mean() if not seen.all() else np.nan,
        "alarm": float(density.residuals().outside().any()),
    }


def summary(results: pd.DataFrame) -> pd.DataFrame:
    cases = results.groupby(["n", "scheme", "law"]).mean()
    cases["ratio"] = cases.peer / cases.ours
    by, percent = cases.groupby(["n", "scheme"]), "{:.1%}".format
    return pd.DataFrame(
        {
            "error ratio": by.ratio.agg(stats.gmean).map("{:.2f}".format),
            "least": by.ratio.min().map("{:.2f}".format),
            "band covers": by.band.mean().map(percent),
            "cdf interval": by.cdf.mean().map(percent),
            "quantile interval": by["quantile"].mean().map(percent),
            "cdf past the data": by.hidden.mean().map(percent).replace("nan%", "none"),
            "check's alarms": by.alarm.mean().map(percent),
            "time ratio": results.groupby(["n", "scheme"]).time.median().map("{:.1f}".format),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=9, help="at each small size")
    count = parser.parse_args().trials
    sizes = {50: count, 200: count, 1000: count, 10_000: count * 2 // 3, 100_000: count // 3}
    us.density.fit(stats.CensoredData(LEVELS, right=LEVELS))  # loads the kernels
    print_captioned(
        f"Trials for each law and scheme, by n: {sizes}. In turn, 20%, 40% and 60% of the rows "
        "are censored. "
        "The error is the mean squared error of the cdf at 50 quantiles, within the range "
        "of the data. Its ratio is Kaplan and Meier's (Turnbull's for visits) over ours, as a "
        "geometric mean over the laws; above 1 we win. Intervals have the level 95%. The time is "
        "over that of the fit to the same sample uncensored.",
        {
            f"{title} laws: {', '.join(laws)}": summary(pd.DataFrame(trials(laws, sizes)))
            for title, laws in {"Development": LAWS, "Held-out": UNSEEN}.items()
        },
    )
