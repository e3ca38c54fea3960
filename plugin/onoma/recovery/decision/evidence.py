"""The kinds of evidence, and how much each speaks for or against a candidate."""

import numpy as np

from onoma.recovery.decision.network import Network
from onoma_kws.arrays import Floats

EVIDENCE = {
    "topic": ("prior", "corpus_count"),
    "letters": (
        "letters",
        "letters_each",
        "lattice_letters",
        "lattice_letters_each",
        "letters_over_rival",
        "letters_over_chance",
    ),
    "phones": (
        "phones",
        "phones_each",
        "lattice_phones",
        "lattice_phones_each",
        "phones_over_rival",
        "phones_over_chance",
    ),
    "acoustics": (
        *("ctc", "ctc_each", "ctc_over_rival", "best_ctc", "doubt"),
        *("misfit", "misfit_before", "misfit_after"),
    ),
    "sentence": (
        *("heard_log_prob", "rival_log_prob", "commonest_edge", "word_before", "word_after"),
        *("name_after_left", "right_after_name", "rival_after_left", "right_after_rival"),
    ),
    "document": (
        *("elsewhere", "part_elsewhere", "mentions", "rival_elsewhere"),
        *("heard_repeats", "beside", "name_repeats", "new_repeats", "span_repeats", "gone_repeats"),
    ),
}


def contributions(network: Network, evidence: dict[str, Floats], row: int) -> dict[str, float]:
    """By kind, the log odds that a candidate gains over one with average evidence of that kind."""
    own = {key: column[[row]] for key, column in evidence.items()}
    average = network.average_evidence()
    gains = {}
    for kind, inputs in EVIDENCE.items():
        if usual := {key: np.array([average[key]]) for key in inputs if key in average}:
            gains[kind] = float((network.log_odds(own) - network.log_odds(own | usual))[0])
    return gains
