"""Recovery over a set of documents: in parallel, resumable, and past a bad utterance."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

from onoma.batch.outputs import FILES, output_texts
from onoma.batch.provenance import PROVENANCE, Provenance
from onoma.batch.task import RecoveryTask, SpeechRecovery
from onoma.parallel import Failure, Jobs, per_worker
from onoma.parallel.resume import fingerprint, resumable, resume_jobs
from onoma.recovery.candidates.one_best import first_pass
from onoma.recovery.candidates.record import Candidates
from onoma.recovery.engine import timed
from onoma.recovery.results import RecoveredDocument, RecoveredSegment
from onoma.review.changes import CHANGES, HEADER, Change, changes_path, read_changes
from onoma_kws.errors import OnomaError
from onoma_kws.files import atomic_directory, atomic_text, write_text
from onoma_kws.formats.segments import write_segments
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.outputs import claim
from onoma_kws.speech.sources import OpenSpeech
from onoma_kws.transcripts.writer import edited_paths, write_edited
from onoma_kws.utterance import Edit, Speech, Utterance

CANDIDATES = "findings"  # the folder, under the name that released experiments have

logger = logging.getLogger(__name__)


@dataclass
class Summary:
    documents: int = 0
    segments: int = 0
    empty: int = 0  # segments with no words
    accepted: int = 0  # hits
    edits: int = 0
    changes: Path | None = None  # the file that lists them
    failed: list[str] = field(default_factory=list)  # what went wrong, a line each


@dataclass(frozen=True, eq=False)
class _Job:
    task: RecoveryTask
    candidates: Path | None = None
    keep_lattices: bool = False
    work: Path = Path()

    def key(self) -> str:
        task = self.task
        documents = [(key, list(segments)) for key, segments in task.speech.documents.items()]
        dates = {key: str(date) for key, date in task.dates.items()}
        inputs = list(task.speech.files), task.sources, task.options, self.candidates
        return fingerprint(inputs, documents, dates, self.keep_lattices)

    def search(self, item: tuple[int, str]) -> dict[str, Any]:
        recovery, (number, document) = per_worker(_load, self), item
        seen, found = recovery.search(document, recovery.hints(document))
        found.save(self.work / CANDIDATES, document)
        return {
            "empty": sum(not each.words for each in found.one_bests),
            "failed": [f"{each.segment.id}: {each.problem}" for each in seen if each.problem],
            "unusable": [] if number else recovery.unusable(),  # only workers read the list
        }

    def recover(self, item: tuple[int, str]) -> dict[str, Any]:
        recovery, (number, document) = per_worker(_load, self), item
        if self.candidates is None:
            recovered = recovery.recover(document)
        else:
            found, utterances = Candidates.load(self.candidates, document), recovery.load(document)
            recovered = recovery.finish(document, utterances, found, recovery.hints(document))
        review = recovery.review(document)
        result = self._result(number, recovered, review.changes(recovered))
        return result | {"unusable": [*([] if number else recovery.unusable()), *review.strays]}

    def pass_through(self, number: int, document: str, cause: str) -> dict[str, Any]:
        """The first pass alone, for a document on which recovery failed."""
        segments, speech = [], self.task.speech
        for each in speech.documents[document]:
            try:
                utterance = speech.load(each)
            except OnomaError:
                utterance = Utterance(each)
            words = timed(first_pass(utterance))
            segments.append(RecoveredSegment(each, words, words, utterance.lattice))
        result = self._result(number, RecoveredDocument(document, segments, []), [])
        return result | {"failed": [f"{document}: {cause}"]}

    def _result(
        self, number: int, recovered: RecoveredDocument, changes: Sequence[Change]
    ) -> dict[str, Any]:
        segments = recovered.segments
        if self.keep_lattices:
            with write_archive(self.work / f"lattices-{number}") as archive:
                for each in segments:
                    archive.add(each.segment.id, each.lattice or Lattice.from_words(each.words))
        return output_texts(recovered, changes) | {
            "empty": sum(not each.words for each in segments),
            "accepted": sum(hit.accepted for hit in recovered.hits),
            "edits": list(map(astuple, recovered.edits)),
            "failed": [f"{each.segment.id}: {each.problem}" for each in segments if each.problem],
        }


def _load(job: _Job) -> SpeechRecovery:
    return SpeechRecovery(job.task)


def search_all(task: RecoveryTask, out_dir: Path, jobs: Jobs = Jobs()) -> Summary:  # noqa: B008
    """Write the candidates, for `recover_all` and `calibrate`."""
    job, summary, speech = _Job(task), Summary(), task.speech
    claim("recover", [out_dir / CANDIDATES], (speech.files, task.sources))
    with resumable(out_dir, job.key()) as work:
        items = list(enumerate(speech.documents))
        results = resume_jobs(replace(job, work=work).search, items, work, jobs, "document")
        for (_, document), result in zip(items, results, strict=True):
            if isinstance(result, Failure):
                result = {"failed": [f"{document}: {result.cause}"]}
            _count(summary, len(speech.documents[document]), result)
        with atomic_directory(out_dir / CANDIDATES) as directory:
            for path in work.glob(f"{CANDIDATES}/[!.]*"):
                (directory / path.name).hardlink_to(path)
    return summary


def recover_all(
    task: RecoveryTask,
    out_dir: Path,
    jobs: Jobs = Jobs(),  # noqa: B008
    candidates: Path | None = None,
    keep_lattices: bool = False,
) -> Summary:
    """Write `outputs.FILES` and the user's transcripts with their edits.

    Args:
        candidates: a folder that `search_all` wrote, to spare searching again.
        keep_lattices: also write `lattices`, with the hits in them, and `segments`.
    """
    job, summary, speech = _Job(task, candidates, keep_lattices), Summary(), task.speech
    opened = speech if isinstance(speech, OpenSpeech) else None
    transcripts = opened.transcripts if opened else None
    edited, edits = edited_paths(transcripts, out_dir), list[Edit]()
    for path in task.sources.corrections:  # so that a bad file stops the run before it starts
        read_changes(path, task.sources.encoding)
    summary.changes = changes_path(out_dir, task.sources.corrections)
    paths = {name: out_dir / name for name in FILES} | {CHANGES: summary.changes}
    names = [PROVENANCE, *["lattices", "segments"] * keep_lattices]
    inputs = speech.files, task.sources, opened and opened.inputs
    claim("recover", [*paths.values(), *(out_dir / name for name in names), *edited], inputs)
    with resumable(out_dir, job.key()) as work, ExitStack() as stack:
        job, items = replace(job, work=work), list(enumerate(speech.documents))
        own = (name for name in FILES if name != CHANGES and paths[name] not in edited)
        files = {name: stack.enter_context(atomic_text(paths[name])) for name in own}
        changes = HEADER
        results = resume_jobs(job.recover, items, work, jobs, "document")
        for (number, document), result in zip(items, results, strict=True):
            if isinstance(result, Failure):
                result = job.pass_through(number, document, result.cause)
            for name, file in files.items():
                file.write(result[name])
            changes += result[CHANGES]
            edits += [Edit(*each) for each in result["edits"] if edited]
            _count(summary, len(speech.documents[document]), result)
        write_edited(transcripts, edits, out_dir)
        # Without a byte order mark, Excel garbles accents, and would save them so.
        write_text(summary.changes, changes if changes.isascii() else f"\ufeff{changes}")
        if keep_lattices:
            _gather_lattices(speech, work, out_dir)
        if opened:
            Provenance(opened.inputs, task.sources, task.options, dict(task.dates)).save(out_dir)
    if summary.changes.name != CHANGES:
        logger.info("%s stays as it is; the edits are now listed in %s", CHANGES, summary.changes)
    return summary


def _gather_lattices(speech: Speech, work: Path, out_dir: Path) -> None:
    with write_archive(out_dir / "lattices") as archive:
        for number in range(len(speech.documents)):
            for key, lattice in LatticeArchive(work / f"lattices-{number}").items():
                archive.add(key, lattice)
    write_segments(out_dir / "segments", [s for each in speech.documents.values() for s in each])


def _count(summary: Summary, segments: int, result: Mapping[str, Any]) -> None:
    summary.documents += 1
    summary.segments += segments
    summary.empty += result.get("empty", 0)
    summary.accepted += result.get("accepted", 0)
    summary.edits += len(result.get("edits", ()))
    summary.failed += result["failed"]
    for line in (*result.get("unusable", ()), *result["failed"]):
        logger.warning("%s", line)
