"""More training cases from dev: hide words that it says from the recogniser's vocabulary."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np

from onoma.corpus.text_options import CorpusOptions
from onoma.corpus.word_ids import encode_corpus
from onoma.first_pass.decode import DecodeInputs, decode
from onoma.first_pass.decode_options import DecodeOptions, LangOptions
from onoma.first_pass.lang import LangInputs, make_lang
from onoma.model.training import train
from onoma.parallel import Jobs
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.languages.spelling import stem

HIDDEN_WORDS = 500
_RARE_NAME = 1000  # occurrences in the old text


def choose_hidden(data: Path) -> set[str]:
    """Dev's rarer names, and a seeded draw of its rarer ordinary words."""
    vocabulary = set(read_vocabulary(data / "news-en/vocabulary.txt"))
    old, _ = encode_corpus([data / "news-en/old.jsonl.xz"], vocabulary, CorpusOptions())
    count = Counter(dict(zip(old.words, np.bincount(old.sentences.values).tolist(), strict=True)))
    said, capitals = set[str](), Counter[str]()
    for _, line in read_lines(data / "voa/dev/stories.jsonl"):
        story = json.loads(line)
        said.update(story["words"].split())
        capitals.update(map(str.lower, re.findall(r"(?<=[a-z,] )[A-Z][a-zA-Z]+", story["script"])))
        capitals.subtract(re.findall(r"\b[a-z]+\b", story["script"]))
    words = [word for word in said & vocabulary if len(word) >= 4 and word.isalpha()]
    words.sort(key=lambda word: (count[word], word))
    names = [word for word in words if capitals[word] > 0 and count[word] < _RARE_NAME]
    wanted = HIDDEN_WORDS - len(names)
    others = [word for word in words if word not in names][: 2 * wanted]
    return {*names, *random.Random(0).sample(others, wanted)}


def hidden_vocabulary(data: Path, work: Path) -> Path:
    path = work / "hidden-vocabulary.txt"
    if not path.exists():
        hidden, words = choose_hidden(data), read_vocabulary(data / "news-en/vocabulary.txt")
        with atomic_text(path) as file:
            file.writelines(f"{word}\n" for word in words if stem(word) not in hidden)
    return path


def hidden_model(data: Path, work: Path) -> Path:
    model = work / "hidden-model"
    if not (model / "model.json").exists():
        train(model, sorted(data.glob("news-en/recent*.jsonl.xz")), hidden_vocabulary(data, work))
    return model


def decode_dev(data: Path, work: Path, acoustic: str, hidden: bool, blank_penalty: float) -> Path:
    name = acoustic + "-hidden" * hidden
    lang, out = work / f"lang-{name}", work / f"decode-{name}-{blank_penalty:g}"
    if (out / "decode.json").exists():
        return out
    if not (lang / "HLG.pt").exists():
        pieces = data / f"voa/{acoustic}.bpe.model"
        inputs = LangInputs(
            tokens=data / f"voa/{acoustic}.tokens.txt",
            bpe_model=pieces if pieces.exists() else None,
            corpus=[data / "news-en/old.jsonl.xz"],
            vocabulary=hidden_vocabulary(data, work) if hidden else data / "news-en/vocabulary.txt",
        )
        make_lang(inputs, lang, LangOptions())
    dev = DecodeInputs(
        lang, posteriors=data / "voa/dev" / acoustic, segments=data / "voa/dev/segments"
    )
    decode(dev, out, DecodeOptions(blank_penalty=blank_penalty), Jobs())
    return out
