"""The options of every command that reads a recogniser's output."""

import functools
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    EXISTING_DIRECTORY,
    FILE,
    PATH,
    Command,
)
from onoma_kws.formats.inputs import SpeechInputs


def _parse_share(text: str) -> tuple[int, int]:
    share, _, count = text.partition("/")
    if not (share.isdecimal() and count.isdecimal() and 1 <= int(share) <= int(count)):
        raise ValueError("expected a share and their number, such as 2/8")
    return int(share), int(count)


_OPTIONS: dict[str, dict[str, Any]] = {
    "lattices": {
        "type": PATH,
        "help": "A decode directory, onoma's or Kaldi's; or a file, directory or quoted pattern "
        "of Kaldi (ark, scp), HTK SLF or k2 lattices.",
    },
    "posteriors": {"type": EXISTING_DIRECTORY, "help": "CTC posteriors, as RECORDING.npz files."},
    "transcript": {
        "type": PATH,
        "help": "A file, a folder with its subfolders, or - for the standard input: a recogniser's "
        "JSON, SRT, WebVTT, TTML, plain or Kaldi text, NeMo or lhotse manifests, icefall's recogs.",
    },
    "ctm": {"type": FILE, "help": "A CTM, or a lhotse manifest with word alignments."},
    "segments": {
        "type": PATH,
        "help": "Kaldi's segments file or data directory, a lhotse manifest, or an STM.  "
        "[default: a lattice is a segment, and audio and transcripts are cut at pauses]",
    },
    "documents": {
        "type": FILE,
        "help": "Lines of 'segment document'.  [default: a recording is a document]",
    },
    "lang_dir": {
        "type": EXISTING_DIRECTORY,
        "help": "The recogniser's lang dir, icefall's or Kaldi's.",
    },
    "words": {"type": FILE, "help": "Its words.txt.  [default: the lang dir's]"},
    "tokens": {"type": FILE, "help": "The posteriors' tokens.txt.  [default: the lang dir's]"},
    "kaldi_model": {
        "type": FILE,
        "help": "final.mdl, for word times.  [default: the one above the lattices]",
    },
    "frame_shift": {
        "type": click.FloatRange(0.001, 1),
        "metavar": "SECONDS",
        "help": "Of a frame after subsampling.  [default: worked out from the files]",
    },
    "lm_weight": {
        "type": click.FloatRange(0, 1000),
        "metavar": "W",
        "help": "Of the lattices' LM scores against their acoustic ones (Kaldi's LMWT).  "
        "[default: the lattices' own; for Kaldi's, the best scored or 10]",
    },
    "share": {
        "type": _parse_share,
        "metavar": "J/N",
        "help": "Take only the J-th of N shares of the documents, as one job of a queue.",
    },
    "allow_commands": {"is_flag": True, "help": "Run the commands in an scp file."},
}


_REPEATABLE = ("lattices", "posteriors", "transcript", "ctm", "segments", "documents")


def some_speech_options(
    *names: str, repeatable: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Add these options, which reach the command as one argument, `inputs: SpeechInputs`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_inputs(**arguments: Any) -> None:
            given: dict[str, Any] = {}
            for name in names:
                stated = arguments.pop(name)
                values = tuple(dict.fromkeys(stated)) if isinstance(stated, tuple) else (stated,)
                if len(values) > 1 and name not in repeatable:
                    raise click.UsageError(f"{_flag(name)} can be given only once")
                given |= {name: values if len(values) > 1 else values[0]} if values else {}
            if given.keys() & {"transcript", "ctm"}:
                given["encoding"] = arguments.get("encoding")
            command(inputs=SpeechInputs(**given), **arguments)

        decorated: Command = with_inputs
        for name in reversed(names):
            own: dict[str, Any] = {"multiple": "is_flag" not in _OPTIONS[name]} | _OPTIONS[name]
            if name in repeatable:
                text, bracket, default = own["help"].partition("  [")
                own["help"] = f"{text} Repeatable.{bracket}{default}"
            decorated = click.option(_flag(name), **own)(decorated)
        return decorated

    return decorate


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


speech_options = some_speech_options(*_OPTIONS, repeatable=_REPEATABLE)


def audio_options(command: Command) -> Command:
    """Add `audio: tuple[Path, ...]`, from `--audio FILE...`, and `acoustic_model`."""

    @click.option(
        "--audio",
        type=PATH,
        multiple=True,
        help="Audio or video, a folder or a lhotse manifest.",
    )
    @click.argument("more_audio", nargs=-1, type=PATH, metavar="[AUDIO]...")
    @click.option(
        "--acoustic-model",
        metavar="NAME",
        help="A Hugging Face CTC model or its folder, a torchaudio pipeline, or icefall's export.  "
        "[default: for `recover`, nvidia/parakeet-ctc-0.6b]",
    )
    @functools.wraps(command)
    def with_audio(audio: tuple[Path, ...], more_audio: tuple[Path, ...], **others: Any) -> None:
        if more_audio and not (audio or others["acoustic_model"]):
            if not others.get("transcript"):
                raise click.UsageError(f"{more_audio[0]} follows no --audio or --transcript")
            others["transcript"] += more_audio  # a shell has expanded --transcript *.srt
            more_audio = ()
        command(audio=audio + more_audio, **others)

    return with_audio
