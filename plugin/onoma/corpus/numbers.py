"""Numbers in words, by the rules of the Unicode CLDR."""

import re

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from onoma.corpus.languages import Language

_YEARS = range(1100, 2100)
_MAX_DIGITS = 15  # a longer number is a code, read digit by digit


class NumberReader:
    def __init__(self, language: Language) -> None:
        self._language = language
        known = language.code in RbnfEngine.get_supported_languages()
        self._engine = RbnfEngine.for_language(language.code) if known else None
        groups = re.escape(language.group_marks)
        decimal = re.escape(language.decimal_mark or ".,")
        self._shape = re.compile(rf"(\d{{1,3}}(?:[{groups}]\d{{3}})+|\d+)(?:[{decimal}](\d+))?")
        self._point = self._spell("1.1").split()[1:-1]

    def cardinal(self, written: str) -> str:
        """Digits, with any group and decimal marks. Empty where the language has no rules."""
        match = self._shape.fullmatch(written)
        if match is None:  # a version, a date or a list
            return " ".join(map(self._whole, re.findall(r"\d+", written)))
        if self._language.years and len(written) == 4 and written.isdecimal():
            return self._whole(written, FormatPurpose.YEAR if int(written) in _YEARS else None)
        whole = self._whole(re.sub(r"\D", "", match[1]))
        return " ".join([whole, *self._point, *map(self._spell, match[2])]) if match[2] else whole

    def ordinal(self, written: str) -> str:
        return self._whole(re.sub(r"\D", "", written), FormatPurpose.ORDINAL)

    def _whole(self, digits: str, purpose: FormatPurpose | None = None) -> str:
        if len(digits) > _MAX_DIGITS or (len(digits) > 2 and int(digits[0]) == 0):
            return " ".join(map(self._spell, digits))
        return self._spell(digits, purpose)

    def _spell(self, number: str, purpose: FormatPurpose | None = None) -> str:
        if self._engine is None:
            return ""
        try:
            value = int(number) if number.isdecimal() else number
            return self._engine.format_number(value, purpose or FormatPurpose.CARDINAL).text
        except (RbnfError, ValueError):  # some languages' rules have gaps
            return ""
