"""What there is with no list of names."""

from benchmarks.recovery.task import Bench, Result, Stopwatch

from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.lattice.paths import best_words


def first_pass(bench: Bench) -> Result:
    task = bench.test
    transcripts = {
        story: [each.word for s in segments for each in best_words(task.speech.load_lattice(s))]
        for story, segments in task.stories.items()
    }
    return Result.of(task, transcripts, 0.0, 0.0)


def greedy(bench: Bench) -> Result:
    task, transcripts, watch = bench.test, {}, Stopwatch()
    greedy_words(bench.dev.posteriors(next(iter(bench.dev.stories)))[0])
    for story in task.stories:
        posteriors = task.posteriors(story)
        with watch.running():
            transcripts[story] = [word for each in posteriors for word in greedy_words(each).words]
    return Result.of(task, transcripts, watch.seconds, 0.0)
