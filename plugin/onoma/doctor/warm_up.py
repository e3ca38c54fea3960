"""Filling the caches, by running the commands on a made-up corpus and made-up speech."""

import compileall
import json
import random
import string
import sys
from pathlib import Path

import numpy as np

from onoma_kws.runtime.extras import is_installed
from onoma_kws.search.composition import k2_imports

_SENTENCES = {
    "Zorblat Quixley": ["the court said {} will stay in prison", "lawyers for {} will appeal"],
    "Tsitsipas": ["in tennis {} won the match", "the final will test {}"],
}
_TEXT = "Lawyers for Dr. O'Brien of H&M said that sore blat quickly will appeal on the 21st."
_SPOKEN = "lawyers for zorblad quixly will appeal"
_NAMES = ["Zorblat Quixley", "R2-D2", "H&M", "Çağla"]
_TOKENS = ["<blk>", "|", *string.ascii_uppercase]
_ARCS = [(0, 1, "lawyers"), (1, 2, "for"), (2, 3, "sore"), (2, 3, "court"), (3, 4, "blat")]
_FRAMES = "--posteriors {0}/posteriors --segments {0}/segments --frame-shift 0.04"
_SPEECH = {
    "transcripts": "--transcript {0}/speech.txt",
    "posteriors": f"{_FRAMES} --tokens {{0}}/tokens.txt",
    "lattices": "--lattices {0}/lat.ark --words {0}/words.txt",
}


def warm_up_commands(directory: Path) -> list[list[str]]:
    """Write the inputs in an empty directory, and return the arguments of each command."""
    _write_inputs(directory)
    corpus, inputs = "--corpus {0}/news.jsonl --vocabulary {0}/words.txt", dict(_SPEECH)
    commands = ["convert {0}/lat.txt {0}/lat.ark --words {0}/words.txt --to kaldi"]
    names = {"listed": "--names {0}/names.txt"}
    if is_installed("gensim"):  # the `train` extra
        commands.append(f"train {corpus} --out {{0}}/model")
        names["ranked"] = "--model {0}/model"
    if is_installed("scipy") and k2_imports():
        commands += [
            f"lang {corpus} --tokens {{0}}/tokens.txt --out {{0}}/lang",
            f"decode {_FRAMES} --lang-dir {{0}}/lang --out {{0}}/decode",
        ]
        inputs["decoded"] = "--lattices {0}/decode"
    for kind, speech in inputs.items():
        commands += [f"recover {x} {speech} --out {{0}}/{kind}-{how}" for how, x in names.items()]
        commands.append(f"search --keywords {{0}}/names.txt {speech} --out {{0}}/{kind}-searched")
    commands.append("score {0}/speech.txt {0}/transcripts-listed/transcript.ctm")
    return [[word.format(directory) for word in each.split()] for each in commands]


def keep_bytecode() -> None:
    """Compile the modules loaded so far. Some installers, such as uv, leave that undone."""
    for module in list(sys.modules.values()):
        if isinstance(source := getattr(module, "__dict__", {}).get("__file__"), str):
            compileall.compile_file(source, quiet=2)


def _write_inputs(directory: Path) -> None:
    draw = random.Random(0)
    articles = [
        {"text": ". ".join(draw.choices(sentences, k=5)).replace("{}", name), "date": "2021-02-02"}
        for name, sentences in list(_SENTENCES.items()) * 12
    ]
    said = {word for each in _SENTENCES.values() for word in " ".join(each).split()} - {"{}"}
    words = ["<eps>", *sorted(said | {word for *_, word in _ARCS})]
    frames = "_".join("1" * 30)
    arcs = [f"{one} {other} {words.index(word)} 1,1,{frames}" for one, other, word in _ARCS]
    for name, lines in {
        "news.jsonl": map(json.dumps, articles),
        "words.txt": (f"{word} {number}" for number, word in enumerate(words)),
        "tokens.txt": (f"{token} {number}" for number, token in enumerate(_TOKENS)),
        "segments": ["speech speech 0 3.1"],
        "names.txt": _NAMES,
        "speech.txt": [_TEXT],
        "lat.txt": ["speech", *arcs, "4", ""],
    }.items():
        (directory / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    letters = _SPOKEN.upper().replace(" ", "|")
    path = [each for letter in letters for each in (_TOKENS.index(letter), 0)]
    costs = np.full((len(path), len(_TOKENS)), 72, np.uint8)  # as `onoma decode` stores them
    costs[np.arange(len(path)), path] = 0
    (directory / "posteriors").mkdir()
    np.save(directory / "posteriors" / "speech.npy", costs)
