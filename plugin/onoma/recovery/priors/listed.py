"""A user's list of names, made searchable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from onoma.names.lists import ListedName, Unusable
from onoma.recovery.priors.keywords import Case, Keywords
from onoma.recovery.priors.vocabulary import COMMON, Vocabulary
from onoma.recovery.results import Origin
from onoma_kws.errors import OnomaError
from onoma_kws.languages.spelling import key_of, lower, stem
from onoma_kws.pronounce import Pronouncer
from onoma_kws.pronounce.notations import spelt_by_ear
from onoma_kws.pronounce.readings import spoken_forms
from onoma_kws.runtime.arrays import Ints, Ragged
from onoma_kws.search.letters import spellings_of
from onoma_kws.search.shortlist import WeightedIndex
from onoma_kws.search.sounds import SoundIndex, Sounds
from onoma_kws.search.variants import Variants

MAX_WORDS = 6  # that one name can take the place of
NAMES_A_STORY = 5.0  # how many of a list's names a story is expected to say
_PRONUNCIATIONS = 3
_LONGEST_INITIALISM = 5
_SAID_ALONE = 0.5  # the odds that a word of a name is said without the rest, over the name's
_TELLING = -10.5  # the log probability below which a word alone can stand for a name


@dataclass(frozen=True)
class NameLists:
    """The names for every document, under the key None, and those for single documents."""

    by_document: dict[str | None, Keywords] = field(default_factory=dict)
    unusable: list[Unusable] = field(default_factory=list)

    @staticmethod
    def from_names(
        names: Sequence[ListedName], pronouncer: Pronouncer, vocabulary: Vocabulary
    ) -> "NameLists":
        groups: dict[str | None, list[ListedName]] = {}
        for name in names:
            groups.setdefault(name.document, []).append(name)
        lists = NameLists()
        for document, group in groups.items():
            lists.by_document[document] = listed_keywords(
                group, NAMES_A_STORY / len(group), pronouncer, vocabulary, lists.unusable
            )
        return lists

    def keywords(self, document: str) -> list[Keywords]:
        return [self.by_document[key] for key in (document, None) if key in self.by_document]


def listed_keywords(
    names: Sequence[ListedName],
    unit_odds: float,
    pronouncer: Pronouncer,
    vocabulary: Vocabulary,
    unusable: list[Unusable],
    origin: Origin = "list",
) -> Keywords:
    """Index some names, and the words of theirs that may be said alone, such as surnames.

    Args:
        unit_odds: the odds that a story says a name of weight 1.
        unusable: gains an entry for each name that cannot be sought as it is given.
    """
    whole = {lower(name.written): name for name in names}
    listed = _with_parts(whole, vocabulary)
    stated = _stated_phones(listed, pronouncer, unusable)
    aliases = _other_spellings(listed, stated, pronouncer, vocabulary)
    sounds = Sounds(
        _spellings(listed, aliases, pronouncer, unusable),
        _phones(listed, stated, pronouncer, unusable),
    )
    odds = unit_odds * np.array([name.weight for name in listed])
    return Keywords(
        origin,
        [name.written for name in listed],
        WeightedIndex(SoundIndex.from_sounds(sounds), np.log(odds / (1 + odds)).astype(np.float32)),
        aliases,
        range(len(whole), len(listed)),
        _case_of([name.written for name in names]),
    )


def _case_of(names: Sequence[str]) -> Case:
    text = "".join(names)
    if text.isupper() and max(map(len, names)) <= _LONGEST_INITIALISM:
        return "initialisms"
    return "none" if text.isupper() or text.islower() else "own"


def _with_parts(names: dict[str, ListedName], vocabulary: Vocabulary) -> list[ListedName]:
    listed = dict(names)
    for name in names.values():
        for word in name.written.split() if " " in name.written else ():
            word = stem(word.strip('.,;:"()'))
            key = lower(word)
            if len(word) > 2 and word[0].isalpha() and vocabulary.log_prob(key) < _TELLING:
                old = listed.get(key) or ListedName(word, 0.0)
                listed[key] = old._replace(weight=old.weight + _SAID_ALONE * name.weight)
    return list(listed.values())


def _stated_phones(
    listed: Sequence[ListedName], pronouncer: Pronouncer, unusable: list[Unusable]
) -> list[tuple[int, Ints]]:
    """The pronunciations that the list gives, each with its name's number."""
    stated = []
    for item, name in enumerate(listed):
        for each in name.pronunciations:
            try:
                stated.append((item, pronouncer.phone_ids(each)))
            except OnomaError as error:
                reason = f"pronunciation ignored: {error}"
                unusable.append(Unusable(name.line, name.written, reason, name.source))
    return stated


def _other_spellings(
    listed: Sequence[ListedName],
    stated: Sequence[tuple[int, Ints]],
    pronouncer: Pronouncer,
    vocabulary: Vocabulary,
) -> dict[int, list[str]]:
    """What a recogniser may write for a name: its aliases, and its pronunciations spelt by ear.

    One that is a common word counts only as a pronunciation: Win, for Nguyen.
    """
    texts = [(item, alias) for item, name in enumerate(listed) for alias in name.aliases]
    texts += [(item, spelt_by_ear(pronouncer.phones[n] for n in ids)) for item, ids in stated]
    spellings: dict[int, list[str]] = {}
    for item, text in texts:
        if vocabulary.log_probs(key_of(text).split()).sum() < COMMON:
            spellings.setdefault(item, []).append(text)
    return spellings


def _spellings(
    listed: Sequence[ListedName],
    aliases: Mapping[int, Sequence[str]],
    pronouncer: Pronouncer,
    unusable: list[Unusable],
) -> Variants:
    """Each name and alias as it is written, and as it is said: H&M is "h and m"."""
    texts, owner = list[str](), list[int]()
    for item, name in enumerate(listed):
        for form in (name.written, *aliases.get(item, ())):
            said = [] if form.isalpha() else spoken_forms(form, pronouncer.language)[:2]
            if said and min(len(words) for words, _ in said) > MAX_WORDS:
                reason = f"has over {MAX_WORDS} words, so only its rarer words are sought"
                unusable.append(Unusable(name.line, form, reason, name.source))
            forms = dict.fromkeys("".join(words) for words, _ in said) or [form]
            texts += forms
            owner += [item] * len(forms)
    weights = np.zeros(len(texts))
    return Variants.from_rows(spellings_of(texts), weights, np.array(owner, np.int64), len(listed))


def _phones(
    listed: Sequence[ListedName],
    stated: Sequence[tuple[int, Ints]],
    pronouncer: Pronouncer,
    unusable: list[Unusable],
) -> Variants:
    forms = [form for name in listed for form in (name.written, *name.aliases)]
    owner = np.repeat(np.arange(len(listed)), [1 + len(name.aliases) for name in listed])
    guessed = pronouncer.pronounce(forms, _PRONUNCIATIONS)
    given_owner, given = [item for item, _ in stated], [ids for _, ids in stated]
    phones = Variants.from_rows(
        Ragged.concatenate([Ragged.from_rows(given), guessed.phones]),
        np.concatenate([np.zeros(len(given)), guessed.log_prob]),
        np.concatenate([np.array(given_owner, np.int64), owner[guessed.word]]),
        len(listed),
    )
    reason = "cannot be pronounced; give it a pronunciation, or an alias in the lexicon's script"
    silent = (listed[item] for item in np.flatnonzero(np.diff(phones.first_row) == 0).tolist())
    unusable += [
        Unusable(name.line, name.written, reason, name.source) for name in silent if name.line
    ]
    return phones
