import json

import pytest
from first_pass.toy_speech import LETTERS as PLAIN
from first_pass.toy_speech import posteriors

from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.recoverer import Recoverer
from onoma.recovery.search.findings import Findings
from onoma_kws.lattice.building import empty_lattice
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.record import Lattice, TimedWord
from onoma_kws.posteriors import TokenSet
from onoma_kws.utterance import Segment, Utterance

LETTERS = TokenSet((*PLAIN.symbols, "'"), PLAIN.blank)
VOCABULARY = "the director said that virus came from a market in office spoke to us and will"


def spoken(*texts):
    """Posteriors that spell each text, a letter every 0.08 s, in segments 100 s apart."""
    frames = (" _ ".join(text.upper().replace(" ", "|") + "|") for text in texts)
    return [
        Utterance(Segment(f"s{n}", "r", 100.0 * n, 100.0 * n + 9), None, posteriors(each, LETTERS))
        for n, each in enumerate(frames)
    ]


def written(text):
    words = [TimedWord(word, 0.4 * n, 0.4 * n + 0.35, 0.6) for n, word in enumerate(text.split())]
    return [Utterance(Segment("s0", "r", 0, 9), Lattice.from_words(words))]


def listing(tmp_path, text, **options):
    (tmp_path / "names.csv").write_text(text, encoding="utf-8")
    sources = Sources(names=tmp_path / "names.csv")
    return Recoverer(sources, RecoveryOptions(**options), VOCABULARY.split())


def texts(document):
    return [" ".join(each.word for each in segment.words) for segment in document.segments]


@pytest.mark.parametrize(
    ("names", "heard", "expected"),
    [
        ("Ghebreyesus", "the director gabriasus said", "the director Ghebreyesus said"),
        ("Erdoğan", "erdogan's office said", "Erdoğan's office said"),
        ("AstraZeneca", "astra zenica said that", "AstraZeneca said that"),
        ("Tedros Adhanom", "director tedros adanom said", "director Tedros Adhanom said"),
        ("name,aliases\nXhaka,jacka", "the director jacka said", "the director Xhaka said"),
        ("name,pronunciations\nSiobhan,SH IH V AO N", "shivawn said", "Siobhan said"),
        ("Wuhan\nWill", "the director will said that", "the director will said that"),
    ],
)
def test_a_listed_name_is_written_where_it_was_said(tmp_path, names, heard, expected):
    assert texts(listing(tmp_path, names).recover("d", spoken(heard))) == [expected]


def test_a_hit_has_its_time_in_the_recording_and_the_transcript_its_confidence(tmp_path):
    document = listing(tmp_path, "Wuhan").recover("d", spoken("the virus", "a market in woohan"))
    (hit,) = [each for each in document.hits if each.accepted]
    assert (hit.name, hit.heard, hit.origin, hit.segment) == ("Wuhan", "woohan", "list", "s1")
    # 12 letters and spaces come before its 6 letters, and the last one's blank is not its own.
    assert (hit.start, hit.end) == pytest.approx((100 + 12 * 0.08, 100 + 18 * 0.08 - 0.04))
    assert document.segments[1].words[-1].confidence == pytest.approx(hit.confidence, abs=1e-3)


def test_a_name_for_one_document_is_not_written_in_another(tmp_path):
    recoverer = listing(tmp_path, "name,document\nWuhan,one", unlisted=False)
    assert "Wuhan" in texts(recoverer.recover("one", spoken("a market in woohan")))[0]
    assert recoverer.recover("two", spoken("a market in woohan")).hits == []


def test_without_a_name_only_the_vocabulary_is_written(tmp_path):
    document = listing(tmp_path, "Wuhan", unlisted=False).recover("d", spoken("the vyrus qzxkj"))
    words = texts(document)[0].split()
    assert words[:2] == ["the", "virus"]
    assert len(words) == 3
    assert words[2] in VOCABULARY.split()


def test_a_clear_mention_raises_a_doubtful_one(tmp_path):
    recoverer = listing(tmp_path, "name,weight\nNowruz,0.001")

    def confidence(*heard):
        hits = recoverer.recover("d", spoken(*heard)).hits
        return sum(hit.confidence for hit in hits if hit.segment == "s0" and hit.name == "Nowruz")

    alone = confidence("the norus market", "the virus came")
    assert confidence("the norus market", "the nowruz market", "in nowruz") > alone + 0.05


def test_empty_and_silent_segments_pass_through(tmp_path):
    segment = Segment("e", "r", 0, 1)
    utterances = [
        Utterance(segment),
        Utterance(segment, empty_lattice()),
        Utterance(segment, None, posteriors("_ _", LETTERS)),
        Utterance(segment, empty_lattice(), spoken("in woohan")[0].posteriors),
    ]
    assert texts(listing(tmp_path, "Wuhan").recover("d", utterances)) == ["", "", "", "in Wuhan"]
    assert listing(tmp_path, "Wuhan").recover("d", []).segments == []


def test_every_name_that_cannot_be_used_is_reported(tmp_path):
    rows = (
        "name,pronunciations\nWuhan,W UW Q9\n武汉,\nOne two three four five six seven eight,\nXi,"
    )
    unusable = listing(tmp_path, rows).knowledge.listed.unusable
    assert [each.line for each in unusable] == [2, 3, 4]
    assert "'Q9' is not one of the phones" in unusable[0].reason


def test_the_topic_brings_a_name_back_from_known_words(toy):
    text = "the prison said naval knee spoke about the court after the protest"
    document = Recoverer(Sources(toy / "model")).recover("d", written(text))
    assert texts(document) == [text.replace("naval knee", "Navalny")]
    segment = document.segments[0]
    assert [each.word for each in best_words(segment.lattice)] == texts(document)[0].split()


def test_top_n_searches_only_the_likeliest_names(toy):
    heard = spoken("the tennis match said tsitsipas asked navalny about the final season")

    def found(top_n):
        recoverer = Recoverer(Sources(toy / "model"), RecoveryOptions(top_n, unlisted=False))
        return {hit.name for hit in recoverer.recover("d", heard).hits if hit.accepted}

    assert (found(0), found(1), found(None)) == (set(), {"Tsitsipas"}, {"Tsitsipas", "Navalny"})


def test_stored_findings_decide_as_fresh_ones_do(toy):
    recoverer, heard = Recoverer(Sources(toy / "model")), spoken("the virus said gabriasus spoke")
    findings = recoverer.search("d", heard)
    stored = Findings.from_json(json.loads(json.dumps(findings.to_json())))
    assert recoverer.finish("d", heard, stored).hits == recoverer.finish("d", heard, findings).hits
    assert stored.candidates


def test_a_short_list_is_found_in_a_ctm_that_kept_only_part_of_the_name(tmp_path):
    heard = written("the coax program will send vaccines to poor countries")
    (tmp_path / "names.txt").write_text("Covax\nXinjiang\n")
    document = Recoverer(Sources(names=tmp_path / "names.txt")).recover("d", heard)
    assert texts(document) == ["the Covax program will send vaccines to poor countries"]


def test_the_known_words_of_a_recogniser_that_can_write_new_ones_are_trusted_more(tmp_path):
    def odds(last_word):
        heard = written(f"a market in will said that {last_word}")
        (hit,) = (
            h for h in listing(tmp_path, "Wyll").recover("d", heard).hits if h.heard == "will"
        )
        return hit.confidence / (1 - hit.confidence)

    assert odds("gulnazar") < odds("virus") / 4
