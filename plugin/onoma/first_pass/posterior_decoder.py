"""Word lattices from CTC posteriors, with the recogniser's vocabulary and the model's trigram."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from onoma.first_pass.beam_search import (
    NO_WORD,
    GreedyPath,
    SpellingTree,
    TokenTable,
    Trigram,
    beam_search,
)
from onoma.first_pass.lexicon import has_pieces
from onoma_kws.languages.spelling import POSSESSIVE, fold, lower
from onoma_kws.lattice.builder import Finals, build_lattice
from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.lattice.paths import best_words, posteriors_in
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.lattice.splices import with_own_words
from onoma_kws.lattice.token_letters import letters_of
from onoma_kws.lattice.word_lattice import EPSILON, Lattice
from onoma_kws.ngram import NgramModel, NgramTrie
from onoma_kws.ngram.model import with_markers
from onoma_kws.ngram.packed import PackedTrigram
from onoma_kws.runtime.arrays import Floats, code_points
from onoma_kws.search.trie import Trie

# All were chosen on VOA dev. The costs are on the scale of the language model.
_PIECE_SCALE, _LETTER_SCALE = 0.32, 1.0  # of the trigram: a model of pieces needs less help
_LETTER_COST = 0.7  # of each letter of a word that the trigram lacks
# How far a word that is sure in the first pass leads one that it lacks: where the model has
# no trigrams, and where it has enough.
_AGREEMENT = (8.0, 1.5)
_LATTICE_BEAM = (14.0, 8.0)  # likewise: a weak model must leave the first pass's words in
_MARKER = -8.0  # the log probability of a sentence's end, and of an OOV, where no model gives one
_ENOUGH_TRIGRAMS = 50_000  # a model with fewer counts for less, down to a half
_STRAY_APOSTROPHE = re.compile(r"(?<=\w[^s])'$")  # what is left of a half-heard 's


class _Alphabet(dict[int, str]):
    """For `str.translate`: a character as the tokens write it, which may be without its accent."""

    def __init__(self, tokens: TokenSet) -> None:
        self._letters = {
            each for each in "".join(tokens.spellings) if each.isalnum() or each == "'"
        }

    def __missing__(self, point: int) -> str:
        letter = lower(chr(point))
        letters = letter if letter in self._letters else fold(letter)
        self[point] = "".join(each for each in letters if each.isalnum() or each in self._letters)
        return self[point]


def unigram_model(words: Sequence[str], log_probs: Floats) -> PackedTrigram:
    """Return a model with no context, for a vocabulary that has no trained one."""
    known = with_markers(words)
    size, zeros = len(known), np.zeros(len(known) + 1, np.float32)
    scores = np.concatenate([[0], log_probs, np.full(size - len(words), _MARKER)]).astype(
        np.float32
    )
    first_child = np.append(1, np.full(size + 1, size + 1)).astype(np.int32)
    word = np.append(0, np.arange(size)).astype(np.int32)
    trie = NgramTrie(word, scores, zeros.astype(np.int32), zeros, first_child)
    return PackedTrigram.pack(NgramModel(known, (size, 0, 0), trie))


class PosteriorDecoder:
    """Decodes the posteriors of one token set, from any thread.

    Args:
        vocabulary: in lower case. Only these words and their possessives are sought.
    """

    def __init__(self, tokens: TokenSet, vocabulary: Collection[str], model: PackedTrigram) -> None:
        self._model, self._alphabet = model, _Alphabet(tokens)
        self._share = min(model.sizes[-1] / _ENOUGH_TRIGRAMS, 1.0)
        scale = _PIECE_SCALE if has_pieces(tokens) else _LETTER_SCALE
        self._trigram = Trigram(model.trie, model.start, model.end, scale)
        letters, spaces = code_points(list(map(self._spelt, tokens.spellings))), letters_of(tokens)
        self._tokens = TokenTable(
            tokens.blank, letters.values, letters.offsets, spaces.breaks_before, spaces.breaks_after
        )
        possessives = (word + POSSESSIVE for word in vocabulary)
        words = [*vocabulary, *filter(model.index.__contains__, possessives)]
        order = np.argsort(model.unigram_log_probs[model.ids(words)], kind="stable")
        # Of words spelt alike, the one written as it is spelt stays, or else the commonest.
        by_spelling = {self._spelt(words[each]): words[each] for each in order.tolist()}
        by_spelling |= {word: word for word in words if word in by_spelling}
        by_spelling.pop("", None)
        self._words = ["<eps>", *by_spelling.values()]
        self._numbers = dict(zip(["", *by_spelling], range(len(self._words)), strict=True))
        trie = Trie.from_strings(code_points(list(self._numbers)))
        word, lm_id = np.full(len(trie.symbol), NO_WORD), model.ids(self._words).astype(np.int64)
        word[np.flatnonzero(np.diff(trie.first))] = trie.rows
        look_ahead = trie.best_below(model.unigram_log_probs[lm_id])
        lm_id[EPSILON] = NO_WORD
        self._tree = SpellingTree(trie.symbol, trie.first_child, word, look_ahead, lm_id)

    def decode(self, posteriors: Posteriors, first_pass: Lattice | None = None) -> Lattice:
        """Return a lattice of known words, and of the OOVs in the greedy spelling.

        The words of a `first_pass` lattice are favoured, and written as it writes them.
        """
        greedy, model, known = greedy_words(posteriors), self._model, len(self._words)
        oovs: dict[str, int] = {}
        numbers = [
            self._numbers.get(self._spelt(word))
            or oovs.setdefault(_STRAY_APOSTROPHE.sub("", word), known + len(oovs))
            for word in greedy.words
        ]
        ids, lengths = model.ids(greedy.words), np.array(list(map(len, greedy.words)))
        path = GreedyPath(
            np.array([EPSILON, *numbers]),
            np.array([NO_WORD, *ids.tolist()]),
            np.append(0.0, -_LETTER_COST * lengths * (ids == model.unknown)),
            np.array([0, *greedy.first.tolist(), len(posteriors.log_probs)]),
            np.array([0, *greedy.stop.tolist()]),
        )
        beam = float(np.interp(self._share, (0, 1), _LATTICE_BEAM))
        frames, arcs = beam_search(
            posteriors.log_probs, self._tokens, self._tree, path, self._trigram, beam
        )
        own, spelt = {EPSILON: EPSILON}, list(oovs)
        word = np.array([own.setdefault(each, len(own)) for each in arcs["word"].tolist()])
        shift, scale = posteriors.frame_shift, self._trigram.scale
        loose = Lattice(
            words=[self._words[each] if each < known else spelt[each - known] for each in own],
            time=frames * shift,
            source=arcs["source"],
            target=arcs["target"],
            word=word,
            end=arcs["end"] * shift,
            acoustic=arcs["score"] - scale * arcs["lm"],
            lm=arcs["lm"],
            lm_scale=scale,
        )
        lattice = build_lattice(loose, Finals([len(frames) - 1]))
        if first_pass is not None and first_pass.num_arcs and lattice.num_arcs:
            lattice = self._led_by(lattice, with_own_words(first_pass))
        return replace(lattice, lm_scale=scale * (1 + self._share) / 2)

    def _led_by(self, lattice: Lattice, first_pass: Lattice) -> Lattice:
        """Favour the first pass's words over the others, and write them as it does."""
        spellings = ["", *map(self._spelt, lattice.words[1:])]
        numbers = dict(zip(spellings, range(len(spellings)), strict=True))
        shared = np.array([numbers.get(self._spelt(word), EPSILON) for word in first_pass.words])
        shared[EPSILON] = EPSILON
        renumbered = replace(first_pass, word=shared[first_pass.word])
        support = posteriors_in(renumbered, lattice, np.arange(lattice.num_arcs))
        agreement = np.interp(self._share, (0, 1), _AGREEMENT)
        # Centred, or the loss would also be a penalty on every word.
        loss = agreement * lattice.lm_scale * (0.5 - support) * (lattice.word != EPSILON)

        said = best_words(first_pass)
        is_upper = "".join(each.word for each in said).isupper()
        words = [word.upper() if is_upper else word for word in lattice.words]
        words[EPSILON], word = lattice.words[EPSILON], lattice.word.copy()
        for each in said:  # such as Paris or U.S., where the lattice has paris or us
            number = numbers.get(self._spelt(each.word), EPSILON)
            if number != EPSILON and words[number] != each.word:
                words += [] if each.word in words else [each.word]
                overlaps = (lattice.time[lattice.source] < each.end) & (lattice.end > each.start)
                word[overlaps & (lattice.word == number)] = words.index(each.word)
        acoustic = (lattice.acoustic - loss).astype(np.float32)
        return replace(lattice, words=words, word=word, acoustic=acoustic)

    def _spelt(self, text: str) -> str:
        return text.translate(self._alphabet)
