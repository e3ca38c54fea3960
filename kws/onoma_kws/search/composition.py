"""The second step of a search: k2 sums over a lattice's paths, pronunciations and alignments.

A pronunciation under the confusion model is a dense automaton: its t-th "frame" gives the log
probability of each phone being recognised for its t-th phone, or none (a deletion). k2 intersects
that with a stretch of the phone lattice, and sums the product in the log semiring.
"""

import logging
from functools import cache
from typing import Any

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, offsets_of, runs
from onoma_kws.search.classifier import Feature
from onoma_kws.search.composition_graphs import PhoneLattices, StretchGraphs
from onoma_kws.search.matching import EditCosts
from onoma_kws.search.variants import Variants

LATTICE_RATIO = Feature(
    "lattice_ratio", "k2's sum over paths of P(path | audio) P(phones | keyword) / P(path).", 1
)
LATTICE_FEATURES = (
    Feature("lattice_likelihood", "k2's sum over paths of P(path | audio) P(phones | keyword).", 1),
    LATTICE_RATIO,
)
WORST_SCORE = -100.0  # of a stretch that no alignment covers
_BEAM = 12.0  # nats below the best alignment: what is lower adds under 0.01 to a log sum
_BATCH = 2_000_000  # arcs times frames in one call of k2, which bounds its memory

logger = logging.getLogger(__name__)


@cache
def k2_imports() -> bool:
    """Whether k2 can be used. If not, the first call says so in the log."""
    try:
        import k2  # noqa: F401
    except (ImportError, OSError) as error:
        logger.info(
            "k2 does not import (%s). With it, candidates are also scored over all the paths of "
            "their lattices, which finds more OOV names; `onoma doctor` says how to install it.",
            error,
        )
        return False
    return True


def lattice_scores(
    lattices: PhoneLattices,
    lattice_index: Ints,
    start: Floats,
    end: Floats,
    pronunciations: Variants,
    item: Ints,
    costs: EditCosts,
) -> dict[str, Floats]:
    """Score candidates, each a stretch of one lattice and a keyword.

    Args:
        lattice_index: [N] each candidate's lattice.
        start, end: [N] seconds from the start of that lattice's segment.
        pronunciations: of the keywords, in the pronouncer's phone ids.
        item: [N] each candidate's keyword in `pronunciations`.
        costs: of recognising one phone when another was said.

    Returns:
        Two natural logs of shape [N]. Each is a sum over the word sequences W that start and end
        near the stretch's ends, and over the keyword's pronunciations and their alignments with W.
        They are at least `WORST_SCORE`, and NaN with no lattice, no pronunciation or no k2.

        lattice_likelihood: of P(W | audio) P(W's phones | keyword).
        lattice_ratio: of the same over W's probability under the language model. Times the
            keyword's prior, that is the odds that the keyword was said instead. It is NaN where
            the lattice has no language model scores.
    """
    columns = {each.name: np.full(len(item), np.nan) for each in LATTICE_FEATURES}
    counts = np.diff(pronunciations.first_row)[item]
    usable = np.flatnonzero((counts > 0) & (np.diff(lattices.first_arc)[lattice_index] > 0))
    if not len(usable) or not k2_imports():
        return columns
    spans = np.stack([lattice_index[usable], start[usable], end[usable]], axis=1)
    spans, stretch = np.unique(spans, axis=0, return_inverse=True)
    graphs = lattices.stretches(
        spans[:, 0].astype(np.int64), spans[:, 1], spans[:, 2], costs.insert
    )

    # One intersection a pronunciation of a candidate; k2 wants the longest first.
    rows, first_row = runs(pronunciations.first_row[item[usable]], counts[usable])
    graph = np.repeat(stretch.ravel(), counts[usable])
    lengths = pronunciations.strings.lengths[rows]
    order = np.argsort(-lengths, kind="stable")
    work = np.cumsum((np.diff(graphs.first_arc)[graph] * (lengths + 1))[order])
    emissions = -np.column_stack([costs.delete, costs.substitute])
    totals = np.empty((len(rows), len(LATTICE_FEATURES)))
    for batch in np.split(order, np.flatnonzero(np.diff(work // _BATCH)) + 1):
        said = pronunciations.strings.take(rows[batch])
        totals[batch] = _intersect(graphs, graph[batch], emissions[said.values], said.offsets)
    totals = np.logaddexp.reduceat(totals + pronunciations.log_prob[rows, None], first_row[:-1])
    for feature, column in zip(LATTICE_FEATURES, totals.T, strict=True):
        columns[feature.name][usable] = np.maximum(column, WORST_SCORE)
    columns["lattice_ratio"][~lattices.has_lm[lattice_index]] = np.nan
    return columns


def _intersect(graphs: StretchGraphs, graph: Ints, frames: Floats, first_frame: Ints) -> Floats:
    """Return both log sums of each graph with its frames [frame, label], shape [pair, 2]."""
    import k2
    import torch

    stretches = _to_fsa_vec(graphs, graph)
    segments = np.stack([np.zeros_like(graph), first_frame[:-1], np.diff(first_frame)], axis=1)
    keywords = k2.DenseFsaVec(
        torch.from_numpy(frames.astype(np.float32))[None], torch.from_numpy(segments).int()
    )
    product = k2.intersect_dense(stretches, keywords, _BEAM)
    likelihood = product.get_tot_scores(use_double_scores=False, log_semiring=True)
    product.scores = product.scores - product.lm_scores
    ratio = product.get_tot_scores(use_double_scores=False, log_semiring=True)
    return torch.stack([likelihood, ratio], dim=1).numpy()


def _to_fsa_vec(graphs: StretchGraphs, graph: Ints) -> Any:
    import k2
    import torch

    arcs, first_arc = runs(graphs.first_arc[graph], np.diff(graphs.first_arc)[graph])
    # As `Fsa.as_dict` packs an FsaVec: its size, the row splits of states and of arcs, the arcs.
    header = [np.array([len(graph), 0]), offsets_of(graphs.num_states[graph]), first_arc]
    packed = np.concatenate([*header, graphs.arcs[arcs].ravel()], dtype=np.int32)
    tensors = {"arcs": torch.from_numpy(packed), "lm_scores": torch.from_numpy(graphs.lm[arcs])}
    return k2.Fsa.from_dict(tensors)
