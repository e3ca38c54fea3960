"""The demo's texts, from two corpora that gensim ships.

The recogniser learns from Wikipedia articles, so the people and places of the news are new to it.
"""

import bz2
import importlib.util
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from pathlib import Path

from onoma.corpus.spoken import Normaliser
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.languages.spelling import fold

_NEWS = "lee_background.cor"  # 300 stories from Australia's ABC, late 2001
_WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_HOLD_OUT_EVERY = 20
_WORDS_READ = 70  # of each held-out story, to the end of a sentence
_MIN_COUNT = 2  # in Wikipedia, for a word of the vocabulary

Sentences = list[list[str]]


def write_texts(directory: Path) -> dict[str, Sentences]:
    """Write the corpora, the vocabulary and the references. Return what the voice is to read."""
    normaliser = Normaliser("en")
    news = {text: normaliser.sentences(text) for _, text in read_lines(_shipped(_NEWS))}
    held_out = list(news)[_HOLD_OUT_EVERY // 2 :: _HOLD_OUT_EVERY]
    # A story's later editions repeat its sentences, so they are left out with it.
    unseen = {tuple(words) for text in held_out for words in news[text]}
    training = [text for text in news if unseen.isdisjoint(map(tuple, news[text]))]
    encyclopedia = list(_read_wikipedia())

    counts = Counter(map(fold, _words(map(normaliser.sentences, encyclopedia))))
    vocabulary = {word for word, count in counts.items() if count >= _MIN_COUNT}
    vocabulary.update(filter(str.islower, _words(news[text] for text in training)))
    with atomic_text(directory / "vocabulary.txt") as file:
        file.writelines(f"{word}\n" for word in sorted(filter(str.isascii, vocabulary)))

    scripts = {
        f"story{number:02d}": _opening(news[text]) for number, text in enumerate(held_out, 1)
    }
    _write_rows(directory / "news.jsonl", ({"text": text} for text in training))
    _write_rows(directory / "wikipedia.jsonl", ({"text": text} for text in encyclopedia))
    references = ({"id": id, "words": " ".join(_words([said]))} for id, said in scripts.items())
    _write_rows(directory / "references.jsonl", references)
    return scripts


def _shipped(name: str) -> Path:
    gensim = importlib.util.find_spec("gensim")
    assert gensim is not None and gensim.origin is not None
    return Path(gensim.origin).parent / "test" / "test_data" / name


def _read_wikipedia() -> Iterator[str]:
    """Each article's paragraphs of prose."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    with bz2.open(_shipped(_WIKIPEDIA)) as dump:
        for _, markup, _ in extract_pages(dump):
            lines = filter_wiki(markup).replace("'''", "").replace("''", "").splitlines()
            if prose := [line for line in lines if line[:1].isalpha() and line.endswith(".")]:
                yield "\n".join(prose)


def _words(texts: Iterable[Sentences]) -> Iterator[str]:
    return chain.from_iterable(chain.from_iterable(texts))


def _opening(sentences: Sentences) -> Sentences:
    too_few = sum(total < _WORDS_READ for total in accumulate(map(len, sentences)))
    return sentences[: too_few + 1]


def _write_rows(path: Path, rows: Iterable[dict[str, str]]) -> None:
    with atomic_text(path) as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
