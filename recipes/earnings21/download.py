"""Build Earnings-21 in OUT from Rev's repository and ConEC's, less what is already there.

The contexts need poppler's pdftotext.
"""

import io
import shutil
import subprocess
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
from recipes.sources import Repository, download_option, write_file

from onoma_kws.files import atomic_path

REV = Repository("revdotcom/speech-datasets", "2f1a8f00bc2bd72e57a459c7ac8dae4041e3e078")
CONEC = Repository("huangruizhe/ConEC", "88440713d8b80dc4f19b225f6480237e78c379de")
ARCHIVES = {
    "references": "transcripts/*/[0-9]*",
    "output-kaldi-librispeech": "output/kaldi_org/librispeech/ctm/[0-9]*.ctm",
    "output-rev-kaldi": "output/rev/kaldi/ctm/[0-9]*.ctm",
    "output-rev-espnet": "output/rev/espnet/nlp/[0-9]*.nlp",
    "output-amazon": "output/amazon/[0-9]*.nlp",
    "output-google": "output/google/[0-9]*.nlp",
    "output-microsoft": "output/microsoft/[0-9]*.nlp",
    "output-speechmatics": "output/speechmatics/[0-9]*.nlp",
}
TABLES = ("earnings21/*-file-metadata.csv", "earnings21/bias_lists/*.txt", "earnings21/LICENSE.md")
AUDIO = ("earnings21/media/*.mp3", "earnings21/transcripts/nlp_references/*.nlp")


def write_archive(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    if not path.exists():
        with atomic_path(path) as partial, tarfile.open(partial, "w:xz", preset=1) as archive:
            for name, content in files:
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))


def contexts(download: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each call's roster, slides and press release as text. Their names begin with its id."""
    if not shutil.which("pdftotext"):
        raise click.ClickException("the contexts need pdftotext: install poppler-utils")
    folder = "earnings21/contexts"
    for path, content in CONEC.read(download, f"{folder}/*/[0-9]*.names.txt", f"{folder}/*.pdf"):
        name = Path(path).stem
        if path.endswith(".pdf"):
            text = subprocess.check_output(["pdftotext", "-q", "-", "-"], input=content)
            yield f"contexts/{name[:7]}/{name}.txt", text
        else:
            yield f"contexts/{name[:7]}/participants.txt", content


@click.command(help=__doc__)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--audio", is_flag=True, help="Also media/ and transcripts/, for lhotse's recipe.")
@download_option
def main(out: Path, audio: bool, download: Path) -> None:
    for name, pattern in ARCHIVES.items():
        write_archive(out / f"{name}.tar.xz", REV.read(download, f"earnings21/{pattern}"))
    write_archive(out / "contexts.tar.xz", contexts(download))
    if not (out / "eval10-file-metadata.csv").exists():  # the last of them
        for path, content in REV.read(download, *TABLES):
            write_file(out / Path(path).name, content)
    for path, content in REV.read(download, *AUDIO) if audio else ():
        write_file(out / path.removeprefix("earnings21/"), content)


if __name__ == "__main__":
    main()
