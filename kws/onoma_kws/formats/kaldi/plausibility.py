"""Whether a words.txt can be the one that some lattices were made with.

Ids alone rarely tell. But in any language long words take longer to say and are said less often,
and under another system's table neither holds.
"""

from collections.abc import Sequence

import numpy as np

from onoma_kws.languages.spelling import is_filler
from onoma_kws.runtime.arrays import Floats, Ints

_FEWEST_WORDS = 150
_LEAST_SPREAD = 2.0  # letters; characters, syllables and phones vary too little to be judged
# On a Filipino decode the right table gives correlations of 0.5 to 0.8 and -0.3.
_WITH_DURATION, _WITH_COUNT = 0.2, -0.1


def is_foreign_table(words: Sequence[str], said: Ints, seconds: Floats) -> bool:
    """Judge by the word ids on some best paths, and the duration of each."""
    ids, inverse, counts = np.unique(said, return_inverse=True, return_counts=True)
    kept = np.array([not is_filler(words[word]) for word in ids.tolist()], bool)
    letters = np.array([len(words[word]) for word in ids[kept].tolist()])
    if len(letters) < _FEWEST_WORDS or letters.std() < _LEAST_SPREAD:
        return False
    duration = np.bincount(inverse, np.log(seconds + 0.05)) / counts
    with np.errstate(all="ignore"):  # with no times the correlation is NaN, and nothing is judged
        _, by_duration, by_count = np.corrcoef(
            [np.log(letters), duration[kept], np.log(counts[kept])]
        )[0]
    return bool(by_duration < _WITH_DURATION and by_count > _WITH_COUNT and seconds.any())
