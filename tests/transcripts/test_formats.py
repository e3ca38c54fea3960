"""Each format against answers worked by hand."""

import copy
import gzip
import json

import pytest
from transcripts.transcript_files import edited, edits_of, save, texts, utterances, written

from onoma_kws.errors import InputError
from onoma_kws.speech.sources import open_speech
from onoma_kws.transcripts.edits import apply_edits
from onoma_kws.transcripts.memory import parse_transcript
from onoma_kws.transcripts.writer import write_edited
from onoma_kws.utterance import Token

NAMES = {"astra zeneca,": "AstraZeneca,", "Mackysall's": "Macky Sall's"}


def tokens(path, text, **inputs):
    speech = open_speech(transcript=save(path, text), **inputs)
    return [
        (t.text, round(u.segment.start + t.start, 2), round(u.segment.start + t.end, 2), *rest)
        for u in utterances(speech)
        for t in u.tokens
        for rest in [(t.confidence, t.speaker, u.is_timed)]
    ]


def test_a_ctm_keeps_tags_overlaps_confidences_and_speakers(tmp_path):
    ctm = "r A 1 2 [laughter] NA lex ann\nr A 1.5 1 #MeToo! 0.5 lex ann\nr A 3 1 <unk> 1 lex bob\n"
    first, second = utterances(open_speech(ctm=save(tmp_path / "a.ctm", ctm)))
    assert first.lattice is None
    assert first.tokens == [
        Token("[laughter]", 0, 2, None, "ann"),
        Token("#MeToo!", 0.5, 1.5, 0.5, "ann"),
    ]
    assert (second.segment.start, second.tokens) == (3, [Token("<unk>", 0, 1, 1.0, "bob")])


def test_edited_ctm_lines_keep_their_columns(tmp_path):
    before = (
        ";; note\r\nr A 1.50 0.5 zeneca, 0.2 lex ann\r\nr A\t1.00 0.40 astra 0.30 lex ann\r\n"
        "r A 2.0e0 0.1 and NA lex ann\r\nq 1 3.00 1.10 Mackysall's"
    )
    assert edited(tmp_path / "a.ctm", before, NAMES) == (
        ";; note\r\nr A\t1.00 1.00 AstraZeneca, 0.875 lex ann\r\n"
        "r A 2.0e0 0.1 and NA lex ann\r\nq 1 3.00 0.50 Macky\r\nq 1 3.50 0.60 Sall's"
    )


def test_the_shares_of_a_ctm_join_into_it(tmp_path):
    ctm = save(tmp_path / "a.ctm", ";; note\nq A 0 1 a\nr A 0 1 b\n")
    parts = [written(open_speech(ctm=ctm, share=(n, 2)), [], tmp_path / str(n)) for n in (1, 2)]
    assert [each.read_text() for each in parts] == [";; note\nq A 0 1 a\n", "r A 0 1 b\n"]


WHISPER = r"""{"text":" Caf\u00E9\/bar astra zeneca, Mackysall's H&M", "segments": [
 {"id": 0, "start": 0.0, "end": 2.00, "text": " Caf\u00E9\/bar astra", "tokens": [1, 2], "words": [
  {"word": " Caf\u00E9\/bar", "start": 0.0, "end": 1e0, "probability": 0.90},
  {"word": " astra", "start": 1.0, "end": 2.00, "probability": 0.5}]},
 {"id": 1, "start": 2.0, "end": 6, "text": " zeneca, Mackysall's H&M", "words": [
  {"word": " zeneca,", "start": 2.0, "end": 3.0, "probability": 0.25},
  {"word": " Mackysall's", "start": 3.0, "end": 4.1, "probability": 0.75, "mine": [1.0]},
  {"word": " H", "start": 5, "end": 5.5, "probability": 0.5},
  {"word": "&M", "start": 5.5, "end": 6, "probability": 0.4}]}]}"""


def test_whisper_tokens_are_cut_at_spaces_and_not_at_segments(tmp_path):
    assert tokens(tmp_path / "a.json", WHISPER)[-3:] == [
        ("zeneca,", 2, 3, 0.25, None, True),
        ("Mackysall's", 3, 4.1, 0.75, None, True),
        ("H&M", 5, 6, 0.4, None, True),
    ]


def test_whisper_json_changes_only_in_the_names(tmp_path):
    after = r"""{"text":" Caf\u00E9\/bar AstraZeneca, Macky Sall's H&M", "segments": [
 {"id": 0, "start": 0.0, "end": 2.00, "text": " Caf\u00E9\/bar AstraZeneca,", "tokens": [1, 2], "words": [
  {"word": " Caf\u00E9\/bar", "start": 0.0, "end": 1e0, "probability": 0.90},
  {"word": " AstraZeneca,", "start": 1.0, "end": 2.00, "probability": 0.5}]},
 {"id": 1, "start": 2.0, "end": 6, "text": " Macky Sall's H&M", "words": [
  {"word": " Macky", "start": 3.0, "end": 3.5, "probability": 0.75, "mine": [1.0]},
  {"word": " Sall's", "start": 3.5, "end": 4.1, "probability": 0.75, "mine": [1.0]},
  {"word": " H", "start": 5, "end": 5.5, "probability": 0.5},
  {"word": "&M", "start": 5.5, "end": 6, "probability": 0.4}]}]}"""  # noqa: E501
    assert edited(tmp_path / "a.json", WHISPER, NAMES) == after

    given = json.loads(WHISPER)
    kept, transcript = copy.deepcopy(given), parse_transcript(given)
    result = transcript.apply(edits_of(transcript.utterances, NAMES))
    assert result == json.loads(after)
    assert type(result["segments"][1]["words"]) is list
    result["segments"][0]["tokens"].clear()
    assert given == kept


def test_whisperx_words_without_times_lie_between_their_neighbours(tmp_path):
    words = [
        {"word": "in", "start": 1.0, "end": 1.5, "score": 0.5, "speaker": "A"},
        {"word": "2014."},
        {"word": "So", "start": 3.0, "end": 3.5, "score": 0.75, "speaker": "B"},
    ]
    segment = {"start": 1, "end": 4, "text": "in 2014. So", "speaker": "A", "words": words}
    assert tokens(tmp_path / "a.json", json.dumps({"segments": [segment]})) == [
        ("in", 1, 1.5, 0.5, "A", True),
        ("2014.", 1.5, 3, None, "A", True),
        ("So", 3, 3.5, 0.75, "B", True),
    ]
    assert texts(open_speech(transcript=tmp_path / "a.json")) == ["in 2014.", "So"]


def test_a_list_of_faster_whispers_segments_with_words_as_tuples(tmp_path):
    before = '[{"text": " astra zeneca,", "words": [[0, 1, " astra", 0.5], [1, 2, " zeneca,", 1]]}]'
    assert edited(tmp_path / "a.json", before, {"astra zeneca,": "AstraZeneca,"}) == (
        '[{"text": " AstraZeneca,", "words": [[0, 2.0, " AstraZeneca,", 0.5]]}]'
    )


def test_words_without_punctuation_beside_the_segments(tmp_path):
    words = [{"word": "Hi", "start": 0, "end": 1}, {"word": "Navalnee", "start": 2, "end": 3}]
    before = json.dumps({"segments": [{"text": " Hi, Navalnee."}], "words": words})
    after = edited(tmp_path / "a.json", before, {"Navalnee.": "Navalny."})
    assert after == before.replace("Navalnee", "Navalny")
    assert tokens(tmp_path / "a.json", before)[1][:3] == ("Navalnee.", 2, 3)


def test_whisper_cpp_cuts_words_and_characters(tmp_path):
    before = (
        b'{"transcription": [{"offsets": {"from": 0, "to": 500}, "text": " Nav"},'
        b'{"offsets": {"from": 500, "to": 900}, "text": "alnee", "speaker_turn_next": true},'
        b'{"offsets": {"from": 900, "to": 990}, "text": " \xc3\xa9",'
        b' "tokens": [{"text": " \xc3"}, {"text": "\xa9"}]}]}'
    )
    speech = open_speech(transcript=save(tmp_path / "a.json", before))
    assert texts(speech)[0].split()[0] == "Navalnee"
    edits = edits_of(utterances(speech), {"Navalnee": "Navalny"})
    assert written(speech, edits, tmp_path / "o").read_bytes() == before.replace(b"nee", b"ny")


def test_srt_keeps_styling_and_a_name_crosses_lines_and_cues(tmp_path):
    srt = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{}\r\n\r\n2\r\n00:00:02,000 --> 00:00:04,000\r\n{}"
    before = srt.format(
        "{\\an8}<i>Mackysall</i>'s astra", "zeneca,\r\n<b>R&D</b> astra\r\nzeneca, x"
    )
    after = srt.format("{\\an8}<i>Macky Sall</i>'s AstraZeneca,", "<b>R&D</b> AstraZeneca,\r\nx")
    assert edited(tmp_path / "a.srt", before, NAMES) == after


def test_subtitles_are_timed_by_length_and_cut_at_speakers(tmp_path):
    srt = (
        "1\n00:00:01,000 --> 00:00:02,000\na bcd\n\n2\n00:00:02,000 --> 00:00:04,000\n-No\n-Yes 7\n"
    )
    assert tokens(tmp_path / "a.srt", srt)[:2] == [
        ("a", 1, 1.25, None, None, False),
        ("bcd", 1.25, 2, None, None, False),
    ]
    assert texts(open_speech(transcript=tmp_path / "a.srt")) == ["a bcd", "-No", "-Yes 7"]


def test_webvtt_voices_timestamps_and_escapes(tmp_path):
    vtt = (
        "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nintro\n01:00.000 --> 01:03.000 line:0\n"
        "<v Ann Lee>h<01:01.000><c> &amp;</c><01:02.000><c> em</c></v>\n\nNOTE em\n\n"
        "01:03.000 --> 01:04.000\n<v.loud Bob>x&nbsp;y\n"
    )
    assert tokens(tmp_path / "a.vtt", vtt)[1:4] == [
        ("&", 61, 62, None, "Ann Lee", True),
        ("em", 62, 63, None, "Ann Lee", True),
        ("x", 63, 63.5, None, "Bob", False),
    ]
    after = edited(tmp_path / "a.vtt", vtt, {"h & em": "H&M", "y": "<b>-->"})
    assert ">H&amp;M<01:01.000><c></c><01:02.000><c></c></v>\n\nNOTE em\n" in after
    assert after.endswith("x&nbsp;&lt;b&gt;--&gt;\n")


def test_an_arrow_in_a_subtitle_is_text(tmp_path):
    srt = "1\n00:00:01,000 --> 00:00:02,000\n1 --> 2\n2\n00:00:02,000-->00:00:03,000\n3\n"
    assert texts(open_speech(transcript=save(tmp_path / "a.srt", srt))) == ["1 --> 2 3"]


def test_a_manifest_gives_tokens_with_its_speakers_and_comes_back_as_a_ctm(tmp_path):
    item = {"id": "s", "recording_id": "r", "start": 1, "duration": 2, "speaker": "ann"}
    words = {"alignment": {"word": [["Navalnee,", 1.5, 1, 0.5]]}}
    speech = open_speech(ctm=save(tmp_path / "s.jsonl", json.dumps(item | words)))
    assert utterances(speech)[0].tokens == [Token("Navalnee,", 0.5, 1.5, 0.5, "ann")]
    path = written(speech, edits_of(utterances(speech), {"Navalnee,": "Navalny,"}), tmp_path)
    assert path.read_text() == "r 1 1.500 1.000 Navalny, 0.875\n"


def test_srt_has_no_escape_for_an_ampersand(tmp_path):
    srt = "1\n00:00:01,000 --> 00:00:02,000\n%s\n"
    assert edited(tmp_path / "a.srt", srt % "H and M", {"H and M": "H&M"}) == srt % "H&M"


def test_plain_text_in_memory():
    transcript = parse_transcript("\ufeffSo  astra\r\n  zeneca, said\n\nMackysall's\t")
    assert [len(each.tokens) for each in transcript.utterances] == [4, 1]
    assert not transcript.utterances[0].is_timed
    assert transcript.apply(edits_of(transcript.utterances, NAMES)) == (
        "\ufeffSo  AstraZeneca,\r\n  said\n\nMacky Sall's\t"
    )
    assert parse_transcript("").utterances == []


def test_long_text_is_cut_at_sentence_ends():
    sentence = "They met Dr. Macky Sall in the capital, and spoke to him for an hour."
    found = parse_transcript(" ".join([sentence] * 20)).utterances
    assert {each.tokens[-1].text for each in found} == {"hour."}
    assert 15 < max(each.segment.end - each.segment.start for each in found) <= 20


def test_kaldi_text_is_placed_by_segments(tmp_path):
    text, segments = save(tmp_path / "hyp.txt", "u1 ab cd\nu2\n"), "u1 r 10 12\nu2 r 12 13\n"
    assert [
        (d, [s.id for s in held]) for d, held in open_speech(transcript=text).documents.items()
    ] == [("hyp", ["u1", "u2"])]
    speech = open_speech(transcript=text, segments=save(tmp_path / "segments", segments))
    assert speech.load(speech.documents["r"][0]).tokens == [Token("ab", 0, 1), Token("cd", 1, 2)]


def test_nemo_keeps_its_reference_and_its_timestamps_follow(tmp_path):
    def line(*words):
        text = " ".join(word for word, _, _ in words)
        timed = [{"word": word, "start": start, "end": end} for word, start, end in words]
        item = {"audio_filepath": "/a/b.wav", "offset": 10, "text": "astra zeneca,"}
        return json.dumps(item | {"pred_text": text, "word": timed, "segment": [{"segment": text}]})

    before = line(("astra", 0.5, 1.0), ("zeneca,", 1.0, 2.5))
    assert tokens(tmp_path / "m.json", before)[0][:3] == ("astra", 10.5, 11)
    after = edited(tmp_path / "m.json", before, {"astra zeneca,": "AstraZeneca,"})
    assert after == line(("AstraZeneca,", 0.5, 2.5))


def test_recogs_keep_their_references_and_their_timestamps_follow(tmp_path):
    rows = "c-1:\tref=['astra']\nc-1:\thyp={}\nc-1:\ttimestamp_hyp={}\nc-2:\thyp={}\n"
    times = "[(0.000, 0.500), (0.500, 1.000), (1.000, 2.100)]"
    before = rows.format(["astra", "zeneca,", "Mackysall's"], times, "so Mackysall's")
    times = "[(0.000, 1.000), (1.000, 1.500), (1.500, 2.100)]"
    after = rows.format(["AstraZeneca,", "Macky", "Sall's"], times, "so Macky Sall's")
    assert edited(tmp_path / "recogs-test.txt", before, NAMES) == after


def test_a_folder_with_a_recording_in_several_formats(tmp_path):
    folder, srt = tmp_path / "in", "1\n00:00:01,000 --> 00:00:02,000\n%s\n"
    save(folder / "a.json", '{"text": " Mackysall\'s"}')
    for name, text in {"a.srt": srt % "Mackysall's", "a.tsv": "", "silent.txt": ""}.items():
        save(folder / name, text)
    save(folder / "b.1.txt.gz", gzip.compress(b"astra zeneca, too"))
    speech = open_speech(transcript=folder)
    assert list(speech.documents) == ["a", "b.1", "silent"]
    write_edited(speech.transcripts, edits_of(utterances(speech), NAMES), tmp_path)
    assert (tmp_path / "transcripts/a.json").read_text() == '{"text": " Macky Sall\'s"}'
    assert (tmp_path / "transcripts/a.srt").read_text() == srt % "Macky Sall's"
    assert (
        gzip.decompress((tmp_path / "transcripts/b.1.txt.gz").read_bytes()) == b"AstraZeneca, too"
    )
    save(folder / "a.srt", srt % "other words")
    failed = write_edited(speech.transcripts, edits_of(utterances(speech), NAMES), tmp_path)
    assert "has changed since" in failed[folder / "a.srt"]
    assert list(open_speech(transcript=folder).documents) == ["a", "a.srt", "b.1", "silent"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{\n"text": }', "a.json:2: not JSON"),
        ("a.json", '{"segments": [{"start": 1}]}', "it has no 'text'"),
        ("a.json", '{"segments": [{"text": "a", "start": 1e99}]}', "not a time in seconds"),
        ("a.json", "[1]", "a list of objects"),
        ("a.json", b'{"text": "caf\xe9"}', "UTF-8"),
        ("a.jsonl", '{"audio_filepath": "a", "text": "b"}\n{"id": 1}', "a.jsonl:2: not a line of"),
        ("a.srt", "1\n00:00:01 --> soon\nhi\n", "a.srt:2: expected times"),
        ("a.srt", "hello\n", "no cue has times"),
        ("a.txt", b"one\ncaf\xe9\n", "a.txt:2: not UTF-8"),
        ("a.ass", "[Script Info]", "ASS is not a format"),
        ("a.txt", "Scenarist_SCC V1.0\n\n00:00:01:00\t9420 94ae c1c2", "SCC is not a format"),
        ("a.bin", b"850STL25.01\x8f\x00", "EBU-STL is not a format"),
        ("a.json", '{"segments": ["They met."]}', "it has no 'text'"),
        ("a.json", '{"result": [{"word": "a"}]}', "it has no 'text'"),
        ("a.srt.gz", gzip.compress(b"a" * 99, mtime=0)[:-9], "truncated"),
        ("a.xml", "<feed/>", "not a format"),
        ("a.ttml", "<tt>\n<p>a</tt>", "a.ttml:2: not XML"),
        ("a.ttml", '<tt>\n<p begin="soon">a</p></tt>', "a.ttml:2: not TTML"),
        ("a.ttml", '<!DOCTYPE tt [<!ENTITY a "b">]><tt><p>&a;</p></tt>', "declares no entities"),
        ("a.json", '{"speech": {"said": "a b"}, "id": 1}', r"its layout \(speech, id\) is none of"),
        ("a.json", '{"text": "a b c", "parts": [{"said": "a b c"}]}', r"words at parts\[\].said"),
        pytest.param("a.json", '{"text": ' + "[" * 50_000, "not JSON", id="deep"),
        ("recogs-a.txt", "c:\thyp=['a', open('x')]\n", "recogs-a.txt:1: not a line of"),
    ],
)
def test_bad_input_names_its_place(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        open_speech(transcript=save(tmp_path / name, text))


def test_new_tokens_share_the_time_of_those_they_replace():
    old = [("next", 0, 1), ("era", 1, 2), ("energy", 3, 4), ("inc", 4, 5)]
    (utterance,) = parse_transcript("next era energy inc").utterances
    edits = edits_of([utterance], {"next era energy inc": "NextEra Energy inc"})
    assert apply_edits([Token(*each, 0.5, "ann") for each in old], edits) == [
        Token("NextEra", 0, 2, 0.875, "ann"),
        Token("Energy", 3, 4, 0.875, "ann"),
        Token("inc", 4, 5, 0.5, "ann"),
    ]
