"""WER against sclite itself."""

import random
import re
import shutil
import subprocess

import pytest

from onoma.scoring import networks
from onoma.scoring.files import score_files
from onoma_kws.errors import InputError

KEYS = ("words", "substitutions", "deletions", "insertions")


def sclite(stm, ctm):
    if not (shutil.which("sclite") or shutil.which("sctk")):
        pytest.skip("sclite (Debian's sctk) is not on PATH")
    program = ["sclite"] if shutil.which("sclite") else ["sctk", "sclite"]
    arguments = ["-r", stm, "stm", "-h", ctm, "ctm", "-o", "rsum", "stdout"]
    printed = subprocess.run(program + arguments, capture_output=True, text=True, check=True).stdout
    _, words, _, *edits = map(int, re.findall(r"\d+", re.search(r"\| Sum .*", printed)[0])[:6])
    return [words, *edits]


def ours(stm, ctm):
    result = score_files(stm, ctm, None)
    return [result[key] for key in KEYS]


def write(directory, stm, ctm):
    (directory / "ref.stm").write_text("".join(f"{line}\n" for line in stm))
    (directory / "hyp.ctm").write_text("".join(f"{line}\n" for line in ctm))
    return directory / "ref.stm", directory / "hyp.ctm"


def timed(text):
    return [f"r 1 {index} 0.5 {word}" for index, word in enumerate(text.split())]


@pytest.mark.parametrize(
    ("stm", "ctm"),
    [
        ("lvc_ref", "lvc_hyp"),
        ("lvc_ref", "lvc_hypc"),
        ("lvc_refe", "lvc_hyp"),
        ("lvc_refm", "lvc_hypm"),
        ("lvc_refr", "lvc_hypr"),
        ("test.cantonese", "test.cantonese"),
    ],
)
def test_nists_own_files(shared_data, stm, ctm):
    folder = shared_data / "formats/nist-ctm-stm"
    files = folder / f"{stm}.stm", folder / f"{ctm}.ctm"
    assert ours(*files) == sclite(*files)


def test_random_turns_full_of_ties(tmp_path):
    draw = random.Random(0)
    tokens = [*"abcde", "{ a / b c }", "{ d / @ }", "{ e / { a / c } b }"]
    stm = [
        f"r 1 s {10 * turn} {10 * turn + 8} {' '.join(draw.choices(tokens, k=draw.randrange(9)))}"
        for turn in range(300)
    ]
    ctm = [f"r 1 {t} 0.5 {draw.choice('abcde')}" for t in range(3010) if draw.random() < 0.5]
    files = write(tmp_path, stm, ctm)
    assert ours(*files) == sclite(*files)


def test_its_weights_prefer_matches_to_the_fewest_edits(tmp_path):
    # Five substitutions cost 20; three deletions and three insertions cost 18.
    files = write(tmp_path, ["r 1 s 0 9 a b c d e"], timed("d e x y z"))
    assert ours(*files) == [5, 0, 3, 3]


def test_a_turn_too_long_for_the_table_is_aligned_with_unit_costs(tmp_path, monkeypatch):
    monkeypatch.setattr(networks, "MAX_CELLS", 10)
    files = write(tmp_path, ["r 1 s 0 9 a { b / q } { @ / r } c d e"], timed("d e x y z"))
    assert ours(*files) == [5, 5, 0, 0]


def test_names_are_judged_on_the_chosen_alternative(tmp_path):
    stm = [
        "r A s 0 2 { Zhao / Chao } met",
        "r A s 2 3 IGNORE_TIME_SEGMENT_IN_SCORING",
        "r A s 3 5 Li",
    ]
    result = score_files(*write(tmp_path, stm, timed("chao met zzz Lee")), ["met"])
    assert [result[key] for key in ("names", "hits", "false_alarms", "name_errors")] == [2, 1, 1, 1]


def test_an_unclosed_brace_is_named(tmp_path):
    with pytest.raises(InputError, match=r"ref.stm: bad alternatives .* at 4 s"):
        ours(*write(tmp_path, ["r 1 s 4 9 { a / b"], timed("a")))
