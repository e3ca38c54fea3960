import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a Dask scheduler with two workers. A worker that dies is not replaced."""
    pytest.importorskip("distributed")
    directory = tmp_path_factory.mktemp("dask")
    info = directory / "scheduler.json"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    processes = []

    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *arguments]
        command += ["--scheduler-file", info]
        log = (directory / f"{len(processes)}.log").open("w")
        processes.append(subprocess.Popen(command, cwd=directory, env=environment, stderr=log))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", directory)
        for _ in range(600):
            if info.exists() and info.read_text().endswith("}"):
                break
            time.sleep(0.1)
        yield json.loads(info.read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()
