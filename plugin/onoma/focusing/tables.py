"""The arrays of a focusing model, and their files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from onoma.corpus.tables import base_of, load_array
from onoma.corpus.text_options import TermOptions
from onoma.focusing.background import Background
from onoma.focusing.classes import WordClasses
from onoma.focusing.document_map import DocumentMap, pack_codebook, pack_entries
from onoma.focusing.gate import Gate
from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.text import encode_text
from onoma_kws.errors import InputError
from onoma_kws.ngram.packed import PackedTrigram
from onoma_kws.runtime.arrays import Bools, Ragged, save_arrays
from onoma_kws.storage.versions import read_versioned, write_versioned

FORMAT_VERSION = 2  # 1 had wider arrays, no word classes, and articles' 1- to 3-grams
_RECORDS = {"background": Background, "document_map": DocumentMap, "text": Ragged, "gate": Gate}
_MIXED = "damaged (its files are not of one model)"

Tables = TypeVar("Tables", bound="FocusingTables")


@dataclass(frozen=True, eq=False)
class FocusingTables:
    options: FocusingOptions
    general: PackedTrigram
    background: Background
    document_map: DocumentMap
    term_names: Sequence[str]
    text: Ragged  # from `encode_text`: each article, with the sentence end after each sentence
    usable: Bools  # [article]: false for those held out while the gate is fitted
    gate: Gate
    classes: WordClasses | None
    orders: tuple[int, int]  # the lowest and the highest of the articles' n-grams
    is_refitted: bool = False  # whether the gate was fitted to the user's text, which updates keep

    @property
    def article_orders(self) -> range:
        lowest, highest = (1, 2) if self.options.form == "paper" else self.orders
        return range(lowest, highest + 1)

    def save(self, directory: Path) -> None:
        self.general.save(directory / "general")
        for name in _RECORDS:
            record = getattr(self, name)
            arrays = {field.name: getattr(record, field.name) for field in fields(record)}
            save_arrays(directory / name, **arrays)
        if self.classes is not None:
            self.classes.trigram.save(directory / "classes")
            save_arrays(directory / "classes", of_word=self.classes.of_word)
        table = {
            "options": asdict(self.options),
            "orders": self.orders,
            "is_refitted": self.is_refitted,
            "has_classes": self.classes is not None,
            "terms": self.term_names,
        }
        write_versioned(directory / "focusing.json", table, FORMAT_VERSION)

    @classmethod
    def load(cls: type[Tables], directory: Path) -> Tables:
        """Open a language model. Its arrays are mapped, so processes share them.

        Args:
            directory: the "lm" of `onoma.model.store.read_parts`.

        Raises:
            InputError: it is missing or damaged.
        """
        base = base_of(directory)
        path = base / "focusing.json"
        with read_versioned(path, FORMAT_VERSION, kind="a language model") as table:
            terms, term_names = TermOptions(**table["options"]["terms"]), table["terms"]
            options = FocusingOptions(**table["options"] | {"terms": terms})
            lowest, highest = table.get("orders", (1, 3))
        given = _packed_version_1(directory) if table["format_version"] < 2 else {}
        records = {name: _load(directory, name, given.get(name, {})) for name in _RECORDS}
        classes = None
        if table.get("has_classes"):
            of_word = load_array(base, "classes/of_word")
            trigram = PackedTrigram.load(base / "classes")
            classes = WordClasses(of_word, records["background"].frequency, trigram)
        model = cls(
            options=options,
            general=PackedTrigram.load(base / "general"),
            term_names=term_names,
            usable=np.ones(len(records["text"]), np.bool_),
            classes=classes,
            orders=(lowest, highest),
            is_refitted=bool(table.get("is_refitted")),
            **records,
        )
        if not model._is_whole():
            raise InputError(directory, _MIXED)
        return model

    def _is_whole(self) -> bool:
        """The kernels check no bounds, so arrays of two models must not meet."""
        on_map, background, text = self.document_map, self.background, self.text
        by_word = (background.frequency, background.topicality, background.word_features)
        sizes = [
            {len(self.general.words), *map(len, by_word)},
            {len(self.term_names), len(on_map.term_weight), len(on_map.code)},
            {len(text), len(on_map.unit_of_article), len(on_map.offsets) - 1},
            {len(on_map.entries), on_map.offsets[-1]},
            {len(text.values), text.offsets[-1]},
        ]
        if self.classes is not None:
            sizes.append({len(self.classes.of_word), len(self.general.words)})
            sizes.append({int(self.classes.of_word.max()) + 1, len(self.classes.trigram.words)})
        return all(len(each) == 1 for each in sizes)


def _load(directory: Path, record: str, given: dict[str, Any]) -> Any:
    names = [field.name for field in fields(_RECORDS[record]) if field.name not in given]
    return _RECORDS[record](**given, **{x: load_array(directory, f"{record}/{x}") for x in names})


def _packed_version_1(directory: Path) -> dict[str, dict[str, Any]]:
    """By record, the arrays that version 1 stored in wider types."""
    text = _load(directory, "text", {})
    terms, values, codebook = (
        load_array(directory / "document_map", name) for name in ("terms", "values", "codebook")
    )
    if len(terms) != len(values):
        raise InputError(directory, _MIXED)
    on_map = {"entries": pack_entries(terms, values), "codebook": pack_codebook(codebook)}
    return {"text": vars(encode_text(text)), "document_map": on_map}
