# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which score makes the best density estimator?
#
# Farmer, Merino, Gray and Jacobs (2019) put five scores inside their maximum-entropy estimator,
# NMEM, and compared failures, time and error on 26 distributions. This notebook repeats that
# benchmark, checks each finding, and then sets our default estimator and SciPy's KDE beside it.
#
# NMEM writes the density on an interval $[a, b]$ as
#
# $$\hat f(x) = \exp \sum_{j < D} \lambda_j T_j(t), \qquad t = \frac{2x - a - b}{b - a},$$
#
# with Chebyshev polynomials $T_j$. A good estimate's cdf maps the sample to values that look
# uniform, and a score $Z$ says how far they are from that. A random search moves the multipliers
# $\lambda_j$, and adds more, until $|Z| < 0.66$. The scores AD, LL and VAR stop their own search.
# S4 (the paper's $Z_4$) and CS are lowered while VAR decides when to stop. A run *fails* if it ends
# beyond the 5% level, $Z > 1.96$.

# %%
import dataclasses
import time
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

import unistat as us
from unistat.datasets import distributions as benchmark

us.plots.use_style()

# %% tags=["parameters"]
seed: int = 0
# The sample sizes;
# paper profile: [10, 50, 100, 500, 1000, 5000, 10000, 50000, 100000, 500000, 1000000]
sizes: list[int] = [10, 100, 1000, 10000]
trials: int = 3  # samples of each distribution and size; paper profile: 100
medium_trials: int = 3  # at most this many above 10,000 points; paper profile: 20
large_trials: int = 2  # at most this many above 100,000 points; paper profile: 10
distributions: list[str] = []  # names from the gallery; none means all 26
threshold: float = 0.66  # the search stops once |Z| is below this
example_trials: int = 6  # for the stall rule and the Burr example; paper profile: 50
burr_size: int = 100_000
# The sizes at which other estimators are compared; paper profile: [100, 1000, 10000, 100000]
peer_sizes: list[int] = [100, 1000]
peer_trials: int = 1  # paper profile: 2

# %% [markdown]
# ## The test set
#
# Table 4 mixes easy shapes with poles, jumps and tails so heavy that they have no mean. NMEM drops
# the points that lie more than 7 interquartile ranges from the quartiles, and its estimate is zero
# out there.

# %%
SCORES = ["AD", "LL", "VAR", "S4", "CS"]
PAPER_SIZES = [10, 50, 100, 500, 1000, 5000, 10_000, 50_000, 100_000, 500_000, 1_000_000]
names = list(dict.fromkeys(distributions or benchmark.TRUTHS))
if unknown := set(names) - set(benchmark.TRUTHS):
    raise ValueError(f"unknown distributions {sorted(unknown)}; use {', '.join(benchmark.TRUTHS)}")

fig, axes = plt.subplots(7, 4, figsize=(11, 11))
rng = np.random.default_rng(seed)
for ax, (name, truth) in zip(axes.flat, benchmark.TRUTHS.items(), strict=False):
    sample = truth.sample(10_000, rng)
    fit = us.density.nmem(sample, rng=rng, threshold=threshold)
    x = np.linspace(*np.clip(np.quantile(sample, [0.001, 0.999]), *fit.support), 1500)
    ax.fill_between(x, truth.pdf(x), color="0.8", linewidth=0, label="truth")
    ax.plot(x, fit.pdf(x), linewidth=1, label="NMEM with S4")
    ax.set_ylim(0, 1.3 * fit.pdf(x[8:-8]).max())
    dropped = f", {fit.n_outliers / fit.n:.0%} dropped" if fit.n_outliers >= 100 else ""
    ax.set_title(f"{name}\nD = {fit.n_multipliers}{dropped}{', failed' * fit.failed}", fontsize=9)
for ax in axes.flat[len(benchmark.TRUTHS) :]:
    ax.set_axis_off()
fig.supxlabel("x", fontsize=11)
fig.supylabel("density", fontsize=11)
axes.flat[-2].legend(*axes.flat[0].get_legend_handles_labels(), loc="center")
us.lab.figure(
    fig,
    "gallery",
    "The 26 distributions of Table 4, each with NMEM's estimate from 10,000 points and its number "
    "of multipliers D. Poles and the sharpest peaks run off the top of their panels.",
    cover=True,
)

# %% [markdown]
# ## The experiment
#
# One trial draws a sample and gives it to each estimator. The error is the Kullback–Leibler
# divergence from the truth $f$, $\mathrm{KL} = \int f \log(f / \hat f)$.
#
# **Where an estimate is zero.** NMEM is zero outside $[a, b]$, so by the definition its KL is
# infinite for most of these truths. The paper reports finite values and does not say how. We
# compare the estimate with the truth *conditioned on the set where the estimate is positive*. That
# is a proper divergence, but the mass left out costs nothing, which flatters NMEM on heavy tails.
# The total variation distance (TV), which we also keep, charges that mass in full.

# %%
nmems = {score: partial(us.density.nmem, score=score, threshold=threshold) for score in SCORES}


def measure(rng, distribution, n, *, estimators, own_truths, resolution):
    truth = own_truths.get(distribution) or benchmark.TRUTHS[distribution]
    if resolution:
        truth = dataclasses.replace(truth, resolution=resolution)
    sample = truth.sample(n, rng)
    ordered, rows = np.sort(sample), []
    warm_up = np.interp(np.linspace(0, 1, 30) ** 2, [0, 1], ordered[[0, -1]])
    for (name, estimator), stream in zip(
        estimators.items(), rng.spawn(len(estimators)), strict=True
    ):
        estimator(warm_up, rng=0)  # so that loading compiled code is not timed
        start = time.process_time()
        fit = estimator(sample, rng=stream)
        fitted = time.process_time()
        row = {"estimator": name, "seconds": fitted - start}
        row["tv"] = benchmark.total_variation(truth, fit)
        row["evaluation"] = (time.process_time() - fitted) * 1000 / truth.resolution
        row["kl"] = benchmark.kl_divergence(truth, fit.pdf, zeros="condition")
        rows.append(row | diagnose(fit, ordered))
    return pd.DataFrame(rows)


def diagnose(fit, ordered):
    if not isinstance(fit, us.density.NMEMDensity):
        unknown = dict.fromkeys(["multipliers", "z_var", "z_rmslr"], np.nan)
        return {"failed": False, "short": False} | unknown
    kept = ordered[(ordered >= fit.support[0]) & (ordered <= fit.support[1])]
    z = us.sqr.scores(fit.cdf(kept), ["VAR", "RMSLR"])
    row = {
        "failed": fit.failed,
        "short": not fit.converged,
        "multipliers": float(fit.n_multipliers),
    }
    return row | {"z_var": z["VAR"], "z_rmslr": z["RMSLR"]}


def run(estimators, truths, sizes, trials, *, own_truths=None, resolution=None):
    """A row for each truth, size, trial and estimator."""
    trial = partial(
        measure, estimators=estimators, own_truths=own_truths or {}, resolution=resolution
    )
    return us.run_trials(trial, trials, seed=seed, cases={"distribution": truths, "n": sizes})


# %%
def trials_at(n):
    return min(trials, large_trials if n > 100_000 else medium_trials if n > 10_000 else trials)


runs = pd.concat([run(nmems, names, [n], trials_at(n)) for n in sorted(set(sizes))])
print(f"{len(runs):,} estimates")

# %% [markdown]
# A *test set* is one distribution at one size. As in the paper, time and KL are averaged over
# successes, and only on the sets where every score succeeds in at least 10% of the trials. Every
# set has the same weight, whatever its number of trials.

# %%
MEASURES = ["seconds", "kl", "tv", "multipliers"]
samples = runs.pivot(
    index=["distribution", "n", "trial"], columns="estimator", values=["failed", *MEASURES]
).astype(float)
samples = samples.reindex(columns=SCORES, level="estimator")


def summarise(samples):
    """Each set's failure rates, whether it passes the filter, and the passing sets' means."""
    sets = ["distribution", "n"]
    failures = samples["failed"].groupby(sets).mean()
    passes = (failures <= 0.9 + 1e-9).all(axis=1)
    successes = {key: samples[key].mask(samples["failed"] == 1) for key in MEASURES}
    return failures, passes, pd.concat(successes, axis=1).groupby(sets).mean()[passes]


failures, passes, means = summarise(samples)
by_size = means.groupby("n").mean()

# %% [markdown]
# Each finding becomes one number. Its standard error comes from resampling the trials of each set.


# %%
def slope(curve):
    """The change for each tenfold rise in n."""
    return np.polyfit(np.log10(curve.index), curve, 1)[0] if len(curve) > 1 else np.nan


def findings(samples):
    failures, passes, means = summarise(samples)
    rates = failures.groupby("n").mean()
    ranges = rates.expanding().mean()
    best = ranges[["S4", "LL"]].max(axis=1)
    seconds, log_kl = means["seconds"].mean(), np.log10(means["kl"].groupby("n").mean())
    return pd.Series(
        {
            "failures": failures.query("n < 1e6").mean(axis=None),
            "rise": slope(rates.mean(axis=1)),
            "fewest": (best - ranges[["AD", "VAR", "CS"]].min(axis=1)).max(),
            "beat VAR": (best - ranges["VAR"]).iloc[-1],
            "passing": 275 * passes.mean(),
            "fastest": seconds["S4"] / seconds.drop("S4").min(),
            "lowest KL": 10 ** (log_kl["AD"].mean() - log_kl.mean().drop("AD").min()),
            **{score: slope(log_kl[score]) for score in SCORES},
        }
    )


fewest_trials = min(map(trials_at, sizes))
found = findings(samples)
grouped, rng = samples.groupby(["distribution", "n"]), np.random.default_rng(seed)
again = [findings(grouped.sample(frac=1, replace=True, random_state=rng)) for _ in range(100)]
# Resampling m trials understates a variance by (m - 1) / m, and one trial shows none.
se = pd.DataFrame(again).std() * np.sqrt(fewest_trials / (fewest_trials - 1 or np.nan))

wide_range = min(sizes) <= 100 and max(sizes) >= 10_000
ten_trials = fewest_trials >= 10
trend = {"distributions": [], "threshold": 0.66, "wide_range": True}
whole = {"distributions": [], "threshold": 0.66, "sizes": PAPER_SIZES}

# %% [markdown]
# ## How often does it fail?

# %%
palette = dict(zip(SCORES, sns.color_palette(), strict=False))
effort = f"{trials_at(min(sizes))} trials at the smallest size and {fewest_trials} at the largest"


def compare_scores(curves, sets, label, across, axes, *, scale="linear"):
    """Each score against the sample size, beside box plots over the test sets."""
    if sets.empty:
        axes[0].set_title("No test set passes the filter")
        return
    for ax in axes:
        ax.set_yscale(scale)
    sns.lineplot(curves, ax=axes[0], palette=palette, markers=True, dashes=False)
    axes[0].set(xscale="log", xlabel=across, ylabel=f"mean {label}")
    axes[0].legend(title=None)
    sns.boxplot(sets, ax=axes[1], palette=palette, fliersize=2.5)
    axes[1].set(xlabel="score", ylabel=f"{label} of each test set")


fig, axes = plt.subplots(1, 2, figsize=(11, 3.6), width_ratios=[2.2, 1])
cumulative = failures.groupby("n").mean().expanding().mean()
compare_scores(cumulative, failures, "failure rate", "all sample sizes up to", axes)
us.lab.figure(
    fig,
    "failures",
    "Failure rates, averaged over cumulative ranges of sizes (left) and for each test set (right). "
    "Most sets never fail, so the boxes are flat and the hard sets stand out as points.",
    paper="Figure 11",
    ours=f"{effort}; lines where the paper has bars",
)
us.lab.table(failures.groupby("n").mean(), "failure_rates", "The failure rate at each size.")
lower, upper = failures.quantile(0.25), failures.quantile(0.75)
beyond = failures > upper + 1.5 * (upper - lower)
us.lab.table(
    pd.DataFrame({"outliers": beyond.sum(), "failure rate of the rest": failures[~beyond].mean()}),
    "failure_outliers",
    f"How many of the {len(failures)} test sets lie beyond each box's whisker. Figure 11b has 50 "
    "to 60 of 275 for every score, and almost no other failures under S4 and LL.",
)

# %%
us.lab.claim(
    "About 10% of the runs fail below a million points",
    source="Section 2.6",
    published=0.1,
    reproduced=found["failures"],
    error=0.05,
    se=se["failures"],
    effect=0.05,
    holds_for=whole,
)
us.lab.claim(
    "Failures rise with n: the change in their rate for ten times the points",
    source="Figure 11a",
    published=0,
    relation=">",
    reproduced=found["rise"],
    se=se["rise"],
    holds_for=trend,
)
us.lab.claim(
    "S4 and LL fail less than VAR overall: the higher of their rates, less VAR's",
    source="Figure 11",
    published=0,
    relation="<",
    reproduced=found["beat VAR"],
    se=se["beat VAR"],
    holds_for=whole,
)
us.lab.claim(
    "S4 and LL fail least in every range of sizes: their worst excess over another score",
    source="Figure 11a",
    published=0,
    relation="<",
    reproduced=found["fewest"],
    se=se["fewest"],
    holds_for=whole,
    erratum="Z_4 and Z_LL do not fail least",
)

# %% [markdown]
# The paper counts 25 distributions, but Table 4 lists 26, and we cannot tell which one it left
# out. We scale our count of passing sets to 275, and allow what leaving any one out would change.

# %%
passing = passes.groupby("distribution").sum()
us.lab.table(
    failures.max(axis=1)[~passes].reset_index().groupby("distribution")["n"].agg(["min", "count"]),
    "filtered",
    f"{passes.sum()} of {len(passes)} sets pass the filter. For each distribution with sets that "
    "do not: the smallest such size, and their number.",
)
us.lab.claim(
    "Test sets, of 275, on which every score succeeds in 10% of the trials",
    source="Section 2.6",
    published=230,
    reproduced=found["passing"],
    error=(passing - passing.mean()).abs().max(),
    se=se["passing"],
    effect=45 / 2,  # half as many sets again, or half as few, removed by the filter
    holds_for=whole | {"ten_trials": True},
)

# %% [markdown]
# ### Why the ranking differs
#
# The paper finds that S4 and LL fail least in every range of sizes. Over all 11 sizes we find VAR
# clearly worst and the other four about level, for two reasons.
#
# First, AD and LL are the same sum of logarithms, with weights $2k - 1$ and $2k - 2$ on the $k$-th
# point, so a search that follows the paper's description can hardly tell them apart. They fail on
# nearly the same samples:

# %%
failed = samples["failed"].astype(bool)
us.lab.table(
    pd.DataFrame({score: (failed[score] != failed["LL"]).mean() for score in SCORES}, ["share"]),
    "agreement",
    "The share of samples on which exactly one of this score and LL fails.",
    digits=4,
)

# %% [markdown]
# Second, S4 fails least at the largest sizes, but more often than LL at small ones, where nearly
# all failures are on stable laws. The cause is the *stall rule*, which the paper does not mention:
# the authors' program gives up after 7 rounds of search that together gain less than 10%. A fourth
# power is ruled by its few worst points, so it stays level until there are enough multipliers to
# reach them, and S4 is given up early. Switch the rule off, judge both scores by VAR, and most of
# the gap closes.

# %%
stable_laws = [name for name in benchmark.TRUTHS if "stable" in name]
variants = {
    f"{score}, stall rule {state}": partial(nmems[score], patience=patience)
    for state, patience in (("on", 7), ("off", 1000))
    for score in ("LL", "S4")
}
probe = run(variants, stable_laws, [100, 1000], example_trials)
probe = probe.assign(**{"failed by VAR": probe["z_var"] > 1.96})
us.lab.table(
    probe.groupby("estimator", sort=False)[["failed", "failed by VAR", "multipliers"]].mean(),
    "stall_rule",
    "Failure rates and mean multipliers on the five stable laws, at 100 and 1,000 points.",
)

# %% [markdown]
# ### Is the hybrid stop needed?
#
# Section 4.7 lets VAR stop the search under S4 and CS because these rarely reached a target of
# their own. With VAR's threshold as that target, ours usually do. The paper names neither the
# target nor the sizes of those early tests, so this is no claim that we can check.

# %%
alone = {f"{score} alone": partial(nmems[score], hybrid=False) for score in ("S4", "CS")}
stops = {f"{score}, hybrid": nmems[score] for score in ("S4", "CS")} | alone
unaided = run(stops, names, [min(1000, max(sizes))], max(example_trials // 5, 1), resolution=200)
us.lab.table(
    unaided.groupby("estimator")[["short", "multipliers"]].mean(),
    "hybrid",
    "The share of runs that fall short of their target, and the mean number of multipliers.",
    digits=2,
)

# %% [markdown]
# ## Time and error

# %%
fig, axes = plt.subplots(2, 2, figsize=(11, 7), width_ratios=[2.2, 1])
for row, key, label in zip(axes, ["seconds", "kl"], ["CPU seconds", "KL (nats)"], strict=True):
    compare_scores(by_size[key], means[key], label, "sample size", row, scale="log")
us.lab.figure(
    fig,
    "time_and_kl",
    "Time (top) and KL divergence (bottom) of the successful runs on the sets that pass the "
    "filter. The times are those of this package, not of the authors' program.",
    paper="Figure 12",
    ours=f"{effort}; KL against the truth conditioned on where the estimate is positive",
)

# %% tags=["nbval-ignore-output"]
us.lab.claim(
    "S4 is fastest: its mean time over that of the next fastest score",
    source="Figure 12a",
    published=1,
    relation="<",
    reproduced=found["fastest"],
    se=se["fastest"],
    holds_for=whole,
)

# %%
us.lab.claim(
    "KL falls with n under {}: the slope of log KL against log n",
    source="Figure 12c",
    published=pd.Series(0, SCORES),
    relation="<",
    reproduced=found[SCORES],
    se=se[SCORES],
    holds_for=trend,
)
us.lab.claim(
    "AD has the lowest KL: its ratio to the best other score's, as a geometric mean over sizes",
    source="Figure 12c",
    published=1,
    relation="<",
    reproduced=found["lowest KL"],
    se=se["lowest KL"],
    holds_for=whole,
    erratum="Z_AD does not have the lowest KL",
)

# %% [markdown]
# ### Why AD does not have the lowest KL
#
# AD again matches its twin LL, and at middling sizes it does beat VAR and S4. It is CS that does
# better. KL compares densities, while the other four scores see only the cdf, which a ripple or a
# misplaced tail hardly moves. CS alone has a term, RMSLR, that compares the spacings between
# points, and so the density itself. From 500 to 10,000 points, where its lead is plainest, CS also
# ends with much the smallest RMSLR.

# %%
kept = runs[~runs["failed"]].join(passes.rename("passes"), on=["distribution", "n"]).query("passes")
roughness = kept.assign(z=kept["z_rmslr"].clip(upper=100))  # a tie makes RMSLR infinite
columns = {
    "KL over AD's": by_size["kl"].div(by_size["kl"]["AD"], axis=0).drop(columns="AD"),
    "mean Z of RMSLR": roughness.pivot_table("z", "n", "estimator").reindex(columns=SCORES),
}
us.lab.table(
    pd.concat(columns, axis=1),
    "kl_and_spacings",
    "Each score's mean KL as a multiple of AD's, and the RMSLR score of its estimates, which is 0 "
    "on average for the truth.",
    digits=2,
)

# %% [markdown]
# ## The Burr example
#
# Why does the paper prefer S4? A few points in the Burr distribution's long tail are hard to fit.
# VAR can pay for them by fitting the bulk better than chance allows, which takes many multipliers
# and leaves ripples. S4 spends its effort on the worst points. The paper's example needed 141
# multipliers under VAR and 19 under S4.

# %%
burr = benchmark.TRUTHS["burr"]
rng = np.random.default_rng(seed)
for _ in range(20):  # as in the paper, show a sample on which both searches reach their target
    sample = burr.sample(burr_size, rng)
    fits = {score: nmems[score](sample, rng=rng) for score in ("VAR", "S4")}
    if all(fit.converged for fit in fits.values()):
        break

fig, axes = plt.subplots(1, 2, figsize=(11, 3.8))
x = np.linspace(0, 3, 1000)
axes[0].fill_between(x, burr.pdf(x), color="0.85", linewidth=0, label="truth")
for score, fit in fits.items():
    line = {"color": palette[score], "linewidth": 1.2}
    axes[0].plot(x, fit.pdf(x), label=f"{score}: {fit.n_multipliers} multipliers", **line)
    residuals = us.sqr.residuals(sample[sample <= fit.support[1]], fit)
    residuals.plot(axes[1], ovals=score == "VAR", band=None, legend=False, **line)
axes[0].set(xlabel="x", ylabel="density")
axes[0].legend()
us.lab.figure(
    fig,
    "burr",
    f"Estimates of the Burr density from {burr_size:,} points, and their scaled quantile "
    "residuals. The ovals hold 90% to 99.9% of a true model's residuals; a curve that hugs zero "
    "has been overfitted.",
    paper="Figure 13",
    ours="the first sample on which both searches converge",
)

# %%
repeats = run({score: nmems[score] for score in fits}, ["burr"], [burr_size], example_trials)
counts = repeats.pivot(index="trial", columns="estimator", values="multipliers")
us.lab.table(
    counts.agg(["min", "median", "max"]).T.assign(paper=pd.Series({"VAR": 141, "S4": 19})),
    "burr_multipliers",
    f"Multipliers over {example_trials} Burr samples, beside the paper's one example.",
    digits=0,
)
ratios = counts["S4"] / counts["VAR"]
us.lab.claim(
    "S4 needs far fewer multipliers than VAR on Burr: their mean ratio is below a half",
    source="Figure 13",
    published=0.5,
    relation="<",
    reproduced=ratios.mean(),
    se=ratios.sem() if example_trials >= 5 else np.nan,
    holds_for={"burr_size": 100_000, "threshold": 0.66},
)

# %% [markdown]
# ## Beside our default and SciPy's KDE
#
# An estimator is a function of a sample and `rng` that returns something with a `pdf`. No run is
# filtered here: a failed estimate is measured like any other. A KDE does its work when it is
# evaluated, so the time is that of the fit and 1,000 evaluations.

# %%
others = {
    "unistat default": lambda sample, rng: us.density.fit(sample),
    "SciPy KDE": lambda sample, rng: stats.gaussian_kde(sample),
}
peers = run(nmems | others, names, peer_sizes, peer_trials, resolution=2000)
peers["seconds"] += peers["evaluation"]
peers["tv"] = peers["tv"].clip(lower=1 / 2000)  # 2,000 points resolve nothing smaller
each = peers.groupby(["n", "estimator", "distribution"], sort=False)[["failed", *MEASURES]].mean()
groups = each.groupby(["n", "estimator"], sort=False)
overall = pd.DataFrame(
    {
        "failure rate": groups["failed"].mean(),
        "TV": groups["tv"].agg(stats.gmean),
        "median KL": groups["kl"].median(),
        "CPU seconds": groups["seconds"].mean(),
    }
)

fig, axes = plt.subplots(1, 3, figsize=(11, 3.6))
for ax, key in zip(axes, ["TV", "median KL", "CPU seconds"], strict=True):
    options = {"hue": "estimator", "style": "estimator", "markers": True, "dashes": False}
    sns.lineplot(overall, x="n", y=key, ax=ax, legend=key == "CPU seconds", **options)
    ax.set(xscale="log", yscale="log", xlabel="sample size")
axes[0].set_ylabel("total variation (TV)")
axes[1].set_ylabel("median KL (nats)")
sns.move_legend(axes[-1], "center left", bbox_to_anchor=(1, 0.5), title=None)
us.lab.figure(
    fig,
    "peers",
    "NMEM under each score, our default and SciPy's KDE on the same samples: the geometric mean of "
    "TV, the median KL and the mean time over the distributions.",
)
us.lab.table(overall.drop(columns="CPU seconds"), "peers", "The errors of that figure.", digits=4)

# %%
summary = pd.concat({"failure_rate": failures.groupby("n").mean()}, axis=1).join(by_size)
us.lab.record(summary.stack(future_stack=True).rename_axis(["n", "score"]))

# %% [markdown]
# ## Your own distribution or estimator
#
# Edit this cell. A truth is any continuous SciPy distribution, or a mixture of them.

# %%
my_truths = {"spike and slab": benchmark.truth((0.9, stats.t(5)), (0.1, stats.laplace(2, 0.05)))}
my_estimators = {"histogram": lambda x, rng: stats.rv_histogram(np.histogram(x, 50), density=False)}

estimators = {"NMEM": nmems["S4"]} | others | my_estimators
mine = run(estimators, [*my_truths, "gamma"], [1000], 5, own_truths=my_truths, resolution=2000)
us.lab.table(
    mine.pivot_table("tv", "distribution", "estimator", sort=False),
    "your_own",
    "Mean total variation distance at 1,000 points.",
)

# %% [markdown]
# ## What we learned
#
# At the paper's scale:
#
# - NMEM fails on about a tenth of the runs. The stable laws go first, since 200 terms cannot follow
#   their sharp peaks and long tails, and at a million points about half of all runs fail.
# - S4 is the score to use on large samples: it is the fastest, fails least there, and needs far
#   fewer multipliers than VAR. On small samples with heavy tails the stall rule makes it fail more
#   often than AD and LL.
# - AD and LL are one score in effect, so the paper's differences between them do not recur.
# - KL falls with $n$ under every score, and is lowest under CS, the only one that sees the density.
# - Dropping outliers puts a floor under NMEM's total variation that no sample size lowers. Our
#   default drops nothing.
#
# ## Things to try
#
# - `unistat sweep density_benchmark -p threshold=0.3,0.66,1.2` trades error against time and
#   multipliers.
# - `-p distributions=[burr,cauchy] -p sizes=[1000,100000]` looks closely at a few sets.
# - For the stricter, one-sided stop of the authors' public program, which has no CS, add the line
#   `nmems["VAR"] = partial(us.density.nmem, score="VAR", rule="program")` below `nmems`.
# - Give all of `nmems` the option `outlier_factor=None`, and see which distributions then fail.
# - Give them `level_trials=101`, as the authors later did, and read the multipliers in the Burr
#   example.
