"""The evidence for each shortlisted name. Scores are natural logs; docs/method.md lists them."""

import numpy as np

from onoma.recovery.catalogue.knowledge import Knowledge
from onoma.recovery.catalogue.known import POSSESSIVE, key_of
from onoma.recovery.catalogue.letters import spellings_of
from onoma.recovery.search.findings import Candidate
from onoma.recovery.search.hearing import Hearing, hear_words
from onoma.recovery.search.passage import Passage
from onoma.recovery.search.shortlisting import Costs, Shortlist
from onoma_kws.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.search.ctc import IMPOSSIBLE, letters_of
from onoma_kws.search import matching
from onoma_kws.search.variants import code_points, join
from onoma_kws.spelling import lower


def pair_scores(*arguments):
    return np.nan_to_num(matching.pair_scores(*arguments), nan=-100.0)


_RIVAL_LM_WEIGHT = 0.5
_CHANCE = 2.8  # the cost of a symbol heard out of nowhere


def measure(
    passage: Passage,
    hearing: Hearing,
    listed: Shortlist,
    knowledge: Knowledge,
    costs: Costs,
    first_segment: int,
) -> tuple[list[Candidate], dict[str, Floats]]:
    spans, span = hearing.spans, listed.span
    first, stop = spans.first[span], spans.stop[span]
    evidence = {key: column[listed.name] for key, column in _of_names(listed, knowledge).items()}
    evidence |= {key: column[span] for key, column in _of_spans(passage, hearing).items()}
    evidence |= _of_sound(hearing, listed, costs)
    evidence["extra_letters"] = evidence["name_letters"] - evidence["heard_letters"]
    evidence["pace"] = np.log((evidence["room"] + 0.05) / evidence["length_phones"])
    if passage.has_posteriors:
        rivals, possessive, acoustic = _of_posteriors(passage, hearing, listed, knowledge)
        evidence |= acoustic
    else:
        heard = [passage.words[low:high] for low, high in zip(first, stop, strict=True)]
        rivals = [" ".join(words) for words in heard]
        possessive = np.array([rival.endswith(POSSESSIVE) for rival in rivals], bool)
        nothing = np.zeros(len(span))
        evidence |= dict.fromkeys(("ctc", "ctc_over_rival", "best_ctc", "pieces"), nothing)
        evidence["rival_log_prob"] = evidence["heard_log_prob"]
    evidence |= _of_rivals(
        rivals, hearing, listed, knowledge, costs, evidence, passage.has_posteriors
    )
    evidence["ctc_each"] = 8 * evidence["ctc"] / evidence["name_letters"]
    evidence["has_posteriors"] = np.full(len(span), float(passage.has_posteriors))

    utterance = spans.utterance[span]
    offset = passage.first_word[utterance]
    places = (
        first_segment + utterance,
        first - offset,
        stop - offset,
        spans.start[span],
        spans.end[span],
    )
    written = [listed.names.written[name] for name in listed.name.tolist()]
    endings = [
        POSSESSIVE if has and not lower(name).endswith(POSSESSIVE) else ""
        for name, has in zip(written, possessive.tolist(), strict=True)
    ]
    origins = [listed.origin[name] for name in listed.name.tolist()]
    columns = (*(column.tolist() for column in places), written, endings, origins, rivals)
    # Rounded, so that stored findings are small and decide exactly as fresh ones do.
    return list(map(Candidate, *columns)), {
        key: np.round(np.asarray(column, np.float64), 3) for key, column in evidence.items()
    }


def _of_names(listed: Shortlist, knowledge: Knowledge) -> dict[str, Floats]:
    names, pronouncer = listed.names, knowledge.pronouncer
    keys = [key_of(written) for written in names.written]
    count, capitalised = np.zeros(len(keys)), np.ones(len(keys))
    if knowledge.trained is not None:
        count, capitalised = knowledge.trained.statistics(keys)
    letters = np.array([len(key) for key in keys], np.float64)
    unlisted = np.array([origin == "unlisted" for origin in listed.origin], bool)
    like_a_word = np.zeros(len(keys))
    spelt = [key for key, flag in zip(keys, unlisted, strict=True) if flag]
    like_a_word[unlisted] = pronouncer.spelling_log_probs(spelt) + _CHANCE * letters[unlisted]
    return {
        "unlisted": unlisted.astype(np.float64),
        "prior": listed.prior,
        "corpus_count": np.log1p(count),
        "capitalised": capitalised,
        "name_letters": letters,
        "name_words": np.array([key.count(" ") + 1.0 for key in keys]),
        "in_dictionary": pronouncer.knows(keys).astype(np.float64),
        "like_a_word": like_a_word,
    }


def _of_spans(passage: Passage, hearing: Hearing) -> dict[str, Floats]:
    spans = hearing.spans
    first, stop, is_gap = spans.first, spans.stop, spans.first == spans.stop
    opens = first == passage.first_word[spans.utterance]
    closes = stop == passage.first_word[spans.utterance + 1]
    log_prob, misfit = np.append(hearing.log_prob, 0), np.maximum(hearing.misfit, 0)
    low, high = passage.room(first, stop, spans.utterance)
    return {
        "heard_words": (stop - first).astype(np.float64),
        "heard_letters": spans.total(passage.letters),
        "heard_log_prob": spans.total(hearing.log_prob),
        "commonest_edge": np.where(is_gap, 0, np.maximum(log_prob[first], log_prob[stop - 1])),
        "unknown_words": spans.total(passage.is_unknown),
        "doubt": spans.total(-np.log(np.maximum(passage.confidence, 0.01))),
        "misfit": np.log1p(spans.total(misfit)),
        "misfit_before": np.log1p(np.where(opens, 0, np.append(misfit, 0)[first - 1])),
        "misfit_after": np.log1p(np.where(closes, 0, np.append(misfit, 0)[stop])),
        "seconds": spans.end - spans.start,
        "room": np.clip(high - low, 0, 3),
        "word_before": np.where(opens, 0, hearing.before_name[first - 1]),
        "word_after": np.where(closes, 0, np.append(hearing.after_name, 0)[stop]),
    }


def _of_sound(hearing: Hearing, listed: Shortlist, costs: Costs) -> dict[str, Floats]:
    evidence = {}
    for kind in ("letters", "phones"):
        said = getattr(listed.names, kind)
        length = np.append(said.strings.lengths, 1)[said.first_row[listed.name]]
        evidence[f"length_{kind}"] = length.astype(np.float64)
        for source, other, table in (
            (hearing.draft, hearing.lattice, kind),
            (hearing.lattice, hearing.draft, f"lattice_{kind}"),
        ):
            # Where one source heard nothing, the other speaks for it.
            heard = getattr(source or other, kind).or_else(getattr(other or source, kind))
            scores = pair_scores(said, listed.name, heard, listed.span, getattr(costs, table))
            evidence[table], evidence[f"{table}_each"] = scores, scores / length
    return evidence


def _of_rivals(
    rivals: list[str],
    hearing: Hearing,
    listed: Shortlist,
    knowledge: Knowledge,
    costs: Costs,
    evidence: dict[str, Floats],
    has_posteriors: bool,
) -> dict[str, Floats]:
    """How much better the name explains the sound than the vocabulary does."""
    if not has_posteriors:
        return dict.fromkeys(("letters_over_rival", "phones_over_rival"), np.zeros(len(rivals)))
    spans, sample, inverse = np.unique(listed.span, return_index=True, return_inverse=True)
    said = hear_words([rivals[row].split() for row in sample.tolist()], knowledge.pronouncer)
    gains = {}
    for kind in ("letters", "phones"):
        pairs = getattr(said, kind), np.arange(len(spans)), getattr(hearing.draft, kind), spans
        gains[f"{kind}_over_rival"] = np.clip(
            evidence[kind] - pair_scores(*pairs, getattr(costs, kind))[inverse], -30, 30
        )
    return gains


def _of_posteriors(
    passage: Passage, hearing: Hearing, listed: Shortlist, knowledge: Knowledge
) -> tuple[list[str], Bools, dict[str, Floats]]:
    spans, span = hearing.spans, listed.span
    spellings = listed.names.spellings.take(listed.name)
    pair, count = spellings.item, len(spellings.strings)
    pieces = Ragged.concatenate([spellings.strings, code_points([POSSESSIVE])])
    with_ending = np.stack([np.arange(count), np.full(count, count)], axis=1).ravel()
    variants = spellings.strings, join(pieces, Ragged(with_ending, 2 * np.arange(count + 1)))
    scores = np.full((2, len(span)), IMPOSSIBLE)
    for row, strings in zip(scores, variants, strict=True):
        np.maximum.at(
            row, pair, passage.ctc(spans.first[span[pair]], spans.stop[span[pair]], strings)
        )
    ctc = scores.max(axis=0)

    used, inverse = np.unique(span, return_inverse=True)
    first, stop = spans.first[used], spans.stop[used]
    rivals, rival_ctc, rival_log_prob = _rivals(passage, first, stop, knowledge)
    drafted = ["".join(passage.words[low:high]) for low, high in zip(first, stop, strict=True)]
    best = np.maximum(passage.ctc(first, stop, spellings_of(drafted)), rival_ctc)
    best = np.maximum(best, hearing.best_ctc[used])[inverse]
    acoustic = {
        "ctc": np.minimum(ctc - best, 0),
        "ctc_over_rival": ctc - rival_ctc[inverse],
        "best_ctc": best,
        # A model of word pieces has learnt to spell; one of letters writes by ear.
        "pieces": np.full(len(span), float(letters_of(passage.posteriors[0].tokens).longest > 1)),
        "rival_log_prob": rival_log_prob[inverse],
    }
    return [rivals[index] for index in inverse.tolist()], scores[1] > scores[0], acoustic


def _rivals(
    passage: Passage, first: Ints, stop: Ints, knowledge: Knowledge
) -> tuple[list[str], Floats, Floats]:
    """For each span the better of its stand-ins and the first pass's words at that time."""
    known = [each.word for draft in passage.drafts for each in draft.known]
    options = [known[low:high] for low, high in zip(first.tolist(), stop.tolist(), strict=True)]
    utterance = passage.utterance[first]
    room = passage.room(first, stop, utterance)
    for index, (number, low, high) in enumerate(zip(utterance, *room, strict=True)):
        draft = passage.drafts[number]
        if draft.first_pass is draft.words:
            options.append(options[index])
        else:
            inside = (w for w in draft.first_pass if low <= (w.start + w.end) / 2 < high)
            options.append([lower(each.word) for each in inside])
    texts = [" ".join(words) for words in options]
    ctc = passage.ctc(np.tile(first, 2), np.tile(stop, 2), spellings_of(texts))
    owner = np.repeat(np.arange(len(options)), [len(words) for words in options])
    by_word = knowledge.known.statistics([word for words in options for word in words])[:, 0]
    log_prob = np.bincount(owner, by_word, len(options))
    better = (ctc + _RIVAL_LM_WEIGHT * log_prob).reshape(2, -1).argmax(axis=0)
    chosen = better * len(first) + np.arange(len(first))
    return [texts[index] for index in chosen.tolist()], ctc[chosen], log_prob[chosen]
