"""The default estimator's public edge."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from unistat.core.checks import as_floats, as_sample, complete_rows, label
from unistat.core.density import digest
from unistat.core.rounding import rounding_step
from unistat.core.workers import thread_map
from unistat.density.assembly import Assembly
from unistat.density.model import AveragedDensity
from unistat.density.sample import Sample

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from unistat.core.types import FloatArray, NanPolicy

Support = tuple[float | None, float | None]

_FEWEST_POINTS = 5
_SKETCH = 2000


def fit(
    x: ArrayLike,
    support: Support | None = None,
    weights: ArrayLike | None = None,
    *,
    nan_policy: NanPolicy = "raise",
) -> AveragedDensity:
    """Estimate the density of one variable, with nothing to tune.

    Maximum-entropy models, splines and normal mixtures are fitted on several axes and averaged;
    docs/density.md has the method. Sharp edges, poles, heavy tails, rounding, atoms and outliers
    are found from the data. The result depends on nothing random. Takes the time of one sort,
    plus some milliseconds.

    Parameters
    ----------
    x
        At least five finite values, not all equal.
    support
        The (low, high) limits of possible values, with None or an infinity for no limit.
    weights
        One for each value. Only their ratios count: smoothing and bands use the effective sample
        size (Σw)² / Σw². For counts, pass `np.repeat(x, counts)` instead.
    nan_policy
        "omit" leaves out the rows in which the value or the weight is missing.

    Examples
    --------
    >>> density = fit(np.random.default_rng(0).exponential(size=5000))
    >>> density.pdf([-0.1, 0.1, 1.0]).round(1)
    array([0. , 0.9, 0.4])
    """
    return _fit(x, label(x, "x"), "x", _as_support(support), weights, nan_policy)


def fit_columns(
    table: Any,
    support: Support | Mapping[Any, Support] | None = None,
    weights: ArrayLike | None = None,
    *,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> dict[Hashable, AveragedDensity]:
    """`fit` each column of a DataFrame, a dict or a 2-D array, in parallel.

    The result is keyed by column name, or by position for an array. `support` is one pair for all
    columns, or a dict for some of them. With `nan_policy="omit"` each column keeps its own rows.

    >>> table = np.random.default_rng(0).normal([0, 10], size=(500, 2))
    >>> [round(density.icdf(0.5)) for density in fit_columns(table).values()]
    [0, 10]
    """
    if hasattr(table, "items") and getattr(table, "ndim", 2) == 2:
        pairs = list(table.items())
    else:
        array = as_floats(table, "table")
        if array.ndim != 2:
            raise ValueError(f"table must have rows and columns, but has shape {array.shape}")
        pairs = list(enumerate(array.T))
    names = Counter(name for name, _ in pairs)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise ValueError(f"table has more than one column named {repeated[0]!r}")
    supports = support if isinstance(support, Mapping) else dict.fromkeys(names, support)
    if unknown := [name for name in supports if name not in names]:
        raise ValueError(f"support names {unknown[0]!r}, which is no column of the table")
    limits = {name: _as_support(supports.get(name)) for name in names}

    def fit_one(pair: tuple[Hashable, Any]) -> AveragedDensity:
        name, column = pair
        return _fit(column, str(name), f"column {name!r}", limits[name], weights, nan_policy)

    return dict(zip(names, thread_map(fit_one, pairs, workers), strict=True))


def _fit(
    x: ArrayLike,
    title: str,
    name: str,
    support: tuple[float, float],
    weights: ArrayLike | None,
    nan_policy: NanPolicy,
) -> AveragedDensity:
    values, masses = _sorted(x, name, weights, nan_policy)
    low, high = float(values[0]), float(values[-1])
    if low == high:
        raise ValueError(f"{name} is constant (every value is {low:g}), so it has no density")
    if low < support[0] or high > support[1]:
        count = np.count_nonzero((values < support[0]) | (values > support[1]))
        raise ValueError(
            f"{name} has {count} value(s) outside the support [{support[0]:g}, {support[1]:g}]: "
            f"its values run from {low!r} to {high!r}"
        )
    fingerprint = digest(values) if masses is None else None
    largest = max(-low, high)
    unit = 2.0**100 if largest > 1e280 else 2.0**-500 if largest < 1e-150 else 1.0
    with np.errstate(all="ignore"):
        if unit != 1:
            values /= unit
        sample = Sample(values, masses, rounding_step(values))
        total, effective_size, sketch = sample.total, sample.effective_size, _sketch(sample)
        assembly = Assembly((support[0] / unit, support[1] / unit))
        curve = assembly.build(sample)
    sketch[0] *= unit
    kinds = sorted(assembly.candidates.items(), key=lambda kind: -kind[1])
    return AveragedDensity(
        labels=(title,),
        n=len(values),
        effective_size=effective_size,
        support=support,
        step=sample.step * unit,
        atoms=tuple((at * unit, weight / total) for at, weight in sorted(assembly.atoms.items())),
        candidates=tuple((kind, weight / total) for kind, weight in kinds),
        curve=curve,
        unit=unit,
        sketch=sketch,
        sample_digest=fingerprint,
    )


def _as_support(support: Any) -> tuple[float, float]:
    if support is None:
        return -math.inf, math.inf
    if isinstance(support, str) or np.shape(support) != (2,):
        raise ValueError(f"support must be a pair (low, high), not {support!r:.60}")
    ends = [
        far if end is None else end for end, far in zip(support, (-math.inf, math.inf), strict=True)
    ]
    low, high = as_floats(ends, "support").tolist()
    if not low < high:
        raise ValueError(f"support must have its low end below its high end, not ({low}, {high})")
    return low, high


def _sorted(
    x: ArrayLike, name: str, weights: ArrayLike | None, nan_policy: NanPolicy
) -> tuple[FloatArray, FloatArray | None]:
    """Checked and sorted copies. Weights come back positive, or as None if they are all equal."""
    if weights is None:
        values = as_sample(x, name, nan_policy=nan_policy, min_size=_FEWEST_POINTS)
        # A conversion has made a copy already, and a second one would cost memory.
        converted = getattr(x, "dtype", None) in (np.float32, np.float16, np.int32, np.int64)
        values = values if converted else values.copy()
        values.sort()
        return values, None
    values, masses = as_floats(x, name), as_floats(weights, "weights")
    if masses.ndim == 0 or values.ndim == 0:
        raise ValueError(
            f"{name} and weights must be one-dimensional, with one weight for each value"
        )
    missing = {
        key: np.isnan(array).reshape(len(array), -1).any(axis=1)
        if array.size
        else np.zeros(0, bool)
        for key, array in ((name, values), ("weights", masses))
    }
    rows = complete_rows(missing, nan_policy)
    if rows is not None:
        values, masses = values[rows], masses[rows]
    values, masses = as_sample(values, name, min_size=_FEWEST_POINTS), as_sample(masses, "weights")
    if masses.min() < 0:
        raise ValueError(f"weights must not be negative, but the least is {masses.min():g}")
    counted = masses > masses.max() * 1e-100
    if np.count_nonzero(counted) < _FEWEST_POINTS:
        raise ValueError(
            f"{name} needs at least {_FEWEST_POINTS} points with a positive weight, "
            f"but has {np.count_nonzero(counted)}"
        )
    if not counted.all():
        values, masses = values[counted], masses[counted]
    if masses.min() == masses.max():
        return np.sort(values), None
    order = np.argsort(values)
    masses = masses[order]
    masses /= masses.max()
    return values[order], masses


def _sketch(sample: Sample) -> FloatArray:
    """Enough distinct values, dense in the tails, from which to redraw the residual check."""
    x = sample.values
    if len(x) > _SKETCH:
        x = x[np.rint((len(x) - 1) * np.sin(np.linspace(0, np.pi / 2, _SKETCH)) ** 2).astype(int)]
    values = x[np.append(True, x[1:] != x[:-1])]
    ranks = np.column_stack(sample.run_of(values)).ravel()
    running = np.append(0, np.cumsum(sample.weight_between(ranks))) / sample.total
    return np.array([values, running[::2], running[1::2]])
