import itertools
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from onoma.cli.main import main
from onoma.model.store import read_parts
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.ngram import step
from onoma_kws.pronounce import Pronouncer, read_lexicon

# A language with a digraph, a letter for two phones and a letter whose sound depends on the next.
SYLLABLES = {"sha": "S a", "xo": "k s o", "ci": "T i", "ca": "k a", "so": "s o", "mi": "m i"}


@pytest.fixture(scope="module")
def english():
    return Pronouncer.default()


@pytest.fixture(scope="module")
def toy_lexicon(tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "lexicon.txt"
    words = [*itertools.product(SYLLABLES, repeat=2), *itertools.product(SYLLABLES, repeat=3)]
    path.write_text("".join(f"{''.join(w)} {' '.join(map(SYLLABLES.get, w))}\n" for w in words))
    return path


def say(pronouncer, word, count=4):
    rows = pronouncer.pronounce([word], count).phones
    return [" ".join(pronouncer.phones[phone] for phone in rows[row]) for row in range(len(rows))]


def test_learns_a_users_lexicon_once_and_survives_saving(toy_lexicon, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    trained = Pronouncer.from_lexicon(toy_lexicon)
    assert say(trained, "Cishaxocami", 1) == ["T i S a k s o k a m i"]
    monkeypatch.delattr(Pronouncer, "train")
    Pronouncer.from_lexicon(toy_lexicon).save(tmp_path / "saved")
    assert say(Pronouncer.load(tmp_path / "saved"), "Cishaxocami") == say(trained, "Cishaxocami")


def test_the_default_is_saved_as_only_the_words_laid_over_it(english, tmp_path):
    (tmp_path / "lexicon.txt").write_text("tomato T AH0 M AA1 T AA0\nzog Z OW1 G\n")
    Pronouncer.from_lexicon(tmp_path / "lexicon.txt").save(tmp_path / "first")
    Pronouncer.load(tmp_path / "first").save(tmp_path / "again")
    assert sum(each.stat().st_size for each in (tmp_path / "again").rglob("*.*")) < 2000
    loaded = Pronouncer.load(tmp_path / "again")
    assert say(loaded, "tomato") == ["T AH M AA T AA"]
    assert say(loaded, "potato Zorblat") == say(english, "potato Zorblat")


def test_saved_phone_ids_hold_when_the_default_changes(english, tmp_path, monkeypatch):
    (tmp_path / "old.txt").write_text("zog Z OW G\n")
    english.with_lexicon(read_lexicon(tmp_path / "old.txt")).save(tmp_path / "saved")
    (tmp_path / "new.txt").write_text("bat B AX T\ntab T AX B\ntat T AX T\n")
    later = Pronouncer.train(read_lexicon(tmp_path / "new.txt"))
    monkeypatch.setattr(Pronouncer, "default", lambda: later)
    loaded = Pronouncer.load(tmp_path / "saved")
    assert loaded.phones == (*english.phones, "AX")
    said = [say(loaded, word, 1)[0] for word in ("zog", "bat", "bab")]
    assert said == ["Z OW G", "B AX T", "B AX B"]


@pytest.mark.parametrize("word", ["zog", "qyt", "hux"])
def test_the_search_finds_the_best_of_all_graphone_sequences(english, word):
    model, letter = english.g2p.ngram, english.g2p.letter
    best = -np.inf
    for path in itertools.product(*(np.flatnonzero(letter == ord(each)) for each in word[::-1])):
        state, total = model.start, 0.0
        for graphone in (*path, model.end):
            log_prob, state = step(model.trie, state, graphone)
            total += log_prob
        best = max(best, total)
    assert english.spelling_log_probs([word])[0] == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("The", "DH IY"),
        ("Café", "K AE F EY"),
        ("Blorfington", "B L AO R F IH NG T AH N"),
        ("NHC", "EH N EY CH S IY"),
        ("WHO", "D AH B AH L Y UW EY CH OW"),
        ("WHO", "HH UW"),
        ("G20", "JH IY T W EH N T IY"),
        ("Boeing 737", "B OW IH NG S EH V AH N TH ER D IY S EH V AH N"),
        ("al-Assad", "AE L AH S AA D"),
        ("AT&T", "EY T IY AH N D T IY"),
        ("OpenAI", "OW P AH N EY AY"),
        ("Xinjiang", "SH IH N JH IY AE NG"),
        ("Zhao", "JH AW"),
        ("Erdoğan", "ER D AW AH N"),
    ],
)
def test_readings(english, written, said):
    assert said in say(english, written)


def test_a_known_word_in_lower_case_has_only_its_dictionary_entries(english):
    assert say(english, "who") == ["HH UW"]
    assert english.knows(["Who", "Café", "blorfington"]).tolist() == [True, True, False]


def test_what_cannot_be_read_has_no_row(english):
    words = ["Москва", "", "cat", "---", "a" * 201, "Hotel Москва"]
    assert english.pronounce(words, 3).word.tolist() == [2]
    assert len(english.pronounce([], 3).phones) == 0


@given(st.lists(st.text("abehsxzAXZé9 -'.&ж\u0301", max_size=12), max_size=6), st.integers(1, 5))
def test_rows_are_distinct_ranked_and_independent_of_the_batch(english, words, count):
    said = english.pronounce(words, count)
    first = said.first_rows(len(words))
    assert (np.diff(said.word) >= 0).all()
    assert (said.phones.lengths > 0).all()
    for index, word in enumerate(words):
        rows = range(first[index], first[index + 1])
        sounds = [" ".join(english.phones[phone] for phone in said.phones[row]) for row in rows]
        assert len(set(sounds)) == len(sounds) <= count
        assert sounds == say(english, word, count)
        assert (np.diff(said.log_prob[rows]) <= 0).all()
        assert np.exp(said.log_prob[rows]).sum() <= 1.001


def test_a_lexicon_in_cmus_phones_is_laid_over_the_default(tmp_path):
    path = tmp_path / "lexiconp.txt"
    path.write_text("NICE 0.25 N AY1 S\nNICE 1.0 N IY1 S\nNICE 0.1 N IY0 S\n")
    pronouncer = Pronouncer.from_lexicon(path)
    assert say(pronouncer, "nice") == ["N IY S", "N AY S"]
    assert np.exp(pronouncer.pronounce(["nice"], 2).log_prob) == pytest.approx([0.8, 0.2])
    assert say(pronouncer, "cat") == ["K AE T"]


def test_a_lexicon_of_pieces_gives_the_default_and_cannot_be_trained_on(tmp_path):
    path = tmp_path / "lexicon.txt"
    path.write_text("CAT ▁C AT\n", encoding="utf-8")
    assert say(Pronouncer.from_lexicon(path), "cat") == ["K AE T"]
    with pytest.raises(InputError, match="not phones"):
        Pronouncer.train(read_lexicon(path))


def test_another_phone_set_is_an_error(english, toy_lexicon):
    with pytest.raises(InputError, match="another phone set"):
        english.with_lexicon(read_lexicon(toy_lexicon))
    assert [english.phones[phone] for phone in english.phone_ids(["sh", "IY1"])] == ["SH", "IY"]


@pytest.mark.parametrize(
    ("written", "phones"),
    [
        ("nah-VAHL-nee", "N AA V AA L N IY"),
        ("nuh-VAHL'-nee", "N AH V AA L N IY"),
        ("shee jihn-PING", "SH IY JH IH N P IH NG"),
        ("geh-breh-YAY-suhs", "G EH B R EH Y EY S AH S"),
        ("AIR-doh-wahn", "EH R D OW W AA N"),
        ("KYE-roh", "K AY R OW"),
        ("KYOH-toh", "K Y OW T OW"),
        ("ZHAHK shi-RAK", "ZH AA K SH IY R AE K"),
        ("nə-VAL-nee", "N AH V AE L N IY"),
        ("air doe on", "EH R D OW AA N"),
        ("/nɐˈvalʲnɨj/", "N AH V AA L N IH Y"),
        ("[ˈθɜːɹ.bɚ]", "TH ER B ER"),
        ("ɕi t͡ɕin", "SH IY CH IY N"),
        ("/sal/", "S AA L"),
        ("/S AA L/", "S AA L"),
    ],
)
def test_respellings_and_ipa(english, written, phones):
    assert [english.phones[each] for each in english.phone_ids(written.split())] == phones.split()


@pytest.mark.parametrize(("written", "slip"), [("N AH V AX L", "AX"), ("QQ", "QQ"), ("/ʘa/", "ʘ")])
def test_a_slip_in_a_pronunciation_is_named(english, written, slip):
    with pytest.raises(OnomaError, match=f"'{slip}' is not"):
        english.phone_ids(written.split())


@pytest.mark.parametrize(
    ("language", "written", "said"),
    [
        ("fr", "Mélenchon", "M EY L AA N SH AO N"),
        ("fr", "Chalureau", "SH AA L UW R OW"),
        ("fr", "Louis XIV", "L UW IY K AA T AO R Z"),
        ("fr-CA", "SNCF", "EH S EH N S EY EH F"),
        ("es", "Guillén", "G IY Y EY N"),
        ("es", "Quijañez", "K IY HH AA N Y EY S"),
        ("es", "PP", "P EY P EY"),
    ],
)
def test_other_languages_are_said_in_the_phones_of_english(english, language, written, said):
    pytest.importorskip(f"gruut_lang_{language[:2]}")
    pronouncer = Pronouncer.for_language(language)
    assert pronouncer.phones == english.phones
    assert say(pronouncer, written)[0] == said


def test_a_language_without_a_lexicon_says_what_to_do(monkeypatch, toy_lexicon, tmp_path):
    with pytest.raises(OnomaError, match=r"'fi'.*--lexicon"):
        Pronouncer.for_language("fi")
    monkeypatch.setitem(sys.modules, "gruut_lang_nl", None)
    with pytest.raises(OnomaError, match=r"pip install .*gruut-lang-nl.*--lexicon"):
        Pronouncer.for_language("nl")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert Pronouncer.from_lexicon(toy_lexicon, "fi").language == "fi"


def test_a_french_model_pronounces_in_french(tmp_path, monkeypatch):
    pytest.importorskip("gruut_lang_fr")
    monkeypatch.chdir(tmp_path)
    Path("news.txt").write_text("Le maire Chalureau parle.\nLe vote de Chalureau.\n")
    Path("words.txt").write_text("le\nmaire\nparle\nvote\nde\n")
    command = "train --corpus news.txt --vocabulary words.txt --ranker frequency --language"
    assert CliRunner().invoke(main, [*command.split(), "fr", "--out", "fr"]).exit_code == 0
    stored = Pronouncer.load(read_parts(Path("fr"))["sounds"] / "pronouncer")
    assert say(stored, "Chalureau", 1) == ["SH AA L UW R OW"]
    assert "--lexicon" in CliRunner().invoke(main, [*command.split(), "fi", "--out", "fi"]).output


def test_a_long_list_is_said_as_its_names_are_alone(english, monkeypatch):
    names = ["Zorbenko", "Lee Porbenko", "Orbenko", "中", "Benko", "H&M", "Zorbenko", "Porbenko"]
    monkeypatch.setattr("onoma_kws.pronounce.pronouncer._BATCH", 3)
    together = english.pronounce(names, 3)
    alone = [english.pronounce([each], 3) for each in names]
    assert together.word.tolist() == [n for n, each in enumerate(alone) for _ in each.word]
    assert together.phones.values.tolist() == [p for each in alone for p in each.phones.values]
