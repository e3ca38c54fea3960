"""Moved to `onoma_kws.speech.convert`."""

from onoma_kws.speech.convert import convert  # noqa: F401
