"""The recoveries that a directory holds, and how each was run."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from onoma.batch.provenance import PROVENANCE, Provenance, threshold_of
from onoma.batch.task import RecoveryTask, SpeechRecovery
from onoma.corpus.lexical import RARE, word_frequencies
from onoma.model.experiment import MANIFEST, Experiment, ExperimentSet
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.review.changes import CHANGES, Change, read_changes
from onoma.scoring.files import judge_files
from onoma.scoring.hits import ScoredHit, read_hits
from onoma.scoring.judging import Scored
from onoma.scoring.words import CommonWords, KnownWords, name_parts
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.inputs import all_of
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.languages.spelling import fold
from onoma_kws.speech.decode_dir import is_decode_dir
from onoma_kws.speech.sources import open_inputs

BEFORE, AFTER, HITS = "first-pass.ctm", "transcript.ctm", "hits.jsonl"

logger = logging.getLogger(__name__)


def open_experiment(directory: Path, reference: Path | None, vocabulary: Path | None) -> Experiment:
    """An experiment's directory; or the output of a recovery, as an experiment with one set."""
    if (directory / MANIFEST).exists():
        experiment = Experiment.load(directory)
        if reference:
            raise OnomaError(
                f"{directory} is an experiment; with --reference, name one set's folder"
            )
        return replace(experiment, vocabulary=vocabulary or experiment.vocabulary)
    if not (directory / AFTER).exists():
        raise InputError(
            directory, f"not an experiment or the output of recovery: it has no {AFTER}"
        )
    files = ExperimentSet(directory, reference)
    model, segments = None, []
    if made := Run(files, vocabulary).made:
        model = made.sources.model if made.sources.model and made.sources.model.exists() else None
        stated = (
            *all_of(made.inputs.segments),
            *(x / "segments" for x in all_of(made.inputs.lattices)),
        )
        segments = [each for each in stated if each.exists()]
    sets = {directory.resolve().name: replace(files, segments=segments[0] if segments else None)}
    return Experiment(directory, model, vocabulary, sets)


class Run:
    """One output of recovery. Its own files are enough; its inputs say which names it sought."""

    def __init__(self, files: ExperimentSet, vocabulary: Path | None) -> None:
        self.files, self._vocabulary = files, vocabulary
        is_stated = (files.directory / PROVENANCE).exists()
        self.made = Provenance.load(files.directory) if is_stated else None
        self.options = self.made.options if self.made else RecoveryOptions()
        lists = [*files.directory.glob(CHANGES), *files.directory.glob("changes-[0-9]*.tsv")]
        self.changes = max(lists, key=lambda each: each.stat().st_mtime, default=None)
        self.listed = cache(self._listed)

    @cached_property
    def hits(self) -> Mapping[str, list[ScoredHit]]:
        """By recording."""
        return read_hits(self.files.directory / HITS)

    @cached_property
    def rows(self) -> Mapping[str, list[Change]] | None:
        """By recording, the edits in the latest changes.tsv. onoma 0.1 wrote none."""
        if self.changes is None:
            return None
        rows = defaultdict[str, list[Change]](list)
        for row in read_changes(self.changes):
            rows[row.recording or row.document] += [row] * bool(row.place)
        return rows

    @cached_property
    def judged(self) -> list[list[Scored]] | None:
        """The documents of the transcript, and those of the first pass, if there are references."""
        files, is_written = self.files, bool(self.made and self.made.inputs.transcript)
        if files.references is None:
            return None
        paths = [files.directory / AFTER, files.directory / BEFORE]
        language = self.language
        return judge_files(
            files.references, paths, self.known, files.segments, language, is_written
        )

    @cached_property
    def recovery(self) -> SpeechRecovery | None:
        try:
            made = self.made or Provenance.load(self.files.directory)
            speech = open_inputs(made.inputs)
            return SpeechRecovery(RecoveryTask(speech, made.sources, made.options, made.dates))
        except OnomaError as error:
            logger.warning("The inputs cannot be opened, so some misses have no cause: %s", error)
            return None

    @cached_property
    def documents(self) -> Mapping[str, str]:
        """The document of each recording."""
        documents = self.recovery.task.speech.documents if self.recovery else {}
        return {each.recording: id for id, segments in documents.items() for each in segments}

    @cached_property
    def pool(self) -> Mapping[str, int]:
        """The index of each word of the model's pool, in scored form."""
        ranked = self.recovery.engine.pool if self.recovery else None
        return {fold(word): index for index, word in enumerate(ranked.pool.words if ranked else ())}

    def _listed(self, recording: str) -> set[str]:
        """The words of the names in a recording's list, context and corrections, in scored form."""
        if not (self.recovery and (document := self.documents.get(recording))):
            return set()
        lists = [
            *self.recovery.hints(document).names,
            *self.recovery.engine.lists.keywords(document),
        ]
        return {word for each in lists for name in each.written for word in name_parts(name)}

    @property
    def language(self) -> str:
        stated = self.made and self.made.sources.language
        return stated or (self.recovery.engine.pronouncer.language if self.recovery else "en")

    @cached_property
    def known(self) -> KnownWords:
        """The words that do not count as names."""
        if self._vocabulary:
            return KnownWords(read_vocabulary(self._vocabulary))
        engine = self.recovery.engine if self.recovery else None
        if engine and engine.vocabulary.words:
            return KnownWords(engine.vocabulary.words)
        common = (word for word, share in word_frequencies(self.language).items() if share > RARE)
        documents = set(self.documents.values())
        own = (each for d in documents for each in engine.lists.keywords(d)) if engine else ()
        lists = {id(each): each for each in own}  # most documents share one
        return CommonWords(common, (name for each in lists.values() for name in each.written))

    @cached_property
    def threshold(self) -> float:
        if (made := self.made) is None:
            return threshold_of(Sources(), self.options)
        if stated := made.threshold or made.options.threshold:
            return stated
        if made.sources.calibration and made.sources.calibration.exists():
            return threshold_of(made.sources, made.options)
        # The first release had one for each kind of input.
        inputs = made.inputs
        is_decode = inputs.use_posteriors and any(map(is_decode_dir, all_of(inputs.lattices)))
        return 0.35 if inputs.posteriors or is_decode else 0.15 if inputs.ctm else 0.3
