"""A tree of transcripts, of which a rerun does only what is new or changed.

A hidden record in the output directory gives a digest of each transcript with its corrected copy,
and where its documents lie in the files that all documents share. Those parts are copied over.
"""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from onoma.batch.language import DOCUMENTS_READ, spoken_language
from onoma.batch.outputs import FILES, output_paths
from onoma.batch.provenance import Provenance
from onoma.batch.task import RecoveryTask
from onoma.parallel.resume import fingerprint
from onoma.review.changes import CHANGES
from onoma_kws.files import write_text
from onoma_kws.formats.inputs import SpeechInputs, all_of
from onoma_kws.outputs import file_digest
from onoma_kws.speech.sources import OpenSpeech, open_inputs
from onoma_kws.transcripts.folders import Found, name_in_tree
from onoma_kws.transcripts.writer import FOLDER
from onoma_kws.utterance import Segment

RECORD = ".onoma-done.json"

logger = logging.getLogger(__name__)


def is_archive(inputs: SpeechInputs) -> bool:
    """Whether the inputs are several transcripts, none of which bears on another."""
    given = all_of(inputs.transcript)
    shared = inputs.segments or inputs.documents or inputs.lattices or inputs.share
    return not shared and (len(given) > 1 or given[0].is_dir())


class Archive:
    """A *group* is the files of one name, in several formats. It is done again as a whole."""

    def __init__(self, found: Found, made: Provenance, out_dir: Path) -> None:
        self._found, self._made, self._out = found, made, out_dir
        first = open_inputs(made.inputs, found=dict(islice(found.items(), DOCUMENTS_READ)))
        self._language = spoken_language(made.sources, first) or "en"
        inputs = replace(made.inputs, transcript=None)
        self._key = fingerprint(inputs, made.sources, made.options, self._language)
        self._paths = output_paths(out_dir, made.sources)
        self._digests = {group: _digest(paths) for group, paths in found.items()}
        self._stack, self._old = ExitStack(), dict[str, BinaryIO]()
        # For each group: its digests, and for each document its recordings, counts and spans.
        self._done: dict[str, Any] = {}
        self._new: dict[str, dict[str, Any]] = defaultdict(dict)
        self._failed: set[str] = set()
        with suppress(OSError, ValueError, LookupError, TypeError):
            self._done = self._load()

    def close(self) -> None:
        self._stack.close()

    def _load(self) -> dict[str, Any]:
        # They are held open, so they can still be read if another run replaces them.
        self._old = {key: self._stack.enter_context(p.open("rb")) for key, p in self._paths.items()}
        record = json.loads((self._out / RECORD).read_bytes())
        if record["key"] != self._outputs_key():
            return {}
        return {
            group: each
            for group, each in record["groups"].items()
            if group in self._found and each["digests"] == self._digests_of(group)
        }

    def task(self, scratch: Path | None) -> RecoveryTask:
        """Read the groups that are to be done, with any that shares a recording with them."""
        while True:
            left = {group: paths for group, paths in self._found.items() if group not in self._done}
            speech = open_inputs(self._made.inputs, scratch, left)
            self._note(speech, left)
            names = {name for each in self._new.values() for name in _names(each)}
            shared = [g for g, each in self._done.items() if names & _names(each["documents"])]
            if not shared:
                break
            for group in shared:
                del self._done[group]
        if self._done:
            logger.info("%d of %d transcripts are as they were", len(self._done), len(self._found))
        done = {
            document: [Segment(name, name, 0.0, 0.0) for name in own["recordings"]]
            for each in self._done.values()
            for document, own in each["documents"].items()
        }
        sources, options = self._made.sources, self._made.options
        language = None if sources.model else self._language
        return RecoveryTask(speech, sources, options, done=done, language=language)

    def _note(self, speech: OpenSpeech, left: Found) -> None:
        store = speech.transcripts
        assert store
        group_of = {path: group for group, paths in left.items() for path in paths}
        self._new.clear()
        for document, segments in speech.documents.items():
            files = dict.fromkeys(store.tokens_in_file(each.id)[0] for each in segments)
            recordings = sorted({each.recording for each in segments})
            for file in files:
                self._new[group_of[store.files[file][0].path]][document] = {
                    "recordings": recordings
                }

    def merge(self, results: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """Yield every document's result in order, given those of the task."""
        offsets, seen = dict.fromkeys(FILES, 0), set()
        # The spans of changes.tsv count from its header's end, as it may gain a byte order mark.
        header = len(self._old[CHANGES].readline()) if self._done else 0
        for group in self._found:
            is_done = group in self._done
            held = self._done[group]["documents"] if is_done else self._new[group]
            for document in (each for each in held if each not in seen):
                seen.add(document)
                own = held[document]
                result = self._earlier(own, header) if is_done else next(results)
                own["counts"], own["spans"] = result["counts"], []
                for name in FILES:
                    own["spans"].append([offsets[name], len(result[name].encode())])
                    offsets[name] += own["spans"][-1][1]
                if result.get("failed"):
                    self._failed.add(group)
                yield result
        yield from results  # none is left, but this ends the workers

    def _earlier(self, own: dict[str, Any], header: int) -> dict[str, Any]:
        result = {"counts": own["counts"]}
        for name, (offset, size) in zip(FILES, own["spans"], strict=True):
            self._old[name].seek(offset + header * (name == CHANGES))
            result[name] = self._old[name].read(size).decode()
        return result

    def save(self, unwritten: Collection[Path]) -> None:
        """Record the groups that are whole and stand alone. The others are done on every run."""
        uses = Counter(name for each in self._new.values() for name in _names(each))
        for group, documents in self._new.items():
            is_whole = group not in self._failed and not any(
                p in unwritten for p in self._found[group]
            )
            if is_whole and all(uses[name] == 1 for name in _names(documents)):
                self._done[group] = {"digests": self._digests_of(group), "documents": documents}
        record = {"key": self._outputs_key(), "groups": dict(sorted(self._done.items()))}
        write_text(self._out / RECORD, json.dumps(record))

    def _outputs_key(self) -> list[str]:
        return [self._key, *map(file_digest, self._paths.values())]

    def _digests_of(self, group: str) -> list[str]:
        written = [self._out / f"{FOLDER}/{name_in_tree(group, p)}" for p in self._found[group]]
        return [self._digests[group], _digest(written)]


def _names(documents: dict[str, Any]) -> set[str]:
    return {*documents, *(name for each in documents.values() for name in each["recordings"])}


def _digest(paths: Sequence[Path]) -> str:
    """Of some files' names and content, or empty if one cannot be read."""
    try:
        own = [(each.name, file_digest(each)) for each in paths]
    except OSError:
        return ""
    return hashlib.sha256(json.dumps(own).encode()).hexdigest()[:32]
