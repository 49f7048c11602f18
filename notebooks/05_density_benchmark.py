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
# Farmer, Merino, Gray and Jacobs ([2019](https://doi.org/10.3390/e21111120)) put five scores inside
# their density estimator, NMEM, and compared failures, time and error on a set of known
# distributions. They found S4 the fastest and among the most reliable, though CS is the most
# sensitive. This notebook writes NMEM out by hand, repeats their benchmark, and then ranks other
# estimators beside it.
#
# Read `03_corrections` and `04_decoys` first, which define the scores. The benchmark takes hours,
# so its figures are drawn from kept results unless you set `recompute`. For the other experiments,
# the defaults below make a quick run, and the comments give the values for a longer one.

# %%
from dataclasses import replace
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebval
from scipy import stats

import unistat as us
from unistat.datasets.distributions import TRUTHS, kl_divergence, total_variation, truth

us.plots.use_style()

# %% tags=["parameters"]
recompute: bool = False  # run all of the paper's trials now, which takes three to six CPU hours
# Changing any of the next five replaces the kept results by a run of your own.
seed: int = 0
sizes: list[int] = []  # none means 10, 100 and 1,000, or with recompute the paper's 11
trials: int | None = None  # for each distribution and size; None means 2, or with recompute 100
distributions: list[str] = []  # names from the gallery; none means all 26
threshold: float = 0.66  # the search stops once |Z| is below this
example_trials: int = 6  # for the Burr example; paper profile: 30
burr_size: int = 100_000
# The sizes for the hybrid stop; paper profile: [100, 1000, 10000, 100000]
stop_sizes: list[int] = [100, 1000]
peer_sizes: list[int] = [100, 1000]  # for other estimators; paper profile: [100, 1000, 10000]
peer_trials: int = 2

# %% [markdown]
# ## NMEM by hand
#
# NMEM is the *non-parametric maximum-entropy method* of Farmer and Jacobs
# ([2018](https://doi.org/10.1371/journal.pone.0196937)). Its idea is to change a trial density
# until its cdf maps the sample to values that score as uniform, and to stop before it over-fits.
#
# ### The model
#
# First choose an interval $[a, b]$. Each end lies beyond the sample by the span of its five
# outermost points. You can put a sample of your own in this cell.

# %%
example = np.sort(TRUTHS["bimodal"].sample(300, seed))
a, b = example[0] - (example[4] - example[0]), example[-1] + (example[-1] - example[-5])
print(f"{len(example)} points, on the interval from {a:.2f} to {b:.2f}")

# %% [markdown]
# On that interval, the log of the density is a sum of $D$ Chebyshev polynomials $T_j$:
#
# $$\hat f(x) = \exp \sum_{j < D} \lambda_j T_j(t), \qquad t = \frac{2x - a - b}{b - a}.$$
#
# These are $T_0 = 1$, $T_1 = t$, $T_2 = 2t^2 - 1$ and so on, each with one more bend than the last.
# A density of this form has the largest entropy among those with the same means of the $T_j$, which
# gives the method its name. The coefficients $\lambda_j$ are called *Lagrange multipliers*.
# $\lambda_0$ only makes the mass 1, so $D = 1$ is the uniform density, and $D = 3$ can be a normal.
#
# To judge some multipliers, we integrate their density on a grid, and score its cdf at the sample.

# %%
grid = np.linspace(a, b, 1000)


def density(multipliers):
    """The pdf and the cdf on the grid."""
    pdf = np.exp(chebval(np.linspace(-1, 1, len(grid)), multipliers))
    cdf = np.r_[0, np.cumsum((pdf[1:] + pdf[:-1]) / 2 * np.diff(grid))]
    return pdf / cdf[-1], cdf / cdf[-1]


def quantiles(multipliers):
    return np.interp(example, grid, density(multipliers)[1])


def z_of(multipliers):
    return us.sqr.score(quantiles(multipliers), "VAR")


print(f"The uniform density has Z = {z_of([0]):.1f}.")

# %% [markdown]
# A true model's $Z$ has mean 0 and standard deviation 1, so that is a very poor fit.
#
# ### The search
#
# NMEM uses no derivatives. It adds random noise to the multipliers, and keeps the result if $|Z|$
# has fallen. The noise shrinks through 14 levels of 31 trials, and the authors call one such run a
# *funnel*. If a funnel ends without reaching $|Z| < 0.66$, the search adds multipliers and starts
# another.


# %%
def search(rng):
    """Each improvement as (trial, multipliers, Z), until the target or 30 multipliers."""
    best, z, trial = np.zeros(1), z_of([0]), 0
    history = [(trial, best, z)]
    while abs(z) >= 0.66 and len(best) < 30:
        best = np.r_[best, np.zeros(1 if len(best) < 5 else 2)]
        for sigma in np.repeat(0.1 / np.sqrt(2) ** np.arange(14), 31):
            trial += 1
            tried = best + rng.normal(0, sigma * (1 + 0.1 * abs(best)) / 2)
            if abs(tried_z := z_of(tried)) < abs(z):
                best, z = tried, tried_z
                history.append((trial, best, z))
            if abs(z) < 0.66:
                break
    return pd.DataFrame(history, columns=["trial", "multipliers", "z"])


history = search(np.random.default_rng(seed))

# %%
history["D"] = history.multipliers.map(len)
ends = history.groupby("D").tail(1)  # the best of each funnel
fig, (left, right) = plt.subplots(1, 2, figsize=(10.5, 3.5))
left.step(history.trial, history.z.abs(), where="post", color="0.5")
left.axhline(0.66, color="C1", ls="--", lw=1, label="the target, 0.66")
right.hist(example, 40, density=True, color="0.87", histtype="stepfilled")
for end, color in zip(ends.itertuples(), plt.cm.Blues(np.linspace(0.3, 1, len(ends))), strict=True):
    left.plot(end.trial, abs(end.z), "o", color=color)
    right.plot(grid, density(end.multipliers)[0], color=color, label=f"D = {end.D}")
left.set(xlabel="trial", ylabel="|Z| of VAR", yscale="log")
right.set(xlabel="x", ylabel="density")
left.legend(loc="upper right")
fig.legend(*right.get_legend_handles_labels(), loc="outside right center")
us.lab.figure(
    fig, "search", "One search: the best |Z| so far, and the density at the end of each funnel."
)

# %% [markdown]
# $|Z|$ falls at the start of a funnel and then levels off, when the multipliers at hand can do no
# better. The two modes appear only once there are enough of them. The search stops at the first
# density that passes, so the estimate stays simple.
#
# The package runs the same search in compiled code. Its random numbers differ, so we check that it
# has our interval, and that our functions give its result the same cdf and score.

# %%
fit = us.density.nmem(example, "VAR", rng=seed, outlier_factor=None)
assert np.allclose(fit.support, (a, b))
assert np.allclose(quantiles(fit.multipliers), fit.cdf(example), atol=0.002)
print(f"By hand: D = {history.D.iloc[-1]}, Z = {history.z.iloc[-1]:.2f}")
print(f"Package: D = {fit.n_multipliers}, Z = {fit.z:.2f}, or by hand {z_of(fit.multipliers):.2f}")

# %% [markdown]
# ### Try it: step by step
#
# Move `step` through the improvements of our search, and watch the residuals sink into the ovals.


# %%
halfway = len(history) // 2


def show_step(step=halfway):
    now = history.iloc[step]
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2))
    left.hist(example, 40, density=True, color="0.87", histtype="stepfilled")
    left.plot(grid, density(now.multipliers)[0])
    left.set(xlabel="x", ylabel="density", title=f"trial {now.trial}, D = {now.D}")
    us.sqr.residuals(quantiles(now.multipliers)).plot(right, band=None, legend=False)
    right.set_title(f"Z = {now.z:.2f}")


us.lab.interact(show_step, step=(0, len(history) - 1))

# %% [markdown]
# ### The full method
#
# The package adds three rules from the authors' program. It drops points that lie more than 7
# interquartile ranges from the quartiles, and its estimate is zero out there. In a large sample it
# first fits a partition of 1,025 points. And it gives up when seven funnels in a row gain less than
# 10%, or at 200 multipliers. A run has *failed* if it ends with $Z > 1.96$, which only 5% of true
# models reach.
#
# The paper tries five scores. S4 and CS are lowered as usual, but VAR decides when the fit is good
# enough, which the paper calls the *hybrid* stop. Here $Z$ uses the package's own corrections,
# which are close to the paper's Table 1.
#
# | score | what the search lowers | whose $Z$ stops it |
# | --- | --- | --- |
# | AD | the Anderson–Darling statistic | its own |
# | LL | minus the log-likelihood of each sorted value | its own |
# | VAR | the mean square of the standardised residuals | its own |
# | S4 | their mean fourth power (the paper's $Z_4$) | VAR's |
# | CS | a composite of VAR, S4 and a score of the spacings | VAR's |
#
# ## The test set
#
# The paper's Table 4 mixes easy shapes with jumps, with *poles*, where the density is infinite, and
# with tails so heavy that there is no mean. The *stable* distributions have both such tails and a
# sharp peak, the more so the smaller their α.

# %%
laws = {name: repr(known)[6:-1].removeprefix("1 ") for name, known in TRUTHS.items()}
us.lab.table(
    pd.DataFrame({"distribution": list(laws), "weights and parameters": list(laws.values())}),
    "table_4",
    "Table 4, in SciPy's terms: any shapes, then the location and the scale. The stable "
    "distributions have skewness 0.05 and scale 1.",
)

# %%
fig, axes = plt.subplots(7, 4, figsize=(11, 12.5))
rng = np.random.default_rng(seed)
for ax, (name, known) in zip(axes.flat, TRUTHS.items(), strict=False):
    sample = known.sample(10_000, rng)
    fit = us.density.nmem(sample, rng=rng, threshold=threshold)
    heavy = fit.n_outliers >= 100
    tail = 0.001 + 1.1 * heavy * fit.n_outliers / fit.n
    x = np.quantile(sample, np.linspace(tail, 1 - tail, 500))  # dense in any sharp peak
    x = np.union1d(x, np.linspace(x[0], x[-1], 1000))
    true, estimate = known.pdf(x), fit.pdf(x)
    if heavy:
        ax.set(yscale="log", ylim=(true.min() / 3, 1.5 * max(true.max(), estimate.max())))
        ax.minorticks_off()
    else:
        ax.set_ylim(0, min(1.1 * max(true.max(), estimate.max()), 6))
    ax.fill_between(x, true, color="0.8", linewidth=0, label="truth")
    ax.plot(x, estimate, linewidth=1, label="NMEM with S4")
    dropped = f", {fit.n_outliers / fit.n:.0%} dropped" * heavy
    ax.set_title(f"{name}\nD = {fit.n_multipliers}{dropped}{', failed' * fit.failed}", fontsize=9)
for ax in axes.flat[len(TRUTHS) :]:
    ax.set_axis_off()
fig.supxlabel("x", fontsize=11)
fig.supylabel("density", fontsize=11)
axes.flat[-2].legend(*axes.flat[0].get_legend_handles_labels(), loc="center")
us.lab.figure(
    fig,
    "gallery",
    "The 26 distributions, each with NMEM's estimate from 10,000 points and its number of "
    "multipliers D. Where NMEM dropped 1% of the points or more, the density is on a logarithmic "
    "scale, and only the middle of the distribution is shown. Poles run off the top.",
    cover=True,
)

# %% [markdown]
# Smooth shapes take few multipliers. Poles and jumps take dozens, and leave ripples, because a
# polynomial cannot bend in one place alone. The stable distributions take the most, and the
# sharpest peak is still missed. Where points were dropped, their mass goes to the middle, which
# lifts the estimate above the truth.
#
# ## The benchmark
#
# One trial draws a sample and gives it to NMEM under each score. `us.density.benchmark` does that
# for every distribution and size. The paper's error is the Kullback–Leibler divergence from the
# true density $f$, $\mathrm{KL} = \int f \log(f / \hat f)$, which is 0 for a perfect estimate.
#
# NMEM is zero outside $[a, b]$, so by that definition its KL is infinite for most of these
# distributions. The paper reports finite values and does not say how. We compare the estimate with
# the truth *conditioned on the set where the estimate is positive*. The mass left out then costs
# nothing, which flatters NMEM on heavy tails.

# %%
SCORES = ["AD", "LL", "VAR", "S4", "CS"]
PAPER_SIZES = [10, 50, 100, 500, 1000, 5000, 10_000, 50_000, 100_000, 500_000, 1_000_000]

nmems = {score: partial(us.density.nmem, score=score, threshold=threshold) for score in SCORES}
measures = {
    "kl": lambda fit, known, sample: kl_divergence(known, fit, zeros="condition"),
    "multipliers": lambda fit, known, sample: fit.n_multipliers,
}
run = partial(us.density.benchmark, distributions=distributions or None, seed=seed)
experiment = partial(run, nmems, measures=measures, resolution=20_000, warm_up=True)

# %% [markdown]
# The paper ran 100 trials at each of 11 sizes. `us.density.kept_trials()` holds the rows that
# `experiment` gave at those sizes. Unless you changed a setting, we use them, and recompute a few
# as a check. The text of the next two sections describes the kept results.

# %%
changed = (seed, sizes, trials, distributions, threshold) != (0, [], None, [], 0.66)
if recompute or changed:
    defaults = (PAPER_SIZES, 100) if recompute else ([10, 100, 1000], 2)
    runs = experiment(sizes or defaults[0], trials or defaults[1])
    runs = runs.assign(processor="this one", commit="")
    origin = "Computed by this run"
else:
    runs, origin = us.density.kept_trials(), "Kept results, not computed by this run"
    both = experiment([500], 1).merge(runs, on=["estimator", "distribution", "n", "trial"])
    same = np.isclose(both["kl_x"], both["kl_y"], rtol=1e-4, atol=1e-7).mean()
    print(f"{len(both)} estimates were made again, and {same:.0%} have the KL of their kept rows.")
    assert same > 0.9, "NMEM has changed since the trials were kept; set recompute"

# Times compare only for one processor and commit: we take those that did most at the largest size.
processor, commit = (
    runs[runs["n"] == runs["n"].max()].value_counts(["processor", "commit"]).idxmax()
)
runs["seconds"] = runs["seconds"].where(
    (runs["processor"] == processor) & (runs["commit"] == commit)
)
counts = runs.groupby("n")["trial"].nunique()
timed = runs.dropna(subset="seconds").groupby("n")["trial"].nunique()
effort = pd.DataFrame({"trials": counts, "of them timed": timed, "the paper's": 100})
us.lab.table(
    effort.fillna(0).T,
    "trial_counts",
    f"{origin}. The trials of each distribution at each size. Times are from one processor "
    f"({processor}) and one version of the code.",
)
short = ", ".join(f"{count} at {n:,} points" for n, count in counts[counts < 100].items())
origin += f". The paper has 100 trials at each size, and we have {short or 'as many'}."

# %% [markdown]
# A *test set* is one distribution at one size. As in the paper, time and KL are averaged over
# successful runs, and only on the sets where every score succeeds in at least 10% of the trials.
# Every set has the same weight, whatever its number of trials.

# %%
SET, MEANS = ["distribution", "n"], ["seconds", "kl", "error", "multipliers"]
samples = runs.pivot(index=[*SET, "trial"], columns="estimator", values=["failed", *MEANS])
samples = samples.astype(float).reindex(columns=SCORES, level="estimator")
for key in MEANS:
    samples[key] = samples[key].mask(samples["failed"] == 1)


def summarise(samples):
    """Each set's failure rates, and the means of the sets that pass the filter."""
    means = samples.groupby(SET).mean()
    return means["failed"], means[(means["failed"] <= 0.9 + 1e-9).all(axis=1)]


failures, means = summarise(samples)
print(f"{len(means)} of {len(failures)} test sets pass the filter. The paper has 230 of 275.")

# %% [markdown]
# The standard errors below come from the *bootstrap*: we redraw the trials of each test set 100
# times, and see how much a statistic varies. Redrawing $m - 1$ of $m$ trials gives a mean its true
# variance, even if $m$ is small.

# %%
position = samples.index.get_level_values("trial").to_numpy()
set_size = counts[samples.index.get_level_values("n")].to_numpy()
slots = (position > 0) | (set_size == 1)
first_row, set_size = (np.arange(len(samples)) - position)[slots], set_size[slots]
rng = np.random.default_rng(seed)
redrawn = [summarise(samples.iloc[first_row + rng.integers(set_size)]) for _ in range(100)]


def with_error(statistic):
    """A function of the failure rates and the means, and its standard error."""
    value = statistic(failures, means)
    again = [statistic(*pair) for pair in redrawn]
    if np.ndim(value):
        spread = pd.concat(again).groupby(level=0).std().reindex_like(value)
    else:
        spread = np.std(again)
    return {"reproduced": value, "se": spread * (1 if counts.min() > 1 else np.nan)}


# %% [markdown]
# ## How often does it fail?
#
# The paper's Figure 11a averages the failure rate over ever wider ranges of sizes. Its Figure 11b
# is a box plot of the test sets' rates. An *outlier* there is a set that lies more than 1.5 times
# the box's height above the box.

# %%
palette = dict(zip(SCORES, us.plots.COLORS, strict=False))


def cumulative(failures):
    """The mean failure rate of all sizes up to each."""
    return failures.groupby("n").mean().expanding().mean()


def outliers(sets):
    lower, upper = sets.quantile(0.25), sets.quantile(0.75)
    return sets > upper + 1.5 * (upper - lower)


def boxes(ax, sets, title, label):
    """A box for each score over the test sets, with the outliers spread out sideways."""
    for place, score in enumerate(SCORES):
        style = {"boxprops": {"facecolor": palette[score]}, "medianprops": {"color": "black"}}
        ax.boxplot(sets[score], positions=[place], widths=0.7, sym="", patch_artist=True, **style)
        far = sets[score][outliers(sets)[score]].sort_values()
        offsets = 0.8 * (np.arange(len(far)) * 0.618 % 1 - 0.5)
        ax.plot(place + offsets, far, ".", color=palette[score], markersize=3.5, alpha=0.7)
    ax.set_xticks(range(len(SCORES)), [f"{s}\n{n}" for s, n in outliers(sets).sum().items()])
    ax.set(title=title, xlabel="score, and its number of outliers", ylabel=label)


# %%
rates = with_error(lambda failures, means: cumulative(failures))
fig, (left, right) = plt.subplots(1, 2, figsize=(12, 4.2), width_ratios=[2.5, 1])
bars = {"width": 0.84, "color": palette, "rot": 0, "error_kw": {"linewidth": 0.8}}
rates["reproduced"].rename("{:,}".format).plot.bar(
    ax=left, yerr=2 * rates["se"].fillna(0).rename("{:,}".format), **bars
)
left.set(title="(a)", xlabel="largest sample size in the range", ylabel="mean failure rate")
left.set_ylim(bottom=0)
left.tick_params(axis="x", labelsize="small")
left.legend(title=None, ncols=5, loc="upper left")
right.set_yscale("symlog", linthresh=0.02, linscale=0.5)
boxes(right, failures, "(b)", "failure rate of each test set")
right.set_yticks([0, 0.01, 0.03, 0.1, 0.3, 1], ["0", "0.01", "0.03", "0.1", "0.3", "1"])
right.set_ylim(-0.003, 1.2)
us.lab.figure(
    fig,
    "failures",
    "Failure rates, (a) averaged from the smallest size up to each, ± 2 standard errors, and (b) "
    f"for each test set. Most sets never fail, so a box may be flat. {origin}",
    paper="Figure 11",
    ours="one range for each size",
)

# %% [markdown]
# Failures rise with the sample size, as in the paper: a larger sample exposes a smaller error.
# Below a million points about a tenth of all runs fail, and more under VAR.
#
# The ranking is not the paper's. It finds that S4 and LL fail least in every range, and that they
# alone have almost no failures apart from their outliers. The rates at each size alone show where
# we differ.

# %%
us.lab.table(
    failures.groupby("n").mean().assign(trials=counts),
    "failure_rates",
    "The failure rate at each size alone.",
)

# %% [markdown]
# S4 fails least in the largest samples, but up to 10,000 points it fails more often than AD, LL and
# CS. We do not know why the paper's ranking differs. One part of it is hard to reconcile with the
# method as described. AD and LL are the same sum of logarithms, with weights $2k - 1$ and $2k - 2$
# on the $k$-th point, and their rates here are level. Yet the paper finds that AD fails more.

# %%
hopeless = failures.index.difference(means.index).to_frame(index=False).groupby("distribution")["n"]
us.lab.table(
    hopeless.agg(smallest_size="min", sets="count").sort_values("smallest_size"),
    "filtered",
    "The distributions with test sets that do not pass the filter.",
)

# %% [markdown]
# The stable distributions go first, and then those with jumps, heavy tails or poles.
#
# ## Time and error
#
# Figure 12 compares the successful runs. Time and KL both span several powers of ten, which hides
# differences of a few tenths. So our middle panels divide each score's curve by the geometric mean
# of the five. Time is CPU time, and that of this package: the authors' program spends it
# differently.


# %%
def by_size(means, key):
    return means[key].dropna().groupby("n").mean()


def relative(curves):
    return curves.div(stats.gmean(curves, axis=1), axis=0)


fig, axes = plt.subplots(2, 3, figsize=(12, 7), width_ratios=[1.2, 1.3, 1])
panels = [("seconds", "CPU seconds", "ab"), ("kl", "KL (nats)", "cd")] if len(means) else []
for (left, middle, right), (key, label, letters) in zip(axes, panels, strict=False):
    curves = by_size(means, key)
    ratios = with_error(lambda _, means, key=key: relative(by_size(means, key)))
    for place, (score, marker) in enumerate(zip(SCORES, "osD^v", strict=True)):
        line = {"color": palette[score], "marker": marker, "mfc": "none", "linewidth": 1}
        left.plot(curves[score], label=score, **line)
        beside, bar = curves.index * 1.07 ** (place - 2), 2 * ratios["se"][score].fillna(0)
        middle.errorbar(beside, ratios["reproduced"][score], bar, markersize=4, **line)
    left.set(title=f"({letters[0]})", xscale="log", yscale="log", ylabel=f"mean {label}")
    middle.set(title=f"({letters[0]}), relative", xscale="log", ylabel="ratio to the five's mean")
    left.set_xlabel("sample size")
    middle.set_xlabel("sample size")
    left.legend()
    right.set_yscale("log")
    boxes(right, means[key].dropna(), f"({letters[1]})", f"{label} of each test set")
us.lab.figure(
    fig,
    "time_and_kl",
    "CPU time (a, b) and KL divergence (c, d) of the successful runs on the sets that pass the "
    "filter. Hard sets drop out as n grows, which can lower a curve. The bars are ± 2 standard "
    f"errors. {origin} The times are from {timed.min()} to {timed.max()} of those at each size.",
    paper="Figure 12",
    ours="KL against the truth conditioned on where the estimate is positive",
)

# %% [markdown]
# - **Time.** S4 is the fastest from about 500 points up, and most so in the largest ones. The paper
#   finds it fastest at every size, and AD slowest in the smallest samples. Here those go slowest
#   under CS. In larger samples, the slowest score depends on the size and on the processor.
# - **Error.** KL falls steadily with $n$, and depends little on the score, as in the paper. The
#   paper finds it slightly lower under AD. Here it is lowest under CS at most sizes.
#
# ## The Burr example
#
# From here on, everything is computed by this run.
#
# Why is S4 faster? A few points in the Burr distribution's long tail are hard to fit. VAR can pay
# for them by fitting the bulk better than chance allows, which takes many multipliers. S4's fourth
# power puts its effort on the worst points. The paper's example needed 141 multipliers under VAR
# and 19 under S4.

# %%
burr = TRUTHS["burr"]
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
axes[0].set(xlabel="x", ylabel="density", title="(a)")
axes[1].set_title("(b)")
axes[0].legend()
us.lab.figure(
    fig,
    "burr",
    f"Estimates of the Burr density from {burr_size:,} points, and their scaled quantile "
    "residuals. The ovals hold 90% to 99.9% of a true model's residuals.",
    paper="Figure 13",
    ours="the first sample on which both searches converge",
)

# %% [markdown]
# Both sets of residuals have a spike at the right, from the tail. Elsewhere VAR's hug zero, the
# mark of over-fitting, and its density ripples. Is this one sample typical?

# %%
two = {score: nmems[score] for score in fits}
repeats = run(two, [burr_size], example_trials, distributions=["burr"], measures=measures)
needed = repeats.pivot(index="trial", columns="estimator", values="multipliers")
us.lab.table(
    needed.agg(["min", "median", "max"]).T.assign(paper=pd.Series({"VAR": 141, "S4": 19})),
    "burr_multipliers",
    f"Multipliers over {example_trials} Burr samples, beside the paper's one example.",
    digits=0,
)

# %% [markdown]
# It is: VAR needs several times as many multipliers, and the paper's numbers are like ours.
#
# ## When the search stops
#
# The paper calls its threshold of 0.66 the 40% level of the score's distribution. We simulate
# uniform samples, and count how many meet it, along with some other readings.

# %%
uniform = us.sqr.surd(1000, 10_000, rng=seed)
z, raw = us.sqr.score(uniform, "VAR"), us.sqr.score(uniform, "VAR", standardize=False)
readings = pd.DataFrame(
    {
        "|Z| < 0.66, the paper's rule": abs(z) < 0.66,
        "|Z| > 0.66": abs(z) > 0.66,
        "raw VAR < 0.66": raw < 0.66,
        "raw VAR > 0.9225, the threshold of the authors' program": raw > 0.9225,
    }
)
us.lab.table(
    readings.mean().to_frame("share"),
    "threshold",
    "The share of 10,000 uniform samples of 1,000 points that meet each condition on VAR.",
)

# %% [markdown]
# The rule as stated passes about 57% of true models. The other readings come near 40%, and we
# cannot tell whether the paper meant one of them.
#
# The paper introduces the hybrid stop because S4 and CS, unlike the other three, rarely reached a
# target of their own. We let all five stop their own search.

# %%
alone = {score: partial(nmems[score], hybrid=False) for score in SCORES}
reached = {"reached": lambda fit, known, sample: fit.converged}
unaided = run(alone, stop_sizes, 1, measures=reached, resolution=200)
us.lab.table(
    unaided.pivot_table("reached", "n", "estimator", sort=False),
    "hybrid",
    "The share of the distributions, with one sample each, on which a score reaches its target.",
    digits=2,
)

# %% [markdown]
# Here S4 and CS do reach it in most runs. Every score has more trouble in larger samples, and the
# paper does not say at which sizes it tried them. We do not know why it found otherwise.
#
# ## Beside other estimators
#
# How good is NMEM? We compare it, under S4, with SciPy's kernel density estimate (KDE) and with the
# package's default estimator, `us.density.fit`. The error is now the *total variation distance*,
# $\frac12 \int |\hat f - f|$. That is the share of the mass that is misplaced, so dropped tails
# count in full. No run is filtered out. Our default was tuned on these distributions, among others,
# so they favour it.

# %%
kde = run({"SciPy KDE": stats.gaussian_kde}, peer_sizes, peer_trials)
league = us.density.league(kde)  # adds NMEM and the default, on the same samples
us.lab.figure(
    league.plot(),
    "peers",
    f"The errors of NMEM, our default and SciPy's KDE, from {peer_trials} trials of each test set.",
)
us.lab.table(
    league.table.drop(columns="seconds"),
    "peers",
    "The geometric mean of total variation with its standard error, the number of distributions "
    "on which each estimator is best, and the share of its runs that failed.",
)

# %% [markdown]
# NMEM beats the KDE on average, above all on heavy tails, where the KDE's one bandwidth is far too
# wide. The default has the lowest error on most distributions.
#
# ### Try it
#
# Choose a distribution, a size and NMEM's score. The legend gives each estimate's total variation.
# To try a distribution of your own, add it to `truths`: any continuous one of SciPy's, or a mixture
# of them.

# %%
my_truths = {
    "spike and slab": truth((0.9, stats.t(5)), (0.1, stats.laplace(2, 0.05))),
    "lognormal": truth(stats.lognorm(0.8)),
}
truths = {name: replace(known, resolution=500) for name, known in (TRUTHS | my_truths).items()}


def estimates(distribution="trimodal", n=1000, score="S4"):
    known = truths[distribution]
    sample = known.sample(n, seed)
    low, high = np.quantile(sample, [0.25, 0.75])
    reach = 3 * (high - low)
    x = np.linspace(max(low - reach, sample.min()), min(high + reach, sample.max()), 400)
    fits = {
        "SciPy KDE": stats.gaussian_kde(sample),
        f"NMEM with {score}": us.density.nmem(sample, score, rng=seed),
        "unistat default": us.density.fit(sample),
    }
    ax = plt.figure(figsize=(8, 3.4)).add_subplot(xlabel="x", ylabel="density")
    ax.fill_between(x, known.pdf(x), color="0.85", linewidth=0, label="truth")
    for name, fit in fits.items():
        ax.plot(x, fit.pdf(x), label=f"{name}: {total_variation(known, fit):.3f}")
    ax.set_ylim(0, 1.4 * np.quantile(known.pdf(x), 0.995))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


us.lab.interact(estimates, distribution=list(truths), n=[30, 100, 300, 1000, 3000], score=SCORES)

# %% [markdown]
# ## What was learned
#
# - NMEM searches at random for about the simplest density whose residuals look like noise.
# - It fails on about a tenth of the runs below a million points, and on about half at a million.
#   Sharp peaks with long tails go first.
# - S4 is the score to use on large samples: it is the fastest, fails least at the largest sizes,
#   and needs far fewer multipliers than VAR. Up to 10,000 points it fails more often than AD, LL
#   and CS.
# - AD and LL behave as one score, so the paper's differences between them do not recur. Nor do S4
#   and CS need the hybrid stop. We do not know the cause of these disagreements.
#
# To run all of the paper's trials, use `unistat reproduce density_benchmark -p recompute=True`. It
# uses every core, and goes on where it stopped if you interrupt it.
#
# ## Exercises
#
# **1.** Which multipliers give the normal density with mean 0 and standard deviation $s$ on the
# interval $[-1, 1]$? Compare with what NMEM finds for $s = 0.25$.

# %% jupyter={"source_hidden": true} tags=["solution"]
# log f = constant − t² / (2s²), and t² = (T₂ + 1) / 2. So λ₂ = −1 / (4s²) = −4, and the rest are 0.
# The search comes from 0 and stops as soon as the fit passes, so it tends to fall short of −4.
values = stats.truncnorm(-4, 4, scale=0.25).rvs(2000, random_state=seed)
fit = us.density.nmem(values, rng=seed, support=(-1, 1), level_trials=301)
print("λ₁, λ₂, … =", fit.multipliers[1:].round(2))

# %% [markdown]
# **2.** What happens to the number of multipliers and to the error if the search stops at
# $|Z| < 3$, or goes on to $Z < -1.2$? The option `rule="program"` makes the threshold one-sided.

# %% jupyter={"source_hidden": true} tags=["solution"]
# A loose target stops early and under-fits. A true model almost never scores below −1.2, so that
# target can be met only by spending many multipliers on the noise. Both raise the error.
targets = {
    f"Z < {target}": partial(us.density.nmem, score="VAR", rule="program", threshold=target)
    for target in (3, 0, -1.2)
}
found = run(targets, [300], 10, distributions=["normal", "gamma"], measures=measures)
print(found.groupby("estimator", sort=False)[["multipliers", "error"]].mean().round(3))

# %% [markdown]
# **3.** Enter an estimator and a score of your own, on `my_truths`. An estimator is a function of a
# sample that returns something with a `pdf`. A score is any function of the sorted quantiles, which
# `nmem` standardises by simulation.


# %% jupyter={"source_hidden": true} tags=["solution"]
def largest_gap(r):
    return np.abs(r - us.sqr.mean_quantiles(len(r))).max()


my_estimators = {
    "histogram": lambda x: stats.rv_histogram(np.histogram(x, 50), density=False),
    "NMEM, largest gap": partial(us.density.nmem, score=largest_gap),
}
mine = us.density.benchmark(my_estimators, [1000], 3, distributions=my_truths, seed=seed)
us.lab.table(
    us.density.league(mine, distributions=my_truths).errors,
    "your_own",
    "Mean total variation distance.",
)

# %% [markdown]
# ## Scorecard
#
# Each row sets a statement of the paper beside our result, on the trials that the table under "The
# benchmark" counts. We read the paper's words so:
#
# - A failure rate "on the order of 10%" is one from 5% to 15%, and "virtually no failures" is one
#   below 0.1%.
# - The smallest samples are those of up to 100 points, and typical times are the top of the box.
# - "Roughly the same" and "not sensitive" mean within a factor of 1.5. KL is averaged over the
#   sizes geometrically, since a plain mean would see only the smallest.
# - That S4 "greatly improved" on LL means less time and fewer failures.
#
# The paper counts 25 distributions, but Table 4 lists 26, so we scale our counts to its 275 test
# sets.

# %% jupyter={"source_hidden": true} tags=["bookkeeping"]
sizes_run = counts.index.tolist()
as_published = {"distributions": [], "threshold": 0.66}
claim = partial(us.lab.claim, kind="words", holds_for=as_published | {"sizes_run": PAPER_SIZES})
RANKING = {"erratum": "Z_4 and Z_LL do not fail least", "cause": "unknown"}


def slope(curve):
    """The change for each tenfold rise in n."""
    return np.polyfit(np.log10(curve.index), curve, 1)[0] if len(curve) > 1 else np.nan


def excess_failures(failures, means):
    """In each range, S4's and LL's failure rates less the lowest of the other three."""
    ranges = cumulative(failures)
    return ranges[["S4", "LL"]].sub(ranges[["AD", "VAR", "CS"]].min(axis=1), axis=0)


claim(
    "Failures rise with n under {}: the change in their rate for ten times the points",
    source="Figure 11a",
    finding="Failures rise with the sample size",
    published=0,
    relation=">",
    **with_error(lambda failures, _: failures.groupby("n").mean().apply(slope)),
)
tenth = partial(
    claim,
    "The failure rate of {} below a million points",
    source="Section 2.6",
    finding="About 10% of runs fail",
    **with_error(lambda failures, _: failures.query("n < 1e6").mean()),
)
tenth(published=0.05, relation=">")
tenth(published=0.15, relation="<", miss=pd.Series({"VAR": 0.005}), **RANKING)
excess = with_error(excess_failures)
claim(
    "Up to {:,} points, the failure rate of {} less the lowest of AD, VAR and CS",
    source="Figure 11a",
    finding="S4 and LL fail least",
    published=0,
    relation="<",
    miss=(0, pd.DataFrame({"S4": 0.035, "LL": 0.003}, PAPER_SIZES)),
    reproduced=excess["reproduced"],
    se=excess["se"].replace(0, np.nan),  # a range with no failures ranks nothing
    **RANKING,
)


# %% jupyter={"source_hidden": true} tags=["bookkeeping"]
def other_failures(failures):
    """Each score's failure rate on the test sets that are no outliers."""
    return failures[~outliers(failures)].mean()


def advantage(failures, means):
    rest = other_failures(failures)
    return rest[["AD", "VAR", "CS"]].min() - rest[["S4", "LL"]].max()


def passes(failures):
    return (failures <= 0.9 + 1e-9).all(axis=1)


boxes_claim = partial(claim, source="Figure 11b", erratum="Figure 11b's outliers", cause="unknown")
counted = partial(
    boxes_claim,
    "Outliers under {}, of 275 test sets",
    finding="Every score has 50 to 60 outliers",
    kind="number",
    **with_error(lambda failures, _: 275 * outliers(failures).mean()),
)
counted(published=50, relation=">")
counted(published=60, relation="<", miss=pd.Series({"VAR": 7}))
only = partial(boxes_claim, finding="Only S4 and LL have no other failures", published=0.001)
only(
    "The failure rate of {} apart from its outliers",
    relation="<",
    **with_error(lambda failures, _: other_failures(failures)[["S4", "LL"]]),
)
only(
    "Apart from outliers, the lowest failure rate of AD, VAR and CS less the higher of S4 and LL",
    relation=">",
    miss=-0.001,
    **with_error(advantage),
)
passing = passes(failures).groupby("distribution").sum()
claim(
    "Test sets, of 275, on which every score succeeds in 10% of the trials",
    source="Section 2.6",
    finding="230 test sets pass the filter",
    kind="number",
    published=230,
    error=(passing - passing.mean()).abs().max(),
    effect=45 / 2,  # half as many sets again, or half as few, removed by the filter
    reason="We allow the most that leaving out one of our 26 distributions changes the count.",
    **with_error(lambda failures, _: 275 * passes(failures).mean()),
)


# %% jupyter={"source_hidden": true} tags=["bookkeeping"]
def over_rivals(values, score, best):
    """One score's values over the "min" or the "max" of the other scores' values."""
    return values[score] / values.T.drop(score).agg(best)


def times(means):
    return by_size(means, "seconds").reindex(sizes_run)


def spread(values):
    return values.max() / (values.min() or np.nan)


def log_kl(means):
    return np.log10(by_size(means, "kl"))


timing = partial(claim, published=1, erratum="The scores' times rank differently", cause="unknown")
timing(
    "At {:,} points, S4's mean time over that of the next fastest score",
    source="Figure 12a",
    finding="S4 is fastest at every size",
    relation="<",
    miss=(0, pd.Series(0.05, PAPER_SIZES[:3])),
    **with_error(lambda _, means: over_rivals(times(means), "S4", "min")),
)
timing(
    "At {} points, AD's mean time over that of the slowest other score",
    source="Figure 12a",
    finding="AD is slowest",
    relation=">",
    miss=(-0.45, 0),
    **with_error(lambda _, means: over_rivals(times(means), "AD", "max").head(3)),
)
timing(
    "The upper quartile of AD's times over the highest of the other scores'",
    source="Figure 12b",
    finding="AD is slowest",
    relation=">",
    miss=(-0.35, 0),  # it depends on the processor
    **with_error(
        lambda _, means: over_rivals(means["seconds"].dropna().quantile(0.75), "AD", "max")
    ),
)
claim(
    "The most outliers in time that a score has, over the fewest",
    source="Figure 12b",
    finding="The scores have about as many outliers in time",
    published=1.5,
    relation="<",
    **with_error(lambda _, means: spread(outliers(means["seconds"].dropna()).sum())),
)
improves = partial(claim, source="Conclusion 7", finding="S4 greatly improves on LL", relation="<")
improves(
    "S4's mean time over LL's",
    published=1,
    **with_error(lambda _, means: times(means)["S4"].mean() / times(means)["LL"].mean()),
)
improves(
    "S4's failure rate less LL's, over all sizes",
    published=0,
    miss=(0, 0.005),
    **with_error(lambda failures, _: (failures["S4"] - failures["LL"]).mean()),
    **RANKING,
)
claim(
    "KL falls with n under {}: the slope of log KL against log n",
    source="Figure 12c",
    finding="KL falls with the sample size",
    published=0,
    relation="<",
    **with_error(lambda _, means: log_kl(means).apply(slope, result_type="reduce")),
)
claim(
    "The highest of the scores' average KL over the lowest",
    source="Section 4.7",
    finding="KL is not sensitive to the score",
    published=1.5,
    relation="<",
    **with_error(lambda _, means: spread(10 ** log_kl(means).mean())),
)
claim(
    "AD's average KL over the lowest of the other scores'",
    source="Figure 12c",
    finding="AD has the lowest KL",
    published=1,
    relation="<",
    erratum="Z_AD does not have the lowest KL",
    miss=0.19,
    cause="unknown",
    **with_error(lambda _, means: over_rivals(10 ** log_kl(means).mean(), "AD", "min")),
)

# %% jupyter={"source_hidden": true} tags=["bookkeeping"]
ratios = needed["S4"] / needed["VAR"]
claim(
    "On Burr samples, the mean ratio of S4's multipliers to VAR's",
    source="Figure 13",
    finding="S4 needs far fewer multipliers than VAR",
    published=0.5,
    relation="<",
    reproduced=ratios.mean(),
    se=ratios.sem(),
    holds_for={"burr_size": 100_000, "threshold": 0.66},
    needs={"example_trials": 5},
)
us.lab.claim(
    "The share of uniform samples with |Z_VAR| < 0.66",
    source="Section 4.7",
    finding="The threshold is the 40% level",
    published=0.4,
    reproduced=readings.iloc[:, 0].mean(),
    error=0.005,
    se=readings.iloc[:, 0].sem(),
    effect=0.1,
    erratum="|Z| < 0.66 is not the 40% level",
    miss=0.17,
    cause="unknown",
)
shares = unaided.groupby(["estimator", "n"])["reached"].agg(reproduced="mean", se="sem")
shares["se"] = shares["se"].clip(lower=0.5 / unaided["distribution"].nunique())
other_sizes = sorted(set(stop_sizes) - {100, 1000, 10_000, 100_000})
stop_claim = partial(
    claim,
    "The share of runs in which {} reaches its own target at {:,} points",
    source="Section 4.7",
    published=0.5,
    holds_for=as_published | {"other_sizes": []},
)
stop_claim(
    finding="AD, LL and VAR can stop their own search", relation=">", **shares.loc[SCORES[:3]]
)
stop_claim(
    finding="S4 and CS cannot stop their own search",
    relation="<",
    erratum="Z_4 and CS can stop their own search",
    miss=(0.2, 0.46),
    cause="unknown",
    **shares.loc[SCORES[3:]],
)

summary = means.drop(columns="failed", level=0).groupby("n").mean().rename(columns={"error": "tv"})
summary = pd.concat({"failure_rate": failures.groupby("n").mean()}, axis=1).join(summary)
us.lab.record(summary.stack(future_stack=True).rename_axis(["n", "score"]))
