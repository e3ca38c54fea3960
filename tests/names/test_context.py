import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onoma.names.context import Context, read_context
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


@pytest.mark.parametrize("documents", [(), ("a", "b.1", "c")])
def test_a_folder_with_an_entry_for_each_document(folder, documents):
    context = read_context(folder, documents=documents)
    assert written(context, "a") == {"Zorvex", "Quibbex"}
    assert written(context, "b.1") == {"Blorvik"}
    assert len(written(context, "c")) == (0 if documents else 3)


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
