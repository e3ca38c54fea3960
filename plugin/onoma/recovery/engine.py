"""One document through ranking, search, classification and rescoring, to its edits."""

import datetime
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from onoma.corpus.lexical import word_frequencies
from onoma.first_pass.posterior_decoder import PosteriorDecoder, unigram_model
from onoma.model.store import read_model
from onoma.names.lists import ListedName
from onoma.ranking.windows import story_windows
from onoma.recovery.calibration import Calibration
from onoma.recovery.document import Document, OneBest
from onoma.recovery.edits import NamedTokens, edits_of, named_tokens, with_names
from onoma.recovery.features import FEATURES
from onoma.recovery.options import RecoveryOptions, Sources, Weights
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.list_files import read_lists
from onoma.recovery.priors.listed import NameLists, listed_keywords
from onoma.recovery.priors.pool import RankedPool
from onoma.recovery.priors.sentences import SentenceModel
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma.recovery.quick_features import quick_features
from onoma.recovery.rescoring import NBest, rescore_story
from onoma.recovery.results import Hit, Origin, RecoveredDocument, RecoveredSegment
from onoma.recovery.selection import Classified, select
from onoma.recovery.shortlist import Shortlist
from onoma.recovery.written_form import Written, written_form
from onoma_kws.errors import OnomaError
from onoma_kws.languages import load_language
from onoma_kws.languages.spelling import key_of, lower
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search.candidates import Candidates
from onoma_kws.transcripts.edits import apply_edits
from onoma_kws.utterance import Utterance, timed_words

if TYPE_CHECKING:
    from onoma.focusing.model import FocusingModel
    from onoma.names.context import Context

LEAST_REPORTED = 0.02  # the probability from which a rejected hit is listed


@dataclass(frozen=True)
class Hints:
    """What is known of one document before it is searched."""

    date: datetime.date | None = None
    names: Sequence[Keywords] = ()  # sought as well as those of the engine's own sources
    sentences: Sequence[Sequence[str]] = ()  # of its script or slides, spoken and in lower case
    refused: Collection[tuple[str, str]] = ()  # `key_of` some words, and of a name never put there


@dataclass(frozen=True)
class Decision:
    """A document with its names chosen, and the n-best lists of the segments that have any."""

    document: Document
    accepted: Sequence[Written]
    names: dict[int, list[NamedTokens]]  # by segment
    lists: dict[int, NBest]

    def segments(self, weights: Weights) -> Iterator[RecoveredSegment]:
        """Yield each segment with its best hypothesis under some weights."""
        for number, one_best in enumerate(self.document.one_bests):
            before, lattice, n_best = one_best.first_pass, None, self.lists.get(number)
            if n_best is None:
                hypothesis = with_names(one_best.tokens, self.names.get(number, ()))
                edits = list(edits_of(one_best, hypothesis)) if number in self.names else []
                after = apply_edits(before, edits)
            else:
                best = n_best.best(weights)
                hypothesis, lattice = n_best.hypothesis(best), n_best.lattice(best)
                edits, after = (
                    list(edits_of(one_best, hypothesis)),
                    [each for each, _ in hypothesis],
                )
            words = timed_words(before), timed_words(after)
            yield RecoveredSegment(one_best.segment, *words, lattice, one_best.problem, edits)


class Engine:
    """Loads its sources once, and then recovers any number of documents, from any thread.

    Args:
        vocabulary: the recogniser's words; by default, those that the model was trained for.
    """

    def __init__(
        self,
        sources: Sources,
        options: RecoveryOptions | None = None,
        vocabulary: Collection[str] | None = None,
    ) -> None:
        self.sources, self.options = sources, options or RecoveryOptions()
        self.pool, self._focusing = _load(sources.model)
        self.pronouncer = _pronouncer(sources, self.pool)
        if vocabulary is None and self.pool is not None:
            vocabulary = self.pool.sounds.word_ids
        self.vocabulary = Vocabulary(vocabulary, word_frequencies(self.pronouncer.language))
        self.use(
            Calibration.load(sources.calibration) if sources.calibration else Calibration.shipped()
        )
        self._decoder = cache(self._new_decoder)
        self.lists = NameLists()
        if (names := sources.names) is not None:
            paths = [names] if isinstance(names, Path) else names
            self.lists = read_lists(paths, sources.encoding, self.pronouncer, self.vocabulary)

    def use(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self._costs = calibration.confusions.costs(self.pronouncer.phones)

    @property
    def weights(self) -> Weights:
        fitted = self.calibration.weights
        return replace(fitted, threshold=self.options.threshold or fitted.threshold)

    def keywords(
        self, names: Sequence[ListedName], unit_odds: float, origin: Origin = "list"
    ) -> Keywords:
        """Index names for `Hints`. A story says one of weight 1 with odds `unit_odds`."""
        return listed_keywords(names, unit_odds, self.pronouncer, self.vocabulary, [], origin)

    def with_context(self, hints: Hints, context: "Context", document: str | None) -> Hints:
        """Add the names and the text of a document's script or slides."""
        names = [self.keywords(each, 1.0, "context") for each in [context.names(document)] if each]
        return replace(hints, names=[*hints.names, *names], sentences=context.sentences(document))

    def recover(
        self, document: str, utterances: Iterable[Utterance], hints: Hints = Hints()
    ) -> RecoveredDocument:
        """Return a document's words, edits and hits.

        Args:
            document: the id by which the lists know it.
            utterances: in the order spoken. They are read once, one at a time.
        """
        read = self.read(utterances)
        found = self.classify(self.search(document, read, hints), hints)
        decision = self.decide(read, found, self.weights.threshold, hints)
        accepted = {id(each.hit) for each in decision.accepted}
        reported = (
            each for each in found if each.probability >= LEAST_REPORTED or id(each) in accepted
        )
        forms = filter(None, (written_form(each, read) for each in reported))
        hits = [_hit(document, read, each, id(each.hit) in accepted) for each in forms]
        return RecoveredDocument(document, list(decision.segments(self.weights)), hits)

    def read(self, utterances: Iterable[Utterance]) -> Document:
        """Return the one-bests in which names are sought. Posteriors are decoded first."""
        ngram = self._focusing.general if self._focusing else None
        model = SentenceModel(self.vocabulary, self.pronouncer.language, ngram)
        one_bests = [OneBest.from_utterance(each, self._hypotheses(each)) for each in utterances]
        decoded = (each.hypotheses for each in one_bests if self._is_decoded(each))
        words = {lower(word) for each in filter(None, decoded) for word in each.words[1:]}
        oovs = sorted(word for word in words if word not in self.vocabulary)
        return Document(one_bests, model, self.vocabulary.nearest(oovs, self._costs["letters"]))

    def _is_decoded(self, one_best: OneBest) -> bool:
        return bool(one_best.posteriors and self.vocabulary.words)

    def _hypotheses(self, utterance: Utterance) -> Lattice | None:
        lattice, posteriors = utterance.lattice, utterance.posteriors
        if utterance.names_only:
            return None
        if posteriors is not None and self.vocabulary.words:
            lattice = self._decoder(posteriors.tokens).decode(posteriors, lattice)
        return lattice if lattice and lattice.num_arcs else None

    def _new_decoder(self, tokens: TokenSet) -> PosteriorDecoder:
        words = self.vocabulary.words
        if self._focusing is None or self.options.language_model == "none":
            return PosteriorDecoder(
                tokens, words, unigram_model(words, self.vocabulary.log_probs(words))
            )
        return PosteriorDecoder(tokens, words, self._focusing.general)

    def search(self, document: str, read: Document, hints: Hints) -> Shortlist | None:
        """Rank and shortlist the names. The result is None if there is no candidate."""
        if not len(read):
            return None
        lists = [*hints.names, *self.lists.keywords(document)]
        lists.sort(key=lambda each: each.origin != "list")  # the first to hold a name spells it
        sought = chain(
            ((each, range(len(read.one_bests))) for each in lists), self._ranked(read, hints)
        )
        found = Shortlist.search(read, sought, self.options.unlisted, self.pronouncer, self._costs)
        return found if len(found.candidates) else None

    def _ranked(self, read: Document, hints: Hints) -> Iterator[tuple[Keywords, range]]:
        if self.pool is not None and self.options.top_n != 0:
            for story in _stories(read):
                counts = Counter(chain.from_iterable(read.said[story.start : story.stop]))
                yield self.pool.keywords(counts, hints.date, self.options.top_n), story

    def classify(self, shortlist: Shortlist | None, hints: Hints) -> list[Classified]:
        """Return the candidates that are likely enough to report or to write, in spoken order."""
        if shortlist is None:
            return []
        found = quick_features(shortlist, self.pool)
        found, differences = self.calibration.rounds.classify(shortlist, found)
        rows = np.flatnonzero(found["probability"] >= min(LEAST_REPORTED, self.weights.threshold))
        found, spans = found.take(rows), shortlist.paths.spans.take(found.span[rows])
        classified = map(
            Classified,
            *(column.tolist() for column in vars(spans).values()),
            (shortlist.names[each] for each in found.keyword),
            (differences[each] for each in rows),
            found["probability"].tolist(),
            _evidence(found),
        )
        return [each for each in classified if not _is_refused(each, shortlist.document, hints)]

    def decide(
        self, read: Document, found: Sequence[Classified], threshold: float, hints: Hints
    ) -> Decision:
        """Write the names that reach a threshold, and rescore the words around them."""
        accepted = list(
            filter(None, (written_form(each, read) for each in select(found, threshold)))
        )
        by_segment = groupby(accepted, lambda each: each.hit.segment)
        names = {number: named_tokens(list(each), read) for number, each in by_segment}
        lists = {
            number: NBest.draw(lattice, names.get(number, ()), is_decoded, self.options.n_best)
            for number, lattice, is_decoded in self._in_vocabulary(read)
        }
        if lists and self.options.language_model != "none":
            general_only = self.options.language_model == "general"
            for story in _stories(read):
                if held := {each: lists[each] for each in story if each in lists}:
                    scored = rescore_story(
                        [*held.values()], self._focusing, read.model, hints.sentences, general_only
                    )
                    lists.update(zip(held, scored, strict=True))
        return Decision(read, accepted, names, lists)

    def _in_vocabulary(self, read: Document) -> Iterator[tuple[int, Lattice, bool]]:
        """Each OOV of a decoded lattice gives way to a known word: only a hit writes a new one."""
        nearest = {word.upper(): each.upper() for word, each in read.nearest.items()}
        nearest |= read.nearest
        for number, one_best in enumerate(read.one_bests):
            if (lattice := one_best.hypotheses) and self._is_decoded(one_best):
                words = [nearest.get(word, word) for word in lattice.words]
                yield number, replace(lattice, words=words), True
            elif lattice:
                yield number, lattice, False


def _load(model: Path | None) -> tuple[RankedPool | None, "FocusingModel | None"]:
    if model is None:
        return None, None
    from onoma.focusing.model import FocusingModel

    def load(parts: dict[str, Path]) -> tuple[RankedPool, FocusingModel | None]:
        return RankedPool(model, parts), FocusingModel.load(parts["lm"]) if "lm" in parts else None

    return read_model(model, load)


def _is_refused(hit: Classified, document: Document, hints: Hints) -> bool:
    heard, name = document.text(hit.first, hit.stop), hit.name.written + hit.difference.ending
    return bool(hints.refused) and (key_of(heard), key_of(name)) in hints.refused


def _stories(document: Document) -> list[range]:
    return story_windows(list(map(Counter, document.said)))


def _pronouncer(sources: Sources, pool: RankedPool | None) -> Pronouncer:
    language = load_language(sources.language or "en").code
    if pool is None:
        lexicon = sources.lexicon
        return (
            Pronouncer.from_lexicon(lexicon, language)
            if lexicon
            else Pronouncer.for_language(language)
        )
    if sources.language and pool.sounds.pronouncer.language != language:
        raise OnomaError(
            f"{sources.model} pronounces names in {pool.sounds.pronouncer.language}; "
            f"train one with --language {language}"
        )
    return pool.sounds.pronouncer


def _evidence(found: Candidates) -> Iterator[dict[str, float]]:
    """The features that each candidate has, rounded."""
    names = [each.name for each in FEATURES if each.name in found.features]
    for values in np.array([found[name] for name in names], float).T.round(2).tolist():
        yield {name: value for name, value in zip(names, values, strict=True) if value == value}


def _hit(document: str, read: Document, written: Written, accepted: bool) -> Hit:
    hit, segment = written.hit, read.one_bests[written.hit.segment].segment
    name = read.text(hit.first, written.first), written.text, read.text(written.stop, hit.stop)
    return Hit(
        document=document,
        segment=segment.id,
        recording=segment.recording,
        start=round(segment.start + hit.start, 3),
        end=round(segment.start + hit.end, 3),
        name=" ".join(name).strip(),
        origin=hit.name.origin,
        confidence=round(hit.probability, 4),
        accepted=accepted,
        heard=read.text(hit.first, hit.stop),
        evidence=hit.features,
    )
