"""The focusing model: a general trigram, the corpus on a map, and the weights that mix them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from onoma.corpus.options import TermOptions
from onoma.corpus.tables import load_table, save_table
from onoma.focusing.background import Background
from onoma.focusing.document_map import DocumentMap, Place, label_units
from onoma.focusing.focused import Focused
from onoma.focusing.gate import Gate
from onoma.focusing.lexicon import Lexicon, split_phrases
from onoma.focusing.options import FocusingOptions
from onoma.focusing.selection import Selection, select_nearest, select_units
from onoma_kws.arrays import Bools, Ints, Ragged, load_array, save_arrays
from onoma_kws.errors import InputError
from onoma_kws.ngram import NgramModel

_RECORDS = {"background": Background, "document_map": DocumentMap, "text": Ragged, "gate": Gate}


@dataclass(frozen=True, eq=False)
class FocusingModel:
    options: FocusingOptions
    general: NgramModel
    background: Background
    document_map: DocumentMap
    term_names: Sequence[str]
    text: Ragged  # each article's word ids, with the sentence end after each sentence
    usable: Bools  # [article]: false for those held out while the gate is fitted
    gate: Gate

    @property
    def map_shape(self) -> tuple[int, int]:
        """Rows and columns. A unit's number is `row * columns + column`."""
        return self.document_map.shape

    def unit_labels(self) -> list[list[str]]:
        """The heaviest terms of each unit; none for a unit without articles."""
        return label_units(self.document_map, self.term_names)

    def focus(
        self,
        segments: Sequence[Sequence[str]],
        names: Mapping[str, float] | None = None,
        general_only: bool = False,
        previous: Focused | None = None,
    ) -> Focused:
        """The model of a document, from its first pass in the corpus's spelling.

        `names` gives recovered names, in the corpus or not, their probability of being in the
        document. They keep it under `general_only`, which turns the focusing itself off. With
        `previous`, the model of a shorter history, the map is searched only near its best units.
        """
        presence: dict[str, float] = {}
        for name, probability in (names or {}).items():
            for word in name.split() if probability > 0 else ():
                presence[word] = max(presence.get(word, 0), min(probability, 1))
        segments = list(map(split_phrases, segments))
        lexicon = Lexicon(self.general, chain(presence, *segments))
        history = lexicon.encode(segments)
        by_id = dict(zip(lexicon.ids(presence), presence.values(), strict=True))
        if general_only:
            return Focused(self, lexicon, history, by_id, None, None)
        shortcut = self.options.search == "shortcut"
        near = previous.place if previous else None
        place = self.document_map.locate(history.values, shortcut, near)
        return Focused(self, lexicon, history, by_id, place, self._select(place))

    def _select(self, place: Place) -> Selection:
        if self.options.form == "paper":
            return select_units(self.document_map, place, self.options.best_units, self.usable)
        return select_nearest(self.document_map, place, self._lengths, self.usable)

    @cached_property
    def _lengths(self) -> Ints:
        return self.text.lengths

    def save(self, directory: Path) -> None:
        self.general.save(directory / "general")
        for name in _RECORDS:
            record = getattr(self, name)
            arrays = {field.name: getattr(record, field.name) for field in fields(record)}
            save_arrays(directory / name, **arrays)
        save_table(directory, "focusing", options=asdict(self.options), terms=self.term_names)

    @staticmethod
    def load(directory: Path) -> "FocusingModel":
        table = load_table(directory, "focusing", "options", "terms")
        try:
            terms = TermOptions(**table["options"]["terms"])
            options = FocusingOptions(**table["options"] | {"terms": terms})
        except (KeyError, TypeError) as error:
            raise InputError(directory, f"damaged options ({error})") from error
        records: dict[str, Any] = {
            name: record(*(load_array(directory / name, field.name) for field in fields(record)))
            for name, record in _RECORDS.items()
        }
        model = FocusingModel(
            options=options,
            general=NgramModel.load(directory / "general"),
            term_names=table["terms"],
            usable=np.ones(len(records["text"]), np.bool_),
            **records,
        )
        if not model._is_whole():
            raise InputError(directory, "damaged (its files are not of one model)")
        return model

    def _is_whole(self) -> bool:
        """The kernels check no bounds, so arrays of two models must not meet."""
        on_map, background, text = self.document_map, self.background, self.text
        by_word = (background.frequency, background.topicality, background.word_features)
        sizes = [
            {len(self.general.trie.word), len(background.excess)},
            {len(self.general.words), *map(len, by_word)},
            {len(self.term_names), len(on_map.term_weight), len(on_map.code)},
            {len(text), len(on_map.unit_of_article), len(on_map.offsets) - 1},
            {len(on_map.values), len(on_map.terms), on_map.offsets[-1]},
            {len(text.values), text.offsets[-1]},
        ]
        return all(len(each) == 1 for each in sizes)
