import pytest
from stages.toy_experiment import onoma, write_data


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """The toy experiment's data, with a model trained on its articles."""
    directory = write_data(tmp_path_factory.mktemp("toy")).parent
    corpus, words = directory / "news.jsonl", directory / "words.txt"
    trained = onoma(
        "train", "--corpus", corpus, "--vocabulary", words, "--out", directory / "model"
    )
    assert trained.exit_code == 0, trained.output
    return directory
