"""Everything that training a model can be told."""

from dataclasses import dataclass, field

from onoma.corpus.options import CorpusOptions
from onoma.focusing.options import FocusingOptions
from onoma.ranking.options import RankerOptions
from onoma.recovery.options import SoundOptions


@dataclass(frozen=True)
class TrainingOptions:
    corpus: CorpusOptions = field(default_factory=CorpusOptions)
    ranker: RankerOptions = field(default_factory=RankerOptions)
    sounds: SoundOptions = field(default_factory=SoundOptions)
    lm: FocusingOptions = field(default_factory=FocusingOptions)
