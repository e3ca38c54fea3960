"""Each condition's documents: the recogniser's output, the reference and the list."""

import csv
import datetime
import json
import random
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
from recipes.defaults.conditions import Condition
from recipes.defaults.hidden_words import decode_dev
from recipes.defaults.simulation import capitalised_runs, decoys, mishear, respell

from onoma.corpus.lexical import word_frequencies
from onoma.corpus.storage import load_pool
from onoma.model.store import read_parts
from onoma.names.context import Context, read_context
from onoma.recovery.candidates.one_best import first_pass
from onoma.recovery.candidates.words import split_words
from onoma.recovery.priors.vocabulary import RARE, Vocabulary
from onoma.scoring.references import read_references
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.formats.ctm import ctm_lines
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.languages.spelling import fold, stem
from onoma_kws.lattice.paths import best_words
from onoma_kws.speech.sources import open_speech
from onoma_kws.transcripts.memory import parse_transcript
from onoma_kws.utterance import Utterance

ACOUSTIC_MODELS, EARNINGS = ("parakeet", "wav2vec2"), ("librispeech", "rev")
_COMMON_NAME = -11.0  # a log probability
_ARTICLES, _ARTICLE_WORDS, _SENTENCES_AN_ARTICLE = 80, 600, 8


@dataclass(frozen=True)
class Sample:
    story: str
    utterances: Sequence[Utterance]
    reference: Sequence[str]
    oov_names: Sequence[str] = ()
    all_names: Sequence[str] = ()
    date: datetime.date | None = None


@dataclass(frozen=True)
class Dev:
    data: Path
    model: Path  # trained on the recent text
    whisper: Path  # a folder of transcripts for each of Whisper's conditions
    earnings: Path  # the tuning calls, from recipes/earnings21/prepare.py
    work: Path

    @cached_property
    def vocabulary(self) -> Vocabulary:
        words = read_vocabulary(self.data / "news-en/vocabulary.txt")
        return Vocabulary(words, word_frequencies("en"))

    @cached_property
    def gazetteer(self) -> list[str]:
        """Names in lower case: the pool's, and the known ones that NPR writes."""
        pool = load_pool(read_parts(self.model)["corpus"])
        rare = (pool.words[each] for each in np.flatnonzero(pool.capitalised > 0.8).tolist())
        known = (
            w.lower()
            for each in self._articles
            for run in capitalised_runs(each["text"])
            for w in run.split()
        )
        return sorted(word for word in {*rare, *known} if word.isalpha() and word.isascii())

    @cached_property
    def stories(self) -> list[dict]:
        return [json.loads(line) for _, line in read_lines(self.data / "voa/dev/stories.jsonl")]

    @cached_property
    def _articles(self) -> list[dict]:
        return [json.loads(line) for _, line in read_lines(self.data / "news-en/npr-dev.jsonl.xz")]

    @cached_property
    def distractors(self) -> list[str]:
        return [line for _, line in read_lines(self.data / "earnings21/distractor_list.txt")]

    @cached_property
    def contexts(self) -> Context:
        return read_context(self.earnings / "contexts", "en", None, [*self.calls])

    @cached_property
    def calls(self) -> dict[str, Sequence[str]]:
        return {each.id: each.words for each in read_references(self.earnings / "text")}

    def samples(self, condition: Condition) -> Iterator[Sample]:
        """Yield whole documents, or for a short condition their segments."""
        source = {"npr": self._npr, **dict.fromkeys(EARNINGS, self._calls)}
        draw = random.Random(condition.name)
        for each in source.get(condition.recogniser, self._voa)(condition, draw):
            if condition.respelt:
                each = _respelt(each, self.vocabulary, draw)
            if condition.bare:
                each = replace(each, utterances=_bare(each.utterances, draw))
            yield from (
                _segments(each, draw)
                if condition.short and condition.recogniser != "npr"
                else [each]
            )

    def names(self, condition: Condition, sample: Sample) -> list[str]:
        """Return a document's own list. It is empty where all share `shared_names`."""
        draw = random.Random(f"{condition.name} {sample.story} {len(sample.reference)}")
        own = {"true": sample.oov_names, "full": sample.all_names}.get(condition.listed, ())
        others = [
            *map(
                str.capitalize,
                draw.sample(self.gazetteer, draw.choice((0, 0, 1, 3, 30)) * bool(own)),
            )
        ]
        if condition.decoys:
            words = [w.text for u in sample.utterances for w in split_words(first_pass(u), "en")]
            said, count = (
                set(map(stem, sample.reference)),
                condition.decoys * draw.choice((1, 2, 4)),
            )
            # With no confidence to go by, a rare name beside a listed one is taken for a mistake.
            least = _COMMON_NAME if condition.bare else RARE
            others += decoys(words, said, self.gazetteer, self.vocabulary, count, least, draw)
        return [*own, *others]

    def shared_names(self, condition: Condition, samples: Sequence[Sample]) -> list[str]:
        if condition.listed not in ("long", "unsaid"):
            return []
        if condition.recogniser in EARNINGS:
            return self.distractors
        said, draw = (
            {stem(w) for each in samples for w in each.reference},
            random.Random(condition.name),
        )
        unsaid = [each.capitalize() for each in self.gazetteer if each not in said]
        others = draw.sample(unsaid, condition.others)
        others[::3] = [f"{draw.choice(unsaid)} {name}" for name in others[::3]]
        own = chain.from_iterable(each.oov_names for each in samples if condition.listed == "long")
        return [*dict.fromkeys(own), *others]

    def _voa(self, condition: Condition, draw: random.Random) -> Iterator[Sample]:
        with (self.data / "voa/dev/names.csv").open(encoding="utf-8") as table:
            rows = list(csv.DictReader(table))
        speech = None if condition.recogniser == "script" else self._speech(condition)
        for story in self.stories:
            if speech is None:
                utterances = parse_transcript(story["script"], story["id"]).utterances
            else:
                utterances = list(map(speech.load, speech.documents[story["id"]]))
            if condition.evidence in ("ctm", "greedy"):
                utterances = [
                    Utterance(each.segment, tokens=first_pass(each)) for each in utterances
                ]
            names = [row["name"] for row in rows if row["document"] == story["id"]]
            full = [*capitalised_runs(story["script"]), *names[::2]]
            date = datetime.date.fromisoformat(story["date"])
            yield Sample(story["id"], utterances, story["words"].split(), names, full, date)

    def _speech(self, condition: Condition):
        voa, is_acoustic = self.data / "voa", condition.recogniser in ACOUSTIC_MODELS
        acoustic = condition.recogniser if is_acoustic else "parakeet"
        posteriors = {
            "posteriors": voa / "dev" / acoustic,
            "tokens": voa / f"{acoustic}.tokens.txt",
            "segments": voa / "dev/segments",
        }
        if not is_acoustic:
            more = posteriors if condition.evidence == "posteriors" else {}
            return open_speech(transcript=self.whisper / condition.recogniser, **more)
        if condition.evidence in ("posteriors", "greedy"):
            return open_speech(**posteriors)
        decoded = decode_dev(
            self.data, self.work, acoustic, condition.hidden, condition.blank_penalty
        )
        speech = open_speech(decoded, use_posteriors=condition.evidence == "both")
        if condition.evidence != "timed":
            return speech
        with atomic_text(ctm := self.work / f"{condition.name}.ctm") as file:
            for each in chain.from_iterable(speech.documents.values()):
                words = best_words(speech.load_lattice(each))
                file.writelines(ctm_lines((each.recording, each.channel), words, each.start))
        return open_speech(ctm=ctm, **posteriors)

    def _calls(self, condition: Condition, draw: random.Random) -> Iterator[Sample]:
        references = self.calls
        speech = open_speech(ctm=self.earnings / f"{condition.recogniser}.ctm")
        step = (
            {"librispeech": 1, "rev": 2}[condition.recogniser] if condition.listed == "long" else 4
        )
        for call in list(speech.documents)[step // 2 :: step]:
            text = f" {' '.join(references[call])} "
            names = [name for name in self.distractors if f" {name.lower()} " in text]
            yield Sample(
                call, list(map(speech.load, speech.documents[call])), references[call], names
            )

    def _npr(self, condition: Condition, draw: random.Random) -> Iterator[Sample]:
        for article in (
            self._articles if condition.short else draw.sample(self._articles, _ARTICLES)
        ):
            texts = [" ".join(article["text"].partition("\n")[2].split()[:_ARTICLE_WORDS])]
            if condition.short:
                texts = [
                    each for each in re.split(r"(?<=[a-z][.?!]) ", texts[0]) if len(each) < 200
                ]
                draw.shuffle(texts)
            samples = (self._from_text(article, text, condition, draw) for text in texts)
            wanted = (each for each in samples if each.oov_names or condition.listed != "true")
            yield from islice((each for each in wanted if each.reference), _SENTENCES_AN_ARTICLE)

    def _from_text(
        self, article: dict, text: str, condition: Condition, draw: random.Random
    ) -> Sample:
        tokens = [t for each in parse_transcript(text).utterances for t in each.tokens or ()]
        reference = [
            fold(part) for word in split_words(tokens, "en") for part in word.spoken.split()
        ]
        runs = capitalised_runs(text)
        oov = [
            w
            for run in runs
            for w in re.split("[ -]", run)
            if len(w) > 3 and self.vocabulary.log_prob(fold(w)) < -13
        ]
        for name in dict.fromkeys(oov) if condition.evidence == "misheard" else ():
            wrong = mishear(name, self.vocabulary, draw)
            text = re.sub(
                rf"\b{name}\b", lambda m, wrong=wrong: wrong if draw.random() < 0.7 else m[0], text
            )
        # A list may have the name as it was said, the whole of it, or more than was said.
        listed = [
            draw.choice([name, name, run, f"{draw.choice(self.gazetteer).capitalize()} {name}"])
            for run in runs
            for name in re.split("[ -]", run)
            if name in oov
        ]
        utterances = parse_transcript(text, article["id"]).utterances
        date = datetime.date.fromisoformat(article["date"])
        return Sample(article["id"], utterances, reference, listed, runs, date)


def _respelt(sample: Sample, vocabulary: Vocabulary, draw: random.Random) -> Sample:
    """A user's spelling is right, whatever the news or the recogniser writes."""
    rare = (fold(name) for name in sample.oov_names if vocabulary.log_prob(fold(name)) < RARE)
    new = {name: respell(name, draw) for name in rare if len(name) > 4 and draw.random() < 0.6}
    return replace(
        sample,
        reference=[new.get(stem(w), stem(w)) + w.removeprefix(stem(w)) for w in sample.reference],
        oov_names=[new.get(fold(name), name).capitalize() for name in sample.oov_names],
    )


def _bare(utterances: Sequence[Utterance], draw: random.Random) -> list[Utterance]:
    is_lower, is_timed = draw.random() < 0.35, draw.random() < 0.5

    def tokens(utterance: Utterance):
        for each in utterance.tokens or ():
            text = each.text.lower().strip('.,?!"') or each.text if is_lower else each.text
            yield replace(each, text=text, confidence=None)

    return [replace(each, tokens=list(tokens(each)), is_timed=is_timed) for each in utterances]


def _segments(sample: Sample, draw: random.Random) -> Iterator[Sample]:
    """Each with the stretch of the reference that its words cover, give or take a few."""
    counts = [
        sum(len(w.spoken.split()) for w in split_words(first_pass(u), "en"))
        for u in sample.utterances
    ]
    ends = np.rint(np.cumsum([0, *counts]) * len(sample.reference) / sum(counts)).astype(int)
    for utterance, low, high in zip(sample.utterances, ends, ends[1:], strict=False):
        reference = sample.reference[max(low - 12, 0) : high + 12]
        if zlib.crc32(utterance.segment.id.encode()) % 2:
            said = [name for name in sample.oov_names if fold(name) in reference]
            some = [*said, *draw.sample(sample.oov_names, min(len(sample.oov_names), 1))]
            yield replace(sample, utterances=[utterance], reference=reference, oov_names=some)
        else:
            yield replace(sample, utterances=[utterance], reference=reference)
