"""`recovery.json`: what an output directory was made from, so that it can be explained."""

import datetime
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from onoma.recovery.calibration import Calibration
from onoma.recovery.options import RecoveryOptions, Sources, Weights
from onoma_kws.formats.inputs import SpeechInputs
from onoma_kws.storage.versions import read_versioned, write_versioned

PROVENANCE = "recovery.json"
_Record = TypeVar("_Record", Sources, SpeechInputs)


def threshold_of(sources: Sources, options: RecoveryOptions) -> float:
    """Return the threshold that a recovery with these settings uses."""
    weights = Calibration.load(sources.calibration).weights if sources.calibration else Weights()
    return options.threshold or weights.threshold


@dataclass(frozen=True)
class Provenance:
    inputs: SpeechInputs
    sources: Sources
    options: RecoveryOptions
    dates: Mapping[str, datetime.date]
    threshold: float | None = None  # the one used; the first release did not store it
    audio: tuple[Path, ...] = ()
    acoustic_model: str | None = None

    def save(self, directory: Path) -> None:
        """Paths are relative to the directory, so that an experiment can be moved whole."""

        def write(value: Path | datetime.date) -> str:
            if isinstance(value, Path):
                return os.path.relpath(value.resolve(), directory.resolve())
            return value.isoformat()

        stated = asdict(self) | {"threshold": threshold_of(self.sources, self.options)}
        write_versioned(directory / PROVENANCE, stated, default=write, indent=1)

    @staticmethod
    def load(directory: Path) -> "Provenance":
        from pydantic import TypeAdapter

        def moved(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(moved, value))
            return (directory / value).resolve() if isinstance(value, Path) else value

        def located(record: _Record) -> _Record:
            return replace(record, **{key: moved(each) for key, each in vars(record).items()})

        with read_versioned(directory / PROVENANCE, kind="the output of recovery") as content:
            stored = TypeAdapter(Provenance).validate_python(content)
        # Opening a file must not run the commands of an scp, whatever the file says.
        inputs = replace(located(stored.inputs), allow_commands=False)
        return replace(
            stored, inputs=inputs, sources=located(stored.sources), audio=moved(stored.audio)
        )
