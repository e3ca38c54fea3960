"""Only speech is searched, and once: rolling captions, speakers' labels, ruby and TTML."""

import json

import pytest
from transcripts.transcript_files import edited, edits_of, save, texts, utterances, written

from onoma_kws.errors import InputError
from onoma_kws.speech.sources import open_speech
from onoma_kws.transcripts.memory import parse_transcript, read_tokens
from onoma_kws.transcripts.plain import LABEL
from onoma_kws.transcripts.writer import write_edited

NAMES = {"astra zeneca": "AstraZeneca", "Navalnee": "Navalny"}


def vtt(*cues):
    timings = (f"00:0{n}.000 --> 00:0{n + 1}.000" for n in range(len(cues)))
    return "WEBVTT\n" + "".join(f"\n{t}\n{cue}\n" for t, cue in zip(timings, cues, strict=True))


def said(text):
    found = parse_transcript(text).utterances
    return [(each.tokens[0].speaker, " ".join(t.text for t in each.tokens)) for each in found]


def test_rolling_captions_are_read_once_and_edited_in_every_showing(tmp_path):
    def rolling(one, two, three):
        first = one.replace(" ", "<00:00.500><c> ") + "</c>"
        return vtt(f" \n{first}", f"{one}\n ", f"{one}\n{two}", f"{two}\n ", f"{two}\n{three}")

    before = rolling("Navalnee astra", "zeneca said", "Navalnee left")
    assert said(before) == [(None, "Navalnee astra zeneca said Navalnee left")]
    after = rolling("Navalny AstraZeneca", "said", "Navalny left")
    assert edited(tmp_path / "a.vtt", before, NAMES) == after


def test_a_rolling_line_that_is_emptied_leaves_no_blank_line(tmp_path):
    before = vtt("so astra", "so astra\nzeneca", "zeneca\nNavalnee")
    assert edited(tmp_path / "a.vtt", before, NAMES) == vtt(
        "so AstraZeneca", "so AstraZeneca", "Navalny"
    )


def test_words_that_are_said_twice_are_read_twice():
    assert said(vtt("No.", "No.", "I said no.")) == [(None, "No. No. I said no.")]


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        (
            vtt("Juliana de Sa: Hi.", "jo (she/her): Yes.", "Al: So."),
            [("Juliana de Sa", "Hi."), ("jo (she/her)", "Yes."), ("Al", "So.")],
        ),
        (vtt("[SPEAKER_00]: a", "b", "c", "d"), [("SPEAKER_00", "a b c d")]),
        (vtt("&gt;&gt; ANNA: Hi,\nJo.", "- No."), [("ANNA", "Hi, Jo."), (None, "- No.")]),
        ("Over to you Jo\nANNA: Thanks.", [(None, "Over to you Jo"), ("ANNA", "Thanks.")]),
        ("Ann Lee   0:03\nHi.\n\n[00:09] Bo: No.", [("Ann Lee", "Hi."), ("Bo", "No.")]),
        ("They asked Navalnee: why?", [(None, "They asked Navalnee: why?")]),
        ("At 10:30 we left.", [(None, "At 10:30 we left.")]),
        (
            vtt("a", "b", "They asked\nNavalnee: why?", "c"),
            [(None, "a b They asked Navalnee: why? c")],
        ),
    ],
)
def test_labels_name_the_speaker_and_are_not_speech(text, turns):
    assert said(text) == turns


def test_a_streams_chunk_keeps_its_labels():
    tokens = read_tokens("ANNA LEE: Hi", "chunk")
    assert [(t.text, t.speaker) for t in tokens] == [("ANNA", LABEL), ("LEE:", LABEL), ("Hi", None)]


def test_a_label_is_never_edited(tmp_path):
    before = vtt("Navalnee: I am Navalnee", "<i>Navalnee:</i> astra zeneca")
    assert edited(tmp_path / "a.vtt", before, NAMES) == vtt(
        "Navalnee: I am Navalny", "<i>Navalnee:</i> AstraZeneca"
    )


def test_a_diarised_whisperx_folder_is_one_document(tmp_path):
    def files(name):
        segment = {"start": 0, "end": 1, "text": f"It is {name}", "speaker": "SPEAKER_00"}
        line = f"[SPEAKER_00]: It is {name}"
        return {"a.json": json.dumps({"segments": [segment]}), "a.vtt": vtt(line), "a.txt": line}

    for name, text in files("Navalnee").items():
        save(tmp_path / "in" / name, text)
    speech = open_speech(transcript=tmp_path / "in")
    assert texts(speech) == ["It is Navalnee"]
    write_edited(speech.transcripts, edits_of(utterances(speech), NAMES), tmp_path)
    assert {p.name: p.read_text() for p in tmp_path.glob("transcripts/a.*")} == files("Navalny")


def test_ruby_text_is_kept_and_not_searched(tmp_path):
    cue = "<ruby>{}<rt>Navalnee</rt></ruby> met <ruby>Kim<rt>kim</ruby>"
    assert said(vtt(cue.format("Navalnee"))) == [(None, "Navalnee met Kim")]
    after = edited(tmp_path / "a.vtt", vtt(cue.format("Navalnee")), {"Navalnee": "Navalny"})
    assert after == vtt(cue.format("Navalny"))


def test_subtitles_in_a_string_come_back_as_subtitles():
    srt = "1\n00:00:01,000 --> 00:00:02,000\nSo astra\n\n"
    srt += "2\n00:00:02,000 --> 00:00:03,000\nzeneca is\n"
    transcript = parse_transcript(srt)
    assert transcript.utterances[0].segment.start == 1
    after = transcript.apply(edits_of(transcript.utterances, NAMES))
    assert after == srt.replace("astra", "AstraZeneca").replace("zeneca ", "")


def test_a_long_line_of_numbers_is_text(tmp_path):
    line = "1." * 200_000  # a quadratic search for its arrow would take a quarter of an hour
    assert texts(open_speech(transcript=save(tmp_path / "a.vtt", vtt(line)))) == [line]


TTML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<tt:tt xmlns:tt="http://www.w3.org/ns/ttml" ttp:frameRate="25" ttp:tickRate="10">
 <tt:head><tt:metadata><title>Navalnee</title></tt:metadata>
  <tt:style xml:id="gloss" tts:ruby="text"/></tt:head>
 <tt:body><tt:div begin="1m">
  <tt:p begin="00:00:01:05" dur="20t" ttm:agent="ann">Café <!-- Navalnee -->{}</tt:p>
  <tt:p begin="4s" end="6000ms" ttm:agent="bo"><tt:span begin="1s" end="2s">{}</tt:span><tt:span
    style="gloss">Navalnee</tt:span><tt:br/><![CDATA[{}]]></tt:p>
 </tt:div></tt:body>
</tt:tt>"""


def test_ttml(tmp_path):
    before = TTML.format("astra<tt:br/>zeneca", "Navalnee", "H and M").encode("latin-1")
    speech = open_speech(transcript=save(tmp_path / "a.xml", before))
    one, two = utterances(speech)
    assert texts(speech) == ["Café astra zeneca", "Navalnee H and M"]
    assert (one.segment.start, one.segment.end, one.tokens[0].speaker) == (61.2, 63.2, "ann")
    assert (two.segment.start, two.tokens[0].end, two.tokens[0].speaker) == (65, 1, "bo")
    edits = edits_of([one, two], NAMES | {"Navalnee": "Erdoğan", "H and M": "H&M"})
    after = TTML.format("AstraZeneca", "Erdo&#287;an", "]]>H&amp;M<![CDATA[")
    assert written(speech, edits, tmp_path).read_bytes() == after.encode("latin-1")


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8"])
def test_an_encoding_is_for_the_files_that_need_it(tmp_path, saved_as):
    path = save(tmp_path / "a.txt", "“Café” Navalnee".encode(saved_as))
    speech = open_speech(transcript=path, encoding="cp1252")
    assert texts(speech) == ["“Café” Navalnee"]
    edits = edits_of(utterances(speech), {"Navalnee": "Müller"})
    assert written(speech, edits, tmp_path).read_bytes() == "“Café” Müller".encode(saved_as)


def test_a_name_that_the_encoding_lacks_is_reported(tmp_path):
    path = save(tmp_path / "a.txt", b"Caf\xe9 Erdowan")
    with pytest.raises(InputError, match="--encoding"):
        open_speech(transcript=path)
    speech = open_speech(transcript=path, encoding="cp1252")
    edits = edits_of(utterances(speech), {"Erdowan": "Erdoğan"})
    assert "ğ, which cp1252 lacks" in write_edited(speech.transcripts, edits, tmp_path)[path]
