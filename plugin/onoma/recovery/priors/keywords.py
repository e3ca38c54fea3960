"""Names that can be searched for, whatever their source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from onoma.recovery.results import Origin
from onoma_kws.search.shortlist import WeightedIndex


@dataclass(frozen=True)
class Keywords:
    origin: Origin
    written: Sequence[str]  # [item] a word or a phrase
    index: WeightedIndex  # its priors are the log probability of being said in a story
    aliases: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by item
    parts: range = range(0)  # the items that are listed only as a word of a longer name

    @cached_property
    def expected_names(self) -> float:
        """How many of these names a story says, going by their priors."""
        return float(np.exp(self.index.priors[: len(self.written) - len(self.parts)]).sum())
