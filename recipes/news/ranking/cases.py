"""The corpora and held-out documents on which the rankers' shipped weights are fitted.

They mix what users bring: two languages, articles and headlines, large corpora and small ones,
with dates and without. No test document is read.
"""

import json
import lzma
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from onoma.corpus.articles import read_articles
from onoma.corpus.collection import Article
from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary, save_corpus
from onoma.corpus.text_options import CorpusOptions
from onoma.corpus.word_ids import encode_articles
from onoma.ranking import load_ranker
from onoma.ranking.documents import DocumentReader
from onoma.ranking.ranker import TermCounts
from onoma.ranking.ranker_options import NetworkOptions, RankerOptions
from onoma.ranking.training import build_ranker
from onoma.ranking.training_set import TrainingSet
from onoma_kws.files import atomic_directory
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.runtime.arrays import Ints

TEXTS = (
    "news-en/recent",
    "news-en/recent-2021",
    "news-en/npr-dev",
    "news-fr/recent",
    "news-fr/dev",
)
# Whole outlets are held out: a broadcast shares no bylines or house phrases with the corpus.
_HELD_OUTLETS = ("Christian Science Monitor", "Associated Press", "The Atlantic", "CNN (Web News)")
_SUMMARY_LETTERS = 300


@dataclass(frozen=True)
class RankingCase:
    query: TermCounts
    words: Ints  # the pool words in the document


@dataclass(frozen=True)
class HeldOutSet:
    directory: Path  # the dense part of a D-CBOW2+, with its corpus in corpus/
    cases: list[RankingCase]


def training_set(directory: Path) -> TrainingSet:
    parts = (load(directory / "corpus") for load in (load_corpus, load_pool, load_vocabulary))
    return TrainingSet(*parts, RankerOptions().preprocessing)


def held_out_sets(data: Path, work: Path) -> Iterator[HeldOutSet]:
    """Train each corpus into `work`, unless it is there."""
    recent, headlines, npr, recent_fr, dev_fr = (
        list(read_articles([data / f"{name}.jsonl.xz"])) for name in TEXTS
    )
    words, words_fr = (read_vocabulary(data / f"news-{x}/vocabulary.txt") for x in ("en", "fr"))
    with lzma.open(data / f"{TEXTS[0]}.jsonl.xz") as lines:
        held_ids = {row["id"] for row in map(json.loads, lines) if row["source"] in _HELD_OUTLETS}
    # Stories of headline days: the longer summaries stand in for them.
    stories = [each for each in headlines if len(each.text) > 400][::6] + headlines[::100]
    held_ids |= {each.id for each in stories}
    held = [each for each in recent if each.id in held_ids]
    rest, briefs = ([x for x in own if x.id not in held_ids] for own in (recent, headlines))
    # Whole stories against a feed that, for their period, has only summaries.
    start = rest[len(rest) // 2].date
    feed = [x if x.date < start else replace(x, text=x.text[:_SUMMARY_LETTERS]) for x in rest]
    later = [each for each in held + npr if each.date >= start]
    undated = [replace(each, date=None) for each in recent[5000:8000:8]]
    for name, training, documents, vocabulary, language in (
        ("en", rest, held + npr, words, "en"),
        ("feed", feed + briefs, later + stories, words, "en"),
        ("fr", recent_fr, dev_fr, words_fr, "fr"),
        ("small", undated, recent[5001:8000:10], words, "en"),
        ("earlier", recent[15000:17000], recent[17000:17200], words, "en"),
    ):
        if not (work / name).exists():
            _train(training, vocabulary, language, work / name)
        yield HeldOutSet(work / name, list(_cases(documents, work / name)))


def _train(
    articles: Sequence[Article], vocabulary: Collection[str], language: str, directory: Path
) -> None:
    corpus, pool = encode_articles(articles, vocabulary, CorpusOptions(language))
    options = RankerOptions("d-cbow2+", network=NetworkOptions(lexical=False))
    with atomic_directory(directory) as partial:
        save_corpus(partial / "corpus", corpus, pool, vocabulary)
        build_ranker(TrainingSet(corpus, pool, vocabulary, options.preprocessing), options, partial)


def _cases(articles: Sequence[Article], directory: Path) -> Iterator[RankingCase]:
    ranker, reader = load_ranker(directory), DocumentReader.for_corpus(directory / "corpus")
    ids = {word: index for index, word in enumerate(load_pool(directory / "corpus").words)}
    for number, document in enumerate(map(reader.from_article, articles)):
        words = np.array(sorted(ids[word] for word in document.new_words if word in ids), int)
        yield RankingCase(
            ranker.query(document.counts, document.date if number % 3 else None), words
        )
