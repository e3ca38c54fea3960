"""The commands that give an installation a working k2."""

import http.client
import importlib.util
import logging
import re
import shutil
import sys
import urllib.parse
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from packaging.tags import sys_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from onoma.doctor.installation import Installation
from onoma_kws.errors import OnomaError

_WHEEL_PAGE = "https://k2-fsa.github.io/k2/{}.html"
_OLD_TORCH = "1.13.1"  # the one for which PyPI has a k2
_PINS = Path(__file__).parent

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Remedy:
    commands: list[list[str]]
    replaces_torch: bool = False


def find_remedy(found: Installation, wheels: str | None = None) -> Remedy:
    """Keep the installed torch if k2 has a wheel for it. `wheels` is the page that lists them."""
    torch = (found.torch.version or "").partition("+")[0]
    has_old_wheel = (found.python, found.machine) == ("3.10", "Linux-x86_64")
    if found.torch.problem is None and not (has_old_wheel and torch == _OLD_TORCH):
        page = wheels or _WHEEL_PAGE.format("cuda" if found.cuda else "cpu")
        build = f"cuda{found.cuda}" if found.cuda else "cpu"
        if version := _newest_wheel(page, f"{build}.torch{torch}"):
            k2 = ["--no-deps", "--force-reinstall", "--no-index", "-f", page, f"k2=={version}"]
            return Remedy(_install(["graphviz"], k2))
    if has_old_wheel:
        k2 = ["--no-deps", "--force-reinstall", "-r", str(_PINS / "k2.txt")]
        commands = _install(["-r", str(_PINS / "beside-k2.txt")], k2)
        return Remedy(commands, replaces_torch=torch not in ("", _OLD_TORCH))
    if found.torch.problem is not None:
        return Remedy(_install(["--force-reinstall", f"torch=={torch}" if torch else "torch"]))
    raise OnomaError(
        f"found no k2 wheel for torch {found.torch.version} on Python {found.python} "
        f"({found.machine}). Install onoma under Python 3.10 on Linux x86-64 and run "
        "`onoma doctor --fix` there, or build k2 from source"
    )


def _newest_wheel(page: str, label: str) -> Version | None:
    """The highest version with that local label that this Python can load."""
    url = page if "://" in page else Path(page).absolute().as_uri()
    try:
        with urllib.request.urlopen(url, timeout=10) as response:
            listing = urllib.parse.unquote(response.read().decode(errors="replace"))
    except (OSError, http.client.HTTPException) as error:
        logger.warning("could not read k2's wheels at %s (%s)", page, error)
        return None
    supported, versions = set(sys_tags()), []
    for name in re.findall(r"k2-[\w.+-]+\.whl", listing):
        try:
            _, version, _, tags = parse_wheel_filename(name)
        except InvalidWheelFilename:
            continue
        if version.local == label and tags & supported:
            versions.append(version)
    return max(versions, default=None)


def _install(*arguments: list[str]) -> list[list[str]]:
    """One command for each list of arguments, with the installer that this environment has."""
    first, installer = [], [sys.executable, "-m", "pip", "install"]
    if importlib.util.find_spec("pip") is None:
        if shutil.which("uv"):
            installer = ["uv", "pip", "install", "--python", sys.executable]
        else:
            first = [[sys.executable, "-m", "ensurepip"]]
    return first + [installer + each for each in arguments]
