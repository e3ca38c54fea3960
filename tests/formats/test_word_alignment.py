"""Wherever its arcs are cut and its labels stand, a path aligns to the words that made it."""

import pytest
from formats.kaldi_toy import LEXICON, WORDS, drop_positions, frames, write_system
from formats.test_kaldi import read, spans
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize("by_lexicon", [False, True])
@given(
    st.lists(st.tuples(st.sampled_from(list(LEXICON)), st.integers(1, 3)), max_size=9), st.data()
)
def test_labels_may_be_any_number_of_words_early_or_late(tmp_path_factory, by_lexicon, said, data):
    ids, labels, expected = [], [], {}
    for word, length in [("A", 1), *said]:
        start = len(ids)
        ids += [each for phone in LEXICON[word].split() for each in frames(phone, length)]
        if word != "<eps>":
            labels.append(WORDS.index(word))
            expected[word, start, len(ids)] = 1
    cut = st.sampled_from([0, len(ids)]) | st.integers(0, len(ids))
    cuts = [0, *sorted(data.draw(cut) for _ in labels), len(ids)]
    arcs = (
        f"{at} {at + 1} {label} 1,1,{'_'.join(map(str, ids[cuts[at] : cuts[at + 1]]))}\n"
        for at, label in enumerate([0, *labels])
    )
    path = write_system(tmp_path_factory.mktemp("exp"), f"u\n{''.join(arcs)}{len(labels) + 1}\n\n")
    if by_lexicon:
        drop_positions(path.parent.with_name("graph"))
    assert spans(read(path)[0].lattice) == pytest.approx(expected)
