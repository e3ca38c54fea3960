"""The scripts, agendas and slides of recordings, and their names: `--context`."""

import json
import logging
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from onoma.corpus.articles import ArticleReader
from onoma.corpus.spoken import Normaliser
from onoma.names.extraction import FEATURES, extract_names
from onoma.names.lists import ListedName
from onoma.names.respellings import respelt, split_respellings
from onoma_kws.errors import InputError
from onoma_kws.languages.spelling import lower

logger = logging.getLogger(__name__)

SHIPPED = Path(__file__).with_name("context_priors.json")
_HIGHEST_ODDS = 20.0  # the tuning calls bear out no higher; a very short text would give more
_SERIAL = re.compile(r"\d+|(?<=-)\w$")  # what tells call-17 from call-18, or part-a from part-b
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
        is_own = document is not None and document in self._texts
        return self._names(document) if is_own else list(self._shared_names)

    def sentences(self, document: str | None = None) -> list[list[str]]:
        """Return a document's text as it would be said, in lower-case words."""
        text, _ = split_respellings("\n".join(self.texts(document)))
        return [list(map(lower, each)) for each in Normaliser(self.language).sentences(text)]

    @cached_property
    def _shared_names(self) -> list[ListedName]:
        return self._names(None)

    def _names(self, document: str | None) -> list[ListedName]:
        parts = list(map(split_respellings, self.texts(document)))
        said = {name: each for _, own in parts for name, each in own.items()}
        names = [
            ListedName(written, _odds(features), pronunciations=respelt(written, said))
            for written, features in extract_names([t for t, _ in parts], self.language).items()
        ]
        return sorted(names, key=lambda name: -name.weight)


def read_context(
    paths: Path | Iterable[Path],
    language: str = "en",
    encoding: str | None = None,
    documents: Collection[str] = (),
) -> Context:
    """Read the texts that go with some recordings.

    Args:
        paths: each is a file or a folder for all of them, or a folder that holds a file or a folder
            named for each document. The formats are a corpus's, but a text file is one text.
        language: an ISO 639 code.
        encoding: that of text files which are neither UTF-8 nor UTF-16.
        documents: the ids of all the recordings.

    Raises:
        InputError: a path does not exist, or holds no text.
    """
    reader = ArticleReader(encoding, as_texts=True)
    texts: dict[str | None, list[str]] = {None: []}

    @cache
    def read(entry: Path) -> list[str]:
        return [article.full_text.strip() for article in reader.read(entry)]

    for path in [paths] if isinstance(paths, Path) else dict.fromkeys(paths):
        if not path.exists():
            raise InputError(path, "No such file or directory")
        owned = _entries_by_document(path, documents) if path.is_dir() else None
        found = [path] if owned is None else [each for own in owned.values() for each in own]
        if found and not any(text for entry in found for text in read(entry)):
            reader.report_skipped()
            raise InputError(path, "holds no text")
        for document, entries in (dict.fromkeys([None], found) if owned is None else owned).items():
            texts.setdefault(document, []).extend(text for each in entries for text in read(each))
    reader.report()
    shared = texts.pop(None)
    return Context({None: shared} | {key: shared + own for key, own in texts.items()}, language)


def _entries_by_document(folder: Path, documents: Collection[str]) -> dict[Any, list[Path]] | None:
    """Each document's files and folders, or None if the whole folder goes with every document."""
    named = defaultdict[str, list[Path]](list)
    for entry in sorted(folder.rglob("[!.]*")):
        # call.slides.pdf goes with call.slides and with call, but call.2.pdf only with call.2.
        parts = entry.name.split(".")
        for count in range(len(parts), 0, -1):
            named[_key(entry.relative_to(folder).with_name(".".join(parts[:count])))].append(entry)
            if parts[count - 1][:1].isdigit():
                break
    matches = ((each, next(filter(named.get, _keys_of(each)), None)) for each in documents)
    owned = {document: named[key] for document, key in matches if key is not None}
    # A folder of call-17 and call-18 is not meant for call-19.
    series = {_SERIAL.sub("#", _key(each.stem)) for each in folder.iterdir()}
    keys = (key for document in documents for key in _keys_of(document))
    if not owned and not any("#" in (key := _SERIAL.sub("#", k)) and key in series for k in keys):
        if documents:
            logger.info(
                "Nothing in %s is named for a document, so all of it goes with each", folder
            )
        return None
    _log_some("Documents with no context", sorted(set(documents) - owned.keys()))
    used = {folder / each.relative_to(folder).parts[0] for own in owned.values() for each in own}
    unused = sorted(each.name for each in set(folder.glob("[!.]*")) - used)
    _log_some("Not read, as no document has the name", unused)
    return owned


def _key(name: Path | str) -> str:
    """Client_B and client-b are one name."""
    return re.sub(r"[-_. ]+", "-", lower(str(name)))


def _keys_of(document: str) -> Iterator[str]:
    """The names that a document's context may have, best first: a/b.en, b.en, a/b and b."""
    folder, slash, name = _key(document).rpartition("/")
    words = name.split("-")
    for count in range(len(words), 0, -1):
        yield folder + slash + "-".join(words[:count])
        yield "-".join(words[:count])


def _log_some(what: str, names: Sequence[str]) -> None:
    if names:
        logger.info("%s (%d): %s", what, len(names), ", ".join([*names[:5], "..."][: len(names)]))


def _odds(features: Sequence[float]) -> float:
    bias, weights = _model()
    log_odds = bias + sum(weight * each for weight, each in zip(weights, features, strict=True))
    return min(math.exp(log_odds), _HIGHEST_ODDS)


@cache
def _model() -> tuple[float, list[float]]:
    """A logistic regression, which recipes/earnings21/context_priors.py fits."""
    stored = json.loads(SHIPPED.read_text("utf-8"))
    return stored["bias"], [stored["weights"][name] for name in FEATURES]
