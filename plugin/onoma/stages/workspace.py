"""A configuration placed in an experiment directory: where each input and output lies."""

import datetime
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from onoma.first_pass.audio import find_audio
from onoma.model.experiment import Experiment, ExperimentSet
from onoma.model.store import MODEL_MANIFEST, read_parts
from onoma.parallel import Jobs
from onoma.recovery.options import Sources
from onoma.stages.config import LANG, MODEL, Config, SetConfig
from onoma.stages.dates import read_dates
from onoma_kws.formats.inputs import SpeechInputs, find_lexicon, words_path
from onoma_kws.speech.decode_dir import SEGMENTS, is_decode_dir
from onoma_kws.speech.sources import OpenSpeech, open_inputs
from onoma_kws.transcripts.writer import CTM_NAME, FOLDER


@dataclass(frozen=True)
class Workspace:
    config: Config
    directory: Path
    jobs: Jobs

    @property
    def model(self) -> Path | None:
        config = self.config
        return self.directory / MODEL if config.trains_model else config.model.directory

    def model_parts(self, *names: str) -> list[Path | None]:
        """Those parts' directories, with None for each that the model does not have yet."""
        is_there = self.model is not None and (self.model / MODEL_MANIFEST).exists()
        parts = read_parts(self.model) if self.model and is_there else {}
        return [parts.get(name) for name in names]

    @property
    def builds_lang(self) -> bool:
        return not self.config.lang.directory and any(each.has_lattices for each in self.sets)

    @property
    def lang(self) -> Path | None:
        return self.directory / LANG if self.builds_lang else self.config.lang.directory

    @property
    def vocabulary(self) -> Path | None:
        return self.config.vocabulary or words_path(SpeechInputs(lang_dir=self.lang))

    @property
    def lexicon(self) -> Path | None:
        return find_lexicon(SpeechInputs(lang_dir=self.config.lang.directory))

    @property
    def calibration(self) -> Path | None:
        chosen = self.config.calibration
        return self.directory / "calibration.json" if chosen.set else chosen.file

    @cached_property
    def sets(self) -> list["SpeechSet"]:
        return [SpeechSet(self, name, given) for name, given in self.config.sets.items()]

    def describe(self) -> Experiment:
        sets = {each.name: each.describe() for each in self.sets}
        return Experiment(self.directory, self.model, self.vocabulary, sets)


@dataclass(frozen=True)
class SpeechSet:
    workspace: Workspace
    name: str
    given: SetConfig

    @property
    def directory(self) -> Path:
        return self.workspace.directory / self.name

    @property
    def has_lattices(self) -> bool:
        """Whether our first pass makes lattices, and not posteriors alone."""
        return not self.given.is_decoded and self.workspace.config.has_lang

    @property
    def decode(self) -> Path | None:
        is_ours = self.has_lattices or self.given.is_audio
        return self.directory / "decode" if is_ours else None

    @property
    def segments(self) -> Path | None:
        decoded = self.decode or self.given.lattices
        is_ours = self.decode is not None or (decoded is not None and is_decode_dir(decoded))
        return decoded / SEGMENTS if decoded and is_ours else self.given.segments

    @property
    def inputs(self) -> SpeechInputs:
        given, acoustics = self.given, self.workspace.config.acoustics
        if self.decode:
            words = None if self.has_lattices else self.workspace.vocabulary
            return SpeechInputs(self.decode, words=words, use_posteriors=acoustics.use_posteriors)
        inputs = SpeechInputs(
            lattices=given.lattices,
            posteriors=given.posteriors if acoustics.use_posteriors else None,
            ctm=given.ctm,
            transcript=given.transcript,
            segments=given.segments,
            documents=given.documents,
            lang_dir=self.workspace.config.lang.directory,
            tokens=acoustics.tokens,
            kaldi_model=acoustics.kaldi_model,
            frame_shift=acoustics.frame_shift,
            use_posteriors=acoustics.use_posteriors,
        )
        # Lattices bring their own words, and a transcript's recogniser may spell any word.
        has_words = given.lattices or given.transcript
        return inputs if has_words else replace(inputs, words=self.workspace.vocabulary)

    def transcript_in(self, out_dir: Path) -> Path:
        """Return what to score of a recovery's output: the set's own files as edited, if any."""
        given = self.given.transcript
        if given is None:
            return out_dir / CTM_NAME
        return out_dir / FOLDER if given.is_dir() else out_dir / FOLDER / given.name

    @property
    def evidence(self) -> Any:
        """Return what to fingerprint for `speech`, without the cost of opening it."""
        lattices, matches = self.given.lattices, []
        if lattices and not lattices.exists():  # a pattern
            matches = sorted(Path(lattices.anchor).glob(str(lattices.relative_to(lattices.anchor))))
        return self.inputs, matches, self.given.posteriors, self.given.dates

    @cached_property
    def speech(self) -> OpenSpeech:
        workspace = self.workspace
        return open_inputs(self.inputs, workspace.directory if workspace.jobs.scheduler else None)

    @cached_property
    def dates(self) -> dict[str, datetime.date]:
        return read_dates(self.given.dates) if self.given.dates else {}

    @property
    def sources(self) -> Sources:
        workspace = self.workspace
        names = self.given.names or workspace.config.names
        return Sources(
            workspace.model,
            names,
            workspace.lexicon,
            workspace.calibration,
            self.given.context,
            workspace.config.language,
        )

    def describe(self) -> ExperimentSet:
        recordings = find_audio(self.given.audio, None)[0] if self.given.audio else []
        audio = {each.id: each.files[0] for each in recordings}
        references, names = self.given.references, self.given.names or self.workspace.config.names
        return ExperimentSet(self.directory, references, self.segments, self.decode, names, audio)
