import json
import random

import pytest
from click.testing import CliRunner
from doc_pages import run_page

from onoma.cli.main import main
from onoma.export.speller import case_of
from onoma_kws.ngram import read_arpa

TOPICS = {
    "Erdoğan": "president election parliament minister vote party leader government",
    "Djokovic": "tennis match final champion court player title serve",
}
COMMON = "the of and in said was"
HEARD = {
    "calls/1": "the president said the election was in parliament and the minister was the leader",
    "2": "the tennis champion was in the final and the player said the match was the title",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    root, draw = tmp_path_factory.mktemp("export"), random.Random(0)
    with (root / "news.jsonl").open("w") as news:
        for number in range(120):
            name, topic = list(TOPICS.items())[number % 2]
            words = draw.choices(f"{topic} {COMMON}".split(), k=60)
            text = " ".join([*words[:30], name, *words[30:]]) + "."
            print(json.dumps({"id": str(number), "text": text}), file=news)
    (root / "words.txt").write_text("\n".join(" ".join([*TOPICS.values(), COMMON]).split()))
    (root / "first.ctm").write_text(
        "".join(
            f"{document} 1 {0.3 * place:.1f} 0.3 {word.upper()}\n"
            for document, text in HEARD.items()
            for place, word in enumerate(text.split())
        )
    )
    (root / "names.csv").write_text(
        "name,weight,aliases,pronunciations,document\n"
        "Sall,9,Sal,S AA1 L,\nG20,1,,,2\nZhao,3,,ZH AW,\n1234\n"
    )
    (root / "lexicon.txt").write_text(
        "LASS l ae1 s\nSOLACE s aa1 l ah0 s\nJEEP jh iy1 p\nWENT w eh1 n t\n"
    )
    arguments = ["--corpus", root / "news.jsonl", "--vocabulary", root / "words.txt"]
    trained = CliRunner().invoke(
        main, ["train", *map(str, arguments), "--out", str(root / "model")]
    )
    assert trained.exit_code == 0, trained.output
    return root


@pytest.fixture(scope="module")
def exported(files):
    names = {"MODEL": "model", "CTM": "first.ctm", "NAMES": "names.csv", "LEXICON": "lexicon.txt"}
    (files / "run").mkdir()
    run_page("export.md", files / "run", **{key: files / name for key, name in names.items()})
    return files / "run"


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("decoder", ["sherpa-onnx", "icefall", "nemo"])
def test_each_document_gets_its_own_name_first_in_the_first_passs_case(exported, decoder):
    assert lines(exported / "export" / decoder / "calls%2F1.txt")[0] == "ERDOGAN"
    assert lines(exported / "export" / decoder / "2.txt")[0] == "DJOKOVIC"


def test_the_spotter_writes_the_written_form(exported):
    assert lines(exported / "export/nemo-spotter/calls%2F1.txt")[0] == "Erdoğan_ERDOGAN"


def test_kaldi_entries_default_to_cmus_phones(exported):
    assert lines(exported / "export/kaldi/calls%2F1.txt")[0] == "ERDOGAN ER D OW G AH N"


def test_a_list_is_ranked_by_weight_and_keeps_to_its_documents(exported):
    assert lines(exported / "own/icefall/calls%2F1.txt") == ["SALL", "ZHAO"]
    assert set(lines(exported / "own/icefall/2.txt")) == {"SALL", "ZHAO", "G TWENTY"}


def test_kaldi_entries_use_only_the_lexicons_own_units(exported):
    assert lines(exported / "own/kaldi/calls%2F1.txt") == ["SALL s aa1 l", "SALL s ae1 l"]


def test_the_arpa_model_is_focused_on_its_document(exported):
    models = [read_arpa(exported / "export/arpa" / f"{name}.arpa") for name in ("calls%2F1", "2")]
    politics, tennis = (
        model.trie.log_prob[1 + model.ids(["ERDOGAN", "DJOKOVIC"])] for model in models
    )
    assert politics[0] > tennis[0]
    assert politics[1] < tennis[1]


def export(files, out, *arguments):
    inputs = ["--names", files / "names.csv", "--ctm", files / "first.ctm", "--out", out]
    return CliRunner().invoke(main, ["export", *map(str, [*inputs, *arguments])])


def test_aliases_top_and_unusable_rows(files, tmp_path, caplog):
    assert (
        export(files, tmp_path, "--to", "nemo-spotter", "--top", 1, "--case", "lower").exit_code
        == 0
    )
    assert lines(tmp_path / "nemo-spotter/calls%2F1.txt") == ["Sall_sall_sal"]
    assert caplog.text.count("names.csv:5: 1234") == 1


def test_what_cannot_be_exported_is_a_one_line_error(files, tmp_path):
    assert "needs --model" in export(files, tmp_path, "--to", "arpa").output
    (tmp_path / "pieces.txt").write_text("CAT ▁C AT\n", encoding="utf-8")
    result = export(files, tmp_path, "--to", "kaldi", "--lexicon", tmp_path / "pieces.txt")
    assert "Kaldi entries need phones" in result.output


@pytest.mark.parametrize(
    ("words", "case"),
    [("<unk> THE CAT 7", "upper"), ("!SIL the cat 7", "lower"), ("the Cat sat", "written")],
)
def test_case_of(words, case):
    assert case_of(words.split()) == case
