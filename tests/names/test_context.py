import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onoma.names.context import Context, read_context
from onoma.names.respellings import split_respellings
from onoma_kws.errors import InputError

SLIDES = """\
ZORVEX HEALTH THIRD QUARTER RESULTS
Net Sales And Operating Income
• Net sales of BioQuell® rose, and Zorvex's EBITDA with them, says Ursula von der Lindt.
• We sell remdesivir through Amazon, and Amazon sells it on.
• The agreement was signed in the third quarter of the year by our partner in Senegal, Macky
Sall, at https://Example.com/Talks.
BIOQUELL OUTLOOK
"""
ROSTER = "Hope Hicks - Chief Financial Officer\nKenneth R. Ozdemir - Analyst\n"


def written(context, document=None):
    return {name.written for name in context.names(document)}


def test_names_come_in_their_best_form_and_headings_add_no_ordinary_words():
    found = written(Context.from_text([SLIDES, ROSTER]))
    assert found >= {"Zorvex", "Zorvex Health", "BioQuell", "EBITDA", "remdesivir", "Amazon"}
    assert found >= {"Ursula von der Lindt", "Macky Sall", "Hope Hicks", "Kenneth Ozdemir"}
    unwanted = (
        "ZORVEX|BIOQUELL|Bioquell|Net|Net Sales|Operating Income|Outlook|Hope|Example|Analyst"
    )
    assert found.isdisjoint([*unwanted.split("|"), "Chief Financial Officer"])


def test_french_names_lose_their_elided_articles():
    text = "Le président d'Ouzbékistan a reçu hier soir Jean-Yves Le Drian dans son palais."
    assert written(Context.from_text(text, "fr")) >= {"Ouzbékistan", "Jean-Yves Le Drian"}


def test_a_name_is_likelier_when_repeated_or_in_a_short_text():
    report = "We thank Zorvex and Quibbex. " + "We like Zorvex a lot. " * 3 + "It rose. " * 2000
    odds = {n.written: n.weight for n in Context.from_text([report, "We thank Blorvik."]).names()}
    assert min(odds["Zorvex"], odds["Blorvik"]) > 2 * odds["Quibbex"] > 0


def test_sentences_are_spoken_and_in_lower_case():
    context = pickle.loads(pickle.dumps(Context.from_text("Dr. Sall paid $2. Why?")))
    assert context.sentences("any") == [["doctor", "sall", "paid", "two", "dollars"], ["why"]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/guests.csv").write_text("Who,Role\nZorvex,host\n")
    (tmp_path / "a/slides.txt").write_text("We met Quibbex today.")
    (tmp_path / "b.1.txt").write_text("We met Blorvik today.")
    return tmp_path


def test_a_folder_with_an_entry_for_each_document(folder):
    context = read_context(folder, documents=("a", "b.1", "c"))
    assert written(context, "a") == {"Zorvex", "Quibbex"}
    assert written(context, "b.1") == {"Blorvik"}
    assert written(context, "c") == set()


@pytest.mark.parametrize(
    ("document", "files"),
    [
        ("client-b.en", ["client-b.slides.txt", "client-b.txt"]),
        ("Client_B (final)", ["client-b.slides.txt", "client-b.txt"]),
        ("archive/client-a.mp4", ["client-a.txt"]),
        ("client-c.en", []),
        ("call.1", []),
        ("monday/news.en", ["monday/news.txt"]),
    ],
)
def test_a_document_never_gets_anothers_context(tmp_path, document, files):
    for name in [
        "client-a",
        "client-b",
        "client-b.slides",
        "call.2",
        "monday/news",
        "tuesday/news",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.txt").write_text(f"{name}.txt")
    assert read_context(tmp_path, documents=[document]).texts(document) == files


def test_several_contexts_are_all_used(folder):
    (roster := folder.parent / "roster.txt").write_text("We met Flimjam today.")
    context = read_context((folder, roster), documents=["b.1", "c"])
    assert [written(context, each) for each in ("b.1", "c")] == [
        {"Blorvik", "Flimjam"},
        {"Flimjam"},
    ]


@pytest.mark.parametrize(
    ("name", "aside", "said"),
    [
        ("Navalny", " (nah-VAHL-nee)", "nah-VAHL-nee"),
        ("Navalny", " [nuh-VAHL'-nee]", "nuh-VAHL'-nee"),
        ("Navalny", " (NAH-VAHL-NEE)", "NAH-VAHL-NEE"),
        ("Navalny", " (Nah-val-nee)", "Nah-val-nee"),
        ("Navalny", " /nɐˈvalʲnɨj/", "nɐˈvalʲnɨj"),
        ("Navalny", " - nah-VAHL-nee", "nah-VAHL-nee"),
        ("Navalny", ", pronounced nah-vahl-nee", "nah-vahl-nee"),
        ("Nguyen", ' (pron. "win")', "win"),
        ("Nguyen", " (NWIN)", "NWIN"),
        ("Siobhan", " (shiv-AWN)", "shiv-AWN"),
        ("Caoimhe", " (KEE-va)", "KEE-va"),
        ("Alexei Navalny", " (ah-lek-SAY nah-VAHL-nee)", "ah-lek-SAY nah-VAHL-nee"),
        ("Xi Jinping", " (shee-jin-PING)", "shee-jin-PING"),
    ],
)
def test_a_respelling_is_a_pronunciation_and_never_a_name(name, aside, said):
    context, plain = (Context.from_text(f"We then met {name}{a} at home.") for a in (aside, ""))
    assert (written(context), context.sentences()) == (written(plain), plain.sentences())
    assert {each.written: each.pronunciations for each in context.names()}[name] == (
        tuple(said.split()),
    )


@pytest.mark.parametrize(
    "text",
    [
        "Earnings (non-GAAP) rose, says the World Health Organization (WHO).",
        "Zorvex (ZRVX), FDA-approved, met Ukraine, NATO-led and Rolls (Rolls-Royce).",
        "Southeast Asian Nations (ASEAN), Disney (DIS), Tesla (TSLA.O), Net Income (non-GAAP).",
        "Equity (UNAUDITED), Texas (UT Southwestern), Mills (E-mails), Sean Hannity (HOST).",
        "Macky Sall (Senegal) and Meta (META) sell Input/Output/Storage.",
    ],
)
def test_other_asides_stay(text):
    assert split_respellings(text) == (text, {})


def test_a_file_or_a_folder_for_all_documents(folder):
    assert written(read_context(folder / "b.1.txt", documents=["a"]), "a") == {"Blorvik"}
    assert written(read_context(folder / "a", documents=["x"]), "x") == {"Zorvex", "Quibbex"}


def test_a_context_without_text_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no text"):
        read_context(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        read_context(tmp_path / "absent")


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*SLIDES.split(), *" \n\t'-&.İßǅ²", " ", "de", "L'", "A.", "3M"])))
def test_any_text_gives_tidy_names_with_finite_odds(pieces):
    for name in Context.from_text("".join(pieces)).names():
        assert name.written == " ".join(name.written.split()) != ""
        assert 0 < name.weight <= 20
