"""Names that can be searched for, whatever their source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from onoma.recovery.results import Origin
from onoma_kws.search.shortlist import WeightedIndex

# What a list says of its names' case. One that is all in one case says nothing, though a list of
# short words in capitals may be of initialisms.
Case = Literal["own", "initialisms", "none"]


class Name(NamedTuple):
    written: str  # a word or a phrase
    origin: Origin
    aliases: Sequence[str] = ()
    is_part: bool = False  # it is listed only as a word of a longer name
    case: Case = "own"


@dataclass(frozen=True)
class Keywords:
    origin: Origin
    written: Sequence[str]  # [item]
    index: WeightedIndex  # its priors are the log probability of being said in a story
    aliases: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by item
    parts: range = range(0)  # of the items; they come last
    case: Case = "own"

    def name(self, item: int) -> Name:
        facts = self.aliases.get(item, ()), item in self.parts, self.case
        return Name(self.written[item], self.origin, *facts)

    @cached_property
    def expected_names(self) -> float:
        """How many of these names a story says, going by their priors."""
        return float(np.exp(self.index.priors[: len(self.written) - len(self.parts)]).sum())

    @cached_property
    def highest_prior(self) -> float:
        return float(self.index.priors.max(initial=-np.inf))

    @property
    def most_letters(self) -> int:
        """Of any name, as it is said."""
        return int(self.index.index.letters.trie.longest[0])
