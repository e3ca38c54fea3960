import pytest
from first_pass.toy_speech import LETTERS, PIECES, make_lang

from onoma_kws.formats.tokens import write_tokens


@pytest.fixture(scope="session")
def k2():
    return pytest.importorskip("k2")


@pytest.fixture(scope="session")
def piece_lang(k2, tmp_path_factory):
    return make_lang(tmp_path_factory.mktemp("pieces"), PIECES)


@pytest.fixture(scope="session")
def letter_lang(k2, tmp_path_factory):
    return make_lang(tmp_path_factory.mktemp("letters"), LETTERS)


@pytest.fixture(scope="session")
def tone_model(tmp_path_factory):
    from first_pass.tone_model import export_torchscript

    directory = tmp_path_factory.mktemp("tones")
    write_tokens(directory / "tokens.txt", LETTERS)
    return export_torchscript(directory / "model.pt")
