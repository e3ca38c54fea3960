"""Each tool's JSON of one sentence, before and after a join and a split that are worked by hand."""

import json
import random
import re

import pytest
from transcripts.transcript_files import edit_of, edited, edits_of, save, utterances, written

from onoma_kws.speech.sources import open_speech
from onoma_kws.transcripts.memory import parse_transcript

NAMES = {"astra zeneca,": "AstraZeneca,", "Mackysall.": "Macky Sall."}
HEARD = [("At", 0.5, 1.0), ("astra", 1.0, 1.5), ("zeneca,", 1.5, 2.0), ("Mackysall.", 60.0, 64.5)]
MEANT = [("At", 0.5, 1.0), ("AstraZeneca,", 1.0, 2.0), ("Macky", 60.0, 62.5), ("Sall.", 62.5, 64.5)]


def text(words):
    return " ".join(word for word, _, _ in words)


def bare(words, style=str):
    return [(style(word.strip(",.")), start, end) for word, start, end in words]


def apart(words):
    """With the punctuation as words that have no times."""
    for word, start, end in words:
        yield word.strip(",."), start, end
        yield from [(word[-1], None, None)] * (word[-1] in ",.")


def aws(words):
    items = [
        {"id": n, "alternatives": [{"confidence": "0.5" if a else "0.0", "content": word}]}
        | ({"start_time": str(a), "end_time": str(b)} if a else {})
        for n, (word, a, b) in enumerate(apart(words))
    ]
    timed = [{"start_time": str(a), "end_time": str(b), "speaker_label": "A"} for _, a, b in words]
    first = len(list(apart(words[:-1] if words is HEARD else words[:-2])))
    halves = text(words).replace(", ", ",|").split("|")
    return {
        "results": {
            "transcripts": [{"transcript": text(words)}],
            "speaker_labels": {"segments": [timed[0] | {"items": timed}]},
            "items": items,
            "audio_segments": [
                {"transcript": halves[0], "items": list(range(first))},
                {"transcript": halves[1], "items": list(range(first, len(items)))},
            ],
        }
    }


def deepgram(words):
    timed = [
        {"word": low, "start": a, "end": b, "confidence": 0.5, "speaker": "A", "punctuated_word": w}
        for (w, a, b), (low, _, _) in zip(words, bare(words, str.lower), strict=True)
    ]
    paragraph = {"sentences": [{"text": text(words)}], "num_words": len(words)}
    person = {"value": "Mackysall", "start_word": 3, "end_word": 4}
    person |= {"value": "Macky Sall", "start_word": 2} if words is MEANT else {}
    best = {
        "transcript": text(words),
        "words": timed,
        "paragraphs": {"transcript": f"\nSpeaker 0: {text(words)}", "paragraphs": [paragraph]},
        "entities": [person],
    }
    other = {"transcript": text(words).replace("At", "Add")}
    utterance = {"start": 0.5, "end": 64.5, "transcript": text(words), "words": timed}
    return {"results": {"channels": [{"alternatives": [best, other]}], "utterances": [utterance]}}


def assemblyai(words):
    def timed(words):
        return [
            {
                "text": w,
                "start": int(1000 * a),
                "end": int(1000 * b),
                "confidence": 0.5,
                "speaker": "A",
            }
            for w, a, b in words
        ]

    person = {"text": text(words).split(", ")[1].strip("."), "start": 60000, "end": 64500}
    return {
        "text": text(words),
        "words": timed(words),
        "utterances": [{"text": text(words), "words": timed(words)}],
        "entities": [person],
        "word_boost": ["Mackysall"],
    }


def google(words):
    timed = [
        {"startTime": f"{a:.3f}s", "endTime": f"{b:.3f}s", "word": w, "confidence": 0.5}
        for w, a, b in words
    ]
    again = [each | {"speakerTag": "A"} for each in timed]
    best = [{"transcript": text(words), "words": timed}, {"words": again}]
    return {"results": [{"alternatives": [each]} for each in best]}


def azure(words):
    def iso(seconds):
        return f"PT1M{seconds - 60:g}S" if seconds >= 60 else f"PT{seconds:g}S"

    def timed(key, words):
        return [
            {key: w, "offset": iso(a), "duration": iso(b - a), "confidence": 0.5}
            | {"offsetInTicks": a * 1e7, "durationInTicks": (b - a) * 1e7}
            for w, a, b in words
        ]

    low = bare(words, str.lower)
    forms = {"lexical": text(low), "itn": text(low), "maskedITN": text(low), "display": text(words)}
    best = forms | {"words": timed("word", low), "displayWords": timed("displayText", words)}
    return {
        "combinedRecognizedPhrases": [forms],
        "recognizedPhrases": [{"speaker": "A", "nBest": [best, forms]}],
    }


def azure_fast(words):
    timed = [
        {
            "text": w,
            "offsetMilliseconds": int(a * 1000),
            "durationMilliseconds": int((b - a) * 1000),
        }
        for w, a, b in words
    ]
    phrase = {"speaker": "A", "text": text(words), "words": timed}
    return {"combinedPhrases": [{"text": text(words)}], "phrases": [phrase]}


def speechmatics(words):
    results, last = [], 0
    for word, a, b in apart(words):
        best = {"content": word, "confidence": 0.5, "speaker": "A"}
        results.append({"alternatives": [best], "start_time": a or last, "end_time": b or last})
        last = b
    return {"format": "2.9", "results": results}


def speechmatics_1(words):
    timed = [
        {"name": w, "time": str(a or 64.5 * (w == ".") or 2), "duration": str(b - a) if a else "0"}
        for w, a, b in apart(words)
    ]
    speaker = {"name": "A", "time": "0.5", "duration": "64"}
    return {"speakers": [speaker], "words": [each | {"confidence": "0.500"} for each in timed]}


def rev(words):
    elements = []
    for word, a, b in apart(words):
        elements += [{"type": "punct", "value": " "}] * bool(a and elements)
        timed = {"type": "text", "ts": a, "end_ts": b, "confidence": 0.5}
        elements.append((timed if a else {"type": "punct"}) | {"value": word})
    return {"monologues": [{"speaker": "A", "elements": elements}]}


def hugging_face(words):
    chunks = [{"text": f" {w}", "timestamp": [a, b]} for w, a, b in bare(words)]
    return {"text": f" {text(bare(words))}", "chunks": chunks}


def vosk(words):
    timed = [{"conf": 0.5, "end": b, "start": a, "word": w} for w, a, b in bare(words)]
    return [{"partial": text(bare(words))}, {"result": timed, "text": text(bare(words))}]


def lhotse(words):
    aligned = {"word": [[w, a, b - a, 0.5] for w, a, b in bare(words)]}
    said = {"id": "s", "recording_id": "r", "start": 0, "duration": 64, "speaker": "A"}
    said |= {"text": text(words), "alignment": aligned, "custom": {"text": text(HEARD)}}
    return {"id": "c", "start": 0.5, "duration": 64, "supervisions": [said], "type": "MonoCut"}


WITH_ALL = [aws, deepgram, assemblyai, google, azure, speechmatics, speechmatics_1, rev, lhotse]
LAYOUTS = [*WITH_ALL, azure_fast, hugging_face, vosk]


def names_for(layout):
    is_bare = layout in (hugging_face, vosk)
    return {a.strip(",."): b.strip(",.") for a, b in NAMES.items()} if is_bare else NAMES


@pytest.mark.parametrize("layout", LAYOUTS)
def test_times_confidences_and_speakers_are_read(tmp_path, layout):
    found = utterances(open_speech(transcript=save(tmp_path / "a.json", json.dumps(layout(HEARD)))))
    said = [
        (t.text, u.segment.start + t.start, u.segment.start + t.end)
        for u in found
        for t in u.tokens
    ]
    assert said == (HEARD if names_for(layout) is NAMES else bare(HEARD))
    assert all(each.is_timed for each in found)
    if layout in WITH_ALL:
        assert {(t.confidence, t.speaker) for u in found for t in u.tokens} == {(0.5, "A")}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_copy_is_edited(tmp_path, layout):
    after = edited(tmp_path / "a.json", json.dumps(layout(HEARD), indent=1), names_for(layout))
    assert after == json.dumps(layout(MEANT), indent=1)
    transcript = parse_transcript(layout(HEARD))
    assert transcript.apply(edits_of(transcript.utterances, names_for(layout))) == layout(MEANT)


def test_a_numeral_takes_the_time_of_the_words_that_say_it():
    words = [
        {"word": w, "offsetInTicks": n * 1e7, "durationInTicks": 1e7}
        for n, w in enumerate(["at", "six", "two"])
    ]
    result = {"recognizedPhrases": [{"nBest": [{"display": "At: 62.", "words": words}]}]}
    (utterance,) = parse_transcript(result).utterances
    assert [(each.start, each.end) for each in utterance.tokens] == [(0, 1), (1, 3)]


def test_hugging_faces_tuples_stay_tuples_and_its_last_chunk_may_have_no_end():
    def result(name):
        return {
            "text": f" It is {name}",
            "chunks": [{"text": f" It is {name}", "timestamp": (1.0, None)}],
        }

    transcript = parse_transcript(result("Mackysall"))
    edits = edits_of(transcript.utterances, {"Mackysall": "Macky Sall"})
    assert transcript.apply(edits) == result("Macky Sall")


def test_sherpas_parallel_lists_keep_one_length(tmp_path):
    def line(pieces, times):
        scores = [-0.5] * len(times)
        fields = {"timestamps": times, "durations": [], "tokens": pieces, "ys_log_probs": scores}
        return json.dumps({"text": "".join(pieces)} | fields) + "\n"

    before = line([" ", "AS", "TRA", " ", "ZEN", "ICA", " SO"], [0, 1, 2, 3, 4, 5, 6])
    before += line([" MAKISAL", " TOO"], [1.0, 5.5])
    after = line([" ", "AS", "TRAZENECA", " SO"], [0, 1, 2, 6])
    after += line([" MACKY", " SALL", " TOO"], [1.0, 3.5, 5.5])
    names = {"ASTRA ZENICA": "ASTRAZENECA", "MAKISAL": "MACKY SALL"}
    assert edited(tmp_path / "a.jsonl", before, names) == after
    first, _ = utterances(open_speech(transcript=tmp_path / "a.jsonl"))
    assert round(first.tokens[0].confidence, 2) == 0.61


def test_sherpas_streaming_times_count_from_the_segment():
    result = {"text": " A B", "tokens": [" A", " B"], "timestamps": [1, 2], "start_time": 30}
    assert parse_transcript(result).utterances[0].segment.start == 31


def test_a_copy_in_another_order_is_edited_only_where_the_transcript_is():
    def result(first, second):
        words = [
            {"word": word, "start": start, "end": start + 0.5}
            for word, start in ((first, 1.0), ("no", 9.0), (second, 5.0))
        ]
        channels = [(f"{first} no", words[:2]), (second, words[2:])]
        utterances = [
            {"transcript": w["word"], "start": w["start"], "end": w["end"]} for w in words
        ]
        return {
            "results": {
                "channels": [
                    {"alternatives": [{"transcript": t, "words": w}]} for t, w in channels
                ],
                "utterances": sorted(utterances, key=lambda each: each["start"]),
            }
        }

    transcript = parse_transcript(result("pack", "pack"))
    one, two = transcript.utterances
    assert transcript.apply([edit_of(one, 0, 1, "peck")]) == result("peck", "pack")
    assert transcript.apply([edit_of(two, 0, 1, "peck")]) == result("pack", "peck")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([" So", "astra", "zeneca,", "Mackysall."], [" So", "AstraZeneca,", "", "Macky Sall."]),
        (
            [" astra zen", "eca, so", " Macky", "sall."],
            [" AstraZeneca,", " so", " Macky", " Sall."],
        ),
        (
            [" So.", "Mackysall.", " astra", " zeneca,"],
            [" So.", "Macky Sall.", " AstraZeneca,", ""],
        ),
    ],
)
def test_whisper_cpp_loses_and_gains_no_space(tmp_path, before, after):
    one, two = (
        json.dumps({"transcription": [{"text": t} for t in each]}) for each in (before, after)
    )
    assert edited(tmp_path / "a.json", one, NAMES) == two


def test_lhotses_supervisions_need_only_text(tmp_path):
    def lines(*texts):
        items = (
            {"id": f"s{n}", "recording_id": f"r{n}", "start": 5, "duration": 2} for n in (0, 1)
        )
        return "".join(
            json.dumps(i | {"text": t}) + "\n" for i, t in zip(items, texts, strict=True)
        )

    before = lines("astra zeneca,", "Mackysall.")
    assert edited(tmp_path / "s.jsonl", before, NAMES) == lines("AstraZeneca,", "Macky Sall.")
    documents = open_speech(transcript=tmp_path / "s.jsonl").documents
    assert {key: (s.start, s.end) for key, (s,) in documents.items()} == {
        "r0": (5, 7),
        "r1": (5, 7),
    }


@pytest.mark.parametrize(
    "silence",
    [
        [],
        {"text": "", "segments": []},
        {"systeminfo": "", "transcription": []},
        {"results": {"transcripts": [{"transcript": ""}], "items": []}},
        {"results": [{"alternatives": [{}], "resultEndTime": "3s"}]},
        {"recognizedPhrases": [], "combinedRecognizedPhrases": []},
        {"monologues": [{"speaker": 0, "elements": []}]},
    ],
)
def test_silence_is_no_error(silence):
    assert parse_transcript(silence).utterances == []


def test_real_files_take_joins_and_splits_in_every_copy(tmp_path, shared_data):
    paths = sorted((shared_data / "formats" / "transcripts").glob("*/*"))
    assert len(paths) >= 16
    for number, path in enumerate(paths):
        speech, draw, source = open_speech(transcript=path), random.Random(0), path.read_text()
        edits, wanted, gone = [], [], []
        for each in utterances(speech):
            words = [token.text for token in each.tokens]
            if places := [n for n, word in enumerate(words[:-1]) if word.isalpha()]:
                at = draw.choice(places)
                count, new = draw.choice([(1, "Xq"), (2, "Xq"), (1, "Xq Yq")])
                edits.append(edit_of(each, at, at + count, new))
                gone += words[at : at + count]
                words[at : at + count] = new.split()
            wanted += words
        out = written(speech, edits, tmp_path / str(number))
        assert [t.text for u in utterances(open_speech(transcript=out)) for t in u.tokens] == wanted
        said = " ".join(token.text for each in utterances(speech) for token in each.tokens).lower()
        for word in (each.lower() for each in gone if len(each) > 6 and each.isalpha()):
            if said.count(word) == 1 and f'"{word}":' not in source:
                assert not re.search(rf"[\s\">]{word}[\s\"<]", out.read_text().lower()), (
                    path,
                    word,
                )
