"""Hotwords, against the real sherpa-onnx and a real tokenizer."""

import string

import numpy as np
import pytest
from click.testing import CliRunner

from onoma.cli.main import main

LETTERS = ["<blk>", "▁", *string.ascii_uppercase]


def export(root, names, *arguments):
    (root / "names.csv").write_text("name,weight,aliases\n" + "\n".join(names), encoding="utf-8")
    (root / "d.ctm").write_text("d 1 0 1 HELLO\nd 1 1 1 UNIQLO\nd 1 2 1 PUNISHES\n")
    inputs = ["--names", root / "names.csv", "--ctm", root / "d.ctm", "--out", root, *arguments]
    result = CliRunner().invoke(main, ["export", *map(str, inputs)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return (root / arguments[1] / "d.txt").read_text(encoding="utf-8").splitlines()


def write_tokens(path, tokens):
    path.write_text("".join(f"{each} {id}\n" for id, each in enumerate(tokens)), encoding="utf-8")
    return path


def write_transducer(root):
    """A transducer that is deaf: every frame is a blank, with each letter a little less likely."""
    onnx = pytest.importorskip("onnx")
    scores = ", ".join(["0.0"] + ["-1.0"] * (len(LETTERS) - 1))
    graphs = {
        "encoder": """(float[N,T,80] x, int64[N] n) => (float[N,T,80] y, int64[N] m)
            { y = Identity(x) m = Identity(n) }""",
        "decoder": "(int64[N,2] x) => (float[N,2] y) { y = Cast<to = 1>(x) }",
        "joiner": f"""(float[N,80] x, float[N,2] d) => (float[N,28] y)
            <float[28] scores = {{{scores}}}, float[1] zero = {{0.0}}>
            {{ top = ReduceMax<axes = [1]>(d) none = Mul(top, zero) y = Add(none, scores) }}""",
    }
    for name, graph in graphs.items():
        model = onnx.parser.parse_model(f'<ir_version: 7, opset_import: ["" : 13]> g {graph}')
        onnx.helper.set_model_props(model, {"vocab_size": "28", "context_size": "2"})
        onnx.save(model, root / f"{name}.onnx")
    (root / "bpe.vocab").write_text("".join(f"{each}\t-1\n" for each in LETTERS), encoding="utf-8")
    write_tokens(root / "tokens.txt", LETTERS)


def decode(root, hotwords, frames):
    sherpa_onnx = pytest.importorskip("sherpa_onnx")
    recogniser = sherpa_onnx.OfflineRecognizer.from_transducer(
        *(str(root / f"{name}.onnx") for name in ("encoder", "decoder", "joiner")),
        tokens=str(root / "tokens.txt"),
        decoding_method="modified_beam_search",
        max_active_paths=2000,
        hotwords_file=str(hotwords),
        hotwords_score=5,
        modeling_unit="bpe",
        bpe_vocab=str(root / "bpe.vocab"),
    )
    stream = recogniser.create_stream()
    stream.accept_waveform(16_000, np.zeros(160 * frames, np.float32))
    recogniser.decode_stream(stream)
    return stream.result.text.strip()


def test_sherpa_onnx_takes_every_hotword_and_writes_one(tmp_path, capfd):
    write_transducer(tmp_path)
    names = ["Þór,9", "C++,8", "Erdoğan,7", "AT&T,6", "O'Neil,5"]
    lines = export(
        tmp_path, names, "--to", "sherpa-onnx", "--second-tokens", tmp_path / "tokens.txt"
    )
    assert sorted(lines) == ["A T AND T", "C PLUS PLUS", "ERDOGAN", "ONEIL", "THOR"]
    assert decode(tmp_path, tmp_path / "sherpa-onnx/d.txt", 5) == "THOR"
    assert "Failed to encode" not in capfd.readouterr().err

    (tmp_path / "raw.txt").write_text("ÞÓR\n", encoding="utf-8")
    assert decode(tmp_path, tmp_path / "raw.txt", 5) != "ÞÓR"
    assert "Failed to encode" in capfd.readouterr().err


def test_the_first_passs_letters_are_the_default(tmp_path):
    lines = export(tmp_path, ["Þór,9", "C++,8", "O'Neil,1"], "--to", "icefall")
    assert sorted(lines) == ["C PLUS PLUS", "O'NEIL", "THOR"]


def test_what_the_tokens_cannot_spell_takes_its_alias_or_is_reported(tmp_path, caplog):
    tokens = write_tokens(tmp_path / "tokens.txt", ["<blk>", "▁sh", *"shealo"])
    lines = export(tmp_path, ["Xi,9,Shee", "Quiz,1"], "--to", "nemo", "--second-tokens", tokens)
    assert lines == ["shee"]
    assert "Quiz is left out of the hotwords" in caplog.text


def test_whispers_prompt_is_cut_between_names_at_its_limit(tmp_path, caplog):
    tokenizers = pytest.importorskip("tokenizers")
    # A name is one token, and so is a comma.
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    names = [f"Žuko{a}{b}" for a in "bcdfg" for b in string.ascii_lowercase][:114]
    rows = [f"{name},{200 - number}" for number, name in enumerate(names)]
    options = ["--top", 200, "--whisper-tokenizer", tmp_path / "tokenizer.json"]
    assert export(tmp_path, rows, "--to", "whisper", *options) == [", ".join(names[:112])]
    assert f"223 tokens: {names[112]}, {names[113]}\n" in caplog.text
