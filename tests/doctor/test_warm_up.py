import os
import subprocess
import sys

from click.testing import CliRunner

from onoma.cli.main import main

SLOW_TO_IMPORT = {"torch", "k2", "lightgbm", "wordfreq", "simplemma", "pydantic", "scipy.sparse"}


def test_after_warming_a_recovery_compiles_nothing_and_imports_little(tmp_path):
    assert CliRunner().invoke(main, ["doctor", "--warm"], catch_exceptions=False).exit_code == 0
    (tmp_path / "talk.txt").write_text("They asked luca shenko about the 2020 vote, then left.\n")
    (tmp_path / "names.txt").write_text("Alexander Lukashenko\nTsikhanouskaya\n")
    recover = "-X importtime -m onoma recover --transcript talk.txt --names names.txt --out out"
    done = subprocess.run(
        [sys.executable, *recover.split()],
        cwd=tmp_path,
        env=os.environ | {"NUMBA_DEBUG_CACHE": "1"},
        capture_output=True,
        text=True,
    )
    assert "asked Lukashenko about" in (tmp_path / "out/transcripts/talk.txt").read_text()
    assert "data loaded" in done.stdout
    assert "saved" not in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & SLOW_TO_IMPORT
