"""Names with their spellings and pronunciations, and the tries in which they are looked up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma.corpus.tables import load_table, save_table
from onoma.recovery.catalogue.letters import letter_variants, spellings_of
from onoma_kws.arrays import Floats, Ints, load_array, save_arrays
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search.matching import WeightedTrie
from onoma_kws.search.trie import Trie
from onoma_kws.search.variants import Variants

MAX_WORDS = 6  # that one name can take the place of


@dataclass(frozen=True)
class Names:
    written: Sequence[str]  # a word or a phrase
    spellings: Variants  # code points
    phones: Variants

    @staticmethod
    def from_written(written: Sequence[str], pronouncer: Pronouncer, count: int) -> "Names":
        said, items = pronouncer.pronounce(written, count), np.arange(len(written))
        return Names(
            written,
            Variants.from_rows(spellings_of(written), np.zeros(len(items)), items, len(items)),
            Variants.from_rows(said.phones, said.log_prob, said.word, len(items)),
        )

    @staticmethod
    def concatenate(parts: Sequence["Names"]) -> "Names":
        return Names(
            [written for part in parts for written in part.written],
            Variants.concatenate([part.spellings for part in parts]),
            Variants.concatenate([part.phones for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.written)

    @cached_property
    def letters(self) -> Variants:
        return letter_variants(self.spellings)

    def take(self, items: Ints) -> "Names":
        written = [self.written[item] for item in items.tolist()]
        return Names(written, self.spellings.take(items), self.phones.take(items))

    def save(self, directory: Path) -> None:
        save_table(directory, "names", written=list(self.written))
        self.spellings.save(directory / "spellings")
        self.phones.save(directory / "phones")

    @staticmethod
    def load(directory: Path) -> "Names":
        return Names(
            load_table(directory, "names", "written")["written"],
            Variants.load(directory / "spellings"),
            Variants.load(directory / "phones"),
        )


@dataclass(frozen=True)
class Lookup:
    """A trie over the variants of some items."""

    trie: Trie
    item: Ints  # [row]
    log_prob: Floats  # [row]

    @staticmethod
    def from_variants(variants: Variants) -> "Lookup":
        trie = Trie.from_strings(variants.strings)
        return Lookup(trie, variants.item.astype(np.int32), variants.log_prob)

    def weighted(self, priors: Floats) -> WeightedTrie:
        return WeightedTrie.from_priors(self.trie, priors[self.item] + self.log_prob)

    def save(self, directory: Path) -> None:
        self.trie.save(directory)
        save_arrays(directory, item=self.item, log_prob=self.log_prob)

    @staticmethod
    def load(directory: Path) -> "Lookup":
        item, log_prob = load_array(directory, "item"), load_array(directory, "log_prob")
        return Lookup(Trie.load(directory), item, log_prob)


@dataclass(frozen=True)
class NameIndex:
    names: Names
    letters: Lookup
    phones: Lookup

    @staticmethod
    def from_names(names: Names) -> "NameIndex":
        return NameIndex(names, *map(Lookup.from_variants, (names.letters, names.phones)))

    def weighted(self, priors: Floats) -> "Catalogue":
        return Catalogue(self, priors, self.letters.weighted(priors), self.phones.weighted(priors))

    def subset(self, items: Ints, priors: Floats) -> "Catalogue":
        """A catalogue of a few of the names, which is quicker to build than the whole to weigh."""
        return NameIndex.from_names(self.names.take(items)).weighted(priors[items])

    def save(self, directory: Path) -> None:
        self.names.save(directory)
        self.letters.save(directory / "letter-trie")
        self.phones.save(directory / "phone-trie")

    @staticmethod
    def load(directory: Path) -> "NameIndex":
        lookups = (Lookup.load(directory / name) for name in ("letter-trie", "phone-trie"))
        return NameIndex(Names.load(directory), *lookups)


@dataclass(frozen=True)
class Catalogue:
    """An index, with the log probability that each of its names is said in a story."""

    index: NameIndex
    priors: Floats
    letters: WeightedTrie
    phones: WeightedTrie

    def likeliest(self, count: int) -> Ints:
        return np.sort(np.argpartition(-self.priors, count)[:count])
