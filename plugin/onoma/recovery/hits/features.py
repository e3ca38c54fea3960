"""The classifier's features, and those that are worked out from others or from the sentence."""

from typing import Literal

import numpy as np

from onoma.recovery.candidates.record import Candidates
from onoma.recovery.priors.sentences import SentenceModel, around
from onoma_kws.languages.spelling import lower
from onoma_kws.runtime.arrays import Floats, offsets_of
from onoma_kws.search.classifier import Feature
from onoma_kws.search.composition import LATTICE_FEATURES

DECODER_FEATURES = ("decoder_agrees", "decoder_oovs", "decoder_doubt", "decoder_added_words")
_AROUND = 12  # words on each side


def _group(name: str, more: str = "", less: str = "", either: str = "") -> list[Feature]:
    """`more` lists the features of which more can only speak for a name, and `less` against."""
    lists: dict[Literal[-1, 0, 1], str] = {1: more, -1: less, 0: either}
    return [Feature(each, name, sign) for sign, text in lists.items() for each in text.split()]


FEATURES = (
    *_group(
        "topic",
        "prior corpus_count prior_match prior_odds posterior_odds company company_share",
        "part",
    ),
    *_group(
        "name",
        either="listed unlisted capitalised name_log_prob in_dictionary like_a_word name_letters "
        "name_phones new_letters kept_words added_words",
    ),
    *_group(
        "letters",
        more="one_best_letters posteriors_letters lattice_letters letters_each similarity "
        "same_initial",
        less="letter_edits inflected",
        either="exact extra_letters",
    ),
    *_group(
        "phones",
        more="one_best_phones posteriors_phones lattice_phones phones_each match best_match odds "
        "match_over_rival",
        either="extra_phones over_shorter over_longer",
    ),
    *LATTICE_FEATURES,
    *_group(
        "acoustics",
        more="ctc ctc_each ctc_over_rival ctc_over_heard",
        either="best_ctc pieces pace acoustic_cost acoustic_cost_before acoustic_cost_after",
    ),
    *_group(
        "recogniser",
        either="surprisal surprisal_beside surprisal_around mean_surprisal rare_words oov_words "
        "capitals fluency fluency_around",
    ),
    *_group("recogniser", either=" ".join(DECODER_FEATURES)),
    *_group(
        "sentence",
        more="name_lift word_before word_after",
        less="heard_rarest heard_commonest heard_in_dictionary heard_corpus_count",
        either="rival_log_prob rival_lift rival_in_sentence heard_words commonest_edge",
    ),
    *_group(
        "document",
        more="elsewhere part_elsewhere mentions beside list_found",
        less="rival rivals rival_elsewhere rival_unlisted",
        either="name_repeats name_odds heard_repeats ally document_words",
    ),
)


def with_sentence_features(candidates: Candidates, model: SentenceModel) -> Candidates:
    """Add how each name and its rival fit their neighbours, and sums that trees cannot form."""
    if not candidates.rows:
        return candidates
    # A neighbour that the posteriors spelt right, such as a first name, is the best context.
    sentences = [
        [
            word.spoken
            if model.knows(word.spoken) or n not in each.nearest
            else each.nearest[n].text
            for n, word in enumerate(each.words)
        ]
        for each in candidates.one_bests
    ]
    asked: dict[tuple[int, int, int, str], int] = {}
    rows = [
        asked.setdefault((each.segment, each.first, each.stop, text), len(asked))
        for each in candidates.rows
        for text in (" ".join(each.spoken) + each.ending, lower(each.rival))
    ]
    _, left, right = model.fits(
        [
            around(sentences[number], first, stop, text.split())
            for number, first, stop, text in asked
        ]
    )
    name_lift, rival_lift = (left + right)[rows].reshape(-1, 2).T
    column = candidates.column
    rival = np.where(
        np.isnan(column("rival_log_prob")), column("heard_log_prob"), column("rival_log_prob")
    )
    in_sentence = rival + np.nan_to_num(rival_lift)
    prior_match = column("prior") + column("match")
    features: dict[str, Floats] = {
        "name_lift": name_lift,
        "rival_lift": rival_lift,
        "rival_in_sentence": in_sentence,
        "prior_match": prior_match,
        "prior_odds": column("prior") + column("odds"),
        "posterior_odds": prior_match + np.nan_to_num(name_lift) / 2 - in_sentence,
        "fluency_around": _fluency_around(candidates, sentences, model),
        "pace": np.log((column("room") + 0.05) / column("name_phones")),
    }
    return candidates.with_features(features)


def _fluency_around(
    candidates: Candidates, sentences: list[list[str]], model: SentenceModel
) -> Floats:
    """The mean lift of the words near each candidate, from their own contexts."""
    lifts = np.append(0, np.cumsum(model.lifts(sentences)))
    segment, first, stop = np.array([each[:3] for each in candidates.rows]).T
    offset, size = offsets_of(list(map(len, sentences)))[segment], len(lifts) - 1
    low, high = np.maximum(offset + first - _AROUND, 0), np.minimum(offset + stop + _AROUND, size)
    return (lifts[high] - lifts[low]) / (high - low)
