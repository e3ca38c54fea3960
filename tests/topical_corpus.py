"""A made-up corpus of articles on a few topics."""

import numpy as np

from onoma.corpus.collection import Corpus
from onoma_kws.runtime.arrays import Ragged, offsets_of

TOPICS = 4
COMMON = ["the", "of", "and", "in", "a"]


def topic_words(topic):
    return [f"{'wxyz'[topic]}{first}{second}q" for first in "bcdfg" for second in "aeiou"]


def article(topic, seed, sentences=8):
    """Function words between words of the topic, a few of which the article dwells on."""
    random = np.random.default_rng([topic, seed])
    own = random.choice(topic_words(topic), (sentences, 4), p=random.dirichlet(np.full(25, 0.3)))
    common = random.choice(COMMON, (sentences, 4))
    return np.stack([common, own], axis=2).reshape(sentences, -1).tolist()


def corpus_of(articles):
    index = {}
    rows = [[index.setdefault(word, len(index)) for word in row] for a in articles for row in a]
    return Corpus(
        words=list(index),
        sentences=Ragged.from_rows(rows),
        first_sentence=offsets_of([len(each) for each in articles]),
        ids=[str(number) for number in range(len(articles))],
        days=np.zeros(len(articles), np.int32),
        arrivals=np.zeros(len(articles), np.int32),
        categories=[""] * len(articles),
    )


def topical_articles(count=240):
    return [article(number % TOPICS, number) for number in range(count)]
