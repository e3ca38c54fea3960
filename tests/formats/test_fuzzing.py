"""Whatever is done to a file, its parser gives a valid result or one of our own errors."""

import contextlib
import gzip
import json
import os
import struct

import numpy as np
import pytest
from formats.kaldi_toy import LATTICE, MODEL, kaldi, write_system
from formats.test_kaldi import read
from formats.test_slf import SLF
from hypothesis import given, settings
from hypothesis import strategies as st

from onoma_kws.errors import InputError
from onoma_kws.formats.inputs import SpeechInputs
from onoma_kws.lattice.paths import best_words
from onoma_kws.speech.convert import convert

EXAMPLES = int(os.environ.get("ONOMA_FUZZ_EXAMPLES", 60))
NUMBERS = [struct.pack("<i", value) for value in (-1, 0, 1, 3, 2**31 - 1, -(2**31), 0x7FC00000)]
TEXTS = [b"", b"\n", b" ", b"-1", b"9" * 20, b"nan", b"inf", b"1e39", b",", b"_", b"0", b"3", b"[]"]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 9973),
        st.sampled_from([0, 1, 4, 30]),
        st.sampled_from(NUMBERS + TEXTS) | st.binary(max_size=4),
    ),
    min_size=1,
    max_size=3,
)
SUPERVISION = {"id": "s", "recording_id": "r", "start": 1, "duration": 2, "channel": 0}


def mutate(data, edits):
    for place, removed, added in edits:
        at = place % (len(data) + 1)
        data = data[:at] + added + data[at + removed :]
    return data


def check(path):
    with contextlib.suppress(InputError):
        for lattice in filter(None, (entry.lattice for entry in read(path))):
            assert np.all(lattice.source < lattice.target)
            assert np.isfinite(lattice.scores).all()
            assert all(each.start <= each.end for each in best_words(lattice))


def seed(kind, toy):
    if kind in ("binary", "raw", "model"):
        command = {
            "binary": "lattice-copy ark:lat.1 ark:seed",
            "raw": "lattice-copy --write-compact=false ark:lat.1 ark:seed",
            "model": "copy-transition-model ../final.mdl seed",
        }
        kaldi(command[kind], toy.parent)
        return toy.with_name("seed").read_bytes()
    texts = {"text": LATTICE, "slf": SLF, "text model": MODEL}
    return gzip.compress(LATTICE.encode(), mtime=0) if kind == "gzip" else texts[kind].encode()


@pytest.mark.parametrize("kind", ["text", "binary", "raw", "gzip", "slf", "model", "text model"])
def test_lattices_and_models(tmp_path, kind):
    toy = write_system(tmp_path)
    data, damaged = seed(kind, toy), tmp_path / "exp/final.mdl" if "model" in kind else toy

    @settings(max_examples=EXAMPLES)
    @given(EDITS)
    def fuzz(edits):
        damaged.write_bytes(mutate(data, edits))
        check(toy)

    fuzz()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.ctm", "r A 0.5 1 a 0.5\nr A 2 1 b 1\n"),
        ("in.jsonl", json.dumps(SUPERVISION | {"alignment": {"word": [["a", 1, 1, 0.5]]}})),
    ],
)
def test_transcripts(tmp_path, name, text):
    @settings(max_examples=EXAMPLES)
    @given(EDITS)
    def fuzz(edits):
        (tmp_path / name).write_bytes(mutate(text.encode(), edits))
        with contextlib.suppress(InputError):
            convert([tmp_path / name], tmp_path / "out", "ctm", SpeechInputs())
            assert "nan" not in (tmp_path / "out").read_text().split()[2:4]

    fuzz()
