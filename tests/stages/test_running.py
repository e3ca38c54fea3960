import json
import shutil
import sys

import pytest
from stages.toy_experiment import HAS_K2, TOPICS, contents, model_contents, onoma, write_data

from onoma.model.experiment import Experiment
from onoma.parallel import Jobs
from onoma.stages.config import Config
from onoma.stages.runner import run_experiment
from onoma.stages.yaml_options import load_options

RECOVERY = ["recover talk"]
WHISPER = {"segments": [{"start": 0, "end": 3, "text": " We met Alexei Navalnee today."}]}
RECOGS = "a:\tref=['WE']\na:\thyp=['WE', 'MET', 'ALEXEI', 'NAVALNEE', 'TODAY']\n"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("finished")
    result = onoma("run", write_data(root / "data"), "--exp-dir", root / "exp")
    assert result.exit_code == 0, result.output
    return root


@pytest.fixture
def root(finished, tmp_path):
    """A copy of the finished experiment, with the same data."""
    shutil.copytree(finished / "exp", tmp_path / "exp")
    (tmp_path / "data").symlink_to(finished / "data")
    return tmp_path


def rerun(root, *overrides):
    config = load_options(Config, root.joinpath("data").resolve() / "conf.yaml", None, overrides)
    return run_experiment(config, root / "exp", Jobs())


def run(root, *arguments):
    return onoma("run", (root / "data/conf.yaml").resolve(), "--exp-dir", root / "exp", *arguments)


def results(root):
    return json.loads((root / "exp/results.json").read_text())


def test_every_name_comes_back_in_its_written_form(finished):
    scores = results(finished)["talk"]
    assert (scores["names"], scores["f1"], scores["wer"]) == (6, 1, 0)
    assert scores["baseline"]["f1"] == (0 if HAS_K2 else 1)  # greedy decoding has no vocabulary
    transcript = (finished / "exp/talk/transcript.ctm").read_text()
    assert [transcript.count(f" {name} ") for name in TOPICS] == [2, 2, 2]


def test_a_moved_experiment_is_whole_and_up_to_date(root):
    assert rerun(root).ran == []
    experiment = Experiment.load(root / "exp")
    assert experiment.model == root / "exp/model"
    assert experiment.sets["talk"].references.exists()


@pytest.mark.parametrize(
    ("override", "steps"),
    [
        ("recovery.threshold=0.6", RECOVERY),
        ("model.lm.seed=1", ["lm", *RECOVERY]),
        ("model.ranker.kind=frequency", ["ranker", *RECOVERY]),
        ("calibration.set=talk", ["calibrate", "recover talk"]),
    ],
)
def test_a_changed_option_reruns_only_what_depends_on_it(root, override, steps):
    assert [step for step in rerun(root, override).ran if step != "score talk"] == steps


def test_a_changed_input_or_a_lost_output_reruns_its_step(root):
    (root / "references").write_text((root / "data/references").read_text() + "\n")
    assert rerun(root, f"sets.talk.references={root / 'references'}").ran == ["score talk"]
    (root / "exp/talk/text").unlink()
    assert rerun(root).ran == ["recover talk", "score talk"]


def test_results_never_hold_the_scores_of_other_options(root):
    assert (
        run(root, "--set", "model.ranker.kind=frequency", "--stop-stage", "ranking").exit_code == 0
    )
    assert "wer" not in results(root).get("talk", {})
    assert run(root, "--set", "model.ranker.kind=frequency", "--stage", 5).exit_code == 0
    assert results(root)["talk"]["wer"] == 0


def test_f1_against_the_size_of_the_list_for_two_rankers(root):
    rerun(root, "model.ranker.kind=frequency")
    shutil.copytree(root / "exp/model", root / "other")
    sizes = f"list_sizes={{sizes: [0, 1], models: {{frequency: {root / 'other'}}}}}"
    table = rerun(root, sizes, "recovery.unlisted=false").results["talk"]["f1_against_n"]
    assert [row["n"] for row in table["frequency"]] == [0, 1]
    assert table["model"][1]["recall"] == 1
    written = {
        path.parent.name: sum(word in TOPICS for word in path.read_text().split())
        for path in root.glob("exp/talk/top-N/*/text")
    }
    assert written == {"model-0": 0, "model-1": 6, "frequency-0": 0, "frequency-1": 2}


def test_a_users_ctm_and_list_need_no_model_and_no_references(tmp_path):
    words = ["we", "met", "alexei", "navalni", "today"]
    (tmp_path / "a.ctm").write_text("".join(f"a 1 {n} 1 {w}\n" for n, w in enumerate(words)))
    (tmp_path / "names.txt").write_text("Alexei Navalny\n")
    (tmp_path / "conf.yaml").write_text("names: names.txt\nsets: {calls: {ctm: a.ctm}}")
    assert onoma("run", tmp_path / "conf.yaml", "--exp-dir", tmp_path).exit_code == 0
    assert "Alexei Navalny today" in (tmp_path / "calls/text").read_text()


@pytest.mark.parametrize(
    ("file", "content", "source"),
    [
        ("whisper/a.json", json.dumps(WHISPER), "names: names.txt"),
        ("recogs-test.txt", RECOGS, "context: slides.txt"),
    ],
    ids=["whisper", "recogs"],
)
def test_a_set_of_transcripts_is_corrected_and_scored(tmp_path, file, content, source):
    given = file.split("/")[0]
    (tmp_path / "whisper").mkdir()
    for name, text in {
        file: content,
        "names.txt": "Alexei Navalny\n",
        "slides.txt": "Our guest is Alexei Navalny. We ask Alexei Navalny about the vote.\n",
        "text": "a we met alexei navalny today\n",
        "conf.yaml": f"sets: {{calls: {{transcript: {given}, references: text, {source}}}}}",
    }.items():
        (tmp_path / name).write_text(text)
    result = onoma("run", tmp_path / "conf.yaml", "--exp-dir", tmp_path / "exp")
    assert result.exit_code == 0, result.output
    scores = results(tmp_path)["calls"]
    assert (scores["baseline"]["wer"], scores["wer"]) == (0.2, 0)


def test_a_missing_library_is_named_before_any_stage(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = run(root, "--set", "list_sizes.sizes=1", "--set", "recovery.threshold=0.6")
    assert "onoma[charts]" in result.output
    assert results(root)["talk"]["wer"] == 0


def test_a_bad_recording_is_reported_each_time_and_the_rest_go_on(root):
    shutil.copytree(root / "data/posteriors", root / "posteriors")
    (root / "posteriors/b.npz").write_bytes(b"cut short")
    for _ in range(2):
        result = run(root, "--set", f"sets.talk.posteriors={root / 'posteriors'}")
        assert result.exit_code == 1
        assert "b.npz" in result.output.splitlines()[-1]
        assert results(root)["talk"]["hits"] == 4


def test_a_missing_file_is_named_before_any_stage(root):
    before = contents(root / "exp")
    result = run(root, "--set", "sets.talk.references=absent", "--force")
    assert result.exit_code == 1
    assert result.output.endswith(
        "absent: no such file or directory (given as sets.talk.references)\n"
    )
    assert contents(root / "exp") == before


def test_a_users_files_in_the_directory_are_safe(root):
    (root / "exp/calls").mkdir()
    (root / "exp/calls/text").write_text("mine")
    added = f"sets.calls.ctm={shutil.copy(root / 'exp/talk/first-pass.ctm', root)}"
    assert "calls/text: onoma did not write it" in run(root, "--set", added).output
    (root / "exp/results.json").write_text("mine")
    assert "results.json: onoma did not write it" in run(root).output
    assert (root / "exp/results.json").read_text() == "mine"


def test_a_run_stops_rather_than_drop_an_update(root):
    (root / "today.txt").write_text("The court said Sonko will stay in prison.\n")
    model, changed = root / "exp/model", ("--set", "model.corpus.titles=false", "--stop-stage", 1)
    assert onoma("train", "--update", "--corpus", root / "today.txt", "--out", model).exit_code == 0
    before = model_contents(model)
    refused = run(root, *changed)
    assert refused.exit_code == 1
    assert "would drop the articles that `onoma train --update` added (1)" in refused.output
    assert model_contents(model) == before
    assert run(root, "--stop-stage", 1).exit_code == 0
    model.rename(root / "kept")
    assert run(root, *changed).exit_code == 0
