"""Input past a stated limit is refused in one line, under a cap on memory and on CPU time."""

import gzip
import resource
from pathlib import Path

import pytest
from scaling import forking

MEGABYTE = 1 << 20


def cap():
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    memory = pages * resource.getpagesize() + 1000 * MEGABYTE
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def megabytes(count, unit):
    """A small gzip file that unpacks to that many megabytes."""
    return gzip.compress(unit * (MEGABYTE // len(unit))) * count


FILES = {
    "words.txt": b"the 1\n",
    "names.txt": b"Tedros\n",
    "lattice.txt": b"a\n0 1 1 0,0,1\n1\n",
    "line.gz": megabytes(4000, b"word "),
    "folder/article.txt.gz": megabytes(4000, b"a long story " * 80 + b"\n"),
    "conf.yaml.gz": megabytes(4000, b"# a remark\n"),
    "ids.txt": b"the 4000000000\n",
    "late.ctm": b"a 1 1e12 1 the\n",
}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --corpus line.gz --vocabulary words.txt --out out", "a line of over"),
        ("recover --ctm line.gz --names names.txt --out out", "a transcript of over"),
        ("train --corpus folder --vocabulary words.txt --out out", "over 20,000,000 characters"),
        ("run conf.yaml.gz --exp-dir out", "over 1,000,000 characters"),
        ("convert lattice.txt out --to text --words ids.txt", "over the limit of 20,000,000"),
        ("recover --ctm late.ctm --names names.txt --out out", "must be 0 to 10000000 s"),
    ],
)
def test_refused_quickly(tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    for name, content in FILES.items():
        Path(name).write_bytes(content)
    [(status, last_line)] = forking.run(command.split(), cap)
    assert status == 1
    assert message in last_line
