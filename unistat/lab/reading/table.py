"""`read_table`: a file as a DataFrame, or a message that says what stands in the way."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pandas as pd
from pandas.api import types

from unistat.core.checks import as_choice
from unistat.lab.errors import Refusal, unknown
from unistat.lab.reading import columns, layout, sources


@dataclass(frozen=True)
class Table:
    """A file's data, and a note on each choice that was made in reading it."""

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "\n".join(["{:,} rows and {:,} columns.".format(*self.frame.shape), *self.notes])


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    header_row: int | None = None,
    skip_row: Sequence[int] = (),
    missing: Sequence[str] = (),
    text: Sequence[str] = (),
) -> Table:
    """Read a CSV, TSV, Excel or Parquet file.

    No option is needed unless the file is ambiguous; then a ValueError names the cause and the
    option. `decimal` is "." or ",", and `date_order` is "dmy", "mdy" or "ymd". Lines count from 1,
    and `header_row=0` means none. `missing` lists more words for a missing value, and `text`
    the columns to read as categories. Takes up to 500 MB, 50 million cells and 2,000 columns.
    """
    file = Path(path)
    as_choice(decimal, "decimal", (None, ".", ","))
    as_choice(date_order, "date_order", (None, "dmy", "mdy", "ymd"))
    missing, text = ([words] if isinstance(words, str) else words for words in (missing, text))
    try:
        _check_file(file)
        typed, cells, names = _load(file, sheet, encoding, delimiter, header_row, list(skip_row))
        for name in set(text).difference(names):
            raise unknown("column", name, names)
        pending = {
            key: columns.Column(
                names[position],
                column[~column.isin(["", *missing])],
                None if cells.numbers is None else cells.numbers[key],
            )
            for position, key in enumerate(typed.columns)
            if (column := cells.text.get(key)) is not None
        }
        unsettled = [column for column in pending.values() if column.name not in text]
        habits = columns.habits(unsettled, cells.delimiter, decimal, date_order)
        done, problems = {}, []
        for key, name in zip(typed.columns, names, strict=True):
            try:
                if key not in pending:
                    done[name] = _stored(typed[key], name, name in text, missing, cells.notes)
                elif name in text:
                    done[name] = columns.as_text(pending[key], keep_all=True)
                else:
                    done[name] = columns.convert(pending[key], habits)
                    cells.notes += pending[key].notes
            except Refusal as problem:
                problems.append(str(problem))
        if problems:
            raise Refusal("\nAlso, ".join(problems[:10]))
    except Refusal as problem:
        raise Refusal(f"cannot read {file}: {problem}") from None
    frame = pd.DataFrame(done, index=typed.index).reset_index(drop=True)
    return Table(frame, tuple(cells.notes))


def _check_file(file: Path) -> None:
    if not file.is_file():
        raise Refusal("it is a folder" if file.is_dir() else "there is no such file")
    is_workbook = file.suffix.lower() in sources.WORKBOOKS
    limit = sources.MAX_WORKBOOK_BYTES if is_workbook else sources.MAX_BYTES
    if file.stat().st_size > limit:
        raise Refusal(f"it is above the limit of {limit // 10**6} MB; take a sample of its rows")


def _load(
    file: Path,
    sheet: str | None,
    encoding: str | None,
    delimiter: str | None,
    header_row: int | None,
    skip_rows: list[int],
) -> tuple[pd.DataFrame, sources.Cells, list[str]]:
    """All columns, those of them that are still text, and their names."""
    if file.suffix.lower() in sources.PARQUET:
        frame = sources.from_parquet(file).drop(skip_rows, errors="ignore")
        if frame.empty:
            raise Refusal("it is empty")
        names = layout.unique_names([str(name) for name in frame.columns])
        frame = frame.set_axis(range(len(names)), axis=1)
        text = {
            key: sources.trim(column)
            for key, column in frame.items()
            if types.infer_dtype(column) in ("string", "time")
        }
        return frame, sources.Cells(pd.DataFrame(text)), names
    if file.suffix.lower() in sources.WORKBOOKS:
        cells = sources.from_workbook(file, sheet)
    else:
        cells = sources.from_text(file, encoding, delimiter)
    cells.text, header, notes = layout.find_table(cells.text, header_row, skip_rows)
    cells.notes += notes
    return cells.text, cells, layout.unique_names(header)


def _stored(
    column: pd.Series, name: str, as_text: bool, missing: Sequence[str], notes: list[str]
) -> pd.Series:
    """A Parquet column that has a type of its own."""
    if missing:
        column = column.mask(column.astype(str).str.removesuffix(".0").isin(missing))
    if types.is_object_dtype(column) and not as_text:
        if isinstance(next(iter(column.dropna()), None), Decimal):
            return column.astype(float)
        if types.infer_dtype(column) == "boolean":
            return column.astype("boolean")
    if as_text or types.is_object_dtype(column):
        return column.map(str, na_action="ignore").astype(object)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(None)
    if types.is_timedelta64_dtype(column):
        notes.append(f"{name}: durations are shown in hours.")
        return column.dt.total_seconds() / 3600
    return columns.finite(column, name, notes) if types.is_float_dtype(column) else column
