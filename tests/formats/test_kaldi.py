import gzip
import math
import re

import pytest
from formats.kaldi_toy import (
    LATTICE,
    WORDS,
    drop_positions,
    frames,
    kaldi,
    write_system,
    write_table,
)
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.errors import InputError
from onoma_kws.formats.inputs import SpeechInputs
from onoma_kws.formats.kaldi.text import parse_text
from onoma_kws.formats.kaldi.transitions import read_transitions
from onoma_kws.formats.kaldi.writer import write_kaldi
from onoma_kws.formats.lattices import stream_lattices
from onoma_kws.lattice.builder import empty_lattice
from onoma_kws.lattice.paths import arc_posteriors, best_words, forward_backward
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.speech.sources import open_speech

# At an LM weight of 10, AB costs 3.5 + 3 and A B costs 5.5 + 2.
P_AB = 1 / (1 + math.exp(-1))
EXPECTED = {("AB", 2, 7): P_AB, ("A", 2, 5): 1 - P_AB, ("B", 5, 7): 1 - P_AB}


def read(path, timed=True, **inputs):
    return list(stream_lattices([path], SpeechInputs(**inputs), timed))


def spans(lattice, frame_shift=0.01):
    """The posterior of each word with its first frame and the one after its last."""
    total = {}
    for arc, posterior in enumerate(arc_posteriors(lattice)):
        if lattice.word[arc]:
            times = lattice.time[lattice.source[arc]], lattice.end[arc]
            key = (lattice.words[lattice.word[arc]], *(round(t / frame_shift) for t in times))
            total[key] = total.get(key, 0) + posterior
    return total


@pytest.fixture
def toy(tmp_path):
    return write_system(tmp_path)


@pytest.mark.parametrize("by_lexicon", [False, True])
def test_words_move_onto_their_frames(toy, tmp_path, by_lexicon):
    if by_lexicon:
        drop_positions(tmp_path / "exp/graph")
    (entry,) = read(toy)
    assert spans(entry.lattice) == pytest.approx(EXPECTED)
    assert forward_backward(entry.lattice, summed=False)[0][-1] == pytest.approx(-6.5)


@pytest.mark.parametrize("by_lexicon", [False, True])
def test_a_lattice_that_ends_inside_a_word(tmp_path, by_lexicon):
    string = "_".join(map(str, frames("b_S", 1) + frames("a_B", 2)))
    path = write_system(tmp_path, f"u1\n0 1 4 0,0,\n1 2 2 0,0,{string}\n2\n\n")
    if by_lexicon:
        drop_positions(tmp_path / "exp/graph")
    assert spans(read(path)[0].lattice) == {("B", 0, 1): 1, ("AB", 1, 3): 1}


def test_subsampling_and_the_scored_weight_are_found(toy, tmp_path):
    (tmp_path / "exp/frame_subsampling_factor").write_text("3\n")
    (toy.parent / "scoring_kaldi/wer_details").mkdir(parents=True)
    (toy.parent / "scoring_kaldi/wer_details/lmwt").write_text("2\n")
    said = best_words(read(toy)[0].lattice)
    assert [(each.word, round(each.end, 3)) for each in said] == [("A", 0.15), ("B", 0.21)]


@pytest.mark.parametrize("form", ["ark", "ark,t"])
@pytest.mark.parametrize("compact", ["true", "false"])
def test_every_form_that_kaldi_writes(toy, form, compact, monkeypatch):
    monkeypatch.chdir(toy.parent)
    toy.write_text(LATTICE + "empty\n\n" + LATTICE.replace("u1", "u2"))
    kaldi(
        f"lattice-copy --write-compact={compact} ark:lat.1 {form},scp:copy,copy.scp; gzip -k copy"
    )
    for name in ("copy", "copy.gz", "copy.scp"):
        first, empty, last = read(toy.with_name(name))
        assert (first.key, empty.key, last.key) == ("u1", "empty", "u2")
        assert empty.lattice.num_arcs == 0
        assert spans(first.lattice) == spans(last.lattice) == pytest.approx(EXPECTED)


def test_binary_and_text_models_agree(tmp_path, toy):
    kaldi("copy-transition-model final.mdl binary.mdl", tmp_path / "exp")
    text, binary = (
        read_transitions(tmp_path / "exp" / name) for name in ("final.mdl", "binary.mdl")
    )
    assert text.phone[:5].tolist() == [0, 1, 1, 2, 2]
    assert text.is_loop[:5].tolist() == [False, True, False, True, False]
    assert all((ours == theirs).all() for ours, theirs in zip(text, binary, strict=True))


def test_commands_in_an_scp_run_only_when_allowed(toy, tmp_path):
    (tmp_path / "one").write_text(LATTICE.removeprefix("u1"))
    script = toy.with_name("lat.scp")
    script.write_text(f"u1 touch {tmp_path}/ran; cat {tmp_path}/one |\n")
    with pytest.raises(InputError, match=r"lat.scp:1: .*--allow-commands"):
        read(script)
    assert not (tmp_path / "ran").exists()
    assert spans(read(script, allow_commands=True)[0].lattice) == pytest.approx(EXPECTED)


def test_a_cyclic_lattice_is_reported_and_the_rest_are_read(toy):
    toy.write_text("loop\n0 1 1 0,0,8\n1 0 1 0,0,8\n1\n\n" + LATTICE)
    speech = open_speech(toy)
    bad, good = (speech.load(segments[0]) for segments in speech.documents.values())
    assert bad.problem == f"{toy}: lattice loop: it has a cycle"
    assert spans(good.lattice) == pytest.approx(EXPECTED)


def test_a_lattice_that_does_not_align_keeps_its_words(toy):
    odd = "odd\n0 1 2 0,0,6_6\n1 0,0,2\n\n"
    toy.write_text(LATTICE + odd + LATTICE.replace("u1", "u2"))
    entry = read(toy)[1]
    assert "do not fit" in entry.problem
    assert [each.word for each in best_words(entry.lattice)] == ["AB"]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("graph/words.txt", "B 4\n", "", "words.txt: from another system: it has no word 4"),
        ("graph/words.txt", "AB 2\nBA 3", "AB 3\nBA 2", "words.txt: from another system"),
        ("graph/phones/align_lexicon.txt", "a_S", "AH0_S", "lexicon.txt:2: in another phone set"),
        ("final.mdl", "\n2 0 2", "\n3 0 2", "final.mdl: does not fit the lattices"),
        ("final.mdl", "<Tuples>", "<Nnet3>", "final.mdl: not a Kaldi model"),
    ],
)
def test_files_of_another_system(toy, tmp_path, file, old, new, message):
    path = tmp_path / "exp" / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read(toy)


def test_times_are_refused_without_the_model(toy, tmp_path):
    (tmp_path / "exp/final.mdl").unlink()
    assert [each.word for each in best_words(read(toy, timed=False)[0].lattice)] == ["AB"]
    with pytest.raises(InputError, match=r"not word-aligned.*--kaldi-model"):
        read(toy)


def test_a_wrong_frame_shift_is_noticed(toy, tmp_path):
    (tmp_path / "segments").write_text("u1 r 1.0 1.8\n")
    with pytest.raises(InputError, match=re.escape("try --frame-shift 0.10")):
        open_speech(toy, segments=tmp_path / "segments")


def test_a_truncated_binary_archive_is_an_error(toy):
    whole = toy.with_name("whole")
    write_kaldi(whole, [("u1", read(toy)[0].lattice)], WORDS)
    for data in (whole.read_bytes(), gzip.compress(whole.read_bytes())):
        for length in (*range(len(data))[:90], *range(90, len(data), 7)):
            toy.write_bytes(data[:length])
            with pytest.raises(InputError, match=r"lat\.1"):
                read(toy)


@pytest.fixture
def recovered():
    said = [TimedWord("AB", 0.1, 0.3), TimedWord("Erdoğan", 0.5, 0.9)]
    return [("u1", Lattice.from_words(said)), ("u2", empty_lattice())]


@pytest.mark.parametrize("binary", [True, False])
def test_kaldi_reads_what_we_write(tmp_path, recovered, binary):
    write_kaldi(tmp_path / "lat.gz", recovered, WORDS, binary=binary)
    assert (tmp_path / "lat.gz.words.txt").read_text().splitlines()[-2:] == ["#0 5", "Erdoğan 6"]
    ctm = kaldi("lattice-1best 'ark:gunzip -c lat.gz|' ark:- | nbest-to-ctm ark:- -", tmp_path)
    assert ctm.split() == ["u1", "1", "0.100", "0.200", "2", "u1", "1", "0.500", "0.400", "6"]


@pytest.mark.parametrize("binary", [True, False])
def test_we_read_what_we_write_beside_a_model(toy, tmp_path, recovered, binary):
    write_table(tmp_path / "lang/words.txt", WORDS)
    original = read(toy, lm_weight=3)[0].lattice
    write_kaldi(toy.with_name("out"), [*recovered, ("u3", original)], WORDS, binary=binary)
    first, empty, last = read(toy.with_name("out"), lang_dir=tmp_path / "lang")
    assert spans(first.lattice) == {("AB", 10, 30): 1, ("Erdoğan", 50, 90): 1}
    assert empty.lattice.num_arcs == 0
    assert spans(last.lattice) == pytest.approx(spans(original))


@given(st.floats(-(2.0**100), 2.0**100, width=32), st.sampled_from(["{!r}", "{:.9g}", "{:+.12E}"]))
def test_text_costs_are_read_exactly(cost, form):
    raw = parse_text(f"\n7 900000 3 {form.format(cost)},.5,12_3\n900000 inf,inf\n900000\n".encode())
    assert (raw.graph.tolist(), raw.acoustic.tolist()) == ([cost, 0], [0.5, 0])
    assert (raw.start, raw.target.tolist(), raw.transitions.tolist()) == (0, [1, 2], [12, 3])


@pytest.mark.parametrize(
    "line", ["0 1", "0 1 A 0,0,", "0 1 2 0,", "0 1 2 0,0,1_", "0 1 2 1.5", "-1"]
)
def test_malformed_text_lines_are_quoted(line):
    with pytest.raises(ValueError, match=f"the line '{line}' is malformed"):
        parse_text(f"\n0 1 2\n{line}\n".encode())
