"""The text of the perplexity experiments.

Words are runs of letters with their apostrophes, in lower case; digits are dropped. The commonest
words of the training text are the vocabulary, and every other word is <unk>.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from onoma.corpus.collection import Article, Corpus
from onoma.focusing.lm_options import FocusingOptions
from onoma_kws.languages.spelling import lower
from onoma_kws.ngram import UNKNOWN
from onoma_kws.runtime.arrays import Ragged, offsets_of

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")


@dataclass(frozen=True)
class PerplexityOptions:
    focusing: FocusingOptions = field(default_factory=FocusingOptions)
    vocabulary_size: int = 50_000
    comparisons: bool = True  # the paper's models and rivals, and our model less each part
    map_sizes: tuple[int, ...] = (192, 2560)
    topics: int = 50  # of the EM topic mixture
    topic_iterations: int = 50


def sentences_of(text: str) -> list[list[str]]:
    return [words for each in _SENTENCE_END.split(lower(text)) if (words := _WORD.findall(each))]


def closed_corpus(articles: Iterable[Article], vocabulary_size: int) -> Corpus:
    index: dict[str, int] = defaultdict(count().__next__)
    tokens, lengths = array("i"), array("i")
    sizes, ids, categories = [], [], []
    for article in articles:
        sentences = sentences_of(article.text)
        for words in sentences:
            tokens.extend(map(index.__getitem__, words))
        lengths.extend(map(len, sentences))
        sizes.append(len(sentences))
        ids.append(article.id)
        categories.append(article.category)
    seen, values = list(index), np.frombuffer(tokens, np.int32)
    commonest = np.argsort(-np.bincount(values), kind="stable")[:vocabulary_size]
    rank = np.full(len(seen), len(commonest), np.int32)
    rank[commonest] = np.arange(len(commonest))
    return Corpus(
        words=[*(seen[word] for word in commonest), UNKNOWN],
        sentences=Ragged(rank[values], offsets_of(lengths)),
        first_sentence=offsets_of(sizes),
        ids=ids,
        days=np.zeros(len(ids), np.int32),
        arrivals=np.zeros(len(ids), np.int32),
        categories=categories,
    )
