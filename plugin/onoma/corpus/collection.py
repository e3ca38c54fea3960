"""The records that the corpus stage gives."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from onoma_kws.runtime.arrays import Floats, Ints, Ragged

NAME_SHARE = 0.5  # a pool word that is capitalised this often is a name


@dataclass(frozen=True)
class Article:
    id: str
    text: str
    title: str = ""
    date: datetime.date | None = None
    category: str = ""

    @property
    def full_text(self) -> str:
        return self.text if self.text.startswith(self.title) else f"{self.title}\n{self.text}"


@dataclass(frozen=True)
class Corpus:
    """Articles in spoken form, as word ids."""

    words: Sequence[str]  # by id, in lower case
    sentences: Ragged  # word ids
    first_sentence: Ints  # [article + 1] int64: article i has sentences [first[i], first[i + 1])
    ids: Sequence[str]  # [article]
    days: Ints  # [article] int32 date ordinals, 0 where unknown
    categories: Sequence[str]  # [article]
    language: str = "en"
    titles: bool = True  # whether an article's title is its first sentence


@dataclass(frozen=True)
class Pool:
    """The words of a corpus that the recogniser lacks: names, and ordinary new words."""

    words: Sequence[str]  # lower case, as in `Corpus.words`, without a possessive ending
    written: Sequence[str]  # the commonest written form: AstraZeneca, Erdoğan, coronavirus
    count: Ints  # occurrences
    article_count: Ints
    capitalised: Floats  # the share of its occurrences that are written as a name
    phrases: Sequence[str]  # written runs of capitalised words that hold a pool word: Macky Sall
    phrase_count: Ints
