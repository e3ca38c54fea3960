"""English news from its sources: the first pass's text and vocabulary, and recent text."""

import csv
import html
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path

import yaml
from recipes.sources import Repository, read_rows, write_lines, write_rows

from onoma.corpus.spoken import Normaliser
from onoma_kws.languages.spelling import fold

ALLSIDES = Repository(
    "ramybaly/Article-Bias-Prediction", "ced8111a720948e6a410e52031ace99c4e53f096"
)
NYT = Repository("samfinard/Final-Project", "f5f70246938cf99e11e2653526642564087666d7")
WIKIPEDIA = Repository(
    "ianrastall/current-events-context", "4ff6f7d243c81c1df4a919fb4280d9d7e9559bd8"
)
FEEDS = Repository("rumca-js/RSS-Link-Database-2021", "d1a412dfbfd3ceeb5e0c5aa8814e86473bcb9246")
WTFJHT = Repository("mkiser/WTFJHT", "d92129e07de7b7d59f41076ae38931b2628aacad")
WHITE_HOUSE = Repository("brian14708/wh-briefings", "737ca03a271adc205c67766074ec8d0070f7ad95")

FIRST_DAY, LAST_DAY = "2020-10-01", "2021-04-15"  # of the text from the broadcasts' own period
MONTHS = ("2020-10", "2020-11", "2020-12", "2021-01", "2021-02", "2021-03", "2021-04")
VOCABULARY_SIZE = 30_000
BOILERPLATE_ARTICLES = 10
OUTLETS = {"cnn": "CNN", "bbci": "BBC", "theguardian": "Guardian"}  # by a part of a feed's address
_SOURCE_NOTES = re.compile(r"(\s*\([^()]*\))+\s*$")  # such as "(Reuters) (AP)", after an item


def article(date: str, category: str, title: str, text: str) -> dict:
    return {"date": date, "category": category, "title": title.strip(), "text": text.strip()}


def without_markdown(text: str) -> str:
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text)
    return html.unescape(re.sub(r"<[^>]*>|[*#\\]", "", text))


def allsides(download: Path) -> Iterator[dict]:
    for _, content in ALLSIDES.read(download, "data/jsons/*.json"):
        each = json.loads(content)
        if re.fullmatch(r"20\d\d-\d\d-\d\d", each["date"]):
            text = re.sub(r"\n\s*", "\n", each["content_original"])
            own = article(each["date"], each["topic"], each["title"], text)
            yield {"id": f"as-{each['ID']}", "source": each["source"]} | own


def nyt_abstracts(download: Path) -> Iterator[dict]:
    paths = (f"headlines/{month.replace('-0', '-')}.csv" for month in MONTHS)
    for _, content in NYT.read(download, *paths):
        for row in csv.DictReader(io.StringIO(content.decode())):
            yield article(row["date"], row["section"], row["headline"], row["abstract"])


def current_events(download: Path) -> Iterator[dict]:
    """Yield each item under the last of the headings that stand before it."""
    for _, content in WIKIPEDIA.read(download, *(f"20*/{month}-??.yaml" for month in MONTHS)):
        day = yaml.safe_load(content)
        for category, lines in (day.get("Intelligence_Payload") or {}).items():
            heading = ""
            for line in map(str, lines or ()):
                if (text := _SOURCE_NOTES.sub("", line)).endswith((".", '"')):
                    yield article(str(day["Date"]), category, heading, text)
                    heading = ""
                else:
                    heading = line


def feeds(download: Path) -> Iterator[dict]:
    for _, content in FEEDS.read(download, "2021/0[1-4].zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for path in map(Path, sorted(archive.namelist())):
                outlet = next((name for key, name in OUTLETS.items() if key in path.name), None)
                if outlet and path.suffix == ".json" and "youtube" not in path.name:
                    for each in json.loads(archive.read(str(path))):
                        text = without_markdown(each["description"] or "")
                        yield article(path.parent.name, outlet, each["title"], text)


def daily_politics(download: Path) -> Iterator[dict]:
    for path, content in WTFJHT.read(download, *(f"_posts/{month}-*" for month in MONTHS)):
        for item in re.findall(
            r"^\w+/ (.*(?:\n+\* \[?\*\*[^:\n]*\*\*[^:].*)*)", content.decode(), re.M
        ):
            lines = filter(None, without_markdown(item).split("\n"))  # an item, and its bullets
            text = "\n".join(_SOURCE_NOTES.sub("", line).strip() for line in lines)
            yield article(Path(path).name[:10], "US politics", "", text)


def briefings(download: Path) -> Iterator[dict]:
    kinds = ("press-briefings", "speeches-remarks", "statements-releases")
    for path, content in WHITE_HOUSE.read(download, *(f"{kind}/2021-0[1-4]/*" for kind in kinds)):
        _, header, body = content.decode().split("---\n", 2)
        paragraphs = (" ".join(each.split()) for each in without_markdown(body).split("\n\n"))
        title, text = str(yaml.safe_load(header)["title"]), "\n".join(filter(None, paragraphs))
        yield article(Path(path).name[:10], path.split("/")[0], title, text)


PERIOD_SOURCES = {
    "nyt-abstracts": nyt_abstracts,
    "wikipedia-current-events": current_events,
    "wtfjht": daily_politics,
    "rss-cnn-bbc-guardian": feeds,
    "whitehouse": briefings,
}


def broadcast_period(download: Path) -> Iterator[dict]:
    for source, read in PERIOD_SOURCES.items():
        dated = (each for each in read(download) if FIRST_DAY <= each["date"] <= LAST_DAY)
        for number, each in enumerate(in_order(dated)):
            yield {"id": f"{source}-{number:06}", "source": source} | each


def in_order(articles: Iterable[dict]) -> list[dict]:
    """Return the articles by date, and only the first of those that are the same."""
    firsts = {}
    for each in sorted(articles, key=itemgetter("date")):
        firsts.setdefault((each["title"], each["text"]), each)
    return list(firsts.values())


def without_boilerplate(articles: list[dict]) -> list[dict]:
    """Drop the lines that many articles share, such as "Story Continued Below"."""
    counts = Counter(line for each in articles for line in set(each["text"].split("\n")))
    common = {line for line, count in counts.items() if count >= BOILERPLATE_ARTICLES}
    return [
        each | {"text": "\n".join(x for x in each["text"].split("\n") if x not in common)}
        for each in articles
    ]


def commonest_words(articles: Iterable[dict]) -> list[str]:
    normaliser, chunks, words = Normaliser("en"), Counter(), Counter()
    for each in articles:
        chunks.update(normaliser.chunks(each["text"]))
    for chunk, count in chunks.items():
        for word in map(fold, normaliser.tokens(chunk)):
            if re.fullmatch(r"[a-z][a-z']*", word):
                words[word] += count
    return sorted(word for word, _ in words.most_common(VOCABULARY_SIZE))


def build_news(download: Path, out: Path) -> None:
    """Write the files that `out` lacks. NPR is kept out of the recent text, as unseen news."""
    if not (out / "recent.jsonl.xz").exists():
        articles = without_boilerplate(in_order(allsides(download)))
        write_rows(out / "old.jsonl.xz", (a for a in articles if "2012" <= a["date"] < "2016"))
        recent = (a for a in articles if "2016" <= a["date"] < "2020-08")
        write_rows(out / "recent.jsonl.xz", (a for a in recent if "NPR" not in a["source"]))
    if not (out / "vocabulary.txt").exists():
        write_lines(out / "vocabulary.txt", commonest_words(read_rows(out / "old.jsonl.xz")))
    if not (out / "recent-2021.jsonl.xz").exists():
        write_rows(out / "recent-2021.jsonl.xz", in_order(broadcast_period(download)))
