"""What the workers of the tests run. Workers import it by name."""

import contextlib
import errno
import os
import signal
import sys

from onoma.parallel import per_worker
from onoma_kws.errors import InputError


def square(number):
    if number == 3:
        raise ValueError("three")
    return number * number


def die_once_at_two(directory, number):
    mark = directory / "died"
    if number == 2 and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def die_at_two(number):
    if number == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def _load(path):
    if not path.exists():
        raise InputError(path, "no model")
    return path.read_text(), os.urandom(8)


def use_model(path, _):
    return per_worker(_load, path)


def fill_disk(_):
    raise OSError(errno.ENOSPC, "No space left on device")


def die_once_on_opening(suffix, mark):
    def hook(event, arguments):
        if event == "open" and str(arguments[0]).endswith(suffix):
            with contextlib.suppress(FileExistsError):
                mark.mkdir()
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
