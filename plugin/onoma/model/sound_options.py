"""How a model's pool is pronounced."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SoundOptions:
    lexicon: Path | None = None  # pronunciations to train G2P on; CMU's dictionary by default
    pronunciations: int = 3  # of each name
