import gc
import pickle

import numpy as np
import pytest
from click.testing import CliRunner
from formats.kaldi_toy import LATTICE, write_system
from formats.test_kaldi import EXPECTED, read, spans
from hypothesis import given
from hypothesis import strategies as st

from onoma.cli.main import main
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.lattice.paths import best_words
from onoma_kws.speech.sources import open_speech


def heard(speech):
    """Each document's segments, as words with their starts in the recording."""
    return {
        document: [
            [
                (word.word, round(each.start + word.start, 2))
                for word in best_words(speech.load_lattice(each))
            ]
            for each in segments
        ]
        for document, segments in speech.documents.items()
    }


def write(path, text):
    path.write_text(text)
    return path


def convert(*arguments):
    result = CliRunner().invoke(main, ["convert", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_long_channel_is_cut_at_its_longest_pause(tmp_path):
    lines = [f"r A {second + 0.5 * (second >= 12)} 0.9 w{second}\n" for second in range(30)]
    speech = open_speech(ctm=write(tmp_path / "ctm", "".join(reversed(lines))))
    assert [len(words) for words in heard(speech)["r"]] == [12, 18]
    assert speech.documents["r"][1].channel == "A"


@given(
    words=st.lists(st.tuples(st.integers(0, 600), st.integers(0, 300)), min_size=1, max_size=30),
    cuts=st.lists(st.tuples(st.integers(0, 60), st.integers(0, 30)), max_size=4),
)
def test_no_word_is_lost_or_moved_whatever_the_segments(tmp_path_factory, words, cuts):
    folder = tmp_path_factory.mktemp("ctm")
    ctm = "".join(f"r A {start / 10} {size / 10} w{n}\n" for n, (start, size) in enumerate(words))
    segments = "".join(f"s{n} r {start} {start + size}\n" for n, (start, size) in enumerate(cuts))
    speech = open_speech(
        ctm=write(folder / "ctm", ctm),
        segments=write(folder / "segments", segments) if cuts else None,
    )
    found = [word for segment in heard(speech).get("r", []) for word in segment]
    assert sorted(found) == sorted((f"w{n}", start / 10) for n, (start, _) in enumerate(words))


def test_a_ctm_keyed_by_segment(tmp_path):
    ctm, segments = write(tmp_path / "ctm", "s1 1 0.5 1 a\n"), write(tmp_path / "s", "s1 r 10 12\n")
    assert heard(open_speech(ctm=ctm, segments=segments)) == {"r": [[("a", 10.5)]]}
    with pytest.raises(InputError, match="such as s1, are not the segments'"):
        open_speech(ctm=ctm, segments=write(segments, "s2 r 10 12\n"))


def test_two_channels_are_one_document(tmp_path):
    ctm = write(tmp_path / "ctm", "r A 5 1 a\nr B 1 1 b\n")
    stm = write(tmp_path / "r.stm", "r 1 ann 0 9 x\nr 2 bob 0.5 9 y\n")
    assert heard(open_speech(ctm=ctm, segments=stm)) == {"r": [[("a", 5)], [("b", 1)]]}


def test_documents_and_shares(tmp_path):
    keys = ["u1", "u2", "u3", "u4"]
    path = write_system(tmp_path, "".join(LATTICE.replace("u1", key) for key in keys))
    segments = write(tmp_path / "segments", "".join(f"{key} r{key} 1 1.1\n" for key in keys))
    inputs = {"segments": segments, "documents": write(tmp_path / "documents", "u1 x\nru3 x\n")}
    shares = [heard(open_speech(path, share=(job, 5), **inputs)) for job in range(1, 6)]
    assert [name for share in shares for name in share] == ["x", "ru2", "ru4"]
    assert next(filter(None, shares)) == {"x": [[("AB", 1.02)]] * 2}


def test_the_temporary_archive_outlives_copies_but_not_the_original(tmp_path):
    speech = open_speech(ctm=write(tmp_path / "ctm", "r A 0 1 a\n"))
    assert heard(pickle.loads(pickle.dumps(speech))) == heard(speech) == {"r": [[("a", 0)]]}
    folder = speech.transcripts.path.parent
    del speech
    gc.collect()
    assert not folder.exists()


def test_a_segment_without_posteriors_is_a_problem_of_its_own(tmp_path):
    np.savez(tmp_path / "r.npz", s1=np.full((50, 2), 6, np.uint8))
    write(tmp_path / "tokens.txt", "<blk> 0\na 1\n")
    speech = open_speech(
        posteriors=tmp_path, segments=write(tmp_path / "s", "s1 r 0 2\ns2 r 2 3\n")
    )
    first, second = map(speech.load, speech.documents["r"])
    assert first.posteriors.frame_shift == 0.04
    assert "no posteriors for segment s2" in second.problem
    with pytest.raises(OnomaError, match="needs --segments"):
        open_speech(posteriors=tmp_path)


@pytest.mark.parametrize("to", ["kaldi", "kaldi-text", "slf", "k2", "onoma"])
def test_to_each_format_and_back_to_kaldi(tmp_path, to):
    path, middle = write_system(tmp_path), tmp_path / "middle"
    convert(path, middle, "--to", to)
    convert(middle, tmp_path / "back.gz", "--to", "kaldi")
    (entry,) = read(tmp_path / "back.gz")
    assert entry.key == "u1"
    assert spans(entry.lattice) == pytest.approx(EXPECTED, abs=1e-6)
    costs = -entry.lattice.lm.sum(), -entry.lattice.acoustic.sum()
    assert costs == pytest.approx(
        (-read(path)[0].lattice.lm.sum(), -read(path)[0].lattice.acoustic.sum())
    )


def test_lhotse_reads_our_manifest_and_we_read_its(tmp_path):
    lhotse = pytest.importorskip("lhotse")
    ctm = write(tmp_path / "in.ctm", "r B 1.000 0.500 Erdoğan 0.750\nr B 2.000 1.000 spoke 1.000\n")
    convert(ctm, tmp_path / "ours.jsonl.gz", "--to", "lhotse")
    supervisions = lhotse.load_manifest(tmp_path / "ours.jsonl.gz")
    (only,) = supervisions
    assert (only.recording_id, only.channel, only.start, only.end) == ("r", 1, 1, 3)
    assert tuple(only.alignment["word"][0]) == ("Erdoğan", 1, 0.5, 0.75)
    supervisions.to_file(tmp_path / "theirs.json")
    assert convert(tmp_path / "theirs.json", "-", "--to=ctm") == ctm.read_text().replace("B", "2")


def test_convert_leaves_its_input_alone(tmp_path):
    path = write_system(tmp_path)
    result = CliRunner().invoke(main, ["convert", str(path.parent), str(path), "--to", "text"])
    assert "will not replace" in result.output
    assert path.read_text() == LATTICE


def test_a_key_cannot_lead_out_of_the_slf_directory(tmp_path):
    convert(write_system(tmp_path, LATTICE.replace("u1", "../x")), tmp_path / "out", "--to=slf")
    assert [path.parent.name for path in tmp_path.rglob("*.slf")] == ["out"]


def test_kaldi_to_kaldi_keeps_subsampled_frames(tmp_path):
    path = write_system(tmp_path)
    write(tmp_path / "exp/frame_subsampling_factor", "3\n")
    convert(path, tmp_path / "out", "--to=kaldi-text")
    assert "\t2\t" in next(
        line for line in (tmp_path / "out").read_text().splitlines() if line.endswith(",1_1_1_1_1")
    )
    assert spans(read(tmp_path / "out")[0].lattice, 0.03) == pytest.approx(EXPECTED)
