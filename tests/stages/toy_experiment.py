"""A small experiment that goes through every stage, and the means to compare two runs of it."""

import importlib.util
import json
import random
import zlib

from click.testing import CliRunner
from first_pass.toy_speech import LETTERS, posteriors

from onoma.cli.main import main
from onoma.model.store import read_parts
from onoma_kws.formats.posteriors import write_posteriors
from onoma_kws.formats.tokens import write_tokens

HAS_K2 = importlib.util.find_spec("k2") is not None
TOPICS = {
    "Ghebreyesus": ["virus", "doctors", "vaccine", "hospital", "patients", "fever"],
    "Navalny": ["prison", "court", "protest", "police", "election", "lawyers"],
    "Tsitsipas": ["tennis", "match", "final", "champion", "season", "players"],
}
FRAMES = ["the {} said {name} spoke about the {}", "after the {} they asked {name} about the {}"]
CONFIG = f"""\
vocabulary: words.txt
model: {{text: news.jsonl}}
lang: {{text: {"news.jsonl" if HAS_K2 else "null"}}}
acoustics: {{tokens: tokens.txt}}
sets:
  talk: {{posteriors: posteriors, segments: segments, references: references}}
"""


def sentence(name, draw):
    return draw.choice(FRAMES).format(*draw.sample(TOPICS[name], 2), name=name)


def write_data(directory):
    """Each of three recordings says one name twice. Returns the configuration's path."""
    draw = random.Random(0)
    articles = [". ".join(sentence(name, draw) for _ in range(4)) for name in list(TOPICS) * 20]
    words = {word for text in articles for word in text.replace(".", "").split() if word.islower()}
    segments, references = [], []
    for recording, name in zip("abc", TOPICS, strict=True):
        said, stored = [sentence(name, draw) for _ in range(2)], []
        for number, text in enumerate(said):
            letters = text.upper().replace(" ", "|") + "|"
            stored.append(
                (f"{recording}{number}", posteriors(" _ ".join(letters), LETTERS).log_probs)
            )
            start, seconds = 10 * number, 0.04 * len(stored[-1][1])
            segments.append(f"{recording}{number} {recording} {start} {start + seconds:.2f}")
        write_posteriors(directory / "posteriors" / f"{recording}.npz", stored)
        references.append(" ".join([recording, *said]))
    write_tokens(directory / "tokens.txt", LETTERS)
    for file, lines in {
        "news.jsonl": [json.dumps({"text": text}) for text in articles],
        "words.txt": sorted(words),
        "segments": segments,
        "references": references,
        "conf.yaml": [CONFIG],
    }.items():
        (directory / file).write_text("".join(f"{line}\n" for line in lines))
    return directory / "conf.yaml"


def onoma(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def digests(directory):
    files = (path for path in sorted(directory.rglob("*")) if path.is_file())
    return {
        str(path.relative_to(directory)): zlib.crc32(path.read_bytes())
        for path in files
        if not path.name.startswith(".onoma-")
    }


def model_contents(directory):
    return {part: digests(path) for part, path in read_parts(directory).items()}


def contents(directory):
    """Every file of an experiment, hidden ones included, but for its records of time."""
    skipped = (".stages/", "times.json", "model/")
    files = {
        name: each for name, each in digests(directory).items() if not name.startswith(skipped)
    }
    return files | model_contents(directory / "model")
