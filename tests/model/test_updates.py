"""Updates: layers, merges, expiry, and readers that have the model open."""

import datetime
import shutil
from collections import Counter
from itertools import chain

import numpy as np
import pytest
from news_articles import KEYS, NAMES, news_text, write_vocabulary
from topical_corpus import TOPICS, article

from onoma.corpus.collection import Article
from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary
from onoma.corpus.tables import base_of, load_array, save_layer
from onoma.corpus.text_options import CorpusOptions
from onoma.focusing.lexicon import as_ids
from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.model import FocusingModel
from onoma.focusing.training import refit_focusing
from onoma.model import updates
from onoma.model.pool_index import PoolIndex
from onoma.model.store import model_version, read_model, read_parts, revise
from onoma.model.training import TrainingOptions, train, train_corpus
from onoma.model.updates import update
from onoma.ranking import load_ranker
from onoma.ranking.ranker_options import RankerOptions
from onoma_kws.errors import OnomaError
from onoma_kws.runtime.arrays import save_arrays

OPTIONS = TrainingOptions(
    ranker=RankerOptions(dimensions=16), lm=FocusingOptions(units=12, dimensions=64)
)


def story(number, name=None):
    """Four a day, one on each topic."""
    date = datetime.date(2021, 1, 1) + datetime.timedelta(number // TOPICS)
    text = news_text(number % TOPICS, number, name or NAMES[number % TOPICS])
    return Article(str(number), text, date=date)


TODAY = [story(120, "Ada Nyirenda"), story(121), story(122, "Kwarteng said Kwarteng")]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    directory = tmp_path_factory.mktemp("trained")
    vocabulary = write_vocabulary(directory / "words.txt")
    train(
        directory / "model", [story(0, "Oldham"), *map(story, range(1, 120))], vocabulary, OPTIONS
    )
    return directory / "model"


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "model")


def is_layered(model):
    (answer,) = {base_of(part) != part for part in read_parts(model).values()}
    return answer


def pool_of(model):
    return load_pool(read_parts(model)["corpus"])


def priors(model, number):
    counts = Counter(chain.from_iterable(article(number % TOPICS, number)))
    found = load_ranker(read_parts(model)["ranker"]).log_priors(counts)
    return dict(zip(pool_of(model).words, found.tolist(), strict=True))


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("[!.]*") if path.is_file()}


def searchable(model):
    parts = read_parts(model)
    sounds, pool = PoolIndex.load(parts["sounds"]), pool_of(model)
    phones = sounds.index.sounds.phones
    return [
        (text, phones.strings[row].tolist(), pool.words[word])
        for text, row, word in zip(sounds.written, phones.first_row, sounds.pool_word, strict=False)
    ]


def test_a_layer_by_hand(tmp_path):
    save_arrays(tmp_path / "base", **dict.fromkeys("abcd", np.array([[1], [2]])))
    rows = np.array([[7], [8]])
    changes = {"b": rows, "c": (rows, None), "d": (rows, np.array([0, 1]))}
    save_layer(tmp_path / "layer", tmp_path / "base", changes)
    found = [load_array(tmp_path / "layer", name)[:, 0].tolist() for name in "abcd"]
    assert found == [[1, 2], [7, 8], [1, 2, 7, 8], [7, 1, 8, 2]]


def test_layers_leave_the_base_alone_and_agree_with_a_merge(model, tmp_path, monkeypatch):
    merged, before = shutil.copytree(model, tmp_path / "merged"), contents(model)
    assert [update(model, [each]) for each in TODAY] == [1, 1, 1]
    del before[model / "model.json"]
    assert is_layered(model) and before.items() <= contents(model).items()
    monkeypatch.setattr(updates, "_LAYER_SHARE", 0)
    assert update(merged, TODAY) == 3 and not is_layered(merged)

    assert searchable(model) == searchable(merged)
    assert "Ada Nyirenda" in [row[0] for row in searchable(model)]
    for number, name in ((120, "nyirenda"), (121, KEYS[1]), (122, "kwarteng")):
        assert priors(model, number)[name] == pytest.approx(priors(merged, number)[name], abs=0.3)
        assert priors(model, number)[name] > priors(model, 123)[name] + 2
    for each in (model, merged):
        focused = FocusingModel.load(read_parts(each)["lm"]).focus(article(0, 120))
        assert focused.selection.articles[0] == 120
        assert focused.model.general.unknown not in focused.model.text.values


def test_a_layer_is_merged_when_it_has_grown_and_its_files_go(model):
    update(model, TODAY)
    update(model, map(story, range(123, 128)))
    assert not is_layered(model) and len(list(model.glob("[!.]*"))) == 5
    assert load_corpus(read_parts(model)["corpus"]).ids == list(map(str, range(128)))
    assert [max(priors(model, n), key=priors(model, n).get) for n in range(1000, 1004)] == KEYS


def test_nothing_new_changes_nothing(model):
    update(model, TODAY)
    version = model_version(model)
    copy = Article("", f"The wbaq said. {TODAY[0].text}")
    assert update(model, [story(5), copy, *TODAY, Article("", "")]) == update(model, []) == 0
    assert model_version(model) == version


def test_old_news_expires_and_the_model_remembers_when(model):
    assert update(model, [], keep_days=19) == 0
    assert load_corpus(read_parts(model)["corpus"]).ids == list(map(str, range(40, 120)))
    assert "Oldham" not in PoolIndex.load(read_parts(model)["sounds"]).written
    assert dict(zip(pool_of(model).words, pool_of(model).count, strict=True)) == dict.fromkeys(
        KEYS, 20
    )
    assert update(model, [story(0, "Oldham"), *TODAY]) == 3  # the first is too old to come back
    assert load_corpus(read_parts(model)["corpus"]).ids == list(map(str, range(44, 123)))
    assert priors(model, 122)["kwarteng"] > priors(model, 123)["kwarteng"] + 2


def test_a_date_in_the_future_makes_nothing_expire(model):
    update(model, [Article("x", story(120).text, date=datetime.date(2999, 1, 1))], keep_days=30)
    assert len(load_corpus(read_parts(model)["corpus"]).ids) == 121


def test_a_model_that_is_mostly_new_is_trained_again_and_keeps_a_refit(model, tmp_path):
    update(model, TODAY)
    with revise(model) as revision:
        refit_focusing(revision.old["lm"], [article(1, 900)], revision.new_part("lm"))
    gate = FocusingModel.load(read_parts(model)["lm"]).gate.output.copy()
    update(model, map(story, range(123, 160)), keep_days=14)
    fresh, vocabulary = tmp_path / "fresh", write_vocabulary(tmp_path / "words.txt")
    articles = [*map(story, range(120)), *TODAY, *map(story, range(123, 160))]
    train(fresh, articles, vocabulary, OPTIONS, keep_days=14)
    assert priors(model, 1000) == pytest.approx(priors(fresh, 1000), abs=0.3)
    assert np.array_equal(FocusingModel.load(read_parts(model)["lm"]).gate.output, gate)


def test_an_open_model_outlives_its_files(model):
    parts = read_parts(model)
    ranker, lm = load_ranker(parts["ranker"]), FocusingModel.load(parts["lm"])
    expected, text = list(priors(model, 7).values()), article(3, 7)
    score = FocusingModel.load(parts["lm"]).focus(text).score(0, *as_ids(text[:1]))
    update(model, TODAY, keep_days=5)
    assert not any(part.exists() for part in parts.values())
    assert ranker.log_priors(Counter(chain.from_iterable(text))).tolist() == expected
    assert lm.focus(text).score(0, *as_ids(text[:1])) == score


@pytest.mark.parametrize("keep_days", [None, 19])  # the old parts stay as bases, or go
def test_a_reader_that_an_update_overtakes_starts_again(model, keep_days):
    def load(parts):
        words = load_pool(parts["corpus"]).words
        update(model, TODAY, keep_days)
        return words, load_ranker(parts["ranker"])

    words, ranker = read_model(model, load)
    assert "nyirenda" in words and len(words) == len(ranker.article_count)


@pytest.mark.parametrize("step", ["layer_focusing", "merge_focusing"])
def test_an_interrupted_update_leaves_the_model(model, monkeypatch, step):
    def interrupt(*arguments):
        (arguments[-1] / "half").write_text("written")
        raise KeyboardInterrupt

    before = contents(model)
    monkeypatch.setattr(updates, step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        update(model, TODAY, keep_days=19 if step == "merge_focusing" else None)
    assert contents(model) == before


def test_an_update_leaves_titles_out_if_training_did(tmp_path):
    train_corpus(tmp_path, [story(0)], None, CorpusOptions(titles=False))
    assert update(tmp_path, [Article("", "said Xuanwu", title="Zhaoqing")]) == 1
    assert {"zhaoqing", "xuanwu"} & set(pool_of(tmp_path).words) == {"xuanwu"}


def test_with_no_vocabulary_the_common_words_are_known(tmp_path):
    text = "Les élèves de Paris ont vu Zorblat aujourd'hui, l'été 2020."
    train_corpus(tmp_path / "fr", [Article("", text)], None, CorpusOptions("fr"))
    assert pool_of(tmp_path / "fr").written == ["Zorblat"]
    assert len(load_vocabulary(read_parts(tmp_path / "fr")["corpus"])) == 30_000
    with pytest.raises(OnomaError, match="give a vocabulary"):
        train_corpus(tmp_path / "sw", [Article("", text)], None, CorpusOptions("yo"))
