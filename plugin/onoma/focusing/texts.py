"""A trained model applied to written texts: what `onoma focus` does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.reading import read_articles
from onoma.corpus.spoken import Normaliser
from onoma.corpus.storage import load_vocabulary
from onoma.corpus.tables import load_table
from onoma.corpus.vocabulary import Vocabulary
from onoma.focusing.examples import Sentences, evidence, halves
from onoma.focusing.model import FocusingModel
from onoma.focusing.sources import joined
from onoma.focusing.training import refit_focusing
from onoma.model.store import read_parts, revise
from onoma_kws.errors import InputError, OnomaError


@dataclass(frozen=True)
class Measurement:
    """Of a text's second half, focused by its first."""

    id: str
    tokens: int  # words and sentence ends that were scored
    unknown: int  # words that the corpus lacks, which were not
    general: float  # total natural log probability
    focused: float
    topic: Sequence[str] = ()  # the label of its best unit


def measure_texts(model_dir: Path, paths: Sequence[Path]) -> Iterator[Measurement]:
    model = FocusingModel.load(_part(model_dir, "lm"))
    labels = model.unit_labels()
    for name, sentences in _spoken(model_dir, paths):
        history, future = halves(sentences)
        focused = model.focus(history)
        sources = evidence(focused, future)
        known = focused.lexicon.in_general(focused.lexicon.encode(future).values)
        known = known != model.general.unknown
        general, mixed = (
            float(np.log(probs[known], dtype=np.float64).sum())
            for probs in (sources["general"].probs, model.gate.mix(joined(list(sources.values()))))
        )
        topic = next((labels[unit] for unit in focused.units if labels[unit]), [])
        yield Measurement(name, int(known.sum()), int((~known).sum()), general, mixed, topic)


def write_focused_arpa(model_dir: Path, paths: Sequence[Path], out: Path) -> None:
    """Focus on all the texts together."""
    model = FocusingModel.load(_part(model_dir, "lm"))
    model.focus([each for _, text in _spoken(model_dir, paths) for each in text]).write_arpa(out)


def refit_on_texts(model_dir: Path, paths: Sequence[Path]) -> None:
    _part(model_dir, "lm")
    documents = [sentences for _, sentences in _spoken(model_dir, paths)]
    with revise(model_dir) as revision:
        refit_focusing(revision.old["lm"], documents, revision.new_part("lm"))


def _part(model_dir: Path, part: str) -> Path:
    parts = read_parts(model_dir)
    if part not in parts:
        raise InputError(model_dir, f"the model has no {part} part; run onoma train")
    return parts[part]


def _spoken(model_dir: Path, paths: Sequence[Path]) -> Iterator[tuple[str, Sentences]]:
    corpus_dir, found = _part(model_dir, "corpus"), False
    vocabulary = Vocabulary(load_vocabulary(corpus_dir))
    language = load_table(corpus_dir, "corpus", "language")["language"]
    normaliser = Normaliser(language, vocabulary.words)
    for article in read_articles(paths):
        sentences = [list(map(vocabulary.key, each)) for each in normaliser.sentences(article.text)]
        if sentences:
            found = True
            yield article.id, sentences
    if not found:
        raise OnomaError("the texts have no words")
