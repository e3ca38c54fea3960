import av
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from first_pass.tone_model import say

from onoma.cli.main import main
from onoma.first_pass import acoustic
from onoma.first_pass.audio import Audio, AudioReader
from onoma_kws.errors import InputError
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.transcripts.captions import plain_text, srt_text

SAID = ".they asked about navalnee today ."


def write_film(path, samples=None, has_picture=True, delay=0.0):
    with av.open(str(path), "w") as film:
        picture = film.add_stream("mpeg4", 5, width=16, height=16) if has_picture else None
        sound = None if samples is None else film.add_stream("aac", 44_100, layout="stereo")
        if picture:
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            film.mux([*picture.encode(frame), *picture.encode()])
        if sound:
            both = np.stack([samples, samples]).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(both, "fltp", "stereo")
            frame.sample_rate, frame.pts = 44_100, round(delay * 44_100)
            film.mux([*sound.encode(frame), *sound.encode()])


@pytest.fixture
def recover(tone_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.txt").write_text("Navalny\n")

    def run(arguments):
        common = f"--names names.txt --acoustic-model {tone_model} --out out"
        return CliRunner().invoke(main, f"recover {common} {arguments}".split())

    return run


def test_sound_and_video_come_back_as_text_subtitles_and_ctm(recover, tmp_path):
    samples = say(SAID, 44_100)
    soundfile.write("radio.mp3", samples, 44_100)
    with (tmp_path / "radio.mp3").open("ab") as file:  # an ID3v1 tag, in Latin-1
        file.write(b"TAG" + b"\xe9t\xe9".ljust(125, b"\0"))
    write_film("memo.m4a", samples, has_picture=False)
    write_film("film.mkv", samples, delay=2.0)
    write_film("mute.mp4")
    result = recover("--audio radio.mp3 memo.m4a film.mkv mute.mp4")
    assert result.exit_code == 1
    texts = {each.name: each.read_text() for each in tmp_path.glob("out/transcripts/*.txt")}
    names = ["radio.txt", "memo.txt", "film.txt"]
    assert texts == dict.fromkeys(names, "they asked about Navalny today\n")
    rows = [line.split() for line in (tmp_path / "out/transcript.ctm").read_text().splitlines()]
    starts = {row[0]: float(row[2]) for row in rows if row[4] == "they"}
    assert starts == pytest.approx({"radio": 0.16, "memo": 0.16, "film": 2.16}, abs=0.06)
    number, times, text = (tmp_path / "out/transcripts/film.srt").read_text().split("\n", 2)
    assert (number, times[:8], text) == ("1", "00:00:02", "they asked about Navalny today\n\n")


def test_a_transcript_keeps_its_words_and_a_rerun_does_not_listen(recover, tmp_path, monkeypatch):
    soundfile.write("talk.wav", say(".thay asked about navalny today ."), 16_000)
    cue = "1\n00:00:00,100 --> 00:00:05,000\n<i>They</i> asked about {}, today!\n"
    (tmp_path / "talk.en.srt").write_text(cue.format("Navalnee"))
    assert recover("--audio . --transcript talk.en.srt").exit_code == 0
    assert (tmp_path / "out/transcripts/talk.en.srt").read_text() == cue.format("Navalny")
    assert "ctc" in (tmp_path / "out/hits.jsonl").read_text()
    monkeypatch.delattr(acoustic.AcousticModel, "log_probs")
    (tmp_path / "names.txt").write_text("Tsitsipas\n")
    assert recover("--audio . --transcript talk.en.srt").exit_code == 0
    assert "Tsitsipas" not in (tmp_path / "out/transcripts/talk.en.srt").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--audio a.wav", "no names to look for"),
        ("--audio a.wav --names absent.txt", "absent.txt"),
        ("--audio a.wav --names names.txt --posteriors .", "cannot be given with"),
        ("--audio a.wav --names names.txt --language fr", "know only English"),
        ("--ctm a.ctm --names names.txt --acoustic-model m", "needs --audio"),
        ("--transcript a.srt b.srt --names names.txt", "a.srt: No such file"),
    ],
)
def test_a_mistake_shows_before_the_long_wait(recover, tmp_path, arguments, message):
    soundfile.write("a.wav", say("a "), 16_000)
    (tmp_path / "b.srt").touch()
    result = CliRunner().invoke(main, f"recover {arguments} --out out".split())
    assert result.exit_code and message in result.output
    assert not (tmp_path / "out/decode").exists()


def test_a_playlist_is_not_followed(tmp_path):
    soundfile.write(tmp_path / "private.wav", say("a "), 16_000)
    (path := tmp_path / "talk.mp4").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(InputError, match="not audio that can be read"):
        AudioReader(Audio("talk", (path,)))


def test_cues_end_at_pauses_and_hold_two_lines():
    starts = [3599.0 + 0.3 * n + 0.2 * (n > 6) + 2 * (n > 11) for n in range(13)]
    words = [TimedWord("syllable", start, start + 0.25) for start in starts]
    three, four = (" ".join(["syllable"] * count) for count in (3, 4))
    assert srt_text(words) == (
        f"1\n00:59:59,000 --> 01:00:01,300\n{four}\n{three}\n\n"
        f"2\n01:00:01,300 --> 01:00:03,250\n{four}\nsyllable\n\n"
        "3\n01:00:04,800 --> 01:00:05,550\nsyllable\n\n"
    )
    assert [len(line.split()) for line in plain_text(words).splitlines()] == [12, 1]
    assert srt_text([]) == plain_text([]) == ""
