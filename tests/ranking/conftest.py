import pytest
from news_articles import news_records, write_records, write_vocabulary

from onoma.corpus.options import CorpusOptions
from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary
from onoma.model.store import read_parts
from onoma.ranking.options import Preprocessing, RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma.training import train_corpus, train_ranker


@pytest.fixture(scope="session")
def news_model(tmp_path_factory):
    """A corpus and the default ranker. Copy it before changing it."""
    directory = tmp_path_factory.mktemp("news")
    articles = write_records(directory / "news.jsonl", news_records())
    vocabulary = write_vocabulary(directory / "vocabulary.txt")
    train_corpus(directory / "model", [articles], vocabulary, CorpusOptions())
    train_ranker(directory / "model", RankerOptions(dimensions=16))
    return directory / "model"


@pytest.fixture(scope="session")
def news(news_model):
    part = read_parts(news_model)["corpus"]
    return TrainingSet(load_corpus(part), load_pool(part), load_vocabulary(part), Preprocessing())
