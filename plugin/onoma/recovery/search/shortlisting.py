"""Which names are worth scoring at which spans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma.recovery.catalogue.known import KnownWords, key_of, stem
from onoma.recovery.catalogue.names import Catalogue, NameIndex, Names
from onoma.recovery.record import Origin
from onoma.recovery.search.hearing import LEAST_WEIGHT, Hearing
from onoma.recovery.search.passage import Passage
from onoma_kws.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search.matching import EditCosts
from onoma_kws.search.variants import Variants

_KEPT = 4  # names for one heard string
_BEAM = 6.0
_MENTION = -4.0  # the log probability of a given word being a name that the story says
_CONTEXT = 2.5  # what a word after the first typically gains from its context
_MATCH = 0.3  # the cost of a symbol that is heard right
_HOPELESS = -13.5  # prior less the cost of edits, below which the decision accepts nothing
_LONG_LEEWAY = 0.5  # for each symbol of a long string, which chance does not match
_SMALL = 4000  # names, up to which a catalogue is cheap to search at every span
_LIKELY = 400  # names of a larger one that are
_WIDER = 2.0  # by which a small catalogue is searched below `_HOPELESS`
_ECHO_MARGIN = 5.0  # over the floor, from which a name is looked for again at no prior cost
_MAX_ECHOES = 64
UNLISTED_PRIOR = -12.0


@dataclass(frozen=True)
class Costs:
    """By the name of their table of confusions."""

    letters: EditCosts
    phones: EditCosts
    lattice_letters: EditCosts
    lattice_phones: EditCosts


@dataclass(frozen=True)
class Shortlist:
    names: Names  # distinct
    origin: list[Origin]  # [name]
    prior: Floats  # [name]
    span: Ints  # [pair]
    name: Ints  # [pair]


@dataclass(frozen=True)
class _Queries:
    strings: Ragged
    span: Ints
    floor: Floats  # to explain the span better than its words do
    hope: Floats  # to have a chance with the decision
    max_cost: Floats
    costs: EditCosts
    is_short: Bools  # and so worth looking up among unlikely names


@dataclass(frozen=True)
class _Found:
    origin: Origin
    names: Names
    priors: Floats
    span: Ints
    item: Ints
    margin: Floats  # over the floor


def shortlist(
    passage: Passage,
    hearing: Hearing,
    catalogues: Sequence[tuple[Origin, Catalogue]],
    costs: Costs,
    unlisted: tuple[Names, Ints, Ints],
) -> Shortlist:
    """Where two catalogues hold one name, the earlier one's form is kept."""
    queries = _queries(passage, hearing, costs)
    found = [
        _Found(origin, each.index.names, each.priors, *_look_up_in_tiers(each, queries))
        for origin, each in catalogues
    ]
    spelt, span, item = unlisted
    priors = np.full(len(spelt), UNLISTED_PRIOR)
    is_first = np.append(True, span[1:] != span[:-1])[: len(span)]
    one_word = (hearing.spans.stop - hearing.spans.first)[span] == 1
    found.append(
        _Found("unlisted", spelt, priors, span, item, _ECHO_MARGIN * (is_first & one_word))
    )
    listed, margin = _gather(found)

    # A name that is clear once is looked for again, as the story's own.
    best = np.full(len(listed.names), -np.inf)
    np.maximum.at(best, listed.name, margin)
    clear = np.argsort(-best, kind="stable")[: min(_MAX_ECHOES, (best >= _ECHO_MARGIN).sum())]
    echoes = NameIndex.from_names(listed.names.take(clear)).weighted(
        np.where(listed.prior[clear] == UNLISTED_PRIOR, -3.0, 0.0)
    )
    span, item, _ = _look_up(echoes, queries, leeway=3.0, wider=_WIDER)
    size = max(len(listed.names), 1)
    pairs = np.unique(np.append(listed.span * size + listed.name, span * size + clear[item]))
    return Shortlist(listed.names, listed.origin, listed.prior, pairs // size, pairs % size)


def unlisted_spellings(
    passage: Passage, hearing: Hearing, known: KnownWords, pronouncer: Pronouncer, wanted: bool
) -> tuple[Names, Ints, Ints]:
    """The unknown words that the posteriors spell, and the (span, word) pairs where they do."""
    unknown = hearing.spans.total(passage.is_unknown) > 0
    ids: dict[str, int] = {}
    pairs = [
        (span, ids.setdefault(word, len(ids)))
        for span, text in (hearing.spelt if wanted else ())
        if unknown[span] and len(word := stem(text).strip("'")) > 1 and word not in known
    ]
    span, item = np.array(pairs, np.int64).reshape(-1, 2).T
    return Names.from_written(list(ids), pronouncer, 1), span, item


def _queries(passage: Passage, hearing: Hearing, costs: Costs) -> tuple[_Queries, _Queries]:
    """A name must explain a span better than its words do, and sound enough like it."""
    spans = hearing.spans
    words, sure = spans.words, spans.total(hearing.is_sure)
    floor = spans.total(hearing.log_prob) + _CONTEXT * (words - 1) - _MENTION
    if passage.has_posteriors:
        doubt = spans.total(-np.log(np.maximum(passage.confidence, 0.02)))
        floor -= np.minimum(2 * doubt, 6)
        unknown = spans.total(passage.is_unknown * passage.letters)
        slack = 4.5 + np.minimum(1.2 * unknown, np.where(sure > 0, 3, 11)) + 2.5 * (sure < words)
        growth, letters, phones = 0.0, costs.letters, costs.phones
    else:
        misfit = spans.total(np.maximum(hearing.misfit, 0))
        floor = np.where(words > 0, floor, -10.0) - 3 - 3 * np.log1p(misfit)
        slack, growth = 5 + np.minimum(3.5 * np.log1p(misfit), 11), 0.6
        letters, phones = costs.lattice_letters, costs.lattice_phones
    is_short = (words <= 2) | ((words == 3) & (sure <= 1))
    sources = [hearing.draft, *filter(None, [hearing.lattice])]

    def queries(heard: Variants, cost: EditCosts) -> _Queries:
        rows = np.flatnonzero(heard.log_prob > LEAST_WEIGHT)
        span, length = heard.item[rows], heard.strings.lengths[rows]
        max_cost = _MATCH * length + slack[span] + growth * np.minimum(length, 9)
        hope = _HOPELESS - _MATCH * length - _LONG_LEEWAY * np.maximum(length - 9, 0)
        floors = floor[span] - heard.log_prob[rows], hope - heard.log_prob[rows]
        return _Queries(heard.strings.take(rows), span, *floors, max_cost, cost, is_short[span])

    return (
        queries(Variants.union([each.letters for each in sources]), letters),
        queries(Variants.union([each.phones for each in sources]), phones),
    )


def _look_up_in_tiers(
    catalogue: Catalogue, queries: tuple[_Queries, _Queries]
) -> tuple[Ints, Ints, Floats]:
    """Likely names may be far from what was heard, and the many others only near.

    A walk of the whole trie that allowed for both would visit most of it.
    """
    if len(catalogue.priors) <= _SMALL:
        return _look_up(catalogue, queries, wider=_WIDER)
    likely, priors = catalogue.likeliest(_LIKELY), catalogue.priors
    span, item, margin = _look_up(catalogue.index.subset(likely, priors), queries)
    near = _look_up(catalogue, queries, ceiling=float(priors[likely].min()))
    return np.append(span, near[0]), np.append(likely[item], near[1]), np.append(margin, near[2])


def _look_up(
    catalogue: Catalogue,
    queries: tuple[_Queries, _Queries],
    leeway: float = 0.0,
    wider: float = 0.0,
    ceiling: float | None = None,
) -> tuple[Ints, Ints, Floats]:
    columns = []
    for trie, lookup, asked in (
        (catalogue.letters, catalogue.index.letters, queries[0]),
        (catalogue.phones, catalogue.index.phones, queries[1]),
    ):
        floor = np.maximum(asked.floor, asked.hope - wider)
        max_cost = asked.max_cost + leeway
        if ceiling is not None:
            max_cost = np.where(asked.is_short, np.minimum(max_cost, ceiling - floor), -1)
        found = trie.shortlist(asked.strings, asked.costs, floor, max_cost, _KEPT, _BEAM)
        margin = trie.priors[found.row] - found.cost - asked.floor[found.query]
        columns.append((asked.span[found.query], lookup.item[found.row], margin))
    span, item, margin = map(np.concatenate, zip(*columns, strict=True))
    return span, item, margin


def _gather(found: Sequence[_Found]) -> tuple[Shortlist, Floats]:
    ids: dict[str, int] = {}
    parts, names, origins, priors = [], [], [], list[float]()
    for each in found:
        items, inverse = np.unique(each.item, return_inverse=True)
        numbers, fresh = [], []
        for item in items.tolist():
            number = ids.setdefault(key_of(each.names.written[item]), len(ids))
            if number == len(priors):
                fresh.append(item)
                origins.append(each.origin)
                priors.append(each.priors[item])
            elif each.origin != "unlisted":
                priors[number] = max(priors[number], each.priors[item])
            numbers.append(number)
        parts.append(each.names.take(np.array(fresh, np.int64)))
        names.append(np.array(numbers, np.int64)[inverse])
    span, margin = (np.concatenate([getattr(f, key) for f in found]) for key in ("span", "margin"))
    gathered = Names.concatenate(parts), origins, np.array(priors, np.float64)
    return Shortlist(*gathered, span, np.concatenate(names)), margin
