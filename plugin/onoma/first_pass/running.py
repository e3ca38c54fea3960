"""The two stages of the first pass, from files to a directory: what `lang` and `decode` run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from onoma.corpus.options import CorpusOptions
from onoma.first_pass.acoustic import model_tokens
from onoma.first_pass.audio import find_audio
from onoma.first_pass.decoding import DecodeSummary, check_lang, decode_posteriors
from onoma.first_pass.graph import import_k2
from onoma.first_pass.lang import LangSummary, estimate_lm, write_lang
from onoma.first_pass.listening import compute_posteriors
from onoma.first_pass.options import DecodeOptions, LangOptions
from onoma.parallel import Jobs
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.posteriors import PosteriorStore
from onoma_kws.formats.segments import read_documents
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.formats.tokens import read_tokens
from onoma_kws.ngram import read_arpa
from onoma_kws.speech.decode_dir import DecodeDir, is_decode_dir
from onoma_kws.speech.layout import read_layout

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
class DecodeInputs:
    """Audio and an acoustic model, or posteriors. With no lang dir, a decode stops at those."""

    lang_dir: Path | None = None
    audio: Sequence[Path] = ()  # files, directories, or lhotse manifests of recordings or cuts
    acoustic_model: str | None = None
    posteriors: Path | None = None  # a directory of them, or a decode directory
    segments: Path | None = None
    documents: Path | None = None
    tokens: Path | None = None  # by default, the lang dir's
    frame_shift: float | None = None  # by default, measured


def make_lang(inputs: LangInputs, out_dir: Path, options: LangOptions) -> LangSummary:
    if bool(inputs.corpus) == bool(inputs.arpa) or (inputs.corpus and not inputs.vocabulary):
        raise OnomaError("give either --corpus and --vocabulary, or --arpa")
    if inputs.acoustic_model:
        tokens = model_tokens(inputs.acoustic_model, inputs.tokens)
    elif inputs.tokens:
        tokens = read_tokens(inputs.tokens)
    else:
        raise OnomaError("give --tokens or --acoustic-model")
    vocabulary = read_vocabulary(inputs.vocabulary) if inputs.vocabulary else []
    import_k2()
    if inputs.arpa:
        model = read_arpa(inputs.arpa)
    else:
        from onoma.corpus.encoding import encode_corpus  # a decode has no use for its libraries

        corpus, _ = encode_corpus(inputs.corpus, vocabulary, CorpusOptions(inputs.language))
        model = estimate_lm(corpus, vocabulary, options)
    return write_lang(out_dir, tokens, model, vocabulary, inputs.bpe_model or _bpe_beside(inputs))


def _bpe_beside(inputs: LangInputs) -> Path | None:
    """icefall keeps a model's pieces in `bpe.model`, beside its `tokens.txt`."""
    if inputs.tokens is None or inputs.tokens.name != "tokens.txt":
        return None
    return path if (path := inputs.tokens.with_name("bpe.model")).exists() else None


def decode(
    inputs: DecodeInputs, out_dir: Path, options: DecodeOptions, jobs: Jobs
) -> DecodeSummary:
    if bool(inputs.audio) == bool(inputs.posteriors) or bool(inputs.audio) != bool(
        inputs.acoustic_model
    ):
        raise OnomaError("give either --audio and --acoustic-model, or --posteriors")
    documents = read_documents(inputs.documents) if inputs.documents else {}
    tokens = inputs.tokens or (inputs.lang_dir and inputs.lang_dir / "tokens.txt")
    failed: list[str] = []
    if inputs.acoustic_model:
        recordings, layout = find_audio(inputs.audio, inputs.segments)
        if inputs.lang_dir:  # before the long wait
            check_lang(inputs.lang_dir, model_tokens(inputs.acoustic_model, tokens))
        logger.info("running %s on %d recordings", inputs.acoustic_model, len(recordings))
        source, failed = compute_posteriors(
            recordings, inputs.acoustic_model, tokens, out_dir, jobs, documents or layout.documents
        )
        if inputs.lang_dir is None:
            return DecodeSummary(len(source.segments), failed=failed)
    else:
        source = _stored(inputs, tokens, out_dir)
    if inputs.lang_dir is None:
        raise OnomaError("--posteriors needs --lang-dir")
    if source.store is None:
        raise InputError(source.directory, "holds no posteriors")
    summary = decode_posteriors(
        source.store,
        source.segments,
        inputs.lang_dir,
        out_dir,
        options,
        jobs,
        documents or source.document_of,
    )
    return replace(summary, failed=[*failed, *summary.failed])


def _stored(inputs: DecodeInputs, tokens: Path | None, out_dir: Path) -> DecodeDir:
    assert inputs.posteriors is not None
    if is_decode_dir(inputs.posteriors):
        return DecodeDir.open(inputs.posteriors, unfinished=True)
    if inputs.segments is None or tokens is None:
        raise OnomaError("--posteriors needs --segments and --lang-dir")
    layout = read_layout(inputs.segments)
    store = PosteriorStore.open(
        inputs.posteriors, read_tokens(tokens), layout.segments, inputs.frame_shift
    )
    return DecodeDir(
        out_dir,
        layout.segments,
        store.tokens,
        store.frame_shift,
        store.directory,
        document_of=layout.documents,
    )
