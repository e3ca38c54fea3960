"""Writing the files of each document."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from tqdm import tqdm

from onoma.batch.task import RecoveryTask, SpeechRecovery
from onoma.corpus.spoken import Normaliser
from onoma.corpus.vocabulary import VocabularyKeys
from onoma.export.formats import SUFFIXES, ExportOptions
from onoma.export.hotwords import (
    WHISPER_TOKENS,
    phrase_lines,
    spotter_lines,
    token_counter,
    whisper_prompt,
)
from onoma.export.lexicon import EntryWriter
from onoma.export.speller import Speller, alphabet_of, case_of
from onoma.export.top_names import top_names
from onoma.focusing.export import approximate
from onoma.focusing.model import FocusingModel
from onoma.model.store import read_parts
from onoma.names.lists import ListedName, read_names
from onoma.parallel import Failure, Jobs, per_worker, try_jobs
from onoma.parallel.resume import locked
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.results import RecoveredDocument
from onoma_kws.errors import OnomaError
from onoma_kws.files import atomic_text, file_stem
from onoma_kws.formats.symbols import read_symbols
from onoma_kws.ngram import write_arpa
from onoma_kws.outputs import claim
from onoma_kws.utterance import Speech

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _ExportJob:
    speech: Speech
    sources: Sources
    recovery: RecoveryOptions
    options: ExportOptions
    out_dir: Path

    def __call__(self, document: str) -> tuple[list[str], list[str]]:
        """Export a document. Return what failed in it, and what was left out."""
        exporter = per_worker(_Exporter, self)
        return exporter.export(document), exporter.take_warnings()


class _Exporter:
    def __init__(self, job: _ExportJob) -> None:
        self._job = job
        self._recovery = SpeechRecovery(RecoveryTask(job.speech, job.sources, job.recovery))
        engine = self._recovery.engine
        self._vocabulary = VocabularyKeys(engine.vocabulary.words)
        self._normaliser = Normaliser(engine.pronouncer.language, engine.vocabulary.words)
        self._warnings = self._recovery.unusable()
        listed = (
            read_names(job.sources.names, job.sources.encoding).names if job.sources.names else []
        )
        self._listed = {(name.written, name.document): name for name in listed}
        if "kaldi" in job.options.formats:
            self._entries = EntryWriter.for_lexicon(job.sources.lexicon, engine.pronouncer)

    def take_warnings(self) -> list[str]:
        rows, self._warnings = self._warnings, []
        return rows

    def export(self, document: str) -> list[str]:
        job = self._job
        engine, hints = self._recovery.engine, self._recovery.hints(document)
        recovered = self._recovery.recover(document)
        probabilities = top_names(recovered, engine, hints, job.options.top)
        names = [self._look_up(written, document) for written in probabilities]
        speller = self._speller(recovered)
        for form in job.options.formats:
            path = _path(job.out_dir, form, document)
            if form == "arpa":
                self._write_arpa(path, recovered, probabilities, speller)
            else:
                lines = self._lines(form, document, names, speller)
                with atomic_text(path) as file:
                    file.writelines(f"{line}\n" for line in lines)
        return [f"{each.segment.id}: {each.problem}" for each in recovered.segments if each.problem]

    def _look_up(self, written: str, document: str) -> ListedName:
        listed = self._listed.get((written, document)) or self._listed.get((written, None))
        return listed or ListedName(written)

    @cached_property
    def _stated_style(self) -> tuple[str, frozenset[str]] | None:
        """The case and alphabet of the second pass's tokens, or of the first pass's vocabulary."""
        if path := self._job.options.tokens:
            pieces = [each.lstrip("▁") for each in read_symbols(path)]
            return case_of(pieces), frozenset(each for each in pieces if len(each) == 1)
        return _style_of(words) if (words := self._job.speech.vocabulary) else None

    def _speller(self, recovered: RecoveredDocument) -> Speller:
        """Where nothing is stated, the first pass's words show how it spells."""
        said = [each.word for segment in recovered.segments for each in segment.first_pass]
        vocabulary = self._vocabulary if self._vocabulary.words else VocabularyKeys(said)
        case, alphabet = self._stated_style or _style_of(said)
        case, language = self._job.options.case or case, self._recovery.engine.pronouncer.language
        return Speller(self._normaliser, vocabulary, case, language, alphabet)

    def _lines(
        self, form: str, document: str, names: list[ListedName], speller: Speller
    ) -> Iterable[str]:
        if form == "kaldi":
            return self._entries.lines(names, speller)
        if form == "whisper":
            prompt, left = whisper_prompt([each.written for each in names], self._count_tokens)
            if left:
                cause = f"left out of Whisper's prompt of {WHISPER_TOKENS} tokens"
                self._warnings.append(f"{document}: {cause}: {', '.join(left)}")
            return [prompt]
        self._warnings += [
            f"{each.written} is left out of the hotwords: the second pass's letters cannot spell it"
            for each in names
            if not speller.hotwords(each)
        ]
        return (spotter_lines if form == "nemo-spotter" else phrase_lines)(names, speller)

    @cached_property
    def _count_tokens(self) -> Callable[[str], int]:
        return token_counter(self._job.options.whisper_tokenizer)

    @cached_property
    def _focusing(self) -> FocusingModel:
        return FocusingModel.load(_language_model(self._job.sources))

    def _write_arpa(
        self, path: Path, recovered: RecoveredDocument, names: Mapping[str, float], speller: Speller
    ) -> None:
        keys = replace(speller, case="lower")
        segments = [
            keys.text(" ".join(each.word for each in segment.words))
            for segment in recovered.segments
        ]
        presence = {keys.phrase(name): probability for name, probability in names.items()}
        model = approximate(self._focusing.focus(segments, presence))
        if speller.case == "upper":
            words = [word if word.startswith("<") else word.upper() for word in model.words]
            model = replace(model, words=words)
        write_arpa(model, path)


def _style_of(words: Collection[str]) -> tuple[str, frozenset[str]]:
    return case_of(words), alphabet_of(words)


def _path(out_dir: Path, form: str, document: str) -> Path:
    quoted = quote(document, safe="")
    stem = quoted if file_stem(quoted) == quoted else file_stem(document)
    return out_dir / form / (stem + SUFFIXES[form])


def _language_model(sources: Sources) -> Path:
    if sources.model is None or "lm" not in (parts := read_parts(sources.model)):
        raise OnomaError("an ARPA file needs --model, trained with its language model")
    return parts["lm"]


def export_all(
    speech: Speech,
    sources: Sources,
    recovery: RecoveryOptions,
    options: ExportOptions,
    out_dir: Path,
    jobs: Jobs,
) -> list[str]:
    """Write each document's top names as `out_dir/FORMAT/DOCUMENT.*`.

    Args:
        speech: the first pass's output, by document.
        sources: where the names come from.
        recovery: the options of the recovery whose hits rank the names.
        options: the formats, and how many names to write.
        out_dir: the directory to write in.
        jobs: the processes to use.

    Returns:
        A line for each segment or document that failed.
    """
    if "arpa" in options.formats:
        _language_model(sources)
    if "whisper" in options.formats:
        token_counter(options.whisper_tokenizer)  # fail, or download it, once
    documents, failed, reported = list(speech.documents), [], set[str]()
    paths = [_path(out_dir, form, each) for form in options.formats for each in documents]
    claim("export", paths, (speech.files, sources, options))
    with locked(out_dir):
        results = try_jobs(_ExportJob(speech, sources, recovery, options, out_dir), documents, jobs)
        for document, result in zip(tqdm(documents, disable=None), results, strict=True):
            if isinstance(result, Failure):
                result = [f"{document}: {result.cause}"], []
            failed += result[0]
            for line in (*result[1], *result[0]):
                if line not in reported:
                    reported.add(line)
                    logger.warning("%s", line)
    return failed
