"""Where the table sits among a file's cells: its header, and the rows that are not data."""

import re

import numpy as np
import pandas as pd

from unistat.lab.errors import Refusal
from unistat.lab.reading.columns import MISSING

_HEAD_ROWS = 200
_VALUE = re.compile(r"[-+−$€£]?[\d.,][\d.,:/ eET+-]*%?")
_GAPS = MISSING - {""}
_TOTAL = re.compile(r"(?i)(grand |overall )?(totals?|sum|summe|gesamt):?")
_SUMMARY = re.compile(r"(?i)(total|sum|average|avg|mean|median|sd|std|stdev|min|max|count)\b.*")


def find_table(
    cells: pd.DataFrame, header_row: int | None, skip_rows: list[int]
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The rows of data, their columns' names, and notes on what was left out."""
    cells = cells[~cells.index.isin(skip_rows)]
    cells = cells[(cells != "").any(axis=1).astype(bool)]
    if cells.empty:
        raise Refusal("it is empty")
    if header_row and header_row not in cells.index:
        raise Refusal(f"--header-row {header_row} is empty or past the end")
    if header_row is None:
        header_row = _find_header(cells.head(_HEAD_ROWS))
    header = cells.loc[header_row] if header_row else pd.Series("", index=cells.columns)
    body = cells[cells.index > header_row]
    filled = (body != "").astype(bool)
    if header_row:
        _refuse_overflow(header, filled)
    used = filled.any() | (header != "").astype(bool)
    body, header, filled = body.loc[:, used], header[used], filled.loc[:, used]
    left_out = {
        "above the header": cells.index[cells.index < header_row],
        "repeating the header": body.index[(body == header).all(axis=1).astype(bool)],
        "below the table, as notes or totals": _footer(body, filled),
    }
    notes = [
        f"Left out {len(lines)} line(s) {why}, from line {min(lines)}."
        for why, lines in left_out.items()
        if len(lines)
    ]
    body = body[~body.index.isin([line for lines in left_out.values() for line in lines])]
    if body.empty:
        raise Refusal("it has a header but no rows of data")
    return body, list(header), notes


def unique_names(names: list[str]) -> list[str]:
    """Names on one line each, with those that are missing or repeated numbered."""
    tidy = [" ".join(name.split()) or f"column {i}" for i, name in enumerate(names, start=1)]
    taken, found = set(tidy), []
    for name in tidy:
        unique, number = name, 1
        while unique in found or (number > 1 and unique in taken):
            number += 1
            unique = f"{name} ({number})"
        found.append(unique)
    return found


def _find_header(head: pd.DataFrame) -> int:
    """The first row that spans the table, unless that is already data."""
    filled = (head != "").astype(bool)
    is_value = head.map(lambda cell: bool(_VALUE.fullmatch(cell) or cell in _GAPS)).astype(bool)
    used = filled.mean() >= min(0.5, filled.mean().max())
    # The first column may be row labels, which often have no name.
    spans = filled.loc[:, used].iloc[:, int(used.sum() > 1) :].all(axis=1)
    spans &= ~head.iloc[:, 0].str.endswith(":").astype(bool)  # "Site:" starts a line of a preamble
    line = int(spans.idxmax())
    if line == head.index[-1]:
        return line

    def is_data(line: int) -> bool:
        below = head.loc[line + 1 :]
        numeric = is_value.loc[line + 1 :].sum() > 0.5 * filled.loc[line + 1 :].sum()
        if numeric.any():
            return bool(is_value.loc[line, numeric].mean() > 0.5)
        return bool((below == head.loc[line]).any()[filled.loc[line]].mean() > 0.5)

    if is_data(line) and not _counts_up(list(head.loc[line][is_value.loc[line]])):
        wide = filled.loc[: line - 1].sum(axis=1) > used.sum() / 2
        for earlier in wide.index[wide][::-1]:  # a header with unnamed columns
            if not is_data(earlier):
                return int(earlier)
        if (
            not (head.loc[line + 1 :] == head.loc[line]).all(axis=1).any()
            or is_value.loc[line].any()
        ):
            raise Refusal(
                f"line {line} looks like data and not like the columns' names; pass --header-row "
                f"{line} if it is the header, or --header-row 0 if there is none"
            )
    # A preamble as wide as the table ends in a blank line, and the real header follows that.
    for before, after in zip(head.index, head.index[1:], strict=False):
        if before >= line and (is_data(after) or not is_value.loc[after + 1 :].any(axis=None)):
            break
        if before >= line and after > before + 1 and spans[after] and not is_value.loc[after].any():
            return int(after)
    return line


def _counts_up(cells: list[str]) -> bool:
    """Whether these are 0, 1, 2 or 1990, 2000, 2020, as in a numbered header."""
    if len(cells) < 2 or not all(map(str.isdecimal, cells)):
        return False
    steps = np.diff(values := [int(cell) for cell in cells])
    are_years = values[0] >= 1800 and values[-1] <= 2100 and steps.min() > 0
    return bool(are_years or (len(cells) > 2 and (steps == 1).all()))


def _refuse_overflow(header: pd.Series, filled: pd.DataFrame) -> None:
    """Cells past the last name mean that a row's values have slid into the wrong columns."""
    last = header.index[header != ""].max()
    extra = filled.loc[:, filled.columns > last].any(axis=1)
    if extra.any():
        raise Refusal(
            f"line {extra.idxmax()} has more cells than the header on line {header.name} has "
            "names. Name every column, quote values that hold the delimiter, or pass --delimiter, "
            f"--header-row or --skip-row {extra.idxmax()}"
        )


def _footer(body: pd.DataFrame, filled: pd.DataFrame) -> pd.Index:
    """The last lines, from the first of them that is a note or sums up the rows above it."""
    lines, start = body.index, len(body)
    spaced = np.diff(lines[:-1]).min(initial=3) == 2  # a blank line follows every row
    for place in range(len(body) - 1, max(len(body) - 21, 1), -1):
        cells = list(body.iloc[place][filled.iloc[place]])
        column = body[filled.iloc[place].idxmax()]
        is_apart = lines[place] - lines[place - 1] > 1 + spaced
        is_label = not _VALUE.fullmatch(cells[0]) and (column == cells[0]).sum() == 1
        # A lone name at the end of a column of names is a row whose values are missing.
        is_prose = " " in cells[0] and column.head(len(body) // 2).str.contains(" ").mean() < 0.05
        is_marked = is_prose or is_apart or ": " in cells[0] or cells[0][0] in "#*`"
        if is_label and (
            (len(cells) == 1 < body.shape[1] and is_marked) or _TOTAL.fullmatch(cells[0])
        ):
            start = place
        elif (is_label and _SUMMARY.fullmatch(cells[0])) or (is_apart and not filled.iat[place, 0]):
            start = place if _sums_up(body.iloc[: place + 1]) else start
        else:
            break
    return lines[start:]


def _sums_up(rows: pd.DataFrame) -> bool:
    """Whether the last row's numbers are the sums or the means of those above, as rounded."""
    values = rows.apply(lambda c: pd.to_numeric(c.str.replace(",", "."), errors="coerce"))
    values = values.astype(float).loc[:, values.iloc[-1].notna()]
    last, above = values.iloc[-1], values.iloc[:-1]
    near = (np.isclose(last, summary, rtol=0.005) for summary in (above.sum(), above.mean()))
    return not last.empty and any(match.all() for match in near)
