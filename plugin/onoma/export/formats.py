"""The formats and options of `onoma export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from onoma_kws.errors import OnomaError

SUFFIXES = {
    "sherpa-onnx": ".txt",
    "icefall": ".txt",
    "nemo": ".txt",
    "nemo-spotter": ".txt",
    "whisper": ".txt",
    "kaldi": ".txt",
    "arpa": ".arpa",
}


@dataclass(frozen=True)
class ExportOptions:
    formats: tuple[str, ...]
    top: int = 32  # names a document
    case: Literal["upper", "lower", "written"] | None = None  # None: as the first pass has it
    tokens: Path | None = None  # the second pass's tokens.txt
    whisper_tokenizer: str = "openai/whisper-base"  # a tokenizer.json, or a model that has one

    def __post_init__(self) -> None:
        if unknown := set(self.formats) - set(SUFFIXES):
            raise OnomaError(f"cannot export to {min(unknown)}; choose from {', '.join(SUFFIXES)}")
        if self.top < 1:
            raise OnomaError(f"top is {self.top}; it must be 1 or more")
