"""Documents to rank, from text."""

import datetime
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, starmap
from pathlib import Path

from onoma.corpus.articles import holds_articles, read_articles
from onoma.corpus.collection import Article
from onoma.corpus.spoken import MARKS, Normaliser
from onoma.corpus.storage import load_vocabulary
from onoma.corpus.tables import load_table
from onoma.corpus.vocabulary import VocabularyKeys
from onoma_kws.formats.ctm import read_ctm
from onoma_kws.formats.fields import read_rows
from onoma_kws.languages.spelling import is_filler


@dataclass(frozen=True)
class SpokenDocument:
    id: str
    words: list[str]  # those of the recogniser, in order
    new_words: frozenset[str]  # the others, without possessive endings
    date: datetime.date | None = None

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.words)


class DocumentReader:
    """Puts text, written or recognised, in the spoken form of a model's corpus."""

    def __init__(self, language: str, vocabulary: Collection[str]) -> None:
        self._vocabulary = VocabularyKeys(vocabulary)
        self._normaliser = Normaliser(language, self._vocabulary.words)
        self._words = lru_cache(maxsize=200_000)(self._chunk_words)

    @staticmethod
    def for_corpus(directory: Path) -> "DocumentReader":
        language = load_table(directory, "corpus", "language")["language"]
        return DocumentReader(language, load_vocabulary(directory))

    def new_words(self, names: Iterable[str]) -> frozenset[str]:
        return self.from_article(Article("", "\n".join(names))).new_words

    def read(self, path: Path, encoding: str | None = None) -> Iterator[SpokenDocument]:
        """Articles as in a corpus, the recordings of a CTM, or the lines of Kaldi text."""
        if holds_articles(path):
            yield from map(self.from_article, read_articles([path], encoding))
            return
        if ".ctm" in map(str.lower, path.suffixes):
            recordings: dict[str, list[str]] = {}
            for (recording, _), said in read_ctm(path).items():
                recordings.setdefault(recording, []).extend(each.word for each in said)
            yield from starmap(self.from_words, recordings.items())
            return
        for _, (key, *words) in read_rows(path):
            yield self.from_words(key, words)

    def from_words(self, key: str, words: Iterable[str]) -> SpokenDocument:
        return self.from_article(Article(key, " ".join(w for w in words if not is_filler(w))))

    def from_article(self, article: Article) -> SpokenDocument:
        words = list(
            chain.from_iterable(map(self._words, self._normaliser.chunks(article.full_text)))
        )
        known, stem = self._vocabulary.words, self._normaliser.language.stem
        stems = {word: stem(word) for word in set(words) - known}
        said = [stems.get(word, word) for word in words]
        new_words = frozenset(stems.values()) - known
        return SpokenDocument(article.id, [w for w in said if w in known], new_words, article.date)

    def sentences(self, text: str) -> list[list[str]]:
        """All of a text's words, in the vocabulary or not."""
        return [list(map(self._vocabulary.key, each)) for each in self._normaliser.sentences(text)]

    def _chunk_words(self, chunk: str) -> list[str]:
        tokens = self._normaliser.tokens(chunk)
        return [self._vocabulary.key(token) for token in tokens if token not in MARKS]
