"""How a name is written in the place where it was said."""

import re

from onoma.corpus.lexical import is_common_word
from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.candidates.record import Candidate
from onoma.recovery.priors.sentences import SentenceModel
from onoma.recovery.priors.vocabulary import COMMON
from onoma.recovery.results import GIVEN
from onoma_kws.languages.spelling import lower

_A_MENTION = -5.7  # the log probability that a given word is a name that its story says: 1 in 300
_STYLE_WORDS = 3  # that show a transcript to be all in capitals
_PLAIN_WORD = re.compile(r"[\w+#&]+")


def written_form(
    candidate: Candidate, one_best: OneBest, prior: float, is_part: bool, model: SentenceModel
) -> str | None:
    """Return the name with its ending, or None if the words there are no name, and stay."""
    old = " ".join(word.text for word in one_best.words[candidate.first : candidate.stop])
    name, ending, origin = candidate.name, candidate.ending, candidate.origin
    if origin == "unlisted" and not is_common_word(name, model.language):
        name = name.capitalize()
    if name.islower() and old[:1].isupper() and one_best.is_transcript:
        name = name.upper() if old.isupper() else " ".join(map(str.capitalize, name.split()))
    has_own_ending = ending and lower(old).endswith(ending) and not old.isupper()
    new = name + (
        old[-len(ending) :]
        if has_own_ending
        else ending.upper()
        if old.isupper() and name.isupper()
        else ending
    )
    if one_best.is_transcript and origin == "unlisted" and not candidate.new:
        return None
    text = "".join(word.text for word in one_best.words) if one_best.is_transcript else ""
    if text.isupper() and len(one_best.words) >= _STYLE_WORDS:
        new = new.upper()
    if candidate.new or new == old:
        return new

    # The words are right, and only their form is in question.
    if text and not text.islower() and origin != "list":
        return old  # a recogniser that writes capitals has its own house style
    said = _PLAIN_WORD.findall(lower(old))
    if origin not in GIVEN or said != _PLAIN_WORD.findall(lower(new)):
        return new
    if candidate.name.islower() and lower(old) == lower(new):
        return old
    is_common = sum(map(model.vocabulary.log_prob, said)) > min(COMMON, prior + _A_MENTION)
    if is_common or (is_part and not text.islower()) or name.isupper() or origin == "context":
        is_ordinary = all(len(word) < 3 or is_common_word(word, model.language) for word in said)
        return None if is_ordinary else new
    return new
