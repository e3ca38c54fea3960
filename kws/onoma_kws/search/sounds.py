"""Keywords, or stretches of speech, as weighted strings of letters and of phones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, load_array, offsets_of, save_arrays
from onoma_kws.search.letters import letter_symbols, spellings_of
from onoma_kws.search.matching import EditCosts, WeightedTrie, pair_scores
from onoma_kws.search.trie import Trie
from onoma_kws.search.variants import Variants, join

ALPHABETS = ("letters", "phones")
SoundCosts = dict[str, EditCosts]  # by alphabet
_REMEMBERED = 30_000  # texts, of about 300 bytes each

_Said = list[tuple[bytes, float]]  # a text's pronunciations: int32 phones, and a log probability


@dataclass(frozen=True)
class Sounds:
    spellings: Variants  # code points
    phones: Variants

    @staticmethod
    def from_texts(texts: Sequence[str], pronouncer: Pronouncer, count: int) -> "Sounds":
        """One item a text, with its spelling and up to `count` pronunciations."""
        said, items = _pronunciations(texts, pronouncer, count), np.arange(len(texts))
        phones = [each for rows in said for each, _ in rows]
        log_prob = [each for rows in said for _, each in rows]
        strings = Ragged(
            np.frombuffer(bytearray().join(phones), np.int32),
            offsets_of(list(map(len, phones))) // 4,
        )
        return Sounds(
            Variants.from_rows(spellings_of(texts), np.zeros(len(items)), items, len(items)),
            Variants(strings, np.array(log_prob, np.float32), offsets_of(list(map(len, said)))),
        )

    @staticmethod
    def concatenate(parts: Sequence["Sounds"]) -> "Sounds":
        return Sounds(
            Variants.concatenate([part.spellings for part in parts]),
            Variants.concatenate([part.phones for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.spellings)

    def __getitem__(self, alphabet: str) -> Variants:
        return self.phones if alphabet == "phones" else self.letters

    @cached_property
    def letters(self) -> Variants:
        return replace(self.spellings, strings=letter_symbols(self.spellings.strings))

    def take(self, items: Ints) -> "Sounds":
        return Sounds(self.spellings.take(items), self.phones.take(items))

    def joined(self, sequences: Ragged, log_prob: Floats, item: Ints, num_items: int) -> "Sounds":
        """Return the sounds of sequences of these items, each of which has one string at most.

        Args:
            sequences: rows of item numbers, such as the words of paths in a lattice.
            log_prob: the natural log weight of each row.
            item: the new item that each row is a variant of.
        """
        strings = (
            join(Ragged(each.strings.values, each.strings.offsets[each.first_row]), sequences)
            for each in (self.spellings, self.phones)
        )
        return Sounds(*(Variants.from_rows(each, log_prob, item, num_items) for each in strings))

    def save(self, directory: Path) -> None:
        self.spellings.save(directory / "spellings")
        self.phones.save(directory / "phones")

    @staticmethod
    def load(directory: Path) -> "Sounds":
        return Sounds(Variants.load(directory / "spellings"), Variants.load(directory / "phones"))


def _pronunciations(texts: Sequence[str], pronouncer: Pronouncer, count: int) -> list[_Said]:
    """Those of recent texts are remembered: a search asks for the same words again and again."""
    memory = _memory(pronouncer, count)
    known = list(map(memory.get, texts))
    fresh: dict[str, _Said] = {
        text: [] for text, rows in zip(texts, known, strict=True) if rows is None
    }
    if fresh:
        said, lists = pronouncer.pronounce(list(fresh), count), list(fresh.values())
        phones, offsets = said.phones.values.astype(np.int32), 4 * said.phones.offsets
        packed = phones.tobytes()
        rows = zip(
            said.word.tolist(), pairwise(offsets.tolist()), said.log_prob.tolist(), strict=True
        )
        for word, (low, high), log_prob in rows:
            lists[word].append((packed[low:high], log_prob))
        if len(memory) + len(fresh) > _REMEMBERED:
            memory.clear()
        memory.update(islice(fresh.items(), _REMEMBERED))
    return [fresh[text] if rows is None else rows for text, rows in zip(texts, known, strict=True)]


@lru_cache(maxsize=4)
def _memory(pronouncer: Pronouncer, count: int) -> dict[str, _Said]:
    return {}


def sound_scores(
    said: Sounds, said_item: Ints, heard: Sounds, heard_item: Ints, costs: SoundCosts
) -> dict[str, Floats]:
    """Return, by alphabet, log P(heard | said) for each pair of items, shape [N].

    It is summed over the variants of both, and NaN where either has none.
    """
    return {
        each: pair_scores(said[each], said_item, heard[each], heard_item, costs[each])
        for each in ALPHABETS
    }


@dataclass(frozen=True)
class SoundTrie:
    """A trie over the variants of some items, in one alphabet."""

    trie: Trie
    item: Ints  # [row]
    log_prob: Floats  # [row]

    @staticmethod
    def from_variants(variants: Variants) -> "SoundTrie":
        trie = Trie.from_strings(variants.strings)
        return SoundTrie(trie, variants.item.astype(np.int32), variants.log_prob)

    def weighted(self, priors: Floats) -> WeightedTrie:
        return WeightedTrie.from_priors(self.trie, priors[self.item] + self.log_prob)

    def save(self, directory: Path) -> None:
        self.trie.save(directory)
        save_arrays(directory, item=self.item, log_prob=self.log_prob)

    @staticmethod
    def load(directory: Path) -> "SoundTrie":
        item, log_prob = load_array(directory, "item"), load_array(directory, "log_prob")
        return SoundTrie(Trie.load(directory), item, log_prob)


@dataclass(frozen=True)
class SoundIndex:
    """Items that can be looked up by sound: see `onoma_kws.search.shortlist`."""

    sounds: Sounds
    letters: SoundTrie
    phones: SoundTrie

    @staticmethod
    def from_sounds(sounds: Sounds) -> "SoundIndex":
        return SoundIndex(sounds, *(SoundTrie.from_variants(sounds[each]) for each in ALPHABETS))

    def __getitem__(self, alphabet: str) -> SoundTrie:
        return self.phones if alphabet == "phones" else self.letters

    def save(self, directory: Path) -> None:
        self.sounds.save(directory)
        self.letters.save(directory / "letter-trie")
        self.phones.save(directory / "phone-trie")

    @staticmethod
    def load(directory: Path) -> "SoundIndex":
        if (directory / "letter-trie" / "after.npy").exists():  # earlier releases' node order
            return SoundIndex.from_sounds(Sounds.load(directory))
        tries = (SoundTrie.load(directory / name) for name in ("letter-trie", "phone-trie"))
        return SoundIndex(Sounds.load(directory), *tries)
