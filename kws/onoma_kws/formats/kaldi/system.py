"""Finding a Kaldi system's files from its lattices, as Kaldi's recipes lay them out."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import parse_number, read_rows
from onoma_kws.formats.inputs import SpeechInputs, all_of, words_path

DEFAULT_FRAME_SHIFT = 0.01
_DEFAULT_LM_WEIGHT = 10.0


@dataclass(frozen=True)
class KaldiSystem:
    words: Path
    lang_dir: Path  # or a graph directory, which has the same files
    model: Path | None
    frame_shift: float
    lm_weight: float
    is_aligned: bool = False  # onoma wrote the lattices


def find_system(lattices: Path, inputs: SpeechInputs) -> KaldiSystem:
    """What `inputs` does not state is looked for in the decode directory and the one above."""
    is_ours = all(map(Path.exists, sidecars(lattices)))
    inputs = _with_sidecars(lattices, inputs) if is_ours else inputs
    decode = lattices.absolute().parent
    homes = [decode, decode.resolve().parent]
    models = (path for home in homes for path in sorted(home.glob("final.mdl*")))
    model = inputs.kaldi_model or next(models, None)
    homes += [model.parent] if model else []
    words = words_path(inputs) or _words_near(decode, homes[1])
    if words is None:
        raise InputError(
            lattices, "Kaldi lattices need their words.txt: give --words or --lang-dir"
        )
    with_phones = (
        home
        for home in (words.parent, *homes, *sorted(homes[1].glob("graph*")))
        if (home / "phones.txt").exists()
    )
    factor = _first_number([home / "frame_subsampling_factor" for home in homes]) or 1
    feature_shift = _first_number([each / "frame_shift" for each in all_of(inputs.segments)])
    scored_weight = _first_number([decode / "scoring_kaldi" / "wer_details" / "lmwt"])
    return KaldiSystem(
        words,
        inputs.lang_dir or next(with_phones, words.parent),
        model,
        inputs.frame_shift or factor * (feature_shift or DEFAULT_FRAME_SHIFT),
        (scored_weight or _DEFAULT_LM_WEIGHT) if inputs.lm_weight is None else inputs.lm_weight,
        is_ours,
    )


def sidecars(archive: Path) -> tuple[Path, Path]:
    """The word table and the settings that onoma writes beside a Kaldi archive."""
    return Path(f"{archive}.words.txt"), Path(f"{archive}.json")


def lexicon_sidecar(archive: Path) -> Path:
    """The lines to add to align_lexicon.txt for an archive's new words."""
    return Path(f"{archive}.lexicon.txt")


def _with_sidecars(archive: Path, inputs: SpeechInputs) -> SpeechInputs:
    words, settings = sidecars(archive)
    try:
        stated = json.loads(settings.read_bytes())
        frame_shift, lm_weight = float(stated["frame_shift"]), float(stated.get("lm_weight", 1))
        if not (0 < frame_shift <= 1 and 0 <= lm_weight < 1e9):
            raise ValueError("a number is out of range")
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(settings, f"damaged ({error})") from error
    lm_weight = lm_weight if inputs.lm_weight is None else inputs.lm_weight
    return replace(inputs, words=words, frame_shift=frame_shift, lm_weight=lm_weight)


def _words_near(decode: Path, experiment: Path) -> Path | None:
    tables = list(decode.glob("words.txt")) or sorted(experiment.glob("graph*/words.txt"))
    if len({path.read_bytes() for path in tables}) > 1:
        raise InputError(decode, "the graphs beside it differ in their words: give --lang-dir")
    return tables[0] if tables else None


def _first_number(paths: list[Path]) -> float | None:
    for path in filter(Path.is_file, paths):
        for line, fields in read_rows(path):
            value = parse_number(fields[0], path.name, path, line)
            if value <= 0:
                raise InputError(path, "the number must be above 0", line)
            return value
    return None
