"""Learning confusions from how a recogniser wrote the words that it does not know."""

from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np

from onoma.recovery.catalogue.known import stem
from onoma.recovery.catalogue.letters import LETTERS
from onoma.recovery.catalogue.names import Names
from onoma.scoring.alignment import align
from onoma.scoring.judging import Reference
from onoma_kws.lattice.record import TimedWord
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search.confusions import Confusions
from onoma_kws.spelling import fold

_MOST_WORDS = 4  # in a run of errors that still tells what was heard for what


def said_and_heard(
    reference: Reference, transcript: Iterable[TimedWord], known: Container[str]
) -> Iterator[tuple[str, str]]:
    """What was said and what was written wherever an unknown word was misheard."""
    said, heard = [stem(word) for word in reference.words], [stem(fold(w.word)) for w in transcript]
    pairs = align(said, heard)
    pins = np.stack([pairs.reference[pairs.correct], pairs.hypothesis[pairs.correct]], axis=1)
    last_said = last_heard = -1
    for next_said, next_heard in [*pins.tolist(), (len(said), len(heard))]:
        truth, written = said[last_said + 1 : next_said], heard[last_heard + 1 : next_heard]
        is_short = written and max(len(truth), len(written)) <= _MOST_WORDS
        if is_short and any(word not in known for word in truth):
            yield " ".join(truth), " ".join(written)
        last_said, last_heard = next_said, next_heard


def fit_confusions(
    pairs: Iterable[tuple[str, str]],
    pronouncer: Pronouncer,
    letters: Confusions,
    phones: Confusions,
) -> tuple[Confusions, Confusions]:
    """Add the distinct pairs to the two tables."""
    distinct = sorted(set(pairs))
    sides = [
        Names.from_written([pair[side] for pair in distinct], pronouncer, 1) for side in (0, 1)
    ]

    def refit(table: Confusions, kind: str, symbols: Sequence[str]) -> Confusions:
        said, heard = (
            {
                item: [symbols[each] for each in variants.strings[row]]
                for row, item in enumerate(variants.item)
            }
            for variants in (getattr(side, kind) for side in sides)
        )
        return table.refit((said[item], heard[item]) for item in said if item in heard)

    return refit(letters, "letters", LETTERS), refit(phones, "phones", pronouncer.phones)
