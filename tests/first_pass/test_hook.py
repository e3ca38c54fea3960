"""Every lattice here is decoded by k2 itself, with the calls that icefall makes."""

import shutil

import numpy as np
import pytest
import soundfile
import torch
from doc_pages import ROOT, run_page
from first_pass.tone_model import say
from first_pass.toy_speech import LETTERS, language_model, posteriors, timed
from lhotse import CutSet, MonoCut, Recording, SupervisionSegment

from onoma.first_pass import graph
from onoma.first_pass.batches import BatchReader
from onoma.hook import NameRecovery, Saver
from onoma.recovery.engine import Engine
from onoma.recovery.options import Sources
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.k2_files import read_k2
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.symbols import write_symbols
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.speech.decode_dir import DecodeDir
from onoma_kws.utterance import Segment

k2 = pytest.importorskip("k2")

PHONES = TokenSet(("<eps>", "SIL", "S", "IY", "T", "AE", "K"), 0)
PRONUNCIATIONS = {"SEA": "S IY", "SEE": "S IY", "SEAT": "S IY T", "CAT": "K AE T", "AT": "AE T"}


def cut(name, num_frames, start=0.0, recording="r", text=None):
    duration = num_frames * 0.04
    supervision = SupervisionSegment(name, recording, 0, duration, text=text)
    return MonoCut(name, start, duration, 0, [supervision])


def get_lattice(decoding_graph, frames, tokens=LETTERS, beam=20, lead=12.0):
    """The lattices, the cuts and the CTC output of a batch."""
    rows = [torch.from_numpy(posteriors(each, tokens, lead).log_probs) for each in frames.values()]
    output = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    spans = torch.tensor([[row, 0, len(each)] for row, each in enumerate(rows)]).int()
    lattice = k2.intersect_dense_pruned(
        decoding_graph, k2.DenseFsaVec(output, spans), beam, 8, 0, 999
    )
    cuts = [cut(name, len(row), ord(name)) for name, row in zip(frames, rows, strict=True)]
    return lattice, cuts, output


def saved(lang, out, *batch, **options):
    saver = Saver(lang, out, **options)
    saver.add(*batch)
    speech = saver.close()
    return [speech.load(each) for each in speech.segments]


@pytest.fixture(scope="module")
def hlg(letter_lang):
    return graph.load_graph(LangDir(letter_lang), 0.6)


@pytest.fixture(scope="module")
def phone_lang(tmp_path_factory):
    """A lang dir with homophones, prefixes and silence, and its LG."""
    directory = tmp_path_factory.mktemp("phones")
    model = language_model(2, ["SEE CAT AT SEA", "SEE SEAT", "CAT AT SEA"])
    words = ["<eps>", *PRONUNCIATIONS, "#0"]
    write_symbols(directory / "words.txt", words)
    write_symbols(directory / "tokens.txt", [*PHONES.symbols, "#0", "#1", "#2"])
    (directory / "lexicon.txt").write_text("".join(f"{w} {p}\n" for w, p in PRONUNCIATIONS.items()))
    entries = [
        (words.index(word), tuple(map(PHONES.symbols.index, phones.split())))
        for word, phones in [*PRONUNCIATIONS.items(), ("<eps>", "SIL")]
    ]
    lexicon = graph.lexicon_fsa([*graph.disambiguate(entries, 7), (6, (7,))])
    ids = np.array([words.index(word) if word in words else 0 for word in model.words])
    return directory, graph.compile_lg(lexicon, graph.grammar_fsa(model, ids, 6), 7, 6)


@pytest.mark.parametrize("has_tokens", [True, False])
def test_a_phone_lattice_gets_its_word_times(phone_lang, tmp_path, has_tokens):
    directory, lg = phone_lang
    frames = {"a": "SIL S IY IY _ K AE T _ SIL _ AE T S S IY _"}
    lattice, cuts, _ = get_lattice(graph.compile_hlg(lg, 7), frames, PHONES)
    if not has_tokens:
        del lattice.tokens
    (utterance,) = saved(directory, tmp_path, lattice, cuts)
    assert timed(utterance.lattice) == [
        ("SEE", 1, 4),
        ("CAT", 5, 8),
        ("AT", 11, 13),
        ("SEA", 13, 16),
    ]
    assert utterance.posteriors is None


def fast_beam_search(decoding_graph, frames, tokens):
    scores = torch.from_numpy(posteriors(frames, tokens).log_probs)
    config = k2.RnntDecodingConfig(len(tokens.symbols), 2, beam=8, max_states=64, max_contexts=8)
    streams = k2.RnntDecodingStreams([k2.RnntDecodingStream(decoding_graph)], config)
    for row in scores:
        _, contexts = streams.get_contexts()
        streams.advance(row.repeat(len(contexts), 1))
    streams.terminate_and_flush_to_streams()
    return streams.format_output([len(scores)]), [cut("a", len(scores))]


def test_a_transducers_lg_lattice_gets_its_word_times(phone_lang, tmp_path):
    batch = fast_beam_search(phone_lang[1], "_ S IY _ _ S _ IY T _", PHONES)
    (utterance,) = saved(phone_lang[0], tmp_path, *batch)
    assert timed(utterance.lattice) == [("SEE", 1, 3), ("SEAT", 5, 9)]


def best_tokens(utterance):
    symbols = ["_", *LETTERS.symbols[1:]]
    return "".join(symbols[token] for token in utterance.posteriors.log_probs.argmax(axis=1))


def said(utterance):
    return [
        (each.text, round(each.start / 0.04), round(each.end / 0.04)) for each in utterance.tokens
    ]


@pytest.mark.parametrize("last", "_B")  # after a last token, k2 1.23 leaves the lattice partial
def test_a_transducers_repeat_stays_two_tokens(letter_lang, tmp_path, last):
    batch = fast_beam_search(k2.trivial_graph(27), f"A L L | {last}", LETTERS)
    (utterance,) = saved(letter_lang, tmp_path, *batch)
    assert said(utterance)[0] == ("ALL", 0, 3)
    assert (utterance.lattice, utterance.posteriors) == (None, None)


def test_an_h_lattice_gives_back_its_posteriors(letter_lang, tmp_path):
    lattice, cuts, _ = get_lattice(k2.ctc_topo(27), {"a": "A L L _ B/C", "b": "_ _"})
    spoken, silent = saved(letter_lang, tmp_path, lattice, cuts)
    assert best_tokens(spoken) == "ALL_B"
    assert np.exp(spoken.posteriors.log_probs[-1, 3:5]) == pytest.approx([0.5, 0.5], abs=0.01)
    assert (best_tokens(silent), list(silent.tokens), silent.problem) == ("__", [], None)


def test_a_swallowed_token_shows_as_what_its_frame_lacks(hlg, letter_lang, tmp_path):
    lattice, cuts, _ = get_lattice(hlg, {"a": "_ A | _ Z _"})  # no word has a Z
    best = k2.shortest_path(lattice, use_double_scores=True)
    (utterance,) = saved(letter_lang, tmp_path, best, cuts)
    probabilities = np.exp(utterance.posteriors.log_probs)
    assert probabilities[[3, 4], -1] == pytest.approx([0, 1 / 27], abs=0.002)


@pytest.mark.parametrize("topology", ["HLG", "H", "trivial"])
def test_the_transcript_is_the_path_that_k2_takes_even_in_a_tie(hlg, letter_lang, topology):
    reader, random = BatchReader(LangDir(letter_lang)), np.random.default_rng(0)
    for number in range(20):
        frames = " ".join("/".join(random.choice(list("_|ACTSM"), 2)) for _ in range(12)) + " | _"
        if topology == "trivial":
            lattice, _ = fast_beam_search(k2.trivial_graph(27), frames, LETTERS)
        else:
            lattice, *_ = get_lattice(hlg if topology == "HLG" else k2.ctc_topo(27), {"a": frames})
        ids = k2.shortest_path(lattice, use_double_scores=True).aux_labels
        if topology == "HLG":
            expected = [reader.lang.words[each] for each in ids.values.tolist() if each > 0]
        else:
            letters = "".join(LETTERS.symbols[each] for each in ids.tolist() if each > 0)
            expected = letters.replace("|", " ").split()
        utterance = reader.utterance(Segment(str(number), "r", 0, 0.56), lattice)
        assert [each.text for each in utterance.tokens] == expected


def test_rescoring_is_asked_for_and_needs_the_graphs_scale(hlg, letter_lang, tmp_path):
    batch = get_lattice(hlg, {"a": "A | C A T |"})
    assert said(saved(letter_lang, tmp_path / "one", *batch)[0]) == [("a", 0, 1), ("cat", 2, 5)]
    assert (
        saved(letter_lang, tmp_path / "two", *batch, rescore=True, lm_scale=0.6)[0].tokens is None
    )
    with pytest.raises(OnomaError, match="rescore needs lm_scale"):
        saved(letter_lang, tmp_path / "three", *batch, rescore=True)
    with pytest.raises(OnomaError, match="rescore needs a lattice of HLG"):
        saved(letter_lang, tmp_path / "four", [["a"]], batch[1], rescore=True, lm_scale=1)


def test_scores_are_parted_and_the_input_is_left_alone(hlg, letter_lang, tmp_path):
    lattice, cuts, output = get_lattice(hlg, {"a": "A | C A T/X |"}, lead=30)
    before = (lattice.as_dict()["arcs"].clone(), lattice.lm_scores.clone(), output.clone())
    best = lattice.get_tot_scores(True, log_semiring=False).item()
    (utterance,) = saved(letter_lang, tmp_path, lattice, cuts, output, lm_scale=0.6)
    after = (lattice.as_dict()["arcs"], lattice.lm_scores, output)
    assert all(map(torch.equal, before, after))
    assert utterance.lattice.acoustic.sum() == pytest.approx(np.log(0.5), abs=1e-3)
    assert 0.6 * utterance.lattice.lm.sum() == pytest.approx(best - np.log(0.5), abs=1e-3)


def test_supervision_segments_place_each_lattice(hlg, letter_lang, tmp_path):
    output = torch.from_numpy(posteriors("_ A | _ _ M A N | _", LETTERS).log_probs)[None]
    spans = torch.tensor([[0, 5, 5], [0, 0, 4]]).int()
    lattice = k2.intersect_dense_pruned(hlg, k2.DenseFsaVec(output, spans), 20, 8, 0, 999)
    held = [SupervisionSegment("one", "r", 0, 0.16), SupervisionSegment("two", "r", 0.2, 0.2)]
    cuts = [MonoCut("both", 7.0, 0.4, 0, held)] * 2
    one, two = saved(letter_lang, tmp_path, lattice, cuts, output, spans)
    assert (one.segment.id, two.segment.id, two.segment.start) == ("one", "two", 7.2)
    assert (timed(two.lattice), best_tokens(two)) == ([("man", 0, 3)], "MAN|_")


def test_a_lattice_may_end_inside_a_word(hlg, letter_lang, tmp_path):
    # What `allow_partial` does in later releases of k2: every state may end a path.
    arcs, final = hlg[0].arcs.values(), hlg[0].shape[0] - 1
    ends = torch.tensor([[state, final, -1, 0] for state in range(final)]).int()
    order = torch.cat([arcs, ends])[:, 0].argsort(stable=True)
    words = k2.RaggedTensor(hlg.aux_labels.tolist() + [[]] * final)[order.int()]
    open_ended = k2.arc_sort(k2.Fsa(torch.cat([arcs, ends])[order], aux_labels=words))
    lattice, cuts, _ = get_lattice(open_ended, {"a": "A | M A N | M"})
    assert timed(saved(letter_lang, tmp_path, lattice, cuts)[0].lattice)[:2] == [
        ("a", 0, 1),
        ("man", 2, 5),
    ]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("words", "does not fit the lang dir"),
        ("cycle", "it has a cycle"),
        ("epsilons", "its times are lost"),
        ("cuts", "there are 1 lattices, but 2 cuts"),
        ("shift", "give frame_shift"),
        ("output", "ctc_output has shape"),
    ],
)
def test_bad_input_is_named_and_never_reaches_k2(hlg, letter_lang, tmp_path, fault, message):
    lattice, cuts, output = get_lattice(hlg, {"a": "T H E | _/| C A T | " + "_ " * 20})
    lang, shift = shutil.copytree(letter_lang, tmp_path / "lang"), 0.04
    if fault == "words":
        write_symbols(lang / "words.txt", ["<eps>", *reversed(LangDir(lang).words[1:-3])])
    elif fault == "cycle":
        lattice = k2.create_fsa_vec([k2.Fsa.from_str("0 1 2 0\n1 0 3 0\n1 2 -1 0\n2")])
    elif fault == "epsilons":
        lattice = k2.remove_epsilon(lattice)
    elif fault == "cuts":
        cuts *= 2
    elif fault == "shift":
        shift = 0.08
    else:
        output = output[:, :, 1:]
    with pytest.raises(OnomaError, match=message):
        saved(lang, tmp_path / "out", lattice, cuts, output, frame_shift=shift)


def test_a_saved_batch_is_read_from_its_file(hlg, letter_lang, tmp_path):
    lattice, *_ = get_lattice(hlg, {"a": "_ A | M A N |", "b": "T H E |"})
    torch.save(lattice.as_dict() | {"ids": ["a", "b"]}, tmp_path / "batch.pt")
    read = read_k2(tmp_path / "batch.pt", lang_dir=letter_lang)
    assert {key: timed(each) for key, each in read} == {
        "a": [("a", 1, 2), ("man", 3, 6)],
        "b": [("the", 0, 3)],
    }
    with pytest.raises(InputError, match="give --lang-dir"):
        list(read_k2(tmp_path / "batch.pt"))


def spelt(text):
    return " _ ".join(text.upper().replace(" ", "|"))


@pytest.mark.parametrize(("topology", "rescore"), [("HLG", False), ("HLG", True), ("H", False)])
def test_names_are_recovered_across_batches_in_any_order(
    hlg, letter_lang, tmp_path, topology, rescore
):
    (tmp_path / "names.txt").write_text("Sataman\n")
    decoding_graph = hlg if topology == "HLG" else k2.ctc_topo(27)
    recovery = NameRecovery(
        letter_lang, names=tmp_path / "names.txt", rescore=rescore, lm_scale=0.6
    )
    for frames in ({"c": spelt("the cat sat "), "a": spelt("a man met sataman ")}, {"b": "_ _"}):
        lattice, cuts, output = get_lattice(decoding_graph, frames)
        cuts[0].supervisions[0].text = "the reference"
        recovery.add(lattice, cuts, output if topology == "HLG" else None)
    case = str.lower if topology == "HLG" else str.upper  # of words.txt, or of the tokens
    assert recovery.results()["onoma"] == [
        ("c", ["the", "reference"], case("the cat sat").split()),
        ("a", [], case("a man met sataman").split()),
        ("b", ["the", "reference"], []),
    ]
    (document,) = recovery.documents
    assert [each.segment.id for each in document.segments] == ["a", "b", "c"]
    assert document.segments[0].words[-1].word.title() == "Sataman"


@pytest.mark.parametrize("transcript", ["a man met the cat", "a man met sat a man the cat"])
def test_a_name_that_the_closed_vocabulary_lost_comes_from_the_ctc_output(
    hlg, letter_lang, tmp_path, transcript
):
    (names := tmp_path / "names.txt").write_text("Sataman\n")
    lattice, cuts, output = get_lattice(hlg, {"a": spelt("a man met sataman the cats ")})
    recovery, saver = NameRecovery(letter_lang, names=names), Saver(letter_lang, tmp_path / "saved")
    for each in (recovery, saver):
        each.add([transcript], cuts, output, lattice=lattice)
    # The audio says "cats", but only names may change.
    assert recovery.hypotheses()["onoma"] == [["a", "man", "met", "sataman", "the", "cat"]]
    speech = saver.close()
    again = Engine(Sources(names=names), None, speech.vocabulary).recover(
        "r", map(DecodeDir.open(tmp_path / "saved").load, speech.segments)
    )
    assert again.edits == recovery.documents[0].edits


TOO_EAGER = pytest.mark.xfail(
    strict=True, reason="a lone CAT becomes the only listed name, at 0.45"
)


@pytest.mark.parametrize("name", ["Tosco", pytest.param("Kaseeta", marks=TOO_EAGER)])
def test_an_empty_lattice_keeps_its_place_and_results_take_the_vocabularys_case(
    phone_lang, tmp_path, name
):
    directory, lg = phone_lang
    frames = {"a": "K AE", "b": "K AE T"}
    lattice, cuts, _ = get_lattice(graph.compile_hlg(lg, 7), frames, PHONES, beam=5, lead=40)
    assert lattice[0].num_arcs == 0
    (tmp_path / "names.txt").write_text(f"{name}\n")
    recovery = NameRecovery(directory, names=tmp_path / "names.txt")
    recovery.add(lattice, cuts)
    assert recovery.hypotheses() == {"first-pass": [[], ["CAT"]], "onoma": [[], ["CAT"]]}


def test_the_manuals_commands_run(tone_model, letter_lang, tmp_path):
    cuts = []
    for name, text in {"one": "a man met sataman ", "two": "the cat sat "}.items():
        soundfile.write(tmp_path / f"{name}.wav", say(text), 16_000)
        cuts.append(Recording.from_file(tmp_path / f"{name}.wav").to_cut())
        cuts[-1].supervisions = [SupervisionSegment(name, name, 0, cuts[-1].duration, text=text)]
    CutSet.from_cuts(cuts).to_file(tmp_path / "cuts.jsonl.gz")
    (tmp_path / "names.txt").write_text("Sataman\n")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed = run_page("k2.md", tmp_path, model=tone_model, lang=letter_lang)
    assert "onoma one a man met sataman\n" in printed
    assert "first-pass one a man met sataman\n" not in printed
    assert (tmp_path / "recovered/text").read_text() == "one a man met Sataman\ntwo the cat sat\n"
    assert timed(dict(read_k2(tmp_path / "lattices.pt"))["two"], 0.16)[1][:2] == ("cat", 4)


def test_a_padded_cut_keeps_its_place_in_its_recording(hlg, letter_lang, tmp_path):
    lattice, _, _ = get_lattice(hlg, {"a": "_ _ A | _"})
    recording = Recording("talk", [], 100, 900, 9.0, channel_ids=[0])
    padded = MonoCut("a", 7.0, 0.12, 0, recording=recording).pad(0.2, direction="left")
    (utterance,) = saved(letter_lang, tmp_path, lattice, [padded], document=lambda each: "story 1")
    assert (utterance.segment.recording, utterance.segment.start) == ("talk", 6.92)
    assert list(DecodeDir.open(tmp_path).documents) == ["story_1"]
