import json
import shutil

from doc_pages import run_page
from stages.toy_experiment import onoma

from onoma.recovery.engine import Engine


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
    monkeypatch.setattr(Engine, "decide", lambda *_: 1 / 0)
    (tmp_path / "in.ctm").write_text("r 1 0.0 0.3 naval\nr 1 0.3 0.3 knee\n")
    arguments = "--model", toy / "model", "--ctm", tmp_path / "in.ctm", "--out", tmp_path / "out"
    assert onoma("recover", *arguments).exit_code == 1
    assert said(tmp_path / "out/text") == [["naval", "knee"]]


def test_calibrate_writes_a_file_that_recover_uses(toy, tmp_path):
    fitted, reference = tmp_path / "fitted.json", toy / "references"
    result = onoma("calibrate", *inputs(toy), "--reference", reference, "--out", fitted)
    assert json.loads(result.stdout)["after"] == {"f1": 1.0, "wer": 0.0}
    content = json.loads(fitted.read_text())
    for number, weights in enumerate([{"threshold": 1.0}, {"threshold": 0.1}]):
        fitted.write_text(json.dumps(content | {"weights": content["weights"] | weights}))
        onoma("recover", *inputs(toy), "--calibration", fitted, "--out", tmp_path / str(number))
        assert ("Navalny" in (tmp_path / f"{number}/text").read_text()) == bool(number)


def test_the_tutorial(tmp_path):
    printed = run_page("tutorial.md", tmp_path)
    assert printed.count("the court said Navalny will stay in prison") == 2
    assert "Navalny written for 'naval knee'" in printed
