import json
import subprocess
import sys

from onoma.corpus.spoken import Normaliser
from onoma.demo.experiment import first_changes
from onoma.demo.texts import write_texts


def test_nothing_that_the_voice_reads_is_learnt_from(tmp_path):
    scripts = write_texts(tmp_path)
    news = [json.loads(line)["text"] for line in (tmp_path / "news.jsonl").read_text().splitlines()]
    learnt = Normaliser("en").sentences("\n".join(news))
    assert (len(scripts), len(news)) == (15, 278)
    assert not [words for script in scripts.values() for words in script if words in learnt]
    vocabulary = set((tmp_path / "vocabulary.txt").read_text().split())
    assert "government" in vocabulary
    assert "queensland" not in vocabulary


def test_the_passage_shown_is_around_the_first_name_written(tmp_path):
    (directory := tmp_path / "news").mkdir()
    for name, words in ("first-pass", "a b in tori c d"), ("transcript", "a b in Tora c Bora"):
        lines = (f"story 1 {start} 0.4 {word}\n" for start, word in enumerate(words.split()))
        (directory / f"{name}.ctm").write_text("".join(lines))
    hits = [
        {"recording": "story", "start": start, "end": start + 0.4, "name": name, "accepted": taken}
        for start, name, taken in [(5, "Bora", True), (0, "Ah", False), (3, "Tora", True)]
    ]
    (directory / "hits.jsonl").write_text("\n".join(map(json.dumps, hits)))
    assert list(first_changes(tmp_path)) == [("story", "in tori c", "in Tora c")]


def test_help_loads_no_large_library():
    command = [sys.executable, "-X", "importtime", "-m", "onoma", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in loaded
    assert loaded.isdisjoint({"numpy", "numba", "torch", "k2", "pydantic", "scipy"})
