"""Recovery over a set of documents: in parallel, resumable, and past a bad utterance."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

from onoma.batch.archive import RECORD, Archive, is_archive
from onoma.batch.outputs import FILES, output_paths, output_texts
from onoma.batch.provenance import PROVENANCE, Provenance
from onoma.batch.task import RecoveryTask, SpeechRecovery
from onoma.parallel import Failure, Jobs, per_worker
from onoma.parallel.resume import fingerprint, resumable, resume_jobs
from onoma.recovery.results import RecoveredDocument, RecoveredSegment
from onoma.review.changes import CHANGES, HEADER, Change, read_changes
from onoma_kws.errors import OnomaError
from onoma_kws.files import atomic_text, write_text
from onoma_kws.formats.inputs import all_of
from onoma_kws.formats.segments import write_segments
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.outputs import claim, find_paths
from onoma_kws.speech.sources import OpenSpeech, open_inputs
from onoma_kws.transcripts.folders import find_transcripts
from onoma_kws.transcripts.pipes import is_pipe
from onoma_kws.transcripts.writer import edited_paths, write_edited
from onoma_kws.utterance import Edit, Speech, Utterance, timed_words

logger = logging.getLogger(__name__)


@dataclass
class Summary:
    documents: int = 0
    segments: int = 0
    empty: int = 0  # segments with no words
    accepted: int = 0  # hits
    edits: int = 0
    changes: Path | None = None  # the file that lists them
    transcripts: list[Path] = field(default_factory=list)  # the user's, as this run wrote them
    failed: list[str] = field(default_factory=list)  # what went wrong, a line each

    def add(self, result: Mapping[str, Any]) -> None:
        """Count a document's result."""
        self.documents += 1
        for name, count in result["counts"].items():
            setattr(self, name, getattr(self, name) + count)
        for line in result.get("unusable", ()):
            logger.warning("%s", line)
        self.fail(result.get("failed", ()))

    def fail(self, lines: Iterable[str]) -> None:
        for line in lines:
            logger.warning("%s", line)
            self.failed.append(line)


@dataclass(frozen=True, eq=False)
class _Job:
    task: RecoveryTask
    keep_lattices: bool = False
    work: Path = Path()

    def key(self) -> str:
        task = self.task
        documents = [(key, list(segments)) for key, segments in task.speech.documents.items()]
        dates = {key: str(date) for key, date in task.dates.items()}
        inputs = list(task.speech.files), task.sources, task.options, task.language
        return fingerprint(inputs, documents, dates, self.keep_lattices)

    def results(self, jobs: Jobs) -> Iterator[dict[str, Any]]:
        """Yield each document's, in order."""
        items = list(enumerate(self.task.speech.documents))
        results = resume_jobs(self.recover, items, self.work, jobs, "document")
        for item, result in zip(items, results, strict=True):
            yield self.pass_through(*item, result.cause) if isinstance(result, Failure) else result

    def recover(self, item: tuple[int, str]) -> dict[str, Any]:
        recovery, (number, document) = per_worker(_load, self), item
        recovered, review = recovery.recover(document), recovery.review(document)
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
            words = timed_words(utterance.words)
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
            "counts": {
                "segments": len(segments),
                "empty": sum(not each.words for each in segments),
                "accepted": sum(hit.accepted for hit in recovered.hits),
                "edits": len(recovered.edits),
            },
            "edits": list(map(astuple, recovered.edits)),
            "failed": [f"{each.segment.id}: {each.problem}" for each in segments if each.problem],
        }


def _load(job: _Job) -> SpeechRecovery:
    return SpeechRecovery(job.task)


def recover_inputs(
    made: Provenance, out_dir: Path, jobs: Jobs, keep_lattices: bool = False
) -> Summary:
    """Do what `onoma recover` does. Of a tree of transcripts, only what changed is done again."""
    inputs, scratch = made.inputs, out_dir if jobs.scheduler else None
    out_dir.mkdir(parents=True, exist_ok=True)
    given, found = all_of(inputs.transcript), None
    if given and not any(map(is_pipe, given)):
        others = find_paths((made.sources, replace(inputs, transcript=None)))
        found = find_transcripts(given, [path for _, path in others])
    if found and not keep_lattices and is_archive(inputs):
        with closing(Archive(found, made, out_dir)) as archive:
            return recover_all(archive.task(scratch), out_dir, jobs, made=made, archive=archive)
    task = RecoveryTask(open_inputs(inputs, scratch, found), made.sources, made.options)
    return recover_all(task, out_dir, jobs, keep_lattices, made)


def recover_all(
    task: RecoveryTask,
    out_dir: Path,
    jobs: Jobs = Jobs(),  # noqa: B008
    keep_lattices: bool = False,
    made: Provenance | None = None,
    archive: Archive | None = None,
) -> Summary:
    """Write `outputs.FILES` and the user's transcripts with their edits.

    Args:
        task: the documents, and where their names come from.
        out_dir: where to write.
        jobs: the workers.
        keep_lattices: also write `lattices`, with the hits in them, and `segments`.
        made: what to record of the run, if more than the task says.
        archive: it adds the results of the documents that an earlier run did.
    """
    job, speech = _Job(task, keep_lattices), task.speech
    opened = speech if isinstance(speech, OpenSpeech) else None
    transcripts = opened.transcripts if opened else None
    edited, edits = edited_paths(transcripts, out_dir), list[Edit]()
    for path in task.sources.corrections:  # so that a bad file stops the run before it starts
        read_changes(path, task.sources.encoding)
    summary, paths = Summary(), output_paths(out_dir, task.sources)
    names = [PROVENANCE, *["lattices", "segments"] * keep_lattices, *[RECORD] * bool(archive)]
    inputs = speech.files, task.sources, opened and opened.inputs
    claim("recover", [*paths.values(), *(out_dir / name for name in names), *edited], inputs)
    with resumable(out_dir, job.key()) as work:
        results = replace(job, work=work).results(jobs)
        with ExitStack() as stack:
            own = (name for name in FILES if name != CHANGES and paths[name] not in edited)
            files = {name: stack.enter_context(atomic_text(paths[name])) for name in own}
            rows = [HEADER]
            for result in archive.merge(results) if archive else results:
                for name, file in files.items():
                    file.write(result[name])
                rows.append(result[CHANGES])
                edits += [Edit(*each) for each in result.get("edits", ()) if edited]
                summary.add(result)
            unwritten = write_edited(transcripts, edits, out_dir) if transcripts else {}
            unwritten |= transcripts.unreadable if transcripts else {}
            summary.fail(unwritten.values())
            # Without a byte order mark, Excel garbles accents, and would save them so.
            changes = "".join(rows)
            write_text(paths[CHANGES], changes if changes.isascii() else f"\ufeff{changes}")
            if keep_lattices:
                _gather_lattices(speech, work, out_dir)
        if opened:
            made = made or Provenance(opened.inputs, task.sources, task.options, dict(task.dates))
            made.save(out_dir)
        if archive:
            archive.save(unwritten)
    summary.changes, summary.transcripts = paths[CHANGES], list(filter(Path.exists, edited))
    if summary.changes.name != CHANGES:
        logger.info("%s stays as it is; the edits are now listed in %s", CHANGES, summary.changes)
    return summary


def _gather_lattices(speech: Speech, work: Path, out_dir: Path) -> None:
    with write_archive(out_dir / "lattices") as archive:
        for number in range(len(speech.documents)):
            for key, lattice in LatticeArchive(work / f"lattices-{number}").items():
                archive.add(key, lattice)
    write_segments(out_dir / "segments", [s for each in speech.documents.values() for s in each])
