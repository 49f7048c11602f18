"""A file's cells, before anything is known of its header or its columns' kinds."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bs4.dammit import UnicodeDammit

from unistat.lab.errors import Refusal, unknown

MAX_BYTES = 500 * 10**6
MAX_WORKBOOK_BYTES = 100 * 10**6
MAX_CELLS = 50 * 10**6
MAX_COLUMNS = 2000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
TEXT = pd.StringDtype("pyarrow")

_DELIMITERS = ("\t", ";", "|", ",")
_CHUNK_ROWS = 20_000


@dataclass
class Cells:
    """Trimmed text, indexed by line or row number, with "" for an empty cell."""

    text: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    numbers: pd.DataFrame | None = None
    """The cells that a workbook stores as numbers, and NaN elsewhere."""


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise Refusal(
            f"it is above the limit of {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells; "
            "take a sample of its rows or columns"
        )


def from_text(path: Path, encoding: str | None, delimiter: str | None) -> Cells:
    """The cells of a CSV or TSV file."""
    text, notes = _decode(path.read_bytes(), encoding)
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter or "", delimiter)
    delimiter = delimiter or _find_delimiter(text[:200_000])
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise Refusal(f"--delimiter takes one character, tab or space, not {delimiter!r}")
    check_size(text.count(delimiter), 1)
    rows = _numbered_rows(text, delimiter)
    chunks: list[pd.DataFrame] = []
    while chunk := dict(itertools.islice(rows, _CHUNK_ROWS)):
        check_size(len(chunk) + _CHUNK_ROWS * len(chunks), max(map(len, chunk.values())))
        columns = itertools.zip_longest(*chunk.values(), fillvalue="")
        chunks.append(pd.DataFrame(dict(enumerate(columns)), index=list(chunk), dtype=TEXT))
    return Cells(_trimmed(pd.concat(chunks or [pd.DataFrame()])), notes, delimiter)


def _decode(content: bytes, encoding: str | None) -> tuple[str, list[str]]:
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), []
        except (LookupError, UnicodeError) as error:
            raise Refusal(f"--encoding {encoding} does not fit: {error}") from None
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text:
        raise Refusal(
            "it has NUL bytes, so it is compressed, damaged or not text; if it is UTF-16 with no "
            "byte-order mark, pass --encoding utf-16-le"
        )
    note = f"Read as {used} text. If letters look wrong, name the encoding with --encoding."
    return text, [] if used.startswith("utf") else [note]


def _lines(text: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # leaner than StringIO


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_delimiter(head: str) -> str:
    """The delimiter that gives the most of the first rows one and the same width."""

    def agreement(delimiter: str) -> int:
        try:
            rows = itertools.islice(_reader(_lines(head), delimiter), 100)
            widths = [len(row) for row in rows if any(row)]
        except csv.Error:
            return 0
        split = [width for width in widths if width > 1]
        return max(Counter(split).values()) if 2 * len(split) >= len(widths) > 0 else 0

    best = max(_DELIMITERS, key=agreement)
    name, *rows = head.splitlines()[:100] or [""]
    decimal_commas = "," not in name and all(re.fullmatch(r"[-\d.]*(,\d+)?", row) for row in rows)
    if agreement(best) and not decimal_commas:
        return best
    words = {len(row.split()) for row in rows[:-1]}
    if len(words) == 1 and min(*words, len(name.split())) > 1 and re.search(r"\d +-?\d", rows[0]):
        raise Refusal(
            "spaces may separate its columns; pass --delimiter space, or --delimiter tab if it "
            "has only one"
        )
    return "\t"  # one column


def _numbered_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line. A stray quotation mark would swallow the rows after it."""
    source: list[str] = []

    def lines() -> Iterator[str]:
        for line in _lines(text.rstrip("\x1a") + "\n\n"):
            source.append(line)
            yield line

    number = 1
    try:
        for row in _reader(lines(), delimiter):
            if len(source) > 1:
                unpadded = (re.sub(r'(?<=[^"])" +', '"', line) for line in source)
                next(_reader(unpadded, delimiter, strict=True))
            if row:
                yield number, row
            number += len(source)
            source.clear()
    except csv.Error:
        raise Refusal(
            f'a quotation mark (") that opens on line {number} is never closed, or its cell is '
            f"over {csv.field_size_limit():,} characters long"
        ) from None


def from_workbook(path: Path, sheet: str | None) -> Cells:
    """The cells of an Excel or OpenDocument sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if sheet is not None and sheet not in names:
                raise unknown("sheet", sheet, names)
            sheets = [book.get_sheet_by_name(name) for name in ([sheet] if sheet else names)]
    except CalamineError as error:
        raise Refusal(f"it is not a workbook that can be opened: {error}") from None
    tables = [one for one in sheets if one.width > 1 and one.height > 5]
    if len(tables) > 1:
        listed = ", ".join(repr(one.name) for one in tables)
        raise Refusal(f"it has tables on the sheets {listed}; pick one with --sheet")
    chosen = max(tables or sheets, key=lambda one: one.width * one.height)
    check_size(chosen.height, chosen.width)
    values = pd.DataFrame(chosen.to_python() if chosen.height else [], dtype=object)
    values.index += 1 + (chosen.start or (0, 0))[0]
    numbers = values.map(lambda value: value if type(value) in (int, float) else np.nan)
    text = values.map(lambda value: str(value).removesuffix(".0" * (type(value) is float)))
    notes = [f"Read the sheet {chosen.name!r} of {len(names)}."] * (len(names) > 1)
    return Cells(_trimmed(text), notes, numbers=numbers.astype(float))


def from_parquet(path: Path) -> pd.DataFrame:
    """A Parquet file's columns, with the types that it stores."""
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().to_pandas(date_as_object=False)
    except (pyarrow.ArrowException, OSError) as error:
        raise Refusal(f"it is not a Parquet file that can be opened: {error}") from None
    named = [name for name in frame.index.names if name is not None]
    frame = frame.reset_index(named, allow_duplicates=True) if named else frame
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def trim(column: pd.Series) -> pd.Series:
    """Text with its outer spaces, visible or not, taken off."""
    return column.astype(TEXT).fillna("").str.strip(" \t\r\n\u00a0\u200b\u202f\ufeff")


def _trimmed(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({key: trim(column) for key, column in frame.items()})
