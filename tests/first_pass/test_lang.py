import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from first_pass.toy_speech import LETTERS, PIECES, SENTENCES, language_model, posteriors, timed

from onoma.cli.main import main
from onoma.first_pass.decode_options import DecodeOptions
from onoma.first_pass.decoder import Decoder
from onoma.first_pass.graph import disambiguate, grammar_fsa
from onoma.first_pass.lang import write_lang
from onoma.first_pass.lexicon import spell_words, undoubled
from onoma_kws.errors import InputError, OutputError
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.formats.tokens import read_tokens, write_tokens
from onoma_kws.ngram import write_arpa
from onoma_kws.runtime.arrays import Ragged


def test_spellings_take_the_tokens_case_and_drop_accents_that_they_lack():
    assert spell_words(["Éa", "b2"], LETTERS) == {"Éa": ["E", "A", "|"]}
    assert spell_words(["THE", "cats", "x"], PIECES) == {
        "THE": ["▁the"],
        "cats": ["▁c", "at", "s"],
        "x": ["▁", "x"],
    }


def test_a_long_words_doubled_letter_may_be_single_unless_that_is_another_word():
    words = ["battles", "settee", "dessert", "desert", "tall"]
    found = undoubled(spell_words(words, LETTERS))
    expected = [("battles", "BATLES|"), ("settee", "SETEE|"), ("settee", "SETTE|")]
    assert [(word, "".join(letters)) for word, letters in found] == expected
    assert undoubled({"battles": ["▁b", "a", "t", "t", "les"]}) == []


def test_merging_by_id_equals_sentencepiece(shared_data):
    words = read_vocabulary(shared_data / "news-en/vocabulary.txt")[::10]
    tokens = read_tokens(shared_data / "voa/parakeet.tokens.txt")
    expected = spell_words(words, tokens, shared_data / "voa/parakeet.bpe.model")
    assert len(expected) == 3000
    assert spell_words(words, tokens) == expected
    with pytest.raises(InputError, match="not in the token list"):
        spell_words(words, PIECES, shared_data / "voa/parakeet.bpe.model")


def test_homophones_and_prefixes_get_their_own_marks():
    entries = [(1, (5,)), (2, (5, 6)), (3, (5, 6)), (4, (6,))]
    assert disambiguate(entries, 10) == [(1, (5, 11)), (2, (5, 6, 11)), (3, (5, 6, 12)), (4, (6,))]


@pytest.mark.parametrize(("order", "max_ngrams"), [(1, None), (2, None), (4, None), (3, 12)])
def test_the_grammar_scores_sentences_as_the_model_does(k2, order, max_ngrams):
    model = language_model(order, max_ngrams=max_ngrams)
    ids = np.array([0 if word[0] == "<" else number + 1 for number, word in enumerate(model.words)])
    grammar = k2.arc_sort(grammar_fsa(model, ids, backoff=0))
    for sentence in [*SENTENCES, "sea sea a", "tall"]:
        said = model.ids(sentence.split())
        paths = k2.top_sort(k2.connect(k2.intersect(grammar, k2.linear_fsa(ids[said].tolist()))))
        score = k2.create_fsa_vec([paths]).get_tot_scores(True, log_semiring=False)
        assert score.item() == pytest.approx(model.totals(Ragged.from_rows([said]))[0], abs=1e-4)


@pytest.mark.parametrize("source", ["corpus", "arpa"])
def test_the_command_makes_a_lang_dir_of_the_vocabulary(k2, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    write_tokens(tmp_path / "tokens.txt", PIECES)
    write_arpa(language_model(), tmp_path / "arpa")
    lines = [json.dumps({"id": str(number), "text": text}) for number, text in enumerate(SENTENCES)]
    (tmp_path / "corpus.jsonl").write_text("\n".join(lines))
    (tmp_path / "vocabulary").write_text("THE\nman\nsat\nmet\n日本\n")
    given = "--arpa arpa" if source == "arpa" else "--corpus corpus.jsonl"
    command = f"lang --tokens tokens.txt --vocabulary vocabulary {given} --out lang"
    assert CliRunner().invoke(main, command.split()).exit_code == 0
    assert sorted(read_vocabulary(tmp_path / "lang/words.txt")) == ["man", "met", "sat", "the"]
    (lattice,) = Decoder(tmp_path / "lang", DecodeOptions()).decode([posteriors("▁the ▁m a n")])
    assert timed(lattice) == [("the", 0, 1), ("man", 1, 4)]


def test_a_lang_dir_of_someone_elses_is_not_overwritten(k2, tmp_path):
    (tmp_path / "words.txt").write_text("mine 0\n")
    with pytest.raises(OutputError, match=r"words\.txt: onoma did not write it"):
        write_lang(tmp_path, PIECES, language_model())
    assert (tmp_path / "words.txt").read_text() == "mine 0\n"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("words.txt", lambda text: text[:30].rpartition(b"\n")[0], "it has word id"),
        ("tokens.txt", lambda text: b"<blk> 0\na 1\n", "it has token id"),
        ("lexicon.txt", lambda text: text.replace(b"at", b"AT"), "is not in"),
        ("HLG.pt", lambda text: text[:500], "not a whole torch file"),
    ],
)
def test_files_of_another_system_are_refused(piece_lang, tmp_path, name, change, message):
    lang = shutil.copytree(piece_lang, tmp_path / "lang")
    (lang / name).write_bytes(change((lang / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        Decoder(lang, DecodeOptions())
