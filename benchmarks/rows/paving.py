"""Regular pavings: histograms, their queries and arithmetic, the default estimator and plots.

Histograms hold about 50 points a leaf. The default estimator is fitted to 3,000 points, and n is
then the number of queries.
"""

import itertools
import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import dask.array
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from scipy.cluster import hierarchy
from scipy.optimize.elementwise import find_root
from scipy.special import ndtr
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.mixture import GaussianMixture

import unistat as us
from rows.frame import KINDS, Data, Job, Row, axes, drawn, scatter
from unistat.datasets.targets import Gaussian, Levy, Rosenbrock, l1_error
from unistat.paving import AdaptiveHistogram, AveragedPavings, Paving

Jobs = tuple[Job, Job]
MAX_COUNT = 50
COMPLETE = tuple(kind for kind in KINDS if kind != "missing")
SHAPES = KINDS[:3]
PLAIN = KINDS[:1]
FEW = (300, 3000, 30_000)
draw = us.plots.paving
CHAIN = "It models each column's whole distribution, where the peer fits only its mean."
DEEP = (
    "It finds its own box and depth, and heavy tails need a deep tree; the peer is told its bins."
)
REFIT = "A marginal of several columns is a new fit to 20,000 draws."

ENSEMBLE = (
    "The fit tries dozens of mixtures of up to 1,024 components and averages the best; the search "
    "by BIC that scikit-learn needs to come near its accuracy is slower than it."
)
FIXED = (
    "Checking, warping and the background add a fixed cost, which shows on a few hundred points."
)
INDEX = "It links the nodes and lists the points once, a fixed cost that shows on a few hundred."
WAVES = "The Levy density sums ten cosines at each point, and is sampled exactly by rejection."


def paved(data: Data, max_count: int = MAX_COUNT) -> AdaptiveHistogram:
    return us.paving.histogram(data.xy, max_count)


def grid(points: Any) -> Any:
    """NumPy's histogram, with about as many cells as ours has leaves."""
    points = np.asarray(points)
    return np.histogramdd(points, round((1.5 * len(points) / MAX_COUNT) ** (1 / points.shape[1])))


def building(ours: Callable[[Any], object], peer: Callable[[Any], object] = grid) -> Any:
    def prepare(data: Data) -> Jobs:
        points, complete = data.points, data.complete.points
        return lambda: ours(points), lambda: peer(complete)

    return prepare


def asking(ours: Callable[[Any, Any], object], peer: Callable[[Any], object] = grid) -> Any:
    """A `prepare` for a job on a histogram and its points, beside one on the points alone."""

    def prepare(data: Data) -> Jobs:
        model, points = paved(data), data.points
        return lambda: ours(model, points), lambda: peer(points)

    return prepare


def from_dask(data: Data) -> Jobs:
    points = dask.array.from_array(data.xy, chunks=(data.n // 4, 2))

    def peer() -> object:
        low, high = dask.compute(points.min(axis=0), points.max(axis=0))
        return dask.array.histogramdd(points, 50, list(zip(low, high, strict=True)))[0].compute()

    return lambda: us.paving.histogram(points, MAX_COUNT), peer


def from_chunks(data: Data) -> Jobs:
    chunks = np.array_split(data.xy, 4)

    def peer() -> object:
        ends = np.concatenate([[chunk.min(axis=0), chunk.max(axis=0)] for chunk in chunks])
        limits = list(zip(ends.min(axis=0), ends.max(axis=0), strict=True))
        return sum(np.histogramdd(chunk, 50, limits)[0] for chunk in chunks)

    return lambda: us.paving.histogram(chunks, MAX_COUNT), peer


def inserting(data: Data) -> Jobs:
    """Twenty inserts into n points, each followed by a query. The first has its own row."""
    model, (counts, edges) = paved(data), grid(data.xy)
    arriving = data.xy[:20, None]

    def ours() -> None:
        for point in arriving:
            model.insert(point)
            model.pdf(point)

    def peer() -> None:
        for point in arriving:
            counts[:] += np.histogramdd(point, edges)[0]
            counts[tuple(e[1:-1].searchsorted(x) for e, x in zip(edges, point.T, strict=True))]

    ours()
    return ours, peer


def first_insert(model: AdaptiveHistogram, points: Any) -> object:
    fresh, point = model.prune(MAX_COUNT), np.asarray(points)[:1]
    fresh.insert(point)
    return fresh.pdf(point)


def streaming(data: Data) -> Jobs:
    box, edges = paved(data).box, grid(data.xy)[1]
    batches = [data.given(batch) for batch in np.array_split(data.xy, 30)]

    def ours() -> object:
        model = us.paving.histogram([], MAX_COUNT, box)
        for batch in batches:
            model.insert(batch)
        return model.n_leaves

    return ours, lambda: sum(np.histogramdd(np.asarray(batch), edges)[0] for batch in batches)


def moments(data: Data) -> Jobs:
    model, (x, y) = paved(data), data.xy.T
    return (
        lambda: model.prune(MAX_COUNT).node("L"),
        lambda: stats.binned_statistic_2d(x, y, [x, y, x * x, x * y, y * y], bins=30),
    )


def sampling(data: Data) -> Jobs:
    model, (counts, edges), rng = paved(data), grid(data.xy), np.random.default_rng(0)

    def peer() -> object:
        cells = rng.choice(counts.size, data.n, p=counts.ravel() / data.n)
        places = zip(edges, np.unravel_index(cells, counts.shape), strict=True)
        return np.column_stack([rng.uniform(e[i], e[i + 1]) for e, i in places])

    return lambda: model.sample(data.n, rng), peer


def on_a_line(ours: str, theirs: str) -> Any:
    def prepare(data: Data) -> Jobs:
        x = data.xy[:, 0]
        model = us.paving.histogram(x, MAX_COUNT)
        peer = stats.rv_histogram(np.histogram(x, model.n_leaves), density=False)
        at = data.given(x if ours == "cdf" else np.random.default_rng(0).random(data.n))
        return lambda: getattr(model, ours)(at), lambda: getattr(peer, theirs)(at)

    return prepare


def combining(ours: Callable[[Any, Any], object]) -> Any:
    def prepare(data: Data) -> Jobs:
        box = paved(data).box
        a, b = (us.paving.histogram(half, MAX_COUNT, box) for half in np.split(data.xy, 2))
        return lambda: ours(a, b), lambda: grid(data.xy)

    return prepare


def table(data: Data) -> Jobs:
    model = paved(data)
    columns = {name: column.to_numpy() for name, column in model.nodes().items()}
    return model.nodes, lambda: pd.DataFrame(
        columns, [f"n{i}" for i in range(len(model.tree.depth))]
    )


def trees(splits: int) -> Any:
    """The floor for enumeration: every binary tree, as nested tuples."""
    if not splits:
        yield ()
    for left in range(splits):
        for first in trees(left):
            yield from ((first, second) for second in trees(splits - 1 - left))


def enumerating(data: Data) -> Jobs:
    return (
        lambda: list(itertools.islice(us.paving.pavings(12), data.n)),
        lambda: list(itertools.islice(trees(12), data.n)),
    )


@cache
def fitted(kind: str) -> tuple[AveragedPavings, GaussianMixture]:
    """Our fit, and scikit-learn's mixture with as many components."""
    points = Data.draw(3000, kind).xy
    model = us.paving.fit(points, 0, rounding="nearest")
    peer = GaussianMixture(
        model.n_leaves, max_iter=0, init_params="random_from_data", random_state=0
    )
    peer.fit(points).weights_ = np.full(model.n_leaves, 1 / model.n_leaves)
    return model, peer


def mixed(data: Data) -> pd.DataFrame:
    """A table with labels, zeros and gaps."""
    x, y = data.xy.T
    return pd.DataFrame({"kind": x > 0, "x": np.maximum(x, -1), "y": np.where(x > 3, np.nan, y)})


def on_table(job: Callable[[Any, pd.DataFrame], object]) -> Any:
    """A job on a table's model, beside scikit-learn's chained imputation of that table."""

    def prepare(data: Data) -> Jobs:
        model = us.paving.fit(table := mixed(data), 0)
        return lambda: job(model, table), lambda: IterativeImputer().fit_transform(table)

    return prepare


def smooth(ours: Callable[[Any, Any], object], peer: Callable[[Any, Any], object]) -> Any:
    def prepare(data: Data) -> Jobs:
        (model, mixture), points = fitted(data.kind), data.points
        return lambda: ours(model, points), lambda: peer(mixture, points)

    return prepare


def mixture_cdf(mixture: GaussianMixture, x: np.ndarray) -> np.ndarray:
    spread = np.sqrt(mixture.covariances_[:, 0, 0])
    return ndtr((x[:, None] - mixture.means_[:, 0]) / spread) @ mixture.weights_


def mixture_rosenblatt(mixture: GaussianMixture, x: np.ndarray) -> np.ndarray:
    white, (dx, dy) = mixture.precisions_cholesky_, x.T[:, :, None] - mixture.means_.T[:, None]
    first, second = dx * white[:, 0, 0], dx * white[:, 0, 1] + dy * white[:, 1, 1]
    share = mixture.weights_ * white[:, 0, 0] * np.exp(-0.5 * first**2)
    given = (share * ndtr(second)).sum(axis=1) / share.sum(axis=1)
    return np.column_stack([ndtr(first) @ mixture.weights_, given])


def marginal(data: Data) -> Jobs:
    model, mixture = fitted(data.kind)

    def peer() -> object:
        line = GaussianMixture(mixture.n_components)
        line.weights_, line.means_ = mixture.weights_, mixture.means_[:, [0]]
        line.covariances_ = mixture.covariances_[:, [0]][:, :, [0]]
        line.precisions_cholesky_ = line.covariances_**-0.5
        return line

    return lambda: model.marginal(0), peer


def levels(data: Data) -> Jobs:
    (model, mixture), x = fitted(data.kind), data.xy[:, 0]
    line = model.marginal(0)
    return lambda: line.cdf(x), lambda: mixture_cdf(mixture, x)


def quantiles(data: Data) -> Jobs:
    (model, mixture), p = fitted(data.kind), np.random.default_rng(0).random(data.n)
    line, ends = model.marginal(0), tuple(model.marginal(0).icdf([1e-6, 1 - 1e-6]))
    return (
        lambda: line.icdf(p),
        lambda: find_root(lambda x, q: mixture_cdf(mixture, x) - q, ends, args=(p,)),
    )


def target_row(target: Any, method: str) -> Row:
    normal = stats.multivariate_normal(np.zeros(target.d))

    def prepare(data: Data) -> Jobs:
        points, rng = data.given(target.sample(data.n, 0)), np.random.default_rng(0)
        if method == "sample":
            return lambda: target.sample(data.n, rng), lambda: normal.rvs(data.n, rng)
        return lambda: target.logpdf(points), lambda: normal.logpdf(points)

    name = f"datasets.targets.{type(target).__name__}.{method}"
    covers = ("datasets.targets.Levy.energy",) if name.endswith("Levy.logpdf") else ()
    return Row(
        name,
        "SciPy's normal",
        prepare,
        kinds=PLAIN,
        covers=covers,
        reason=WAVES if isinstance(target, Levy) else "",
    )


def error(data: Data) -> Jobs:
    model, truth = paved(data), Gaussian(2)
    return (
        lambda: l1_error(model.logpdf, truth, data.xy),
        lambda: (model.pdf(data.xy), truth.pdf(data.xy)),
    )


def plotting(plot: Callable[[Any], Any], peer: Callable[[Data], Job] = scatter) -> Any:
    def prepare(data: Data) -> Jobs:
        model = paved(data)
        return drawn(lambda: plot(model)), peer(data)

    return prepare


def coloured(data: Data) -> Job:
    def plot() -> Any:
        ax = axes()
        return ax.figure.colorbar(ax.hexbin(*data.xy.T, gridsize=math.isqrt(data.n // 30))).ax

    return drawn(plot)


def bars(data: Data) -> Job:
    counts, edges = grid(data.xy)
    x, y = (side.ravel() for side in np.meshgrid(edges[0][:-1], edges[1][:-1]))

    def plot() -> Any:
        ax: Any = plt.subplots(layout="constrained", subplot_kw={"projection": "3d"})[1]
        return ax.bar3d(x, y, 0, np.diff(edges[0])[0], np.diff(edges[1])[0], counts.ravel())

    return drawn(plot)


def dendrogram(data: Data) -> Job:
    links = hierarchy.linkage(data.xy[: paved(data).n_leaves], "ward")

    def plot() -> Any:
        hierarchy.dendrogram(links, ax=(ax := axes()), no_labels=len(links) > 16)
        return ax

    return drawn(plot)


@cache
def fitted_to_all(n: int, kind: str) -> AveragedPavings:
    return us.paving.fit(Data.draw(n, kind).xy, 0, rounding="nearest")


def smooth_plot(data: Data) -> Jobs:
    return drawn(fitted_to_all(data.n, data.kind).plot), coloured(data)


def reshaping(data: Data) -> Jobs:
    shape = paved(data).paving
    name = shape.leaf_names[0]
    return lambda: shape.split(name).merge(name), lambda: grid(data.xy)


def spelling(data: Data) -> Jobs:
    shape = paved(data).paving
    return lambda: Paving.of(shape.box, shape.depth_string), lambda: grid(data.xy)


GRID = "`histogramdd`"
AGAIN = "`histogramdd` of the points"
MIXTURE = "as large a `GaussianMixture`"
HEXBIN = "`hexbin` with a colour bar"
H, A, S = "paving.Histogram.", "paving.AdaptiveHistogram.", "paving.AveragedPavings."

ROWS = [
    Row(
        "paving.histogram",
        GRID,
        building(lambda x: us.paving.histogram(x, MAX_COUNT, nan_policy="omit")),
        covers=(A + "refit",),
        reason=DEEP,
    ),
    Row(
        "paving.histogram, chosen count",
        GRID,
        building(lambda x: us.paving.histogram(x, nan_policy="omit")),
        reason="It scores every count and looks for rounding, where the peer is told its bins.",
    ),
    Row(
        "paving.histogram, leaf budget",
        GRID,
        building(lambda x: us.paving.histogram(x, max_leaves=len(x) // 30)),
        kinds=SHAPES,
        reason=DEEP,
    ),
    Row(
        "paving.histogram, chunks", "`histogramdd` of each", from_chunks, kinds=SHAPES, reason=DEEP
    ),
    Row("paving.histogram, Dask", "Dask's `histogramdd`", from_dask, (100_000, 1_000_000), SHAPES),
    Row(
        "paving.footprint",
        GRID,
        building(lambda x: us.paving.footprint(x, None, round(math.log2(len(x) / 30)))),
        kinds=COMPLETE,
    ),
    Row(A + "insert, batches", "`histogramdd` of each", streaming, kinds=COMPLETE),
    Row(A + "insert, the first", AGAIN, asking(first_insert), kinds=SHAPES, reason=INDEX),
    Row(
        A + "insert, between queries",
        "`histogramdd` of each",
        inserting,
        kinds=SHAPES,
        reason="A query after an insert indexes the changed tree, where a grid needs no index.",
    ),
    Row(A + "grow", AGAIN, asking(lambda h, _: h.grow(MAX_COUNT // 2)), kinds=SHAPES),
    Row(
        A + "prune",
        AGAIN,
        asking(lambda h, _: h.prune(4 * MAX_COUNT)),
        kinds=SHAPES,
        covers=(A + "without_points",),
    ),
    Row(A + "node", "`binned_statistic_2d`", moments, kinds=SHAPES),
    Row(
        H + "logpdf",
        GRID,
        asking(lambda h, x: h.logpdf(x)),
        kinds=COMPLETE,
        covers=(A + "logpdf", "paving.Region.contains"),
    ),
    Row(H + "sample", "drawing from a grid", sampling, kinds=SHAPES, covers=(A + "sample",)),
    Row(H + "cdf", "`rv_histogram`", on_a_line("cdf", "cdf"), kinds=COMPLETE),
    Row(H + "icdf", "`rv_histogram`", on_a_line("icdf", "ppf"), kinds=SHAPES),
    Row(
        H + "probability",
        "counting the points",
        asking(
            lambda h, _: h.probability([(-1, 1), (0, 2)]),
            lambda x: ((x >= (-1, 0)) & (x <= (1, 2))).all(axis=1).mean(),
        ),
        kinds=SHAPES,
    ),
    Row(
        H + "marginal",
        "`histogram` of a column",
        asking(lambda h, _: h.marginal(0), lambda x: np.histogram(x[:, 0], 50)),
        kinds=SHAPES,
    ),
    Row(
        H + "conditional",
        "`histogram` of a slab",
        asking(
            lambda h, _: h.conditional({0: 0.0}),
            lambda x: np.histogram(x[np.abs(x[:, 0]) < 0.2, 1], 50),
        ),
        kinds=SHAPES,
    ),
    Row(
        H + "rosenblatt",
        "`rankdata`",
        asking(lambda h, x: h.rosenblatt(x), lambda x: stats.rankdata(x, axis=0)),
        kinds=COMPLETE,
        reason="It first projects the tree onto its leading axes, which is a fixed cost.",
    ),
    Row(H + "region", AGAIN, asking(lambda h, _: h.region(0.9)), kinds=SHAPES),
    Row(H + "coverage", GRID, asking(lambda h, x: h.coverage(x)), kinds=COMPLETE),
    Row(H + "nodes", "a DataFrame as large", table, kinds=SHAPES, covers=(H + "leaves",)),
    Row(
        "paving.pool",
        AGAIN,
        combining(lambda a, b: a + b),
        kinds=SHAPES,
        covers=("paving.average",),
    ),
    Row("paving.l1_distance", AGAIN, combining(us.paving.l1_distance), kinds=SHAPES),
    Row("paving.Paving.of", AGAIN, spelling, kinds=PLAIN),
    Row(
        "paving.Paving.split, and merge",
        AGAIN,
        reshaping,
        kinds=PLAIN,
        covers=("paving.Paving.merge",),
    ),
    Row(
        "paving.pavings",
        "trees as tuples",
        enumerating,
        FEW,
        PLAIN,
        reason="Each tree becomes a `Paving` of arrays, where the floor only nests tuples.",
    ),
    Row(
        "paving.fit",
        "`GaussianMixture(5)`",
        building(
            lambda x: us.paving.fit(x, 0, nan_policy="omit"), GaussianMixture(5, random_state=0).fit
        ),
        covers=("paving.*.refit",),
        reason=ENSEMBLE,
    ),
    Row(
        S + "logpdf",
        MIXTURE,
        smooth(lambda m, x: m.logpdf(x), lambda m, x: m.score_samples(x)),
        FEW,
        COMPLETE,
    ),
    Row(
        S + "sample",
        MIXTURE,
        smooth(lambda m, x: m.sample(len(x), 0), lambda m, x: m.sample(len(x))),
        kinds=SHAPES,
    ),
    Row(
        S + "rosenblatt",
        "the mixture's, in NumPy",
        smooth(lambda m, x: m.rosenblatt(x), lambda m, x: mixture_rosenblatt(m, x)),
        FEW,
        SHAPES,
    ),
    Row(S + "marginal", "a mixture's arrays cut down", marginal, (3000,), SHAPES),
    Row(S + "cdf", "the mixture's, by `ndtr`", levels, FEW, SHAPES, reason=FIXED),
    Row(S + "icdf", "`find_root` on that cdf", quantiles, FEW[:2], SHAPES),
    *(
        Row(f"paving.{name}", "`IterativeImputer`", on_table(job), FEW, PLAIN, covers, why)
        for name, job, covers, why in (
            ("fit, a mixed table", lambda _, t: us.paving.fit(t, 0), (), CHAIN),
            (
                "TableDensity.sample_frame",
                lambda m, t: m.sample_frame(len(t), 0),
                ("paving.ChainedPavings.sample",),
                CHAIN,
            ),
            (
                "ChainedPavings.logpdf",
                lambda m, t: m.logpdf(t),
                ("paving.Chained*.fitted_to",),
                CHAIN,
            ),
            (
                "ChainedPavings.rosenblatt",
                lambda m, t: m.rosenblatt(t),
                ("*Density.rosenblatt",),
                CHAIN,
            ),
            (
                "ChainedPavings.marginal",
                lambda m, _: m.marginal([1, 2]),
                ("*Density.marginal",),
                REFIT,
            ),
            ("TableDensity.conditional", lambda m, _: m.conditional({"y": 1}).sample(99), (), ""),
            ("TableDensity.fill", lambda m, t: m.fill(t, 0), (), CHAIN),
        )
    ),
    Row(
        "plots.paving.drawn",
        "scatter plot",
        lambda data: (drawn(us.paving.fit(mixed(data), 0).plot), scatter(data)),
        FEW,
        PLAIN,
        ("paving.ChainedPavings.plot", "paving.TableDensity.plot", "sqr.FitByColumn.plot"),
        "It first draws rows from the model, where the peer is given its points.",
    ),
    Row(
        "plots.paving.real_and_drawn",
        "scatter plot",
        lambda data: (
            drawn(partial(draw.real_and_drawn, us.paving.fit(mixed(data), 0), mixed(data))),
            scatter(data),
        ),
        FEW,
        PLAIN,
        reason="It draws nine panels, and the peer one.",
    ),
    *(
        target_row(target, method)
        for target in (Gaussian(2), Rosenbrock(2), Levy())
        for method in ("logpdf", "sample")
    ),
    Row("datasets.targets.l1_error", "the two densities", error, kinds=PLAIN),
    Row(
        "plots.paving.histogram",
        HEXBIN,
        plotting(draw.histogram, coloured),
        kinds=SHAPES,
        covers=(H + "plot",),
    ),
    Row(
        "plots.paving.difference",
        HEXBIN,
        plotting(lambda h: draw.difference(h.prune(200), h), coloured),
        kinds=PLAIN,
    ),
    Row(
        "plots.paving.pair",
        HEXBIN,
        lambda data: (drawn(lambda: draw.pair(data.xy)), coloured(data)),
        kinds=SHAPES,
    ),
    Row("plots.paving.smooth", HEXBIN, smooth_plot, kinds=SHAPES, covers=(S + "plot",)),
    Row(
        "plots.paving.region",
        "scatter plot",
        plotting(lambda h: h.region(0.9).plot()),
        kinds=PLAIN,
        covers=("paving.Region.plot",),
    ),
    Row(
        "plots.paving.boxes",
        "scatter plot",
        plotting(draw.boxes),
        kinds=PLAIN,
        covers=("paving.Paving.plot",),
    ),
    Row("plots.paving.surface", "`bar3d`", plotting(draw.surface, bars), kinds=PLAIN),
    Row("plots.paving.tree", "`dendrogram`", plotting(draw.tree, dendrogram), kinds=PLAIN),
]
