"""Commands run in forked processes, which start at once and can be made to fail."""

import errno
import importlib
import multiprocessing
import os
import re
import signal
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stages.toy_experiment import HAS_K2, onoma

from onoma_kws.threads import one_thread

KILLED, CRASHED = -signal.SIGKILL, 70


@contextmanager
def fork_server():
    """A new process to fork from: after a k2 search, a fork waits for threads that it lacks."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as server:
        yield lambda function, *arguments: server.submit(function, *arguments).result()


def warm_up(*arguments):
    """Load the libraries and kernels that a command uses, so that forks need not."""
    importlib.import_module("k2" if HAS_K2 else "torch")
    with one_thread():
        assert onoma(*arguments).exit_code == 0


def run(arguments, prepare=None, copies=1):
    """Run copies of a command at once. Return the exit status and the last line of each."""
    with TemporaryDirectory() as folder:
        logs = [Path(folder, str(copy)) for copy in range(copies)]
        children = [_start(arguments, prepare, log) for log in logs]
        statuses = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
        return [(status, log.read_text()) for status, log in zip(statuses, logs, strict=True)]


def _start(arguments, prepare, log):
    log.touch()
    with one_thread():
        if child := os.fork():
            return child
        status = CRASHED
        try:
            signal.alarm(120)
            if prepare:
                prepare()
            result = onoma(*arguments)
            log.write_text(result.output.splitlines()[-1][-300:] if result.output else "")
            status = result.exit_code
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(status)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def fail_at_next_rename(fault, directory, seen):
    """Cause the fault at the first rename in `directory` that the file `seen` does not list.

    Every output is published by a rename, so repeated runs are stopped before each in turn.
    """
    done = seen.read_text().splitlines() if seen.exists() else []

    def hook(event, arguments):
        if event == "os.rename" and (target := Path(arguments[1])).is_relative_to(directory):
            parts = sorted(target.parent.glob("*-[0-9]")) if target.name == "model.json" else ""
            point = re.sub(r"\.partial-\w+", "", f"{target} {parts}")
            if point not in done:
                seen.write_text("\n".join([*done, point]))
                fault()

    sys.addaudithook(hook)
