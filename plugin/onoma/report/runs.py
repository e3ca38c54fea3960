"""The recoveries that a directory holds, and how each was run."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from onoma.batch.provenance import PROVENANCE, Provenance, threshold_of
from onoma.corpus.lexical import word_frequencies
from onoma.model.experiment import MANIFEST, Experiment, ExperimentSet
from onoma.recovery.options import RecoveryOptions, Weights
from onoma.recovery.priors.vocabulary import RARE
from onoma.report.explanation import Explainer
from onoma.review.changes import WRONG, read_changes
from onoma.scoring.hits import ScoredHit, read_hits
from onoma.scoring.words import CommonWords, KnownWords
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.speech.decode_dir import is_decode_dir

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
    made = Run(files, vocabulary).made
    model, segments = (made.sources.model, made.inputs.segments) if made else (None, None)
    if made and made.inputs.lattices:
        segments = segments or made.inputs.lattices / "segments"
    model, segments = (each if each and each.exists() else None for each in (model, segments))
    sets = {directory.resolve().name: replace(files, segments=segments)}
    return Experiment(directory, model, vocabulary, sets)


class Run:
    """One output of recovery. Its own files are enough; its inputs add the causes of misses."""

    def __init__(self, files: ExperimentSet, vocabulary: Path | None) -> None:
        self.files, self._vocabulary = files, vocabulary
        is_stated = (files.directory / PROVENANCE).exists()
        self.made = Provenance.load(files.directory) if is_stated else None
        self.options = self.made.options if self.made else RecoveryOptions()
        self.is_written_text = bool(self.made and self.made.inputs.transcript)

    @cached_property
    def explainer(self) -> Explainer | None:
        try:
            return Explainer(self.files.directory)
        except OnomaError as error:
            logger.warning("The recovery cannot be repeated, so misses have no causes: %s", error)
            return None

    @cached_property
    def edits(self) -> Mapping[str, Sequence[ScoredHit]]:
        """By recording: the rows of the latest changes.tsv, or else the accepted hits."""
        edits = defaultdict(list)
        if paths := list(self.files.directory.glob("changes*.tsv")):
            for row in read_changes(max(paths, key=lambda each: each.stat().st_mtime)):
                if row.verdict != WRONG and row.start is not None and row.end is not None:
                    chance = 1.0 if row.probability is None else row.probability
                    edit = ScoredHit(row.new, row.start, row.end, chance, True, row.reason)
                    edits[row.recording or row.document].append(edit)
            return edits
        return read_hits(self.files.directory / HITS)

    @property
    def language(self) -> str:
        stated = self.made and self.made.sources.language
        return stated or (self.explainer.engine.pronouncer.language if self.explainer else "en")

    @cached_property
    def known(self) -> KnownWords:
        """The words that do not count as names."""
        if self._vocabulary:
            return KnownWords(read_vocabulary(self._vocabulary))
        engine = self.explainer.engine if self.explainer else None
        if engine and engine.vocabulary.is_closed:
            return KnownWords(engine.vocabulary.words)
        counts = word_frequencies(self.language)
        common = (word for word, frequency in counts.items() if frequency > math.exp(RARE))
        lists = engine.lists.by_document.values() if engine else ()
        return CommonWords(common, (name for each in lists for name in each.written))

    @property
    def threshold(self) -> float:
        if (made := self.made) is None:
            return Weights().threshold
        if stated := made.threshold or made.options.threshold:
            return stated
        if made.sources.calibration and made.sources.calibration.exists():
            return threshold_of(made.sources, made.options)
        # The first release had one for each kind of input.
        inputs = made.inputs
        is_decode = inputs.lattices and inputs.use_posteriors and is_decode_dir(inputs.lattices)
        return 0.35 if inputs.posteriors or is_decode else 0.15 if inputs.ctm else 0.3
