"""The index of some speech, as it is kept on disk: JSON and arrays that are mapped into memory."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_directory
from onoma_kws.keywords.runs import MAX_WORDS, WORD_BITS, WordRuns, unpack
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.pronounce.pronouncer import LONGEST_NAME, Pronouncer
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged, load_array, save_arrays
from onoma_kws.search.composition_graphs import PhoneLattices
from onoma_kws.search.ctc import SparseFrames, SparsePosteriors
from onoma_kws.search.sounds import SoundIndex, Sounds
from onoma_kws.storage.versions import read_versioned, write_versioned
from onoma_kws.utterance import Segment

VERSION = 2  # the first kept no lattices, and other tries
_HEADER, _TABLES = "keyword-index.json", "tables.json"
_LEAST_BY_SOUND = 0.02  # the posterior from which a run in a lattice is searched by sound
# These two keep a word's frequency alike in a minute of speech and in a thousand hours.
_OTHER_WORDS, _RARE = 5000, 1e-4
_Arrays = TypeVar("_Arrays")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunTables:
    known: Bools  # [word] the recogniser's vocabulary has it
    log_frequency: Floats  # [word] in this speech, if it is known; 0 for id 0
    by_sound: Bools  # [run] it is searched by sound
    sound_key: Ints  # the distinct keys of those runs: the items of the index's `sounds`
    has_posteriors: Bools  # [segment]
    segment_offset: Floats  # [segment] its start when all segments are laid end to end
    sure_middle: Floats  # the middles of the likely words, ascending, on that clock

    @staticmethod
    def from_runs(
        runs: WordRuns, segments: Sequence[Segment], has_posteriors: Bools, known: Bools
    ) -> "RunTables":
        # Word lattices lose the sound of a name, so the best tokens stand for it where they can.
        weight = np.where(has_posteriors[runs.segment], runs.greedy, runs.posterior)
        by_sound, single = weight >= _LEAST_BY_SOUND, runs.key >> WORD_BITS == 0
        counts = np.bincount(runs.key[single], weight[single], len(known))
        log_frequency = np.log(known * counts / (counts.sum() + _OTHER_WORDS) + _RARE)
        log_frequency[0] = 0
        lengths = np.array([each.end - each.start for each in segments])
        np.maximum.at(lengths, runs.segment[single], runs.end[single])
        offset = np.cumsum(lengths + 1) - lengths - 1  # a second apart, so no phrase joins two
        sure = runs.take(single & (weight > 0.5))
        middle = np.sort(offset[sure.segment] + (sure.start + sure.end) / 2)
        keys = np.unique(runs.key[by_sound])
        return RunTables(known, log_frequency, by_sound, keys, has_posteriors, offset, middle)


@dataclass(frozen=True)
class Index:
    words: Sequence[str]  # by id, as `word_forms.index_word` gives them; id 0 is no word
    segments: Sequence[Segment]
    runs: WordRuns  # sorted by key
    pronouncer: Pronouncer
    posteriors: SparsePosteriors | None
    lattices: PhoneLattices | None  # one a segment
    tables: RunTables
    sounds: SoundIndex

    @staticmethod
    def from_runs(
        words: Sequence[str],
        segments: Sequence[Segment],
        runs: WordRuns,
        pronouncer: Pronouncer,
        posteriors: SparsePosteriors | None,
        lattices: PhoneLattices | None,
        known: Bools,
    ) -> "Index":
        """Add the tables and tries. `known` marks the words of the recogniser's vocabulary."""
        frames = np.diff(posteriors.frames.first_frame) if posteriors else np.zeros(len(segments))
        tables = RunTables.from_runs(runs, segments, frames > 0, known)
        count = len(tables.sound_key)
        logger.info("Indexing %d runs of words by sound", count)
        used, ids = np.unique(unpack(tables.sound_key).ravel(), return_inverse=True)
        texts = [words[each] if len(words[each]) <= LONGEST_NAME else "" for each in used.tolist()]
        sequences = Ragged(ids, MAX_WORDS * np.arange(count + 1))
        of_words = Sounds.from_texts(texts, pronouncer, 1)
        of_runs = of_words.joined(sequences, np.zeros(count), np.arange(count), count)
        sounds = SoundIndex.from_sounds(of_runs)
        return Index(words, segments, runs, pronouncer, posteriors, lattices, tables, sounds)

    def save(self, directory: Path, source: str = "") -> None:
        """Replace the index in a directory. `source` is any text that identifies the speech."""
        posteriors = self.posteriors
        tables = {
            "words": self.words,
            "segments": [list(vars(each).values()) for each in self.segments],
            "tokens": posteriors and astuple(posteriors.tokens),
            "frame_shift": posteriors and posteriors.frame_shift,
            "has_lattices": bool(self.lattices),
        }
        with atomic_directory(directory) as partial:
            write_versioned(partial / _HEADER, {"source": source}, VERSION)
            (partial / _TABLES).write_text(json.dumps(tables), encoding="utf-8")
            save_arrays(partial / "places", **vars(self.runs))
            save_arrays(partial / "lookup", **vars(self.tables))
            self.sounds.save(partial / "sounds")
            self.pronouncer.save(partial / "pronouncer")
            if posteriors:
                save_arrays(partial / "frames", **vars(posteriors.frames))
            if self.lattices:
                save_arrays(partial / "lattices", **vars(self.lattices))

    @staticmethod
    def load(directory: Path) -> "Index":
        """Open the index that `save` or `onoma search` left in a directory."""
        version = _header(directory)["format_version"]
        with read_versioned(directory / _TABLES) as tables:
            segments = [Segment(*each) for each in tables["segments"]]
            posteriors = lattices = None
            if tables["tokens"]:
                tokens = TokenSet(tuple(tables["tokens"][0]), tables["tokens"][1])
                frames = _load(SparseFrames, directory / "frames")
                posteriors = SparsePosteriors(frames, tokens, tables["frame_shift"])
            if tables.get("has_lattices"):
                lattices = _load(PhoneLattices, directory / "lattices")
            runs = _load(WordRuns, directory / "places")
            pronouncer = Pronouncer.load(directory / "pronouncer")
            parts = tables["words"], segments, runs, pronouncer, posteriors, lattices
        if version < VERSION:
            return Index.from_runs(*parts, load_array(directory / "lookup", "known"))
        sounds = SoundIndex.load(directory / "sounds")
        return Index(*parts, _load(RunTables, directory / "lookup"), sounds)


def is_index_of(directory: Path, source: str) -> bool:
    """Whether the directory holds an index of the newest version, saved with this `source`."""
    with suppress(InputError):
        header = _header(directory)
        return (header["format_version"], header.get("source")) == (VERSION, source)
    return False


def _header(directory: Path) -> dict[str, Any]:
    with read_versioned(directory / _HEADER, VERSION, kind="a keyword index") as header:
        return header


def _load(kind: type[_Arrays], directory: Path) -> _Arrays:
    return kind(*(load_array(directory, field.name) for field in fields(kind)))  # type: ignore[arg-type]
