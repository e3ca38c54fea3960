import pytest

from onoma_kws.errors import InputError
from onoma_kws.pronounce import read_lexicon


def read(tmp_path, text):
    path = tmp_path / "lexicon.txt"
    path.write_bytes(text.encode())
    return read_lexicon(path)


def entries(lexicon):
    return [
        (word, " ".join(lexicon.phones[phone] for phone in lexicon.pronunciations[entry]))
        for entry, word in enumerate(lexicon.words)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<UNK> SPN\n!SIL SIL\nTHE DH AH\nTHE DH IY\nCAFÉ K AE F EY\n",
        ";;; CMU\nTHE  DH AH0\nTHE(2)  DH IY1\nCAFÉ  K AE0 F EY1 # french\n",
        "\ufeffthe\tdh ah\r\nthe\tdh iy\r\n\r\ncafe\u0301\tk ae f ey\r\n",
        "THE 1.0 DH_B AH0_E #1\nTHE 0.5 DH_B IY0_E\nCAFÉ 1 K_B AE0_I F_I EY1_E\n",
        "THE 1 0.2 1.1 0.9 DH AH\nTHE 0.5 0.2 1 1 DH IY\nCAFÉ 1 0.2 1 1 K AE F EY\n",
        "<eps> <eps> SIL\nTHE THE DH_B AH_E\nTHE THE DH_B IY_E\nCAFÉ CAFÉ K_B AE_I F_I EY_E\n",
    ],
)
def test_formats(tmp_path, text):
    lexicon = read(tmp_path, text)
    assert entries(lexicon) == [("the", "DH AH"), ("the", "DH IY"), ("café", "K AE F EY")]
    assert not lexicon.is_spelt


def test_case_and_digits_stay_in_other_phone_sets(tmp_path):
    lexicon = read(tmp_path, "eux 2\nchose S o z\nsot s o\n")
    assert entries(lexicon) == [("eux", "2"), ("chose", "S o z"), ("sot", "s o")]


@pytest.mark.parametrize("text", ["HELLO ▁HE LL O\nCAT ▁CAT\n", "HELLO H E L L O |\nCAT C A T |\n"])
def test_pieces_and_letters_are_not_phones(tmp_path, text):
    assert read(tmp_path, text).is_spelt


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no words"),
        ("<eps> 0\ncat 1\ndog 2\n", "not a lexicon"),
        ("cat\ndog\n", "not a lexicon"),
        ("cat K AE T\ndog\n", "2: 'dog' has no pronunciation"),
        ("cat 1.0 K AE T\nat 1.0 AE T\ndog D AO G\n", "3: 'dog' needs a probability"),
        ("cat K AE T\nat AE T\ndog 0.5 D AO G\n", "3: this line has a probability"),
    ],
)
def test_bad_files(tmp_path, text, cause):
    with pytest.raises(InputError) as error:
        read(tmp_path, text)
    assert cause in str(error.value)


def test_kaldis_four_forms_of_one_lexicon_agree(shared_data):
    data = shared_data / "formats/kaldi-filipino-weather/data"
    plain = read_lexicon(data / "local/lang/lexicon.txt")
    assert ("aabot", "6 6 b o t") in entries(plain)
    assert not plain.is_spelt
    for other in (
        "local/lexiconp.txt",
        "local/lexiconp_disambig.txt",
        "lang/phones/align_lexicon.txt",
    ):
        assert set(entries(read_lexicon(data / other))) == set(entries(plain))
