import subprocess

import click
import pytest
from recipes.sources import Repository, read_rows, write_rows


def git(folder, *arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


@pytest.fixture
def source(tmp_path):
    """A repository in tmp_path/host, pinned at a commit that a later one has changed."""
    folder = tmp_path / "host/owner/data.git"
    (folder / "text").mkdir(parents=True)
    git(folder, "init", "--quiet")
    commits = []
    for content in ("pinned", "later"):
        for name in ("text/Géron 1.txt", "text/b.txt", "audio.mp3"):
            (folder / name).write_text(f"{content} {name}\n", "utf-8")
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "-m", content)
        commits.append(git(folder, "rev-parse", "HEAD"))
    return Repository("owner/data", commits[0])


TEXTS = {name: f"pinned {name}\n".encode() for name in ("text/Géron 1.txt", "text/b.txt")}


def test_only_the_files_asked_for_are_downloaded_and_only_once(source, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        f'[url "file://{tmp_path}/host/"]\ninsteadOf = https://github.com/\n'
        "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    download = tmp_path / "download"
    assert dict(source.read(download, "text/*")) == TEXTS
    objects = git(download / source.name, "rev-list", "--objects", "--missing=print", "HEAD")
    assert objects.count("?") == 1  # the audio
    (tmp_path / "host").rename(tmp_path / "gone")
    assert dict(source.read(download, "text/*")) == TEXTS


def test_a_local_clone_gives_the_pinned_files_and_stays_as_it_is(source, tmp_path):
    clone = tmp_path / "host/owner/data"
    clone.with_suffix(".git").rename(clone)
    assert dict(source.read(tmp_path / "host", "text/*")) == TEXTS
    assert (clone / "text/b.txt").read_text() == "later text/b.txt\n"
    with pytest.raises(click.ClickException, match="owner/data lacks absent"):
        source.read_text(tmp_path / "host", "absent")


def test_rows_come_back(tmp_path):
    rows = [{"text": "Erdoğan\nspoke"}, {"text": ""}]
    write_rows(tmp_path / "rows.jsonl.xz", rows)
    assert read_rows(tmp_path / "rows.jsonl.xz") == rows
