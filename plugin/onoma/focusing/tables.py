"""What a focusing model stores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from onoma.corpus.options import TermOptions
from onoma.corpus.tables import save_table
from onoma.focusing.background import Background
from onoma.focusing.document_map import DocumentMap
from onoma.focusing.gate import Gate
from onoma.focusing.options import FocusingOptions
from onoma_kws.arrays import Bools, Ragged, load_array, save_arrays
from onoma_kws.errors import InputError
from onoma_kws.ngram import NgramModel
from onoma_kws.versions import read_versioned

_RECORDS = {"background": Background, "document_map": DocumentMap, "text": Ragged, "gate": Gate}

Tables = TypeVar("Tables", bound="FocusingTables")


@dataclass(frozen=True, eq=False)
class FocusingTables:
    options: FocusingOptions
    general: NgramModel
    background: Background
    document_map: DocumentMap
    term_names: Sequence[str]
    text: Ragged  # each article's word ids, with the sentence end after each sentence
    usable: Bools  # [article]: false for those held out while the gate is fitted
    gate: Gate

    def save(self, directory: Path) -> None:
        self.general.save(directory / "general")
        for name in _RECORDS:
            record = getattr(self, name)
            arrays = {field.name: getattr(record, field.name) for field in fields(record)}
            save_arrays(directory / name, **arrays)
        save_table(directory, "focusing", options=asdict(self.options), terms=self.term_names)

    @classmethod
    def load(cls: type[Tables], directory: Path) -> Tables:
        with read_versioned(directory / "focusing.json", kind="a language model") as table:
            terms, term_names = TermOptions(**table["options"]["terms"]), table["terms"]
            options = FocusingOptions(**table["options"] | {"terms": terms})
        records: dict[str, Any] = {
            name: record(*(load_array(directory / name, field.name) for field in fields(record)))
            for name, record in _RECORDS.items()
        }
        model = cls(
            options=options,
            general=NgramModel.load(directory / "general"),
            term_names=term_names,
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
