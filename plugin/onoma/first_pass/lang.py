"""Making a lang dir in icefall's layout: lexicon, n-gram model and HLG."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onoma.corpus.collection import Corpus
from onoma.corpus.text_options import CorpusOptions
from onoma.first_pass import graph
from onoma.first_pass.acoustic import model_tokens
from onoma.first_pass.decode_options import LangOptions
from onoma.first_pass.lexicon import SEPARATOR, spell_words, undoubled
from onoma.parallel.resume import locked
from onoma_kws import ngram
from onoma_kws.errors import OnomaError
from onoma_kws.files import atomic_path, atomic_text
from onoma_kws.formats.symbols import read_vocabulary, write_symbols
from onoma_kws.formats.tokens import read_tokens, write_tokens
from onoma_kws.formats.torch_files import write_torch_file
from onoma_kws.languages.spelling import is_filler, lower
from onoma_kws.lattice.frames import token_order
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.outputs import claim, remove
from onoma_kws.storage.versions import write_versioned

LANG_FILES = (
    *("lang.json", "tokens.txt", "words.txt", "lexicon.txt", "bpe.model"),
    *("L.pt", "L_disambig.pt", "HLG.pt"),
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LangInputs:
    """Tokens or an acoustic model; and a corpus with a vocabulary, or an ARPA file."""

    tokens: Path | None = None
    acoustic_model: str | None = None
    bpe_model: Path | None = None
    corpus: Sequence[Path] = ()
    vocabulary: Path | None = None  # with an ARPA file, it narrows that file's words
    arpa: Path | None = None
    language: str = "en"


@dataclass(frozen=True)
class LangSummary:
    words: int
    unspellable: Sequence[str]  # left out, since the tokens cannot spell them
    arcs: int  # of HLG


def make_lang(inputs: LangInputs, out_dir: Path, options: LangOptions) -> LangSummary:
    """What `onoma lang` does."""
    if bool(inputs.corpus) == bool(inputs.arpa) or (inputs.corpus and not inputs.vocabulary):
        raise OnomaError("give either --corpus and --vocabulary, or --arpa")
    claim("lang", [out_dir / name for name in LANG_FILES], inputs)
    if inputs.acoustic_model:
        tokens = model_tokens(inputs.acoustic_model, inputs.tokens)
    elif inputs.tokens:
        tokens = read_tokens(inputs.tokens)
    else:
        raise OnomaError("give --tokens or --acoustic-model")
    vocabulary = read_vocabulary(inputs.vocabulary) if inputs.vocabulary else []
    graph.import_k2()
    if inputs.arpa:
        model = ngram.read_arpa(inputs.arpa)
    else:
        from onoma.corpus.word_ids import encode_corpus  # a decode has no use for its libraries

        corpus, _ = encode_corpus(inputs.corpus, vocabulary, CorpusOptions(inputs.language))
        model = estimate_lm(corpus, vocabulary, options)
    return write_lang(out_dir, tokens, model, vocabulary, inputs.bpe_model or _bpe_beside(inputs))


def _bpe_beside(inputs: LangInputs) -> Path | None:
    """icefall keeps a model's pieces in `bpe.model`, beside its `tokens.txt`."""
    if inputs.tokens is None or inputs.tokens.name != "tokens.txt":
        return None
    return path if (path := inputs.tokens.with_name("bpe.model")).exists() else None


def estimate_lm(
    corpus: Corpus, vocabulary: Sequence[str], options: LangOptions
) -> ngram.NgramModel:
    """The first pass's model, of any vocabulary: a corpus word outside it counts as unknown."""
    words = list(dict.fromkeys(map(lower, vocabulary)))
    logger.info("estimating a %d-gram model of %d words", options.order, len(words))
    return ngram.estimate(corpus.sentences, corpus.words, options.order, words, options.max_ngrams)


def write_lang(
    out_dir: Path,
    tokens: TokenSet,
    model: ngram.NgramModel,
    vocabulary: Sequence[str] | None = None,
    bpe_model: Path | None = None,
) -> LangSummary:
    """Write the lang dir of a model's words, or of those among them that a vocabulary has."""
    graph.import_k2()
    allowed = None if vocabulary is None else set(map(lower, vocabulary))
    wanted = [w for w in model.words if not is_filler(w) and (not allowed or lower(w) in allowed)]
    lexicon = spell_words(wanted, tokens, bpe_model)
    unspellable = [word for word in wanted if word not in lexicon]
    if len(lexicon) <= len(unspellable):
        raise OnomaError(
            f"the tokens spell only {len(lexicon)} of the language model's {len(wanted)} words; "
            "they must be pieces or letters of the same alphabet"
        )
    if unspellable:
        examples = ", ".join(unspellable[:5])
        logger.warning(
            "left out %d words that the tokens cannot spell: %s", len(unspellable), examples
        )
    claim("lang", [out_dir / name for name in LANG_FILES], bpe_model)
    with locked(out_dir):
        write_versioned(out_dir / "lang.json", {})
        for stale in ("HLG.pt", "bpe.model"):
            remove(out_dir / stale)
        logger.info("compiling HLG for %d words", len(lexicon))
        spellings = [*lexicon.items(), *undoubled(lexicon)]
        marks, words, graphs = _compile(tokens, spellings, model)
        write_tokens(out_dir / "tokens.txt", tokens, marks)
        write_symbols(out_dir / "words.txt", words)
        with atomic_text(out_dir / "lexicon.txt") as file:
            file.writelines(f"{word} {' '.join(pieces)}\n" for word, pieces in spellings)
        if bpe_model:
            with atomic_path(out_dir / "bpe.model") as partial:
                partial.write_bytes(bpe_model.read_bytes())
        for name, fsa in graphs.items():  # HLG comes last: with it, the directory is whole
            write_torch_file(out_dir / f"{name}.pt", fsa.as_dict())
    return LangSummary(len(lexicon), unspellable, graphs["HLG"].num_arcs)


def _compile(
    tokens: TokenSet, spellings: Sequence[tuple[str, Sequence[str]]], model: ngram.NgramModel
) -> tuple[int, list[str], dict[str, Any]]:
    """How many disambiguation symbols there are, the word table, and the graphs."""
    label = dict(zip(tokens.symbols, token_order(tokens).tolist(), strict=True))
    lexicon = {word: number for number, word in enumerate(dict(spellings), 1)}
    words = ["<eps>", *lexicon, "#0", ngram.BEGIN, ngram.END]
    num_tokens, backoff = len(tokens.symbols), len(lexicon) + 1
    entries = [(lexicon[word], tuple(map(label.__getitem__, each))) for word, each in spellings]
    if any(spelling[-1] == SEPARATOR for _, spelling in spellings):
        entries.append((0, (label[SEPARATOR],)))  # models repeat it in pauses
    marked = [*graph.disambiguate(entries, num_tokens), (backoff, (num_tokens,))]
    word_ids = np.zeros(len(model.words), np.int32)
    word_ids[model.ids(lexicon)] = np.arange(1, backoff)
    graphs = {"L": graph.lexicon_fsa(entries), "L_disambig": graph.lexicon_fsa(marked)}
    grammar = graph.grammar_fsa(model, word_ids, backoff)
    lg = graph.compile_lg(graphs["L_disambig"], grammar, num_tokens, backoff)
    graphs["HLG"] = graph.compile_hlg(lg, num_tokens)
    marks = max(labels[-1] for _, labels in marked) - num_tokens + 1
    return marks, words, graphs
