"""Lists of phrases for decoders that bias their search."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from onoma.export.speller import Speller
from onoma.names.lists import ListedName
from onoma_kws.errors import OnomaError

WHISPER_TOKENS = 223  # half of the decoder's 448, less the token that opens a prompt


def phrase_lines(names: Iterable[ListedName], speller: Speller) -> list[str]:
    """Return a phrase a line, as sherpa-onnx, icefall and NeMo's boosting tree all take them."""
    return list(dict.fromkeys(each for name in names for each in speller.hotwords(name)[:1]))


def spotter_lines(names: Iterable[ListedName], speller: Speller) -> Iterator[str]:
    """Yield lines for NeMo's CTC word spotter: a name and its spellings, joined by underscores."""
    for name in names:
        if spellings := speller.hotwords(name):
            yield "_".join([name.written.replace("_", " "), *spellings])


def whisper_prompt(names: Sequence[str], count: Callable[[str], int]) -> tuple[str, list[str]]:
    """Return the names that fit Whisper's prompt, taken in order, and those left out."""
    taken, left = list[str](), list[str]()
    for name in names:
        fits = count(" " + ", ".join([*taken, name])) <= WHISPER_TOKENS
        (taken if fits else left).append(name)
    return ", ".join(taken), left


def token_counter(source: str) -> Callable[[str], int]:
    """Count a text's tokens by a tokenizer.json, or by that of a model on Hugging Face."""
    from tokenizers import Tokenizer

    is_file = Path(source).is_file() or source.endswith(".json")
    try:
        tokenizer = Tokenizer.from_file(source) if is_file else Tokenizer.from_pretrained(source)
    except Exception as error:  # tokenizers raises nothing narrower
        cause = str(error).partition("\n")[0]
        raise OnomaError(f"{source}: cannot load the tokenizer ({cause})") from error
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False))
