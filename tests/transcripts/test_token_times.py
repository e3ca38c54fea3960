"""Transcripts together with posteriors."""

import json
import string

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transcripts.transcript_files import edits_of, save, texts, utterances, written

from onoma_kws.errors import InputError
from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.speech.sources import open_speech

SYMBOLS = "_ " + string.ascii_lowercase
SAID = ["in twenty twenty he met navalny", "gulnazar spoke"]


def with_posteriors(folder, said=SAID, **inputs):
    """Segments begin every 10 s, and each letter or space lasts 0.1 s."""
    arrays = {}
    for number, text in enumerate(said):
        frames = [SYMBOLS.index(each) for letter in text for each in (letter, "_")]
        arrays[f"s{number}"] = np.where(np.eye(len(SYMBOLS))[frames], 0, 80).astype(np.uint8)
    np.savez(folder / "r.npz", **arrays)
    names = ["<blk>", "|", *SYMBOLS[2:]]
    save(folder / "tokens.txt", "".join(f"{name} {n}\n" for n, name in enumerate(names)))
    rows = (f"s{n} r {10 * n} {10 * n + len(text) / 10}\n" for n, text in enumerate(said))
    return open_speech(posteriors=folder, segments=save(folder / "s", "".join(rows)), **inputs)


def spans(utterance):
    return {each.text: (round(each.start, 2), round(each.end, 2)) for each in utterance.tokens}


def test_untimed_text_covers_the_frames_that_spell_it(tmp_path):
    path = save(tmp_path / "r.en.txt", "In 2020, he [sigh] met Navalnee. Gul Nazar spoke.")
    speech = with_posteriors(tmp_path, transcript=path)
    first, second = utterances(speech)
    assert list(speech.documents) == ["r.en"]
    assert (first.segment.id, first.is_timed, len(first.posteriors.log_probs)) == ("s0", True, 62)
    assert spans(first) == {
        "In": (0, 0.15),
        "2020,": (0.3, 1.55),
        "he": (1.7, 1.85),
        "[sigh]": (1.85, 1.85),
        "met": (2.0, 2.25),
        "Navalnee.": (2.4, 3.05),
    }
    assert spans(second) == {"Gul": (0, 0.28), "Nazar": (0.28, 0.75), "spoke.": (0.9, 1.35)}


def test_wrong_times_do_not_matter_and_are_written_back(tmp_path):
    ctm = "r A 50 1 met\nr A 51 1 navalnee\nr A 52 1 gulnazar\n"
    speech = with_posteriors(tmp_path, ctm=save(tmp_path / "a.ctm", ctm))
    assert texts(speech) == ["met navalnee", "gulnazar"]
    edits = edits_of(utterances(speech), {"navalnee": "Navalny"})
    assert written(speech, edits, tmp_path).read_text() == ctm.replace("navalnee", "Navalny")


def test_each_speaker_gets_their_own_frames(tmp_path):
    vtt = "WEBVTT\n\n00:00.000 --> 00:09.000\n<v A>In 2020\n<v B>he met Navalny\n"
    speech = with_posteriors(tmp_path, SAID[:1], transcript=save(tmp_path / "x.vtt", vtt))
    first, second = utterances(speech)
    assert greedy_words(first.posteriors).words == ["in", "twenty", "twenty"]
    assert greedy_words(second.posteriors).words == ["he", "met", "navalny"]
    assert spans(second)["met"] == (0.3, 0.55)


def test_a_transcript_of_other_speech_is_refused(tmp_path):
    path = save(tmp_path / "r.txt", "ils ont parlé " * 10)
    with pytest.raises(InputError, match="or their words are not"):
        with_posteriors(tmp_path, SAID * 4, transcript=path)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["in", "7", "-", "met", "Navalnee", "zz", "spoke."]), max_size=15))
def test_no_token_is_lost_or_moved(tmp_path_factory, words):
    folder, words = tmp_path_factory.mktemp("times"), [*words, "spoke"]
    speech = with_posteriors(folder, transcript=save(folder / "r.txt", " ".join(["so", *words])))
    assert " ".join(texts(speech)).split() == ["so", *words]
    assert all(0 <= t.start <= t.end for each in utterances(speech) for t in each.tokens)


def test_a_published_script_with_parakeets_posteriors(shared_data, tmp_path):
    voa = shared_data / "voa"
    story = json.loads((voa / "dev/stories.jsonl").read_text().splitlines()[0])
    speech = open_speech(
        transcript=save(tmp_path / f"{story['id']}.txt", story["script"]),
        posteriors=voa / "dev/parakeet",
        segments=voa / "dev/segments",
        tokens=voa / "parakeet.tokens.txt",
    )
    assert " ".join(texts(speech)).split() == story["script"].split()
    spelt = []
    for each in (each for each in utterances(speech) if each.posteriors):
        best = greedy_words(each.posteriors)
        at = dict(zip(best.first.tolist(), best.words, strict=True))
        spelt += [
            at.get(round(t.start / 0.08)) == t.text.lower().strip('.,"“”') for t in each.tokens
        ]
    assert sum(spelt) > 0.85 * len(story["script"].split())
