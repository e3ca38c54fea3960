"""How much each name sounds like its span: by edits, by CTC, and over all paths in k2."""

from collections.abc import Sequence

import numpy as np

from onoma.recovery.candidates.block import Block
from onoma.recovery.candidates.shortlist import Pairs, resized
from onoma.recovery.candidates.spans import SpanSounds
from onoma.recovery.candidates.spelling_features import PLURAL
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma.recovery.results import GIVEN
from onoma_kws.languages.spelling import POSSESSIVE, lower, stem
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, code_points
from onoma_kws.search.composition import lattice_scores
from onoma_kws.search.ctc import IMPOSSIBLE, letters_of
from onoma_kws.search.letters import spellings_of
from onoma_kws.search.matching import row_sums
from onoma_kws.search.sounds import ALPHABETS, SoundCosts, Sounds, sound_scores
from onoma_kws.search.variants import Variants, join

_ENDINGS = ("", POSSESSIVE, PLURAL)
_PLURAL_PRIOR = -3.0  # in speech, "navalnys" is far more often a possessive
_RIVAL_LM_WEIGHT = 0.5


def edit_features(heard: SpanSounds, pairs: Pairs, costs: SoundCosts) -> dict[str, Floats]:
    """Scores are counted from that of a perfect match, so that 0 is about the best."""
    features, best, odds = {}, [], []
    by_source = {
        source: sound_scores(pairs.sounds, pairs.name, sounds, pairs.span, costs)
        for source, sounds in heard.sources.items()
    }
    for alphabet in ALPHABETS:
        said, table = pairs.sounds[alphabet], costs[alphabet]
        length = _of_first(said, said.strings.lengths)[pairs.name]
        perfect = _of_first(said, row_sums(said.strings, table.substitute.diagonal()))[pairs.name]
        for source, scores in by_source.items():
            features[f"{source}_{alphabet}"] = scores[alphabet] + perfect
        best.append(np.fmax.reduce([each[alphabet] for each in by_source.values()]) + perfect)
        features[f"{alphabet}_each"], features[f"name_{alphabet}"] = best[-1] / length, length
        own = heard.sources["one_best"][alphabet]
        chance = _of_first(own, row_sums(own.strings, table.chance))[pairs.span]
        odds.append(by_source["one_best"][alphabet] + chance)
        features[f"extra_{alphabet}"] = length - _of_first(own, own.strings.lengths)[pairs.span]
    features["match"] = (np.fmax(*best) + np.fmin(*best)) / 2
    features["best_match"] = np.fmax(*best)
    features["odds"] = (np.fmax(*odds) + np.fmin(*odds)) / 2
    for name, by in (("over_shorter", -1), ("over_longer", 1)):
        features[name] = -np.fmax(*resized(heard, pairs, by, costs)[1].sum(axis=0))
    return features


def _of_first(variants: Variants, by_row: Floats | Ints) -> Floats:
    """[item] the value of its first string; NaN if it has none."""
    values = np.append(by_row, 0)[variants.first_row[:-1]]
    return np.where(np.diff(variants.first_row) > 0, values, np.nan)


def k2_features(
    block: Block, heard: SpanSounds, pairs: Pairs, pronouncer: Pronouncer, costs: SoundCosts
) -> dict[str, Floats]:
    spans = heard.spans.take(pairs.span)
    lattices, phones = [each.lattice for each in block.utterances], pairs.sounds.phones
    where = spans.utterance, spans.start, spans.end
    return lattice_scores(lattices, *where, phones, pairs.name, pronouncer, costs["phones"])


def ctc_features(
    block: Block,
    heard: SpanSounds,
    pairs: Pairs,
    vocabulary: Vocabulary,
    pronouncer: Pronouncer,
    costs: SoundCosts,
) -> tuple[dict[str, Floats], list[str], list[str]]:
    """Return the features, and each pair's rival and likeliest ending. It needs posteriors."""
    spans, span = heard.spans, pairs.span
    spellings = pairs.sounds.spellings.take(pairs.name)
    pair, count = spellings.item, len(spellings.strings)
    pieces = Ragged.concatenate([spellings.strings, code_points(_ENDINGS)])
    is_listed = np.array([name.origin in GIVEN for name in pairs.names])[pairs.name]
    scores = np.full((len(_ENDINGS), len(span)), IMPOSSIBLE)
    for number, ending in enumerate(_ENDINGS):
        rows = np.flatnonzero(is_listed[pair] | (ending != PLURAL))
        sequences = np.stack([rows, np.full(len(rows), count + number)], axis=1).ravel()
        strings = join(pieces, Ragged(sequences, 2 * np.arange(len(rows) + 1)))
        where = spans.first[span[pair[rows]]], spans.stop[span[pair[rows]]]
        prior = _PLURAL_PRIOR * (ending == PLURAL)
        np.maximum.at(scores[number], pair[rows], block.ctc(*where, strings) + prior)
    ctc = scores.max(axis=0)

    used, inverse = np.unique(span, return_inverse=True)
    first, stop = spans.first[used], spans.stop[used]
    rivals, rival_ctc, rival_log_prob = _rivals(block, first, stop, vocabulary)
    own = ["".join(block.spoken[low:high]) for low, high in zip(first, stop, strict=True)]
    own_ctc = block.ctc(first, stop, spellings_of(own))
    best = np.maximum.reduce([own_ctc, rival_ctc, heard.best_ctc[used]])[inverse]
    said = Sounds.from_texts([stem(each) for each in rivals], pronouncer, 1)
    of_rivals = sound_scores(said, np.arange(len(used)), heard.queries, used, costs)
    of_names = sound_scores(pairs.sounds, pairs.name, heard.queries, span, costs)
    leads = [np.clip(of_names[each] - of_rivals[each][inverse], -30, 30) for each in ALPHABETS]
    letters = _of_first(spellings, spellings.strings.lengths)
    features = {
        "ctc": np.minimum(ctc - best, 0),
        "ctc_each": np.minimum(ctc - best, 0) / letters,
        "ctc_over_rival": ctc - rival_ctc[inverse],
        "ctc_over_heard": ctc - own_ctc[inverse],
        "best_ctc": best,
        # A model of word pieces has learnt to spell; one of letters writes by ear.
        "pieces": np.full(len(span), float(letters_of(block.posteriors[0].tokens).longest > 1)),
        "rival_log_prob": rival_log_prob[inverse],
        "match_over_rival": (np.fmax(*leads) + np.fmin(*leads)) / 2,
    }
    endings = [_ENDINGS[each] for each in scores.argmax(axis=0).tolist()]
    return features, [rivals[each] for each in inverse.tolist()], endings


def _rivals(
    block: Block, first: Ints, stop: Ints, vocabulary: Vocabulary
) -> tuple[Sequence[str], Floats, Floats]:
    """For each span the better of its nearest known words and the lattice's words at that time."""
    known = list(block.spoken)
    for one_best, offset in zip(block.one_bests, block.first_word.tolist(), strict=False):
        for index, token in one_best.nearest.items():
            known[offset + index] = token.text
    options = [known[low:high] for low, high in zip(first.tolist(), stop.tolist(), strict=True)]
    utterance = block.utterance[first]
    room = block.room(first, stop, utterance)
    for index, (number, low, high) in enumerate(zip(utterance, *room, strict=True)):
        one_best = block.one_bests[number]
        path = one_best.decoded
        if path is None and not one_best.is_transcript and block.utterances[number].lattice:
            path = one_best.first_pass
        inside = [lower(w.text) for w in path or () if low <= (w.start + w.end) / 2 < high]
        is_known = path is not None and all(word in vocabulary for word in inside)
        options.append(inside if is_known else options[index])
    texts = [" ".join(words) for words in options]
    ctc = block.ctc(np.tile(first, 2), np.tile(stop, 2), spellings_of(texts))
    log_prob = np.array([sum(map(vocabulary.log_prob, text.split())) for text in texts], np.float64)
    better = (ctc + _RIVAL_LM_WEIGHT * log_prob).reshape(2, -1).argmax(axis=0)
    chosen = better * len(first) + np.arange(len(first))
    return [texts[index] for index in chosen.tolist()], ctc[chosen], log_prob[chosen]
