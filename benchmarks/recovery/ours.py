"""onoma under each peer's conditions."""

import resource
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.recovery.made_up import with_made_up_names
from benchmarks.recovery.task import Bench, Result, Stopwatch, Task, Transcripts

from onoma.batch.run import recover_all
from onoma.batch.task import RecoveryTask
from onoma.corpus.storage import load_pool
from onoma.model.store import read_parts
from onoma.names.lists import ListedName
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.priors.listed import NAMES_A_STORY
from onoma.scoring.words import stem
from onoma_kws.formats.fields import read_rows
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.speech.decode_dir import DecodeDir
from onoma_kws.utterance import Segment, Utterance

MADE_UP_NAMES = 100_000


def _utterances(task: Task, story: str, evidence: str) -> list[Utterance]:
    if evidence == "lattices":
        return [Utterance(each, task.speech.load_lattice(each)) for each in task.stories[story]]
    pairs = zip(task.stories[story], task.posteriors(story), strict=True)
    return [Utterance(segment, None, posteriors) for segment, posteriors in pairs]


def _transcribe(
    engine: Engine, task: Task, evidence: str, is_listed: bool, watch: Stopwatch
) -> Transcripts:
    """All is timed but reading the posteriors or the lattices."""
    transcripts, true_names = {}, task.true_names() if is_listed else {}
    for story in task.stories:
        utterances = _utterances(task, story, evidence)
        with watch.running():
            names = [ListedName(each.capitalize()) for each in true_names.get(story, ())]
            lists = [engine.keywords(names, NAMES_A_STORY / len(names))] if names else []
            segments = engine.recover(story, utterances, Hints(task.dates[story], lists)).segments
            transcripts[story] = [each.word for segment in segments for each in segment.words]
    return transcripts


def recover(bench: Bench, evidence: str, top: int | None) -> Result:
    """From lattices or posteriors in memory to the words, with the default settings.

    A `top` of 0 gives each story its true names and no model, which is all that the spotter has.
    Start-up is loading, and one story of dev.
    """
    dev, is_listed, start_up, watch = bench.dev, top == 0, Stopwatch(), Stopwatch()
    with start_up.running():
        if is_listed:
            engine = Engine(Sources())
        else:
            options = RecoveryOptions(top_n=top)
            engine = Engine(Sources(dev.experiment.model), options, dev.speech.vocabulary)
    _transcribe(engine, replace(dev, step=len(dev.stories)), evidence, is_listed, start_up)
    transcripts = _transcribe(engine, bench.test, evidence, is_listed, watch)
    return Result.of(bench.test, transcripts, watch.seconds, start_up.seconds)


@dataclass(frozen=True)
class _Selection:
    """A `Speech` of other documents made of the same segments."""

    speech: DecodeDir
    documents: Mapping[str, Sequence[Segment]]

    @property
    def vocabulary(self) -> Sequence[str] | None:
        return self.speech.vocabulary

    @property
    def files(self) -> Sequence[Path]:
        return self.speech.files

    def load(self, segment: Segment) -> Utterance:
        return self.speech.load(segment)

    def load_lattice(self, segment: Segment) -> Lattice | None:
        return self.speech.load_lattice(segment)


def whole(bench: Bench, repeats: int = 1, model: Path | None = None) -> Result:
    """Time `onoma recover` from the decode directory to the files that it writes.

    Start-up is what a run on one segment takes; a second such run gives the part that recurs.
    """
    task, out = bench.test, bench.work / "recovered"
    sources = Sources(model or task.experiment.model)

    def recover(documents: Mapping[str, Sequence[Segment]]) -> float:
        dates = {key: task.dates[key.partition("+")[0]] for key in documents}
        start = time.process_time()
        speech = _Selection(task.speech, documents)
        if failed := recover_all(
            RecoveryTask(speech, sources, RecoveryOptions(), dates), out
        ).failed:
            raise RuntimeError(failed[0])
        return time.process_time() - start

    story, segments = next(iter(task.stories.items()))
    start_up, loading = recover({story: segments[:1]}), recover({story: segments[:1]})
    copies = {f"{key}+{n}": each for n in range(repeats) for key, each in task.stories.items()}
    seconds = recover(copies) - loading
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    said = {fields[0]: fields[1:] for _, fields in read_rows(out / "text")}
    transcripts = {
        story: [word for each in segments for word in said.get(each.id, ())]
        for story, segments in task.stories.items()
    }
    result = Result.of(task, transcripts, seconds, start_up, details={"peak_gb": peak})
    return replace(result, hours=repeats * task.hours)


def with_irrelevant_names(bench: Bench) -> Result:
    references = (*bench.dev.references.values(), *bench.test.references.values())
    said = {stem(word) for each in references for word in each.words}
    model, directory = bench.test.experiment.model, bench.work / "made-up"
    larger = with_made_up_names(model, MADE_UP_NAMES, said, directory)
    before, after = (len(load_pool(read_parts(each)["corpus"]).words) for each in (model, larger))
    result = whole(bench, model=larger)
    shutil.rmtree(directory)
    return replace(result, details={"names_added": after - before})
