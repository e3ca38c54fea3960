import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from recipes.news.perplexity.comparison import run_perplexity
from recipes.news.perplexity.protocol import sentences_of
from recipes.news.perplexity.topic_mixture import fit_mixture
from topical_corpus import TOPICS, article, corpus_of, topical_articles

from onoma.cli.main import main
from onoma.corpus.options import CorpusOptions
from onoma.corpus.storage import save_corpus
from onoma.corpus.word_ids import encode_corpus
from onoma.focusing.components import Components
from onoma.focusing.gate import fit_gate
from onoma.focusing.lexicon import as_ids
from onoma.focusing.model import FocusingModel
from onoma.focusing.options import FocusingOptions
from onoma.focusing.training import build_model, refit_focusing, train_focusing, update_focusing
from onoma.model.store import revise
from onoma.stages.text_experiments import PerplexityOptions
from onoma_kws.errors import OnomaError
from onoma_kws.ngram import read_arpa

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
        np.c_[~second, second].astype(np.float32), feature[:, None].astype(np.float32)
    )
    asked = Components(np.ones((3, 2), np.float32), np.array([[0], [1], [50]], np.float32))
    weights = fit_gate(components, linear=False, seed=0).weights(asked)
    assert weights[:, 1] == pytest.approx([0.1, 0.8, 0.8], abs=0.03)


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
    update_focusing(model_dirs["extended"], corpus_of([*old, news]), len(old), tmp_path)
    updated = FocusingModel.load(tmp_path)
    assert "grue" in updated.general.index
    assert updated.focus([["zork"]]).selection.articles.tolist() == [len(old)]
    with pytest.raises(OnomaError, match="another corpus"):
        update_focusing(model_dirs["extended"], corpus_of(old[::-1]), len(old), tmp_path)


@pytest.mark.parametrize("name", ["text/values", "background/excess", "document_map/code"])
def test_a_file_of_another_model_is_refused(model_dirs, tmp_path, name):
    path = shutil.copytree(model_dirs["paper"], tmp_path / "lm") / f"{name}.npy"
    np.save(path, np.load(path)[:-1])
    with pytest.raises(OnomaError, match="not of one model"):
        FocusingModel.load(tmp_path / "lm")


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

    general, focused = perplexities()
    assert focused < general
    changed = CliRunner().invoke(main, [*arguments, "--refit", "--arpa", str(tmp_path / "lm.gz")])
    assert changed.exit_code == 0
    assert read_arpa(tmp_path / "lm.gz").order == 3
    assert perplexities()[1] < focused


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
