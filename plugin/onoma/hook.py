"""Name recovery inside an icefall-style decoding script. It never imports icefall.

from onoma.hook import NameRecovery

recovery = NameRecovery(lang_dir, names="names.txt")
for batch in loader:
    ...
    recovery.add(lattice, batch["supervisions"]["cut"], ctc_output)
results = recovery.results()

`Saver` takes the same batches and only writes them to a decode directory.
"""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from onoma.first_pass.saver import Saver
from onoma.recovery.engine import Engine
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.record import RecoveredDocument
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.inputs import SpeechInputs, find_lexicon, words_path
from onoma_kws.spelling import fold, is_filler, lower

__all__ = ["FIRST_PASS", "RECOVERED", "NameRecovery", "Saver"]

FIRST_PASS, RECOVERED = "first-pass", "onoma"  # the names of the two settings in the results


class NameRecovery(Saver):
    """Takes batches through `add`, and recovers names once every document is whole.

    Give a trained `model`, a list of `names`, or both. Other keywords are those of `Saver`.
    Batches wait in a temporary directory, so memory does not grow with the test set's audio.
    """

    def __init__(
        self,
        lang_dir: str | Path,
        *,
        model: str | Path | None = None,
        names: str | Path | None = None,
        options: RecoveryOptions | None = None,
        **decode: Any,
    ) -> None:
        inputs = SpeechInputs(lang_dir=Path(lang_dir))
        self._vocabulary = read_vocabulary(words) if (words := words_path(inputs)) else None
        given = (None if path is None else Path(path) for path in (model, names))
        sources = Sources(*given, lexicon=find_lexicon(inputs))  # type: ignore[misc]
        self._engine = Engine(sources, options, self._vocabulary)
        scratch = tempfile.mkdtemp(prefix="onoma-")
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        super().__init__(lang_dir, scratch, **decode)

    @cached_property
    def documents(self) -> list[RecoveredDocument]:
        """Words with times and confidences, names as they are written, and hits with evidence."""
        speech = self.close()
        return [
            self._engine.recover(document, map(speech.load, segments))
            for document, segments in speech.documents.items()
        ]

    def hypotheses(self) -> dict[str, list[list[str]]]:
        """As `decode_one_batch` returns: for each setting, a word list a cut, as added."""
        found = {each.segment.id: each for document in self.documents for each in document.segments}
        segments = [found[segment] for segment in self.references]
        restyle = _style_of(self._vocabulary or self.lang.tokens.symbols)
        return {
            FIRST_PASS: [[restyle(word.word) for word in each.first_pass] for each in segments],
            RECOVERED: [[restyle(word.word) for word in each.words] for each in segments],
        }

    def results(self) -> dict[str, list[tuple[str, list[str], list[str]]]]:
        """As `decode_dataset` returns: for each setting, (cut id, reference, hypothesis) a cut."""
        return {
            setting: [
                (segment, reference.split(), words)
                for (segment, reference), words in zip(self.references.items(), said, strict=True)
            ]
            for setting, said in self.hypotheses().items()
        }


def _style_of(symbols: Sequence[str]) -> Callable[[str], str]:
    """Write a name as the recogniser would, since icefall compares words letter for letter."""
    letters = "".join(each for each in symbols if not is_filler(each)).replace("▁", "")
    plain = fold if letters.isascii() else lower
    if letters.isupper():
        return lambda word: plain(word).upper()
    return plain if letters.islower() else str
