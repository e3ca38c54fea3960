import pytest
from topical_corpus import corpus_of, topical_articles

from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.model import FocusingModel
from onoma.focusing.training import train_focusing


@pytest.fixture(scope="session")
def model_dirs(tmp_path_factory):
    directories = {form: tmp_path_factory.mktemp(form) for form in ("extended", "map", "paper")}
    for form, directory in directories.items():
        options = FocusingOptions(form=form, units=20, best_units=2, dimensions=64)
        train_focusing(corpus_of(topical_articles()), options, directory)
    return directories


@pytest.fixture(scope="session")
def models(model_dirs):
    return {form: FocusingModel.load(directory) for form, directory in model_dirs.items()}


@pytest.fixture(scope="session")
def model(models):
    return models["extended"]
