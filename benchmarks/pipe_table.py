"""Printing results as Markdown tables, which `tools.benchmark` keeps as a report."""

import sys
from collections.abc import Callable, Iterator

import pandas as pd


def markdown(rows: list[dict] | pd.DataFrame) -> str:
    table = pd.DataFrame(rows)
    lines = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    cells = ([f"{c:.3f}" if isinstance(c, float) else str(c) for c in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def header(*names: str) -> str:
    return f"\n| {' | '.join(names)} |\n" + "| --- " * len(names) + "|"


def print_captioned(method: str, tables: dict[str, pd.DataFrame]) -> None:
    parts = (f"{caption}.\n\n{markdown(rows.reset_index())}" for caption, rows in tables.items())
    print(method, *parts, sep="\n\n")


def print_lines(tables: Callable[[int], Iterator[str]], trials: int) -> None:
    """Print the lines as they come. The command's argument, if any, replaces `trials`."""
    for line in tables(int(sys.argv[1]) if len(sys.argv) > 1 else trials):
        print(line, flush=True)
