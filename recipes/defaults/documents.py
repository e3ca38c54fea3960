"""Recognisers' output with its references, cut into documents of the lengths that users bring."""

import datetime
import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path

import numpy as np

from onoma.corpus.lexical import word_frequencies
from onoma.scoring.alignment import align
from onoma_kws.files import read_lines
from onoma_kws.languages.spelling import fold
from onoma_kws.search.words import Word, split_words
from onoma_kws.speech.sources import open_speech
from onoma_kws.transcripts.memory import parse_transcript
from onoma_kws.utterance import Token, Utterance

# A sentence, a paragraph, a story and a call, in words. Each gets about a quarter of the speech.
LENGTHS = (1, 120, 700, 8000)
_A_SENTENCE = 25  # words
# What each acoustic model's output can be given as. A CTM is the closed vocabulary's best path.
EVIDENCE = ("lattices+posteriors", "posteriors", "lattices", "ctm", "ctm+posteriors", "greedy")


@dataclass(frozen=True)
class Recording:
    """Utterances in the order spoken, each with the reference's words."""

    corpus: str
    kind: str  # of input
    utterances: Sequence[Utterance]
    references: Sequence[Sequence[Word]]  # [utterance]
    id: str = ""
    date: datetime.date | None = None

    @cached_property
    def reference(self) -> list[Word]:
        return [word for each in self.references for word in each]

    @property
    def said(self) -> list[str]:
        """The reference's words as spoken, without case or accents."""
        return [fold(part) for word in self.reference for part in word.spoken.split()]

    def cut(self, draw: random.Random, lengths: Sequence[int] = LENGTHS) -> Iterator["Recording"]:
        """Yield documents that together cover it."""
        ends, first = np.cumsum([0, *map(len, self.references)]), 0
        shares = [1 / min(max(each, _A_SENTENCE), ends[-1] + 1) for each in lengths]
        while first < len(self.utterances):
            stop = int(np.searchsorted(ends, ends[first] + draw.choices(lengths, shares)[0]))
            yield replace(
                self, utterances=self.utterances[first:stop], references=self.references[first:stop]
            )
            first = stop

    def sentences(self) -> Iterator[str]:
        """Yield the sentences that have a capitalised word inside them."""
        text = " ".join(token.text for each in self.utterances for token in each.words)
        sentences = re.split(r"(?<=[a-z][.?!]) ", text)
        return (each for each in sentences if re.match(r"[A-Z].{0,150}[a-z,] [A-Z].{0,80}$", each))


def words_of(text: str) -> list[Word]:
    return split_words([Token(each, 0.0, 0.0) for each in text.split()], "en")


def aligned(utterances: Sequence[Utterance], text: str) -> list[Sequence[Word]]:
    """Share out a recording's reference among its utterances."""
    reference, heard = words_of(text), [split_words(each.words, "en") for each in utterances]
    steps = align(*([fold(w.spoken) for w in side] for side in (reference, chain(*heard))))
    starts = np.cumsum([len(each) for each in heard[:-1]])
    at = np.searchsorted(np.cumsum(steps.hypothesis >= 0), starts + 1)
    cuts = np.append(0, np.cumsum(steps.reference >= 0))[at].tolist()
    return [reference[low:high] for low, high in pairwise([0, *cuts, len(reference)])]


def read_rows(path: Path) -> Iterator[dict]:
    return (json.loads(line) for _, line in read_lines(path))


def pairs(path: Path, most_words: int) -> Iterator[Recording]:
    """Yield one corpus of `pairs/`, with about `most_words` of its speech from each recogniser.

    Rows that are single utterances are laid end to end.
    """
    corpus, draw = path.name.partition(".")[0], random.Random(path.name)
    rows = sorted(read_rows(path), key=lambda row: str(row["id"]))
    rows = [row for row in rows if "IGNORE_TIME_SEGMENT" not in row["reference"]]
    is_long = np.mean([len(row["reference"].split()) for row in rows]) > 500
    for recogniser in sorted({name for row in rows for name in row["outputs"]}):
        own = [row for row in rows if row["outputs"].get(recogniser, "").strip()]
        sizes = [len(row["reference"].split()) for row in own]
        kept = sorted(
            draw.sample(range(len(own)), len(own))[: 1 + int(most_words / np.mean(sizes))]
        )
        texts = [
            (str(own[n]["id"]), own[n]["outputs"][recogniser], own[n]["reference"]) for n in kept
        ]
        recordings = [written(corpus, "text", *each) for each in texts]
        if is_long:
            yield from recordings
            continue
        for first in range(0, len(recordings), 100):
            some = recordings[first : first + 100]
            yield Recording(
                corpus,
                "text",
                [each for one in some for each in one.utterances],
                [each for one in some for each in one.references],
            )


def misheard(path: Path, count: int) -> Iterator[Recording]:
    """Yield some utterances of `pairs/` in which a recogniser missed a name or a rare word."""
    found, shares = {}, word_frequencies("en")
    for row in read_rows(path):
        names = re.findall(r"(?<=\w )[A-Z][a-z]\w+", row["reference"])
        rare = (w for w in re.findall(r"\w+", fold(row["reference"])) if shares.get(w, 0) < 1e-6)
        sought = {*map(fold, names), *rare}
        found |= {t: row for t in row["outputs"].values() if any(w not in fold(t) for w in sought)}
    for text in random.Random(0).sample(sorted(found), min(count, len(found))):
        if text.strip():
            yield written(path.name.partition(".")[0], "text", "", text, found[text]["reference"])


def written(corpus: str, kind: str, id: str, text: str, reference: str) -> Recording:
    utterances = list(parse_transcript(text, id).utterances)
    return Recording(
        corpus, kind, utterances, aligned(utterances, reference) if utterances else [], id
    )


def right_text(path: Path, count: int, first: int) -> Iterator[Recording]:
    """Yield every seventh news article from number `first`, as a transcript with no error."""
    for row in islice(read_rows(path), first, 7 * count, 7):
        text = " ".join(row["text"].split()[:700])
        yield replace(
            written("news", "right text", row["id"], text, text),
            date=datetime.date.fromisoformat(row["date"][:10]),
        )


def with_times(recording: Recording, draw: random.Random) -> Recording:
    """Give a text the times of someone's reading it, so that having times tells nothing."""
    utterances, pace = [], draw.uniform(0.05, 0.085)  # seconds a letter
    for each in recording.utterances:
        seconds = [pace * (len(w.text) + 1) * draw.lognormvariate(0, 0.2) for w in each.words]
        times = pairwise(accumulate(seconds, initial=0.0))
        tokens = [replace(w, start=a, end=b) for w, (a, b) in zip(each.words, times, strict=True)]
        utterances.append(replace(each, tokens=tokens, is_timed=True))
    return replace(recording, utterances=utterances)


def earnings(calls: Path, ids: Sequence[str], system: str, references: Path) -> Iterator[Recording]:
    """Yield a Kaldi system's CTMs of some calls, with the references of `pairs/`."""
    speech = open_speech(ctm=calls / f"{system}.ctm")
    for row in (row for row in read_rows(references) if str(row["id"]) in ids):
        utterances = list(map(speech.load, speech.documents[str(row["id"])]))
        yield Recording(
            "earnings21", "ctm", utterances, aligned(utterances, row["reference"]), str(row["id"])
        )


def voa(
    data: Path, split: str, recogniser: str, evidence: str, decoded: Path
) -> Iterator[Recording]:
    """Yield VOA's stories.

    Args:
        recogniser: an acoustic model, "whisper-small", or "script" for the right text.
        evidence: one of `EVIDENCE`; for Whisper, "text" or "text+posteriors".
        decoded: the acoustic model's decode directory of these stories.
    """
    folder = data / "voa" / split
    inputs = {
        "posteriors": folder / "parakeet",
        "tokens": data / "voa/parakeet.tokens.txt",
        "segments": folder / "segments",
    }
    if recogniser == "whisper-small":
        speech = open_speech(transcript=folder / recogniser, **(inputs if "+" in evidence else {}))
    else:
        speech = open_speech(
            decoded, use_posteriors="posteriors" in evidence or evidence == "greedy"
        )
    for story in read_rows(folder / "stories.jsonl"):
        if recogniser == "script":
            utterances = list(parse_transcript(story["script"], story["id"]).utterances)
        elif (recogniser, split) == ("wav2vec2", "train") and story["id"] not in speech.documents:
            continue  # only some of train is read aloud
        else:
            utterances = [
                _given_as(speech.load(each), evidence) for each in speech.documents[story["id"]]
            ]
        date = datetime.date.fromisoformat(story["date"])
        yield Recording(
            f"voa {recogniser}",
            evidence,
            utterances,
            aligned(utterances, story["script"]),
            story["id"],
            date,
        )


def _given_as(utterance: Utterance, evidence: str) -> Utterance:
    if evidence == "greedy":
        return Utterance(utterance.segment, tokens=utterance.greedy)
    if evidence.startswith("ctm"):
        return replace(utterance, tokens=utterance.words, lattice=None)
    return replace(utterance, lattice=None) if evidence == "posteriors" else utterance
