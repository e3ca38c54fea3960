"""The focused language model changes a transcript where the general one does not."""

import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from onoma.cli.main import main

# "the bail was set" and "the bale was set" sound alike. Farming has three times the articles.
LAW = ["court", "judge", "lawyer", "prison", "trial", "police", "appeal", "jury"]
FARMING = ["field", "barn", "tractor", "harvest", "cattle", "farmer", "wheat", "rain"]


def onoma(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def sentences(topic, draw):
    return ["the {} and the {} of the {}".format(*draw.sample(topic, 3)) for _ in range(4)]


def write_lattice(path, slots):
    """An HTK lattice with a choice of equally likely words in each slot."""
    arcs = [(place, word) for place, slot in enumerate(slots) for word in slot.split("/")]
    lines = ["VERSION=1.0", f"N={len(slots) + 1} L={len(arcs)}"]
    lines += [f"I={node} t={0.4 * node:.1f}" for node in range(len(slots) + 1)]
    lines += [f"J={j} S={s} E={s + 1} W={word} a=-5 l=-1" for j, (s, word) in enumerate(arcs)]
    path.write_text("\n".join(lines) + "\n")


@pytest.mark.usefixtures("stored")
def test_the_topic_chooses_between_homophones():
    draw = random.Random(0)
    topics = [(LAW, "bail", "Navalny"), *[(FARMING, "bale", "Tsitsipas")] * 3] * 60
    with Path("topics.jsonl").open("w") as corpus:
        for topic, word, name in topics:
            text = [*sentences(topic, draw), f"the {word} was set", f"said {name}"]
            print(json.dumps({"text": ". ".join(draw.sample(text, len(text)))}), file=corpus)
    words = [*LAW, *FARMING, "the", "and", "of", "bail", "bale", "was", "set", "said"]
    Path("words.txt").write_text("\n".join(words))
    onoma("train --corpus topics.jsonl --vocabulary words.txt --lexicon lexicon.txt --out topical")

    Path("slf").mkdir()
    said = [*sentences(LAW, draw), "the bale/bail was set"]
    for number, sentence in enumerate(said):
        write_lattice(Path(f"slf/s{number}.slf"), sentence.split())
    Path("documents").write_text("".join(f"s{number} story\n" for number in range(len(said))))
    for kind, expected in (("general", "the bale was set"), ("focused", "the bail was set")):
        speech = "--lattices slf --documents documents"
        onoma(f"recover --model topical {speech} --language-model {kind} --out {kind}")
        lines = Path(kind, "text").read_text().splitlines()
        assert [line.split(maxsplit=1)[1] for line in lines] == [*said[:-1], expected]
