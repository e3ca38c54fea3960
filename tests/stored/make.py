"""Store what the installed onoma makes of a toy corpus. Usage: python make.py OUT.tar.xz

onoma-0.1.tar.xz was made by commit 55c6405, and onoma-0.2.tar.xz by 862d85a. Neither is ever made
again: each release adds an archive of its own.
"""

import json
import os
import random
import string
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

# AX is not among CMU's phones, so the stored pronouncer is of these words alone, and is small.
LEXICON = """\
the DH AX, court K AO R T, said S EH D, naval N EY V AX L, knee N IY, will W IH L, stay S T EY,
in IH N, prison P R IH Z AX N, lawyers L AO Y ER Z, for F AO R, appeal AX P IY L,
police P AX L IY S, closed K L OW Z D, as AE Z, was W AA Z, sent S EH N T, to T UW,
tennis T EH N IH S, won W AH N, match M AE CH, final F AY N AX L, test T EH S T, sits S IH T S,
a AX, pass P AE S, Navalny N AX V AA L N IY, Tsitsipas S IH T S IH P AA S"""
STORIES = {
    "Navalny": [
        "the court said {} will stay in prison",
        "lawyers for {} will appeal",
        "police closed the court as {} was sent to prison",
        "a naval court closed",
    ],
    "Tsitsipas": [
        "in tennis {} won the match",
        "the final will test {}",
        "a knee test said {} will stay in the final",
        "the match sits in a pass",
    ],
}
TOKENS = ["<blk>", "|", *string.ascii_uppercase]
MISHEARD = {"Navalny": "naval knee", "Tsitsipas": "sits a pass"}
COMMANDS = """\
train --corpus news.jsonl --vocabulary vocabulary.txt --lexicon lexicon.txt --out model
lang --tokens tokens.txt --corpus news.jsonl --vocabulary vocabulary.txt --out lang
decode --posteriors posteriors --segments segments --lang-dir lang --frame-shift 0.04 --out decode
convert decode lattices --to onoma
calibrate --model model --lattices decode --reference reference.txt --out calibration.json
search --keywords keywords.txt --lattices decode --lexicon lexicon.txt --out searched
recover --model model --lattices decode --out recovered
recover --names names.txt --transcript talk.txt --out reviewed"""
TALK = """\
They asked about Navalnee, then left.
In tennis, Tsitsipaz won the match.
The minister met Lukashenco in the capital.
"""
VERDICTS = {"Navalnee,": "right", "Tsitsipaz": "wrong", "Lukashenco": "Lukashenka"}


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def spoken(text, noise):
    """Posteriors in the stored form, [frame, token]: each letter, then a blank."""
    path = [each for letter in text.upper().replace(" ", "|") for each in (TOKENS.index(letter), 0)]
    costs = noise.integers(56, 120, (len(path), len(TOKENS)), np.uint8)
    costs[np.arange(len(path)), path] = 0
    return costs


def write_inputs():
    draw, noise = random.Random(0), np.random.default_rng(0)
    entries = [entry.strip() for entry in LEXICON.split(",")]
    articles = [
        {"text": ". ".join(draw.sample(sentences, 3)).replace("{}", name), "date": "2021-02-02"}
        for name, sentences in list(STORIES.items()) * 12
    ]
    write("lexicon.txt", entries)
    write("vocabulary.txt", [entry.split()[0] for entry in entries if entry[0].islower()])
    write("news.jsonl", map(json.dumps, articles))
    write("tokens.txt", [f"{token} {index}" for index, token in enumerate(TOKENS)])
    write("keywords.txt", [*STORIES, "prison"])
    Path("posteriors").mkdir()
    segments, references, ctm = [], [], []
    for day, (name, sentences) in zip(("monday", "tuesday"), STORIES.items(), strict=True):
        said = {f"{day}-{number}": each.format(name) for number, each in enumerate(sentences)}
        frames = {key: spoken(text, noise) for key, text in said.items()}
        np.savez(f"posteriors/{day}.npz", **frames)
        for number, (key, rows) in enumerate(frames.items()):
            segments.append(f"{key} {day} {10 * number} {10 * number + 0.04 * len(rows):.2f}")
        references.append(" ".join([day, *said.values()]))
        for place, word in enumerate(sentences[0].format(MISHEARD[name]).split()):
            confidence = 0.4 if word in MISHEARD[name].split() else 0.98
            ctm.append(f"{day} 1 {0.3 * place:.1f} 0.3 {word} {confidence}")
    write("segments", segments)
    write("reference.txt", references)
    write("heard.ctm", ctm)
    write("names.txt", [*STORIES, "Lukashenko"])
    write("talk.txt", TALK.splitlines())


def mark_changes():
    """Write marked.tsv as an editor would: the changes, each with a verdict."""
    header, *rows = (
        line.split("\t") for line in Path("reviewed/changes.tsv").read_text("utf-8").splitlines()
    )
    for row in rows:
        row[header.index("verdict")] = VERDICTS[row[header.index("old")]]
    write("marked.tsv", map("\t".join, [header, *rows]))


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith(".pt") else member  # the lang dir's graphs need k2


if __name__ == "__main__":
    out = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        write_inputs()
        for command in COMMANDS.splitlines():
            subprocess.run([sys.executable, "-m", "onoma", *command.split()], check=True)
        mark_changes()
        with tarfile.open(out, "w:xz") as archive:
            archive.add(".", filter=anonymous)
