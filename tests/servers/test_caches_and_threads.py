"""Unwritable and damaged caches, and threads.

File modes do not bind root, so a directory is made unwritable by putting a file in its place.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from threadpoolctl import threadpool_info, threadpool_limits

import onoma
import onoma_kws
from onoma.cli.main import main
from onoma.model.store import read_parts
from onoma_kws.pronounce import Pronouncer

RANK = ["rank", "--model", "model", "--text", "reference.txt", "--top", "1"]
RANKED = "monday navalny\ntuesday tsitsipas\n"
TRAIN = "train --corpus news.jsonl --vocabulary vocabulary.txt --lexicon lexicon.txt"

pytestmark = pytest.mark.usefixtures("stored")


def python(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    done = subprocess.run(
        [sys.executable, *arguments], env=inherited | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def truncate(paths):
    paths = list(paths)
    assert paths
    for path in paths:
        os.truncate(path, path.stat().st_size // 2)


def train_and_say(out):
    arguments = [*TRAIN.split(), "--ranker", "frequency", "--out", out]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    pronouncer = Pronouncer.load(read_parts(Path(out))["sounds"] / "pronouncer")
    return [pronouncer.phones[each] for each in pronouncer.pronounce(["tests"], 1).phones[0]]


def test_neither_the_install_nor_the_home_is_writable(tmp_path):
    install, home = tmp_path / "install", tmp_path / "home"
    for package in (onoma, onoma_kws):
        source, no_cache = Path(package.__file__).parent, shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, install / package.__name__, ignore=no_cache)
    for path in [home, *(each.with_name("__pycache__") for each in install.rglob("*.py"))]:
        path.touch()
    done = python("-m", "onoma", *RANK, PYTHONPATH=str(install), HOME=str(home))
    assert done.stdout == RANKED
    assert done.stderr.count("XDG_CACHE_HOME") == 1


def test_a_truncated_kernel_cache_is_rebuilt(tmp_path):
    cache = tmp_path / "numba"
    python("-m", "onoma", *RANK, NUMBA_CACHE_DIR=str(cache))
    indexes = sorted(cache.rglob("*.nbi"))
    truncate(indexes[::2])
    truncate(cache.rglob("*.nbc"))
    assert python("-m", "onoma", *RANK, NUMBA_CACHE_DIR=str(cache)).stdout == RANKED
    log = python("-m", "onoma", *RANK, NUMBA_CACHE_DIR=str(cache), NUMBA_DEBUG_CACHE="1").stdout
    assert log.count("data loaded") >= len(indexes)
    assert "saved" not in log


def test_a_kernel_is_compiled_again_when_one_that_it_calls_changes(tmp_path):
    start = "from onoma_kws.runtime.kernels import kernel\n"
    Path("outer.py").write_text(f"{start}from inner import f\n@kernel\ndef g(): return f() + 1\n")
    for value in (1, 20):
        Path("inner.py").write_text(f"{start}@kernel\ndef f(): return {value}\n")
        done = python("-c", "import outer; print(outer.g())", NUMBA_CACHE_DIR=str(tmp_path))
        assert int(done.stdout) == value + 1


def test_the_g2p_cache_is_done_without(tmp_path, monkeypatch, caplog):
    (tmp_path / "cache").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert train_and_say("new") == ["T", "EH", "S", "T", "S"]
    assert "XDG_CACHE_HOME" in caplog.text


def test_each_truncated_file_of_the_g2p_cache_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    said = train_and_say("first")
    whole = {path: path.read_bytes() for path in tmp_path.glob("cache/onoma/*/**/[!.]*.*")}
    assert len(whole) > 10
    for path in whole:
        truncate([path])
        Pronouncer.from_lexicon(Path("lexicon.txt"))
        assert path.read_bytes() == whole[path]
    truncate(whole)
    assert train_and_say("second") == said


def test_importing_changes_no_setting_and_a_command_has_one_thread():
    code = f"""
import os
before = dict(os.environ)
import onoma.cli.main, onoma_kws.threads
assert os.environ == before
onoma.cli.main.main({RANK}, standalone_mode=False)
assert os.environ["OMP_NUM_THREADS"] == "2"
import threadpoolctl
print({{each["num_threads"] for each in threadpoolctl.threadpool_info()}})
"""
    assert python("-c", code, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="2").stdout.endswith(
        "{1}\n"
    )


def test_a_host_gets_its_threads_back(monkeypatch):
    import torch

    from onoma.batch.rank import NameRanker

    def threads():
        return {torch.get_num_threads(), *(each["num_threads"] for each in threadpool_info())}

    during = []
    monkeypatch.setattr(NameRanker, "rank", lambda *_: during.append(threads()) or [])
    CliRunner().invoke(main, RANK)  # loads every library
    with threadpool_limits(2):
        before = threads()
        CliRunner().invoke(main, RANK, catch_exceptions=False)
        assert (during[-1], threads()) == ({1}, before)
