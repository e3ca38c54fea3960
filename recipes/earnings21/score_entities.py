"""Entity F1 and WER of each CTM or folder of transcripts, and its change from the first.

An entity is a whole phrase of LIST, wherever it stands in the reference or the transcript. One is
found when all its words align, with none between them. Case, accents, hyphens and outer
punctuation do not count, and & is "and". Numerals in written text are spelt out.
"""

import json
from pathlib import Path

import click
import numpy as np

from onoma.scoring.alignment import align
from onoma.scoring.judging import Counts
from onoma.scoring.measures import compare, summarise
from onoma.scoring.transcripts import read_transcript
from onoma.scoring.words import scored_parts
from onoma_kws.files import read_lines, write_text
from onoma_kws.outputs import claim


def scored(words):
    return ["and" if part == "&" else part for word in words for part in scored_parts(word)]


def read_phrases(path):
    """The phrases of a list, by their first word."""
    phrases = {}
    for _, line in read_lines(path):
        if phrase := tuple(scored(line.split())):
            phrases.setdefault(phrase[0], set()).add(phrase)
    return phrases


def find_entities(words, phrases):
    """The start and length of every occurrence, nested ones too."""
    return [
        (start, len(phrase))
        for start, word in enumerate(words)
        for phrase in sorted(phrases.get(word, ()))
        if tuple(words[start : start + len(phrase)]) == phrase
    ]


def are_found(entities, positions, correct):
    """`positions` is the entities' side of an alignment: a word's index at each step."""
    step = np.flatnonzero(positions >= 0)
    return [
        bool(correct[step[start] : step[start + size - 1] + 1].all()) for start, size in entities
    ]


def count(reference, transcript, phrases):
    """A call's `Counts`, in which the names are entities."""
    steps = align(reference, transcript)
    found = are_found(find_entities(reference, phrases), steps.reference, steps.correct)
    insertions, deletions = int((steps.reference < 0).sum()), int((steps.hypothesis < 0).sum())
    return Counts(*[0] * len(Counts._fields))._replace(
        words=len(reference),
        substitutions=steps.errors - insertions - deletions,
        deletions=deletions,
        insertions=insertions,
        names=len(found),
        hits=sum(found),
        false_alarms=len(find_entities(transcript, phrases)) - sum(found),
    )


def read_calls(path, calls):
    transcript = read_transcript(path, calls, "en")
    return {
        call: scored(word for each in words for word in each.word.split())
        for (call, _), words in transcript.items()
    }


def score(references, transcripts, phrases):
    results, baseline = {}, None
    for path in transcripts:
        calls = read_calls(path, references)
        counts = [count(words, calls.get(call, []), phrases) for call, words in references.items()]
        total = summarise(counts)
        kept = ("wer", "wer_95", "f1", "f1_95", "precision", "recall", "false_alarms")
        result = {"entities": total["names"], "missed": total["names"] - total["hits"]}
        result |= {key: total[key] for key in kept}
        if baseline:
            changes = compare(counts, baseline)
            result["changes"] = {key: changes[key] for key in ("wer", "f1")}
        results[str(path)], baseline = result, baseline or counts
    return results


@click.command(help=__doc__)
@click.argument("entities", metavar="LIST", type=Path)
@click.argument("text", type=Path)
@click.argument("transcripts", metavar="TRANSCRIPT...", nargs=-1, required=True, type=Path)
@click.option("--json", "json_path", type=Path, help="Also write the figures, with intervals.")
def main(entities, text, transcripts, json_path):
    claim("score", [json_path], (entities, text, transcripts))
    lines = (line.split() for _, line in read_lines(text))
    references = {call: scored(words) for call, *words in lines}
    results = score(references, transcripts, read_phrases(entities))
    for path, each in results.items():
        click.echo(
            f"F1 {each['f1']:.3f}  precision {each['precision']:.3f}  recall {each['recall']:.3f}  "
            f"missed {each['missed']} of {each['entities']}  WER {100 * each['wer']:.2f}%  {path}"
        )
    if json_path:
        write_text(json_path, json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
