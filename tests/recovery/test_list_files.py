import pytest

from onoma.recovery.engine import Engine
from onoma.recovery.options import Sources
from onoma.recovery.priors import list_files
from onoma_kws.pronounce import Pronouncer
from onoma_kws.transcripts.memory import parse_transcript

LIST = "name,aliases,document\nAlexei Navalny,,\nKyiv,Kiev,\n12,,\nTegucigalpa,,own\n"
HEARD = "They sent Navalnee from Kiev to Tegusigalpa."


@pytest.fixture
def cache(tmp_path, monkeypatch):
    Pronouncer.default()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(list_files, "_LONG", 0)
    return tmp_path / "cache/onoma"


def mended(path):
    engine, transcript = Engine(Sources(names=path)), parse_transcript(HEARD)
    text = transcript.apply(engine.recover("own", transcript.utterances).edits)
    return text, [each.line for each in engine.lists.unusable]


def test_a_second_run_does_not_parse_the_list(cache, tmp_path, monkeypatch):
    (path := tmp_path / "names.csv").write_text(LIST)
    expected = "They sent Navalny from Kyiv to Tegucigalpa.", [4]
    assert mended(path) == expected
    monkeypatch.delattr(list_files, "read_names")
    assert mended(path) == expected


def test_a_changed_list_is_read_again_and_few_are_kept(cache, tmp_path):
    for name in ("Navalny", "Navalnyi", "Navalni", "Nawalny", "Navalniy"):
        (path := tmp_path / "names.txt").write_text(name)
        assert mended(path)[0] == HEARD.replace("Navalnee", name)
    kept = [each for each in cache.glob("names-*") if each.is_dir()]
    assert [each.stat().st_mode & 0o777 for each in kept] == [0o700] * 3
