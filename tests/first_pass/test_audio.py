import json
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from doc_pages import code_blocks
from first_pass.tone_model import LETTER_SECONDS, export_onnx, say
from first_pass.toy_speech import LETTERS, SENTENCES

from onoma.cli.main import main
from onoma.first_pass.acoustic import AcousticModel, fbank
from onoma.first_pass.audio import Audio, AudioReader
from onoma.first_pass.decode import DecodeInputs, decode
from onoma.first_pass.decode_options import DecodeOptions
from onoma.first_pass.pauses import cut_at_pauses
from onoma.parallel import Jobs
from onoma_kws.errors import InputError
from onoma_kws.formats.tokens import write_tokens
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.speech.decode_dir import DecodeDir
from onoma_kws.utterance import Segment


def greedy(log_probs):
    return "".join(LETTERS.spellings[token] for token, _ in groupby(log_probs.argmax(axis=1)))


def heard(directory):
    speech = DecodeDir.open(directory)
    return {each.id: greedy(speech.load(each).posteriors.log_probs) for each in speech.segments}


def listen(model, audio, out, **inputs):
    given = DecodeInputs(audio=[audio], acoustic_model=model, **inputs)
    return decode(given, out, DecodeOptions(), Jobs())


def test_every_format_rate_and_channel_count_is_heard_alike(tone_model, tmp_path):
    kinds = {
        "a b.WAV": (44_100, 2, {}),
        "flac.flac": (8_000, 1, {}),
        "mp3.mp3": (22_050, 2, {}),
        "opus.opus": (48_000, 1, {"format": "OGG", "subtype": "OPUS"}),
        "sphere.sph": (8_000, 2, {"format": "NIST", "subtype": "ULAW"}),
    }
    for name, (rate, channels, how) in kinds.items():
        samples = np.tile(say(".the cat .", rate)[:, None], channels)
        soundfile.write(tmp_path / name, samples, rate, **how)
    (tmp_path / "broken.wav").write_text("not audio")
    summary = listen(tone_model, tmp_path, tmp_path / "out")
    names = ["a_b", "flac", "mp3", "opus", "sphere"]
    assert heard(tmp_path / "out") == {f"{name}-0000": "the cat " for name in names}
    assert [cause.split(";")[0] for cause in summary.failed] == [
        f"{tmp_path / 'broken.wav'}: not audio that can be read here"
    ]


def test_an_mp3_that_misstates_its_length_is_never_cut_short(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * 44_100)
    soundfile.write(path := tmp_path / "a.mp3", np.append(0 * noise, noise), 44_100)
    whole = path.read_bytes()
    path.write_bytes(whole[whole.index(whole[:2], 100) :])  # no header, as when a stream is saved
    reader = AudioReader(Audio("a", (path,)))
    assert reader.duration == pytest.approx(6, abs=0.1)
    assert len(reader.read(0, reader.duration, "1", 1000)) == pytest.approx(6000, abs=100)
    path.write_bytes(whole * 2)
    assert AudioReader(Audio("a", (path,))).duration == pytest.approx(12, abs=0.2)


def test_long_audio_is_cut_at_pauses_a_window_at_a_time():
    rate, asked = 1000, []
    samples = np.random.default_rng(0).normal(0, 0.1, 50 * rate).astype(np.float32)
    for start, end in [(1, 3), (9, 9.2), (15, 16), (31, 32), (48, 49.5)]:
        samples[round(start * rate) : round(end * rate)] *= 0.01

    def read(start, end):
        asked.append(end - start)
        return samples[round(start * rate) : round(end * rate)]

    segments, pieces = zip(*cut_at_pauses(Segment("r", "r", 0, 50), read, rate), strict=True)
    assert [int(each.end) for each in segments] == [15, 31, 50]
    assert all(first.end == second.start for first, second in pairwise(segments))
    assert np.array_equal(np.concatenate(pieces), samples)
    assert max(asked) == pytest.approx(20)


def test_cuts_are_heard_on_their_own_channels(tone_model, tmp_path):
    from lhotse import CutSet, MonoCut, Recording

    soundfile.write(tmp_path / "call.wav", np.stack([say("a cat "), say("a man ")], 1), 16_000)
    recording = Recording.from_file(tmp_path / "call.wav")
    cuts = [
        MonoCut(f"side{n}", 0.32, 0.64, n, recording=recording, custom={"document": "talk"})
        for n in range(2)
    ]
    CutSet.from_cuts(cuts).to_file(tmp_path / "cuts.jsonl.gz")
    listen(tone_model, tmp_path / "cuts.jsonl.gz", tmp_path / "out")
    assert heard(tmp_path / "out") == {"side0": "cat ", "side1": "man "}
    assert list(DecodeDir.open(tmp_path / "out").documents) == ["talk"]


def test_a_command_in_a_manifest_is_not_run(tone_model, tmp_path):
    source = {"type": "command", "channels": [0], "source": f"touch {tmp_path}/ran"}
    recording = {
        "id": "r",
        "sources": [source],
        "sampling_rate": 8,
        "num_samples": 8,
        "duration": 1,
    }
    (tmp_path / "recordings.jsonl").write_text(json.dumps(recording) + "\n")
    with pytest.raises(InputError, match="r is a command"):
        listen(tone_model, tmp_path / "recordings.jsonl", tmp_path / "out")
    assert not (tmp_path / "ran").exists()


def test_only_new_or_changed_recordings_are_run_again(tone_model, tmp_path):
    def stamps():
        listen(tone_model, tmp_path, tmp_path / "out")
        return [(tmp_path / f"out/posteriors/{name}.npz").stat().st_ino for name in "ab"]

    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", say("cat "), 16_000)
    before = stamps()[0]
    soundfile.write(tmp_path / "b.wav", say("man "), 16_000)
    assert stamps()[0] == before
    assert heard(tmp_path / "out") == {"a-0000": "cat ", "b-0000": "man "}


def test_segments_may_be_tiny_but_not_outlast_their_recording(tone_model, tmp_path):
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", say("a cat "), 16_000)
    (tmp_path / "s").write_text("none a 0 0\nshort a 0 0.1\nrest a 0.32 -1\nlate b 0 9\n")
    summary = listen(tone_model, tmp_path, tmp_path / "out", segments=tmp_path / "s")
    assert heard(tmp_path / "out") == {"none": "", "short": "a", "rest": "cat "}
    assert "lasts 0.96 s, but late runs to 9.00 s" in summary.failed[0]


def test_the_features_are_those_that_icefall_trains_on():
    from lhotse import Fbank, FbankConfig

    samples = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
    expected = Fbank(FbankConfig(num_mel_bins=80)).extract(samples, 16_000)
    assert fbank(samples) == pytest.approx(expected, abs=0.01)


def test_onnx_and_torchscript_exports_agree(tone_model, tmp_path):
    pytest.importorskip("onnxruntime")
    scripted = AcousticModel(tone_model)
    exported = AcousticModel(
        export_onnx(tmp_path / "m.onnx"), Path(tone_model).with_name("tokens.txt")
    )
    assert exported.frame_shift == scripted.frame_shift == 0.04
    samples = say("tall ")
    assert greedy(exported.log_probs(samples)) == "tall "
    assert exported.log_probs(samples) == pytest.approx(scripted.log_probs(samples), abs=1e-3)


def test_tokens_that_do_not_fit_the_model_are_refused(tone_model, tmp_path):
    write_tokens(tmp_path / "t", TokenSet(("<blk>", "a"), 0))
    with pytest.raises(InputError, match="gives 28 tokens a frame, but the token list has 2"):
        AcousticModel(tone_model, tmp_path / "t")


def test_a_hugging_face_folder_gives_its_own_posteriors(tmp_path):
    transformers = pytest.importorskip("transformers")
    import torch

    symbols = ("A", "|", "<s>", "</s>", "<unk>", "<pad>")
    (tmp_path / "vocab.json").write_text(json.dumps({each: n for n, each in enumerate(symbols)}))
    sizes = {"hidden_size": 16, "intermediate_size": 16, "conv_dim": [8] * 7, "vocab_size": 6}
    config = transformers.Wav2Vec2Config(
        num_hidden_layers=1, num_attention_heads=1, pad_token_id=5, **sizes
    )
    model = transformers.Wav2Vec2ForCTC(config).eval()
    extractor = transformers.Wav2Vec2FeatureExtractor()
    for part in (model, extractor, transformers.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json"))):
        part.save_pretrained(tmp_path / "model")
    ours, samples = AcousticModel(str(tmp_path / "model")), say("a cat ")
    assert (ours.tokens, ours.frame_shift) == (TokenSet(symbols, 5), 0.02)
    with torch.no_grad():
        logits = model(**extractor(samples, sampling_rate=16_000, return_tensors="pt")).logits
    assert ours.log_probs(samples) == pytest.approx(logits[0].log_softmax(1).numpy(), abs=1e-4)


def test_a_torchaudio_pipeline_gives_its_own_posteriors(monkeypatch):
    import torch

    torchaudio, name = pytest.importorskip("torchaudio"), "WAV2VEC2_ASR_BASE_960H"
    pipeline = getattr(torchaudio.pipelines, name)
    convolutions = [(8, *shape) for _, *shape in pipeline._params["extractor_conv_layer_config"]]
    small = {"encoder_num_layers": 1, "encoder_embed_dim": 48, "aux_num_out": 29}
    small["extractor_conv_layer_config"] = convolutions
    network = torchaudio.models.wav2vec2_model(**pipeline._params | small)
    monkeypatch.setattr(pipeline, "get_model", lambda **_: network)  # in place of the download
    model, samples = AcousticModel(name), np.sin(np.arange(16_000, dtype=np.float32))
    assert (model.tokens.symbols[:3], model.frame_shift) == (("<blk>", "|", "E"), 0.02)
    expected = network(torch.from_numpy(samples)[None])[0][0].log_softmax(1).detach().numpy()
    assert model.log_probs(samples) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InputError, match=f"pipelines are .*{name}"):
        AcousticModel("WAV2VEC2_ASR_NONE")


def test_audio_decodes_to_timed_words_in_one_step_or_two(tone_model, letter_lang, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, ["decode", *map(str, arguments)])

    sentence = "...the tall man met a cat at sea .."
    soundfile.write(tmp_path / "story.flac", say(sentence * 5), 16_000)
    (tmp_path / "bad.mp3").write_text("not audio")
    audio, lang = ("--acoustic-model", tone_model, "--audio", tmp_path), ("--lang-dir", letter_lang)
    whole = run(*audio, *lang, "--out", tmp_path / "one")
    assert (whole.exit_code, "bad.mp3: not audio" in whole.output) == (1, True)
    run(*audio, "--out", tmp_path / "two")
    assert run("--posteriors", tmp_path / "two", *lang, "--out", tmp_path / "two").exit_code == 0
    assert (tmp_path / "one/lattices").read_bytes() == (tmp_path / "two/lattices").read_bytes()
    speech = DecodeDir.open(tmp_path / "one")
    words = [
        (word.word, segment.start + word.start)
        for segment in speech.segments
        for word in best_words(speech.load_lattice(segment))
    ]
    assert len(speech.segments) == 2
    assert [word for word, _ in words] == sentence.replace(".", "").split() * 5
    starts = [(3 + len(sentence) * n) * LETTER_SECONDS for n in range(5)]
    assert [start for word, start in words if word == "the"] == pytest.approx(starts, abs=0.06)


def test_the_manuals_commands_run(k2, tone_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recordings").mkdir()
    soundfile.write(tmp_path / "recordings/talk.wav", say(".the cat sat "), 16_000)
    (tmp_path / "old.jsonl").write_text(json.dumps({"id": "1", "text": ". ".join(SENTENCES)}))
    (tmp_path / "vocabulary.txt").write_text("the\ncat\nsat\nman\n")
    for line in "".join(code_blocks("first-pass.md")).replace('"$model"', tone_model).splitlines():
        assert CliRunner().invoke(main, line.split()[1:]).exit_code == 0, line
    rows = [line.split() for line in (tmp_path / "first-pass.ctm").read_text().splitlines()]
    assert [(row[0], row[4]) for row in rows] == [("talk", word) for word in ("the", "cat", "sat")]
