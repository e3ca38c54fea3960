import os
import threading

import pytest

from onoma.parallel import Failure, Jobs
from onoma.parallel.resume import LOCK, fingerprint, locked, resumable, resume_jobs


def test_a_file_counts_by_content_and_a_directory_by_its_visible_files(tmp_path):
    file = tmp_path / "names.txt"
    file.write_text("Tedros")
    before = fingerprint(file), fingerprint(tmp_path)
    (tmp_path / LOCK).touch()
    assert fingerprint(tmp_path) == before[1]
    os.utime(file, (0, 0))
    assert fingerprint(file) == before[0]
    assert fingerprint(tmp_path) != before[1]
    file.write_text("Tadros")
    assert fingerprint(file) != before[0]
    assert fingerprint(Jobs(1)) != fingerprint(Jobs(2))


def attempt(directory, key, stop_at=None):
    ran = []

    def invert(number):
        if number == stop_at:
            raise KeyboardInterrupt
        ran.append(number)
        return 1 / number

    with resumable(directory, fingerprint(key)) as work:
        return list(resume_jobs(invert, [1, 0, 2, 4], work, Jobs(), "number")), ran


@pytest.mark.parametrize(("key", "rerun"), [("same", [0, 4]), ("changed", [1, 0, 2, 4])])
def test_only_unfinished_and_failed_items_of_the_same_work_run_again(tmp_path, key, rerun):
    with pytest.raises(KeyboardInterrupt):
        attempt(tmp_path, "same", stop_at=4)
    (tmp_path / ".partial-1234abcd-text").touch()
    (tmp_path / "notes.txt").touch()
    failure = Failure("ZeroDivisionError: division by zero")
    assert attempt(tmp_path, key) == ([1, failure, 0.5, 0.25], rerun)
    assert {path.name for path in tmp_path.iterdir()} - {LOCK} == {"notes.txt"}


def test_a_second_writer_waits(tmp_path):
    order = []

    def second():
        with locked(tmp_path):
            order.append("second")

    with locked(tmp_path):
        thread = threading.Thread(target=second)
        thread.start()
        thread.join(0.2)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
