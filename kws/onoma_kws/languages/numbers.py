"""Numbers in words, by the rules of the Unicode CLDR."""

import re
from functools import cache

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from onoma_kws.languages import Language

_YEARS = range(1100, 2100)
_FEMININE_ENDINGS = ("re", "ª")
_MAX_DIGITS = 15  # a longer number is a code, read digit by digit


@cache
def _rules(code: str) -> RbnfEngine | None:
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None


class NumberReader:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._engine = _rules(language.code)
        groups = re.escape(language.group_marks)
        decimal = re.escape(language.decimal_mark or ".,")
        self._shape = re.compile(rf"(\d{{1,3}}(?:[{groups}]\d{{3}})+|\d+)(?:[{decimal}](\d+))?")
        self._point = self._spell("1.1").split()[1:-1]

    def cardinal(self, written: str) -> str:
        """Digits, with any group and decimal marks. Empty where the language has no rules."""
        match = self._shape.fullmatch(written)
        if match is None:  # a version, a date or a list
            return " ".join(map(self.whole, re.findall(r"\d+", written)))
        if self._language.years and len(written) == 4 and written.isdecimal():
            return self.whole(written, FormatPurpose.YEAR if int(written) in _YEARS else None)
        whole = self.whole(re.sub(r"\D", "", match[1]))
        return " ".join([whole, *self._point, *map(self._spell, match[2])]) if match[2] else whole

    def ordinal(self, written: str) -> str:
        """Digits with any ending, as an ordinal: masculine, unless the ending is feminine."""
        gender = "feminine" if written.endswith(_FEMININE_ENDINGS) else "masculine"
        return self.whole(re.sub(r"\D", "", written), FormatPurpose.ORDINAL, gender)

    def whole(self, digits: str, purpose: FormatPurpose | None = None, gender: str = "") -> str:
        """Digits alone: a quantity, unless `purpose` says otherwise."""
        if len(digits) > _MAX_DIGITS or (len(digits) > 2 and int(digits[0]) == 0):
            return " ".join(map(self._spell, digits))
        return self._spell(digits, purpose, gender)

    def _spell(self, number: str, purpose: FormatPurpose | None = None, gender: str = "") -> str:
        if self._engine is None:
            return ""
        try:
            value = int(number) if number.isdecimal() else number
            said = self._engine.format_number(value, purpose or FormatPurpose.CARDINAL)
        except (RbnfError, ValueError):  # some languages' rules have gaps
            return ""
        text = said.text_by_ruleset.get(f"spellout-ordinal-{gender}", said.text)
        return text.replace("\u00ad", "")
