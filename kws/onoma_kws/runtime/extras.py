"""The libraries that a plain install lacks, and the command that installs each."""

import importlib.util
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from onoma_kws.errors import OnomaError

# Each extra of pyproject.toml, with the modules for which it is the one to install.
EXTRAS = {
    "audio": (
        "av",
        "kaldi_native_fbank",
        "lhotse",
        "librosa",
        "soundfile",
        "torch",
        "transformers",
    ),
    "charts": ("matplotlib",),
    "dask": ("distributed",),
    "demo": ("piper",),
    "documents": ("docx", "feedparser", "pptx", "pypdf", "trafilatura"),
    "es": ("gruut_lang_es",),
    "export": ("tokenizers",),
    "fr": ("gruut_lang_fr",),
    "onnx": ("onnxruntime",),
    "scipy": ("scipy",),
    "torchaudio": ("torchaudio",),
    "train": ("aiohttp", "gensim", "lightgbm", "protego", "yarl"),
}
_EXTRA_OF = {module: extra for extra, modules in EXTRAS.items() for module in modules}


class MissingExtraError(OnomaError):
    """A library is not installed. The message gives the command that installs it."""


def require(*modules: str) -> None:
    """Check for modules of `EXTRAS` before long work, without importing them.

    Raises:
        MissingExtraError: one is not installed.
    """
    if missing := [each for each in modules if not is_installed(each)]:
        extras = ",".join(sorted({_EXTRA_OF[each] for each in missing}))
        command = " && ".join(map(shlex.join, install_commands([f"onoma[{extras}]"])))
        raise MissingExtraError(f"this needs {' and '.join(missing)}. Install with: {command}")


@contextmanager
def naming_extras() -> Iterator[None]:
    """Turn a failed import of an extra's module into `MissingExtraError`. Also a decorator.

    Every command and every job runs inside it, so their code just imports what it needs.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        if (module := (error.name or "").partition(".")[0]) in _EXTRA_OF:
            require(module)
        raise


def install_commands(*arguments: list[str]) -> list[list[str]]:
    """Return a `pip install` for each list of arguments, with this environment's installer."""
    first, installer = [], [sys.executable, "-m", "pip", "install"]
    if not is_installed("pip"):
        if shutil.which("uv"):
            installer = ["uv", "pip", "install", "--python", sys.executable]
        else:
            first = [[sys.executable, "-m", "ensurepip"]]
    return first + [installer + each for each in arguments]


def is_installed(module: str) -> bool:
    """Whether a top-level module can be found. It is not imported."""
    return importlib.util.find_spec(module) is not None
