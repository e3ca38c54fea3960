"""ARPA files. They hold logs to base 10."""

import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.ngram.listing import Listing, from_listings
from onoma_kws.ngram.model import LOG_ZERO, NgramModel, with_markers

MAX_ORDER = 32
_LN10 = math.log(10)
_BATCH = 100_000
_SIZE = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,12})")

_Lines = Iterator[tuple[int, str]]


def write_arpa(model: NgramModel, path: Path) -> None:
    """Write an ARPA file.

    Args:
        model: for a `PackedTrigram`, its `unpacked()`.
        path: its suffix chooses the compression.
    """
    if odd := [word for word in model.words if word.split() != [word]]:
        raise OnomaError(f"an ARPA file cannot hold the word {odd[0]!r}")
    words = np.array(model.words, object)
    with atomic_text(path) as arpa:
        arpa.write("\\data\\\n")
        arpa.writelines(f"ngram {order}={size}\n" for order, size in enumerate(model.sizes, 1))
        for order in range(1, model.order + 1):
            arpa.write(f"\n\\{order}-grams:\n")
            span = model.nodes(order)
            line = "%.6f\t" + " ".join(["%s"] * order) + "\t%.6f" * (order < model.order) + "\n"
            for first in range(span.start, span.stop, _BATCH):
                nodes = np.arange(first, min(first + _BATCH, span.stop))
                log_probs = np.minimum(model.trie.log_prob[nodes] / _LN10, 0)
                columns = [log_probs, *words[model.ngrams(nodes, order).T]]
                if order < model.order:
                    columns.append(model.trie.backoff[nodes] / _LN10)
                rows = zip(*(column.tolist() for column in columns), strict=True)
                arpa.write("".join(map(line.__mod__, rows)))
        arpa.write("\n\\end\\\n")


def read_arpa(path: Path) -> NgramModel:
    """Read an ARPA file.

    Args:
        path: the file, which may be compressed.

    Returns:
        Its model, in natural logs. If it lacks <unk>, unknown words get a log10 probability of -99.
    """
    lines = ((number, line.strip()) for number, line in read_lines(path))
    if not any(line == "\\data\\" for _, line in lines):
        raise InputError(path, "not an ARPA file: it has no \\data\\ line")
    sizes: list[int] = []
    number, line = _next_line(path, lines)
    while (size := _SIZE.fullmatch(line)) and int(size[1]) == len(sizes) + 1:
        sizes.append(int(size[2]))
        number, line = _next_line(path, lines)
    if not 0 < len(sizes) <= MAX_ORDER:
        raise InputError(path, f"expected 'ngram N=COUNT' for 1 to {MAX_ORDER} orders", number)
    index: dict[str, int] = {}
    listings = []
    for order, count in enumerate(sizes, 1):
        if line != f"\\{order}-grams:":
            raise InputError(path, f"expected \\{order}-grams:, by the header's counts", number)
        listings.append(_read_order(path, lines, order, count, index))
        number, line = _next_line(path, lines)
    if line != "\\end\\":
        raise InputError(path, "expected \\end\\, by the header's counts", number)
    if "<UNK>" in index and "<unk>" not in index:
        index = {"<unk>" if word == "<UNK>" else word: each for word, each in index.items()}
    return from_listings(with_markers(list(index)), listings)


def _next_line(path: Path, lines: _Lines) -> tuple[int, str]:
    for each in lines:
        return each
    raise InputError(path, "cut short: it has no \\end\\ line")


def _read_order(
    path: Path, lines: _Lines, order: int, count: int, index: dict[str, int]
) -> Listing:
    ids, scores = array("i"), array("d")
    for _ in range(count):
        number, line = _next_line(path, lines)
        fields = list(filter(None, line.replace("\t", " ").split(" ")))  # words may hold U+00A0
        if not order < len(fields) <= order + 2:
            raise InputError(path, f"expected one of the header's {count} {order}-grams", number)
        if order == 1:
            index.setdefault(fields[1], len(index))
        try:
            ids.extend([index[word] for word in fields[1 : order + 1]])
            log_prob = float(fields[0])
            backoff = float(fields[-1]) if len(fields) > order + 1 else 0.0
        except KeyError as error:
            raise InputError(path, f"the word {error} is not among the 1-grams", number) from error
        except ValueError as error:
            raise InputError(path, f"expected a number ({error})", number) from error
        if not (log_prob < 1e-3 and backoff < 1e3):
            raise InputError(path, "not a log probability and a back-off weight", number)
        scores.extend((log_prob, backoff))
    natural = np.maximum(np.array(scores), LOG_ZERO / _LN10) * _LN10
    return Listing(np.array(ids).reshape(-1, order), natural[::2], natural[1::2])
