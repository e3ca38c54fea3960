import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.errors import InputError
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.lattice.builder import Finals, LatticeError, build_lattice, empty_lattice
from onoma_kws.lattice.paths import best_words, forward_backward
from onoma_kws.lattice.word_lattice import Lattice, TimedWord

WORDS = ["<eps>", "a", "b", "c"]


def loose(time, arcs):
    """Arcs are (source, target, word, acoustic score)."""
    source, target, word, score = np.array(arcs, float).reshape(-1, 4).T
    source, target, word = source.astype(int), target.astype(int), word.astype(int)
    time = np.array(time, float)
    return Lattice(WORDS, time, source, target, word, time[target], score, np.zeros(len(arcs)))


def diamond():
    arcs = [(1, 0, 3, -1), (2, 1, 1, -1), (2, 1, 2, -3), (2, 3, 2, 0)]
    return build_lattice(loose([2, 1, 0, 1], arcs), Finals([0]), start=2)


def test_sorts_and_drops_dead_ends():
    lattice = diamond()
    assert lattice.time.tolist() == [0, 1, 2]
    assert lattice.source.tolist() == [0, 0, 1]
    assert lattice.word.tolist() == [1, 2, 3]


def test_final_scores_choose_the_path():
    arcs = [(0, 1, 1, -1), (0, 2, 2, -2)]
    lattice = build_lattice(loose([0, 1, 2], arcs), Finals([1, 2], lm=np.array([-5.0, 0.0])))
    assert [each.word for each in best_words(lattice)] == ["b"]


def test_no_path_is_empty():
    assert build_lattice(loose([0, 1, 2], [(0, 1, 1, 0)]), Finals([2])).num_arcs == 0
    assert build_lattice(loose([0, 1], [(0, 1, 1, -math.inf)]), Finals([1])).num_states == 1


@pytest.mark.parametrize(
    ("arcs", "cause"),
    [
        ([(0, 1, 1, 0), (1, 0, 1, 0)], "cycle"),
        ([(0, 1, 9, 0)], "word id 9"),
        ([(0, 1, 1, math.nan)], "not a number"),
        ([(7, 1, 1, 0)], "does not exist"),
    ],
)
def test_refuses(arcs, cause):
    with pytest.raises(LatticeError, match=cause):
        build_lattice(loose([0, 1], arcs), Finals([1]))


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 3), st.integers(-3, 0))
    ),
    st.permutations(range(6)),
    st.sets(st.integers(0, 5)),
)
def test_total_probability_is_kept(arcs, names, finals):
    arcs = [arc for arc in arcs if arc[0] < arc[1]]
    mass = [1.0] + [0.0] * 5
    for source, target, _, score in sorted(arcs):
        mass[target] += mass[source] * math.exp(score)
    renamed = [(names[source], names[target], *rest) for source, target, *rest in arcs]
    ends = Finals([names[state] for state in finals])
    lattice = build_lattice(loose(range(6), renamed), ends, start=names[0])
    total = sum(mass[state] for state in finals)
    assert math.exp(forward_backward(lattice)[0][-1]) == pytest.approx(total or 1)
    assert np.all(lattice.source < lattice.target)
    assert np.all(np.diff(lattice.source) >= 0)
    assert np.all(np.diff(lattice.time) >= 0)


@pytest.fixture
def archive_path(tmp_path):
    with write_archive(tmp_path / "lattices", WORDS) as archive:
        archive.add("diamond", replace(diamond(), lm_scale=0.5))
        archive.add("empty", empty_lattice())
        archive.add("ctm", Lattice.from_words([TimedWord("Erdoğan", 1, 2, 0.5)]))
    return tmp_path / "lattices"


def test_archive_round_trip(archive_path):
    archive = pickle.loads(pickle.dumps(LatticeArchive(archive_path)))
    assert list(archive) == ["diamond", "empty", "ctm"]
    assert best_words(archive["ctm"]) == [TimedWord("Erdoğan", 1, 2, 0.5)]
    assert archive["empty"].num_arcs == 0
    assert archive["diamond"].acoustic.tolist() == [-1, -3, -1]
    assert archive["diamond"].lm_scale == 0.5
    assert archive.words == [*WORDS, "Erdoğan"]


def test_any_damage_to_an_archive_is_noticed(archive_path):
    data = archive_path.read_bytes()
    for at in range(len(data)):
        flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        for kind, content in (("cut", data[:at]), ("flipped", flipped)):
            path = archive_path.with_name(f"{kind}{at}")
            path.write_bytes(content)
            with pytest.raises(InputError):
                dict(LatticeArchive(path))
