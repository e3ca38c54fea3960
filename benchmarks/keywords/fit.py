"""Fit the weights that turn a keyword's evidence into a posterior, on VOA dev.

usage: python -m benchmarks.keywords.fit DATA DEV_DECODE_DIR...
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from benchmarks.keywords.task import Task, load_task
from sklearn.linear_model import LogisticRegression

from onoma_kws.arrays import Bools
from onoma_kws.keywords.evidence import Evidence
from onoma_kws.keywords.index import Index
from onoma_kws.keywords.indexing import build_index
from onoma_kws.keywords.searching import WEIGHTS, Searcher
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.speech.sources import open_speech

_PHRASES = 150
_COMMON = 20  # occurrences; such words would outnumber the ones that people search for
_SAME_PLACE = 0.3  # the share of their joint time that a place and an occurrence have in common

Case = tuple[Evidence, Bools, Bools]  # which places are right, and which are clear enough to use


def training_texts(task: Task) -> list[str]:
    """The rarer words, and phrases around names and elsewhere."""
    draw = random.Random(0)
    words, counts = np.unique([each.word for each in task.lexemes], return_counts=True)
    named = [(each, index) for each in task.stories for index in each.names]
    others = [
        (each, draw.randrange(len(each.words))) for each in draw.choices(task.stories, k=_PHRASES)
    ]
    phrases = {
        " ".join(story.words[max(index - draw.randrange(2), 0) :][: draw.choice((2, 2, 3))])
        for story, index in draw.sample(named, _PHRASES) + others
    }
    rare = {word for word in words[counts < _COMMON].tolist() if len(word) > 2}
    return sorted(rare | {each.text for each in task.names} | phrases)


def cases(task: Task, index: Index, texts: Iterable[str]) -> Iterator[Case]:
    searcher = Searcher(index)
    for text in texts:
        yield from labelled(task, index, text, searcher.witness.gather(searcher.query(text)))


def labelled(task: Task, index: Index, text: str, found: list[Evidence]) -> Iterator[Case]:
    """Each occurrence makes one place right: an exact one if it can, else the best fit in time.

    Other places that overlap it would be merged with that one, so they teach nothing.
    """
    said = list(task.reference.occurrences(text))
    taken = np.zeros(len(said), bool)
    for evidence in found:
        places = evidence.places
        segments = [index.segments[each] for each in places.segment.tolist()]
        recording, offset = (
            np.array([each.recording for each in segments]),
            np.array([each.start for each in segments]),
        )
        start, end = offset + places.start, offset + places.end
        right, apart = np.zeros(len(start), bool), np.ones(len(start), bool)
        for number, (first, last) in enumerate(said):
            common = np.minimum(end, last) - np.maximum(start, first.start)
            joint = np.maximum(end, last) - np.minimum(start, first.start)
            share = (recording == first.recording) * common / joint
            apart &= share <= 0
            if share.max() >= _SAME_PLACE and not taken[number]:
                right[share.argmax()] = taken[number] = True
        yield evidence, right, right | apart


def fit(examples: Iterable[Case]) -> dict[str, dict[str, float]]:
    rows, labels, names = defaultdict(list), defaultdict(list), {}
    for evidence, right, clear in examples:
        if evidence.features:
            names[evidence.kind] = list(evidence.features)
            rows[evidence.kind].append(np.stack(list(evidence.features.values()), axis=1)[clear])
            labels[evidence.kind].append(right[clear])
    weights = {}
    for kind in sorted(rows):
        features = np.concatenate(rows[kind])
        scale = features.std(axis=0) + 0.1
        model = LogisticRegression(solver="newton-cholesky")
        model.fit(features / scale, np.concatenate(labels[kind]))
        values = [model.intercept_[0], *model.coef_[0] / scale]
        weights[kind] = {
            name: round(float(value), 4)
            for name, value in zip(["bias", *names[kind]], values, strict=True)
        }
    return weights


def main(data: Path, *decodes: Path) -> None:
    task = load_task(data, "dev")
    texts = training_texts(task)
    indexes = (
        build_index(open_speech(decode, use_posteriors=listened), Pronouncer.default())[0]
        for decode in decodes
        for listened in (True, False)
    )
    weights = fit(case for index in indexes for case in cases(task, index, texts))
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
