"""Runs the commands of a page of the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_BLOCK = re.compile(r"^(<!-- not run[^\n]*-->\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def code_blocks(page, language="sh"):
    """The fenced blocks of docs/PAGE, but for those right below a `<!-- not run -->` line."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return [code for skip, tag, code in _BLOCK.findall(text) if tag == language and not skip]


def run_page(page, directory, **variables):
    """Run a page's `sh` blocks as one script in a directory, and return what it printed."""
    blocks = code_blocks(page)
    assert blocks, f"{page} has no commands"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(blocks)],
        cwd=directory,
        env=os.environ | {"PATH": path} | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"the commands of {page} failed:\n{done.stderr}"
    return done.stdout
