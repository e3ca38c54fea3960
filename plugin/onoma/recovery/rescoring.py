"""N-best lists of lattices with their names spliced in, scored by the focused language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from onoma.recovery.edits import Hypothesis, NamedTokens
from onoma.recovery.options import Weights
from onoma.recovery.priors.sentences import SentenceModel
from onoma_kws.lattice.nbest import n_best
from onoma_kws.lattice.paths import spoken_arcs, word_confidences
from onoma_kws.lattice.splices import Splice, SplicedWord, splice, with_own_words
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Floats, Ragged, offsets_of
from onoma_kws.utterance import Token

if TYPE_CHECKING:
    from onoma.focusing.model import FocusingModel

# On the scale of the language model: a name gains more than the beam, so every hypothesis has it.
_BEAM, _NAME_GAIN, _LEAD = 20.0, 21.0, 0.1


@dataclass(frozen=True)
class NBest:
    """Each kind of score is kept apart until the choice, so that their weights can be tuned."""

    spliced: Lattice
    names: Mapping[int, NamedTokens]  # by word id: each of their tokens has an id of its own
    is_decoded: bool  # from posteriors, under a trigram that is a part of the focused model
    arcs: Ragged  # [hypothesis] those that carry a word
    acoustic: Floats  # [hypothesis] on the scale of the first pass's LM
    first_pass_lm: Floats
    new_lm: Floats | None = None

    @staticmethod
    def draw(
        lattice: Lattice, names: Sequence[NamedTokens], is_decoded: bool, count: int
    ) -> "NBest":
        """Splice names into a lattice's best path, and take its `count` best word sequences."""
        lattice, scale = with_own_words(lattice), lattice.lm_scale or 1.0
        words, of_word, splices = list(lattice.words), {}, []
        for name in names:
            chain = []
            for each in name.tokens:
                chain.append(SplicedWord(len(words), each.start, each.end, each.confidence or 0.0))
                of_word[len(words)] = name
                words.append(each.text)
            splices.append(
                Splice(
                    name.first, name.stop, chain, _NAME_GAIN * scale / lattice.acoustic_scale, 0.0
                )
            )
        lattice = splice(replace(lattice, words=words), splices)
        paths = n_best(lattice, count, _BEAM * scale)
        owner, spoken = (
            np.repeat(np.arange(len(paths)), paths.lengths),
            spoken_arcs(lattice)[paths.values],
        )
        acoustic, lm = (
            np.bincount(owner, each[paths.values], len(paths)).astype(float)
            for each in (lattice.acoustic, lattice.lm)
        )
        arcs = Ragged(paths.values[spoken], offsets_of(spoken)[paths.offsets])
        return NBest(
            lattice, of_word, is_decoded, arcs, acoustic * lattice.acoustic_scale / scale, lm
        )

    def best(self, weights: Weights) -> int:
        """Return the number of the best hypothesis."""
        if self.new_lm is None:
            return 0
        own = self.new_lm if self.is_decoded else self.first_pass_lm
        scores = self.acoustic + weights.first_pass_lm * own + weights.new_lm * self.new_lm
        return int(np.argmax(scores + weights.word * self.arcs.lengths))

    def hypothesis(self, number: int) -> Hypothesis:
        """Return its tokens. A name has its probability as confidence, and a word its posterior."""
        lattice, arcs = self.spliced, self.arcs[number]
        columns = (
            lattice.word[arcs],
            lattice.time[lattice.source[arcs]],
            lattice.end[arcs],
            word_confidences(lattice, arcs),
        )
        hypothesis = []
        for word, start, end, posterior in zip(*(each.tolist() for each in columns), strict=True):
            name = self.names.get(word)
            confidence = name.tokens[0].confidence if name else posterior
            hypothesis.append((Token(lattice.words[word], start, end, confidence), name))
        return hypothesis

    def lattice(self, number: int) -> Lattice:
        """Return the spliced lattice, in which a hypothesis is made the best path if it is not."""
        lattice, ids = self.spliced, self.spliced.word[self.arcs[number]].tolist()
        if number == 0:
            return lattice
        tokens = zip(ids, self.hypothesis(number), strict=True)
        words = [
            SplicedWord(word, each.start, each.end, each.confidence or 0.0)
            for word, (each, _) in tokens
        ]
        lead = _LEAD * (lattice.lm_scale or 1.0) / lattice.acoustic_scale
        return splice(lattice, [Splice(0, max(len(self.arcs[0]), 1), words, lead, 0.0)])


def rescore_story(
    lists: Sequence[NBest],
    model: "FocusingModel | None",
    general: SentenceModel,
    context: Sequence[Sequence[str]],
    general_only: bool,
) -> list[NBest]:
    """Add the scores of the language model, focused on the story's one-bests and `context`.

    With no model, a lattice that was decoded from posteriors gets those of the general trigram.
    """
    keys, ids, names = [], [], dict[str, float]()
    for each in lists:
        keys.append([word.lower() for word in each.spliced.words])
        ids.append(Ragged(each.spliced.word[each.arcs.values], each.arcs.offsets))
        for word, name in each.names.items():
            key = keys[-1][word] = " ".join(general.words_of(keys[-1][word]))
            names[key] = max(names.get(key, 0.0), name.tokens[0].confidence or 0.0)
    if model is None:
        return [
            replace(each, new_lm=general.totals(rows, words)) if each.is_decoded else each
            for each, rows, words in zip(lists, ids, keys, strict=True)
        ]
    story = [
        [words[word] for word in rows[0].tolist()] for words, rows in zip(keys, ids, strict=True)
    ]
    focused = model.focus([*story, *context], names, general_only, recognised=len(story))
    scores = focused.score_all(list(zip(range(len(lists)), ids, keys, strict=True)))
    return [replace(each, new_lm=new) for each, new in zip(lists, scores, strict=True)]
