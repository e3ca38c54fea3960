"""The directories of onoma 0.1, which kept no ledger of what it wrote.

One is known by its manifest. A file in it counts as onoma's if it has a name that onoma gave and
has not been changed since the command ended.
"""

import json
from fnmatch import fnmatchcase
from pathlib import Path

_SLACK = 60  # seconds between a command's last files, or between those of a copied directory
_STORED_SUFFIXES = (".npy", ".npz", ".json", ".gz", ".log")
_RECOVERED = "first-pass.ctm transcript.ctm text hits.jsonl recovery.json findings"
_DECODED = "decode.json segments lattices posteriors"
_LANG = "lang.json tokens.txt words.txt lexicon.txt L.pt L_disambig.pt HLG.pt bpe.model"
_INDEX = ". keyword-index.json tables.json places lookup phones letters pronouncer frames"
_SEARCHED = "detections.jsonl kwslist.xml searched.kwlist.xml searched.ecf.xml"
_RUN = "experiment.json options.yaml results.json times.json .stages"
_TEXT_RESULTS = (
    "ranking.md ranking.png convergence.png perplexity.md perplexity.png rankers *.ranked"
)
_KALDI_STEP = "first-pass.ctm transcript.ctm text hits.jsonl lat.1.gz* words.txt num_jobs log"
_REPORT_MARK = b'<input id="names-only" type="checkbox"> only passages with names'
# A manifest, a key of it, a file written as the command ended, the command, and its outputs.
_LAYOUTS = (
    ("recovery.json", "sources", "recovery.json", "recover", _RECOVERED),
    ("decode.json", "unfinished", "decode.json", "decode", _DECODED),
    ("lang.json", "format_version", "L.pt", "lang", _LANG),
    ("model.json", "parts", "model.json", "train", "model.json"),
    ("keyword-index.json", "source", "tables.json", "search", _INDEX),
    ("index/keyword-index.json", "source", "searched.ecf.xml", "search", _SEARCHED),
    ("experiment.json", "sets", "experiment.json", "run", _RUN),
    ("experiment.json", "sets", "experiment.json", "calibrate", "calibration.json"),
    ("experiment.json", "sets", "experiment.json", "run", _TEXT_RESULTS),
    ("experiment.json", "sets", "report.html", "report", "report.html"),
    ("../experiment.json", "sets", "../experiment.json", "run", "f1-against-n.png"),
    ("lat.1.gz.json", "frame_shift", "num_jobs", "recover_names.sh", _KALDI_STEP),
)


def first_release_outputs(directory: Path) -> dict[str, tuple[str, list[Path]]]:
    """For each name in a directory that onoma 0.1 wrote, the command and the unchanged files."""
    found: dict[str, tuple[str, list[Path]]] = {}
    for manifest, key, last, command, listed in _LAYOUTS:
        try:
            content = json.loads((directory / manifest).read_bytes())
            is_versioned = not command.startswith("recover")
            if key not in content or (is_versioned and content["format_version"] != 1):
                continue
            names = listed.split() + (list(content[key].values()) if key == "parts" else [])
            names = _confirm(command, directory, names)
            end = (directory / last).stat().st_mtime + _SLACK
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue
        found |= {".": (command, [])} if "." in names else {}
        for path in directory.iterdir():
            if path.name in names or any(fnmatchcase(path.name, n) for n in names if "*" in n):
                files = [each for each in _files(path) if each.lstat().st_mtime <= end]
                found[path.name] = command, files
    return found


def _confirm(command: str, directory: Path, names: list[str]) -> list[str]:
    """Those of the names that hold what the command would have written."""
    if command == "report":
        return names * (_REPORT_MARK in (directory / "report.html").read_bytes())
    if not command.startswith("recover"):
        return names
    # Transcripts get corrected by hand, and a copy loses its times, so the words must agree.
    ctm, text = ((directory / name).read_bytes() for name in ("transcript.ctm", "text"))
    timed = [line.split()[4] for line in ctm.splitlines()]
    if timed != [word for line in text.splitlines() for word in line.split()[1:]]:
        names = [name for name in names if name not in ("transcript.ctm", "text")]
    return names + ["lattices", "segments"] * (directory / "lattices").is_file()


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] * path.is_file()
    held = filter(Path.is_file, path.rglob("*"))
    return [each for each in held if each.suffix in _STORED_SUFFIXES or each.name == "tokens.txt"]
