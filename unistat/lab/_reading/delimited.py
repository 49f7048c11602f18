"""Splitting a CSV or TSV file into cells, with Arrow if it is regular, and else Python's `csv`."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from unistat.lab._errors import UsageError
from unistat.lab._reading.cells import CellGrid, Text, array, check_size, trim
from unistat.lab._reading.decoding import read_utf8

_DELIMITERS = ("\t", ";", "|", ",")
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD_ROWS = 100
_CHUNK_ROWS = 500  # rows held as Python strings at one time
_ONE_EMPTY_CELL = pa.array([[""]])
_Split = tuple[list[Text], np.ndarray, np.ndarray]  # columns, and each row's first line and width


def read(path: Path, encoding: str | None, delimiter: str | None) -> CellGrid:
    """The cells of a text file, which may be compressed."""
    # The blank line is for a quote that is left open on the last line to run into.
    content = read_utf8(path, encoding) + b"\n\n"
    head = list(itertools.islice(_lines(content), _HEAD_ROWS))
    with _cells_of_any_length():
        delimiter = _NAMED_DELIMITERS.get(delimiter or "", delimiter) or _find_delimiter(head)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise UsageError(f"--delimiter takes one character, tab or space, not {delimiter!r}")
        check_size(content.count(delimiter.encode()), 1)
        columns, lines, widths = _split_regular(content, delimiter, head) or _split(
            content, delimiter
        )
    prose = {n for n, line in enumerate(head, 1) if f"{delimiter} " in line and '"' not in line}
    is_rare = 2 * len(prose) < sum(bool(line.strip()) for line in head)
    return CellGrid(
        columns, lines, [], delimiter, frozenset(prose if is_rare else ()), None, widths
    )


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _widths(head: list[str], delimiter: str) -> Counter[int]:
    return Counter(len(row) for row in _reader(head, delimiter) if any(row))


def _find_delimiter(head: list[str]) -> str:
    """The delimiter that gives the most of the first rows one and the same width."""
    text = "".join(head)

    def agreement(delimiter: str) -> int:
        if delimiter not in text:
            return 0
        widths = _widths(head, delimiter)
        single = widths.pop(1, 0)
        return max(widths.values(), default=0) if widths.total() >= single else 0

    scores = {delimiter: agreement(delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    name, *rows = text.rstrip("\r\n").splitlines() or [""]
    decimal_commas = "," not in name and all(re.fullmatch(r"[-\d.]*(,\d+)?", row) for row in rows)
    if scores[best] and not decimal_commas:
        return best
    words = {len(row.split()) for row in rows[:-1]}
    if len(words) == 1 and min(*words, len(name.split())) > 1 and re.search(r"\d +-?\d", rows[0]):
        raise UsageError(
            "spaces may separate its columns; pass --delimiter space, or --delimiter tab if it "
            "has only one"
        )
    return "\t"  # one column


def _split_regular(content: bytes, delimiter: str, head: list[str]) -> _Split | None:
    """The same as `_split`, several times as fast, if every line is one row of the same width."""
    names = [str(place) for place in range(max(_widths(head[:1], delimiter), default=0))]
    if not names or delimiter == " ":
        return None
    if b'"' in content and (b' "' in content or content.count(b'"') % 2):
        return None
    body = content.rstrip(b"\r\n")
    count = 1 + body.count(b"\n")
    if b"\r" in body:  # a search for one byte is far quicker than a count
        count += body.count(b"\r") - body.count(b"\r\n")
    check_size(0, len(names))
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(body),
            pa.csv.ReadOptions(use_threads=False, block_size=len(content), column_names=names),
            pa.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except ValueError:
        return None
    if len(table) != count:
        return None
    check_size(count, len(names))
    columns = [trim(column.combine_chunks()) for column in table.columns]
    return columns, np.arange(1, count + 1), np.full(count, len(names))


def _split(content: bytes, delimiter: str) -> _Split:
    """The cells of any text, with short rows filled out."""
    numbered = _numbered_rows(content, delimiter)
    chunks, width = [], 0
    lines: list[int] = []
    while chunk := dict(itertools.islice(numbered, _CHUNK_ROWS)):
        lines += chunk
        check_size(len(lines), width := max(width, *map(len, chunk.values())))
        chunks.append(pa.array(chunk.values(), _ONE_EMPTY_CELL.type))
    rows = pa.concat_arrays([*chunks, _ONE_EMPTY_CELL])
    cells, offsets = trim(rows.values), array(rows.offsets[:-1])
    starts, widths = offsets[:-1], np.diff(offsets)
    places = (np.where(column < widths, starts + column, offsets[-1]) for column in range(width))
    return [cells.take(at) for at in places], np.array(lines, dtype=int), widths


def _numbered_rows(content: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its first line."""
    source, source_line = _lines(content), 0
    reader, done = _reader(_lines(content), delimiter), 0
    for row in reader:
        if reader.line_num > done + 1:
            lines = itertools.islice(source, done - source_line, reader.line_num - source_line)
            _check_quotes(list(lines), delimiter, done + 1)
            source_line = reader.line_num
        if row:
            yield done + 1, row
        done = reader.line_num


def _check_quotes(lines: list[str], delimiter: str, first: int) -> None:
    """A row of several lines is read strictly, or a stray quote would swallow the rows below."""
    # Spaces may follow a closing quote.
    unpadded = (re.sub(r'(?<=[^"])" +', '"', line) for line in lines)
    try:
        next(_reader(unpadded, delimiter, strict=True))
    except csv.Error:
        raise UsageError(
            f'a quotation mark (") that opens on line {first} is never closed'
        ) from None
