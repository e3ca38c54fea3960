"""The fitted numbers of recovery: decision networks, confusions and second-pass weights."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from onoma.recovery.decision.decider import Decider, Rounds
from onoma.recovery.decision.network import Network
from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text
from onoma_kws.search.confusions import Confusions, read_confusions

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("calibration.json")
_TRANSCRIPT = SHIPPED.with_name("transcript.json")  # fitted apart, by recipes/earnings21/fit.py
KINDS = ("posteriors", "words", "transcript")


@dataclass(frozen=True)
class Weights:
    """Of a hypothesis's scores, against its acoustic score on the scale of the first pass's LM."""

    threshold: float = 0.35  # the confidence at which a hit neither gains nor loses
    hit: float = 20.0  # of a hit's log odds over the threshold's
    first_pass_lm: float = 0.5
    new_lm: float = 0.5
    word: float = 0.0  # for each word


@dataclass(frozen=True)
class Calibration:
    decider: Decider
    weights: Mapping[str, Weights]  # by kind of input
    confusions: Mapping[str, Confusions]

    def save(self, path: Path) -> None:
        content: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "weights": {kind: asdict(each) for kind, each in self.weights.items()},
            "decider": {
                kind: [each.first.to_json(), each.second.to_json()]
                for kind, each in self.decider.items()
            },
        }
        if path == SHIPPED:  # the confusions and the transcript's part ship in files of their own
            del content["weights"]["transcript"], content["decider"]["transcript"]
        else:
            content["confusions"] = {name: each.counts for name, each in self.confusions.items()}
        with atomic_text(path) as file:
            file.write(json.dumps(content, separators=(",", ":")) + "\n")

    @staticmethod
    def load(path: Path = SHIPPED) -> "Calibration":
        try:
            content = json.loads(path.read_text(encoding="utf-8"))
            if content["format_version"] != FORMAT_VERSION:
                raise InputError(
                    path, f"format version {content['format_version']} needs a newer onoma"
                )
            for part, shipped in json.loads(_TRANSCRIPT.read_text(encoding="utf-8")).items():
                content[part] = shipped | content.get(part, {})
            own = {
                name: Confusions(counts) for name, counts in content.get("confusions", {}).items()
            }
            return Calibration(
                {kind: Rounds(*map(Network.from_json, content["decider"][kind])) for kind in KINDS},
                {kind: Weights(**content["weights"][kind]) for kind in KINDS},
                read_confusions() | own,
            )
        except OSError as error:
            raise InputError(path, error.strerror or str(error)) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(path, f"not a calibration file ({error!r})") from error
