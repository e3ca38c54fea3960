"""What earlier releases stored opens and is used, far from where it was made."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from onoma.cli.main import main

# 0.1 noted where its posteriors were, and they have moved.
DECODE = {"0.1": "--lattices decode --posteriors posteriors", "0.2": "--lattices decode"}
PRIORS = {"0.1": [0.436953, 1.95429e-06], "0.2": [0.930491, 1.83890e-06]}  # as each printed them

only_second = pytest.mark.parametrize("stored", ["0.2"], indirect=True)


@pytest.fixture
def release(request, stored):
    return request.node.callspec.params["stored"]


def pytest_generate_tests(metafunc):
    if "release" in metafunc.fixturenames:
        metafunc.parametrize("stored", list(DECODE), indirect=True)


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


def test_the_model_ranks(release):
    Path("text").write_text("law the court said prison\nsport tennis final match\n")
    assert onoma("rank --model model --text text --top 1") == "law navalny\nsport tsitsipas\n"
    law = json.loads(onoma("rank --model model --text text --json").splitlines()[0])
    chances = [name["probability"] for name in law["names"]]
    assert chances == pytest.approx(PRIORS[release], rel=1e-4)


def test_the_model_focuses_as_it_did(release):
    Path("story.txt").write_text("The court closed. Police said Navalny will stay in prison.")
    row = onoma("focus --model model --text story.txt").splitlines()[-1].split()
    assert list(map(float, row[1:])) == pytest.approx([8, 0, 3.9, 3.8], abs=0.11)


def test_the_model_takes_new_articles(release):
    Path("today.txt").write_text("The police sent Sobol to prison. Lawyers for Sobol will appeal.")
    if release == "0.1":
        onoma("outputs adopt train " + " ".join(map(str, Path("model").glob("[!.]*"))))
    onoma("train --update --corpus today.txt --out model")
    Path("text").write_text("law police sent lawyers appeal\n")
    assert "sobol" in onoma("rank --model model --text text").split()


@pytest.mark.parametrize("options", ["", "--calibration calibration.json"])
def test_the_decode_directory_gives_the_reference(release, options):
    onoma(f"recover --model model {DECODE[release]} {options} --out out")
    assert words("out/text") == words("reference.txt")


def test_the_calibrations_threshold_is_used(release):
    calibration = json.loads(Path("calibration.json").read_text())
    for weights in (
        calibration["weights"].values() if release == "0.1" else [calibration["weights"]]
    ):
        weights["threshold"] = 1.0
    Path("strict.json").write_text(json.dumps(calibration))
    onoma(f"recover --model model {DECODE[release]} --calibration strict.json --out out")
    assert "Navalny" not in words("out/text")


def test_the_lattice_archive_holds_the_first_pass(release):
    onoma("convert lattices best.txt --to text")
    first_pass = Path("recovered/first-pass.ctm").read_text().splitlines()
    assert words("best.txt") == [line.split()[4] for line in first_pass]


def test_the_keyword_index_is_searched_as_it_is(release):
    onoma("search --keywords keywords.txt --index searched/index --out out")
    found, before = detections("out"), detections("searched")
    assert [each[:2] for each in found] == [each[:2] for each in before]
    assert [each[2] for each in found] == pytest.approx([each[2] for each in before], abs=0.2)


@only_second
def test_a_command_may_run_again_into_its_old_output(stored):
    onoma("recover --model model --lattices decode --out recovered")
    assert words("recovered/text") == words("reference.txt")


def test_an_output_of_the_first_release_is_replaced_only_once_adopted(stored):
    recover = f"recover --model model {DECODE['0.1']} --out recovered"
    assert "will not replace" in CliRunner().invoke(main, recover.split()).output
    onoma("outputs adopt recover " + " ".join(map(str, Path("recovered").glob("[!.]*"))))
    onoma(recover)
    assert words("recovered/text") == words("reference.txt")


@only_second
def test_the_marked_changes_are_obeyed(stored):
    onoma("recover --names names.txt --transcript talk.txt --corrections marked.tsv --out out")
    assert Path("out/transcripts/talk.txt").read_text().splitlines() == [
        "They asked about Navalny, then left.",  # right
        "In tennis, Tsitsipaz won the match.",  # wrong
        "The minister met Lukashenka in the capital.",  # retyped
    ]
