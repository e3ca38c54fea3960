import pytest
from first_pass.toy_speech import LETTERS
from stages.toy_experiment import onoma, write_data

from onoma import Recoverer


@pytest.fixture(scope="session")
def recoverer():
    return Recoverer(tokens=LETTERS.symbols, frame_shift=0.04)


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A model of articles about Ghebreyesus, Navalny and Tsitsipas."""
    home = write_data(tmp_path_factory.mktemp("toy")).parent
    text = "--corpus", home / "news.jsonl", "--vocabulary", home / "words.txt"
    assert onoma("train", *text, "--out", home / "model").exit_code == 0
    return home / "model"
