"""What an experiment directory holds, and where its inputs are."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from onoma_kws.storage.versions import read_versioned, write_versioned

MANIFEST, RESULTS = "experiment.json", "results.json"


@dataclass(frozen=True)
class ExperimentSet:
    directory: Path  # holds first-pass.ctm, transcript.ctm, text and hits.jsonl
    references: Path | None = None
    segments: Path | None = None
    decode: Path | None = None  # the decode directory, where onoma made the first pass
    names: Path | None = None  # the user's list
    audio: Mapping[str, Path] = field(default_factory=dict)  # by recording


@dataclass(frozen=True)
class Experiment:
    directory: Path
    model: Path | None = None
    vocabulary: Path | None = None  # the recogniser's words
    sets: Mapping[str, ExperimentSet] = field(default_factory=dict)

    def save(self) -> None:
        """Paths inside the directory are kept relative to it, so that it can be moved."""
        root = self.directory.absolute()

        def write_path(path: Path) -> str:
            path = path.absolute()
            return str(path.relative_to(root) if path.is_relative_to(root) else path.resolve())

        manifest = {key: value for key, value in asdict(self).items() if key != "directory"}
        write_versioned(self.directory / MANIFEST, manifest, default=write_path, indent=1)

    @staticmethod
    def load(directory: Path) -> "Experiment":
        def read_paths(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: read_paths(inner) for key, inner in value.items()}
            return None if value is None else directory / value

        with read_versioned(directory / MANIFEST, kind="an experiment") as manifest:
            del manifest["format_version"]
            paths = read_paths(manifest)
            sets = {name: ExperimentSet(**fields) for name, fields in paths.pop("sets").items()}
            return Experiment(directory, sets=sets, **paths)
