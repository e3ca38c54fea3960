"""CTC acoustic models: Hugging Face's, torchaudio's, and icefall's TorchScript and ONNX exports."""

import ctypes
import logging
import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from onoma.first_pass.lexicon import SEPARATOR
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.posteriors import to_log_probs
from onoma_kws.formats.tokens import read_tokens
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.runtime.arrays import Floats
from onoma_kws.runtime.extras import naming_extras

Network = Callable[[Floats], Floats]  # samples to scores [frame, token]

# By WER on VOA's broadcasts (see benchmarks/RESULTS.md).
BEST_MODEL, FALLBACK_MODEL = "nvidia/parakeet-ctc-0.6b", "facebook/wav2vec2-base-960h"
_ICEFALL_RATE, _ICEFALL_BINS = 16_000, 80
_PIPELINE = re.compile(r"[A-Z0-9_]+_ASR_[A-Z0-9_]+")  # how torchaudio names its CTC pipelines
_SHORTEST = 0.48  # seconds: convolutions need some context, and every frame shift divides this

logger = logging.getLogger(__name__)


class AcousticModel:
    """A CTC model. It takes one segment at a time, since padding would change the posteriors."""

    def __init__(self, name: str, tokens: Path | None = None) -> None:
        """`name` is a Hugging Face model or its folder, a torchaudio pipeline, or an export."""
        self.tokens = model_tokens(name, tokens)
        with _loading(name):
            if _is_export(name):
                load = _onnx if name.lower().endswith(".onnx") else _torchscript
                self._network, self.rate = load(name), _ICEFALL_RATE
            elif _is_pipeline(name):
                self._network, self.rate = _torchaudio(name)
            else:
                self._network, self.rate = _hugging_face(name)
            noise = np.random.default_rng(0).normal(0, 0.01, round(3 * _SHORTEST * self.rate))
            long = self._network(noise.astype(np.float32))
            short = self._network(noise[: len(noise) // 3].astype(np.float32))
            self.frame_shift = round(2 * _SHORTEST / (len(long) - len(short)), 3)
        if long.shape[1:] != (len(self.tokens.symbols),):
            cause = f"the model gives {long.shape[-1]} tokens a frame, but the token list has"
            raise InputError(name, f"{cause} {len(self.tokens.symbols)}")

    def log_probs(self, samples: Floats) -> Floats:
        """Natural logs [frame, token], from mono samples at `self.rate`."""
        padding = max(round(_SHORTEST * self.rate) - len(samples), 0)
        scores = self._network(np.pad(samples, (0, padding)))
        # torch's convolutions cache a plan for each input length. Those small blocks pin the freed
        # activations around them in glibc's heap, which would grow by 40 MB a recording.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
        if np.isnan(scores).any():
            raise OnomaError("the acoustic model gave values that are not numbers")
        return to_log_probs(scores[: math.ceil(len(samples) / self.rate / self.frame_shift)])


def default_model(language: str) -> str:
    """The most accurate CTC model of this language that can run here."""
    if language != "en":
        raise OnomaError(
            f"the default models know only English; give --acoustic-model for {language}"
        )
    import transformers

    if hasattr(transformers, "ParakeetForCTC"):
        return BEST_MODEL
    message = "using %s; %s is more accurate, and needs torch 2 and transformers 4.57"
    logger.warning(message, FALLBACK_MODEL, BEST_MODEL)
    return FALLBACK_MODEL


def model_tokens(name: str, tokens: Path | None = None) -> TokenSet:
    """A model's own tokens; for an export, those given or else those beside it."""
    if _is_export(name):
        if not Path(name).is_file():
            raise InputError(name, "No such file or directory")
        beside = Path(name).with_name("tokens.txt")
        if tokens is None and not beside.exists():
            raise InputError(name, "an exported model needs --tokens or --lang-dir")
        return read_tokens(tokens or beside)
    with _loading(name):
        if _is_pipeline(name):
            return TokenSet(_pipeline(name).get_labels(blank="<blk>"), 0)
        import transformers

        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        separator = getattr(tokenizer, "word_delimiter_token", None) or SEPARATOR
        written = {token: symbol for symbol, token in tokenizer.get_vocab().items()}
        symbols = (written.get(token, "") for token in range(config.vocab_size))
        named = [
            SEPARATOR if each == separator else each if each.split() == [each] else f"<{token}>"
            for token, each in enumerate(symbols)
        ]
        return TokenSet(tuple(named), int(config.pad_token_id))


def _is_export(name: str) -> bool:
    return Path(name).is_file() or Path(name).suffix.lower() in (".pt", ".onnx")


def _is_pipeline(name: str) -> bool:
    return bool(_PIPELINE.fullmatch(name)) and not Path(name).exists()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with naming_extras():
            yield
    except OnomaError:
        raise
    except Exception as error:  # each library has kinds of its own
        cause = " ".join(str(error).split())[:300]
        raise InputError(name, f"cannot be run as a CTC model ({cause})") from error


def _device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def _hugging_face(name: str) -> tuple[Network, int]:
    import torch
    import transformers

    device = _device()
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
    model, report = transformers.AutoModelForCTC.from_pretrained(
        name, trust_remote_code=False, output_loading_info=True
    )
    if any("_head." in key for key in report["missing_keys"]):
        raise InputError(name, "it has no trained CTC head; give a fine-tuned model")
    model = model.float().eval().to(device)

    def network(samples: Floats) -> Floats:
        inputs = extractor(samples, sampling_rate=extractor.sampling_rate, return_tensors="pt")
        with torch.inference_mode():
            output = model(**inputs.to(device))
        return output.logits[0].cpu().numpy()

    return network, extractor.sampling_rate


def _pipeline(name: str) -> Any:
    from torchaudio import pipelines

    if name not in (known := list(filter(_PIPELINE.fullmatch, dir(pipelines)))):
        raise InputError(name, f"torchaudio's CTC pipelines are {', '.join(known)}")
    return getattr(pipelines, name)


def _torchaudio(name: str) -> tuple[Network, int]:
    import torch

    pipeline, device = _pipeline(name), _device()
    model = pipeline.get_model(dl_kwargs={"progress": sys.stderr.isatty()}).eval().to(device)

    def network(samples: Floats) -> Floats:
        with torch.inference_mode():
            return model(torch.from_numpy(samples)[None].to(device))[0][0].cpu().numpy()

    return network, int(pipeline.sample_rate)


def fbank(samples: Floats) -> Floats:
    """The features [frame, bin] on which icefall's models are trained, from 16 kHz samples."""
    import kaldi_native_fbank as knf

    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.snip_edges = 0, False
    options.mel_opts.num_bins, options.mel_opts.high_freq = _ICEFALL_BINS, -400
    computer = knf.OnlineFbank(options)
    computer.accept_waveform(_ICEFALL_RATE, samples.tolist())
    computer.input_finished()
    return np.array([computer.get_frame(each) for each in range(computer.num_frames_ready)], "f4")


def _torchscript(path: str) -> Network:
    import torch

    device = _device()
    model = torch.jit.load(path, map_location=device).eval()

    def network(samples: Floats) -> Floats:
        features = torch.from_numpy(fbank(samples))[None].to(device)
        lengths = torch.tensor([features.shape[1]], device=device)
        # The optimiser would compile anew for each length, and change the sums as it went.
        with torch.no_grad(), torch.jit.optimized_execution(False):
            if hasattr(model, "ctc_output"):  # Zipformer
                output = model.ctc_output(model.encoder(features, lengths)[0])
            else:
                needed = [
                    each
                    for each in model.forward.schema.arguments[1:]
                    if not each.has_default_value()
                ]
                output = model(*(features, lengths)[: len(needed)])
        return (output[0] if isinstance(output, tuple) else output)[0].cpu().numpy()

    return network


def _onnx(path: str) -> Network:
    import onnxruntime as runtime

    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    if len(names) > 2:
        raise InputError(path, "a streaming export; give one that takes features and lengths")

    def network(samples: Floats) -> Floats:
        features = fbank(samples)[None]
        inputs = (features, np.array([features.shape[1]], np.int64))
        return session.run(None, dict(zip(names, inputs, strict=False)))[0][0]

    return network
