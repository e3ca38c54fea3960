"""Features of how much of a name's profile, its usual terms, a document holds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.tables import load_array
from onoma.ranking.postings import Postings
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel

REACHES = ("article", "near", "beside")  # in one article, within 15 words, touching
# With p = P(term | name) and r = P(name | term), over the document's terms:
_MEASURES = ("sum_pr", "coverage", "max_pr", "max_r", "max_p_idf")
MATCHES = tuple(f"{reach}_{measure}" for reach in REACHES for measure in _MEASURES)
# Of a pool word, whatever the document. "full" is the match with one that holds every term.
TRAITS = (
    *("log_articles", "repeats", "capitalised", "has_vector", "article_length", "article_names"),
    *("focus", "lifetime", "log_corpus", *(f"full_{name}" for name in MATCHES)),
)
SHARE_STEPS = 255  # the square root of p is stored in one byte
_FLOORS = np.tile(np.array([1e-3, 3e-2, 1e-3, 3e-3, 0.1], np.float32), len(REACHES))


@dataclass(frozen=True)
class ProfileIndex:
    postings: Postings  # by term; values are [entry, REACHES]
    word_articles: Floats
    term_articles: Floats
    idf: Floats

    @staticmethod
    def load(directory: Path) -> "ProfileIndex":
        return ProfileIndex(
            Postings.load(directory, "lexical")._replace(values=load_array(directory, "shares")),
            load_array(directory, "article_count").astype(np.float32),
            load_array(directory, "term_articles"),
            load_array(directory, "idf"),
        )

    def matches(self, terms: Ints, presence: Floats, words: Ints) -> Floats:
        """[word, MATCHES], logged. `presence` is the chance that each term is in the document."""
        rows = np.full(len(self.word_articles), -1, np.int32)
        rows[words] = np.arange(len(words))
        found = _matches(
            self.postings,
            terms,
            presence,
            self.idf[terms],
            self.term_articles[terms] + 2,
            rows,
            self.word_articles[words] + 1,
        )
        return np.log(found.reshape(len(words), len(MATCHES)) + _FLOORS)


@kernel(fastmath=True)
def _matches(
    postings: Postings,
    terms: Ints,
    presence: Floats,
    idf: Floats,
    term_articles: Floats,
    rows: Ints,
    word_articles: Floats,
) -> Floats:
    found = np.zeros((len(word_articles), 3, 5), np.float32)
    listed = np.empty(len(rows) + 1, np.uint32)
    for index, term in enumerate(terms):
        first, stop = postings.offsets[term], postings.offsets[term + 1]
        words, shares = postings.columns[first:stop], postings.values[first:stop]
        count = 0
        for entry in range(len(words)):  # without a branch, which would often be mispredicted
            listed[count] = entry
            count += rows[np.uint32(words[entry])] >= 0
        chance, rarity = presence[index], idf[index]
        for entry in listed[:count]:
            row = np.uint32(rows[words[entry]])
            ratio = chance * word_articles[row] / term_articles[index]
            for reach in range(3):
                root = shares[entry, reach] * np.float32(1 / SHARE_STEPS)
                p = root * root
                r, telling = p * ratio, p * rarity
                found[row, reach, 0] += p * r
                found[row, reach, 1] += chance * p * telling * telling
                found[row, reach, 2] = max(found[row, reach, 2], p * r)
                found[row, reach, 3] = max(found[row, reach, 3], r)
                found[row, reach, 4] = max(found[row, reach, 4], chance * telling)
    return found
