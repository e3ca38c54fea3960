"""Synthetic speech, from a piper voice."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from onoma.demo.texts import Sentences
from onoma.parallel import Jobs, map_jobs, per_worker
from onoma_kws.errors import OnomaError
from onoma_kws.files import atomic_path

_REPOSITORY = "rhasspy/piper-voices"
_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
_PAUSE_SECONDS = 0.6


def read_aloud(scripts: Mapping[str, Sentences], directory: Path, jobs: Jobs) -> None:
    """Write a recording of each script that has none yet."""
    paths = {directory / f"{name}.flac": sentences for name, sentences in scripts.items()}
    if left := [(path, sentences) for path, sentences in paths.items() if not path.exists()]:
        recorded = map_jobs(
            partial(_record, _download(_VOICE), _download(f"{_VOICE}.json")), left, jobs
        )
        for _ in tqdm(recorded, total=len(left), unit="story", disable=None):
            pass


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(_REPOSITORY, name))
    except OSError as error:
        raise OnomaError(f"could not download the voice {_REPOSITORY} from Hugging Face") from error


def _load_voice(model: Path, settings: Path) -> Any:
    import onnxruntime
    from piper import PiperConfig, PiperVoice

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return PiperVoice(session, PiperConfig.from_dict(json.loads(settings.read_bytes())))


def _record(model: Path, settings: Path, script: tuple[Path, Sentences]) -> None:
    import soundfile
    from piper import SynthesisConfig

    path, sentences = script
    voice = per_worker(_load_voice, model, settings)
    no_noise = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)  # its noise takes no seed
    pause = np.zeros(int(_PAUSE_SECONDS * voice.config.sample_rate), np.float32)
    pieces = [pause]
    for words in sentences:
        chunks = voice.synthesize(" ".join(words) + ".", no_noise)
        pieces += [*(chunk.audio_float_array for chunk in chunks), pause]
    with atomic_path(path) as partial_path:
        soundfile.write(partial_path, np.concatenate(pieces), voice.config.sample_rate)
