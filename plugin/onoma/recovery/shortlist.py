"""Which names are worth describing at which spans.

A name is kept where its rate in the document, times the chance of the edits that it takes, comes
near the probability of the words that were heard. recipes/defaults reports what this rule finds and
what it costs.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from onoma.ranking.windows import MAX_WORDS as STORY_WORDS
from onoma.recovery.document import Document
from onoma.recovery.priors.keywords import Keywords, Name
from onoma.recovery.results import GIVEN
from onoma.recovery.spans import Paths
from onoma_kws.languages.spelling import key_of, stem
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.shortlist import Limits, WeightedIndex
from onoma_kws.search.sounds import SoundCosts, SoundIndex, Sounds

# All were chosen on dev, and are in nats.
_MARGIN = 6.0  # by which a name may fall short of the words
_SHARE = 0.5  # of the words' log probability, and of the log of their number, that counts
_FURTHER_WORD = 2.5  # that each word after the first adds: the recogniser has chosen them all
_UNSURE = 4.0  # off a word's log probability, for each nat of its surprisal or acoustic cost
_LIMITS = Limits(most_cost=13.0, keep=4, beam=5.0)
# A closed vocabulary covers a long name with a short word that fits the audio badly. Unless
# posteriors tell what was lost, such words are also matched with cheaper deletions.
_BAD_FIT, _DELETION_SHARE, _BAD_FIT_LIMITS = 1.0, 0.3, Limits(most_cost=13.0, keep=6, beam=4.0)
_UNLISTED_PRIOR = -12.0
_USUAL_LIFT = 2.0  # what context adds to a word, for a path whose context is not looked up

_Matches = tuple[Keywords, Ints, Ints, int]  # paths, their items, and how many words were searched


@dataclass(frozen=True)
class Shortlist:
    """A document's candidates, and all that their features are worked out from."""

    document: Document
    paths: Paths
    pronouncer: Pronouncer
    costs: SoundCosts
    names: list[Name]
    sounds: Sounds  # [name]
    expected_names: float  # of those that the user gave, going by their priors
    candidates: Candidates  # of `names` at `paths.spans`, with `log_prior` and `log_words`

    @staticmethod
    def search(
        document: Document,
        sought: Iterable[tuple[Keywords, range]],
        unlisted: bool,
        pronouncer: Pronouncer,
        costs: SoundCosts,
    ) -> "Shortlist":
        """Find the names that sound near each span of a document that has words.

        Args:
            sought: sets of names, each with the segments in which it is sought. Where two sets
                hold one name, the first gives its written form, and the higher prior counts.
            unlisted: whether an OOV that was spelt is a name too.
        """
        paths, numbers, expected = Paths.from_document(document, pronouncer), dict[str, int](), 0.0
        names, sounds, columns = list[Name](), [], []
        for keywords, path, item, words in _matches(document, paths, sought, unlisted, costs):
            items, inverse = np.unique(item, return_inverse=True)
            own, fresh = [], []
            for each in items.tolist():
                own.append(numbers.setdefault(key_of(keywords.written[each]), len(names)))
                if own[-1] == len(names):
                    names.append(keywords.name(each))
                    fresh.append(each)
            sounds.append(keywords.index.index.sounds.take(np.array(fresh, np.int64)))
            expected += keywords.expected_names if keywords.origin in GIVEN else 0.0
            name, prior = np.array(own, np.int64)[inverse], keywords.index.priors[item]
            columns.append((name, paths.span[path], prior, np.full(len(path), np.log1p(words))))
        name, span, prior, log_words = map(np.concatenate, zip(*columns, strict=True))
        order = np.argsort(-prior, kind="stable")
        best = order[np.unique((span * len(names) + name)[order], return_index=True)[1]]
        found = Candidates(name, span, {"log_prior": prior, "log_words": log_words}).take(best)
        return Shortlist(
            document, paths, pronouncer, costs, names, Sounds.concatenate(sounds), expected, found
        )


def _matches(
    document: Document,
    paths: Paths,
    sought: Iterable[tuple[Keywords, range]],
    unlisted: bool,
    costs: SoundCosts,
) -> Iterator[_Matches]:
    bar, segment = _bars(document, paths), paths.spans.segment[paths.span]
    fits_badly = (paths.spans.total(document.acoustic_cost) > _BAD_FIT) & (paths.spans.words <= 2)
    fits_badly = fits_badly[paths.span] & (document.posteriors is None)
    lenient = {name: replace(c, delete=c.delete * _DELETION_SHARE) for name, c in costs.items()}
    for keywords, among in sought:
        words = document.first_word[among.stop] - document.first_word[among.start]
        least = bar + _SHARE * np.log1p(min(words, STORY_WORDS))
        # A short list of short names has nothing to say of most paths.
        is_near = (least < keywords.highest_prior) & (
            paths.letters <= 1.5 * keywords.most_letters + 3
        )
        asked = np.flatnonzero(is_near & (segment >= among.start) & (segment < among.stop))
        path, item = _near(keywords, paths, asked, least, _LIMITS, costs)
        if len(asked := asked[fits_badly[asked]]):
            more = _near(keywords, paths, asked, least, _BAD_FIT_LIMITS, lenient)
            path, item = np.concatenate([(path, item), more], axis=1)
        yield keywords, path, item, words

    known, first = document.model.vocabulary, paths.words.values[paths.words.offsets[:-1]]
    is_new = [len(w) > 1 and " " not in w and w == stem(w) and w not in known for w in paths.texts]
    path = np.flatnonzero((paths.words.lengths == 1) & np.array(is_new)[first] & unlisted)
    used, item = np.unique(first[path], return_inverse=True)
    index = WeightedIndex(
        SoundIndex.from_sounds(paths.word_sounds.take(used)), np.full(len(used), _UNLISTED_PRIOR)
    )
    yield (
        Keywords("unlisted", [paths.texts[each] for each in used], index),
        path,
        item,
        len(document),
    )


def _near(
    keywords: Keywords, paths: Paths, asked: Ints, least: Floats, limits: Limits, costs: SoundCosts
) -> tuple[Ints, Ints]:
    path, item, _ = keywords.index.shortlist(paths.sounds(asked), least[asked], limits, costs)
    return asked[path], item


def _bars(document: Document, paths: Paths) -> Floats:
    """[path] what a name's log rate less its cost must reach."""
    spans, words = paths.spans, paths.words
    unsure = np.nansum([document.surprisal, document.acoustic_cost], axis=0)
    own = spans.total(document.log_prob + np.nan_to_num(document.lift) - _UNSURE * unsure)
    log_probs = document.model.vocabulary.log_probs(paths.texts)[words.values]
    other = np.add.reduceat(log_probs + _USUAL_LIFT, words.offsets[:-1]) - _USUAL_LIFT
    further = np.maximum(words.lengths, spans.words[paths.span]) - 1
    return _SHARE * np.fmin(own[paths.span], other) + _FURTHER_WORD * further - _MARGIN
