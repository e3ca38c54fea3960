import gzip
import json
import lzma
import shutil
import subprocess

import pytest
from doc_pages import ROOT, code_blocks, run_page
from formats.kaldi_toy import kaldi, write_system
from formats.test_slf import SLF

from onoma_kws.formats.symbols import read_symbols

STEP = ROOT / "recipes/kaldi/recover_names.sh"
RECIPE = ["data/test", "data/lang", "exp/tri1/decode"]
AWKWARD = "JOBS & Zoë's $names(1).txt"


def lay_out_recipe(shared_data, root):
    system, decode = shared_data / "formats/kaldi-filipino-weather", root / "exp/tri1/decode"
    for folder in (decode, root / "data/test"):
        folder.mkdir(parents=True)
    (root / "data/lang").symlink_to(system / "data/lang")
    (root / "exp/tri1/graph").symlink_to(system / "exp/tri1/graph")
    model = lzma.decompress((system / "exp/tri1/final.mdl.xz").read_bytes())
    (root / "exp/tri1/final.mdl").write_bytes(model)
    shutil.copyfile(system / "exp/tri1/decode/lat.1.gz", decode / "lat.1.gz")
    keys = kaldi(
        "lattice-best-path 'ark:gunzip -c exp/tri1/decode/lat.1.gz|' ark,t:- | cut -d' ' -f1",
        root,
    ).split()
    (root / "data/test/utt2spk").write_text("".join(f"{key} ann\n" for key in keys))
    return keys


def test_kaldi_page(shared_data, tmp_path):
    keys = lay_out_recipe(shared_data, tmp_path)
    run_page("kaldi.md", tmp_path, ONOMA=ROOT)

    out = tmp_path / "exp/tri1/decode_names"
    words, old = read_symbols(out / "words.txt"), read_symbols(tmp_path / "data/lang/words.txt")
    assert words[: len(old)] == old
    printed = kaldi("lattice-best-path --acoustic-scale=0.1 'ark:gunzip -c lat.1.gz|' ark,t:-", out)
    best = {
        key: [words[int(each)] for each in ids]
        for key, *ids in map(str.split, printed.splitlines())
    }
    assert best == {
        key: said for key, *said in map(str.split, (out / "text").read_text().splitlines())
    }
    assert list(best) == keys
    assert len(kaldi("lattice-to-ctm-conf 'ark:gunzip -c lat.gz|' -", tmp_path).splitlines()) > 50


def test_the_step_hands_its_jobs_to_a_queue_command(tmp_path):
    queue = tmp_path / "queue.sh"
    queue.write_text(
        '#!/bin/sh\necho "$@" > called\nmkdir -p out/log\necho full > out/log/recover.1.log\n'
    )
    queue.chmod(0o755)
    arguments = [
        "--nj",
        "3",
        "--cmd",
        f"{queue} --mem 2G",
        "--names",
        "n",
        "data",
        "lang",
        "decode",
        "out",
    ]
    done = subprocess.run([STEP, *arguments], cwd=tmp_path, capture_output=True, text=True)
    called = (tmp_path / "called").read_text()
    assert called.startswith("--mem 2G JOB=1:3 out/log/recover.JOB.log onoma recover")
    assert "--share JOB/3" in called
    assert (done.returncode, done.stderr.strip()) == (1, f"{STEP}: job 1 failed: full")


def test_the_step_under_run_pl(shared_data, tmp_path):
    if not shutil.which("run.pl"):
        pytest.skip("run.pl is not on PATH: it is in Kaldi's egs/wsj/s5/utils")
    lay_out_recipe(shared_data, tmp_path)
    (tmp_path / AWKWARD).write_text("Kalabarzon\nMimaropah\nZambalez\n")
    for out, queue in (("here", []), ("queued", ["--cmd", "run.pl --mem 2G"])):
        command = [STEP, "--nj", "2", *queue, "--names", AWKWARD]
        subprocess.run([*command, *RECIPE, out], cwd=tmp_path, check=True)
    here, queued = ((tmp_path / out / "hits.jsonl").read_text() for out in ("here", "queued"))
    assert '"accepted": true' in queued
    assert queued == here


def test_a_queue_that_joins_its_arguments_gets_each_path_whole(tmp_path):
    queue = tmp_path / "queue.sh"
    queue.write_text("#!/bin/bash\nshift 4\nbash -c \"printf '%s\\n' ${*//JOB/1}\" > called\n")
    queue.chmod(0o755)
    command = [STEP, "--cmd", queue, "--names", AWKWARD, *RECIPE]
    subprocess.run([*command, "out"], cwd=tmp_path, capture_output=True)
    assert AWKWARD in (tmp_path / "called").read_text().splitlines()
    refused = subprocess.run([*command, "my out"], cwd=tmp_path, capture_output=True, text=True)
    assert "cannot log to my out" in refused.stderr


def test_formats_page(tmp_path):
    (tmp_path / "lattices").mkdir()
    (tmp_path / "lattices/u1.lat").write_text(SLF)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/transcript.ctm").write_text("call A 0 1 NextEra\ncall A 1 1 Energy\n")
    assert run_page("formats.md", tmp_path) == "u1 'em\n"
    supervision = json.loads(gzip.decompress((tmp_path / "supervisions.jsonl.gz").read_bytes()))
    assert supervision["text"] == "NextEra Energy"


def test_reading_lattices_from_python(tmp_path, monkeypatch, capsys):
    write_system(tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(*code_blocks("python.md#reading-lattices", "python"), {})
    assert capsys.readouterr().out == "u1 ['AB']\n"
