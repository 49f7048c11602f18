"""Every public function, plot and command, beside its nearest peer or a stated floor.

- A ratio is our time over the peer's on plain input, so below 1 is a win. Commands take wall time,
  and the rest CPU time on one core.
- The worst kind is the largest ratio at the last two sizes, for the kind of input that is worst at
  the first of them: plain, tied, heavy-tailed, sorted, with missing values, lists or pandas.
- ms and peak MB are ours at the largest size. Growth is what ten times the size multiplies them by.
  A sort grows by about 12. Time jumps by more, once, where the arrays outgrow the caches. A screen
  of ten times the columns has a hundred times the pairs.

The exit status is 1 if a ratio is over 2 with no reason given, or if a public name has no row.
"""

import argparse
import importlib
import inspect
import sys
import time
import tracemalloc
import warnings
from fnmatch import fnmatchcase

import matplotlib.pyplot as plt
from rows.frame import Data, Job, Row
from timing import race

from tools import public
from unistat._core.density import Density

AREAS = ("lp", "sqr", "density", "paving", "lab")
COMMANDS = ("reproduce", "sweep", "explore", "notebooks", "figure", "warm")
HEADER = (
    "| job | peer or floor | n | ratio at each n | worst kind | ms | growth | peak MB | growth |\n"
    + "| --- " * 9
    + "|"
)


def methods(kind: type) -> list[str]:
    """A class's own public methods. Each density also does its own evaluating and sampling."""
    own = {name for name, value in vars(kind).items() if inspect.isfunction(value)}
    if issubclass(kind, Density) and not inspect.isabstract(kind):
        own |= {"logpdf", "sample"}
    return sorted(name for name in own if name[0] != "_")


def public_names() -> list[str]:
    names = [f"unistat {command}" for command in COMMANDS]
    homes = {}
    for module in public.modules():
        for name, value in public.definitions(module):
            homes.setdefault(value, f"{module.__name__}.{name}".removeprefix("unistat."))
    for value, full in homes.items():
        names += [f"{full}.{m}" for m in methods(value)] if inspect.isclass(value) else [full]
    return names


def rows_of(area: str) -> list[Row]:
    return importlib.import_module(f"rows.{area}").ROWS


def missing() -> list[str]:
    rows = [row for area in AREAS for row in rows_of(area)]
    patterns = [pattern for row in rows for pattern in (row.name.split(",")[0], *row.covers)]
    return [name for name in public_names() if not any(fnmatchcase(name, p) for p in patterns)]


def strictly(job: Job, action: str) -> Job:
    def run() -> None:
        with warnings.catch_warnings(action=action):
            job()

    return run


def versus(row: Row, n: int, kind: str) -> tuple[float, float]:
    """Our seconds, and their ratio to the peer's."""
    ours, peer = row.prepare(Data.draw(n, kind))
    clock = time.perf_counter if row.wall else time.process_time
    with warnings.catch_warnings(action="ignore"):
        times = race({"ours": ours, "peer": peer}, rounds=20, budget=0.12, least=2, clock=clock)
    return times["ours"], times["ours"] / times["peer"]


def peak(row: Row, n: int, kind: str) -> float:
    """Our peak allocation in MB. A warning from our job is an error."""
    ours, _ = row.prepare(Data.draw(n, kind))
    tracemalloc.start()
    try:
        strictly(ours, "error")()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def measure(row: Row) -> tuple[str, float]:
    """A line of the table, and its worst ratio."""
    plain, large = row.kinds[0], row.sizes[-1]
    middle = row.sizes[-2:][0]
    for kind in row.kinds:  # compiles, imports, and looks for warnings
        ours, peer = row.prepare(Data.draw(row.sizes[0], kind))
        strictly(ours, "error")()
    strictly(peer, "ignore")()
    timed = {(n, plain): versus(row, n, plain) for n in row.sizes}
    timed |= {(middle, kind): versus(row, middle, kind) for kind in row.kinds[1:]}
    worst = max(row.kinds, key=lambda kind: timed[middle, kind][1])
    if (large, worst) not in timed:
        timed[large, worst] = versus(row, large, worst)
    worst_ratio = max(timed[middle, worst][1], timed[large, worst][1])
    slower = max(timed[large, kind][0] / timed[middle, kind][0] for kind in (plain, worst))
    memory = [] if row.wall else [peak(row, n, plain) for n in row.sizes[-2:]]
    cells = [
        f"`{row.name}`",
        row.peer,
        " / ".join(f"{n:,}" for n in row.sizes) if large > middle else "",
        " / ".join(short(timed[n, plain][1]) for n in row.sizes),
        f"{short(worst_ratio)} {worst}" if row.kinds[1:] else "",
        short(1000 * timed[large, plain][0]),
        short(slower) if large > middle else "",
        short(max(memory[-1], 0.01)) if memory else "",
        short(memory[1] / memory[0]) if memory[1:] else "",
    ]
    return f"| {' | '.join(cells)} |", max(ratio for _, ratio in timed.values())


def short(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def table(area: str, rows: list[Row]) -> list[str]:
    """Print an area's table and its reasons. Return the names that lose with no reason."""
    print(f"\n## {area}\n\n{HEADER}")
    losses: dict[str, list[str]] = {}
    for row in rows:
        line, ratio = measure(row)
        print(line, flush=True)
        if round(ratio, 1) > 2:
            losses.setdefault(row.reason, []).append(f"`{row.name}`")
    if losses:
        print("\nOver twice the peer's time:\n")
    for reason, names in losses.items():
        sentence = reason[:1].upper() + reason[1:] or "NO REASON GIVEN."
        print(f"- {sentence} ({'; '.join(names)})")
    return losses.get("", [])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only these areas, or rows with these words")
    parser.add_argument("--missing", action="store_true", help="only list the names with no row")
    arguments = parser.parse_args()
    if arguments.missing:
        print(*(names := missing()), sep="\n")
        return bool(names)
    plt.switch_backend("agg")
    words = set(arguments.words)
    faults = [] if words else missing()
    for area in AREAS:
        if words and words <= set(AREAS) - {area}:
            continue
        rows = rows_of(area)
        if words and area not in words:
            rows = [row for row in rows if any(word in row.name for word in words - set(AREAS))]
        if rows:
            faults += table(area, rows)
    if faults:
        print("\nNo row, or no reason:", *faults, file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
