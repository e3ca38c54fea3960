"""Which phones and letters a recogniser hears for which, learnt from pairs of strings."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.search.letters import LETTERS
from onoma_kws.search.matching import EditCosts, extend_column, start_column
from onoma_kws.search.sounds import SoundCosts, Sounds

SHIPPED = Path(__file__).with_name("confusions.json")
_NOTHING = ""
_PRIOR_COUNT = 40.0  # how many observations of a symbol the prior is worth
_ROUNDS = 3
# Before any data, a symbol is heard as itself, as one of its group, or rarely as anything else.
_ALIKE = [
    group.split()
    for group in (
        "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW", "P B F V", "T D TH DH", "K G", "M N NG",
        "S Z SH ZH CH JH", "R ER L W", "Y IY", "W UW",
        "a e i o u y", "c k q g", "c s z x", "p b f v", "t d", "m n", "j g y", "u v w",
    )
]  # fmt: skip


@dataclass(frozen=True)
class Confusions:
    """How often each symbol said was heard as each other; "" stands for no symbol."""

    counts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def costs(self, symbols: Sequence[str]) -> EditCosts:
        """Costs of recognising the query when the stored string was said, over these symbols."""
        ids = {symbol: index for index, symbol in enumerate([*symbols, _NOTHING])}
        counts = _PRIOR_COUNT * _prior(ids)
        for said, row in self.counts.items():
            for heard, count in row.items():
                if said in ids and heard in ids:
                    counts[ids[said], ids[heard]] += count
        costs = -np.log(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
        return EditCosts(costs[:-1, :-1].copy(), costs[:-1, -1].copy(), costs[-1, :-1].copy())

    def refit(self, pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> "Confusions":
        """Add the edits in (said, heard) pairs to the counts, realigning a few times."""
        pairs = list(pairs)
        symbols = sorted({symbol for pair in pairs for side in pair for symbol in side})
        ids, names = {symbol: index for index, symbol in enumerate(symbols)}, [*symbols, _NOTHING]
        coded = [[np.array([ids[s] for s in side], np.int32) for side in pair] for pair in pairs]
        fitted = self
        for _ in range(_ROUNDS):
            costs = fitted.costs(symbols)
            counts = {said: dict(row) for said, row in self.counts.items()}
            edits = Counter(edit for said, heard in coded for edit in _edits(said, heard, costs))
            for (source, target), count in sorted(edits.items()):
                row = counts.setdefault(names[source], {})
                row[names[target]] = row.get(names[target], 0) + count
            fitted = Confusions(counts)
        return fitted


@dataclass(frozen=True)
class ConfusionModel:
    letters: Confusions = field(default_factory=Confusions)
    phones: Confusions = field(default_factory=Confusions)

    @staticmethod
    def shipped() -> "ConfusionModel":
        return ConfusionModel.from_json(json.loads(SHIPPED.read_text(encoding="utf-8")))

    def costs(self, phones: Sequence[str]) -> SoundCosts:
        """Return the edit costs of both alphabets. `phones` are a pronouncer's, by id."""
        return {"letters": self.letters.costs(LETTERS), "phones": self.phones.costs(phones)}

    def refit(self, pairs: Sequence[tuple[str, str]], pronouncer: Pronouncer) -> "ConfusionModel":
        """Add the edits in pairs of what was said and what was written."""
        sides = [
            Sounds.from_texts([pair[side] for pair in pairs], pronouncer, 1) for side in (0, 1)
        ]

        def strings(alphabet: str, symbols: Sequence[str]) -> list[tuple[list[str], list[str]]]:
            said, heard = (
                {
                    item: [symbols[each] for each in side[alphabet].strings[row]]
                    for row, item in enumerate(side[alphabet].item.tolist())
                }
                for side in sides
            )
            return [(said[item], heard[item]) for item in said if item in heard]

        return ConfusionModel(
            self.letters.refit(strings("letters", LETTERS)),
            self.phones.refit(strings("phones", pronouncer.phones)),
        )

    def to_json(self) -> dict[str, Any]:
        return {"letters": self.letters.counts, "phones": self.phones.counts}

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "ConfusionModel":
        return ConfusionModel(Confusions(content["letters"]), Confusions(content["phones"]))


def _prior(ids: Mapping[str, int]) -> Floats:
    size = len(ids)
    alike = np.zeros((size, size))
    for group in _ALIKE:
        members = [ids[symbol] for symbol in group if symbol in ids]
        alike[np.ix_(members, members)] = 1
    np.fill_diagonal(alike, 0)
    alike /= np.maximum(alike.sum(axis=1, keepdims=True), 3)
    prior = 0.7 * np.eye(size) + 0.18 * alike + 0.06 / size
    prior[:-1, -1] += 0.06
    return prior


def _edits(said: Ints, heard: Ints, costs: EditCosts) -> list[tuple[int, int]]:
    """The cheapest alignment, with -1 for no symbol; (-1, -1) counts a step with no insertion."""
    table = np.empty((len(said) + 1, len(heard) + 1), np.float32)
    start_column(table[0], heard, costs.insert)
    for i, symbol in enumerate(said):
        row, delete = costs.substitute[symbol], costs.delete[symbol]
        extend_column(table[i], table[i + 1], heard, row, delete, costs.insert)
    edits, i, j = [(-1, -1)] * len(said), len(said), len(heard)
    while i or j:
        here = table[i, j]
        if i and j and here == table[i - 1, j - 1] + costs.substitute[said[i - 1], heard[j - 1]]:
            i, j = i - 1, j - 1
            edits.append((said[i], heard[j]))
        elif i and here == table[i - 1, j] + costs.delete[said[i - 1]]:
            i -= 1
            edits.append((said[i], -1))
        else:
            j -= 1
            edits.append((-1, heard[j]))
    return edits
