"""The fields that count words or point at them, mended after words were joined or split."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from onoma_kws.transcripts.json_files.source import DerivedList
from onoma_kws.transcripts.json_files.times import field


def renumber_aws(new: Any, old: Any) -> None:
    """Items have ids, which `audio_segments` lists; `speaker_labels` repeats their times."""
    results = new["results"]
    if not isinstance(items := results.get("items"), DerivedList):
        return
    by_id, by_time, by_channel = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, (item, origin) in enumerate(zip(items, items.origins, strict=True)):
        before = old["results"]["items"][origin]
        by_id[before.get("id", origin)].append(number)
        by_channel[item.get("channel_label")].append(number)
        by_time[before.get("start_time"), before.get("end_time")].append(item)
        _update(item, id=number)
    for segment in results.get("audio_segments") or ():
        _update(segment, items=_derived(by_id[each] for each in segment.get("items", ())))
    for channel in field(results, "channel_labels.channels") or ():
        for item, number in zip(channel["items"], by_channel[channel["channel_label"]]):  # noqa: B905
            _update(item, id=number)
    for segment in field(results, "speaker_labels.segments") or ():
        successors = (
            [
                each | {"start_time": item["start_time"], "end_time": item["end_time"]}
                for item in by_time[each["start_time"], each["end_time"]]
                if item.get("speaker_label") in (None, each.get("speaker_label"))
            ]
            for each in segment.get("items", ())
        )
        _update(segment, items=_derived(successors))


def renumber_deepgram(new: Any, old: Any) -> None:
    """Paragraphs count their words, and entities, topics and the like give words' indexes."""

    def visit(value: Any, words: Any) -> None:
        if isinstance(value, dict):
            words = value.get("words", words)
            if isinstance(words, DerivedList):
                for key in {"start_word", "end_word"} & value.keys():
                    value[key] = bisect_left(words.origins, value[key])
                if "num_words" in value:
                    value["num_words"] = sum(len(s["text"].split()) for s in value["sentences"])
            value = list(value.values())
        for each in value if isinstance(value, list) else ():
            visit(each, words)

    visit(new, field(new, "results.channels.0.alternatives.0.words"))


def _update(item: dict[str, Any], **values: Any) -> None:
    item.update({key: value for key, value in values.items() if key in item})


def _derived(successors: Iterable[list[Any]]) -> DerivedList:
    return DerivedList.of((index, each) for index, own in enumerate(successors) for each in own)
