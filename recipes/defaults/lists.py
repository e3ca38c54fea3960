"""Lists of names as users bring them, drawn for a document from its reference."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, product
from string import ascii_uppercase

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from recipes.defaults.documents import words_of

from onoma.corpus.lexical import is_common_word, word_frequencies
from onoma.names.lists import ListedName
from onoma.recovery.engine import Engine
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.listed import NAMES_A_STORY
from onoma.recovery.priors.sentences import SentenceModel
from onoma.recovery.priors.vocabulary import COMMON, RARE, VERY_RARE
from onoma_kws.languages.spelling import fold, stem
from onoma_kws.search.shortlist import Limits, WeightedIndex
from onoma_kws.search.sounds import SoundIndex, Sounds
from onoma_kws.search.words import Word

# How many names a list has that nobody says, and how often.
_UNSAID = {
    0: 5,
    1: 2,
    3: 3,
    10: 3,
    30: 2,
    100: 6,
    300: 2,
    1000: 2,
    3000: 1,
    10_000: 1,
    100_000: 0.5,
}
_SHARED = 1000  # from this length, all documents share the unsaid names, which take time to index
_REAL_SHARE = 0.6  # of the lists, whose unsaid names are those of other stories
_LISTED_SHARE = {1.0: 8, 0.6: 2, 0.15: 1, 0.0: 1}  # of the document's names
_SET_PHRASE = 5.0  # the lift in nats from which two words are a set phrase
_LONGEST_WITH_NEAR_NAMES = 30  # a longer list has them by chance


@dataclass(frozen=True)
class DrawnList:
    keywords: list[Keywords]
    said: list[str]  # its names that the reference has
    respelt: dict[str, str]  # the list's spelling of a name is the right one


class ListDrawer:
    """Draws lists for the training documents.

    Args:
        pool: a model's names. With the language's rarer words, they fill a biasing list.
        stories: other news. Their names fill a newsroom's list, and are as well known as the said.
    """

    def __init__(
        self, engine: Engine, pool: Sequence[str], stories: Iterable[Sequence[Word]]
    ) -> None:
        self._engine, self._log_prob = engine, engine.vocabulary.log_prob
        words = (
            w
            for w, share in word_frequencies("en").items()
            if 3e-8 < share < 1e-4 and w.isalpha() and w.isascii()
        )
        words = [w if is_common_word(w, "en") else w.capitalize() for w in sorted(words)]
        self._brands = [
            w.capitalize() for w in words if w.islower() and self._log_prob(w) >= COMMON
        ]
        words = [w for w in words if w.istitle() or self._log_prob(w) < COMMON]
        self._unsaid = list({fold(each): each for each in (*words, *pool)}.values())
        self._words = [
            each for each in (*self._unsaid, *self._brands) if each.isalpha() and len(each) > 2
        ]
        names = {
            fold(w): w for w in self._words if w.istitle() and self._log_prob(fold(w)) < COMMON
        }
        self._known_names = [w for key, w in names.items() if self._log_prob(key) > VERY_RARE]
        self._relatives = [
            (name, names[short])
            for key, name in names.items()
            for short in _shortened(key)
            if short in names and self._log_prob(short) > max(self._log_prob(key), RARE - 3)
        ]
        usual = [w.capitalize() for w, share in word_frequencies("en").items() if share > 2e-7]
        usual = sorted(filter(str.isalpha, usual))
        said, by_sound = Sounds.from_texts(usual, engine.pronouncer, 1).phones, defaultdict(list)
        for row, item in enumerate(said.item):
            by_sound[said.strings[row].tobytes()].append(usual[item])
        self._homophones = {word: each for each in by_sound.values() for word in each}
        sounds = Sounds.from_texts(self._words, engine.pronouncer, 1)
        # Better known names are likelier to be listed.
        priors = np.array(
            [0.3 * self._log_prob(fold(each)) + each.istitle() for each in self._words]
        )
        self._index = WeightedIndex(SoundIndex.from_sounds(sounds), priors)
        self._costs = engine.calibration.confusions.costs(engine.pronouncer.phones)
        self._model = SentenceModel(engine.vocabulary, "en")
        self._shared = cache(self._new_shared)
        draw = random.Random(0)
        self._of_stories = [
            name
            for each in stories
            for name in self.proper_names(each, draw)
            if min(map(self._log_prob, fold(name).split())) < COMMON
        ]

    def draw(self, reference: Sequence[Word], draw: random.Random) -> DrawnList:
        """Return a list of which most, few or none are said, with some near names that are not."""
        names = draw.choice([self.rare_words, self.proper_names, self.proper_names, self.terms])(
            reference, draw
        )
        share, unsaid = _weighted(_LISTED_SHARE, draw), _weighted(_UNSAID, draw)
        said = [each for each in names if draw.random() < share]
        near, respelt = [], dict[str, str]()
        if unsaid <= _LONGEST_WITH_NEAR_NAMES and (draw.random() < 0.5 or not said):
            count = draw.randint(1, 2 + min(len(reference) // 60, 10))
            near = self._near_names(
                reference, count, {fold(w) for n in said for w in n.split()}, respelt, draw
            )
        is_real = draw.random() < _REAL_SHARE and unsaid < len(self._of_stories)
        return DrawnList(self.keywords([*said, *near], unsaid, draw, is_real), said, respelt)

    def near_names(self, sentence: str, draw: random.Random) -> tuple[str, DrawnList]:
        """Return a right sentence, and a few names that were meant for other recordings.

        News has few rare names, drugs and initialisms, so one often takes the place of its own.
        """
        kind, respelt, near = draw.random(), dict[str, str](), list[str]()
        if kind < 0.25:
            other, *near = draw.choice(self._relatives)
        elif kind < 0.42:
            other = "".join(draw.choices(ascii_uppercase + "AEIO" * 2, k=draw.choice((3, 3, 4))))
        else:
            other = " ".join(draw.choices(self._known_names, k=1 + (kind < 0.53)))
        if kind < 0.75:
            other = other.lower() if other.istitle() and draw.random() < 0.15 else other
            sentence = re.sub(r"(?<=[a-z,] )[A-Z]\w+( [A-Z]\w+)*", other, sentence, count=1)
        reference = words_of(sentence)
        if kind >= 0.75 and (person := re.search(r"(?<=[a-z,] )([A-Z]\w+) ([A-Z]\w+)", sentence)):
            words = list(person.groups())
            spellings = product(*(self._homophones.get(each, [each]) for each in words))
            others = [list(each) for each in spellings if sum(map(str.__ne__, each, words)) == 1]
            if others and draw.random() < 0.7:
                other = draw.choice(others)
                near, respelt = [" ".join(other)], self._respelt(words, other)
        near = near or self._near_names(reference, draw.randint(1, 3), set(), respelt, draw)
        if near and not respelt and draw.random() < 0.15:  # the listed name is said too
            sentence = f"After {near[0]}, {sentence[0].lower()}{sentence[1:]}"
        return sentence, DrawnList(
            self.keywords(near, draw.choice((0, 0, 1, 3)), draw), [], respelt
        )

    def near_words(self, reference: Sequence[Word], draw: random.Random) -> DrawnList:
        """Return a few names that sound like ordinary words of a sentence: Marc, Sally Yates."""
        respelt = dict[str, str]()
        near = self._near_names(reference, draw.randint(1, 3), set(), respelt, draw, True)
        near = [f"{draw.choice(self._known_names)} {n}" if draw.random() < 0.3 else n for n in near]
        return DrawnList(self.keywords(near, draw.choice((0, 0, 1)), draw), [], respelt)

    def for_another_story(self, reference: Sequence[Word], draw: random.Random) -> DrawnList:
        """Return a short list, each name of which is one or two letters from one that is said."""
        said = {stem(each.text) for each in reference if each.text.istitle() and not each.opens}
        heard, near = {stem(fold(each.text)) for each in reference}, []
        for word in draw.sample(sorted(said), min(len(said), draw.randint(2, 20))):
            found = process.extract(
                word, self._known_names, scorer=Levenshtein.distance, score_cutoff=2, limit=4
            )
            others = [each for each, _, _ in found if fold(each) not in heard and len(each) > 3]
            if others and not self._respelt([word], other := [draw.choice(others)]):
                near += other
        return DrawnList(self.keywords(near, draw.choice((0, 0, 0, 3, 10)), draw), [], {})

    def own_names(self, reference: Sequence[Word], draw: random.Random) -> DrawnList:
        """Return the few names that someone who heard a sentence would type."""
        said = self.proper_names(reference, draw)
        said = draw.sample(said, min(len(said), draw.choice((1, 2, 9))))
        # A firm's product, or a place's airport, starts with its name.
        longer = [f"{each} {draw.choice(self._brands)}" for each in said if draw.random() < 0.3]
        return DrawnList(self.keywords([*said, *longer], draw.choice((0, 0, 1, 3)), draw), said, {})

    def biasing(self, reference: Sequence[Word], unsaid: int, draw: random.Random) -> DrawnList:
        """Return a list made for one sentence: all its rare words, among others."""
        said = self.rare_words(reference, draw)
        return DrawnList(self.keywords(said, unsaid, draw), said, {})

    def keywords(
        self, names: Sequence[str], unsaid: int, draw: random.Random, is_real: bool = False
    ) -> list[Keywords]:
        """Index some names as one list, with `unsaid` others: other stories', if `is_real`."""
        odds = NAMES_A_STORY / max(len(names) + unsaid, 1)
        others = self._of_stories if is_real else self._unsaid
        own = [*names, *draw.sample(others, unsaid if unsaid < _SHARED else 0)]
        lists = [self._engine.keywords(list(map(ListedName, own)), odds)] if own else []
        return lists + ([self._shared(unsaid, is_real)] if unsaid >= _SHARED else [])

    def _new_shared(self, count: int, is_real: bool) -> Keywords:
        names = random.Random(count).sample(self._of_stories if is_real else self._unsaid, count)
        return self._engine.keywords(list(map(ListedName, names)), NAMES_A_STORY / count)

    def rare_words(self, reference: Sequence[Word], draw: random.Random) -> list[str]:
        """All but the 5,000 or so commonest words, as in the biasing benchmark."""
        words = (w.spoken for w in reference if w.spoken.replace("'", "").isalpha())
        return [each for each in dict.fromkeys(words) if self._log_prob(each) < COMMON - 0.3]

    def terms(self, reference: Sequence[Word], draw: random.Random) -> list[str]:
        """A glossary, which has words without their endings."""
        words = (
            stem(each)
            for each in self.rare_words(reference, draw)
            if self._log_prob(each) < RARE + 1
        )
        return list(
            dict.fromkeys(
                w[:-1] if w.endswith("s") and self._log_prob(w[:-1]) > self._log_prob(w) else w
                for w in words
            )
        )

    def proper_names(self, reference: Sequence[Word], draw: random.Random) -> list[str]:
        """Runs of capitalised words, as a running order has them. Some have a first name too."""
        text = "".join(each.text for each in reference)
        if text.isupper() or text.islower():
            return [
                each.capitalize()
                for each in self.terms(reference, draw)
                if not is_common_word(each, "en")
            ]
        phrase, names = np.cumsum([not each.joins for each in reference]), []

        def key(number: int) -> int:
            word = reference[number]
            is_name = word.text[0].isupper() and word.spoken.partition("'")[0] != "i"
            return phrase[number] * (
                is_name and not (word.opens and self._log_prob(word.spoken) > RARE)
            )

        for is_name, run in groupby(range(len(reference)), key):
            words = (
                [stem(reference[each].text.replace("’", "'")) for each in run][:4]
                if is_name
                else []
            )
            is_surname = (
                len(words) == 1 and self._log_prob(fold(words[0])) < COMMON and draw.random() < 0.35
            )
            words = [draw.choice(self._words).capitalize(), *words] if is_surname else words
            names += [" ".join(words)] * bool(words) if draw.random() < 0.8 else words
        return [each for each in dict.fromkeys(names) if len(each) > 1]

    def _near_names(
        self,
        reference: Sequence[Word],
        count: int,
        listed: set[str],
        respelt: dict[str, str],
        draw: random.Random,
        is_ordinary: bool = False,
    ) -> list[str]:
        """Real names, drugs, brands and initialisms that sound near words which were said."""
        said, names = {stem(fold(each.text)) for each in reference}, []
        # Any word may get one, and a name or a rare word is likelier to.
        weights = [
            1
            + 6 * (self._log_prob(each.spoken) < COMMON)
            + 20 * (self._log_prob(each.spoken) < RARE)
            + 20 * each.text[1:].isupper()
            + 20 * (each.text[0].isupper() and not each.opens and len(each.text) > 2)
            for each in reference
        ]
        if is_ordinary or draw.random() < 0.25:
            weights = [0.01 + (len(each.text) > 3 and each.text.islower()) for each in reference]
        for first in draw.choices(range(len(reference)), weights, k=count):
            words = [
                stem(each.text) for each in reference[first : first + draw.choice((1, 1, 1, 2))]
            ]
            if (
                first
                and reference[first].joins
                and reference[first - 1].text.istitle()
                and draw.random() < 0.6
            ):
                first, words = first - 1, [reference[first - 1].text, words[0]]
            if not "".join(words).replace("'", "").isalpha() or listed & set(map(fold, words)):
                continue
            if len(words) == 2 and all(map(str.istitle, words)):  # another person
                changed = draw.choice([(0,), (1,), (0, 1), (0, 1), (0, 1)])
                new = [
                    self._near(w, said, draw) if n in changed else w for n, w in enumerate(words)
                ]
            else:
                new = [self._near(" ".join(words), said, draw)]
            if all(new):
                names.append(" ".join(new))
                respelt |= self._respelt(words, new)
        return names

    def _respelt(self, words: list[str], new: list[str]) -> dict[str, str]:
        """A listed name that sounds just like a person's is that person's, spelt rightly."""
        old, keys = list(map(fold, words)), list(map(fold, new))
        is_person = (
            len(old) == 2
            and len(set(old) & set(keys)) == 1
            and self._model.lifts([old])[1] < _SET_PHRASE
        )
        is_name = (
            len(old) == 1
            and self._log_prob(old[0]) < COMMON - 1
            and not is_common_word(old[0], "en")
        )
        phones = Sounds.from_texts(
            [" ".join(words), " ".join(new)], self._engine.pronouncer, 1
        ).phones.strings
        is_same = len(phones) == 2 and np.array_equal(phones[0], phones[1])
        return dict(zip(old, keys, strict=True)) if is_same and (is_person or is_name) else {}

    def _near(self, text: str, said: set[str], draw: random.Random) -> str:
        key, kind = fold(text), draw.random()
        if text.isupper() and 1 < len(text) < 6 and " " not in text and kind < 0.6:
            at = draw.randrange(len(text))
            other = (
                text[:at]
                + draw.choice(["", *ascii_uppercase, *"AEIO" * 3])
                + text[at + draw.choice((0, 1, 1)) :]
            )
            return other if fold(other) not in said and len(other) > 1 else ""
        query = Sounds.from_texts([text], self._engine.pronouncer, 1)
        # A word that the language lacks, far from a listed name, is just how mishearing looks.
        limits = Limits(12 if " " in key or self._log_prob(key) > VERY_RARE else 6, 4)
        _, items, scores = self._index.shortlist(query, np.full(1, -np.inf), limits, self._costs)
        near = [self._words[each] for each in items[np.argsort(-scores)].tolist()]
        near = [each for each in near if fold(each) not in {*said, key.replace(" ", "")}]
        return draw.choice(near[: draw.choice((2, None))]) if near else ""


def _shortened(word: str) -> list[str]:
    """Relatives, in a family or in a pharmacy, differ by a syllable at one end."""
    ends = (word[:-n] + end for n in (2, 3, 4) for end in ("", *"aeioy") if n > len(end) + 1)
    return [each for each in (word[2:], word[3:], *ends) if len(each) > 5]


def _weighted(shares: dict, draw: random.Random):
    return draw.choices(list(shares), list(shares.values()))[0]
