import base64
import html
import io
import json
import re
import shlex
import shutil
from itertools import combinations
from math import dist

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from onoma.cli.main import main
from onoma.model.experiment import Experiment, ExperimentSet
from onoma.report.clips import attach_clips
from onoma.report.page import write_report
from onoma.report.places import differences, find_places
from onoma.report.rerun import rerun_command
from onoma.report.runs import Run
from onoma.report.stories import Story, mark_names, read_stories
from onoma.report.topics import TopicMap
from onoma.scoring.hits import ScoredHit
from onoma.scoring.judging import Reference, Scored, judge
from onoma.scoring.words import KnownWords
from onoma_kws.errors import InputError
from onoma_kws.lattice.word_lattice import TimedWord

WORDS = st.lists(st.sampled_from(["a", "b", "Li", "Wu's", "Jae-in", "<unk>"]), max_size=60)


def timed(words, step):
    return [TimedWord(word, step * index, step * index + 0.1) for index, word in enumerate(words)]


def places_of(before, after=None, hits=()):
    rows = list(differences("r", before, before if after is None else after, []))
    return [place for _, place in find_places("r", before, rows, hits)]


def rows_in(directory):
    places = (each for s in read_stories(Run(ExperimentSet(directory), None)) for each in s.places)
    return [each.row for each in places if each.row]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def text_of(page):
    body = page.read_text("utf-8").partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


@given(WORDS, WORDS)
def test_the_places_hold_the_first_pass_and_the_transcript(before, after):
    cut = Story("d", places_of(timed(before, 0.9), timed(after, 1))).paragraphs
    assert " ".join(each.old for places in cut for each in places).split() == before
    assert " ".join(each.final for places in cut for each in places).split() == after


@given(st.lists(st.sampled_from(["a", "b", "li", "wu", "jae", "in"]), max_size=60), WORDS)
def test_the_marks_are_the_scorers_counts_and_quote_the_transcript(said, after):
    known, after = KnownWords(["a", "b", "in"]), [*after, "a"]
    names = [index for index, word in enumerate(said) if word not in known]
    judgement, places = judge(Reference("d", said, names), after, known), places_of(timed(after, 1))
    mark_names(places, Scored(timed(after, 1), judgement))
    marks, counts = [(each, mark) for each in places for mark in each.marks], judgement.counts
    kinds = [mark.kind for _, mark in marks]
    assert kinds.count("hit") == counts.hits
    assert kinds.count("miss") == counts.names - counts.hits
    assert kinds.count("false-alarm") == counts.false_alarms
    spoken = " ".join(each for each in after if each != "<unk>")
    for place, mark in marks:
        assert mark.instead in spoken if mark.kind == "miss" else mark.text in place.final


def test_the_best_unwritten_hit_of_a_place_is_suggested():
    words = [TimedWord(w, n, n + 1) for n, w in enumerate(["(anti-Navel", "knee),", "a", "b", "c"])]
    hits = [
        ScoredHit("Navarro", 0.4, 1, 0.1, False, "Navel"),
        ScoredHit("Navalny", 0.4, 2, 0.2, False, "Navel knee"),
        ScoredHit("Ay", 2, 3, 0.01, False, "a"),
        ScoredHit("Bee", 3, 4, 0.3, False, "b"),
        ScoredHit("Sea", 4, 5, 0.3, False, "see"),
    ]
    after = [*words[:3], TimedWord("be", 3, 4), words[4]]
    places = [each for each in places_of(words, after, hits) if each.row]
    assert [(each.row.new, each.final) for each in places] == [
        ("(anti-Navalny),", "(anti-Navel knee),"),
        ("be", "be"),
        ("Sea", "c"),
    ]


def test_neighbouring_edits_have_a_row_each(tmp_path):
    (tmp_path / "my talk.txt").write_text("We saw Lukashenka. Navalnee said so.")
    (tmp_path / "names.txt").write_text("Lukashenko\nNavalny\n")
    inputs = ["--transcript", tmp_path / "my talk.txt", "--names", tmp_path / "names.txt"]
    run("recover", *inputs, "--out", tmp_path / "out")
    assert [each.new for each in rows_in(tmp_path / "out")] == ["Lukashenko.", "Navalny"]


def test_the_command_has_the_runs_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (("a b.txt", "Navalnee."), ("1.txt", "Navalny"), ("2.txt", "Sobol")):
        (tmp_path / name).write_text(text)
    given = ["--transcript", str(tmp_path / "a b.txt"), "--share", "1/1"]
    given += [word for name in "12" for word in ("--names", str(tmp_path / f"{name}.txt"))]
    given += ["--encoding", "cp1252", "--no-unlisted", "--threshold", "0.4"]
    run("recover", *given, "--out", "out")
    command = shlex.split(rerun_command(Run(ExperimentSet(tmp_path / "out"), None), False))
    assert command[-4:] == ["--out", str(tmp_path / "out"), "--corrections", "out-verdicts.tsv"]
    assert sorted(command[2:-4]) == sorted(given)


@pytest.mark.parametrize("count", [40, 600])
def test_the_maps_dots_do_not_cover_each_other(count):
    topics = TopicMap((4, 5), [["word"]] * 20, [1] * 20)
    dots = list(topics.dots([Story(str(n), [], units=[n % 2]) for n in range(count)]))
    assert len(dots) == count
    assert all(dist((a.x, a.y), (b.x, b.y)) > 2 * a.radius for a, b in combinations(dots, 2))


def tones_in(clip):
    """The numbers of the words that can be heard whole in a clip of one.wav."""
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(clip)))
    frames = samples[: len(samples) // 160 * 160].reshape(-1, 160)  # 10 ms, so 100 Hz a bin
    words = np.abs(np.fft.rfft(frames)).argmax(axis=1) // 2 - 1
    return {word for word in words.tolist() if (words == word).sum() >= 45 and rate == 16_000}


@pytest.mark.parametrize(
    ("said", "heard", "places"),
    [
        ("a a a a a a li a a a a a a a", "a a a a a a li a a a a a a a", [6]),
        ("a a a a a a li a a a a a a a", "a a a a a a lee ee a a a a a a a", [6, 7]),
        ("a a li b b b b b b b b b a", "a a x x x x x x x x x x x x a", range(2, 14)),
        ("a a li b b b b b b b b b a", "a a - - - - - - - - - - a", range(2, 12)),
    ],
)
def test_a_clip_holds_its_name(experiment, said, heard, places):
    words = [TimedWord(w, k / 2, k / 2 + 0.5) for k, w in enumerate(heard.split()) if w != "-"]
    reference = Reference("one", said.split(), [said.split().index("li")])
    judgement = judge(reference, [each.word for each in words], None)
    mark_names(shown := places_of(words), Scored(words, judgement))
    (mark,) = (mark for each in shown for mark in each.marks)
    clips = attach_clips({experiment / "one.wav": [mark]})
    assert tones_in(clips[mark.clip]) == set(range(places[0] - 2, places[-1] + 3))


def test_subtitles_and_a_list_with_and_without_references(tmp_path, caplog):
    cues = ["They met Luca Shenko, in 2020.", "Then <i>Tikhanovskaya</i> left for Vill News."]
    (tmp_path / "talk.srt").write_text(
        "".join(f"{n}\n00:00:{n}0,000 --> 00:00:{n}4,000\n{t}\n\n" for n, t in enumerate(cues, 1))
    )
    (tmp_path / "names.txt").write_text("Lukashenko\n")
    (tmp_path / "said").write_text(
        "talk they met lukashenko in twenty twenty then tikhanovskaya left for novogrudok\n"
    )
    out, page = tmp_path / "out", tmp_path / "out/report.html"
    inputs = ["--transcript", tmp_path / "talk.srt", "--names", tmp_path / "names.txt"]
    run("recover", *inputs, "--out", out)
    run("report", out)
    assert "They met Luca Shenko, Lukashenko, in 2020." in text_of(page)
    run("report", out, "--reference", tmp_path / "said")
    threshold = json.loads((out / "recovery.json").read_text())["threshold"]
    assert f"This run: F1 0.667 at {threshold:g}." in text_of(page)
    assert "Names found 2 of 3 1 false alarm" in text_of(page)
    assert "WER % 18.18" in text_of(page)  # "Vill News" alone: 2020 is spelt out
    assert "novogrudok missed, recognised as “Vill News.”: not in the list" in text_of(page)
    (tmp_path / "talk.srt").unlink()
    run("report", out, "--reference", tmp_path / "said")
    assert "Names found 2 of 3" in text_of(page)
    assert "misses have no cause" in caplog.text


def test_a_directory_with_only_the_first_releases_results(tmp_path):
    (tmp_path / "first-pass.ctm").write_text("r 1 0 1 lee 0.4\nr 1 1 1 a 0.9\nr 1 2 1 there 0.5\n")
    (tmp_path / "transcript.ctm").write_text("r 1 0 1 Li 0.7\nr 1 1 1 a 0.9\nr 1 2 1 their 0.6\n")
    hit = {"recording": "r", "start": 0, "end": 1, "name": "Li", "origin": "pool"}
    (tmp_path / "hits.jsonl").write_text(json.dumps(hit | {"confidence": 0.7, "accepted": True}))
    run("report", tmp_path)
    assert "lee Li a there their" in text_of(tmp_path / "report.html")
    rows = [(each.new, each.probability, each.reason) for each in rows_in(tmp_path)]
    assert rows == [("Li", 0.7, "name"), ("their", None, "rescoring")]


def test_an_editor_can_hear_a_change(experiment, tmp_path):
    page = tmp_path / "page.html"
    run("report", experiment / "test", "--recordings", experiment / "one.wav", "--out", page)
    (clip,) = json.loads(re.search('id="clips">(.*?)<', page.read_text("utf-8"))[1])
    assert tones_in(clip) >= {2, 3, 4}  # luka shen koh


def test_another_directory_is_refused(tmp_path):
    with pytest.raises(InputError, match="not an experiment or the output of recovery"):
        write_report(tmp_path, tmp_path / "report.html")


def test_no_audio_is_put_in_unless_wanted_or_readable(experiment, tmp_path, caplog):
    write_report(experiment, tmp_path / "silent.html", audio=False)
    copy = shutil.copytree(experiment, tmp_path / "copy")
    (copy / "one.wav").write_text("not audio")
    write_report(copy, tmp_path / "damaged.html")
    assert "one.wav: not audio" in caplog.text
    for name in ("silent.html", "damaged.html"):
        assert 'id="clips">[]<' in (tmp_path / name).read_text("utf-8")


def test_an_unfinished_experiment_is_refused(tmp_path):
    Experiment(tmp_path).save()
    with pytest.raises(InputError, match="no transcript yet"):
        write_report(tmp_path, tmp_path / "report.html")
