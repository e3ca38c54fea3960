"""Lists of phrases for decoders that bias their search."""

from collections.abc import Iterable, Iterator

from onoma.export.speller import Speller
from onoma.names.lists import ListedName


def phrase_lines(names: Iterable[ListedName], speller: Speller) -> list[str]:
    """A phrase a line, as sherpa-onnx, icefall and NeMo's boosting tree all take them."""
    return list(dict.fromkeys(filter(None, (speller.phrase(name.written) for name in names))))


def spotter_lines(names: Iterable[ListedName], speller: Speller) -> Iterator[str]:
    """For NeMo's CTC word spotter: what to write, then each spelling, joined by underscores."""
    for name in names:
        forms = (speller.phrase(form) for form in (name.written, *name.aliases))
        if spellings := list(dict.fromkeys(filter(None, forms))):
            yield "_".join([name.written.replace("_", " "), *spellings])
