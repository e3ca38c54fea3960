"""The files of NIST's keyword search evaluations: kwlist, kwslist, ECF and RTTM."""

import lzma
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from xopen import xopen

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.formats.fields import channel_number
from onoma_kws.keywords.record import (
    Detection,
    Excerpt,
    Keyword,
    KeywordList,
    KeywordResult,
    Lexeme,
)

_AUDIO_SUFFIX = re.compile(r"\.(sph|wav|flac|mp3|opus|ogg|m4a)$", re.IGNORECASE)
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_kwlist(path: Path) -> KeywordList:
    with _document(path, "kwlist", "kw") as (root, elements):
        keywords = [_keyword(element) for element in elements]
        _check_distinct(keyword.id for keyword in keywords)
        ignore_case = root.get("compareNormalize") == "lowercase"
        return KeywordList(keywords, root.get("language", ""), ignore_case)


def _keyword(element: Element) -> Keyword:
    text = " ".join(element.findtext("kwtext", "").split())
    if not text:
        raise ValueError(f"keyword {element.attrib['kwid']} has no <kwtext>")
    attributes = {
        each.findtext("name", "").strip(): each.findtext("value", "").strip()
        for each in element.iterfind("kwinfo/attr")
    }
    return Keyword(element.attrib["kwid"], text, attributes)


def write_kwlist(path: Path, keywords: KeywordList, ecf_name: str = "") -> None:
    root = Element("kwlist", ecf_filename=ecf_name, version="1", language=keywords.language)
    root.set("encoding", "UTF-8")
    root.set("compareNormalize", "lowercase" if keywords.ignore_case else "")
    for keyword in keywords.keywords:
        element = SubElement(root, "kw", kwid=keyword.id)
        SubElement(element, "kwtext").text = keyword.text
        if keyword.attributes:
            info = SubElement(element, "kwinfo")
            for name, value in keyword.attributes.items():
                attribute = SubElement(info, "attr")
                SubElement(attribute, "name").text = name
                SubElement(attribute, "value").text = value
    _write(path, root)


def read_kwslist(path: Path) -> list[KeywordResult]:
    with _document(path, "kwslist", "detected_kwlist") as (_, elements):
        results = [_result(element) for element in elements]
        _check_distinct(each.keyword for each in results)
        return results


def _result(element: Element) -> KeywordResult:
    unknown = element.get("oov_count", "NA")
    return KeywordResult(
        element.attrib["kwid"],
        [_detection(each.attrib) for each in element.iterfind("kw")],
        None if unknown == "NA" else int(unknown),
        _number(element.get("search_time", "0")),
    )


def _detection(fields: dict[str, str]) -> Detection:
    decision = fields["decision"].upper()
    if decision not in ("YES", "NO"):
        raise ValueError(f"a decision is YES or NO, not {fields['decision']!r}")
    start, end = _span(fields["tbeg"], fields["dur"])
    channel, score = channel_number(fields["channel"]), _number(fields["score"])
    return Detection(fields["file"], channel, start, end, score, decision == "YES")


def write_kwslist(
    path: Path, results: Iterable[KeywordResult], kwlist_name: str = "", language: str = ""
) -> None:
    """It is written as text, which is several times as fast as a tree for a million detections."""
    quoted = cache(_quoted)
    names = f"kwlist_filename={quoted(kwlist_name)} language={quoted(language)}"
    with atomic_text(path) as text:
        text.write(f'{_DECLARATION}\n<kwslist {names} system_id="onoma">\n')
        for each in results:
            count = "NA" if each.oov_count is None else each.oov_count
            text.write(f"  <detected_kwlist kwid={_quoted(each.keyword)} ")
            text.write(f'search_time="{each.seconds:.4f}" oov_count="{count}">\n')
            for found in each.detections:
                channel, start, seconds = _place(found).values()
                place = f'file={quoted(found.recording)} channel={quoted(channel)} tbeg="{start}"'
                verdict = (
                    f'score="{found.score:.6g}" decision="{"YES" if found.accepted else "NO"}"'
                )
                text.write(f'    <kw {place} dur="{seconds}" {verdict} />\n')
            text.write("  </detected_kwlist>\n")
        text.write("</kwslist>\n")


def _quoted(value: str) -> str:
    """An attribute's value, with its quotation marks."""
    element = ElementTree.tostring(Element("a", b=_NOT_XML.sub("\ufffd", value)), "unicode")
    return element.removeprefix("<a b=").removesuffix(" />")


def read_ecf(path: Path) -> list[Excerpt]:
    """A recording is named by its audio file, less the folders and the suffix."""
    with _document(path, "ecf", "excerpt") as (_, elements):
        return [
            Excerpt(
                _AUDIO_SUFFIX.sub("", each.attrib["audio_filename"].rpartition("/")[2]),
                channel_number(each.attrib["channel"]),
                *_span(each.attrib["tbeg"], each.attrib["dur"]),
                each.attrib["source_type"].lower(),
            )
            for each in elements
        ]


def write_ecf(path: Path, excerpts: Sequence[Excerpt], language: str = "") -> None:
    duration = sum(each.end - each.start for each in excerpts)
    root = Element("ecf", source_signal_duration=f"{duration:.3f}", version="1", language=language)
    for each in excerpts:
        fields = {"audio_filename": f"{each.recording}.wav"} | _place(each)
        SubElement(root, "excerpt", fields, source_type=each.source)
    _write(path, root)


def read_rttm(path: Path) -> list[Lexeme]:
    """The words of an RTTM file. Its other kinds of line are passed over."""
    lexemes = []
    for number, line in read_lines(path):
        fields = line.partition(";;")[0].split()
        try:
            if fields and len(fields) not in (9, 10):
                raise ValueError(f"an RTTM line has 9 or 10 fields, not {len(fields)}")
            if fields and fields[0].upper() == "LEXEME":
                _, recording, channel, start, duration, word, kind, speaker, *_ = fields
                place = recording, channel_number(channel), *_span(start, duration)
                lexemes.append(Lexeme(*place, word, kind.lower(), speaker))
        except ValueError as error:
            raise InputError(path, str(error), number) from error
    return lexemes


def write_rttm(path: Path, lexemes: Iterable[Lexeme]) -> None:
    with atomic_text(path) as text:
        for each in lexemes:
            fields = each.recording, *_place(each).values(), each.word, each.kind, each.speaker
            print("LEXEME", *fields, "<NA>", file=text)


def _place(item: Detection | Excerpt | Lexeme) -> dict[str, str]:
    try:
        channel = channel_number(item.channel)
    except ValueError as error:
        raise OnomaError(f"recording {item.recording}: {error}") from error
    start, end = round(item.start, 3), round(item.end, 3)
    return {"channel": channel, "tbeg": f"{start:.3f}", "dur": f"{end - start:.3f}"}


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is not a number")
    return number


def _span(start: str, duration: str) -> tuple[float, float]:
    if _number(duration) < 0:
        raise ValueError(f"the duration {duration} is negative")
    return _number(start), round(_number(start) + _number(duration), 4)


def _check_distinct(ids: Iterable[str]) -> None:
    for keyword, count in Counter(ids).items():
        if count > 1:
            raise ValueError(f"the keyword id {keyword} is used {count} times")


@contextmanager
def _document(path: Path, kind: str, child: str) -> Iterator[tuple[Element, Iterator[Element]]]:
    """Give a file's root and stream its children. Entities are refused, so none is expanded."""
    try:
        with xopen(path, "rb", threads=0) as stream:
            events = iterparse(stream, events=("start", "end"))
            _, root = next(events)
            if root.tag != kind:
                raise ValueError(f"expected <{kind}> but found <{root.tag}>")
            yield root, _children(events, root, child)
    except KeyError as error:
        raise InputError(path, f"an element lacks the attribute {error}") from error
    except DefusedXmlException as error:
        raise InputError(path, "XML entities are not allowed; write their text out") from error
    except ElementTree.ParseError as error:
        raise InputError(path, f"not well-formed XML ({error})") from error
    except (ValueError, LookupError, OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(path, getattr(error, "strerror", None) or str(error)) from error


def _children(events: Iterator[tuple[str, Element]], root: Element, tag: str) -> Iterator[Element]:
    for event, element in events:
        if event == "end" and element.tag == tag:
            yield element
            del root[:]


def _write(path: Path, root: Element) -> None:
    ElementTree.indent(root)
    xml = ElementTree.tostring(root, encoding="unicode")
    with atomic_text(path) as text:
        print(_DECLARATION, file=text)
        print(_NOT_XML.sub("\ufffd", xml), file=text)
