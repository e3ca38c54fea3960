from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.errors import InputError, OutputError
from onoma_kws.keywords.index import Index
from onoma_kws.keywords.index_builder import build_index
from onoma_kws.keywords.record import Keyword
from onoma_kws.keywords.searching import Searcher
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.search.composition import k2_imports
from onoma_kws.search.overlaps import SHARE, leaders
from onoma_kws.utterance import Segment, Token, Utterance

TOKENS = TokenSet(("<blk>", "|", *"abcdefghijklmnopqrstuvwxyz"), 0)


@dataclass
class HeldSpeech:
    utterances: list
    vocabulary: list | None = None

    @property
    def documents(self):
        return {"d": [each.segment for each in self.utterances]}

    def load(self, segment):
        return next(each for each in self.utterances if each.segment == segment)


def index_of(*evidence, vocabulary=None):
    """Each (lattice, posteriors) is a segment; they start 100 s apart."""
    utterances = [
        Utterance(Segment(f"s{n}", "r", 100 * n, 100 * n + 50), *pair)
        for n, pair in enumerate(evidence)
    ]
    return build_index(HeldSpeech(utterances, vocabulary), Pronouncer.default())[0]


def one_path(text, confidence=None):
    """Words of half a second; a full stop is a pause of that length."""
    timed = [
        TimedWord(word, n / 2, n / 2 + 0.45, confidence) for n, word in enumerate(text.split())
    ]
    return Lattice.from_words([each for each in timed if each.word != "."]), None


def spelling(text, rival=""):
    """Each letter has a frame and then a blank one. Where the rival differs, it gets 0.3."""
    probs = np.full((2 * len(text), len(TOKENS.symbols)), 1e-7, np.float32)
    probs[1::2, 0] = 1
    for frame, pair in enumerate(zip(text, rival or text, strict=True)):
        for letter, share in zip(pair, (0.7, 0.3), strict=True):
            probs[2 * frame, TOKENS.symbols.index(letter.replace(" ", "|"))] += share
    return Posteriors(np.log(probs), TOKENS, 0.04)


def find(index, text, least=0.0):
    detections = Searcher(index).search(Keyword("k", text)).detections
    return [
        (each.start, each.end, round(each.score, 3)) for each in detections if each.score >= least
    ]


@pytest.fixture(scope="module")
def forked():
    """RED CAR 0.5; RED <eps> CAR, cut 0.1 s earlier, 0.2; READ CART 0.3."""
    arcs = [
        (0, 1, 1, 0.2),
        (0, 2, 1, 0.5),
        (0, 3, 3, 0.3),
        (1, 2, 0, 1),
        (2, 4, 2, 1),
        (3, 4, 4, 1),
    ]
    source, target, word, probability = (np.array(column) for column in zip(*arcs, strict=True))
    time = np.array([0, 0.4, 0.5, 0.5, 1], np.float32)
    ids = (column.astype(np.int32) for column in (source, target, word))
    scores = np.log(probability).astype(np.float32)
    lattice = Lattice(
        ["<eps>", "RED", "CAR", "READ", "CART"], time, *ids, time[target], scores, 0 * scores
    )
    return index_of(one_path(""), (lattice, None))


def test_a_word_sums_its_arcs_and_has_times_in_the_recording(forked):
    assert find(forked, "Red") == [(100, 100.5, 0.7)]


def test_a_phrase_has_the_posterior_of_its_paths_not_of_its_words(forked):
    assert find(forked, "red car") == [(100, 101, 0.7)]
    assert find(forked, "read cart") == [(100, 101, 0.3)]
    assert find(forked, "red cart") == []


def test_detections_are_a_sequence_with_the_likeliest_first():
    index = index_of(one_path("red", 0.25), one_path("red", 0.75))
    found = Searcher(index).search(Keyword("k", "red")).detections
    assert found[0] == ("r", "1", 100, 100.45, 0.75, True)
    assert found[1:] == [found[-1]] == [("r", "1", 0, 0.45, 0.25, False)]


def test_a_ctms_confidence_is_the_posterior():
    assert find(index_of(one_path("a red car", 0.6)), "red car") == [(0.5, 1.45, 0.6)]


def test_a_long_phrase_must_be_said_without_a_break():
    texts = (
        "so one two three four five",
        "one two three . . four five",
        "one two three",
        "four five",
    )
    crowded = [
        TimedWord(word, n / 5, n / 5 + 0.2)
        for n, word in enumerate(["one", "two", "three", "a", "four", "five"])
    ]
    index = index_of(*map(one_path, texts), (Lattice.from_words(crowded), None))
    assert find(index, "one two three four five") == [(0.5, 2.95, 1)]


def test_keywords_are_read_as_the_recogniser_writes_them():
    index = index_of(one_path("a well known cafe on route sixty six"))
    assert [len(find(index, text)) for text in ("Well-known", "CAFÉ!", "Route 66", "...")] == [
        1,
        1,
        1,
        0,
    ]


def transcript_index(*texts):
    """Tokens of half a second, with no confidences; the texts start 100 s apart."""
    utterances = [
        Utterance(
            Segment(f"s{n}", "r", 100 * n, 100 * n + 50),
            tokens=[Token(word, at / 2, at / 2 + 0.5) for at, word in enumerate(text.split())],
        )
        for n, text in enumerate(texts)
    ]
    return build_index(HeldSpeech(utterances), Pronouncer.default())[0]


FORMS = [
    ("COVID-19", "covid nineteen"),
    ("C++", "c plus plus"),
    ("Henry VIII", "henry the eighth"),
    ("H&M", "h and m"),
    ("Mr. Smith", "mister smith"),
    ("U.S.", "u s"),
    ("1984", "nineteen eighty four"),
    ("Boeing 737 MAX 8", "boeing seven thirty seven max eight"),
]


@pytest.mark.parametrize(("written", "spoken"), FORMS)
def test_either_form_of_a_keyword_finds_either_form_in_the_speech(written, spoken):
    in_transcript = transcript_index(f"About “{written}”, then.")
    in_lattice = index_of(one_path(f"about {spoken} then"))
    for keyword in (written, spoken):
        assert find(in_transcript, keyword, 0.5) == [(0.5, 0.5 + len(written.split()) / 2, 1)]
        assert find(in_lattice, keyword, 0.5) == [(0.5, 0.45 + len(spoken.split()) / 2, 1)]


def test_a_lattices_own_written_words_are_found_as_spoken():
    index = index_of(one_path("COVID-19 and AT&T"))
    assert [find(index, text, 0.9) for text in ("covid nineteen", "COVID 19", "a t and t")] == [
        [(0, 0.45, 1)],
        [(0, 0.45, 1)],
        [(1, 1.45, 1)],
    ]


def test_a_transcripts_case_accents_and_punctuation_hide_no_word():
    index = transcript_index("[music] (Erdoğan) took Pfizer-BioNTech's, in May.")
    found = [find(index, text, 0.9) for text in ("erdogan", "Pfizer", "in may", "music")]
    assert found == [[(0.5, 1, 1)], [(1.5, 1.75, 1)], [(2, 3, 1)], []]


def test_a_reading_belongs_only_to_the_words_that_are_written_so():
    index = transcript_index("Xi told us I won", "Louis XI of the US")
    assert find(index, "eleven", 0.5) == [(100.5, 101, 1)]
    assert find(index, "U.S.", 0.5) == [(102, 102.5, 1)]
    assert find(index, "one", 0.9) == []
    assert len(find(index, "us", 0.9)) == 2


def test_a_name_that_a_transcript_has_once_is_still_sought_by_sound():
    index = transcript_index("They jailed Navalny.", "They asked about Navalnee, too.")
    assert [each[:2] for each in find(index, "Navalny", 0.1)] == [(1, 1.5), (101.5, 102)]


@pytest.mark.skipif(not k2_imports(), reason="k2 is not installed")
def test_k2_raises_a_match_whose_words_the_language_model_did_not_expect():
    lattice, _ = one_path("they met luca shank oh there")
    lattices = [replace(lattice, lm=np.full(6, lm, np.float32)) for lm in (-2, -14)]
    index = index_of(*((each, None) for each in lattices))
    (_, _, first), (_, _, second) = find(replace(index, lattices=None), "Lukashenko")
    assert first == second
    unexpected, expected = find(index, "Lukashenko")
    assert (unexpected[0], expected[0]) == (101, 1)
    assert unexpected[2] > expected[2]


def test_an_unknown_name_is_found_by_sound_across_words():
    index = index_of(one_path("they met mister luca shank oh in the capital"))
    (start, end, _), *_ = find(index, "Lukashenko")
    assert (start, end) == (1.5, 2.95)
    assert find(index, "Ghebreyesus", least=0.05) == []
    assert Searcher(index).search(Keyword("k", "mister Lukashenko")).oov_count == 1


def test_a_long_phrase_may_hold_an_unknown_name():
    index = index_of(
        one_path("they met mister luca shank oh in the capital"), one_path("luca shank oh")
    )
    assert [each[:2] for each in find(index, "met mister Lukashenko in the capital")] == [
        (0.5, 4.45)
    ]


def test_posteriors_find_a_name_that_the_lattice_lost_and_rank_by_the_sound():
    heard = [spelling("in shinjang now"), spelling("in sinjiang now", "in xinjiang now")]
    lattice, _ = one_path("in now")
    index = index_of(*((lattice, each) for each in heard), vocabulary=["in", "now"])
    first, second, *_ = find(index, "Xinjiang")
    assert (first[:2], second[:2]) == ((100.24, 100.84), (0.24, 0.84))
    assert first[2] > max(0.5, second[2])


def test_a_kept_index_gives_the_same_answers(tmp_path):
    index = index_of((None, spelling("in shinjang now")), one_path("a red car"))
    index.save(tmp_path / "index")
    for text in ("Xinjiang", "red car"):
        assert find(Index.load(tmp_path / "index"), text) == find(index, text) != []


def test_an_index_never_replaces_other_files(tmp_path, forked):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(OutputError, match="did not write"):
        forked.save(tmp_path)
    with pytest.raises(InputError, match="not a keyword index"):
        Index.load(tmp_path)
    assert (tmp_path / "notes").read_text() == "mine"


def test_silence_can_be_indexed():
    assert find(index_of(one_path(""), (None, spelling(" "))), "anything at all") == []


def test_a_segment_with_a_problem_is_reported_and_the_rest_indexed():
    good = Utterance(Segment("a", "r", 0, 9), one_path("red")[0])
    bad = Utterance(replace(good.segment, id="b"), problem="truncated")
    index, problems = build_index(HeldSpeech([bad, good]), Pronouncer.default())
    assert (problems, len(find(index, "red"))) == (["b: truncated"], 1)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 20), st.integers(0, 8)), max_size=12))
def test_leaders_against_the_plain_definition(spans):
    group, start, length = np.array(spans, int).reshape(-1, 3).T
    end, expected = start + length, {}
    for best in range(len(spans)):
        for other in range(len(spans)) if best not in expected else ():
            shared = min(end[best], end[other]) - max(start[best], start[other])
            if group[best] == group[other] and shared >= SHARE * min(length[best], length[other]):
                expected.setdefault(other, best)
    found = leaders(group, start, end, -np.arange(len(spans)))
    assert dict(enumerate(found.tolist())) == expected
