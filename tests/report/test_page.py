import base64
import html
import io
import json
import re
import shutil

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from onoma.cli.main import main
from onoma.model.experiment import Experiment
from onoma.report.changes import find_changes
from onoma.report.clips import attach_clips
from onoma.report.page import write_report
from onoma.report.stories import Mark, judged, paragraphs, unjudged
from onoma.scoring.hits import ScoredHit, assess
from onoma.scoring.judging import Reference, Scored, judge
from onoma.scoring.words import KnownWords
from onoma_kws.errors import InputError
from onoma_kws.lattice.word_lattice import TimedWord

WORDS = st.lists(st.sampled_from(["a", "b", "Li", "Wu's", "Jae-in", "<unk>"]), max_size=60)


def timed(words, step):
    return [TimedWord(word, step * index, step * index + 0.1) for index, word in enumerate(words)]


def no_cause(name, gap):
    return "", ""


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def text_of(page):
    body = page.read_text("utf-8").partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


@given(WORDS, WORDS)
def test_the_changes_turn_the_first_pass_into_the_transcript(before, after):
    old, new = timed(before, 0.9), timed(after, 1)
    changes, words = find_changes(old, new, []), list(before)
    for each in reversed(changes):
        words[each.before.start : each.before.stop] = each.new.split()
    assert words == after
    cut = paragraphs(old, new, changes, unjudged(new, changes))
    assert [mark.change for each in cut for mark in each.marks] == changes
    assert [change for each in cut for change in each.changes] == changes


@given(st.lists(st.sampled_from(["a", "b", "li", "wu", "jae", "in"]), max_size=60), WORDS, WORDS)
def test_the_marks_are_the_scorers_counts_and_no_word_is_lost(said, before, after):
    known = KnownWords(["a", "b", "in"])
    reference = Reference(
        "d", said, [index for index, word in enumerate(said) if word not in known]
    )
    judgement = judge(reference, after, known)
    old, new = timed(before, 0.9), timed(after, 1)
    changes = find_changes(old, new, [])
    cut = paragraphs(old, new, changes, judged(Scored(new, judgement), changes, no_cause))
    items = [item for each in cut for item in each.after]
    kinds, counts = [item.kind for item in items if isinstance(item, Mark)], judgement.counts
    assert kinds.count("hit") == counts.hits
    assert kinds.count("miss") == counts.names - counts.hits
    assert kinds.count("false-alarm") == counts.false_alarms
    assert " ".join(text for each in cut for text, _ in each.before).split() == before
    written = [getattr(each, "text", each) for each in items if getattr(each, "kind", "") != "miss"]
    assert "-".join(written) == "-".join(after)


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
    shown = judged(Scored(words, judgement), [], no_cause)
    (mark,) = (item for word in shown for item in word if isinstance(item, Mark))
    clips = attach_clips({experiment / "one.wav": [mark]})
    assert tones_in(clips[mark.clip]) == set(range(places[0] - 2, places[-1] + 3))


def test_the_threshold_curve_passes_through_the_runs_own_figures():
    known, reference = KnownWords(["a", "b"]), Reference("d", ["li", "a", "wu", "xi"], [0, 2, 3])
    before, after = (
        Scored(timed(words, 1), judge(reference, words, known))
        for words in (["li", "b", "b", "b"], ["li", "b", "wu", "b"])
    )
    hits = [
        ScoredHit("li", 0, 0.1, 0.6, True),  # the first pass had it too
        ScoredHit("ng", 1, 1.1, 0.5, False),  # rescoring rejected this one, and took the next
        ScoredHit("wu", 2, 2.1, 0.2, True),
        ScoredHit("xi", 3, 3.1, 0.1, False),
    ]
    rows = assess([after], {"d": hits}, known, [before], 0.33)["thresholds"]
    f1 = {row["threshold"]: row["f1"] for row in rows}
    assert [f1[each] for each in (0.1, 0.3, 0.33, 0.35, 0.9)] == pytest.approx(
        [1, 0.8, 0.8, 0.5, 0.5]
    )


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
    assert re.search(r"talk, 0:1\d.\d Luca Shenko, Lukashenko, \d.\d\d listed name", text_of(page))
    run("report", out, "--reference", tmp_path / "said")
    threshold = json.loads((out / "recovery.json").read_text())["threshold"]
    assert f"This run: F1 0.667 at {threshold:g}." in text_of(page)
    assert "Names found 2 of 3 1 false alarm" in text_of(page)
    assert "WER % 18.18" in text_of(page)  # "Vill News" alone: 2020 is spelt out
    assert "novogrudok miss: not in the list" in text_of(page)
    (tmp_path / "talk.srt").unlink()
    run("report", out, "--reference", tmp_path / "said")
    assert "Names found 2 of 3" in text_of(page)
    assert "misses have no causes" in caplog.text


def test_a_directory_with_only_the_first_releases_results(tmp_path):
    (tmp_path / "first-pass.ctm").write_text("r 1 0 1 lee 0.4\nr 1 1 1 a 0.9\nr 1 2 1 there 0.5\n")
    (tmp_path / "transcript.ctm").write_text("r 1 0 1 Li 0.7\nr 1 1 1 a 0.9\nr 1 2 1 their 0.6\n")
    hit = {"recording": "r", "start": 0, "end": 1, "name": "Li", "origin": "pool"}
    (tmp_path / "hits.jsonl").write_text(json.dumps(hit | {"confidence": 0.7, "accepted": True}))
    run("report", tmp_path)
    assert "r, 0:00.0 lee Li 0.70 name in the news r, 0:02.0 there their 0.60 rescoring" in text_of(
        tmp_path / "report.html"
    )


def test_changes_at_the_same_time_keep_their_own_reasons():
    before, after = (timed(words, 0) for words in (["lee", "a", "woo"], ["Li", "a", "Wu"]))
    hits = [ScoredHit("Li", 0, 0.1, 0.4, True, "list"), ScoredHit("Wu", 0, 0.1, 1, True, "editor")]
    found = [(each.probability, each.reason) for each in find_changes(before, after, hits)]
    assert found == [(0.4, "listed name"), (1, "editor")]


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


def test_an_experiment_on_text_shows_its_figures(tmp_path):
    Experiment(tmp_path).save()
    with pytest.raises(InputError, match="no transcript and no result"):
        write_report(tmp_path, tmp_path / "report.html")
    (tmp_path / "results.json").write_text(json.dumps({"perplexity": {"focused": 111.25}}))
    write_report(tmp_path, tmp_path / "report.html")
    assert "<td>focused</td><td>111.25</td>" in (tmp_path / "report.html").read_text("utf-8")
