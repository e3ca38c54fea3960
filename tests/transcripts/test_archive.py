"""`onoma recover` over a tree: broken files, reruns, its own outputs, pipes, repeated options."""

import os
import threading
from pathlib import Path

import pytest
from api.spoken import frames
from click.testing import CliRunner
from first_pass.toy_speech import LETTERS
from stages.toy_experiment import digests, onoma
from transcripts.transcript_files import save

from onoma.batch.provenance import Provenance
from onoma.batch.task import SpeechRecovery
from onoma.cli.main import main
from onoma_kws.formats.posteriors import write_posteriors
from onoma_kws.formats.tokens import write_tokens

SRT = "1\n00:00:01,000 --> 00:00:04,000\nThey asked about {}, then left the café.\n"
HEARD, MEANT = SRT.format("Navalnee"), SRT.format("Navalny")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("names.txt"), "Navalny\n")
    for day in ("monday", "tuesday"):
        Path("in", day).mkdir(parents=True)
        save(Path("in", day, "news.srt"), HEARD)


@pytest.fixture
def searched(monkeypatch):
    documents, recover = [], SpeechRecovery.recover
    monkeypatch.setattr(
        SpeechRecovery, "recover", lambda self, id: documents.append(id) or recover(self, id)
    )
    return documents


def recover(*options, out="out", status=0):
    options = options or ("--transcript", "in")
    done = onoma("recover", "--names", "names.txt", *options, "--out", out)
    assert done.exit_code == status, done.output
    return done


def transcripts(out="out"):
    folder = Path(out, "transcripts")
    return {name: (folder / name).read_text() for name in digests(folder)}


def test_a_tree_is_mirrored_and_a_broken_file_stops_nothing(caplog):
    save(Path("in/monday/cut.json"), '{"text": "They asked')
    save(Path("in/monday/news.scc"), "Scenarist_SCC V1.0")
    save(Path("in/monday/feed.xml"), "<rss/>")
    Path("in/monday/up").symlink_to("..")
    for _ in range(2):
        caplog.clear()
        recover(status=1)
        assert transcripts() == {"monday/news.srt": MEANT, "tuesday/news.srt": MEANT}
        assert caplog.text.count("in/monday/cut.json:1: not JSON") == 1
        assert "news.scc: left out" in caplog.text
    save(Path("in/monday/cut.json"), '{"text": "They asked"}')
    recover()
    assert len(transcripts()) == 3


def test_a_rerun_does_what_changed_and_gives_a_clean_runs_files(searched):
    def rerun(*options):
        searched.clear()
        said = recover("--transcript", "in", *options).output.splitlines()[-1]
        done, clean = list(searched), f"clean{len(os.listdir())}"  # noqa: PTH208
        assert recover("--transcript", "in", *options, out=clean).output.endswith(
            said.removesuffix("out") + f"{clean}\n"
        )
        assert digests(Path(clean)).items() <= digests(Path("out")).items()
        return done

    assert rerun() == ["monday/news", "tuesday/news"]
    assert rerun() == []
    save(Path("in/monday/talk.txt"), "It was Navalnee's turn.")
    assert rerun() == ["monday/talk"]
    save(Path("in/monday/news.srt"), SRT.format("Navalnie"))
    Path("out/transcripts/tuesday/news.srt").unlink()
    assert rerun() == ["monday/news", "tuesday/news"]
    Path("in/monday/news.srt").unlink()
    searched.clear()
    recover()
    assert (searched, "monday/news" in Path("out/text").read_text()) == ([], False)
    assert rerun("--threshold", "0.4") == ["monday/talk", "tuesday/news"]
    save(Path("names.txt"), "Navalny\nLukashenko\n")
    assert rerun("--threshold", "0.4") == ["monday/talk", "tuesday/news"]


def test_files_that_share_ids_are_done_together(searched):
    save(Path("in/monday/text"), "utt1 about Navalnee\n")
    recover()
    save(Path("in/wednesday/text"), "utt1 about it\n")
    searched.clear()
    recover()
    assert searched == ["monday/text", "wednesday/text"]
    assert "\nutt1~2 about it\n" in Path("out/text").read_text()


@pytest.mark.parametrize("out", [".", "results"])
def test_its_own_outputs_and_the_list_are_not_input(out):
    wanted = {"in/monday/news.srt": MEANT, "in/tuesday/news.srt": MEANT}
    for name in ("a.srt", "b.srt"):
        save(Path(name), HEARD)
        recover("--transcript", ".", out=out)
        assert transcripts(out) == (wanted := wanted | {name: MEANT})
    recover("--transcript", Path(out, "transcripts"), out="again")
    assert transcripts("again") == wanted


def test_several_transcripts_keep_their_names_unless_those_clash():
    save(Path("a.srt"), HEARD)
    recover("--transcript", "a.srt", "--transcript", "in/monday")
    assert transcripts() == {"a.srt": MEANT, "news.srt": MEANT}
    recover("--transcript", "in/monday/news.srt", "in/tuesday/news.srt", out="clash")
    assert transcripts("clash") == {"monday/news.srt": MEANT, "tuesday/news.srt": MEANT}
    assert len(Provenance.load(Path("clash")).inputs.transcript) == 2


def test_repeated_options_are_all_used_or_refused():
    options, heard = ["--tokens", "tokens.txt"], frames("about Navalny")
    write_tokens(Path("tokens.txt"), LETTERS)
    for name in "ab":
        write_posteriors(Path(name, f"{name}.npz"), [(f"{name}-1", heard)])
        save(Path(name, "ctm"), f"{name} 1 0 0.5 about\n{name} 1 0.5 1 Navalnee")
        save(Path(name, "segments"), f"{name}-1 {name} 0 {0.04 * len(heard):.2f}\n")
        save(Path(name, "documents"), f"{name} story-{name}\n")
        options += [f"--{each}={name}/{each}" for each in ("ctm", "segments", "documents")]
        options += ["--posteriors", name]
    recover(*options)
    assert Path("out/transcript.ctm").read_text().split()[4::5] == ["about", "Navalny"] * 2
    assert "story-b" in Path("out/changes.tsv").read_text()
    assert "--tokens can be given only once" in recover(*options, "--tokens", "x", status=2).output


def test_several_files_of_lattices():
    for name in "ab":
        slf = "VERSION=1.0\nN=2 L=1\nI=0 t=0\nI=1 t=1\nJ=0 S=0 E=1 W=navalnee a=-1 l=-1\n"
        save(Path(f"{name}.slf"), slf)
    recover("--lattices", "a.slf", "--lattices", "b.slf")
    assert Path("out/text").read_text().split()[::2] == ["a", "b"]


def test_a_latin_1_name_and_a_cp1252_file():
    name = os.fsdecode(b"\xe9t\xe9/caf\xe9.srt")
    path = save(Path("in", name), HEARD.encode("cp1252"))
    recover("--transcript", "in", "--encoding", "cp1252")
    assert Path("out/transcripts", name).read_bytes() == MEANT.encode("cp1252")
    assert r"\xe9t\xe9/caf\xe9" in Path("out/text").read_text()
    recover("--transcript", path, "--encoding", "cp1252", out=os.fsdecode(b"\xe9"))
    assert Provenance.load(Path(os.fsdecode(b"\xe9"))).inputs.transcript == path.resolve()


def test_pipes():
    def piped(text, out):
        options = "recover", "--names", "names.txt", "--transcript", "-", "--out", out
        return CliRunner().invoke(main, options, input=text, catch_exceptions=False)

    assert piped(HEARD, "-").stdout == MEANT
    piped(HEARD, "out")
    assert transcripts() == {"stdin.srt": MEANT}
    assert "Error: -:1: not JSON" in piped('{"text": ', "-").output
    os.mkfifo("talk.srt")
    threading.Thread(target=Path("talk.srt").write_text, args=[HEARD], daemon=True).start()
    assert recover("--transcript", "talk.srt", out="-").stdout == MEANT
    assert "one file" in recover(out="-", status=2).output
