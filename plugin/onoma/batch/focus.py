"""A trained model applied to written texts: what `onoma focus` does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.articles import read_articles
from onoma.focusing.components import joined
from onoma.focusing.examples import Sentences, halves, predict
from onoma.focusing.export import approximate
from onoma.focusing.model import FocusingModel
from onoma.focusing.training import refit_focusing
from onoma.model.store import read_parts, revise
from onoma.ranking.documents import DocumentReader
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.ngram import write_arpa
from onoma_kws.outputs import claim


@dataclass(frozen=True)
class TextScore:
    """Of a text's second half, focused by its first."""

    id: str
    tokens: int  # words and sentence ends that were scored
    unknown: int  # words that the corpus lacks, which were not
    general: float  # total natural log probability
    focused: float
    topic: Sequence[str] = ()  # the label of its best unit


class TextFocuser:
    """A model's language model, and the texts that it is applied to."""

    def __init__(self, model_dir: Path, paths: Sequence[Path], encoding: str | None = None) -> None:
        parts = read_parts(model_dir)
        if "lm" not in parts:
            raise InputError(model_dir, "the model has no lm part; run onoma train")
        self._model_dir, self._paths, self._encoding = model_dir, paths, encoding
        self._reader = DocumentReader.for_corpus(parts["corpus"])

    def scores(self) -> Iterator[TextScore]:
        model = self._load()
        labels = model.unit_labels()
        for name, sentences in self._texts():
            history, future = halves(sentences)
            focused = model.focus(history)
            components = predict(focused, future)
            known = focused.lexicon.in_general(focused.lexicon.encode(future).values)
            known = known != model.general.unknown
            mixture = model.gate.mix(joined(list(components.values())))
            general, mixed = (
                float(np.log(probs[known], dtype=np.float64).sum())
                for probs in (components["general"].probs[0], mixture)
            )
            topic = next((labels[unit] for unit in focused.units if labels[unit]), [])
            yield TextScore(name, int(known.sum()), int((~known).sum()), general, mixed, topic)

    def write_arpa(self, out: Path) -> None:
        """Focus on all the texts together."""
        claim("focus", [out], (self._model_dir, self._paths))
        sentences = [each for _, text in self._texts() for each in text]
        write_arpa(approximate(self._load().focus(sentences)), out)

    def refit(self) -> None:
        """Fit the model's mixture weights to the texts."""
        documents = [sentences for _, sentences in self._texts()]
        with revise(self._model_dir, self._paths) as revision:
            refit_focusing(revision.old["lm"], documents, revision.new_part("lm"))

    def _load(self) -> FocusingModel:
        return FocusingModel.load(read_parts(self._model_dir)["lm"])

    def _texts(self) -> Iterator[tuple[str, Sentences]]:
        found = False
        for article in read_articles(self._paths, self._encoding):
            if sentences := self._reader.sentences(article.text):
                found = True
                yield article.id, sentences
        if not found:
            raise OnomaError("the texts have no words")
