"""Rows for unistat.sqr and its plots."""

import math
import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from sklearn import metrics

import unistat as us
from rows.frame import Data, Job, Row, axes, drawn, on_columns

Prepare = Callable[[Data], tuple[Job, Job]]
LAW = stats.logistic()
PLAIN = ("plain",)
UNTIED = ("plain", "heavy-tailed", "sorted", "missing", "lists", "pandas")
QUANTILES = ("plain", "tied", "heavy-tailed", "sorted", "lists", "pandas")
TABLE_2 = ["VAR", "S4", "CS"]
SIMULATED = (
    "coarse ties change the null law, so it is simulated, where the peer reads a table that holds "
    "only for untied values or large counts."
)


def numpy_scores(r: np.ndarray, *, sort: bool = True) -> dict[str, np.ndarray]:
    """All seven scores in vectorised NumPy, sharing what can be shared."""
    r = np.atleast_2d(np.sort(r) if sort else r)
    n = r.shape[-1]
    k = np.arange(1.0, n + 1)
    mu = k / (n + 1)
    squares = (r - mu) ** 2 * ((n + 2) / (mu * (1 - mu)))
    below, above = np.log(r / mu), np.log((1 - r) / (1 - mu))
    count = math.isqrt(n)
    blocks = r[:, : count * (n // count)].reshape(len(r), count, -1)
    raw = {
        "AD": -(below @ (2 * k - 1) + above @ (2 * (n - k) + 1)) / n,
        "LL": -2 * (below @ (k - 1) + above @ (n - k)) / n,
        "VAR": squares.mean(axis=1),
        "S0.5": np.sqrt(np.sqrt(squares)).mean(axis=1) ** 2,
        "S4": (squares * squares).mean(axis=1) ** 0.25,
        "RMSLR": np.sqrt(2 * np.log(np.diff(blocks)).mean(axis=2).var(axis=1, ddof=1)),
    }
    z = {}
    for name, values in raw.items():
        mean, sd = _correction(name, n)
        z[name] = (values - mean) / sd
    outlier = np.maximum(2.5, np.maximum(abs(z["S4"]), abs(z["RMSLR"]))) - 2.5
    return z | {"CS": abs(z["VAR"] + 0.666) + outlier}


_correction = cache(us.sqr.correction)


def numpy_power(r: Any, p: float) -> float:
    r = np.sort(r)
    mu = np.arange(1, len(r) + 1) / (len(r) + 1)
    return np.mean(np.abs((r - mu) / np.sqrt(mu * (1 - mu) / (len(r) + 2))) ** p) ** (1 / p)


def numpy_slr(r: Any) -> float:
    gaps = np.log(np.diff(np.sort(r)))
    return gaps[: len(r) // 3].mean() - gaps[-(len(r) // 3) :].mean()


def uniform(*shape: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).random(shape))


def on_quantiles(ours: Callable[[Any], object], peer: Callable[[Any], object]) -> Prepare:
    def prepare(data: Data) -> tuple[Job, Job]:
        r = data.given(LAW.cdf(data.xy[:, 0]))
        return partial(ours, r), partial(peer, r)

    return prepare


def on_size(ours: Callable[[int], object], peer: Callable[[int], object]) -> Prepare:
    return lambda data: (partial(ours, data.n), partial(peer, data.n))


def fit_test(x: Any, model: Any, **options: Any) -> Any:
    return us.sqr.goodness_of_fit(x, model, nan_policy="omit", **options)


def counts(data: Data) -> tuple[Job, Job]:
    model = stats.poisson(4)
    x = model.rvs(data.n, random_state=data.n)

    def peer() -> object:
        expected = len(x) * np.diff(model.cdf(np.r_[-1:10, np.inf]))
        return stats.chisquare(np.bincount(x.clip(max=10), minlength=11), expected)

    return partial(fit_test, x, model), peer


def refitted(family: Any, refits: int) -> Prepare:
    return on_columns(
        lambda x, y: fit_test(y, family, resamples=refits),
        lambda x, y: stats.goodness_of_fit(family, y, n_mc_samples=refits, rng=0),
    )


def predicted_counts(data: Data) -> tuple[Job, Job]:
    model, rng = stats.poisson(np.exp(np.sin(data.xy[:, 0]) + 1)), np.random.default_rng(0)
    y = model.rvs(random_state=rng)

    def peer() -> object:
        return stats.kstest(model.cdf(y) - rng.random(len(y)) * model.pmf(y), "uniform")

    return partial(us.sqr.calibration, y, model), peer


def own_density(data: Data) -> tuple[Job, Job]:
    x = data.xy[:, 0]
    density = us.density.fit(x)
    return (
        partial(fit_test, x, density, resamples=19),
        lambda: [us.density.fit(density.sample(len(x), seed)) for seed in range(19)],
    )


def halves(ours: Callable[..., object], peer: Callable[..., object]) -> Prepare:
    """Two samples of one law, where any simulation of ours usually stops at its first round."""

    def prepare(data: Data) -> tuple[Job, Job]:
        x, complete = data.xy[:, 0], data.complete.xy[:, 0]
        given = data.given(x[::2]), data.given(x[1::2])
        return partial(ours, *given), partial(
            peer, *map(data.given, (complete[::2], complete[1::2]))
        )

    return prepare


def two_sample(x: Any, y: Any, **options: Any) -> Any:
    return us.sqr.two_sample(x, y, nan_policy="omit", **options)


def check_of(data: Data) -> Any:
    return us.sqr.residuals(data.xy[:, 0], LAW, nan_policy="omit")


def outside(data: Data) -> tuple[Job, Job]:
    check = check_of(data)
    return check.outside, lambda: np.abs(check.z) > 3


def plotted(make: Callable[[Data], Any]) -> Prepare:
    def prepare(data: Data) -> tuple[Job, Job]:
        result, check = make(data), check_of(data)

        def peer() -> Any:
            ax, mu = axes(), np.linspace(0, 1, 400)
            ax.plot(check.mu, check.sqr)
            ax.fill_between(mu, -np.sqrt(mu * (1 - mu)), np.sqrt(mu * (1 - mu)), label="oval")
            ax.set(xlabel="mean quantile", ylabel="residual")
            return ax.legend(loc="lower center")

        return drawn(result.plot), drawn(peer)

    return prepare


def decoy_row(name: str, formula: Callable[[np.ndarray], object]) -> Row:
    decoy = us.sqr.decoy(name)
    return Row(
        f"sqr.decoy, calling a built {name}",
        "its formula in NumPy",
        on_quantiles(decoy, lambda r: formula(np.asarray(r))),
        kinds=("sorted", "plain", "lists"),
        covers=("sqr.Decoy.delta", "sqr.amplitude_for"),
        reason="checking and clipping the values takes a few microseconds.",
    )


def bell(r: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-0.5 * ((r - 0.5) / sigma) ** 2)


FORMULAS: dict[str, Callable[[np.ndarray], object]] = {
    "dimple": lambda r: r + 0.01 * bell(r, 0.02),
    "pulse": lambda r: r + 0.4 * (0.5 - r) * bell(r, 0.04),
    "wavelet": lambda r: r + 0.01 * np.sin(20 * np.pi * r) * bell(r, 0.06),
    "sine": lambda r: r + 0.01 * np.sin(10 * np.pi * r),
    "beta": lambda r: special.betainc(0.95, 0.97, r),
    "reduced": lambda r: 0.3 * np.sort(r) + 0.7 * np.r_[1 : len(r) + 1] / (len(r) + 1),
}


def beta_grid(_: int) -> object:
    """The paper's search, on a grid of 40 by 40 that finds about as many pairs."""
    alpha, r = np.linspace(0.9, 1.1, 40)[:, None], np.linspace(0, 1, 65)
    return np.argwhere(
        abs(abs(special.betainc(alpha, alpha[:, None], r) - r).max(-1) - 0.01) < 1e-3
    )


def labelled(data: Data) -> tuple[Any, Any, np.ndarray, np.ndarray]:
    x, y = data.xy.T
    return data.given(x), data.given(y), np.repeat([0, 1], len(x)), np.r_[x, y]


def roc(data: Data) -> tuple[Job, Job]:
    x, y, labels, scores = labelled(data)
    return partial(us.sqr.roc, x, y), partial(metrics.roc_auc_score, labels, data.given(scores))


def roc_plot(data: Data) -> tuple[Job, Job]:
    x, y, labels, scores = labelled(data)
    display = metrics.RocCurveDisplay.from_predictions
    return drawn(us.sqr.roc(x, y).plot), drawn(lambda: display(labels, scores, ax=axes()).ax_)


def roc_table(data: Data) -> tuple[Job, Job]:
    columns = {"n": 100, "trial": np.tile(np.arange(data.n), 2), "S": data.xy.T.ravel()}
    scored = pd.DataFrame(columns | {"decoy": np.repeat(["SURD", "mine"], data.n)})
    return (
        lambda: us.sqr.auc_table(us.sqr.roc_curves(scored)),
        lambda: metrics.roc_auc_score(scored.decoy == "mine", scored.S.abs()),
    )


def square(r: np.ndarray) -> np.ndarray:
    return r**1.01


def compared(n: int) -> object:
    with mock.patch.dict(os.environ, UNISTAT_CACHE="off", UNISTAT_WORKERS="1"):
        return us.sqr.compare_scores([square], [n], TABLE_2, trials=100)


def numpy_compared(n: int) -> object:
    r = uniform(100, n)
    z = numpy_scores(np.vstack([r, square(r)]), sort=False)
    return [metrics.roc_auc_score(np.repeat([0, 1], 100), abs(z[name])) for name in TABLE_2]


def curve(data: Data) -> tuple[Job, Job]:
    n = 2.0 ** np.arange(3, 15)
    values, se = 1 - 1 / n + 0.001 * data.xy[:12, 0], np.full(12, 0.002)
    return (
        partial(us.sqr.fit_curve, n, values, se, range(3)),
        partial(optimize.curve_fit, lambda n, a, b, c: a + b / n**0.5 + c / n, n, values, sigma=se),
    )


ROWS = [
    Row(
        "sqr.residuals",
        "`kstest`",
        on_columns(
            lambda x, y: us.sqr.residuals(x, LAW, nan_policy="omit"),
            lambda x, y: stats.kstest(x, LAW.cdf),
        ),
    ),
    Row("sqr.Residuals.outside", "z against a limit, in NumPy", outside, kinds=PLAIN),
    Row(
        "sqr.band",
        "`beta.interval`",
        on_size(us.sqr.band, lambda n: stats.beta.interval(0.99, np.r_[1 : n + 1], np.r_[n:0:-1])),
        (300, 1000, 10_000),
        PLAIN,
    ),
    Row(
        "sqr.goodness_of_fit",
        "`kstest`",
        on_columns(lambda x, y: fit_test(x, LAW), lambda x, y: stats.kstest(x, LAW.cdf)),
        kinds=UNTIED,
        reason="sorted input spares the peer its main cost; we have ten statistics to its one.",
    ),
    Row(
        "sqr.goodness_of_fit, finely rounded",
        "`kstest`",
        lambda data: on_columns(
            lambda x, y: fit_test(x, LAW), lambda x, y: stats.kstest(x, LAW.cdf)
        )(Data(data.n, data.kind, data.xy.round(2))),
        kinds=PLAIN,
    ),
    Row(
        "sqr.goodness_of_fit, coarsely rounded",
        "`kstest`",
        on_columns(lambda x, y: fit_test(x, LAW), lambda x, y: stats.kstest(x, LAW.cdf)),
        kinds=("tied",),
        reason=SIMULATED,
    ),
    Row("sqr.goodness_of_fit, Poisson", "`chisquare`", counts, kinds=PLAIN, reason=SIMULATED),
    Row(
        "sqr.goodness_of_fit, 199 normal refits",
        "SciPy's `goodness_of_fit`",
        refitted(stats.norm, 199),
        (100, 1000, 10_000),
        UNTIED,
    ),
    Row(
        "sqr.goodness_of_fit, 99 normal refits of rounded values",
        "SciPy's `goodness_of_fit`",
        refitted(stats.norm, 99),
        (300, 1000, 10_000),
        ("tied",),
        reason="each refit climbs the intervals' likelihood; the peer takes the values as exact.",
    ),
    Row(
        "sqr.goodness_of_fit, 99 logistic refits",
        "SciPy's `goodness_of_fit`",
        refitted(stats.logistic, 99),
        (300, 3000),
        PLAIN,
    ),
    Row("sqr.goodness_of_fit, 19 density refits", "the 19 fits", own_density, (300, 3000), PLAIN),
    Row(
        "sqr.calibration",
        "`kstest` of randomised quantiles",
        predicted_counts,
        kinds=PLAIN,
        reason="It also takes each row's likelihood and moments, and has several tests.",
    ),
    Row("sqr.two_sample", "`ks_2samp`", halves(two_sample, stats.ks_2samp), kinds=UNTIED),
    Row(
        "sqr.two_sample, coarsely rounded",
        "`ks_2samp`",
        halves(two_sample, stats.ks_2samp),
        kinds=("tied",),
        reason=SIMULATED,
    ),
    Row("sqr.two_sample, unlike samples", "`ks_2samp`", on_columns(two_sample, stats.ks_2samp)),
    Row(
        "sqr.two_sample, with its findings",
        "`ks_2samp`",
        on_columns(lambda x, y: two_sample(x, y).findings, stats.ks_2samp),
        kinds=PLAIN,
    ),
    Row(
        "sqr.goodness_of_fit, with its findings",
        "`kstest`",
        on_columns(lambda x, y: fit_test(y, LAW).findings, lambda x, y: stats.kstest(y, LAW.cdf)),
        kinds=PLAIN,
    ),
    Row("sqr.scores", "NumPy", on_quantiles(us.sqr.scores, numpy_scores), kinds=QUANTILES),
    Row(
        "sqr.score, S3",
        "NumPy",
        on_quantiles(partial(us.sqr.score, name="S3"), partial(numpy_power, p=3)),
        kinds=QUANTILES,
    ),
    Row(
        "sqr.slr",
        "NumPy",
        on_quantiles(lambda r: us.sqr.slr(r, 0, len(r) // 2, len(r) // 3), numpy_slr),
        kinds=("plain", "sorted", "lists", "pandas"),
    ),
    Row(
        "sqr.null_scores, 100 samples",
        "NumPy",
        on_size(
            lambda n: us.sqr.null_scores(n, 100),
            lambda n: numpy_scores(uniform(100, n), sort=False),
        ),
        (30, 1000, 10_000),
        PLAIN,
    ),
    Row("sqr.surd", "sorting uniforms", on_size(partial(us.sqr.surd, rng=0), uniform), kinds=PLAIN),
    Row(
        "sqr.partition",
        "`linspace`, rounded",
        on_size(
            lambda n: us.sqr.partition(n, us.sqr.partition_sizes(n, smallest=3)[-2]),
            lambda n: np.linspace(0, n - 1, 1 + 2 ** int(math.log2(n - 1))).round().astype(int),
        ),
        kinds=PLAIN,
        covers=("sqr.partition_sizes", "sqr.mean_quantiles"),
    ),
    Row(
        "sqr.correction",
        "one SciPy mean and sd",
        on_size(
            lambda n: [us.sqr.correction(name, n) for name in ("AD", "RMSLR")],
            lambda n: [stats.chi.stats(n), stats.chi2.stats(n)],
        ),
        covers=("sqr.corrections.published_slr_sd",),
        kinds=PLAIN,
    ),
    Row(
        "sqr.correction_table",
        "a table with a three-level index",
        on_size(
            lambda _: (us.sqr.correction_table(), us.sqr.published_aucs()),
            lambda _: [pd.DataFrame(np.ones((86, 5))).set_index([0, 1, 2]) for _ in range(2)],
        ),
        (300,),
        PLAIN,
        covers=("sqr.published_aucs",),
    ),
    Row(
        "sqr.moments",
        "`describe`",
        on_columns(lambda x, y: us.sqr.moments(x), lambda x, y: stats.describe(x)),
        kinds=QUANTILES,
    ),
    Row("sqr.fit_curve", "`curve_fit`", curve, (300,), PLAIN),
    *(decoy_row(name, formula) for name, formula in FORMULAS.items()),
    Row(
        "sqr.decoy, building and calling all six",
        "their formulas in NumPy",
        on_quantiles(
            lambda r: [us.sqr.decoy(name)(r) for name in FORMULAS],
            lambda r: [formula(r) for formula in FORMULAS.values()],
        ),
        kinds=PLAIN,
        reason="a new decoy measures its amplitude or tabulates its cdf, in a few milliseconds.",
    ),
    Row(
        "sqr.beta_parameters",
        "the paper's grid search",
        on_size(lambda _: us.sqr.beta_parameters(0.01), beta_grid),
        (300,),
        PLAIN,
    ),
    Row("sqr.roc", "`roc_auc_score`", roc, kinds=QUANTILES),
    Row("sqr.roc_curves", "`roc_auc_score`", roc_table, kinds=PLAIN, covers=("sqr.auc_table",)),
    Row(
        "sqr.compare_scores, 100 trials",
        "NumPy and `roc_auc_score`",
        on_size(compared, numpy_compared),
        (300, 1000, 10_000),
        PLAIN,
        covers=("sqr.score_decoys",),
        reason="each trial has its own random stream, so that workers change no result.",
    ),
    Row(
        "sqr.Residuals.plot",
        "a line and an oval",
        plotted(check_of),
        kinds=("plain", "tied", "heavy-tailed"),
        covers=("plots.sqr.residuals",),
    ),
    Row(
        "sqr.GoodnessOfFit.plot",
        "a line and an oval",
        plotted(lambda data: fit_test(data.xy[:, 1], LAW)),
        kinds=("plain", "heavy-tailed"),
        covers=("plots.sqr.verdict", "sqr.Calibration.plot", "TestResult.*"),
    ),
    Row(
        "sqr.TwoSample.plot",
        "a line and an oval",
        plotted(lambda data: two_sample(*data.xy.T)),
        kinds=("plain", "tied"),
    ),
    Row(
        "sqr.Decoy.plot",
        "a line",
        lambda _: (
            drawn(us.sqr.decoy("wavelet").plot),
            drawn(lambda: axes().plot(np.sin(np.linspace(0, 60, 4001)))[0]),
        ),
        (300,),
        PLAIN,
        covers=("plots.sqr.decoy",),
    ),
    Row("sqr.Roc.plot", "`RocCurveDisplay`", roc_plot, kinds=PLAIN, covers=("plots.sqr.roc",)),
]
