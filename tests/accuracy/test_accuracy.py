"""Floors on the accuracy of recovery, on real speech, through the command line only.

The model and the first pass learn from a small part of the news, so the figures are below those of
docs/results.md. The speech is dev's, on which nothing was fitted. Each limit is just past what is
scored today, which is given beside it.
"""

import importlib.util
import json
import lzma
import re
import subprocess
import sys
from functools import cache
from itertools import islice
from pathlib import Path

import pytest
from click.testing import CliRunner

from onoma.cli.main import main
from onoma.review.changes import read_changes

EARNINGS = Path(__file__).resolve().parents[2] / "recipes" / "earnings21"
CALLS = 6  # the first of the tuning calls
LISTS = ("own names", "in capitals", "in lower case", "firms")  # each is given to every story
UNMET = pytest.mark.xfail(strict=True, reason="met only by a classifier fitted on these stories")

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("k2"), reason="k2 is not installed")


def onoma(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def script(name, *arguments):
    subprocess.run([sys.executable, EARNINGS / name, *arguments], check=True)


@pytest.fixture(scope="module")
def work(shared_data, tmp_path_factory):
    """A model of the broadcasts' own months, and VOA dev decoded with a trigram of older news."""
    work, news, voa = tmp_path_factory.mktemp("voa"), shared_data / "news-en", shared_data / "voa"
    words = "--vocabulary", news / "vocabulary.txt"
    onoma("train", "--corpus", news / "recent-2021.jsonl.xz", *words, "--out", work / "model")
    with lzma.open(news / "old.jsonl.xz") as articles:
        (work / "old.jsonl").write_bytes(b"".join(islice(articles, 0, None, 4)))
    tokens = "--tokens", voa / "parakeet.tokens.txt", "--bpe-model", voa / "parakeet.bpe.model"
    text = "--corpus", work / "old.jsonl", "--max-ngrams", 150_000
    onoma("lang", *tokens, *text, *words, "--out", work / "lang")
    speech = "--posteriors", voa / "dev/parakeet", "--segments", voa / "dev/segments"
    graph = "--lang-dir", work / "lang", "--frame-shift", 0.08
    onoma("decode", *speech, *graph, "--out", work / "decode")
    onoma("convert", work / "decode", work / "lattices", "--to", "onoma")
    return work


@pytest.fixture(scope="module")
def recover(work, shared_data):
    def run(name, *options):
        onoma("recover", *options, "--out", work / name)
        reference = shared_data / "voa/dev/stories.jsonl"
        words = "--vocabulary", shared_data / "news-en/vocabulary.txt"
        scores = onoma("score", reference, work / name / "transcript.ctm", *words, "--json")
        return json.loads(scores)

    return run


@pytest.fixture(scope="module")
def with_posteriors(work, recover):
    return recover("both", "--model", work / "model", "--lattices", work / "decode")


@UNMET
def test_lattices_with_posteriors(with_posteriors):
    assert with_posteriors["f1"] >= 0.85
    assert with_posteriors["wer"] <= 0.0167


def test_lattices_with_posteriors_do_not_get_worse(with_posteriors):
    assert with_posteriors["f1"] >= 0.815  # 0.837
    assert with_posteriors["wer"] <= 0.0175  # 0.0172


def test_lattices_alone(work, recover, shared_data):
    speech = "--lattices", work / "lattices", "--segments", shared_data / "voa/dev/segments"
    words = "--words", work / "lang/words.txt"
    scores = recover("alone", "--model", work / "model", *speech, *words)
    assert scores["f1"] >= 0.575  # 0.619
    assert scores["wer"] <= 0.030  # 0.0299


def test_a_list_for_each_story(work, recover, shared_data):
    names = "--names", shared_data / "voa/dev/names.csv"
    scores = recover("listed", *names, "--lattices", work / "decode")
    assert scores["f1"] >= 0.945  # 0.956
    assert scores["wer"] <= 0.0165  # 0.0164


@pytest.fixture(scope="module")
def right_text_changes(work, shared_data):
    """Recovers dev's own scripts, which have no error, and returns each edit's old and new text."""
    (scripts := work / "scripts").mkdir()
    for line in (shared_data / "voa/dev/stories.jsonl").read_text("utf-8").splitlines():
        story = json.loads(line)
        (scripts / f"{story['id']}.txt").write_text(story["script"], "utf-8")
    rows = (shared_data / "voa/dev/names.csv").read_text("utf-8").splitlines()[1:]

    @cache
    def run(source):
        case = {"in capitals": str.upper, "in lower case": str.lower}.get(source, str)
        names, out = work / f"{source}.txt", work / f"right {source}"
        names.write_text("\n".join(case(row.split(",")[0]) for row in rows))
        options = {
            "model": ("--model", work / "model"),
            "firms": ("--names", shared_data / "earnings21/distractor_list.txt"),  # all in capitals
        }.get(source, ("--names", names))
        onoma("recover", *options, "--transcript", scripts, "--out", out)
        changes = read_changes(out / "changes.tsv")
        for each in scripts.iterdir():
            if each.stem not in {change.document for change in changes}:
                assert (out / "transcripts" / each.name).read_bytes() == each.read_bytes()
        return [(each.old, each.new) for each in changes]

    return run


@pytest.mark.parametrize("source", ["model", *(pytest.param(s, marks=UNMET) for s in LISTS)])
def test_right_text_is_not_changed(right_text_changes, source):
    assert right_text_changes(source) == []


@pytest.mark.parametrize("source", LISTS)
def test_right_text_keeps_its_case_and_punctuation(right_text_changes, source):
    for old, new in right_text_changes(source):
        assert old.lower() != new.lower()
        assert re.findall(r"[^\w\s]", old) == re.findall(r"[^\w\s]", new)


@pytest.mark.parametrize("source", LISTS)
def test_right_text_loses_no_more_names_to_listed_sound_alikes(right_text_changes, source):
    assert len(right_text_changes(source)) <= 5  # 5 in 9,929 words, such as Carrie for Kari


def test_another_recognisers_ctm_with_a_long_list(shared_data, tmp_path):
    script("prepare.py", shared_data / "earnings21", tmp_path)
    references = (tmp_path / "dev/text").read_text("utf-8").splitlines(keepends=True)[:CALLS]
    calls = {line.split()[0] for line in references}
    text, ctm, out = tmp_path / "text", tmp_path / "calls.ctm", tmp_path / "out"
    text.write_text("".join(references), "utf-8")
    with (tmp_path / "dev/rev.ctm").open(encoding="utf-8") as lines:
        ctm.write_text("".join(line for line in lines if line.split()[0] in calls), "utf-8")
    names = shared_data / "earnings21/distractor_list.txt"
    onoma("recover", "--names", names, "--ctm", ctm, "--out", out)
    scored = names, text, ctm, out / "transcript.ctm"
    script("score_entities.py", *scored, "--json", tmp_path / "scores.json")
    before, after = json.loads((tmp_path / "scores.json").read_text()).values()
    assert after["f1"] >= 0.75  # 0.767, from 0.669
    assert after["wer"] <= before["wer"] - 0.002  # 0.1790, from 0.1815
