"""Moved to `onoma.training`."""

from onoma.training import *  # noqa: F403
