"""`Overview`: the sentences about a table, with the tests and columns behind them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from unistat import lp
from unistat.lab._explore.relations import Relation
from unistat.lab._explore.wording import Sentence


@dataclass(repr=False)
class Overview:
    """The result of `overview`. It prints as its `summary`.

    Attributes
    ----------
    frame
        The table as it was analysed: whole numbers that name things are labels, and codes such as
        -999 are missing.
    pairs
        The result of `dependent_pairs` on it.
    groups
        The column that marks repeated measures, or None.
    summary
        Five to ten sentences. Each has its `text`, and the `link` of its figure or table.
    dependence, problems, prediction
        All the sentences on the pairs, on what looks wrong, and on the target.
    columns
        By name, a sentence on each column.
    copies
        The rows that copy an earlier one, numbered from 1.
    relations
        By link, the two columns behind a sentence. Each has `x`, `y` and `draw()`.
    steps
        For a target, the strongest column given those before it, step by step.

    Examples
    --------
    >>> import unistat as us
    >>> found = us.lab.overview(us.datasets.penguins())
    >>> ax = found.relations[found.dependence[0].link].draw()
    """

    frame: pd.DataFrame
    pairs: lp.Screen
    groups: Hashable | None
    summary: list[Sentence] = field(default_factory=list)
    dependence: list[Sentence] = field(default_factory=list)
    problems: list[Sentence] = field(default_factory=list)
    prediction: list[Sentence] = field(default_factory=list)
    columns: dict[Hashable, str] = field(default_factory=dict)
    copies: pd.DataFrame = field(default_factory=pd.DataFrame)
    relations: dict[str, Relation] = field(default_factory=dict)
    steps: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __repr__(self) -> str:
        return "\n".join(f"- {sentence.text}" for sentence in self.summary)

    def _link(self, name: Hashable) -> str:
        return f"column-{self.frame.columns.tolist().index(name) + 1}"

    def _show(self, text: str, link: str, relation: Relation) -> Sentence:
        self.relations[link] = relation
        return Sentence(text, link)
