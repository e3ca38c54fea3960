import io
import json
import pickle

import numpy as np
import pytest
from api.spoken import HEARD, MEANT, frames, words
from click.testing import CliRunner
from doc_pages import run_page
from first_pass.toy_speech import LETTERS
from hypothesis import given, settings
from hypothesis import strategies as st

from onoma import OnomaError, Recoverer
from onoma.cli.main import main
from onoma_kws.formats.tokens import write_tokens

PLAIN = "and then they all went home to have some tea with the rest of them"


def said(results):
    return " ".join(each.text for each in results if each.text)


def cut(items, sizes):
    ends = np.cumsum(np.resize(sizes, len(items)))
    return [
        items[low:high] for low, high in zip([0, *ends], ends, strict=False) if low < len(items)
    ]


@settings(max_examples=10)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=5))
def test_any_chunks_of_words_give_each_word_once_and_in_time(recoverer, sizes):
    stream, results = recoverer.stream(["Navalny"]), []
    for chunk in cut(words(f"{HEARD} {PLAIN} {HEARD}"), sizes):
        results.append(stream.feed(chunk))
        assert len(said(results).split()) >= 2 * (chunk[-1]["end"] - 2)
    results.append(stream.flush())
    assert said(results) == f"{MEANT} {PLAIN} {MEANT}"
    edits = [(each.first, each.start) for result in results for each in result.edits]
    assert edits == [(3, 1.5), (24, 12.0)]


@settings(max_examples=5)
@given(st.lists(st.integers(1, 25), min_size=1, max_size=5))
def test_any_chunks_of_frames_give_each_word_once(recoverer, sizes):
    stream, silence = recoverer.stream(["Navalny"]), frames("a a")[[1] * 300]
    speech = np.concatenate([silence, frames(f"{HEARD} {PLAIN} {PLAIN}"), silence, frames(HEARD)])
    results = [*map(stream.feed, cut(speech, sizes)), stream.flush()]
    name = "they asked about Navalny then left"
    assert said(results) == f"{name} {PLAIN} {PLAIN} {name}"
    assert results[-1].words[-1].end == pytest.approx(0.04 * (len(speech) - 2))


def test_a_name_may_come_in_pieces(recoverer):
    stream = recoverer.stream(["Lukashenko"])
    results = [stream.feed(word) for word in f"They met Luka Shenko {PLAIN}".split()]
    assert said([*results, stream.flush()]) == f"They met Lukashenko {PLAIN}"


def test_a_pause_makes_words_final(recoverer):
    stream = recoverer.stream(["Navalny"])
    assert stream.feed(words("They")).text == ""
    assert stream.feed([], time=2.4).text == "They"
    assert stream.flush().text == ""


def test_chunks_whose_times_start_again_follow_each_other(recoverer):
    stream = recoverer.stream(["Navalny"])
    results = [stream.feed(words(HEARD)), stream.feed(words(HEARD)), stream.flush()]
    assert [each.start for result in results for each in result.edits] == [1.5, 4.5]


def test_a_name_that_was_said_is_likelier_later(recoverer):
    def prior(before):
        stream = recoverer.stream({"Navalny": 0.0001})
        stream.feed(f"{before} {PLAIN} {PLAIN} {PLAIN} {PLAIN}")
        hits = [*stream.feed("They asked about Navalny.").hits, *stream.flush().hits]
        return next(each.evidence["prior"] for each in hits if each.name == "Navalny")

    assert prior("They met Navalny.") > prior("They met nobody.") + 3


def test_the_topic_follows_the_words(model):
    recoverer = Recoverer(model)

    def prior(topic):
        stream = recoverer.stream()
        for _ in range(12):
            stream.feed(f"after the {topic} they spoke about the {topic}")
        hits = [*stream.feed("they asked navalny").hits, *stream.flush().hits]
        return next(each.evidence["prior"] for each in hits if each.name == "Navalny")

    assert prior("prison court") > prior("tennis match")


@pytest.mark.parametrize(
    "chunk",
    [
        f"{HEARD} {PLAIN}",
        frames(PLAIN),
        frames("a a")[[1] * 50],
        frames("ab")[:4].repeat(10, 0),
        [{"word": " the", "start": 0, "end": 0}] * 30,
    ],
)
def test_memory_does_not_grow(recoverer, chunk):
    stream, sizes = recoverer.stream(["Navalny"]), []
    for _ in range(40):
        stream.feed(chunk)
        own = {key: each for key, each in vars(stream).items() if key not in ("_engine", "_hints")}
        sizes.append(len(pickle.dumps(own)))
    assert max(sizes[20:]) <= 1.1 * max(sizes[:20])


def test_words_and_posteriors_do_not_mix(recoverer):
    stream = recoverer.stream()
    stream.feed("They")
    with pytest.raises(OnomaError, match="not both"):
        stream.feed(frames("asked"))


def piped(tmp_path, data, *options):
    (tmp_path / "names.txt").write_text("Navalny\n")
    arguments = ["stream", "--names", tmp_path / "names.txt", *options]
    return CliRunner().invoke(main, list(map(str, arguments)), data, catch_exceptions=False)


def test_the_pipe_takes_json(tmp_path):
    lines = [*map(json.dumps, words(HEARD)), '{"time": 9}', "[laughs] Bye."]
    records = list(map(json.loads, piped(tmp_path, "\n".join(lines), "--json").stdout.splitlines()))
    assert " ".join(each["text"] for each in records) == f"{MEANT} [laughs] Bye."
    assert [edit["start"] for each in records for edit in each["edits"]] == [1.5]
    assert records[-1]["words"][0]["start"] == 9


def test_the_pipe_takes_posteriors(tmp_path):
    write_tokens(tmp_path / "tokens.txt", LETTERS)
    data = io.BytesIO()
    for chunk in cut(frames(HEARD), [10]):
        np.save(data, chunk)
    done = piped(
        tmp_path, data.getvalue(), "--tokens", tmp_path / "tokens.txt", "--frame-shift", 0.04
    )
    assert done.stdout.split() == ["they", "asked", "about", "Navalny", "then", "left"]


def test_a_bad_line_is_named_and_loses_no_word(tmp_path):
    done = piped(tmp_path, f'{HEARD}\n{{"word": \n')
    assert done.exit_code == 1
    assert done.stdout.split() == MEANT.split()
    assert "standard input:2" in done.stderr


def test_the_commands_of_the_page(tmp_path):
    assert run_page("python.md", tmp_path).split() == MEANT.split()
