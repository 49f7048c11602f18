"""Numbers as people write them."""

from dataclasses import dataclass

import pandas as pd

_GROUPING = "[ '’\u00a0\u202f\u2009]"
_UNIT = "[%$€£¥]"
_INFINITY = r"(?i)[-+]?inf(inity)?"


@dataclass(frozen=True)
class Readings:
    """A column under each decimal mark, as plain numerals; missing where a cell is none."""

    by_mark: dict[str, pd.Series]
    unit: str

    @property
    def best_marks(self) -> list[str]:
        """The marks that make the most cells numbers."""
        counts = {mark: numerals.count() for mark, numerals in self.by_mark.items()}
        return [mark for mark, count in counts.items() if count == max(counts.values())]

    @property
    def doubtful(self) -> pd.Series:
        """Which cells are numbers under both marks, but different ones, such as 1,234."""
        return (self.by_mark["."] != self.by_mark[","]).fillna(False).astype(bool)


def read(cells: pd.Series) -> Readings:
    """Read cells that may have a sign, groups of digits, and one currency or percent sign."""
    unit = ""
    if cells.str.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?").all():  # most columns are this clean
        if not (pointed := cells.str.contains(".", regex=False)).any():
            return Readings(dict.fromkeys(".,", cells), unit)
        if not cells[pointed].str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}").all():
            return Readings({".": cells}, unit)
    if not cells.str.fullmatch(r"[-+]?[\d.,]*([eE][-+]?\d+)?").all():
        cells = cells.str.replace("[−–]", "-", regex=True)
        cells = cells.str.replace(r"^\((.*\d.*)\)$", r"-\1", regex=True)  # an accountant's minus
        cells = cells.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
        cells = cells.str.replace(r"""^(?:'(.*)|="(.*)")$""", r"\1\2", regex=True)
        units = cells[cells.str.contains(_UNIT)].str.replace(f"[^{_UNIT[1:]}", "", regex=True)
        commonest = units.mode().get(0, "")
        # 5% among plain fractions is not on their scale, so it stays a stray.
        if len(commonest) == 1 and (commonest != "%" or len(units) == len(cells)):
            unit = commonest
            cells = cells.str.replace(f"{_GROUPING}?[{unit}]{_GROUPING}?", "", regex=True)
    return Readings({mark: _numerals(cells, mark) for mark in ".,"}, unit)


def _numerals(cells: pd.Series, mark: str) -> pd.Series:
    other = "," if mark == "." else "."
    plain = rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?"
    between = f"([{other}]|{_GROUPING})"
    grouped = rf"[-+]?[1-9]\d{{0,2}}({between}\d\d)*({between}\d{{3}})+([{mark}]\d*)?"
    valid = cells.str.fullmatch(f"({plain}|{grouped})") | cells.str.fullmatch(_INFINITY)
    numerals = cells.where(valid).str.replace(between, "", regex=True)
    return numerals.str.replace(mark, ".", regex=False).str.removeprefix("+")


def convert(numerals: pd.Series) -> pd.Series:
    """Floats, or integers where floats would merge neighbours."""
    values = numerals.astype("float64[pyarrow]").astype(float)
    if 2**53 <= values.abs().max() < 2**63 and numerals.str.fullmatch(r"-?\d+").all():
        return numerals.astype("int64[pyarrow]").astype("Int64")
    return values
