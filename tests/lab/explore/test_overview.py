import re

import numpy as np
import pandas as pd
import pytest

import unistat as us
from tests.naive.sentences import check_sentences
from unistat.lab._explore.relations import Relation
from unistat.plots._style import png


def said(found):
    return " ".join(sentence.text for sentence in [*found.summary, *found.problems])


def mixed_table(seed, n=400):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n, 1)) + rng.normal(size=(n, 7)) * rng.uniform(0.2, 1.5, 7)
    frame = pd.DataFrame(
        {
            "size": (10 ** rng.integers(-3, 6) * np.exp(z[:, 0])).round(5),
            "bend": z[:, 1] ** 2,
            "visits": rng.poisson(np.exp(z[:, 2] / 2)),
            "kind": pd.cut(z[:, 3], [-99, -1, 0, 1, 99], labels=list("dbca")).astype(str),
            "flag": z[:, 4] > 1,
            "claim": np.maximum(z[:, 5] - 0.5, 0).round(2),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta((40 * z[:, 6]).round(), "D"),
        }
    )
    frame.loc[z[:, 1] > 1.5, "size"] = np.nan
    return frame


@pytest.mark.parametrize("table", ["penguins", "ames", "geyser", *range(6)])
def test_the_numbers_in_the_sentences_are_those_of_the_data(table):
    frame = mixed_table(table) if isinstance(table, int) else getattr(us.datasets, table)()
    found = us.lab.overview(frame, strongest=12)
    assert 5 <= len(found.summary) <= 10
    assert check_sentences(found, frame) >= 2 * len(found.dependence) > 0
    assert not re.search(r"\bnan\b|score \d", said(found))


def test_the_check_of_sentences_notices_a_wrong_number():
    frame = us.datasets.geyser()
    with pytest.raises(AssertionError):
        check_sentences(us.lab.overview(frame), frame * 1.01)


@pytest.mark.parametrize(
    ("curve", "shape"),
    [
        (lambda x, e: x + e, "rises with"),
        (lambda x, e: -x + e, "falls with"),
        (lambda x, e: x**2 + e, "falls and then rises with"),
        (lambda x, e: e - x**2, "rises and then falls with"),
        (lambda x, e: np.exp(x) * e, "changes its spread with"),
    ],
)
def test_a_shape_has_its_words(curve, shape):
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    assert Relation.of(pd.Series(x), pd.Series(curve(x, noise))).shape == shape


def test_every_kind_of_pair_is_drawn_with_a_title():
    frame = mixed_table(0)[["size", "visits", "kind", "flag", "day"]]
    for x in frame:
        for y in frame.columns.drop(x):
            ax = Relation.of(frame[x], frame[y]).draw()
            assert ax.get_title() == f"{y} by {x}"
    assert png(ax, 20)


def test_planted_faults_are_told_by_row_and_value():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 5, (600, 5)).round(2), columns=list("abcde"))
    frame["metres"] = frame["e"] / 100
    frame.loc[41, "a"] = 5120.5
    frame.loc[100:106, "b"] = -999
    frame["c"] = frame["c"].clip(upper=56)
    frame.loc[frame["e"] > 55, "d"] = np.nan
    frame = pd.concat([frame, frame.iloc[200:203]])
    found = us.lab.overview(frame)
    for words in (
        "a is 5120.5 in row 42",
        "b is -999 in 7 rows",
        f"c seems capped at 56: {(frame.c == 56).sum()} rows",
        f"d is missing in {frame.d.isna().sum()} rows, and not at random",
        "e and metres repeat one another",
        "3 rows copy an earlier row; the first is row 601",
    ):
        assert words in said(found)


@pytest.mark.parametrize("seed", range(4))
def test_a_clean_table_has_no_problems(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "normal": rng.normal(size=500),
            "skewed": rng.lognormal(size=500),
            "percent": rng.integers(0, 100, 500),
            "count": rng.poisson(3, 500),
            "gappy": np.where(rng.random(500) < 0.1, np.nan, rng.random(500)),
        }
    )
    assert us.lab.overview(frame).problems == []


def test_identifiers_are_no_measurements_and_repeated_measures_are_allowed_for():
    rng = np.random.default_rng(0)
    subject, days = np.repeat(np.arange(300, 330), 8), np.tile(np.arange(8), 30)
    level, height = np.repeat(rng.normal(size=(2, 30)), 8, axis=1)
    reaction = 250 + 10 * days + 20 * level + rng.normal(0, 5, 240)
    frame = pd.DataFrame({"X": range(1, 241), "Reaction": reaction, "Days": days})
    found = us.lab.overview(frame.assign(Subject=subject, height=height))
    assert found.groups == "Subject"
    assert list(found.pairs.set_aside) == ["X"]
    assert [one.text[:14] for one in found.dependence] == ["Reaction rises"]
    assert "Subject marks repeated measures, in 30 groups" in said(found)


def test_a_target_gets_what_still_matters_and_a_held_out_error():
    rng = np.random.default_rng(0)
    a, b, noise, blur, idle = rng.normal(size=(5, 500))
    frame = pd.DataFrame({"a": a, "echo": a + blur / 2, "b": b, "idle": idle})
    frame["y"] = 3 * a + b + noise / 2
    found = us.lab.overview(frame.assign(leak=frame["y"] * 100), "y")
    assert found.steps["column"].tolist() == ["a", "b"]
    error = float(re.search(r"misses y by ([\d.]+)", found.prediction[-1].text)[1])
    assert error == pytest.approx(0.5 * np.sqrt(2 / np.pi), rel=0.3)
    given = us.lab.overview(frame, "y", given=["a"])
    assert [one.text.split(" (")[0] for one in given.dependence] == [
        "Given a, y still depends on b"
    ]


@pytest.mark.parametrize(
    "frame",
    [
        {"a": [1]},
        {"a": [1, 2, 3]},
        {"a": [1, 2], "b": [None, None]},
        {"a": [1, 2], "b": ["x", "y"]},
    ],
)
def test_a_tiny_table_gets_a_summary(frame):
    assert us.lab.overview(pd.DataFrame(frame)).summary


def test_two_trends_get_both_readings_unless_the_rows_have_dates():
    steps = np.random.default_rng(0).normal(0.3, 1, size=(200, 2))
    frame = pd.DataFrame(steps.cumsum(axis=0), columns=["a", "b"])
    assert "if the rows are separate cases" in us.lab.overview(frame).dependence[0].text
    dated = us.lab.overview(frame.assign(day=pd.date_range("2020", periods=200)), "b")
    assert "separate cases" not in said(dated)


def test_infinities_are_missing_and_lists_are_text():
    x = np.random.default_rng(0).normal(size=60)
    frame = pd.DataFrame({"x": np.r_[np.inf, x[1:]], "signs": [[one > 0] for one in x]})
    found = us.lab.overview(frame)
    assert found.pairs["n"].tolist() == [59]
    assert found.dependence[0].text.startswith("x depends very strongly on signs")


@pytest.mark.parametrize(("rows", "is_told"), [("independent", True), ("series", False)])
def test_gaps_are_tested_as_the_rows_are_said_to_be(rows, is_told):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"walk": rng.normal(size=400).cumsum(), "reading": rng.normal(size=400)})
    frame.loc[300:, "reading"] = np.nan  # a sensor that failed, whatever the walk did
    assert ("not at random" in said(us.lab.overview(frame, rows=rows))) == is_told
