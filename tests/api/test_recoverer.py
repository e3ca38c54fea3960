import copy
import datetime
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pytest
from api.spoken import HEARD, MEANT, frames, whisper, words
from doc_pages import ROOT, code_blocks
from first_pass.toy_speech import LETTERS, make_lang
from hypothesis import given
from hypothesis import strategies as st

import onoma
from onoma import ListedName, OnomaError, Recoverer


def test_text_comes_back_with_only_the_name_changed(recoverer):
    result = recoverer.recover(f"  {HEARD}\r\n\r\nBye.\t", names=["Navalny"])
    assert result.text == result.output == f"  {MEANT}\r\n\r\nBye.\t"
    assert [(each.old, each.new) for each in result.edits] == [("Navalnee,", "Navalny,")]


def test_an_alias_that_is_a_common_word_leaves_that_word_alone(recoverer):
    text = "I think we will win the game, and everyone agrees that a win is good."
    assert recoverer.recover(text, names=[{"name": "Nguyễn", "aliases": ["Win"]}]).text == text


def test_a_list_is_forgotten_after_its_call(recoverer):
    assert recoverer.recover(HEARD, ["Navalny"]).text == MEANT
    assert recoverer.recover(HEARD, ["Tsitsipas"]).text == HEARD
    assert recoverer.recover(HEARD).text == HEARD


@given(st.text(max_size=60))
def test_text_without_the_name_is_the_same(recoverer, text):
    assert recoverer.recover(text, ["Ghebreyesus"]).text == text


@pytest.mark.parametrize(
    "names",
    [
        {"Nguyễn": 2},
        [("Nguyễn", 2)],
        [ListedName("Nguyễn", aliases=("Wynnah",))],
        iter([{"name": "Nguyễn", "aliases": "Wynnah"}]),
        [{"name": "Nguyễn", "weight": 2.0, "pronunciations": ["W IH N AH"]}],
    ],
)
def test_each_form_of_a_name(recoverer, names):
    heard = "Nguyenn" if isinstance(names, dict) or names == [("Nguyễn", 2)] else "Wynnah"
    assert recoverer.recover(f"They met Mr. {heard} there.", names).text == (
        "They met Mr. Nguyễn there."
    )


def test_a_bad_name_is_reported_and_the_rest_are_sought(recoverer):
    result = recoverer.recover(HEARD, ["", "Navalny", {"name": "Kim", "weight": -1}])
    assert result.text == MEANT
    assert [line.split(":")[1] for line in result.warnings] == ["1", "3"]


def test_the_context_gives_names(recoverer):
    script = "An interview with Alexei Navalny.\nWhy Navalny went home, and what Navalny said."
    assert recoverer.recover(HEARD, context=script).text == MEANT


def test_names_for_every_call(tmp_path):
    (tmp_path / "names.csv").write_text("name,document\nNavalny,talk\n")
    listed = Recoverer(names=tmp_path / "names.csv")
    assert [listed.recover(HEARD, document=id).text for id in ("talk", "other")] == [MEANT, HEARD]
    assert Recoverer(names=["Navalny"]).recover(HEARD).text == MEANT


def test_arguments_as_callers_have_them(model, tmp_path):
    (tmp_path / "5.txt").write_text("Why Lukashenko went home, and what Lukashenko said.")
    (first := tmp_path / "a.csv").write_text("name,document\nSaakashvili,5\n")
    (second := tmp_path / "b.txt").write_text("Netanyahu\n")
    recoverer = Recoverer(model, [first, second])
    heard = "They met Lukashenco. They met Saakashvilli. They met Netanyahoo."
    day = datetime.date(2021, 4, 4)
    results = [
        recoverer.recover(heard, context=tmp_path, date=date, document=5)
        for date in (day, "2021-04-04", datetime.datetime(2021, 4, 4, 23, 30), np.datetime64(day))
    ]
    assert results[0].text == "They met Lukashenko. They met Saakashvili. They met Netanyahu."
    assert results[1:] == results[:-1]


def test_a_scripts_respelling_finds_the_name_and_is_never_written(recoverer):
    script = "We speak to Caoimhe Ozdemir (KEE-vah OZ-deh-meer) and Navalny (nah-VAHL-nee)."
    result = recoverer.recover(f"{HEARD} We thank Keeva Ozdemeer for that.", context=script)
    assert result.text == f"{MEANT} We thank Caoimhe Ozdemir for that."


def test_whispers_dict_is_copied(recoverer):
    given = whisper(HEARD)
    kept, result = copy.deepcopy(given), recoverer.recover(given, ["Navalny"])
    assert (result.output, result.text, given) == (whisper(MEANT), MEANT, kept)
    assert (result.edits[0].start, result.edits[0].end) == (1.5, 2.0)


@pytest.mark.parametrize("base", [NamedTuple, object])  # faster-whisper's, before 1.1 and since
def test_faster_whispers_segments_keep_their_types(recoverer, base):
    record = dataclass if base is object else lambda each: each

    @record
    class Word(base):
        start: float
        end: float
        word: str
        probability: float

    @record
    class Segment(base):
        start: float
        end: float
        text: str
        tokens: list
        words: list | None

    def segments(text):
        yield Segment(0.0, 3.0, f" {text}", [1, 2], [Word(**each) for each in words(text)])
        yield Segment(3.0, 4.0, " Bye.", [3], None)

    output = recoverer.recover(segments(HEARD), ["Navalny"]).output
    assert output == list(segments(MEANT))
    assert (type(output[0]), type(output[0].words[3])) == (Segment, Word)
    stream = recoverer.stream(["Navalny"])
    results = [*map(stream.feed, next(segments(HEARD)).words), stream.flush()]
    assert " ".join(each.text for each in results).split() == MEANT.split()


def test_posteriors_in_each_form(recoverer):
    torch = pytest.importorskip("torch")
    logs = frames(HEARD)
    tensor = torch.from_numpy(logs)
    forms = logs, np.exp(logs), logs + 3, tensor[None].requires_grad_(), tensor.bfloat16()
    for each in forms:
        assert recoverer.recover(each, ["Navalny"]).text == "they asked about Navalny then left"
    assert recoverer.recover(logs[:0], ["Navalny"]).text == ""


def test_posteriors_that_were_stored_as_bytes_are_not_taken_for_other_logs(recoverer):
    logs = np.full((20, len(LETTERS.symbols)), -31.0)
    logs[:, :2] = 0, -3  # 0.95 and 0.05, rounded to eighths of a nat
    assert recoverer.recover(logs).text == ""


def test_posteriors_time_a_transcript_and_leave_its_style(recoverer):
    result = recoverer.recover(HEARD, ["Navalny"], posteriors=frames(MEANT))
    assert result.text == MEANT
    assert result.edits[0].start == pytest.approx(0.08 * len("they asked about "))
    assert "ctc" in next(hit for hit in result.hits if hit.accepted).evidence


def test_posteriors_of_other_speech_are_not_used(recoverer):
    result = recoverer.recover(f"{HEARD} " * 5, ["Navalny"], posteriors=frames("it is so " * 9))
    assert (result.text, len(result.warnings)) == (f"{MEANT} " * 5, 1)


def test_a_k2_lattice(tmp_path):
    k2, torch = pytest.importorskip("k2"), pytest.importorskip("torch")
    from onoma_kws.lattice.fsa import to_fsa
    from onoma_kws.utterance import Token, one_path

    recoverer = Recoverer(lang_dir=make_lang(tmp_path, LETTERS))
    output = torch.from_numpy(frames("the man met Navalnee at sea"))[None]
    dense = k2.DenseFsaVec(output, torch.tensor([[0, 0, output.shape[1]]]).int())
    graph = k2.arc_sort(k2.ctc_topo(len(LETTERS.symbols) - 1))
    lattice = k2.intersect_dense_pruned(graph, dense, 20, 8, 0, 999)
    for fsa, evidence in ((lattice, None), (lattice[0], output)):
        result = recoverer.recover(fsa, ["Navalny"], posteriors=evidence)
        assert result.text.lower() == "the man met navalny at sea"
    with pytest.raises(OnomaError, match="holds 2 lattices"):
        recoverer.recover(k2.create_fsa_vec([lattice[0], lattice[0]]))
    path = one_path([Token("the", 0, 0.3), Token("man", 0.3, 0.6)])
    of_words = to_fsa(path)
    of_words.words = list(path.words)
    assert recoverer.recover(of_words, ["Navalny"]).text == "the man"


@pytest.mark.parametrize(
    ("speech", "others", "cause"),
    [
        (HEARD, {"names": "Navalny"}, "must be a list"),
        (HEARD, {"names": [7]}, "item 1 of the names"),
        (HEARD, {"names": [{"name": "Kim", "alais": "Kym"}]}, "item 1 of the names"),
        (HEARD, {"names": 7}, "must be a list"),
        (HEARD, {"names": [{"name": "Kim", "pronunciations": [[1]]}]}, "item 1 of the names"),
        (HEARD, {"date": "03/04/2021"}, "ambiguous"),
        (HEARD, {"date": 4.5}, "date"),
        (HEARD, {"document": None}, "document must be"),
        (HEARD, {"context": [b"bytes"]}, "a context is a text or"),
        (HEARD, {"context": ROOT / "absent.txt"}, "No such file"),
        (None, {}, "not a text or Whisper's result"),
        (b"bytes", {}, "not a text or Whisper's result"),
        ({"words": []}, {}, "has no 'text'"),
        (frames(HEARD).T, {}, r"expected floats \[frame, 28\]"),
        (np.zeros(16000, np.float32), {}, r"expected floats \[frame, 28\]"),
        (-frames(HEARD), {}, "negated"),
        (frames(HEARD) * np.nan, {}, "not numbers"),
    ],
)
def test_bad_input_is_named(recoverer, speech, others, cause):
    with pytest.raises(OnomaError, match=cause):
        recoverer.recover(speech, **others)


def test_posteriors_need_tokens_and_those_a_frame_shift():
    with pytest.raises(OnomaError, match="give Recoverer tokens"):
        Recoverer().recover(frames(HEARD))
    with pytest.raises(OnomaError, match="frame_shift"):
        Recoverer(tokens=LETTERS.symbols, frame_shift=40)


@pytest.mark.parametrize("has_model", [False, True])
def test_threads_get_what_one_thread_gets(model, has_model):
    names = ["Navalny", "Navalni", "Navalnie", "Navalney"]
    speeches = HEARD, whisper(HEARD), frames(HEARD)
    calls = [
        (speech, [name, f"Other{'x' * n}"])
        for n in range(4)
        for name in names
        for speech in speeches
    ]
    recoverer = Recoverer(model if has_model else None, tokens=LETTERS.symbols, frame_shift=0.04)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as threads:
            results = list(threads.map(lambda call: recoverer.recover(*call), calls))
    finally:
        sys.setswitchinterval(interval)
    assert list(map(asdict, results)) == [asdict(recoverer.recover(*call)) for call in calls]
    assert all(listed[0] in each.text for each, (_, listed) in zip(results, calls, strict=True))


_WATCHED = """
import sys
import onoma
assert "numpy" not in sys.modules
from api.spoken import HEARD, LETTERS, frames, whisper

with_model = onoma.Recoverer(sys.argv[1], tokens=LETTERS.symbols, frame_shift=0.04)
recoverers, opened = [with_model, onoma.Recoverer(tokens=LETTERS.symbols, frame_shift=0.04)], []
events = "open", "os.listdir", "os.scandir", "os.mkdir"
sys.addaudithook(lambda event, args: opened.append(args[0]) if event in events else None)
for each in recoverers:
    names = ["Navalny", "Route 66", "Björk", {"name": "AT&T", "pronunciations": "EY T IY"}]
    assert each.recover(whisper(HEARD), names, context="NASA paid €4m on 3 May.").edits
    assert each.recover(HEARD, names, posteriors=frames(HEARD)).hits
    assert each.recover(frames(f"after the court {HEARD}"), names).edits
    stream = each.stream(names)
    assert stream.feed(frames(HEARD * 3)).edits
print(*opened, end="")
"""


def test_importing_is_light_and_a_call_opens_no_file(model):
    command = [sys.executable, "-c", _WATCHED, model]
    done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_every_public_name_is_there():
    assert all(getattr(onoma, name).__name__ == name for name in onoma.__all__)


def test_the_python_of_the_page(capsys):
    exec("\n".join(code_blocks("python.md", "python")[:2]), {})
    assert capsys.readouterr().out.count("They asked about Navalny") == 2
