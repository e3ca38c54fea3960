from pathlib import Path

import pytest
from doc_pages import ROOT, code_blocks

from onoma.corpus.text_options import TermOptions
from onoma.ranking.ranker_options import NetworkOptions, Preprocessing, RankerOptions
from onoma.stages.config import Config
from onoma.stages.dates import read_dates
from onoma.stages.yaml_options import MAX_CHARACTERS, dump_options, load_options
from onoma_kws.errors import OnomaError

CLEAN = """\
vocabulary: words.txt

model:
  text: [a.jsonl]
  corpus:
    language: no
recovery:
  top_n: 128
  threshold: 5e-1
  unlisted: false
  language_model: none
sets:
  2021:
    ctm: /calls.ctm
"""


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides, data=None):
        (tmp_path / "conf.yaml").write_bytes(text.encode())
        return load_options(Config, tmp_path / "conf.yaml", data, overrides)

    return load


def test_values_take_the_types_of_the_options(load, tmp_path):
    config = load(CLEAN)
    assert config.model.text == (tmp_path / "a.jsonl",)
    assert config.model.corpus.language == "no"
    assert (config.recovery.top_n, config.recovery.threshold) == (128, 0.5)
    assert (config.recovery.unlisted, config.recovery.language_model) == (False, "none")
    assert config.sets["2021"].ctm == Path("/calls.ctm")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", " \t\n\n"),
        ("vocabulary", "\ufeffVocabulary"),
        ("top_n: 128", "top-n: '128'"),
        ("[a.jsonl]", "a.jsonl"),
        ("false", "No"),
        (" ", "\u00a0"),
        ("none", "None"),
        ("sets:", "decode:\nsets:"),
    ],
)
def test_other_ways_to_type_it(load, old, new):
    assert load(CLEAN.replace(old, new)) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("top_n", "topn", r"yaml:8: unknown key recovery.topn; did you mean recovery.top_n\?"),
        ("sets:", "top_n: 5\nsets:", r":12: unknown key top_n; did you mean recovery.top_n\?"),
        ("sets:", "ctm: a\nsets:", r"did you mean sets.NAME.ctm\?"),
        ("ctm", "xyz", "the keys here are audio, posteriors"),
        ("128", "many", "yaml:8: recovery.top_n is 'many'; it should be a valid integer$"),
        ("5e-1", "0,5", ":9: recovery.threshold is '0,5'"),
        ("5e-1", "2", "yaml: threshold is 2.0; it must lie between 0 and 1"),
        ("none", "big", "should be 'focused', 'general' or 'none'"),
        ("128", "[1, 2]", "recovery.top_n takes a single value"),
        ("unlisted: false", "top-n: 8", ":10: recovery.top_n is given twice"),
        ("  top_n", "\ttop_n", ":8: not YAML: indent with spaces"),
        ("128", "!!python/object/apply:os.getcwd []", "takes a single value"),
        ("2021", "../up", "cannot be named"),
        ("2021", "model", "cannot be named"),
        ("ctm", "audio", "needs acoustics.model"),
        ("vocabulary: words.txt", "", "give the recogniser's words"),
        ("sets:", "calibration: {set: dev}\nsets:", "'dev' is not among the sets"),
        ("ctm:", "transcript: a\n    ctm:", "only one of lattices, ctm and transcript"),
        ("sets:", "based_on: conf.yaml\nsets:", "is based on itself"),
        ("sets:", "#" * MAX_CHARACTERS, "over 1,000,000 characters"),
        ("128", "[" * 5000, "not YAML"),
        (CLEAN, "", "not a configuration"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_in_one_line(load, old, new, message):
    with pytest.raises(OnomaError, match=message) as raised:
        load(CLEAN.replace(old, new))
    assert "\n" not in str(raised.value)


def test_layers_and_where_their_paths_start(load, tmp_path):
    (tmp_path / "base.yaml").write_text(CLEAN)
    text = "based_on: base.yaml\nrecovery: {top_n: null}\nsets: {2021: null, b: {ctm: b.ctm}}"
    config = load(text, "model.lm.seed=7", "model.text=[x, y]", data=Path("/data"))
    assert (config.recovery.top_n, config.recovery.threshold) == (None, 0.5)
    assert config.model.lm.seed == 7
    assert {name: each.ctm for name, each in config.sets.items()} == {"b": Path("/data/b.ctm")}
    assert config.model.text == (Path.cwd() / "x", Path.cwd() / "y")
    with pytest.raises(OnomaError, match=r"--set recovery\.nbest=7: unknown key"):
        load(CLEAN, "recovery.nbest=7")


def test_keys_of_an_earlier_release_are_ignored_with_a_warning_if_set(load, caplog):
    assert load(f"{CLEAN}\nranking: null\nlist_sizes: {{rankers: []}}") == load(CLEAN)
    assert not caplog.text
    assert load(f"{CLEAN}\nlist_sizes: {{rankers: [lda]}}") == load(CLEAN)
    assert "list_sizes.rankers is ignored: train each model" in caplog.text


SHIPPED = [*sorted(ROOT.glob("conf/*.yaml")), ROOT / "plugin/onoma/demo/demo.yaml"]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_shipped_configurations_load_and_survive_a_dump(load, path):
    config = load_options(Config, path)
    assert load(dump_options(config)) == config


def test_the_papers_configuration_has_the_papers_ranker():
    assert load_options(Config, ROOT / "conf/voa-paper.yaml").model.ranker == RankerOptions(
        kind="d-cbow2+",
        dimensions=100,
        preprocessing=Preprocessing(
            TermOptions(content_words=True, min_count=3), min_name_count=3, min_terms=10
        ),
        network=NetworkOptions("paper", "skip-gram", first_epochs=10, second_epochs=6),
    )


def test_dates_of_documents(tmp_path):
    path = tmp_path / "dates"
    path.write_text('id,date\na,2021-03-29\nb 1 April 2021\n{"id": "c", "date": "2021-04-02"}\n')
    assert {key: str(date) for key, date in read_dates(path).items()} == {
        "a": "2021-03-29",
        "b": "2021-04-01",
        "c": "2021-04-02",
    }
    path.write_text("a 01/02/2021\n")
    with pytest.raises(OnomaError, match="dates:1: the date '01/02/2021' is ambiguous"):
        read_dates(path)


@pytest.mark.parametrize("example", code_blocks("configuration.md", "yaml"), ids=len)
def test_the_manuals_examples_load(load, example):
    assert load(example).sets
