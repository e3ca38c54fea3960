"""A transcript in another language is never treated as English."""

import pytest
from stages.toy_experiment import onoma

from onoma import OnomaError, Recoverer
from onoma.batch.language import language_of

ENGLISH = "They asked about Navalnee, and then left."
FRENCH = (
    "Selon le ministre, les écoles seront fermées et les commerces devront baisser leur rideau. "
    "Macrone est arrivé pour saluer la salle. Cette mesure concerne aussi les étudiants."
)
RUSSIAN = "Он сказал, что это было не так, и они уже все знают, но мы ещё будем ждать."
NAMES = ["Macron", "Navalny", "Selena", "Devon", "Ossie"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH, "en"),
        (FRENCH, "fr"),
        (RUSSIAN, "ru"),
        ("Charles de Gaulle Ursula von der Leyen Lula da Silva Oscar de la Renta", "en"),
        ("Revenue grew strongly across every segment during quarter four", "en"),
        ("", "en"),
    ],
)
def test_language_of(text, language):
    assert language_of(text.lower().split(), "en") == language


def recover(root, *options, **texts):
    (root / "in").mkdir()
    for name, text in texts.items():
        (root / f"in/{name}.txt").write_text(text, encoding="utf-8")
    (root / "names").write_text("\n".join(NAMES))
    inputs = "--transcript", root / "in", "--names", root / "names"
    done = onoma("recover", *inputs, "--out", root / "out", *options)
    return done, {each.stem: each.read_text("utf-8") for each in root.glob("out/transcripts/*.txt")}


def test_french_is_recovered_as_french(tmp_path):
    pytest.importorskip("gruut_lang_fr")
    assert recover(tmp_path, a=FRENCH)[1] == {"a": FRENCH.replace("Macrone", "Macron")}


def test_the_odd_document_out_is_reported_and_left_as_it_is(tmp_path, caplog):
    done, texts = recover(tmp_path, a=FRENCH, b=ENGLISH)
    assert texts == {"a": FRENCH, "b": ENGLISH.replace("Navalnee", "Navalny")}
    assert done.exit_code == 1
    assert "a: the transcript seems to be in the language 'fr'" in caplog.text + done.output


def test_a_language_with_no_dictionary_is_named(tmp_path):
    done, texts = recover(tmp_path, a=RUSSIAN)
    assert (done.exit_code, texts) == (1, {})
    assert "seems to be in the language 'ru'" in done.output


def test_a_stated_language_is_believed(tmp_path):
    assert recover(tmp_path, "--language", "en", a=RUSSIAN)[1] == {"a": RUSSIAN}


def test_the_api_refuses_another_language():
    with pytest.raises(OnomaError, match="set the language to fr"):
        Recoverer().recover(FRENCH, NAMES)
