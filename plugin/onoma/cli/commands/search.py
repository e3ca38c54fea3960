from pathlib import Path

import click

from onoma.cli.common_options import (
    DIRECTORY,
    FILE,
    encoding_option,
)
from onoma.cli.speech_options import speech_options
from onoma_kws.formats.inputs import SpeechInputs


@click.command("search")
@click.option(
    "--keywords", type=FILE, required=True, help="A word or phrase a line, or a NIST kwlist."
)
@encoding_option
@speech_options
@click.option("--language", help="Of the speech, as an ISO 639 code.  [default: en]")
@click.option(
    "--lexicon",
    type=FILE,
    help="The recogniser's phone lexicon, to learn pronunciations from.  "
    "[default: the lang dir's, or the language's]",
)
@click.option(
    "--index",
    type=DIRECTORY,
    help="Where the index is kept. Given with no speech, it is searched as it is.  "
    "[default: OUT/index]",
)
@click.option("--ecf", type=FILE, help="Search only the excerpts in this NIST ECF.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The posterior from which a detection is accepted.  [default: 0.5]",
)
@click.option(
    "--keyword-thresholds",
    is_flag=True,
    help="Give each keyword the threshold that is best for ATWV. It assumes that each was said.",
)
@click.option("--out", type=DIRECTORY, required=True, help="Where to write.")
def command(
    keywords: Path,
    encoding: str | None,
    inputs: SpeechInputs,
    language: str | None,
    lexicon: Path | None,
    index: Path | None,
    ecf: Path | None,
    threshold: float | None,
    keyword_thresholds: bool,
    out: Path,
) -> None:
    """Find words and phrases, in the recogniser's vocabulary or not.

    The speech is indexed once, and again only if it changes. OUT receives:

    \b
    detections.jsonl     keyword, recording, channel, start, end, posterior, accepted
    kwslist.xml          the same in NIST's format, for `onoma score-kws`
    searched.kwlist.xml  the keywords, with their ids
    searched.ecf.xml     the audio that was searched

    The exit status is 1 if a segment could not be read; the rest are still searched.
    """
    from onoma.batch.search import KeywordSearch, search_keywords

    has_speech = inputs != SpeechInputs()
    if not has_speech and (lexicon or language or not (index or (out / "index").exists())):
        raise click.UsageError(
            "give --lattices, --posteriors, --transcript or --ctm to index, or only --index"
        )
    if keyword_thresholds and threshold is not None:
        raise click.UsageError("give --threshold or --keyword-thresholds, not both")
    if threshold is None and not keyword_thresholds:
        threshold = 0.5
    index = index or out / "index"
    if out.resolve().is_relative_to(index.resolve()):
        raise click.UsageError("--out cannot lie inside --index")
    speech = inputs if has_speech else None
    search = KeywordSearch(
        keywords, speech, index, lexicon, language or "en", ecf, threshold, encoding
    )
    searched, accepted, problems = search_keywords(search, out)
    where = out / "detections.jsonl"
    click.echo(f"{accepted} detections of {searched} keywords: {where}", err=True)
    for problem in problems:
        click.echo(problem, err=True)
    if problems:
        raise click.ClickException(f"{len(problems)} segments could not be read in full")
