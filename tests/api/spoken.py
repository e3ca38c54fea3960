"""A sentence as recognisers give it."""

from first_pass.toy_speech import LETTERS, posteriors

HEARD = "They asked about Navalnee, then left."
MEANT = "They asked about Navalny, then left."


def frames(text):
    """Log probabilities [frame, token] that spell a text, two frames a letter."""
    letters = "".join(each for each in text.upper() if each.isalpha() or each == " ")
    return posteriors(" _ ".join(letters.replace(" ", "|") + "|"), LETTERS).log_probs


def words(text, start=0.0):
    """Whisper's words, half a second each."""
    return [
        {"word": f" {word}", "start": start + n / 2, "end": start + (n + 1) / 2, "probability": 0.6}
        for n, word in enumerate(text.split())
    ]


def whisper(text):
    segment = {"id": 0, "start": 0.0, "end": 3.0, "text": f" {text}", "words": words(text)}
    return {"text": f" {text}", "segments": [segment], "language": "en"}
