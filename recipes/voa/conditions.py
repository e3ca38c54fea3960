"""The conditions under which dev is searched, so that one decision suits many kinds of input."""

import datetime
import json
import random
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
from hidden_words import decode_dev, hidden_model

from onoma.corpus.storage import load_pool
from onoma.model.store import read_parts
from onoma.ranking.ranker import Ranker
from onoma.recovery.calibrating import cases_of, search_references
from onoma.recovery.catalogue.knowledge import TrainedPool
from onoma.recovery.catalogue.known import key_of
from onoma.recovery.fitting.cases import Cases
from onoma.recovery.options import Sources
from onoma.recovery.recoverer import Recoverer
from onoma.recovery.search.findings import read_findings, write_findings
from onoma.scoring.judging import Reference
from onoma.scoring.references import read_references
from onoma.scoring.words import stem
from onoma_kws.arrays import Floats
from onoma_kws.files import atomic_directory, atomic_text, read_lines
from onoma_kws.formats.ctm import ctm_lines
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.lattice.paths import best_words
from onoma_kws.speech.record import Speech
from onoma_kws.speech.sources import open_speech

_DISTRACTORS = 1500


@dataclass(frozen=True)
class Condition:
    weight: float
    acoustic: Literal["parakeet", "wav2vec2"]
    evidence: Literal["both", "posteriors", "lattices", "ctm"]
    forgotten: float = 0.0  # the share of dev's names that are taken out of the pool
    listed: Literal["", "true", "long"] = ""  # each story's own names, or all among distractors
    with_model: bool = True
    hidden: bool = False
    blank_penalty: float = 0.0

    @property
    def name(self) -> str:
        return "-".join(map(str, list(vars(self).values())[1:]))


CONDITIONS = {
    "posteriors": [
        Condition(1.0, "parakeet", "both"),
        Condition(1.0, "parakeet", "posteriors", forgotten=0.4),
        Condition(0.7, "parakeet", "both", forgotten=0.9),
        Condition(0.4, "parakeet", "both", forgotten=0.4, hidden=True),
        Condition(0.5, "parakeet", "both", listed="true"),
        Condition(0.5, "parakeet", "posteriors", listed="true", with_model=False),
        Condition(0.3, "parakeet", "both", listed="long", with_model=False),
        Condition(1.0, "wav2vec2", "both"),
        Condition(0.7, "wav2vec2", "both", forgotten=0.4),
        Condition(0.3, "wav2vec2", "both", forgotten=0.9),
        Condition(0.4, "wav2vec2", "both", forgotten=0.4, hidden=True),
        Condition(0.5, "wav2vec2", "both", listed="true", with_model=False),
    ],
    "words": [
        Condition(1.0, "parakeet", "lattices"),
        Condition(0.3, "parakeet", "lattices", listed="long", with_model=False),
        Condition(1.0, "parakeet", "lattices", blank_penalty=4),
        Condition(0.5, "parakeet", "lattices", listed="true", blank_penalty=4),
        Condition(0.5, "parakeet", "lattices", forgotten=0.4, hidden=True, blank_penalty=4),
        Condition(0.5, "parakeet", "ctm"),
        Condition(0.5, "wav2vec2", "ctm"),
        Condition(1.0, "wav2vec2", "lattices"),
        Condition(0.5, "wav2vec2", "lattices", forgotten=0.4, hidden=True),
        Condition(0.5, "wav2vec2", "lattices", listed="true", with_model=False),
    ],
}


def story_dates(stories: Path) -> dict[str, datetime.date]:
    rows = (json.loads(line) for _, line in read_lines(stories))
    return {row["id"]: datetime.date.fromisoformat(row["date"]) for row in rows}


@dataclass(frozen=True)
class Dev:
    data: Path
    model: Path  # trained on the recent text
    work: Path

    @property
    def references(self) -> list[Reference]:
        return read_references(self.data / "voa/dev/stories.jsonl")

    def speech(self, condition: Condition) -> Speech:
        acoustic, voa = condition.acoustic, self.data / "voa"
        if condition.evidence == "posteriors":
            return open_speech(
                posteriors=voa / "dev" / acoustic,
                tokens=voa / f"{acoustic}.tokens.txt",
                segments=voa / "dev/segments",
                words=self.data / "news-en/vocabulary.txt",
            )
        decoded = decode_dev(
            self.data, self.work, acoustic, condition.hidden, condition.blank_penalty
        )
        speech = open_speech(decoded, use_posteriors=condition.evidence == "both")
        if condition.evidence != "ctm":
            return speech
        ctm = self.work / f"{acoustic}.ctm"
        with atomic_text(ctm) as file:
            for each in chain.from_iterable(speech.documents.values()):
                words = best_words(speech.load_lattice(each))
                file.writelines(ctm_lines((each.recording, each.channel), words, each.start))
        return open_speech(ctm=ctm, segments=voa / "dev/segments")

    def cases(self, condition: Condition) -> list[Cases]:
        """What search found is kept in the work directory."""
        speech, references = self.speech(condition), self.references
        model = hidden_model(self.data, self.work) if condition.hidden else self.model
        sources = Sources(model if condition.with_model else None, self._list(condition))
        recoverer, stored = Recoverer(sources, None, speech.vocabulary), self.work / condition.name
        if not stored.exists():
            if recoverer.knowledge.trained is not None:
                _forget(recoverer.knowledge.trained, self._names(speech), condition)
            dates = story_dates(self.data / "voa/dev/stories.jsonl")
            found = search_references(recoverer, speech, references, dates)
            with atomic_directory(stored) as directory:
                for reference, findings in zip(references, found, strict=True):
                    write_findings(directory, reference.id, findings)
        found = [read_findings(stored, each.id) for each in references]
        for findings in found if condition.hidden else ():
            # The dictionary has nearly every hidden word, but only about half of real new names.
            halves = [zlib.crc32(each.name.lower().encode()) % 2 for each in findings.candidates]
            findings.evidence["in_dictionary"] *= halves
        return [
            replace(each, weight=condition.weight)
            for each in cases_of(recoverer, references, found)
        ]

    def _names(self, speech: Speech) -> set[str]:
        """Dev's names, and the words hidden from this recogniser."""
        whole = read_vocabulary(self.data / "news-en/vocabulary.txt")
        hidden = set(whole) - set(speech.vocabulary or whole)
        return hidden | {
            stem(each.words[index]) for each in self.references for index in each.names
        }

    def _list(self, condition: Condition) -> Path | None:
        if not condition.listed:
            return None
        rows = {
            (stem(each.words[index]), each.id) for each in self.references for index in each.names
        }
        if condition.listed == "long":
            pool = load_pool(read_parts(self.model)["corpus"])
            usual = np.flatnonzero((pool.capitalised > 0.5) & (pool.count > 2)).tolist()
            others = [pool.written[each] for each in random.Random(0).sample(usual, _DISTRACTORS)]
            rows = {(name, "") for name in [*(name for name, _ in rows), *others]}
        path = self.work / f"{condition.listed}-names.tsv"
        lines = ["name\tdocument", *map("\t".join, sorted(rows))]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path


@dataclass(frozen=True)
class _Forgetful:
    ranker: Ranker
    forgotten: list[int]

    def log_priors(self, counts: Mapping[str, float], date: datetime.date | None) -> Floats:
        priors = self.ranker.log_priors(counts, date).copy()
        priors[self.forgotten] = -np.inf
        return priors


def _forget(trained: TrainedPool, names: set[str], condition: Condition) -> None:
    """Take names out of the pool, as if no article had them."""
    pooled = sorted(names & trained.ids.keys())
    gone = set(random.Random(condition.name).sample(pooled, int(condition.forgotten * len(pooled))))
    trained.ranker = _Forgetful(trained.ranker, [trained.ids.pop(name) for name in gone])
    sounds = trained.sounds
    kept = [gone.isdisjoint(key_of(name).split()) for name in sounds.index.names.written]
    trained.sounds = replace(
        sounds, log_share=np.where(kept, sounds.log_share, np.float32(-np.inf))
    )
