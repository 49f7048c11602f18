"""CSV files in which text stays text."""

from typing import Any

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(frame: pd.DataFrame, *, index: bool = False) -> str:
    """A table as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe.

    >>> print(to_csv(pd.DataFrame({"=a": ["=1+1"], "b": [-1]})), end="")
    '=a,b
    '=1+1,-1
    """
    safe = frame.astype(object).map(_inert).rename(index=_inert, columns=_inert)
    safe.index.names = [_inert(name) for name in safe.index.names]
    safe.columns.names = [_inert(name) for name in safe.columns.names]
    return safe.to_csv(index=index, lineterminator="\n")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
