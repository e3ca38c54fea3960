"""Moved."""

from onoma_kws.posteriors import *  # noqa: F403
from onoma_kws.utterance import *  # noqa: F403
