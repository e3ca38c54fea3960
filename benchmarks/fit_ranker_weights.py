"""Refit the weights that the default ranker ships with. No test document is read.

The cases mix what users bring: two languages, articles and headlines, a large corpus and a small
one, with dates and without.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from onoma.corpus.encoding import encode_articles
from onoma.corpus.options import CorpusOptions
from onoma.corpus.reading import read_articles
from onoma.corpus.storage import load_pool, save_corpus
from onoma.corpus.tables import load_table
from onoma.ranking.building import build_ranker
from onoma.ranking.combined.evidence import Witness
from onoma.ranking.combined.fitting import Case, fit_weights
from onoma.ranking.combined.weights import SHIPPED
from onoma.ranking.documents import DocumentReader
from onoma.ranking.neighbours import FrequencyRanker
from onoma.ranking.options import RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma_kws.files import atomic_directory
from onoma_kws.formats.symbols import read_vocabulary


def cases_of(training, held_out, vocabulary, language, directory):
    if not directory.exists():
        corpus, pool = encode_articles(training, vocabulary, CorpusOptions(language))
        options = RankerOptions()
        with atomic_directory(directory) as partial:
            save_corpus(partial, corpus, pool, vocabulary)
            data = TrainingSet(corpus, pool, vocabulary, options.preprocessing)
            build_ranker(data, options, partial)
    witness, reader = Witness(directory), DocumentReader(language, vocabulary)
    ranker = FrequencyRanker(directory, **load_table(directory, "ranker", "term_ids"))
    ids = {word: index for index, word in enumerate(load_pool(directory).words)}
    for number, document in enumerate(map(reader.from_article, held_out)):
        words = np.array([ids[word] for word in document.new_words if word in ids], int)
        yield Case(
            witness, ranker.query(document.counts, document.date if number % 3 else None), words
        )


def all_cases(data, work):
    english, french = data / "news-en", data / "news-fr"
    recent, headlines, npr, recent_fr, dev_fr = (
        list(read_articles([path.with_suffix(".jsonl.xz")]))
        for path in (
            *(english / name for name in ("recent", "recent-2021", "npr-dev")),
            *(french / name for name in ("recent", "dev")),
        )
    )
    words, words_fr = (read_vocabulary(each / "vocabulary.txt") for each in (english, french))
    # Stories of headline days: the longer summaries stand in for them.
    stories = [each for each in headlines if len(each.text) > 400][::6]
    held = recent[::20] + stories + headlines[::100]
    held_ids = {each.id for each in held}
    rest = [each for each in recent + headlines if each.id not in held_ids]
    undated = [replace(each, date=None) for each in recent[5000:8000:8]]
    yield from cases_of(rest, held + npr + npr, words, "en", work / "en")
    yield from cases_of(recent_fr, dev_fr, words_fr, "fr", work / "fr")
    yield from cases_of(undated, recent[5001:8000:10], words, "en", work / "small")
    yield from cases_of(recent[15000:17000], recent[17000:17200], words, "en", work / "earlier")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="keeps the trained rankers")
    arguments = parser.parse_args()
    fit_weights(list(all_cases(arguments.data, arguments.work))).save(SHIPPED)
