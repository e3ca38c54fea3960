import pickle

import pytest
import simplemma
import wordfreq
from hypothesis import given
from hypothesis import strategies as st

from onoma.corpus.lexical import is_common_word, word_frequencies
from onoma_kws.storage.word_table import WordTable


@given(st.dictionaries(st.text(max_size=4), st.floats(allow_nan=False)), st.text(max_size=4))
def test_a_table_is_its_dict(tmp_path_factory, numbers, other):
    directory = tmp_path_factory.mktemp("table")
    WordTable.from_mapping(numbers).save(directory)
    table = pickle.loads(pickle.dumps(WordTable.load(directory)))
    assert dict(table) == numbers
    assert table.get(other) == numbers.get(other)
    assert (other in table) == (other in numbers)


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_cached_tables_agree_with_their_libraries(language):
    words = wordfreq.top_n_list(language, 20_000)[::7]
    frequencies = wordfreq.get_frequency_dict(language)
    assert [word_frequencies(language)[word] for word in words] == [frequencies[w] for w in words]
    for word in filter(str.isalpha, words):
        is_listed = simplemma.is_known(word, language)
        is_common = is_listed and simplemma.lemmatize(word, language).islower()
        assert is_common_word(word, language) == is_common, word


def test_case_and_apostrophes_do_not_hide_a_common_word():
    assert all(is_common_word(word, "en") for word in ("House", "didn't", "Didn’t"))
    assert not any(is_common_word(word, "en") for word in ("england", "Zorblat", "\ud800"))
    assert not is_common_word("house", "xx")
    assert not word_frequencies("xx")
