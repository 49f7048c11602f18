"""Rows for reading tables, saved models, scikit-learn, the notebooks' exhibits and the commands."""

import contextlib
import io
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import joblib
import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.feature_selection import mutual_info_regression
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import SplineTransformer

import unistat as us
from rows.frame import Data, Job, Row, axes
from unistat._core.runtime.files import bundled
from unistat.lab._display.exhibits import DPI
from unistat.lab._running import notebooks
from unistat.plots._style import png
from unistat.sklearn import DensityEstimator, LPScores, lp_score

Jobs = tuple[Job, Job]
_SCRATCH = tempfile.TemporaryDirectory(prefix="unistat-width-")
_NUMBERS = itertools.count()
VALUES = ("plain", "tied", "heavy-tailed", "missing")
ONCE: dict[str, Any] = {"sizes": (300,), "kinds": ("plain",)}


def scratch(suffix: str = "") -> Path:
    return Path(_SCRATCH.name) / f"{next(_NUMBERS)}{suffix}"


def quiet(job: Job) -> Job:
    def run() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            job()

    return run


def mixed(data: Data) -> pd.DataFrame:
    """Ten columns: measurements, counts, categories, dates and truth values."""
    rng = np.random.default_rng(0)
    x, y = data.xy.T
    columns = {"x": x, "y": y, "price": np.exp(rng.normal(3, 1, data.n)).round(2)}
    columns |= {"share": rng.random(data.n).round(4), "age": rng.integers(18, 90, data.n)}
    columns |= {"visits": rng.poisson(3, data.n), "member": rng.random(data.n) < 0.3}
    columns["town"] = rng.choice(["Ayr", "St Ives", "Köln", "Bath, Avon"], data.n)
    columns["plan"] = rng.choice([f"plan {k}" for k in range(40)], data.n)
    columns["day"] = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 999, data.n), "D")
    return pd.DataFrame(columns)


# Files

GERMAN: dict[str, Any] = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}


def reading(suffix: str, writer: str, peer: Callable[[Path], object], **style: Any) -> Any:
    def prepare(data: Data) -> Jobs:
        getattr(mixed(data), writer)(path := scratch(suffix), index=False, **style)
        return partial(us.lab.read_table, path), partial(peer, path)

    return prepare


def loading(name: str) -> Row:
    path = next((bundled("data") / name).glob("*.csv*"))
    load = getattr(us.datasets, name)
    dates = list(load().select_dtypes("datetimetz"))
    kinds = dict.fromkeys(load().select_dtypes("category"), "category")
    jobs = load, partial(pd.read_csv, path, parse_dates=dates or None, dtype=kinds or None)
    covers = ("datasets.aspirin",) if name == "caith" else ()
    return Row(
        f"datasets.{name}", "`read_csv` to the same types", lambda data: jobs, covers=covers, **ONCE
    )


MODELS: dict[str, Callable[[Data], Any]] = {
    "density.fit": lambda data: us.density.fit(data.xy[:, 0]),
    "density.nmem": lambda data: us.density.nmem(data.xy[:, 0], rng=0),
    "lp.copula": lambda data: us.lp.copula(*data.columns),
    "lp.comparison_density": lambda data: us.lp.comparison_density(data.xy[:, 0]),
    "lp.sample_comparison": lambda data: us.lp.sample_comparison(*data.columns),
    "paving.histogram": lambda data: us.paving.histogram(data.xy, max_count=50),
    "paving.fit": lambda data: us.paving.fit(data.xy, rng=0),
}


def round_trip(fit: Callable[[Data], Any], data: Data) -> Jobs:
    model, ours, theirs = fit(data), scratch(), scratch()
    return (
        lambda: (model.save(ours), us.load(ours)),
        lambda: (joblib.dump(model, theirs), joblib.load(theirs)),
    )


# scikit-learn


def estimating(method: str, data: Data) -> Jobs:
    X = data.points
    pair = DensityEstimator(), GaussianMixture(5, random_state=0)
    models = pair if method == "fit" else [m.fit(Data.draw(2000, "plain").xy) for m in pair]
    ours, peer = (partial(getattr(m, method), data.n if method == "sample" else X) for m in models)
    return ours, peer


def transforming(data: Data) -> Jobs:
    X, complete = data.points, data.complete.points
    return (
        lambda: LPScores().fit(X).transform(X),
        lambda: SplineTransformer(knots="quantile").fit(complete).transform(complete),
    )


def selecting(data: Data) -> Jobs:
    (X, y), (complete, target) = ((part.points, part.columns[1]) for part in (data, data.complete))
    return partial(lp_score, X, y), partial(mutual_info_regression, complete, target)


# In a notebook


def trial(rng: np.random.Generator) -> dict[str, float]:
    return {"mean": rng.random(100).mean()}


def running(data: Data, *, cache: bool) -> Jobs:
    def ours() -> None:
        with mock.patch.dict(os.environ, UNISTAT_CACHE=str(scratch())):
            us.run_trials(trial, data.n, seed=0, workers=1, cache=cache)

    def loop() -> None:
        table = pd.DataFrame(map(trial, np.random.default_rng(0).spawn(data.n)))
        if cache:
            table.to_parquet(scratch())

    return ours, loop


def displayed(frame: pd.DataFrame) -> object:
    """What Jupyter does to show a table."""
    return frame.to_string(), frame.to_html()


def claiming(data: Data) -> Jobs:
    published, reproduced = (pd.Series(column) for column in data.xy.T)
    both = {"published": published, "reproduced": reproduced}
    table = pd.DataFrame({"claim": "c", "source": "s", **both, "tolerance": 1.0, "verdict": "v"})
    ours = partial(us.lab.claim, "c {}", source="s", error=1, **both)
    return quiet(ours), partial(displayed, table)


def tabling(data: Data) -> Jobs:
    frame = mixed(data)
    ours = partial(us.lab.table, frame, "t", "A table.")
    return quiet(ours), lambda: (displayed(frame.head(100)), frame.to_csv())


def recording(data: Data) -> Jobs:
    frame = mixed(data).drop(columns="day")
    return quiet(partial(us.lab.record, frame)), partial(frame.to_dict, "records")


def showing(data: Data) -> Jobs:
    def ours() -> None:
        us.lab.figure(axes().scatter(*data.xy.T, s=4).figure, "f", "A figure.")

    def inline() -> None:
        figure = axes().scatter(*data.xy.T, s=4).figure
        figure.savefig(io.BytesIO(), format="png", dpi=DPI, bbox_inches="tight")
        plt.close(figure)

    return quiet(ours), inline


def styling(data: Data) -> Jobs:
    frame = mixed(data)

    @plt.rc_context()
    def ours() -> None:
        us.plots.use_style()
        us.plots.fonts.use_fonts_for(frame)

    return ours, plt.rc_context()(sns.set_theme)


def sliding(data: Data) -> Jobs:
    def draw(size: int = 4) -> Any:
        return axes().scatter(*data.xy.T, s=size)

    return quiet(partial(us.lab.interact, draw, size=(1, 9))), showing(data)[1]


# Exploring


def describing(data: Data) -> Jobs:
    frame = mixed(data)
    return partial(us.lab.describe_columns, frame), frame.describe


def pairing(data: Data) -> Jobs:
    frame = mixed(data)
    return partial(us.lab.dependent_pairs, frame), partial(phi_k, frame)


def overviewing(data: Data) -> Jobs:
    frame = mixed(data)
    return partial(us.lab.overview, frame), partial(phi_k, frame)


def phi_k(frame: pd.DataFrame) -> object:
    import phik

    frame = frame.assign(day=frame["day"].astype("int64"))
    numbers = list(frame.select_dtypes("number"))
    return phik.phik_matrix(frame, numbers, njobs=1)


def portraying_column(data: Data) -> Jobs:
    column = pd.Series(data.xy[:, 0], name="x")
    return (
        lambda: png(us.lab.column_portrait(column)[0], DPI),
        lambda: png(sns.histplot(x=column, bins=50, kde=True, ax=axes()), DPI),
    )


def portraying_pair(data: Data) -> Jobs:
    x, y = pd.Series(data.xy[:, 0], name="x"), pd.Series(data.xy[:, 1], name="y")
    return (
        lambda: [png(ax, DPI) for _, ax, _ in us.lab.pair_portraits(x, y)],
        lambda: [png(axes().scatter(x, y, s=4), DPI) for _ in range(5)],
    )


# Commands, each in a new process

OWN_NOTEBOOK = """\
# %% tags=["parameters"]
seed: int = 0

# %%
import matplotlib.pyplot as plt
import numpy as np

import unistat as us

x = np.random.default_rng(seed).normal(size=1000)
us.lab.figure(plt.subplots()[1].hist(x)[2][0].figure, "sample", "A sample.")
us.lab.record(mean=x.mean())
"""


def command(*words: object) -> None:
    program = Path(sys.executable).with_name(str(words[0]))
    subprocess.run([program, *map(str, words[1:])], check=True, capture_output=True)


def as_ipynb(name: str | Path) -> Path:
    nbformat.write(notebooks.find(name).content, path := scratch(".ipynb"))
    return path


def own_notebook() -> Path:
    (path := scratch(".py")).write_text(OWN_NOTEBOOK, encoding="utf-8")
    return as_ipynb(path)


def papermill(notebook: Path, *options: object, html: bool = True) -> None:
    command("papermill", notebook, executed := scratch(".ipynb"), *options)
    if html:
        command("jupyter-nbconvert", "--to", "html", executed)


def helping(data: Data) -> Jobs:
    return partial(command, "unistat", "--help"), partial(command, "papermill", "--help")


def reproducing(data: Data) -> Jobs:
    notebook = own_notebook()
    return (
        lambda: command("unistat", "reproduce", notebook, "--out", scratch()),
        partial(papermill, notebook),
    )


def sweeping(data: Data) -> Jobs:
    notebook = own_notebook()
    return (
        lambda: command("unistat", "sweep", notebook, "-p", "seed=1,2", "--out", scratch()),
        lambda: [papermill(notebook, "-p", "seed", seed, html=False) for seed in (1, 2)],
    )


def exploring(data: Data) -> Jobs:
    mixed(data)[["x", "y"]].to_csv(path := scratch(".csv"), index=False)
    return (
        lambda: command("unistat", "explore", path, "--out", scratch()),
        partial(papermill, as_ipynb("explore"), "-p", "file", path),
    )


def picturing(data: Data) -> Jobs:
    return (
        lambda: command("unistat", "figure", "parzen", 2, "--out", scratch()),
        partial(papermill, as_ipynb("geyser"), html=False),
    )


def warming(data: Data) -> Jobs:
    calls = "from unistat.lab._commands.warm import JOBS, table; [job(table()) for job in JOBS]"
    return partial(command, "unistat", "warm"), partial(command, "python", "-c", calls)


def copying(data: Data) -> Jobs:
    sources = list(notebooks.shipped().values())

    def jupytext() -> None:
        (folder := scratch()).mkdir()
        for source in sources:
            (folder / source.name).write_bytes(source.read_bytes())
        command("jupytext", "--to", "ipynb", *folder.iterdir())

    return lambda: command("unistat", "notebooks", scratch()), jupytext


def in_new_process(name: str, peer: str, prepare: Any, *covers: str) -> Row:
    return Row(f"unistat {name}", peer, prepare, covers=covers, wall=True, **ONCE)


READS = (
    "It finds the delimiter, header, footer, decimal mark and each column's kind, which the peer "
    "is told or takes for granted; that costs a few milliseconds and a second pass over the cells."
)
MIXTURES = (
    "It is `paving.fit`, an average of many mixtures, where the peer is one of a size that it "
    "is told."
)
ROWS = [
    Row(
        "lab.read_table, CSV",
        "`read_csv`",
        reading(".csv", "to_csv", partial(pd.read_csv, parse_dates=["day"])),
        kinds=VALUES,
        reason=READS,
    ),
    Row(
        "lab.read_table, German CSV",
        "`read_csv`, told the format",
        reading(".csv", "to_csv", partial(pd.read_csv, parse_dates=["day"], **GERMAN), **GERMAN),
        kinds=("plain", "missing"),
        reason=READS,
    ),
    Row(
        "lab.read_table, Excel",
        "`read_excel` with calamine",
        reading(".xlsx", "to_excel", partial(pd.read_excel, engine="calamine")),
        sizes=(300, 3000),
        kinds=("plain", "missing"),
        reason=READS,
    ),
    Row(
        "lab.read_table, Parquet",
        "`read_parquet`",
        reading(".parquet", "to_parquet", pd.read_parquet),
        kinds=("plain", "missing"),
        reason="Text columns are trimmed, and searched for numbers, dates and missing values.",
    ),
    *map(loading, ("geyser", "caith", "gagurine", "penguins", "ames", "earthquakes", "flights")),
    *map(loading, ("medical", "relapse", "stocks")),
    loading("coastline"),
    *(
        Row(
            f"Density.save, and load, of {name}",
            "joblib",
            partial(round_trip, fit),
            sizes=(1000, 10_000),
            kinds=("plain",),
            covers=("load",),
        )
        for name, fit in MODELS.items()
    ),
    *(
        Row(
            f"sklearn.DensityEstimator.{method}",
            "a mixture of 5 normals",
            partial(estimating, method),
            sizes=(1000, 10_000) if method == "fit" else (300, 10_000, 100_000),
            kinds=("plain", "pandas"),
            covers=("sklearn.DensityEstimator.score",) if method == "score_samples" else (),
            reason=MIXTURES,
        )
        for method in ("fit", "score_samples", "sample")
    ),
    Row(
        "sklearn.LPScores.fit, and transform",
        "`SplineTransformer`",
        transforming,
        covers=("sklearn.LPScores.*",),
        reason="Fitting ranks each column, and transforming looks each value up among the ranks.",
    ),
    Row("sklearn.lp_score", "`mutual_info_regression`", selecting, sizes=(300, 1000, 10_000)),
    Row(
        "run_trials",
        "a seeded loop",
        partial(running, cache=False),
        (100, 1000, 10_000),
        ("plain",),
        reason="Checking and tabulating a result costs about 20 µs, as much as this trial does.",
    ),
    Row(
        "run_trials, kept on disk",
        "the loop and `to_parquet`",
        partial(running, cache=True),
        (100, 1000, 10_000),
        ("plain",),
        reason="Hashing the code, so that no stale trial is served, takes some milliseconds.",
    ),
    Row("lab.claim", "showing the table", claiming, (1, 30, 300), ("plain",)),
    Row(
        "lab.table",
        "showing it, and `to_csv`",
        tabling,
        (300, 3000, 30_000),
        ("plain",),
        covers=("lab.sentences",),
    ),
    Row("lab.record", "`to_dict`", recording, (1, 1000, 10_000), ("plain", "missing")),
    Row("lab.figure", "`savefig`", showing, **ONCE),
    Row("plots.use_style", "seaborn's `set_theme`", styling, covers=("plots.fonts.*",), **ONCE),
    Row("lab.interact", "`savefig`", sliding, **ONCE),
    Row("lab.describe_columns", "`describe`", describing, kinds=VALUES),
    Row("lab.dependent_pairs", "`phik_matrix`", pairing, (1000, 10_000), ("plain", "missing")),
    Row("lab.overview", "`phik_matrix`", overviewing, (1000, 10_000), ("plain", "missing")),
    Row(
        "lab.column_portrait",
        "seaborn's `histplot`",
        portraying_column,
        (3000, 30_000),
        ("plain", "heavy-tailed"),
    ),
    Row(
        "lab.pair_portraits",
        "five scatter plots",
        portraying_pair,
        (30_000,),
        ("plain",),
        reason="It fits a copula and conditional quantiles, and draws them.",
    ),
    in_new_process("--help", "`papermill --help`", helping),
    in_new_process("reproduce", "papermill and nbconvert", reproducing, "lab.reproduce"),
    in_new_process("sweep", "papermill for each value", sweeping, "lab.sweep"),
    in_new_process("explore", "papermill and nbconvert", exploring, "lab.explore"),
    in_new_process("figure", "papermill on the figure's notebook", picturing),
    in_new_process("warm", "the same calls, once compiled, in one process", warming),
    in_new_process("notebooks", "jupytext", copying, "lab.copy_notebooks"),
]
