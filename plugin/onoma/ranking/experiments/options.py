"""The rankers that are compared, and the documents that they are compared on."""

from dataclasses import dataclass, replace
from pathlib import Path

from onoma.ranking.options import NetworkOptions, RankerOptions, paper_options
from onoma_kws.errors import OnomaError


def _changed(options: RankerOptions, **network: object) -> RankerOptions:
    return replace(options, network=replace(options.network, **network))  # type: ignore[arg-type]


_TUNED_AT_PAPER_SIZE = replace(paper_options(), network=NetworkOptions())

RANKERS = {
    "frequency": RankerOptions("frequency"),
    "neighbours": RankerOptions("neighbours"),
    "combined": RankerOptions(),
    "d-cbow2+-tuned": RankerOptions("d-cbow2+", 384, network=NetworkOptions(second_epochs=6)),
    "average-vec": paper_options("average-vec"),
    "d-cbow": paper_options("d-cbow"),
    "d-cbow2": paper_options("d-cbow2"),
    "d-cbow2+": paper_options("d-cbow2+"),
    "d-cbow-plain": _changed(paper_options("d-cbow"), stable=False),
    "d-cbow2-plain": _changed(paper_options("d-cbow2"), stable=False),
    "d-cbow2+-plain": _changed(paper_options("d-cbow2+"), stable=False),
    "d-cbow-one-phase": _changed(paper_options("d-cbow"), first_epochs=0, second_epochs=16),
    "d-cbow2+-tuned-100-lsa": _TUNED_AT_PAPER_SIZE,
    "d-cbow2+-tuned-100-skip-gram": _changed(_TUNED_AT_PAPER_SIZE, start="skip-gram"),
    "doc2vec": paper_options("doc2vec"),
    "lda": paper_options("lda"),
}
DEFAULT = "combined"


@dataclass(frozen=True)
class RankingSet:
    articles: Path | None = None  # JSON Lines: dates, and queries and targets where none are given
    queries: Path | None = None  # Kaldi text or a CTM: a first pass, for instance
    targets: Path | None = None  # a document's id and its names on each line
    references: Path | None = None  # of speech, as `onoma score` reads them, in place of articles

    def __post_init__(self) -> None:
        if not (self.articles or self.references or (self.queries and self.targets)):
            raise OnomaError("a ranking set needs articles, references, or queries and targets")


@dataclass(frozen=True)
class RankingExperimentOptions:
    names: Path | None = None  # the names to rank; by default those that meet the next two
    min_count: int = 3
    min_capitalised: float = 0.8
    rankers: tuple[str, ...] = tuple(RANKERS)

    def __post_init__(self) -> None:
        if not self.rankers or not set(self.rankers) <= set(RANKERS):
            raise OnomaError(f"choose rankers from {', '.join(RANKERS)}")
