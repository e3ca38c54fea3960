"""Sample calls that load the models, tables and compiled code before the first real one."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from onoma.api.speech import Recogniser
from onoma.recovery.priors.pool import RankedPool
from onoma_kws.formats.fields import read_rows
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.lattice.frames import token_order
from onoma_kws.lattice.fsa import to_fsa
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.lattice.splices import Splice, SplicedWord, splice
from onoma_kws.search.composition import k2_imports
from onoma_kws.utterance import Token, one_path

SAMPLE_TEXT = "Dr. O'Brien of H&M met Zorblat Quixley's 21st team at a peck in 2021, for $3.50."
_SPOKEN = "the zorblat quixley team met"
SAMPLE_NAMES = ["Zorblatt Quixly", {"name": "R2-D2", "aliases": ["Artoo"]}, "H&M", "Peck", "Çağla"]


def sample_speech(recogniser: Recogniser, pool: RankedPool | None) -> Iterator[tuple[Any, Any]]:
    """Yield speech of each kind that the recogniser allows, with its posteriors or None."""
    yield SAMPLE_TEXT, None
    if recogniser.tokens is None:
        return
    posteriors = _spelling(" ".join([_SPOKEN, *_topical_words(pool)]), recogniser.tokens)
    yield posteriors, None
    yield np.rint(-8 * np.log(posteriors)).astype(np.uint8), None
    yield "The Zorblat Quixley team met.", posteriors
    if recogniser.batches and k2_imports():
        yield _lattice(recogniser.batches.lang), None
        yield _word_lattice(), None


def _topical_words(pool: RankedPool | None) -> list[str]:
    """Some words that a model's corpus uses. Without any, its map is not searched."""
    return list(islice(pool.ranker.term_ids, 20)) if pool else []


def _word_lattice() -> Any:
    """Return a k2 word lattice of two paths, since one alone is not searched as a lattice."""
    path = one_path([Token(word, n, n + 1) for n, word in enumerate(_SPOKEN.split())])
    lattice = splice(path, [Splice(1, 2, [SplicedWord(1, 1.0, 2.0, 0.5)], -0.1, 0.0)])
    fsa = to_fsa(lattice)
    fsa.words = list(lattice.words)
    return fsa


def _lattice(lang: LangDir) -> Any:
    """A word of the lexicon, or with no lexicon a token, a frame for each token and blank."""
    import k2

    ids = {lang.tokens.symbols[token]: n for n, token in enumerate(token_order(lang.tokens))}
    word, labels = 0, [1]
    if (path := lang.directory / "lexicon.txt").exists():
        _, (written, *spelling) = next(row for row in read_rows(path) if row[1][0].isalpha())
        word, labels = lang.words.index(written), [ids[each] for each in spelling]
    frames = [each for label in labels for each in (label, 0)]
    arcs = [f"{n} {n + 1} {each} 0" for n, each in enumerate([*frames, -1])]
    fsa = k2.Fsa.from_str("\n".join([*arcs, str(len(arcs))]))
    fsa.aux_labels = k2.RaggedTensor([[word], *[[]] * len(frames)]) if word else fsa.labels.clone()
    return fsa


def _spelling(text: str, tokens: TokenSet) -> np.ndarray:
    """Probabilities [frame, token] that spell as much of a text as the tokens can."""
    ids = {spelling: token for token, spelling in enumerate(tokens.spellings) if spelling}
    path, rest = [], f" {text}"
    while rest:
        size = next((size for size in range(len(rest), 0, -1) if rest[:size] in ids), 1)
        path += [ids.get(rest[:size], tokens.blank), tokens.blank]
        rest = rest[size:]
    probabilities = np.full((len(path), len(tokens.symbols)), 1e-9, np.float32)
    probabilities[np.arange(len(path)), path] = 1
    return probabilities
