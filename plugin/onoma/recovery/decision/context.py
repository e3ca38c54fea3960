"""How well a name, and the words that it would replace, fit their sentence."""

from collections.abc import Sequence

import numpy as np

from onoma.recovery.catalogue.english import english_log_probs
from onoma.recovery.catalogue.known import RARE
from onoma.recovery.search.findings import Findings
from onoma_kws.arrays import Floats, Ragged, offsets_of
from onoma_kws.ngram import NgramModel
from onoma_kws.spelling import fold, lower

_CONTEXT = 2  # words on each side
_UNKNOWN_FIT = -1.5  # a typical back-off weight

Replacement = tuple[Sequence[str], Sequence[str], Sequence[str]]  # (before, words, after)


class ContextModel:
    """The model's general n-gram, or general English where there is no model."""

    def __init__(self, ngram: NgramModel | None) -> None:
        self._ngram = ngram

    def knows(self, word: str) -> bool:
        return self._ngram is not None and word in self._ngram.index

    def words_of(self, name: str) -> list[str]:
        """A written name as this model's words."""
        words = lower(name).replace("-", " ").split()
        index = self._ngram.index if self._ngram else {}
        return [word if word in index else fold(word) for word in words]

    def fits(self, replacements: Sequence[Replacement]) -> tuple[Floats, Floats, Floats]:
        """The log probability of the words alone, and the lift that they get and give.

        They get lift from the words before, and give it to the words after.
        """
        rows = [[*before, *words, *after] for before, words, after in replacements]
        sizes = np.array([[len(part) for part in each] for each in replacements], np.int64)
        in_context, alone = self._log_probs(rows)
        lift = np.nan_to_num(in_context - alone, nan=_UNKNOWN_FIT)
        part = np.repeat(np.arange(sizes.size), sizes.ravel())
        alone, lift = (
            np.bincount(part, values, sizes.size).astype(np.float64).reshape(-1, 3)
            for values in (np.nan_to_num(alone, nan=RARE), lift)
        )
        return alone[:, 1], lift[:, 1], lift[:, 2]

    def _log_probs(self, rows: list[list[str]]) -> tuple[Floats, Floats]:
        """Of every word, after the others of its row and alone; NaN where it is unknown."""
        words, model = [word for row in rows for word in row], self._ngram
        if model is None:
            return english_log_probs(rows), english_log_probs([[word] for word in words])
        ids, offsets = model.ids(words), offsets_of([len(row) for row in rows])
        ends = offsets[1:] + np.arange(len(rows))
        in_context = np.delete(model.log_probs(Ragged(ids, offsets)), ends)
        alone = np.where(ids == model.unknown, np.nan, model.trie.log_prob[1 + ids])
        return in_context, alone


def around(words: Sequence[str], first: int, stop: int, middle: Sequence[str]) -> Replacement:
    return words[max(first - _CONTEXT, 0) : first], middle, words[stop : stop + _CONTEXT]


def context_evidence(findings: Findings, model: ContextModel) -> dict[str, Floats]:
    # A neighbour that the posteriors spelt right, such as a first name, is the best context.
    sentences = [
        [
            lower(own.word if model.knows(own.word) else known.word)
            for own, known in zip(draft.words, draft.known, strict=True)
        ]
        for draft in findings.drafts
    ]
    names, rivals = [], []
    for each in findings.candidates:
        place = sentences[each.segment], each.first, each.stop
        names.append(around(*place, model.words_of(each.name + each.ending)))
        rivals.append(around(*place, each.rival.split()))
    _, name_left, name_right = model.fits(names)
    _, rival_left, rival_right = model.fits(rivals)
    return {
        # Without acoustic scores, as in a CTM, a word that fits well is no evidence against a name.
        "has_misfit": np.full(len(names), float(findings.evidence["misfit"].any())),
        "name_after_left": name_left,
        "right_after_name": name_right,
        "rival_after_left": rival_left,
        "right_after_rival": rival_right,
    }
