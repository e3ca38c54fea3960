"""Time queries over 100 hours.

usage: python -m benchmarks.keywords.speed DATA TEST_DECODE_DIR WORK_DIR

Repeating VOA gives every run of words many places but adds no new run, so news text stands in for
100 hours in which nothing repeats.
"""

import math
import resource
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from recipes.voa.keyword_task import as_keywords, load_task
from tabulate import tabulate

from onoma.corpus.articles import read_articles
from onoma.corpus.spoken import Normaliser
from onoma_kws.keywords.index import Index
from onoma_kws.keywords.index_builder import build_index
from onoma_kws.keywords.searching import Searcher
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.speech.sources import open_speech
from onoma_kws.utterance import Segment, Speech, Utterance

SECONDS = 100 * 3600
_SECONDS_A_WORD = 0.4


class Repeated:
    def __init__(self, speech: Speech, times: int) -> None:
        self._speech, self.vocabulary = speech, speech.vocabulary
        self._original = {
            replace(each, recording=f"{each.recording}.{copy}"): each
            for copy in range(times)
            for segments in speech.documents.values()
            for each in segments
        }
        self.documents = {"all": list(self._original)}

    def load(self, segment: Segment) -> Utterance:
        return replace(self._speech.load(self._original[segment]), segment=segment)


@dataclass(frozen=True)
class ReadAloud:
    """Articles as if recognised without a fault."""

    texts: Mapping[str, Sequence[str]]
    vocabulary: Sequence[str] | None

    @property
    def documents(self) -> dict[str, list[Segment]]:
        return {
            id: [Segment(id, id, 0, _SECONDS_A_WORD * len(words))]
            for id, words in self.texts.items()
        }

    def load(self, segment: Segment) -> Utterance:
        timed = [
            TimedWord(word, _SECONDS_A_WORD * index, _SECONDS_A_WORD * (index + 1))
            for index, word in enumerate(self.texts[segment.id])
        ]
        return Utterance(segment, Lattice.from_words(timed))


def news(data: Path, vocabulary: Sequence[str] | None) -> ReadAloud:
    texts, words, normaliser = {}, 0, Normaliser("en")
    for article in read_articles([data / "news-en/recent.jsonl.xz"]):
        texts[article.id] = [word for each in normaliser.sentences(article.text) for word in each]
        words += len(texts[article.id])
        if words * _SECONDS_A_WORD >= SECONDS:
            break
    return ReadAloud(texts, vocabulary)


def main(data: Path, decode: Path, work: Path) -> None:
    task, decoded = load_task(data, "test"), open_speech(decode)
    around_names = (
        " ".join(each.words[max(i - 2, 0) : i + 3]) for each in task.stories for i in each.names
    )
    queries = {
        "names": task.names,
        "content words": task.content_words,
        "five words with a name": as_keywords(list(islice(around_names, 0, None, 4))),
        "the, of, to, a, and": as_keywords(["the", "of", "to", "a", "and"]),
    }
    sources = {
        "VOA repeated": lambda: Repeated(decoded, math.ceil(SECONDS / task.seconds)),
        "news text": lambda: news(data, decoded.vocabulary),
    }
    for label, source in sources.items():
        directory = work / label.replace(" ", "-")
        if not directory.exists():
            speech, began = source(), time.process_time()
            build_index(speech, Pronouncer.default())[0].save(directory)
            size = sum(path.stat().st_size for path in directory.rglob("*")) / 1e6
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            spent = time.process_time() - began
            print(f"{label}: indexed in {spent:.0f} CPU s, {size:.0f} MB; peak {peak:.1f} GB")
        began = time.process_time()
        searcher = Searcher(Index.load(directory))
        searcher.search(task.names[0])
        print(
            f"{label}: loaded and first query answered in {time.process_time() - began:.2f} CPU s"
        )
        rows = []
        for kind, keywords in queries.items():
            times = []
            for keyword in keywords:
                began = time.process_time()
                searcher.search(keyword)
                times.append(1000 * (time.process_time() - began))
            rows.append([kind, len(times), *np.percentile(times, [50, 95, 100])])
        print(
            tabulate(rows, ["queries", "count", "median ms", "95% ms", "most ms"], floatfmt=".1f")
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
