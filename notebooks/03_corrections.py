# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Scores that mean the same at every sample size
#
# Farmer et al. (2019) boil an SQR plot down to one number in seven ways, and correct each so that
# its law hardly depends on the sample size. Do their corrections hold? This notebook refits their
# Table 1, rebuilds Figures 3 to 5, and proves the normality that they could only observe.

# %%
import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import ndimage, special, stats

import unistat as us

us.plots.use_style()

# %% tags=["parameters"]
seed: int = 0
trials: int = 20_000  # uniform samples of each size; paper profile: 200_000
# paper profile: [9, 17, 33, 65, 129, 257, 513, 1025, 2049, 4097, 8193, 16385]
sizes: list[int] = [9, 17, 33, 65, 129, 257, 513, 1025, 4097]
n_partitioned: int = 20_000  # the sample of Figure 5; paper profile: 100_000

# %% [markdown]
# ## The scores
#
# Take sorted uniform values $r_k$, with means $\mu_k$ and deviations $\sigma_k$, and let
# $z_k = (r_k - \mu_k) / \sigma_k$.
#
# | score | definition |
# | --- | --- |
# | VAR | the mean of $z_k^2$ |
# | $S_p$ | the $p$-th root of the mean of $\lvert z_k \rvert^p$ |
# | AD | the Anderson–Darling statistic, less its value at $r = \mu$ |
# | LL | $-2$ times the mean log density of each $r_k$, less its value at $r = \mu$ |
# | SLR | the mean log-ratio of the spacings in two blocks |
# | RMSLR | the root mean square of SLR over all pairs of $\sqrt{N}$ blocks |
#
# Each becomes $Z = (S - \mu_S) / \sigma_S$. We simulate the raw scores in batches.

# %%
NAMES = ["AD", "LL", "VAR", "S0.5", "S4", "RMSLR"]
all_sizes = sorted({9, 129, 1025, *sizes})
batch = min(trials, 1000)


def raw_scores(rng, n):
    return us.sqr.null_scores(n, batch, NAMES, standardize=False, rng=rng)


runs = us.run_trials(raw_scores, math.ceil(trials / batch), seed=seed, cases={"n": all_sizes})
raw = {n: rows[NAMES] for n, rows in runs.groupby("n")}
simulated = pd.concat(
    {(name, n): us.sqr.moments(raw[n][name]) for name in NAMES for n in all_sizes},
    names=["score", "n"],
).reorder_levels(["score", "moment", "n"])
# The scores have long tails, so a few trials cannot tell their own error.
trusted = 1 if trials >= 5000 else np.nan
simulated["se"] *= trusted
simulated = simulated.sort_index()
us.lab.record(simulated)

# %% [markdown]
# ## Table 1, curve by curve
#
# The paper gives each mean and deviation as a short polynomial in $1 / \sqrt{N}$. We fit the same
# polynomials to our simulation.

# %%
published = us.sqr.correction_table("published")
refitted, curves = {}, {}
for key, printed in published.groupby(["score", "moment"], sort=False):
    points, powers = simulated.loc[key], printed.index.get_level_values("power")
    refitted[key] = us.sqr.fit_curve(points.index, points.value, points.se, powers)
    terms = points.index.to_numpy()[:, None] ** (-powers.to_numpy() / 2)
    curves[key] = points.assign(
        published=terms @ printed.coefficient,
        stated=terms @ printed.se,
        refitted=terms @ refitted[key].coefficient,
    )

fig, panels = plt.subplots(2, 5, figsize=(13, 5), sharex=True)
for ax, ((name, moment), curve) in zip(panels.T.flat, curves.items(), strict=True):
    ax.errorbar(curve.index, curve.value, 2 * curve.se, fmt="k.", label="simulated ± 2 s.e.")
    ax.plot(curve.refitted, label="refitted")
    ax.plot(curve.published, "--", label="published")
    ax.set(xscale="log", ylabel=f"{moment} of {name}")
fig.supxlabel("sample size N", fontsize="medium")
fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
us.lab.figure(
    fig,
    "table_1_curves",
    "Table 1's ten curves beside ours. Only the deviation of LL is clearly off.",
)

# %% [markdown]
# A published value's tolerance is the paper's stated error, 3 in each coefficient's last digit.
# Two known causes can explain a miss.
#
# - LL's deviation is misprinted: its coefficient 0.120 should probably be 0.012.
# - The polynomials are too short to follow the true curves within the stated error. We accept that
#   as the cause only where the curve stays within 0.02 of the simulation at every size.

# %%
MISPRINT, PRECISION = "Table 1: the deviation of LL", "Table 1 is less precise than stated"


def cause(key):
    miss = (curves[key].value - curves[key].published).abs()
    close = (miss <= 0.02 + 4 * curves[key].se).all()
    return MISPRINT if key == ("LL", "sd") else PRECISION if close else ""


def by_label(tables, label):
    """The curves' tables as one, with each row named for a claim."""
    rows = pd.concat({key: table.assign(cause=cause(key)) for key, table in tables.items()})
    return rows.set_axis([label.format(*key) for key in rows.index])


at_sizes = {key: curve.loc[[9, 129, 1025]] for key, curve in curves.items()}
rows = by_label(at_sizes, "The {1} of {0} at N = {2:,}")
us.lab.claim(
    "{}",
    source="Table 1",
    published=rows.published.round(4),
    reproduced=rows.value,
    error=rows.stated,
    se=rows.se,
    effect=0.05,
    erratum=rows.cause,
)

# %%
small = simulated.loc["LL", "sd", 9]
us.lab.claim(
    "The sd of LL at N = 9, once 0.120 is read as 0.012",
    source="Table 1",
    published=round(0.761 - 0.012 / 3 - 0.351 / 9, 4),
    reproduced=small.value,
    error=curves["LL", "sd"].stated[9],
    se=small.se,
    effect=0.036,  # the size of the misprint
    erratum=PRECISION if abs(small.value - 0.718) < 0.01 + 4 * small.se else "",
)

# %% [markdown]
# ## Table 1, coefficient by coefficient
#
# The powers of $1 / \sqrt{N}$ are nearly collinear, so very different coefficients draw almost the
# same curve, and their standard errors are far above the paper's 3 in the last digit. A coefficient
# counts as overturned if it is off by its own size and by enough to move the curve at $N = 9$ by
# 0.1.

# %%
ours = pd.concat(refitted, names=["score", "moment"])
us.lab.table(
    pd.concat({"published": published, "refitted": ours}, axis=1),
    "table_1",
    "Table 1 refitted: the coefficient of each power of 1/√N, with its error.",
)

# %%
beside = {}
for (name, moment), fit in refitted.items():
    printed = published.xs(name).xs(moment)
    size = printed.coefficient.abs().where(printed.index > 0, 0)
    effect = np.maximum(size, 0.1 * 3.0**printed.index)
    beside[name, moment] = fit.assign(printed=printed.coefficient, stated=printed.se, effect=effect)
rows = by_label(beside, "The {1} of {0}: the coefficient of N^(−{2}/2)")
us.lab.claim(
    "{}",
    source="Table 1",
    published=rows.printed,
    reproduced=rows.coefficient,
    error=rows.stated,
    se=rows.se,
    effect=rows.effect,
    erratum=rows.cause,
)

# %% [markdown]
# ## The collapse
#
# The package's default corrections are longer polynomials, fitted to other random numbers than
# these. With them, every score should have mean 0 and deviation 1 from $N = 9$ up.

# %%
z = {}
for n, rows in raw.items():
    mean, sd = np.transpose([us.sqr.correction(name, n) for name in NAMES])
    z[n] = (rows - mean) / sd

smallest = pd.concat({name: us.sqr.moments(z[9][name]) for name in NAMES})
us.lab.claim(
    "Corrected Z at N = 9: the {1} of {0}",
    source="section 5",
    published=pd.DataFrame({"mean": 0.0, "sd": 1.0}, index=NAMES),
    reproduced=smallest.value.unstack(),
    error=0.02,
    se=smallest.se.unstack() * trusted,
    effect=0.1,
)

# %% [markdown]
# SLR needs two blocks, so it has its own simulation: blocks of several sizes, in whole samples and
# in partitions that keep a fraction $x$ of the spacings.


# %%
def log_ratios(rng, block, thinning):
    r = us.sqr.surd(1024 * thinning + 1, batch, rng=rng)
    pair = {"first": 0, "second": 600, "block": block, "partition": 1025}
    return {"raw": us.sqr.slr(r, **pair, standardize=False), "Z": us.sqr.slr(r, **pair)}


designs = [{"block": block, "thinning": 1} for block in (2, 3, 5, 9, 33, 257)]
designs += [{"block": 257, "thinning": thinning} for thinning in (2, 4, 8)]
ratios = us.run_trials(log_ratios, math.ceil(trials / batch), seed=seed, cases=designs)
by_design = ratios.groupby(["block", "thinning"])


def anywhere(rng, thinning):
    """Z of SLR for one block size and one pair of places, both drawn at random."""
    block = int(rng.integers(9, 65))
    first, second = np.sort(rng.integers(0, 130 - 2 * block, 2))
    r = us.sqr.surd(128 * thinning + 1, min(trials, 4000), rng=rng)
    return {"Z": us.sqr.slr(r, first, second + block, block, partition=129)}


diverse = us.run_trials(anywhere, 36, seed=seed, cases={"thinning": [1, 2, 4]})

# %%
shades = dict(zip(all_sizes, plt.cm.viridis(np.linspace(0, 0.9, len(all_sizes))), strict=True))


def pdf(ax, values, low, high, **line):
    counts, edges = np.histogram(values, 50, (low, high))
    ax.plot((edges[1:] + edges[:-1]) / 2, counts / len(values) / np.diff(edges), lw=1, **line)


fig, panels = plt.subplot_mosaic("abc;def;ghi", figsize=(11, 8.5))
for n, color in shades.items():
    for key, name in zip("adgbe", NAMES, strict=False):
        pdf(panels[key], z[n][name], -2.5, 4, color=color, label=f"{n:,}")
        panels[key].set_xlabel(f"Z of {name}")
    for key, name in zip("cfi", ["VAR", "S4", "RMSLR"], strict=True):
        pdf(panels[key], z[n][name].abs(), 0, 4, color=color)
        panels[key].set_xlabel(f"|Z| of {name}")
for key, name in zip("adg", NAMES, strict=False):
    inset = panels[key].inset_axes([0.55, 0.45, 0.43, 0.5], yticks=[])
    for n, color in shades.items():
        pdf(inset, raw[n][name], 0, 3, color=color)
    inset.set_xlabel(f"raw {name}", fontsize="small")
for _, rows in diverse.groupby(["thinning", "trial"]):
    pdf(panels["h"], rows.Z, -4, 4, color="0.7", alpha=0.3)
grid = np.linspace(-4, 4, 200)
panels["h"].plot(grid, stats.norm.pdf(grid), color=us.plots.COLORS[1])
panels["h"].set_xlabel("Z of SLR")
for key, ax in panels.items():
    ax.set(title=f"({key})", ylabel="pdf")
fig.legend(*panels["b"].get_legend_handles_labels(), loc="outside right center", title="N")
us.lab.figure(
    fig,
    "collapse",
    "The laws of the corrected scores at each sample size, with the raw scores inset. In (h), "
    "108 grey lines are blocks of many sizes, places and partitions, and the orange is the normal.",
    paper="Figure 3",
    ours="the sample sizes and the blocks",
    cover=True,
)

# %% [markdown]
# The paper's most surprising finding is that AD, LL and VAR share one law. The reason is short.
# AD and LL are means of terms like $-k \log(r_k / \mu_k) - (N - k) \log((1 - r_k) / (1 - \mu_k))$,
# doubled. Expanded around $r_k = \mu_k$, the linear part vanishes and the quadratic part is
# $z_k^2$. So both tend to VAR, sample by sample, and all three to the Anderson–Darling law.


# %%
def gap(a, b):
    return stats.ks_2samp(a, b, method="asymp").statistic


PAIRS = [("AD", "LL"), ("AD", "VAR"), ("LL", "VAR")]
gaps = pd.DataFrame(
    {f"{a} and {b}": {n: gap(z[n][a], z[n][b]) for n in z} for a, b in PAIRS}
).rename_axis("n")
us.lab.table(gaps, "one_law", "The largest gap between the cdfs of two corrected scores.")
us.lab.claim(
    "{} share one law: the largest gap between their cdfs at N = 1,025",
    source="section 2.1",
    published=pd.Series(0.03, gaps.columns),  # our reading of "for all practical purposes"
    reproduced=gaps.loc[1025],
    se=0.5 / math.sqrt(len(z[1025])) * trusted,
    relation="<",
)

# %% [markdown]
# The paper makes three smaller remarks on these laws. Raw AD changes less with $N$ than raw LL.
# The most likely $Z_{VAR}$, on which the composite score is centred, is near $-0.666$. And the
# powers between $1/2$ and 4, which it does not show, keep their laws too.


# %%
def mode(values):
    counts, edges = np.histogram(values, 600, (-2, 1))
    return edges[ndimage.gaussian_filter1d(counts / 1.0, 12).argmax()] + 0.0025


count = len(z[1025])
us.lab.claim(
    "Raw LL changes more than raw AD from N = 9 to 1,025: its cdf's largest gap, less AD's",
    source="section 2.1",
    published=0,
    reproduced=gap(raw[9].LL, raw[1025].LL) - gap(raw[9].AD, raw[1025].AD),
    se=1 / math.sqrt(count) * trusted,
    relation=">",
)
modes = z[1025].VAR.groupby(np.arange(count) % 10).agg(mode)
us.lab.claim(
    "The most likely Z of VAR",
    source="section 2.2",
    published=-0.666,
    reproduced=modes.mean(),
    error=0.05,  # our reading of "near"
    se=modes.sem() * trusted,
    effect=0.15,
)

# %%
POWERS = ["S0.5", "S1", "S2", "S3", "S4"]


def powers_of(rng, n):
    return us.sqr.null_scores(n, batch, POWERS, rng=rng)


between = us.run_trials(powers_of, math.ceil(trials / batch), seed=seed, cases={"n": [33, 257]})
(_, fewer), (_, more) = between.groupby("n")
us.lab.claim(
    "Z of {} keeps its law: the largest gap between its cdfs at N = 33 and 257",
    source="section 2.1",
    published=pd.Series(0.03, POWERS),  # as for one law, above
    reproduced=pd.Series({name: gap(fewer[name], more[name]) for name in POWERS}),
    se=0.5 * math.sqrt(2 / count) * trusted,
    relation="<",
)

# %% [markdown]
# ## Which scores say the same thing?

# %%
fig, panels = plt.subplots(1, 4, figsize=(12, 3.2))
compared = [("AD", "VAR"), ("AD", "LL"), ("VAR", "S4"), ("VAR", "RMSLR")]
for ax, (a, b), title in zip(panels, compared, "abcd", strict=True):
    for n in (9, 129, 1025):
        ax.plot(z[n][a].abs()[:3000], z[n][b].abs()[:3000], ".", ms=2, label=f"N = {n:,}")
    ax.set(xlabel=f"|Z| of {a}", ylabel=f"|Z| of {b}", title=f"({title})", xlim=(0, 8), ylim=(0, 8))
panels[-1].legend(markerscale=4)
us.lab.figure(
    fig,
    "scatter",
    "Two scores of the same samples. AD, LL and VAR converge, S4 bends away, and RMSLR measures "
    "something else.",
    paper="Figure 4",
    ours="the sample sizes, and 3,000 samples of each",
)

# %%
correlations = z[1025].abs().corr()
noise = trusted / math.sqrt(len(z[1025]))
us.lab.claim(
    "|Z| of {} follows that of AD: their correlation at N = 1,025",
    source="section 2.2",
    published=pd.Series({"VAR": 0.95, "LL": 0.95}),  # our reading of "tight"
    reproduced=correlations["AD"],
    se=noise,
    relation=">",
)
us.lab.claim(
    "|Z| of RMSLR does not follow that of VAR: their correlation at N = 1,025",
    source="section 2.2",
    published=0.2,  # our reading of "no discernible dependence"
    reproduced=abs(correlations.loc["RMSLR", "VAR"]),
    se=noise,
    relation="<",
)

# %% [markdown]
# ## Partitions
#
# The paper's density estimator saves time by scoring only $1 + 2^j$ evenly spread ranks of a large
# sample. That is safe if a partition's score has the same law as the whole sample's.

# %%
parts = us.sqr.partition_sizes(n_partitioned)
DISTINCT = ["VAR", "S4", "RMSLR"]
few = min(trials, 20)


def partitioned(rng):
    r = us.sqr.surd(n_partitioned, few, rng=rng)
    scored = {size: us.sqr.scores(r, DISTINCT, partition=size) for size in parts}
    return {f"{name} {size}": scored[size][name] for size in parts for name in DISTINCT}


split = us.run_trials(partitioned, math.ceil(trials / 10 / few), seed=seed)

fig, panels = plt.subplots(2, 3, figsize=(11, 6))
colors = plt.cm.viridis(np.linspace(0, 0.9, len(parts)))
for (top, bottom), name in zip(panels.T, DISTINCT, strict=True):
    for size, color in zip(parts, colors, strict=True):
        pdf(top, split[f"{name} {size}"], -4, 6, color=color, label=f"{size:,}")
    bottom.plot(split[f"{name} {parts[-1]}"][:2000], split[f"{name} {parts[0]}"][:2000], ".", ms=2)
    top.set(xlabel=f"Z of {name}", ylabel="pdf")
    bottom.set(xlabel=f"Z of {name}, whole sample", ylabel=f"Z of {parts[0]:,} ranks")
panels[0, 0].legend(title="partition")
us.lab.figure(
    fig,
    "partitions",
    f"Partitions of {n_partitioned:,} points. Each score keeps its law (top). VAR and S4 also keep "
    "their value in each sample, and RMSLR does not (bottom).",
    paper="Figure 5",
    ours="the three scores",
)

# %%
first = pd.concat({name: us.sqr.moments(split[f"{name} {parts[0]}"]) for name in DISTINCT})
us.lab.claim(
    "The smallest partition keeps the law: the {1} of Z for {0}",
    source="section 2.3",
    published=pd.DataFrame({"mean": 0.0, "sd": 1.0}, index=DISTINCT),
    reproduced=first.value.unstack(),
    error=0.02,
    se=first.se.unstack() * (1 if len(split) >= 2000 else np.nan),
    effect=0.25,
)
agreement = {
    name: split[f"{name} {parts[0]}"].corr(split[f"{name} {parts[-1]}"]) for name in DISTINCT
}
us.lab.claim(
    "The smallest partition has the whole sample's {}: their correlation",
    source="section 2.3",
    published=pd.Series(0.85, DISTINCT),  # our reading of "essentially the same"
    reproduced=pd.Series(agreement),
    se=trusted / math.sqrt(len(split)),
    relation=">",
    erratum=pd.Series({"VAR": "", "S4": "", "RMSLR": "RMSLR differs between partitions"}),
)

# %% [markdown]
# ## Why SLR is normal
#
# The paper sees a normal law for SLR, and asks for a proof.
#
# **Claim.** For two disjoint blocks of $m$ values, in a partition that keeps every $a$-th rank,
# SLR has mean 0 and variance $2 \psi'(a) / (m - 1)$ exactly, and becomes normal as $m$ grows.
#
# **Proof.** The $N + 1$ spacings of a uniform sample are $E_k / T$, where the $E_k$ are independent
# exponentials and $T$ is their sum. A partition's spacings add $a$ of them, so they are $G_k / T$
# with independent gamma variables $G_k$ of shape $a$. In a ratio $T$ cancels:
#
# $$S_{LR} = \frac{1}{m - 1} \sum_{k=1}^{m-1} \left( \log G_k - \log G'_k \right).$$
#
# The blocks are disjoint, so the terms are independent and alike. Each is symmetric, with variance
# $2 \psi'(a)$ and fourth cumulant $2 \psi'''(a)$. The central limit theorem gives the normal law,
# whatever $N$ and wherever the blocks lie. ∎
#
# The proof also gives the rate. The excess kurtosis is $\psi'''(a) / (2 (m - 1) \psi'(a)^2)$, which
# is $1.2 / (m - 1)$ in a whole sample.

# %%
checked = by_design.agg(
    sd=("raw", "std"),
    kurtosis=("Z", "kurt"),
    gap_from_normal=("Z", lambda values: stats.ks_1samp(values, special.ndtr).statistic),
)
m, a = (checked.index.get_level_values(level).to_numpy() for level in ("block", "thinning"))
checked.insert(1, "exact_sd", np.sqrt(2 * special.polygamma(1, a) / (m - 1)))
exact_kurtosis = special.polygamma(3, a) / (2 * (m - 1) * special.polygamma(1, a) ** 2)
checked.insert(3, "exact_kurtosis", exact_kurtosis)
us.lab.table(
    checked, "slr", "SLR by simulation and by the proof, for blocks of m and a thinning a."
)

count = by_design.size().min()
us.lab.claim(
    "SLR is normal: the largest gap from the normal cdf for blocks of {}",
    source="section 2.1",
    published=pd.Series(0.03, [33, 257]),  # our reading of "essentially"
    reproduced=checked.gap_from_normal.xs(1, level="thinning"),
    se=0.5 / math.sqrt(count) * trusted,
    relation="<",
)

# %% [markdown]
# Table 1 gives $\sigma_{LR}$ as $\sqrt{2 / m}$ times a polynomial in $x = 1 / a$. As printed, it is
# right only at $x = 1$. It lacks a factor $\sqrt{x}$, and its first $x^4$ for $x \ge 1/2$ is $x^3$.

# %%
from unistat.sqr.corrections import published_slr_sd

wide = checked.loc[257]
x = 1 / wide.index.to_series()
repaired = x.map(lambda fraction: published_slr_sd(257, fraction))
printed = repaired / np.sqrt(x) + (x >= 0.5) * math.sqrt(2 / 257) * 38.95 * (x**4 - x**3)
shared = {
    "source": "Table 1",
    "reproduced": wide.sd,
    "error": math.sqrt(2 / 257) * (0.003 + 0.03 * (x + x**2 + x**3 + x**4)),
    "se": wide.sd / math.sqrt(2 * count) * trusted,
    "effect": 0.1 * wide.exact_sd,
}
us.lab.claim(
    "σ_LR as printed, for m = 257 and x = 1/{}",
    published=printed.round(4),
    erratum="Table 1: the deviation of SLR",
    **shared,
)
us.lab.claim("σ_LR repaired, for m = 257 and x = 1/{}", published=repaired.round(4), **shared)

# %% [markdown]
# ## What was learned
#
# Table 1's curves are right to about 0.02, but for two misprints, although their coefficients are
# far less certain than stated. AD, LL and VAR are one score in the limit. RMSLR is unrelated to
# them, and it alone changes between partitions, because each sees spacings at another scale.
#
# ## Things to try
#
# - Append `"S1"` or `"S8"` to `NAMES`: any power has its correction.
# - Pass `corrections="published"` to `us.sqr.correction`, and watch LL at N = 9.
# - Add larger `sizes`. Which coefficients settle, and which keep moving?
