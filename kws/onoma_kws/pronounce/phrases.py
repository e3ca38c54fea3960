"""Joining the pronunciations of parts into those of whole names."""

import numpy as np

from onoma_kws.arrays import Floats, Ints, Ragged
from onoma_kws.kernels import kernel
from onoma_kws.pronounce.dictionary import hash_row
from onoma_kws.pronounce.pronunciations import Pronunciations


def join_parts(
    parts: Pronunciations, num_parts: int, readings: Ragged, word: Ints, weight: Floats, count: int
) -> Pronunciations:
    """Each word's best pronunciations over its readings, which are rows of part indexes.

    `word` and `weight` belong to the readings, and `word` ascends.
    """
    part_rows = (parts.first_rows(num_parts), parts.phones.values, parts.phones.offsets)
    first_readings = np.flatnonzero(np.diff(word, prepend=-1, append=-1))
    phones, offsets, first, log_prob = _join(
        *part_rows,
        parts.log_prob,
        readings.values,
        readings.offsets,
        np.log(weight),
        first_readings,
        count,
    )
    return Pronunciations(Ragged(phones, offsets), word[first].astype(np.int32), log_prob)


@kernel
def _best_choices(
    first_row: Ints, log_prob: Floats, reading: Ints, count: int
) -> tuple[Ints, Floats]:
    """The likeliest ways to choose a row for each part, and their log probabilities."""
    chosen, scores = np.zeros((1, len(reading)), np.int64), np.zeros(1)
    for place, part in enumerate(reading):
        first, size = first_row[part], first_row[part + 1] - first_row[part]
        totals = np.empty(len(scores) * size)
        for pair in range(len(totals)):
            totals[pair] = scores[pair // size] + log_prob[first + pair % size]
        best = _best_indexes(totals, count)
        longer = np.empty((len(best), len(reading)), np.int64)
        scores = np.empty(len(best))
        for rank, pair in enumerate(best):
            for before in range(place):
                longer[rank, before] = chosen[pair // size, before]
            longer[rank, place] = first + pair % size
            scores[rank] = totals[pair]
        chosen = longer
    return chosen, scores


@kernel
def _best_indexes(scores: Floats, count: int) -> Ints:
    left = scores.copy()
    best = np.empty(min(count, len(scores)), np.int64)
    for rank in range(len(best)):
        best[rank] = np.argmax(left)
        left[best[rank]] = -np.inf
    return best


@kernel
def _concatenate(phones: Ints, phone_at: Ints, rows: Ints) -> Ints:
    size = 0
    for row in rows:
        size += phone_at[row + 1] - phone_at[row]
    joined, size = np.empty(size, np.int32), 0
    for row in rows:
        for position in range(phone_at[row], phone_at[row + 1]):
            joined[size] = phones[position]
            size += 1
    return joined


@kernel
def _join(
    first_row: Ints,
    phones: Ints,
    phone_at: Ints,
    log_prob: Floats,
    parts: Ints,
    part_at: Ints,
    log_weight: Floats,
    first_readings: Ints,
    count: int,
) -> tuple[Ints, Ints, Ints, Floats]:
    out_phones, out_offsets = [np.int32(0)][:0], [0]
    out_first, out_log_prob = [0][:0], [np.float32(0)][:0]
    for word in range(len(first_readings) - 1):
        said, codes = [phones[:0].copy()][:0], [np.uint64(0)][:0]
        scores, leads = [0.0][:0], [0.0][:0]
        for reading in range(first_readings[word], first_readings[word + 1]):
            chosen, totals = _best_choices(
                first_row, log_prob, parts[part_at[reading] : part_at[reading + 1]], count
            )
            for rank in range(len(totals)):
                sounds = _concatenate(phones, phone_at, chosen[rank])
                code, score = hash_row(sounds), totals[rank] + log_weight[reading]
                if code not in codes:
                    said.append(sounds)
                    codes.append(code)
                    scores.append(-np.inf)
                    leads.append(0.0)
                same = codes.index(code)
                scores[same] = np.logaddexp(scores[same], score)
                if rank == 0:
                    leads[same] = 1e3  # every reading is heard before any is heard twice
        merged = np.array(scores)
        kept = _best_indexes(merged + np.array(leads), count)
        for rank in _best_indexes(merged[kept], count):
            for phone in said[kept[rank]]:
                out_phones.append(phone)
            out_offsets.append(len(out_phones))
            out_first.append(first_readings[word])
            out_log_prob.append(np.float32(merged[kept[rank]]))
    return np.array(out_phones), np.array(out_offsets), np.array(out_first), np.array(out_log_prob)
