"""Joining the pronunciations of parts into those of whole names."""

import numpy as np

from onoma_kws.pronounce.dictionary import hash_rows
from onoma_kws.pronounce.pronunciations import Pronunciations
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, runs


def join_parts(
    parts: Pronunciations, num_parts: int, readings: Ragged, word: Ints, weight: Floats, count: int
) -> Pronunciations:
    """Each word's best pronunciations over its readings, which are rows of part indexes.

    `word` and `weight` belong to the readings, and `word` ascends.
    """
    reading, rows, score = _best_choices(parts, parts.first_rows(num_parts), readings, count)
    chosen = parts.phones.take(rows.values)
    phones, word = Ragged(chosen.values, chosen.offsets[rows.offsets]), word[reading]
    # Two readings of a word may sound the same.
    keys = hash_rows(phones.values, phones.offsets) + word.astype(np.uint64)
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    total = np.full(len(first), -np.inf)
    np.logaddexp.at(total, same, score + np.log(weight[reading]))
    leads = np.bincount(same, np.diff(reading, prepend=-1) > 0, len(first)) > 0
    # Each reading gets one pronunciation before any gets a second.
    kept = _best(word[first], total + 1e3 * leads, first, count)
    kept = kept[_best(word[first[kept]], total[kept], first[kept], count)]
    rows_kept, log_prob = first[kept], total[kept].astype(np.float32)
    return Pronunciations(phones.take(rows_kept), word[rows_kept].astype(np.int32), log_prob)


def _best_choices(
    parts: Pronunciations, first_row: Ints, readings: Ragged, count: int
) -> tuple[Ints, Ragged, Floats]:
    """The likeliest ways to choose a row for each part: their readings, rows and log weights."""
    reading, score = np.arange(len(readings)), np.zeros(len(readings))
    chosen, ended = np.zeros((len(readings), 0), np.int32), list[tuple[Ints, Ragged, Floats]]()
    while not ended or len(reading):
        place = readings.offsets[reading] + chosen.shape[1]
        done = place == readings.offsets[reading + 1]
        offsets = chosen.shape[1] * np.arange(done.sum() + 1)
        ended.append((reading[done], Ragged(chosen[done].ravel(), offsets), score[done]))
        part = readings.values[place[~done]]
        sizes = first_row[part + 1] - first_row[part]
        row, source = runs(first_row[part], sizes)[0], np.repeat(np.flatnonzero(~done), sizes)
        reading, score = reading[source], score[source] + parts.log_prob[row]
        best = _best(reading, score, source, count)
        reading, score = reading[best], score[best]
        chosen = np.column_stack([chosen[source[best]], row[best]])
    readings_ended, rows, scores = zip(*ended, strict=True)
    reading = np.concatenate(readings_ended)
    order = np.argsort(reading, kind="stable")
    return reading[order], Ragged.concatenate(rows).take(order), np.concatenate(scores)[order]


def _best(group: Ints, score: Floats, rank: Ints, count: int) -> Ints:
    """The indexes of each group's `count` best, group by group. The lower `rank` settles a tie."""
    order = np.lexsort((rank, -score, group))
    return order[np.arange(len(order)) - np.searchsorted(group[order], group[order]) < count]
