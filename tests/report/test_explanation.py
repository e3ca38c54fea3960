import json
import re
from pathlib import Path

import pytest
from stages.toy_experiment import onoma

from onoma.model.experiment import ExperimentSet
from onoma.report import explanation
from onoma.report.runs import Run


@pytest.fixture
def out(tmp_path):
    """A recovery in which Navalny is written, at 1 s."""
    words = ["they", "met", "navalnee", "and", "somebody", "today"]
    (tmp_path / "r.ctm").write_text("".join(f"r 1 {n / 2} 0.5 {w}\n" for n, w in enumerate(words)))
    (tmp_path / "names.txt").write_text("Navalny\nTsitsipas\n")
    inputs = "--ctm", tmp_path / "r.ctm", "--names", tmp_path / "names.txt", "--threshold", 0.3
    assert onoma("recover", *inputs, "--out", tmp_path / "out").exit_code == 0
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("said", "hit", "cause", "detail"),
    [
        ("Navalny and Zelensky", None, explanation.UNKNOWN, ""),
        ("Navalny and Tsitsipas", None, explanation.NO_MATCH, ""),
        ("Navalny and Tsitsipas", (2, 0.2), explanation.WEAK, "0.20, from a prior of 1 in 1,100"),
        ("Navalny and Tsitsipas", (2, 0.99), explanation.KEPT, "it had 0.99"),
        ("Tsitsipas and somebody", (1, 0.2), explanation.LOST, "Navalny had"),
    ],
)
def test_a_miss_gets_its_cause(out, said, hit, cause, detail):
    (out / "said").write_text(f"r they met {said} today\n")
    if hit:
        row = {"recording": "r", "start": hit[0], "end": hit[0] + 0.5, "confidence": hit[1]}
        row |= {"name": "Tsitsipas", "accepted": False, "evidence": {"log_prior": -7.0}}
        with (out / "hits.jsonl").open("a") as file:
            print(json.dumps(row), file=file)
    (story,) = explanation.explained_stories(Run(ExperimentSet(out, out / "said"), None))
    (miss,) = (each for each in story.marks if each.kind == "miss")
    assert (miss.cause, detail in miss.detail) == (cause, True)
    assert miss.instead == ("Navalny" if cause == explanation.LOST else "somebody")


def test_explain_gives_a_names_hits_and_misses(out):
    (out / "said").write_text("r they met Navalny and Navalny today\n")
    done = onoma("explain", "navalny", "--exp-dir", out, "--reference", out / "said")
    listed, pronounced, story, hit, miss = done.stdout.splitlines()
    assert (listed, story) == ("In the list or the context.", "r")
    assert pronounced.startswith("Its spelling is pronounced N ")
    assert hit.startswith("  1.00 s: Navalny written for 'navalnee' at ")
    assert miss.startswith(f"  2.00 s: missed, {explanation.NO_MATCH}; ")
    unknown = onoma("explain", "Sambady", "--exp-dir", out).stdout
    assert "Not in the list" in unknown
    assert "The nearest words are 'somebody', in r." in unknown


@pytest.mark.parametrize("stored", ["0.2"], indirect=True)
@pytest.mark.parametrize(
    ("options", "cause"), [((), explanation.NO_MATCH), (("--top-n", 1), explanation.OUTSIDE_TOP)]
)
def test_a_name_of_the_pool(stored, options, cause):
    Path("r.ctm").write_text("r 1 0 1 the\nr 1 1 1 court\nr 1 2 1 said\n")
    Path("said").write_text("r the Tsitsipas said\n")
    onoma("recover", "--model", "model", "--ctm", "r.ctm", *options, "--out", "out")
    printed = onoma("explain", "tsitsipas", "--exp-dir", "out", "--reference", "said").stdout
    assert re.match(r"In the pool as Tsitsipas: \d+ times in \d+ articles", printed)
    assert f"1.00 s: missed, {cause}; " in printed
