"""A recogniser's output, streamed from any format into any other."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import atomic_directory, atomic_text, file_stem
from onoma_kws.formats.ctm import ctm_lines
from onoma_kws.formats.entry import Entry
from onoma_kws.formats.inputs import SpeechInputs, find_lexicon, words_path
from onoma_kws.formats.k2_files import write_k2
from onoma_kws.formats.kaldi.equal_alignment import EvenAligner
from onoma_kws.formats.kaldi.system import DEFAULT_FRAME_SHIFT, lexicon_sidecar, sidecars
from onoma_kws.formats.kaldi.writer import write_kaldi
from onoma_kws.formats.manifests import Supervision, is_manifest, write_supervisions
from onoma_kws.formats.slf import write_slf
from onoma_kws.formats.symbols import read_symbols
from onoma_kws.lattice.archive import write_archive
from onoma_kws.lattice.builder import empty_lattice
from onoma_kws.lattice.paths import best_arcs, best_words
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.outputs import claim, refuse_inputs
from onoma_kws.speech.entries import read_entries, require_times
from onoma_kws.speech.layout import Layout, layout_of
from onoma_kws.utterance import Segment

_STANDARD_OUTPUT = Path("-")
_MARKERS = {"<s>", "</s>", "<sil>", "!ENTER", "!EXIT", "!SENT_START", "!SENT_END"}


def convert(sources: Sequence[Path], out: Path, to: str, inputs: SpeechInputs) -> list[str]:
    """Write the lattices, CTMs or manifests `sources` as one of `onoma convert`'s formats.

    Returns what was wrong with single lattices; those that could not be read are written empty.
    """
    if out == _STANDARD_OUTPUT and to not in ("text", "ctm", "slf"):
        raise OnomaError(f"--to {to} needs a file to write")
    outputs = [] if out == _STANDARD_OUTPUT else [out, *sidecars(out) * to.startswith("kaldi")]
    outputs += [lexicon_sidecar(out)] if to.startswith("kaldi") and inputs.kaldi_model else []
    claim(f"convert --to {to}", outputs, (sources, inputs))
    if len(sources) == 1 and (
        is_manifest(sources[0]) or ".ctm" in "".join(sources[0].suffixes).lower()
    ):
        inputs = replace(inputs, ctm=sources[0])
    layout, problems = layout_of(inputs), list[str]()
    entries = read_entries(sources, inputs, layout.segments, timed=to != "text")
    first = next(entries, None)
    if first is None:
        raise InputError(sources[0], "holds no segments")

    def placed() -> Iterator[tuple[Segment, Lattice]]:
        for segment, entry in tqdm(
            chain([first], entries), "converting", disable=None, unit=" lattices"
        ):
            if to in ("ctm", "lhotse"):
                require_times(entry)
            refuse_inputs(outputs, entry.path)  # a pattern or an scp file may lead to it
            problems.extend([entry.problem] if entry.problem else [])
            yield segment, entry.lattice or empty_lattice()

    if to in ("text", "ctm"):
        with _open_text(out) as file:
            for segment, lattice in placed():
                file.writelines((_text_lines if to == "text" else _ctm_lines)(segment, lattice))
    elif to == "lhotse":
        write_supervisions(out, (_supervision(*each, layout) for each in placed()))
    else:
        lattices = ((segment.id, lattice) for segment, lattice in placed())
        _write_lattices(lattices, first[1], out, to, inputs)
    return problems


def _open_text(out: Path) -> AbstractContextManager[TextIO]:
    return nullcontext(sys.stdout) if out == _STANDARD_OUTPUT else atomic_text(out)


def _text_lines(segment: Segment, lattice: Lattice) -> list[str]:
    """Like Kaldi's best path, it keeps <unk> and noises."""
    said = (lattice.words[word] for word in lattice.word[best_arcs(lattice)].tolist() if word)
    return [" ".join([segment.id, *(word for word in said if word not in _MARKERS)]) + "\n"]


def _ctm_lines(segment: Segment, lattice: Lattice) -> Iterator[str]:
    return ctm_lines((segment.recording, segment.channel), best_words(lattice), segment.start)


def _supervision(segment: Segment, lattice: Lattice, layout: Layout) -> Supervision:
    words = [
        replace(each, start=segment.start + each.start, end=segment.start + each.end)
        for each in best_words(lattice)
    ]
    text = " ".join(each.word for each in words)
    return Supervision(
        segment, text, words, layout.document_of(segment), layout.speakers.get(segment.id)
    )


def _write_lattices(
    lattices: Iterable[tuple[str, Lattice]], first: Entry, out: Path, to: str, inputs: SpeechInputs
) -> None:
    """Word ids and Kaldi's frames stay as `inputs` states them, or else as in the first lattice."""
    path = words_path(inputs)
    words = read_symbols(path) if path else (first.lattice or empty_lattice()).words
    if to == "slf":
        _write_slf(lattices, out)
    elif to == "k2":
        write_k2(out, lattices)
    elif to == "onoma":
        with write_archive(out, words) as archive:
            for key, lattice in lattices:
                archive.add(key, lattice)
    else:
        frame_shift = inputs.frame_shift or first.frame_shift or DEFAULT_FRAME_SHIFT
        write_kaldi(out, lattices, words, frame_shift, to == "kaldi", _aligner(inputs))


def _aligner(inputs: SpeechInputs) -> EvenAligner | None:
    if inputs.kaldi_model is None:
        return None
    from onoma_kws.pronounce import Pronouncer, read_lexicon

    lexicon = find_lexicon(inputs)
    if lexicon is None or lexicon.name != "align_lexicon.txt":
        raise OnomaError("--kaldi-model needs a --lang-dir that has phones/align_lexicon.txt")

    @cache
    def load() -> tuple[Pronouncer, dict[int, str]]:
        pronouncer = Pronouncer.from_lexicon(lexicon)
        return pronouncer, pronouncer.written_phones(read_lexicon(lexicon))

    def guess(word: str) -> list[str]:
        pronouncer, written = load()
        said = pronouncer.pronounce([word], 1).phones
        return [written[each] for each in said.values.tolist() if each in written]

    return EvenAligner(inputs.kaldi_model, lexicon.parent.parent, guess)


def _write_slf(lattices: Iterable[tuple[str, Lattice]], out: Path) -> None:
    """One file for all if `out` has a suffix, and else a directory with a file each."""
    if out == _STANDARD_OUTPUT or (out.suffix and not out.is_dir()):
        with _open_text(out) as file:
            for key, lattice in lattices:
                write_slf(file, key, lattice)
        return
    with atomic_directory(out) as folder:
        for key, lattice in lattices:
            with atomic_text(folder / f"{file_stem(key)}.slf") as file:
                write_slf(file, key, lattice)
