"""Moved."""

from onoma_kws.inputs import *  # noqa: F403
