from dataclasses import replace

import numpy as np
import pytest
from first_pass.toy_speech import sentences_in

from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.splices import Splice, SplicedWord, splice
from onoma_kws.lattice.word_lattice import Lattice, TimedWord


def test_a_splice_scores_as_what_it_replaces_plus_its_gain():
    said = [
        TimedWord(word, n, n + 0.8) for n, word in enumerate(["in", "woo", "<unk>", "han", "now"])
    ]
    plain = Lattice.from_words(said)
    scores = np.array([-1, -2, -3, -4, -5], np.float32)
    lattice = replace(
        plain, words=[*plain.words, "Wuhan"], acoustic=scores, lm=scores, lm_scale=0.5
    )
    spliced = splice(lattice, [Splice(1, 3, [SplicedWord(6, 1.1, 3.7, 0.9)], 3.0, -2.0)])
    assert sentences_in(spliced) == {"in woo <unk> han now": -22.5, "in Wuhan now": -20.5}
    name = best_words(spliced)[1]
    assert (name.word, name.start, name.end) == ("Wuhan", pytest.approx(1.1), pytest.approx(3.7))
