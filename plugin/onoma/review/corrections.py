"""An editor's verdicts: obeyed in the documents that they are about, and remembered for others."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from onoma.corpus.lexical import is_common_word
from onoma.names.lists import ListedName
from onoma.recovery.candidates.words import Word, split_words
from onoma.recovery.engine import Engine, Hints, timed
from onoma.recovery.hits.edits import RESCORED
from onoma.recovery.options import Sources
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.listed import MAX_WORDS
from onoma.recovery.priors.vocabulary import RARE
from onoma.recovery.results import Hit, RecoveredDocument, RecoveredSegment
from onoma.review.changes import RIGHT, WRONG, Change, document_id, place_id, read_changes
from onoma_kws.languages.spelling import POSSESSIVE, key_of, lower, stem
from onoma_kws.transcripts.edits import apply_edits
from onoma_kws.utterance import Edit, Token

EDITOR, REMEMBERED = "editor", "corrected before"  # the reasons of edits
_SAID_AGAIN = 0.05  # the odds that a later story says a name that was corrected, as in a long list
_NEAR = 2.0  # seconds from the start that an added row gives
_CONTEXT = 5  # words on each side


@dataclass(frozen=True)
class Memory:
    """What marked rows teach about other recordings. Words are held as their `key_of`."""

    names: Sequence[Keywords] = ()
    refused: frozenset[tuple[str, str]] = frozenset()  # old words, and a name never put there
    aliases: Mapping[str, str] = field(default_factory=dict)  # old words, and what they always are

    @staticmethod
    def from_changes(changes: Iterable[Change], engine: Engine) -> "Memory":
        """Where two rows disagree, the later one holds."""
        language = engine.pronouncer.language

        def is_ordinary(text: str) -> bool:
            return all(
                engine.vocabulary.log_prob(word) > RARE or is_common_word(word, language)
                for word in lower(text).replace("-", " ").split()
            )

        refused, right = set[tuple[str, str]](), defaultdict[str, dict[str, str]](dict)
        names: dict[str, str] = {}
        for each in (each for each in changes if each.verdict):
            for old, new in _pairs(each.old, each.replaced or "", language):
                refused.add((key_of(old), key_of(new)))
            pairs = _pairs(each.old, each.new, language)
            for old, new in pairs:
                if each.verdict == WRONG:
                    refused.add((key_of(old), key_of(new)))
                    right[key_of(old)].pop(key_of(new), None)
                    continue
                refused.discard((key_of(old), key_of(new)))
                if not is_ordinary(old):
                    right[key_of(old)][key_of(new)] = new
            name = pairs[0][1] if pairs and each.verdict == RIGHT else ""
            if name and not (name.islower() and is_ordinary(name)):
                names[key_of(name)] = name
                if is_ordinary(name):  # hens still peck
                    refused.add((key_of(name), key_of(name)))
        aliases = {
            old: name
            for old, news in right.items()
            for key, name in news.items()
            if len(news) == 1 and (old, key) not in refused and (old == key or old not in names)
        }
        sounds = defaultdict(list)
        for old, name in aliases.items():
            sounds[key_of(name)].append(old)
        listed = [ListedName(name, aliases=tuple(sounds[key])) for key, name in names.items()]
        refused |= {(old + POSSESSIVE, new + POSSESSIVE) for old, new in refused}
        keywords = [engine.keywords(listed, _SAID_AGAIN)] if listed else []
        return Memory(keywords, frozenset(refused), aliases)

    def sparing(self, lists: Sequence[Keywords]) -> "Memory":
        """Return it with those aliases refused that are now listed as names themselves."""
        names = (key_of(name) for each in lists for name in each.written) if self.aliases else ()
        listed = self.aliases.keys() & names
        aliases = {old: new for old, new in self.aliases.items() if old not in listed}
        refused = self.refused | {(old, key_of(self.aliases[old])) for old in listed}
        return Memory(self.names, refused, aliases)


class Corrections:
    """The rows of some files. A file teaches nothing to a document that it has rows for."""

    def __init__(self, files: Sequence[Sequence[Change]], engine: Engine) -> None:
        self._files, self._engine = files, engine
        self._memories: dict[frozenset[int], Memory] = {}  # by the files left out
        self._rows = defaultdict[str, list[tuple[int, Change]]](list)  # by `document_id`
        for number, changes in enumerate(files):
            for each in changes:
                key = each.place.partition("-")[0] or document_id(each.document)
                self._rows[key].append((number, each))

    @staticmethod
    def read(sources: Sources, engine: Engine) -> "Corrections":
        files = [read_changes(path, sources.encoding) for path in sources.corrections]
        return Corrections(files, engine)

    def review(
        self, document: str, words: Iterable[str], lists: Sequence[Keywords] = ()
    ) -> "Review":
        """Return what bears on a document. Its first-pass `words` are read only if it has rows."""
        rows = self._rows.get(document_id(document), [])
        said = list(words) if rows else []
        places: dict[str, Change] = {}
        own, added, strays = set(), [], []
        for number, each in rows:
            if not each.place:
                added.append(each)
            elif each.place == place_id(document, said, *each.span):
                own.add(number)
                if each.verdict or not places.get(each.place, each).verdict:
                    places[each.place] = each
            elif each.verdict:
                strays.append(f"{each.source}: {document} now has other words; only remembered")
        if (left_out := frozenset(own)) not in self._memories:
            others = (c for n, changes in enumerate(self._files) if n not in own for c in changes)
            self._memories[left_out] = Memory.from_changes(others, self._engine)
        memory = self._memories[left_out].sparing([*lists, *self._engine.lists.keywords(document)])
        language = self._engine.pronouncer.language
        return Review(list(places.values()), added, memory, language, strays)


@dataclass(frozen=True)
class Review:
    """The corrections, as they bear on one document."""

    rows: Sequence[Change]  # of its places
    added: Sequence[Change]  # rows that name it, and have no id
    memory: Memory
    language: str
    strays: Sequence[str] = ()  # a line for each marked row that names it, but fits no place

    def added_to(self, hints: Hints) -> Hints:
        return replace(hints, names=[*hints.names, *self.memory.names], refused=self.memory.refused)

    def apply(self, recovered: RecoveredDocument) -> RecoveredDocument:
        """Return the document with the editor's edits in the place of any that they overlap."""
        if not (self.rows or self.added or self.memory.aliases or self.memory.refused):
            return recovered
        segments, hits, pinned = [], list(recovered.hits), self._pinned(recovered)
        for segment in recovered.segments:
            tokens, edits = _tokens(segment), list[Edit]()
            own = (each for each in segment.edits if not self._is_refused(each))
            for edit in [*pinned[segment.segment.id], *self._aliased(segment), *own]:
                edits += [edit] * (not any(_overlap(edit, each) for each in edits))
            edits = sorted((each for each in edits if each.new != each.old), key=_span)
            if edits != list(segment.edits):
                hits = _revised_hits(recovered.id, hits, segment, edits, self.language)
                words = timed(apply_edits(tokens, edits))
                segment = replace(segment, words=words, lattice=None, edits=edits)
            segments.append(segment)
        return RecoveredDocument(recovered.id, segments, hits)

    def changes(self, recovered: RecoveredDocument) -> list[Change]:
        """Return a row for each edit of an applied review, and for each that the editor refused."""
        words = [each.word for segment in recovered.segments for each in segment.first_pass]
        marked = {each.span: each for each in self.rows if each.verdict}
        pinned, changes = self._pinned(recovered), []
        for segment, offset in _with_offsets(recovered):
            refused = [each for each in pinned[segment.segment.id] if each.new == each.old]
            for edit in sorted([*segment.edits, *refused], key=_span):
                first, stop = offset + edit.first, offset + edit.stop
                before, after = (
                    words[max(first - _CONTEXT, 0) : first],
                    words[stop : stop + _CONTEXT],
                )
                new, verdict = edit.new, RIGHT * (edit.reason == EDITOR)
                if row := marked.get((first, stop)):
                    new, verdict = row.new, row.verdict
                elif edit.new == edit.old:
                    continue
                changes.append(
                    Change(
                        *(recovered.id, edit.start, edit.end, edit.old),
                        *(new, edit.probability, edit.reason, verdict),
                        " ".join([*before, f"[{edit.old}]", *after]),
                        segment.segment.recording,
                        place_id(recovered.id, words, first, stop),
                    )
                )
        return changes

    def _pinned(self, recovered: RecoveredDocument) -> dict[str, list[Edit]]:
        """By segment, the rows as edits, the marked ones first. A refusal changes nothing."""
        pinned, placed = defaultdict[str, list[Edit]](list), _with_offsets(recovered)
        made = {(at + e.first, at + e.stop): (s, at, e) for s, at in placed for e in s.edits}
        for row in sorted(self.rows, key=lambda each: not each.verdict):
            first, stop = row.span
            holders = (
                (s, at, _edit(s, first - at, stop - at, row.new, row.reason or EDITOR))
                for s, at in placed
                if at <= first and stop <= at + len(s.first_pass)
            )
            if found := made.get(row.span) or next(holders, None):
                edit = found[2]
                if row.verdict == WRONG:
                    edit = replace(edit, new=edit.old)
                elif row.replaced is not None:
                    edit = replace(edit, new=row.new, probability=1.0, reason=EDITOR)
                elif edit.new != row.new or row.span not in made:
                    chance = min(row.probability or 1.0, 1.0)
                    edit = replace(edit, new=row.new, probability=chance, reason=row.reason)
                pinned[edit.segment].append(edit)
        for row in self.added:
            for edit in self._found(row, recovered):
                pinned[edit.segment].insert(0, edit)
        return pinned

    def _found(self, row: Change, recovered: RecoveredDocument) -> list[Edit]:
        """The edits that an added row asks for: at its start, or all over the document."""
        pairs = _pairs(row.old, row.old if row.verdict == WRONG else row.new, self.language)
        names = {key_of(old): new for old, new in pairs[:1]}
        edits = [e for s in recovered.segments for e in self._spelt(s, names, EDITOR)]
        if (start := row.start) is None:
            return edits
        near = [each for each in edits if abs(each.start - start) <= _NEAR]
        return sorted(near, key=lambda each: abs(each.start - start))[:1]

    def _aliased(self, segment: RecoveredSegment) -> Iterator[Edit]:
        """An alias gives way to a longer edit that writes the same name."""
        for edit in self._spelt(segment, self.memory.aliases, REMEMBERED):
            if not any(
                _overlap(edit, each) and edit.new in each.new and each.reason != RESCORED
                for each in segment.edits
            ):
                yield edit

    def _spelt(
        self, segment: RecoveredSegment, names: Mapping[str, str], reason: str
    ) -> Iterator[Edit]:
        """Edits that write a name wherever the first pass has its key, the longest first."""
        tokens = _tokens(segment) if names else []
        words = split_words(tokens, self.language)
        for length in range(min(MAX_WORDS, len(words)), 0, -1):
            for run in (words[at : at + length] for at in range(len(words) - length + 1)):
                before, heard, after = _parted(tokens, run)
                if (name := names.get(key_of(heard))) and all(each.joins for each in run[1:]):
                    new = before + (name.upper() if _is_shouted(tokens) else name) + after
                    yield _edit(segment, run[0].token, run[-1].token + 1, new, reason)

    def _is_refused(self, edit: Edit) -> bool:
        """Also inside a longer name, and where the language model made the edit."""
        pairs = _pairs(edit.old, edit.new, self.language)
        return any((key_of(old), key_of(new)) in self.memory.refused for old, new in pairs)


def _pairs(old: str, new: str, language: str) -> list[tuple[str, str]]:
    """An edit's two sides without their outer marks and 's: whole, then less the words shared."""
    sides = [[Token(text, 0.0, 0.0) for text in side.split()] for side in (old, new)]
    olds, news = (split_words(side, language) for side in sides)
    pairs = []
    while olds and news:
        pairs.append((_parted(sides[0], olds)[1], _parted(sides[1], news)[1]))
        if olds[0].text == news[0].text:
            olds, news = olds[1:], news[1:]
        elif olds[-1].text == news[-1].text:
            olds, news = olds[:-1], news[:-1]
        else:
            break
    return pairs


def _parted(tokens: Sequence[Token], words: Sequence[Word]) -> tuple[str, str, str]:
    """The text of some words' tokens: before the words, they themselves, and from any 's on."""
    head, tail = words[0], words[-1]
    text = " ".join(each.text for each in tokens[head.token : tail.token + 1])
    ending = len(lower(tail.text)) - len(stem(lower(tail.text)))
    stop = len(text) - len(tokens[tail.token].text) + tail.offset + len(tail.text) - ending
    return text[: head.offset], text[head.offset : stop], text[stop:]


def _is_shouted(tokens: Sequence[Token]) -> bool:
    return len(tokens) > 2 and "".join(each.text for each in tokens).isupper()


def _tokens(segment: RecoveredSegment) -> list[Token]:
    return [Token(each.word, each.start, each.end, each.confidence) for each in segment.first_pass]


def _with_offsets(recovered: RecoveredDocument) -> list[tuple[RecoveredSegment, int]]:
    offsets = accumulate((len(each.first_pass) for each in recovered.segments), initial=0)
    return list(zip(recovered.segments, offsets, strict=False))


def _edit(segment: RecoveredSegment, first: int, stop: int, new: str, reason: str) -> Edit:
    words, origin = segment.first_pass[first:stop], segment.segment.start
    gap = segment.first_pass[first - 1].end if first else 0.0
    start, end = (words[0].start, words[-1].end) if words else (gap, gap)
    times = round(origin + start, 3), round(origin + end, 3)
    old = " ".join(each.word for each in words)
    return Edit(segment.segment.id, first, stop, old, new, *times, 1.0, reason)


def _span(edit: Edit) -> tuple[int, int]:
    return edit.first, edit.stop


def _overlap(one: Edit, other: Edit) -> bool:
    return _span(one) == _span(other) or (one.first < other.stop and other.first < one.stop)


def _revised_hits(
    document: str, hits: list[Hit], segment: RecoveredSegment, edits: list[Edit], language: str
) -> list[Hit]:
    """Hits say what the transcript has, so those of dropped edits go, and new edits get theirs."""
    changed = set(edits) ^ set(segment.edits)

    def is_undone(hit: Hit) -> bool:
        middle = (hit.start + hit.end) / 2
        return hit.segment == segment.segment.id and any(
            e.start <= middle <= e.end for e in changed
        )

    revised = [replace(each, accepted=False) if is_undone(each) else each for each in hits]
    for edit in (each for each in edits if each in changed and each.reason != RESCORED):
        for heard, name in _pairs(edit.old, edit.new, language)[:1]:
            place = document, edit.segment, segment.segment.recording, edit.start, edit.end
            revised.append(Hit(*place, name, "list", edit.probability, True, heard, {}))
    return sorted(revised, key=lambda each: (each.recording, each.start))
