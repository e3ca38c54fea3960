"""What the classifier knows of a candidate. Logs are natural, and absent evidence is NaN."""

from onoma_kws.search.classifier import Feature
from onoma_kws.search.composition import LATTICE_RATIO

# The values of `source`.
UNLISTED, POOL, PART, GIVEN_WHOLE = range(4)

# Those of every candidate, which are computed over whole arrays.
QUICK_FEATURES = (
    Feature("log_prior", "The log probability that a story says the name.", 1),
    Feature("log_words", "The log of the number of words in which it is sought."),
    Feature(
        "source", "The recogniser's spelling, the pool, a word of a given name, or all of one."
    ),
    Feature("name_log_prob", "The log probability of its rarest word in the language."),
    Feature("name_repeats", "The log of how often the one-best has that word in other places."),
    Feature("corpus_count", "The log of how often the model's corpus has that word."),
    Feature("burstiness", "The log of its mentions in each article there that has it."),
    Feature("corpus_capitals", "The share of those mentions that are capitalised."),
    Feature("name_phones", "The number of its phones."),
    Feature("phones", "log P(the phones heard | name), less that of a perfect match.", 1),
    Feature("phone_edits", "The fewest edits between its phones and those heard.", -1),
    Feature("consonant_edits", "The same, where vowels count for nothing.", -1),
    Feature("extra_phones", "Its phones less those heard."),
    Feature("chance_odds", "The log ratio of the match to chance, in letters and phones.", 1),
    Feature("span_margin", "That ratio less the name's best at an overlapping span.", 1),
    Feature("odds", "The name's log rate and match, less the words' log probability.", 1),
    Feature("ctc_odds", "The same, with the CTC log likelihood ratio as the match.", 1),
    Feature("ctc", "The name's CTC log probability, less that of the best spelling there.", 1),
    Feature("ctc_best", "The CTC log probability of that best spelling."),
    Feature("heard_rarest", "The log probability of the span's rarest word."),
    Feature("heard_commonest", "That of the commoner of its first word and its last."),
    Feature("heard_lift", "What context adds to their log probability and the next word's."),
    Feature("heard_repeats", "The log of how often the document has just those words."),
    Feature("capitals", "Their mean: 1 for a capitalised word, 2 for one in capitals."),
    Feature("surprisal", "Minus the log of the recogniser's confidence in them."),
    Feature("acoustic_cost", "How much worse they fit their audio than other words do."),
    Feature("seconds_per_phone", "The log of the time between their neighbours, for each phone."),
    Feature("rare_words", "The log share of the document's words that are not in the language."),
)
# These compare the words that would go with the name's that would come.
WORD_FEATURES = (
    Feature("similarity", "One less their edit distance in letters over the longer length.", 1),
    Feature("edge_similarity", "Where each has several words, that of the less alike end.", 1),
    Feature("added_ending", "The letters heard after the name, whose own last may differ.", -1),
    Feature("extra_letters", "The letters that would go, less those that would come."),
    Feature("kept_words", "How many of the name's words were heard as they are."),
    Feature("gone_log_prob", "The log probability of the rarest word that would go.", -1),
    Feature("gone_in_lexicon", "Whether the pronouncing lexicon has all that would go.", -1),
    Feature("gone_are_words", "Whether those are all ordinary words, and no names."),
    Feature("new_log_prob", "The log probability of the rarest word that would come."),
)
# Those of the candidates that the quick ones make plausible.
SLOW_FEATURES = (
    *WORD_FEATURES,
    Feature("heard_spelling", "The log probability of each letter heard, as a word's spelling."),
    Feature("name_lift", "What context adds to its first word, and to the word after it.", 1),
    Feature("known_ctc", "Like `ctc`, of the known word that would be written for an OOV.", -1),
    LATTICE_RATIO,
)
DOCUMENT_FEATURES = (
    Feature("first_round", "The first round's log odds.", 1),
    Feature("other_mentions", "The log of the name's expected mentions in other words.", 1),
    Feature("rival", "The first round's probability of the best other name in the place.", -1),
    Feature(
        "names_written", "The log ratio of the given names heard rightly to those expected.", 1
    ),
)
FEATURES = (*QUICK_FEATURES, *SLOW_FEATURES, *DOCUMENT_FEATURES)
