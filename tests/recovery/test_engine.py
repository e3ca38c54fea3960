import pytest
from first_pass.toy_speech import LETTERS as PLAIN
from first_pass.toy_speech import posteriors

from onoma.names.context import Context
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.lattice.builder import empty_lattice
from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.utterance import Segment, Token, Utterance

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
    return Engine(sources, RecoveryOptions(**options), VOCABULARY.split())


def texts(document):
    return [" ".join(each.word for each in segment.words) for segment in document.segments]


@pytest.mark.parametrize(
    ("names", "heard", "expected"),
    [
        ("Ghebreyesus", "the director gabriasus said", "the director Ghebreyesus said"),
        ("Erdoğan", "erdogan's office said", "Erdoğan's office said"),
        ("AstraZeneca", "astra zenica said that", "AstraZeneca said that"),
        ("Tedros Adhanom", "director tedros adanom said", "director Tedros Adhanom said"),
        (
            "Tedros Adhanom Ghebreyesus",
            "director tedros adanom gabriasus said",
            "director Tedros Adhanom Ghebreyesus said",
        ),
        ("Tedros Ghebreyesus", "director gebreyesus said", "director Ghebreyesus said"),
        ("Covax", "a kovax market", "a Covax market"),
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
    engine = listing(tmp_path, "name,document\nWuhan,one", unlisted=False)
    assert "Wuhan" in texts(engine.recover("one", spoken("a market in woohan")))[0]
    assert engine.recover("two", spoken("a market in woohan")).hits == []


def test_a_rejected_spelling_gives_way_to_a_whole_word_and_never_to_a_fragment(tmp_path):
    heard = spoken("the vyrus officialdomhood")
    document = listing(tmp_path, "Wuhan", unlisted=False).recover("d", heard)
    assert texts(document) == ["the virus officialdomhood"]
    assert [(each.old, each.new) for each in document.edits] == [("vyrus", "virus")]


def test_other_near_matches_raise_a_doubtful_one(tmp_path):
    engine = listing(tmp_path, "name,weight\nNowruz,0.01")

    def confidence(later):
        hits = engine.recover("d", transcript(f"they went to the no rules market {later}")).hits
        return sum(hit.confidence for hit in hits if hit.start < 2.5 and hit.name == "Nowruz")

    assert confidence("for nowrooz and norouz") > confidence("for lunch and dinner") + 0.05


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
    unusable = listing(tmp_path, rows).lists.unusable
    assert [each.line for each in unusable] == [2, 3, 4]
    assert "'Q9' is not one of the phones" in unusable[0].reason


def test_the_topic_brings_a_name_back_from_known_words(toy):
    text = "the prison said naval knee spoke about the court after the protest"
    document = Engine(Sources(toy / "model")).recover("d", written(text))
    assert texts(document) == [text.replace("naval knee", "Navalny")]
    segment = document.segments[0]
    assert [each.word for each in best_words(segment.lattice)] == texts(document)[0].split()


def test_top_n_searches_only_the_likeliest_names(toy):
    heard = spoken("the tennis match said tsitsipas asked navalny about the final season in court")

    def found(top_n):
        engine = Engine(Sources(toy / "model"), RecoveryOptions(top_n, unlisted=False))
        return {hit.name for hit in engine.recover("d", heard).hits if hit.accepted}

    assert (found(0), found(1), found(None)) == (set(), {"Tsitsipas"}, {"Tsitsipas", "Navalny"})


def test_a_model_corrects_ordinary_words_in_posteriors(toy):
    heard = spoken("the pri son said the court spoke")
    document = Engine(Sources(toy / "model")).recover("d", heard)
    assert [(each.old, each.new) for each in document.edits] == [("pri son", "prison")]


def transcript(text):
    tokens = [Token(word, 0.4 * n, 0.4 * n + 0.35) for n, word in enumerate(text.split())]
    return [Utterance(Segment("s0", "r", 0, 9), tokens=tokens)]


def test_a_listed_spelling_outranks_the_models(toy, tmp_path):
    (tmp_path / "names.txt").write_text("Navalnyi\n")
    engine = Engine(Sources(toy / "model", tmp_path / "names.txt"))
    text = "the prison said {} spoke about the court"
    assert texts(engine.recover("d", spoken(text.format("navalny")))) == [text.format("Navalnyi")]


def test_a_listed_name_that_sounds_different_leaves_the_models_alone(toy, tmp_path):
    (tmp_path / "names.txt").write_text("Navalnaya\n")
    engine = Engine(Sources(toy / "model", tmp_path / "names.txt"))
    text = "the prison said Navalny spoke about the court"
    assert texts(engine.recover("d", spoken(text))) == [text]


@pytest.mark.parametrize("said", ["K IY V AH", "KEE-vah", "/ˈkiːvə/"])
def test_a_pronunciation_finds_a_name_that_is_spelt_far_from_its_sound(tmp_path, said):
    engine = listing(tmp_path, f"name,pronunciations\nCaoimhe,{said}")
    (edit,) = engine.recover("d", transcript("We thank Keeva for that.")).edits
    assert edit.new == "Caoimhe"
    assert edit.probability > 0.9


def test_an_edit_holds_its_tokens_time_and_punctuation(tmp_path):
    (edit,) = listing(tmp_path, "Wuhan").recover("d", transcript("A market (in Woohan).")).edits
    assert (edit.first, edit.stop, edit.old, edit.new) == (3, 4, "Woohan).", "Wuhan).")
    assert (edit.start, edit.end, edit.reason) == (1.2, 1.55, "listed name")


def test_a_refused_replacement_is_not_made(tmp_path):
    engine, heard = listing(tmp_path, "Wuhan"), transcript("A market in Woohan.")
    assert engine.recover("d", heard, Hints(refused={("woohan", "wuhan")})).edits == []


def test_a_context_brings_its_names_and_leaves_ordinary_words_alone():
    engine = Engine(Sources())
    slides = "Our Chief Executive, Rainer Blair, spoke of Cytiva. Sales at Cytiva grew. Cytiva won."
    hints = engine.with_context(Hints(), Context.from_text(slides), None)
    heard = transcript("our chief executive said that sales at cytivah grew")
    (edit,) = engine.recover("d", heard, hints).edits
    assert (edit.new, edit.reason) == ("Cytiva", "name in the context")


def test_a_longer_list_only_lowers_the_odds(tmp_path):
    def confidence(weight):
        engine = listing(tmp_path, f"name,weight\nWuhan,{weight}")
        hits = engine.recover("d", transcript("A market in Woohan.")).hits
        return sum(hit.confidence for hit in hits if hit.name == "Wuhan")

    assert confidence(1) > confidence(0.001) > confidence(0.00001)
