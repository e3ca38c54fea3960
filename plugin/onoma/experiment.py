"""What an experiment directory holds, and where its inputs are."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text

FORMAT_VERSION = 1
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

        manifest = {"format_version": FORMAT_VERSION, **asdict(self)}
        del manifest["directory"]
        with atomic_text(self.directory / MANIFEST) as file:
            json.dump(manifest, file, default=write_path, indent=1)

    @staticmethod
    def load(directory: Path) -> "Experiment":
        def read_paths(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: read_paths(inner) for key, inner in value.items()}
            return None if value is None else directory / value

        path = directory / MANIFEST
        try:
            manifest = json.loads(path.read_text(encoding="utf-8"))
            if (version := manifest.pop("format_version")) != FORMAT_VERSION:
                raise InputError(path, f"format version {version} needs a newer onoma")
            paths = read_paths(manifest)
            sets = {name: ExperimentSet(**fields) for name, fields in paths.pop("sets").items()}
            return Experiment(directory, sets=sets, **paths)
        except FileNotFoundError as error:
            raise InputError(directory, f"not an experiment: it has no {MANIFEST}") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(path, f"damaged ({error})") from error
