"""Hypotheses in the shapes that icefall's `beam_search.py` returns. None of this needs k2."""

import io
from types import SimpleNamespace

import pytest
import sentencepiece
import torch
from click.testing import CliRunner
from doc_pages import ROOT
from first_pass.toy_speech import LETTERS, SENTENCES, posteriors
from lhotse import MonoCut, SupervisionSegment

from onoma.cli.main import main
from onoma.first_pass.batches import BatchReader
from onoma.hook import NameRecovery, Saver
from onoma_kws.errors import OnomaError
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.tokens import write_tokens
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.utterance import Segment

HEARD, MEANT = "THEY ASKED ABOUT NAVALNEE TODAY", "THEY ASKED ABOUT NAVALNY TODAY"


@pytest.fixture
def lang(tmp_path):
    write_tokens(tmp_path / "tokens.txt", LETTERS)
    return tmp_path


def recovery_of(lang, *names):
    (lang / "names.txt").write_text("\n".join(names))
    return NameRecovery(lang, names=lang / "names.txt")


def ids(text):
    return [LETTERS.symbols.index(each) for each in text.replace(" ", "|")]


def frames(text):
    return list(range(0, 2 * len(text), 2))


def cuts(name="a", text=MEANT):
    return [
        MonoCut(name, 0, 0.08 * len(text), 0, [SupervisionSegment(name, name, 0, 1, text=text)])
    ]


def ctc_output(text):
    said = " ".join(f"{each} _" for each in text.replace(" ", "|"))
    return torch.from_numpy(posteriors(said, LETTERS).log_probs)[None]


def hypothesis(text, log_prob=-1.0):
    """Its first two tokens are the decoder's context."""
    ys = [-1, 0, *ids(text)]
    return SimpleNamespace(ys=ys, log_prob=torch.tensor([log_prob]), timestamp=frames(text))


class Beam(list):
    def get_most_probable(self, length_norm=False):
        return max(self, key=lambda each: each.log_prob / (len(each.ys) if length_norm else 1))


SHAPES = {
    "words": lambda text: [text.split()],
    "text": lambda text: [text],
    "ids": lambda text: [ids(text)],
    "results": lambda text: SimpleNamespace(hyps=[ids(text)], timestamps=[frames(text)]),
    "hypothesis": lambda text: [hypothesis(text)],
    "n-best": lambda text: [[hypothesis(text), hypothesis(text[:-2], -3.0)]],
    "beam": lambda text: [Beam([hypothesis("THEY", -0.9), hypothesis(text)])],
}


@pytest.mark.parametrize("has_ctc", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_only_the_name_changes_whatever_the_ctc_head_says(lang, shape, has_ctc):
    recovery = recovery_of(lang, "Navalny")
    evidence = ctc_output("THAY ASKED ABOWT NAVALNY TO DAY") if has_ctc else None
    recovery.add(SHAPES[shape](HEARD), cuts(), evidence)
    assert recovery.hypotheses() == {"first-pass": [HEARD.split()], "onoma": [MEANT.split()]}


def test_timestamps_and_an_n_best_list_give_times_and_confidences(lang):
    beam = [hypothesis("A CAT", -0.2877), hypothesis("A CAP", -1.3863)]  # 3/4 and 1/4
    tokens = BatchReader(LangDir(lang)).utterance(Segment("a", "a", 7, 8), beam).tokens
    assert [(each.text, each.start, each.end) for each in tokens] == [
        ("A", 0, 0.04),
        ("CAT", 0.16, 0.36),
    ]
    assert [each.confidence for each in tokens] == pytest.approx([1, 0.75], abs=1e-3)


def test_pieces_are_joined_as_sentencepiece_joins_them(tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES),
        model_writer=(model := io.BytesIO()),
        vocab_size=280,
        hard_vocab_limit=False,
        byte_fallback=True,
        user_defined_symbols=["<blk>", "<sos/eos>"],
        **{"unk_id": 2, "bos_id": -1, "eos_id": -1, "minloglevel": 2},
    )
    (tmp_path / "bpe.model").write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    write_tokens(
        tmp_path / "tokens.txt", TokenSet((*map(pieces.id_to_piece, range(len(pieces))),), 0)
    )
    said = [*pieces.encode("the café"), 2, *pieces.encode("sat")]
    path = SimpleNamespace(ys=said, timestamp=list(range(len(said))))
    tokens = BatchReader(LangDir(tmp_path)).utterance(Segment("a", "a", 0, 1), path).tokens
    assert [each.text for each in tokens] == ["the", "café", "⁇", "sat"]


def test_hypotheses_answer_each_batch_and_results_all_of_them(lang):
    recovery = recovery_of(lang, "Navalny")
    for name, text, expected in [("a", HEARD, MEANT), ("b", "THE <UNK> SAT", "THE <UNK> SAT")]:
        recovery.add([text], cuts(name))
        assert (
            recovery.hypotheses()["onoma"] == recovery.hypotheses()["onoma"] == [expected.split()]
        )
    recovery.add(None, cuts("c"))
    assert [(row[0], len(row[2])) for row in recovery.results()["onoma"]] == [
        ("a", 5),
        ("b", 3),
        ("c", 0),
    ]


@pytest.mark.parametrize(
    ("name", "heard", "expected"),
    [
        ("COVID-19", "CASES OF COVIT NINETEEN ROSE", "CASES OF COVID NINETEEN ROSE"),
        ("H&M", "THEY SHOP AT H AND M TODAY", "THEY SHOP AT H AND M TODAY"),
        ("Erdoğan", "PRESIDENT ERDOGANN SPOKE", "PRESIDENT ERDOGAN SPOKE"),
        ("Ocasio-Cortez", "SAID OCASIO CORTEZZ TODAY", "SAID OCASIO CORTEZ TODAY"),
    ],
)
def test_results_keep_to_the_recognisers_alphabet(lang, name, heard, expected):
    recovery = recovery_of(lang, name)
    recovery.add([heard], cuts())
    assert recovery.results()["onoma"][0][2] == expected.split()


@pytest.mark.parametrize(
    ("decoded", "message"),
    [
        ([[5, 30_000]], "after a search with LG, give words"),
        (SimpleNamespace(hyps=[[5]], timestamps=[[1, 2, 3]]), "1 ids but 3 timestamps"),
        (SimpleNamespace(hyps=[[5]], timestamps=[[0.4]]), "timestamps are not frames"),
        (SimpleNamespace(hyps=[[5]], timestamps=[[400]]), "give frame_shift"),
        ([["A"], ["B"]], "2 hypotheses, but 1 cuts"),
        ([[0.5]], "not a text, words, token ids"),
        ([3], "not a text, words, token ids"),
        ("A", "not a str"),
    ],
)
def test_a_bad_batch_is_named_and_leaves_no_trace(lang, decoded, message):
    recovery = recovery_of(lang, "Navalny")
    with pytest.raises(OnomaError, match=message):
        recovery.add(decoded, cuts())
    recovery.add([HEARD], cuts())
    assert recovery.hypotheses()["onoma"] == [MEANT.split()]


def test_a_saved_decode_keeps_the_transducers_words(lang):
    saver = Saver(lang, lang / "saved")
    saver.add(SHAPES["results"](HEARD), cuts(), ctc_output("THAY ASKED ABOWT NAVALNY TO DAY"))
    saver.add([[]], cuts("b"))
    saver.close()
    (lang / "names.txt").write_text("Navalny\n")
    arguments = f"recover --lattices {lang}/saved --names {lang}/names.txt --out {lang}/out"
    assert CliRunner().invoke(main, arguments.split()).exit_code == 0
    assert (lang / "out/text").read_text().upper() == f"A {MEANT}\nB\n"


def test_the_manuals_lines_fit_decode_dataset(lang, monkeypatch):
    snippet = (ROOT / "docs/k2.md").read_text().split("```python\n")[1].split("```")[0]
    (lang / "names.txt").write_text("Navalny\n")
    monkeypatch.chdir(lang)
    scope = {"decode_one_batch": lambda **_: {"beam_4": [HEARD.split()], "beam_8": [["THEY"]]}}
    exec(snippet, scope)
    loader, params = [{"supervisions": {"cut": cuts()}}], SimpleNamespace(lang_dir=lang)
    results = scope["decode_dataset"](loader, params, None)
    assert list(results) == ["beam_4", "beam_4-onoma", "beam_8", "beam_8-onoma"]
    assert results["beam_4-onoma"] == [("a", MEANT.split(), MEANT.split())]
