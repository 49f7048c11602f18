"""Choosing the pairs of columns that are worth a sentence, and wording their verdicts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd

from unistat.lab._explore import roles
from unistat.lab._explore.relations import Relation
from unistat.lab._explore.result import Overview
from unistat.lab._explore.summary import (
    clock_of,
    in_native_type,
)
from unistat.lab._explore.wording import Sentence, chance, listed
from unistat.lp._default.independence.screen import false_discovery_rates

_CANDIDATES = 2000


def strongest_pairs(
    found: Overview,
    target: Hashable | None,
    given: list[Hashable],
    twins: dict[Hashable, Hashable],
    strongest: int,
) -> Iterator[Sentence]:
    """The pairs that depend, or do if their rows are merely sorted, and the strongest of all."""
    tested = pd.DataFrame(found.pairs).dropna(subset="qvalue")
    is_timed = clock_of(found.frame) is not None
    tested["unless_series"] = (
        (tested["rows"] == "series")
        & (false_discovery_rates(tested["independent_pvalue"].to_numpy()) < 0.001)
        & (not is_timed)
    )
    notable = (tested["qvalue"] < 0.05) | tested["unless_series"]
    varied = _varied(tested[notable], twins, target, roles.outcome(found.frame, target))
    doubtful = list(tested.head(1)[~notable.head(1)].itertuples())
    chosen = [pair for _, pair in zip(range(strongest - len(doubtful)), varied, strict=False)]
    chosen[2:2] = doubtful
    for rank, pair in enumerate(chosen[:strongest], start=1):
        names = [pair.x, pair.y]
        if target is None:
            names.sort(key=lambda name: roles.response_rank(found.frame[name]))
        relation = Relation.of(*(in_native_type(found.frame[name]) for name in names))
        text = f"{_verdict(relation, pair, given)}: {relation.evidence()}."
        yield found._show(text, f"pair-{rank}", relation)


def _varied(
    pairs: pd.DataFrame, twins: dict[Hashable, Hashable], target: Any, outcome: Any
) -> Iterator[Any]:
    """Strong pairs, where each brings in a column not yet seen, and none is seen too often.

    Of columns that repeat one another, the first stands for all. The outcome's best pair is second.
    """
    copies = [name for name, first in twins.items() if name not in (first, target)]
    is_copy = pairs["x"].isin(copies) | pairs["y"].isin(copies)
    order = list(pairs[~is_copy].head(_CANDIDATES).itertuples())
    if best := next((pair for pair in order if outcome in (pair.x, pair.y)), None):
        order.insert(min(order.index(best), 1), order.pop(order.index(best)))
    seen: Counter[Hashable] = Counter()
    later = []
    for pair in order:
        counts = [seen[name] for name in (pair.x, pair.y) if name != target]
        if min(counts) == 0 and max(counts) < 2:
            seen.update([pair.x, pair.y])
            yield pair
        else:
            later.append(pair)
    yield from later
    if not order:
        yield from pairs.head(1).itertuples()


def _verdict(relation: Relation, pair: Any, given: list[Hashable]) -> str:
    x, y, q = relation.x.name, relation.y.name, chance(pair.qvalue)
    if given:
        does = "still depends" if pair.qvalue < 0.05 else "shows no clear dependence"
        return f"Given {listed(given)}, {y} {does} on {x} ({q}); over all rows"
    if pair.qvalue < 0.05:
        return f"{relation.claim()} ({q})"
    if pair.unless_series:
        return (
            f"{relation.claim()} if the rows are separate cases, though chance could explain it "
            f"if they are a series ({q})"
        )
    cause = {
        "series": ", as both follow their own past",
        "groups": ", as there are few independent groups",
    }.get(pair.rows, "") * bool(pair.independent_pvalue < 0.01)
    return f"Chance could explain how {y} goes with {x}{cause} ({q})"
