"""What each column of text holds: numbers, dates, truth values or categories."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from unistat.lab.errors import Refusal
from unistat.lab.reading import dates, numbers

# Missing in any column, as they are spelt here.
MISSING = {"", "NA", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NULL", "null", "<NA>", "NaT"}
MISSING |= {r"\N", "-", "--", "–", "—", "?", ".", "#N/A", "#NV", "#DIV/0!", "#VALUE!", "#NUM!"}
MISSING |= {"#REF!", "#NULL!", "#NAME?"}
# Missing, in any case, among numbers or dates. Among categories, "none" or "Na" may be one.
_NO_VALUE = {word.lower() for word in MISSING} | {"none", "nil", "missing", "unknown", "..", "..."}
_NO_VALUE |= {"(null)", "(blank)", "undefined", "not available", "no data"}
_FEW = 10


@dataclass
class Column:
    """One column's cells that are not missing, by line."""

    name: str
    cells: pd.Series
    stored: pd.Series | None = None
    """The values of the cells that a workbook stores as numbers."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.values = self.cells[~self.cells.str.lower().isin(_NO_VALUE)]
        stored = pd.Series([], dtype=float) if self.stored is None else self.stored.dropna()
        self.exact = stored[stored.index.isin(self.values.index)]
        self.readings = numbers.read(self.values.drop(self.exact.index))
        self.numeric = self.readings.by_mark[self.readings.best_marks[0]].count() + len(self.exact)
        self.mostly_numbers = 2 * self.numeric >= len(self.values) > 0
        is_date = False if self.mostly_numbers else dates.look_like_dates(self.values)
        self.mostly_dates = 2 * np.sum(is_date) > len(self.values)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}.")


@dataclass(frozen=True)
class Habits:
    """How the file writes what a cell alone leaves open. None where nothing shows it."""

    decimal: str | None
    date_order: str | None
    forced_decimal: bool
    forced_order: bool
    delimiter: str | None


def habits(
    columns: Collection[Column], delimiter: str | None, decimal: str | None, date_order: str | None
) -> Habits:
    """The user's choices, or else what all the columns that leave no doubt agree on."""
    marks = {
        column.readings.best_marks[0]
        for column in columns
        if column.mostly_numbers and len(column.readings.best_marks) == 1
    }
    orders = set().union(
        *(dates.orders(column.values) for column in columns if column.mostly_dates)
    )
    return Habits(
        decimal or (marks.pop() if len(marks) == 1 else None),
        date_order or (orders.pop() if len(orders) == 1 else None),
        bool(decimal),
        bool(date_order),
        delimiter,
    )


def convert(column: Column, file: Habits) -> pd.Series:
    """The column's values. Raises a Refusal where they could be read in two ways."""
    values = column.values
    if values.empty:
        return as_text(column)
    if values.str.lower().isin(["true", "false"]).all():
        return (values.str.lower() == "true").astype("boolean")
    if (stamps := dates.uniform(values)) is not None:
        column.note(f"read as dates, so {values.iloc[0]} is {stamps.iloc[0]:%Y-%m-%d}")
        return stamps
    if column.mostly_dates:
        return _as_dates(column, file)
    if column.numeric:
        return _as_numbers(column, file)
    if (hours := dates.hours(values)) is not None:
        column.note("read as hours:minutes, and shown in hours")
        return hours
    return as_text(column)


def as_text(column: Column, *, keep_all: bool = False) -> pd.Series:
    """Categories, in which the same letters count as the same however they are encoded."""
    found = set(column.cells.unique())
    gaps = set() if keep_all else found & MISSING - ({"-"} if "+" in found else set())
    if gaps and found - gaps:
        column.note(f"{', '.join(sorted(gaps))} counted as missing; --text keeps every value")
    levels = {cell: unicodedata.normalize("NFC", " ".join(cell.split())) for cell in found - gaps}
    return column.cells.map(levels).astype(object)


def _as_numbers(column: Column, file: Habits) -> pd.Series:
    readings = column.readings
    mark = file.decimal if file.forced_decimal else readings.best_marks[0]
    assert mark
    numerals = readings.by_mark[mark]
    strays = column.values[numerals.index[numerals.isna()]]
    words, distinct = strays.nunique(), numerals.nunique() + column.exact.nunique()
    are_words = not column.mostly_numbers and (words > 3 or distinct < 5)
    are_codes = words > _FEW and strays.str.match(r"\D").all()  # as in 3101, "PC 17599"
    are_levels = distinct <= _FEW and len(strays) > 2 * words  # as in 0, 1, 2, "3+"
    if are_words or (len(strays) > 0.1 * len(column.values) and (are_codes or are_levels)):
        column.note(f"read as categories, since {strays.iloc[0]!r} stands among its numbers")
        return as_text(column)
    _refuse_strays(column, strays, "numbers")
    if len(readings.best_marks) > 1 and readings.doubtful.any():
        numerals = readings.by_mark[_settled_mark(column, file)]
    padded = numerals.str.len().nunique() == 1 and numerals.str.startswith("0").any()
    if padded and numerals.str.fullmatch(r"\d{4,}").all():
        column.note("read as categories, since its leading zeros mark it as a code")
        return as_text(column)
    if readings.unit:
        column.note(f"the sign {readings.unit} was dropped, and the numbers kept as written")
    values = numbers.convert(numerals)
    return finite(
        pd.concat([values, column.exact]) if len(column.exact) else values,
        column.name,
        column.notes,
    )


def finite(values: pd.Series, name: str, notes: list[str]) -> pd.Series:
    """Numbers with their infinities made missing, and a note if there were any."""
    infinite = values.isin([np.inf, -np.inf])
    if infinite.any():
        notes.append(f"{name}: {infinite.sum()} infinite value(s) count as missing.")
    return values.mask(infinite)


def _settled_mark(column: Column, file: Habits) -> str:
    line = column.readings.doubtful.idxmax()
    cell = column.values[line]
    written = "." if "." in cell else ","
    usual = "," if file.delimiter == ";" else "."
    if file.decimal == written or (file.decimal is None and written == usual):
        return written
    # Another column's "1,2" is weak ground for reading 48.137 in a plain CSV file as 48137.
    if file.decimal and (file.forced_decimal or file.decimal == usual or file.delimiter != ","):
        column.note(f"the {written!r} in {cell} is read as a thousands separator; see --decimal")
        return file.decimal
    raise Refusal(
        f"in the column {column.name!r}, {cell!r} on line {line} may have a decimal mark or a "
        "thousands separator; pass --decimal . or --decimal ,"
    )


def _as_dates(column: Column, file: Habits) -> pd.Series:
    proven = dates.orders(column.values)
    order = proven.pop() if len(proven) == 1 and not file.forced_order else file.date_order
    if order is None and not (doubtful := dates.doubtful(column.values)).empty:
        raise Refusal(
            f"in the column {column.name!r}, {doubtful.iloc[0]!r} on line {doubtful.index[0]} may "
            "have the day or the month first; pass --date-order dmy or --date-order mdy"
        )
    if len(short := dates.short_years(column.values)):
        if short.str.match(r"\d\d-").all() and not file.forced_order:
            raise Refusal(
                f"in the column {column.name!r}, {short.iloc[0]!r} on line {short.index[0]} may "
                "have the year first or last; pass --date-order with ymd, dmy or mdy"
            )
        column.note("two-digit years are read as 1969 to 2068")
    stamps = dates.convert(column.values, order or "dmy")
    _refuse_strays(column, column.values[stamps.isna()], "dates")
    return stamps


def _refuse_strays(column: Column, strays: pd.Series, kind: str) -> None:
    if len(strays):
        first = strays.drop_duplicates().head(3)
        examples = ", ".join(f"{cell!r:.40} on line {line}" for line, cell in first.items())
        raise Refusal(
            f"the column {column.name!r} holds {kind}, but also {examples} ({len(strays)} cell(s) "
            "in all). Correct them, or pass --missing WORD to count a word as missing, "
            "--skip-row LINE to drop a line, or --text COLUMN to read the column as categories"
        )
