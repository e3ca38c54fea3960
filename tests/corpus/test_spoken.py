import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onoma.corpus.spoken import Normaliser
from onoma_kws.errors import OnomaError


def said(text, language="en", vocabulary=()):
    return " | ".join(map(" ".join, Normaliser(language, vocabulary).sentences(text)))


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("432,000 doses", "four hundred thirty two thousand doses"),
        ("in 2019 and 2005", "in twenty nineteen and two thousand five"),
        ("2,019 votes", "two thousand nineteen votes"),
        ("10.3%", "ten point three percent"),
        ("1.50", "one point five zero"),
        ("the 21st", "the twenty first"),
        ("$2 trillion", "two trillion dollars"),
        ("£1 or €3.5bn.", "one pound or three point five billion euros"),
        ("$2000", "two thousand dollars"),
        ("at 8:00am or 9:30 p.m. today", "at eight am or nine thirty p m today"),
        ("agent 007", "agent zero zero seven"),
        ("<p><a href='x'>AT&amp;T</a>&#8217;s</p>R&not", "AT and T's | R and not"),
        ("COVID-19", "COVID nineteen"),
        ("H&M’s", "H and M's"),
        ("Dr. Fauci met Sen. Paul, R-Ky., here", "Doctor Fauci met Senator Paul R Kentucky here"),
        ("The U.S. said so. George W. Bush left!", "The U S said so | George W Bush left"),
        ("A headline\nIts story", "A headline | Its story"),
        ("see https://example.org/A1b or JD.com", "see or JD com"),
        ("Erdog\u0306an, co\u00adoperating", "Erdoğan cooperating"),
    ],
)
def test_english(written, spoken):
    assert said(written) == spoken


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("fr", "M. Macron l’a dit", "Monsieur Macron l a dit"),
        ("fr", "10 000 € soit 3,5 %", "dix mille euros soit trois virgule cinq pour cent"),
        ("fr", "le 1er mai 2019 à 20h", "le premier mai deux mille dix neuf à vingt heures"),
        ("fr", "en 2019 100 cas", "en deux mille dix neuf cent cas"),
        ("de", "21 Fälle. 3,5", "einundzwanzig Fälle | drei Komma fünf"),
        ("hi", "नई दिल्ली। मुंबई", "नई दिल्ली | मुंबई"),
        ("xx", "only 3 words", "only words"),
    ],
)
def test_other_languages(language, written, spoken):
    assert said(written, language) == spoken


def test_the_vocabulary_decides_where_words_are_cut():
    vocabulary = {"l'", "aujourd'hui", "peut-être"}
    assert said("L'eau aujourd'hui, peut-être", "fr", vocabulary) == "L' eau aujourd'hui peut-être"


def test_a_language_name_is_refused():
    with pytest.raises(OnomaError, match="ISO 639"):
        Normaliser("../french")


@given(st.text() | st.text("$€1٣²09.,:'’- aMkKſ\n"), st.sampled_from(["en", "fr", "ru"]))
def test_any_text_gives_words_without_spaces_or_digits(text, language):
    for sentence in Normaliser(language).sentences(text):
        assert sentence
        assert all(
            word.split() == [word] and not any(map(str.isdecimal, word)) for word in sentence
        )


def test_agrees_with_the_broadcast_references(shared_data):
    normaliser, errors, words = Normaliser(), 0, 0
    for line in (shared_data / "voa/dev/stories.jsonl").read_text(encoding="utf-8").splitlines():
        story = json.loads(line)
        ours = [word.lower() for each in normaliser.sentences(story["script"]) for word in each]
        errors += Levenshtein.distance(ours, story["words"].split())
        words += len(story["words"].split())
    assert errors <= 0.001 * words
