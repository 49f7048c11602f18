"""Columns of every kind, for the tests."""

import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd


def disguises(k):
    """Small whole numbers k as each ordered type of column, with the same order and ties."""
    days = pd.to_datetime(k, unit="D")
    grades = [f"grade {99 - level}" for level in range(k.max() + 2)]
    return {
        "list": k.tolist(),
        "float32": (k / 4).astype(np.float32),
        "large integers": k + 2**60,
        "unsigned": k.astype(np.uint64) + np.uint64(2**63),
        "Python integers": pd.Series([10**30 + int(value) for value in k], dtype=object),
        "decimals": [Decimal(int(value)) / 10 for value in k],
        "decimals among integers": [Decimal(int(v)) if v % 2 else int(v) for v in k],
        "fractions": [Fraction(int(value), 3) for value in k],
        "big-endian": k.astype(">i4"),
        "Int64": pd.array(k + 2**60, dtype="Int64"),
        "Float64": pd.array(k / 3, dtype="Float64"),
        "sparse": pd.Series(pd.arrays.SparseArray(k)),
        "dates": days,
        "numpy dates": k.astype("datetime64[D]"),
        "zoned dates": pd.Series(days.tz_localize("Asia/Tokyo")),
        "Python dates": [datetime.date(2020, 1, 1) + datetime.timedelta(int(v)) for v in k],
        "periods": days.to_period("D"),
        "durations": pd.to_timedelta(k, unit="h"),
        "times": [datetime.time(0, int(value)) for value in k],
        "grades": pd.Categorical.from_codes(k, grades, ordered=True),
        "intervals": pd.cut(k, np.arange(-1, k.max() + 1)),
        "one column": pd.DataFrame({"k": k}),
    }


def mixed(n=150, missing=0.0, seed=0):
    """A table whose columns all depend on one hidden variable."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=n)

    def noisy():
        return hidden + rng.normal(size=n)

    frame = pd.DataFrame(
        {
            "float": noisy(),
            "square": noisy() ** 2,
            "rounded": noisy().round(1),
            "zeros": np.maximum(noisy() - 2, 0),
            "count": pd.array(rng.poisson(np.exp(hidden / 2)), dtype="Int64"),
            "flag": pd.array(noisy() > 1, dtype="boolean"),
            "date": pd.to_datetime((noisy() * 300).round(), unit="D", utc=True),
            "span": pd.to_timedelta(noisy(), unit="h"),
            "grade": pd.cut(noisy(), [-99, -1, 0, 99], labels=["low", "mid", "high"]),
            "word": np.array(["$a$", "<b>", "c", "d"])[np.digitize(noisy(), [-1, 0, 1])],
            "yes": np.where(noisy() > 0, "yes", "no"),
            "rare": pd.Categorical(np.minimum(rng.zipf(2, n), 15)),
        }
    )
    return frame.mask(rng.random(frame.shape) < missing)
