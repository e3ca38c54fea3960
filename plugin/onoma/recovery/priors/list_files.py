"""Lists of names from their files. The index of a long one is kept in the cache."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from onoma.names.lists import ListedName, Unusable, read_names
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.listed import NameLists
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma_kws.outputs import file_digest
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import load_array, save_arrays
from onoma_kws.search.shortlist import WeightedIndex
from onoma_kws.search.sounds import SoundIndex
from onoma_kws.storage.cache import cached
from onoma_kws.storage.versions import read_versioned, write_versioned

_LONG = 200_000  # bytes: about 20,000 names, which take a second to index
_KEPT = 3  # lists


def read_lists(
    paths: Sequence[Path], encoding: str | None, pronouncer: Pronouncer, vocabulary: Vocabulary
) -> NameLists:
    """Return the names of some files, merged and searchable, with the lines that are of no use."""

    def build() -> _Stored:
        listed = read_names(paths, encoding)
        shared = [each for each in listed.names if each.document is None]
        lists = NameLists.from_names(shared, pronouncer, vocabulary)
        own = [each for each in listed.names if each.document is not None]
        return _Stored(lists.by_document.get(None), own, [*listed.unusable, *lists.unusable])

    if all(map(Path.is_file, paths)) and sum(each.stat().st_size for each in paths) > _LONG:
        facts = paths, list(map(file_digest, paths)), encoding, vocabulary.words, version("onoma")
        digest = hashlib.sha256(repr((facts, pronouncer.language, pronouncer.phones)).encode())
        for array in (pronouncer.dictionary.key, pronouncer.dictionary.phones.values):
            digest.update(array.tobytes())
        stored = cached(f"names-{digest.hexdigest()[:24]}", _Stored.load, build)
    else:
        stored = build()
    own = NameLists.from_names(stored.own, pronouncer, vocabulary)
    shared: dict[str | None, Keywords] = {None: stored.shared} if stored.shared else {}
    return NameLists(shared | own.by_document, sorted([*stored.unusable, *own.unusable]))


@dataclass(frozen=True)
class _Stored:
    shared: Keywords | None  # the names for every document
    own: list[ListedName]  # those for single documents, whose indexes would be many small files
    unusable: list[Unusable]

    def save(self, directory: Path) -> None:
        directory.chmod(0o700)  # the names may be confidential
        others = (each for each in directory.parent.glob("names-*") if each.is_dir())
        for old in sorted(others, key=lambda each: -each.stat().st_mtime)[_KEPT - 1 :]:
            shutil.rmtree(old, ignore_errors=True)
        content: dict[str, object] = {"own": self.own, "unusable": self.unusable}
        if shared := self.shared:
            shared.index.index.save(directory)
            save_arrays(directory, priors=shared.index.priors)
            content |= {"written": shared.written, "aliases": list(shared.aliases.items())}
            content |= {"parts": [shared.parts.start, shared.parts.stop], "case": shared.case}
        write_versioned(directory / "names.json", content)

    @staticmethod
    def load(directory: Path) -> "_Stored":
        with read_versioned(directory / "names.json") as content:
            shared = None
            if "written" in content:
                index = WeightedIndex(SoundIndex.load(directory), load_array(directory, "priors"))
                facts = dict(content["aliases"]), range(*content["parts"]), content["case"]
                shared = Keywords("list", content["written"], index, *facts)
            own = [ListedName(*each) for each in content["own"]]
            return _Stored(shared, own, [Unusable(*each) for each in content["unusable"]])
