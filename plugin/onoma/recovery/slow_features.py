"""The values of `SLOW_FEATURES`, which are worked out a candidate at a time or in k2."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from onoma.corpus.lexical import is_common_word
from onoma.recovery.differences import Difference
from onoma.recovery.document import Document
from onoma.recovery.features import WORD_FEATURES
from onoma.recovery.shortlist import Shortlist
from onoma.recovery.spans import Spans
from onoma_kws.languages.spelling import stem
from onoma_kws.runtime.arrays import Floats, offsets_of
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.composition import k2_imports, lattice_scores
from onoma_kws.search.composition_graphs import PhoneLattices
from onoma_kws.search.sounds import Sounds


def slow_features(
    shortlist: Shortlist, found: Candidates, differences: Sequence[Difference]
) -> Candidates:
    """Add the features to some of a shortlist's candidates, given with their differences."""
    spans, document = shortlist.paths.spans.take(found.span), shortlist.document
    values = _of_words(shortlist, differences) | {
        "name_lift": _name_lifts(document, spans, differences)
    }
    if document.nearest:
        values["known_ctc"] = _nearest_ctc(shortlist, spans) - found["ctc_best"]
    used, lattice = np.unique(spans.segment, return_inverse=True)
    lattices = [document.one_bests[each].lattice for each in used.tolist()]
    if any(lattices) and k2_imports():
        phones = PhoneLattices.from_lattices(lattices, shortlist.pronouncer)
        names = shortlist.sounds.phones, found.keyword, shortlist.costs["phones"]
        values |= lattice_scores(phones, lattice, spans.start, spans.end, *names)
    return found.with_features(values)


def _of_words(shortlist: Shortlist, differences: Sequence[Difference]) -> dict[str, Floats]:
    numbers = {each: number for number, each in enumerate(dict.fromkeys(differences))}
    words = list({word for each in numbers for word in (*each.gone, *each.new)})
    model, pronouncer, stems = (
        shortlist.document.model,
        shortlist.pronouncer,
        list(map(stem, words)),
    )
    log_prob = dict(zip(words, model.vocabulary.log_probs(words).tolist(), strict=True))
    in_lexicon = dict(zip(words, pronouncer.knows(stems).tolist(), strict=True))
    is_word = {word: is_common_word(stem(word), model.language) for word in words}

    similarity = Levenshtein.normalized_similarity

    def describe(each: Difference) -> tuple[float, ...]:
        gone, new, old, text = each.gone, each.new, "".join(each.gone), "".join(each.new)
        ends = (0, -1) if len(gone) > 1 and len(new) > 1 else ()
        extra, has_stem = len(old) - len(text), old.startswith(text[:-1])
        facts = (log_prob, gone), (in_lexicon, gone), (is_word, gone), (log_prob, new)
        return (
            each.similarity,
            min((similarity(gone[end], new[end]) for end in ends), default=np.nan),
            max(extra, 0) * has_stem,
            extra,
            len(each.spoken) - len(new),
            *(min(map(fact.__getitem__, side), default=np.nan) for fact, side in facts),
        )

    heard = [stem("".join(each.gone or each.spoken)) for each in numbers]
    spelling = pronouncer.spelling_log_probs(heard) / [len(each) + 1 for each in heard]
    rows = [numbers[each] for each in differences]
    table = np.array(list(map(describe, numbers)), float)[rows]
    values = {each.name: column for each, column in zip(WORD_FEATURES, table.T, strict=True)}
    return values | {"heard_spelling": spelling[rows]}


def _nearest_ctc(shortlist: Shortlist, spans: Spans) -> Floats:
    """[span] the CTC log probability of the nearest known word, where the span is an OOV."""
    document, values = shortlist.document, np.full(len(spans.first), np.nan)
    is_oov = np.array([*(word in document.nearest for word in document.spoken), False])
    if len(rows := np.flatnonzero(is_oov[spans.first] & (spans.words == 1))):
        words = [document.nearest[document.spoken[each]] for each in spans.first[rows]]
        spellings = Sounds.from_texts(words, shortlist.pronouncer, 1).spellings
        values[rows] = spans.take(rows).ctc(document, spellings)
    return values


def _name_lifts(document: Document, spans: Spans, differences: Sequence[Difference]) -> Floats:
    """How a name's own words go together is left out: its prior is that of them all."""
    rows, places, spoken = [], [], document.spoken
    low = np.maximum(spans.first - 2, document.first_word[spans.segment])
    high = np.minimum(spans.stop + 1, document.first_word[spans.segment + 1])
    bounds = np.stack([low, spans.first, spans.stop, high], axis=1).tolist()
    for (begin, first, stop, end), each in zip(bounds, differences, strict=True):
        before, after = " ".join(spoken[begin:first]).split(), " ".join(spoken[stop:end]).split()
        rows.append([*before, *each.spoken[:-1], each.spoken[-1] + each.ending, *after])
        places.append((len(before), len(before) + len(each.spoken)))
    offsets, lifts = offsets_of(list(map(len, rows))), document.model.lifts(rows)
    name, following = offsets[:-1] + np.transpose(places)
    sums = np.append(0, np.cumsum(lifts))
    return lifts[name] + sums[offsets[1:]] - sums[following]
