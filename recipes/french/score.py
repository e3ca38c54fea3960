"""Print a table of names right and words broken, for folders of Whisper's JSON.

Words are runs of letters, compared in lower case with their accents. The first folder is the one
from which the others were made.
"""

import argparse
import json
import re
from pathlib import Path

from rapidfuzz.distance import Levenshtein
from tabulate import tabulate

WORD = re.compile(r"[^\W\d_]+")


def words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def right_words(references: dict, folder: Path) -> tuple[set[tuple[str, int]], int]:
    """The (story, index) of each reference word that is right, and the number of errors."""
    right, errors = set(), 0
    for story, reference in references.items():
        text = json.loads((folder / f"{story}.json").read_bytes())["text"]
        edits = Levenshtein.editops(words(reference["text"]), words(text))
        errors += len(edits)
        for block in edits.as_matching_blocks():
            right |= {(story, block.a + offset) for offset in range(block.size)}
    return right, errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    references = json.loads(arguments.references.read_bytes())
    is_name = {
        (story, index): word in words(" ".join(each["names"]))
        for story, each in references.items()
        for index, word in enumerate(words(each["text"]))
    }
    names = {place for place, flag in is_name.items() if flag}
    before, _ = right_words(references, arguments.folders[0])
    rows = []
    for folder in arguments.folders:
        right, errors = right_words(references, folder)
        label = folder.parent.name if folder.name == "transcripts" else folder.name
        counts = map(len, (right & names, (right - before) & names, before - right))
        rows.append([label, *counts, 100 * errors / len(is_name)])
    headers = ["run", f"names right, of {len(names)}", "names fixed", "words broken", "WER %"]
    print(tabulate(rows, headers, "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
