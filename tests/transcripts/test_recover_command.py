"""`onoma recover --transcript` on every format: the file that it should give is written by hand."""

import json

import pytest
from api.spoken import frames, whisper
from first_pass.toy_speech import LETTERS
from stages.toy_experiment import onoma

from onoma_kws.formats.posteriors import write_posteriors
from onoma_kws.formats.tokens import write_tokens


def files(first, last):
    """By name, each format's file of one sentence."""
    text = f"They asked about {first} {last}, then left."
    timed = whisper(text)
    (segment,), words = timed["segments"], timed["segments"][0]["words"]
    bare = [each | {"word": each["word"].strip()} for each in words]
    aligned = [
        {"word": w["word"], "start": w["start"], "end": w["end"], "score": 0.6} for w in bare
    ]
    halves = f" They asked about {first}", f" {last}, then left."
    nemo = {
        "audio_filepath": "/audio/my talk.wav",
        "text": "the reference, with Alexey Navalnee",
        "pred_text": text,
        "word": [each | {"start_offset": 3, "end_offset": 4} for each in bare],
        "segment": [{"segment": text, "start": 0.0, "end": 3.5}],
    }
    hypothesis = text.upper().replace(",", "").rstrip(".").split()
    return {
        "my talk.json": json.dumps(timed, indent=2),
        "no word times.json": json.dumps(
            {
                "segments": [
                    {"start": 2 * n, "end": 2 * n + 2, "text": t} for n, t in enumerate(halves)
                ]
            }
        ),
        "faster.json": json.dumps(
            [
                segment
                | {
                    "words": [
                        list(map(w.get, ("start", "end", "word", "probability"))) for w in words
                    ]
                }
            ]
        ),
        "whisperx.json": json.dumps(
            {"segments": [segment | {"words": aligned, "speaker": "A"}], "word_segments": aligned}
        ),
        "cpp.json": json.dumps(
            {
                "transcription": [
                    {"offsets": {"from": 2000 * n, "to": 2000 * n + 2000}, "text": t}
                    for n, t in enumerate(halves)
                ]
            }
        ),
        "my talk.en.srt": f"\ufeff1\r\n00:00:00,000 --> 00:00:02,000\r\n"
        f"{{\\an8}}They asked about <i>{first}</i>\r\n\r\n"
        f"2\r\n00:00:02,000 --> 00:00:04,000\r\n<i>{last}</i>,\r\nthen left.\r\n",
        "my talk.vtt": f"WEBVTT\n\nNOTE Navalnee\n\n00:00.000 --> 00:02.000 line:0\n"
        f"<v Ann>They asked about <c.red>{first}</c>\n\n"
        f"b\n00:02.000 --> 00:04.000\n<v Ann>{last},<00:03.000> then left.\n",
        "my talk.txt": f"They asked about {first}\n  {last}, then left.",
        "text": f"talk-1 {text}\n",
        "manifest.jsonl": json.dumps(nemo) + "\n",
        "recogs-test.txt": f"talk-1:\tref=['NAVALNEE']\ntalk-1:\thyp={hypothesis}\n",
    }


HEARD, MEANT = files("Alexey", "Navalnee"), files("Alexei", "Navalny")


def recovered(home, name, *options, content=None):
    (home / "names.txt").write_text("Alexei Navalny\nLukashenko\n")
    (home / name).write_bytes((content or HEARD[name]).encode())
    inputs = "--names", home / "names.txt", "--transcript", home / name
    done = onoma("recover", *inputs, "--out", home / "my out", *options)
    assert done.exit_code == 0, done.output
    return (home / "my out" / "transcripts" / name).read_bytes().decode()


@pytest.mark.parametrize("name", HEARD)
def test_only_the_name_changes(tmp_path, name):
    assert recovered(tmp_path, name) == MEANT[name]
    lines = (tmp_path / "my out" / "transcript.ctm").read_text().splitlines()
    assert {len(line.split()) for line in lines} <= {5, 6}


@pytest.mark.parametrize(
    "name", ["my talk.json", "no word times.json", "my talk.en.srt", "my talk.txt", "text"]
)
def test_with_posteriors(tmp_path, name):
    heard = frames("They asked about Alexei Navalny then left")
    write_posteriors(tmp_path / "talk.npz", [("talk-1", heard)])
    write_tokens(tmp_path / "tokens.txt", LETTERS)
    (tmp_path / "segments").write_text(f"talk-1 talk 0 {0.04 * len(heard):.2f}\n")
    evidence = "--posteriors", tmp_path, "--segments", tmp_path / "segments"
    assert recovered(tmp_path, name, *evidence) == MEANT[name]
    hits = map(json.loads, (tmp_path / "my out" / "hits.jsonl").read_text().splitlines())
    assert {each["evidence"]["ctc"] for each in hits if each["accepted"]} == {0}


def test_words_that_are_joined_across_cues_go_to_the_first(tmp_path):
    cues = "1\n00:00:00,000 --> 00:00:02,000\nThey met {}\n\n"
    cues += "2\n00:00:02,000 --> 00:00:04,000\n{}today.\n"
    written = recovered(tmp_path, "a.srt", content=cues.format("<b>Luka</b>", "Shenko "))
    assert written == cues.format("<b>Lukashenko</b>", "")
