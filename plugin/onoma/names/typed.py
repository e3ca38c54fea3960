"""Lists as people type them: with bullets, numbers, titles, weights and commas."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from onoma.corpus.spreadsheets import Line, split_line
from onoma_kws.errors import InputError

NUMBER = re.compile(r"(?!0\d\d$)[-+]?[.,]?\d[\d.,%\s]*(e[-+]?\d+)?", re.I)  # not 40,000's end
# What follows a comma and is still the same name.
SUFFIXES = frozenset(
    "inc incorporated corp co ltd limited llc llp lp plc pbc na nv sa sas spa ag gmbh bv "  # noqa: SIM905
    "jr sr ii iii iv phd md esq cpa cfa dc".split()
)
_LONGEST_ITEM = 1000  # characters; a longer line is refused later, as too long a name
_BULLET = re.compile(
    r"\s*(?:[-*+>–—]\s+(?:\[[ xX]\]\s+)?|o\t|[-–](?=[^\W\d_])"
    r"|[•·‣⁃∙●○◦▪▫■□►▸➢➤→✓✔☐☑・\uf0a7\uf0b7]\s*)"
)
_COUNTER = re.compile(
    r"\s*(?:[(\[#]?(\d{1,7})(?:(?:\.\d+)*[.):\]]\s*|\s*[,;]\s*|\s+[-–]\s+|\s+)"
    r"|\(?([a-zA-Z]|[ivx]+)\)\s+|([a-z]|[ivx]+|[IVX]+)\.\s+)(?=\D|\d+[^\W\d]|\d+ \D)"
)
_MARKED_COUNTER = re.compile(r"\s*\(?\w+[.)]\s")
_TITLE = re.compile(r"\b(names|(hot|key) ?words|terms|list|glossary|vocabulary)\b", re.I)
_WEIGHTED = re.compile(r"[,;:\t] ?\"?\d")
_SECTION = re.compile(r"\s*(#{2,6} .*|\[[^\]]*\]|.*:\**|[-=_*]{3,})[\s,;]*")
_MARKUP = re.compile(r"\*\*(.+?)\*\*|`([^`]+)`|\[([^\]]+)\]\(\S+\)|\s#\s.*|[,;\s]+$")
# sherpa-onnx: PIECES :boost #threshold @WRITTEN_FORM. John 3:16 and Space: 1999 are names.
_BOOST = re.compile(r"(?:(?<!\d)| ) *[:=] ?(?!(?:19|20)\d\d\b)([-+]?\d*[.,]?\d+)(?= [#@]|$)")
_SPOTTER_FIELDS = re.compile(r" #\d*\.\d+| @(\S+)$")
_SEVERAL = re.compile(r", ?(?![\d ])|[;|\t]| [-–—=] |: |[-=]>|→| \(")
_LAST_NUMBER = re.compile(r"(.+) (100|\d\d?(?:\.\d+)?)")
_CONJUNCTION = re.compile(r" (and|&) ", re.I)


def is_suffix(text: str) -> bool:
    """Whether text after a comma belongs to the name before it: Inc., Jr."""
    return text.replace(".", "").strip().lower() in SUFFIXES


def strip_layout(lines: Iterable[Line], sample: Sequence[Line], left: list[Line]) -> Iterator[Line]:
    """Yield the items without bullets and numbers, and add titles and headings to `left`.

    Args:
        lines: all the lines, those of the sample included.
        sample: the first lines, which tell whether a leading number counts items.
    """
    is_counted = _is_counted([text for _, text in sample])
    titles = _titles(sample, is_counted)
    for number, text in lines:
        if text[0].isalpha() and text[-1].isalnum() and not is_counted and text[1:2] != "\t":
            marker, is_heading = None, False
        else:
            marker = _marker(text, is_counted)
            is_heading = not marker and bool(_SECTION.fullmatch(text))
        if is_heading or number in titles:
            left.append((number, text.strip()))
        elif item := text[marker.end() :] if marker else text:
            yield number, item


def _marker(text: str, is_counted: bool) -> re.Match[str] | None:
    return _BULLET.match(text) or (_COUNTER.match(text) if is_counted else None)


def _is_counted(texts: Sequence[str]) -> bool:
    """Whether the lines' leading numbers count up, unlike those of 50 Cent and 1. FC Köln."""
    found = [match for text in texts if (match := _COUNTER.match(text))]
    labels = [match[match.lastindex or 0] for match in found]
    values = [int(label) if label.isdecimal() else ord(label[-1]) for label in labels]
    steps = sum(after == before + 1 for before, after in pairwise(values))
    if not found or (labels[0].isupper() and "." in found[0][0] and "II" not in labels):
        return False  # V. Putin
    if found[0][0].strip().isdecimal() and values[0] > 1:
        return False
    if steps and 2 * steps >= len(values) - 1 and 2 * len(found) >= len(texts):
        return True
    return len(found) == len(texts) and all(map(_MARKED_COUNTER.match, texts))


def _titles(sample: Sequence[Line], is_counted: bool) -> set[int]:
    """Return the numbers of the lines that are titles: above bullets, or set off from the rest."""
    marked = [bool(_marker(text, is_counted)) for _, text in sample]
    if 2 * sum(marked) > len(marked):
        heads = zip(sample, marked, marked[1:], strict=False)
        above = {number for number, _ in sample[: marked.index(True)]}
        return above | {number for (number, _), own, following in heads if following and not own}
    weighted = [bool(_WEIGHTED.search(text)) for _, text in sample]
    bare = weighted.index(True) if any(weighted) else 0
    gaps = sample[bare][0] - sample[bare - 1][0] > 1 if bare else False
    if (
        0 < bare < len(sample) - 1
        and all(weighted[bare:])
        and (gaps or not sample[bare - 1][1].strip(",;\t"))
    ):
        return {number for number, text in sample[:bare] if text.strip(",;\t")}
    if len(sample) > 1 and _TITLE.search(sample[0][1]):
        (first, title), (second, text) = sample[:2]
        is_set_off = second > first + 1 or not any(map(str.isalnum, text))
        if is_set_off or re.match(r"(names|list) (of|for|to|in|from) ", title, re.I):
            return {first}
    return set()


def split_item(text: str) -> list[str]:
    """Return the name on a line, and its weight if it has one."""
    if text.replace(" ", "").isalpha():
        return [text]
    text = text.strip()
    if text.startswith("# ") or len(text) > _LONGEST_ITEM:
        return [text]
    text = _MARKUP.sub(lambda found: found[found.lastindex] if found.lastindex else "", text)
    boost = _BOOST.search(text)
    name = text[: boost.start()] + text[boost.end() :] if boost else text
    if boost or "▁" in name:
        written = next(filter(None, _SPOTTER_FIELDS.findall(name)), "").replace("_", " ")
        name = written or _SPOTTER_FIELDS.sub("", name)
        name = name.replace(" ", "").replace("▁", " ") if "▁" in name else name
    if quoted := re.fullmatch(r""""((?:[^"]|"")*)"|'(.*)'|“([^“]*)”""", name.strip()):
        name = quoted[quoted.lastindex or 0].replace('""', '"')
    return [name, boost[1]] if boost else [name]


def split_enumeration(text: str) -> list[str]:
    """Return the names of a list that is all on one line; the line itself if that is unsure."""
    items = re.sub(r"^[^\W\d]+(?: \w+)*: (?=\D)", "", text)  # Hotwords: Sall, Xi, Saied
    for separator in "\t;|,":
        names: list[str] = []
        for cell in filter(None, map(str.strip, split_line(items, separator))):
            if names and is_suffix(cell.partition(":")[0]):
                names[-1] += f"{separator} {cell}"
            else:
                names.append(cell)
        if len(names) > 1 + (separator == ",") and not any(map(NUMBER.fullmatch, names)):
            if separator == "," and _CONJUNCTION.search(names[-1]):  # Crosby, Stills, Nash & Young
                break
            last = re.sub(r"^(and|&) ", "", names.pop())
            return [
                *names,
                last if is_suffix(last.split()[-1]) else re.sub(r"(?<=\w\w)\.$", "", last),
            ]
    return [text]


def is_enumeration(name: str) -> bool:
    """Whether a line among single names holds three or more."""
    return name.count(",") > 1 and "&" not in name and not is_suffix(name.rpartition(",")[2])


def check_one_name_each(path: Path, names: Sequence[Line]) -> None:
    """Refuse a list in which most of the first rows hold more than a name, or one turned round."""
    marked = [
        (line, name, mark) for line, name in names if (mark := _dividing_mark(name[:_LONGEST_ITEM]))
    ]
    is_alone = len(names) == len(marked) == 1 and marked[0][2] == ","
    if is_alone or (len(marked) > 1 and 2 * len(marked) >= len(names)):
        line, name, mark = marked[0]
        cause = (
            f"{name[:60]!r} may be one name, several, or Last, First. Write one name a line, or "
            'add a header: "Last, First" turns them round, and "phrase" keeps them as they are'
            if mark == ","
            else f"{name[:60]!r} seems to hold more than a name. Write one name a line, use "
            'columns under a header, or add the header "phrase" to keep the lines as they are'
        )
        raise InputError(path, cause, line)
    ends = [found for _, name in names if (found := _LAST_NUMBER.fullmatch(name))]
    if len({end[1] for end in ends}) == len(names) > 1 and (
        len({end[2] for end in ends}) < len(ends)  # weights repeat
        or all("." in end[2] or " " in end[1] for end in ends)
        or len(ends) > 5
    ):
        stem, number = ends[0].groups()
        cause = f'is {number} a weight? Write "{stem} :{number}", or add the header "phrase"'
        raise InputError(path, cause, names[0][0])


def _dividing_mark(name: str) -> str:
    head, _, tail = name.rpartition(",")
    if head and is_suffix(tail):
        return _dividing_mark(head)
    if name.count(",") == 1 and " & " in tail:  # Earth, Wind & Fire
        return ""
    found = _SEVERAL.search(name)
    return found[0].strip(" ") if found else ""
