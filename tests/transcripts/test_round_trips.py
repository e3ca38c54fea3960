"""For every format: no edit changes nothing, and edits change their own tokens and no others."""

import html
import itertools
import json
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transcripts.transcript_files import edit_of, save, utterances, written

from onoma_kws.errors import InputError
from onoma_kws.speech.sources import open_speech
from onoma_kws.transcripts.edits import Replacement, apply_edits
from onoma_kws.transcripts.files import TranscriptFile

WORDS = st.sampled_from(
    r"""a The Navalnee, (to Erdoğan's H&M <unk> [noise] #metoo ! 😀 "so" AC/DC end. 12.50
    back\slash {x}""".split()  # noqa: SIM905
)
CUES = st.lists(st.lists(WORDS, min_size=1, max_size=5), min_size=1, max_size=5)


def timed(cues):
    for number, cue in enumerate(cues):
        yield (
            number,
            cue,
            [(word, number + n / 8, number + n / 8 + 0.1) for n, word in enumerate(cue)],
        )


def whisper(cues, with_words=True):
    segments = [
        {"start": number, "end": number + 0.9, "text": " " + " ".join(cue), "tokens": [50364, 7]}
        for number, cue, _ in timed(cues)
    ]
    for segment, (_, _, words) in zip(segments, timed(cues), strict=True) if with_words else ():
        segment["words"] = [{"word": f" {w}", "start": a, "end": b} for w, a, b in words]
    whole = {"text": "".join(each["text"] for each in segments), "segments": segments}
    return json.dumps(whole).replace("/", "\\/").replace("0.9", "0.90")


def whisperx(cues):
    lists = [[{"word": w, "start": a, "end": b} for w, a, b in ws] for _, _, ws in timed(cues)]
    segments = [{"text": " ".join(c), "words": ws} for c, ws in zip(cues, lists, strict=True)]
    whole = {"segments": segments, "word_segments": [word for each in lists for word in each]}
    return json.dumps(whole, ensure_ascii=False, indent=2)


def whisper_cpp(cues):
    segments = [
        {
            "offsets": {"from": 1000 * number, "to": 1000 * number + 900},
            "text": " " + " ".join(cue),
            "tokens": [{"text": "[_BEG_]"}]
            + [{"text": part, "p": 0.5} for w in cue for part in (f" {w[:2]}", w[2:]) if part],
        }
        for number, cue, _ in timed(cues)
    ]
    return json.dumps({"transcription": segments}, ensure_ascii=False, indent="\t")


def srt(cues):
    return "".join(
        f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n},900\n{{\\an8}}<i>{cue[0]}</i>"
        + "".join(("\n" if k == 1 else " ") + word for k, word in enumerate(cue[1:]))
        + "\n\n"
        for n, cue, _ in timed(cues)
    )


def vtt(cues):
    return "WEBVTT\n\nNOTE a b\n\n" + "".join(
        f"cue-{n}\n00:0{n}.000 --> 00:0{n}.900 align:start\n<v Ann>"
        + " ".join(f"<00:0{a:.3f}><c>{html.escape(word)}</c>" for word, a, _ in words)
        + "\n\n"
        for n, _, words in timed(cues)
    )


def ttml(cues):
    paragraphs = (
        f'<p begin="{n}s" end="{n}.9s"><span>{html.escape(cue[0])}</span>'
        + "".join(("<br/>" if k == 1 else "\n ") + html.escape(w) for k, w in enumerate(cue[1:]))
        for n, cue in enumerate(cues)
    )
    return f"<tt><body>{'</p>'.join(paragraphs)}</p></body></tt>"


def lines(template):
    return lambda cues: "".join(template(n, cue) + "\n" for n, cue in enumerate(cues))


FORMATS = {
    "openai.json": whisper,
    "bare.json": lambda cues: whisper(cues, with_words=False),
    "x.json": whisperx,
    "cpp.json": whisper_cpp,
    "a.srt": srt,
    "a.vtt": vtt,
    "a.ttml": ttml,
    "a.txt": lines(lambda n, cue: "  so " + "  ".join(cue)),
    "text": lines(lambda n, cue: f"utt{n}\t" + " ".join(cue)),
    "nemo.json": lines(
        lambda n, cue: json.dumps(
            {"audio_filepath": f"{n // 2}.wav", "text": "a", "pred_text": " ".join(cue)}
        )
    ),
    "recogs-a.txt": lines(lambda n, cue: f"cut{n}:\tref=['a']\ncut{n}:\thyp={cue}"),
    "a.ctm": lambda cues: (
        ";; made by hand\n"
        + "".join(
            f"r A  {a:.3f}\t0.10 {w} NA lex ann\n" for *_, ws in timed(cues) for w, a, _ in ws[::-1]
        )
    ),
}


def all_tokens(speech):
    return [token.text for each in utterances(speech) for token in each.tokens]


def require_agreement(result):
    segments = result.get("segments") or result["transcription"]
    for each in segments:
        if "words" in each:
            assert [word["word"].strip() for word in each["words"]] == each["text"].split()
        elif "offsets" in each:
            assert "".join(t["text"] for t in each["tokens"][1:]).split() == each["text"].split()
    words = " ".join(each["text"] for each in segments).split()
    assert result.get("text", " ".join(words)).split() == words
    assert "word_segments" not in result or [w["word"] for w in result["word_segments"]] == words


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    cues=CUES,
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    data=st.data(),
)
def test_round_trip(tmp_path_factory, name, cues, line_end, encoding, data):
    folder, option = tmp_path_factory.mktemp("format"), "ctm" if name == "a.ctm" else "transcript"
    source = FORMATS[name](cues).replace("\n", line_end).encode(encoding)
    speech = open_speech(**{option: save(folder / name, source)})
    said = [word for cue in cues for word in ["so"] * (name == "a.txt") + cue]
    assert all_tokens(speech) == said
    assert written(speech, [], folder / "same").read_bytes() == source
    file = TranscriptFile.open(folder / name)
    assert file.encode(file.format.edit(file.source, [])) == source

    edits, wanted = [], []
    for each in utterances(speech):
        bounds = sorted(data.draw(st.sets(st.integers(0, len(each.tokens)), max_size=4)))
        own = [
            edit_of(each, first, stop, " ".join(data.draw(st.lists(WORDS, min_size=1, max_size=3))))
            for first, stop in itertools.pairwise(bounds)
        ]
        words = [token.text for token in each.tokens]
        for edit in reversed(own):
            words[edit.first : edit.stop] = edit.new.split()
        assert [token.text for token in apply_edits(each.tokens, own)] == words
        edits, wanted = edits + own, wanted + words
    path = written(speech, edits, folder / "out")
    style = str.lower if name.startswith("recogs") else str  # its new words take the file's case
    assert list(map(style, all_tokens(open_speech(**{option: path})))) == list(map(style, wanted))
    if name.endswith(".json") and name != "nemo.json":
        require_agreement(json.loads(path.read_bytes()))


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_is_refused_or_can_still_be_edited(tmp_path, name):
    source, draw = FORMATS[name]([["a", "H&M"], ["Navalnee,", "end."]]), random.Random(0)
    for _ in range(150):
        at = draw.randrange(len(source))
        junk = draw.choice(["", "\n", "\n\n", " ", "-", "9", "null", "[", "<", '"', "{}", "e999"])
        path = save(tmp_path / name, source[:at] + junk + source[at + draw.randrange(4) :])
        try:
            file = TranscriptFile.open(path)
            tokens = [token for track in file.tracks() for token in track.tokens]
        except InputError:
            continue
        parts = [Replacement([t.number], [t.text], ["Xx", "Yy"], 1.0) for t in tokens]
        save(path, file.format.edit(file.source, parts))
        again = replace(TranscriptFile.open(path), format=file.format).tracks()
        found = [token.text for track in again for token in track.tokens]
        assert sorted(found) == sorted(["Xx", "Yy"] * len(tokens)), file.source
