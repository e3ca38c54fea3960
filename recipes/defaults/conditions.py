"""The conditions under which dev is searched, so that one classifier suits every kind of input."""

from dataclasses import dataclass
from typing import Literal

WHISPER = ("small", "small-noisy", "base")


@dataclass(frozen=True)
class Condition:
    weight: float
    # A VOA acoustic model, a folder of Whisper's transcripts, an Earnings-21 system, or the right
    # text itself: VOA's "script", or "npr" articles.
    recogniser: str
    # Of an acoustic model: "both", "posteriors", "lattices", or the "ctm" or "greedy" transcript,
    # or "timed": that CTM with its posteriors.
    # Of Whisper: "text", or "posteriors" to add Parakeet's. Of NPR: "text", or "misheard".
    evidence: str = "text"
    # "true": the story's OOV names. "full": all its names, as phrases. "long": those of all
    # stories, among others. "unsaid": only others.
    # "context": those of a call's slides and press release.
    listed: Literal["", "true", "full", "long", "unsaid", "context"] = ""
    others: int = 1500  # names that nobody says, in a long or unsaid list
    decoys: int = 0  # about how many of its words get a sound-alike in the list
    with_model: bool = False
    forgotten: float = 0.0  # the share of dev's names that are taken out of the pool
    hidden: bool = False  # 500 more of dev's words are OOVs
    respelt: bool = False  # the list and the reference spell some rare names in another way
    blank_penalty: float = 0.0
    bare: bool = False  # a transcript has no confidences, and by turns no times or no case
    short: bool = False  # each sentence or segment is a document

    @property
    def caution(self) -> float:
        """The weight of a wrong candidate.

        F1 is highest at a threshold of half its own value. It is lower where a closed vocabulary
        has lost the sound of names, so there a false alarm must count for less.
        """
        if self.recogniser == "librispeech":
            return 0.4
        return 0.7 if self.evidence in ("lattices", "ctm") else 1.0

    @property
    def kind(self) -> str:
        """Of input, whatever the names."""
        if self.recogniser in WHISPER:
            return "whisper"
        return self.recogniser if self.evidence in ("text", "misheard") else self.evidence

    @property
    def name(self) -> str:
        fields = self.__dataclass_fields__.values()
        given = ((each.name, getattr(self, each.name), each.default) for each in fields)
        return "-".join(
            str(value) if isinstance(value, str) else name if value is True else f"{name}{value:g}"
            for name, value, default in given
            if value != default and name != "weight"
        )


def _pool(*arguments, **keywords) -> Condition:
    return Condition(*arguments, with_model=True, **keywords)


CONDITIONS = [
    _pool(1.0, "parakeet", "both"),
    _pool(1.0, "parakeet", "posteriors", forgotten=0.4),
    _pool(0.7, "parakeet", "both", forgotten=0.9),
    _pool(0.4, "parakeet", "both", forgotten=0.4, hidden=True),
    _pool(0.3, "parakeet", "both", "true"),
    Condition(0.5, "parakeet", "posteriors", "true"),
    Condition(0.3, "parakeet", "posteriors", "full", short=True),
    Condition(0.3, "parakeet", "posteriors", decoys=10),
    Condition(0.3, "parakeet", "both", "long"),
    _pool(0.4, "parakeet", "posteriors", "true", respelt=True),
    _pool(0.3, "parakeet", "posteriors", "true", respelt=True, short=True),
    _pool(0.2, "small", listed="true", respelt=True, short=True),
    Condition(0.4, "wav2vec2", "posteriors", "true", short=True),
    _pool(1.0, "wav2vec2", "both"),
    _pool(0.7, "wav2vec2", "posteriors", forgotten=0.6),
    _pool(0.4, "wav2vec2", "both", forgotten=0.4, hidden=True),
    Condition(0.5, "wav2vec2", "both", "true"),
    Condition(0.3, "wav2vec2", "posteriors", "full"),
    _pool(1.0, "parakeet", "lattices"),
    _pool(0.7, "parakeet", "lattices", blank_penalty=4, forgotten=0.3),
    _pool(0.4, "parakeet", "lattices", forgotten=0.4, hidden=True),
    Condition(0.5, "parakeet", "lattices", "true"),
    Condition(0.3, "parakeet", "lattices", "long", blank_penalty=4),
    _pool(1.0, "wav2vec2", "lattices"),
    _pool(0.4, "wav2vec2", "lattices", forgotten=0.4, hidden=True),
    Condition(0.5, "wav2vec2", "lattices", "true"),
    _pool(0.4, "parakeet", "ctm", blank_penalty=4),
    _pool(0.4, "wav2vec2", "ctm"),
    Condition(0.4, "wav2vec2", "ctm", "true"),
    Condition(0.3, "parakeet", "ctm", "true", blank_penalty=4, short=True),
    Condition(0.2, "wav2vec2", "ctm", "full", bare=True),
    Condition(0.4, "parakeet", "timed", "long"),
    _pool(0.3, "parakeet", "timed"),
    Condition(0.3, "wav2vec2", "timed", "true"),
    _pool(0.5, "parakeet", "greedy"),
    Condition(0.4, "parakeet", "greedy", "true", bare=True),
    Condition(0.3, "wav2vec2", "greedy", "long"),
    *(
        condition
        for whisper, weight in (("small", 1.0), ("small-noisy", 0.7), ("base", 0.6))
        for condition in (
            _pool(weight, whisper),
            _pool(weight, whisper, "posteriors", forgotten=0.2),
            Condition(weight / 2, whisper, listed="true"),
            Condition(weight / 2, whisper, listed="true", decoys=4),
            Condition(weight / 2, whisper, listed="full", bare=True),
            Condition(weight / 2, whisper, listed="long"),
            Condition(weight / 3, whisper, listed="true", short=True),
        )
    ),
    Condition(0.4, "base", listed="long", others=30_000),
    Condition(0.3, "small-noisy", listed="long", others=8000, bare=True),
    Condition(0.3, "base", listed="long", others=100),
    Condition(0.4, "parakeet", "posteriors", "long", others=30_000),
    Condition(0.3, "wav2vec2", "both", "long", others=10_000),
    _pool(0.5, "small", forgotten=0.7),
    _pool(0.3, "base", bare=True),
    _pool(0.3, "base", listed="full"),
    Condition(0.5, "base", "posteriors", "true"),
    Condition(0.6, "small", decoys=25),
    Condition(0.4, "small-noisy", decoys=10),
    Condition(0.3, "base", decoys=2, short=True),
    Condition(0.5, "small", listed="unsaid", others=10_000),
    _pool(1.5, "script", bare=True, forgotten=0.3),
    Condition(1.0, "script", listed="unsaid", others=30_000, bare=True),
    Condition(0.5, "script", decoys=10, bare=True),
    _pool(0.7, "npr", bare=True),
    Condition(0.7, "npr", listed="unsaid", others=10_000, bare=True),
    Condition(0.2, "npr", "misheard", "true", decoys=3, bare=True),
    Condition(0.4, "npr", "misheard", "true", bare=True, short=True),
    Condition(0.5, "npr", decoys=1, bare=True, short=True),
    Condition(0.7, "librispeech", listed="long"),
    Condition(1.0, "rev", listed="long"),
    Condition(0.3, "rev", listed="context"),
    Condition(0.15, "librispeech", listed="context"),
    Condition(0.15, "rev", listed="true", bare=True),
]
