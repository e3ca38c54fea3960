"""Every occurrence-scored report of KWSEval whose inputs come with the evaluation data."""

import json
import re

import pytest
from click.testing import CliRunner

from onoma.cli.main import main

CHARACTERS, NOT_ASCII = ["--split-characters", "all"], ["--split-characters", "non-ascii"]
REPORTS = {
    "res_test2a": ["--source", "BNEWS", "--source", "CTS"],
    **{f"res_test2{end}": ["--by", "Characters"] for end in ("b", "b.518", "c", "c.518")},
    "res_test6a": [],
    "res_test7a": [],
    "res_test7b": CHARACTERS,
    "res_test7c": NOT_ASCII,
    "res_test7d": [*CHARACTERS, "--split-hyphens"],
    "res_test7e": [*NOT_ASCII, "--split-hyphens"],
}
FILES = {"-e": "--ecf", "-r": "--rttm", "-s": "--kwslist", "-t": "--kwlist"}
SUMMARY = {
    "#Keyword": "keywords",
    "#Targ": "targets",
    "#Sys": "detections",
    "#CorDet": "correct",
    "#FA": "false_alarms",
    "#Miss": "misses",
    "PFA": "p_false_alarm",
    "PMiss": "p_miss",
    "TWV": "atwv",
}
BLOCK = ["targets", "correct", "false_alarms", "misses", "twv", "p_false_alarm", "p_miss"]


def cells(line):
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def inputs(report):
    return re.findall(r"(-[erst]) \.\./common/(\S+)", report.read_text("utf-8").splitlines()[0])


def check(ours, printed):
    if printed in ("NA", "NaN"):
        assert ours is None
    else:
        assert f"{ours:.{len(printed.partition('.')[2])}f}" == printed


def test_no_report_is_left_out(shared_data):
    folder = shared_data / "formats/nist-kws"
    assert set(REPORTS) == {
        report.stem
        for report in folder.glob("res_*")
        if "Occurrence Alignment" in report.read_text("utf-8")
        and all((folder / name).exists() for _, name in inputs(report))
    }


@pytest.mark.parametrize("name", REPORTS)
def test_report(shared_data, name):
    report = shared_data / "formats/nist-kws" / f"{name}.txt"
    files = [f"{FILES[flag]}={report.with_name(file)}" for flag, file in inputs(report)]
    run = CliRunner().invoke(main, ["score-kws", *files, *REPORTS[name], "--json"])
    result, lines = json.loads(run.stdout), report.read_text("utf-8").splitlines()

    top = next(index for index, line in enumerate(lines) if "#CorDet" in line)
    header = cells(lines[top])
    rows = [cells(line) for line in lines[top + 2 : top + 4] if line.startswith("|")]
    assert rows
    for row in rows:
        ours = result["groups"][row[0].removeprefix("Characters-")] if "-" in row[0] else result
        for column, key in SUMMARY.items():
            if column in header:
                check(ours[key], row[header.index(column)])
        check(ours["mtwv"], row[-2])
        check(ours["mtwv_threshold"], row[-1])

    blocks = [cells(line) for line in lines if re.search(r"(TERM|TEST)-\d", line)]
    assert blocks
    for keyword, _, *row in blocks:
        ours = result["by_keyword"][keyword.split()[-1]]
        if not row[0]:
            assert ours["targets"] == 0
            continue
        for key, printed in zip(BLOCK, row, strict=False):
            check(ours[key], printed)
