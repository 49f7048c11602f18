# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A tour in five minutes
#
# What is this variable's distribution? Does my model fit? Which columns depend on each other?
# Where in space do the points crowd? unistat answers each in one call, with nothing to tune.
#
# The answers come from three papers that share an idea: move the data onto the unit interval or
# into a box, and model or judge what is left there. The other notebooks reproduce those papers.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import unistat as us

us.plots.use_style()

# %% tags=["parameters"]
seed: int = 0
n: int = 2000  # the size of each simulated sample

# %% [markdown]
# ## A density
#
# One bandwidth cannot serve a sharp edge, a narrow peak and a heavy tail. `us.density.fit` averages
# maximum-entropy models of many shapes, each weighted by the evidence for it. The error here is
# total variation: the share of the mass that an estimate puts in the wrong place.

# %%
rng = np.random.default_rng(seed)
benchmark = us.datasets.distributions
windows = {"uniform-mix": (0, 10), "contaminated-normal": (0, 10), "cauchy": (-1, 9)}

fig, axes = plt.subplots(1, 3, figsize=(11, 3.3))
for ax, (name, window) in zip(axes, windows.items(), strict=True):
    truth, grid = benchmark.TRUTHS[name], np.linspace(*window, 800)
    sample = truth.sample(n, rng)
    ax.fill_between(grid, truth.pdf(grid), color="0.85", lw=0, label="truth")
    fits = {"unistat": us.density.fit(sample), "SciPy KDE": stats.gaussian_kde(sample)}
    for (label, fit), style in zip(fits.items(), ("-", "--"), strict=True):
        error = benchmark.total_variation(truth, fit.pdf)
        ax.plot(grid, fit.pdf(grid), style, label=f"{label}: error {error:.1%}")
    ax.set(title=name, xlabel="x", ylabel="density", ylim=(0, 1.7 * truth.pdf(grid).max()))
    ax.legend(loc="upper left")
us.lab.figure(
    fig,
    "densities",
    f"Three hard shapes, from {n:,} points each, with default settings.",
    cover=True,
)

# %% [markdown]
# Real columns are rounded, and some values repeat. In most Ames houses the second floor has no
# area at all: that becomes a spike, as do a few floor plans that were built many times, and the
# rest stays smooth. Every fitted density has `pdf`, `cdf`, `icdf`, `sample` and `save`.

# %%
houses = us.datasets.ames()
floor = us.density.fit(houses["second_flr_sf"])
print(f"A tenth of the houses have over {floor.icdf(0.9):,.0f} square feet upstairs.")
us.lab.figure(floor.plot(), "floor", "The density, its band, its spikes as stems, and its check.")

# %% [markdown]
# ## A test of fit
#
# Is the length of a penguin's flipper normal? The test fits the family, allows for that and for
# rounding, and says where the model is off.
# The plot shows the *scaled quantile residuals*, which for a true model keep
# to the grey area at any sample size.

# %%
test = us.sqr.goodness_of_fit(us.datasets.penguins()["flipper_length_mm"].dropna(), stats.norm)
print(test)
us.lab.figure(
    test.plot(against="x"), "fit", "Residuals against the fitted normal: two sizes of bird."
)

# %% [markdown]
# ## Dependence
#
# `us.lp.screen` tests every pair of columns, whether numbers, dates or categories, for dependence
# of any shape. `us.lp.independence` says in words what it finds, also where a correlation is blind.

# %%
drivers = us.lp.screen(houses, target="sale_price")
us.lab.table(drivers[["x", "n", "lpinfor"]].head(5), "drivers", "What the price depends on most.")

x = rng.normal(size=n)
y = np.abs(x) * rng.normal(size=n)
print(f"Pearson's correlation is {np.corrcoef(x, y)[0, 1]:.2f}, but:")
print(us.lp.independence(x, y))

# %%
fig, axes = plt.subplots(1, 2, figsize=(11, 3.8))
model = us.lp.conditional(houses["year_built"], houses["sale_price"])
model.plot(axes[0])
model.copula.plot(axes[1])
us.lab.figure(
    fig,
    "conditional",
    "Quantiles of the price given the year built, and the copula density from which they come.",
)

# %% [markdown]
# ## Several dimensions
#
# A *regular paving* halves a box wherever points crowd. Two pavings of one box add up exactly, so
# they suit data that arrive in pieces. `us.paving.fit` averages many into a smooth density.

# %%
points = us.datasets.earthquakes()[["longitude", "latitude"]]
points = points.assign(longitude=points["longitude"] % 360)  # they straddle the date line
box = [(164, 184), (-50, -30)]
points = points[points["longitude"].between(*box[0]) & points["latitude"].between(*box[1])]
early, late = (us.paving.histogram(part, 20, box) for part in (points[:3000], points[3000:]))

fig, axes = plt.subplots(1, 2, figsize=(11, 4.4))
(early + late).plot(axes[0])
us.paving.fit(points, rng=seed).plot(axes[1], box=box)
us.lab.figure(
    fig,
    "quakes",
    "New Zealand's earthquakes: the sum of two pavings, white where empty, and the smooth fit.",
)

# %% [markdown]
# ## Where next
#
# | to | open |
# | --- | --- |
# | look at a table of your own | `explore`, or run `unistat explore FILE` |
# | learn LP statistics | `01_geyser`, then `09_dependence` |
# | read residuals, and test a fit | `02_residuals`, `03_corrections`, `04_decoys` |
# | compare density estimators | `05_density_benchmark` |
# | work with pavings | `06_pavings`, `07_earthquakes`, `08_flights` |
