import json
import random
import runpy
from collections import Counter

from click.testing import CliRunner
from recipes.librispeech.evaluate import main
from recipes.librispeech.scoring import count_errors, error_rates
from recipes.sources import write_lines, write_rows


def test_errors_are_shared_between_listed_and_other_words():
    counts = count_errors(
        "we met navalny in omsk",
        before="We met Navalnee in Omsk.",
        after="We Tomsk met Navalny on Omsk.",
        names=["navalny", "omsk", "tomsk"],
    )
    # A listed word is inserted, for 2 said; one of the 3 others is changed.
    expected = {"b_wer": 50, "u_wer": 33.33, "wer": 40, "fixed": 1, "broken": 1}
    assert error_rates(counts) == expected


def test_the_figures_are_the_independent_scorers(shared_data):
    score, draw = (
        runpy.run_path(shared_data.parent / "tools/score_pairs.py")["score"],
        random.Random(0),
    )
    texts = [
        [" ".join(draw.choices("abcd", k=draw.randint(0, 8))) for _ in "123"] for _ in range(300)
    ]
    rows = [
        {"id": n, "reference": said, "names": ["a"], "outputs": {"x": before}}
        for n, (said, before, _) in enumerate(texts)
    ]
    expected = score(rows, "x", {n: each[2] for n, each in enumerate(texts)})
    del expected["listed_words"]
    assert error_rates(sum((count_errors(*each, ["a"]) for each in texts), Counter())) == expected


def test_a_run_takes_the_benchmarks_lists_where_it_has_them(tmp_path):
    row = {"id": "a", "reference": "they asked about navalny", "names": ["navalny"]}
    write_rows(
        tmp_path / "test-other.jsonl.xz", [row | {"outputs": {"rnnt": "they asked about navalnee"}}]
    )
    write_rows(tmp_path / "lists/test-other.500.jsonl.xz", [{"id": "a", "names": ["ghebreyesus"]}])
    write_lines(tmp_path / "published/test-other.wfst.100.tsv", ["a\tthey asked navalny"])
    options = f"--data {tmp_path} --exp-dir {tmp_path} --set test-other"
    options += " --distractors 100 --distractors 500"
    assert CliRunner().invoke(main, options, catch_exceptions=False).exit_code == 0
    figures = {path.stem: json.loads(path.read_text()) for path in tmp_path.glob("*.json")}
    assert {key.removeprefix("test-other.rnnt."): each["wer"] for key, each in figures.items()} == {
        "100.none": 25,
        "100.paper-wfst": 25,
        "100.onoma": 0,
        "500.none": 25,
        "500.onoma": 25,
    }
