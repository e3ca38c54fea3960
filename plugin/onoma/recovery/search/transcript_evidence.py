"""What a whole transcript says of a candidate, in place of acoustic scores."""

from collections import Counter

import numpy as np

from onoma.recovery.catalogue.english import english_log_probs
from onoma.recovery.catalogue.known import RARE, key_of, stem
from onoma.recovery.search.hearing import Hearing
from onoma.recovery.search.passage import Passage
from onoma.recovery.search.shortlisting import Shortlist
from onoma.recovery.search.transcript import chance_costs
from onoma_kws.arrays import Floats, Ints
from onoma_kws.spelling import fold

_AROUND = 6  # words on each side
_ODD = -13.0  # the log probability below which a word suggests that the recogniser was lost
_SURE = 0.9


def transcript_evidence(
    passage: Passage, hearing: Hearing, listed: Shortlist, evidence: dict[str, Floats]
) -> dict[str, Floats]:
    first, stop = hearing.spans.first[listed.span], hearing.spans.stop[listed.span]
    over_chance = {
        f"{kind}_over_chance": evidence[kind] + chance_costs(heard)[listed.span]
        for kind, heard in (("phones", hearing.draft.phones), ("letters", hearing.draft.letters))
    }
    added = over_chance | _of_surroundings(passage, hearing, first, stop)
    added |= _of_words(passage, hearing, listed, first, stop)
    return {key: np.round(np.asarray(column, np.float64), 3) for key, column in added.items()}


def _of_surroundings(
    passage: Passage, hearing: Hearing, first: Ints, stop: Ints
) -> dict[str, Floats]:
    """How well the recogniser was doing, nearby and in the whole document."""
    doubt, is_odd = -np.log(np.maximum(passage.confidence, 0.02)), hearing.log_prob < _ODD
    low, high = np.maximum(first - _AROUND, 0), np.minimum(stop + _AROUND, len(doubt))
    doubts, odd = np.append(0, np.cumsum(doubt)), np.append(0, np.cumsum(is_odd))
    return {
        "doubt_before": np.append(doubt, 0)[first - 1],
        "doubt_after": np.append(doubt, 0)[stop],
        "doubt_around": (doubts[high] - doubts[low]) / (high - low),
        "odd_around": odd[high] - odd[stop] + odd[first] - odd[low],
        "odd_in_document": np.full(len(first), 10 * is_odd.mean()),
    }


def _of_words(
    passage: Passage, hearing: Hearing, listed: Shortlist, first: Ints, stop: Ints
) -> dict[str, Floats]:
    """The words that a name adds, and those that it takes away."""
    words = [stem(fold(word)) for word in passage.words]
    names = [tuple(map(stem, key_of(name).split())) for name in listed.names.written]
    sizes = {*map(len, names), *(stop - first).tolist(), 1}
    written = Counter(
        tuple(words[at : at + size]) for size in sizes for at in range(len(words) - size + 1)
    )
    sure = Counter(
        word for word, each in zip(words, passage.confidence > _SURE, strict=True) if each
    )
    name_log_probs = [np.nan_to_num(english_log_probs([name]), nan=RARE).tolist() for name in names]
    log_prob, confidence, rows = hearing.log_prob.tolist(), passage.confidence.tolist(), []
    for number, low, high in zip(listed.name.tolist(), first.tolist(), stop.tolist(), strict=True):
        name, heard = names[number], tuple(words[low:high])
        new = [word for word in name if word not in heard]
        gone = [at for at in range(low, high) if words[at] not in name] or range(low, high)
        rows.append(
            {
                "name_log_prob": sum(name_log_probs[number]),
                "name_rarest": min(name_log_probs[number], default=RARE),
                "name_repeats": written[name],
                "new_repeats": min((written[word,] for word in new or name), default=0),
                "span_repeats": written[heard],
                "gone_repeats": min(sure[words[at]] for at in gone),
                "gone_rarest": min(log_prob[at] for at in gone),
                "gone_commonest": max(log_prob[at] for at in gone),
                "kept_words": len(name) - len(new),
                "inflected": any(_differ_in_ending(word, words[at]) for word in new for at in gone),
                "least_confidence": min(confidence[low:high]),
                "lettered": not "".join(name).replace("'", "").isalpha(),
            }
        )
    columns = {key: np.array([row[key] for row in rows], np.float64) for key in rows[0]}
    return {
        key: np.log1p(each) if key.endswith("repeats") else each for key, each in columns.items()
    }


def _differ_in_ending(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return 3 < len(short) > len(long) - 4 and long.startswith(short)
