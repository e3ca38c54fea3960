"""What onoma 0.1 stored opens and is used, far from where it was made."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from onoma.cli.main import main

# It noted where its posteriors were, and they have moved.
DECODE = "--lattices decode --posteriors posteriors"

pytestmark = pytest.mark.usefixtures("stored")


def onoma(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def words(path):
    return [word for line in Path(path).read_text().splitlines() for word in line.split()[1:]]


def detections(directory):
    rows = map(json.loads, Path(directory, "detections.jsonl").read_text().splitlines())
    return sorted(
        (row["keyword"], row["recording"], row["start"]) for row in rows if row["accepted"]
    )


def test_the_model_ranks():
    Path("text").write_text("law the court said prison\nsport tennis final match\n")
    assert onoma("rank --model model --text text --top 1") == "law navalny\nsport tsitsipas\n"
    law = json.loads(onoma("rank --model model --text text --json").splitlines()[0])
    chances = [name["probability"] for name in law["names"]]
    assert chances == pytest.approx([0.436953, 1.95429e-06], rel=1e-4)  # as 0.1.0 printed


def test_the_model_focuses_as_it_did():
    Path("story.txt").write_text("The court closed. Police said Navalny will stay in prison.")
    row = onoma("focus --model model --text story.txt").splitlines()[-1].split()
    assert list(map(float, row[1:])) == pytest.approx([8, 0, 3.9, 3.8], abs=0.11)


def test_the_model_takes_new_articles():
    Path("today.txt").write_text("The police sent Sobol to prison. Lawyers for Sobol will appeal.")
    onoma("train --update --corpus today.txt --out model")
    Path("text").write_text("law police sent lawyers appeal\n")
    assert "sobol" in onoma("rank --model model --text text").split()


@pytest.mark.parametrize("options", ["", "--calibration calibration.json"])
def test_the_decode_directory_gives_the_reference(options):
    onoma(f"recover --model model {DECODE} {options} --out out")
    assert words("out/text") == words("reference.txt")


def test_the_calibrations_threshold_is_used():
    calibration = json.loads(Path("calibration.json").read_text())
    for weights in calibration["weights"].values():
        weights["threshold"] = 1.0
    Path("strict.json").write_text(json.dumps(calibration))
    onoma(f"recover --model model {DECODE} --calibration strict.json --out out")
    assert "Navalny" not in words("out/text")


def test_the_lattice_archive_holds_the_first_pass():
    onoma("convert lattices best.txt --to text")
    first_pass = Path("recovered/first-pass.ctm").read_text().splitlines()
    assert words("best.txt") == [line.split()[4] for line in first_pass]


def test_the_keyword_index_is_searched_as_it_is():
    onoma("search --keywords keywords.txt --index searched/index --out out")
    found, before = detections("out"), detections("searched")
    assert [each[:2] for each in found] == [each[:2] for each in before]
    assert [each[2] for each in found] == pytest.approx([each[2] for each in before], abs=0.2)


def test_a_command_may_run_again_into_its_old_output():
    onoma(f"recover --model model {DECODE} --out recovered")
    assert words("recovered/text") == words("reference.txt")
