"""Our figures against those of the scorer that comes with the evaluation data."""

import json
import random
import runpy

import pytest

from onoma.scoring.files import score_files
from onoma.scoring.judging import judge
from onoma.scoring.measures import summarise
from onoma.scoring.references import read_references
from onoma.scoring.words import KnownWords


def garble(words, rate, draw):
    for word in words:
        if draw.random() > rate:
            yield word
        else:
            other = draw.choice(words)
            changes = [[], [other], [word, other], [word + "’s"], ["Zürn"], [f"{other}-{word}"]]
            yield from draw.choice([*changes, [word.upper()], ["<unk>"], [word, word]])


@pytest.mark.parametrize("rate", [0.05, 0.7])
def test_every_figure_agrees(shared_data, tmp_path, rate):
    tool = runpy.run_path(str(shared_data.parent / "tools" / "score_names.py"))
    stories, draw = tool["read_stories"]("dev"), random.Random(1)
    said = {each["id"]: list(garble(each["words"].split(), rate, draw)) for each in stories[1:]}
    text = tmp_path / "text"
    text.write_text("".join(f"{id} {' '.join(words)}\n" for id, words in said.items()), "utf-8")
    expected = tool["score"](stories, tool["read_hypotheses"](text, set(said)))

    known = KnownWords((shared_data / "news-en/vocabulary.txt").read_text().split())
    references = read_references(shared_data / "voa/dev/stories.jsonl", known)
    ours = summarise([judge(each, said.get(each.id, ()), known).counts for each in references])
    assert expected["false_alarms"] > 0
    for key, value in expected.items():
        rounding = 5.1e-5 if key in ("wer", "other_missed") else 5.1e-4
        assert ours[key] == pytest.approx(value, abs=rounding), key


def test_a_folder_of_whispers_json_agrees(shared_data, tmp_path, monkeypatch):
    """The published scripts stand for Whisper's text: they have case, digits and symbols."""
    pytest.importorskip("num2words", reason="the independent scorer needs it")
    monkeypatch.syspath_prepend(shared_data.parent / "tools")
    tool = runpy.run_path(str(shared_data.parent / "tools" / "score_names.py"))
    stories = tool["read_stories"]("dev")
    for each in stories:
        lines = each["script"].replace("ng", "nk").splitlines()
        result = {"segments": [{"text": f" {line}"} for line in lines]}
        (tmp_path / f"{each['id']}.json").write_text(json.dumps(result))
    expected = tool["score"](stories, tool["read_whisper"](tmp_path))
    vocabulary = (shared_data / "news-en/vocabulary.txt").read_text().split()
    ours = score_files(shared_data / "voa/dev/stories.jsonl", tmp_path, vocabulary)
    assert expected["hits"] < expected["names"]
    for key in ("words", "hits", "false_alarms", "wer"):
        assert ours[key] == pytest.approx(expected[key], abs=5e-4), key
