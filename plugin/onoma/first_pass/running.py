"""Moved to `decode` and `lang`."""

from onoma.first_pass.decode import DecodeInputs, decode  # noqa: F401
from onoma.first_pass.lang import LangInputs, make_lang  # noqa: F401
