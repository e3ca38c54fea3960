"""The classifier's features, and those that are worked out from others or from the sentence."""

from typing import Literal

import numpy as np

from onoma.recovery.candidates.record import Candidates
from onoma.recovery.priors.sentences import SentenceModel, around
from onoma_kws.arrays import Floats
from onoma_kws.search.classifier import Feature
from onoma_kws.search.composition import LATTICE_FEATURES
from onoma_kws.spelling import lower


def _group(name: str, more: str = "", less: str = "", either: str = "") -> list[Feature]:
    """`more` lists the features of which more can only speak for a name, and `less` against."""
    lists: dict[Literal[-1, 0, 1], str] = {1: more, -1: less, 0: either}
    return [Feature(each, name, sign) for sign, text in lists.items() for each in text.split()]


FEATURES = (
    *_group("topic", "prior corpus_count prior_match prior_odds posterior_odds", "part"),
    *_group(
        "name",
        more="like_a_word name_letters name_phones new_letters",
        either="listed unlisted capitalised name_log_prob in_dictionary kept_words",
    ),
    *_group(
        "letters",
        more="one_best_letters posteriors_letters lattice_letters letters_each similarity exact "
        "same_initial",
        less="letter_edits inflected",
        either="extra_letters",
    ),
    *_group(
        "phones",
        more="one_best_phones posteriors_phones lattice_phones phones_each match best_match odds "
        "match_over_rival",
        either="extra_phones",
    ),
    *LATTICE_FEATURES,
    *_group(
        "acoustics",
        more="ctc ctc_each ctc_over_rival ctc_over_heard acoustic_cost acoustic_cost_before "
        "acoustic_cost_after",
        either="best_ctc pieces pace",
    ),
    *_group(
        "recogniser",
        more="capitals",
        either="surprisal surprisal_beside surprisal_around mean_surprisal rare_words oov_words",
    ),
    *_group(
        "sentence",
        more="name_lift word_before word_after",
        less="heard_rarest heard_commonest heard_in_dictionary heard_corpus_count rival_log_prob "
        "rival_lift rival_in_sentence",
        either="heard_words commonest_edge",
    ),
    *_group(
        "document",
        more="name_repeats elsewhere part_elsewhere mentions beside ally list_found",
        less="rival rivals rival_elsewhere rival_unlisted",
        either="heard_repeats document_words",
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
        "pace": np.log((column("room") + 0.05) / column("name_phones")),
    }
    return candidates.with_features(features)
