"""The rows of the comparison."""

import importlib
import logging
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

_PARAKEET, _LATTICE, _WAV2VEC2 = "voa-parakeet", "voa-penalty", "voa-wav2vec2"
# name: (its file in conf/, more arguments of `onoma run`)
EXPERIMENTS = {
    _PARAKEET: ("voa-parakeet.yaml",),
    _LATTICE: ("voa-lattice.yaml", "--set", "decode.blank_penalty=4"),
    _WAV2VEC2: ("voa-wav2vec2.yaml",),
}
_OURS, _P = "ours.recover", "posteriors"
# key: (condition, system, experiment, function, its arguments)
ROWS: dict[str, tuple[str, str, str, str, tuple[Any, ...]]] = {
    "lattice-first-pass": ("Parakeet lattices", "first pass", _LATTICE, "baselines.first_pass", ()),
    "kaldi-128": ("", "Kaldi proxy keywords, 128", _LATTICE, "proxy_keywords.run", (False,)),
    "kaldi-learnt": (
        "",
        "Kaldi proxy keywords, with onoma's confusions",
        _LATTICE,
        "proxy_keywords.run",
        (True,),
    ),
    "onoma-lattice-128": ("", "onoma, 128", _LATTICE, _OURS, ("lattices", 128)),
    "onoma-lattice-pool": ("", "onoma, pool", _LATTICE, _OURS, ("lattices", None)),
    "greedy": ("Parakeet posteriors", "greedy CTC", _PARAKEET, "baselines.greedy", ()),
    "nemo-128": ("", "NeMo spotter, 128", _PARAKEET, "nemo_spotter.run", (128,)),
    "onoma-128": ("", "onoma, 128", _PARAKEET, _OURS, (_P, 128)),
    "nemo-4096": ("", "NeMo spotter, 4,096", _PARAKEET, "nemo_spotter.run", (4096,)),
    "onoma-4096": ("", "onoma, 4,096", _PARAKEET, _OURS, (_P, 4096)),
    "onoma-pool": ("", "onoma, pool", _PARAKEET, _OURS, (_P, None)),
    "nemo-true": ("and the true names", "NeMo spotter", _PARAKEET, "nemo_spotter.run", (None,)),
    "onoma-true": ("", "onoma", _PARAKEET, _OURS, (_P, 0)),
    "onoma-whole": ("Parakeet, both", "onoma recover", _PARAKEET, "ours.whole", ()),
    "onoma-tenfold": ("", "with ten times the audio", _PARAKEET, "ours.whole", (10,)),
    "onoma-made-up": ("", "with made-up names", _PARAKEET, "ours.with_irrelevant_names", ()),
    "w2v-greedy": ("wav2vec2 posteriors", "greedy CTC", _WAV2VEC2, "baselines.greedy", ()),
    "w2v-pyctcdecode": ("", "pyctcdecode, KenLM, 128", _WAV2VEC2, "ctc_beam.run", ()),
    "w2v-onoma-128": ("", "onoma, 128", _WAV2VEC2, _OURS, (_P, 128)),
    "w2v-onoma-whole": ("wav2vec2, both", "onoma recover", _WAV2VEC2, "ours.whole", ()),
}
# work: (the peer's row, onoma's)
RACES = {
    "posteriors, each story's own names": ("nemo-true", "onoma-true"),
    "posteriors, 128 names": ("nemo-128", "onoma-128"),
    "posteriors, 4,096 names": ("nemo-4096", "onoma-4096"),
    "lattices, with k2's scoring": ("kaldi-learnt", "onoma-lattice-128"),
}


def run_row(key: str, data: Path, root: Path, peers: Path, out: Path, settings: Any) -> Any:
    from benchmarks.recovery.task import Bench, Task

    from onoma.model.experiment import Experiment

    sys.path.append(str(peers))
    logging.basicConfig(filename=out / f"{key}.log", format="%(message)s")
    logging.getLogger("onoma").setLevel(logging.INFO)
    *_, name, function, arguments = ROWS[key]
    module, attribute = function.split(".")
    experiment = Experiment.load(root / name)
    bench = Bench(Task(experiment, "dev"), Task(experiment, "test"), data, out, settings)
    run = getattr(importlib.import_module(f"benchmarks.recovery.{module}"), attribute)
    return asdict(run(bench, *arguments))
