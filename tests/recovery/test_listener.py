"""What a listener would write, from a bare transcript and a short list."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stages.toy_experiment import onoma

from onoma.names.lists import ListedName
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import Sources
from onoma.recovery.priors.listed import NAMES_A_STORY
from onoma_kws.search.words import split_words
from onoma_kws.transcripts.memory import parse_transcript
from onoma_kws.utterance import Token

CASES = Path(__file__).parents[3] / "shared/cases/recovery.jsonl"


@pytest.fixture(scope="module")
def engine():
    return Engine(Sources())


def mend(engine, names, text):
    """A name may be followed by = and its alias."""
    listed = [
        ListedName(n.split("=")[0], aliases=tuple(n.split("=")[1:])) for n in names.split("|")
    ]
    hints = Hints(names=[engine.keywords(listed, NAMES_A_STORY / len(listed))])
    transcript = parse_transcript(text)
    return transcript.apply(engine.recover("d", transcript.utterances, hints).edits)


@pytest.mark.parametrize(
    ("names", "heard", "written"),
    [
        ("Ouagadougou", 'She said: "Wagadugu, again?"', 'She said: "Ouagadougou, again?"'),
        (
            "Lukashenko",
            "The anti-Lukashenco march—peaceful.",
            "The anti-Lukashenko march—peaceful.",
        ),
        ("Lukashenko|Putin", "A Lukashenco-Putin deal.", "A Lukashenko-Putin deal."),
        ("Svetlana Tikhanovskaya", "Then Tikanovskaya left.", "Then Tikhanovskaya left."),
        ("Tikhanovskaya", "It is Tikanovskaya’s plan.", "It is Tikhanovskaya’s plan."),
        ("Rohingya", "Many Rohinjas fled the camp.", "Many Rohingyas fled the camp."),
        ("COVAX", "They got a Kovax shipment.", "They got a COVAX shipment."),
        ("Erdoğan", "la visite d'Erdogan à Paris", "la visite d'Erdoğan à Paris"),
        ("Zelensky", "He phoned Zelenskyy on Monday.", "He phoned Zelensky on Monday."),
        ("Kyiv=Kiev", "The train to Kiev was late.", "The train to Kyiv was late."),
        ("Emmanuel Macron", "then they met macron in town", "then they met Macron in town"),
        ("YouTube", "we put it on youtube last week", "we put it on YouTube last week"),
        ("GlaxoSmithKline", "shares in glaxo smith kline rose", "shares in GlaxoSmithKline rose"),
        ("C#", "it is written in c sharp now", "it is written in C# now"),
        ("Louis XIV", "the reign of louis the fourteenth", "the reign of Louis XIV"),
        ("R&D", "we spend more on r and d this year", "we spend more on R&D this year"),
        ("Kestrelia", "Go to Kestreelia.org now.", "Go to Kestrelia.org now."),
        ("BBC", "The B.B.C. reporter left the B.B.C.", "The BBC reporter left the BBC."),
        ("Joao Saboia", "So says João Saboya.", "So says João Saboia."),
        ("Airbus A320", "An Airbuss A320 landed.", "An Airbus A320 landed."),
        ("TEGUCIGALPA|OHIO", "From Ohio to Tegusigalpa.", "From Ohio to Tegucigalpa."),
        ("TEGUCIGALPA|OHIO", "from ohio to tegusigalpa", "from ohio to tegucigalpa"),
        ("tegucigalpa|ohio", "From Ohio to Tegusigalpa.", "From Ohio to Tegucigalpa."),
        ("Tegucigalpa", "THEY FLEW TO TEGUSIGALPA", "THEY FLEW TO TEGUCIGALPA"),
        ("MONROE|O'REILLY", "The Monroes met O'Reilley.", "The Monroes met O'Reilly."),
        (
            "PROCTER & GAMBLE",
            "Shares in Proctor & Gamble rose.",
            "Shares in Procter & Gamble rose.",
        ),
        ("Cypriots", "Most Greek Cypriot's voted.", "Most Greek Cypriots voted."),
        ("Ardern", "[music] I met Ardurn <unk> @ardurn", "[music] I met Ardern <unk> @ardurn"),
    ],
)
def test_a_name_is_mended_and_nothing_else(engine, names, heard, written):
    assert mend(engine, names, heard) == written


@pytest.mark.parametrize(
    ("names", "text"),
    [
        ("Marc|Parke", "Leave a mark, then park the car."),
        ("Will|Hope|Bill", "we will hope that the bill passes"),
        ("Creston|Woodruff", "Any other question? Good night, everyone."),
        ("New Yorke", "They moved to New York in June."),
        ("Sigourney Weaver", "He is a weaver by trade."),
        ("Houthi", "The Houthis took the port."),
        ("Sally Yates", "They saw the gates, then left."),
        ("Governor Whitmer", "The government met in winter."),
        (".NET|Yahoo!", "Yahoo! runs on .NET now."),
        ("navalny", "They jailed Navalny again."),
        ("Navalny", "See navalnee.com/news or mail navalnee@example.org today."),
        ("Airbus A380|Terminal 5", "An Airbus A320 left Terminal 4."),
        ("Airbus A380", "An Airbus a three twenty left."),
        ("FK|Fork", "It is shot in 4K now."),
        ("JOHNSON & JOHNSON|PFIZER", "The Johnson & Johnson vaccine is next."),
        ("marks & spencer", "She shops at Marks & Spencer."),
        ("Sao Paulo", "They flew to São Paulo."),
        ("BBC", "He met the B.B.C. Director there."),
        ("Navalny", "42 日本 !"),
    ],
)
def test_what_was_right_stays(engine, names, text):
    assert mend(engine, names, text) == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"Well," (he said).', ["Well", "he", "said"]),
        ("U.S.-led COVID-19", ["U.S", "led", "COVID", "19"]),
        ("l'Ukraine O'Brien don't", ["l'", "Ukraine", "O'Brien", "don't"]),
        ("Zentrivo.com, .NET node.js", ["Zentrivo", ".com", ".NET", "node.js"]),
        ("C++, H&M [laughs] $5 3.5", ["C++", "H&M", "3.5"]),
    ],
)
def test_the_words_of_tokens(text, words):
    tokens = [Token(each, n, n + 1) for n, each in enumerate(text.split())]
    assert [each.text for each in split_words(tokens, "en")] == words


@settings(max_examples=40)
@given(st.text('("[<¿«-…', max_size=2), st.text('.,;:!?")»—…', max_size=3), st.text(max_size=8))
def test_whatever_surrounds_a_name_stays(engine, before, after, other):
    text = f"They asked about {before}Navalnee{after} and left . {other}"
    assert mend(engine, "Navalny", text) in (text, text.replace("Navalnee", "Navalny"))


@pytest.mark.skipif(not CASES.exists(), reason="the evaluation data is absent")
def test_the_evaluation_cases(tmp_path):
    wrong = []
    for number, case in enumerate(map(json.loads, CASES.read_text("utf-8").splitlines())):
        (folder := tmp_path / str(number)).mkdir()
        (names := folder / case.get("file", "names.txt")).write_text(case["list"], "utf-8")
        lines = (f"r 1 {0.4 * n:.1f} 0.38 {w}\n" for n, w in enumerate(case["heard"].split()))
        (folder / "in.ctm").write_text("".join(lines), "utf-8")
        run = onoma("recover", "--names", names, "--ctm", folder / "in.ctm", "--out", folder / "o")
        if run.exit_code and case.get("or_refused"):
            continue
        lines = (folder / "o/transcript.ctm").read_text("utf-8").splitlines()
        if (got := " ".join(each.split()[4] for each in lines)) != case.get("want", case["heard"]):
            wrong.append(got)
    assert wrong == []
