# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exploring a table
#
# What does each column of a table look like, and which columns depend on each other? This
# notebook answers both for numbers, dates and categories alike, with no model to choose.
#
# `unistat explore FILE` runs it on a CSV, TSV, Excel or Parquet file. The executed notebook is
# yours to edit and run again.

# %%
from pathlib import Path

import pandas as pd

import unistat as us

# %% tags=["parameters"]
seed: int = 0  # shuffles the bundled table; nothing else is random
file: str | None = None  # None for the bundled penguins
target: str | None = None  # a column, to see only what depends on it
options: dict = {}  # for us.lab.read_table, such as {"decimal": ","}
strongest: int = 3  # how many pairs to draw
drawn_columns: int = 40  # how many columns to draw

# %% [markdown]
# ## The table

# %%
if file is None:
    frame = us.datasets.penguins().sample(frac=1, random_state=seed, ignore_index=True)
    print(f"{len(frame)} Palmer penguins, shuffled because the source lists them by species.")
else:
    table = us.lab.read_table(file, **options)
    frame = table.frame
    print(f"{Path(file).name}: {table}")

# %%
columns = us.lab.describe_columns(frame)
us.lab.table(
    columns, "columns", "Each column's kind, and how many values it has and lacks.", rows=30
)

pairs = us.lab.dependent_pairs(frame, target)
for name, reason in pairs.set_aside.items():
    print(f"Set aside, because it is {reason}: {name}")

# %% [markdown]
# ## What depends on what
#
# `lpinfor` measures dependence of any shape. It is near 0 for independent columns, about the
# squared rank correlation for a weak trend, and can pass 1 where the dependence is strong.
# Of all pairs with a `qvalue` under 0.05, expect at most 5% to be false alarms.
#
# Two series that each follow their own past, such as two trends, look dependent to any test. So do
# the columns by which a table is grouped or sorted. Such a pair gets no q-value, and `serial` says
# in which order that happens. If the rows are separate cases that were merely sorted, shuffle them
# with `frame = frame.sample(frac=1)` above.

# %%
from unistat.plots.fonts import use_fonts_for

us.plots.use_style()
if lacking := use_fonts_for(frame):
    print(f"No installed font has {lacking[:10]}, so the figures show boxes for such letters.")

# %%
us.lab.table(pairs, "pairs", "The pairs, strongest first.", rows=15)

tested, serial = pairs["qvalue"].count(), (pairs["serial"] != "").sum()
print(f"{(pairs['qvalue'] < 0.05).sum()} of {tested} tested pairs have a q-value under 0.05.")
if serial:
    print(f"{serial} pair(s) have no q-value, because both columns are serially dependent.")
if pairs["lpinfor"].count() > 1 and (pairs["qvalue"] < 0.05).any():
    notable = pairs[~(pairs["qvalue"] >= 0.05)][["x", "y"]].stack().nunique()
    heat_map = pairs.plot(top=min(max(notable, 10), 30))
    caption = "The strength of each dependence that has a q-value under 0.05."
    us.lab.figure(heat_map, "screen", caption, cover=True)

# %% [markdown]
# ## The strongest pairs

# %%
for rank, pair in enumerate(pairs.dropna(subset="lpinfor").head(strongest).itertuples(), start=1):
    if pair.serial:
        verdict = f"both are serially dependent in {pair.serial}, so the pattern may mean nothing"
    elif pair.qvalue < 0.05:
        verdict = (
            f"dependent, with q {'< 0.001' if pair.qvalue < 0.001 else f'= {pair.qvalue:.3f}'}"
        )
    else:
        verdict = f"chance could explain this, with q = {pair.qvalue:.2f}"
    print(f"{rank}. {pair.x} and {pair.y}: {verdict}.")
    for view, figure, sentence in us.lab.pair_portraits(frame[pair.x], frame[pair.y]):
        us.lab.figure(figure, f"pair-{rank}-{view}", f"{view.capitalize()}. {sentence}")

# %% [markdown]
# ## Each column
#
# A column of numbers gets a density with its 95% band. Under it are the scaled quantile residuals,
# which wander inside their own band when the density accounts for the data. Columns with few
# values get a bar chart.

# %%
# In a wide table, the columns of the strongest pairs are the ones drawn.
usable = frame.columns.drop(list(pairs.set_aside))
drawn = pd.Index([*pairs[["y", "x"]].to_numpy().ravel(), *usable]).unique()[:drawn_columns]
for place, name in enumerate(frame.columns, start=1):
    if name in drawn:
        figure, sentence = us.lab.column_portrait(frame[name])
        us.lab.figure(figure, f"column-{place}", sentence)
if len(usable) > len(drawn):
    print(f"{len(usable) - len(drawn)} more columns are not drawn; raise drawn_columns for those.")

# %% [markdown]
# ## Things to try
#
# - `us.lp.independence(frame[a], frame[b], nan_policy="omit")` says in words how a pair depends.
# - `us.lp.conditional(frame[a], frame[b], nan_policy="omit")` predicts one column from another.
# - `us.density.fit(frame[a], nan_policy="omit")` has `cdf`, `icdf`, `sample` and `save`.
