import io
import os
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import unistat as us
from tools import density_trials
from unistat._core.trials import fingerprint
from unistat.datasets.distributions import TRUTHS, truth

benchmark = partial(us.density.benchmark, workers=1)
TIMES = ["seconds", "pdf_seconds"]


def normal_fit(x):
    return stats.norm(x.mean(), x.std())


def jittered(x, rng):
    return stats.norm(x.mean() + rng.normal(), 1)


def test_it_runs_every_distribution_and_names_its_columns():
    runs = benchmark({"mine": normal_fit}, sizes=[20], trials=2)
    assert list(runs)[:6] == ["estimator", "distribution", "n", "trial", "error", "seconds"]
    assert runs["distribution"].tolist() == np.repeat(list(TRUTHS), 2).tolist()
    assert runs["error"].between(0, 1).all()
    assert not runs["failed"].any()


@pytest.mark.parametrize("shift", [0, 0.3, 2])
def test_the_error_is_the_total_variation_of_two_normals(shift):
    runs = benchmark({"a": lambda x: stats.norm(1 + shift)}, [5], 1, distributions=["normal"])
    assert runs["error"].item() == pytest.approx(2 * stats.norm.cdf(shift / 2) - 1, abs=2e-4)


def test_a_row_depends_on_nothing_but_its_own_keys():
    def vandal(x, rng):
        x[:] = rng.random()
        return SimpleNamespace(pdf=lambda at: at.fill(0) or at)

    alone = benchmark({"a": jittered}, [30], 2, distributions=["gamma"])
    among = benchmark(
        {"v": vandal, "a": jittered, "b": jittered}, [9, 30], 4, distributions=["burr", "gamma"]
    ).query("distribution == 'gamma' and n == 30 and trial < 2")
    errors = among.groupby("estimator")["error"].agg(list)
    assert errors["a"] == alone["error"].tolist() != errors["b"]
    other = benchmark({"a": jittered}, [30], 2, distributions=["gamma"], seed=1)
    assert set(other["error"]).isdisjoint(alone["error"])


def test_a_seed_that_the_user_set_is_left_alone():
    def fit(x, rng=None):
        return stats.norm(rng, 1)

    runs = benchmark({"a": partial(fit, rng=1)}, [5], 1, distributions=["normal"])
    assert runs["error"].item() == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("estimator", "problem"),
    [
        (lambda x: 1 / 0, "ZeroDivisionError"),
        (lambda x: sys.exit("stop"), "SystemExit: stop"),
        (lambda x: None, "pdf"),
        (lambda x: SimpleNamespace(pdf=lambda at: 0.5), "1 value"),
        (lambda x: SimpleNamespace(pdf=lambda at: at * np.nan), "NaN everywhere"),
        (lambda x: SimpleNamespace(pdf=lambda at: 1.2 * stats.norm(1).pdf(at)), "least 1.20"),
        (lambda x: SimpleNamespace(pdf=lambda at: np.full(len(at), np.inf)), "integrates"),
    ],
)
def test_a_failing_estimator_is_counted_and_ranked_last(estimator, problem):
    measures = {"median": lambda estimate, truth, sample: estimate.median()}
    estimators = {"bad": estimator, "good": normal_fit}
    runs = benchmark(estimators, [50], 2, distributions=["normal"], measures=measures, warm_up=True)
    bad, good = (runs[runs["estimator"] == name] for name in estimators)
    assert bad["failed"].all()
    assert bad["problem"].str.contains(problem).all()
    assert bad[["error", "median"]].isna().all(axis=None)
    assert good["median"].between(0.5, 1.5).all()
    last = us.density.League(runs).table.iloc[-1]
    assert (last.name, last["error"], last["failed"], last["wins"]) == ((50, "bad"), 1, 1, 0)


def test_an_estimate_that_says_it_failed_is_still_measured():
    short = partial(us.density.nmem, max_multipliers=2)
    row = benchmark({"a": short}, [1000], 1, distributions=["bimodal"]).iloc[0]
    assert (row["failed"], row["problem"]) == (True, "")
    assert 0.2 < row["error"] < 1


def test_an_interrupted_run_goes_on_where_it_stopped(tmp_path, monkeypatch):
    # Other tests import modules that they have just written, which turns the cache off.
    monkeypatch.setattr(fingerprint, "edited_since_start", lambda paths: False)
    log, stop = str(tmp_path / "log"), str(tmp_path / "stop")

    def fit(x):
        with open(log, "a") as file:
            file.write("x")
        if len(x) == 20 and os.path.exists(stop):
            raise KeyboardInterrupt
        return normal_fit(x)

    run = partial(benchmark, {"a": fit}, [10, 20], 5, distributions=["normal"])
    (tmp_path / "stop").touch()
    with pytest.raises(KeyboardInterrupt):
        run()
    (tmp_path / "stop").unlink()
    (tmp_path / "log").unlink()
    resumed = run()
    assert (tmp_path / "log").read_text() == "x" * 5
    pd.testing.assert_frame_equal(resumed.drop(columns=TIMES), run(cache=False).drop(columns=TIMES))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([normal_fit], {}, "must be a dict"),
        ([{}], {}, "must be a dict"),
        ([{"a": 3}], {}, "names to functions"),
        ([{"a": normal_fit}, []], {}, "not be empty"),
        ([{"a": normal_fit}, [0]], {}, "each size"),
        ([{"a": normal_fit}], {"distributions": ["nromal"]}, "one of"),
        ([{"a": normal_fit}], {"distributions": {"p": stats.poisson(2)}}, "needs pdf"),
        ([{"a": normal_fit}], {"measures": {"error": max}}, "another column"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        benchmark(*arguments, **options)


def test_the_league_adds_nmem_and_the_default_on_the_same_samples():
    options = {"distributions": ["gamma", "cauchy"], "seed": 3}
    twins = {"my NMEM": us.density.nmem, "my default": us.density.fit, "normal": normal_fit}
    runs = benchmark(twins, [40, 200], 3, **options)
    league = us.density.league(pd.read_csv(io.StringIO(runs.to_csv())), workers=1)
    errors = league.errors
    assert list(errors) == [*twins, "NMEM", "unistat default"]
    np.testing.assert_allclose(errors["my default"], errors["unistat default"])
    mine = runs.query("estimator == 'normal' and n == 200").groupby("distribution")["error"]
    row = league.table.loc[200, "normal"]
    assert row["error"] == pytest.approx(stats.gmean(mine.mean()))
    assert row["se"] == pytest.approx(row["error"] * np.hypot(*mine.sem() / mine.mean()) / 2)
    assert league.table.loc[200, "error"].is_monotonic_increasing


def test_the_league_compares_only_shared_samples_and_needs_own_distributions():
    own = {"normal": truth((1, stats.norm()), (1, stats.norm(5))), "$x$": stats.expon()}
    parts = [
        benchmark({name: normal_fit}, [50], trials, distributions=own)
        for name, trials in (("_a $<b>$", 1), ("b", 3))
    ]
    with pytest.raises(ValueError, match="distributions that you gave"):
        us.density.league(pd.concat(parts))
    with pytest.raises(ValueError, match="twice"):
        us.density.league(pd.concat(parts * 2))
    league = us.density.league(pd.concat(parts), distributions=own, workers=1)
    assert len(league.runs) == 4 * 2
    assert league.errors["b"].equals(league.errors["_a $<b>$"])
    assert "&lt;b&gt;" in league._repr_html_()
    fig = league.plot()
    assert fig.legends[0].texts[0].get_text() == r"_a \$<b>\$"
    drawn = fig.axes[1].lines[1].get_xdata()
    assert sorted(drawn) == sorted(league.errors["b"])


def test_the_kept_trials_are_all_of_the_papers_and_name_their_commit():
    kept = us.density.kept_trials()
    assert sorted(kept["n"].unique()) == density_trials.SIZES
    assert not kept.duplicated(["estimator", "distribution", "n", "trial"]).any()
    assert (kept.groupby("n").size() == 5 * len(TRUTHS) * 100).all()
    assert (kept["problem"] == "").all()
    largest = kept[kept["n"] == kept["n"].max()]
    processor, commit = largest.value_counts(["processor", "commit"]).idxmax()
    timed = kept[(kept["processor"] == processor) & (kept["commit"] == commit)]
    assert (timed.groupby("n")["trial"].nunique().reindex(density_trials.SIZES) >= 10).all()
    assert kept["commit"].str.fullmatch("[0-9a-f]{40}").all()


@pytest.mark.parametrize(
    ("names", "sizes"),
    [
        (["bimodal", "cauchy", "stable-half", "beta-both", "inverse-gaussian"], [10, 500]),
        (["weibull"], [5000, 100_000]),
    ],
)
def test_kept_trials_are_what_the_code_gives_today(names, sizes):
    keys = ["estimator", "distribution", "n", "trial"]
    again = density_trials.run(sizes, 2, distributions=names, workers=1).set_index(keys)
    kept = us.density.kept_trials().set_index(keys).loc[again.index]
    columns = ["error", "kl", "z", "failed", "converged", "multipliers", "funnels"]
    same = np.isclose(*(t[columns].to_numpy(float) for t in (again, kept)), 1e-4, 1e-6).all(axis=1)
    # Another processor may round a near tie the other way, which sends that search elsewhere.
    assert same.mean() >= 0.9
