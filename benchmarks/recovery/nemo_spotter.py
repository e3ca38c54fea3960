"""NeMo's CTC word spotter, run from NeMo's own source files."""

import importlib
import importlib.util
import logging
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace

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
from sentencepiece import SentencePieceProcessor

from onoma_kws.search.greedy import greedy_words

_PACKAGE = "nemo.collections.asr.parts.context_biasing"


def _import_context_biasing() -> list[ModuleType]:
    """The three modules, without the rest of NeMo, which needs a whole training stack."""
    unused = {
        "kaldialign": {"align": None},
        "nemo.collections.asr.parts.utils": {"rnnt_utils": SimpleNamespace(Hypothesis=object)},
        "nemo.collections.asr.parts.utils.manifest_utils": {"read_manifest": None},
        "nemo.utils": {"logging": logging},
    }
    root, names = Path(importlib.util.find_spec("nemo").origin).parents[1], _PACKAGE.split(".")
    for depth in range(1, len(names) + 1):
        unused[".".join(names[:depth])] = {"__path__": [str(root.joinpath(*names[:depth]))]}
    for name, attributes in unused.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(attributes)
    modules = ("context_graph_ctc", "ctc_based_word_spotter", "context_biasing_utils")
    return [importlib.import_module(f"{_PACKAGE}.{name}") for name in modules]


class Spotter:
    def __init__(self, bpe_model: Path) -> None:
        self._graphs, self._spotting, self._merging = _import_context_biasing()
        self._pieces = SentencePieceProcessor(str(bpe_model))
        self.building, self.spotting = Stopwatch(), Stopwatch()

    def transcribe(
        self, task: Task, lists: Mapping[str, Iterable[str]], settings: Settings
    ) -> Transcripts:
        """Reading the posteriors and merging the hits into the text are not timed."""
        symbols, blank = task.speech.tokens.symbols, task.speech.tokens.blank
        tokenizer = SimpleNamespace(ids_to_tokens=lambda ids: [symbols[id] for id in ids])
        model, transcripts = SimpleNamespace(tokenizer=tokenizer), {}
        self.building, self.spotting = Stopwatch(), Stopwatch()
        for story in task.stories:
            with self.building.running():
                graph, names = self._graphs.ContextGraphCTC(blank), list(lists[story])
                splits = zip(names, self._pieces.encode(names), strict=True)
                graph.add_to_graph([(name, [ids]) for name, ids in splits])
            transcripts[story] = []
            for each in task.posteriors(story):
                with self.spotting.running():
                    hits = self._spotting.run_word_spotter(
                        each.log_probs, graph, model, blank_idx=blank, **settings
                    )
                if not hits:  # NeMo's own script also falls back on the greedy words
                    transcripts[story] += greedy_words(each).words
                    continue
                text, _ = self._merging.merge_alignment_with_ws_hyps(
                    each.log_probs.argmax(axis=1), model, hits, blank_idx=blank
                )
                transcripts[story] += text.split()
        return transcripts


def run(bench: Bench, top: int | None) -> Result:
    """With each story's `top` ranked names, or with its true names."""
    start_up = Stopwatch()
    with start_up.running():
        spotter = Spotter(bench.data / "voa" / "parakeet.bpe.model")

    def lists(task: Task) -> Mapping[str, Iterable[str]]:
        return task.ranked(top, from_lattices=False, names_only=False) if top else task.true_names()

    def tuned() -> Settings:
        names, dev = lists(bench.dev), bench.dev
        weights = (0.5, 1.0, 1.5, 2.0, 3.0) if top else (2.0, 3.0, 4.0, 5.0, 6.0)
        first = grid(cb_weight=weights, beam_threshold=[7.0], ctc_ali_token_weight=[0.5])
        best = tune(dev, first, lambda settings: spotter.transcribe(dev, names, settings))
        around = [{"beam_threshold": beam} for beam in (7.0, 5.0, 10.0)]
        around += [{"ctc_ali_token_weight": weight} for weight in (-0.5, 0.0, 1.0)]
        second = [best | change for change in around]
        return tune(dev, second, lambda settings: spotter.transcribe(dev, names, settings))

    settings = bench.settings or tuned()
    transcripts = spotter.transcribe(bench.test, lists(bench.test), settings)
    details = {"graphs": spotter.building.seconds, "spotting": spotter.spotting.seconds}
    seconds = sum(details.values())
    return Result.of(
        bench.test, transcripts, seconds, start_up.seconds, settings=settings, details=details
    )
