"""The names, aliases and refusals that verdicts carry over to other documents."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from onoma.corpus.lexical import RARE, is_common_word, word_frequencies
from onoma.names.lists import ListedName
from onoma.review.changes import RIGHT, Change
from onoma.review.typed_names import pairs_of
from onoma_kws.languages.spelling import POSSESSIVE, key_of, lower


@dataclass(frozen=True)
class Memory:
    """Old words, and refused names, are held as their `key_of`."""

    names: list[ListedName]  # to search for
    refused: frozenset[tuple[str, str]]  # old words, and a name that is never put there
    aliases: Mapping[str, str]  # old words, and the name that they always become

    @staticmethod
    def from_changes(changes: Iterable[Change], language: str) -> "Memory":
        """Learn from the marked rows. Where two disagree, the later one holds."""

        def is_ordinary(text: str) -> bool:
            words = lower(text).replace("-", " ").split()
            counts = word_frequencies(language)
            return all(counts.get(w, 0) > RARE or is_common_word(w, language) for w in words)

        verdicts: dict[tuple[str, str], str] = {}  # the name as written, or "" if it is refused
        names: dict[str, str] = {}
        for row in (each for each in changes if each.verdict):
            verdicts |= {_keys(pair): "" for pair in pairs_of(row.old, row.replaced or "")}
            pairs = pairs_of(row.old, row.new)
            verdicts |= {_keys(pair): pair[1] * (row.verdict == RIGHT) for pair in pairs}
            for _, name in pairs[:1] if row.verdict == RIGHT else ():
                if not (name.islower() and is_ordinary(name)):
                    names[key_of(name)] = name
        # A correction to "Peck" must not give a capital to every "peck".
        verdicts |= {(key, key): "" for key, name in names.items() if is_ordinary(name)}
        right, heard = defaultdict(list), defaultdict(list)
        for (old, new), name in verdicts.items():
            if name and not is_ordinary(old) and (old == new or old not in names):
                right[old].append(name)
        aliases = {old: news[0] for old, news in right.items() if len(news) == 1}
        for old, name in aliases.items():
            heard[key_of(name)].append(old)
        refused = (pair for pair, name in verdicts.items() if not name)
        return Memory(
            [ListedName(name, aliases=tuple(heard[key])) for key, name in names.items()],
            frozenset((old + end, new + end) for old, new in refused for end in ("", POSSESSIVE)),
            aliases,
        )

    def without_aliases(self, names: Iterable[str]) -> "Memory":
        """Return it with those aliases refused that are among some listed names."""
        listed = self.aliases.keys() & map(key_of, names if self.aliases else ())
        aliases = {old: new for old, new in self.aliases.items() if old not in listed}
        refused = self.refused | {(old, key_of(self.aliases[old])) for old in listed}
        return replace(self, refused=refused, aliases=aliases)

    def refuses(self, old: str, new: str) -> bool:
        """Whether an edit was refused, alone or inside a longer name."""
        return not self.refused.isdisjoint(map(_keys, pairs_of(old, new)))


def _keys(pair: tuple[str, str]) -> tuple[str, str]:
    return key_of(pair[0]), key_of(pair[1])
