"""Have a synthetic voice read every third story of VOA train, into the folder OUT.

Train has only Parakeet's posteriors, which spell almost every word rightly. wav2vec2's of these
recordings teach the classifier how little a weaker model's spelling is worth.
"""

import re
from itertools import islice
from pathlib import Path

import click
from recipes.defaults.documents import read_rows

from onoma.demo.voice import read_aloud
from onoma.parallel import Jobs


@click.command(help=__doc__)
@click.argument("stories", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def main(stories: Path, out: Path) -> None:
    scripts = {
        row["id"]: [each.split() for each in re.split(r"(?<=[a-z])\. |\.?\n+", row["script"])]
        for row in islice(read_rows(stories), 0, None, 3)
    }
    out.mkdir(parents=True, exist_ok=True)
    read_aloud(scripts, out, Jobs(2))


if __name__ == "__main__":
    main()
