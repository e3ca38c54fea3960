import json
import shutil

import pytest
from doc_pages import run_page
from stages.toy_experiment import onoma

from onoma.recovery.engine import Engine
from onoma.report import explanation


def inputs(toy, posteriors=None):
    speech = "--posteriors", posteriors or toy / "posteriors", "--segments", toy / "segments"
    return "--model", toy / "model", *speech, "--tokens", toy / "tokens.txt"


def said(path):
    return [line.split()[1:] for line in path.read_text().splitlines()]


def test_recover_writes_the_references(toy, tmp_path):
    assert onoma("recover", *inputs(toy), "--out", tmp_path).exit_code == 0
    truth = [word for words in said(toy / "references") for word in words]
    assert [word for words in said(tmp_path / "text") for word in words] == truth
    assert [fields[3] for fields in said(tmp_path / "transcript.ctm")] == truth
    hits = map(json.loads, (tmp_path / "hits.jsonl").read_text().splitlines())
    assert [hit["name"] for hit in hits if hit["accepted"]] == [w for w in truth if w.istitle()]


def test_a_damaged_recording_is_reported_and_the_rest_are_done(toy, tmp_path):
    posteriors = shutil.copytree(toy / "posteriors", tmp_path / "posteriors")
    (posteriors / "b.npz").write_bytes(b"PK")
    result = onoma("recover", *inputs(toy, posteriors), "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert [bool(words) for words in said(tmp_path / "out/text")] == [1, 1, 0, 0, 1, 1]


def test_a_document_that_fails_keeps_its_first_pass(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(Engine, "finish", lambda *_: 1 / 0)
    (tmp_path / "in.ctm").write_text("r 1 0.0 0.3 naval\nr 1 0.3 0.3 knee\n")
    arguments = "--model", toy / "model", "--ctm", tmp_path / "in.ctm", "--out", tmp_path / "out"
    assert onoma("recover", *arguments).exit_code == 1
    assert said(tmp_path / "out/text") == [["naval", "knee"]]


def test_calibrate_writes_a_file_that_recover_uses(toy, tmp_path):
    fitted, reference = tmp_path / "fitted.json", toy / "references"
    result = onoma("calibrate", *inputs(toy), "--reference", reference, "--out", fitted)
    assert json.loads(result.stdout)["after"] == {"f1": 1.0, "wer": 0.0}
    content = json.loads(fitted.read_text())
    for number, weights in enumerate([{"threshold": 1.0}, {"threshold": 0.1, "hit": -50.0}]):
        fitted.write_text(json.dumps(content | {"weights": content["weights"] | weights}))
        onoma("recover", *inputs(toy), "--calibration", fitted, "--out", tmp_path / str(number))
        assert "Navalny" not in (tmp_path / f"{number}/text").read_text()


def test_explain_says_why_a_name_won(toy, tmp_path):
    onoma("recover", *inputs(toy), "--out", tmp_path)
    lines = onoma("explain", "navalny", "--exp-dir", tmp_path).stdout.splitlines()
    assert lines[0] == "In the pool as Navalny: 80 times in 20 articles."
    assert lines[1].startswith("Pronounced N ")
    assert lines[2] == "b, navalny ranks 1"
    assert "Navalny written for 'navalny'" in lines[3]
    unknown = onoma("explain", "Nawalnee", "--exp-dir", tmp_path).stdout
    assert "Not in the pool." in unknown
    assert "The nearest words are 'navalny', in b." in unknown


@pytest.mark.parametrize(
    ("options", "truth", "cause"),
    [
        ((), "Zelensky", explanation.NOT_IN_POOL),
        (("--top-n", 1), "Tsitsipas", explanation.OUTSIDE_TOP),
        ((), "Tsitsipas", explanation.NO_MATCH),
    ],
)
def test_a_miss_gets_its_cause(toy, tmp_path, options, truth, cause):
    onoma("recover", *inputs(toy), *options, "--out", tmp_path)
    (tmp_path / "ref").write_text((toy / "references").read_text().replace("Navalny", truth))
    misses = explanation.Explainer(tmp_path, tmp_path / "ref").misses()
    assert [(each.document, each.cause) for each in misses] == [("b", cause)] * 2


def test_the_tutorial(tmp_path):
    printed = run_page("tutorial.md", tmp_path)
    assert printed.count("the court said Navalny will stay in prison") == 2
    assert "Navalny written for 'naval knee'" in printed
