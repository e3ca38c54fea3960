"""Where each tool's JSON has its words.

A *path* is written as in jq, with `[]` for the items of a list. Ranked alternatives and the fields
of a tuple go by number, `..` stands for any depth, and `*` for any part of a key. Paths start from
a *record*: the file's object, or one of its list or of its lines. Spaces separate several paths.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from onoma_kws.formats.manifests import supervisions_of
from onoma_kws.transcripts.json_files.indexes import renumber_aws, renumber_deepgram
from onoma_kws.transcripts.json_files.times import Times, parse_time
from onoma_kws.utterance import Segment

# The keys of these are told apart by name alone, whatever the layout.
RANKED = ("alternatives", "nBest", "NBest")
CONFIDENCES = ("probability", "score", "p", "confidence", "Confidence", "conf", 3)
LOG_CONFIDENCES = ("logprob", "ys_probs", "ys_log_probs")
SPEAKERS = ("speaker", "speaker_label", "speakerLabel", "speaker_tag", "speakerTag", "speaker_id")
CHANNELS = ("channel", "channel_label", "channel_tag", "channelTag")
# Text that may resemble the transcript but is not a copy of it.
KEPT = "..*prompt*.. ..ref ..*reference*.. ..*truth*.. ..*translat*.. ..orig*.. ..*_config.."


@dataclass(frozen=True)
class Layout:
    name: str
    mark: str  # a file with any of these paths has this layout,
    text: str  # and the first of these that it has is its transcript
    words: str = ""  # timed words or pieces, which stay one an item; the best for reading first
    copies: str = "..text ..transcript"  # other strings that repeat the transcript or quote it
    times: tuple[Times, ...] = (Times("start", "end"),)
    unless: str = ""  # paths that overrule `mark`; PATH:float is one that holds a fraction
    turns: str = ""  # the speakers' names, where they are listed by time and not with the words
    origin: str = ""  # the key of a record that gives the time from which its words count
    cuts_words: bool = False  # a text may end inside a word
    renumber: Callable[[Any, Any], None] | None = None  # mends indexes, given the old record
    # For a manifest: where each of a record's texts lies, and the time from which its words count.
    # Its `mark` and `unless` are keys of the first record.
    locate: Callable[[Any], list[tuple[Segment, float]]] | None = None


def _locate_nemo(line: Any) -> list[tuple[Segment, float]]:
    audio, start = line["audio_filepath"], parse_time(line.get("offset")) or 0.0
    name = "_".join(PureWindowsPath(audio).stem.split())
    return [
        (Segment(audio, name, start, start + (parse_time(line.get("duration")) or 0), ""), start)
    ]


def _locate_lhotse(item: Any) -> list[tuple[Segment, float]]:
    held = (each.segment for each in supervisions_of(item) if isinstance(each.text, str))
    return [(Segment(s.recording, s.recording, s.start, s.end, s.channel), 0.0) for s in held]


# The first that fits is taken.
LAYOUTS = (
    Layout(
        "NeMo",
        mark="audio_filepath",
        text="pred_text text",  # beside a `pred_text`, `text` is the reference
        words="word[].word char[].char",
        copies="segment[].segment",
        times=(Times("start", "end"), Times("start_offset", "end_offset", unit=None)),
        locate=_locate_nemo,
    ),
    Layout(
        "lhotse",
        mark="recording_id supervisions tracks",
        unless="segments words chunks results",
        text="..supervisions[].text text",
        words="..alignment.word[].0 ..alignment.word[].symbol",
        copies="",
        times=(Times("1", duration="2"), Times("start", duration="duration")),
        locate=_locate_lhotse,
    ),
    Layout(
        "AWS Transcribe",
        mark="results.transcripts results.items",
        text="results.items[].alternatives.0.content"
        " results.channel_labels.channels[].items[].alternatives.0.content"
        " results.transcripts[].transcript",
        words="..items[].alternatives.0.content ..items[].content",
        copies="..transcript ..content",
        times=(Times("start_time", "end_time"),),
        turns="results.speaker_labels.segments[].speaker_label",
        renumber=renumber_aws,
    ),
    Layout(
        "Deepgram",
        mark="results.channels channel.alternatives",
        text="..alternatives.0.transcript",
        words="..words[].punctuated_word ..words[].word",
        copies="..transcript ..text ..entities[].*value ..snippet ..summary ..summary.short",
        renumber=renumber_deepgram,
    ),
    Layout(
        "Speechmatics",
        mark="results[].alternatives.0.content metadata.transcription_config",
        text="results[].alternatives.0.content",
        words="results[].alternatives.0.content ..*_form[].alternatives.0.content",
        copies="..content ..transcript ..text ..summary ..title",
        times=(Times("start_time", "end_time"),),
    ),
    Layout(
        "Speechmatics 1",
        mark="words[].name",
        text="words[].name",
        words="words[].name",
        times=(Times("time", duration="duration"),),
        turns="speakers[].name",
    ),
    Layout(
        "Google",
        mark="..alternatives.0.transcript ..totalBilled* ..total_billed_* ..resultEnd*",
        text="..alternatives.0.transcript",
        words="..words[].word",
        copies="..transcript ..*Captions ..*_captions",
        times=(
            Times("startTime", "endTime"),
            Times("start_time", "end_time"),
            Times("startOffset", "endOffset"),
            Times("start_offset", "end_offset"),
            Times(end="resultEndTime"),
            Times(end="result_end_time"),
            Times(end="resultEndOffset"),
            Times(end="result_end_offset"),
        ),
    ),
    Layout(
        "Azure",
        mark="recognizedPhrases combinedPhrases RecognitionStatus NBest",
        text="recognizedPhrases[].nBest.0.display phrases[].text DisplayText NBest.0.Display",
        words="..words[].word ..displayWords[].displayText ..words[].text ..Words[].Word"
        " ..DisplayWords[].DisplayText",
        copies="..text ..display ..lexical ..itn ..maskedITN ..Display* ..Lexical ..*ITN",
        times=(
            Times("offsetInTicks", duration="durationInTicks", unit=1e-7),
            Times("offsetMilliseconds", duration="durationMilliseconds", unit=1e-3),
            Times("offset", duration="duration", unit=1e-3),
            Times("Offset", duration="Duration", unit=1e-7),
        ),
    ),
    Layout(
        "Rev",  # and vosk-transcriber, which has `terms`
        mark="monologues",
        text="monologues[].elements[].value monologues[].terms[].text",
        words="monologues[].elements[].value monologues[].terms[].text",
        copies="..text ..text[]",
        times=(Times("ts", "end_ts"), Times("start", "end")),
    ),
    Layout(
        "AssemblyAI",
        mark="..words[].confidence acoustic_model",
        unless="segments ..words[].word ..words[].start:float ..words[].end:float",
        text="words[].text ..words[].text text",
        words="..*words[].text",
        copies="..text unredacted_text ..summary ..headline ..gist",
        times=(Times("start", "end", unit=1e-3),),
    ),
    Layout(
        "Hugging Face",
        mark="chunks",
        text="chunks[].text text",
        words="chunks[].text speakers[].text",
        times=(Times("timestamp.0", "timestamp.1"),),
        turns="speakers[].speaker",
    ),
    Layout(
        "Vosk",
        mark="result[] partial alternatives.0.text",
        text="text alternatives.0.text",
        words="..*result[].word",
        copies="..text partial",
    ),
    Layout(
        "sherpa-onnx",
        mark="timestamps[]",
        text="text",
        words="tokens[]",
        copies="segment_texts[]",
        times=(Times("timestamps", duration="durations"),),
        origin="start_time",
    ),
    Layout(
        "whisper.cpp",
        mark="transcription[] systeminfo",
        text="transcription[].text",
        words="transcription[].tokens[].text",
        times=(
            Times("offsets.from", "offsets.to", unit=1e-3),
            Times("timestamps.from", "timestamps.to"),
        ),
        cuts_words=True,
    ),
    # Also faster-whisper, WhisperX, OpenAI's service, and any object that has just a text.
    Layout(
        "Whisper",
        mark="segments text",
        text="segments[].text text",
        words="..word*[].word ..words[].text ..words[].2 ..chars[].char tokens[] logprobs[].token",
        times=(Times("start", "end"), Times("0", "1")),  # faster-whisper's words were tuples
    ),
)
