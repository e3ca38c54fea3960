"""Runs the examples of the manual. A place is a page, `k2.md`, or a section, `k2.md#rescoring`."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^(<!-- not run[^\n]*-->\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def anchor(heading):
    """A heading's anchor, as GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


def code_blocks(place, language="sh"):
    """The fenced blocks of a place, but for those right below a `<!-- not run -->` line."""
    page, _, section = place.partition("#")
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    if section:
        text = {anchor(each.partition("\n")[0]): each for each in text.split("\n## ")}[section]
    return [code for skip, tag, code in BLOCK.findall(text) if tag == language and not skip]


def run_page(place, directory, **variables):
    """Run a place's `sh` blocks as one script in a directory, and return what it printed."""
    blocks = code_blocks(place)
    assert blocks, f"{place} has no commands"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(blocks)],
        cwd=directory,
        env=os.environ | {"PATH": path} | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"the commands of {place} failed:\n{done.stderr}"
    return done.stdout
