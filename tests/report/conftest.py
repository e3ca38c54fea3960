import json

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from topical_corpus import corpus_of, topic_words, topical_articles

from onoma.cli.main import main
from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.training import train_focusing
from onoma.model.experiment import Experiment, ExperimentSet
from onoma.model.store import revise

MARKUP = '</script><img src=x onerror="document.title=1">'
HEARD = {
    "one": "they met luka shen koh in the city of who hand " + " ".join(topic_words(0)[:8]),
    "two": "we saw the astra zen ecka plant a<b>c " + " ".join(topic_words(1)[:8]),
}
SAID = {
    "one": "they met Lukashenko in the city of Wuhan " + " ".join(topic_words(0)[:8]),
    "two": "we saw the astra zen ecka plant a<b>c " + " ".join(topic_words(1)[:8]),
}
NAMES = {"one": [2, 7], "two": []}


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="session")
def experiment(tmp_path_factory):
    """A real recovery with one hit, one miss and one false alarm, with and without references."""
    root = tmp_path_factory.mktemp("experiment")
    files = {
        "heard.ctm": [
            f"{id} 1 {index / 2} 0.45 {word} 0.5"
            for id, text in HEARD.items()
            for index, word in enumerate(text.split())
        ],
        "stories.jsonl": [
            json.dumps({"id": id, "title": f"{id} {MARKUP}", "words": words, "names": NAMES[id]})
            for id, words in SAID.items()
        ],
        "names.txt": ["Lukashénko", "AstraZeneca"],
        "words.txt": " ".join(HEARD.values()).split(),
    }
    for name, lines in files.items():
        (root / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    # While word k is said, the recording is a tone of 200 (k + 1) Hz.
    seconds = np.arange(80_000) / 8000
    tones = np.sin(2 * np.pi * 200 * (seconds // 0.5 + 1) * seconds) / 2
    soundfile.write(root / "one.wav", np.stack([tones, tones], axis=1), 8000)
    with revise(root / "model") as revision:
        options = FocusingOptions(units=20, dimensions=64)
        train_focusing(corpus_of(topical_articles()), options, revision.new_part("lm"))
    inputs = ["--ctm", root / "heard.ctm", "--names", root / "names.txt", "--threshold", 0.1]
    run("recover", *inputs, "--out", root / "test")
    sets = {
        "new": ExperimentSet(root / "test"),
        "test": ExperimentSet(
            root / "test", root / "stories.jsonl", audio={"one": root / "one.wav"}
        ),
    }
    Experiment(root, root / "model", root / "words.txt", sets).save()
    rows = [{"n": n, "f1": f1, "f1_95": [f1 - 0.1, f1 + 0.1]} for n, f1 in ((8, 0.2), (64, 0.5))]
    (root / "results.json").write_text(json.dumps({"test": {"f1_against_n": {MARKUP: rows}}}))
    return root
