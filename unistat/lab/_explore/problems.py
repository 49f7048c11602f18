"""Sentences on what looks wrong in a table: copies, strays, repeated columns and telling gaps."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import pandas as pd

from unistat import lp
from unistat._core.series import Rows
from unistat.lab._explore import oddities, roles
from unistat.lab._explore.relations import Relation
from unistat.lab._explore.result import Overview
from unistat.lab._explore.summary import (
    in_native_type,
)
from unistat.lab._explore.wording import Sentence, listed
from unistat.lab._explore.wording import rows as say_rows

_GAP_PATTERNS, _FEWEST_GAPS = 8, 5


def problems(
    found: Overview,
    usable: pd.DataFrame,
    target: Hashable | None,
    repeats: list[tuple[list[Hashable], str]],
    rows: Rows,
) -> Iterator[Sentence]:
    """What looks wrong. The first of each kind comes before the second of any."""
    keys = [name for name in found.pairs.set_aside if found.frame[name].is_unique]
    copies = oddities.copied_rows(found.frame.drop(columns=keys))
    found.copies = found.frame.iloc[copies].set_axis(pd.Index(copies + 1, name="row"))
    if len(copies):
        apart = f", apart from {listed(keys)}" * bool(keys)
        text = f"{say_rows(len(copies))} {'copy' if len(copies) > 1 else 'copies'} an earlier row"
        yield Sentence(f"{text}{apart}; the first is row {copies[0] + 1:,}.", "copies")
    strays = [
        Sentence(text, found._link(name))
        for name in sorted(usable, key=lambda name: name != target)
        for text in oddities.strays(in_native_type(usable[name]))
    ]
    alike = [
        Sentence(f"{listed(names)} repeat one another: {how}.", found._link(names[0]))
        for names, how in repeats
    ]
    kinds = [list(_gaps(found, usable, target, rows)), strays, alike]
    placed = [(place, sentence) for some in kinds for place, sentence in enumerate(some)]
    yield from (sentence for _, sentence in sorted(placed, key=lambda item: item[0]))


def _gaps(
    found: Overview, usable: pd.DataFrame, target: Hashable | None, rows: Rows
) -> Iterator[Sentence]:
    """Gaps that depend on another column, or that tell of the target or the likeliest outcome."""
    patterns: dict[bytes, list[Hashable]] = {}
    for name in usable.count().sort_values(kind="stable").index:
        if _FEWEST_GAPS <= usable[name].count() <= len(usable) - _FEWEST_GAPS:
            patterns.setdefault(usable[name].isna().to_numpy().tobytes(), []).append(name)
    outcome = roles.outcome(usable, target)
    units = None if found.groups is None else found.frame[found.groups]
    for place, names in enumerate(list(patterns.values())[:_GAP_PATTERNS], start=1):
        gap = usable[names[0]].isna().rename(f"{names[0]} is missing")
        if not len(others := usable.columns.drop(names)):
            continue
        tests = lp.screen(usable[others], gap, groups=units, rows=rows, progress=False)
        causes = tests["x"][tests["qvalue"] < 0.01].tolist()
        if not causes:
            continue
        verb = "is missing" if len(names) == 1 else "are missing together"
        text = f"{listed(names)} {verb} in {say_rows(gap.sum())}, and not at random: "
        if outcome in causes:
            state = gap.map({True: "missing", False: "present"}).rename(names[0])
            relation = Relation.of(state, in_native_type(usable[outcome]))
            text += relation.evidence()
        else:
            relation = Relation.of(in_native_type(usable[causes[0]]), gap)
            text += relation.evidence(f"{names[0]} is missing")
        yield found._show(f"{text}.", f"gaps-{place}", relation)
