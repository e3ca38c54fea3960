"""Made-up news: each topic has its own words, and a name that the recogniser lacks."""

import json

from topical_corpus import COMMON, TOPICS, article, topic_words

NAMES = ["Zorblat", "Quenneville", "Mbeki", "Öztürk"]
KEYS = ["zorblat", "quenneville", "mbeki", "ozturk"]
VOCABULARY = [*COMMON, "said", *(word for topic in range(TOPICS) for word in topic_words(topic))]


def news_text(topic, seed, name=None):
    sentences = article(topic, seed)
    sentences[0][4:4] = [name] if name else []
    return " ".join(" ".join(words) + "." for words in sentences)


def news_records(count=120):
    return [
        {
            "id": f"n{number}",
            "date": f"2021-03-{1 + number % 28:02}",
            "text": news_text(number % TOPICS, number, NAMES[number % TOPICS]),
        }
        for number in range(count)
    ]


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def write_vocabulary(path):
    path.write_text("\n".join(VOCABULARY) + "\n", encoding="utf-8")
    return path
