"""pyctcdecode's beam search, with a KenLM trigram of the model's own corpus and hotwords."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.recovery.task import (
    Bench,
    Result,
    Settings,
    Stopwatch,
    Task,
    Transcripts,
    grid,
    tune,
)

from onoma.corpus.storage import load_corpus
from onoma.model.store import read_parts
from onoma_kws.ngram import estimate, write_arpa

_HOTWORDS = 128
_NGRAMS = 3_000_000
_BEAM_WIDTH = 100
_DEV_STEP = 4  # tuning takes every fourth story


def _language_model(bench: Bench) -> Path:
    path = bench.work / "recent.arpa"
    if not path.exists():
        corpus = load_corpus(read_parts(bench.test.experiment.model)["corpus"])
        write_arpa(estimate(corpus.sentences, corpus.words, 3, max_ngrams=_NGRAMS), path)
    return path


def _transcribe(
    decoder: Any, task: Task, lists: Mapping[str, Iterable[str]], settings: Settings
) -> tuple[Transcripts, float]:
    decoder.reset_params(alpha=settings["alpha"], beta=settings["beta"])
    options = {key: settings[key] for key in settings.keys() - {"alpha", "beta"}}
    transcripts, watch = {story: [] for story in task.stories}, Stopwatch()
    for story, words in transcripts.items():
        for each in task.posteriors(story):
            with watch.running():
                text = decoder.decode(each.log_probs, _BEAM_WIDTH, hotwords=lists[story], **options)
            words += text.split()
    return transcripts, watch.seconds


def run(bench: Bench) -> Result:
    arpa, start_up, tokens = _language_model(bench), Stopwatch(), bench.test.speech.tokens
    labels = [
        spelling
        if spelling or token == tokens.blank
        else chr(0xE000 + token)  # labels are distinct
        for token, spelling in enumerate(tokens.spellings)
    ]
    with start_up.running():
        from pyctcdecode import build_ctcdecoder

        decoder = build_ctcdecoder(labels, str(arpa))

    def tuned() -> Settings:
        dev = replace(bench.dev, step=_DEV_STEP)
        names = dev.ranked(_HOTWORDS, from_lattices=False, names_only=True)
        best = {"alpha": 0.8, "beta": 1.5, "hotword_weight": 5.0, "token_min_logp": -8.0}
        best["beam_prune_logp"] = -10.0
        transcribe = cache(lambda *items: _transcribe(decoder, dev, names, dict(items))[0])
        for axis in (
            {"alpha": (0.5, 0.8, 1.2)},
            {"token_min_logp": (-5.0, -8.0, -11.0)},
            {"beam_prune_logp": (-10.0, -16.0)},
            {"beta": (1.5, 3.0)},
            {"hotword_weight": (2.0, 5.0, 10.0)},
        ):
            candidates = [best | change for change in grid(**axis)]
            best = tune(dev, candidates, lambda each: transcribe(*each.items()))
        return best

    settings = bench.settings or tuned()
    ranking = Stopwatch()
    lists = bench.test.ranked(_HOTWORDS, from_lattices=False, names_only=True, watch=ranking)
    transcripts, seconds = _transcribe(decoder, bench.test, lists, settings)
    seconds += ranking.seconds
    return Result.of(bench.test, transcripts, seconds, start_up.seconds, settings=settings)
