"""What an experiment's YAML file can say. docs/configuration.md explains each key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from onoma.first_pass.decode_options import DecodeOptions, LangOptions
from onoma.model.training import TrainingOptions
from onoma.recovery.options import RecoveryOptions
from onoma.stages.yaml_options import NameOrPath
from onoma_kws.errors import OnomaError

MODEL, LANG = "model", "lang"  # in the experiment, beside the sets


@dataclass(frozen=True)
class ModelConfig(TrainingOptions):
    text: tuple[Path, ...] = ()
    directory: Path | None = None  # a trained model, used as it is


@dataclass(frozen=True)
class LangConfig(LangOptions):
    text: tuple[Path, ...] = ()
    arpa: Path | None = None
    directory: Path | None = None  # a lang dir, used as it is

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.text and self.arpa:
            raise OnomaError("give lang.text or lang.arpa, not both")


@dataclass(frozen=True)
class AcousticsConfig:
    model: NameOrPath | None = None
    tokens: Path | None = None
    bpe_model: Path | None = None
    kaldi_model: Path | None = None
    frame_shift: float | None = None
    use_posteriors: bool = True  # False: recover from the word lattices alone

    def __post_init__(self) -> None:
        if self.frame_shift is not None and not 0.001 <= self.frame_shift <= 1:
            raise OnomaError(f"frame_shift is {self.frame_shift}; give 0.001 to 1 (seconds)")


@dataclass(frozen=True)
class SetConfig:
    audio: tuple[Path, ...] = ()  # beside any of the next four, only for the report to play
    posteriors: Path | None = None
    lattices: Path | None = None
    ctm: Path | None = None
    transcript: Path | None = None
    segments: Path | None = None
    documents: Path | None = None
    dates: Path | None = None
    references: Path | None = None
    names: Path | None = None
    context: Path | None = None

    @property
    def is_decoded(self) -> bool:
        return bool(self.lattices or self.ctm or self.transcript)

    @property
    def is_audio(self) -> bool:
        return not (self.is_decoded or self.posteriors)


@dataclass(frozen=True)
class CalibrationConfig:
    file: Path | None = None  # from `onoma calibrate`
    set: str | None = None  # or choose the weights on this set
    refit: bool = False


@dataclass(frozen=True)
class ListSizesConfig:
    """Recovery F1 against N."""

    sizes: tuple[int, ...] = ()
    sets: tuple[str, ...] = ()  # by default, all that have references
    models: Mapping[str, Path] = field(default_factory=dict)  # others to compare, by label

    def __post_init__(self) -> None:
        if any(size < 0 for size in self.sizes):
            raise OnomaError("list_sizes.sizes cannot be negative")


@dataclass(frozen=True)
class Config:
    vocabulary: Path | None = None  # the recogniser's words; by default, the lang dir's
    names: Path | None = None
    language: str | None = None  # of the speech; by default the model's, or what it seems to be
    model: ModelConfig = field(default_factory=ModelConfig)
    acoustics: AcousticsConfig = field(default_factory=AcousticsConfig)
    lang: LangConfig = field(default_factory=LangConfig)
    decode: DecodeOptions = field(default_factory=DecodeOptions)
    sets: Mapping[str, SetConfig] = field(default_factory=dict)
    recovery: RecoveryOptions = field(default_factory=RecoveryOptions)
    calibration: CalibrationConfig = field(default_factory=CalibrationConfig)
    list_sizes: ListSizesConfig = field(default_factory=ListSizesConfig)

    @property
    def has_model(self) -> bool:
        return bool(self.model.text or self.model.directory)

    @property
    def trains_model(self) -> bool:
        return bool(self.model.text and not self.model.directory)

    @property
    def has_lang(self) -> bool:
        return bool(self.lang.text or self.lang.arpa or self.lang.directory)

    def __post_init__(self) -> None:
        for name, speech in self.sets.items():
            self._check_set(name, speech)
        for name in (*self.sets, *self.list_sizes.models):
            if not re.fullmatch(r"\w[\w-]*", name) or name in (MODEL, LANG, "calibration"):
                raise OnomaError(f"a set or a model cannot be named '{name}'")
        for name in filter(None, (self.calibration.set, *self.list_sizes.sets)):
            if name not in self.sets or not self.sets[name].references:
                raise OnomaError(f"'{name}' is not among the sets that have references")
        if not (self.sets or self.model.text):
            raise OnomaError("there is nothing to do: give sets or model.text")
        if self.list_sizes.sizes and not self.has_model:
            raise OnomaError("list_sizes needs model.text or model.directory")
        needs_words = self.trains_model or self.lang.text or self.list_sizes.sizes
        if needs_words and not (self.vocabulary or self.lang.directory):
            raise OnomaError("give the recogniser's words, as vocabulary or lang.directory")

    def _check_set(self, name: str, speech: SetConfig) -> None:
        if speech.is_audio and not speech.audio:
            raise OnomaError(f"sets.{name} needs audio, posteriors, lattices, ctm or transcript")
        if speech.is_audio and not self.acoustics.model:
            raise OnomaError(f"sets.{name} is audio, so it needs acoustics.model")
        if speech.posteriors and not (speech.segments or speech.lattices or speech.transcript):
            raise OnomaError(f"sets.{name} needs segments for its posteriors")
        if sum(map(bool, (speech.lattices, speech.ctm, speech.transcript))) > 1:
            raise OnomaError(f"give sets.{name} only one of lattices, ctm and transcript")
        if not (self.has_model or self.names or speech.names or speech.context):
            raise OnomaError(f"give the names to recover in sets.{name}: a model, names or context")
        if speech.is_decoded:
            return
        if not (self.acoustics.use_posteriors or self.has_lang):
            raise OnomaError(f"without its posteriors, sets.{name} needs a lang to decode with")
        if not (self.acoustics.tokens or self.acoustics.model or self.lang.directory):
            raise OnomaError(f"sets.{name} needs acoustics.tokens")
