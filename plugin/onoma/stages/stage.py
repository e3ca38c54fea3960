"""The stages of a recipe."""

import enum


class Stage(enum.IntEnum):
    CORPUS = 1
    LANG = 2
    FIRST_PASS = 3
    RANKING = 4
    SEARCH = 5
    FOCUSING = 6
    SECOND_PASS = 7
    SCORING = 8

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")
