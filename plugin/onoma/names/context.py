"""What is known of a recording beforehand, such as its script, agenda or slides: `--context`."""

import json
import logging
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from onoma.corpus.articles import ArticleReader
from onoma.corpus.spoken import Normaliser
from onoma.names.extraction import FEATURES, extract_names
from onoma.names.lists import ListedName
from onoma_kws.errors import InputError
from onoma_kws.languages.spelling import lower

log = logging.getLogger(__name__)

SHIPPED = Path(__file__).with_name("context_priors.json")
_HIGHEST_ODDS = 20.0  # the tuning calls bear out no higher; a very short text would give more
_WRAPPED = re.compile(r"(?m)^((?=.*(?: [a-z]+){3}).{60,}[\w,])\n(?=\w)")  # a long line of prose


class Context:
    """The texts that go with each document, or with all. It can be pickled."""

    def __init__(self, texts: Mapping[str | None, Sequence[str]], language: str = "en") -> None:
        """`texts` are by document id; those under None serve a document that has none."""
        self.language = language
        self._texts = {
            document: [_WRAPPED.sub(r"\1 ", text) for text in own]
            for document, own in texts.items()
        }
        self._shared_names: list[ListedName] | None = None

    @staticmethod
    def from_text(text: str | Iterable[str], language: str = "en") -> "Context":
        """Return the context that one or more texts in memory give to every document."""
        return Context({None: [text] if isinstance(text, str) else list(text)}, language)

    def texts(self, document: str | None = None) -> Sequence[str]:
        """Return a document's texts, with a line for each paragraph, heading or row."""
        return self._texts.get(document, self._texts.get(None, ()))

    def names(self, document: str | None = None) -> list[ListedName]:
        """Return a document's names and terms, likeliest first.

        Each one's `weight` is the estimated odds that it is said in the recording.
        """
        if document is not None and document in self._texts:
            return self._names(document)
        if self._shared_names is None:
            self._shared_names = self._names(None)
        return list(self._shared_names)

    def sentences(self, document: str | None = None) -> list[list[str]]:
        """Return a document's text as it would be said, in lower-case words."""
        said = Normaliser(self.language).sentences("\n".join(self.texts(document)))
        return [list(map(lower, sentence)) for sentence in said]

    def _names(self, document: str | None) -> list[ListedName]:
        found = extract_names(self.texts(document), self.language)
        names = (ListedName(written, _odds(features)) for written, features in found.items())
        return sorted(names, key=lambda name: -name.weight)


def read_context(
    path: Path, language: str = "en", encoding: str | None = None, documents: Collection[str] = ()
) -> Context:
    """Read the texts that go with some recordings.

    Args:
        path: a file or a folder for all of them, or a folder that holds a file or a folder named
            for each document. The formats are a corpus's, but each text file or table is one text.
        language: an ISO 639 code.
        encoding: that of text files which are neither UTF-8 nor UTF-16.
        documents: the ids that will be asked for. If the folder names any of them, only their
            entries are read. Without them, an id that the folder does not name gets all of it.
    """
    if not path.exists():
        raise InputError(path, "No such file or directory")
    reader = ArticleReader(encoding, as_texts=True)
    entries = sorted(path.iterdir()) if path.is_dir() else []
    owned = [(key, entry) for entry in entries for key in _ids_of(entry) if key in documents]
    texts: dict[str | None, list[str]] = {}
    sources: list[tuple[str | None, Path]] = [*owned] or [(None, path)]
    for key, entry in sources:
        for article in reader.read(entry):
            texts.setdefault(key, []).append(article.full_text.strip())
            if entries and not documents:
                for own in _ids_of(path / reader.file.relative_to(path).parts[0]):
                    texts.setdefault(own, []).append(texts[None][-1])
    reader.report()
    if not any(text for own in texts.values() for text in own):
        raise InputError(path, "holds no text")
    if owned:
        _log_some("Documents with no context", sorted(set(documents) - texts.keys()))
        others = set(entries) - {entry for _, entry in owned}
        _log_some("Not read, as no document has the name", sorted(each.name for each in others))
    elif entries and documents:
        log.info("Nothing in %s is named for a document, so all of it goes with each", path)
    return Context(texts, language)


def _ids_of(entry: Path) -> set[str]:
    """call.slides.pdf may go with the document call.slides or call."""
    parts = entry.name.split(".")
    return {".".join(parts[: count + 1]) for count in range(len(parts))}


def _log_some(what: str, names: Sequence[str]) -> None:
    if names:
        log.info("%s (%d): %s", what, len(names), ", ".join([*names[:5], "..."][: len(names)]))


def _odds(features: Sequence[float]) -> float:
    bias, weights = _model()
    log_odds = bias + sum(weight * each for weight, each in zip(weights, features, strict=True))
    return min(math.exp(log_odds), _HIGHEST_ODDS)


@cache
def _model() -> tuple[float, list[float]]:
    """A logistic regression, which recipes/earnings21/context_priors.py fits."""
    stored = json.loads(SHIPPED.read_text("utf-8"))
    return stored["bias"], [stored["weights"][name] for name in FEATURES]
