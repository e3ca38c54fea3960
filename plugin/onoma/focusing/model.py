"""The focusing model: a general trigram, the corpus on a map, and the weights that mix them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain

from onoma.focusing.document_map import MapPosition, label_units
from onoma.focusing.focused import Focused
from onoma.focusing.lexicon import DocumentWords, split_phrases
from onoma.focusing.selection import (
    FocusArticles,
    select_nearest,
    select_units,
    select_weighted_units,
)
from onoma.focusing.tables import FocusingTables
from onoma_kws.runtime.arrays import Ints


class FocusingModel(FocusingTables):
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
        recognised: int = 0,
    ) -> Focused:
        """The model of a document, from its first pass in the corpus's spelling.

        `names` gives recovered names, in the corpus or not, their probability of being in the
        document. They keep it under `general_only`, which turns the focusing itself off. With
        `previous`, the model of a shorter history, the map is searched only near its best units.

        The first `recognised` segments are a recogniser's. The cache takes their words and not
        their phrases, since a recogniser that repeats an error would be confirmed in it.
        """
        presence: dict[str, float] = {}
        for name, probability in (names or {}).items():
            for word in name.split() if probability > 0 else ():
                presence[word] = max(presence.get(word, 0), min(probability, 1))
        segments = list(map(split_phrases, segments))
        lexicon = DocumentWords(self.general, chain(presence, *segments))
        history = lexicon.encode(segments)
        by_id = dict(zip(lexicon.ids([*presence]).tolist(), presence.values(), strict=True))
        if general_only:
            return Focused(self, lexicon, history, recognised, by_id, None, None)
        shortcut = self.options.search == "shortcut"
        near = previous.place if previous else None
        place = self.document_map.locate(history.values, shortcut, near)
        return Focused(self, lexicon, history, recognised, by_id, place, self._select(place))

    def _select(self, place: MapPosition) -> FocusArticles:
        if self.options.form != "extended":
            select = select_units if self.options.form == "paper" else select_weighted_units
            return select(self.document_map, place, self.options.best_units, self.usable)
        return select_nearest(self.document_map, place, self._lengths, self.usable)

    @cached_property
    def _lengths(self) -> Ints:
        return self.text.lengths
