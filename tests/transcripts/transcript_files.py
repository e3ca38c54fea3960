"""Reading, editing and writing a transcript as `onoma recover` does."""

from onoma_kws.speech.sources import open_speech
from onoma_kws.transcripts.writer import edited_paths, write_edited
from onoma_kws.utterance import Edit


def save(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def utterances(speech):
    return [speech.load(each) for held in speech.documents.values() for each in held]


def texts(speech):
    return [" ".join(token.text for token in each.tokens) for each in utterances(speech)]


def edit_of(utterance, first, stop, new):
    old = " ".join(each.text for each in utterance.tokens[first:stop])
    return Edit(utterance.segment.id, first, stop, old, new, 0.0, 0.0, 0.875, "listed")


def edits_of(found, changes):
    """An edit wherever an utterance has the tokens of a key of `changes`."""
    return [
        edit_of(each, first, first + len(old.split()), new)
        for each in found
        for old, new in changes.items()
        for first in range(len(each.tokens))
        if [token.text for token in each.tokens[first : first + len(old.split())]] == old.split()
    ]


def written(speech, edits, out):
    write_edited(speech.transcripts, edits, out)
    (path,) = edited_paths(speech.transcripts, out)
    return path


def edited(path, text, changes):
    speech = open_speech(**{"ctm" if path.suffix == ".ctm" else "transcript": save(path, text)})
    edits = edits_of(utterances(speech), changes)
    assert len(edits) >= len(changes)
    return written(speech, edits, path.parent / "out").read_bytes().decode()
