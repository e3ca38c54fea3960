"""The labelled candidates of train and dev, searched once and kept on disk."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np
from recipes.defaults import documents
from recipes.defaults.documents import EVIDENCE, Recording
from recipes.defaults.lists import DrawnList, ListDrawer

from onoma.names.context import read_context
from onoma.names.lists import read_names
from onoma.parallel import per_worker
from onoma.recovery.document import Document
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.fitting import join
from onoma.recovery.labels import labelled
from onoma.recovery.options import Sources
from onoma.recovery.priors.listed import NAMES_A_STORY
from onoma.recovery.priors.vocabulary import COMMON, RARE
from onoma.recovery.quick_features import quick_features
from onoma.scoring.alignment import align
from onoma_kws.files import atomic_path
from onoma_kws.languages.spelling import fold, key_of, stem
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.overlaps import best_overlapping

# The most words that one recogniser gives of one corpus, so that no two corpora drown the rest.
_MOST_WORDS = {"train": 45_000, "dev": 6000}
_MODEL_SHARE = 0.08  # of the documents of `pairs/`, which get the model's names and no list
_STRAY_SHARE = 0.2  # of the recordings, which also get a list that was meant for another
_NAMED = ("common-voice", "common-voice-nbest", "earnings22", "fleurs", "libriheavy", "voxpopuli")
_NO_CANDIDATES = Candidates(*np.zeros((2, 0), int))
_RECORD = [  # of a document
    *((each, "U24") for each in ("id", "corpus", "kind", "names")),
    *((each, "i4") for each in ("words", "candidates", "missed", "shortlisted")),
    ("seconds", "f4"),  # of the search
]


@dataclass(frozen=True)
class Source:
    """Some recordings of one corpus, whose cases are kept in one file."""

    split: str
    corpus: str
    recogniser: str = ""
    evidence: str = ""

    @property
    def name(self) -> str:
        return "-".join(filter(None, vars(self).values()))


class Search(NamedTuple):
    recording: Recording
    names: str  # a word for their source, in the tables
    drawn: DrawnList = DrawnList([], [], {})
    engine: Engine | None = None  # by default, one with no model
    hints: Hints = Hints()


@dataclass(frozen=True)
class Data:
    data: Path
    exp: Path  # with voa-parakeet, voa-small, voa-wav2vec2 and earnings21

    def sources(self, split: str) -> list[Source]:
        corpora = sorted(
            each.name.partition(".")[0] for each in (self.data / "pairs" / split).iterdir()
        )
        voa = [*product(("parakeet", "wav2vec2"), EVIDENCE), ("script", "right text")]
        if split == "train":
            voa += [("whisper-small", each) for each in ("text", "text+posteriors")]
            voa += [("small", each) for each in ("lattices+posteriors", "lattices")]
        return [
            *(Source(split, "news", evidence=each) for each in ("", "timed")),
            *(Source(split, "voa", *each) for each in voa),
            *(Source(split, "kaldi", each) for each in ("librispeech", "rev")),
            *(Source(split, each) for each in corpora),
            *(Source(split, each, evidence="sentences") for each in _NAMED if each in corpora),
        ]

    def recordings(self, source: Source) -> Iterator[Recording]:
        split, pairs = source.split, self.data / "pairs" / source.split
        if source.corpus == "voa":
            model = source.recogniser if source.recogniser in ("wav2vec2", "small") else "parakeet"
            decoded = self.exp / f"voa-{model}" / split / "decode"
            return documents.voa(self.data, split, source.recogniser, source.evidence, decoded)
        if source.corpus == "kaldi":
            ids = [str(row["id"]) for row in documents.read_rows(pairs / "earnings21.jsonl.xz")]
            return documents.earnings(
                self.exp / "earnings21/dev", ids, source.recogniser, pairs / "earnings21.jsonl.xz"
            )
        if source.corpus == "news":
            articles, count = ("old", 900) if split == "train" else ("npr-dev", 40)
            path = self.data / f"news-en/{articles}.jsonl.xz"
            return documents.right_text(path, count, 3 * bool(source.evidence))
        if source.evidence == "sentences":
            return documents.misheard(pairs / f"{source.corpus}.jsonl.xz", _MOST_WORDS[split] // 12)
        most = _MOST_WORDS[split] * {"earnings21": 3, "primock57": 0.25}.get(source.corpus, 1)
        return documents.pairs(pairs / f"{source.corpus}.jsonl.xz", int(most))

    @cached_property
    def with_model(self) -> Engine:
        return Engine(Sources(model=self.exp / "voa-parakeet/model"))

    @cached_property
    def with_small_model(self) -> Engine:
        return Engine(Sources(model=self.exp / "voa-small/model"))

    @cached_property
    def plain(self) -> Engine:
        return Engine(Sources())

    @cached_property
    def closed(self) -> Engine:
        return Engine(Sources(), vocabulary=self.with_model.vocabulary.words)

    @cached_property
    def drawer(self) -> ListDrawer:
        stories = documents.right_text(self.data / "news-en/recent.jsonl.xz", 3000, 0)
        names = self.with_model.pool.sounds.written
        return ListDrawer(self.plain, names, (each.reference for each in stories))

    @cached_property
    def entities(self) -> DrawnList:
        names = read_names(self.data / "earnings21/distractor_list.txt").names
        keywords = self.plain.keywords(names, NAMES_A_STORY / len(names))
        return DrawnList([keywords], [each.written for each in names], {})

    def searches(self, source: Source) -> Iterator[Search]:
        """Yield each of a source's documents, as often as it is searched."""
        draw = random.Random(source.name)
        for whole in self.recordings(source):
            if source.evidence == "sentences":
                yield Search(whole, "own names", self.drawer.own_names(whole.reference, draw))
            elif source.recogniser == "small":
                yield Search(whole, "model", engine=self.with_small_model)
            elif source.corpus == "voa":
                yield Search(whole, "model", engine=self.with_model)
                yield self._listed(whole, draw)
                yield from self._stray(whole, _STRAY_SHARE, draw)
                yield from self._parts(whole, documents.LENGTHS[:2], False, draw)
            elif source.corpus == "news":
                yield from self._right_text(whole, draw)
            elif whole.corpus == "earnings21" and draw.random() < 0.6:
                yield Search(whole, "entities", self.entities)
                if draw.random() < 0.25:
                    path = self.exp / "earnings21/dev/contexts"
                    context = read_context(path, documents=[whole.id])
                    hints = self.plain.with_context(Hints(), context, whole.id)
                    yield Search(whole, "context", hints=hints)
            else:
                yield from self._stray(whole, _STRAY_SHARE, draw)
                yield from self._parts(whole, documents.LENGTHS, True, draw, source.split)

    def _listed(self, recording: Recording, draw: random.Random) -> Search:
        engine = self._engine(recording, draw)
        return Search(recording, "list", self.drawer.draw(recording.reference, draw), engine)

    def _stray(self, whole: Recording, share: float, draw: random.Random) -> Iterator[Search]:
        is_cased = any(each.text.istitle() for each in whole.reference)
        if is_cased and (share == 1 or draw.random() < share):
            yield Search(whole, "near names", self.drawer.for_another_story(whole.reference, draw))

    def _right_text(self, article: Recording, draw: random.Random) -> Iterator[Search]:
        yield from self._stray(article, 1, draw)
        if draw.random() < 0.25:
            yield Search(replace(article, date=None), "model", engine=self.with_model)
        for sentence in article.sentences():
            text, drawn = self.drawer.near_names(sentence, draw)
            own = documents.written("news", article.kind, article.id, text, text)
            if own.reference:
                yield Search(own, "near names", drawn)
                if draw.random() < 0.7:
                    yield Search(own, "near names", self.drawer.near_words(own.reference, draw))
        if draw.random() >= 0.6:
            yield from self._parts(article, documents.LENGTHS, False, draw)

    def _parts(
        self,
        whole: Recording,
        lengths: Sequence[int],
        is_of_pairs: bool,
        draw: random.Random,
        split: str = "train",
    ) -> Iterator[Search]:
        log_prob = self.plain.vocabulary.log_prob
        for part in whole.cut(draw, lengths):
            rarest = min((log_prob(each.spoken) for each in part.reference), default=0)
            # Most sentences hold no name, and teach little for their time.
            if not part.reference or (rarest > COMMON - 1 and draw.random() < 0.85):
                continue
            if is_of_pairs and len(part.utterances) == 1:
                unsaid = 100 if split == "dev" else draw.choice((30, 100, 100, 300, 1000))
                yield Search(part, "biasing", self.drawer.biasing(part.reference, unsaid, draw))
            if is_of_pairs and draw.random() < _MODEL_SHARE:
                yield Search(part, "model", engine=self.with_model)
            else:
                yield self._listed(part, draw)

    def _engine(self, recording: Recording, draw: random.Random) -> Engine:
        if recording.corpus.startswith("voa") and draw.random() < 0.15:
            return self.with_model
        return self.closed if "lattices" in recording.kind else self.plain


def search(data: Data, source: Source) -> dict[str, np.ndarray]:
    """Return a source's candidates by column, and under `documents` a record of each document."""
    tables, records, draw = [], [], random.Random(0)
    for recording, names, drawn, own, hints in data.searches(source):
        if source.evidence == "timed" or (source.evidence == "sentences" and draw.random() < 0.5):
            recording = documents.with_times(recording, draw)
        engine, hints = own or data.plain, Hints(recording.date, [*hints.names, *drawn.keywords])
        said = [
            drawn.respelt.get(stem(w), stem(w)) + w.removeprefix(stem(w)) for w in recording.said
        ]
        read, began = engine.read(recording.utterances), process_time()
        shortlist, found = engine.search(recording.id, read, hints), _NO_CANDIDATES
        seconds = process_time() - began
        if shortlist:
            tables.append(
                found := labelled(shortlist, quick_features(shortlist, engine.pool), said)
            )
        missed = _misheard_names(engine, drawn, read, said)
        counts = len(read), len(found), missed, min(_mendable(found), missed)
        records.append((recording.id, recording.corpus, recording.kind, names, *counts, seconds))
    cases = join(tables)
    records = np.array(records, _RECORD)
    return {"documents": records, "keyword": cases.keyword, "span": cases.span, **cases.features}


def _misheard_names(engine: Engine, drawn: DrawnList, read: Document, said: list[str]) -> int:
    """The mentions that the one-best lacks, of the list's names and of the pool's rare words."""
    log_prob, stems = engine.vocabulary.log_prob, list(map(stem, said))
    sought = {min(key_of(each).split(), key=log_prob) for each in drawn.said}
    if engine.pool:
        counts = zip(stems, engine.pool.statistics(stems)[0] > 0, strict=True)
        sought |= {word for word, count in counts if count and log_prob(word) < RARE + 2}
    steps = align(stems, [stem(fold(word)) for each in read.said for word in each])
    return sum(stems[n] in sought for n in steps.reference[~steps.correct & (steps.reference >= 0)])


def _mendable(found: Candidates) -> int:
    """The places in which some candidate would rightly change a word."""
    mends = found.take((found["placed"] > 0) & (found["changes"] > 0) & (found["allowed"] > 0))
    order = np.arange(len(mends))
    return np.sum(
        order > best_overlapping(order * 0, mends["begin"], mends["finish"], order, order)
    )


def searched(data: Data, source: Source) -> Path:
    """Return the file of a source's cases, which is made if it is not there."""
    path = data.exp / f"defaults/{source.name}.npz"
    if not path.exists():
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(file, **search(per_worker(Data, data.data, data.exp), source))
    return path


def load(paths: list[Path]) -> tuple[Candidates, np.ndarray]:
    """Return what `search` gave for several sources. The `document` column numbers the records."""
    tables, records = [], []
    for path in paths:
        columns = dict(np.load(path))
        records.append(columns.pop("documents"))
        tables.append(Candidates(columns.pop("keyword"), columns.pop("span"), columns))
    records = np.concatenate(records)
    document = np.repeat(np.arange(len(records), dtype=np.float32), records["candidates"])
    return join(tables).with_features({"document": document}), records
