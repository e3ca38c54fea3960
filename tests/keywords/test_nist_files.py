import pytest
import xmlschema
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.errors import InputError
from onoma_kws.keywords import nist
from onoma_kws.keywords.record import (
    Detection,
    Excerpt,
    Keyword,
    KeywordList,
    KeywordResult,
    Lexeme,
)

KEYWORDS = KeywordList([Keyword('a"<1>', "AT&T </kwtext> Erdoğan", {"kind": "<x>"})], "english")
RESULTS = [
    KeywordResult('a"<1>', [Detection("r&1", "2", 1.25, 1.5, 1e-7, False)], 1, 0.25),
    KeywordResult("none", []),
]
EXCERPTS = [Excerpt("r&1.v2", "2", 0.5, 60.0, "splitcts")]
FILES = {
    "kwlist": (nist.write_kwlist, nist.read_kwlist, KEYWORDS),
    "kwslist": (nist.write_kwslist, nist.read_kwslist, RESULTS),
    "ecf": (nist.write_ecf, nist.read_ecf, EXCERPTS),
    "rttm": (nist.write_rttm, nist.read_rttm, [Lexeme("r", "1", 0.1, 0.3, "uh", "fp", "ann")]),
}


@pytest.mark.parametrize("kind", FILES)
def test_what_is_written_is_read_back(tmp_path, kind):
    write, read, content = FILES[kind]
    write(tmp_path / "file.gz", content)
    assert read(tmp_path / "file.gz") == content


@pytest.mark.parametrize("kind", ["kwlist", "kwslist", "ecf"])
def test_what_is_written_is_valid_against_nists_schemas(shared_data, tmp_path, kind):
    write, read, content = FILES[kind]
    folder = shared_data / "formats/nist-kws"
    schema = xmlschema.XMLSchema(str(folder / f"KWSEval-{kind}.xsd"), allow="local")
    for each in (content, *map(read, sorted(folder.glob(f"test[68]*.{kind}.xml")))):
        write(tmp_path / "file.xml", each)
        schema.validate(str(tmp_path / "file.xml"))


def test_lettered_channels_are_numbered(tmp_path):
    nist.write_kwslist(tmp_path / "k", [KeywordResult("k", [Detection("r", "B", 0, 1, 0.5)])])
    assert nist.read_kwslist(tmp_path / "k")[0].detections[0].channel == "2"


def test_control_characters_cannot_spoil_the_xml(tmp_path):
    nist.write_kwlist(tmp_path / "k", KeywordList([Keyword("k", "a\x07b")]))
    assert nist.read_kwlist(tmp_path / "k").keywords[0].text == "a\ufffdb"


KW = "<kw kwid='k'><kwtext>a</kwtext></kw>"
DETECTED = (
    "<kwslist><detected_kwlist kwid='k'><kw file='r' channel='1' {}/></detected_kwlist></kwslist>"
)


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (
            "kwlist",
            "<!DOCTYPE k [<!ENTITY a 'b'>]><kwlist>&a;</kwlist>",
            "entities are not allowed",
        ),
        ("kwlist", f"<kwlist>{KW}", "not well-formed"),
        ("kwlist", "", "not well-formed"),
        ("kwlist", "<ecf/>", "expected <kwlist> but found <ecf>"),
        ("kwlist", f"<kwlist>{KW}{KW}</kwlist>", "k is used 2 times"),
        ("kwlist", "<kwlist><kw kwid='k'/></kwlist>", "k has no <kwtext>"),
        (
            "kwslist",
            DETECTED.format("tbeg='0' dur='1' score='1'"),
            "lacks the attribute 'decision'",
        ),
        ("kwslist", DETECTED.format("tbeg='0' dur='1' score='nan' decision='NO'"), "not a number"),
        ("kwslist", DETECTED.format("tbeg='0' dur='-1' score='1' decision='NO'"), "negative"),
        ("rttm", ";; note\nLEXEME r 1 0 1 word", ":2: an RTTM line has 9 or 10 fields"),
        ("rttm", "LEXEME r 1 0,5 1 word lex s <NA>", "'0,5' is not a number"),
    ],
)
def test_bad_files(tmp_path, kind, text, message):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(InputError, match=message):
        FILES[kind][1](tmp_path / "bad")


@given(st.sampled_from(sorted(FILES)), st.integers(0, 400), st.binary(max_size=3))
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, kind, place, damage):
    write, read, content = FILES[kind]
    path = tmp_path_factory.mktemp("damaged") / "file"
    write(path, content)
    data = path.read_bytes()
    path.write_bytes(data[: place % len(data)] + damage + data[place % len(data) + 1 :])
    try:
        assert isinstance(read(path), type(content))
    except InputError as error:
        assert error.path == path
