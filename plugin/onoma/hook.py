"""Name recovery inside an icefall-style decoding script. It never imports icefall.

from onoma.hook import NameRecovery

recovery = NameRecovery(lang_dir, names="names.txt")
for batch in dl:
    recovery.add(decode_one_batch(...), batch["supervisions"]["cut"])
results = recovery.results()

`Saver` takes the same batches and only writes them to a decode directory.
"""

import pickle
import tempfile
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from onoma.first_pass.batches import UNNAMED, BatchReader, DecodedCut
from onoma.first_pass.saver import Saver
from onoma.recovery.engine import Engine
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.results import RecoveredDocument, RecoveredSegment
from onoma_kws.errors import OnomaError
from onoma_kws.formats.inputs import SpeechInputs, find_lexicon, words_path
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.segments import group_segments
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.languages.spelling import fold, is_filler, lower
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.lattice.splices import with_own_words
from onoma_kws.pronounce.readings import spoken_forms
from onoma_kws.utterance import Edit, Utterance

__all__ = ["FIRST_PASS", "RECOVERED", "NameRecovery", "Saver"]

FIRST_PASS, RECOVERED = "first-pass", "onoma"  # the names of the two settings in the results


class NameRecovery:
    """Takes batches through `add`, and gives back their words with the names in them.

    Lattices and posteriors wait in a temporary file, so memory does not grow with the audio.

    Args:
        lang_dir: icefall's, with `tokens.txt`; for word lattices, `words.txt` and `lexicon.txt`.
        model: a directory from `onoma train`. Give this, `names` or both.
        names: a file of names.
        language: of the speech, such as "fr". By default it is the model's, or English.
        options: such as the threshold.
        reading: the keywords of `BatchReader`: `frame_shift`, `document`, `rescore`, `lm_scale`.
    """

    def __init__(
        self,
        lang_dir: str | Path,
        *,
        model: str | Path | None = None,
        names: str | Path | None = None,
        language: str | None = None,
        options: RecoveryOptions | None = None,
        **reading: Any,
    ) -> None:
        if model is None and names is None:
            raise OnomaError("there are no names to look for: give a model or a list")
        self._reader = BatchReader(LangDir(Path(lang_dir)), **reading)
        inputs = SpeechInputs(lang_dir=Path(lang_dir))
        vocabulary = read_vocabulary(words) if (words := words_path(inputs)) else None
        model, names = (None if path is None else Path(path) for path in (model, names))
        sources = Sources(model, names, find_lexicon(inputs), language=language)
        self._engine = Engine(sources, options, vocabulary)
        symbols = vocabulary or self._reader.tokens.spellings
        self._alphabet = set(lower("".join(each for each in symbols if not is_filler(each))))
        self._file = tempfile.TemporaryFile(prefix="onoma-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._cuts: dict[str, DecodedCut] = {}  # without their evidence, in the order added
        self._offsets: dict[str, int] = {}  # of that evidence in the file
        self._settings: dict[str, None] = {}
        self._recent: list[DecodedCut] = []
        self._is_answered = False  # `hypotheses` has been called since the last `add`
        self._whole: dict[str, list[RecoveredDocument]] = {}  # by setting

    def add(
        self,
        decoded: Any,
        cuts: Sequence[Any],
        ctc_output: Any = None,
        supervision_segments: Any = None,
        *,
        lattice: Any = None,
    ) -> None:
        """Take a batch, from any device. Nothing in it is changed.

        Args:
            decoded: the transcript. It is the dict that `decode_one_batch` returns, an FsaVec whose
                best paths are taken, a `DecodingResults`, or a list with a hypothesis a cut:
                words, a text, token ids, a `Hypothesis`, or an n-best list of those.
            cuts: lhotse's, as in `batch["supervisions"]["cut"]`.
            ctc_output: log probabilities [cut, frame, token], as evidence.
            supervision_segments: [lattice, 3], as given to k2. It is needed only if hypothesis
                `i` is not of the whole of cut `i`.
            lattice: an FsaVec, as evidence where `decoded` is not one.
        """
        batch = self._reader.read(decoded, cuts, ctc_output, supervision_segments, lattice)
        if self._is_answered:
            self._recent, self._is_answered = [], False
        self._whole.clear()
        for cut in batch:
            self._store(cut)
            self._cuts[cut.segment.id] = replace(cut, lattice=None, posteriors=None)
            self._recent.append(self._cuts[cut.segment.id])
            self._settings |= dict.fromkeys(cut.transcripts)

    @property
    def documents(self) -> list[RecoveredDocument]:
        """The first setting's documents: words with times, names as written, and hits."""
        return self._whole_documents(next(iter(self._settings), UNNAMED))

    def hypotheses(self) -> dict[str, list[list[str]]]:
        """Recover the cuts that were added since the last call.

        Returns:
            By setting, the words of each of those cuts, in their order. The settings are as in
            `results`.
        """
        self._is_answered = True
        return self._words(self._recent)

    def results(self) -> dict[str, list[tuple[str, list[str], list[str]]]]:
        """Recover every cut, each document as a whole.

        Returns:
            By setting, (cut id, reference words, hypothesis words), as icefall's `decode_dataset`
            gives. Each setting S is there unchanged, and as "S-onoma" with the names. Batches that
            came in no dict are under "first-pass" and "onoma".
        """
        cuts = list(self._cuts.values())
        return {
            setting: [
                (cut.segment.id, cut.reference.split(), words)
                for cut, words in zip(cuts, said, strict=True)
            ]
            for setting, said in self._words(cuts).items()
        }

    def _words(self, cuts: Sequence[DecodedCut]) -> dict[str, list[list[str]]]:
        words, is_all = {}, len(cuts) == len(self._cuts)
        for setting in self._settings or [UNNAMED]:
            documents = self._whole_documents(setting) if is_all else self._recover(cuts, setting)
            found = {each.segment.id: each for document in documents for each in document.segments}
            own = [[each.text for each in cut.utterance(setting).tokens or ()] for cut in cuts]
            text = "".join(word for each in own for word in each if not is_filler(word))
            words[setting or FIRST_PASS] = own
            words[f"{setting}-{RECOVERED}" if setting else RECOVERED] = [
                self._edited(found[cut.segment.id], text) for cut in cuts
            ]
        return words

    def _whole_documents(self, setting: str) -> list[RecoveredDocument]:
        if setting not in self._whole:
            self._whole[setting] = self._recover(list(self._cuts.values()), setting)
        return self._whole[setting]

    def _recover(self, cuts: Sequence[DecodedCut], setting: str) -> list[RecoveredDocument]:
        named = {cut.segment.id: cut.document for cut in cuts if cut.document is not None}
        segments = sorted((cut.segment for cut in cuts), key=lambda s: (s.recording, s.start, s.id))
        return [
            self._engine.recover(document, (self._load(each.id, setting) for each in held))
            for document, held in group_segments(segments, named).items()
        ]

    def _store(self, cut: DecodedCut) -> None:
        """The file has no name, so nothing but this object writes what `_load` unpickles."""
        lattice = cut.lattice and with_own_words(cut.lattice)  # the lang dir's may be 200,000
        log_probs = cut.posteriors.log_probs.astype("f2") if cut.posteriors else None
        self._offsets[cut.segment.id] = self._file.seek(0, 2)
        pickle.dump((lattice, log_probs), self._file)

    def _load(self, key: str, setting: str) -> Utterance:
        self._file.seek(self._offsets[key])
        lattice, log_probs = pickle.load(self._file)
        utterance = replace(self._cuts[key].utterance(setting), lattice=lattice)
        if log_probs is not None:
            scale = self._reader.tokens, self._reader.frame_shift
            utterance = replace(utterance, posteriors=Posteriors(log_probs.astype("f4"), *scale))
        return replace(utterance, tokens=None) if self._reader.rescore else utterance

    def _edited(self, segment: RecoveredSegment, like: str) -> list[str]:
        words = [each.word for each in segment.first_pass]
        for edit in reversed(segment.edits):
            words[edit.first : edit.stop] = self._respelt(edit, like)
        return words

    def _respelt(self, edit: Edit, like: str) -> list[str]:
        """Write names as the recogniser would, since icefall compares words letter for letter."""
        language, old = self._engine.pronouncer.language, edit.old.split()
        if not (like.isupper() or like.islower()):
            case: Callable[[str], str] = str
        else:
            case = str.upper if like.isupper() else lower
            if tuple(map(lower, old)) in dict(spoken_forms(edit.new, language)):
                return old  # "h and m" is right as it stands
        return [case(part) for word in edit.new.split() for part in self._spelt(word, language)]

    def _spelt(self, word: str, language: str) -> list[str]:
        """Return a word in the vocabulary's alphabet: as written, unaccented, or as it is said."""
        if set(lower(word)) <= self._alphabet:
            return [word]
        said = next(iter(spoken_forms(word, language)), ((word,), 1))[0]
        parts = (
            "".join(c if c in self._alphabet else fold(c) for c in lower(each)) for each in said
        )
        return "".join(c for c in " ".join(parts) if c in self._alphabet or c == " ").split()
