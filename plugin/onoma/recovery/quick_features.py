"""The values of `QUICK_FEATURES`, for all of a shortlist at once."""

from collections import Counter
from functools import cache

import numpy as np

from onoma.recovery.document import Document
from onoma.recovery.features import GIVEN_WHOLE, POOL, UNLISTED
from onoma.recovery.priors.pool import RankedPool
from onoma.recovery.priors.vocabulary import VERY_RARE
from onoma.recovery.shortlist import Shortlist
from onoma.recovery.spans import Spans
from onoma_kws.languages.spelling import POSSESSIVE, fold, key_of, stem
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, code_points
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.matching import EditCosts, pair_scores, row_sums
from onoma_kws.search.overlaps import best_overlapping
from onoma_kws.search.sounds import ALPHABETS, Sounds, sound_scores
from onoma_kws.search.variants import Variants, join

_SHARP = 10.0  # a cost of one edit at which a sum over variants is near its best term
_USUAL_WORDS = 50  # added to a document's own in judging its recogniser: a sentence tells little


def quick_features(shortlist: Shortlist, pool: RankedPool | None) -> Candidates:
    """Return the shortlist's candidates with their features.

    The second round also reads `begin` and `finish`, the span's extent; `rarest_word` and
    `heard_text`, which are equal where those are; and `expected_names`. Fitting reads
    `match_per_phone`.
    """
    found, document, paths = shortlist.candidates, shortlist.document, shortlist.paths
    spans, (used, item) = paths.spans.take(found.span), np.unique(found.span, return_inverse=True)
    heard = paths.span_sounds(used)
    values = {name: each[found.keyword] for name, each in _of_names(shortlist, pool).items()}
    values |= _of_sounds(shortlist, heard, item) | _of_spans(document, spans)
    values["begin"], values["finish"] = spans.extent  # type: ignore[assignment]
    values["heard_text"] = paths.text[found.span].astype(float)
    values["heard_repeats"] = np.log(np.bincount(paths.text)[paths.text[found.span]])
    values["expected_names"] = np.full(len(found), shortlist.expected_names)
    values["name_repeats"] = np.log(np.maximum(values.pop("count") + (values["letters"] < -1), 1))
    values["seconds_per_phone"] = np.log(values.pop("seconds") / values["name_phones"])

    # Trees cannot form sums, so Bayes's rule is worked out for them.
    match, chance = (values["letters"] + values["phones"]) / 2, values["chance_odds"]
    rate = np.logaddexp(found["log_prior"] - found["log_words"], values["name_log_prob"])
    words = np.nansum([spans.total(document.log_prob), values["heard_lift"]], axis=0)
    values["match_per_phone"], values["odds"] = match / values["name_phones"], rate + match - words
    other_span = best_overlapping(found.keyword, *spans.extent, found.span, chance)
    values["span_margin"] = np.minimum(chance - other_span, 20)
    if document.posteriors is not None:
        name = spans.ctc(
            document, _with_possessives(shortlist.sounds.spellings.take(found.keyword))
        )
        best = values["ctc_best"] = paths.spans.take(used).ctc(document, heard.spellings)[item]
        values |= {"ctc": np.minimum(name - best, 0), "ctc_odds": rate + name - best - words}
    return found.with_features(values)


def _of_names(shortlist: Shortlist, pool: RankedPool | None) -> dict[str, Floats]:
    """Mentions of a full name and of a surname go together by their rarest word."""
    known, names = shortlist.document.model.vocabulary, shortlist.names
    rarest = [min(key_of(each.written).split() or [""], key=known.log_prob) for each in names]
    counts = Counter(stem(fold(word)) for each in shortlist.document.said for word in each)
    sources = {"unlisted": UNLISTED, "pool": POOL}
    values = {
        "source": [sources.get(each.origin, GIVEN_WHOLE - each.is_part) for each in names],
        "name_log_prob": known.log_probs(rarest),
        "count": [counts[word] for word in rarest],
        "rarest_word": np.unique(rarest, return_inverse=True)[1],
    }
    if pool:
        count, articles, capitalised = pool.statistics(rarest)
        values["corpus_count"] = np.log1p(np.nan_to_num(count))
        values |= {"burstiness": np.log(count / articles), "corpus_capitals": capitalised}
    return {name: np.array(each, float) for name, each in values.items()}


def _of_sounds(shortlist: Shortlist, heard: Sounds, item: Ints) -> dict[str, Floats]:
    said, name, odds = shortlist.sounds, shortlist.candidates.keyword, []
    values = sound_scores(said, name, heard, item, shortlist.costs)
    for alphabet in ALPHABETS:
        costs, ours, theirs = shortlist.costs[alphabet], said[alphabet], heard[alphabet]
        odds.append(
            values[alphabet] + theirs.of_likeliest(row_sums(theirs.strings, costs.chance))[item]
        )
        perfect = ours.of_likeliest(row_sums(ours.strings, costs.substitute.diagonal()))
        # A shorter pronunciation, or an alias, can match better than the likeliest does at best.
        values[alphabet] = np.minimum(values[alphabet] + perfect[name], 0)
    # A name in another script has no phones.
    values["phones"] = np.where(np.isnan(values["phones"]), values["letters"], values["phones"])
    values["chance_odds"] = (np.fmax(*odds) + np.fmin(*odds)) / 2
    for feature, costs in _unit_costs(shortlist.pronouncer.phones).items():
        values[feature] = pair_scores(said.phones, name, heard.phones, item, costs) / -_SHARP
    phones, heard_phones = (v.of_likeliest(v.strings.lengths) for v in (said.phones, heard.phones))
    return values | {"name_phones": phones[name], "extra_phones": phones[name] - heard_phones[item]}


@cache
def _unit_costs(phones: tuple[str, ...]) -> dict[str, EditCosts]:
    every = np.full(len(phones), _SHARP, np.float32)
    consonants = every * np.array([each[0] not in "AEIOUaeiou" for each in phones])
    costs = {"phone_edits": every, "consonant_edits": consonants}
    return {name: EditCosts(np.maximum.outer(c, c) - np.diag(c), c, c) for name, c in costs.items()}


def _of_spans(document: Document, spans: Spans) -> dict[str, Floats]:
    first, last, is_gap = spans.first, np.maximum(spans.stop - 1, spans.first), spans.words == 0
    log_prob, size = np.append(document.log_prob, np.nan), len(document) + _USUAL_WORDS
    by_word = [log_prob[np.minimum(first + n, last)] for n in range(max(spans.words.max(), 1))]
    onward = np.minimum(spans.stop + 1, document.first_word[spans.segment + 1])
    start, end = document.room(spans.segment, spans.first, spans.stop)
    is_timed = np.array([each.is_timed for each in document.one_bests])[spans.segment]
    rare = np.sum((document.log_prob < VERY_RARE) & [" " not in each for each in document.spoken])
    return {
        "heard_rarest": np.where(is_gap, np.nan, np.min(by_word, axis=0)),
        "heard_commonest": np.where(is_gap, np.nan, np.maximum(by_word[0], by_word[-1])),
        "heard_lift": Spans(spans.segment, first, onward, start, end).total(document.lift),
        "capitals": spans.total(document.capitalised) / np.maximum(spans.words, 1),
        "surprisal": spans.total(document.surprisal),
        "acoustic_cost": spans.total(document.acoustic_cost),
        "seconds": np.where(is_timed, np.clip(end - start, 0.05, 3), np.nan),
        # Coarse, since finer figures would tell the classifier which document it is.
        "rare_words": np.full(len(first), np.round(np.log2((rare + 0.25) / size))),
    }


def _with_possessives(spellings: Variants) -> Variants:
    rows = np.arange(len(spellings.strings))
    pieces = Ragged.concatenate([spellings.strings, code_points(["", POSSESSIVE])])
    pairs = np.stack([rows.repeat(2), len(rows) + np.tile([0, 1], len(rows))], axis=1)
    strings = join(pieces, Ragged(pairs.ravel(), 2 * np.arange(len(pairs) + 1)))
    return Variants(strings, spellings.log_prob.repeat(2), 2 * spellings.first_row)
