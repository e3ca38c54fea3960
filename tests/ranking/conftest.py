import pytest
from news_articles import news_records, write_records, write_vocabulary

from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary
from onoma.corpus.text_options import CorpusOptions
from onoma.model.store import read_parts
from onoma.model.training import train_corpus, train_ranker
from onoma.ranking.ranker_options import Preprocessing, RankerOptions
from onoma.ranking.training_set import TrainingSet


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
