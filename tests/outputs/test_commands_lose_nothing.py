"""No command changes or deletes a file that it did not write."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from doc_pages import ROOT
from stages.toy_experiment import HAS_K2, digests, model_contents, onoma, write_data

from onoma.model.store import read_parts
from onoma_kws.pronounce import Pronouncer

SPEECH = "--ctm talk/first-pass.ctm --segments segments"
POSTERIORS = "--posteriors posteriors --segments segments"
COMMANDS = {
    "recover": f"recover {SPEECH} --names names.txt --keep-lattices --out OUT",
    "recover-text": "recover --transcript transcripts/a.txt --names names.txt --out OUT",
    "calibrate": f"calibrate {POSTERIORS} --tokens tokens.txt --model model --reference references "
    "--weights-only --out OUT",
    "export": f"export {SPEECH} --names names.txt --to nemo --out OUT",
    "search": f"search {SPEECH} --keywords names.txt --out OUT",
    "search-index": f"search {SPEECH} --keywords names.txt --out ../found --index OUT",
    "score-kws": "score-kws --ecf kws/searched.ecf.xml --kwlist kws/searched.kwlist.xml "
    "--kwslist kws/kwslist.xml --rttm rttm.svg --det OUT",
    "corpus": "corpus --corpus news.jsonl --vocabulary words.txt --out OUT",
    "train": "train --corpus news.jsonl --vocabulary words.txt --ranker frequency --out OUT",
    "focus": "focus --model model --text news.jsonl --arpa OUT",
    "lang": "lang --tokens tokens.txt --corpus news.jsonl --vocabulary words.txt --out OUT",
    "decode": f"decode {POSTERIORS} --lang-dir lang --out OUT",
    "convert": "convert talk/first-pass.ctm OUT --to kaldi --words lang-words.txt",
    "convert-slf": "convert talk/first-pass.ctm OUT --to slf",
    "report": "report . --out OUT",
    "run": "run ctm.yaml --exp-dir OUT",
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A user's files and an experiment's, in one directory."""
    root = tmp_path_factory.mktemp("outputs") / "world"
    conf = write_data(root)
    for ledger in root.rglob(".onoma-outputs"):  # the data are the user's
        ledger.unlink()
    (root / "transcripts").mkdir()
    for name, text in {
        "names.txt": "Navalny\n",
        "transcripts/a.txt": "They asked Navalnee.\n",
        "lang-words.txt": "<eps> 0\n",
        "rttm.svg": "LEXEME b 1 1.0 0.5 navalny lex <NA> <NA>\n",
        "ctm.yaml": "names: names.txt\nsets: {calls: {ctm: talk/first-pass.ctm, references: "
        "calls/text}}",
    }.items():
        (root / name).write_text(text)
    (root / "calls").mkdir()
    shutil.copy(root / "references", root / "calls/text")
    assert onoma("run", conf, "--exp-dir", root).exit_code == 0
    return root


def run(command, out):
    return onoma(*(out if word == "OUT" else word for word in command.split()))


@pytest.mark.parametrize("name", COMMANDS)
def test_an_output_aimed_at_an_input_or_at_foreign_files(world, name, tmp_path, monkeypatch):
    if name in ("lang", "decode") and not HAS_K2:
        pytest.skip("needs k2")
    monkeypatch.chdir(world := shutil.copytree(world, tmp_path / "world"))
    if name == "score-kws":
        assert run(COMMANDS["search"], "kws").exit_code == 0
    command = COMMANDS[name].replace("../found", str(tmp_path / "found"))
    own = tmp_path / "own" / ("out.svg" if name == "score-kws" else "out")
    for _ in range(2):  # the second time, into its own output
        result = run(command, own)
        assert result.exit_code == 0, result.output

    # A file of the user's under each name that the command writes, and an edit of its output.
    written = [each for each in digests(own.parent) if "/." not in each]
    outs = [own]
    for number, file in enumerate(sorted(written, key=lambda each: each.count("/"))[:15]):
        outs.append(tmp_path / f"foreign-{number}" / own.name)
        (outs[-1].parent / file).parent.mkdir(parents=True)
        (outs[-1].parent / file).write_text("mine")
    with (own.parent / written[0]).open("ab") as edited:
        edited.write(b"\n")
    for out in outs:
        before = digests(out.parent)
        result = run(command, out)
        assert (result.exit_code, str(out) in result.output) == (1, True), result.output
        assert digests(out.parent) == before  # nothing was written before the refusal

    inputs = [Path(word) for word in command.split()[1:] if Path(word).exists()]
    inside = [min(each.glob("[!.]*.*")) for each in inputs if each.is_dir()]
    before, paths = digests(world), set(world.rglob("*"))
    for out in {*inputs, *inside, *(each.parent for each in inputs)}:
        run(command, out)
        after = digests(world)
        assert {file: after.get(file) for file in before} == before, out
        for added in sorted(set(world.rglob("*")) - paths, reverse=True):
            added.rmdir() if added.is_dir() else added.unlink()


def test_convert_with_its_output_forgotten(world, tmp_path):
    archives = [tmp_path / "lat.1.gz", tmp_path / "lat.2.gz"]
    onoma("convert", world / "talk/first-pass.ctm", archives[0], "--to", "kaldi")
    shutil.copy(*archives)
    before = digests(tmp_path)
    for sources in (archives, archives[::-1], [tmp_path / "lat.*.gz", archives[0]]):
        assert "will not replace" in onoma("convert", *sources, "--to", "ctm").output
    assert "also an input" in run(f"convert {tmp_path}/lat.1.g? OUT --to kaldi", archives[0]).output
    assert digests(tmp_path) == before


def test_the_kaldi_step_leaves_a_data_directory_alone(tmp_path):
    (tmp_path / "other-data").mkdir()
    (tmp_path / "other-data/text").write_text("mine")
    step = [ROOT / "recipes/kaldi/recover_names.sh", "--names", "names.txt", "data", "lang", "exp"]
    done = subprocess.run([*step, "other-data"], cwd=tmp_path, capture_output=True, text=True)
    assert "will not replace other-data/text" in done.stderr
    assert os.listdir(tmp_path / "other-data") == ["text"]  # noqa: PTH208


@pytest.fixture
def model(world, tmp_path):
    return shutil.copytree(world / "model", tmp_path / "model")


def test_training_leaves_folders_that_are_named_like_parts(model):
    shutil.copytree(read_parts(model)["lm"], model / "lm-2021")
    (model / "corpus-5").mkdir()
    (model / "corpus-5/notes.txt").write_text("mine")
    before = digests(model / "lm-2021")
    assert onoma("train", "--out", model, "--ranker", "frequency").exit_code == 0
    assert digests(model / "lm-2021") == before != {}
    assert (model / "corpus-5/notes.txt").read_text() == "mine"
    held = {path.name for path in model.glob("*-[0-9]*")}
    assert held == {"lm-2021", "corpus-5", *(path.name for path in read_parts(model).values())}


def test_a_model_of_other_text_is_replaced_only_when_told(world, model, tmp_path):
    lines = (world / "news.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "other.jsonl").write_text("".join(lines[:30]))
    given = ["--corpus", tmp_path / "other.jsonl", "--vocabulary", world / "words.txt"]
    before = model_contents(model)
    for command in ("train", "corpus"):
        assert "--force" in onoma(command, *given, "--out", model).output
        assert model_contents(model) == before
    assert onoma("train", *given, "--out", model, "--force", "--ranker", "frequency").exit_code == 0
    assert model_contents(model)["corpus"] != before["corpus"]


def test_a_retrain_keeps_the_lexicon(model, tmp_path):
    words = ["the", "said", "spoke", "about", "after", "they", "asked", "virus", "tennis", "navy"]
    letters = "abcdefghijklmnopqrstuvwxyz"
    words += [one + two + "a" for one in letters for two in letters]
    lines = (f"{word} {' '.join(f'p{letter}' for letter in word)}\n" for word in words)
    (tmp_path / "lexicon.txt").write_text("".join(lines))
    for lexicon in (["--lexicon", tmp_path / "lexicon.txt"], []):
        result = onoma("train", "--out", model, "--ranker", "frequency", *lexicon)
        assert result.exit_code == 0, result.output
        phones = Pronouncer.load(read_parts(model)["sounds"] / "pronouncer").phones
        assert "pq" in map(str.lower, phones)


def test_export_takes_any_document_id(tmp_path):
    long = "Выступление_президента_" * 8
    ids = ["a/b", "Київ", f"{long}1", f"{long}2"]
    (tmp_path / "a.ctm").write_text("".join(f"{each} 1 0 1 navalny\n" for each in ids), "utf-8")
    (tmp_path / "names.txt").write_text("Navalny\n")
    command = f"export --ctm {tmp_path}/a.ctm --names {tmp_path}/names.txt --to nemo --out OUT"
    assert run(command, tmp_path / "out").exit_code == 0
    files = {path.name: path.read_text() for path in (tmp_path / "out/nemo").glob("*.txt")}
    assert list(files.values()) == ["navalny\n"] * 4
    assert {"a%2Fb.txt", "%D0%9A%D0%B8%D1%97%D0%B2.txt"} < set(files)


@pytest.mark.skipif(not HAS_K2, reason="needs k2")
def test_a_decode_directory_needs_nothing_outside_itself(world, tmp_path):
    moved = shutil.copytree(world / "talk/decode", tmp_path / "moved")
    assert "/" not in (moved / "decode.json").read_text()
    assert digests(world / "posteriors").items() < digests(moved / "posteriors").items()
    command = f"recover --lattices {moved} --names {world}/names.txt --out OUT"
    assert run(command, tmp_path / "out").exit_code == 0
    assert (tmp_path / "out/text").read_text().count("Navalny") == 2
