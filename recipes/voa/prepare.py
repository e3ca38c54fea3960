"""Build OUT/news-en and OUT/voa from their public sources, less what is already there.

Each set of voa/ gets audio/, stories.jsonl (scripts, references and their names) and names.csv.
Each --acoustic-model adds its posteriors, the segments that they were cut into, and its tokens.
"""

import csv
import html
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import click
import soundfile
from recipes.sources import Repository, download_option, write_file, write_rows
from recipes.voa.news import build_news

from onoma.corpus.spoken import Normaliser
from onoma.first_pass.acoustic import model_tokens
from onoma.first_pass.decode import DecodeInputs, decode
from onoma.first_pass.decode_options import DecodeOptions
from onoma.parallel import Jobs
from onoma_kws.files import atomic_text, read_lines, write_text
from onoma_kws.formats.tokens import write_tokens
from onoma_kws.languages.spelling import fold, stem
from onoma_kws.speech.decode_dir import POSTERIORS, SEGMENTS

MONTHS = {
    "03": Repository("littleflute/vle202103", "8617f5f91fdafe712bb51e1b05604128655c33fe"),
    "04": Repository("littleflute/vle202104", "e1629fd391bd078367b665a03e007bc08456e57b"),
}
# Files that the sources name unlike their stories, as the recognised words show.
RECORDINGS = {"0410-ac1": "ac20210410a2.mp3"}
PAGES = {"0314-as1": "sta1.html", "0327-as1": "asa2.html"}
ACOUSTIC_MODELS = {
    "parakeet": "nvidia/parakeet-ctc-0.6b",
    "wav2vec2": "facebook/wav2vec2-base-960h",
}
LONGEST_INITIALISM = 4  # letters; a longer word in capitals is a name
_HEADING = re.compile(r"<strong>.*?</strong>")  # a paragraph that is all in bold is not read out
_CREDITS = re.compile(
    r"Words in This Story|_{5}|for (?:VOA )?Learning English|(?:was|were) the editors?"
    r"|(?:wrote|reported(?: on)?|adapted) this (?:story|report)"
)


def read_sets() -> dict[str, list[str]]:
    sets = defaultdict(list)
    for _, line in read_lines(Path(__file__).with_name("stories.txt")):
        if not line.startswith("#"):
            name, *keys = line.split()
            sets[name] += keys
    return sets


def plain(markup: str) -> str:
    text = html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"<br\b[^>]*>", " ", markup)))
    return " ".join(text.replace("\N{ZERO WIDTH SPACE}", "").split())


def spoken_paragraphs(page: str) -> Iterator[str]:
    """Yield a page's paragraphs up to its credits."""
    for markup in re.findall(
        r"<p(?: style[^>]*)?>(.*?)</p>", page.partition('class="wsw"')[2], re.DOTALL
    ):
        if _CREDITS.search(text := plain(markup)):
            return
        if plain(_HEADING.sub("", markup)):
            yield text


def is_name(word: str, vocabulary: Collection[str]) -> bool:
    """Whether a word is capitalised, outside the vocabulary, and no short initialism."""
    bare = stem(word)
    is_known = fold(word) in vocabulary or fold(bare) in vocabulary
    is_initialism = bare.isupper() and len(bare) <= LONGEST_INITIALISM
    return word[0].isupper() and not (is_known or is_initialism)


def read_story(download: Path, key: str, audio: Path) -> dict:
    """Write a story's recording into `audio`, and return what its page says."""
    month, day, programme, number = re.fullmatch(r"(\d\d)(\d\d)-(\D+)(\d)", key).groups()
    source, folder, path = MONTHS[month], f"{month}/{day}", audio / f"voa-2021{key}.mp3"
    recording = RECORDINGS.get(key, f"{programme}2021{month}{day}a{number}.mp3")
    write_file(path, source.read_bytes(download, f"{folder}/{recording}"))
    page = source.read_text(download, f"{folder}/" + PAGES.get(key, f"{programme}a{number}.html"))
    return {
        "id": path.stem,
        "date": f"2021-{month}-{day}",
        "title": plain(re.search(r"<h1.*?</h1>", page, re.DOTALL)[0]),
        "duration": round(soundfile.info(path).duration, 2),
        "script": "\n".join(spoken_paragraphs(page)),
    }


def build_stories(download: Path, keys: list[str], vocabulary: set[str], out: Path) -> None:
    normaliser, stories, names = Normaliser("en"), [], [("name", "document")]
    for key in keys:
        story = read_story(download, key, out / "audio")
        words = [word for sentence in normaliser.sentences(story["script"]) for word in sentence]
        # A word that the story also has in lower case is capitalised only to open a sentence.
        known = vocabulary | set(filter(str.islower, words))
        places = [place for place, word in enumerate(words) if is_name(word, known)]
        stories.append(story | {"words": fold(" ".join(words)), "names": places})
        names += [(name, story["id"]) for name in sorted({stem(words[at]) for at in places})]
    with atomic_text(out / "names.csv") as table:
        csv.writer(table, lineterminator="\n").writerows(names)
    write_rows(out / "stories.jsonl", stories)


def build_posteriors(model: str, out: Path, jobs: Jobs) -> None:
    """Run a model on a set's audio. Every model gets the same segments, cut at pauses."""
    inputs = DecodeInputs(audio=[out / "audio"], acoustic_model=ACOUSTIC_MODELS[model])
    decoded = out / f"{model}-decode"
    if failed := decode(inputs, decoded, DecodeOptions(), jobs).failed:
        raise click.ClickException(failed[0])
    write_text(out / "segments", (decoded / SEGMENTS).read_text("utf-8"))
    write_tokens(out.parent / f"{model}.tokens.txt", model_tokens(ACOUSTIC_MODELS[model]))
    (out / model).symlink_to(Path(decoded.name, POSTERIORS))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option(
    "--set",
    "sets",
    type=click.Choice(["train", "dev", "test"]),
    multiple=True,
    default=["dev", "test"],
    help="It may be repeated.",
)
@click.option("--acoustic-model", "models", type=click.Choice(ACOUSTIC_MODELS), multiple=True)
@click.option("--stories", type=click.IntRange(1), help="Only the first N of a set, for a trial.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="Processes for the models.")
@download_option
def main(out, sets, models, stories, jobs, download):
    build_news(download, out / "news-en")
    vocabulary = {word for _, word in read_lines(out / "news-en/vocabulary.txt")}
    for name in sets:
        folder = out / "voa" / name
        if not (folder / "stories.jsonl").exists():
            build_stories(download, read_sets()[name][:stories], vocabulary, folder)
        for model in models:
            if not (folder / model).exists():
                build_posteriors(model, folder, Jobs(jobs))


if __name__ == "__main__":
    main()
