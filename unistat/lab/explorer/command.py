"""`unistat explore`: run the explore notebook on a user's table."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from unistat.lab import notebooks, pages
from unistat.lab.errors import Refusal, unknown
from unistat.lab.execution import Run, execute, kernel_pool
from unistat.lab.folder import open_folder
from unistat.lab.markup import render
from unistat.lab.outputs import harvest
from unistat.lab.progress import Progress
from unistat.lab.provenance import provenance
from unistat.lab.reading.table import read_table
from unistat.lp.encoding import encode
from unistat.lp.screening import why_set_aside

_TABLES = ("columns", "pairs")


@dataclass(frozen=True)
class Exploration:
    """A finished exploration."""

    index: Path
    run: Run

    @property
    def ok(self) -> bool:
        return self.run.failure is None

    def __repr__(self) -> str:
        failure = "" if self.ok else f"The notebook failed in {self.run.failure}\n"
        return f"{failure}Report: {self.index}"


def explore(
    file: str | os.PathLike[str] | None = None,
    *,
    target: str | None = None,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Exploration:
    """Write a page about a table, the notebook that made it, columns.csv and pairs.csv.

    `options` are those of `read_table`. With no file, the table is a bundled one of penguins.
    """
    notebook = notebooks.find("explore")
    given = {"target": _checked_target(file, target, options), "options": options}
    given["file"] = None if file is None else str(Path(file).resolve())
    settings = notebook.settings("quick", given)
    with open_folder(out or f"reports/explore-{Path(file or 'penguins').stem}") as folder:
        tables = [f"{name}.csv" for name in _TABLES]
        folder.reserve(["index.html", *tables, *pages.files_of(notebook.name)])
        with Progress(1, notebook.code_cells + 1, "cell") as progress, kernel_pool(1) as pool:
            run = pool.submit(execute, notebook, settings, {}, progress.step).result()
        page = pages.build(run, folder)
        for name in tables:
            folder.clear(name)
        for table, _ in harvest(run.content, "table"):
            if table["name"] in _TABLES:
                folder.write(f"{table['name']}.csv", table["csv"])
        facts = provenance("quick", run.seconds)
        folder.write("index.html", render("notebook.html", page=page, facts=facts, home=False))
        return Exploration(folder.root.resolve() / "index.html", run)


def _checked_target(file: Any, target: str | None, options: dict[str, Any]) -> str | None:
    """Read the table now, so that a mistake is a message and not a failed notebook."""
    if file is None:
        from unistat.datasets import penguins

        frame: pd.DataFrame = penguins()
    else:
        table = read_table(file, **options)
        print(f"{file}: {table}", file=sys.stderr)
        frame = table.frame
    if target is None:
        return None
    name = " ".join(target.split())
    if name not in frame.columns:
        raise unknown("column", target, frame.columns)
    if reason := why_set_aside(encode(frame[name], name)):
        raise Refusal(f"nothing can depend on the target {name!r}: it is {reason}")
    return name
