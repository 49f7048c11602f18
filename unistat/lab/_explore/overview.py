"""`overview`: what an analyst would say first about a table."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pandas as pd

from unistat._core.series import Rows
from unistat.lab._errors import UsageError
from unistat.lab._explore import oddities, roles
from unistat.lab._explore.portraits import column_sentence
from unistat.lab._explore.problems import problems
from unistat.lab._explore.result import Overview
from unistat.lab._explore.strongest import strongest_pairs
from unistat.lab._explore.summary import (
    clock_of,
    dependent_pairs,
    in_native_type,
    kind,
    require_columns,
)
from unistat.lab._explore.target import forward_steps, held_out, thinned
from unistat.lab._explore.wording import Sentence, listed, percent, say

_FEWEST, _MOST = 5, 10


def overview(
    frame: pd.DataFrame,
    target: Hashable | None = None,
    *,
    given: Sequence[Hashable] = (),
    groups: Hashable | None = None,
    rows: Rows = "auto",
    strongest: int = 5,
    seed: int = 0,
) -> Overview:
    """Say what depends on what in a table, and what looks wrong in it.

    Every number in a sentence is counted from the rows, unless the sentence calls it an estimate.
    Rows are numbered from 1. `unistat explore` shows this with figures.

    Parameters
    ----------
    frame
        A table with columns of any kind. Infinities count as missing.
    target
        A column. The sentences are then about what it depends on, and how well it is predicted.
    given
        Columns to allow for in every test.
    groups
        The column that marks repeated measures. With rows="auto" it is found if you leave it out.
    rows
        "auto", "independent" or "series", as in `us.lp.screen`.
    strongest
        The most pairs to describe.
    seed
        Chooses the rows on which the target's prediction is judged.

    Returns
    -------
    Overview
        The sentences, with the tests and the columns behind them.

    Examples
    --------
    >>> import pandas as pd, unistat as us
    >>> table = pd.DataFrame({"dose": [1, 2, 3] * 20, "cured": ["no", "no", "yes"] * 20})
    >>> print(us.lab.overview(table, rows="independent").dependence[0].text)
    cured depends very strongly on dose (q < 0.001): cured is yes in 0% of rows where dose is 1,
    and in 100% of rows where dose is 3.
    """
    given = list[Hashable]([given] if isinstance(given, str) else given)
    named = [name for name in (target, groups, *given) if name is not None]
    require_columns(frame, named)
    if len(set(named)) < len(named):
        raise UsageError("the target, the groups and the given columns must all be different")
    frame = frame.reset_index(drop=True)
    if frame.columns.has_duplicates or frame.empty:
        raise UsageError("the table needs some rows, and columns that all have different names")
    frame = pd.DataFrame({name: _single_values(column) for name, column in frame.items()})
    if groups is None and rows == "auto":
        groups = roles.repeated_measures(frame.drop(columns=named))
    table, coded = _as_analysed(frame, groups, keep=[target, *given])
    pairs = dependent_pairs(table, target, given=given, groups=groups, rows=rows)
    found = Overview(table, pairs, groups)
    found.columns = {name: column_sentence(table[name]) for name in table}
    usable = table.drop(columns=[*pairs.set_aside, *[groups] * (groups is not None)])
    repeats = oddities.repeated_columns(usable)
    twins = {name: names[0] for names, _ in repeats for name in names}

    found.dependence += strongest_pairs(found, target, given, twins, strongest)
    found.problems += [Sentence(text, found._link(name)) for name, text in coded.items()]
    found.problems += problems(found, usable, target, repeats, rows)
    if target is not None:
        leaks = [name for name in twins if name != target and twins[name] == twins.get(target)]
        found.prediction += _prediction(
            found, usable.drop(columns=leaks), target, given, rows, seed
        )
    found.summary += _summary(found, usable)
    return found


def _single_values(column: pd.Series) -> pd.Series:
    """Lists and the like as their text, and infinities as missing, as they are in a file."""
    if column.dtype == object and not column.map(pd.api.types.is_hashable).all():
        return column.map(str, na_action="ignore")
    return column.mask(column.isin([np.inf, -np.inf])) if column.dtype.kind == "f" else column


def _as_analysed(
    frame: pd.DataFrame, groups: Hashable | None, keep: list[Hashable | None]
) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """The table with labels as labels and without its codes, and a sentence on each code."""
    columns, coded = {}, {}
    for name, column in frame.items():
        if kind(column) != "duration":
            column = in_native_type(column)
        if name == groups or (name not in keep and roles.holds_labels(column)):
            column = column.astype("category")
        elif codes := oddities.codes(column):
            coded[name] = oddities.say_codes(column, codes)
            column = column.mask(column.isin(codes))
        columns[name] = column
    return pd.DataFrame(columns), coded


def _prediction(
    found: Overview,
    usable: pd.DataFrame,
    target: Hashable,
    given: list[Hashable],
    rows: Rows,
    seed: int,
) -> Iterator[Sentence]:
    table = thinned(found.frame, target, seed)
    pairs = found.pairs[found.pairs["x"].isin(usable.columns)]
    found.steps = forward_steps(table, target, pairs, given, found.groups, rows)
    if len(names := found.steps["column"].tolist()) > 1:
        matter = f"{names[1]} still matters" + f", and then {listed(names[2:])}," * (len(names) > 2)
        each = " each given those before it" * (len(names) > 2)
        yield Sentence(f"For {target}, given {names[0]}, {matter}{each}.", "steps")
    elif names and len(pairs) > 1:
        yield Sentence(f"Given {names[0]}, no other column clearly matters for {target}.", "steps")
    clock = clock_of(table)
    in_order = rows == "series" or (clock is not None and (pairs["rows"] == "series").any())
    table = table.sort_values(clock, kind="stable") if clock is not None else table
    units = None if found.groups is None else table[found.groups]
    predictors = table[usable.columns.drop(target)]
    if judged := held_out(predictors, in_native_type(table[target]), units, in_order, seed):
        yield found._show(judged[1], "prediction", judged[0])


def _summary(found: Overview, usable: pd.DataFrame) -> list[Sentence]:
    """The sentences for the top of the page, with room for each kind."""
    tested, dependent = found.pairs["qvalue"].count(), (found.pairs["qvalue"] < 0.05).sum()
    text = f"{dependent:,} of {tested:,} tested pairs depend beyond chance (q < 0.05)"
    if series := (found.pairs["rows"] == "series").sum():
        text += f"; for {series:,} the test allows for the order of the rows"
    last = [Sentence(f"{text}." if tested else "No two columns can be tested.", "pairs")]
    if found.groups is not None:
        sizes = found.frame[found.groups].value_counts()
        text = (
            f"{found.groups} marks repeated measures, in {len(sizes):,} groups with a median of "
            f"{say(sizes.median())} rows, and the tests allow for that."
        )
        last.insert(0, Sentence(text, found._link(found.groups)))
    share = percent(np.mean(found.frame.isna().to_numpy()))
    clean = f"No copied rows, codes, caps or stray values stand out; {share} of cells are missing."
    faults = found.problems or [Sentence(clean, "columns")]
    room = _MOST - len(last) - len(found.prediction)
    pairs = found.dependence[: max(3, room - min(len(faults), 4))]
    summary = [*pairs, *found.prediction, *faults[: room - len(pairs)], *last]
    for name in [*usable, *found.pairs.set_aside][: max(_FEWEST - len(summary), 0)]:
        summary.append(Sentence(found.columns[name], found._link(name)))
    return summary
