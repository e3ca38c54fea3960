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
from onoma.recovery.options import Weights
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


@pytest.mark.parametrize(
    ("chunks", "start"),
    [
        ([words(HEARD), words(HEARD)], 4.5),
        ([words(each) for each in f"{HEARD} {HEARD}".split()], 4.5),
        ([words(each, 0.5) for each in f"{HEARD} {HEARD}".split()], 9.5),
        ([[each] for each in words(HEARD) * 2], 4.5),  # each turn has its own clock
        ([{"text": each, "start": 0, "end": 0.5} for each in f"{HEARD} {HEARD}".split()], 4.5),
        ([[{"word": f" {each}"}] for each in f"{HEARD} {HEARD}".split()], 0.08 * 46),
        ([{"text": each} for each in f"{HEARD} {HEARD}".split()], 0.08 * 46),
        ([words(HEARD), {"word": " 30"}, words(HEARD, 4.0)], 5.5),  # WhisperX times no numeral
    ],
)
def test_the_clock_runs_on_whatever_the_chunks_times(recoverer, chunks, start):
    stream = recoverer.stream(["Navalny"])
    results = list(map(stream.feed, chunks))
    assert said(results).startswith(MEANT)  # without a flush
    edits = [each for result in [*results, stream.flush()] for each in result.edits]
    assert edits[1].start == pytest.approx(start)


@pytest.mark.parametrize("size", [1, 2, 3, 99])
@pytest.mark.parametrize("space", [" ", ""])
def test_a_word_that_whisper_cut_is_whole(recoverer, size, space):
    text = "About 30|,000 met Naval|nee at JD|.com."
    pieces = text.replace(" ", "| ").split("|") if space else text.replace("|", "").split()
    timed = [each | {"word": piece} for each, piece in zip(words(PLAIN), pieces, strict=False)]
    stream = recoverer.stream(["Navalny"])
    results = [*map(stream.feed, cut(timed, [size])), stream.flush()]
    assert said(results) == "About 30,000 met Navalny at JD.com."


def test_a_speakers_label_is_not_speech(recoverer):
    stream = recoverer.stream(["Navalny"])
    results = [stream.feed(f"NAVALNEE: {HEARD}"), stream.flush()]
    assert said(results) == f"NAVALNEE: {MEANT}"


def test_no_name_joins_two_turns(recoverer):
    first, second = words("Over to you, Luka"), words("Shenko is here.", 2.0)
    speakers = [each | {"speaker": str(each in first)} for each in first + second]
    stream = recoverer.stream(["Lukashenko"])
    edits = [*stream.feed(speakers).edits, *stream.flush().edits]
    assert "Luka Shenko" not in [each.old for each in edits]
    stream = recoverer.stream(["Lukashenko"])
    edits = [*stream.feed(first + second).edits, *stream.flush().edits]
    assert [each.old for each in edits] == ["Luka Shenko"]


def test_a_name_is_judged_as_recover_judges_it_at_that_point(recoverer):
    """So the stream's own edits never make it surer of a name."""
    chunks = [words(f"{HEARD} {PLAIN} {PLAIN}", 20.0 * number) for number in range(4)]
    stream, segments = recoverer.stream(["Navalny"]), []
    for chunk in chunks:
        segments.append({"text": "".join(each["word"] for each in chunk), "words": chunk})
        (live,) = [*stream.feed(chunk).edits, *stream.flush().edits]
        whole = recoverer.recover(segments, ["Navalny"]).edits[-1]
        assert (live.new, live.start) == (whole.new, whole.start)
        assert live.probability == pytest.approx(whole.probability, abs=0.01)


def test_the_topic_follows_the_words(model):
    recoverer = Recoverer(model)

    def probability(topic):
        stream = recoverer.stream()
        for _ in range(12):
            stream.feed(f"after the {topic} they spoke about the {topic}")
        stream.feed(f"{PLAIN} {PLAIN} {PLAIN}")
        hits = [*stream.feed("they asked navalnee").hits, *stream.flush().hits]
        return max(each.confidence for each in hits if each.name == "Navalny")

    assert probability("prison court") > probability("tennis match")


def test_speech_in_another_language_is_left_as_it_is(recoverer, caplog):
    text = "Nous avons vu que les amis de Navalnee ne sont pas dans la salle avec elle ce soir."
    stream = recoverer.stream(["Navalny"])
    assert said([stream.feed(text), stream.feed(text), stream.flush()]) == f"{text} {text}"
    assert caplog.text.count("language 'fr'") == 1


def test_the_names_change_while_it_runs(recoverer):
    stream = recoverer.stream(["Tsitsipas"])
    results = [stream.feed(f"{HEARD} {PLAIN} They met Navalnee")]
    assert len(stream.set_names(["Navalny", ""])) == 1
    results += [stream.feed(f"and Tsitsipaz {PLAIN}"), stream.flush()]
    assert said(results) == f"{HEARD} {PLAIN} They met Navalny and Tsitsipaz {PLAIN}"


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
def test_memory_does_not_grow(recoverer, chunk, monkeypatch):
    monkeypatch.setattr("onoma.api.stream._HISTORY", 20)
    stream, sizes = recoverer.stream(["Navalny"]), []
    for _ in range(40):
        stream.feed(chunk)
        own = {key: each for key, each in vars(stream).items() if key != "_recording"}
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


def test_the_pipe_takes_remarks_in_braces_and_new_names(tmp_path):
    lines = [
        "{laughter} They met Tsitsipaz.",
        "",
        '{"names": ["Tsitsipas"]}',
        "They met Tsitsipaz.",
    ]
    done = piped(tmp_path, "\n".join([*lines, HEARD]))
    assert done.stdout.split() == f"{lines[0]} They met Tsitsipas. {MEANT}".split()


def test_every_list_and_context_is_used(tmp_path):
    (tmp_path / "more.txt").write_text("Tsitsipas\n")
    (tmp_path / "talk.txt").write_text("We met Lukashenko, and Lukashenko spoke.")
    (tmp_path / "slides.txt").write_text("We met Netanyahu, and Netanyahu spoke.")
    said = "They met Navalnee. They met Tsitsipaz. They met Lukashenco. They met Netanyahoo."
    meant = "They met Navalny. They met Tsitsipas. They met Lukashenko. They met Netanyahu."
    options = ["--names", tmp_path / "more.txt"]
    options += ["--context", tmp_path / "talk.txt", "--context", tmp_path / "slides.txt"]
    assert piped(tmp_path, said, *options).stdout.split() == meant.split()
    (tmp_path / "call.txt").write_text(said)
    files = ["--names", tmp_path / "names.txt", "--transcript", tmp_path / "call.txt"]
    command = ["recover", *files, *options, "--out", tmp_path / "out"]
    assert CliRunner().invoke(main, list(map(str, command)), catch_exceptions=False).exit_code == 0
    assert (tmp_path / "out/transcripts/call.txt").read_text() == meant


@pytest.mark.parametrize("command", ["stream", "recover"])
def test_the_help_gives_the_threshold(command):
    shown = " ".join(CliRunner().invoke(main, [command, "--help"]).stdout.split())
    assert f"[default: {Weights().threshold}," in shown


def test_the_pipe_takes_posteriors(tmp_path):
    write_tokens(tmp_path / "tokens.txt", LETTERS)
    data = io.BytesIO()
    for chunk in cut(frames(HEARD), [10]):
        np.save(data, chunk)
    done = piped(
        tmp_path, data.getvalue(), "--tokens", tmp_path / "tokens.txt", "--frame-shift", 0.04
    )
    assert done.stdout.split() == ["they", "asked", "about", "Navalny", "then", "left"]


@pytest.mark.parametrize(
    "line",
    ['{"word": ', '{"a":' * 99_999, '{"names": 5}', '{"time": 1e999}', "{}", "José"],
    ids=lambda line: line[:12],
)
def test_a_bad_line_is_named_and_loses_no_word(tmp_path, line):
    done = piped(tmp_path, f"{HEARD}\n{line}\n".encode("cp1252"))
    assert done.exit_code == 1
    assert done.stdout.split() == MEANT.split()
    assert "standard input:2" in done.stderr


def test_the_commands_of_the_page(tmp_path):
    assert run_page("python.md", tmp_path).split() == MEANT.split()
