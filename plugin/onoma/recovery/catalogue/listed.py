"""A user's list of names, made searchable."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.spoken import Normaliser
from onoma.names.lists import ListedName, Unusable, read_names
from onoma.recovery.catalogue.letters import spellings_of
from onoma.recovery.catalogue.names import MAX_WORDS, Catalogue, NameIndex, Names
from onoma_kws.arrays import Ragged
from onoma_kws.errors import OnomaError
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search.variants import Variants

_NAMES_A_STORY = 5.0  # how many of a list's names a story is expected to say
_PRONUNCIATIONS = 3
_LONG_LIST = 200_000  # from which a name gets one guessed pronunciation

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ListedNames:
    everywhere: Catalogue | None
    by_document: dict[str, Catalogue]
    unusable: list[Unusable]
    has_phrases: bool

    @staticmethod
    def load(path: Path, pronouncer: Pronouncer) -> "ListedNames":
        listed = read_names(path)
        groups: dict[str | None, list[ListedName]] = {}
        for name in listed.names:
            groups.setdefault(name.document, []).append(name)
        unusable, normaliser = list(listed.unusable), Normaliser(pronouncer.language)
        catalogues = {
            document: _catalogue(names, pronouncer, normaliser, unusable)
            for document, names in groups.items()
        }
        by_document = {key: each for key, each in catalogues.items() if key is not None}
        has_phrases = not all(name.written.isalpha() and not name.aliases for name in listed.names)
        return ListedNames(catalogues.get(None), by_document, sorted(unusable), has_phrases)

    def catalogues(self, document: str) -> list[Catalogue]:
        return [each for each in (self.by_document.get(document), self.everywhere) if each]


def _catalogue(
    listed: Sequence[ListedName],
    pronouncer: Pronouncer,
    normaliser: Normaliser,
    unusable: list[Unusable],
) -> Catalogue:
    forms = [form for name in listed for form in (name.written, *name.aliases)]
    owner = np.repeat(np.arange(len(listed)), [1 + len(name.aliases) for name in listed])
    spoken = [form if form.isalpha() else _spoken(form, normaliser) for form in forms]
    spellings = Variants.from_rows(spellings_of(spoken), np.zeros(len(forms)), owner, len(listed))

    guessed = pronouncer.pronounce(forms, _PRONUNCIATIONS if len(listed) < _LONG_LIST else 1)
    given, given_owner = [], []
    for item, name in enumerate(listed):
        for stated in name.pronunciations:
            try:
                given.append(pronouncer.phone_ids(stated))
                given_owner.append(item)
            except OnomaError as error:
                unusable.append(
                    Unusable(name.line, name.written, f"pronunciation ignored: {error}")
                )
    phones = Variants.from_rows(
        Ragged.concatenate([Ragged.from_rows(given), guessed.phones]),
        np.concatenate([np.zeros(len(given)), guessed.log_prob]),
        np.concatenate([np.array(given_owner, np.int64), owner[guessed.word]]),
        len(listed),
    )
    for item in np.flatnonzero(np.diff(phones.first_row) == 0).tolist():
        reason = (
            "cannot be pronounced; give it a pronunciation, or an alias in the lexicon's script"
        )
        unusable.append(Unusable(listed[item].line, listed[item].written, reason))

    for name, form in zip((listed[item] for item in owner.tolist()), spoken, strict=True):
        if form.count(" ") >= MAX_WORDS:
            reason = f"has over {MAX_WORDS} words, and is found only where it is heard as fewer"
            unusable.append(Unusable(name.line, form, reason))

    odds = np.array([name.weight for name in listed]) * _NAMES_A_STORY / len(listed)
    with np.errstate(divide="ignore"):
        priors = np.log(odds / (1 + odds)).astype(np.float32)
    names = Names([name.written for name in listed], spellings, phones)
    return NameIndex.from_names(names).weighted(priors)


def _spoken(form: str, normaliser: Normaliser) -> str:
    """The words as a recogniser spells them: H&M is "h and m"."""
    if form.replace(" ", "").isalpha():
        return form
    return " ".join(word for sentence in normaliser.sentences(form) for word in sentence)
