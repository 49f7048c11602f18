"""LP statistics beside SciPy, pandas, dcor, scikit-learn, pyvinecopulib and Matplotlib."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dcor
import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyvinecopulib as pv
import seaborn as sns
from quantile_forest import RandomForestQuantileRegressor
from scipy import stats
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from statsmodels.tsa.stattools import acf, pacf

import unistat as us
from rows.frame import Data, Job, Row, axes, drawn, on_columns, scatter

Call = Callable[..., Any]
lp, plots = us.lp, us.plots.lp
FEW = ("plain", "tied", "heavy-tailed")
QUERIED = ("plain", "tied", "lists", "pandas")
_SCRATCH = TemporaryDirectory(prefix="unistat-width-")
SMALL = (300, 3000, 30_000)
GRID = np.linspace(0.001, 0.999, 400)


def omitting(function: Call, **options: Any) -> Call:
    return partial(function, nan_policy="omit", **options)


def of_x(function: Call) -> Call:
    return lambda x, y: function(x)


def distance_correlation(x: Any, y: Any) -> object:
    return dcor.distance_correlation(np.asarray(x), np.asarray(y), method="mergesort")


def tll(x: Any, y: Any) -> Any:
    controls = pv.FitControlsBicop(family_set=[pv.BicopFamily.tll])
    return pv.Bicop.from_data(pv.to_pseudo_obs(np.column_stack([x, y])), controls=controls)


def kde(x: Any) -> object:
    return stats.gaussian_kde(x)(np.linspace(-3, 3, 200))


def polynomial(x: Any, y: Any) -> Any:
    return np.polynomial.Legendre.fit(x, y, 8)


def histogram(x: Any, y: Any) -> Any:
    return stats.rv_histogram(np.histogram(x, np.unique(np.quantile(x, GRID))), density=False)


def classes(y: Any) -> np.ndarray:
    return np.array(["low", "middle", "high"])[np.digitize(y, [-1, 1])]


def classifier(x: Any, y: Any) -> Any:
    model = make_pipeline(SplineTransformer(knots="quantile"), LogisticRegression())
    return model.fit(np.reshape(x, (-1, 1)), classes(y))


def binned_quantiles(x: Any, y: Any) -> object:
    groups = pd.qcut(np.asarray(x), 20, duplicates="drop")
    return pd.Series(np.asarray(y)).groupby(groups, observed=True).quantile([0.1, 0.5, 0.9])


def fitting(name: str, peer: str, ours: Call, theirs: Call, **options: Any) -> Row:
    return Row(f"lp.{name}", peer, on_columns(ours, theirs), **options)


def query(
    name: str, peer: str, ours: tuple[Call, Call], theirs: tuple[Call, Call], **options: Any
) -> Row:
    """Each side is a fit, which is not timed, and a query of it at n new values.

    The values are probabilities, or with `at` whatever that makes of probabilities.
    """
    at = options.pop("at", np.asarray)

    def prepare(data: Data) -> tuple[Job, Job]:
        points = data.given(at(np.random.default_rng(0).random(data.n)))
        fits = ours[0](*data.xy.T), theirs[0](*data.xy.T)
        return lambda: ours[1](fits[0], points), lambda: theirs[1](fits[1], points)

    return Row(f"lp.{name}", peer, prepare, **{"kinds": QUERIED} | options)


def square(u: np.ndarray) -> np.ndarray:
    return np.column_stack([u, u[::-1]])


def table(data: Data, width: int) -> pd.DataFrame:
    """Shuffled copies of the two columns, so that each depends on one other."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(np.hstack([rng.permutation(data.xy) for _ in range(width // 2)]))


def screening(make: Callable[[Data], pd.DataFrame], peer: Call, **options: Any) -> Call:
    def prepare(data: Data) -> tuple[Job, Job]:
        frame = make(data)
        return lambda: lp.screen(frame, workers=1, **options), lambda: peer(frame)

    return prepare


def spearman(frame: pd.DataFrame) -> object:
    return frame.corr("spearman")


def mostly_zeros(data: Data) -> pd.DataFrame:
    frame = table(data, 20)
    return frame.where(frame > frame.quantile(0.98), 0)


def crossing(data: Data) -> tuple[Job, Job]:
    x, y = (data.given(column) for column in np.arcsinh(data.xy.T).round().astype(int))

    def ours() -> object:
        found = lp.contingency(x, y)
        return found.dep, found.correlation, found.chi_square

    return ours, lambda: stats.chi2_contingency(pd.crosstab(np.asarray(x), np.asarray(y)))


def expanding(data: Data) -> tuple[Job, Job]:
    found = lp.contingency(*data.xy.T.round())
    cells = found.counts.stack()
    return found.rows, lambda: cells.index.repeat(cells).to_frame(index=False)


def of_law(data: Data) -> tuple[Job, Job]:
    law = stats.gamma(3)
    scores = [np.polynomial.Legendre.basis(j, [0, 1]) for j in range(1, 5)]
    return lambda: lp.moments(law), lambda: [
        law.expect(lambda x, score=score: x * score(law.cdf(x))) for score in scores
    ]


def figure(name: str, fit: Call, plot: Call, floor: tuple[str, Call], *covers: str) -> Row:
    def prepare(data: Data) -> tuple[Job, Job]:
        fitted = fit(*data.xy.T)
        return drawn(lambda: plot(fitted)), floor[1](data)

    return Row(f"plots.lp.{name}", floor[0], prepare, (10_000, 100_000), ("plain",), covers)


def heat_map(size: int, **options: Any) -> Call:
    values = np.random.default_rng(0).random((size, size))
    return lambda data: drawn(lambda: sns.heatmap(values, ax=axes(), **options))


def image(data: Data) -> Job:
    def plot() -> Any:
        ax = axes()
        return ax.figure.colorbar(ax.imshow(np.outer(GRID, GRID))).ax

    return drawn(plot)


def curves(data: Data) -> Job:
    def plot() -> Any:
        ax = axes()
        ax.plot(GRID, np.sin(GRID[:, None] * [3, 6, 9]), label=["a", "b", "c"])
        ax.set(xlabel="x", ylabel="y")
        return ax.legend()

    return drawn(plot)


def surface(data: Data) -> Job:
    def plot() -> Any:
        ax, u = plt.figure().add_subplot(projection="3d"), GRID[::8]
        return ax.plot_surface(u[:, None], u[None], np.outer(u, u), cmap="viridis")

    return drawn(plot)


def fitted_conditional(x: Any, y: Any) -> Any:
    model = lp.conditional(x, y)
    for query in (model.mean, model.quantiles, model.lpinfor):
        query(0)
    return model


def fitted_classes(x: Any, y: Any) -> Any:
    model = lp.conditional(x, classes(y))
    model.probabilities(0)
    return model


SCATTER, CURVES = ("scatter plot", scatter), ("three curves", curves)
IMAGE, CELLS = ("`imshow`", image), ("seaborn's `heatmap`", heat_map(6, annot=True))
VARIABLE, REPAIRED = of_x(lp.variable), of_x(lp.comparison_density)
SORTED = of_x(np.sort)
INTERPOLATED = SORTED, lambda x, at: np.interp(at, x, x)
POLYNOMIAL = polynomial, lambda fit, at: fit(np.asarray(at))
BASIS = SORTED, lambda x, at: np.polynomial.legendre.legvander(np.searchsorted(x, at) / len(x), 4)
QUANTILES = SORTED, lambda x, u: np.interp(u, np.linspace(0, 1, len(x)), x)
TLL_PDF = tll, lambda fit, at: fit.pdf(np.asarray(at))
HISTOGRAM_PDF = histogram, lambda law, at: law.pdf(at)
HISTOGRAM_DRAWS = histogram, lambda law, at: law.rvs(size=len(at), random_state=0)
AT_X = {"at": stats.logistic.ppf}
PERMUTED = (
    "a sparse pair's p-value takes about 2,000 permutations, since the approximation behind "
    "Spearman's p-value does not hold its level there."
)
FRAMES = "on 300 rows, most of the time is the 0.4 ms that building the DataFrames takes."
PAIRS = "each pair gets 36 comoments and a saddlepoint p-value, where Spearman's has one comoment."
ORDER = "sorted rows might be a series, so it looks for trends and seasons; the peer never does."
SMOOTHS = "it chooses a penalty and looks for jumps, where the peer is told its degree."
LEARNS = "it fits or evaluates cross-fitted learners, and a whole distribution for each row."
CHECKS = "on 300 points, checking the input and labelling the result take 10 to 30 µs."


def dependence(fit: Any, at: Any) -> object:
    return fit[0].pdf(np.column_stack([np.searchsorted(one, at) / len(one) for one in fit[1:]]))


def draws(fit: Any, at: Any) -> object:
    return fit.sample(len(at), rng=0)


def forest(x: Any, y: Any) -> Any:
    return RandomForestQuantileRegressor(min_samples_leaf=5).fit(x, y)


def mixed(data: Data) -> tuple[pd.DataFrame, np.ndarray]:
    X = table(data, 6).rename(columns=str)
    return X.drop(columns="1"), (X["1"] + X["2"]).to_numpy()


def of_table(ours: Call, theirs: Call) -> Call:
    """Each side is given its model of a table, which is not timed, and that table."""

    def prepare(data: Data) -> tuple[Job, Job]:
        X, y = mixed(data)
        models = lp.conditional(X, y), forest(X, y)
        return lambda: ours(models[0], X, y), lambda: theirs(models[1], X, y)

    return prepare


def forest_quantiles(model: Any, X: Any, y: Any) -> object:
    return model.predict(X, quantiles=[0.1, 0.25, 0.5, 0.75, 0.9])


def table_figure(name: str, plot: Call, *covers: str) -> Row:
    def prepare(data: Data) -> tuple[Job, Job]:
        X, y = mixed(data)
        model = lp.conditional(X, y)
        return drawn(lambda: plot(model, X)), curves(data)

    return Row(f"plots.lp.{name}", "three curves", prepare, (3000,), ("plain",), covers)


def on_table(name: str, peer: str, ours: Call, theirs: Call, *covers: str) -> Row:
    return Row(name, peer, of_table(ours, theirs), (300, 3000), ("plain",), covers)


TABLE_ROWS = [
    on_table(
        "lp.conditional, of a table",
        "a quantile forest",
        lambda _, X, y: lp.conditional(X, y),
        lambda _, X, y: forest(X, y),
        "sklearn.ConditionalRegressor.fit",
    ),
    on_table(
        "lp.Conditional.quantiles, of a table",
        "a quantile forest",
        lambda model, X, _: model.quantiles(X),
        forest_quantiles,
        *("lp.Conditional.predict", "lp.Conditional.sample", "lp.Conditional.profile"),
        *("lp.Prediction.ppf", "lp.Prediction.rvs", "lp.Prediction.mean"),
        "sklearn.ConditionalRegressor.predict",
    ),
    on_table(
        "lp.Conditional.cdf",
        "a quantile forest's ranks",
        lp.Conditional.cdf,
        lambda model, X, y: model.quantile_ranks(X, y),
        *("lp.Conditional.logpdf", "lp.Conditional.residuals", "lp.Prediction.cdf"),
        *("lp.Prediction.sf", "lp.Prediction.pmf", "lp.Prediction.logpdf"),
    ),
    on_table(
        "lp.Conditional.effects",
        "`permutation_importance`",
        lambda model, X, y: replace(model).effects(),
        lambda model, X, y: permutation_importance(model, X[:300], y[:300], n_repeats=1),
        "lp.Conditional.describe",
    ),
    on_table(
        "lp.Conditional.save",
        "joblib, of a quantile forest",
        lambda model, X, y: model.save(Path(_SCRATCH.name, "ours")),
        lambda model, X, y: joblib.dump(model, Path(_SCRATCH.name, "peer")),
    ),
    table_figure("effects", lambda model, _: plots.effects(model)),
    table_figure("fan", lambda model, _: plots.fan(model, "0")),
    table_figure(
        "prediction", lambda model, X: plots.prediction(model.predict(X[:3])), "lp.Prediction.plot"
    ),
]

ROWS = [
    *TABLE_ROWS,
    fitting("variable", "`rankdata`", of_x(omitting(lp.variable)), of_x(stats.rankdata)),
    fitting(
        "moments",
        "`lmoment`",
        of_x(omitting(lp.moments)),
        of_x(stats.lmoment),
        covers=("lp.Variable.moments", "lp.Variable.table"),
    ),
    Row("lp.moments, of a distribution", "SciPy's `expect`", of_law, (2,), ("plain",)),
    fitting("tail_order", "`lmoment`", of_x(omitting(lp.tail_order)), of_x(stats.lmoment)),
    fitting("comoments", "`spearmanr`", omitting(lp.comoments), stats.spearmanr),
    fitting("lpinfor", "`spearmanr`", lambda *xy: omitting(lp.lpinfor)(*xy).value, stats.spearmanr),
    fitting("correlations", "`spearmanr`", omitting(lp.correlations), stats.spearmanr),
    fitting("coherence", "dcor", omitting(lp.coherence), distance_correlation),
    fitting("regression", "`Legendre.fit`", omitting(lp.regression), polynomial, reason=SMOOTHS),
    fitting("independence", "dcor", omitting(lp.independence), distance_correlation, reason=ORDER),
    fitting(
        "independence, in words",
        "`spearmanr`",
        lambda x, y: omitting(lp.independence)(x, y).summary,
        stats.spearmanr,
        kinds=FEW,
    ),
    fitting(
        "independence, given a confounder",
        "dcor",
        lambda x, y: lp.independence(x, y, given=np.roll(x, 1)),
        distance_correlation,
        sizes=SMALL,
        kinds=FEW,
        reason="each column takes four regressions on the confounder, which dcor ignores.",
    ),
    fitting(
        "correlogram",
        "statsmodels' `acf` and `pacf` of ranks",
        of_x(lp.correlogram),
        of_x(lambda x: (acf(ranks := stats.rankdata(x), nlags=20, qstat=True), pacf(ranks, 20))),
        kinds=FEW,
        reason="it also takes out the trend and the seasons, and tests three patterns.",
    ),
    Row(
        "lp.screen, 60 columns of small counts",
        "`spearmanr`, with p-values",
        screening(
            lambda data: pd.DataFrame(np.random.default_rng(0).poisson(0.25, (data.n, 60))),
            stats.spearmanr,
        ),
        (800, 8000),
        ("plain",),
        reason=PAIRS,
    ),
    Row("lp.contingency", "`crosstab`, `chi2_contingency`", crossing, kinds=QUERIED),
    Row("lp.Contingency.rows", "`Index.repeat`", expanding, kinds=("plain",)),
    fitting(
        "screen, one pair",
        "pandas' Spearman",
        lambda x, y: lp.screen({"x": x, "y": y}, workers=1),
        lambda x, y: spearman(pd.DataFrame({"x": x, "y": y})),
        reason=f"{FRAMES} Also, {ORDER}",
    ),
    Row(
        "lp.screen, 20 columns",
        "pandas' Spearman",
        screening(partial(table, width=20), spearman),
        SMALL,
        (*FEW, "missing"),
        reason=FRAMES,
    ),
    Row(
        "lp.screen, 100 rows and n columns",
        "`spearmanr`, with p-values",
        screening(lambda data: table(Data.draw(100, data.kind), data.n), stats.spearmanr),
        (50, 500),
        ("plain",),
        reason=PAIRS,
    ),
    Row(
        "lp.screen, 20 columns of 98% zeros",
        "`spearmanr`, with p-values",
        screening(mostly_zeros, stats.spearmanr),
        (10_000, 100_000),
        ("plain",),
        reason=PERMUTED,
    ),
    Row(
        "lp.screen, 20 columns and a target",
        "pandas' `corrwith`",
        screening(
            partial(table, width=20), lambda f: f.corrwith(f[0], method="spearman"), target=0
        ),
        SMALL,
        (*FEW, "missing"),
    ),
    fitting(
        "copula", "TLL copula", omitting(lp.copula), tll, sizes=SMALL, covers=("lp.Copula.refit",)
    ),
    fitting("copula_series", "TLL copula", omitting(lp.copula_series), tll, sizes=SMALL, kinds=FEW),
    fitting(
        "CopulaSeries.maxent",
        "TLL copula",
        lambda x, y: lp.copula_series(x, y).maxent(),
        tll,
        sizes=SMALL,
        kinds=FEW,
        reason="it is solved on a grid, whose cost does not fall with the sample's size.",
    ),
    fitting(
        "comparison_density",
        "SciPy's KDE at 200 points",
        of_x(omitting(lp.comparison_density)),
        of_x(kde),
        sizes=SMALL,
        covers=("lp.ComparisonDensity.refit",),
    ),
    *(
        fitting(
            f"sample_comparison, {method}",
            "two of SciPy's KDEs at 200 points",
            omitting(lp.sample_comparison, method=method),
            lambda x, y: (kde(x), kde(y)),
            sizes=SMALL,
            **({} if method == "logistic" else {"kinds": ("plain", "tied")}),
        )
        for method in ("logistic", "l2", "maxent", "kernel")
    ),
    fitting(
        "conditional, fit and quantiles",
        "pandas' quantiles in 20 bins",
        lambda x, y: omitting(lp.conditional)(x, y).quantiles(np.linspace(-3, 3, 20)),
        binned_quantiles,
        reason=LEARNS,
    ),
    fitting(
        "conditional, fit of classes",
        "logistic regression on splines",
        fitted_classes,
        classifier,
        sizes=SMALL,
        kinds=FEW,
    ),
    query(
        "Variable.mid_distribution",
        "SciPy's `ecdf`",
        (VARIABLE, lp.Variable.mid_distribution),
        (of_x(stats.ecdf), lambda found, at: found.cdf.evaluate(at)),
        **AT_X,
    ),
    query(
        "Variable.scores",
        "`searchsorted`, `legvander`",
        (VARIABLE, lp.Variable.scores),
        BASIS,
        covers=("lp.Variable.places", "lp.Variable.require_order"),
        **AT_X,
    ),
    query(
        "Variable.unit_scores",
        "`searchsorted`, `legvander`",
        (VARIABLE, lp.Variable.unit_scores),
        BASIS,
    ),
    query("Variable.quantile", "`interp`", (VARIABLE, lp.Variable.quantile), QUANTILES),
    query(
        "Variable.mid_quantile",
        "`interp`",
        (VARIABLE, lp.Variable.mid_quantile),
        QUANTILES,
        covers=("lp.Variable.restore", "lp.Variable.informative_quantile"),
    ),
    query(
        "Regression.predict",
        "`interp`",
        (lp.regression, lp.Regression.predict),
        INTERPOLATED,
        covers=("lp.Regression.band",),
        reason=CHECKS,
        **AT_X,
    ),
    query(
        "Regression.at_quantile", "`interp`", (lp.regression, lp.Regression.at_quantile), QUANTILES
    ),
    query(
        "Conditional.mean",
        "`interp`",
        (fitted_conditional, lp.Conditional.mean),
        INTERPOLATED,
        covers=("lp.Conditional.mid_rank",),
        reason=LEARNS,
        **AT_X,
    ),
    query(
        "Conditional.quantiles",
        "TLL's `hinv1` at 5 levels",
        (fitted_conditional, lp.Conditional.quantiles),
        (
            tll,
            lambda fit, x: [
                fit.hinv1(np.column_stack([stats.logistic.cdf(x), np.full(len(x), p)]))
                for p in GRID[40::80]
            ],
        ),
        sizes=(100, 1000),
        covers=("lp.Conditional.quantile_places",),
        reason=LEARNS,
        **AT_X,
    ),
    query(
        "Conditional.probabilities",
        "logistic regression on splines",
        (fitted_classes, lp.Conditional.probabilities),
        (classifier, lambda model, at: model.predict_proba(np.reshape(at, (-1, 1)))),
        sizes=SMALL,
        covers=("lp.Conditional.class_chances",),
        **AT_X,
    ),
    query(
        "Conditional.lpinfor",
        "`searchsorted`, `legvander`",
        (fitted_conditional, lp.Conditional.lpinfor),
        BASIS,
        covers=("lp.Conditional.moments",),
        reason=CHECKS,
        **AT_X,
    ),
    query(
        "CopulaSeries.conditional_lpinfor",
        "`searchsorted`, `legvander`",
        (lp.copula_series, lp.CopulaSeries.conditional_lpinfor),
        BASIS,
        covers=("lp.CopulaSeries.conditional_moments",),
    ),
    query(
        "Copula.logpdf",
        "TLL's `pdf`",
        (lp.copula, lp.Copula.logpdf),
        TLL_PDF,
        at=square,
        sizes=SMALL,
        covers=("lp.Copula.cell",),
        reason=CHECKS,
    ),
    query(
        "Copula.sample",
        "TLL's `simulate`",
        (lp.copula, draws),
        (tll, lambda fit, at: fit.simulate(len(at))),
        sizes=SMALL,
        kinds=("plain", "tied"),
    ),
    query(
        "ComparisonDensity.logpdf",
        "`rv_histogram`",
        (REPAIRED, lp.ComparisonDensity.logpdf),
        (histogram, lambda law, at: law.logpdf(at)),
        covers=("lp.ComparisonDensity.d",),
        reason="on 300 points, each of two calls to SciPy's start costs as much as the peer's one.",
        **AT_X,
    ),
    query(
        "ComparisonDensity.series",
        "`Legendre`",
        (REPAIRED, lp.ComparisonDensity.series),
        POLYNOMIAL,
    ),
    query(
        "ComparisonDensity.sample", "`rv_histogram`", (REPAIRED, draws), HISTOGRAM_DRAWS, kinds=FEW
    ),
    query(
        "ComparisonDensity.accept_reject",
        "`rv_histogram`",
        (REPAIRED, lambda fit, at: fit.accept_reject(len(at), 0)),
        HISTOGRAM_DRAWS,
        kinds=FEW,
    ),
    query(
        "SampleComparison.logpdf",
        "`rv_histogram`",
        (lp.sample_comparison, lp.SampleComparison.logpdf),
        HISTOGRAM_PDF,
        covers=("lp.SampleComparison.probability", "lp.SampleComparison.variance"),
    ),
    query(
        "SampleComparison.sample",
        "`rv_histogram`",
        (lp.sample_comparison, draws),
        HISTOGRAM_DRAWS,
        kinds=FEW,
    ),
    query(
        "SampleComparison.band",
        "`rv_histogram`, three times",
        (lp.sample_comparison, lp.SampleComparison.band),
        (histogram, lambda law, at: [law.pdf(at) for _ in range(3)]),
    ),
    query(
        "ComparisonDensity.distribution",
        "`rv_histogram`",
        (REPAIRED, lp.ComparisonDensity.distribution),
        (histogram, lambda law, at: law.cdf(at)),
    ),
    query(
        "Conditional.dep",
        "`searchsorted`, TLL's `pdf`",
        (fitted_conditional, lambda model, at: model.dep(at, at)),
        (lambda x, y: (tll(x, y), np.sort(x), np.sort(y)), dependence),
        sizes=SMALL,
        reason=CHECKS,
        **AT_X,
    ),
    figure(
        "quantile_function",
        VARIABLE,
        plots.quantile_function,
        ("Matplotlib's `ecdf`", lambda data: drawn(lambda: axes().ecdf(data.xy[:, 0]))),
        "lp.Variable.plot",
    ),
    figure("informative_quantile", VARIABLE, plots.informative_quantile, CURVES),
    figure("score_functions", VARIABLE, plots.score_functions, CURVES),
    figure("comparison", REPAIRED, plots.comparison, CURVES),
    figure(
        "repaired_density", REPAIRED, plots.repaired_density, CURVES, "lp.ComparisonDensity.plot"
    ),
    figure(
        "accept_reject",
        lambda x, y: (fit := lp.comparison_density(x), fit.accept_reject(len(x), 0)),
        lambda both: plots.accept_reject(*both),
        SCATTER,
    ),
    figure(
        "sample_comparison",
        lp.sample_comparison,
        plots.sample_comparison,
        CURVES,
        "lp.SampleComparison.plot",
    ),
    figure("scatter", lambda x, y: (x, y), lambda xy: plots.scatter(*xy), SCATTER),
    figure("regression", lp.regression, plots.regression, SCATTER, "lp.Regression.plot"),
    figure(
        "conditional_quantiles",
        fitted_conditional,
        plots.conditional,
        SCATTER,
        "plots.lp.conditional",
        "lp.Conditional.plot",
    ),
    figure("class_probabilities", fitted_classes, plots.class_probabilities, CURVES),
    figure("conditional_moments", fitted_conditional, plots.conditional_moments, CURVES),
    figure("conditional_lpinfor", fitted_conditional, plots.conditional_lpinfor, CURVES),
    figure("copula", lp.copula, plots.copula, IMAGE, "lp.Copula.plot"),
    figure("copula, of a series", lp.copula_series, plots.copula, IMAGE, "lp.CopulaSeries.plot"),
    figure("copula_slices", lp.copula_series, plots.copula_slices, CURVES),
    figure("copula_surface", lp.copula_series, plots.copula_surface, ("`plot_surface`", surface)),
    figure("correlogram", of_x(lp.correlogram), plots.correlogram, CURVES, "lp.Correlogram.plot"),
    figure("selection_path", lp.lpinfor, plots.selection_path, CURVES, "lp.Selection.plot"),
    figure(
        "dependence",
        lp.independence,
        plots.dependence,
        CELLS,
        "plots.lp.matrix",
        "lp.Independence.plot",
        "lp.Contingency.plot",
    ),
    figure(
        "screen",
        lambda x, y: lp.screen(np.resize(y, (len(y) // 100, 41))),
        plots.screen,
        ("seaborn's `heatmap`", heat_map(40, xticklabels=1, yticklabels=1)),
    ),
]
