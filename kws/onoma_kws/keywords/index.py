"""The index of some speech, as it is kept on disk: JSON and arrays that are mapped into memory."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import TypeVar

from onoma_kws.arrays import Bools, Floats, Ints, load_array, save_arrays
from onoma_kws.errors import InputError
from onoma_kws.files import atomic_directory
from onoma_kws.keywords.frames import Frames, Listener
from onoma_kws.keywords.places import Places
from onoma_kws.keywords.sounds import SoundTable
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.speech.record import Segment, TokenSet

FORMAT_VERSION = 1
_HEADER, _TABLES = "keyword-index.json", "tables.json"
_Arrays = TypeVar("_Arrays", Places, Frames, "Lookup")


@dataclass(frozen=True)
class Lookup:
    known: Bools  # [word] the recogniser's vocabulary has it
    log_frequency: Floats  # [word] in this speech, if it is known; 0 for id 0
    heard_key: Ints  # the runs that are searched by sound, in the order of the sound tables
    heard: Bools  # [place] it is searched by sound
    sure_middle: Floats  # the middles of the likely words, ascending, on `segment_offset`'s clock
    segment_offset: Floats  # [segment] its start when all segments are laid end to end


@dataclass(frozen=True)
class Index:
    words: Sequence[str]  # by id, in lower case; id 0 is no word
    segments: Sequence[Segment]
    places: Places  # sorted by key
    lookup: Lookup
    phones: SoundTable
    letters: SoundTable
    alphabet: str
    pronouncer: Pronouncer
    listener: Listener | None

    def save(self, directory: Path, source: str = "") -> None:
        """Replace the index in a directory. `source` is any text that identifies the speech."""
        check_replaceable(directory)
        listener = self.listener
        tables = {
            "words": self.words,
            "segments": [astuple(each) for each in self.segments],
            "alphabet": self.alphabet,
            "tokens": listener and astuple(listener.tokens),
            "frame_shift": listener and listener.frame_shift,
        }
        with atomic_directory(directory) as partial:
            header = {"format_version": FORMAT_VERSION, "source": source}
            (partial / _HEADER).write_text(json.dumps(header), encoding="utf-8")
            (partial / _TABLES).write_text(json.dumps(tables), encoding="utf-8")
            save_arrays(partial / "places", **vars(self.places))
            save_arrays(partial / "lookup", **vars(self.lookup))
            self.phones.save(partial / "phones")
            self.letters.save(partial / "letters")
            self.pronouncer.save(partial / "pronouncer")
            if listener:
                save_arrays(partial / "frames", **vars(listener.frames))

    @staticmethod
    def load(directory: Path) -> "Index":
        if indexed_source(directory) is None:
            raise InputError(directory, "not a keyword index of this version of onoma")
        try:
            tables = json.loads((directory / _TABLES).read_text(encoding="utf-8"))
            listener = None
            if tables["tokens"]:
                tokens = TokenSet(tuple(tables["tokens"][0]), tables["tokens"][1])
                listener = Listener(
                    _load(Frames, directory / "frames"), tokens, tables["frame_shift"]
                )
            return Index(
                tables["words"],
                [Segment(*each) for each in tables["segments"]],
                _load(Places, directory / "places"),
                _load(Lookup, directory / "lookup"),
                SoundTable.load(directory / "phones"),
                SoundTable.load(directory / "letters"),
                tables["alphabet"],
                Pronouncer.load(directory / "pronouncer"),
                listener,
            )
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(directory / _TABLES, f"missing or damaged ({error})") from error


def indexed_source(directory: Path) -> str | None:
    """What `save` was told of the speech; None where there is no index that can be used."""
    try:
        header = json.loads((directory / _HEADER).read_text(encoding="utf-8"))
        return header["source"] if header["format_version"] == FORMAT_VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def check_replaceable(directory: Path) -> None:
    """An index takes the place of its directory, so that must hold nothing else."""
    held = {path.name for path in directory.iterdir()} if directory.exists() else set()
    ours = {_HEADER, _TABLES, "places", "lookup", "phones", "letters", "pronouncer", "frames"}
    if held and (_HEADER not in held or held - ours):
        raise InputError(directory, "holds other files; give the index a directory of its own")


def _load(kind: type[_Arrays], directory: Path) -> _Arrays:
    return kind(*(load_array(directory, field.name) for field in fields(kind)))
