"""Where a recogniser's output is, and how to read it."""

from dataclasses import dataclass
from pathlib import Path

Paths = Path | tuple[Path, ...] | None  # several where an option is repeated


@dataclass(frozen=True)
class SpeechInputs:
    lattices: Paths = None  # a decode directory, or files of any format; may be a pattern
    posteriors: Paths = None  # directories
    ctm: Paths = None  # or lhotse manifests with word alignments
    segments: Paths = None  # Kaldi's files or data directories, lhotse manifests, or STMs
    documents: Paths = None  # lines of `segment document`
    lang_dir: Path | None = None  # icefall's or Kaldi's
    words: Path | None = None  # words.txt
    tokens: Path | None = None  # tokens.txt
    kaldi_model: Path | None = None  # final.mdl
    frame_shift: float | None = None  # seconds
    lm_weight: float | None = None  # of the LM score against the acoustic one: Kaldi's LMWT
    share: tuple[int, int] | None = None  # (j, n): only the j-th of n shares of the documents
    allow_commands: bool = False  # run the commands in an scp file
    use_posteriors: bool = True  # those that a decode directory brings
    transcript: Paths = None  # files, folders or a pipe: JSON, subtitles, text
    encoding: str | None = None  # of transcripts that are neither UTF-8 nor UTF-16


def all_of(paths: Paths) -> tuple[Path, ...]:
    return (paths,) if isinstance(paths, Path) else paths or ()


def words_path(inputs: SpeechInputs) -> Path | None:
    """The recogniser's words.txt, if the inputs name one."""
    return inputs.words or _in_lang_dir(inputs.lang_dir, "words.txt")


def find_lexicon(inputs: SpeechInputs) -> Path | None:
    """The recogniser's own lexicon, in a lang dir of Kaldi's or icefall's."""
    directory = inputs.lang_dir or (inputs.words.parent if inputs.words else None)
    return _in_lang_dir(directory, "phones/align_lexicon.txt") or _in_lang_dir(
        directory, "lexicon.txt"
    )


def _in_lang_dir(directory: Path | None, name: str) -> Path | None:
    return directory / name if directory and (directory / name).exists() else None
