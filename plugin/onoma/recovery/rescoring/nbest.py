"""N-best lists of spliced lattices, with each kind of score kept apart until the choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from onoma.recovery.hits.edits import ChosenHit
from onoma.recovery.options import Weights
from onoma.recovery.priors.sentences import SentenceModel
from onoma.recovery.rescoring.splices import Spliced, log_odds
from onoma_kws.lattice.nbest import n_best
from onoma_kws.lattice.paths import spoken_arcs, word_confidences
from onoma_kws.lattice.splices import Splice, SplicedWord, splice
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Floats, Ragged, offsets_of
from onoma_kws.utterance import Token

if TYPE_CHECKING:
    from onoma.focusing.model import FocusingModel

_BEAM = 40.0  # on the scale of the language model
_LEAD = 0.1


@dataclass(frozen=True)
class NBest:
    spliced: Spliced
    arcs: Ragged  # [hypothesis] those that carry a word
    acoustic: Floats  # [hypothesis] on the scale of the first pass's LM, without the hits' scores
    first_pass_lm: Floats
    hit_odds: Floats  # summed log odds
    hit_count: Floats
    new_lm: Floats | None = None

    @staticmethod
    def draw(spliced: Spliced, count: int, weights: Weights) -> "NBest":
        """`weights` are those that the hits were spliced in with."""
        lattice = spliced.lattice
        paths = n_best(lattice, count, _BEAM * lattice.lm_scale)
        owner = np.repeat(np.arange(len(paths)), paths.lengths)
        share, odds = np.zeros((2, len(lattice.words)))
        for word, hit in spliced.hits.items():
            share[word] = 1 / len(hit.text.split())
            odds[word] = share[word] * log_odds(hit.probability)
        acoustic, lm, hit_odds, hit_count = (
            np.bincount(owner, column[paths.values], len(paths)).astype(np.float64)
            for column in (lattice.acoustic, lattice.lm, odds[lattice.word], share[lattice.word])
        )
        acoustic = acoustic * lattice.acoustic_scale / (lattice.lm_scale or 1.0)
        acoustic -= weights.hit * (hit_odds - hit_count * log_odds(weights.threshold))
        spoken = spoken_arcs(lattice)[paths.values]
        arcs = Ragged(paths.values[spoken], offsets_of(spoken)[paths.offsets])
        return NBest(spliced, arcs, acoustic, lm, hit_odds, hit_count)

    def best(self, weights: Weights) -> int:
        hits = self.hit_odds - self.hit_count * log_odds(weights.threshold)
        scores = self.acoustic + weights.hit * hits
        if self.new_lm is None:
            return int(np.argmax(scores + self.first_pass_lm))
        # A decoded lattice's own trigram is a part of the new model, and adds nothing to it.
        own = self.new_lm if self.spliced.is_decoded else self.first_pass_lm
        scores += weights.first_pass_lm * own + weights.new_lm * self.new_lm
        return int(np.argmax(scores + weights.word * self.arcs.lengths))

    def text(self, hypothesis: int) -> list[str]:
        lattice = self.spliced.lattice
        return [lattice.words[word] for word in lattice.word[self.arcs[hypothesis]].tolist()]

    def lattice(self, hypothesis: int) -> Lattice:
        """The spliced lattice, in which the hypothesis is made the best path if it is not."""
        lattice, arcs = self.spliced.lattice, self.arcs[hypothesis]
        if hypothesis == 0:
            return lattice
        times = lattice.time[lattice.source[arcs]], lattice.end[arcs]
        columns = lattice.word[arcs], *times, word_confidences(lattice, arcs)
        words = list(map(SplicedWord, *(each.tolist() for each in columns)))
        lead = _LEAD * (lattice.lm_scale or 1.0) / lattice.acoustic_scale
        return splice(lattice, [Splice(0, max(len(self.arcs[0]), 1), words, lead, 0.0)])

    def words(self, hypothesis: int) -> tuple[list[Token], list[ChosenHit | None]]:
        """Return its words, and the hit that each is part of."""
        lattice, arcs = self.spliced.lattice, self.arcs[hypothesis]
        hits = [self.spliced.hits.get(word) for word in lattice.word[arcs].tolist()]
        confidences = [
            posterior if hit is None else hit.probability
            for hit, posterior in zip(hits, word_confidences(lattice, arcs).tolist(), strict=True)
        ]
        times = lattice.time[lattice.source[arcs]].tolist(), lattice.end[arcs].tolist()
        return list(map(Token, self.text(hypothesis), *times, confidences)), hits


def rescore_story(
    lists: Sequence[NBest],
    model: "FocusingModel",
    general: SentenceModel,
    context: Sequence[Sequence[str]],
    general_only: bool,
) -> list[NBest]:
    """Add the scores of the language model, focused on the story's one-bests and `context`."""
    keys = [
        [" ".join(general.words_of(word)) if number in each.spliced.hits else word.lower()
         for number, word in enumerate(each.spliced.lattice.words)]
        for each in lists
    ]  # fmt: skip
    ids = [Ragged(each.spliced.lattice.word[each.arcs.values], each.arcs.offsets) for each in lists]
    names: dict[str, float] = {}
    for each, words in zip(lists, keys, strict=True):
        for word, hit in each.spliced.hits.items():
            names[words[word]] = max(names.get(words[word], 0.0), hit.probability)
    story = [
        [words[word] for word in rows[0].tolist()] for words, rows in zip(keys, ids, strict=True)
    ]
    focused = model.focus([*story, *context], names, general_only, recognised=len(story))
    scores = focused.score_all(list(zip(range(len(lists)), ids, keys, strict=True)))
    return [replace(each, new_lm=new) for each, new in zip(lists, scores, strict=True)]
