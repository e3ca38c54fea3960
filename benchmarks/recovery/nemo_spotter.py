"""NeMo's CTC word spotter, run from NeMo's own source files."""

import importlib
import importlib.util
import logging
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace

from benchmarks.recovery.task import (
    Bench,
    Result,
    Settings,
    Stopwatch,
    Task,
    Transcripts,
    cheapen,
    grid,
    tune,
)
from sentencepiece import SentencePieceProcessor

from onoma_kws.lattice.greedy import greedy_words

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
        self.watches: dict[str, Stopwatch] = {}

    def transcribe(
        self, task: Task, lists: Mapping[str, Iterable[str]], settings: Settings
    ) -> Transcripts:
        """All is timed but reading the posteriors."""
        symbols, blank = task.speech.tokens.symbols, task.speech.tokens.blank
        tokenizer = SimpleNamespace(ids_to_tokens=lambda ids: [symbols[id] for id in ids])
        model, transcripts = SimpleNamespace(tokenizer=tokenizer), {}
        self.watches = {part: Stopwatch() for part in ("graphs", "spotting", "merging")}
        for story in task.stories:
            with self.watches["graphs"].running():
                graph, names = self._graphs.ContextGraphCTC(blank), list(lists[story])
                splits = zip(names, self._pieces.encode(names), strict=True)
                graph.add_to_graph([(name, [ids]) for name, ids in splits])
            transcripts[story] = []
            for each in task.posteriors(story):
                with self.watches["spotting"].running():
                    hits = self._spotting.run_word_spotter(
                        each.log_probs, graph, model, blank_idx=blank, **settings
                    )
                with self.watches["merging"].running():
                    if hits:
                        text, _ = self._merging.merge_alignment_with_ws_hyps(
                            each.log_probs.argmax(axis=1), model, hits, blank_idx=blank
                        )
                    # With no hit, NeMo's own script also falls back on the greedy words.
                    transcripts[story] += text.split() if hits else greedy_words(each).words
        return transcripts


def run(bench: Bench, top: int | None) -> Result:
    """With each story's `top` ranked names, or with its true names."""
    start_up, ranking = Stopwatch(), Stopwatch()
    with start_up.running():
        spotter = Spotter(bench.data / "voa" / "parakeet.bpe.model")
    greedy_words(bench.dev.posteriors(next(iter(bench.dev.stories)))[0])  # loads its kernel

    def lists(task: Task, watch: Stopwatch | None = None) -> Mapping[str, Iterable[str]]:
        if not top:
            return task.true_names()
        return task.ranked(top, from_lattices=False, names_only=False, watch=watch)

    def tuned() -> Settings:
        dev, transcribe = bench.dev, partial(spotter.transcribe, bench.dev, lists(bench.dev))
        weights = (0.5, 1.0, 1.5, 2.0, 3.0) if top else (2.0, 3.0, 4.0, 5.0, 6.0)
        first = grid(cb_weight=weights, beam_threshold=[7.0], ctc_ali_token_weight=[0.5])
        best = tune(dev, first, transcribe)
        around = [{"beam_threshold": beam} for beam in (7.0, 10.0)]
        around += grid(ctc_ali_token_weight=(-0.5, 0.0, 1.0))
        best = tune(dev, [best | change for change in around], transcribe)
        savings = grid(beam_threshold=(5.0, 3.0)) + grid(blank_threshold=(0.5, 0.2))
        return cheapen(dev, best, savings + grid(non_blank_threshold=(0.01, 0.1)), transcribe)

    settings = bench.settings or tuned()
    transcripts = spotter.transcribe(bench.test, lists(bench.test, ranking), settings)
    details = {part: each.seconds for part, each in spotter.watches.items()}
    details["ranking"] = ranking.seconds
    seconds = sum(details.values())
    return Result.of(
        bench.test, transcripts, seconds, start_up.seconds, settings=settings, details=details
    )
