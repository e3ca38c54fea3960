import sys
from pathlib import Path

import click

from onoma.cli.speech_options import some_speech_options
from onoma_kws.formats.inputs import SpeechInputs

_FORMATS = ["text", "ctm", "lhotse", "kaldi", "kaldi-text", "slf", "k2", "onoma"]
_READING = ("words", "lm_weight", "lang_dir", "kaldi_model", "frame_shift")


@click.command("convert")
@click.argument("sources", metavar="IN...", nargs=-1, required=True, type=Path)
@click.argument("out", type=Path)
@click.option("--to", type=click.Choice(_FORMATS), required=True, help="The format to write.")
@some_speech_options(*_READING, "segments", "documents", "allow_commands")
def command(sources: tuple[Path, ...], out: Path, to: str, inputs: SpeechInputs) -> None:
    """Convert lattices and transcripts between formats.

    IN is a decode directory, onoma's or Kaldi's; Kaldi (ark, scp), HTK SLF, k2 or onoma lattices;
    a .ctm file; or a lhotse manifest with word alignments. An OUT that ends in .gz is compressed,
    and - is the standard output.

    \b
    text        the best paths: a segment's id, then its words
    ctm         the best paths with times and confidences
    lhotse      the same as supervisions, in JSON Lines
    kaldi       an archive of word-aligned CompactLattices, and OUT.words.txt; with
                --kaldi-model and --lang-dir, its frames have that model's transition ids
    kaldi-text  the same as text
    slf         a directory of HTK lattices, or one file if OUT has a suffix
    k2          a .pt file of automata, for k2.Fsa.from_dict
    onoma       onoma's own archive
    """
    from onoma_kws.speech.convert import convert

    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    problems = convert(sources, out, to, inputs)
    for problem in problems[1:]:
        click.echo(problem, err=True)
    if problems:
        raise click.ClickException(problems[0])
