"""References, gathered into the documents of a `Speech`."""

from collections import defaultdict
from pathlib import Path

from onoma.recovery.priors.vocabulary import Vocabulary
from onoma.scoring import words
from onoma.scoring.judging import Reference
from onoma.scoring.references import NameRule, ReferenceText, read_reference_texts
from onoma_kws.errors import InputError
from onoma_kws.utterance import Speech


def scoring_vocabulary(known: Vocabulary) -> words.KnownWords | None:
    return words.KnownWords(known.words) if known.is_closed else None


def document_references(path: Path, speech: Speech, known: Vocabulary) -> list[Reference]:
    """A text of the file belongs to a document by its id, its segment's, or its recording's."""
    texts = read_reference_texts(path)
    places: dict[str, tuple[str, float]] = {}
    for document, segments in speech.documents.items():
        places |= {each.recording: (document, 0.0) for each in segments}
        places |= {each.id: (document, index) for index, each in enumerate(segments)}
    places |= {document: (document, 0.0) for document in speech.documents}
    groups: dict[str, list[tuple[float, ReferenceText]]] = defaultdict(list)
    for each in texts:
        if each.id in places:
            groups[places[each.id][0]].append((places[each.id][1], each))
        elif each.segment is not None and each.segment.recording in places:
            groups[places[each.segment.recording][0]].append((each.segment.start, each))
    if not groups:
        raise InputError(path, "names no document, segment or recording of the speech")
    rule = NameRule(scoring_vocabulary(known), (word for each in texts for word in each.words))
    return [
        rule.reference(document, [each for _, each in sorted(group, key=lambda pair: pair[0])])
        for document, group in groups.items()
    ]
