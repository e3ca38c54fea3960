import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma.experiment import Experiment
from onoma.report.page import write_report
from onoma.report.stories import Mark, judged, paragraphs
from onoma.scoring.judging import Reference, Scored, judge
from onoma.scoring.words import KnownWords
from onoma_kws.errors import InputError
from onoma_kws.lattice.record import TimedWord

WORDS = st.lists(st.sampled_from(["a", "b", "Li", "Wu's", "Jae-in", "<unk>"]), max_size=60)


def timed(words, step):
    return [TimedWord(word, step * index, step * index + 0.1) for index, word in enumerate(words)]


@given(st.lists(st.sampled_from(["a", "b", "li", "wu", "jae", "in"]), max_size=60), WORDS, WORDS)
def test_the_marks_are_the_scorers_counts_and_no_word_is_lost(said, before, after):
    known = KnownWords(["a", "b", "in"])
    reference = Reference(
        "d", said, [index for index, word in enumerate(said) if word not in known]
    )
    judgement = judge(reference, after, known)
    cut = paragraphs(
        timed(before, 0.9), timed(after, 1), judged(Scored(timed(after, 1), judgement))
    )
    items = [item for each in cut for item in each.after]
    kinds, counts = [item.kind for item in items if isinstance(item, Mark)], judgement.counts
    assert kinds.count("hit") == counts.hits
    assert kinds.count("miss") == counts.names - counts.hits
    assert kinds.count("false-alarm") == counts.false_alarms
    assert " ".join(text for each in cut for text, _ in each.before).split() == before
    written = [getattr(each, "text", each) for each in items if getattr(each, "kind", "") != "miss"]
    assert "-".join(written) == "-".join(after)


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
