"""Labelled candidates from VOA train, and the fit of keyword search's classifier to them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from recipes.voa.keyword_task import Task, load_task

from onoma.recovery.fitting import join
from onoma_kws.files import read_lines
from onoma_kws.keywords.candidates import KEYWORD_FEATURES, CandidateFinder, KeywordCandidates
from onoma_kws.keywords.index import Index
from onoma_kws.keywords.index_builder import build_index
from onoma_kws.keywords.runs import WordRuns
from onoma_kws.languages.spelling import stem
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.runtime.arrays import Bools
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.classifier import Classifier
from onoma_kws.search.composition import k2_imports
from onoma_kws.search.confusions import ConfusionModel
from onoma_kws.speech.sources import open_speech
from onoma_kws.utterance import Segment, Speech, Utterance

BOOSTING = {
    "num_trees": 160,
    "num_leaves": 8,
    "learning_rate": 0.1,
    "min_sum_hessian_in_leaf": 10,
    "lambda_l2": 50,
}
_PHRASES, _UNSAID = 150, 200
_COMMON = 20  # occurrences; such words would outnumber the ones that people search for
_SAME_PLACE = 0.3  # the share of their joint time that a candidate and an occurrence have in common
_KNOWN_STEP = 2  # of the keywords in the vocabulary, every other one is used
_COMPOSED = 24  # the best candidates of a keyword, which are also given k2's scores
_THINNING = 25  # of the false candidates after those, one in so many is kept, with this weight


def fit_keyword_classifier(
    data: Path, decodes: Sequence[Path], confusions: ConfusionModel
) -> Classifier:
    """Fit the classifier that `onoma_kws.keywords.searching.SHIPPED_CLASSIFIER` holds.

    Args:
        data: the folder that holds `voa` and `news-en`.
        decodes: decode directories of VOA train.
    """
    if not k2_imports():
        raise SystemExit("the fit needs k2")
    task = load_task(data, "train")
    # A user's keywords may not be there at all.
    unsaid = {line for _, line in read_lines(data / "news-en/names.txt")}
    unsaid -= {stem(each.word) for each in task.lexemes}
    texts = training_texts(task) + random.Random(0).sample(sorted(unsaid), _UNSAID)
    found = join(
        [
            each
            for index in indexes(decodes)
            for each in cases(task, index, texts, confusions)
            if len(each)
        ]
    )
    return Classifier().fit(
        KEYWORD_FEATURES, found.features, found["right"] > 0, found["weight"], **BOOSTING
    )


@dataclass(frozen=True)
class GreedyTranscripts:
    """The best tokens alone, as a recogniser with an open vocabulary would write them."""

    speech: Speech
    vocabulary = None

    @property
    def documents(self) -> dict[str, Sequence[Segment]]:
        return dict(self.speech.documents)

    def load(self, segment: Segment) -> Utterance:
        tokens = [replace(each, confidence=None) for each in self.speech.load(segment).greedy]
        return Utterance(segment, tokens=tokens)


def indexes(decodes: Sequence[Path]) -> Iterator[Index]:
    """Each decode with its posteriors and without, and the first as a bare transcript."""
    sources = [open_speech(path, use_posteriors=use) for path in decodes for use in (True, False)]
    for speech in (*sources, GreedyTranscripts(sources[0])):
        yield build_index(speech, Pronouncer.default())[0]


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


def cases(
    task: Task, index: Index, texts: Sequence[str], confusions: ConfusionModel
) -> Iterator[Candidates]:
    """Every candidate without the lattice's features, and the best of them again with."""
    finder, draw = CandidateFinder(index, confusions), np.random.default_rng(0)
    for number, query in enumerate(map(finder.query, texts)):
        if not query.is_oov and number % _KNOWN_STEP:
            continue
        own, found = finder.find(query)
        if found is None or not len(found.runs):
            continue
        labels, clear = labelled(task, index, own, found)
        by_sound = np.flatnonzero(found.table["is_exact"] == 0)  # the best first
        rows, rest = np.split(by_sound, [_COMPOSED if query.is_oov else _COMPOSED // 4])
        rows, rest, weights = rows[clear[rows]], rest[~labels[rest]], clear.astype(float)
        weights[rest] *= _THINNING * (draw.integers(_THINNING, size=len(rest)) == 0)
        found = replace(
            found, table=found.table.with_features({"right": labels, "weight": weights})
        )
        yield found.table.take(weights > 0)
        if "lattice_ratio" in (composed := finder.with_lattice_features(found, rows)).features:
            yield composed


def labelled(
    task: Task, index: Index, own: WordRuns, found: KeywordCandidates
) -> tuple[Bools, Bools]:
    """Which candidates are right, and which are clear enough to learn from.

    Each occurrence makes one run right: an exact one if it can, else the best fit in time. Others
    that overlap it would be merged with that one, so they teach nothing.
    """
    runs = WordRuns.concatenate([own, found.runs])
    is_exact = np.append(np.ones(len(own)), found.table["is_exact"])
    segments = [index.segments[each] for each in runs.segment.tolist()]
    recording = np.array([each.recording for each in segments])
    offset = np.array([each.start for each in segments])
    start, end = offset + runs.start, offset + runs.end
    right, apart = np.zeros(len(runs), bool), np.ones(len(runs), bool)
    for first, last in task.reference.occurrences(found.query.text):
        common = np.minimum(end, last) - np.maximum(start, first.start)
        joint = np.maximum(end, last) - np.minimum(start, first.start)
        share = (recording == first.recording) * common / joint
        apart &= share <= 0
        if share.max() >= _SAME_PLACE:
            right[np.argmax((share >= _SAME_PLACE) * (share + is_exact))] = True
    return right[len(own) :], (right | apart)[len(own) :]
