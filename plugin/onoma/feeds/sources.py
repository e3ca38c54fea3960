"""What a model remembers of its addresses between runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Visit:
    """The last reading of an address. It holds only what is still listed, so it stays small."""

    conditions: dict[str, str] = field(default_factory=dict)  # headers that ask "has it changed?"
    done: list[str] = field(default_factory=list)  # digests of the links that were read
    listings: dict[str, "Visit"] = field(default_factory=dict)  # those that it links to

    def all_done(self) -> Iterator[str]:
        yield from self.done
        for each in self.listings.values():
            yield from each.all_done()


@dataclass
class Sources:
    """The addresses that the user gave, and the hosts that asked to be left alone for a time."""

    visits: dict[str, Visit] = field(default_factory=dict)
    retry_after: dict[str, float] = field(default_factory=dict)  # Unix time, by host

    @staticmethod
    def from_dict(stored: Mapping[str, Any]) -> "Sources":
        """The inverse of `dataclasses.asdict`. Raises ValueError if it has another shape."""
        from pydantic import TypeAdapter

        return TypeAdapter(Sources).validate_python(stored)
