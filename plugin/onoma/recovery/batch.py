"""Recovery over a set of documents: in parallel, resumable, and past a bad utterance."""

import datetime
import logging
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from onoma.parallel import Failure, Jobs, per_worker
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.outputs import FILES, output_texts
from onoma.recovery.provenance import Provenance
from onoma.recovery.record import RecoveredDocument, RecoveredSegment
from onoma.recovery.recoverer import Recoverer
from onoma.recovery.search.findings import read_findings, write_findings
from onoma.resume import fingerprint, resumable, resume_jobs
from onoma_kws.errors import OnomaError
from onoma_kws.files import atomic_directory, atomic_text
from onoma_kws.formats.segments import write_segments
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.lattice.building import empty_lattice
from onoma_kws.lattice.paths import best_words
from onoma_kws.speech.sources import OpenSpeech
from onoma_kws.utterance import Segment, Speech, Utterance

logger = logging.getLogger(__name__)


@dataclass
class Summary:
    documents: int = 0
    segments: int = 0
    empty: int = 0  # segments with no words
    accepted: int = 0  # hits
    failed: list[str] = field(default_factory=list)  # what went wrong, a line each


@dataclass(frozen=True, eq=False)
class _Job:
    speech: Speech
    sources: Sources
    options: RecoveryOptions
    dates: Mapping[str, datetime.date]
    findings: Path | None = None
    keep_lattices: bool = False
    work: Path = Path()

    def key(self) -> str:
        documents = [(key, list(segments)) for key, segments in self.speech.documents.items()]
        dates = {key: str(date) for key, date in self.dates.items()}
        inputs = list(self.speech.files), self.sources, self.options, self.findings
        return fingerprint(inputs, documents, dates, self.keep_lattices)

    def search(self, item: tuple[int, str]) -> dict[str, Any]:
        recoverer, document = per_worker(_load, self), item[1]
        utterances = map(self.speech.load, self.speech.documents[document])
        seen, findings = recoverer.search_keeping_lattices(
            document, utterances, self.dates.get(document)
        )
        write_findings(self.work / "findings", document, findings)
        return {
            "empty": sum(not draft.words for draft in findings.drafts),
            "failed": [f"{each.segment.id}: {each.problem}" for each in seen if each.problem],
            "unusable": self._unusable(recoverer, item[0]),
        }

    def recover(self, item: tuple[int, str]) -> dict[str, Any]:
        recoverer, (number, document) = per_worker(_load, self), item
        segments = self.speech.documents[document]
        if self.findings is None:
            utterances = map(self.speech.load, segments)
            recovered = recoverer.recover(document, utterances, self.dates.get(document))
        else:
            lattices = [self._first_pass(segment) for segment in segments]
            recovered = recoverer.finish(document, lattices, read_findings(self.findings, document))
        return self._result(number, recovered) | {"unusable": self._unusable(recoverer, number)}

    def pass_through(self, number: int, document: str, cause: str) -> dict[str, Any]:
        """The first pass alone, for a document on which recovery failed."""
        segments = []
        for each in map(self._first_pass, self.speech.documents[document]):
            lattice = each.lattice or empty_lattice()
            words = best_words(lattice)
            segments.append(RecoveredSegment(each.segment, words, words, lattice))
        result = self._result(number, RecoveredDocument(document, segments, []))
        return result | {"failed": [f"{document}: {cause}"]}

    def _first_pass(self, segment: Segment) -> Utterance:
        try:
            return Utterance(segment, self.speech.load_lattice(segment))
        except OnomaError as error:
            return Utterance(segment, problem=str(error))

    def _result(self, number: int, recovered: RecoveredDocument) -> dict[str, Any]:
        segments = recovered.segments
        if self.keep_lattices:
            with write_archive(self.work / f"lattices-{number}") as archive:
                for each in segments:
                    archive.add(each.segment.id, each.lattice)
        return output_texts(recovered) | {
            "empty": sum(not each.words for each in segments),
            "accepted": sum(hit.accepted for hit in recovered.hits),
            "failed": [f"{each.segment.id}: {each.problem}" for each in segments if each.problem],
        }

    def _unusable(self, recoverer: Recoverer, number: int) -> list[str]:
        """The first document brings back what is wrong with the list: only workers read it."""
        listed = recoverer.knowledge.listed
        if listed is None or number > 0:
            return []
        path = self.sources.names
        lines = [f"{path}:{each.line}: {each.text}: {each.reason}" for each in listed.unusable]
        strays = (key for key in listed.by_document if key not in self.speech.documents)
        return lines + [
            f"{path}: the names for {key} are unused: no such document" for key in strays
        ]


def _load(job: _Job) -> Recoverer:
    return Recoverer(job.sources, job.options, job.speech.vocabulary)


def search_all(
    speech: Speech,
    sources: Sources,
    options: RecoveryOptions,
    out_dir: Path,
    jobs: Jobs = Jobs(),  # noqa: B008
    dates: Mapping[str, datetime.date] | None = None,
) -> Summary:
    """Write `out_dir/findings`, for `recover_all` and `calibrate`. It needs no language model."""
    job, summary = _Job(speech, sources, options, dates or {}), Summary()
    with resumable(out_dir, job.key()) as work:
        items = list(enumerate(speech.documents))
        results = resume_jobs(replace(job, work=work).search, items, work, jobs, "document")
        for (_, document), result in zip(items, results, strict=True):
            if isinstance(result, Failure):
                result = {"failed": [f"{document}: {result.cause}"]}
            _count(summary, len(speech.documents[document]), result)
        with atomic_directory(out_dir / "findings") as findings:
            for path in work.glob("findings/[0-9a-f]*"):
                (findings / path.name).hardlink_to(path)
    return summary


def recover_all(
    speech: Speech,
    sources: Sources,
    options: RecoveryOptions,
    out_dir: Path,
    jobs: Jobs = Jobs(),  # noqa: B008
    dates: Mapping[str, datetime.date] | None = None,
    findings: Path | None = None,
    keep_lattices: bool = False,
) -> Summary:
    """Write `outputs.FILES`; with `keep_lattices`, also `lattices` and `segments`."""
    job, summary = _Job(speech, sources, options, dates or {}, findings, keep_lattices), Summary()
    _refuse_to_overwrite(speech, out_dir, [*FILES, *["lattices", "segments"] * keep_lattices])
    with resumable(out_dir, job.key()) as work, ExitStack() as stack:
        job, items = replace(job, work=work), list(enumerate(speech.documents))
        files = {name: stack.enter_context(atomic_text(out_dir / name)) for name in FILES}
        results = resume_jobs(job.recover, items, work, jobs, "document")
        for (number, document), result in zip(items, results, strict=True):
            if isinstance(result, Failure):
                result = job.pass_through(number, document, result.cause)
            for name, file in files.items():
                file.write(result[name])
            _count(summary, len(speech.documents[document]), result)
        if keep_lattices:
            _gather_lattices(speech, work, out_dir)
        if isinstance(speech, OpenSpeech):
            Provenance(speech.inputs, sources, options, dict(job.dates)).save(out_dir)
    return summary


def _refuse_to_overwrite(speech: Speech, out_dir: Path, names: list[str]) -> None:
    inputs = {path.resolve() for path in speech.files}
    for name in names:
        if (out_dir / name).resolve() in inputs:
            raise OnomaError(f"{out_dir / name} is an input; give another output directory")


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
    summary.failed += result["failed"]
    for line in (*result.get("unusable", ()), *result["failed"]):
        logger.warning("%s", line)
