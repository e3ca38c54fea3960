"""B-WER and U-WER: the error rates on an utterance's listed words, and on its other words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

SUBSTITUTION, GAP = 4, 3  # the benchmark's costs, which are sclite's


def scored_words(text: str) -> list[str]:
    """Return the words in lower case, with no punctuation but their apostrophes."""
    return re.findall(r"\w[\w']*", text.lower().replace("’", "'"))


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[str, str]]:
    """Return pairs of words, with "" for a gap. Ties go to a pair, then to an insertion."""
    # A cell holds its cost and its path, as nested (pair, earlier path) tuples.
    row = [(0, ())]
    for word in hypothesis:
        row.append((row[-1][0] + GAP, (("", word), row[-1][1])))
    for said in reference:
        above, row = row, [(row[0][0] + GAP, ((said, ""), row[0][1]))]
        for place, word in enumerate(hypothesis):
            steps = (
                (above[place], SUBSTITUTION * (said != word), (said, word)),
                (row[place], GAP, ("", word)),
                (above[place + 1], GAP, (said, "")),
            )
            (cost, path), added, pair = min(steps, key=lambda step: step[0][0] + step[1])
            row.append((cost + added, (pair, path)))
    pairs, path = [], row[-1][1]
    while path:
        pair, path = path
        pairs.append(pair)
    return pairs[::-1]


def count_errors(reference: str, before: str, after: str, names: Iterable[str]) -> Counter:
    """Count the words and errors of `after`, and the words that it fixed and broke in `before`."""
    said, listed = scored_words(reference), set(scored_words(" ".join(names)))
    counts, pairs = Counter(), align(said, scored_words(after))
    for word, written in pairs:
        kind = "b" if (word or written) in listed else "u"
        counts[f"{kind}_words"] += bool(word)
        counts[f"{kind}_errors"] += word != written
    if after != before:
        old, new = (
            [word == written for word, written in each if word]
            for each in (align(said, scored_words(before)), pairs)
        )
        counts["fixed"] = sum(now and not was for was, now in zip(old, new, strict=True))
        counts["broken"] = sum(was and not now for was, now in zip(old, new, strict=True))
    return counts


def error_rates(counts: Counter) -> dict[str, float]:
    """Return the three rates in percent, and the words fixed and broken."""

    def rate(kinds: str) -> float:
        errors, words = (sum(counts[f"{k}_{each}"] for k in kinds) for each in ("errors", "words"))
        return round(100 * errors / max(words, 1), 2)

    rates = {"b_wer": rate("b"), "u_wer": rate("u"), "wer": rate("bu")}
    return rates | {"fixed": counts["fixed"], "broken": counts["broken"]}
