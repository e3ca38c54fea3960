from dataclasses import replace

import numpy as np
import pytest
from first_pass.toy_speech import (
    LETTERS,
    PIECES,
    SENTENCES,
    language_model,
    posteriors,
    sentences_in,
    timed,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from onoma.first_pass.posterior_decoder import PosteriorDecoder
from onoma_kws.formats.posteriors import to_log_probs
from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.ngram.packed import PackedTrigram
from onoma_kws.runtime.arrays import Ragged

MODEL = PackedTrigram.pack(language_model())
VOCABULARY = sorted({word for sentence in SENTENCES for word in sentence.split()})


def decode(frames, tokens=LETTERS, first_pass=None, vocabulary=VOCABULARY, model=MODEL):
    decoder = PosteriorDecoder(tokens, vocabulary, model)
    return decoder.decode(posteriors(frames, tokens, lead=30), first_pass)


def text(lattice):
    return " ".join(word for word, _, _ in timed(lattice))


@pytest.mark.parametrize(
    ("tokens", "frames", "expected"),
    [
        (LETTERS, "_ T H E | _ C A A T | _", [("the", 1, 4), ("cat", 6, 10)]),
        (LETTERS, "T A L _ L | M A N", [("tall", 0, 5), ("man", 6, 9)]),
        (PIECES, "_ ▁the ▁the _ ▁c at _", [("the", 1, 3), ("cat", 4, 6)]),
        (PIECES, "▁t h e ▁ c a t s", [("the", 0, 3), ("cats", 4, 8)]),
        (TokenSet(("<blk>", "the▁", "c", "at▁"), 0), "the▁ c at▁", [("the", 0, 1), ("cat", 1, 3)]),
    ],
)
def test_words_keep_their_frames_in_any_split_into_tokens(tokens, frames, expected):
    assert timed(decode(frames, tokens)) == expected


def test_the_trigram_settles_a_tie_and_the_lattice_keeps_the_loser_with_its_exact_score():
    lattice = decode("T H E | C A T S/_ | S A T")
    assert lattice.lm_scale == pytest.approx(0.5, abs=0.001)  # so small a model counts for half
    scores = sentences_in(replace(lattice, lm_scale=1.0))
    sentences = ["the cat sat", "the cats sat"]
    expected = MODEL.totals(Ragged.from_rows(MODEL.ids(each.split()) for each in sentences))
    assert [scores[each] for each in sentences] == pytest.approx(expected, abs=1e-3)
    assert text(decode("T H E | T A L _ L | M A/E N/T |")) == "the tall man"


def test_the_alignments_of_a_word_are_summed():
    one, two = (sentences_in(decode(f"C A {each} T"))["cat"] for each in ("_", "_/T"))
    assert two - one == pytest.approx(np.log(2), abs=1e-3)


@pytest.mark.parametrize(
    ("tokens", "frames"), [(LETTERS, "T H E | M A | N | S A T"), (PIECES, "▁the ▁m ▁a n ▁s at")]
)
def test_a_space_may_fall_inside_a_word(tokens, frames):
    assert text(replace(decode(frames, tokens), lm_scale=1.0)) == "the man sat"


def test_an_oov_keeps_its_greedy_spelling_and_its_neighbours_are_still_corrected():
    lattice = decode("T H E | X I U | Z O G | S A/E T")
    assert timed(lattice) == [("the", 0, 3), ("xiu", 4, 7), ("zog", 8, 11), ("sat", 12, 15)]


def test_a_word_of_the_trigram_is_not_sought_unless_the_recogniser_knows_it():
    known = [word for word in VOCABULARY if word != "sea"]
    assert text(decode("A T | S E A/B", vocabulary=known)) == "at sea"  # the greedy spelling
    assert text(decode("A T | S E/B A", vocabulary=known)) == "at sba"
    assert text(decode("A T | S E/B A")) == "at sea"


def test_accents_tell_words_apart_where_the_tokens_have_them():
    sentences = ["il a un chat", "il a un chien", "il va à sète"]
    model = PackedTrigram.pack(language_model(sentences=sentences))
    known = sorted({word for sentence in sentences for word in sentence.split()})
    accented = TokenSet((*LETTERS.symbols, "À"), 0)
    assert text(decode("I L | À | S E T E", accented, None, known, model)) == "il à sète"


def test_the_first_pass_settles_a_tie_and_lends_its_written_forms():
    frames, times = "T H E | C A T S/_ | S A T", [(0, 0.12), (0.16, 0.32), (0.36, 0.48)]
    for said in ("THE CAT SAT", "THE CATS SAT", "the C.A.T. sat"):
        words = [TimedWord(word, *time) for word, time in zip(said.split(), times, strict=True)]
        assert text(decode(frames, first_pass=Lattice.from_words(words))) == said


@pytest.mark.parametrize("frames", ["", "_", "_ | _"])
def test_silence_has_no_words(frames):
    assert text(decode(frames)) == ""


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([LETTERS, PIECES]), st.sampled_from([0.1, 3, 30]))
def test_any_noise_gives_a_lattice_of_known_or_greedy_words(seed, tokens, spread):
    rows = np.random.default_rng(seed).normal(0, spread, (seed % 150 + 1, len(tokens.symbols)))
    heard = Posteriors(to_log_probs(rows), tokens, 0.04)
    lattice = PosteriorDecoder(tokens, VOCABULARY, MODEL).decode(heard)
    assert lattice.num_arcs and np.isfinite(lattice.scores).all()
    assert set(lattice.words[1:]) <= {*VOCABULARY, *greedy_words(heard).words}
