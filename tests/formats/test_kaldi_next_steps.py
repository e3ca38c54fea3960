"""Kaldi's own programs on the lattices that onoma writes."""

import subprocess
from itertools import groupby

import pytest
from doc_pages import ROOT
from formats.kaldi_toy import PHONES, WORDS, kaldi, write_system
from formats.test_kaldi import read, spans
from formats.test_pages import lay_out_recipe
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.formats.kaldi.equal_alignment import EvenAligner
from onoma_kws.formats.kaldi.transitions import read_transitions
from onoma_kws.formats.kaldi.writer import write_kaldi
from onoma_kws.formats.symbols import read_symbols
from onoma_kws.lattice.word_lattice import Lattice, TimedWord


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    exp = write_system(tmp_path_factory.mktemp("toy")).parent.parent
    return exp, EvenAligner(exp / "final.mdl", exp / "graph", str.lower)


@given(st.sampled_from(["<eps>", "A", "AB", "BA", "unsayable"]), st.integers(0, 40))
def test_each_frame_has_an_id_and_each_phone_ends(toy, word, frames):
    ids = toy[1].transitions(word, frames)
    table = read_transitions(toy[0] / "final.mdl")
    assert len(ids) == frames
    assert table.is_last[ids].sum() == len(list(groupby(table.phone[ids])))


@pytest.mark.parametrize("binary", [True, False])
def test_a_chain_models_phones_are_those_of_the_words(toy, tmp_path, binary):
    exp = toy[0]
    aligner = EvenAligner(exp / "final.mdl", exp / "graph", lambda word: ["b", "a"])
    lattice = Lattice.from_words([TimedWord("AB", 0.02, 0.07), TimedWord("Bah", 0.1, 0.14)])
    write_kaldi(exp / "decode/out", [("u", lattice)], WORDS, binary=binary, aligner=aligner)
    printed = kaldi(
        "lattice-best-path ark:decode/out ark:/dev/null ark:- |"
        "ali-to-phones --write-lengths final.mdl ark:- ark,t:-",
        exp,
    )
    phones = [each.split() for each in printed.removeprefix("u ").split(";")]
    assert [(PHONES[int(phone)], int(frames)) for phone, frames in phones] == [
        ("SIL", 2), ("a_B", 2), ("b_E", 3), ("SIL", 3), ("b_B", 2), ("a_E", 2)
    ]  # fmt: skip
    assert (exp / "decode/out.lexicon.txt").read_text() == "Bah Bah b_B a_E\n"
    assert spans(read(exp / "decode/out")[0].lattice) == {("AB", 2, 7): 1, ("Bah", 10, 14): 1}


def test_names_survive_rescoring_and_alignment(shared_data, tmp_path):
    lay_out_recipe(shared_data, tmp_path)
    system = shared_data / "formats/kaldi-filipino-weather"
    kaldi(
        f"mkdir lang; cp -r data/lang/* lang; chmod -R u+w lang; arpa2fst --disambig-symbol='#0' "
        f"--read-symbol-table=lang/words.txt {system}/data/local/tmp/lm.arpa lang/G.fst",
        tmp_path,
    )
    (tmp_path / "names.txt").write_text("Kalabarzon\nMimaropah\nZambalez\n")
    out, steps = "exp/tri1/names", ROOT / "recipes/kaldi"
    recover = f"--nj 1 --names names.txt data/test lang exp/tri1/decode {out}"
    for step, arguments in (("recover_names.sh", recover), ("extend_lang.sh", f"lang {out} new")):
        subprocess.run([steps / step, *arguments.split()], cwd=tmp_path, check=True)
    words, known = (read_symbols(tmp_path / each / "words.txt") for each in ("new", "lang"))

    def after(*programs):
        """The CTM of the best paths once the programs have run."""
        pipeline = [f"gunzip -c {out}/lat.1.gz", *(f"{each} ark:-" for each in programs)]
        best = "lattice-1best --acoustic-scale=0.1 ark:- ark:- | nbest-to-ctm ark:- -"
        rows = map(str.split, kaldi(" | ".join([*pipeline, best]), tmp_path).splitlines())
        return [(key, start, length, int(word)) for key, _, start, length, word in rows]

    def rescoring(lang):
        grammar = f"'fstproject --project_type=output {lang}/G.fst |'"
        return [f"lattice-lmrescore --lm-scale={scale} ark:- {grammar}" for scale in (-1, 1)]

    written, model = after(), "exp/tri1/final.mdl"
    assert {words[row[3]] for row in written} - set(known)
    by_position = f"lattice-align-words new/phones/word_boundary.int {model} ark:-"
    by_lexicon = f"lattice-align-words-lexicon new/phones/align_lexicon.int {model} ark:-"
    assert after(by_position) == after(by_lexicon) == written
    assert after(*rescoring("new"), by_position) == written
    assert max(row[3] for row in after(*rescoring("lang"))) < len(known)  # why `new` is needed

    entries = (tmp_path / "new/phones/align_lexicon.int").read_text().splitlines()
    lexicon = {(int(word), tuple(map(int, rest))) for word, _, *rest in map(str.split, entries)}
    silence = next(phones for word, phones in lexicon if word == 0)
    printed = kaldi(
        f"gunzip -c {out}/lat.1.gz | lattice-1best --acoustic-scale=0.1 ark:- ark:- |"
        f"lattice-to-phone-lattice {model} ark:- ark:- | lattice-best-path ark:- ark,t:-",
        tmp_path,
    )
    said = [int(each) for line in printed.splitlines() for each in line.split()[1:]]
    said = [phone for phone in said if (phone,) != silence]
    for *_, word in written:
        own = (phones for each, phones in lexicon if each == word)
        said = said[max(len(each) for each in own if tuple(said[: len(each)]) == each) :]
    assert said == []
