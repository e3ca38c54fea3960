from dataclasses import replace

import numpy as np
import pytest
from first_pass.toy_speech import LETTERS, PIECES, language_model, posteriors, sentences_in, timed
from hypothesis import given, settings
from hypothesis import strategies as st

from onoma.first_pass import decode as decoding
from onoma.first_pass import decoder as decoder_module
from onoma.first_pass.decode_options import DecodeOptions
from onoma.first_pass.decoder import Decoder
from onoma.parallel import Jobs
from onoma_kws.errors import InputError
from onoma_kws.formats.posteriors import PosteriorStore, to_log_probs, write_posteriors
from onoma_kws.lattice.frames import token_order
from onoma_kws.lattice.fsa import from_k2, to_fsa, to_lattice
from onoma_kws.lattice.paths import best_arcs
from onoma_kws.runtime.arrays import Ragged
from onoma_kws.speech.decode_dir import DecodeDir
from onoma_kws.utterance import Segment

DOUBTFUL = "_ ▁the/▁a _/▁c ▁c/_ at s/_ _ ▁s at"


@pytest.fixture(scope="module")
def decoder(piece_lang):
    return Decoder(piece_lang, DecodeOptions())


def test_words_keep_their_true_times_although_ids_come_late(decoder):
    (lattice,) = decoder.decode([posteriors("_ _ ▁the ▁the _ ▁c _ at _ _ _ ▁s at at _ _")])
    assert timed(lattice) == [("the", 2, 4), ("cat", 5, 8), ("sat", 11, 14)]
    path = best_arcs(lattice)
    assert lattice.word[path[0]] == 0
    assert (lattice.time[lattice.target[path]] / 0.04).round().tolist()[:4] == [2, 5, 11, 16]


def test_the_two_scores_are_kept_apart(decoder):
    (lattice,) = decoder.decode([posteriors("▁the ▁c at/x ▁s at", lead=30)])
    model, path = language_model(), best_arcs(lattice)
    expected = model.totals(Ragged.from_rows([model.ids(["the", "cat", "sat"])]))[0]
    assert lattice.lm[path].sum() == pytest.approx(expected, abs=1e-3)
    assert lattice.acoustic[path].sum() == pytest.approx(np.log(0.5), abs=1e-3)


def test_each_word_is_there_once_whatever_its_alignments(decoder):
    (lattice,) = decoder.decode([posteriors(DOUBTFUL, lead=30)])
    assert set(sentences_in(lattice)) == {
        f"{first} {second} sat" for first in ("the", "a") for second in ("cat", "cats")
    }
    assert lattice.num_arcs <= 14


def test_letters_may_repeat_a_separator_or_lack_the_last(letter_lang):
    heard = posteriors("| A _ | _ | _ T A L _ _ L _ | M A N _", LETTERS)
    (lattice,) = Decoder(letter_lang, DecodeOptions()).decode([heard])
    assert timed(lattice) == [("a", 1, 2), ("tall", 7, 13), ("man", 15, 18)]


def test_a_separator_may_fall_inside_a_word(letter_lang):
    heard = posteriors("T H E | M A | N | S A T", LETTERS, lead=30)
    (lattice,) = Decoder(letter_lang, DecodeOptions()).decode([heard])
    assert timed(lattice) == [("the", 0, 3), ("man", 4, 8), ("sat", 9, 12)]


def test_a_blank_penalty_keeps_the_sound_of_an_unknown_word(piece_lang):
    heard = posteriors("▁the ▁s x a")
    heard.log_probs[1:, PIECES.blank], heard.log_probs[2, PIECES.symbols.index("e")] = -1.5, -7
    said = [
        [word for word, *_ in timed(*Decoder(piece_lang, options).decode([heard]))]
        for options in (DecodeOptions(), DecodeOptions(blank_penalty=4))
    ]
    assert said == [["the"], ["the", "sea"]]


def test_a_search_left_with_no_way_on_is_run_again_with_every_token(piece_lang, monkeypatch):
    monkeypatch.setattr(decoder_module, "_FEW_TOKENS", 0)
    heard = posteriors("▁the ▁m a x", lead=40)
    heard.log_probs[3, PIECES.symbols.index("n")] = -20
    (lattice,) = Decoder(piece_lang, DecodeOptions(max_tokens=1)).decode([heard])
    assert [word for word, *_ in timed(lattice)] == ["the", "man"]


def noisy(seed):
    generator = np.random.default_rng(seed)
    base = posteriors("_ ▁the _ ▁c at _ s _ ▁m e t ▁a _", lead=4)
    noise = generator.normal(0, 2, base.log_probs.shape)
    return replace(base, log_probs=to_log_probs((base.log_probs + noise)[: 1 + seed % 13]))


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_without_skipping_the_best_path_is_k2s_own(k2, decoder, seed):
    import torch

    heard = noisy(seed)
    scores = torch.from_numpy(heard.log_probs[:, token_order(PIECES)])[None]
    dense = k2.DenseFsaVec(scores, torch.tensor([[0, 0, scores.shape[1]]]).int())
    (plain,) = from_k2(k2.shortest_path(k2.intersect_dense(decoder.graph, dense, 99), True))
    decoder.options = DecodeOptions(search_beam=99, lattice_beam=4, skip_margin=np.inf)
    found = sentences_in(*decoder.decode([heard]))
    decoder.options = DecodeOptions()
    said = " ".join(decoder.lang.words[word] for word in plain.outputs.values)
    assert found[said] == pytest.approx(plain.score.sum(), abs=1e-3)
    assert max(found.values()) == pytest.approx(found[said], abs=1e-3)


def test_a_lattice_does_not_depend_on_its_batch(decoder):
    batch = [posteriors(""), *map(noisy, range(10)), posteriors(" ".join([DOUBTFUL] * 9))]
    for heard, together in zip(batch, decoder.decode(batch), strict=True):
        (alone,) = decoder.decode([heard])
        assert np.array_equal(alone.word, together.word)
        assert np.array_equal(alone.scores, together.scores)


def test_a_lattice_goes_to_k2_and_back(k2, decoder):
    (lattice,) = decoder.decode([posteriors(DOUBTFUL)])
    back = to_lattice(*from_k2(to_fsa(lattice)), lattice.words)
    for column in ("time", "source", "target", "word", "end", "acoustic", "lm", "lm_scale"):
        assert getattr(back, column) == pytest.approx(getattr(lattice, column), abs=1e-4)
    best = k2.shortest_path(k2.create_fsa_vec([to_fsa(lattice)]), use_double_scores=True)
    best.lm_scale = lattice.lm_scale
    assert timed(to_lattice(*from_k2(best), lattice.words)) == timed(lattice)


@pytest.fixture
def stored(tmp_path):
    said = {"a-1": "▁the ▁c at _", "a-2": "_ _ _ _", "a-3": "▁a ▁m a n"}
    rows = [(key, posteriors(frames).log_probs) for key, frames in said.items()]
    write_posteriors(tmp_path / "stored/a.npz", rows)
    (tmp_path / "stored/b.npz").write_text("not an archive")
    segments = [Segment(key, key[0], n, n + 0.16) for n, key in enumerate([*said, "b-1"])]
    return PosteriorStore(tmp_path / "stored", PIECES, 0.04), segments


def test_a_decode_dir_describes_itself_and_survives_a_bad_recording(piece_lang, stored, tmp_path):
    out = tmp_path / "out"
    summary = decoding.decode_posteriors(*stored, piece_lang, out, DecodeOptions(), Jobs())
    assert (summary.segments, summary.empty, summary.silent, len(summary.failed)) == (4, 0, 1, 1)
    speech = DecodeDir.open(out.rename(tmp_path / "moved"))
    first, bad = (speech.load(speech.documents[name][0]) for name in "ab")
    assert timed(first.lattice) == [("the", 0, 1), ("cat", 1, 3)]
    assert (first.posteriors.tokens, first.posteriors.frame_shift) == (PIECES, 0.04)
    assert "b.npz: damaged" in bad.problem
    assert "cats" in speech.vocabulary


def test_an_interrupted_decode_resumes_to_the_same_bytes(piece_lang, stored, tmp_path, monkeypatch):
    def run(name):
        decoding.decode_posteriors(*stored, piece_lang, tmp_path / name, DecodeOptions(), Jobs())
        return (tmp_path / name / "lattices").read_bytes()

    clean, calls, decode = run("clean"), [], Decoder.decode

    def interrupted(self, batch):
        calls.append(batch)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return decode(self, batch)

    monkeypatch.setattr(decoding, "_BATCH_SEGMENTS", 1)
    monkeypatch.setattr(Decoder, "decode", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run("resumed")
    with pytest.raises(InputError, match="did not finish"):
        DecodeDir.open(tmp_path / "resumed")
    assert run("resumed") == clean
    assert len(calls) == 5


def test_the_number_of_jobs_changes_nothing(piece_lang, stored, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "_BATCH_SEGMENTS", 2)
    for count in (1, 2):
        out = tmp_path / str(count)
        decoding.decode_posteriors(*stored, piece_lang, out, DecodeOptions(), Jobs(count))
    for name in ("lattices", "decode.json"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_a_lang_dir_of_other_tokens_is_refused(letter_lang, stored, tmp_path):
    with pytest.raises(InputError, match="its token 0 is <blk>, and the model's is <unk>"):
        decoding.decode_posteriors(*stored, letter_lang, tmp_path, DecodeOptions(), Jobs())
