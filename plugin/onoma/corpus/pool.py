"""Counting the words that the recogniser lacks, and judging which are names."""

from collections import Counter

import numpy as np

from onoma.corpus.collection import Pool
from onoma.corpus.forms import CAPITAL, LOWER, Batch, Forms
from onoma.corpus.lexical import is_common_word
from onoma_kws.runtime.arrays import Bools, Floats, Ints

MAX_PHRASE_WORDS = 4
_HEADLINE_SHARE = 0.8  # of the longer words capitalised; Title Case leaves short ones alone
_SHORT_WORD = 4
_HEADLINE_WORDS = 3
# The capitalised share of a word that is seen only where any word has a capital.
_UNPROVEN_COMMON, _UNPROVEN_OTHER = 0.15, 0.85
_ACCENT_WEIGHT = 4  # publishers drop accents, and seldom add them
_ORDINARY_SHARE = 0.2  # a word this often in lower case does not open a name: President, The


class PoolCounter:
    def __init__(self, forms: Forms) -> None:
        self._forms = forms
        self._count: Ints = np.zeros(0, np.int64)  # by form
        self._telling: Ints = np.zeros(0, np.int64)  # by form: occurrences whose case was a choice
        self._articles: Ints = np.zeros(0, np.int64)  # by pool word
        self._is_long = np.zeros(0, bool)
        self._runs: Counter[tuple[int, ...]] = Counter()

    def add(self, batch: Batch) -> None:
        forms = self._forms
        case, pool_word = forms.case[batch.form], forms.pool_word[batch.form]
        capital = (case == CAPITAL) & ~self._in_headline(batch, case == CAPITAL)
        telling = (case == LOWER) | (capital & ~batch.starts_sentence & ~batch.after_opening)
        self._count = _tally(self._count, batch.form, len(forms.written))
        self._telling = _tally(self._telling, batch.form[telling], len(forms.written))
        pairs = np.unique((batch.article << 32 | pool_word)[pool_word >= 0])
        self._articles = _tally(self._articles, pairs & 0xFFFFFFFF, len(forms.pool_ids))
        self._add_runs(batch, capital, pool_word >= 0)

    def pool(self) -> Pool:
        forms = self._forms
        words = list(forms.pool_ids)
        members = np.flatnonzero(forms.pool_word >= 0)

        def total(by_form: Ints) -> Floats:
            sums = np.bincount(forms.pool_word[members], by_form[members], len(words))
            return sums.astype(np.float64)

        telling = total(self._telling)
        capitalised = total(self._telling * (forms.case == CAPITAL)) / np.maximum(telling, 1)
        written = self._written_forms(members)
        for index in np.flatnonzero(telling == 0):
            common = is_common_word(written[index], forms.language.code)
            capitalised[index] = _UNPROVEN_COMMON if common else _UNPROVEN_OTHER
            written[index] = written[index].lower() if common else written[index]
        phrases = self._phrases()
        return Pool(
            words=words,
            written=written,
            count=total(self._count).astype(np.int64),
            article_count=self._articles,
            capitalised=capitalised.astype(np.float32),
            phrases=list(phrases),
            phrase_count=np.array(list(phrases.values()), np.int64),
        )

    def _in_headline(self, batch: Batch, capital: Bools) -> Bools:
        """Whether each word's sentence is in Title Case or in capitals."""
        fresh = [len(each) > _SHORT_WORD for each in self._forms.written[len(self._is_long) :]]
        self._is_long = np.append(self._is_long, np.array(fresh, bool))
        sentence = np.cumsum(batch.starts_sentence) - 1
        judged = self._is_long[batch.form] & ~batch.starts_sentence
        words, capitals = np.bincount(sentence, judged), np.bincount(sentence, judged & capital)
        return ((words >= _HEADLINE_WORDS) & (capitals >= _HEADLINE_SHARE * words))[sentence]

    def _add_runs(self, batch: Batch, capital: Bools, in_pool: Bools) -> None:
        joined = capital & np.roll(capital, 1) & ~batch.after_mark
        bounds = np.append(np.flatnonzero(~joined), len(joined))
        new_words = np.diff(np.append(0, np.cumsum(in_pool))[bounds])
        for run in np.flatnonzero((np.diff(bounds) > 1) & (new_words > 0)):
            self._runs[tuple(batch.form[bounds[run] : bounds[run + 1]].tolist())] += 1

    def _written_forms(self, members: Ints) -> list[str]:
        forms = self._forms
        votes: list[dict[str, float]] = [{} for _ in forms.pool_ids]
        weights = self._telling[members] + 0.01 * self._count[members]
        for form, weight in zip(members.tolist(), weights.tolist(), strict=True):
            written, own = forms.language.stem(forms.written[form]), votes[forms.pool_word[form]]
            bonus = 1 if written.isascii() else _ACCENT_WEIGHT
            own[written] = own.get(written, 0) + bonus * weight
        return [max(own, key=own.__getitem__) for own in votes]

    def _phrases(self) -> Counter[str]:
        forms = self._forms
        word = np.maximum(forms.word, 0)
        in_lower_case = np.bincount(word, self._telling * (forms.case == LOWER))
        ordinary = in_lower_case > _ORDINARY_SHARE * np.bincount(word, self._telling)
        is_new = (forms.pool_word >= 0).tolist()
        skipped = (ordinary[word] & (forms.pool_word < 0)).tolist()
        phrases: Counter[str] = Counter()
        for run, count in self._runs.items():
            for name in self._names_in(run, skipped):
                if 1 < len(name) <= MAX_PHRASE_WORDS and any(is_new[form] for form in name):
                    written = " ".join(forms.written[form] for form in name)
                    phrases[forms.language.stem(written)] += count
        return phrases

    def _names_in(self, run: tuple[int, ...], skipped: list[bool]) -> list[list[int]]:
        """Cut a run after a possessive, and after the titles that stand before a name."""
        names: list[list[int]] = [[]]
        has_new_word = False
        for form in run:
            written = self._forms.written[form]
            has_new_word |= self._forms.pool_word[form] >= 0
            if skipped[form] and not has_new_word and len(written) > 1:
                names.append([])
                continue
            names[-1].append(form)
            if self._forms.language.stem(written) != written:
                names.append([])
        return names


def _tally(totals: Ints, ids: Ints, size: int) -> Ints:
    counts = np.bincount(ids, minlength=size)
    counts[: len(totals)] += totals
    return counts
