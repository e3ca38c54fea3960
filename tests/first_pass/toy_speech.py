"""A tiny language, its lang dirs, and posteriors written frame by frame."""

import string

import numpy as np

from onoma.first_pass.lang import write_lang
from onoma_kws.formats.posteriors import to_log_probs
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.ngram import estimate
from onoma_kws.runtime.arrays import Ragged

SENTENCES = [
    "the cat sat",
    "the cats sat at sea",
    "a cat met the tall man",
    "the man met a cat at sea",
    "the tall man sat",
    "a man met the cats",
]
# The blank comes last, as Parakeet's does. "the" starts no other word, but "cat" starts "cats".
PIECES = TokenSet(
    (
        "<unk>",
        "▁t",
        "▁th",
        "▁the",
        "▁a",
        "▁at",
        "at",
        "▁c",
        "▁s",
        "▁m",
        "▁",
        *string.ascii_lowercase,
        "<blk>",
    ),
    37,
)
LETTERS = TokenSet(("<blk>", "|", *string.ascii_uppercase), 0)


def language_model(order=3, sentences=SENTENCES, max_ngrams=None):
    words = sorted({word for sentence in sentences for word in sentence.split()})
    rows = Ragged.from_rows([words.index(word) for word in each.split()] for each in sentences)
    return estimate(rows, words, order, max_ngrams=max_ngrams)


def make_lang(directory, tokens):
    write_lang(directory, tokens, language_model())
    return directory


def posteriors(frames, tokens=PIECES, lead=12.0, frame_shift=0.04):
    """`frames` gives each frame's token: "_" for the blank, and "a/b" for two that tie."""
    rows = np.full((len(frames.split()), len(tokens.symbols)), -lead)
    for row, frame in zip(rows, frames.split(), strict=True):
        for symbol in frame.split("/"):
            row[tokens.blank if symbol == "_" else tokens.symbols.index(symbol)] = 0
    return Posteriors(to_log_probs(rows), tokens, frame_shift)


def timed(lattice, frame_shift=0.04):
    """The best path, as (word, first frame, frame after the last)."""
    return [
        (each.word, round(each.start / frame_shift), round(each.end / frame_shift))
        for each in best_words(lattice)
    ]


def sentences_in(lattice):
    """The best score of each word sequence."""
    reached = [{(): 0.0}] + [{} for _ in range(lattice.num_states - 1)]
    columns = (lattice.source, lattice.target, lattice.word, lattice.scores)
    for source, target, word, score in zip(*columns, strict=True):
        for said, total in reached[source].items():
            longer = (*said, lattice.words[word]) if word else said
            reached[target][longer] = max(reached[target].get(longer, -np.inf), total + score)
    return {" ".join(said): score for said, score in reached[-1].items()}
