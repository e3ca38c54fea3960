"""A copy of a model whose pool has gained many names that nobody says."""

import datetime
import json
import shutil
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary
from onoma.model.store import read_parts
from onoma.model.updates import update
from onoma_kws.ngram import estimate, step
from onoma_kws.runtime.arrays import Floats, Ragged

_ORDER = 4
_NAMES_AN_ARTICLE, _WORDS_AN_ARTICLE = 10, 200


def make_up_names(examples: Sequence[str], taken: Collection[str], seed: int) -> Iterator[str]:
    """Distinct draws from a letter n-gram of the examples, none of which is taken."""
    letters = sorted(set("".join(examples)))
    model = estimate(Ragged.from_rows([*map(letters.index, w)] for w in examples), letters, _ORDER)
    symbols, random, seen = [*range(len(letters)), model.end], np.random.default_rng(seed), set()

    @cache
    def choices(state: int) -> tuple[Floats, tuple[int, ...]]:
        log_probs, states = zip(*(step(model.trie, state, each) for each in symbols), strict=True)
        return np.cumsum(np.exp(log_probs)), states

    while True:
        name, state = "", model.start
        while True:
            shares, states = choices(state)
            choice = int(shares.searchsorted(random.random() * shares[-1]))
            if choice == len(letters):
                break
            name, state = name + letters[choice], states[choice]
        if len(name) >= 3 and name not in taken and name not in seen:
            seen.add(name)
            yield name


def with_made_up_names(model: Path, count: int, said: Collection[str], out_dir: Path) -> Path:
    """Add the names as `onoma train --update` would, in articles that give them real topics.

    Each article is the opening of a real one, less its own names, and has that one's date.
    """
    part = read_parts(model)["corpus"]
    corpus, pool, vocabulary = load_corpus(part), load_pool(part), set(load_vocabulary(part))
    examples = [
        word
        for word, share in zip(pool.words, pool.capitalised, strict=True)
        if share > 0.5 and word.isascii() and word.isalpha()
    ]
    names = make_up_names(examples, {*corpus.words, *vocabulary, *said}, seed=0)
    starts, random = corpus.sentences.offsets[corpus.first_sentence], np.random.default_rng(0)
    sources = random.choice(np.flatnonzero(np.diff(starts) >= 20), count // _NAMES_AN_ARTICLE)
    shutil.rmtree(out_dir, ignore_errors=True)
    shutil.copytree(model, out_dir / "model")
    with (out_dir / "articles.jsonl").open("w", encoding="utf-8") as file:
        for number, source in enumerate(sources):
            ids = corpus.sentences.values[starts[source] : starts[source + 1]][:_WORDS_AN_ARTICLE]
            words = [word for id in ids if (word := corpus.words[id]) in vocabulary]
            for name in islice(names, _NAMES_AN_ARTICLE):
                words.insert(random.integers(1, len(words) + 1), name.capitalize())
            article = {"id": f"made-up-{number}", "text": " ".join(words) + "."}
            if day := int(corpus.days[source]):
                article["date"] = str(datetime.date.fromordinal(day))
            file.write(json.dumps(article) + "\n")
    update(out_dir / "model", [out_dir / "articles.jsonl"])
    return out_dir / "model"
