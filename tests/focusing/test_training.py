import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from click.testing import CliRunner
from recipes.news.perplexity.comparison import run_perplexity
from recipes.news.perplexity.protocol import PerplexityOptions, sentences_of
from recipes.news.perplexity.topic_mixture import fit_mixture
from topical_corpus import TOPICS, article, corpus_of, topical_articles

from onoma.cli.main import main
from onoma.corpus.storage import save_corpus
from onoma.corpus.tables import save_table
from onoma.corpus.text_options import CorpusOptions
from onoma.corpus.tfidf import unit
from onoma.corpus.word_ids import encode_corpus
from onoma.focusing.components import Components
from onoma.focusing.examples import halves
from onoma.focusing.gate import fit_gate
from onoma.focusing.lexicon import as_ids
from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.model import FocusingModel
from onoma.focusing.text import decode_text
from onoma.focusing.training import (
    build_model,
    fit_on_examples,
    merge_focusing,
    refit_focusing,
    train_focusing,
)
from onoma.model.store import read_parts, revise
from onoma_kws.errors import OnomaError
from onoma_kws.ngram import read_arpa
from onoma_kws.runtime.arrays import save_arrays

SMALL = FocusingOptions(units=12, best_units=2, dimensions=64)


def write_articles(path, seeds):
    with path.open("w") as lines:
        for seed in seeds:
            text = "\n".join(" ".join(row) + "." for row in article(seed % TOPICS, seed))
            row = {"id": f"a{seed}", "text": text, "category": f"c{seed % TOPICS}"}
            print(json.dumps(row), file=lines)
    return path


def test_the_gate_learns_weights_that_depend_on_a_feature():
    random = np.random.default_rng(0)
    feature = random.integers(2, size=20_000)
    second = random.random(20_000) < np.where(feature, 0.8, 0.1)
    components = Components(
        np.array([~second, second], np.float32), feature[None].astype(np.float32)
    )
    asked = Components(np.ones((2, 3), np.float32), np.array([[0, 1, 50]], np.float32))
    weights = fit_gate(components, linear=False, seed=0).weights(asked)
    assert weights[1] == pytest.approx([0.1, 0.8, 0.8], abs=0.03)


def test_a_seed_gives_one_model():
    first, second = (build_model(corpus_of(topical_articles(60)), SMALL) for _ in range(2))
    assert np.array_equal(first.gate.output, second.gate.output)
    assert np.array_equal(first.document_map.codebook, second.document_map.codebook)


@pytest.mark.parametrize("articles", [[[["the"]]], [[["wbaq"]], []], topical_articles(3)])
def test_tiny_corpora_train(articles):
    focused = build_model(corpus_of(articles), FocusingOptions()).focus([["wbaq"], ["the"]])
    assert -30 < focused.score(0, *as_ids([["the", "wbaq"]]))[0] < 0


def test_an_empty_corpus_is_refused():
    with pytest.raises(OnomaError, match="no words"):
        build_model(corpus_of([[]]), SMALL)


def test_an_update_is_found_at_once(model_dirs, tmp_path):
    old, news = topical_articles(), [["the", "zork", "of", "grue"], ["a", "zork", "in", "wbaq"]]
    kept = np.arange(len(old)) >= 100
    merge_focusing(model_dirs["extended"], kept, corpus_of([*old[100:], news]), tmp_path)
    updated = FocusingModel.load(tmp_path)
    assert "grue" in updated.general.index
    assert updated.focus([["zork"]]).selection.articles.tolist() == [len(old) - 100]
    before = FocusingModel.load(model_dirs["extended"]).focus(old[101]).units[0]
    assert updated.focus(old[101]).units[0] == before == updated.document_map.unit_of_article[1]


@pytest.mark.parametrize("name", ["text/values", "classes/of_word", "document_map/code"])
def test_a_file_of_another_model_is_refused(model_dirs, tmp_path, name):
    path = shutil.copytree(model_dirs["extended"], tmp_path / "lm") / f"{name}.npy"
    np.save(path, np.load(path)[:-1])
    with pytest.raises(OnomaError, match="not of one model"):
        FocusingModel.load(tmp_path / "lm")


def save_as_version_1(model, directory):
    """With the arrays, and the gate's shape, that onoma 0.1.0 wrote."""
    model.save(directory)
    shutil.rmtree(directory / "general")
    model.general.unpacked().save(directory / "general")
    histograms, codebook = model.document_map.histograms, model.document_map.codebook
    (directory / "document_map/entries.npy").unlink()
    wide = {"values": histograms.data, "terms": histograms.indices}
    save_arrays(directory / "document_map", codebook=unit(codebook.astype(np.float32)), **wide)
    save_arrays(directory / "text", **vars(decode_text(model.text)))
    save_table(directory, "focusing", options=asdict(model.options), terms=model.term_names)


def test_a_model_of_version_1_scores_as_it_did_and_takes_updates(model, tmp_path):
    old, text = replace(model, classes=None, orders=(1, 3)), article(1, 906)
    old = replace(old, gate=fit_on_examples(old, [halves(text)]))
    assert old.gate.limits.shape == (2, 22) and old.gate.output.shape[1] == 12
    save_as_version_1(old, tmp_path / "old")
    articles = topical_articles()
    kept = np.ones(len(articles), bool)
    merge_focusing(tmp_path / "old", kept, corpus_of([*articles, [["a"]]]), tmp_path / "new")
    models = old, *(FocusingModel.load(tmp_path / name) for name in ("old", "new"))
    before, loaded, updated = (each.focus(text).score(0, *as_ids(text[:1])) for each in models)
    assert loaded == pytest.approx(before, abs=0.01)
    assert updated == pytest.approx(before, abs=0.3)


def test_words_used_alike_share_a_class(monkeypatch):
    monkeypatch.setattr("onoma.focusing.classes._ALONE", 3)
    monkeypatch.setattr("onoma.focusing.classes._CLASSES", 6)
    days, towns = ["monday", "friday", "sunday"], ["paris", "rome", "oslo"]
    rows = [["on", each] for each in days] + [["in", each, "on", "monday"] for each in towns]
    rows += [["in", "paris"]] * 2
    model = build_model(corpus_of([rows]), replace(SMALL, held_out_words=0))
    of_days, of_towns = (
        set(model.classes.of_word[model.general.ids(each)]) for each in (days, towns)
    )
    assert of_days.isdisjoint(of_towns)
    assert len(of_days) + len(of_towns) <= 3


def test_refitting_adapts_to_repetitive_documents(model, model_dirs, tmp_path):
    documents = [article(seed % TOPICS, seed, 2) * 6 for seed in range(1000, 1040)]
    refit_focusing(model_dirs["extended"], documents[1:], tmp_path)
    before, after = (
        each.focus(documents[0]).score(0, *as_ids(documents[0][:1]))[0]
        for each in (model, FocusingModel.load(tmp_path))
    )
    assert after > before + 3


def test_the_command(tmp_path):
    corpus, pool = encode_corpus(
        [write_articles(tmp_path / "news.jsonl", range(240))], ["the"], CorpusOptions()
    )
    with revise(tmp_path / "model") as revision:
        save_corpus(revision.new_part("corpus"), corpus, pool, ["the"])
    text = write_articles(tmp_path / "text.jsonl", range(500, 520))
    arguments = ["focus", "--model", str(tmp_path / "model"), "--text", str(text)]
    assert "no lm part" in CliRunner().invoke(main, arguments).output
    with revise(tmp_path / "model") as revision:
        train_focusing(corpus, SMALL, revision.new_part("lm"))

    def perplexities():
        name, tokens, unknown, *rest = CliRunner().invoke(main, arguments).stdout.split()[-5:]
        assert (name, tokens, unknown) == ("all", str(20 * 4 * 9), "0")
        return list(map(float, rest))

    def weights():
        return FocusingModel.load(read_parts(tmp_path / "model")["lm"]).gate.output.copy()

    (general, focused), trained = perplexities(), weights()
    assert focused < general
    changed = CliRunner().invoke(main, [*arguments, "--refit", "--arpa", str(tmp_path / "lm.gz")])
    assert changed.exit_code == 0
    assert read_arpa(tmp_path / "lm.gz").order == 3
    assert perplexities()[1] < focused
    assert not np.array_equal(weights(), trained)


def test_the_experiments_words():
    assert sentences_of("L’été 2020, c'est 3x mieux! A.\n12") == [
        ["l'été", "c'est", "x", "mieux"],
        ["a"],
    ]


def test_topic_weights_worked_by_hand():
    topics = np.array([[1, 0], [0, 1]], np.float32)
    assert fit_mixture(topics, np.array([0, 0, 0, 1]), 5) == pytest.approx([0.75, 0.25])


def test_the_experiments(tmp_path):
    train, dev, test = (
        write_articles(tmp_path / f"{first}.jsonl", range(first, first + count))
        for first, count in ((0, 240), (300, 40), (400, 20))
    )
    options = PerplexityOptions(SMALL, 100, map_sizes=(6,), topics=4, topic_iterations=20)
    result = run_perplexity([train], dev, test, "en", options, tmp_path / "out")
    assert result["tokens"] == 20 * 4 * 9
    assert result["focused"] < 0.9 * result["general"]
    assert all(row["change"] < 0 for row in result["models"][1:])
    assert (tmp_path / "out/perplexity.md").read_text().count("\n") == 2 + len(result["models"])
    assert (tmp_path / "out/perplexity.png").read_bytes().startswith(b"\x89PNG")
