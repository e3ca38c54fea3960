"""Lattices that Kaldi really decoded, against what Kaldi makes of them."""

import lzma
import random
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from formats.kaldi_toy import (
    LEXICON,
    PHONES,
    TOPOLOGY,
    WORDS,
    drop_positions,
    kaldi,
    write_system,
    write_table,
)
from formats.test_kaldi import read, spans

from onoma.cli.main import main
from onoma_kws.errors import InputError
from onoma_kws.formats.symbols import read_symbols


@pytest.fixture
def filipino(shared_data):
    return shared_data / "formats" / "kaldi-filipino-weather"


def kaldi_spans(lattices, model, boundaries, words, scale):
    """`spans` of each lattice, by lattice-align-words and lattice-arc-post."""
    printed = kaldi(
        f"lattice-align-words {boundaries} {model} '{lattices}' ark:- | "
        f"lattice-arc-post --min-post=0 --acoustic-scale={scale} {model} ark:- -"
    )
    totals = {}
    for key, start, length, posterior, word, *_ in map(str.split, printed.splitlines()):
        if word != "0":
            span = words[int(word)], int(start), int(start) + int(length)
            totals.setdefault(key, Counter())[span] += float(posterior)
    return totals


def assert_agree(entries, expected, tolerance):
    assert [entry.problem for entry in entries] == [None] * len(expected)
    for entry in entries:
        assert spans(entry.lattice) == pytest.approx(dict(expected[entry.key]), abs=tolerance)


@pytest.mark.parametrize("weight", [7, 12, 17])
def test_best_paths_equal_kaldis(filipino, weight):
    decode, words = filipino / "exp/tri1/decode", filipino / "data/lang/words.txt"
    options = ["-", "--to", "text", "--words", words, "--lm-weight", weight]
    result = CliRunner().invoke(main, map(str, ["convert", *decode.glob("lat.*.gz"), *options]))
    symbols = read_symbols(words)
    expected = [
        " ".join([key, *(symbols[int(word)] for word in ids)])
        for key, *ids in map(str.split, (decode / f"scoring/{weight}.tra").read_text().splitlines())
    ]
    assert sorted(result.stdout.splitlines()) == sorted(expected)


def test_times_and_posteriors_equal_kaldis(filipino, tmp_path):
    model, lang, decode = (
        tmp_path / "final.mdl",
        filipino / "data/lang",
        filipino / "exp/tri1/decode",
    )
    model.write_bytes(lzma.decompress((filipino / "exp/tri1/final.mdl.xz").read_bytes()))
    boundaries, words = lang / "phones/word_boundary.int", read_symbols(lang / "words.txt")
    lattices = f"ark:gunzip -c {decode}/lat.*.gz|"
    expected = kaldi_spans(lattices, model, boundaries, words, 1 / 12)
    assert_agree(read(decode, lm_weight=12), expected, 2e-3)

    kaldi(f"lattice-align-words {boundaries} {model} '{lattices}' ark:{tmp_path}/aligned")
    assert_agree(read(tmp_path / "aligned", lang_dir=lang, lm_weight=12), expected, 2e-3)
    model.unlink()
    assert_agree(read(tmp_path / "aligned", lang_dir=lang, lm_weight=12), expected, 2e-3)


@pytest.mark.parametrize("timed", [False, True])
def test_a_foreign_table_of_the_same_size_is_refused(filipino, tmp_path, timed):
    words = read_symbols(filipino / "data/lang/words.txt")
    shuffled = random.Random(0).sample(words[2:-3], len(words) - 5)
    write_table(tmp_path / "words.txt", words[:2] + shuffled + words[-3:])
    with pytest.raises(InputError, match=r"words.txt: from another system"):
        read(filipino / "exp/tri1/decode", timed, words=tmp_path / "words.txt")


def decode_noise(root, *options):
    """Decode random likelihoods with a chain topology and a loop over the words."""
    path, exp = write_system(root), root / "exp"
    lines = ["0 0 1 0 1", "0"]
    for number, word in enumerate(WORDS[1:5], 1):
        phones = [PHONES.index(phone) for phone in LEXICON[word].split()]
        states = [0, *[number] * (len(phones) - 1), 0]
        lines += [
            f"{states[i]} {states[i + 1]} {p} {number * (i == 0)}" for i, p in enumerate(phones)
        ]
    (exp / "L.txt").write_text("\n".join(lines) + "\n")
    (exp / "G.txt").write_text("".join(f"0 0 {w} {w} {w / 2}\n" for w in range(1, 5)) + "0\n")
    (exp / "topo").write_text(TOPOLOGY)
    places = ["nonword", *["begin", "end", "singleton"] * 2]
    (exp / "boundary.int").write_text("".join(f"{n} {p}\n" for n, p in enumerate(places, 1)))
    scores = np.random.default_rng(0).normal(0, 3, (5, 30, 14))
    rows = ["\n".join(" ".join(map(str, row)) for row in each) for each in scores]
    (exp / "scores").write_text("".join(f"u{n} [\n{each} ]\n" for n, each in enumerate(rows)))
    kaldi(
        "gmm-init-mono topo 1 final.mdl tree; fstcompile G.txt G.fst;"
        "fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst;"
        "compile-graph tree final.mdl L.fst G.fst HCLG.fst;"
        f"latgen-faster-mapped --acoustic-scale=1 --lattice-beam=5 {' '.join(options)} "
        f"final.mdl HCLG.fst ark:scores ark:{path}",
        exp,
    )
    return path


@pytest.mark.parametrize("by_lexicon", [False, True])
def test_dense_chain_lattices_align_as_in_kaldi(tmp_path, by_lexicon):
    path, exp = decode_noise(tmp_path), tmp_path / "exp"
    expected = kaldi_spans(f"ark:{path}", exp / "final.mdl", exp / "boundary.int", WORDS, 1)
    assert sum(map(len, expected.values())) > 150
    if by_lexicon:
        drop_positions(exp / "graph")
    assert_agree(read(path, lm_weight=1), expected, 1e-4)


def test_a_state_level_lattice_gives_kaldis_best_path(tmp_path):
    path = decode_noise(tmp_path, "--determinize-lattice=false")
    expected = kaldi(
        f"lattice-1best ark:{path} ark:- | lattice-align-words boundary.int final.mdl ark:- ark:- |"
        "nbest-to-ctm ark:- -",
        tmp_path / "exp",
    )
    result = CliRunner().invoke(main, ["convert", str(path), "-", "--to=ctm", "--lm-weight=1"])
    assert [line.split()[:5] for line in result.stdout.splitlines()] == [
        [*row[:4], WORDS[int(row[4])]] for row in map(str.split, expected.splitlines())
    ]
