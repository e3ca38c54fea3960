"""The curve of precision and recall against the threshold, checked against real runs."""

import json

import pytest
from stages.toy_experiment import onoma

from onoma.scoring.files import score_files
from onoma.scoring.hits import THRESHOLDS, ScoredHit, assess
from onoma.scoring.judging import Reference, Scored, judge
from onoma.scoring.words import KnownWords
from onoma_kws.lattice.word_lattice import TimedWord

# What was heard and what was said, from near the listed names to far from them.
PAIRS = """Navalnee Navalny, naval_knee Navalny, novelty novelty, Navarro Navarro, Nevalen Navalny,
naval naval, Lukashenka Lukashenko, Luka_Shen Lukashenko, Lucas_Henko Lukashenko, Lukas Lukas,
Tsitsipaz Tsitsipas, city_pass Tsitsipas, sit_see_pass Tsitsipas, sits_past sits_past,
Erdowan Erdogan, air_to_one Erdogan, Erdmann Erdmann, Kordogan Kordogan, organ organ"""
NAMES = "Navalny Lukashenko Tsitsipas Erdogan"


def test_the_curve_of_one_run_gives_the_figures_of_others(tmp_path):
    pairs = [[side.replace("_", " ") for side in each.split()] for each in PAIRS.split(",")]
    (tmp_path / "heard").mkdir()
    for number, (heard, _) in enumerate(pairs):
        (tmp_path / f"heard/{number}.txt").write_text(f"They asked about {heard} again today.")
    said = (f"{n} They asked about {words} again today\n" for n, (_, words) in enumerate(pairs))
    (tmp_path / "said").write_text("".join(said))
    (tmp_path / "names.txt").write_text(NAMES.replace(" ", "\n"))
    words = "they asked about again today naval knee novelty city pass sit see sits past air to one"

    def scores(threshold):
        out, inputs = tmp_path / str(threshold), ("--transcript", tmp_path / "heard")
        options = "--names", tmp_path / "names.txt", "--threshold", threshold
        assert onoma("recover", *inputs, *options, "--out", out).exit_code == 0
        hits = list(map(json.loads, (out / "hits.jsonl").read_text().splitlines()))
        assert all(each["confidence"] >= threshold for each in hits if each["accepted"])
        files = {"baseline": out / "first-pass.ctm", "hits": out / "hits.jsonl"}
        return score_files(tmp_path / "said", out / "transcript.ctm", words.split(), **files)

    runs = {threshold: scores(threshold) for threshold in (0.05, 0.35, 0.8, 0.9)}
    real = {t: {key: run[key] for key in ("precision", "recall", "f1")} for t, run in runs.items()}
    assert real[0.05]["recall"] > real[0.9]["recall"]
    for run in runs.values():
        curve = {row.pop("threshold"): row for row in run["thresholds"]}
        assert {threshold: curve[threshold] for threshold in real} == real


def test_the_curve_by_hand():
    known, reference = KnownWords(["a", "b"]), Reference("d", ["li", "a", "wu", "xi"], [0, 2, 3])
    before, after = (
        Scored([TimedWord(w, n, n + 0.5) for n, w in enumerate(x)], judge(reference, x, known))
        for x in (["li", "b", "b", "b"], ["li", "b", "wu", "b"])
    )
    hits = [
        ScoredHit("li", 0, 0.5, 0.6, True),  # the first pass had it too
        ScoredHit("ng", 1, 1.5, 0.5, False),  # it lost to the word that is there
        ScoredHit("wu", 2, 2.5, 0.4, True),
        ScoredHit("ng", 2, 2.5, 0.2, False),
        ScoredHit("xi", 3, 3.5, 0.1, False),
    ]
    rows = assess([after], {"d": hits}, known, [before], 0.33)["thresholds"]
    f1 = {row["threshold"]: row["f1"] for row in rows}
    assert list(f1) == sorted([*THRESHOLDS, 0.33])
    assert [f1[t] for t in (0.1, 0.2, 0.33, 0.45, 0.9)] == pytest.approx([1, 0.8, 0.8, 0.5, 0.5])
