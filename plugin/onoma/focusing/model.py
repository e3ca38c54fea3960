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
    """A general trigram and a map of articles. `load` opens one, and `focus` adapts it."""

    @property
    def map_shape(self) -> tuple[int, int]:
        """Rows and columns. A unit's number is `row * columns + column`."""
        return self.document_map.shape

    def unit_labels(self) -> list[list[str]]:
        """Return the four heaviest terms of each unit, or none if it has no articles."""
        return label_units(self.document_map, self.term_names)

    def focus(
        self,
        segments: Sequence[Sequence[str]],
        names: Mapping[str, float] | None = None,
        general_only: bool = False,
        previous: Focused | None = None,
        recognised: int = 0,
    ) -> Focused:
        """Adapt the model to one document.

        Args:
            segments: the document's first pass, as lower-case words.
            names: recovered names, in the corpus or not, each with its probability of being in
                the document.
            general_only: use only the general trigram and the names.
            previous: the model of a shorter history. The map is searched only near its best units.
            recognised: how many of the first segments are a recogniser's. The cache takes their
                words but not their phrases, which would confirm an error that is repeated.

        Returns:
            A model that scores the document's hypotheses.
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
