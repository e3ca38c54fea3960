"""The options of the first pass."""

from dataclasses import dataclass

from onoma_kws.errors import OnomaError


@dataclass(frozen=True)
class LangOptions:
    order: int = 3
    max_ngrams: int = 500_000  # past the unigrams; the graph grows with them

    def __post_init__(self) -> None:
        if self.order < 1 or self.max_ngrams < 0:
            raise OnomaError("order must be 1 or more, and max_ngrams 0 or more")


@dataclass(frozen=True)
class DecodeOptions:
    """Beams, the margin and the penalty are differences of natural logs."""

    lm_scale: float | None = None  # by default, what suits pieces or letters
    search_beam: float = 16.0
    lattice_beam: float = 10.0
    max_active: int = 1000  # states a frame
    max_tokens: int = 32  # that a frame offers the search, if the model has hundreds
    blank_penalty: float = 0.0  # taken from the blank, so that words keep the sound of a name
    skip_margin: float = 5.0  # by which a frame's best token must lead for it to be merged

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "blank_penalty" and value is not None and not value > 0:
                raise OnomaError(f"{name} must be above 0, not {value}")
        if not abs(self.blank_penalty) <= 100:
            raise OnomaError(f"blank_penalty must be from -100 to 100, not {self.blank_penalty}")
