"""What a model remembers of its addresses between runs, in `sources.json`."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from onoma_kws.storage.versions import read_versioned, write_versioned

SOURCES_FILE = "sources.json"
MAX_PAGES = 500  # links of one address in one run: about ten minutes at a page a second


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
    def load(model_dir: Path) -> "Sources":
        if not (model_dir / SOURCES_FILE).exists():
            return Sources()
        from pydantic import TypeAdapter

        with read_versioned(model_dir / SOURCES_FILE) as stored:
            return TypeAdapter(Sources).validate_python(stored)

    def save(self, model_dir: Path) -> None:
        self.retry_after = {host: at for host, at in self.retry_after.items() if at > time.time()}
        if self.visits or (model_dir / SOURCES_FILE).exists():
            write_versioned(model_dir / SOURCES_FILE, asdict(self), indent=1)
