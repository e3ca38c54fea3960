import pytest

from onoma.recovery.options import Sources
from onoma.recovery.recoverer import Recoverer
from onoma_kws.speech.sources import open_speech

FILLER = "thank you and good morning everyone we had a strong quarter with growth in all markets"


@pytest.fixture(scope="module")
def recoverer(tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "names.txt"
    path.write_text("Cytiva\nGulf Power\nR&D\nZimmer Biomet\n")
    return Recoverer(Sources(names=path))


def recover(recoverer, tmp_path, text):
    """A word that ends in ? is a doubtful one. Each lasts 70 ms a letter."""
    lines, start = [], 0.0
    for word in text.split():
        length, confidence = 0.07 * len(word.strip("?")), 0.5 if word.endswith("?") else 1
        lines.append(f"call A {start:.2f} {length:.2f} {word.strip('?')} {confidence}\n")
        start += length
    (tmp_path / "ctm").write_text("".join(lines))
    speech = open_speech(ctm=tmp_path / "ctm")
    document = recoverer.recover("call", map(speech.load, speech.documents["call"]))
    return " ".join(each.word for segment in document.segments for each in segment.words)


@pytest.mark.parametrize(
    ("heard", "said"),
    [("site? tiva?", "Cytiva"), ("golf? power", "Gulf Power"), ("r and d", "R&D")],
)
def test_a_garbled_name_is_mended(recoverer, tmp_path, heard, said):
    text = f"{FILLER} at {{0}} this year and {{0}} will grow {FILLER}"
    assert recover(recoverer, tmp_path, text.format(heard)) == text.format(said)


@pytest.mark.parametrize("text", [FILLER, "a", "<unk>", "42 日本"])
def test_other_words_stay(recoverer, tmp_path, text):
    expected = [word for word in text.split() if word != "<unk>"]
    assert recover(recoverer, tmp_path, text).split() == expected
