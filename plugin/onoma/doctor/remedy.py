"""The commands that give an installation a working k2."""

import http.client
import logging
import re
import sys
import urllib.parse
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.tags import sys_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version
from platformdirs import user_cache_path

from onoma.doctor.installation import Installation
from onoma_kws.errors import OnomaError
from onoma_kws.runtime.extras import install_commands

_WHEEL_PAGE = "https://k2-fsa.github.io/k2/{}.html"
_OLD_TORCH = "1.13.1"  # the one for which PyPI has a k2
_OLD_PIP = "pip==23.3.2"
_PINS = Path(__file__).parent

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Remedy:
    commands: list[list[str]]
    replaces_torch: bool = False


def find_remedy(found: Installation, wheels: str | None = None) -> Remedy:
    """Return the next step to a working k2. After one that installs torch alone, ask again.

    Args:
        found: what is installed. Its torch stays if k2 has a wheel for it.
        wheels: the address or file of a page that lists k2's wheels; by default, k2's own.
    """
    torch = (found.torch.version or "").partition("+")[0]
    has_old_wheel = (found.python, found.machine) == ("3.10", "Linux-x86_64")
    if has_old_wheel and torch == _OLD_TORCH:
        return Remedy(_old_k2())
    if torch and found.torch.problem is not None:
        return Remedy(install_commands(["--force-reinstall", f"torch=={torch}"]))
    page = wheels or _WHEEL_PAGE.format("cuda" if found.cuda else "cpu")
    build = f"cuda{found.cuda}" if found.cuda else "cpu"
    by_torch = _newest_wheels(page, build)
    if torch in by_torch:
        k2 = ["--no-deps", "--force-reinstall", "--no-index", "-f", page, f"k2=={by_torch[torch]}"]
        return Remedy(install_commands(["graphviz"], k2))
    if by_torch and not torch:
        return Remedy(install_commands([f"torch=={max(by_torch, key=Version)}"]))
    if has_old_wheel:
        return Remedy(_old_k2(), replaces_torch=bool(torch))
    raise OnomaError(
        f"found no k2 wheel for {f'torch {found.torch.version}' if torch else 'any torch'} on "
        f"Python {found.python} ({found.machine}). Install onoma under Python 3.10 on Linux x86-64 "
        "and run `onoma doctor --fix` there, or build k2 from source"
    )


def _old_k2() -> list[list[str]]:
    """PyPI's k2. Today's pip refuses its wheel's name, so an older pip is kept aside for it."""
    k2 = ["--no-deps", "--force-reinstall", "-r", str(_PINS / "k2.txt")]
    *commands, last = install_commands(["-r", str(_PINS / "beside-k2.txt")], k2)
    if last[0] == "uv":
        return [*commands, last]
    aside = user_cache_path("onoma") / "old-pip"
    get_pip = install_commands(["--upgrade", "--target", str(aside), _OLD_PIP])[-1]
    return [*commands, get_pip, [sys.executable, str(aside / "pip"), "install", *k2]]


def _newest_wheels(page: str, build: str) -> dict[str, Version]:
    """For each release of torch, the newest k2 of that build that this Python can load."""
    url = page if "://" in page else Path(page).absolute().as_uri()
    try:
        with urllib.request.urlopen(url, timeout=10) as response:
            listing = urllib.parse.unquote(response.read().decode(errors="replace"))
    except (OSError, http.client.HTTPException) as error:
        logger.warning("could not read k2's wheels at %s (%s)", page, error)
        return {}
    supported, versions = set(sys_tags()), []
    for name in re.findall(rf"k2-[\w.]+\+{re.escape(build)}\.torch[\d.]+-[\w.-]+\.whl", listing):
        with suppress(InvalidWheelFilename):
            _, version, _, tags = parse_wheel_filename(name)
            versions += [version] if tags & supported else []
    return {str(each).rpartition("torch")[2]: each for each in sorted(versions)}
