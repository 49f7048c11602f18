# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Decoys: which score notices a wrong model?
#
# Farmer et al. (2019) disturb uniform samples in six ways, and ask which score can tell these
# decoys from the real thing. This notebook rebuilds their Figures 6 to 10 and all 54 cells of
# Table 2, and follows the scores down to samples of ten.
#
# The paper does not give its decoys' parameters. Those of our preset `"table 2"` were **fitted** to
# the table, on other random numbers. Agreement shows that it can be attained, not that we
# predicted it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import unistat as us

us.plots.use_style()

# %% tags=["parameters"]
seed: int = 0
trials: int = 1000  # pairs of a sample and its decoys, at each size; paper profile: 10_000
sizes: list[int] = [5000, 20000, 100000]
small_sizes: list[int] = [10, 50, 200, 1000]
# One max|Δ| in place of each decoy's own; the reduced decoy has none
amplitude: float | None = None
# Changes to a decoy's fitted parameters, which the next cells print: {"sigma": 0.01}, say
dimple: dict[str, float] = {}  # amplitude, sigma, center
pulse: dict[str, float] = {}  # amplitude, sigma, center
wavelet: dict[str, float] = {}  # amplitude, sigma, center, m
sine: dict[str, float] = {}  # amplitude, m
beta: dict[str, float] = {}  # alpha, beta
reduced: dict[str, float] = {}  # p

# %% [markdown]
# ## The six decoys
#
# A decoy moves each value of a sorted uniform sample (SURD) to $r + \Delta(r)$. Three disturb one
# spot: a Gaussian *dimple*, its derivative the *pulse*, and a *wavelet*. Three disturb the whole
# range: a *sine*, the cdf of a *beta* distribution, and *reduced* fluctuations,
# $r_k - p\,(r_k - \mu_k)$, which mimic a model that over-fits.
#
# The map must keep rising, so each shape has a largest amplitude. A decoy that cannot take the
# `amplitude` asked for is left out.

# %%
settings = dict(zip(us.sqr.DECOYS, [dimple, pulse, wavelet, sine, beta, reduced], strict=True))
decoys = {name: us.sqr.decoy(name, "table 2", **changes) for name, changes in settings.items()}
if amplitude is not None:
    for name in us.sqr.DECOYS[:-1]:
        shape = {} if name == "beta" else settings[name]
        try:
            decoys[name] = us.sqr.decoy(name, "table 2", **(shape | {"amplitude": amplitude}))
        except ValueError as error:
            print(f"Left out: {error}")
            del decoys[name]
for decoy in decoys.values():
    print(decoy)

# %%
rng = np.random.default_rng(seed)
samples = {n: us.sqr.surd(n, rng=rng) for n in (1000, 5000, 20000, 100000)}
FITTED = "the decoys' parameters, by default fitted to Table 2"


def show(kind, names, shapes_figure, residuals_figure):
    names = [name for name in names if name in decoys]
    if not names:
        return
    fig, panels = plt.subplots(3, len(names), figsize=(3.6 * len(names), 6.5), squeeze=False)
    for column, name in zip(panels.T, names, strict=True):
        line = {"color": us.plots.COLORS[1], "linestyle": "--"} if name == "reduced" else {}
        for ax, view in zip(column, ["delta", "cdf", "pdf"], strict=True):
            decoys[name].plot(ax, kind=view, linewidth=1, **line)
        column[0].set_title(name)
    caption = f"The {kind} decoys: the perturbation, the cdf and the pdf."
    if "reduced" in names:
        caption += " Reduced fluctuations depend on the sample, and are dashed."
    us.lab.figure(fig, f"{kind}_decoys", caption, paper=shapes_figure, ours=FITTED)

    size = (12, 0.4 + 2.3 * len(names))
    fig, panels = plt.subplots(len(names), 4, figsize=size, sharex=True, sharey=True, squeeze=False)
    for row, name in zip(panels, names, strict=True):
        for ax, (n, r) in zip(row, samples.items(), strict=True):
            us.sqr.residuals(r).plot(
                ax, band=None, legend=False, color="k", lw=0.5, label="SURD", zorder=4
            )
            disturbed = us.sqr.residuals(decoys[name](r))
            disturbed.plot(
                ax, ovals=False, band=None, color=us.plots.COLORS[1], lw=1.6, label="decoy"
            )
            ax.set(title=f"{name}, N = {n:,}", ylabel="SQR")
            ax.label_outer()
    panels[0, 0].legend(loc="upper left")
    caption = f"SQR plots of one uniform sample of each size, and of its {kind} decoys."
    us.lab.figure(fig, f"{kind}_residuals", caption, paper=residuals_figure, ours=FITTED)


show("local", ["dimple", "pulse", "wavelet"], "Figure 6", "Figure 7")

# %%
show("extended", ["sine", "beta", "reduced"], "Figure 8", "Figure 9")

# %% [markdown]
# A perturbation stays the same as $N$ grows while the noise shrinks, so it becomes visible near
# $N = 1 / \max\lvert\Delta\rvert^2$. Reduced fluctuations are equally visible at every size.
#
# ## The experiment
#
# Each trial draws one uniform sample, makes every decoy from it, and scores them all. Besides the
# scores of the last notebook there is the paper's composite,
#
# $$CS = |Z_{VAR} + 0.666| + \max(2.5, |Z_4|, |Z_{RMSLR}|) - 2.5.$$


# %%
def trial(rng, n):
    return us.sqr.score_decoys(us.sqr.surd(n, rng=rng), decoys, ["AD", "LL", "VAR", "S4", "CS"])


scored = us.run_trials(trial, trials, seed=seed, cases={"n": sorted({*sizes, *small_sizes})})
curves = us.sqr.roc_curves(scored)
aucs = us.sqr.auc_table(curves)
us.lab.record(aucs[aucs.n.isin(sizes)])

# %% [markdown]
# Call a sample genuine when its $\lvert Z \rvert$ is below a threshold. The ROC curve follows the
# share of genuine samples that pass against the share of decoys that do, over all thresholds. The
# area under it (AUC) is 0.5 for a coin toss and 1 for a perfect score.

# %%
LABELS = {"VAR": "|Z| of VAR", "S4": "|Z| of S4", "CS": "CS"}
shape = len(sizes), len(decoys)
size = (1 + 2 * shape[1], 1 + 2 * shape[0])
fig, panels = plt.subplots(*shape, figsize=size, sharex=True, sharey=True, squeeze=False)
for row, n in zip(panels, sizes, strict=True):
    for ax, name in zip(row, decoys, strict=True):
        for score, label in LABELS.items():
            curves[name, score, n].plot(ax, label=label)
        ax.set(title=f"{name}, N = {n:,}", xlabel="", ylabel="")
fig.supxlabel("fraction of false positives", fontsize="medium")
fig.supylabel("fraction of true positives", fontsize="medium")
fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
us.lab.figure(
    fig,
    "roc",
    "ROC curves of three scores. Only CS sees the local decoys.",
    paper="Figure 10",
    ours=FITTED,
    cover=True,
)

# %% [markdown]
# ## Table 2

# %%
published = us.sqr.published_aucs()
ours = aucs.set_index(["decoy", "n", "score"])
beside = pd.concat({"published": published, "ours": ours.auc}, names=["source"]).reset_index()
beside = beside[beside.n.isin(sizes) & beside.score.isin(list(LABELS))]
us.lab.table(
    beside.pivot_table("auc", ["decoy", "source"], ["n", "score"], sort=False),
    "table_2",
    "Table 2: the area under each ROC curve, as published and with our decoys.",
    digits=2,
)

# %%
# A handful of trials cannot tell their own error.
trusted = 1 if trials >= 100 else np.nan
cells = ours.reindex(published.index)
for name in us.sqr.DECOYS:
    as_fitted = {name: {}} | ({} if name == "reduced" else {"amplitude": None})
    areas = cells.xs(name).unstack("score")
    for was_run, rows in published.xs(name).unstack().groupby(lambda n: n in sizes):
        us.lab.claim(
            f"AUC of {{1}} for the {name} decoy at N = {{0:,}}",
            source="Table 2",
            published=rows,
            reproduced=areas.auc,
            error=0.07,
            se=areas.se * trusted,
            effect=0.07,
            fitted=True,
            holds_for=as_fitted | ({} if was_run else {"sizes": [5000, 20000, 100000]}),
        )

# %% [markdown]
# Several areas are *below* 0.5, here as in the paper. A faint decoy nudges $Z$ up from its most
# likely value, near $-0.7$, towards 0, and so makes $\lvert Z \rvert$ smaller. CS avoids that by
# measuring from $-0.666$.
#
# ## From ten points up

# %%
tiers = (len(decoys) + 2) // 3
fig, panels = plt.subplots(tiers, 3, figsize=(11, 2.75 * tiers), sharex=True, sharey=True)
for ax in panels.flat[len(decoys) :]:
    ax.remove()
for ax, name in zip(panels.flat, decoys, strict=False):
    for score, label in LABELS.items():
        rows = aucs[(aucs.decoy == name) & (aucs.score == score)]
        ax.errorbar(rows.n, rows.auc, 2 * rows.se, marker=".", label=label)
    ax.axhline(0.5, color="0.7", linewidth=0.8, linestyle=":")
    ax.set(title=name, xscale="log")
    ax.tick_params(labelbottom=True)
fig.supxlabel("sample size N", fontsize="medium")
fig.supylabel("AUC ± 2 s.e.", fontsize="medium")
panels.flat[0].legend()
us.lab.figure(
    fig,
    "auc_by_size",
    "AUC at all the sample sizes of the paper's section 4.5. Up to 1,000 points only reduced "
    "fluctuations stand out.",
)

# %%
us.lab.table(
    aucs[aucs.n.isin(small_sizes) & aucs.score.isin(list(LABELS))].pivot_table(
        "auc", "decoy", ["n", "score"], sort=False
    ),
    "small_samples",
    "AUC in small samples, which the paper simulated and did not print.",
    digits=2,
)

# %% [markdown]
# CS is the worst of the three at over-fitting in small samples. An over-fitted $Z_{VAR}$ is near
# CS's baseline of $-0.666$, and RMSLR has too few blocks to make up for that.
#
# The other decoys are hard ones. The paper's rule says that an *easy* decoy, with
# $\max\lvert\Delta\rvert = 1 / \sqrt{1000}$, should start to show at about 1,000 points.

# %%
easy = {name: us.sqr.decoy(name, "easy") for name in us.sqr.DECOYS}
easy_aucs = us.sqr.compare_scores(easy, small_sizes or [1000], trials=trials, seed=seed)
us.lab.table(
    easy_aucs.pivot_table("auc", "decoy", ["n", "score"], sort=False),
    "easy_decoys",
    "AUC for the easy presets.",
    digits=2,
)

# %% [markdown]
# ## Why the absolute value?
#
# Over-fitting makes a score too *small*. A threshold on the signed $Z$ then passes the decoy more
# readily than the genuine sample, and the curve turns over. AD, LL and VAR behave alike throughout.

# %%
n = max(sizes)
signed = us.sqr.roc_curves(scored[scored.n == n], absolute=False)
other = "beta" if "beta" in decoys else "reduced"
views = [("reduced", "signed Z", signed), ("reduced", "|Z|", curves), (other, "|Z|", curves)]
fig, panels = plt.subplots(1, 3, figsize=(11, 3.7))
for ax, (name, title, source), at in zip(panels, views, [n, n, min(sizes)], strict=True):
    for score, style in zip(["AD", "LL", "VAR", "S4"], ["-", "--", ":", "-."], strict=True):
        source[name, score, at].plot(ax, label=score, linestyle=style)
    ax.set_title(f"{name}, {title}, N = {at:,}")
panels[0].legend()
us.lab.figure(fig, "signed", "The signed score inverts the curve of the reduced decoy.")

# %%
inverted = us.sqr.auc_table(signed).query("decoy == 'reduced' and score != 'CS'").set_index("score")
us.lab.claim(
    "Signed Z of {} inverts the reduced decoy's curve: its AUC",
    source="section 2.5",
    published=pd.Series(0.5, inverted.index),
    reproduced=inverted.auc,
    se=inverted.se * trusted,
    relation="<",
    holds_for={"reduced": {}},
)

# %%
# The paper's claims are about its own decoys, whatever others were added.
theirs = ours.index.isin(us.sqr.DECOYS, level="decoy")
areas = ours[theirs & ours.index.isin(sizes, level="n")].unstack("score")
as_in_table_2 = not any(settings.values()) and amplitude is None and sizes == [5000, 20000, 100000]
levels = np.linspace(0, 1, 201)[1:-1]
between, noise = {}, {}
for first, second in [("AD", "LL"), ("AD", "VAR"), ("LL", "VAR")]:
    # Two curves are alike if the area between them is small.
    noise[f"{first} and {second}"] = areas.se[first].max() * trusted
    between[f"{first} and {second}"] = max(
        np.abs(
            np.interp(levels, a.false_positive, a.true_positive)
            - np.interp(levels, b.false_positive, b.true_positive)
        ).mean()
        for name, size in areas.index
        for a, b in [(curves[name, first, size], curves[name, second, size])]
    )
us.lab.claim(
    "{} give like ROC curves: the largest area between them",
    source="section 2.5",
    published=pd.Series(0.07, list(between)),  # the tolerance of Table 2
    reproduced=pd.Series(between),
    se=pd.Series(noise),
    relation="<",
    holds_for={"as_in_table_2": True},
)

lead = areas.auc["CS"] - areas.auc[["VAR", "S4"]].max(axis=1)
us.lab.claim(
    "CS detects decoys best: its mean lead in AUC over the better of VAR and S4",
    source="section 2.5",
    published=0,
    reproduced=lead.mean(),
    se=(areas.se["CS"] + areas.se["VAR"]).mean() * trusted,
    relation=">",
    holds_for={"as_in_table_2": True},
)

# %% [markdown]
# ## What was learned
#
# Scores built on single ranks miss a narrow disturbance, because the sample's own random walk is
# far larger. CS catches it through RMSLR, which looks at spacings. That lesson, to look at several
# scales at once, is what `us.sqr.goodness_of_fit` is built on.
#
# ## Things to try
#
# - Sweep the amplitude and the size:
#   `unistat sweep decoys -p amplitude=0.001,0.002 -p sizes=[1000],[5000]`.
# - Add your own decoy, such as `decoys["square"] = lambda r: r**1.01`, before the experiment.
# - Race your own score: `us.sqr.compare_scores(["dimple"], [5000], ["CS", my_score])`.
