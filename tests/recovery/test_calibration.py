import json
from dataclasses import replace
from pathlib import Path

import pytest

from onoma.recovery.calibration import Calibration
from onoma.recovery.options import Weights
from onoma_kws.errors import InputError
from onoma_kws.outputs import file_digest


def test_a_calibration_comes_back_as_it_was_saved(tmp_path):
    saved = replace(Calibration.shipped(), weights=Weights(threshold=0.2, word=3.0))
    saved.save(tmp_path / "c.json")
    loaded = Calibration.load(tmp_path / "c.json")
    assert (loaded.weights, loaded.confusions) == (saved.weights, saved.confusions)
    assert loaded.rounds.to_json() == saved.rounds.to_json()


@pytest.mark.parametrize("version", [2, 3])
def test_an_earlier_version_keeps_all_but_its_classifier(tmp_path, version):
    content = {
        "format_version": version,
        "weights": {"threshold": 0.4, "hit": 3.0, "word": 2.0},
        "confusions": {"letters": {"a": {"e": 7}}, "phones": {}},
        "classifier": {"first": {"members": [{"layers": []}]}},
    }
    (tmp_path / "c.json").write_text(json.dumps(content))
    loaded = Calibration.load(tmp_path / "c.json")
    assert loaded.rounds == Calibration.shipped().rounds
    assert loaded.weights == Weights(threshold=0.4, word=2.0)
    assert loaded.confusions.to_json() == content["confusions"]


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1}', '{"format_version": 9}'])
def test_a_bad_calibration_file_is_named(tmp_path, text):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(InputError, match=r"c\.json"):
        Calibration.load(tmp_path / "c.json")


def test_damaged_trees_are_refused(tmp_path):
    Calibration.shipped().save(path := tmp_path / "c.json")
    path.write_text(path.read_text().replace("leaf_value", "leaf_valve", 1))
    with pytest.raises(InputError, match="checksum"):
        Calibration.load(path)


@pytest.mark.parametrize(
    ("kind", "prefix"), [("posteriors", ""), ("words", "lattice_"), ("transcript", "transcript_")]
)
def test_version_1_gives_the_confusions_and_weights_that_were_fitted(tmp_path, kind, prefix):
    totals = {"": 5462, "lattice_": 29930, "transcript_": 110211}
    tables = {f"{each}letters": {"a": {"a": total}} for each, total in totals.items()}
    tables |= {f"{prefix}letters": {"a": {"e": 7}}, f"{prefix}phones": {"AA": {"AH": 3}}}
    weights = {"threshold": 0.6, "hit": 3.0, "first_pass_lm": 0.0, "new_lm": 1.5, "word": 1.0}
    content = {"format_version": 1, "weights": {kind: weights}, "confusions": tables}
    (path := Path(tmp_path, "c.json")).write_text(json.dumps(content))
    migrated = Calibration.load(path)
    assert migrated.weights == Weights(0.6, 0.0, 1.5, 1.0)
    assert migrated.confusions.to_json() == {
        "letters": {"a": {"e": 7}},
        "phones": {"AA": {"AH": 3}},
    }


def test_the_record_of_the_fit_is_that_of_the_shipped_files():
    root = Path(__file__).parents[2]
    record = json.loads((root / "recipes/defaults/fitted.json").read_text())
    shipped = [path for package in ("kws", "plugin") for path in (root / package).rglob("*.json")]
    digests = {(path.name, file_digest(path)) for path in shipped}
    assert len(record) == 5
    assert {(each["file"], each["sha256"]) for each in record.values()} <= digests
