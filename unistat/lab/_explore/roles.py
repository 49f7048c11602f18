"""What a column is for: naming a row, naming a subject, telling the time, or being an outcome.

The values alone cannot always say, so a column's name counts as evidence too.
"""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from unistat.lab._explore.summary import is_continuous, kind

FEWEST_SUBJECTS = 10
"""With fewer, a column of labels is a factor to compare, and no sample of subjects."""

_IDENTIFIER = {
    *("id", "pid", "uid", "uuid", "key", "idx", "rowname", "rownames", "rowid", "unnamed"),
    *("subject", "subj", "patient", "participant", "person", "idcode", "idnum", "caseid"),
}
_CODE = {"code", "zip", "zipcode", "postcode", "fips"}
_TIME = {
    *("date", "year", "yr", "quarter", "month", "week", "day", "hour", "time", "period"),
    *("wave", "visit", "session", "occasion", "age"),
}
_OUTCOME = {
    *("target", "outcome", "response", "result", "status", "label", "survived"),
    *("default", "churn", "death", "mortality", "life", "price", "cost", "sale", "wage"),
    *("salary", "yield", "score", "rating"),
}


def _words(name: Hashable) -> list[str]:
    """The words of a name such as "lifeExp" or "sale_price", in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]


def _is_named(column: pd.Series, words: set[str]) -> bool:
    return any(word in words or word.removesuffix("s") in words for word in _words(column.name))


def _is_whole(column: pd.Series) -> bool:
    return kind(column) == "numeric" and bool((column.dropna() % 1 == 0).all())


def is_time(column: pd.Series) -> bool:
    """Whether a column holds dates, or numbers that are named as times."""
    return kind(column) == "date" or (kind(column) == "numeric" and _is_named(column, _TIME))


def _is_named_last(column: pd.Series, words: set[str]) -> bool:
    """A store_id names a store, but a patient_weight names no patient."""
    said = [word for word in _words(column.name) if word not in ("no", "nr", "num", "number")]
    return bool(said) and (said[-1] in words or (said[0] == "id" and "id" in words))


def holds_labels(column: pd.Series) -> bool:
    """Whether a column's whole numbers name things, so that their size means nothing."""
    if not _is_whole(column) or is_time(column):
        return False
    if _is_named_last(column, _IDENTIFIER | _CODE):
        return True
    values = column.dropna()
    if len(values) < 2 * FEWEST_SUBJECTS or not values.is_unique:
        return False
    span = float(values.max()) - float(values.min()) + 1
    is_stored_in_order = values.is_monotonic_increasing and values.min() in (0, 1)
    return span < 1.2 * len(values) and (is_stored_in_order or len(values) >= 50)


def repeated_measures(frame: pd.DataFrame) -> Hashable | None:
    """The column that names subjects with several rows each, if there is one.

    Either its name says so, or each subject has one row for each of the same few times.
    """
    times = [name for name in frame if is_time(frame[name])]
    found = {}
    for name, column in frame.items():
        if name in times or not (kind(column) == "categorical" or _is_whole(column)):
            continue
        subjects = column.nunique()
        if not FEWEST_SUBJECTS <= subjects <= 0.8 * len(frame) or column.hasnans:
            continue
        if _is_named_last(column, _IDENTIFIER):
            found[name] = (True, subjects)
        elif any(_is_panel(column, frame[time]) for time in times):
            found[name] = (kind(column) == "categorical", subjects)
    return max(found, key=found.__getitem__, default=None)


def _is_panel(subject: pd.Series, time: pd.Series) -> bool:
    cells = subject.nunique() * time.nunique()
    if not 0.95 * len(subject) <= cells <= 2.5 * len(subject):
        return False
    codes = pd.factorize(subject)[0]
    is_in_runs = np.count_nonzero(np.diff(codes)) == codes.max()
    repeats = pd.MultiIndex.from_arrays([subject, time]).duplicated().mean()
    return bool(repeats < 0.05 and (is_in_runs or kind(subject) == "categorical"))


def is_outcome(column: pd.Series) -> bool:
    """Whether a column is named as outcomes often are."""
    return _is_named(column, _OUTCOME)


def response_rank(column: pd.Series) -> tuple[bool, ...]:
    """Of two columns, the one with the greater rank is the likelier response."""
    return (
        kind(column) != "date",
        is_outcome(column),
        not is_time(column),
        is_continuous(column),
        kind(column) == "numeric" or column.nunique() == 2,
        _words(column.name) == ["y"],
    )


def outcome(frame: pd.DataFrame, target: Hashable | None) -> Hashable | None:
    """The target, or else the first column that is named like one."""
    named = (name for name in frame if is_outcome(frame[name]))
    return next(named, None) if target is None else target
