"""What onoma builds once from installed data and keeps on disk. It is never needed."""

import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar

from platformdirs import user_cache_path

from onoma_kws.errors import InputError, OutputError
from onoma_kws.files import atomic_directory, file_lock

logger = logging.getLogger(__name__)


class _Savable(Protocol):
    def save(self, directory: Path) -> None: ...


_Built = TypeVar("_Built", bound=_Savable)


def cached(name: str, load: Callable[[Path], _Built], build: Callable[[], _Built]) -> _Built:
    """Load what is kept under a name. A missing or damaged entry is rebuilt, or done without.

    Args:
        name: it must change with anything that changes what `build` returns.
        load: reads what `save` wrote, and raises `InputError` if that is damaged.
    """
    directory, build = user_cache_path("onoma") / name, cache(build)
    with suppress(InputError):
        return load(directory)
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with file_lock(directory.with_name(f"{name}.lock")):
            with suppress(InputError):
                return load(directory)  # another process has made it meanwhile
            shutil.rmtree(directory, ignore_errors=True)
            with atomic_directory(directory) as partial:
                build().save(partial)
    except (OSError, OutputError) as error:
        logger.debug("%s", error)
        _warn_of_no_cache(directory.parent)
    return build()


@cache
def _warn_of_no_cache(directory: Path) -> None:
    logger.warning(
        "%s cannot be written, so every run builds its G2P model and word tables again. "
        "To start faster, set XDG_CACHE_HOME to a writable directory.",
        directory,
    )
