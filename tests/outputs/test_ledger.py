import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.errors import InputError, OutputError
from onoma_kws.files import atomic_directory, atomic_text, file_stem, write_text
from onoma_kws.outputs import LEDGER, claim, claims, is_ours, remove
from onoma_kws.storage.versions import read_versioned, write_versioned


@pytest.fixture
def text(tmp_path):
    claim("recover", [path := tmp_path / "out/text"])
    write_text(path, "first")
    return path


def test_own_output_is_replaced_wherever_its_directory_goes(text, tmp_path):
    moved = text.parent.rename(tmp_path / "moved") / "text"
    claim("recover", [moved])
    write_text(moved, "second")
    assert moved.read_text() == "second"


def test_an_edit_of_the_same_size_and_time_is_noticed(text):
    status = text.stat()
    text.write_text("First")
    os.utime(text, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(OutputError, match="changed since"):
        claim("recover", [text])


def test_a_copy_that_the_user_kept_is_theirs(text):
    assert not is_ours(shutil.copy(text, text.with_name("best")))


def test_one_command_does_not_replace_anothers_output(text):
    with pytest.raises(OutputError, match="not the output of `onoma report`"):
        claim("report", [text])


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_known_under_any_name(text, tmp_path, link):
    link(tmp_path / "reference", text)
    with pytest.raises(OutputError, match="also an input"):
        claim("recover", [text], {"given": [tmp_path / "reference"]})


def test_a_directory_that_holds_an_input_is_refused(text):
    with pytest.raises(OutputError, match="holds the input"):
        claim("recover", [text.parent], text)


@pytest.mark.parametrize("target", ["text", "nothing"])
def test_a_symbolic_link_is_the_users(text, target):
    text.with_name("latest").symlink_to(target)
    with pytest.raises(OutputError):
        write_text(text.with_name("latest"), "second")


def test_a_hard_link_to_an_output_keeps_its_content(text, tmp_path):
    (tmp_path / "kept").hardlink_to(text)
    write_text(text, "second")
    assert (tmp_path / "kept").read_text() == "first"


def test_a_kill_before_the_rename_leaves_the_old_file_ours(text, monkeypatch):
    monkeypatch.setattr(Path, "replace", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_text(text, "second")
    assert (text.read_text(), is_ours(text)) == ("first", True)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    claim("recover", [tmp_path / "text"])
    with pytest.raises(OutputError), atomic_text(tmp_path / "text"):
        (tmp_path / "text").write_text("mine")
    assert (tmp_path / "text").read_text() == "mine"


def test_a_foreign_file_deep_in_a_directory_is_kept(tmp_path):
    with atomic_directory(index := tmp_path / "index") as partial:
        for folder in "ab":
            (partial / folder).mkdir()
            (partial / folder / "array").write_text("ours")
    (index / "a/notes").write_text("mine")
    with pytest.raises(OutputError, match="a/notes"), atomic_directory(index):
        pass
    remove(index)
    assert sorted(index.rglob("[!.]*")) == [index / "a", index / "a/notes"]


def test_a_line_cut_short_spoils_no_other(text):
    with text.with_name(LEDGER).open("a") as ledger:
        ledger.write('["claimed", "rec')
    for _ in range(2):
        claim("recover", [odd := text.with_name('a "b\\')])
        write_text(odd, "words")
    assert claims(text.parent) == {"text": "recover", odd.name: "recover"}


def test_a_ledger_that_is_another_users(text, monkeypatch):
    before, access = text.with_name(LEDGER).read_bytes(), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path.name != LEDGER and access(path, mode))
    for _ in range(2):
        claim("report", [text.with_name("page")])
        write_text(text.with_name("page"), "words")
    assert text.with_name(LEDGER).read_bytes() == before


def test_a_ledger_that_is_rewritten_or_cut_is_read_afresh(text, tmp_path):
    claim("report", [other := tmp_path / "other/text"])
    write_text(other, "a page that is longer")
    assert is_ours(text)
    text.with_name(LEDGER).write_bytes(other.with_name(LEDGER).read_bytes() * 2)
    assert (is_ours(text), claims(text.parent)) == (False, {"text": "report"})
    text.with_name(LEDGER).write_bytes(b"")
    assert claims(text.parent) == {}


def test_a_rerun_does_not_lengthen_the_ledger(text):
    before = text.with_name(LEDGER).read_bytes()
    claim("recover", [text])
    write_text(text, "first")
    assert text.with_name(LEDGER).read_bytes() == before


def test_an_empty_file_is_taken_as_an_output_and_keeps_its_mode(tmp_path):
    (path := tmp_path / "tmp.x7").touch(0o600)
    claim("report", [path])
    write_text(path, "words")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("words", 0o600)


def test_an_empty_file_inside_a_directory_is_the_users(tmp_path):
    (tmp_path / "index").mkdir()
    (tmp_path / "index/done").touch()
    with pytest.raises(OutputError, match="index/done"):
        claim("search", [tmp_path / "index"])


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_a_rerun_keeps_the_mode_and_shows_nothing_meanwhile(text, mode):
    text.chmod(mode)
    with atomic_text(text):
        assert [each.stat().st_mode & 0o77 for each in text.parent.glob(".partial-*")] == [0]
    assert text.stat().st_mode & 0o777 == mode


def test_a_rerun_keeps_the_modes_in_a_directory(tmp_path):
    index = tmp_path / "index"
    for is_rerun in (False, True):
        with atomic_directory(index) as partial:
            (partial / "words").write_text("ours")
        if not is_rerun:
            index.chmod(0o750), (index / "words").chmod(0o600)
    assert [each.stat().st_mode & 0o777 for each in (index, index / "words")] == [0o750, 0o600]


@given(st.text(max_size=9), st.integers(1, 300))
def test_any_id_gives_a_file_name_of_its_own(part, times):
    one, other = file_stem(part * times), file_stem(part * times + "/")
    assert one != other
    for stem in (one, other):
        assert len(f"{stem}.arpa".encode()) <= 255
        assert Path(stem).name == stem and stem[0] != "." and "\0" not in stem


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "not a model: it has no model.json"),
        ('{"format_version": 2, "parts": 1}', "format version 2 needs a newer onoma"),
        ('{"format_version": 1}', "damaged .it lacks 'parts'"),
        ('{"format_version": "1"}', "damaged"),
        ('{"format_version": 1, "par', "damaged"),
        ("[]", "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_used(tmp_path, content, message):
    path = tmp_path / "model.json"
    if content:
        path.write_text(content)
    with pytest.raises(InputError, match=message), read_versioned(path, kind="a model") as found:
        found["parts"]


def test_a_manifest_states_its_version(tmp_path):
    write_versioned(tmp_path / "a.json", {"parts": 3}, version=2)
    with read_versioned(tmp_path / "a.json", newest=2) as found:
        assert found == {"format_version": 2, "parts": 3}
