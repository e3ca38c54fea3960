"""How a name differs, word for word, from the words that it would replace."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from onoma.recovery.candidates.block import Block
from onoma.recovery.candidates.shortlist import Name, Pairs
from onoma.recovery.candidates.spans import Spans
from onoma.recovery.priors.pool import RankedPool
from onoma.recovery.priors.sentences import SentenceModel
from onoma.recovery.priors.vocabulary import COMMON, Vocabulary
from onoma.recovery.results import GIVEN
from onoma_kws.languages.spelling import POSSESSIVE, fold, key_of, stem
from onoma_kws.pronounce import Pronouncer
from onoma_kws.pronounce.readings import spoken_forms
from onoma_kws.runtime.arrays import Floats

PLURAL = "s"
_SIBILANTS = ("s", "z", "x", "ce", "se", "ze", "sh", "ch", "ge")

_Words = tuple[str, ...]


class Difference(NamedTuple):
    spoken: _Words  # the form of the name that is nearest to the words heard
    ending: str
    gone: _Words  # the words heard, less those at either end that the name has too
    new: _Words  # the name's words in their place

    @property
    def is_mishearing(self) -> bool:
        """Whether the whole name could be what was said, and the words heard a mistake."""
        old, new = "".join(self.gone), "".join(self.new)
        if not (old and new):
            return old == new or self.new == self.spoken  # it cannot only add or drop words
        if new.endswith("y") and old == f"{new[:-1]}ies":
            return False
        fewer = ("".join(self.new[:n] + self.new[n + 1 :]) for n in range(len(self.new)))
        edits = Levenshtein.distance(old, new)
        is_longer = len(self.new) > len(self.gone)
        return not (is_longer and any(Levenshtein.distance(old, each) < edits for each in fewer))


def differences(
    block: Block, spans: Spans, pairs: Pairs, vocabulary: Vocabulary, language: str
) -> list[Difference]:
    """Return one for each pair."""
    forms = [_forms(name, vocabulary, language) for name in pairs.names]
    words = list(map(fold, block.spoken))

    @cache
    def differ(name: int, heard: str, ends_with_oov: bool) -> Difference:
        takes_plural = pairs.names[name].origin in GIVEN  # a pool has plurals of its own
        return _difference(forms[name], tuple(heard.split()), takes_plural, ends_with_oov)

    first, stop = spans.first[pairs.span], spans.stop[pairs.span]
    texts = (
        " ".join(words[low:high]) for low, high in zip(first.tolist(), stop.tolist(), strict=True)
    )
    return list(map(differ, pairs.name.tolist(), texts, block.is_oov[stop - 1].tolist()))


def _forms(name: Name, vocabulary: Vocabulary, language: str) -> list[_Words]:
    """An alias that is a common word tells only how the name sounds: Win, for Nguyen."""
    forms = []
    aliases = (a for a in name.aliases if vocabulary.log_probs(key_of(a).split()).sum() < COMMON)
    for text in (name.written, *aliases):
        said = [] if text.isalpha() else spoken_forms(text, language)
        forms += [tuple(map(fold, words)) for words, _ in said] or [tuple(key_of(text).split())]
    return [form for form in forms if form] or [(name.written,)]


def _difference(forms: list[_Words], heard: _Words, takes_plural: bool, is_oov: bool) -> Difference:
    last, ending = "".join(heard[-1:]), ""
    if last.endswith(POSSESSIVE) and not forms[0][-1].endswith(POSSESSIVE):
        ending = POSSESSIVE
    elif takes_plural and len(last) > 3 and last.endswith(PLURAL) and heard not in forms:
        rest = last.removeprefix(forms[0][-1])
        if rest in ("s", "es") or (is_oov and not forms[0][-1].endswith(_SIBILANTS)):
            ending = rest if rest == "es" else PLURAL
    heard = (*heard[:-1], last.removesuffix(ending)) if ending else heard
    if alike := [form for form in forms if _unmarked(form) == _unmarked(heard)]:
        return Difference(alike[0], ending, (), ())
    spoken = min(forms, key=lambda form: Levenshtein.distance(" ".join(form), " ".join(heard)))
    same = Prefix.similarity(heard, spoken)
    gone, new = heard[same:], spoken[same:]
    same = Postfix.similarity(gone, new)
    return Difference(spoken, ending, gone[: len(gone) - same], new[: len(new) - same])


def _unmarked(words: _Words) -> list[str]:
    """Quran and Qur'an are one word in two styles."""
    return [word.replace("'", "") for word in words]


def spelling_features(
    block: Block,
    changes: Sequence[Difference],
    model: SentenceModel,
    pronouncer: Pronouncer,
    pool: RankedPool | None,
) -> dict[str, Floats]:
    ids = {each: number for number, each in enumerate(dict.fromkeys(changes))}
    words = list({word for each in ids for word in (*each.gone, *each.spoken)})
    written = Counter(stem(fold(part)) for each in block.spoken for part in each.split())
    stems = list(map(stem, words))
    # By word: its log probability, whether the dictionary has it, and its counts here and in news.
    facts = np.stack(
        [
            model.unigram_log_probs(words),
            pronouncer.knows(stems),
            np.log1p([written[word] for word in stems]),
            np.log1p(pool.statistics(pool.words_of(stems))[0])
            if pool
            else np.full(len(words), np.nan),
        ],
        axis=1,
    )
    of_word = dict(zip(words, facts.tolist(), strict=True))
    nothing = [[math.nan]] * facts.shape[1]

    def describe(change: Difference) -> tuple[float, ...]:
        old, new = "".join(change.gone), "".join(change.new)
        log_prob, known, repeats, count = (
            list(zip(*(of_word[word] for word in change.gone), strict=True)) or nothing
        )
        name = list(zip(*(of_word[word] for word in change.new or change.spoken), strict=True))
        shared, longer = Prefix.similarity(old, new), max(len(old), len(new))
        return (
            not change.new,
            Levenshtein.normalized_similarity(old, new),
            Levenshtein.distance(old, new),
            old[:1] == new[:1],
            old != new
            and shared > 3
            and shared >= min(len(old), len(new)) - 1
            and shared >= longer - 4,
            len(change.spoken) - len(change.new),
            len(change.new) - len(change.gone),
            len(new or "".join(change.spoken)),
            *(min(log_prob), max(log_prob), min(known), min(repeats), max(count)),
            *(min(name[0]), min(name[1]), min(name[2])),
        )

    names = (
        *("exact", "similarity", "letter_edits", "same_initial", "inflected", "kept_words"),
        *(
            "added_words",
            "new_letters",
            "heard_rarest",
            "heard_commonest",
            "heard_in_dictionary",
            "heard_repeats",
        ),
        *("heard_corpus_count", "name_log_prob", "in_dictionary", "name_repeats"),
    )
    table = np.array(list(map(describe, ids)), np.float64)[[ids[each] for each in changes]]
    return dict(zip(names, table.T, strict=True))
