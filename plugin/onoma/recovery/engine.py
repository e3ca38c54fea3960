"""One document through ranking, search, classification and rescoring, to its edits."""

import datetime
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from onoma.corpus.lexical import word_frequencies
from onoma.first_pass.posterior_decoder import PosteriorDecoder
from onoma.model.store import read_parts
from onoma.names.lists import ListedName, read_names
from onoma.recovery.calibration import Calibration
from onoma.recovery.candidates.one_best import DecodedUtterance, OneBest, first_pass
from onoma.recovery.candidates.record import Candidates
from onoma.recovery.candidates.search import DocumentSearch
from onoma.recovery.hits.closed_transcripts import onto_transcripts
from onoma.recovery.hits.edits import ChosenHit, hypothesis_edits, name_edits
from onoma.recovery.hits.features import with_sentence_features
from onoma.recovery.hits.selection import select
from onoma.recovery.hits.written_form import written_form
from onoma.recovery.options import RecoveryOptions, Sources, Weights
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.listed import NameLists, listed_keywords
from onoma.recovery.priors.pool import RankedPool
from onoma.recovery.priors.sentences import SentenceModel
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma.recovery.rescoring.nbest import NBest, rescore_story
from onoma.recovery.rescoring.splices import splice_hits
from onoma.recovery.results import Hit, Origin, RecoveredDocument, RecoveredSegment
from onoma_kws.errors import OnomaError
from onoma_kws.languages import load_language
from onoma_kws.languages.spelling import key_of
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats
from onoma_kws.transcripts.edits import apply_edits
from onoma_kws.utterance import Token, Utterance

if TYPE_CHECKING:
    from onoma.focusing.model import FocusingModel
    from onoma.names.context import Context

LEAST_REPORTED = 0.02  # the probability from which a rejected hit is listed


@dataclass(frozen=True)
class Hints:
    """What is known of one document before it is heard."""

    date: datetime.date | None = None
    names: Sequence[Keywords] = ()  # sought as well as those of the engine's own sources
    sentences: Sequence[Sequence[str]] = ()  # of its script or slides, spoken and in lower case
    refused: Collection[tuple[str, str]] = ()  # `key_of` some words, and of a name never put there
    ranked: Keywords | None = None  # the pool as ranked already, which spares ranking it again


@dataclass(frozen=True)
class Decided:
    """A document short only of the choice among its hypotheses."""

    candidates: Candidates
    probability: Floats  # [candidate]
    hits: list[list[ChosenHit]]  # [segment], with those just below the threshold
    ordinary: set[int]  # the candidates that are ordinary words, already right
    lists: dict[int, NBest]  # by segment, for all but transcripts

    def words(self, weights: Weights) -> list[str]:
        """Return the document's words under some weights, for scoring."""
        words: list[str] = []
        for segment, one_best in enumerate(self.candidates.one_bests):
            if segment in self.lists:
                words += self.lists[segment].text(self.lists[segment].best(weights))
                continue
            said = [word.spoken for word in one_best.words]
            for hit in reversed(self.hits[segment]):
                if hit.probability >= weights.threshold:
                    said[hit.candidate.first : hit.candidate.stop] = [hit.text]
            words += " ".join(said).split()
        return words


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
        self.pool = RankedPool(sources.model) if sources.model else None
        self.pronouncer = _pronouncer(sources, self.pool)
        if vocabulary is None and self.pool is not None:
            vocabulary = self.pool.sounds.word_ids
        self.vocabulary = Vocabulary(vocabulary, word_frequencies(self.pronouncer.language))
        self.use(
            Calibration.load(sources.calibration) if sources.calibration else Calibration.shipped()
        )
        self._decoders: dict[TokenSet, PosteriorDecoder] = {}
        self.lists = NameLists()
        if sources.names is not None:
            listed = read_names(sources.names, sources.encoding)
            self.lists = NameLists.from_names(listed.names, self.pronouncer, self.vocabulary)
            self.lists.unusable[:] = sorted([*listed.unusable, *self.lists.unusable])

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
        self,
        document: str,
        utterances: Iterable[Utterance],
        hints: Hints = Hints(),
    ) -> RecoveredDocument:
        """Utterances come in the order spoken. Only a few have their posteriors held at once."""
        return self.finish(document, *self.search(document, utterances, hints), hints)

    def search(
        self, document: str, utterances: Iterable[Utterance], hints: Hints
    ) -> tuple[list[Utterance], Candidates]:
        """Return the utterances without their posteriors, and the document's candidates."""
        light: list[Utterance] = []

        def remembered() -> Iterator[Utterance]:
            for each in utterances:
                if self.options.one_best_only:
                    each = replace(each, tokens=first_pass(each), lattice=None, posteriors=None)
                light.append(self.without_posteriors(each))
                is_spelt = each.is_closed and each.posteriors is not None
                tokens = None if is_spelt else each.tokens
                yield replace(light[-1], posteriors=each.posteriors, tokens=tokens)

        lists = [*hints.names, *self.lists.keywords(document)]
        lists.sort(key=lambda each: each.origin != "list")  # the first to hold a name spells it
        model = SentenceModel(self.vocabulary, self.pronouncer.language).adapted(hints.sentences)
        search = DocumentSearch(
            lists,
            self.pool,
            hints.date,
            model,
            self.pronouncer,
            self._costs,
            self.options,
            hints.ranked,
        )
        return light, search.run(remembered())

    def without_posteriors(self, utterance: Utterance) -> Utterance:
        """Return what `finish` needs of it. A model's trigram makes posteriors a word lattice."""
        posteriors, light = utterance.posteriors, replace(utterance, posteriors=None)
        is_decoded = utterance.tokens is None or utterance.is_closed
        is_decoded = is_decoded and self.options.language_model != "none"
        if posteriors is None or not is_decoded or self._focusing is None:
            return light
        if (tokens := posteriors.tokens) not in self._decoders:
            general = self._focusing.general
            self._decoders[tokens] = PosteriorDecoder(tokens, self.vocabulary.words, general)
        decoded = self._decoders[tokens].decode(posteriors, utterance.lattice)
        return DecodedUtterance(**vars(light), decoded=decoded)

    def sentence_model(self, hints: Hints) -> SentenceModel:
        ngram = self._focusing.general if self._focusing else None
        return SentenceModel(self.vocabulary, self.pronouncer.language, ngram).adapted(
            hints.sentences
        )

    def decide(self, utterances: Sequence[Utterance], found: Candidates, hints: Hints) -> Decided:
        model, weights = self.sentence_model(hints), self.weights
        found, probability = self.calibration.rounds.classify(with_sentence_features(found, model))
        sought, found = found.rows, onto_transcripts(found, utterances, model.language)
        for row, each in enumerate(found.rows if hints.refused else ()):
            probability[row] *= (
                key_of(found.heard(each)),
                key_of(each.name + each.ending),
            ) not in hints.refused
        decided = Decided(found, probability, [[] for _ in utterances], set(), {})
        priors, parts = found.column("prior"), found.column("part")
        for segment, rows in select(sought, probability, weights.threshold).items():
            for row in rows:
                each, one_best = found.rows[row], found.one_bests[segment]
                if text := written_form(each, one_best, priors[row], parts[row], model):
                    decided.hits[segment].append(
                        ChosenHit(row, each, text, float(probability[row]))
                    )
                else:
                    decided.ordinary.add(row)
        for number, (utterance, one_best) in enumerate(
            zip(utterances, found.one_bests, strict=True)
        ):
            if not one_best.is_transcript:
                spliced = splice_hits(utterance, one_best, decided.hits[number], weights, model)
                decided.lists[number] = NBest.draw(spliced, self.options.n_best, weights)
        if self.options.language_model != "none" and self._focusing is not None:
            general_only = self.options.language_model == "general"
            for story in map(range, found.stories, [*found.stories[1:], len(utterances)]):
                if lists := [decided.lists[each] for each in story if each in decided.lists]:
                    lists = rescore_story(
                        lists, self._focusing, model, hints.sentences, general_only
                    )
                    decided.lists.update(zip(story, lists, strict=True))
        return decided

    def finish(
        self, document: str, utterances: Sequence[Utterance], found: Candidates, hints: Hints
    ) -> RecoveredDocument:
        """Classify and rescore. The utterances need their lattices, but no posteriors."""
        decided = self.decide(utterances, found, hints)
        segments, accepted = [], dict[int, str]()
        for number, (utterance, one_best) in enumerate(
            zip(utterances, decided.candidates.one_bests, strict=True)
        ):
            segment, hits = self._segment(utterance, one_best, decided, number)
            segments.append(segment)
            accepted |= {hit.row: hit.text for hit in hits}
        rows = {*np.flatnonzero(decided.probability >= LEAST_REPORTED).tolist(), *accepted}
        reported = sorted(rows - decided.ordinary, key=decided.candidates.rows.__getitem__)
        evidence = zip(reported, _evidence(decided.candidates, reported), strict=True)
        return RecoveredDocument(
            document,
            segments,
            [
                _hit(document, utterances, decided, row, accepted.get(row), each)
                for row, each in evidence
            ],
        )

    def _segment(
        self, utterance: Utterance, one_best: OneBest, decided: Decided, number: int
    ) -> tuple[RecoveredSegment, list[ChosenHit]]:
        segment, tokens, lattice = utterance.segment, one_best.first_pass, None
        if one_best.is_transcript:
            hits = [
                each for each in decided.hits[number] if each.probability >= self.weights.threshold
            ]
            edits = sorted(name_edits(segment, one_best, hits), key=lambda e: (e.first, e.stop))
            words = apply_edits(tokens, edits)
        else:
            best = decided.lists[number].best(self.weights)
            words, of_words = decided.lists[number].words(best)
            hits, lattice = list(filter(None, of_words)), decided.lists[number].lattice(best)
            edits = list(hypothesis_edits(segment, tokens, words, of_words))
        before = timed(tokens)
        after = list(before) if one_best.is_transcript and not edits else timed(words)
        return RecoveredSegment(segment, before, after, lattice, utterance.problem, edits), hits

    @cached_property
    def _focusing(self) -> "FocusingModel | None":
        if not (directory := self.sources.model and read_parts(self.sources.model).get("lm")):
            return None
        from onoma.focusing.model import FocusingModel

        return FocusingModel.load(directory)


def timed(tokens: Iterable[Token]) -> list[TimedWord]:
    return [TimedWord(each.text, each.start, each.end, each.confidence) for each in tokens]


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


def _evidence(found: Candidates, rows: list[int]) -> list[dict[str, float]]:
    """The features that each of these candidates has, rounded."""
    table = np.array(list(found.features.values()), np.float64).T[rows].round(2)
    return [
        {name: value for name, value in zip(found.features, values, strict=True) if value == value}
        for values in table.tolist()
    ]


def _hit(
    document: str,
    utterances: Sequence[Utterance],
    decided: Decided,
    row: int,
    text: str | None,
    evidence: dict[str, float],
) -> Hit:
    found, candidate = decided.candidates, decided.candidates.rows[row]
    segment = utterances[candidate.segment].segment
    return Hit(
        document=document,
        segment=segment.id,
        recording=segment.recording,
        start=round(segment.start + candidate.start, 3),
        end=round(segment.start + candidate.end, 3),
        name=text or candidate.name + candidate.ending,
        origin=candidate.origin,
        confidence=round(float(decided.probability[row]), 4),
        accepted=text is not None,
        heard=found.heard(candidate),
        evidence=evidence,
    )
