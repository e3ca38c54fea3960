"""The decoding graph: L from a lexicon, G from an n-gram model, and HLG from both."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.torch_files import read_torch_file
from onoma_kws.lattice.builder import LatticeError
from onoma_kws.lattice.fsa import FINAL, FsaArrays, from_dict
from onoma_kws.ngram import ROOT, NgramModel
from onoma_kws.ngram.model import LOG_ZERO
from onoma_kws.runtime.arrays import Floats, Ints, Ragged

Entries = Sequence[tuple[int, tuple[int, ...]]]  # a word's id and its labels


def import_k2() -> Any:
    try:
        import k2
    except (ImportError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise OnomaError(f"this needs k2 ({cause}); `onoma doctor` says how to get it") from error
    return k2


def disambiguate(entries: Entries, backoff: int) -> Entries:
    """End each spelling that is shared, or starts another, in its own label above `backoff`."""
    uses = Counter(labels for _, labels in entries)
    prefixes = {labels[:length] for labels in uses for length in range(1, len(labels))}
    seen: Counter[tuple[int, ...]] = Counter()
    marked = []
    for word, labels in entries:
        seen[labels] += 1
        ambiguous = uses[labels] > 1 or labels in prefixes
        marked.append((word, (*labels, backoff + seen[labels]) if ambiguous else labels))
    return marked


def lexicon_fsa(entries: Entries) -> Any:
    """L: a loop through state 0 for each entry, with its word on its first arc."""
    spellings = Ragged.from_rows(labels for _, labels in entries)
    first, last = spellings.offsets[:-1], spellings.offsets[1:] - 1
    inner = np.ones(len(spellings.values), np.bool_)
    inner[last] = False
    target = np.cumsum(inner) * inner
    source, word = np.roll(target, 1), np.zeros_like(target)
    word[first] = [word for word, _ in entries]
    return _fsa(
        np.append(source, 0),
        np.append(target, inner.sum() + 1),
        np.append(spellings.values, FINAL),
        np.zeros(len(word) + 1),
        aux_labels=np.append(word, FINAL),
    )


def grammar_fsa(model: NgramModel, word_ids: Ints, backoff: int) -> Any:
    """G: an acceptor of `word_ids[model's id]`, where that is not 0, with back-off arcs."""
    trie = model.trie
    histories = len(trie.backoff)
    is_state = np.zeros(len(trie.word), np.bool_)
    is_state[:histories] = np.diff(trie.first_child) > 0
    is_state[[ROOT, model.start]] = True
    # A history with no n-grams of its own is left at once, at the price of its back-off.
    landing, price = np.arange(len(trie.word)), np.zeros(len(trie.word))
    while (moving := np.flatnonzero(~is_state[landing])).size:
        paying = moving[landing[moving] < histories]
        price[paying] += trie.backoff[landing[paying]]
        landing[moving] = trie.suffix[landing[moving]]
    states = np.flatnonzero(is_state)
    number = np.zeros(len(trie.word), np.int32)
    number[states] = np.arange(len(states))
    number[[ROOT, model.start]] = number[model.start], 0
    labels = word_ids.copy()
    labels[model.end] = FINAL
    nodes = np.arange(1, len(trie.word))
    nodes = nodes[(labels[trie.word[nodes]] != 0) & (trie.log_prob[nodes] > LOG_ZERO + 1)]
    ends, leaving = trie.word[nodes] == model.end, states[1:]
    parents = np.searchsorted(trie.first_child, nodes, "right") - 1
    shorter = trie.suffix[leaving]
    return _fsa(
        number[np.append(parents, leaving)],
        np.append(np.where(ends, len(states), number[landing[nodes]]), number[landing[shorter]]),
        np.append(labels[trie.word[nodes]], np.full(len(leaving), backoff)),
        np.append(
            trie.log_prob[nodes] + np.where(ends, 0, price[nodes]),
            trie.backoff[leaving] + price[shorter],
        ),
    )


def _fsa(source: Ints, target: Ints, label: Ints, score: Floats, **columns: Ints) -> Any:
    order = np.argsort(source, kind="stable")
    source, target, label = (each[order].astype(np.int32) for each in (source, target, label))
    columns = {name: column[order].astype(np.int32) for name, column in columns.items()}
    return _to_k2(FsaArrays(source, target, label, score[order].astype(np.float32), columns, {}))


def _to_k2(fsa: FsaArrays) -> Any:
    import torch

    k2 = import_k2()

    def tensor(column: Any) -> Any:
        if not isinstance(column, Ragged):
            return torch.from_numpy(column)
        splits = torch.from_numpy(column.offsets.astype(np.int32))
        shape = k2.ragged.create_ragged_shape2(splits, None, len(column.values))
        return k2.RaggedTensor(shape, torch.from_numpy(column.values.astype(np.int32)))

    arcs = np.stack([fsa.source, fsa.target, fsa.label, fsa.score.view(np.int32)], axis=1)
    return k2.Fsa.from_dict({name: tensor(x) for name, x in {"arcs": arcs, **fsa.columns}.items()})


def compile_lg(lexicon: Any, grammar: Any, num_tokens: int, backoff_word: int) -> Any:
    """LG, determinised and free of epsilons. Labels from `num_tokens` up only disambiguate."""
    k2 = import_k2()
    graph = k2.connect(k2.compose(k2.arc_sort(lexicon), k2.arc_sort(grammar)))
    if graph.num_arcs == 0:
        raise OnomaError("the language model gives no sentence that the tokens can spell")
    # Pushing lets the search see a word's score from its first token on.
    graph = k2.connect(k2.determinize(graph, k2.DeterminizeWeightPushingType.kLogWeightPushing))
    graph.labels = graph.labels.masked_fill(graph.labels >= num_tokens, 0)
    graph.aux_labels = graph.aux_labels.remove_values_eq(backoff_word)
    graph = k2.connect(k2.remove_epsilon(graph))
    graph.aux_labels = graph.aux_labels.remove_values_eq(0)
    return k2.arc_sort(graph)


def compile_hlg(lg: Any, num_tokens: int) -> Any:
    """HLG with the standard CTC topology: the modified one decodes far more slowly."""
    k2 = import_k2()
    graph = k2.compose(k2.ctc_topo(num_tokens - 1), lg, inner_labels="tokens")
    return k2.arc_sort(k2.connect(graph))


def load_graph(lang: LangDir, lm_scale: float) -> Any:
    """Open `HLG.pt` without running code from it, and check all that k2 would take on trust."""
    path = lang.directory / "HLG.pt"
    saved, num_tokens, num_words = read_torch_file(path), len(lang.tokens.symbols), len(lang.words)
    try:
        if not isinstance(saved, dict) or "arcs" not in saved or len(held := from_dict(saved)) != 1:
            raise LatticeError("it does not hold one k2 graph")
    except LatticeError as error:
        raise InputError(path, str(error)) from error
    (graph,) = held
    outputs = graph.outputs
    if "aux_labels" not in graph.columns or not (graph.label == FINAL).any():
        raise InputError(path, "the graph gives no words")
    if (top := graph.label.max()) >= num_tokens:
        raise InputError(path, f"it has token id {top}, but tokens.txt has {num_tokens} tokens")
    if (top := outputs.values.max(initial=0)) >= num_words:
        raise InputError(path, f"it has word id {top}, but words.txt has {num_words} words")
    score = graph.score * np.float32(lm_scale)
    columns = {"aux_labels": outputs, "lm_scores": score}
    if isinstance(tokens := graph.columns.get("tokens"), np.ndarray):
        columns["tokens"] = tokens.astype(np.int32)
    fsa = _to_k2(FsaArrays(graph.source, graph.target, graph.label, score, columns, {}))
    k2 = import_k2()
    return k2.arc_sort(k2.create_fsa_vec([fsa]))
