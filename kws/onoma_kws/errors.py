"""The errors that a user can mend. The command line prints them in one line."""

from pathlib import Path


class OnomaError(Exception):
    """Something in the input, the options or the installation is wrong. Its text says what."""


class InputError(OnomaError):
    """A file is missing or malformed. It prints as `path:line: cause`."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = path, cause, line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.cause}"


class OutputError(OnomaError):
    """Writing `path` would destroy an input, or a file that onoma did not write."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"will not replace {self.path}: {self.cause}. Move it, or give another output"
